//! A cluster's files are in the right folder, on the right branch.

use crate::finding::{Finding, Severity};
use crate::fleet::AppOfApps;
use crate::path;
use crate::rules::Rule;
use crate::rules::rule::Scope;

pub static FOLDER: Rule = Rule {
    name: "incubator-location",
    severity: Severity::Error,
    scopes: &[Scope::Cluster(folder)],
    explanation: "The incubator is in the wrong folder for its env and kind, or its env has no \
        incubators.",
};

fn folder(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let (id, layout) = (cluster.id(), cluster.layout());
    let Some(file) = &cluster.paths().parent else {
        return;
    };
    if !layout.has_incubators() {
        return;
    }
    let finding = |message: String| FOLDER.at(cluster.place(), message);
    found.push(match layout.parent_path(id) {
        _ if !id.env.kinds.contains(&id.kind) => finding(format!(
            "{} has no clusters of kind {}",
            id.env.name, id.kind
        ))
        .hint("`kinds` in the settings allows it"),
        None => finding(format!(
            "{} has no incubators, only values files",
            id.env.name
        ))
        .hint("delete this file"),
        Some(expected) if path::without_yaml(&expected) == path::without_yaml(file) => return,
        Some(expected) => finding(format!("this is not where the incubator of {id} belongs"))
            .expected(expected)
            .hint("move the file, or correct its valueFiles if the env is wrong"),
    });
}

pub static BRANCH: Rule = Rule {
    name: "wrong-branch",
    severity: Severity::Error,
    scopes: &[Scope::Cluster(branch)],
    explanation: "A cluster's files are on another env's branch.",
};

fn branch(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    if let Some(branch) = &cluster.branch().name
        && !cluster.cluster.is_on_own_branch()
    {
        let id = cluster.id();
        let finding = BRANCH.at(
            cluster.place(),
            format!("the files of {id} are on {branch}"),
        );
        let hint = format!(
            "Argo CD reads {} from that branch; move them there",
            id.env.name
        );
        found.push(finding.expected(&id.env.branch).hint(hint));
    }
}
