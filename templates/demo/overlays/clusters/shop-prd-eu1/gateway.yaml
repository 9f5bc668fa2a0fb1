apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: gateway-shop-prd-eu1
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/fleet.git
    targetRevision: main
    path: apps/gateway/overlays/shop-prd-eu1
  destination:
    name: shop-prd-eu1
    namespace: gateway
  syncPolicy:
    automated: {}
    syncOptions: [CreateNamespace=true]
