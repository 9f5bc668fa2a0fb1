//! The repository that a command works in, with its remote and its settings.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::{CommitOptions, Context, Network, Ui, elsewhere, find_settings};
use crate::argo::Elsewhere;
use crate::error::{Error, Result};
use crate::files::Files;
use crate::fleet::{Branch, Fleet, RemoteFacts};
use crate::git::{self, Base, Remote, Repo};
use crate::index::Commits;
use crate::layout::ClusterId;
use crate::layout::Layout;
use crate::repo_url::RepoUrl;
use crate::request::{Inputs, Invocation, Request};
use crate::review::{Batches, History};
use crate::settings::Settings;
use crate::shell::Command;
use crate::{forge, path};

pub struct FleetRepo<'a> {
    pub context: Context<'a>,
    pub settings: Arc<Settings>,
    pub options: CommitOptions,
    pub(super) git: Arc<Repo>,
    pub(super) commits: Arc<Commits>,
    pub(super) remote: Option<Remote>,
    pub(super) elsewhere: Arc<Elsewhere>,
    batches: OnceLock<Result<Batches>>,
    upstream: OnceLock<Option<Remote>>,
}

pub(super) fn not_a_repository() -> Error {
    let here = std::env::current_dir().unwrap_or_default();
    Error::refused(
        "not-a-repository",
        format!("{} is not in a git repository", here.display()),
    )
    .hint("run this in your fleet's repository, or name it with -C DIR")
    .hint("`incubate init DIR` creates a fleet, and `incubate demo` a throw-away one")
}

impl<'a> FleetRepo<'a> {
    /// The repository around the current folder.
    pub fn open(context: Context<'a>, options: CommitOptions) -> Result<Self> {
        Self::discover(context, options)?.ok_or_else(not_a_repository)
    }

    /// For a command that commits nothing.
    pub fn open_to_read(context: Context<'a>) -> Result<Self> {
        Self::open(context, CommitOptions::default())
    }

    /// `None` outside a repository.
    pub(super) fn discover(context: Context<'a>, options: CommitOptions) -> Result<Option<Self>> {
        options.validate()?;
        Repo::discover(Path::new("."))?
            .map(|git| Self::in_git(context, git, options))
            .transpose()
    }

    pub(super) fn in_git(
        context: Context<'a>,
        git: Arc<Repo>,
        options: CommitOptions,
    ) -> Result<Self> {
        let remote = git::remote(&git, options.remote.as_deref())?;
        require_fit_for_remote(&options, remote.as_ref())?;
        let layer = find_settings::find(context, &git, remote.as_ref())?;
        if let Some(layer) = &layer {
            context.ui.aside(&format!("Settings: {}", layer.shown("")));
        }
        let (url, commits) = (options.repo_url.as_ref(), Arc::new(Commits::of(&git)));
        let settings =
            find_settings::with_layout(layer, &git, &commits, remote.as_ref(), url, None)?;
        for [one, other] in settings.layout.indistinct_envs() {
            context.ui.warn(&format!(
                "{} and {} share the branch {} and the same paths, \
                 so every cluster there counts as one of {0}; \
                 put {{env}} or {{folder}} in paths.values",
                one.name, other.name, one.branch
            ));
        }
        if let Some(env) = settings
            .layout
            .envs
            .iter()
            .find(|env| Some(&env.branch) == options.branch.as_ref())
        {
            let message = format!("--branch {} is the branch of {}", env.branch, env.name);
            return Err(Error::usage("invalid-branch", message).hint("name a new review branch"));
        }
        Ok(Self {
            elsewhere: Arc::new(elsewhere::of(context, &git, remote.as_ref())?),
            context,
            settings,
            options,
            git,
            commits,
            remote,
            batches: OnceLock::new(),
            upstream: OnceLock::new(),
        })
    }

    /// This repository with the settings that hold in `files`.
    pub(super) fn with_settings_of(&self, files: Files) -> Result<Self> {
        let layer = find_settings::in_tree(files, &self.git, self.remote.as_ref())?;
        let settings = match layer {
            None if self.settings.team.is_none() => self.settings.clone(),
            layer => find_settings::with_layout(
                layer,
                &self.git,
                &self.commits,
                self.remote.as_ref(),
                self.options.repo_url.as_ref(),
                None,
            )?,
        };
        Ok(self.with_settings(settings))
    }

    pub(super) fn with_settings(&self, settings: Arc<Settings>) -> Self {
        Self {
            context: self.context,
            settings,
            options: self.options.clone(),
            git: self.git.clone(),
            commits: self.commits.clone(),
            remote: self.remote.clone(),
            elsewhere: self.elsewhere.clone(),
            batches: OnceLock::new(),
            upstream: OnceLock::new(),
        }
    }

    /// Makes `url` the repository's, as `--repo-url` would have.
    pub(super) fn set_url(&mut self, url: RepoUrl) -> Result<()> {
        let (git, remote) = (&self.git, self.remote.as_ref());
        let layer = find_settings::find(self.context, git, remote)?;
        self.settings =
            find_settings::with_layout(layer, git, &self.commits, remote, Some(&url), None)?;
        self.options.repo_url = Some(url);
        Ok(())
    }

    pub(super) fn ui(&self) -> &'a dyn Ui {
        self.context.ui
    }

    pub fn layout(&self) -> &Arc<Layout> {
        &self.settings.layout
    }

    /// The remote that Argo CD reads, if a pull request can lead there; else the one that is pushed
    /// to.
    pub(super) fn upstream(&self, fleet: &Fleet) -> Option<&Remote> {
        let find = || {
            let (own, read) = (self.remote.as_ref()?.url.as_ref()?, fleet.url()?);
            let is_fork = !own.is(read.as_str()) && forge::is_same_forge(own, read);
            if is_fork {
                git::remote_at(&self.git, read)
            } else {
                None
            }
        };
        self.upstream
            .get_or_init(find)
            .as_ref()
            .or(self.remote.as_ref())
    }

    pub(super) fn branch_at(&self, name: Option<&str>, commit: git::Oid) -> Result<Arc<Branch>> {
        Branch::read(self.layout(), name, self.commits.at(commit)?)
    }

    /// The work tree, where there is a whole one.
    pub(super) fn work_tree(&self) -> Result<Option<Files>> {
        match self.git.work_tree() {
            Some(top) if !self.git.is_sparse() => Files::of_work_tree(&self.git, top).map(Some),
            _ => Ok(None),
        }
    }

    pub(super) fn fleet(&self, branches: Vec<Arc<Branch>>) -> Fleet {
        let of_remote = self
            .remote
            .as_ref()
            .and_then(|remote| remote.url.clone())
            .filter(|url| !url.may_be_ssh_alias());
        let default_branch = self
            .remote
            .as_ref()
            .and_then(|remote| git::default_branch(&self.git, remote));
        Fleet::new(
            self.settings.clone(),
            branches,
            RemoteFacts {
                url: of_remote,
                folder: self.git.work_tree().map(RepoUrl::of_folder),
                default_branch,
                elsewhere: self.elsewhere.clone(),
            },
        )
    }

    pub(super) fn history<'h>(&'h self, base: &'h Base) -> History<'h> {
        History {
            repo: &self.git,
            remote: self.remote.as_ref(),
            base,
            layout: self.layout(),
            batches: &self.batches,
        }
    }

    pub(super) fn invocation(&self, words: Vec<String>, inputs: &Inputs) -> Invocation {
        Invocation::new(words, inputs, self.options.repo_url.as_ref())
    }

    pub(super) fn invocation_of(&self, request: &Request) -> Invocation {
        request.invocation(self.options.repo_url.as_ref())
    }

    /// The name that `--branch` gives, or else the `usual` one.
    pub(super) fn review_branch(&self, usual: String) -> String {
        self.options.branch.clone().unwrap_or(usual)
    }

    /// The command that gives further answers to the onboarding of `clusters`, if that is one cluster.
    pub(super) fn amending_command(&self, clusters: &[ClusterId]) -> Option<Command> {
        let [id] = clusters else {
            return None;
        };
        Some(self.adding_command(id).with(["--amend"]))
    }

    pub(super) fn adding_command(&self, id: &ClusterId) -> Command {
        let flags = [
            ("--branch", &self.options.branch),
            ("--base", &self.options.base),
        ];
        let given = flags
            .into_iter()
            .filter_map(|(flag, value)| Some([flag, value.as_deref()?]));
        id.command(&["add"]).with(given.flatten())
    }

    /// Fails now where the commit would fail, so that no question is answered in vain.
    pub(super) fn require_committer(&self) -> Result<()> {
        if self.options.dry_run {
            Ok(())
        } else {
            git::committer(&self.git).map(drop)
        }
    }
}

fn require_fit_for_remote(options: &CommitOptions, remote: Option<&Remote>) -> Result<()> {
    match (remote, &options.branch) {
        (None, _) if options.network > Network::Offline => Err(Error::usage(
            "no-remote",
            "--fetch, --push and --pr need a remote, and there is no `origin`",
        )
        .hint("name one with --remote, or add one: git remote add origin URL")),
        (Some(remote), Some(branch)) if path::is_under(branch, &remote.name) => Err(Error::usage(
            "invalid-branch",
            format!("--branch {branch} would hide a branch of the remote"),
        )
        .hint(format!("leave out `{}/`", remote.name))),
        _ => Ok(()),
    }
}
