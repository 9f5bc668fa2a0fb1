//! Where the settings come from.

use std::sync::Arc;

use super::Context;
use crate::error::{Error, Result};
use crate::files::Files;
use crate::git::{Remote, Repo};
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
    let Some(base) = git.default_base(remote)? else {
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
