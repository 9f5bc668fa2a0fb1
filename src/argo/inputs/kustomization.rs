//! A kustomization, with all that it refers to.

use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;

use super::{Inspection, Inspector, Purpose};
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
    /// Whether a chart that it inflates may make Applications.
    pub(in crate::argo) may_deploy: bool,
    pub(in crate::argo) faults: Vec<Fault>,
    pub unknown: Option<Unknown>,
}

impl Kustomization {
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
        self.may_patch |= inner.may_patch;
        self.reaches_out |= inner.reaches_out;
        self.may_deploy |= inner.may_deploy;
        self.unknown = self.unknown.take().or_else(|| inner.unknown.clone());
    }
}

/// The kustomizations of one tree that have been read, by their folders.
#[derive(Default)]
pub struct Kustomizations(Memo<String, Arc<Kustomization>>);

impl Kustomizations {
    /// The one in `folder`. `outer` are the folders that include it.
    pub fn get(&self, inspector: &Inspector, folder: &str, outer: &[&str]) -> Arc<Kustomization> {
        self.0.get(folder.to_owned(), || {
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
        if let Some(chart) = root.items_at("helmCharts").first() {
            self.found.may_deploy |= document.text.contains("repoURL");
            self.cannot_tell(match (chart.text_at("repo"), chart.text_at("name")) {
                (Some(_), Some(name)) => Unknown::RemoteChart(name.to_owned()),
                _ => Unknown::BuildOption("--enable-helm"),
            });
        }
        self.found.may_patch |= root
            .pairs()
            .any(|(key, _, value)| !HARMLESS_KEYS.contains(&key) && !value.is_empty());
        if let Some(namespace) = root.text_at("namespace") {
            for (_, inner) in &mut self.found.deploying {
                *inner = Some(namespace.to_owned());
            }
        }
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
        let Some(written) = node.text() else { return };
        if written.contains('\n') || written.starts_with('{') {
            // It is given in line.
            if role == PathRole::Plugin
                && let Ok(inline) = Document::parse(&document.path, written)
            {
                self.read_plugins(&inline);
            }
            return;
        }
        // A generator's file may be given a key, as `key=path`.
        let written = match written.split_once('=') {
            Some((_, path)) if role == PathRole::Data => path,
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
        match found {
            Found::File => self.follow_file(&path, role),
            Found::Unknown => self.cannot_tell(Unknown::NotAtHand(path)),
            _ if includes_kustomization
                && self.inspector.files.kustomization_in(&path).is_some() =>
            {
                self.include(&path, role)
            }
            _ if is_remote(written) => self.cannot_tell(Unknown::RemoteFile(written.to_owned())),
            _ => {
                let path = if includes_kustomization {
                    path::join(&path, KUSTOMIZATIONS[0])
                } else {
                    path
                };
                self.found.files.insert(path.clone());
                self.found.faults.push(Fault::MissingResource {
                    place: document.place(node),
                    path,
                });
            }
        }
    }

    fn follow_file(&mut self, file: &str, role: PathRole) {
        let real = self.inspector.files.real_path(file).unwrap_or_default();
        self.found.reaches_out |= !self.folder.is_empty() && !path::is_under(&real, self.folder);
        match role {
            PathRole::Data => drop(self.found.files.insert(file.to_owned())),
            PathRole::Patch => drop(self.take_file(file, Purpose::Kustomize)),
            PathRole::Values => drop(self.take_file(file, Purpose::Values)),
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

pub fn is_remote(written: &str) -> bool {
    let host = written.split('/').next().unwrap_or_default();
    written.contains("://")
        || written.contains("?ref=")
        || written.contains(".git/")
        || host.contains('@')
        || (written.contains('/')
            && [".com", ".org", ".io"]
                .iter()
                .any(|ending| host.ends_with(ending)))
}
