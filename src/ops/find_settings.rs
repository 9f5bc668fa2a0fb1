//! Where the settings come from.

use std::sync::Arc;

use itertools::Itertools;

use super::Context;
use crate::error::{Error, Result};
use crate::files::Files;
use crate::git::{self, Base, Remote, Repo};
use crate::index::Commits;
use crate::layout;
use crate::layout::infer::{self, BranchTree};
use crate::repo_url::RepoUrl;
use crate::rules;
use crate::settings::{self, Flags, Layer, Settings};

/// `--config`, else the work tree, else the default branch.
pub fn find(
    context: Context<'_>,
    git: &Arc<Repo>,
    remote: Option<&Remote>,
) -> Result<Option<Layer>> {
    if context.config.is_some() {
        return given(context);
    }
    match git.work_tree() {
        Some(root) => in_tree(Files::on_disk(root), git, remote),
        None => on_default_branch(git, remote),
    }
}

/// Those of `files`, else those of the default branch.
pub fn in_tree(files: Files, git: &Arc<Repo>, remote: Option<&Remote>) -> Result<Option<Layer>> {
    match Layer::find(files, settings::FOLDER, settings::FOLDER)? {
        Some(layer) => Ok(Some(layer)),
        None => on_default_branch(git, remote),
    }
}

/// The settings that `--config` names.
pub fn given(context: Context<'_>) -> Result<Option<Layer>> {
    let Some(folder) = context.config else {
        return Ok(None);
    };
    let shown = folder.display().to_string();
    if folder.is_dir()
        && let Some(layer) = Layer::find(Files::on_disk(folder), "", &shown)?
    {
        return Ok(Some(layer));
    }
    Err(Error::usage(
        "no-settings",
        format!("--config {shown}: that is no folder with settings in it"),
    )
    .hint("give the folder that holds config.yaml, templates/ or catalog/"))
}

fn on_default_branch(git: &Arc<Repo>, remote: Option<&Remote>) -> Result<Option<Layer>> {
    let Some(base) = git::default_base(git, remote)? else {
        return Ok(None);
    };
    let shown = format!("{}:{}", base.source, settings::FOLDER);
    Layer::find(
        Files::of_commit(git, base.commit)?,
        settings::FOLDER,
        &shown,
    )
}

pub fn load(layer: Option<Layer>, repo_url: Option<&RepoUrl>) -> Result<Arc<Settings>> {
    let settings = Settings::load(
        layer,
        Flags {
            repo_url: repo_url.cloned(),
        },
    )?;
    rules::require_known_names(&settings)?;
    Ok(Arc::new(settings))
}

/// The settings of `layer`, with their own layout. If they describe none: the convention, where the
/// repository uses it; else what can be inferred; else the convention again. `example` is the name
/// or a path of one cluster.
pub fn with_layout(
    layer: Option<Layer>,
    git: &Arc<Repo>,
    commits: &Commits,
    remote: Option<&Remote>,
    repo_url: Option<&RepoUrl>,
    example: Option<&str>,
) -> Result<Arc<Settings>> {
    let settings = load(layer, repo_url)?;
    if settings.describe_layout() {
        return Ok(settings);
    }
    let (layout, convention) = (&settings.layout, settings.clone());
    if git
        .work_tree()
        .is_some_and(|top| top.join(&layout.app_list.chart).exists())
    {
        return Ok(convention);
    }
    let Some(base) = base_to_infer_from(git, remote)? else {
        return Ok(convention);
    };
    let of_envs: Vec<_> = layout
        .envs
        .branches()
        .into_iter()
        .filter_map(|branch| git::base(git, remote, branch).transpose())
        .try_collect()?;
    for commit in of_envs
        .iter()
        .chain([&base])
        .map(|base| base.commit)
        .chain(git::revision(git, "HEAD"))
        .unique()
    {
        if layout::is_used_in(layout, &commits.at(commit)?) {
            return Ok(convention);
        }
    }
    let trees = trees_from(base, git, commits, remote)?;
    settings
        .with_inferred(infer::infer(&trees[0], &trees[1..], example)?)
        .map(Arc::new)
}

/// The default branch, else whatever is checked out.
pub fn base_to_infer_from(git: &Repo, remote: Option<&Remote>) -> Result<Option<Base>> {
    let head = git::head_branch(git)
        .and_then(|head| git::base(git, remote, &head).transpose())
        .transpose()?;
    let detached = || {
        Some(Base {
            branch: "main".to_owned(),
            source: "HEAD".to_owned(),
            commit: git::revision(git, "HEAD").ok()?,
        })
    };
    Ok(git::default_base(git, remote)?.or(head).or_else(detached))
}

/// What inference reads: `first`, and then each other branch that may be an env's.
pub fn trees_from(
    first: Base,
    git: &Repo,
    commits: &Commits,
    remote: Option<&Remote>,
) -> Result<Vec<BranchTree>> {
    let names = git::branch_names(git, remote, "")?;
    let others = names
        .iter()
        .filter(|name| **name != first.branch && BranchTree::is_eligible(name));
    let others = others
        .filter_map(|name| git::base(git, remote, name).ok()?)
        .collect_vec();
    let tree = |base: Base| {
        Ok(BranchTree {
            index: commits.at(base.commit)?,
            name: base.branch,
        })
    };
    // A partial clone may lack another branch's tree, which must not stop the work on this one.
    let others = others.into_iter().map(tree).filter(Result::is_ok);
    [tree(first)].into_iter().chain(others).collect()
}
