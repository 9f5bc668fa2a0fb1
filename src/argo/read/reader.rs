//! Collects what is learned while one source is read.

use std::borrow::Cow;

use super::Recipe;
use crate::argo::inputs::{Input, Inspection, Purpose};
use crate::argo::{Application, Certainty, Checkout, Fault, Identity, Source, Unknown, refusal};
use crate::files::{Files, Found};
use crate::path;
use crate::yaml::Document;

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
    pub(super) checkout: &'a Checkout,
    identity: &'a Identity,
    pub(super) application: &'a Application,
    pub(super) reading: Reading,
}

impl<'a> Reader<'a> {
    pub fn new(
        checkout: &'a Checkout,
        identity: &'a Identity,
        application: &'a Application,
        source: &Source,
    ) -> Self {
        let reading = Reading {
            inputs: Vec::new(),
            faults: refusal::of(source, application)
                .map(Fault::Source)
                .into_iter()
                .collect(),
            unknown: None,
            certainty: Certainty::Known,
            recipe: None,
            may_deploy: false,
        };
        Self {
            checkout,
            identity,
            application,
            reading,
        }
    }

    pub(super) fn files(&self) -> &'a Files {
        &self.checkout.files
    }

    pub(super) fn fault(&mut self, fault: Fault) {
        self.reading.faults.push(fault);
    }

    pub(super) fn cannot_tell(&mut self, unknown: Unknown) {
        self.reading.unknown.get_or_insert(unknown);
    }

    /// Whether `source` is in the tree at hand.
    pub(super) fn is_here(&mut self, source: &Source) -> bool {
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
    pub(super) fn folder_of(&mut self, source: &Source) -> Option<String> {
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

    /// `source` with the `.argocd-source` files of its folder laid over it.
    pub(super) fn with_overrides<'s>(
        &mut self,
        folder: &str,
        source: &'s Source,
    ) -> Cow<'s, Source> {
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
    pub(super) fn take_file(&mut self, path: &str, purpose: Purpose) -> Inspection {
        self.reading.inputs.push(Input::File(path.to_owned()));
        let inspection = self.checkout.inspector.inspect(path, purpose);
        self.reading.faults.extend_from_slice(&inspection.faults);
        self.reading.may_deploy |= inspection.may_deploy;
        if !inspection.is_at_hand {
            self.cannot_tell(Unknown::NotAtHand(path.to_owned()));
        }
        inspection
    }

    pub(super) fn expand(&self, text: &str, source: &Source) -> String {
        self.application.expand(text, source, self.files().commit)
    }
}
