# The rows of graph.rs. `@URL` is the repository, `@HERE` the row's folder, and `@LEAF(name)` an
# Application that deploys nothing. A row's Application reads `@HERE/in` unless it says otherwise.

files:
  .incubate/config.yaml: |
    version: 1
    chart: chart
    envs: {live: {branch: main, namespace: argocd}}
    paths: {parent: "parents/{cluster}.yaml", values: "clusters/{cluster}.yaml"}
    children: {key: apps}
  clusters/hub-1.yaml: "apps: [{name: rows}]"
  parents/hub-1.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: hub-1, namespace: argocd}
    spec:
      project: default
      destination: {name: in-cluster, namespace: argocd}
      source: {repoURL: "@URL", targetRevision: main, path: chart, helm: {valueFiles: [/clusters/hub-1.yaml]}}
      syncPolicy: {automated: {}}
  chart/Chart.yaml: "{apiVersion: v2, name: rows, version: 1.0.0}"
  chart/templates/rows.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: rows, namespace: argocd}
    spec:
      project: default
      destination: {name: in-cluster, namespace: argocd}
      source: {repoURL: "@URL", targetRevision: main, path: agreed, directory: {recurse: true, include: "*/root.yaml"}}
      syncPolicy: {automated: {}}
  nothing/README.md: ""
  probe/Chart.yaml: "{apiVersion: v2, name: probe, version: 1.0.0}"
  probe/values.yaml: "{order: chart, kept: chart}"
  probe/templates/probe.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: {{ .Release.Name }}-made
      namespace: argocd
      annotations:
        values: {{ toJson .Values | quote }}
        namespace: {{ .Release.Namespace }}
        apis: "{{ .Capabilities.APIVersions.Has "argoproj.io/v1alpha1/Application" }} {{ .Capabilities.APIVersions.Has "example.com/v1" }}"
        {{- if .Values.showsVersion }}
        version: {{ .Capabilities.KubeVersion.Minor | quote }}
        {{- end }}
    spec: {project: default, destination: {name: in-cluster}, source: {repoURL: "@URL", targetRevision: main, path: nothing}}

agreed:
  values-in-order:
    makes: 1
    files: {a.yaml: "{order: a, a: 1, kept: null}", b.yaml: "order: b"}
    spec: {source: {path: probe, helm: {valueFiles: [/@HERE/a.yaml, ../@HERE/b.yaml, /@HERE/a.yaml]}}}
  values-glob:
    makes: 1
    files: {v/z.yaml: "{a: z, b: z}", v/a/a.yaml: "{a: deep, c: deep}", v/b.yaml: "{b: named, c: named}"}
    spec: {source: {path: probe, helm: {valueFiles: [/@HERE/v/b.yaml, "/@HERE/v/**/*.yaml"]}}}
  values-ignored:
    makes: 1
    spec: {source: {path: probe, helm: {ignoreMissingValueFiles: true, valueFiles: [gone.yaml, "gone/*.yaml"]}}}
  values-inline:
    makes: 1
    files: {a.yaml: "order: file"}
    spec: {source: {path: probe, helm: {valueFiles: [/@HERE/a.yaml], values: "order: inline"}}}
  values-object:
    makes: 1
    spec: {source: {path: probe, helm: {values: "lost: 1", valuesObject: {order: object, text: "no", number: 7}}}}
  values-ref:
    makes: 1
    files: {a.yaml: "order: ref"}
    spec:
      source: null
      sources:
        - {repoURL: "@URL", targetRevision: main, path: probe, helm: {valueFiles: [$v/@HERE/a.yaml]}}
        - {repoURL: "@URL", targetRevision: main, ref: v}
  variables:
    makes: 1
    files: {argocd.yaml: "order: by-namespace"}
    spec:
      source:
        path: probe
        helm:
          valueFiles: [/@HERE/$ARGOCD_APP_NAMESPACE.yaml]
          parameters:
            - {name: a, value: "${ARGOCD_APP_NAME}-$ARGOCD_APP_PROJECT_NAME $$HOME $UNKNOWN."}
            - {name: b, value: $ARGOCD_APP_SOURCE_PATH@$ARGOCD_APP_SOURCE_TARGET_REVISION $ARGOCD_APP_SOURCE_REPO_URL}
            - {name: c, value: $ARGOCD_APP_REVISION $ARGOCD_APP_REVISION_SHORT $ARGOCD_APP_REVISION_SHORT_8}
  parameters:
    makes: 1
    files: {a.txt: "one, two\n"}
    spec:
      source:
        path: probe
        helm:
          fileParameters: [{name: file, path: /@HERE/a.txt}]
          parameters:
            - {name: list, value: "{a,b}"}
            - {name: commas, value: 'a,b\,c'}
            - {name: number, value: "1"}
            - {name: string, value: "1", forceString: true}
  helm-options:
    makes: 1
    spec:
      source:
        path: probe
        helm: {releaseName: other, namespace: apart, kubeVersion: 1.29.0, apiVersions: [example.com/v1], values: "showsVersion: true"}
  source-files:
    makes: 1
    links: {in/Chart.yaml: ../../../probe/Chart.yaml, in/templates: ../../../probe/templates}
    files:
      in/.argocd-source.yaml: "{path: ignored, helm: {values: 'a: shared', parameters: [{name: b, value: shared}]}}"
      in/.argocd-source-source-files.yaml: "helm: {parameters: [{name: c, value: own}]}"
  local-dependency:
    makes: 1
    files:
      in/Chart.yaml: "{apiVersion: v2, name: a, version: 1.0.0, dependencies: [{name: probe, alias: b, version: 1.0.0, repository: 'file://../../../probe'}]}"
      in/values.yaml: "b: {order: wrapper}"
  submodule:
    makes: 1
    files: {a.yaml: "name: from-outside"}
    submodule:
      Chart.yaml: "{apiVersion: v2, name: inner, version: 1.0.0}"
      templates/a.yaml: "@LEAF({{ .Values.name }})"
    spec: {source: {helm: {valueFiles: [../a.yaml]}}}
  linked-dependency:
    makes: 1
    files: {in/Chart.yaml: "{apiVersion: v2, name: a, version: 1.0.0}"}
    links: {in/charts/probe: ../../../../probe}
  chart-files:
    makes: 2
    files:
      in/Chart.yaml: "{apiVersion: v2, name: a, version: 1.0.0}"
      in/data/name.txt: from-a-file
      in/templates/a.yaml: '@LEAF({{ .Files.Get "data/name.txt" }})'
      in/crds/a.yaml: "@LEAF(among-crds)"
  helm-switches:
    makes: 1
    files:
      in/Chart.yaml: "{apiVersion: v2, name: a, version: 1.0.0}"
      in/values.schema.json: '{"required": ["gone"]}'
      in/templates/a.yaml: "@LEAF(not-skipped)"
      in/crds/a.yaml: "@LEAF(skipped)"
    spec: {source: {helm: {skipCrds: true, skipSchemaValidation: true, skipTests: true}}}
  kustomize:
    makes: 1
    files:
      base/kustomization.yaml: "resources: [a.yaml]"
      base/a.yaml: "@LEAF(leaf)"
      in/Chart.yaml: "{apiVersion: v2, name: loses, version: 1.0.0}"
      in/kustomization.yaml: |
        resources: [../base]
        namePrefix: overlay-
        patches: [{target: {kind: Application}, patch: '- {op: add, path: /spec/revisionHistoryLimit, value: 3}'}]
  kustomize-options:
    makes: 1
    files:
      part/kustomization.yaml: "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, commonAnnotations: {part: used}}"
      in/a.yaml: "@LEAF(leaf)"
      in/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, annotations: {config.kubernetes.io/local-config: "true"}}
        spec: {replicas: 1, template: {spec: {containers: [{name: web, image: "web:1"}]}}}
      in/kustomization.yaml: |
        resources: [a.yaml, web.yaml]
        namespace: wrong
        replacements:
          - source: {kind: Deployment, fieldPath: spec.template.spec.containers.0.image}
            targets: [{select: {kind: Application}, fieldPaths: [metadata.annotations.image], options: {create: true}}]
          - source: {kind: Deployment, fieldPath: spec.replicas}
            targets: [{select: {kind: Application}, fieldPaths: [spec.revisionHistoryLimit], options: {create: true}}]
    spec:
      source:
        kustomize:
          namePrefix: a-
          nameSuffix: -z
          namespace: argocd
          images: ["web=registry.example:5000/web:2"]
          replicas: [{name: web, count: 4}]
          commonLabels: {app: $ARGOCD_APP_NAME}
          commonAnnotations: {literal: $ARGOCD_APP_NAME}
          components: [../part, ../gone]
          ignoreMissingComponents: true
          patches: [{target: {kind: Application}, patch: '- {op: add, path: /spec/destination/namespace, value: patched}'}]
  kustomize-merged-options:
    makes: 1
    files:
      in/a.yaml: "@LEAF(merged)"
      in/web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, annotations: {config.kubernetes.io/local-config: "true"}}
        spec: {template: {spec: {containers: [{name: a, image: "a:1"}, {name: b, image: "b:1"}, {name: c, image: "c:1"}]}}}
      in/kustomization.yaml: |
        resources: [a.yaml, web.yaml]
        commonAnnotations: {owner: file}
        images: [{name: a, newName: mirror/a, newTag: "2"}, {name: b, newName: mirror/b, newTag: "2"}]
        replacements:
          - source: {kind: Deployment, fieldPath: spec.template.spec.containers.0.image}
            targets: [{select: {kind: Application}, fieldPaths: [metadata.annotations.a], options: {create: true}}]
          - source: {kind: Deployment, fieldPath: spec.template.spec.containers.1.image}
            targets: [{select: {kind: Application}, fieldPaths: [metadata.annotations.b], options: {create: true}}]
          - source: {kind: Deployment, fieldPath: spec.template.spec.containers.2.image}
            targets: [{select: {kind: Application}, fieldPaths: [metadata.annotations.c], options: {create: true}}]
    spec:
      source:
        kustomize:
          images: ["a:3", "b=*:3", "c@sha256:0123"]
          commonLabels: {tier: edge}
          labelWithoutSelector: true
          commonAnnotations: {owner: $ARGOCD_APP_NAME}
          commonAnnotationsEnvsubst: true
          forceCommonAnnotations: true
  kustomize-keys-in-any-case:
    makes: 1
    files: {in/a.yaml: "@LEAF(any-case)", in/kustomization.yaml: "{Resources: [a.yaml], nameprefix: in-}"}
  kustomize-linked-folder:
    makes: 1
    files: {base/a.yaml: "@LEAF(behind-a-link)", base/kustomization.yaml: "resources: [a.yaml]", in/kustomization.yaml: "resources: [linked]"}
    links: {in/linked: ../base}
  directory:
    makes: 4
    files:
      in/a.yaml: "@LEAF(first)\n---\n@LEAF(second)"
      in/b.yml: |
        apiVersion: v1
        kind: List
        items:
          - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: listed, namespace: argocd}, spec: &spec
              {project: default, destination: {name: in-cluster}, source: {repoURL: "@URL", targetRevision: main, path: nothing}}}
          - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: listed-too, namespace: argocd}, spec: *spec}
      in/c.txt: "@LEAF(no-manifest)"
      in/d.yaml: "# +argocd:skip-file-rendering\n@LEAF(marked)"
      in/values.yaml: "a: [not closed"
      in/deep/a.yaml: "@LEAF(too-deep)"
  directory-options:
    makes: 2
    files: {in/a.yaml: "@LEAF(top)", in/x/y/a.yaml: "@LEAF(deep)", in/x/b.yaml: "@LEAF(not-included)", in/old/a.yaml: "@LEAF(excluded)"}
    spec: {source: {directory: {recurse: true, include: "{a.yaml,*/a.yaml}", exclude: "old/*"}}}
  several-sources:
    makes: 2
    files: {in/a.yaml: "@LEAF(of-second-source)"}
    spec:
      source: null
      sources: [{repoURL: "@URL", targetRevision: main, path: probe}, {repoURL: "@URL", targetRevision: HEAD, path: "@HERE/in"}]
  cycle:
    makes: 1
    files:
      in/a.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: reads-itself, namespace: argocd}
        spec: {project: default, destination: {name: in-cluster}, source: {repoURL: "@URL", targetRevision: main, path: "@HERE/in"}}

  list:
    makes: 2
    shows: {name: "list-{{ name }}", annotations: {"{{name}}": "{{values.a}} {{unknown}}"}}
    set: {generators: [{list: {elements: [{name: a, values: {a: b}}, {name: b}]}}]}
  list-go:
    makes: 3
    shows:
      name: "go-{{ .name | normalize }}"
      annotations: {plain: "{{.n}} {{.deep.on}} {{.gone}}", helm: '{{ if .deep.on }}{{ upper .name }}{{ else }}{{ default "none" .gone }}{{ end }} {{.gone}}'}
    set:
      goTemplate: true
      syncPolicy: {preserveResourcesOnDeletion: true}
      generators:
        - list: {elements: [{name: A_b, "n": 3, deep: {"on": true}}, {name: c, deep: {"on": false}}], elementsYaml: "[{name: d, deep: {}}]"}
  templates:
    makes: 1
    shows: {name: "overridden", labels: {a: set}}
    set:
      goTemplate: true
      generators:
        - list:
            elements: [{name: patched, limit: 5}]
            template: {metadata: {name: "{{.name}}", labels: {b: own}}, spec: {project: "", destination: {namespace: own}}}
      templatePatch: "spec: {project: ignored, {{ with .limit }}revisionHistoryLimit: {{ . }}{{ end }}}"
  template-of-a-generator:
    makes: 2
    shows: {name: "own-{{name}}"}
    set:
      template: {spec: {revisionHistoryLimit: 3, syncPolicy: {automated: {}}, source: {path: probe, helm: {skipCrds: true, valueFiles: [values.yaml], valuesObject: {lost: 1}}}}}
      generators:
        - list:
            elements: [{name: a}]
            template:
              metadata: {}
              spec: {project: "", destination: {}, source: {repoURL: "", helm: {skipCrds: false, valueFiles: [], valuesObject: {own: false}}}}
  patched-finalizers:
    makes: 3
    shows: {name: "finalizers-{{.name}}"}
    set:
      goTemplate: true
      generators:
        - list:
            elements:
              - {name: added, patch: "metadata: {finalizers: [example.com/a]}"}
              - {name: removed, patch: "metadata: {finalizers: null}"}
              - {name: untouched, patch: "spec: {info: [{name: a, value: b}]}"}
      templatePatch: "{{.patch}}"
  missing-keys:
    makes: 1
    shows:
      name: missing-keys
      annotations: {plain: "{{.gone}} {{.gone.deeper}}", helm: '{{.gone.deeper | default "none"}} {{if .a.gone}}x{{end}} {{print .a.b}}'}
    set: {goTemplate: true, generators: [{list: {elements: [{a: {b: c}}]}}]}
  missing-keys-refused:
    makes: 1
    shows: {name: missing-keys-refused, annotations: {a: '{{.a.b | upper}} {{dig "a" "gone" "none" .}} {{index .a "gone"}} {{range $k, $v := .a}}{{$k}}{{end}}'}}
    set: {goTemplate: true, goTemplateOptions: [missingkey=error], generators: [{list: {elements: [{a: {b: c}}]}}]}
  numbers:
    makes: 1
    files: {in/c.yaml: "{small: 0.00001, plain: 999999, large: 111122223333, fraction: 1.50, none: null, on: yes}"}
    shows: {name: numbers, annotations: {a: "{{small}} {{plain}} {{large}} {{fraction}} {{none}} {{true}}"}}
    set: {generators: [{git: {repoURL: "@URL", revision: main, files: [{path: "@HERE/in/c.yaml"}]}}]}
  numbers-go:
    makes: 1
    shows: {name: numbers-go, annotations: {plain: "{{.large}} {{.plain}}", helm: "{{print .large}} {{int .large}}"}}
    set: {goTemplate: true, generators: [{list: {elements: [{plain: 999999, large: 111122223333}]}}]}
  git-directories:
    makes: 2
    files: {in/One_A/x/a.txt: "", in/two/a.txt: "", in/old/a.txt: "", in/.hidden/a.txt: "", in/file.txt: ""}
    shows: {name: "dir-{{path.basenameNormalized}}", annotations: {a: "{{path}} {{path[1]}} {{path.basename}} {{values.v}}"}}
    set:
      generators:
        - git: {repoURL: "@URL", revision: main, directories: [{path: "@HERE/in/*"}, {path: "@HERE/in/old", exclude: true}], values: {v: "{{path[0]}}"}}
  git-files:
    makes: 3
    files: {in/a/c.json: '{"id": "a", "x": {"n": 1, "l": [true]}}', in/b/deep/c.json: '[{"id": "b"}, {"id": "c"}]', in/old/c.json: '{"id": "old"}'}
    shows: {name: "file-{{id}}", annotations: {a: "{{x.n}} {{x.l.0}} {{path}} {{path.filename}} {{path.filenameNormalized}}"}}
    set:
      generators:
        - git: {repoURL: "@URL", revision: main, files: [{path: "@HERE/in/*/c.json"}, {path: "@HERE/in/old/*", exclude: true}]}
  git-go:
    makes: 1
    files: {in/a/c.yaml: "id: a"}
    shows: {name: "git-go-{{.id}}", annotations: {a: "{{.p.path.path}} {{index .p.path.segments 1}} {{.p.path.filename}} {{.values.v}}"}}
    set:
      goTemplate: true
      goTemplateOptions: [missingkey=error]
      generators:
        - git: {repoURL: "@URL", revision: HEAD, pathParamPrefix: p, files: [{path: "@HERE/in/**/c.yaml"}], values: {v: "{{.id | upper}}"}}
  matrix:
    makes: 3
    files: {in/x/a/a.txt: "", in/x/b/a.txt: "", in/z/a/a.txt: "", in/z/c/a.txt: ""}
    shows: {name: "matrix-{{.site}}-{{.path.basename}}"}
    set:
      goTemplate: true
      generators:
        - selector: {matchExpressions: [{key: path.basename, operator: NotIn, values: [c]}]}
          matrix:
            generators:
              - list: {elements: [{site: x}, {site: z}]}
              - git: {repoURL: "@URL", revision: main, directories: [{path: "@HERE/in/{{.site}}/*"}]}
  matrix-with-values:
    makes: 1
    files: {in/x/a/a.txt: ""}
    shows: {name: "valued-{{.site}}-{{.values.own}}"}
    set:
      goTemplate: true
      generators:
        - matrix:
            generators:
              - list: {elements: [{site: x}]}
              - git: {repoURL: "@URL", revision: main, directories: [{path: "@HERE/in/{{.site}}/*"}], values: {own: "{{.path.basename}}"}}
  selectors:
    makes: 2
    shows: {name: "selected-{{id}}"}
    set:
      generators:
        - list: {elements: [{id: a, tier: edge}, {id: b}, {id: c, tier: core, old: "yes"}, {id: d, tier: core}]}
          selector: {matchExpressions: [{key: tier, operator: Exists}, {key: old, operator: DoesNotExist}]}
  merge:
    makes: 2
    shows: {name: "merge-{{id}}", annotations: {size: "{{size}}"}}
    set:
      generators:
        - merge:
            mergeKeys: [id]
            generators:
              - list: {elements: [{id: a, size: s}, {id: b, size: s}]}
              - list: {elements: [{id: b, size: l}, {id: c, size: l}]}
  secrets:
    files:
      in/edge.yaml: |
        apiVersion: v1
        kind: Secret
        metadata: {name: edge, labels: {argocd.argoproj.io/secret-type: cluster, tier: edge}, annotations: {zone: a}}
        stringData: {name: Edge_9, server: "https://127.0.0.1:6444", config: "{}"}
  clusters:
    makes: 2
    shows: {name: "any-{{nameNormalized}}", annotations: {a: "{{name}} {{server}} {{metadata.labels.tier}}"}}
    set: {generators: [{clusters: {}}]}
  clusters-selected:
    makes: 1
    shows: {name: "edge-{{.nameNormalized}}", annotations: {a: '{{.metadata.annotations.zone}} {{index .metadata.labels "gone"}} {{.values.v}}'}}
    set: {goTemplate: true, generators: [{clusters: {selector: {matchLabels: {tier: edge}}, values: {v: "{{.name}}"}}}]}
  clusters-string-maps:
    makes: 1
    shows:
      name: string-maps
      annotations:
        plain: "{{.metadata.labels.gone}}."
        helm: '{{index .metadata.labels "gone" | len}} {{.metadata.labels.gone | upper}}. {{range $k, $v := .metadata.labels}}{{$v}} {{end}}'
    set: {goTemplate: true, goTemplateOptions: [missingkey=zero], generators: [{clusters: {selector: {matchLabels: {tier: edge}}}}]}
  clusters-in-one-list:
    makes: 1
    shows: {name: flat-list, annotations: {a: "{{range .clusters}}{{.name}} {{.values.v}}{{end}}"}}
    set: {goTemplate: true, generators: [{clusters: {flatList: true, values: {v: own}, selector: {matchLabels: {tier: edge}}}}]}

refused:
  two-types:
    {rule: source-types, says: multiple application sources defined, spec: {source: {path: probe, helm: {releaseName: a}, directory: {recurse: true}}}}
  no-path:
    {rule: invalid-application, says: are required, spec: {source: {path: null}}}
  absolute-path:
    {rule: invalid-application, says: app path is absolute, spec: {source: {path: /nothing}}}
  no-version:
    {rule: invalid-application, says: targetRevision is required, spec: {source: {path: null, chart: a, targetRevision: null}}}
  two-destinations:
    {rule: invalid-application, says: both name and server, spec: {source: {path: nothing}, destination: {server: "https://kubernetes.default.svc"}}}
  unknown-ref:
    rule: invalid-application
    says: source referenced
    spec:
      source: null
      sources: [{repoURL: "@URL", targetRevision: main, path: probe, helm: {valueFiles: [$a/a.yaml]}}, {repoURL: "@URL", targetRevision: main, ref: b}]
  unknown-field:
    {rule: unknown-field, says: unknown field, spec: {source: {path: nothing}, syncOptions: [PruneLast=true]}}
  retyped:
    {rule: retyped-scalar, says: must be of type string, spec: {source: {path: nothing, targetRevision: 1.1}}}
  no-folder:
    {rule: path-missing, says: app path does not exist}
  no-values:
    {rule: path-missing, says: no such file, spec: {source: {path: probe, helm: {valueFiles: [gone.yaml]}}}}
  values-outside:
    {rule: path-missing, says: outside repository root, spec: {source: {path: probe, helm: {valueFiles: [../../a.yaml]}}}}
  no-match:
    {rule: glob-no-match, says: matched no files, spec: {source: {path: probe, helm: {valueFiles: ["gone/*.yaml"]}}}}
  no-resource:
    {rule: path-missing, says: gone.yaml, files: {in/kustomization.yaml: "resources: [gone.yaml]"}}
  bad-values:
    {rule: invalid-yaml, says: failed to parse, files: {a.yaml: "a: [::1]"}, spec: {source: {path: probe, helm: {valueFiles: [/@HERE/a.yaml]}}}}
  bad-manifest:
    {rule: invalid-yaml, says: Failed to unmarshal, files: {in/a.yaml: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n data: {}"}}
  no-kind:
    {rule: not-a-manifest, says: Failed to unmarshal, files: {in/a.yaml: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n---\na: 1"}}
  stale-lock:
    rule: chart-lock-stale
    says: out of sync
    files:
      in/Chart.yaml: "{apiVersion: v2, name: a, version: 1.0.0, dependencies: [{name: probe, version: 1.0.0, repository: 'file://../../../probe'}]}"
      in/Chart.lock: "{digest: 'sha256:0', dependencies: [{name: probe, version: 0.9.0, repository: 'file://../../../probe'}]}"
  failing-chart:
    rule: workload-failed
    says: needs a host
    files: {in/Chart.yaml: "{apiVersion: v2, name: a, version: 1.0.0}", in/templates/a.yaml: '{{ fail "needs a host" }}'}
  long-release:
    {rule: release-name-length, says: "53", spec: {source: {path: probe, helm: {releaseName: a23456789-123456789-123456789-123456789-123456789-1234}}}}
  project-braces:
    rule: project-refuses
    says: is not permitted in project
    files:
      project.yaml: |
        apiVersion: argoproj.io/v1alpha1
        kind: AppProject
        metadata: {name: braces, namespace: argocd}
        spec: {sourceRepos: ["@URL{,-charts}"], destinations: [{name: "*", namespace: "*"}]}
    spec: {project: braces, source: {path: nothing}}
  element-not-text:
    {rule: generator-failed, says: error parsing value as string, shows: {name: a}, set: {generators: [{list: {elements: [{a: 1}]}}]}}
  missing-key:
    rule: generator-failed
    says: map has no entry for key
    shows: {name: "{{.b}}"}
    set: {goTemplate: true, goTemplateOptions: [missingkey=error], generators: [{list: {elements: [{a: a}]}}]}
  matrix-of-one:
    {rule: generator-failed, says: less than two, shows: {name: a}, set: {generators: [{matrix: {generators: [{list: {elements: [{a: a}]}}]}}]}}
  matrix-conflict:
    rule: generator-failed
    says: duplicate key
    shows: {name: a}
    set: {generators: [{matrix: {generators: [{list: {elements: [{a: a}]}}, {list: {elements: [{a: b}]}}]}}]}
  made-twice:
    {rule: duplicate-application, says: duplicate name, shows: {name: twice, labels: {a: "{{a}}"}}, set: {generators: [{list: {elements: [{a: a}, {a: b}]}}]}}
  function-of-helm:
    rule: generator-failed
    says: not defined
    shows: {name: '{{required "a" .a}}'}
    set: {goTemplate: true, generators: [{list: {elements: [{a: a}]}}]}
  missing-key-in-a-pipeline:
    rule: generator-failed
    says: map has no entry for key
    shows: {name: '{{.b | default "a"}}'}
    set: {goTemplate: true, goTemplateOptions: [missingkey=error], generators: [{list: {elements: [{a: a}]}}]}
  selector-without-values:
    rule: generator-failed
    says: values set can't be empty
    shows: {name: a}
    set: {generators: [{list: {elements: [{a: a}]}, selector: {matchExpressions: [{key: a, operator: In}]}}]}
  patch-is-no-yaml:
    rule: generator-failed
    says: error while converting template to json
    shows: {name: a}
    set: {goTemplate: true, templatePatch: "spec: [{{.a}}", generators: [{list: {elements: [{a: a}]}}]}
  annotation-is-there:
    rule: workload-failed
    says: already in kustomization file
    files: {in/a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", in/kustomization.yaml: "{resources: [a.yaml], commonAnnotations: {a: b}}"}
    spec: {source: {kustomize: {commonAnnotations: {a: c}}}}
  outside-the-kustomization:
    rule: load-restrictor
    says: is not in or below
    files: {a.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", in/kustomization.yaml: "resources: [../a.yaml]"}
  unknown-cluster:
    rule: cluster-unregistered
    says: there are no clusters with this name
    files:
      secret.yaml: |
        apiVersion: v1
        kind: Secret
        metadata: {name: hub, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster}}
        stringData: {name: hub-1, server: "https://127.0.0.1:6444", config: "{}"}
    spec: {source: {path: nothing}, destination: {name: hub-2}}
