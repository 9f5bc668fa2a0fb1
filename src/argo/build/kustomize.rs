//! Runs `kustomize build`, or `kubectl kustomize`, as Argo CD does.

use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::program::Program;
use super::workspace::{StagedFile, Workspace, files_of};
use super::{Built, helm, once, understood};
use crate::argo::inputs::{Chart, Kustomization, Listed};
use crate::argo::{Fault, Unknown};
use crate::error::Result;
use crate::files::Files;
use crate::git::{self, Oid};
use crate::index::Index;
use crate::path;
use crate::yaml::Node;

pub(in crate::argo) use super::kustomize_options::Options;

pub const PROGRAM: &str = "kustomize";

pub(in crate::argo) struct Job {
    /// The tree that the kustomization is in.
    pub index: Index,
    /// The kustomization's own file.
    pub file: String,
    pub kustomization: Kustomization,
    pub staging: Staging,
    /// What the Application adds to that file.
    pub options: Options,
}

/// What a build needs beside the kustomization's own files, so that it follows no link and no URL. Each
/// path is one in the build's folder.
#[derive(Default)]
pub(in crate::argo) struct Staging {
    /// The files of remote bases.
    pub files: Vec<(String, StagedFile)>,
    /// The charts that are inflated.
    pub charts: Vec<(String, Arc<Chart>)>,
    /// The items that are rewritten to lead to another folder.
    pub redirects: Vec<(Listed, String)>,
    /// Whether any kustomization reads a file outside its own folder.
    pub reaches_out: bool,
}

/// The program, and its command that builds.
static INSTALLED: LazyLock<Option<(Program, &str)>> = LazyLock::new(|| {
    let kubectl = || {
        Some((
            Program::find("kubectl", &["version", "--client"])?,
            "kustomize",
        ))
    };
    let kustomize = Program::find(PROGRAM, &["version"]).map(|program| (program, "build"));
    kustomize.or_else(kubectl)
});

pub fn is_installed() -> bool {
    INSTALLED.is_some()
}

impl Job {
    pub fn id(&self) -> Oid {
        let Staging {
            files,
            charts,
            redirects,
            ..
        } = &self.staging;
        let own = self
            .kustomization
            .files
            .iter()
            .map(|file| (file, self.index.files.id(file)));
        let ids = own.chain(files.iter().map(|(path, file)| (path, file.id())));
        let charts = charts.iter().map(|(folder, chart)| (folder, &chart.id));
        let parts = (
            ids.collect_vec(),
            charts.collect_vec(),
            redirects,
            &self.options,
        );
        git::id_of(format!("{parts:?}").as_bytes())
    }

    pub fn build(&self) -> Result<Built> {
        let Some((program, verb)) = &*INSTALLED else {
            return Ok(Built::Unknown(Unknown::MissingProgram(PROGRAM)));
        };
        once::for_job(self.id(), || self.run(program, verb))
    }

    fn run(&self, program: &Program, verb: &str) -> Result<Built> {
        let (workspace, Staging { files, charts, .. }) = (Workspace::new()?, &self.staging);
        let own = self.kustomization.files.iter();
        let own = own.map(|file| (file.clone(), StagedFile::of(&self.index.files, file)));
        let of_charts = charts
            .iter()
            .flat_map(|(folder, chart)| files_of(chart, folder));
        if let Some(unknown) = workspace.copy(own.chain(files.iter().cloned()).chain(of_charts))? {
            return Ok(Built::Unknown(unknown));
        }
        if let Err(said) = self.edit_kustomizations(&workspace)? {
            return Ok(failure(said));
        }
        let folder = path::folder(&self.file);
        let mut arguments = vec![verb.to_owned(), format!("./{folder}")];
        // Argo CD may be set up to allow that. The build still sees only the staged files.
        if self.staging.reaches_out {
            arguments.push("--load-restrictor=LoadRestrictionsNone".to_owned());
        }
        let vet = |staged: &Files| understood::kustomization(staged, folder).map(|()| Vec::new());
        if charts.is_empty() {
            return workspace.run(program, &arguments, vet, failure);
        }
        let Some(helm) = &*helm::INSTALLED else {
            return Ok(Built::Unknown(Unknown::MissingProgram(helm::PROGRAM)));
        };
        arguments.extend([
            "--enable-helm".to_owned(),
            format!("--helm-command={}", helm.path.display()),
        ]);
        workspace.run(&program.with_helper(helm), &arguments, vet, failure)
    }

    /// The inner error is what `kustomize edit` would say of the Application's options.
    fn edit_kustomizations(&self, workspace: &Workspace) -> Result<Result<(), String>> {
        let redirects = self.staging.redirects.iter();
        let mut by_file = redirects.into_group_map_by(|(listed, _)| &listed.kustomization);
        if !self.options.is_empty() {
            by_file.entry(&self.file).or_default();
        }
        let staged = Index::new(workspace.staged());
        for (file, redirects) in by_file {
            let mut redirected = |text: &str| {
                let (_, target) = redirects
                    .iter()
                    .find(|(listed, _)| listed.written == text)?;
                Some(format!("./{}", path::relative(path::folder(file), target)))
            };
            let written = staged.document(file).and_then(|document| {
                let root = document.root()?;
                let mut json = root.to_json();
                for (key, _, list) in root.pairs().filter(|(.., value)| value.is_list()) {
                    json[key] = Node::with_strings(list, &mut redirected).to_json();
                }
                Some(json)
            });
            let mut edited = written.filter(Json::is_object).unwrap_or_else(|| json!({}));
            if *file == self.file
                && let Err(said) = self.options.apply_to(&mut edited)
            {
                return Ok(Err(said));
            }
            workspace.write(file, edited.to_string().as_bytes())?;
        }
        Ok(Ok(()))
    }
}

fn failure(said: String) -> Built {
    match said.split_once("missing in charts/ directory: ") {
        Some((_, names)) => {
            let first = names.split([' ', ',', ':']).next().unwrap_or(names);
            Built::Unknown(Unknown::RemoteDependency(first.to_owned()))
        }
        None if said.contains("chart requires kubeVersion") => Built::Unknown(Unknown::KubeVersion),
        None => Built::Failed(Box::new(Fault::BuildFailed {
            program: "Kustomize",
            said,
            is_certain: false,
        })),
    }
}
