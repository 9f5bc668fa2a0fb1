{{- $cluster := .Values.clusterSpec }}
{{- $git := .Values.teamSpec.git }}
kind: ApplicationSet
apiVersion: argoproj.io/v1alpha1
metadata:
  name: tools-{{ $cluster.destination.name }}
  namespace: {{ $cluster.controlNamespace }}
spec:
  generators:
    - list:
        elements: {{ toJson .Values.appSpec }}
  template:
    metadata:
      name: {{ print "{{name}}-" $cluster.destination.name | quote }}
    spec:
      project: sre
      destination:
        name: {{ $cluster.destination.name }}
        namespace: {{ quote "{{namespace}}" }}
      source:
        repoURL: {{ $git.repoURL }}
        targetRevision: {{ $git.targetRevision }}
        path: {{ quote "{{chartDir}}" }}
        helm:
          releaseName: {{ quote "{{name}}" }}
      syncPolicy:
        automated: {prune: true}
        syncOptions: [CreateNamespace=true]
