//! What sources read outside the tree at hand: other revisions, other repositories and remote charts.

mod cache;
mod charts;
mod named;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use cache::Cache;
use named::NamedRepositories;

use super::inputs::RemoteChart;
use super::{Certainty, Checkout, Unknown};
use crate::files::Files;
use crate::git::{self, Oid, Remote, Repo, Target};
use crate::index::Index;
use crate::memo::{Lazy, Memo};
use crate::repo_url::RepoUrl;

pub use cache::Network;

/// A tree that is not the one at hand.
#[derive(Clone)]
pub struct OtherTree {
    pub checkout: Arc<Checkout>,
    /// What a message calls it.
    pub name: String,
    /// It is assumed where the tree is what a branch or a range of versions stood for earlier.
    pub certainty: Certainty,
}

/// A git repository on this machine.
pub struct LocalClone {
    pub repo: Arc<Repo>,
    pub remote: Option<Remote>,
}

#[derive(Default)]
pub struct Elsewhere {
    own: Option<LocalClone>,
    own_reopened: Lazy<Option<Arc<Repo>>>,
    /// What `--repo-map` gives.
    mapped: Vec<(RepoUrl, LocalClone)>,
    cache: Cache,
    /// Once it is set, nothing else is fetched, or read from the cache.
    allowed: OnceLock<NamedRepositories>,
    cached_repositories: Memo<PathBuf, Option<Arc<Repo>>>,
    commits: Memo<Oid, Option<Arc<Checkout>>>,
    unpacked_charts: Memo<PathBuf, Option<Arc<Checkout>>>,
}

impl Elsewhere {
    pub fn new(own: LocalClone, mapped: Vec<(RepoUrl, LocalClone)>, network: Network) -> Self {
        Self {
            own: Some(own),
            mapped,
            cache: Cache::of_user(network),
            ..Self::default()
        }
    }

    /// Keeps a change from choosing what is read with the user's credentials. `base` is the tree
    /// that the change is compared with.
    pub fn allow_only_those_named_in(&self, base: Index) {
        self.allowed.get_or_init(|| NamedRepositories::of(base));
    }

    /// Another revision of this repository, if the clone has it. Argo CD reads the remote, so that
    /// one's branch comes before a local one.
    pub(super) fn revision(&self, revision: &str) -> Option<OtherTree> {
        let LocalClone { repo, remote } = self.own.as_ref()?;
        let repo = self.own_reopened.get(|| repo.reopened()).as_ref()?;
        let pushed = git::remote_tip(repo, remote.as_ref(), revision).ok()?;
        let target = pushed
            .map(Target::Tip)
            .or_else(|| git::target(repo, remote.as_ref(), revision))?;
        // What a change adds reaches such a revision later, so its absence there is no error.
        self.tree(
            repo,
            target,
            format!("the revision {revision}"),
            Certainty::Assumed,
        )
    }

    /// It is `None` unless `--repo-map` names `url`.
    pub(super) fn mapped(&self, url: &str, revision: &str) -> Option<Result<OtherTree, Unknown>> {
        let (_, clone) = self.mapped.iter().find(|(known, _)| known.is(url))?;
        let name = name_of(url, revision);
        let tree = git::target(&clone.repo, clone.remote.as_ref(), revision)
            .and_then(|target| self.tree(&clone.repo, target, name.clone(), Certainty::Known));
        Some(tree.ok_or(Unknown::NotInClone(name)))
    }

    /// A git repository from the cache. With `--online`, that is brought up to date first.
    pub(super) fn repository(&self, url: &str, revision: &str) -> Result<OtherTree, Unknown> {
        let lacking = || Unknown::OtherRepository(url.to_owned());
        let folder = self.cache.folder("git", &[url]).ok_or_else(lacking)?;
        if RepoUrl::parse(url).is_err() || !(self.cache.may_fetch() || folder.is_dir()) {
            return Err(lacking());
        }
        self.require_allowed(url)?;
        let look_up = || {
            let open = || git::open_other(&folder).ok()?;
            folder.join("HEAD").is_file().then_some(())?;
            let repo = self.cached_repositories.get(folder.clone(), open)?;
            git::target(&repo, None, revision).map(|target| (repo, target))
        };
        let is_pinned = matches!(look_up(), Some((_, Target::Pinned(_))));
        let fetch = |limits| git::fetch_into(&folder, url, revision, limits);
        let certainty = if is_pinned {
            Certainty::Known
        } else {
            self.cache.fetch_once(url, revision, fetch)?
        };
        let name = name_of(url, revision);
        let Some((repo, target)) = look_up() else {
            let missing = Unknown::FetchFailed(name, "there is no such revision".to_owned());
            return Err(if certainty == Certainty::Known {
                missing
            } else {
                lacking()
            });
        };
        self.tree(&repo, target, name, certainty)
            .ok_or_else(lacking)
    }

    /// A chart from the cache, at the root of the tree. With `--online`, one that is missing is pulled,
    /// and so is a range of versions.
    pub(super) fn chart(&self, chart: &RemoteChart) -> Result<OtherTree, Unknown> {
        let lacking = || Unknown::RemoteChart(chart.label().to_owned());
        let RemoteChart {
            repository,
            name,
            version,
        } = chart;
        let folder = self.cache.folder("charts", &[repository, name, version]);
        let folder = folder.ok_or_else(lacking)?;
        if !charts::can_pull(chart) || !(self.cache.may_fetch() || folder.is_dir()) {
            return Err(lacking());
        }
        self.require_allowed(repository)?;
        let pull = |limits| charts::pull(chart, &folder, limits);
        let certainty = if chart.is_pinned() && folder.is_dir() {
            Certainty::Known
        } else {
            self.cache
                .fetch_once(repository, &format!("{name} {version}"), pull)?
        };
        let open = || checkout_of(Files::on_disk(&folder));
        Ok(OtherTree {
            checkout: self
                .unpacked_charts
                .get(folder.clone(), open)
                .ok_or_else(lacking)?,
            name: format!("the chart {name} {version}"),
            certainty,
        })
    }

    fn require_allowed(&self, url: &str) -> Result<(), Unknown> {
        match self.allowed.get() {
            Some(allowed) if !allowed.has(url) => Err(Unknown::NewRepository(url.to_owned())),
            _ => Ok(()),
        }
    }

    fn tree(
        &self,
        repo: &Arc<Repo>,
        target: Target,
        name: String,
        certainty: Certainty,
    ) -> Option<OtherTree> {
        let (Target::Pinned(commit) | Target::Tip(commit)) = target;
        let open = || checkout_of(Files::of_commit(repo, commit).ok()?);
        Some(OtherTree {
            checkout: self.commits.get(commit, open)?,
            name,
            certainty,
        })
    }
}

fn checkout_of(files: Files) -> Option<Arc<Checkout>> {
    Checkout::new(&Index::new(files)).ok().map(Arc::new)
}

fn name_of(url: &str, revision: &str) -> String {
    let revision = if revision.is_empty() {
        "HEAD"
    } else {
        revision
    };
    format!("{url} at {revision}")
}
