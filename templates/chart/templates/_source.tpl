{{- /* A child's `source`, or its `sources` where the chart and its values are in two places. */}}
{{- define "child.source" }}
{{- $app := .app }}
{{- $given := keys (pick $app "chartDir" "helmRepo" "kustomizeDir" "manifestDir" "jsonnetDir") }}
{{- if ne (len $given) 1 }}
{{- fail (printf "the entry %s needs exactly one of chartDir, helmRepo, kustomizeDir, manifestDir and jsonnetDir" $app.name) }}
{{- end }}

{{- if and $app.helmRepo $app.valuesDir }}
sources:
  - {{ include "child.helmRepo" $app | trim | nindent 4 | trim }}
      valueFiles:
        - {{ printf "$values%s" (include "child.valuesFile" $app) | quote }}
  - {{ include "child.git" .team | trim | nindent 4 | trim }}
    ref: values
{{- else if $app.helmRepo }}
source:
  {{- include "child.helmRepo" $app | trim | nindent 2 }}
{{- else }}
source:
  {{- include "child.git" .team | trim | nindent 2 }}
  path: {{ get $app (first $given) | quote }}
  {{- if $app.chartDir }}
  helm:
    releaseName: {{ $app.name | quote }}
    {{- if $app.valuesDir }}
    valueFiles:
      - {{ include "child.valuesFile" $app | quote }}
    {{- end }}
  {{- else if not $app.kustomizeDir }}
  {{- with include "child.directory" $app | trim }}
  directory:
    {{- . | nindent 4 }}
  {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "child.git" }}
repoURL: {{ required "teamSpec.repoURL is missing" .repoURL | quote }}
targetRevision: {{ required "teamSpec.targetRevision is missing" .targetRevision | quote }}
{{- end }}

{{- define "child.helmRepo" }}
repoURL: {{ .helmRepo | quote }}
chart: {{ .chart | quote }}
targetRevision: {{ .chartVersion | quote }}
helm:
  releaseName: {{ .name | quote }}
{{- end }}

{{- /* The leading slash starts the path at the repository's root. */}}
{{- define "child.valuesFile" }}
{{- printf "/%s/values.yaml" .valuesDir | clean }}
{{- end }}

{{- define "child.directory" }}
{{- range $key := list "recurse" "include" "exclude" }}
{{- with get $ $key }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- $jsonnet := .jsonnet | default dict }}
{{- if or $jsonnet.libs $jsonnet.tlas $jsonnet.extVars }}
jsonnet:
  {{- with $jsonnet.libs }}
  libs: {{ toJson . }}
  {{- end }}
  {{- range $key := list "tlas" "extVars" }}
  {{- with get $jsonnet $key }}
  {{ $key }}:
    {{- range . }}
    - name: {{ .name | quote }}
      value: {{ toJson .value }}
      {{- if .code }}
      code: true
      {{- end }}
    {{- end }}
  {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{- /* A map on one line, without its empty values. */}}
{{- define "child.withoutEmpty" }}
{{- $kept := dict }}
{{- range $key, $value := . }}
{{- if $value }}
{{- $_ := set $kept $key $value }}
{{- end }}
{{- end }}
{{- toJson $kept }}
{{- end }}
