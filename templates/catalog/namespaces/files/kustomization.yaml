apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - namespaces.yaml

# The entry's `protect` does not stop `argocd app delete` or a sync with
# --prune. This does.
commonAnnotations:
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
