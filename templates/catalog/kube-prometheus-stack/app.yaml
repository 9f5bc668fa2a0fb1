description: Prometheus, Alertmanager and exporters, from Helm
minIncubateChart: 1
# cert-manager issues the certificate of the operator's admission webhooks.
needs: [namespaces, cert-manager]
questions:
  host:
    prompt: The host of an ingress for Prometheus, which has no login
    unique: true
    default: ""
    pattern: "[a-z0-9]([a-z0-9.-]*[a-z0-9])?"
notes:
  - give Alertmanager a receiver in its values; until then no alert reaches anyone.
