//! Runs Helm and Kustomize on a temporary copy of a source's inputs. Equal jobs run once.

pub mod helm;
pub mod kustomize;

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use itertools::Itertools;

use super::read::MAX_FILE_BYTES;
use super::{Fault, Unknown};
use crate::error::Result;
use crate::files::{self, Files};
use crate::git::Oid;
use crate::memo::Memo;
use crate::path::RepoPath;
use crate::process::{self, Limits, PastLimit};
use crate::text;
use crate::yaml::Document;
use crate::{interrupt, secret};

/// The time is Argo CD's own default.
const LIMITS: Limits = Limits {
    time: Duration::from_secs(90),
    bytes: 32 << 20,
};
/// How much output is kept for an equal job to come.
const KEPT_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub enum Built {
    Manifests(Arc<str>),
    Failed(Box<Fault>),
    Unknown(Unknown),
}

static RUNS: AtomicUsize = AtomicUsize::new(0);

/// How many times a program has been run.
pub fn builds_so_far() -> usize {
    RUNS.load(Ordering::Relaxed)
}

/// What `build` gives, or gave for an earlier job with the same `id`.
fn once(id: Oid, build: impl FnOnce() -> Result<Built>) -> Result<Built> {
    static BUILT: LazyLock<Memo<Oid, Arc<Mutex<Option<Built>>>>> = LazyLock::new(Memo::default);
    static BYTES: AtomicUsize = AtomicUsize::new(0);
    let slot = BUILT.get(id, Arc::default);
    // Another thread with the same job waits here for its result.
    let mut kept = slot.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(built) = &*kept {
        return Ok(built.clone());
    }
    let built = build()?;
    let size = if let Built::Manifests(text) = &built {
        text.len()
    } else {
        0
    };
    if BYTES.fetch_add(size, Ordering::Relaxed) < KEPT_BYTES {
        *kept = Some(built.clone());
    }
    Ok(built)
}

/// A temporary folder that a program runs in.
struct Workspace {
    folder: tempfile::TempDir,
    _cleaned_up: interrupt::Hold,
}

impl Workspace {
    fn new() -> Result<Self> {
        let _cleaned_up = interrupt::hold();
        Ok(Self {
            folder: process::temporary_folder()?,
            _cleaned_up,
        })
    }

    fn write(&self, path: &str, bytes: &[u8]) -> Result<()> {
        files::write(self.folder.path(), &RepoPath::new(path)?, bytes)
    }

    /// Copies each file from the second path to the first. Returns one that cannot be copied.
    fn copy<'p>(
        &self,
        files: &Files,
        paths: impl IntoIterator<Item = (String, &'p str)>,
    ) -> Result<Option<Unknown>> {
        for (target, source) in paths {
            match files.at_hand(source, MAX_FILE_BYTES) {
                Some(bytes) if RepoPath::new(&target).is_ok() => self.write(&target, &bytes)?,
                _ => return Ok(Some(Unknown::NotAtHand(source.to_owned()))),
            }
        }
        Ok(None)
    }

    /// `failed` turns what the program said, on one line, into the result.
    fn run(&self, command: &mut Command, failed: impl FnOnce(String) -> Built) -> Result<Built> {
        let program = command.get_program().display().to_string();
        let outcome = process::run_within(command.current_dir(self.folder.path()), LIMITS)?;
        RUNS.fetch_add(1, Ordering::Relaxed);
        let past_limit = |limit: String| {
            Built::Failed(Box::new(Fault::PastLimit(format!(
                "{program} was stopped at the limit of {limit}"
            ))))
        };
        Ok(match outcome {
            Ok(Ok(manifests)) => Built::Manifests(manifests.into()),
            Ok(Err(said)) => failed(self.cause_in(&self.without_secrets(said, command))),
            Err(PastLimit::Time) => past_limit(format!("{} seconds", LIMITS.time.as_secs())),
            Err(PastLimit::Output) => past_limit(format!("{} MiB of output", LIMITS.bytes >> 20)),
        })
    }

    /// A program may quote a secret of its input without the key that shows what it is.
    fn without_secrets(&self, said: String, command: &Command) -> String {
        let files = Files::on_disk(self.folder.path());
        let inputs = files
            .below("")
            .unwrap_or_default()
            .into_iter()
            .map(|file| String::from_utf8_lossy(&files.skim(&file)).into_owned());
        let arguments = command
            .get_args()
            .map(|argument| argument.to_string_lossy().into_owned());
        let secrets = inputs.chain(arguments).flat_map(|text| secrets_in(&text));
        secrets
            .sorted_by_key(|secret| std::cmp::Reverse(secret.len()))
            .fold(said, |said, secret| {
                text::hide(&said, text::find_whole(&said, &secret)).into_owned()
            })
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

/// The passwords in `text`, and all that it puts into a Secret.
fn secrets_in(text: &str) -> Vec<String> {
    let mut found = secret::find(text)
        .into_iter()
        .map(|span| text[span].to_owned())
        .collect_vec();
    for root in Document::parse("", text)
        .iter()
        .flat_map(|document| &document.roots)
    {
        let is_secret = root.text_at("kind") == Some("Secret");
        root.walk(&mut |keys, node| {
            if keys == ["secretGenerator", "literals"]
                || (is_secret && matches!(keys, ["data" | "stringData", _]))
            {
                found.extend(node.text().map(str::to_owned));
            }
        });
    }
    found.retain(|secret| !secret.trim().is_empty());
    found
}
