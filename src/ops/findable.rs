//! Sees to it that `list` finds a new cluster, and the others as before. Where that takes settings, they go
//! into the same commit.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{FleetRepo, find_settings};
use crate::error::{Error, Result};
use crate::fleet::{Branch, Fleet};
use crate::layout::infer;
use crate::plan::Plan;
use crate::settings::{self, Settings};
use crate::{path, planners, text};

/// `plan`, which adds clusters to `branch`, with the settings that they need.
pub fn with_settings(
    repo: &FleetRepo<'_>,
    fleet: &Fleet,
    branch: &Branch,
    plan: Plan,
) -> Result<Plan> {
    let (settings, file) = (
        &repo.settings,
        path::join(settings::FOLDER, settings::CONFIG),
    );
    let names = text::short_list(plan.clusters.iter().map(|id| &id.name), 3);
    let mut more = Plan::default();
    if let Some([stored, edited]) = settings.edit() {
        if *branch.index.text(&file) != *stored {
            let message = format!(
                "the settings would not find {names} in that folder, and they are not this branch's {file}"
            );
            return Err(Error::refused("cannot-edit", message)
                .hint("add the folder to their `paths` or `envs` first"));
        }
        more.rewrite(&branch.files, &file, edited)?;
        more.notes.push(format!("Added the new folder to {file}."));
    } else if settings.inferred_text().is_some() && !is_inferred_alike(repo, fleet, branch, &plan)?
    {
        more = planners::init::inferred_settings(settings, branch)?;
        more.notes = vec![format!(
            "{file} is committed too. Without it, `list` would miss {names}, or change the other clusters \
             or their envs."
        )];
    } else {
        return Ok(plan);
    }
    plan.followed_by(more)
}

/// Whether inference, with no example, reads the fleet after `plan` as the layout of this run does.
fn is_inferred_alike(
    repo: &FleetRepo<'_>,
    fleet: &Fleet,
    branch: &Branch,
    plan: &Plan,
) -> Result<bool> {
    let (git, remote) = (&repo.git, repo.remote.as_ref());
    let Some(first) = find_settings::base_to_infer_from(git, remote)? else {
        return Ok(true);
    };
    let mut trees = find_settings::trees_from(first, git, &repo.commits, remote)?;
    // A new cluster makes no env of a branch that was none, and a clone may have hundreds of those.
    let default = trees[0].name.clone();
    trees.retain(|tree| tree.name == default || fleet.branch(&tree.name).is_some());
    for tree in trees
        .iter_mut()
        .filter(|tree| Some(&tree.name) == branch.name.as_ref())
    {
        tree.index = branch.index.with(&plan.changes)?;
    }
    // Its reasons are those of the first inference, which `--verbose` has shown.
    let level = log::max_level();
    log::set_max_level(log::LevelFilter::Off);
    let inference = infer::infer(&trees[0], &trees[1..], None);
    log::set_max_level(level);
    let inference = inference?;
    if inference.settings.as_deref() == repo.settings.inferred_text() {
        return Ok(true);
    }
    let unasked = repo.settings.with_inferred(inference)?;
    for tree in trees
        .iter()
        .filter(|tree| fleet.branch(&tree.name).is_some())
    {
        if clusters_in(tree, &unasked)? != clusters_in(tree, &repo.settings)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The name, the env, its branch and the paths of each cluster.
fn clusters_in(tree: &infer::BranchTree, settings: &Settings) -> Result<BTreeSet<Vec<String>>> {
    let branch = Branch::read(&settings.layout, Some(&tree.name), tree.index.clone())?;
    let clusters = branch
        .clusters
        .iter()
        .filter(|cluster| settings.layout.skeleton() != Some(&cluster.id.name));
    let described = clusters.map(|cluster| {
        let (id, places) = (&cluster.id, branch.owners.places_of(&cluster.id));
        let paths = places
            .iter()
            .map(|place| &place.path)
            .sorted()
            .chain(&cluster.values);
        [&id.name, &id.env.name, &id.env.branch]
            .into_iter()
            .chain(paths)
            .cloned()
            .collect()
    });
    Ok(described.collect())
}
