//! Names that Kubernetes, Helm or Argo CD's tracking cannot take.

use crate::argo::{Destination, Manifest};
use crate::finding::{Finding, Place, Severity};
use crate::fleet::AppOfApps;
use crate::names::{self, MAX_LABEL, MAX_RELEASE};
use crate::rules::Rule;
use crate::rules::deployed::Deployed;
use crate::rules::rule::Scope;

pub static INVALID: Rule = Rule {
    name: "invalid-name",
    severity: Severity::Error,
    scopes: &[
        Scope::Cluster(invalid),
        Scope::Manifest(invalid_of_other),
        Scope::Manifest(invalid_release),
    ],
    explanation: "Kubernetes does not accept this as the name of an Application, a \
        release or a namespace.",
};

fn invalid(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let own_name = &cluster.id().name;
    let is_in_childrens_names = cluster.layout().app_list.names_children_after_cluster();
    // An invalid name of the cluster spoils every name that is made from it, and is reported once.
    let is_valid = names::is_subdomain(own_name);
    if !is_valid && is_in_childrens_names {
        found.push(invalid_as(cluster.place(), "a cluster", own_name));
    }
    if let Some(parent) = &cluster.parent {
        let name = parent.text_at("metadata.name");
        if let Some(name) = name.filter(|name| is_valid && !names::is_subdomain(name)) {
            found.push(invalid_as(
                parent.place("metadata.name"),
                "an Application",
                name,
            ));
        }
        if let Some(node) = parent.release_name()
            && let Some(release) = node
                .text()
                .filter(|release| Some(*release) != name && !names::is_subdomain(release))
        {
            found.push(invalid_as(
                parent.document.place(node),
                "a Helm release",
                release,
            ));
        }
    }
    for child in &cluster.children {
        let is_named_after_app = is_in_childrens_names
            && child.application.manifest.is_none()
            && !child.app.contains("{{");
        if is_named_after_app && !names::is_subdomain(&child.app) {
            found.push(invalid_as(
                cluster.origin(child, &child.app),
                "an Application",
                &child.app,
            ));
        } else if let Some(name) = child
            .application
            .name
            .as_deref()
            .filter(|name| is_valid && !names::is_subdomain(name))
        {
            // Where the app's name is fine, the fault is in the part that all children share.
            let destination = child
                .application
                .destination
                .as_ref()
                .map(Destination::as_str);
            found.push(
                match destination.filter(|to| name.contains(to) && !names::is_subdomain(to)) {
                    Some(to) => invalid_destination(cluster.origin(child, to), to, own_name),
                    None => invalid_as(cluster.origin(child, &child.app), "an Application", name),
                },
            );
        }
        if let Some(namespace) = child
            .application
            .namespace
            .as_deref()
            .filter(|name| !names::is_label(name) && !name.contains("{{"))
        {
            found.push(invalid_as(
                cluster.origin(child, namespace),
                "a namespace",
                namespace,
            ));
        }
    }
}

/// The cluster's own rule has its parent and its children.
fn is_other(deployed: &Deployed<'_>) -> bool {
    !deployed.is_parent() && !deployed.is_child()
}

fn invalid_of_other(deployed: &Deployed<'_>, manifest: &Manifest, found: &mut Vec<Finding>) {
    if !is_other(deployed) || manifest.text_at("metadata.generateName").is_some() {
        return;
    }
    let namespace = deployed
        .deployment
        .application
        .namespace
        .as_ref()
        .filter(|namespace| !names::is_label(namespace));
    // A placeholder may be for a script to fill in, and a namespace counts only where it is used.
    if !names::is_subdomain(&deployed.deployment.label) {
        let finding = invalid_as(
            deployed.place(),
            "an Application",
            &deployed.deployment.label,
        );
        found.push(if deployed.deployment.maker.is_some() {
            finding
        } else {
            finding.at_most_warning()
        });
    } else if let Some(namespace) = namespace {
        found.push(
            invalid_as(deployed.place_of_text(namespace), "a namespace", namespace)
                .at_most_warning(),
        );
    }
}

/// The cluster's own rule has the release of its parent.
fn invalid_release(deployed: &Deployed<'_>, _: &Manifest, found: &mut Vec<Finding>) {
    let sources = deployed.deployment.application.sources.iter();
    let releases = sources.filter_map(|source| source.text_at("helm.releaseName"));
    for release in releases.filter(|name| !deployed.is_parent() && !names::is_subdomain(name)) {
        let finding = invalid_as(deployed.place_of_text(release), "a Helm release", release);
        // A placeholder may be for a script to fill in.
        found.push(if deployed.deployment.maker.is_some() {
            finding
        } else {
            finding.at_most_warning()
        });
    }
}

fn invalid_as(place: Place, what: &str, name: &str) -> Finding {
    INVALID
        .at(place, format!("`{name}` cannot be the name of {what}"))
        .expected(names::slug(name))
        .hint("use lower-case letters, digits and `-`, with a letter or digit at each end")
}

fn invalid_destination(place: Place, destination: &str, cluster: &str) -> Finding {
    INVALID
        .at(
            place,
            format!(
                "the chart names the children after `{destination}`, \
                 which no Application's name can hold"
            ),
        )
        .expected(cluster)
        .hint(format!(
            "leave out the destination, \
             and register the cluster with `argocd cluster add CONTEXT --name {cluster}`"
        ))
}

pub static RELEASE: Rule = Rule {
    name: "release-name-length",
    severity: Severity::Error,
    scopes: &[
        Scope::Cluster(long_releases),
        Scope::Manifest(long_release_of_other),
    ],
    explanation: "A Helm release's name has over 53 characters, so it never renders. Argo CD \
        uses the Application's name unless there is a `releaseName`.",
};

fn long_releases(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let is_too_long = |name: &&str| name.len() > MAX_RELEASE;
    if let Some(parent) = &cluster.parent
        && let Some(node) = parent.release_name()
        && let Some(name) = node.text().filter(is_too_long)
    {
        found.push(
            long_release(name, parent.document.place(node))
                .hint("add a short `releaseName` under spec.source.helm"),
        );
    }
    for child in &cluster.children {
        if let Some(name) = child.release.as_deref().filter(is_too_long) {
            found.push(
                long_release(name, cluster.origin(child, &child.app))
                    .hint("shorten it, or give the child a `releaseName`"),
            );
        }
    }
}

fn long_release_of_other(deployed: &Deployed<'_>, _: &Manifest, found: &mut Vec<Finding>) {
    if is_other(deployed)
        && let Some(name) = deployed
            .deployment
            .application
            .release(&deployed.subgraph.branch.files)
        && name.len() > MAX_RELEASE
    {
        found.push(
            long_release(name, deployed.place_of_text(name))
                .hint("shorten it, or add a `releaseName`"),
        );
    }
}

fn long_release(name: &str, place: Place) -> Finding {
    RELEASE
        .at(
            place,
            format!(
                "the Helm release {name} has {} characters, so it never renders",
                name.len()
            ),
        )
        .expected(format!("at most {MAX_RELEASE} characters"))
}

pub static LABEL: Rule = Rule {
    name: "name-length",
    severity: Severity::Warning,
    scopes: &[
        Scope::Cluster(long_names),
        Scope::Manifest(long_name_of_other),
    ],
    explanation: "An Application's name has over 63 characters, which fails with label tracking, \
        the default before Argo CD 3.0.",
};

fn long_names(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    if !names::is_subdomain(&cluster.id().name) {
        return;
    }
    if let Some(parent) = &cluster.parent
        && let Some(name) = parent
            .text_at("metadata.name")
            .filter(is_too_long_for_label)
    {
        found.push(long_name(name, parent.place("metadata.name")));
    }
    for child in &cluster.children {
        if let Some(name) = child
            .application
            .name
            .as_deref()
            .filter(is_too_long_for_label)
        {
            found.push(long_name(name, cluster.origin(child, &child.app)));
        }
    }
}

fn long_name_of_other(deployed: &Deployed<'_>, manifest: &Manifest, found: &mut Vec<Finding>) {
    if is_other(deployed) && is_too_long_for_label(&manifest.name()) {
        found.push(long_name(manifest.name(), deployed.place()));
    }
}

fn is_too_long_for_label(name: &&str) -> bool {
    name.len() > MAX_LABEL && names::is_subdomain(name)
}

fn long_name(name: &str, place: Place) -> Finding {
    LABEL
        .at(
            place,
            format!(
                "{name} has {} characters, too many for Argo CD to track by label",
                name.len()
            ),
        )
        .expected(format!("at most {MAX_LABEL} characters"))
        .hint("it works with annotation tracking, the default since Argo CD 3.0")
}
