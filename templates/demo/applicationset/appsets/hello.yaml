apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: hello
  namespace: argocd
spec:
  generators:
    - list:
        elements:
          - cluster: shop-prd-eu1
          - cluster: shop-stg-eu1
  template:
    metadata:
      name: "hello-{{cluster}}"
    spec:
      project: shop
      source:
        repoURL: https://git.example.com/fleet.git
        targetRevision: main
        path: charts/hello
        helm:
          valueFiles: ["/clusters/{{cluster}}/hello/values.yaml"]
      destination:
        name: "{{cluster}}"
        namespace: hello
      syncPolicy:
        automated: {}
        syncOptions: [CreateNamespace=true]
