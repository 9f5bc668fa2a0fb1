//! Opens the repository, finds the settings and the env branches, and says where each came from.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::args::{Commit, Which};
use super::ui::Ui;
use crate::error::{Error, Result};
use crate::files::Files;
use crate::fleet::{Branch, Fleet};
use crate::git::{self, Base, Remote, Repo};
use crate::layout::ClusterId;
use crate::repo_url::RepoUrl;
use crate::request::{Inputs, Invocation};
use crate::review::{Batches, History};
use crate::settings::{self, Flags, Layer, Settings};
use crate::{forge, rules, text};

pub struct Session {
    pub repo: Arc<Repo>,
    pub remote: Option<Remote>,
    pub settings: Arc<Settings>,
    /// `--repo-url`.
    pub given_url: Option<RepoUrl>,
    batches: OnceLock<Result<Batches>>,
    upstream: OnceLock<Option<Remote>>,
}

/// The env branches that this clone has, and the fleet on them.
pub struct Ground {
    pub bases: Vec<Base>,
    pub fleet: Fleet,
}

/// The settings that `--config` names.
pub fn given_settings(ui: &Ui) -> Result<Option<Layer>> {
    let given = |folder: &Path| {
        let layer = folder
            .is_dir()
            .then(|| Layer::find(Files::on_disk(folder), "", &folder.display().to_string()))
            .transpose()?
            .flatten();
        layer.ok_or_else(|| {
            Error::usage(
                "no-settings",
                format!("--config {}: that is no folder with settings in it", folder.display()),
            )
            .hint("give the folder that holds config.yaml, templates/ or catalog/")
        })
    };
    ui.global.config.as_deref().map(given).transpose()
}

/// Makes `folder` the one that `Session::open` starts from.
pub fn enter(folder: &Path) -> Result<()> {
    std::env::set_current_dir(folder)
        .map_err(|cause| Error::io(format_args!("enter {}", folder.display()), &cause))
}

pub fn not_a_repository() -> Error {
    let here = std::env::current_dir().unwrap_or_default();
    Error::refused("not-a-repository", format!("{} is not in a git repository", here.display()))
        .hint("run this in your fleet's repository, or name it with -C DIR")
        .hint("`incubate init DIR` creates a fleet, and `incubate demo` a throw-away one")
}

impl Session {
    pub fn open(ui: &Ui) -> Result<Self> {
        Self::to_commit(ui, &Commit::default())
    }

    pub fn to_commit(ui: &Ui, options: &Commit) -> Result<Self> {
        options.validate()?;
        Self::in_repo(ui, Repo::discover(Path::new("."))?.ok_or_else(not_a_repository)?, options)
    }

    pub fn in_repo(ui: &Ui, repo: Arc<Repo>, options: &Commit) -> Result<Self> {
        let given_url = options.validate()?;
        let remote = repo.remote(options.remote.as_deref())?;
        if remote.is_none() && options.fetches() {
            return Err(Error::usage(
                "no-remote",
                "--fetch, --push and --pr need a remote, and there is no `origin`",
            )
            .hint("name one with --remote, or add one: git remote add origin URL"));
        }
        if let Some((remote, branch)) = remote.as_ref().zip(options.branch.as_ref())
            && crate::path::is_under(branch, &remote.name)
        {
            return Err(Error::usage(
                "invalid-branch",
                format!("--branch {branch} would hide a branch of the remote"),
            )
            .hint(format!("leave out `{}/`", remote.name)));
        }
        let layer = find_settings(ui, &repo, remote.as_ref())?;
        if let Some(layer) = &layer {
            ui.aside(&format!("Settings: {}", layer.shown("")));
        }
        let settings = Arc::new(Settings::load(layer, Flags { repo_url: given_url.clone() })?);
        rules::require_known_names(&settings)?;
        for [one, other] in settings.layout.indistinct_envs() {
            ui.warn(&format!(
                "{} and {} share the branch {} and the same paths, so every cluster there counts as one of {0}; \
                 put {{env}} or {{folder}} in paths.values",
                one.name, other.name, one.branch
            ));
        }
        if let Some(env) =
            settings.layout.envs.iter().find(|env| Some(&env.branch) == options.branch.as_ref())
        {
            return Err(Error::usage(
                "invalid-branch",
                format!("--branch {} is the branch of {}", env.branch, env.name),
            )
            .hint("name a new review branch"));
        }
        Ok(Self { repo, remote, settings, given_url, batches: OnceLock::new(), upstream: OnceLock::new() })
    }

    /// The remote that Argo CD reads, if a request can lead there; else the one that is pushed to.
    pub fn upstream(&self, fleet: &Fleet) -> Option<&Remote> {
        let find = || {
            let (own, read) = (self.remote.as_ref()?.url.as_ref()?, fleet.url()?);
            let is_fork = !own.is(read.as_str()) && forge::is_same_forge(own, read);
            if is_fork { self.repo.remote_at(read) } else { None }
        };
        self.upstream.get_or_init(find).as_ref().or(self.remote.as_ref())
    }

    /// A fork's env branch often lags behind the one that the request goes to.
    fn warn_if_behind_upstream(&self, ui: &Ui, fleet: &Fleet, base: &Base) -> Result<()> {
        let upstream = self.upstream(fleet);
        let Some((remote, tip)) = upstream.zip(self.repo.remote_tip(upstream, &base.branch)?) else {
            return Ok(());
        };
        if let behind @ 1.. = self.repo.commits(tip, Some(base.commit))?.len() {
            let (theirs, commits) =
                (format!("{}/{}", remote.name, base.branch), text::count(behind, "commit"));
            ui.warn(&format!(
                "{theirs} has {commits} that {} lacks; --base {theirs} starts from there",
                base.source
            ));
        }
        Ok(())
    }

    pub fn cluster(&self, which: &Which) -> Result<ClusterId> {
        let layout = &self.settings.layout;
        let env = layout.envs.get(&which.env)?;
        layout.envs.require_kind(&env, which.kind)?;
        crate::request::word("--cluster", &which.cluster)?;
        Ok(ClusterId { env, name: which.cluster.clone(), kind: which.kind })
    }

    /// If a flag allows it: the `needed` env branches, the others if they exist, and review branches by their start.
    pub fn fetch(&self, options: &Commit, needed: &[&str], review_branches: &[String]) -> Result<()> {
        let Some(remote) = self.remote.as_ref().filter(|_| options.fetches()) else { return Ok(()) };
        let (required, others): (Vec<_>, Vec<_>) = self
            .settings
            .layout
            .envs
            .branches()
            .into_iter()
            .map(str::to_owned)
            .partition(|branch| needed.contains(&branch.as_str()));
        let optional =
            others.into_iter().chain(review_branches.iter().cloned()).chain(options.branch.clone());
        let optional: Vec<_> = optional.collect();
        self.repo.fetch(remote, &required, &optional, false)?;
        if self.repo.is_shallow() && self.has_unrelated(review_branches.iter().chain(&options.branch))? {
            self.repo.fetch(remote, &required, &optional, true)?;
        }
        Ok(())
    }

    /// Whether a review branch may start before this shallow clone does, so that only more history tells if it was merged.
    fn has_unrelated<'p>(&self, prefixes: impl Iterator<Item = &'p String>) -> Result<bool> {
        let bases = self.bases()?;
        for prefix in prefixes {
            for (_, tip) in self.repo.branches_starting(self.remote.as_ref(), prefix)? {
                let forks: Vec<_> =
                    bases.iter().map(|base| (self.repo.merge_base(tip, base.commit), base.commit)).collect();
                if forks.iter().all(|(fork, base)| *fork != Some(*base))
                    && forks.iter().any(|(fork, _)| fork.is_none())
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    pub fn bases(&self) -> Result<Vec<Base>> {
        let found = self
            .settings
            .layout
            .envs
            .branches()
            .into_iter()
            .map(|branch| self.repo.base(self.remote.as_ref(), branch));
        found.filter_map(Result::transpose).collect()
    }

    pub fn missing_base(&self, branch: &str) -> Error {
        let envs = self.settings.layout.envs.iter().filter(|env| env.branch == branch);
        let error = Error::refused(
            "no-base",
            format!(
                "this clone has no branch {branch}, the home of {}",
                text::list(envs.map(|env| &env.name))
            ),
        );
        match &self.remote {
            Some(remote) => error
                .hint(format!("fetch it: {}", remote.fetch_command(branch)))
                .hint("if it does not exist yet, `incubate init` says how to create it"),
            None => error
                .hint("`incubate init` says how to create it; `envs` in .incubate/config.yaml names another"),
        }
    }

    /// The ground for a commit on each of `needed`.
    pub fn ground(&self, ui: &Ui, options: &Commit, needed: &[&str]) -> Result<Ground> {
        options.require_one_base(needed)?;
        let mut bases = self.bases()?;
        for branch in needed {
            if let Some(revision) = &options.base {
                let given = Base {
                    branch: (*branch).to_owned(),
                    source: revision.clone(),
                    commit: self.repo.revision(revision)?,
                };
                for usual in bases.extract_if(.., |base| base.branch == *branch) {
                    self.judge_given_base(ui, &given, &usual)?;
                }
                bases.insert(0, given);
                continue;
            }
            let base =
                bases.iter().find(|base| base.branch == *branch).ok_or_else(|| self.missing_base(branch))?;
            self.warn_if_ahead(ui, base)?;
        }
        let ground = self.ground_on(bases)?;
        if options.pr && options.base.is_none() {
            for branch in needed {
                self.warn_if_behind_upstream(ui, &ground.fleet, ground.base(self, branch)?)?;
            }
        }
        Ok(ground)
    }

    /// The merge brings along whatever `--base` has beyond the env's branch.
    fn judge_given_base(&self, ui: &Ui, given: &Base, usual: &Base) -> Result<()> {
        let ahead = self.repo.commits(given.commit, Some(usual.commit))?.len();
        if ahead == 0 {
            return Ok(());
        }
        let strangers = |base: &Base| {
            let branch = self.branch_at(None, base.commit)?;
            Ok::<_, Error>(
                branch
                    .clusters
                    .iter()
                    .find(|cluster| cluster.id.env.branch != base.branch)
                    .map(|cluster| cluster.id.clone()),
            )
        };
        if let (Some(id), None) = (strangers(given)?, strangers(usual)?) {
            let message = format!(
                "--base {} has {id}, which the merge would bring into {}",
                given.source, usual.branch
            );
            return Err(Error::refused("wrong-base", message)
                .hint(format!("start from a revision of {}", usual.branch)));
        }
        ui.warn(&format!(
            "{} has {} that {} lacks, which the merge brings along",
            given.source,
            text::count(ahead, "commit"),
            usual.source
        ));
        Ok(())
    }

    pub fn warn_if_ahead(&self, ui: &Ui, base: &Base) -> Result<()> {
        let Some(local) = self.repo.local_tip(&base.branch)?.filter(|local| *local != base.commit) else {
            return Ok(());
        };
        if let ahead @ 1.. = self.repo.commits(local, Some(base.commit))?.len() {
            ui.warn(&format!(
                "your {} has {} that {} lacks; this reads {2}",
                base.branch,
                text::count(ahead, "commit"),
                base.source
            ));
        }
        Ok(())
    }

    /// Every env branch that this clone has, as it stands.
    pub fn ground_to_read(&self) -> Result<Ground> {
        self.ground_on(self.bases()?)
    }

    pub fn ground_on(&self, bases: Vec<Base>) -> Result<Ground> {
        Ok(Ground { fleet: self.fleet(self.branches(&bases)?), bases })
    }

    pub fn branches(&self, bases: &[Base]) -> Result<Vec<Arc<Branch>>> {
        bases.par_iter().map(|base| self.branch_at(Some(&base.branch), base.commit)).collect()
    }

    pub fn branch_at(&self, name: Option<&str>, commit: git::Oid) -> Result<Arc<Branch>> {
        Branch::read(&self.settings.layout, name, Files::of_commit(&self.repo, commit)?)
    }

    /// The work tree, where there is a whole one.
    pub fn work_tree(&self) -> Result<Option<Files>> {
        match self.repo.work_tree() {
            Some(top) if !self.repo.is_sparse() => Files::of_work_tree(&self.repo, top).map(Some),
            _ => Ok(None),
        }
    }

    pub fn fleet(&self, branches: Vec<Arc<Branch>>) -> Fleet {
        let of_remote =
            self.remote.as_ref().and_then(|remote| remote.url.clone()).filter(|url| !url.may_be_ssh_alias());
        Fleet::new(self.settings.clone(), branches, of_remote)
    }

    /// This session with the settings that hold in `files`.
    pub fn as_of(&self, files: Files) -> Result<Self> {
        let own = Layer::find(files, settings::FOLDER, settings::FOLDER)?;
        let layer =
            own.map_or_else(|| default_settings(&self.repo, self.remote.as_ref()), |own| Ok(Some(own)))?;
        Ok(Self {
            repo: self.repo.clone(),
            remote: self.remote.clone(),
            settings: Arc::new(Settings::load(layer, Flags::default())?),
            given_url: None,
            batches: OnceLock::new(),
            upstream: OnceLock::new(),
        })
    }

    pub fn history<'a>(&'a self, base: &'a Base) -> History<'a> {
        History {
            repo: &self.repo,
            remote: self.remote.as_ref(),
            base,
            layout: &self.settings.layout,
            batches: &self.batches,
        }
    }

    /// What a commit records of a command, and what makes two runs the same.
    pub fn invocation(&self, words: Vec<String>, inputs: &Inputs) -> Invocation {
        Invocation::new(words, inputs, self.given_url.as_ref())
    }

    /// Says which env branches could not be read, and how to get them.
    pub fn warn_of_missing<'b>(&self, ui: &Ui, read: impl Iterator<Item = &'b str>) {
        let read: Vec<_> = read.collect();
        for branch in self.settings.layout.envs.branches().into_iter().filter(|branch| !read.contains(branch))
        {
            let fetch =
                self.remote.as_ref().map(|remote| format!("; to fetch it: {}", remote.fetch_command(branch)));
            ui.warn(&format!(
                "{branch} was not read, since this clone does not have it{}",
                fetch.unwrap_or_default()
            ));
        }
    }
}

impl Ground {
    pub fn base(&self, session: &Session, branch: &str) -> Result<&Base> {
        self.bases.iter().find(|base| base.branch == branch).ok_or_else(|| session.missing_base(branch))
    }
}

/// `--config`, else the work tree, else the default branch.
fn find_settings(ui: &Ui, repo: &Arc<Repo>, remote: Option<&Remote>) -> Result<Option<Layer>> {
    let in_work_tree = || {
        repo.work_tree()
            .map_or(Ok(None), |root| Layer::find(Files::on_disk(root), settings::FOLDER, settings::FOLDER))
    };
    if let Some(layer) = given_settings(ui)?.map_or_else(in_work_tree, |given| Ok(Some(given)))? {
        return Ok(Some(layer));
    }
    default_settings(repo, remote)
}

fn default_settings(repo: &Arc<Repo>, remote: Option<&Remote>) -> Result<Option<Layer>> {
    let Some(base) = default_base(repo, remote)? else { return Ok(None) };
    Layer::find(
        Files::of_commit(repo, base.commit)?,
        settings::FOLDER,
        &format!("{}:{}", base.source, settings::FOLDER),
    )
}

/// The branch that the remote, or a bare repository, calls its default; else git's usual ones.
pub fn default_base(repo: &Repo, remote: Option<&Remote>) -> Result<Option<Base>> {
    let named = [
        remote.and_then(|remote| repo.default_branch(remote)),
        repo.head_branch().filter(|_| repo.work_tree().is_none()),
    ];
    let candidates = named.into_iter().flatten().chain(["main", "master"].map(str::to_owned));
    candidates.filter_map(|branch| repo.base(remote, &branch).transpose()).next().transpose()
}
