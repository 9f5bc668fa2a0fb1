# The built-in convention. A team's .incubate/config.yaml is laid over it.
version: 1

chart: generic-argo-apps-chart

envs:
  prd:
    branch: main
    namespace: argocd-prd
    folder: incubator/prd
    aliases: [prod, production]
  stg:
    branch: develop
    namespace: argocd-dev
    folder: incubator/infra
    kinds: [infra, apps]
    appsFolder: incubator/apps
    aliases: [stage, staging]
  dev:
    branch: develop
    namespace: argocd-dev
    folder: incubator/infra
    kinds: [infra, apps]
    appsFolder: incubator/apps
    aliases: [development]
  int:
    branch: pre-prod
    namespace: argocd-shared-int
    folder: none
    aliases: [integration]
  admin:
    branch: main
    namespace: argocd-prd
    folder: incubator/admin
    hostsArgocd: true

paths:
  parent: "{folder}/incubator-{kind}-{cluster}.yaml"
  values: values/{env}/incubator-{kind}-{cluster}-values.yaml
  appValues: overrides/{env}/{cluster}/{app}
  charts: charts/{app}
  projects: projects/{namespace}/{project}.yaml

children:
  key: appSpec
  form: list

parentProject: default
projects: [sre, sec]

# Scripts count on this list: it never grows.
defaultApps: [cert-manager, external-dns, fluent-bit]
