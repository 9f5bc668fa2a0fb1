description: Dashboards for metrics, logs and traces
minIncubateChart: 1
needs: [namespaces]
questions:
  host:
    prompt: The host of an ingress for Grafana
    unique: true
    default: ""
    pattern: "[a-z0-9]([a-z0-9.-]*[a-z0-9])?"
notes:
  - once it has synced, read the admin's password from the Secret monitoring/grafana.
