apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: shop
  namespace: argocd
spec:
  sourceRepos: ["https://git.example.com/fleet.git"]
  clusterResourceWhitelist:
    - {group: "", kind: Namespace}
  destinations:
    - name: shop-prd-eu1
      namespace: "*"
    - name: shop-stg-eu1
      namespace: "*"
