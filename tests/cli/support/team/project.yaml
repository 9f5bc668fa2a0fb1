kind: AppProject
apiVersion: argoproj.io/v1alpha1
metadata: {name: PROJECT, namespace: NAMESPACE}
spec:
  sourceRepos: ["*"]
  destinations:
    - {name: "*", namespace: "*"}
  clusterResourceWhitelist:
    - {group: "", kind: Namespace}
