# What the name of a folder or a branch says. Evidence from the repository comes before all of these.

# Folders whose files are there to be looked at, or are no longer in use, unless something deploys them.
samples:
  [test, tests, testdata, fixtures, snapshot, example, examples, sample, samples, doc, docs, e2e,
   archive, archives, archived, deprecated, disabled, obsolete, old, unused, skeleton, skel, scaffold, template, templates]

# A branch that starts with one of these and a slash is kept, unlike a working branch.
lasting: [env, envs, environment, environments, stage, cluster, clusters, release, releases, rendered, hydrated]

# Folders that hold what a program has made from other files.
output: [rendered, generated, hydrated, dist, compiled]

# After the name of a cluster, one of these marks a spare copy of its folder.
copies: [old, bak, bkp, backup, orig, copy, tmp]

# The folder above clusters. Each list is a weaker sign than the one before it.
clusters: [cluster, clusters, per-cluster, by-cluster, fleet, spokes, members, sites]
envs: [env, envs, environment, environments, stages, regions]
variants: [overlay, overlays]

# The folder above apps, or one that only gives a cluster's folder its structure.
apps:
  [app, apps, application, applications, applicationsets, appsets, addon, addons, chart, charts,
   component, components, operators, services, workloads, infra, infrastructure, platform, system,
   namespaces, projects, manifests, resources, config, configs, secrets, patches, values, crds, rbac,
   policies, modules, helm, kustomize, bootstrap, argocd]

# Each folder in one of these is an app, and not one kind of resource.
catalogs:
  [app, apps, application, applications, addon, addons, component, components, operators, services, workloads,
   infra, infrastructure, platform, base, bases]

# Where a pattern has one of these for `{app}`, the folder holds the files of many apps.
structure: [app, apps, application, applications, applicationsets, appsets, base, bases, overlay, overlays, cluster, clusters]

# What all clusters share. A cluster has such a name only if a manifest says so.
shared: [base, bases, common, shared, default, defaults, global, all, kustomization, readme, template, example]

# A part of a name that stands for an env.
stages:
  [dev, develop, development, test, testing, qa, uat, int, integration, sandbox, stg, stage, staging,
   preprod, nonprod, prd, prod, production, live]

# A part of a name that clusters often have, and apps seldom.
places: [hub, spoke, mgmt, management, edge, east, west, north, south, central, eu, us, eks, gke, aks, k3s, k8s, ocp, rke2]

# A name that manifests also use for other things. Such a cluster is renamed only on evidence.
ordinary:
  [stable, latest, alpha, beta, fast, main, master, primary, secondary, local, remote, internal, external, public,
   private, core, admin, control, worker, node, server, data, home, demo, media, web, api, ops, tools, vault,
   monitoring, logging, security, network, storage, backup, cloud, aws, azure, gcp, kind, openshift, dev, int, live]

# Domains that serve everybody, and so are no cluster's own.
public:
  [github.com, githubusercontent.com, github.io, gitlab.com, bitbucket.org, docker.io, quay.io, ghcr.io, gcr.io,
   letsencrypt.org, argoproj.io, openshift.io, bitnami.com, coreos.com, cert-manager.io, accounts.google.com,
   www.googleapis.com, oauth2.googleapis.com, openidconnect.googleapis.com, login.microsoftonline.com,
   golang.org, go.dev, mozilla.org, ietf.org, w3.org, apache.org, wikipedia.org, json-schema.org]

# Regular expressions for a cloud's regions, as AWS and Google Cloud write them. A region is renamed whole or not at all.
regions:
  - (af|ap|ca|cn|eu|il|me|mx|sa|us)([-_]gov)?[-_](central|(north|south)(east|west)?|east|west)[-_][1-9]
  - (africa|asia|australia|europe|me|(north|south)america|us)[-_](central|(north|south)(east|west)?|east|west)[1-9][0-9]?

# An Application, a chart or an operator with one of these names installs Argo CD.
argocd: [argocd, argo-cd, argocd-operator, openshift-gitops, openshift-gitops-operator]
