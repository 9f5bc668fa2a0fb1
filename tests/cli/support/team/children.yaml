{{- $cluster := .Values.clusterSpec }}
{{- $git := .Values.teamSpec.git }}
{{- range $tool := .Values.appSpec }}
---
kind: Application
apiVersion: argoproj.io/v1alpha1
metadata:
  name: {{ $tool.name }}-{{ $cluster.destination.name }}
  namespace: {{ $cluster.controlNamespace }}
  finalizers: [resources-finalizer.argocd.argoproj.io]
spec:
  project: {{ default "sre" $tool.project }}
  destination:
    name: {{ $cluster.destination.name | quote }}
    namespace: {{ $tool.namespace }}
  source:
    repoURL: {{ $git.repoURL }}
    targetRevision: {{ $git.targetRevision }}
    path: {{ $tool.chartDir }}
    helm:
      releaseName: {{ $tool.name }}
      valueFiles: [{{ printf "/%s/values.yaml" $tool.valuesDir }}]
  syncPolicy:
    automated: {prune: true}
    syncOptions: [CreateNamespace=true]
{{- end }}
