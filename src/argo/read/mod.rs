//! Reads a source without running anything: finds its inputs, their faults, and how to build it.

mod chart;
mod directory;
mod inspect;
mod kustomization;
mod values_files;

use std::borrow::Cow;
use std::sync::Arc;

use itertools::Itertools;

use super::{Application, Certainty, Checkout, Fault, Identity, Source, Unknown, helm, kustomize};
use crate::error::Result;
use crate::files::{Files, Found};
use crate::git::{self, Oid};
use crate::path::{self, KUSTOMIZATIONS};
use crate::yaml::Document;

pub use chart::{Chart, MAX_FILE_BYTES, unpacked};
pub use inspect::{Inspection, Key, Purpose};
pub use kustomization::Kustomization;

/// Something that a source's manifests depend on.
#[derive(Clone)]
pub enum Input {
    /// It may be missing.
    File(String),
    Chart(Arc<Chart>),
    /// A folder that is searched. What is found there is an input of its own.
    Listing(String),
}

impl Input {
    /// The files that are read.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let (file, chart) = match self {
            Self::File(path) => (Some(path.as_str()), None),
            Self::Chart(chart) => (None, Some(chart)),
            Self::Listing(_) => (None, None),
        };
        file.into_iter()
            .chain(chart.into_iter().flat_map(|chart| chart.sources()))
    }

    /// Whether adding, changing or deleting `path` may change the manifests.
    pub fn depends_on(&self, path: &str) -> bool {
        match self {
            Self::File(file) => path::is_under(path, file),
            Self::Chart(chart) => chart.depends_on(path),
            Self::Listing(folder) => folder.is_empty() || path::is_under(path, folder),
        }
    }
}

/// How the manifests of a source are made.
pub enum Recipe {
    Helm(helm::Job),
    Kustomize(kustomize::Job),
    /// They are written in these files.
    Files(Vec<String>),
}

impl Recipe {
    /// The same for two that give the same manifests.
    pub fn id(&self, files: &Files) -> Oid {
        match self {
            Self::Helm(job) => job.id(files),
            Self::Kustomize(job) => job.id(files),
            Self::Files(paths) => {
                let ids = paths.iter().map(|path| files.id(path)).collect_vec();
                git::id_of(format!("{ids:?}").as_bytes())
            }
        }
    }
}

pub struct Reading {
    pub inputs: Vec<Input>,
    pub faults: Vec<Fault>,
    /// The first reason why its manifests cannot be had.
    pub unknown: Option<Unknown>,
    pub certainty: Certainty,
    pub recipe: Option<Recipe>,
    /// Whether Applications or ApplicationSets may be among its manifests.
    pub may_deploy: bool,
}

/// Reads one source of an Application.
pub struct Reader<'a> {
    checkout: &'a Checkout,
    identity: &'a Identity,
    application: &'a Application,
    reading: Reading,
}

impl<'a> Reader<'a> {
    pub fn read(
        checkout: &'a Checkout,
        identity: &'a Identity,
        application: &'a Application,
        source: &Source,
    ) -> Result<Reading> {
        let reading = Reading {
            inputs: Vec::new(),
            faults: source
                .refusal(application)
                .map(Fault::Source)
                .into_iter()
                .collect(),
            unknown: None,
            certainty: Certainty::Known,
            recipe: None,
            may_deploy: false,
        };
        let mut reader = Self {
            checkout,
            identity,
            application,
            reading,
        };
        match reader.folder_of(source) {
            Some(folder) => reader.read_folder(&folder, source)?,
            None => {
                reader.values_files(source, None)?;
                // A chart that is not at hand can only deploy from here if its values say where
                // from.
                reader.reading.may_deploy = reader.values_name_a_repository(source);
            }
        }
        Ok(reader.reading)
    }

    fn files(&self) -> &'a Files {
        &self.checkout.files
    }

    fn fault(&mut self, fault: Fault) {
        self.reading.faults.push(fault);
    }

    fn cannot_tell(&mut self, unknown: Unknown) {
        self.reading.unknown.get_or_insert(unknown);
    }

    /// Whether `source` is in the tree at hand.
    fn is_here(&mut self, source: &Source) -> bool {
        match self.identity.locate_source(source) {
            Ok(certainty) => {
                self.reading.certainty = self.reading.certainty.min(certainty);
                true
            }
            Err(unknown) => {
                self.cannot_tell(unknown);
                false
            }
        }
    }

    /// The folder that `source` deploys, if that is at hand.
    fn folder_of(&mut self, source: &Source) -> Option<String> {
        if let Some(chart) = &source.chart {
            self.cannot_tell(Unknown::RemoteChart(chart.clone()));
            return None;
        }
        let written = source.path.as_ref()?;
        if !self.is_here(source) {
            return None;
        }
        let resolved = path::resolve("", written);
        match resolved.as_ref().map(|folder| self.files().find(folder)) {
            Some(Found::Folder) => return resolved,
            Some(Found::Unknown) => self.cannot_tell(Unknown::NotAtHand(written.clone())),
            _ => {
                let path = resolved.unwrap_or_else(|| written.clone());
                self.reading.inputs.push(Input::Listing(path.clone()));
                self.fault(Fault::MissingFolder {
                    written: written.clone(),
                    path,
                });
            }
        }
        None
    }

    fn read_folder(&mut self, folder: &str, source: &Source) -> Result<()> {
        let source = self.with_overrides(folder, source);
        let has = |name: &str| self.files().has_file(&path::join(folder, name));
        // Where a folder has both, the kustomization wins.
        let detected = || {
            if source.value_files.is_empty() && KUSTOMIZATIONS.into_iter().any(has) {
                "kustomize"
            } else if has("Chart.yaml") || !source.value_files.is_empty() {
                "helm"
            } else {
                "directory"
            }
        };
        match source.tools().first().copied().unwrap_or_else(detected) {
            "helm" => self.read_chart(folder, &source)?,
            "kustomize" => self.read_kustomization(folder, &source),
            "directory" => self.read_directory(folder, &source)?,
            _ => {
                self.reading.inputs.push(Input::Listing(folder.to_owned()));
                self.reading.may_deploy = true;
                self.cannot_tell(Unknown::Plugin);
            }
        }
        Ok(())
    }

    /// `source` with the `.argocd-source` files of its folder laid over it.
    fn with_overrides<'s>(&mut self, folder: &str, source: &'s Source) -> Cow<'s, Source> {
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
                .checkout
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
    fn take_file(&mut self, path: &str, purpose: Purpose) -> Inspection {
        self.reading.inputs.push(Input::File(path.to_owned()));
        let inspection = self.checkout.inspect(path, purpose);
        self.reading.faults.extend_from_slice(&inspection.faults);
        self.reading.may_deploy |= inspection.may_deploy;
        if !inspection.is_at_hand {
            self.cannot_tell(Unknown::NotAtHand(path.to_owned()));
        }
        inspection
    }

    fn expand(&self, text: &str, source: &Source) -> String {
        self.application.expand(text, source, self.files().commit)
    }
}
