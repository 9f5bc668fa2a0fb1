description: Prometheus, Alertmanager and Grafana, from Jsonnet
minIncubateChart: 1
# Both install the Prometheus operator and its CRDs.
conflicts: [kube-prometheus-stack]
requires:
  # The real path: jsonnet/vendor/kube-prometheus is only a symlink that jb makes.
  jsonnet/vendor/github.com/prometheus-operator/kube-prometheus/jsonnet/kube-prometheus/main.libsonnet:
    - mkdir -p jsonnet
    - (cd jsonnet && { test -f jsonnetfile.json || jb init; })
    - (cd jsonnet && jb install github.com/prometheus-operator/kube-prometheus/jsonnet/kube-prometheus@v0.18.0)
    # Forced, because vendor/ is often ignored.
    - git add --force jsonnet/jsonnetfile.json jsonnet/jsonnetfile.lock.json jsonnet/vendor
    - git commit -m "Vendor kube-prometheus v0.18.0" -- jsonnet
notes:
  - if the cluster runs metrics-server, leave out prometheusAdapter in main.jsonnet.
  - its Grafana starts with the password `admin`; change that before you expose it.
