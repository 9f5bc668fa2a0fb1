//! The Applications that are assumed to deploy a cluster's files, since many fleets keep their root
//! Applications outside the repository.
//!
//! A reader is assumed only for a kind of file that has none in any cluster. Where the other clusters'
//! files of that kind are read, this cluster's is simply unread.

use std::collections::HashSet;

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::json;

use super::Branch;
use crate::argo::{self, Certainty, Deployment, Graph, Manifest, Source, Unknown};
use crate::footprint::OwnPlace;
use crate::layout::{ClusterId, ClusterPaths, is_output};
use crate::path;
use crate::yaml::Node;

/// The folders of a chart that hold no values for an Application.
const PARTS_OF_CHART: [&str; 5] = ["templates", "charts", "crds", "ci", "tests"];

/// A YAML file in one of a cluster's places.
struct OwnFile<'b> {
    path: String,
    cluster: &'b ClusterId,
    place: &'b OwnPlace,
}

impl OwnFile<'_> {
    /// What it shares with the same file of another cluster.
    fn kind(&self) -> String {
        let inside = self.path[self.place.path.len()..].replace(&self.cluster.name, "");
        format!("{} {:?} {inside}", self.place.shape(), self.place.app())
    }
}

pub(super) struct AssumedReaders<'b> {
    branch: &'b Branch,
    files: Vec<OwnFile<'b>>,
}

impl<'b> AssumedReaders<'b> {
    /// `clusters` are those that the walk looks into.
    pub fn of(branch: &'b Branch, clusters: &[&'b ClusterPaths]) -> Self {
        let of_cluster = |cluster: &&'b ClusterPaths| {
            let places = branch.owners.places_of(&cluster.id).iter();
            let with_files = places.flat_map(|place| {
                let below = branch.files.below(&place.path).unwrap_or_default();
                let itself = branch
                    .files
                    .has_file(&place.path)
                    .then(|| place.path.clone());
                below
                    .into_iter()
                    .chain(itself)
                    .map(move |path| (path, place))
            });
            let is_yaml =
                |file: &str| path::without_yaml(file).is_some() || path::is_kustomization(file);
            let cluster = &cluster.id;
            let files = with_files.filter(move |(file, _)| is_yaml(file));
            files
                .map(move |(path, place)| OwnFile {
                    path,
                    cluster,
                    place,
                })
                .collect_vec()
        };
        Self {
            branch,
            files: clusters.par_iter().flat_map_iter(of_cluster).collect(),
        }
    }

    /// The files that nothing in `graph` reads, each with whether another cluster's file of its kind is
    /// read by a deployment that `counts`.
    fn unread(
        &self,
        graph: &Graph,
        counts: impl Fn(&Deployment) -> bool,
    ) -> Vec<(&OwnFile<'b>, bool)> {
        let all = graph.deployments.iter();
        let read: HashSet<_> = all
            .flat_map(|made| made.files().chain(made.file()))
            .collect();
        let is_read = |own: &&OwnFile<'_>| {
            let is_real_one_read = || {
                self.branch
                    .files
                    .real_path(&own.path)
                    .is_some_and(|real| read.contains(&*real))
            };
            read.contains(&*own.path) || is_real_one_read()
        };
        let owners = &self.branch.owners;
        let is_in_question = |own: &&OwnFile<'_>| {
            let is_innermost = owners
                .place_of(&own.path)
                .is_some_and(|(_, place)| std::ptr::eq(place, own.place));
            is_innermost && !owners.is_sample(&own.path)
        };
        let unread = self
            .files
            .iter()
            .filter(|own| !is_read(own))
            .filter(is_in_question)
            .collect_vec();
        if unread.is_empty() {
            return Vec::new();
        }
        // What an Application is assumed for is no sign that files of that kind have a reader.
        let readers = graph.deployments.iter().filter(|made| counts(made));
        let readers =
            readers.filter(|made| !made.is_applied_by_hand() || made.is_lone_kustomization());
        let known: HashSet<_> = readers
            .flat_map(|made| made.files().filter(|file| *file != made.label))
            .collect();
        let kinds: HashSet<_> = self
            .files
            .iter()
            .filter(|own| known.contains(&*own.path))
            .map(OwnFile::kind)
            .collect();
        unread
            .into_iter()
            .map(|own| (own, kinds.contains(&own.kind())))
            .collect()
    }

    fn without_any_reader(&self, graph: &Graph) -> impl Iterator<Item = &OwnFile<'b>> {
        let unread = self.unread(graph, |_| true).into_iter();
        unread.filter_map(|(own, is_kind_read)| (!is_kind_read).then_some(own))
    }

    /// The kustomizations at the top of the clusters' places, such as `overlays/edge-1`. One whose like
    /// is read elsewhere is walked too, for the faults in it, but nothing is assumed to deploy it.
    pub fn overlays(&self, graph: &Graph) -> Vec<Deployment> {
        let mut unread = self.unread(graph, |_| true);
        unread.retain(|(own, _)| {
            self.is_kustomization_in_force(own) && path::folder(&own.path) == own.place.path
        });
        let root = |(own, is_kind_read): (&OwnFile<'_>, bool)| {
            let mut root = Deployment::of_kustomization(&own.path);
            root.assumption = root.assumption.filter(|_| !is_kind_read);
            root
        };
        self.outermost(unread, |(own, _)| own)
            .into_iter()
            .map(root)
            .collect()
    }

    /// The kustomizations deeper in those places that nothing lists.
    pub fn kustomizations(&self, graph: &Graph) -> Vec<Deployment> {
        let is_component = |file: &str| {
            let manifests = self.branch.checkout.manifests(file);
            manifests
                .iter()
                .any(|manifest| manifest.kind() == "Component")
        };
        let unread = self.without_any_reader(graph);
        let unlisted =
            unread.filter(|own| self.is_kustomization_in_force(own) && !is_component(&own.path));
        let roots = self.outermost(unlisted.collect(), |own| own).into_iter();
        roots
            .map(|own| conjectured(Deployment::of_kustomization(&own.path)))
            .collect()
    }

    fn is_kustomization_in_force(&self, own: &OwnFile<'_>) -> bool {
        path::is_kustomization(&own.path)
            && self
                .branch
                .files
                .kustomization_in(path::folder(&own.path))
                .as_ref()
                == Some(&own.path)
    }

    /// Those of `kustomizations` that no other of their own cluster includes.
    fn outermost<T>(&self, mut kustomizations: Vec<T>, file: fn(&T) -> &OwnFile<'b>) -> Vec<T> {
        let mut included = HashSet::new();
        for own in kustomizations.iter().map(file) {
            let whole = self.branch.checkout.kustomization(path::folder(&own.path));
            let inner = whole
                .files
                .iter()
                .skip(1)
                .filter(|file| path::is_kustomization(file));
            included.extend(inner.map(|inner| (own.cluster, inner.clone())));
        }
        kustomizations
            .retain(|item| !included.contains(&(file(item).cluster, file(item).path.clone())));
        kustomizations
    }

    /// An Application for each chart that `is_meant` and each cluster that has values for it.
    pub fn charts(&self, graph: &Graph, is_meant: impl Fn(&str) -> bool) -> Vec<Deployment> {
        let unread = self.without_any_reader(graph);
        let with_chart =
            unread.filter_map(|own| Some(((self.chart_of(own)?, own.cluster), &*own.path)));
        let by_chart = with_chart
            .filter(|((chart, _), _)| is_meant(chart))
            .into_group_map();
        let root = |((chart, _), mut files): ((String, _), Vec<&str>)| {
            let label = files
                .iter()
                .max_by_key(|file| file.contains("values"))
                .map(|file| (*file).to_owned());
            files.retain(|file| path::file_name(file) != "Chart.yaml");
            let source = Source {
                value_files: files.iter().map(|file| from_root(file)).collect(),
                path: Some(path::join(".", &chart)),
                ..Source::default()
            };
            conjectured(Deployment::assumed(
                label.unwrap_or_default(),
                Some(path::file_name(&chart)),
                source,
            ))
        };
        by_chart
            .into_iter()
            .map(root)
            .sorted_by(|one, other| one.label.cmp(&other.label))
            .collect()
    }

    /// The chart that `own` is the Chart.yaml of, or holds values for. That is the chart that it lies in,
    /// or else the only one that is named like its app, its folder or itself.
    fn chart_of(&self, own: &OwnFile<'_>) -> Option<String> {
        let (files, file) = (&self.branch.files, &*own.path);
        let is_chart = |folder: &&str| files.has_file(&path::join(folder, "Chart.yaml"));
        let holder = path::folders_above(file).find(is_chart);
        let inside = &file[holder.map_or(0, str::len)..].trim_start_matches('/');
        let is_part = holder.is_some()
            && PARTS_OF_CHART
                .iter()
                .any(|part| path::is_under(inside, part));
        let is_values = || {
            (inside.contains("values") || path::stem(file) == own.cluster.name)
                && self.branch.checkout.manifests(file).is_empty()
        };
        if is_part || !(*inside == "Chart.yaml" || is_values()) {
            return None;
        }
        let stem = path::stem(file).replace("values", "");
        let names = [
            own.place.app(),
            Some(stem.trim_matches(['-', '.', '_'])),
            Some(path::file_name(path::folder(file))),
        ];
        let named = || {
            let mut names = names
                .into_iter()
                .flatten()
                .filter(|name| *name != own.cluster.name);
            names.find_map(|name| self.branch.only_chart_called(name))
        };
        holder.or_else(named).map(str::to_owned)
    }

    /// An Application for each values file that is left. Its chart lies elsewhere, so only the values can
    /// be told.
    pub fn remote_charts(&self, graph: &Graph) -> Vec<Deployment> {
        let is_values = |own: &&OwnFile<'_>| {
            let name = path::file_name(&own.path);
            name.split(['-', '.', '_']).any(|word| word == "values")
                && !is_output(&own.path)
                && self.branch.checkout.manifests(&own.path).is_empty()
        };
        let root = |own: &OwnFile<'_>| {
            let source = Source {
                value_files: vec![from_root(&own.path)],
                ..Source::default()
            };
            Deployment {
                unknown: Some(Unknown::NoChart),
                ..conjectured(Deployment::assumed(&own.path, None, source))
            }
        };
        self.without_any_reader(graph)
            .filter(is_values)
            .map(root)
            .collect()
    }

    /// An Application for each folder of a cluster's plain manifests. Applications among those are roots
    /// already, and are left out of it.
    pub fn folders(&self, graph: &Graph) -> Vec<Deployment> {
        let files = &self.branch.files;
        let is_built = |folder: &str| {
            files.has_file(&path::join(folder, "Chart.yaml"))
                || files.kustomization_in(folder).is_some()
        };
        let is_plain = |own: &&OwnFile<'_>| {
            let mut in_place = path::folders_above(&own.path)
                .filter(|folder| path::is_under(folder, &own.place.path));
            !is_built(path::folder(&own.path))
                && !in_place.any(is_built)
                && !argo::is_glob(&own.path)
                && !own.path.contains(['{', '}', ','])
                && self.is_manifest(&own.path)
        };
        let plain = self.without_any_reader(graph).filter(is_plain);
        let by_folder = plain.into_group_map_by(|own| (path::folder(&own.path), own.cluster));
        let root = |((folder, _), files): ((&str, _), Vec<&OwnFile<'_>>)| {
            let names = files.iter().map(|own| path::file_name(&own.path)).join(",");
            let source = Source {
                path: Some(path::join(".", folder)),
                node: Some(Node::from_json(
                    &json!({"directory": {"include": format!("{{{names}}}")}}),
                )),
                ..Source::default()
            };
            let label = if path::is_under(folder, &files[0].place.path) {
                folder
            } else {
                &files[0].path
            };
            conjectured(Deployment::assumed(label, None, source))
        };
        by_folder
            .into_iter()
            .map(root)
            .sorted_by(|one, other| one.label.cmp(&other.label))
            .collect()
    }

    fn is_manifest(&self, file: &str) -> bool {
        let is_resource = |manifest: &Manifest| {
            manifest.text_at("apiVersion").is_some() && !manifest.name().is_empty()
        };
        let document = self.branch.index.document(file);
        let count = document
            .iter()
            .flat_map(|document| &document.roots)
            .filter(|root| !root.is_null())
            .count();
        let manifests = self.branch.checkout.manifests(file);
        count > 0 && manifests.len() >= count && manifests.iter().all(is_resource)
    }

    /// The files that should have a reader in the finished `graph`: the same file of another cluster
    /// surely has one, or a kustomization that is read leaves it out. Of a kustomization that is unread,
    /// only its own file is given.
    pub fn lacking_a_reader(&self, graph: &Graph) -> Vec<String> {
        let is_sure = |reader: &Deployment| {
            graph.lineage(reader).all(|above| {
                above.certainty > Certainty::Tentative && (above.is_set() || !above.may_deploy_more)
            })
        };
        let unread = self.unread(graph, is_sure);
        let is_top = |own: &OwnFile<'_>| path::is_kustomization(&own.path);
        let folders: HashSet<_> = unread
            .iter()
            .filter(|(own, _)| is_top(own))
            .map(|(own, _)| path::folder(&own.path))
            .collect();
        let is_below_unread = |own: &OwnFile<'_>| {
            let mut above = path::folders_above(&own.path);
            above.any(|folder| {
                folders.contains(folder) && !(is_top(own) && folder == path::folder(&own.path))
            })
        };
        let is_left_out = |own: &OwnFile<'_>| {
            self.branch
                .files
                .kustomization_in(path::folder(&own.path))
                .is_some()
                && self.is_manifest(&own.path)
        };
        let lacking = unread.iter().filter(|(own, is_kind_read)| {
            !is_below_unread(own) && !is_output(&own.path) && (*is_kind_read || is_left_out(own))
        });
        let overlays = graph
            .deployments
            .iter()
            .filter(|root| root.is_unread_kustomization());
        lacking
            .map(|(own, _)| &own.path)
            .chain(overlays.map(|root| &root.label))
            .cloned()
            .collect()
    }
}

/// The entry of `valueFiles` for `file`.
fn from_root(file: &str) -> String {
    format!("/{}", file.replace('$', "$$"))
}

fn conjectured(root: Deployment) -> Deployment {
    Deployment {
        is_conjectured: true,
        ..root
    }
}
