//! One branch, before and after a change.

use std::collections::HashSet;

use itertools::Itertools;

use crate::argo::{Build, ChangedFiles, Deployment, Input};
use crate::error::{Error, Result};
use crate::fleet::{Branch, BranchGraph, Fleet};
use crate::layout::ClusterId;
use crate::path;
use crate::plan::Plan;

/// Nothing is walked until it is asked for, and then each part of the graph once.
pub struct Impact<'a> {
    pub before: BranchGraph<'a>,
    pub after: BranchGraph<'a>,
    /// The files that are added, edited or deleted.
    pub changed: Vec<String>,
    reach: ChangedFiles,
    /// The clusters that a command means to change, as the fleet knows them. There are none where
    /// somebody else has made the change.
    pub subjects: Vec<ClusterId>,
    /// The most that may be built.
    pub build: Build,
}

impl<'a> Impact<'a> {
    /// The impact of any change. Each side is a fleet, and a branch of it.
    pub fn between(
        before: (&'a Fleet, &'a Branch),
        after: (&'a Fleet, &'a Branch),
        build: Build,
    ) -> Result<Self> {
        let ((_, old), (_, new)) = (before, after);
        let changed = new.checkout.files.changed_since(&old.checkout.files)?;
        let owner = |file: &String| {
            let owner = new.owners.of(file).or(old.owners.of(file))?;
            (!new.owners.is_for_app_list(file) && !old.owners.is_for_app_list(file))
                .then(|| owner.id.clone())
        };
        let deployed = changed.iter().filter(|file| !path::is_prose(file));
        // A change to a shared file may reach every cluster.
        let after = match deployed.map(owner).collect::<Option<HashSet<_>>>() {
            Some(mut clusters) => {
                clusters.extend(changed.iter().flat_map(|file| with_same_file(new, file)));
                BranchGraph::around_change(after.0, [new, old], clusters, changed.clone())
            }
            None => BranchGraph::whole(after.0, new),
        };
        Ok(Self {
            before: after.of_version(before.0, old),
            after,
            reach: ChangedFiles::new(&changed),
            changed,
            subjects: Vec::new(),
            build,
        })
    }

    /// The impact of `plan` on the env branch called `branch`. `after` has the plan's changes.
    pub fn of_plan(
        before: &'a Fleet,
        after: &'a Fleet,
        branch: &str,
        plan: &Plan,
        build: Build,
    ) -> Result<Self> {
        let (old, new) = (env_branch(before, branch)?, env_branch(after, branch)?);
        let subjects = plan
            .clusters
            .iter()
            .map(|id| after.as_found(id).clone())
            .collect_vec();
        let changes = plan.changes.iter().chain(&plan.awaited);
        let changed = changes
            .map(|change| change.path.as_str().to_owned())
            .collect_vec();
        let in_focus = subjects.iter().chain(&plan.siblings).cloned().collect();
        let before = BranchGraph::around_change(before, [old, new], in_focus, changed.clone());
        Ok(Self {
            after: before.of_version(after, new),
            before,
            reach: ChangedFiles::new(&changed),
            changed,
            subjects,
            build,
        })
    }

    /// The impact of a review branch that adds to `clusters`. `after` has that branch's files in
    /// place of those of the env branch called `branch`.
    pub fn of_review(
        before: &'a Fleet,
        after: &'a Fleet,
        branch: &str,
        clusters: &[ClusterId],
        build: Build,
    ) -> Result<Self> {
        let subjects = clusters
            .iter()
            .map(|id| after.as_found(id).clone())
            .collect_vec();
        let in_focus = subjects.iter().cloned().collect();
        let after = BranchGraph::around(after, env_branch(after, branch)?, in_focus);
        Ok(Self {
            before: after.of_version(before, env_branch(before, branch)?),
            after,
            changed: Vec::new(),
            reach: ChangedFiles::default(),
            subjects,
            build,
        })
    }

    /// Whether `deployment` is written in a changed file, or reads one.
    pub fn touches(&self, deployment: &Deployment) -> bool {
        deployment.depends_on_any(&self.reach)
    }

    /// Whether `deployment` reads a changed file. A folder that it only searches does not count.
    pub fn changes_input_of(&self, deployment: &Deployment) -> bool {
        let mut inputs = deployment.inputs.iter();
        inputs.any(|input| !matches!(input, Input::Listing(_)) && self.reach.reach(input))
    }

    pub fn is_subject(&self, id: &ClusterId) -> bool {
        self.subjects.contains(id)
    }

    /// How much is built to learn which Applications there are.
    pub fn build_for_applications(&self) -> Build {
        self.build.min(Build::Applications)
    }
}

/// A few other clusters that have their own version of `file`. Whether theirs is read tells whether a
/// reader may be assumed for it.
fn with_same_file(branch: &Branch, file: &str) -> Vec<ClusterId> {
    const WITNESSES: usize = 2;
    let Some((owner, place)) = branch.owners.place_of(file) else {
        return Vec::new();
    };
    let others = branch
        .clusters
        .iter()
        .map(|cluster| &cluster.id)
        .filter(|id| **id != owner.id);
    let has_it = |id: &&ClusterId| {
        let inside = file[place.path.len()..].replace(&owner.id.name, &id.name);
        branch.files.has_file(&(place.path_for(id) + &inside))
    };
    others.filter(has_it).take(WITNESSES).cloned().collect()
}

fn env_branch<'a>(fleet: &'a Fleet, name: &str) -> Result<&'a Branch> {
    let missing = || {
        Error::refused("no-base", format!("this clone has no branch {name}"))
            .hint("fetch it with --fetch")
    };
    fleet.branch(name).ok_or_else(missing)
}
