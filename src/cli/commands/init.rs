//! `incubate init`: a new fleet, or review branches with what an existing repository lacks.

use std::path::Path;
use std::sync::Arc;

use crate::cli::args::{Commit, Init};
use crate::cli::deliver::{Delivery, Proposal, Work};
use crate::cli::preview;
use crate::cli::report::{Change, FileChange, Status};
use crate::cli::session::{self, Session};
use crate::cli::ui::{self, Ui};
use crate::error::{Error, Result};
use crate::files::{self, Files};
use crate::fleet::{Branch, Fleet};
use crate::git::{self, Base, Oid, Repo};
use crate::plan::Plan;
use crate::planners::init;
use crate::repo_url::RepoUrl;
use crate::request::{Inputs, Invocation};
use crate::settings::{Flags, Settings};
use crate::steps::{self, Merge};
use crate::{interrupt, text};

pub fn run(ui: &Ui, Init { dir, commit: options }: &Init) -> Result<()> {
    let url = options.validate()?;
    let folder = dir.as_deref().unwrap_or(Path::new("."));
    // An empty folder that is named is meant as the new fleet, even inside another repository.
    let is_empty = !files::occupied(folder) || git::is_half_made(folder);
    let is_new = is_empty && (dir.is_some() || folder.join(".git").exists());
    let repo = if is_new || !folder.is_dir() { None } else { Repo::discover(folder)? };
    let resumed = match &repo {
        Some(repo) if !options.dry_run => repo.resume()?,
        _ => None,
    };
    match repo {
        Some(repo) if resumed.is_none() && repo.has_commits()? => {
            session::enter(folder)?;
            propose(ui, options)
        }
        None if !is_empty => Err(Error::refused(
            "not-empty",
            format!("{} is not empty, and is no git repository", folder.display()),
        )
        .hint("name a new folder: incubate init fleet")),
        repo => create(ui, folder, repo, resumed, url.as_ref(), options),
    }
}

/// The first commits of a fleet: one that all env branches share, and each one's own.
pub(super) struct Foundation {
    pub shared: Plan,
    pub branches: Vec<(String, Vec<(String, Plan)>)>,
}

impl Foundation {
    pub fn plan(settings: &Settings, url: Option<&RepoUrl>) -> Result<Self> {
        let empty = Branch::read(&settings.layout, None, Files::empty())?;
        let own = |branch: &str| {
            Ok((
                branch.to_owned(),
                vec![("Add the AppProjects".to_owned(), init::projects(settings, &empty, branch)?)],
            ))
        };
        Ok(Self {
            shared: Plan::joined([init::chart(settings, &empty)?, init::config(settings, &empty, url)?])?,
            branches: settings.layout.envs.branches().into_iter().map(own).collect::<Result<_>>()?,
        })
    }

    /// Writes the commits and the branches, checks out the first, and returns each with its tip.
    pub fn write(&self, repo: &Repo, subject: Option<&str>) -> Result<Vec<(String, Oid)>> {
        let committer = repo.committer()?;
        let root = repo.commit(
            &committer,
            None,
            &self.shared.changes,
            &format!("{}\n", subject.unwrap_or("Start the fleet")),
        )?;
        let tip = |(_, commits): &(String, Vec<(String, Plan)>)| {
            let mut commits = commits.iter().filter(|(_, plan)| !plan.changes.is_empty());
            commits.try_fold(root, |parent, (subject, plan)| {
                repo.commit(&committer, Some(parent), &plan.changes, &format!("{subject}\n"))
            })
        };
        let tips = self.branches.iter().map(tip).collect::<Result<Vec<_>>>()?;
        let branches: Vec<_> = self.branches.iter().map(|(name, _)| name.clone()).zip(tips).collect();
        repo.start(&branches)?;
        Ok(branches)
    }
}

/// Makes a repository in `folder`, which is new or empty, and leaves it so if `fill` fails.
pub(super) fn in_new_repository<T>(folder: &Path, fill: impl FnOnce(&Repo) -> Result<T>) -> Result<T> {
    let _whole = interrupt::hold();
    let existed = folder.exists();
    let filled = Repo::create(folder).and_then(|repo| fill(&repo));
    if filled.is_err() {
        let _ = std::fs::remove_dir_all(if existed { folder.join(".git") } else { folder.to_owned() });
    }
    filled
}

fn create(
    ui: &Ui,
    folder: &Path,
    empty_repo: Option<Arc<Repo>>,
    resumed: Option<Vec<(String, Oid)>>,
    url: Option<&RepoUrl>,
    options: &Commit,
) -> Result<()> {
    if options.fetches() || options.branch.is_some() || options.base.is_some() || options.remote.is_some() {
        return Err(Error::usage("usage", "a new fleet has no review branch and no remote yet")
            .hint("leave out --branch, --base, --remote, --fetch, --push and --pr"));
    }
    let settings = Settings::load(session::given_settings(ui)?, Flags::default())?;
    let foundation = Foundation::plan(&settings, url)?;
    let write = |repo: &Repo| foundation.write(repo, options.message.as_deref());
    let tips = match (resumed, &empty_repo) {
        _ if options.dry_run => Vec::new(),
        (Some(tips), _) => tips,
        (None, Some(repo)) => write(repo)?,
        (None, None) => in_new_repository(folder, write)?,
    };
    let mut all_files = indexmap::IndexSet::new();
    for (index, (branch, commits)) in foundation.branches.iter().enumerate() {
        let changes =
            foundation.shared.changes.iter().chain(commits.iter().flat_map(|(_, plan)| &plan.changes));
        all_files.extend(changes.clone().map(|change| change.path.as_str()));
        ui.report().changes.push(Change {
            branch: Some(branch.clone()),
            commit: tips.get(index).map(|(_, tip)| tip.to_string()),
            files: changes.map(|change| FileChange::new(change.path.as_str(), false, true)).collect(),
            ..Change::new(if options.dry_run { Status::Planned } else { Status::Created }, branch)
        });
    }
    let branches = text::list(settings.layout.envs.branches());
    ui.done(&format!(
        "{} a fleet in {}, with the branches {branches}.",
        if options.dry_run { "Dry run: this would create" } else { "Created" },
        folder.display()
    ));
    ui::write_stderr(&preview::files(
        &all_files.iter().map(|path| FileChange::new(path, false, true)).collect::<Vec<_>>(),
    ));
    if !options.dry_run {
        let has_remote =
            empty_repo.is_some_and(|repo| repo.remote(None).is_ok_and(|remote| remote.is_some()));
        let remote_to_add = (!has_remote).then(|| url.map_or("URL", RepoUrl::as_str));
        ui::write_stderr(&preview::steps(&steps::init::for_new_fleet(folder, remote_to_add)));
    }
    Ok(())
}

fn propose(ui: &Ui, options: &Commit) -> Result<()> {
    let session = Session::to_commit(ui, options)?;
    let settings = &session.settings;
    session.fetch(options, &[], &["init/".to_owned()])?;
    let env_branches = settings.layout.envs.branches();
    options.require_one_base(&env_branches)?;
    let (bases, unborn) = bases(ui, &session, options)?;
    let ground = session.ground_on(bases)?;

    let mut proposals = Vec::new();
    for (base, branch) in ground.bases.iter().zip(&ground.fleet.branches) {
        let wants_config = base.branch == env_branches[0] && settings.team.is_none();
        let chart =
            settings.layout.app_list.suits_built_in_templates().then(|| init::chart(settings, branch));
        let config = wants_config.then(|| init::config(settings, branch, session.given_url.as_ref()));
        let plan = Plan::joined(
            chart
                .into_iter()
                .chain([init::projects(settings, branch, &base.branch)])
                .chain(config)
                .collect::<Result<Vec<_>>>()?,
        )?;
        let content = plan.changes.iter().map(|change| {
            format!(
                "{}\n{}",
                change.path.as_str(),
                change.file.as_ref().and_then(|file| file.text()).unwrap_or_default()
            )
        });
        let name = options
            .branch
            .clone()
            .unwrap_or_else(|| format!("init/{}-{}", base.branch, git::digest(&content.collect::<String>())));
        // The branch's name stands for its content, whichever flags gave that.
        let requests = vec![Invocation::new(vec!["init".to_owned()], &Inputs::default(), None)];
        let work = match plan.changes.first() {
            None => Work::Exists(format!("{} lacks nothing.", base.source)),
            Some(first) => session
                .history(base)
                .pending_exactly(&name, Some(first.path.as_str()), &requests)?
                .map_or(Work::New(plan), Work::Pending),
        };
        proposals.push(Proposal {
            base,
            branch: name,
            subject: format!("Add what {} lacks for onboarding", base.branch),
            requests,
            clusters: Vec::new(),
            work,
        });
    }
    let steps =
        |merge: &Merge<'_>, _: &Fleet, _: &Proposal<'_>| Ok(steps::init::for_proposal(merge, &unborn));
    Delivery { ui, session: &session, ground: &ground, options, consent: None, steps: &steps }.run(proposals)
}

/// The env branches, and the names of those that do not exist yet and would start from the default branch.
fn bases(ui: &Ui, session: &Session, options: &Commit) -> Result<(Vec<Base>, Vec<String>)> {
    let (repo, env_branches) = (&session.repo, session.settings.layout.envs.branches());
    if options.base.is_some() {
        return Ok((session.ground(ui, options, &env_branches)?.bases, Vec::new()));
    }
    let (mut bases, mut unborn) = (session.bases()?, Vec::new());
    let missing: Vec<_> =
        env_branches.into_iter().filter(|branch| bases.iter().all(|base| base.branch != *branch)).collect();
    let on_head =
        || repo.head_branch().map_or(Ok(None), |branch| repo.base(session.remote.as_ref(), &branch));
    let default =
        session::default_base(repo, session.remote.as_ref())?.map_or_else(on_head, |base| Ok(Some(base)))?;
    // A branch cut from one with clusters would carry them onto the wrong branch.
    let start = default
        .filter(|base| session.branch_at(None, base.commit).is_ok_and(|branch| branch.clusters.is_empty()));
    for branch in missing {
        match &start {
            Some(start) => {
                bases.push(Base { branch: branch.to_owned(), ..start.clone() });
                unborn.push(branch.to_owned());
            }
            None => {
                let fetch = session
                    .remote
                    .as_ref()
                    .map(|remote| format!("fetch it with `{}`, or ", remote.fetch_command(branch)))
                    .unwrap_or_default();
                let create = format!(
                    "git branch {} \"$(git commit-tree \"$(git mktree </dev/null)\" -m 'Start an env branch')\"",
                    text::shell_word(branch)
                );
                ui.warn(&format!(
                    "there is no branch {branch}: {fetch}create it empty, and run `incubate init` again"
                ));
                ui.say(&format!("  {create}"));
            }
        }
    }
    Ok((bases, unborn))
}
