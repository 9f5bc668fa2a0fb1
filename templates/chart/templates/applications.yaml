{{- /*
Every value is quoted, because Argo CD parses this output again. No field is ever
empty or false: Argo CD drops those, and the parent would stay OutOfSync.
*/}}
{{- $cluster := .Values.clusterSpec }}
{{- range $app := .Values.appSpec }}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: {{ printf "%s-%s" $app.name (required "clusterSpec.name is missing" $cluster.name) | quote }}
  namespace: {{ required "clusterSpec.argocdNamespace is missing" $cluster.argocdNamespace | quote }}
  labels:
    incubate/app: {{ $app.name | quote }}
    incubate/cluster: {{ $cluster.name | quote }}
    {{- with $cluster.env }}
    incubate/env: {{ . | quote }}
    {{- end }}
  annotations:
    argocd.argoproj.io/sync-wave: {{ $app.syncWave | default 0 | int | quote }}
    {{- if $app.serverSideDiff }}
    argocd.argoproj.io/compare-options: ServerSideDiff=true
    {{- end }}
    {{- if $app.protect }}
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    {{- end }}
  {{- if not $app.protect }}
  finalizers:
    - resources-finalizer.argocd.argoproj.io
  {{- end }}
spec:
  project: {{ $app.project | default "sre" | quote }}
  {{- include "child.source" (dict "app" $app "team" $.Values.teamSpec) | trim | nindent 2 }}
  destination:
    name: {{ $cluster.destination | default $cluster.name | quote }}
    namespace: {{ $app.namespace | quote }}
  {{- with $app.ignoreDifferences }}
  ignoreDifferences:
    {{- range . }}
    - {{ include "child.withoutEmpty" . }}
    {{- end }}
  {{- end }}
  syncPolicy:
    automated:
      {{- if not $app.protect }}
      prune: true
      {{- end }}
      selfHeal: true
    retry:
      limit: 10
      backoff:
        duration: 5s
        factor: 2
        maxDuration: 3m
    {{- $options := list "CreateNamespace=true" }}
    {{- if $app.serverSideApply }}
    {{- $options = append $options "ServerSideApply=true" }}
    {{- end }}
    {{- if $app.ignoreDifferences }}
    {{- $options = append $options "RespectIgnoreDifferences=true" }}
    {{- end }}
    syncOptions:
      {{- range concat $options ($app.syncOptions | default list) | uniq }}
      - {{ . | quote }}
      {{- end }}
{{- end }}
