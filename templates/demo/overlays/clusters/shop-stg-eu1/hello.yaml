apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: hello-shop-stg-eu1
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/fleet.git
    targetRevision: main
    path: apps/hello/overlays/shop-stg-eu1
  destination:
    name: shop-stg-eu1
    namespace: hello
  syncPolicy:
    automated: {}
    syncOptions: [CreateNamespace=true]
