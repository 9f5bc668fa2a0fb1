description: Argo CD's own settings and ingress, for argocd-operator
minIncubateChart: 1
envs: [admin]
# First of all: it brings the health check that makes the later waves wait.
wave: -20
questions:
  instance:
    prompt: The name of the ArgoCD resource, which must match if one exists
    default: argocd
    pattern: "[a-z]([a-z0-9-]*[a-z0-9])?"
  host:
    prompt: The host of an ingress for the UI and the API
    unique: true
    default: ""
    pattern: "[a-z0-9]([a-z0-9.-]*[a-z0-9])?"
  grpc_host:
    prompt: The host of an ingress for the CLI's gRPC
    unique: true
    default: ""
    pattern: "[a-z0-9]([a-z0-9.-]*[a-z0-9])?"
  webhook_host:
    prompt: The host of an ingress for the ApplicationSet webhook
    unique: true
    default: ""
    pattern: "[a-z0-9]([a-z0-9.-]*[a-z0-9])?"
  ingress_class:
    prompt: The class of those ingresses, if not the cluster's default
    default: ""
    pattern: "[a-z0-9]([a-z0-9.-]*[a-z0-9])?"
  tls_secret:
    prompt: The Secret with a certificate for those hosts
    default: argocd-secret
    pattern: "[a-z0-9]([a-z0-9.-]*[a-z0-9])?"
notes:
  - install argocd-operator first. If it already runs this Argo CD, copy that resource's settings into argocd.yaml.
