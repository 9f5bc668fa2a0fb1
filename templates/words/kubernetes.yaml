# What every Kubernetes cluster has.

# The kinds that are in no namespace, whatever their manifest or their Application says.
cluster_scoped:
  [Namespace, CustomResourceDefinition, ClusterRole, ClusterRoleBinding, StorageClass, PersistentVolume, PriorityClass,
   IngressClass, RuntimeClass, APIService, CSIDriver, MutatingWebhookConfiguration, ValidatingWebhookConfiguration,
   ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding]

# The namespaces that are there before anything is deployed. One that ends in `-` stands for all that start so.
namespaces: [default, kube-, openshift, openshift-]
