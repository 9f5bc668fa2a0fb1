apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop-stg-eu1
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/fleet.git
    targetRevision: main
    path: clusters/shop-stg-eu1
  destination:
    name: in-cluster
    namespace: argocd
  syncPolicy:
    automated: {}
