# The platform of CLUSTER.
clusterSpec:
  controlNamespace: NAMESPACE
  destination:
    name: CLUSTER

teamSpec:
  labels: {env: ENV, unit: UNIT}
  git:
    repoURL: REPOSITORY
    targetRevision: BRANCH

appSpec:
  # The others wait for its certificates.
  - name: certs
    namespace: certs
    chartDir: charts/certs
    valuesDir: overrides/CLUSTER/certs

  - name: dns
    namespace: dns
    chartDir: charts/dns
    valuesDir: overrides/CLUSTER/dns

  - name: logs
    namespace: UNIT-ENV-logs
    chartDir: charts/logs
    valuesDir: overrides/CLUSTER/logs
    project: sec # audited

  - name: scaler
    namespace: scaler
    chartDir: charts/scaler
    valuesDir: overrides/CLUSTER/scaler
