// A stand-in with the shape of kube-prometheus: hidden values, a map of components, and a map of manifests in each.
local object(apiVersion, kind, name, namespace=null) = {
  apiVersion: apiVersion,
  kind: kind,
  metadata: { name: name, [if namespace != null then 'namespace']: namespace },
};
local rbac = 'rbac.authorization.k8s.io/v1';

{
  values:: { common: { namespace: 'default' } },
  local home = $.values.common.namespace,

  kubePrometheus: { namespace: object('v1', 'Namespace', home) },
  prometheusOperator: {
    clusterRole: object(rbac, 'ClusterRole', 'operator') { metadata+: { namespace:: null } },
    '0probeCustomResourceDefinition': object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'probes.example.com') {
      spec: {
        group: 'example.com',
        scope: 'Namespaced',
        names: { kind: 'Probe', plural: 'probes' },
        versions: [{
          name: 'v1',
          served: true,
          storage: true,
          // Too large for a client-side apply, as the real ones are.
          schema: { openAPIV3Schema: { type: 'object', description: std.repeat(std.repeat('x', 1000), 300) } },
        }],
      },
    },
  },
  prometheus: {
    _config:: { replicas: 2 },
    probe: object('example.com/v1', 'Probe', 'self', home),
    roleSpecificNamespaces: {
      apiVersion: rbac,
      kind: 'RoleList',
      items: [object(rbac, 'Role', 'scrape-' + namespace, namespace) for namespace in ['default', 'kube-system', home]],
    },
  },
}
