//! A kustomization, with all that it refers to.

use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;

use super::{Chart, Inspection, Inspector, Purpose, RemoteBase, RemoteChart, is_remote};
use crate::argo::{Fault, Unknown};
use crate::files::Found;
use crate::index::PathRole;
use crate::memo::Memo;
use crate::path::{self, KUSTOMIZATIONS};
use crate::yaml::{Document, Node};

/// How many kustomizations may include one another.
const MAX_NESTING: usize = 50;
/// A base that is reached in many ways brings its faults each time.
const MOST_FAULTS: usize = 1000;

/// The keys that change no Application, or only its labels, annotations and namespace.
const HARMLESS_KEYS: [&str; 14] = [
    "apiVersion",
    "kind",
    "metadata",
    "resources",
    "bases",
    "namespace",
    "labels",
    "commonLabels",
    "commonAnnotations",
    "images",
    "configMapGenerator",
    "secretGenerator",
    "generatorOptions",
    "sortOptions",
];

#[derive(Clone, Default)]
pub struct Kustomization {
    /// Every file that a build reads, and each path that it misses.
    pub files: IndexSet<String>,
    /// The files that may hold Applications, each with the namespace that it is put in.
    pub deploying: Vec<(String, Option<String>)>,
    pub(in crate::argo) may_patch: bool,
    /// Whether it reads a file outside its own folder, which Kustomize refuses unless it is told.
    pub(in crate::argo) reaches_out: bool,
    /// Those of `files` that an inflated chart takes values from.
    pub(in crate::argo) values_files: IndexSet<String>,
    /// The charts of the repository that its `helmCharts` inflate.
    pub(in crate::argo) charts: Vec<Arc<Chart>>,
    /// The others, each with the folder that Kustomize would pull it to.
    pub(in crate::argo) remote_charts: Vec<(String, RemoteChart)>,
    pub(in crate::argo) remote_bases: Vec<(Listed, RemoteBase)>,
    /// The folders that are listed through a symbolic link, each with its real path.
    pub(in crate::argo) linked: Vec<(Listed, String)>,
    /// Whether a chart that it inflates may make Applications.
    pub(in crate::argo) may_deploy: bool,
    pub(in crate::argo) faults: Vec<Fault>,
    pub unknown: Option<Unknown>,
}

/// An item of a kustomization's `resources` or the like.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    pub kustomization: String,
    pub written: String,
}

impl Kustomization {
    /// Whether Kustomize needs `--enable-helm` for it.
    pub fn inflates_charts(&self) -> bool {
        !self.charts.is_empty() || !self.remote_charts.is_empty()
    }

    pub fn absorb(&mut self, inner: &Self) {
        // What is included twice brings nothing new, and would double at every level.
        if inner
            .files
            .first()
            .is_some_and(|file| self.files.contains(file))
        {
            return;
        }
        self.files.extend(inner.files.iter().cloned());
        self.deploying = self
            .deploying
            .iter()
            .chain(&inner.deploying)
            .unique()
            .cloned()
            .collect();
        self.faults.extend(
            inner
                .faults
                .iter()
                .take(MOST_FAULTS.saturating_sub(self.faults.len()))
                .cloned(),
        );
        self.values_files.extend(inner.values_files.iter().cloned());
        add_new(&mut self.remote_charts, &inner.remote_charts, PartialEq::eq);
        add_new(&mut self.remote_bases, &inner.remote_bases, PartialEq::eq);
        add_new(&mut self.linked, &inner.linked, PartialEq::eq);
        add_new(&mut self.charts, &inner.charts, Arc::ptr_eq);
        self.may_patch |= inner.may_patch;
        self.reaches_out |= inner.reaches_out;
        self.may_deploy |= inner.may_deploy;
        self.unknown = self.unknown.take().or_else(|| inner.unknown.clone());
    }
}

fn add_new<T: Clone>(known: &mut Vec<T>, more: &[T], is_same: fn(&T, &T) -> bool) {
    for item in more {
        if !known.iter().any(|other| is_same(other, item)) {
            known.push(item.clone());
        }
    }
}

/// The value of `key`, which Kustomize reads in any case.
fn field<'n>(map: &'n Node, key: &str) -> Option<&'n Node> {
    let mut pairs = map.pairs();
    pairs
        .find(|(name, ..)| name.eq_ignore_ascii_case(key))
        .map(|(.., value)| value)
}

/// The kustomizations of one tree that have been read, by their folders.
#[derive(Default)]
pub struct Kustomizations(Memo<String, Arc<Kustomization>>);

impl Kustomizations {
    /// The one in `folder`. `outer` are the folders that include it. Where a link leads to the folder,
    /// its paths start from the real one.
    pub fn get(&self, inspector: &Inspector, folder: &str, outer: &[&str]) -> Arc<Kustomization> {
        self.0.get(folder.to_owned(), || {
            let folder = &inspector
                .files
                .real_path(folder)
                .unwrap_or_else(|| folder.to_owned());
            let mut reader = KustomizationReader {
                inspector,
                known: self,
                folder,
                outer: [outer, &[folder]].concat(),
                found: Kustomization::default(),
            };
            reader.read();
            Arc::new(reader.found)
        })
    }
}

struct KustomizationReader<'a> {
    inspector: &'a Inspector,
    known: &'a Kustomizations,
    folder: &'a str,
    /// The folders on the way here, this one included.
    outer: Vec<&'a str>,
    found: Kustomization,
}

impl KustomizationReader<'_> {
    fn read(&mut self) {
        let Some(file) = self.inspector.files.kustomization_in(self.folder) else {
            return;
        };
        self.take_file(&file, Purpose::Kustomize);
        let Some(document) = self.inspector.index.document(&file) else {
            return;
        };
        let Some(root) = document.root() else { return };
        root.walk(&mut |keys, node| {
            if let Some(role) = PathRole::below(keys) {
                self.follow(&document, node, role);
            }
        });
        let home =
            field(root, "helmGlobals").and_then(|globals| field(globals, "chartHome")?.text());
        for chart in field(root, "helmCharts")
            .map(Node::items)
            .unwrap_or_default()
        {
            self.found.may_deploy |= document.text.contains("repoURL");
            self.inflate(&document, chart, home.unwrap_or("charts"));
        }
        self.found.may_patch |= root
            .pairs()
            .any(|(key, _, value)| !HARMLESS_KEYS.contains(&key) && !value.is_empty());
        if let Some(namespace) = field(root, "namespace").and_then(Node::text) {
            for (_, inner) in &mut self.found.deploying {
                *inner = Some(namespace.to_owned());
            }
        }
    }

    /// Kustomize pulls a chart only if it is not in the folder where it would put it.
    fn inflate(&mut self, document: &Document, chart: &Node, home: &str) {
        let text = |key| field(chart, key).and_then(Node::text).unwrap_or_default();
        let (repository, name, version) = (text("repo"), text("name"), text("version"));
        let folder = match (repository, version) {
            ("", _) | (_, "") => format!("{home}/{name}"),
            _ => format!("{home}/{name}-{version}/{name}"),
        };
        let Some(folder) = path::resolve(self.folder, &folder).filter(|_| !home.starts_with('/'))
        else {
            return self.cannot_tell(Unknown::ReachesOut);
        };
        let manifest = path::join(&folder, "Chart.yaml");
        self.found.reaches_out |= !self.folder.is_empty() && !path::is_under(&folder, self.folder);
        if self.inspector.files.has_file(&manifest) {
            let Ok(chart) = Chart::read(self.inspector, &folder) else {
                return self.cannot_tell(Unknown::NotAtHand(folder));
            };
            self.found.may_deploy |= chart.may_deploy;
            self.found.faults.extend_from_slice(&chart.faults);
            self.found.charts.push(Arc::new(chart));
        } else if repository.is_empty() {
            self.miss(document, chart, manifest);
        } else {
            self.found
                .remote_charts
                .push((folder, RemoteChart::new(repository, name, version)));
        }
    }

    fn miss(&mut self, document: &Document, node: &Node, path: String) {
        self.found.files.insert(path.clone());
        self.found.faults.push(Fault::MissingResource {
            place: document.place(node),
            path,
        });
    }

    fn cannot_tell(&mut self, unknown: Unknown) {
        self.found.unknown.get_or_insert(unknown);
    }

    fn take_file(&mut self, file: &str, purpose: Purpose) -> Inspection {
        let inspection = self.inspector.inspect(file, purpose);
        if self.found.files.insert(file.to_owned()) {
            self.found.faults.extend_from_slice(&inspection.faults);
        }
        if !inspection.is_at_hand {
            self.cannot_tell(Unknown::NotAtHand(file.to_owned()));
        }
        inspection
    }

    fn follow(&mut self, document: &Document, node: &Node, role: PathRole) {
        let Some(written) = node.text().filter(|text| !text.is_empty()) else {
            return;
        };
        if written.contains('\n') || written.starts_with('{') {
            // It is given in line.
            if role == PathRole::Plugin
                && let Ok(inline) = Document::parse(&document.path, written)
            {
                self.read_plugins(&inline);
            }
            return;
        }
        let written = match written.split_once('=') {
            Some((_, path)) if role == PathRole::Keyed => path,
            _ => written,
        };
        let path = if written.starts_with('/') {
            None
        } else {
            path::resolve(self.folder, written)
        };
        let found = path
            .as_ref()
            .map_or(Found::Outside, |path| self.inspector.files.find(path));
        let path = path.unwrap_or_else(|| written.to_owned());
        let includes_kustomization =
            matches!(role, PathRole::Resource | PathRole::Plugin) && found == Found::Folder;
        let listed = || Listed {
            kustomization: document.path.clone(),
            written: written.to_owned(),
        };
        match found {
            Found::File => {
                if self.is_outside(&path) {
                    let (place, path) = (document.place(node), path.clone());
                    self.found
                        .faults
                        .push(Fault::OutsideKustomization { place, path });
                }
                self.follow_file(&path, role)
            }
            Found::Unknown => self.cannot_tell(Unknown::NotAtHand(path)),
            _ if includes_kustomization
                && self.inspector.files.kustomization_in(&path).is_some() =>
            {
                let real = self.inspector.files.real_path(&path).unwrap_or_default();
                self.include(&real, role);
                self.found
                    .linked
                    .extend((real != path).then(|| (listed(), real)));
            }
            _ if is_remote(written) => {
                match RemoteBase::of(written).filter(|_| role == PathRole::Resource) {
                    Some(base) => self.found.remote_bases.push((listed(), base)),
                    None => self.cannot_tell(Unknown::RemoteFile(written.to_owned())),
                }
            }
            _ if includes_kustomization => {
                self.miss(document, node, path::join(&path, KUSTOMIZATIONS[0]))
            }
            _ => self.miss(document, node, path),
        }
    }

    fn is_outside(&self, file: &str) -> bool {
        let real = self.inspector.files.real_path(file).unwrap_or_default();
        !self.folder.is_empty() && !path::is_under(&real, self.folder)
    }

    fn follow_file(&mut self, file: &str, role: PathRole) {
        self.found.reaches_out |= self.is_outside(file);
        match role {
            PathRole::Data | PathRole::Keyed => drop(self.found.files.insert(file.to_owned())),
            PathRole::Patch => drop(self.take_file(file, Purpose::Kustomize)),
            PathRole::Values => {
                let names_repository = self.take_file(file, Purpose::Values).names_repository;
                self.found.may_deploy |= names_repository;
                self.found.values_files.insert(file.to_owned());
            }
            PathRole::Resource => {
                if self.take_file(file, Purpose::Kustomize).may_deploy {
                    self.found.deploying.push((file.to_owned(), None));
                }
            }
            PathRole::Plugin => {
                self.take_file(file, Purpose::Kustomize);
                self.read_plugin_file(file);
            }
        }
    }

    fn read_plugin_file(&mut self, file: &str) {
        if let Some(document) = self.inspector.index.document(file) {
            self.read_plugins(&document);
        }
    }

    /// Only Kustomize's own plugins are run, and only on files of the repository.
    fn read_plugins(&mut self, document: &Document) {
        for root in document.roots.iter().filter(|root| root.is_map()) {
            let is_built_in = root.text_at("apiVersion") == Some("builtin")
                && root.text_at("kind") != Some("HelmChartInflationGenerator");
            if !is_built_in {
                self.cannot_tell(Unknown::Plugin);
            }
            root.walk(&mut |keys, node| {
                let (
                    ["path" | "paths" | "files" | "envs" | "targetFilePath"]
                    | ["replacements", "path"],
                    Some(written),
                ) = (keys, node.text())
                else {
                    return;
                };
                let written = written.rsplit('=').next().unwrap_or(written);
                match path::resolve(self.folder, written) {
                    Some(file)
                        if !written.starts_with('/') && self.inspector.files.has_file(&file) =>
                    {
                        self.follow_file(&file, PathRole::Data)
                    }
                    _ => self.cannot_tell(Unknown::RemoteFile(written.to_owned())),
                }
            });
        }
    }

    fn include(&mut self, folder: &str, role: PathRole) {
        // Kustomize itself reports a circle.
        if self.outer.contains(&folder) {
            return;
        }
        if self.outer.len() >= MAX_NESTING {
            return self.cannot_tell(Unknown::PastLimit(format!(
                "its kustomizations nest deeper than the limit of {MAX_NESTING}"
            )));
        }
        let inner = self.known.get(self.inspector, folder, &self.outer);
        self.found.absorb(&inner);
        if role == PathRole::Plugin {
            let configurations = inner
                .files
                .iter()
                .filter(|file| !path::is_kustomization(file));
            configurations.for_each(|file| self.read_plugin_file(file));
        }
    }
}
