//! The envs of the clusters that were found, and the branch of each.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::clusters::Clusters;
use super::tree::Member;
use crate::layout::words::WORDS;
use crate::{names, path};

#[derive(Default)]
pub struct EnvNames {
    /// The branch of each env. A fleet without envs has none.
    pub branches: BTreeMap<String, String>,
    /// Whether they are folders, and not only parts of the clusters' names.
    pub are_folders: bool,
}

impl EnvNames {
    /// `found` has the clusters of each branch, the default branch first.
    pub fn of(found: &[(&str, &Clusters)]) -> Self {
        let all: BTreeSet<_> = found
            .iter()
            .flat_map(|(_, clusters)| clusters.names())
            .collect();
        let members = || {
            let with_branch = found.iter().flat_map(|(branch, clusters)| {
                clusters.members.iter().map(move |member| (member, *branch))
            });
            with_branch.unique_by(|(member, _)| &member.path)
        };
        let by_folder =
            members().map(|(member, branch)| Some((stage_above(member, &all)?, branch)));
        // Only an env can tell two clusters of one name apart, so then each group is one.
        let grouped = || members().filter(|(member, _)| member.group.is_some());
        let in_groups = grouped()
            .map(|(member, _)| (&member.name, &member.group))
            .unique();
        let has_namesakes = !in_groups.map(|(name, _)| name).all_unique();
        let by_group = grouped().map(|(member, branch)| {
            let group = member.group.as_deref()?;
            (has_namesakes && names::is_label(&group.to_lowercase())).then_some((group, branch))
        });
        let named = found.iter().flat_map(|(branch, clusters)| {
            clusters
                .names()
                .into_iter()
                .map(move |name| (name, *branch))
        });
        let by_name = named.unique_by(|(name, _)| *name).map(|(name, branch)| {
            Some((
                WORDS.stages.part_of(name).filter(|env| *env != name)?,
                branch,
            ))
        });
        let by_branch = found
            .iter()
            .map(|(branch, _)| (names::slug(path::file_name(branch)), (*branch).to_owned()));
        if let Some(branches) = several(by_folder).or_else(|| several(by_group)) {
            return Self {
                branches,
                are_folders: true,
            };
        }
        let by_name = several(by_name).filter(|envs| envs.len() < all.len() || found.len() > 1);
        Self {
            branches: by_name.unwrap_or_else(|| by_branch.filter(|_| found.len() > 1).collect()),
            are_folders: false,
        }
    }

    pub fn has(&self, folder: &str) -> bool {
        self.branches.contains_key(&folder.to_lowercase())
    }
}

/// The envs with their branches, if every cluster has one, they are several, and each is on one branch.
fn several<'a>(
    of_clusters: impl Iterator<Item = Option<(&'a str, &'a str)>>,
) -> Option<BTreeMap<String, String>> {
    let pairs: BTreeSet<_> = of_clusters.collect::<Option<_>>()?;
    let owned = pairs
        .iter()
        .map(|(env, branch)| (env.to_lowercase(), (*branch).to_owned()));
    Some(owned.collect::<BTreeMap<_, _>>())
        .filter(|envs| envs.len() > 1 && envs.len() == pairs.len())
}

/// The folder such as `prod` that `member` is in, one or two levels up.
fn stage_above<'m>(member: &'m Member, clusters: &BTreeSet<&str>) -> Option<&'m str> {
    let mut folders = path::folder(&member.path).rsplit('/').take(2);
    folders.find(|folder| {
        WORDS.stages.has(folder) && names::is_label(folder) && !clusters.contains(folder)
    })
}
