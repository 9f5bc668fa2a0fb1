apiVersion: v1
kind: Namespace
metadata:
  name: monitoring
  labels:
    # node-exporter uses the host's network, processes and files.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: Namespace
metadata:
  name: logging
  labels:
    # fluent-bit mounts the host's /var/log.
    pod-security.kubernetes.io/enforce: privileged
