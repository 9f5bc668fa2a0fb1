//! Runs `helm template` as Argo CD does, on a temporary copy of the files.

use std::process::Command;

use crate::error::{Error, Result};
use crate::files::{self, Files};
use crate::path::RepoPath;
use crate::{git, interrupt, process};

const PROGRAM: &str = "helm";

pub struct Job<'a> {
    pub files: &'a Files,
    pub chart: String,
    pub release: String,
    pub namespace: &'a str,
    pub value_files: Vec<String>,
    /// Values written in the parent itself, which win over the files.
    pub inline_values: Option<String>,
    /// `--set` and `--set-string` arguments, which win over everything.
    pub parameters: Vec<String>,
}

pub enum Rendered {
    Manifests(String),
    /// What Helm said.
    Failed(String),
    /// What is lacking, which only the network could bring.
    Skipped(&'static str),
}

pub fn is_installed() -> bool {
    process::is_installed(PROGRAM)
}

pub fn require() -> Result<()> {
    if is_installed() {
        return Ok(());
    }
    Err(
        Error::system("no-helm", "this needs Helm, and there is no `helm` on PATH")
            .hint("install Helm 3 or 4"),
    )
}

pub fn template(job: &Job<'_>) -> Result<Rendered> {
    const INLINE: &str = ".inline-values.yaml";
    let _cleaned_up = interrupt::hold();
    let folder = process::temporary_folder()?;
    for path in job.files.below(&job.chart)?.iter().chain(&job.value_files) {
        let Ok(copy) = RepoPath::new(path) else {
            return Ok(Rendered::Failed(format!(
                "the name of {path} does not work on every system; rename it"
            )));
        };
        if let Some(bytes) = job.files.read(path)? {
            if git::is_lfs_pointer(&bytes) {
                return Ok(Rendered::Skipped(
                    "this clone has not fetched the chart's files from Git LFS",
                ));
            }
            files::write(folder.path(), &copy, &bytes)?;
        }
    }
    let mut helm = Command::new(PROGRAM);
    // The leading `./` stops Helm from taking a path for a flag, a URL or a repository's chart.
    helm.current_dir(folder.path())
        .arg("template")
        .arg(format!("./{}", job.chart));
    helm.args([
        format!("--name-template={}", job.release),
        format!("--namespace={}", job.namespace),
    ]);
    helm.args(
        job.value_files
            .iter()
            .map(|path| format!("--values=./{path}")),
    );
    if let Some(values) = &job.inline_values {
        files::write(folder.path(), &RepoPath::new(INLINE)?, values.as_bytes())?;
        helm.arg(format!("--values={INLINE}"));
    }
    Ok(match process::run(helm.args(&job.parameters), None)? {
        Ok(manifests) => Rendered::Manifests(manifests),
        Err(said) if said.contains("missing in charts/ directory") => {
            Rendered::Skipped("the chart's dependencies are not in the repository")
        }
        Err(said) => {
            let cause = said
                .split_once("Error: ")
                .map_or(said.as_str(), |(_, cause)| cause);
            let cause = cause.split("Use --debug").next().unwrap_or(cause);
            Rendered::Failed(cause.split_whitespace().collect::<Vec<_>>().join(" "))
        }
    })
}
