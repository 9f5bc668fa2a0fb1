apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: gateway-shop-stg-eu1
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/fleet.git
    targetRevision: main
    path: apps/gateway/overlays/shop-stg-eu1
  destination:
    name: shop-stg-eu1
    namespace: gateway
  syncPolicy:
    automated: {}
    syncOptions: [CreateNamespace=true]
