//! After `init`.

use std::path::Path;

use super::Step;
use super::merge::Merge;
use super::programs::git;
use crate::git::Base;
use crate::shell::Command;

/// For a review branch whose env branch may not exist yet.
pub fn for_proposal(merge: &Merge<'_>, unborn: &[String]) -> Vec<Step> {
    let Base { branch, commit, .. } = merge.base;
    let mut steps = merge.steps();
    if unborn.contains(branch) {
        let create = match merge.remote {
            Some(remote) => git(&[
                "push",
                &remote.name,
                &format!("{commit}:refs/heads/{branch}"),
            ]),
            None => git(&["branch", branch, &commit.to_string()]),
        };
        let title = format!("Create {branch}, unless it exists and this clone merely lacks it.");
        steps.insert(0, Step::new("branch", title, [create]));
    }
    steps
}

/// `remote_to_add` is its URL, or a placeholder, where the repository has no remote yet.
pub fn for_new_fleet(folder: &Path, remote_to_add: Option<&str>) -> Vec<Step> {
    let mut push = Vec::new();
    if folder != Path::new(".") {
        push.push(Command::new([
            "cd",
            &std::path::absolute(folder)
                .unwrap_or_default()
                .to_string_lossy(),
        ]));
    }
    push.extend(remote_to_add.map(|url| git(&["remote", "add", "origin", url])));
    push.push(git(&["push", "--all", "origin"]));
    vec![
        Step::new("push", "Push it to where Argo CD reads it.", push),
        Step::new(
            "add",
            "Onboard the first cluster.",
            [Command::new(["incubate", "add"])],
        ),
    ]
}
