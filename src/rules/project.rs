//! A child's project is an allowed one, and admits the child.

use super::Rule;
use crate::finding::Finding;
use crate::fleet::{AppOfApps, Child};
use crate::text;

pub const NOT_ALLOWED: Rule = Rule::error("project-not-allowed");
pub const REFUSES: Rule = Rule::error("project-refuses");

pub fn check(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let allowed = &cluster.layout().projects.of_children;
    for child in &cluster.children {
        match &child.project {
            Some(project) if !allowed.is_empty() && !allowed.contains(project) => {
                let finding = NOT_ALLOWED.at(
                    cluster.origin(child, project),
                    format!("{} is in the project `{project}`", child.app),
                );
                found.push(
                    finding
                        .expected(allowed.join(" or "))
                        .hint("`projects` in the settings lists the allowed ones"),
                );
            }
            Some(project) => found.extend(refusal(cluster, child, project)),
            // The team's chart picks one of the allowed projects; it is wrong only if each of them refuses.
            None => {
                let refusals: Option<Vec<_>> =
                    allowed.iter().map(|project| refusal(cluster, child, project)).collect();
                found.extend(refusals.into_iter().flatten().next());
            }
        }
    }
}

fn refusal(cluster: &AppOfApps<'_>, child: &Child, name: &str) -> Option<Finding> {
    let project = cluster.branch.project(name, &cluster.id().env.namespace)?;
    if let Some(url) = child.repos.iter().find(|url| !url.contains("{{") && !project.allows_repo(url)) {
        let finding = REFUSES.at(
            cluster.origin(child, url),
            format!("the project {name} does not allow the repository {}", text::redact(url)),
        );
        return Some(
            finding
                .related([project.repos_place.clone()])
                .hint(format!("add it to sourceRepos in {}", project.path())),
        );
    }
    let (destination, namespace) = (child.destination.as_ref()?, child.namespace.as_deref()?);
    if project.allows_destination(destination, namespace)
        || namespace.contains("{{")
        || destination.as_str().contains("{{")
    {
        return None;
    }
    let finding = match project.knows_cluster(destination) {
        true => REFUSES.at(
            cluster.origin(child, namespace),
            format!("the project {name} does not allow the namespace {namespace} on {destination}"),
        ),
        false => REFUSES.at(
            cluster.origin(child, destination.as_str()),
            format!("the project {name} does not allow the cluster {destination}"),
        ),
    };
    Some(
        finding
            .related([project.destinations_place.clone()])
            .hint(format!("add it to destinations in {}", project.path())),
    )
}
