//! The folder that keeps what `--online` has fetched, and the fetches of one run.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use etcetera::BaseStrategy;
use itertools::Itertools;

use crate::argo::{Certainty, Unknown};
use crate::error::Result;
use crate::memo::Memo;
use crate::process::{Limits, Outcome, PastLimit};
use crate::{git, secret};

const LIMITS: Limits = Limits {
    time: Duration::from_secs(60),
    bytes: 1 << 20,
};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Network {
    #[default]
    Offline,
    Online,
}

#[derive(Default)]
pub(super) struct Cache {
    root: Option<PathBuf>,
    network: Network,
    /// By the repository's URL.
    fetches: Memo<String, Arc<Mutex<Fetches>>>,
}

/// What one repository has been asked for in this run.
#[derive(Default)]
struct Fetches {
    /// For each thing, why it could not be had.
    outcomes: HashMap<String, Result<(), String>>,
    /// A server that did not answer in time is not waited for again, since a fleet may ask it for
    /// a hundred charts.
    is_too_slow: bool,
}

impl Cache {
    pub fn of_user(network: Network) -> Self {
        let folders = etcetera::choose_base_strategy().ok();
        Self {
            root: folders.map(|folders| folders.cache_dir().join("incubate")),
            network,
            fetches: Memo::default(),
        }
    }

    pub fn may_fetch(&self) -> bool {
        self.network == Network::Online
    }

    /// Where the thing that `parts` name is kept. Its name is a digest, so a repository's text
    /// cannot choose a path.
    pub fn folder(&self, kind: &str, parts: &[&str]) -> Option<PathBuf> {
        let digest = git::id_of(format!("{parts:?}").as_bytes());
        Some(self.root.as_ref()?.join(kind).join(digest.to_string()))
    }

    /// Runs `fetch` for `wanted`, unless this run has done so. If the network may not be used,
    /// what the cache holds is only assumed to be current. One repository is asked for one thing at a time.
    pub fn fetch_once(
        &self,
        url: &str,
        wanted: &str,
        fetch: impl FnOnce(Limits) -> Result<Result<Outcome, PastLimit>>,
    ) -> Result<Certainty, Unknown> {
        if !self.may_fetch() {
            return Ok(Certainty::Assumed);
        }
        let fetches = self.fetches.get(url.to_owned(), Arc::default);
        let mut fetches = fetches.lock().unwrap_or_else(PoisonError::into_inner);
        let Fetches {
            outcomes,
            is_too_slow,
        } = &mut *fetches;
        let attempt = || {
            let finished = if *is_too_slow {
                Err(PastLimit::Time)
            } else {
                self.make_folders()?;
                fetch(LIMITS).map_err(|error| error.message)?
            };
            *is_too_slow = finished == Err(PastLimit::Time);
            let too_slow = |_| format!("it took over {} seconds", LIMITS.time.as_secs());
            finished.map_err(too_slow)?.map(drop)
        };
        match outcomes.entry(wanted.to_owned()).or_insert_with(attempt) {
            Ok(()) => Ok(Certainty::Known),
            // git says nothing when a shallow fetch finds no ref that matches.
            Err(said) if said.trim().is_empty() => Ok(Certainty::Known),
            Err(said) => Err(Unknown::FetchFailed(
                format!("{wanted} from {url}").trim_start().to_owned(),
                secret::hide(&said.split_whitespace().join(" ")).into_owned(),
            )),
        }
    }

    /// Only their owner can open them, since they hold what the owner's credentials have read.
    fn make_folders(&self) -> Result<(), String> {
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let kinds = self.root.iter().cartesian_product(["git", "charts"]);
        kinds
            .map(|(root, kind)| root.join(kind))
            .try_for_each(|folder| {
                let made = builder.recursive(true).create(&folder);
                made.map_err(|cause| format!("cannot create {}: {cause}", folder.display()))
            })
    }
}
