//! One small fleet in each kind of layout, in memory, for the tests of planners, the gate and the steps.
//!
//! Each has the clusters `north-1` and `south-2`, which run the apps `web` and `dns`.

use std::sync::Arc;

use crate::argo::Build;
use crate::copy::FleetCache;
use crate::files::{Change, Files};
use crate::fleet::{Branch, Cluster, Fleet};
use crate::index::Index;
use crate::layout::{self, ClusterId, Kind};
use crate::plan::Plan;
use crate::repo_url::RepoUrl;
use crate::request::Request;
use crate::settings::{Flags, Layer, Settings};

pub use crate::fleet::fixture::URL;

pub const CLUSTERS: [&str; 2] = ["north-1", "south-2"];
const APPS: [&str; 2] = ["dns", "web"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Convention,
    /// The settings describe a team's chart, and the values file has an app list.
    OwnChart,
    /// Each cluster has a root, and an Application and an overlay for each app. It has no settings.
    Overlays,
    /// One ApplicationSet for each app lists the clusters, and the settings have their paths.
    Sets,
}

pub const SHAPES: [Shape; 4] = [
    Shape::Convention,
    Shape::OwnChart,
    Shape::Overlays,
    Shape::Sets,
];

/// An Application of this repository. `source` has the further keys of its source, in flow style.
pub fn application(name: &str, source: &str, destination: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {{name: {name}, namespace: argocd}}
spec:
  project: default
  source: {{repoURL: {URL}, targetRevision: main, {source}}}
  destination: {{name: {destination}, namespace: default}}
"
    )
}

pub fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n")
}

fn set(app: &str) -> String {
    let elements = CLUSTERS
        .map(|name| format!("          - cluster: {name}\n"))
        .concat();
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: {app}, namespace: argocd}}
spec:
  generators:
    - list:
        elements:
{elements}  template:
    metadata: {{name: '{app}-{{{{cluster}}}}'}}
    spec:
      project: default
      source: {{repoURL: {URL}, targetRevision: main, path: 'apps/{app}/overlays/{{{{cluster}}}}'}}
      destination: {{name: '{{{{cluster}}}}', namespace: {app}}}
"
    )
}

impl Shape {
    /// The folder that `cluster` has for `app`.
    pub fn folder(self, cluster: &str, app: &str) -> String {
        match self {
            Self::Convention => format!("overrides/prd/{cluster}/{app}"),
            Self::OwnChart => format!("values/{cluster}/{app}"),
            Self::Overlays | Self::Sets => format!("apps/{app}/overlays/{cluster}"),
        }
    }

    fn settings(self) -> Option<&'static str> {
        match self {
            Self::Convention | Self::Overlays => None,
            Self::OwnChart => Some(
                "version: 1\nchart: chart\nenvs: {live: {branch: main, namespace: argocd}}\nchildren: {key: apps}
paths: {parent: 'roots/{cluster}.yaml', values: 'clusters/{cluster}.yaml', appValues: 'values/{cluster}/{app}'}",
            ),
            Self::Sets => Some("version: 1\nbranch: main\npaths: {clusters: ['apps/{app}/overlays/{cluster}']}"),
        }
    }

    fn shared_files(self, app: &str) -> Vec<(String, String)> {
        let chart = |name: &str| format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n");
        let base = vec![
            (
                format!("apps/{app}/base/kustomization.yaml"),
                "resources: [settings.yaml]\n".into(),
            ),
            (format!("apps/{app}/base/settings.yaml"), config_map(app)),
        ];
        match self {
            Self::Convention => vec![(format!("charts/{app}/Chart.yaml"), chart(app))],
            Self::OwnChart => vec![
                (format!("charts/{app}/Chart.yaml"), chart(app)),
                ("chart/Chart.yaml".into(), chart("fleet")),
            ],
            Self::Overlays => base,
            Self::Sets => [base, vec![(format!("sets/{app}.yaml"), set(app))]].concat(),
        }
    }

    fn own_files(self, cluster: &str, app: &str) -> Vec<(String, String)> {
        let folder = self.folder(cluster, app);
        let overlay = (
            format!("{folder}/kustomization.yaml"),
            "resources: [../../base]\n".to_owned(),
        );
        match self {
            Self::Convention => Vec::new(),
            Self::OwnChart => {
                let values =
                    format!("path: chart, helm: {{valueFiles: [../clusters/{cluster}.yaml]}}");
                let apps = APPS.map(|app| format!("  - name: {app}\n")).concat();
                vec![
                    (
                        format!("roots/{cluster}.yaml"),
                        application(cluster, &values, "in-cluster"),
                    ),
                    (format!("clusters/{cluster}.yaml"), format!("apps:\n{apps}")),
                    (
                        format!("{folder}/values.yaml"),
                        format!("host: {app}.{cluster}.example.com\n"),
                    ),
                ]
            }
            Self::Overlays => {
                let child = application(
                    &format!("{app}-{cluster}"),
                    &format!("path: {folder}"),
                    cluster,
                );
                let root = application(cluster, &format!("path: clusters/{cluster}"), "in-cluster");
                vec![
                    (format!("clusters/{cluster}/{app}.yaml"), child),
                    (format!("roots/{cluster}.yaml"), root),
                    overlay,
                ]
            }
            Self::Sets => vec![overlay],
        }
    }

    pub fn fleet(self) -> Fleet {
        let own = CLUSTERS.map(|cluster| APPS.map(|app| self.own_files(cluster, app)).concat());
        let shared = APPS.map(|app| self.shared_files(app));
        let index = Index::new(Files::of_texts([own.concat(), shared.concat()].concat()));
        let layer = self.settings().and_then(|text| {
            Layer::find(Files::of_texts([("config.yaml", text)]), "", "").unwrap()
        });
        let mut settings = Settings::load(
            layer,
            Flags {
                repo_url: RepoUrl::parse(URL).ok(),
            },
        )
        .unwrap();
        if self == Self::Overlays {
            settings = settings
                .with_inferred(
                    layout::infer::infer(
                        &layout::infer::BranchTree {
                            name: "main".to_owned(),
                            index: index.clone(),
                        },
                        &[],
                        None,
                    )
                    .unwrap(),
                )
                .unwrap();
        }
        let branch = Branch::read(&settings.layout, Some("main"), index).unwrap();
        let fleet = Fleet::new(Arc::new(settings), vec![branch], Default::default());
        if self == Self::Convention {
            by_templates(&fleet)
        } else {
            fleet
        }
    }
}

/// `fleet` with our chart, and the clusters as the templates make them.
fn by_templates(fleet: &Fleet) -> Fleet {
    let start = super::init::lacking(&fleet.settings, &fleet.branches[0], "main").unwrap();
    CLUSTERS
        .iter()
        .fold(with(fleet, &start.changes), |fleet, name| {
            let request = Request {
                apps: APPS.map(str::to_owned).into(),
                without: fleet.settings.default_apps.iter().cloned().collect(),
                ..Request::bare(id(&fleet, name))
            };
            let plan =
                super::add::plan(&FleetCache::new(&fleet, Build::Nothing), &request).unwrap();
            with(&fleet, &plan.changes)
        })
}

pub fn with(fleet: &Fleet, changes: &[Change]) -> Fleet {
    fleet.with_changes_to(&fleet.branches[0], changes).unwrap()
}

pub fn id(fleet: &Fleet, name: &str) -> ClusterId {
    ClusterId {
        env: fleet.layout().envs[0].clone(),
        name: name.to_owned(),
        kind: Kind::Infra,
    }
}

pub fn cluster<'a>(fleet: &'a Fleet, name: &str) -> Cluster<'a> {
    fleet.require(&id(fleet, name)).unwrap()
}

/// The plan for the new cluster `name`, as a copy of `north-1`.
pub fn copy(fleet: &Fleet, name: &str, without: &[&str]) -> Plan {
    let request = Request {
        like: Some(CLUSTERS[0].to_owned()),
        without: without.iter().map(|app| (*app).to_owned()).collect(),
        ..Request::bare(id(fleet, name))
    };
    super::add::plan(&FleetCache::new(fleet, Build::Nothing), &request).unwrap()
}

/// Each file of `fleet`, with its text.
pub fn texts(fleet: &Fleet) -> Vec<(String, String)> {
    let index = &fleet.branches[0].index;
    let paths = index.paths().unwrap().iter();
    paths
        .map(|file| (file.clone(), index.text(file).to_string()))
        .collect()
}
