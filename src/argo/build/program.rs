//! Helm or Kustomize as it is installed here, and whether it can be confined.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use crate::error::{Fault, Result};
use crate::process::{self, Limits, Outcome, PastLimit};
use crate::sandbox;

/// The time is Argo CD's own default.
pub const LIMITS: Limits = Limits {
    time: Duration::from_secs(90),
    bytes: 32 << 20,
};

type Finished = Result<Outcome, PastLimit>;

pub struct Program {
    pub name: &'static str,
    pub path: PathBuf,
    /// Another program that it may start, as Kustomize starts Helm.
    helper: Option<PathBuf>,
    /// Arguments with which it succeeds without any input.
    trial: &'static [&'static str],
    /// It is found out only once a confined run has failed.
    can_be_confined: OnceLock<bool>,
}

impl Program {
    pub fn find(name: &'static str, trial: &'static [&'static str]) -> Option<Self> {
        Some(Self {
            name,
            path: std::path::absolute(which::which(name).ok()?).ok()?,
            helper: None,
            trial,
            can_be_confined: OnceLock::new(),
        })
    }

    pub fn with_helper(&self, helper: &Self) -> Self {
        Self {
            helper: Some(helper.path.clone()),
            path: self.path.clone(),
            can_be_confined: self.can_be_confined.clone(),
            ..*self
        }
    }

    /// `None` if the system cannot confine it, or if it is a shim that starts another program, as
    /// those of asdf, mise and snap are.
    pub fn run_confined(&self, arguments: &[String], folder: &Path) -> Result<Option<Finished>> {
        if self.can_be_confined.get() == Some(&false) {
            return Ok(None);
        }
        let finished = self.attempt(arguments, folder)?;
        let has_failed = matches!(finished, None | Some(Ok(Err(_))));
        if has_failed && self.can_be_confined.get().is_none() {
            // In an empty folder, no repository has a say in the answer.
            let empty = process::temporary_folder()?;
            let works = matches!(self.attempt(self.trial, empty.path())?, Some(Ok(Ok(_))));
            if self.can_be_confined.set(works).is_ok() && !works {
                log::debug!(
                    "{} cannot be confined here, so it builds only inputs that are understood",
                    self.name
                );
            }
        }
        Ok(finished.filter(|_| !has_failed || self.can_be_confined.get() == Some(&true)))
    }

    /// With the user's environment, which a shim needs.
    pub fn run(&self, arguments: &[String], folder: &Path) -> Result<Finished> {
        let mut command = Command::new(&self.path);
        process::run_within(command.args(arguments).current_dir(folder), LIMITS)
    }

    /// `None` if it did not start.
    fn attempt(&self, arguments: &[impl AsRef<str>], folder: &Path) -> Result<Option<Finished>> {
        let mut command = Command::new(&self.path);
        command
            .args(arguments.iter().map(AsRef::as_ref))
            .current_dir(folder)
            .env_clear()
            // Without it, some versions would look for their settings among the staged files.
            .env("HOME", "/nonexistent");
        // Kustomize hands Helm its values in a temporary file.
        let scratch = self
            .helper
            .as_ref()
            .map(|_| process::temporary_folder())
            .transpose()?;
        let scratch = scratch.as_ref().map(tempfile::TempDir::path);
        command.envs(scratch.map(|scratch| ("TMPDIR", scratch)));
        let allowed = sandbox::Allowed {
            programs: self
                .helper
                .iter()
                .chain([&self.path])
                .map(PathBuf::as_path)
                .collect(),
            folder,
            scratch,
        };
        let run = || process::run_within(&mut command, LIMITS);
        match sandbox::confined(&allowed, run) {
            Some(Err(error)) if error.fault == Fault::Interrupted => Err(error),
            finished => Ok(finished.and_then(Result::ok)),
        }
    }
}
