//! Collects what is learned while one source is read.

use std::borrow::Cow;

use super::Recipe;
use crate::argo::inputs::{Input, Inspection, Purpose};
use crate::argo::trees::{Tree, Trees};
use crate::argo::{Application, Certainty, Fault, Source, Unknown, refusal};
use crate::files::{Files, Found};
use crate::path;
use crate::yaml::Document;

#[derive(Default)]
pub(in crate::argo) struct Reading {
    /// Those in the tree at hand.
    pub inputs: Vec<Input>,
    pub faults: Vec<Fault>,
    /// The first reason why its manifests cannot be had.
    pub unknown: Option<Unknown>,
    pub certainty: Certainty,
    /// Whether a tree was read that may differ from the one that Argo CD reads.
    pub is_source_assumed: bool,
    pub recipe: Option<Recipe>,
    /// Whether Applications or ApplicationSets may be among its manifests.
    pub may_deploy: bool,
    /// Whether one of its values files names a repository.
    pub names_repository: bool,
    /// Whether its folder or chart is in another tree than the one at hand.
    pub is_elsewhere: bool,
}

/// Reads one source of an Application.
pub(super) struct Reader<'a> {
    pub trees: Trees<'a>,
    /// The tree that paths are looked up in just now.
    pub tree: Tree<'a>,
    pub application: &'a Application,
    pub reading: Reading,
}

impl<'a> Reader<'a> {
    pub fn new(trees: Trees<'a>, application: &'a Application, source: &Source) -> Self {
        let refusal = refusal::of(source, application).map(Fault::Source);
        Self {
            trees,
            tree: trees.here(),
            application,
            reading: Reading {
                faults: refusal.into_iter().collect(),
                ..Reading::default()
            },
        }
    }

    pub fn files(&self) -> &Files {
        &self.tree.files
    }

    /// Runs `read` with paths looked up in `tree`.
    pub fn within<T>(&mut self, tree: Tree<'a>, read: impl FnOnce(&mut Self) -> T) -> T {
        self.reading.certainty = self.reading.certainty.min(tree.certainty());
        self.reading.is_source_assumed |= tree.is_stand_in();
        let outer = std::mem::replace(&mut self.tree, tree);
        let result = read(self);
        self.tree = outer;
        result
    }

    pub fn input(&mut self, input: Input) {
        self.reading
            .inputs
            .extend(self.tree.is_here().then_some(input));
    }

    /// A finding cannot point into another tree, and the style of its files is not this repository's
    /// business. So of its faults, only what is missing there is kept.
    pub fn fault(&mut self, fault: Fault) {
        let Tree::Other(other) = &self.tree else {
            return self.reading.faults.push(fault);
        };
        let tree = other.name.clone();
        let (written, path) = match fault {
            Fault::MissingFolder { written, path } | Fault::MissingFile { written, path } => {
                (written, path)
            }
            Fault::MissingResource { path, .. } => (path.clone(), path),
            Fault::NoMatch { glob } => (glob.clone(), glob),
            _ if fault.stops_build() => return self.cannot_tell(Unknown::FaultElsewhere(tree)),
            _ => return,
        };
        self.reading.faults.push(Fault::MissingElsewhere {
            written,
            path,
            tree,
        });
    }

    pub fn faults(&mut self, faults: &[Fault]) {
        faults.iter().for_each(|fault| self.fault(fault.clone()));
    }

    pub fn cannot_tell(&mut self, unknown: Unknown) {
        self.reading.unknown.get_or_insert(unknown);
    }

    /// `found`, with the reason noted if there is nothing.
    pub fn known<T>(&mut self, found: Result<T, Unknown>) -> Option<T> {
        found.map_err(|unknown| self.cannot_tell(unknown)).ok()
    }

    /// The git tree that `source` names, if that is at hand.
    pub fn tree_of(&mut self, source: &Source) -> Option<Tree<'a>> {
        if source.is_taken_from_here {
            return Some(self.trees.here());
        }
        let folder = source
            .path
            .as_ref()
            .and_then(|written| path::resolve("", written));
        self.known(
            self.trees
                .find(&source.repo_url, &source.revision, folder.as_deref()),
        )
    }

    /// The folder that `written`, a source's path, leads to.
    pub fn folder_at(&mut self, written: &str) -> Option<String> {
        let resolved = path::resolve("", written);
        match resolved.as_ref().map(|folder| self.files().find(folder)) {
            Some(Found::Folder) => return resolved,
            Some(Found::Unknown) => self.cannot_tell(Unknown::NotAtHand(written.to_owned())),
            _ => {
                let path = resolved.unwrap_or_else(|| written.to_owned());
                self.input(Input::Listing(path.clone()));
                self.fault(Fault::MissingFolder {
                    written: written.to_owned(),
                    path,
                });
            }
        }
        None
    }

    /// `source` with the `.argocd-source` files of its folder laid over it.
    pub fn with_overrides<'s>(&mut self, folder: &str, source: &'s Source) -> Cow<'s, Source> {
        let own = self
            .application
            .name
            .as_ref()
            .map(|name| format!(".argocd-source-{name}.yaml"));
        let mut source = Cow::Borrowed(source);
        for name in [".argocd-source.yaml"].into_iter().chain(own.as_deref()) {
            let file = path::join(folder, name);
            if !self.files().has_file(&file) {
                continue;
            }
            self.take_file(&file, Purpose::Values);
            if let Some(patch) = self
                .tree
                .index
                .document(&file)
                .as_ref()
                .and_then(Document::root)
            {
                source = Cow::Owned(source.overridden(patch));
            }
        }
        source
    }

    /// Makes `path`, which is there, an input, and notes what is wrong with it.
    pub fn take_file(&mut self, path: &str, purpose: Purpose) -> Inspection {
        self.input(match purpose {
            Purpose::Values => Input::Values(path.to_owned()),
            Purpose::Manifests | Purpose::Kustomize => Input::File(path.to_owned()),
        });
        let inspection = self.tree.inspector.inspect(path, purpose);
        self.faults(&inspection.faults);
        self.reading.names_repository |= inspection.names_repository;
        self.reading.may_deploy |= inspection.may_deploy;
        if !inspection.is_at_hand {
            self.cannot_tell(Unknown::NotAtHand(path.to_owned()));
        }
        inspection
    }

    pub fn expand(&self, text: &str, source: &Source) -> String {
        self.application.expand(text, source, self.files().commit)
    }
}
