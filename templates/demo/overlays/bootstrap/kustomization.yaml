apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - shop-prd-eu1.yaml
  - shop-stg-eu1.yaml
