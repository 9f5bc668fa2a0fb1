//! Small fleets of every shape, as values that proptest can draw and shrink.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use serde_json::{Value, json};

use super::hazards::{Hazards, hazards};
use super::style::{Style, styles};
use crate::support::{Dir, URL};

/// Among them are plain words, and names that lie inside others at either end. `base` is not,
/// since `list` does not find a cluster of that name in every layout.
const NAMES: [&str; 9] = [
    "north-1",
    "south-1",
    "north-1-dr",
    "old-south-1",
    "north-10",
    "cedar",
    "test",
    "prod",
    "edge",
];
const APPS: [&str; 3] = ["dns", "logs", "mail"];
const CHART: &str = "generic-argo-apps-chart";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Folders,
    Overlays,
    ListGenerator,
    DirectoryGenerator,
    FileGenerator,
    ClusterGenerator,
    MatrixGenerator,
    MergeGenerator,
    /// The built-in convention, on incubate's chart.
    Convention,
    /// The same paths, on a chart of the team's.
    TeamChart,
    /// A team's chart that the settings describe, with a map of apps.
    DescribedChart,
}

impl Shape {
    pub const ALL: [Self; 11] = [
        Self::Folders,
        Self::Overlays,
        Self::ListGenerator,
        Self::DirectoryGenerator,
        Self::FileGenerator,
        Self::ClusterGenerator,
        Self::MatrixGenerator,
        Self::MergeGenerator,
        Self::Convention,
        Self::TeamChart,
        Self::DescribedChart,
    ];

    pub fn has_chart(self) -> bool {
        matches!(
            self,
            Self::Convention | Self::TeamChart | Self::DescribedChart
        )
    }
}

#[derive(Clone, Debug)]
pub struct Fleet {
    pub shape: Shape,
    pub clusters: Vec<&'static str>,
    /// One of `clusters`.
    pub sibling: &'static str,
    /// A name that is free.
    pub new: &'static str,
    pub apps: Vec<&'static str>,
    pub style: Style,
    pub hazards: Hazards,
}

pub fn fleets(shape: Shape) -> impl Strategy<Value = Fleet> {
    let names = subsequence(NAMES.to_vec(), 3..=5).prop_shuffle();
    let apps = select(vec![APPS[..2].to_vec(), APPS.to_vec()]);
    // The first parts are shrunk first.
    (styles(), hazards(), apps, any::<Index>(), names).prop_map(
        move |(style, hazards, apps, sibling, names)| Fleet {
            shape,
            hazards,
            sibling: names[1 + sibling.index(names.len() - 1)],
            new: names[0],
            clusters: names[1..].to_vec(),
            apps,
            style,
        },
    )
}

/// The files of a fleet, by their paths. A string is a file's text, and any other value its YAML.
pub type Tree = BTreeMap<String, Value>;

impl Fleet {
    /// The flags that name `cluster`.
    pub fn flags(&self, cluster: &str) -> String {
        let env = if self.shape.has_chart() {
            "--env prd "
        } else {
            ""
        };
        format!("{env}--cluster {cluster}")
    }

    /// The file in which `cluster` sets values for `app`.
    pub fn settings_file(&self, cluster: &str, app: &str) -> String {
        let name = if self.shape.has_chart() {
            "values"
        } else {
            "settings"
        };
        format!("{}/{name}.yaml", self.folder(cluster, app))
    }

    pub fn folder(&self, cluster: &str, app: &str) -> String {
        match self.shape {
            Shape::Folders => format!("manifests/{app}/{cluster}"),
            Shape::DirectoryGenerator | Shape::FileGenerator => format!("clusters/{cluster}/{app}"),
            shape if shape.has_chart() => format!("overrides/prd/{cluster}/{app}"),
            _ => format!("apps/{app}/overlays/{cluster}"),
        }
    }

    pub fn tree(&self) -> Tree {
        let mut tree = Tree::new();
        for (number, cluster) in self.clusters.iter().enumerate() {
            for app in &self.apps {
                self.add_workload(&mut tree, cluster, app, number + 1);
            }
        }
        match self.shape {
            Shape::Folders | Shape::Overlays => self.add_applications(&mut tree),
            shape if shape.has_chart() => self.add_chart(&mut tree),
            _ => self.add_application_sets(&mut tree),
        }
        self.hazards.add_to(&mut tree, self);
        tree
    }

    /// Writes `tree` into the work tree of `repository`.
    pub fn write(&self, tree: &Tree, repository: &Dir) {
        for (path, content) in tree {
            match content {
                Value::String(text) => repository.write(path, text),
                yaml => repository.write(path, self.style.write(yaml)),
            };
        }
    }

    fn add_workload(&self, tree: &mut Tree, cluster: &str, app: &str, number: usize) {
        let mut values = json!({"clusterName": cluster, "gateway": format!("192.0.2.{number}")});
        if app == APPS[0] {
            values["loadBalancerIP"] = format!("198.51.100.{number}").into();
            values["txtOwnerId"] = format!("heron{number}").into();
        }
        if self.shape.has_chart() {
            let chart = json!({"apiVersion": "v2", "name": app, "version": "1.0.0"});
            tree.insert(format!("charts/{app}/Chart.yaml"), chart);
            tree.insert(self.settings_file(cluster, app), values);
            return;
        }
        tree.insert(self.settings_file(cluster, app), config_map(app, values));
        let folder = self.folder(cluster, app);
        if folder.contains("/overlays/") {
            let base = json!({"resources": ["settings.yaml"]});
            let overlay =
                json!({"resources": ["../../base"], "patches": [{"path": "settings.yaml"}]});
            tree.insert(format!("apps/{app}/base/kustomization.yaml"), base);
            tree.insert(
                format!("apps/{app}/base/settings.yaml"),
                config_map(app, json!({"size": "small"})),
            );
            tree.insert(format!("{folder}/kustomization.yaml"), overlay);
        }
    }

    fn add_applications(&self, tree: &mut Tree) {
        let listing = |names: &[&str]| json!({"resources": names.iter().map(|name| format!("{name}.yaml")).collect::<Value>()});
        for cluster in &self.clusters {
            for app in &self.apps {
                let child = application(
                    &format!("{app}-{cluster}"),
                    &self.folder(cluster, app),
                    cluster,
                );
                tree.insert(
                    format!("clusters/{cluster}/{app}.yaml"),
                    manifest("Application", child),
                );
            }
            let parent = application(cluster, &format!("clusters/{cluster}"), "in-cluster");
            tree.insert(
                format!("parents/{cluster}.yaml"),
                manifest("Application", parent),
            );
            if self.shape == Shape::Overlays {
                tree.insert(
                    format!("clusters/{cluster}/kustomization.yaml"),
                    listing(&self.apps),
                );
            }
        }
        if self.shape == Shape::Overlays {
            tree.insert("parents/kustomization.yaml".into(), listing(&self.clusters));
        }
        let root = application("root", "parents", "in-cluster");
        tree.insert("bootstrap/root.yaml".into(), manifest("Application", root));
    }

    fn add_application_sets(&self, tree: &mut Tree) {
        let elements = |size: &str| {
            let element = |cluster| json!({"cluster": cluster, "size": size});
            json!({"list": {"elements": self.clusters.iter().map(element).collect::<Value>()}})
        };
        let git = |kind: &str, glob: &str| json!({"git": {"repoURL": URL, "revision": "main", kind: [{"path": glob}]}});
        for app in &self.apps {
            let (generator, cluster) = match self.shape {
                Shape::DirectoryGenerator => {
                    (git("directories", &self.folder("*", app)), "{{path[1]}}")
                }
                Shape::FileGenerator => (git("files", "clusters/*/config.yaml"), "{{cluster}}"),
                Shape::ClusterGenerator => (
                    json!({"clusters": {"selector": {"matchLabels": {"fleet": "shop"}}}}),
                    "{{name}}",
                ),
                Shape::MatrixGenerator => {
                    let factors = [
                        elements("small"),
                        git("directories", &self.folder("{{cluster}}", app)),
                    ];
                    (json!({"matrix": {"generators": factors}}), "{{cluster}}")
                }
                Shape::MergeGenerator => {
                    let layers = [elements("small"), elements("large")];
                    (
                        json!({"merge": {"mergeKeys": ["cluster"], "generators": layers}}),
                        "{{cluster}}",
                    )
                }
                _ => (elements("small"), "{{cluster}}"),
            };
            let template = application(
                &format!("{app}-{cluster}"),
                &self.folder(cluster, app),
                cluster,
            );
            let set = json!({
                "metadata": {"name": app, "namespace": "argocd"},
                "spec": {"generators": [generator], "template": template},
            });
            tree.insert(
                format!("bootstrap/{app}.yaml"),
                manifest("ApplicationSet", set),
            );
        }
        for cluster in &self.clusters {
            match self.shape {
                Shape::FileGenerator => tree.insert(
                    format!("clusters/{cluster}/config.yaml"),
                    json!({"cluster": cluster}),
                ),
                Shape::ClusterGenerator => {
                    tree.insert(format!("registry/{cluster}.yaml"), cluster_secret(cluster))
                }
                _ => None,
            };
        }
    }

    fn add_chart(&self, tree: &mut Tree) {
        let chart = json!({"apiVersion": "v2", "name": "children", "version": "1.0.0"});
        let (template, settings) = match self.shape {
            Shape::DescribedChart => (MAP_TEMPLATE, Some(DESCRIPTION)),
            _ => (include_str!("../support/team/children.yaml"), None),
        };
        tree.extend(settings.map(|text| (".incubate/config.yaml".into(), text.into())));
        if self.shape == Shape::Convention {
            tree.extend(OUR_CHART.map(|(file, text)| (format!("{CHART}/{file}"), text.into())));
        } else {
            tree.insert(format!("{CHART}/Chart.yaml"), chart);
            tree.insert(format!("{CHART}/templates/children.yaml"), template.into());
        }
        for cluster in &self.clusters {
            let values = format!("values/prd/incubator-infra-{cluster}-values.yaml");
            let mut parent =
                application(&format!("incubator-infra-{cluster}"), CHART, "in-cluster");
            parent["metadata"]["namespace"] = "argocd-prd".into();
            parent["spec"]["destination"]["namespace"] = "argocd-prd".into();
            parent["spec"]["source"]["helm"] = json!({"valueFiles": [format!("../{values}")]});
            parent["spec"].as_object_mut().unwrap().remove("syncPolicy");
            tree.insert(
                format!("incubator/prd/incubator-infra-{cluster}.yaml"),
                manifest("Application", parent),
            );
            tree.insert(values, self.values(cluster));
        }
    }

    fn values(&self, cluster: &str) -> Value {
        let entry = |app: &&str| json!({"name": app, "namespace": app, "chartDir": format!("charts/{app}"), "valuesDir": self.folder(cluster, app)});
        let entries: Value = self.apps.iter().map(entry).collect();
        let git = json!({"repoURL": URL, "targetRevision": "main"});
        match self.shape {
            Shape::Convention => json!({
                "clusterSpec": {"name": cluster, "env": "prd", "destination": cluster, "argocdNamespace": "argocd-prd"},
                "teamSpec": git,
                "appSpec": entries,
            }),
            Shape::TeamChart => json!({
                "clusterSpec": {"controlNamespace": "argocd-prd", "destination": {"name": cluster}},
                "teamSpec": {"git": git},
                "appSpec": entries,
            }),
            _ => {
                let switches = self.apps.iter().map(|app| (*app, json!({"enabled": true})));
                json!({"cluster": cluster, "git": git, "apps": switches.collect::<Value>()})
            }
        }
    }
}

const OUR_CHART: [(&str, &str); 5] = [
    (
        "Chart.yaml",
        include_str!("../../../templates/chart/Chart.yaml"),
    ),
    (
        "values.yaml",
        include_str!("../../../templates/chart/values.yaml"),
    ),
    (
        "values.schema.json",
        include_str!("../../../templates/chart/values.schema.json"),
    ),
    (
        "templates/_source.tpl",
        include_str!("../../../templates/chart/templates/_source.tpl"),
    ),
    (
        "templates/applications.yaml",
        include_str!("../../../templates/chart/templates/applications.yaml"),
    ),
];

const DESCRIPTION: &str = "version: 1
children: {key: apps, form: map}
paths: {files: ['overrides/{env}/{cluster}/{app}']}
";

const MAP_TEMPLATE: &str = "{{- range $app, $entry := .Values.apps }}{{ if $entry.enabled }}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: {{ $app }}-{{ $.Values.cluster }}
  namespace: argocd-prd
spec:
  project: default
  destination:
    name: {{ $.Values.cluster }}
    namespace: {{ $app }}
  source:
    repoURL: {{ $.Values.git.repoURL }}
    targetRevision: {{ $.Values.git.targetRevision }}
    path: charts/{{ $app }}
    helm:
      valueFiles:
        - /overrides/prd/{{ $.Values.cluster }}/{{ $app }}/values.yaml
{{- end }}{{ end }}
";

pub fn manifest(kind: &str, body: Value) -> Value {
    json!({"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": body["metadata"], "spec": body["spec"]})
}

/// The `metadata` and the `spec` of an Application.
pub fn application(name: &str, path: &str, destination: &str) -> Value {
    let namespace = if destination == "in-cluster" {
        "argocd"
    } else {
        "default"
    };
    json!({
        "metadata": {"name": name, "namespace": "argocd", "finalizers": ["resources-finalizer.argocd.argoproj.io"]},
        "spec": {
            "project": "default",
            "source": {"repoURL": URL, "targetRevision": "main", "path": path},
            "destination": {"name": destination, "namespace": namespace},
            "syncPolicy": {"automated": {"prune": true}},
        },
    })
}

pub fn config_map(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}

fn cluster_secret(cluster: &str) -> Value {
    let labels = json!({"argocd.argoproj.io/secret-type": "cluster", "fleet": "shop"});
    json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": cluster, "namespace": "argocd", "labels": labels},
        "stringData": {"name": cluster, "server": format!("https://{cluster}.example.com")},
    })
}
