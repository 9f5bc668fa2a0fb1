//! A child's project is an allowed one, and admits the child.

use crate::argo::{Application, Manifest, Project};
use crate::finding::{Finding, Place, Severity};
use crate::fleet::{AppOfApps, Branch, Child};
use crate::layout::Layout;
use crate::rules::Rule;
use crate::rules::deployed::{Deployed, Share, Subgraph};
use crate::rules::rule::Scope;

pub static NOT_ALLOWED: Rule = Rule {
    name: "project-not-allowed",
    severity: Severity::Error,
    scopes: &[
        Scope::Cluster(not_allowed),
        Scope::Served(not_allowed_of_application),
    ],
    explanation: "The project of a cluster's Application is not among the settings' `projects`.",
};

fn not_allowed(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    for child in &cluster.children {
        let origin = |project: &str| cluster.origin(child, project);
        found.extend(unless_allowed(
            cluster.layout(),
            &child.app,
            &child.application,
            origin,
        ));
    }
}

/// Beside an app list, `projects` is about its entries.
fn not_allowed_of_application(share: &Share<'_>, deployed: &Deployed<'_>) -> Option<Finding> {
    let (cluster, made) = (share.graph.cluster, deployed.deployment);
    let origin = |project: &str| deployed.place_of_text(project);
    unless_allowed(cluster.layout(), &made.label, &made.application, origin)
        .filter(|_| cluster.paths.values.is_none())
}

fn unless_allowed(
    layout: &Layout,
    name: &str,
    application: &Application,
    origin: impl Fn(&str) -> Place,
) -> Option<Finding> {
    let project = application
        .project
        .as_ref()
        .filter(|project| !layout.projects.allows(project))?;
    let finding = NOT_ALLOWED.at(
        origin(project),
        format!("{name} is in the project `{project}`"),
    );
    Some(
        finding
            .expected(layout.projects.of_children.join(" or "))
            .hint("`projects` in the settings lists the allowed ones"),
    )
}

pub static REFUSES: Rule = Rule {
    name: "project-refuses",
    severity: Severity::Error,
    scopes: &[Scope::Cluster(refuses), Scope::Manifest(refuses_other)],
    explanation: "The repository has the Application's AppProject, and that does not allow its \
        repository, cluster or namespace. A cluster's Secret in the repository counts, with its name, its \
        server and its `project`. Outside the clusters it is a warning, since the project may be another Argo CD's.",
};

fn refuses(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let projects = &cluster.layout().projects;
    for child in &cluster.children {
        match &child.application.project {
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
    let project = cluster
        .branch()
        .project(name, &cluster.id().env.namespace)?;
    let repos = child.repos.iter().map(String::as_str);
    let finding = refusal_by(
        cluster.branch(),
        project,
        &child.application,
        repos,
        |text| cluster.origin(child, text),
    )?;
    Some(if project.may_be_patched {
        finding.at_most_warning()
    } else {
        finding
    })
}

/// A parent, or anything else that is no cluster's own child.
fn refuses_other(deployed: &Deployed<'_>, _: &Manifest, found: &mut Vec<Finding>) {
    let (
        Subgraph {
            branch, cluster, ..
        },
        application,
    ) = (deployed.subgraph, &deployed.deployment.application);
    let projects = deployed.projects();
    if deployed.is_child() || projects.iter().any(|project| project.may_be_patched) {
        return;
    }
    let refusals: Option<Vec<_>> = projects
        .iter()
        .map(|project| {
            refusal_by(branch, project, application, application.repos(), |text| {
                deployed.place_of_text(text)
            })
        })
        .collect();
    let is_same_argocd = cluster.is_some()
        && deployed
            .subgraph
            .graph
            .is_in_argocd_of_root(deployed.deployment);
    found.extend(refusals.into_iter().flatten().next().map(|finding| {
        if is_same_argocd {
            finding
        } else {
            finding.at_most_warning()
        }
    }));
}

fn refusal_by<'u>(
    branch: &Branch,
    project: &Project,
    application: &Application,
    mut repos: impl Iterator<Item = &'u str>,
    origin: impl Fn(&str) -> Place,
) -> Option<Finding> {
    let (name, declared) = (&project.name, &branch.declared().clusters);
    if let Some(url) = repos.find(|url| !url.contains("{{") && !project.allows_repo(url)) {
        let finding = REFUSES.at(
            origin(url),
            format!("the project {name} does not allow the repository {url}"),
        );
        return Some(
            finding
                .related([project.repos_place.clone()])
                .hint(format!("add it to sourceRepos in {}", project.path())),
        );
    }
    let (destination, namespace) = (
        application.destination.as_ref()?,
        application.namespace.as_deref()?,
    );
    if project.allows_destination(destination, namespace, declared)
        || namespace.contains("{{")
        || destination.as_str().contains("{{")
    {
        return None;
    }
    let finding = if project.knows_cluster(destination, declared) {
        REFUSES.at(
            origin(namespace),
            format!("the project {name} does not allow the namespace {namespace} on {destination}"),
        )
    } else {
        REFUSES.at(
            origin(destination.as_str()),
            format!("the project {name} does not allow the cluster {destination}"),
        )
    };
    Some(
        finding
            .related([project.destinations_place.clone()])
            .hint(format!("add it to destinations in {}", project.path())),
    )
}
