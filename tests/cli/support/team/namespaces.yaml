{{- range .Values.appSpec }}
---
kind: Namespace
apiVersion: v1
metadata:
  name: {{ .namespace }}
  annotations: {argocd.argoproj.io/sync-wave: "-1"}
{{- end }}
