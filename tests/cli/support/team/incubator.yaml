apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: incubator-infra-CLUSTER
  namespace: NAMESPACE
  finalizers:
    - resources-finalizer.argocd.argoproj.io
spec:
  project: default
  source:
    repoURL: REPOSITORY
    targetRevision: BRANCH
    path: generic-argo-apps-chart
    helm:
      valueFiles:
        - ../values/ENV/incubator-infra-CLUSTER-values.yaml
  destination:
    name: in-cluster
    namespace: NAMESPACE
