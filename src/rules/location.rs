//! A cluster's files are in the right folder, on the right branch.

use super::Rule;
use crate::finding::Finding;
use crate::fleet::AppOfApps;
use crate::path;

pub const FOLDER: Rule = Rule::error("incubator-location");
pub const BRANCH: Rule = Rule::error("wrong-branch");

pub fn check(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let (id, layout) = (cluster.id(), cluster.layout());
    if let Some(branch) = cluster.branch.name.as_ref().filter(|_| !cluster.is_on_own_branch()) {
        let finding = BRANCH.at(cluster.place(), format!("the files of {id} are on {branch}"));
        found.push(
            finding
                .expected(&id.env.branch)
                .hint(format!("Argo CD reads {} from that branch; move them there", id.env.name)),
        );
    }
    let Some(file) = cluster.paths.parent.as_ref().filter(|_| layout.has_incubators()) else { return };
    let finding = |message: String| FOLDER.at(cluster.place(), message);
    found.push(match layout.parent_path(id) {
        _ if !id.env.kinds.contains(&id.kind) => {
            finding(format!("{} has no clusters of kind {}", id.env.name, id.kind))
                .hint("`kinds` in the settings allows it")
        }
        None => {
            finding(format!("{} has no incubators, only values files", id.env.name)).hint("delete this file")
        }
        Some(expected) if path::without_yaml(&expected) == path::without_yaml(file) => return,
        Some(expected) => finding(format!("this is not where the incubator of {id} belongs"))
            .expected(expected)
            .hint("move the file, or correct its valueFiles if the env is wrong"),
    });
}
