//! Invented fleets with no settings and no app list, one of each common shape. Each has the
//! clusters `north-1` and `south-1`, which run `dns` and `logs`: a ConfigMap of that name with an
//! `owner`.

use super::Dir;

pub const CLUSTERS: [&str; 2] = ["north-1", "south-1"];
pub const APPS: [&str; 2] = ["dns", "logs"];
/// The line of each Application that makes a deletion cascade.
pub const FINALIZER: &str = "  finalizers: [resources-finalizer.argocd.argoproj.io]\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Overlays,
    PlainFolders,
    ListGenerator,
    GitGenerator,
    MatrixGenerator,
}

impl Shape {
    pub const ALL: [Self; 5] = [
        Self::Overlays,
        Self::PlainFolders,
        Self::ListGenerator,
        Self::GitGenerator,
        Self::MatrixGenerator,
    ];

    /// The fleet, with `main` checked out. Whoever set it up has applied `bootstrap/` by hand.
    pub fn fleet(self) -> Dir {
        let fleet = Dir::repository();
        match self {
            Self::Overlays => overlays(&fleet),
            Self::PlainFolders => plain_folders(&fleet),
            Self::ListGenerator => list_generator(&fleet),
            Self::GitGenerator => git_generator(&fleet),
            Self::MatrixGenerator => matrix_generator(&fleet),
        }
        fleet.commit();
        fleet
    }
}

fn each_app_of_each_cluster() -> impl Iterator<Item = (&'static str, &'static str)> {
    CLUSTERS
        .into_iter()
        .flat_map(|cluster| APPS.map(|app| (cluster, app)))
}

pub fn config_map(name: &str, owner: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  owner: {owner}\n")
}

/// The Secret that registers a cluster with Argo CD.
pub fn cluster_secret(name: &str) -> String {
    format!(
        "apiVersion: v1
kind: Secret
metadata:
  name: {name}
  namespace: argocd
  labels: {{argocd.argoproj.io/secret-type: cluster}}
stringData:
  name: {name}
  server: https://{name}.example.com
"
    )
}

pub fn kustomization(resources: &[&str]) -> String {
    resources
        .iter()
        .fold("resources:\n".to_owned(), |text, resource| {
            format!("{text}  - {resource}\n")
        })
}

/// The `metadata` and the `spec` of an Application.
fn body(fleet: &Dir, name: &str, path: &str, destination: &str) -> String {
    let namespace = if destination == "in-cluster" {
        "argocd"
    } else {
        "default"
    };
    format!(
        r#"metadata:
  name: "{name}"
  namespace: argocd
  finalizers: [resources-finalizer.argocd.argoproj.io]
spec:
  project: default
  source:
    repoURL: {}
    targetRevision: main
    path: "{path}"
  destination:
    name: "{destination}"
    namespace: {namespace}
  syncPolicy:
    automated: {{}}
"#,
        fleet.url()
    )
}

pub fn application(fleet: &Dir, name: &str, path: &str, destination: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\n{}",
        body(fleet, name, path, destination)
    )
}

fn indented(text: &str, spaces: usize) -> String {
    text.lines()
        .map(|line| format!("{:spaces$}{line}\n", ""))
        .collect()
}

fn application_set(name: &str, generator: &str, template: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: {name}
  namespace: argocd
spec:
  generators:
{}  template:
{}",
        indented(generator, 4),
        indented(template, 4)
    )
}

fn list_of_clusters() -> String {
    CLUSTERS
        .iter()
        .fold("- list:\n    elements:\n".to_owned(), |text, cluster| {
            format!("{text}      - cluster: {cluster}\n")
        })
}

fn folders_at(fleet: &Dir, glob: &str) -> String {
    format!(
        "- git:\n    repoURL: {}\n    revision: main\n    directories:\n      - path: {glob}\n",
        fleet.url()
    )
}

fn app_overlays(fleet: &Dir) {
    for (cluster, app) in each_app_of_each_cluster() {
        fleet.write(
            &format!("apps/{app}/base/kustomization.yaml"),
            kustomization(&["settings.yaml"]),
        );
        fleet.write(
            &format!("apps/{app}/base/settings.yaml"),
            config_map(app, "nobody"),
        );
        let overlay = kustomization(&["../../base"]) + "patches:\n  - path: settings.yaml\n";
        fleet.write(
            &format!("apps/{app}/overlays/{cluster}/kustomization.yaml"),
            overlay,
        );
        fleet.write(
            &format!("apps/{app}/overlays/{cluster}/settings.yaml"),
            config_map(app, cluster),
        );
    }
}

fn overlays(fleet: &Dir) {
    app_overlays(fleet);
    for (cluster, app) in each_app_of_each_cluster() {
        let child = application(
            fleet,
            &format!("{app}-{cluster}"),
            &format!("apps/{app}/overlays/{cluster}"),
            cluster,
        );
        fleet.write(&format!("clusters/{cluster}/{app}.yaml"), child);
        fleet.write(
            &format!("clusters/{cluster}/kustomization.yaml"),
            kustomization(&["dns.yaml", "logs.yaml"]),
        );
        let parent = application(fleet, cluster, &format!("clusters/{cluster}"), "in-cluster");
        fleet.write(&format!("parents/{cluster}.yaml"), parent);
    }
    fleet.write(
        "parents/kustomization.yaml",
        kustomization(&["north-1.yaml", "south-1.yaml"]),
    );
    fleet.write(
        "bootstrap/root.yaml",
        application(fleet, "root", "parents", "in-cluster"),
    );
}

fn plain_folders(fleet: &Dir) {
    for (cluster, app) in each_app_of_each_cluster() {
        let folder = format!("manifests/{app}/{cluster}");
        fleet.write(&format!("{folder}/settings.yaml"), config_map(app, cluster));
        let child = application(fleet, &format!("{app}-{cluster}"), &folder, cluster);
        fleet.write(&format!("clusters/{cluster}/{app}.yaml"), child);
        let parent = application(fleet, cluster, &format!("clusters/{cluster}"), "in-cluster");
        fleet.write(&format!("bootstrap/{cluster}.yaml"), parent);
    }
}

fn list_generator(fleet: &Dir) {
    for (cluster, app) in each_app_of_each_cluster() {
        fleet.write(
            &format!("apps/{app}/{cluster}/settings.yaml"),
            config_map(app, cluster),
        );
        let path = format!("apps/{app}/{{{{cluster}}}}");
        let template = body(
            fleet,
            &format!("{app}-{{{{cluster}}}}"),
            &path,
            "{{cluster}}",
        );
        fleet.write(
            &format!("bootstrap/{app}.yaml"),
            application_set(app, &list_of_clusters(), &template),
        );
    }
}

fn git_generator(fleet: &Dir) {
    for (cluster, app) in each_app_of_each_cluster() {
        fleet.write(
            &format!("clusters/{cluster}/{app}/kustomization.yaml"),
            kustomization(&["settings.yaml"]),
        );
        fleet.write(
            &format!("clusters/{cluster}/{app}/settings.yaml"),
            config_map(app, cluster),
        );
    }
    let template = body(
        fleet,
        "{{path.basename}}-{{path[1]}}",
        "{{path}}",
        "{{path[1]}}",
    );
    fleet.write(
        "bootstrap/fleet.yaml",
        application_set("fleet", &folders_at(fleet, "clusters/*/*"), &template),
    );
}

fn matrix_generator(fleet: &Dir) {
    app_overlays(fleet);
    let factors = list_of_clusters() + &folders_at(fleet, "apps/*/overlays/{{cluster}}");
    let generator = format!("- matrix:\n    generators:\n{}", indented(&factors, 6));
    let template = body(fleet, "{{path[1]}}-{{cluster}}", "{{path}}", "{{cluster}}");
    fleet.write(
        "bootstrap/fleet.yaml",
        application_set("fleet", &generator, &template),
    );
}
