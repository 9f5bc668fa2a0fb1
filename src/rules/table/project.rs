//! A child's project is an allowed one, and admits the child.

use crate::finding::{Finding, Severity};
use crate::fleet::{AppOfApps, Child};
use crate::rules::Rule;
use crate::rules::rule::Scope;
use crate::text;

pub static NOT_ALLOWED: Rule = Rule {
    name: "project-not-allowed",
    severity: Severity::Error,
    scopes: &[Scope::Cluster(not_allowed)],
    explanation: "A child's project is not among the settings' `projects`.",
};

fn not_allowed(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let projects = &cluster.layout().projects;
    for child in &cluster.children {
        if let Some(project) = child
            .project
            .as_ref()
            .filter(|project| !projects.allows(project))
        {
            let message = format!("{} is in the project `{project}`", child.app);
            let finding = NOT_ALLOWED
                .at(cluster.origin(child, project), message)
                .expected(projects.of_children.join(" or "));
            found.push(finding.hint("`projects` in the settings lists the allowed ones"));
        }
    }
}

pub static REFUSES: Rule = Rule {
    name: "project-refuses",
    severity: Severity::Error,
    scopes: &[Scope::Cluster(refuses)],
    explanation: "The repository has the child's AppProject, and that does not allow its \
        repository, cluster or namespace. The kinds of resource that it allows are not \
        checked.",
};

fn refuses(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let projects = &cluster.layout().projects;
    for child in &cluster.children {
        match &child.project {
            Some(project) if projects.allows(project) => {
                found.extend(refusal(cluster, child, project))
            }
            Some(_) => {}
            // The team's chart picks one of the allowed projects; it is wrong only if each of them
            // refuses.
            None => {
                let refusals: Option<Vec<_>> = projects
                    .of_children
                    .iter()
                    .map(|project| refusal(cluster, child, project))
                    .collect();
                found.extend(refusals.into_iter().flatten().next());
            }
        }
    }
}

fn refusal(cluster: &AppOfApps<'_>, child: &Child, name: &str) -> Option<Finding> {
    let project = cluster.branch.project(name, &cluster.id().env.namespace)?;
    if let Some(url) = child
        .repos
        .iter()
        .find(|url| !url.contains("{{") && !project.allows_repo(url))
    {
        let finding = REFUSES.at(
            cluster.origin(child, url),
            format!(
                "the project {name} does not allow the repository {}",
                text::redact(url)
            ),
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
    let finding = if project.knows_cluster(destination) {
        REFUSES.at(
            cluster.origin(child, namespace),
            format!("the project {name} does not allow the namespace {namespace} on {destination}"),
        )
    } else {
        REFUSES.at(
            cluster.origin(child, destination.as_str()),
            format!("the project {name} does not allow the cluster {destination}"),
        )
    };
    Some(
        finding
            .related([project.destinations_place.clone()])
            .hint(format!("add it to destinations in {}", project.path())),
    )
}
