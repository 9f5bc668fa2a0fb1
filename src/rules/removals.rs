//! What a change takes away, and what Argo CD deletes because of it.

use rayon::prelude::*;

use super::Rule;
use super::engine::on_branch;
use crate::argo::{Fate, Removal};
use crate::error::Result;
use crate::finding::{Finding, Place};
use crate::fleet::{AppOfApps, Branch, Child, Cluster, Fleet};
use crate::text;

pub const CLUSTER: Rule = Rule::warning("cluster-removed");
pub const APP: Rule = Rule::warning("app-removed");

/// Compares one branch of the fleet before and after a change. With `render`, Helm says what the children are.
pub fn check(
    (before, old): (&Fleet, &Branch),
    (after, new): (&Fleet, &Branch),
    render: bool,
) -> Result<Vec<Finding>> {
    let contents = |branch: &Branch, paths: Vec<String>| {
        paths.into_iter().map(|path| (branch.files.skim(&path), path)).collect::<Vec<_>>()
    };
    let chart = |branch: &Branch| {
        contents(branch, branch.files.below(&after.layout().app_list.chart).unwrap_or_default())
    };
    let is_same_chart = chart(old) == chart(new);
    let inputs = |cluster: &Cluster<'_>| {
        let further = cluster.parent().map(|parent| cluster.value_paths_of(&parent));
        let own = cluster.paths.files().cloned();
        contents(cluster.branch, own.chain(further.into_iter().flatten()).collect())
    };
    let compare = |was: Cluster<'_>| {
        let is = after.clusters_of(new).find(|cluster| cluster.id() == was.id());
        if is_same_chart && is.is_some_and(|is| inputs(&is) == inputs(&was)) {
            return Ok(Vec::new());
        }
        let is = is.map(|is| AppOfApps::with_children(is, render)).transpose()?;
        Ok(removed(&AppOfApps::with_children(was, render)?, is.as_ref()))
    };
    let found: Vec<_> =
        before.clusters_of(old).collect::<Vec<_>>().into_par_iter().map(compare).collect::<Result<_>>()?;
    Ok(on_branch(new, found.concat()))
}

fn removed(was: &AppOfApps<'_>, is: Option<&AppOfApps<'_>>) -> Vec<Finding> {
    let new_name = is.and_then(AppOfApps::parent_name);
    let Some(is) = is.filter(|_| new_name == was.parent_name() || !was.has_parent()) else {
        let children = text::short_list(
            was.children
                .iter()
                .filter(|child| child.fate(Removal::Cascade) == Fate::Destroyed)
                .map(Child::label),
            8,
        );
        let fate = if children.is_empty() {
            String::new()
        } else {
            format!("; deleting that destroys the workloads of {children}")
        };
        let message = match (was.parent_name(), new_name) {
            (Some(old), Some(new)) => {
                format!("{old} is renamed to {new}, and the old Application stays in Argo CD{fate}")
            }
            (Some(old), None) => {
                format!("{old} is removed from git, and stays in Argo CD, unable to render{fate}")
            }
            (None, _) => format!(
                "the values of {} are removed, and what they rendered stays in Argo CD{fate}",
                was.id()
            ),
        };
        let command = text::shell(
            ["incubate", "remove", "--dry-run"].map(str::to_owned).into_iter().chain(was.id().flags()),
        );
        // The old line is gone, so it is neither shown nor able to silence this.
        let place = Place { excerpt: None, ..was.place() };
        return vec![
            CLUSTER.at(place, message).hint(format!("before the merge, follow the steps of `{command}`")),
        ];
    };
    let Some(values) = &is.values else { return Vec::new() };
    let place = values.children().map_or_else(|| values.top(), |(key, _)| values.place(key));
    let finding = |child: &Child| {
        let message = format!("{} is removed or renamed: {}", child.label(), consequence(child));
        APP.at(place.clone(), message)
            .hint("to keep the workloads, strip the child's finalizer before the parent prunes it")
    };
    was.children_lost_in(is).iter().map(finding).collect()
}

/// What follows when `child` is no longer rendered.
fn consequence(child: &Child) -> String {
    let namespace = child
        .namespace
        .as_ref()
        .map_or_else(String::new, |namespace| format!(" in the namespace {namespace}"));
    match child.fate(Removal::Pruning) {
        Fate::Protected => "it is protected, so Argo CD leaves it and its workloads".to_owned(),
        Fate::Destroyed => format!("once the parent prunes it, Argo CD deletes its workloads{namespace}"),
        Fate::Orphaned => "once the parent prunes it, its workloads stay, unmanaged".to_owned(),
    }
}
