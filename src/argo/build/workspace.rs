//! The temporary folder that holds a build's inputs, and what comes of running a program there.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;

use super::program::{LIMITS, Program};
use crate::argo::inputs::{Chart, MAX_FILE_BYTES};
use crate::argo::{Fault, Unknown};
use crate::error::Result;
use crate::files::{self, Files};
use crate::git::Oid;
use crate::index::Index;
use crate::interrupt;
use crate::path::{self, RepoPath};
use crate::process::{self, PastLimit};
use crate::secret::{self, SecretFiles};

/// What Go and Kustomize say when the sandbox has kept them from a file, a socket or git.
const DENIALS: [&str; 2] = [": permission denied", "no 'git' program"];

#[derive(Clone)]
pub enum Built {
    Manifests(Arc<str>),
    Failed(Box<Fault>),
    Unknown(Unknown),
}

/// A file that a build is given, from whichever tree.
#[derive(Clone)]
pub struct StagedFile {
    tree: Files,
    pub path: String,
}

impl StagedFile {
    pub fn of(tree: &Files, path: &str) -> Self {
        Self {
            tree: tree.clone(),
            path: path.to_owned(),
        }
    }

    pub fn id(&self) -> Option<Oid> {
        self.tree.id(&self.path)
    }
}

static RUNS: AtomicUsize = AtomicUsize::new(0);

/// How many times a program has been run.
pub fn builds_so_far() -> usize {
    RUNS.load(Ordering::Relaxed)
}

pub struct Workspace {
    folder: tempfile::TempDir,
    _cleaned_up: interrupt::Hold,
}

impl Workspace {
    pub fn new() -> Result<Self> {
        let _cleaned_up = interrupt::hold();
        Ok(Self {
            folder: process::temporary_folder()?,
            _cleaned_up,
        })
    }

    pub fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        files::write_scratch(self.folder.path(), &RepoPath::new(path)?, bytes)
    }

    pub fn staged(&self) -> Files {
        Files::on_disk(self.folder.path())
    }

    /// Copies each file to the path that it comes with. Returns one that cannot be copied.
    pub fn copy(
        &self,
        files: impl IntoIterator<Item = (String, StagedFile)>,
    ) -> Result<Option<Unknown>> {
        for (target, StagedFile { tree, path }) in files {
            match tree.at_hand(&path, MAX_FILE_BYTES) {
                Some(bytes) if RepoPath::new(&target).is_ok() => self.write(&target, &bytes)?,
                _ => return Ok(Some(Unknown::NotAtHand(path))),
            }
        }
        Ok(None)
    }

    /// Runs `program` confined. Where that cannot be done, `vet` looks at the staged files first, and
    /// gives either the further arguments that make the run safe, or why it is not.
    ///
    /// `failed` turns what the program said, on one line, into the result.
    pub fn run(
        &self,
        program: &Program,
        arguments: &[String],
        vet: impl FnOnce(&Files) -> Result<Vec<String>, Unknown>,
        failed: impl FnOnce(String) -> Built,
    ) -> Result<Built> {
        let folder = self.folder.path();
        let (outcome, is_confined) = match program.run_confined(arguments, folder)? {
            Some(outcome) => (outcome, true),
            None => match vet(&self.staged()) {
                Ok(further) => (program.run(&[arguments, &further].concat(), folder)?, false),
                Err(unknown) => return Ok(Built::Unknown(unknown)),
            },
        };
        RUNS.fetch_add(1, Ordering::Relaxed);
        let past_limit = |limit: String| {
            Built::Failed(Box::new(Fault::PastLimit(format!(
                "{} was stopped at the limit of {limit}",
                program.name
            ))))
        };
        Ok(match outcome {
            Ok(Ok(manifests)) => Built::Manifests(manifests.into()),
            Ok(Err(said)) if is_confined && DENIALS.iter().any(|denial| said.contains(denial)) => {
                Built::Unknown(Unknown::ReachesOut)
            }
            Ok(Err(said)) => failed(self.cause_in(&self.without_secrets(&said, arguments))),
            Err(PastLimit::Time) => past_limit(format!("{} seconds", LIMITS.time.as_secs())),
            Err(PastLimit::Output) => past_limit(format!("{} MiB of output", LIMITS.bytes >> 20)),
        })
    }

    /// A program may quote a secret of its input without the key that shows what it is.
    fn without_secrets(&self, said: &str, arguments: &[String]) -> String {
        let index = Index::new(self.staged());
        let secret_files = SecretFiles::of(&index);
        let mut secrets = Vec::new();
        for file in index.files.below("").unwrap_or_default() {
            let text = index.text(&file);
            if secret_files.has(&file) {
                let parts = text
                    .lines()
                    .flat_map(|line| [line, line.split_once('=').map_or("", |(_, value)| value)]);
                secrets.extend(parts.map(|part| part.trim().to_owned()));
            }
            secrets.extend(secret::values_in(&text).map(str::to_owned));
        }
        // An argument is `--set=name=value`.
        let arguments = arguments
            .iter()
            .filter_map(|word| word.splitn(3, '=').skip(1).collect_tuple());
        secrets.extend(
            arguments
                .filter(|(name, value)| secret::is_secret(name, value))
                .map(|(_, value): (_, &str)| value.to_owned()),
        );
        secret::hide_values(said, &secrets)
    }

    /// Without warnings, advice and this folder's path, so that two runs say the same.
    fn cause_in(&self, said: &str) -> String {
        let cause = said
            .split_once("Error: ")
            .or_else(|| said.split_once("error: "))
            .map_or(said, |(_, cause)| cause);
        let mut cause = cause
            .split("Use --debug")
            .next()
            .unwrap_or(cause)
            .split_whitespace()
            .join(" ");
        let folder = self.folder.path();
        for spelling in dunce::canonicalize(folder)
            .into_iter()
            .chain([folder.to_owned()])
        {
            cause = cause
                .replace(
                    &format!("{}{}", spelling.display(), std::path::MAIN_SEPARATOR),
                    "",
                )
                .replace(&*spelling.to_string_lossy(), ".");
        }
        secret::hide(&cause).into_owned()
    }
}

/// The files of `chart`, each with its path if the chart is put at `folder`.
pub fn files_of(chart: &Chart, folder: &str) -> impl Iterator<Item = (String, StagedFile)> + use<> {
    let staged = |(inside, source): &(String, String)| {
        (
            path::join(folder, inside),
            StagedFile::of(&chart.tree, source),
        )
    };
    chart.files.iter().map(staged).collect_vec().into_iter()
}
