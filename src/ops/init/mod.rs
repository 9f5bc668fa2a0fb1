//! `incubate init`: a new fleet, or review branches with what an existing repository lacks.

mod foundation;
mod proposals;

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::outcome::Status;
use super::ui::enter;
use super::{
    BranchChange, CommitOptions, Context, Event, FleetRepo, Network, Outcome, find_settings, naming,
};
use crate::error::{Error, Result};
use crate::files::{self, Action, FileChange, FolderLock};
use crate::git::{self, NewBranch, Repo};
use crate::repo_url::RepoUrl;
use crate::{steps, text};

pub(super) use foundation::{FirstCommits, Foundation};

/// Where the first commits go.
enum Target {
    NewFolder,
    EmptyRepository(Arc<Repo>),
    /// A run that was killed had written these branches.
    Resumed(Arc<Repo>, Vec<NewBranch>),
}

pub fn run(
    context: Context<'_>,
    named: Option<&Path>,
    like: Option<&str>,
    options: CommitOptions,
) -> Result<Outcome> {
    options.validate()?;
    let folder = named.unwrap_or(Path::new("."));
    let lock = (!options.dry_run).then(|| FolderLock::take(folder));
    // An empty folder that is named is meant as the new fleet, even inside another repository.
    let is_empty = !files::occupied(folder) || git::is_half_made(folder);
    let is_new = is_empty && (named.is_some() || folder.join(".git").exists());
    let found = if is_new || !folder.is_dir() {
        None
    } else {
        Repo::discover(folder)?
    };

    if like.is_some()
        && !found
            .as_ref()
            .map_or(Ok(false), |git| git::has_commits(git))?
    {
        return Err(
            Error::usage("usage", "--like names a cluster, and a new fleet has none")
                .hint("leave it out, or run this in your fleet's repository"),
        );
    }
    let Some(git) = found else {
        if is_empty {
            return create(context, folder, Target::NewFolder, &options);
        }
        let message = format!(
            "{} is not empty, and is no git repository",
            folder.display()
        );
        return Err(
            Error::refused("not-empty", message).hint("name a new folder: incubate init fleet")
        );
    };
    if !options.dry_run
        && let Some(tips) = git::resume(&git)?
    {
        return create(context, folder, Target::Resumed(git, tips), &options);
    }
    if !git::has_commits(&git)? {
        return create(context, folder, Target::EmptyRepository(git), &options);
    }
    drop(lock);
    enter(folder)?;
    let mut repo = FleetRepo::open(context, options)?;
    if let Some(like) = like {
        repo.settings = naming::settings_with(&repo, like)?;
    }
    proposals::run(&repo)
}

fn create(
    context: Context<'_>,
    folder: &Path,
    target: Target,
    options: &CommitOptions,
) -> Result<Outcome> {
    require_no_review_flags(options)?;
    let url = options.repo_url.as_ref();
    let settings = find_settings::load(find_settings::given(context)?, url)?;
    let foundation = Foundation::plan(&settings, url)?;
    let write = |git: &Repo| foundation.write(git, options.message.as_deref());
    let tips = match &target {
        _ if options.dry_run => Vec::new(),
        Target::NewFolder => git::create(folder, write)?,
        Target::EmptyRepository(git) => write(git)?,
        Target::Resumed(_, tips) => tips.clone(),
    };

    let status = if options.dry_run {
        Status::Planned
    } else {
        Status::Created
    };
    let changes = first_changes(&foundation, &tips, status);
    let verb = if options.dry_run {
        "Dry run: this would create"
    } else {
        "Created"
    };
    let branches = text::list(settings.layout.envs.branches());
    context.ui.done(&format!(
        "{verb} a fleet in {}, with the branches {branches}.",
        folder.display()
    ));
    let files = changes.iter().flat_map(|change| &change.files);
    let files = files.unique_by(|file| &file.path).cloned().collect_vec();
    context.ui.show(Event::Files(&files));
    if !options.dry_run {
        let has_remote = match &target {
            Target::NewFolder => false,
            Target::EmptyRepository(git) | Target::Resumed(git, _) => {
                matches!(git::remote(git, None), Ok(Some(_)))
            }
        };
        let remote_to_add = (!has_remote).then(|| url.map_or("URL", RepoUrl::as_str));
        context.ui.show(Event::Steps(&steps::init::for_new_fleet(
            folder,
            remote_to_add,
        )));
    }
    Ok(Outcome {
        changes,
        failure: None,
    })
}

fn require_no_review_flags(options: &CommitOptions) -> Result<()> {
    if options.network > Network::Offline
        || options.branch.is_some()
        || options.base.is_some()
        || options.remote.is_some()
    {
        return Err(Error::usage(
            "usage",
            "a new fleet has no review branch and no remote yet",
        )
        .hint("leave out --branch, --base, --remote, --fetch, --push and --pr"));
    }
    Ok(())
}

/// What each branch of a new fleet starts with. In a dry run there are no `tips`.
fn first_changes(foundation: &Foundation, tips: &[NewBranch], status: Status) -> Vec<BranchChange> {
    let change = |(index, first): (usize, &FirstCommits)| {
        let plans = [&foundation.shared]
            .into_iter()
            .chain(first.plans.iter().map(|(_, plan)| plan));
        let changes = plans.flat_map(|plan| &plan.changes);
        BranchChange {
            branch: Some(first.branch.clone()),
            commit: tips.get(index).map(|branch| branch.tip.to_string()),
            files: changes
                .map(|change| FileChange::new(change.path.as_str(), Action::Create))
                .collect(),
            ..BranchChange::new(status, &first.branch)
        }
    };
    foundation.branches.iter().enumerate().map(change).collect()
}
