//! What a repository's manifests say about its clusters and its apps.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::lists::{self, Column, Holds};
use super::readers::Readers;
use super::sample;
use crate::argo::{self, Application, Checkout, DeclaredClusters, Manifest, Source};
use crate::error::Result;
use crate::index::Index;
use crate::yaml::Node;
use crate::{names, path};

#[derive(Default)]
pub struct Evidence {
    /// The names that Applications deploy to, that cluster Secrets register, and that are a label
    /// of an API server's host.
    pub clusters: HashSet<String>,
    /// The names of Applications, charts and namespaces.
    pub apps: HashSet<String>,
    /// The folders of charts.
    pub charts: HashSet<String>,
    /// The folders that have Terraform, and no Application.
    terraform: HashSet<String>,
    /// Those of the charts that make Applications.
    app_of_apps: HashSet<String>,
    /// Where the Applications deploy to that read a folder or a file, by each name in its path.
    destinations: HashMap<String, BTreeSet<String>>,
    /// How many Applications are written below each folder.
    applications_below: HashMap<String, usize>,
    /// How many Applications are in each namespace.
    pub namespaces: HashMap<String, usize>,
    readers: Option<Readers>,
    pub columns: Vec<Column>,
}

impl Evidence {
    pub fn gather(index: &Index, paths: &[String]) -> Result<Self> {
        let checkout = Checkout::new(index)?;
        let with_argo_cd = paths.par_iter().filter_map(|file| {
            let is_read =
                path::without_yaml(file).is_some() && !path::file_name(file).starts_with("values");
            let text = is_read
                .then(|| index.text(file))
                .filter(|text| text.contains("argoproj.io/"))?;
            Some((file.as_str(), sample::has_only_applications(&text)))
        });
        let files: Vec<_> = with_argo_cd.collect();
        let those = |wanted| {
            files
                .iter()
                .filter(move |(_, is_plain)| *is_plain == wanted)
                .map(|(file, _)| *file)
        };
        let (mut parsed, repeats) = sample::split(those(true));
        parsed.extend(those(false));
        let with_file = |mut found: Self, file: &&str| {
            checkout
                .manifests(file)
                .iter()
                .for_each(|manifest| found.add(&checkout, manifest));
            found
        };
        let mut all = parsed
            .par_iter()
            .fold(Self::default, with_file)
            .reduce(Self::default, Self::joined);
        for file in repeats {
            *all.applications_below
                .entry(path::folder(file).to_owned())
                .or_default() += 1;
        }
        all.readers = Some(Readers::new(
            checkout,
            files.iter().map(|(file, _)| (*file).to_owned()).collect(),
        ));
        let charts = paths
            .iter()
            .filter_map(|file| file.strip_suffix("/Chart.yaml"));
        all.charts = charts.map(str::to_owned).collect();
        let templates = files
            .iter()
            .map(|(file, _)| *file)
            .filter(|file| file.contains("/templates/"));
        for file in templates.filter(|file| argo::may_deploy(index.text(file).as_bytes())) {
            let chart = path::folders_above(file)
                .filter(|folder| all.charts.contains(*folder))
                .last();
            all.app_of_apps.extend(chart.map(str::to_owned));
        }
        let of_workloads = all.charts.difference(&all.app_of_apps);
        all.apps
            .extend(of_workloads.map(|chart| path::file_name(chart).to_owned()));
        all.count_upwards();
        let of_terraform = paths
            .iter()
            .filter(|file| file.ends_with(".tf") || file.ends_with(".hcl"));
        let folders = of_terraform.map(|file| path::folder(file));
        all.terraform = folders
            .filter(|folder| !folder.is_empty() && all.applications_in(folder) == 0)
            .map(str::to_owned)
            .collect();
        Ok(all)
    }

    /// Whether an Application or an ApplicationSet that is written in the repository names `folder`. A
    /// chart's template does not count, since nothing says that the chart is deployed.
    pub fn is_named_as_source(&self, folder: &str) -> bool {
        let is_template = |file: &str| {
            self.charts
                .iter()
                .any(|chart| path::is_under(file, &path::join(chart, "templates")))
        };
        let mut files = self
            .readers
            .iter()
            .flat_map(|readers| readers.files_that_name(folder));
        files.any(|file| !is_template(file))
    }

    /// Adds the Applications of each folder to the counts of all folders above it.
    fn count_upwards(&mut self) {
        for (folder, count) in self.applications_below.clone() {
            for above in path::folders_above(&folder).filter(|above| *above != folder) {
                *self.applications_below.entry(above.to_owned()).or_default() += count;
            }
        }
    }

    fn joined(mut self, other: Self) -> Self {
        self.clusters.extend(other.clusters);
        self.apps.extend(other.apps);
        self.columns.extend(other.columns);
        for (name, more) in other.destinations {
            self.destinations.entry(name).or_default().extend(more);
        }
        for (own, more) in [
            (&mut self.applications_below, other.applications_below),
            (&mut self.namespaces, other.namespaces),
        ] {
            more.into_iter()
                .for_each(|(key, count)| *own.entry(key).or_default() += count);
        }
        self
    }

    fn add(&mut self, checkout: &Checkout, manifest: &Manifest) {
        if manifest.deploys() {
            let folder = path::folder(&manifest.document.path).to_owned();
            *self.applications_below.entry(folder).or_default() += 1;
            if let Some(namespace) = manifest
                .text_at("metadata.namespace")
                .filter(|name| names::is_label(name))
            {
                *self.namespaces.entry(namespace.to_owned()).or_default() += 1;
            }
        }
        if manifest.is_application() {
            self.add_application(manifest.clone());
            self.apps.insert(manifest.name().to_owned());
        } else if manifest.is_application_set() {
            self.add_set(manifest);
            argo::generated_by(checkout, manifest)
                .into_iter()
                .for_each(|made| self.add_application(made));
        } else if manifest.kind() == "AppProject" {
            manifest
                .root
                .items_at("spec.destinations")
                .iter()
                .for_each(|destination| self.add_destination(destination));
        } else {
            let mut declared = DeclaredClusters::default();
            declared.add(manifest);
            self.clusters.extend(declared.names().map(str::to_owned));
        }
    }

    fn add_application(&mut self, manifest: Manifest) {
        let application = &manifest.root;
        if let Some(destination) = application.at("spec.destination") {
            self.add_destination(destination);
            self.apps
                .extend(destination.text_at("namespace").map(str::to_owned));
        }
        self.apps.extend(
            Source::nodes_of(application)
                .iter()
                .filter_map(|source| source.text_at("chart"))
                .map(str::to_owned),
        );
        let application = Application::of(manifest);
        let Some(to) = &application.destination else {
            return;
        };
        let to = if to.is_local() {
            names::IN_CLUSTER
        } else {
            to.as_str()
        };
        for read in application.named_paths() {
            for name in read.split('/') {
                self.destinations
                    .entry(name.to_owned())
                    .or_default()
                    .insert(to.to_owned());
            }
        }
    }

    fn add_destination(&mut self, destination: &Node) {
        self.clusters.extend(
            destination
                .text_at("name")
                .filter(|name| *name != names::IN_CLUSTER)
                .map(str::to_owned),
        );
        // As in `api.NAME.example.com`.
        let host = destination
            .text_at("server")
            .filter(|server| !server.starts_with(names::IN_CLUSTER_SERVER))
            .and_then(|server| server.strip_prefix("https://"));
        let label = host.and_then(|host| host.trim_start_matches("api.").split(['.', ':']).next());
        self.clusters.extend(
            label
                .filter(|label| label.contains(char::is_alphabetic))
                .map(str::to_owned),
        );
    }

    fn add_set(&mut self, set: &Manifest) {
        for column in lists::columns_of(set) {
            if column.holds == Holds::Clusters {
                self.clusters.extend(column.names.iter().cloned());
            }
            self.columns.push(column);
        }
    }

    /// How many Applications and ApplicationSets are written below `folder`.
    pub fn applications_in(&self, folder: &str) -> usize {
        self.applications_below
            .get(folder)
            .copied()
            .unwrap_or_default()
    }

    /// Whether several Applications are written at `place`, or come from it: it is a chart that makes them,
    /// or a values file of one.
    pub fn holds_applications(&self, place: &str) -> bool {
        let chart = if path::is_data(place) {
            path::folder(place)
        } else {
            place
        };
        self.applications_in(place) > 1 || self.app_of_apps.contains(chart)
    }

    /// Whether `place` is Terraform's, whatever YAML it has.
    pub fn is_of_terraform(&self, place: &str) -> bool {
        let mut folders = path::folders_above(place).chain([place]);
        !self.terraform.is_empty() && folders.any(|folder| self.terraform.contains(folder))
    }

    pub fn has_applications(&self) -> bool {
        self.applications_in("") > 0 || !self.app_of_apps.is_empty()
    }

    /// Where the Applications deploy to that read `place`, or another one of its name.
    pub fn destinations_of(&self, place: &str) -> Option<&BTreeSet<String>> {
        self.destinations.get(path::file_name(place))
    }

    /// Whether `folder` holds Applications, and one of them deploys the folder itself, as the root
    /// of a cluster with an Argo CD of its own does.
    pub fn has_root_application(&self, folder: &str) -> bool {
        self.applications_in(folder) > 1
            && self
                .readers
                .iter()
                .any(|readers| readers.deploys_itself(folder))
    }

    /// Whether Applications read `place`, and all of them are written in folders called `cluster`.
    pub fn is_read_only_by(&self, cluster: &str, place: &str) -> bool {
        self.readers
            .iter()
            .any(|readers| readers.are_all_of(cluster, place))
    }
}
