# Each cluster's values file sets these. values.schema.json rejects any other key.

# clusterSpec:
#   name: edge-1                # ends each child's name: <app>-<name>
#   env: prd                    # a label on each child
#   destination: edge-1         # the cluster's name in Argo CD; the default is `name`
#   argocdNamespace: argocd-prd # where the child Applications are created
clusterSpec: {}

# teamSpec:                     # the repository that the folders below are in
#   repoURL: https://git.example.com/platform/fleet.git
#   targetRevision: main
teamSpec: {}

# appSpec:
#   - name: podinfo             # also the Helm release's name
#     namespace: podinfo        # on the target cluster; created if it is missing
#
#     # Exactly one source:
#     chartDir: charts/podinfo                  # a chart in git
#     helmRepo: https://charts.example.com      # a chart in a Helm repository,
#     chart: podinfo                            #   with its name
#     chartVersion: 6.9.0                       #   and version
#     kustomizeDir: overlays/edge-1/podinfo     # a Kustomize overlay
#     manifestDir: manifests/podinfo            # plain manifests
#     jsonnetDir: jsonnet/podinfo               # Jsonnet
#
#     # With a chart: the folder that holds its values.yaml.
#     valuesDir: overrides/prd/edge-1/podinfo
#     # With manifestDir or jsonnetDir:
#     recurse: true
#     include: "*.yaml"
#     exclude: jsonnetfile.json
#     # With jsonnetDir. Libraries start at the repository's root.
#     jsonnet:
#       libs: [jsonnet/vendor]
#       tlas: [{name: replicas, value: "2", code: true}]
#       extVars: [{name: cluster, value: edge-1}]
#
#     # Optional:
#     project: sec              # the default is sre
#     syncWave: 1               # lower waves are created first; the default is 0
#     syncOptions: [SkipDryRunOnMissingResource=true]
#     serverSideApply: true     # for objects over 256 KiB, such as large CRDs
#     serverSideDiff: true      # lets the API server's defaults count as in sync
#     ignoreDifferences:        # neither compared nor overwritten
#       - {group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}
#     protect: true             # it never prunes by itself, and outlives its parent
appSpec: []
