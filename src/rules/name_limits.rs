//! Names that Kubernetes, Helm or Argo CD's tracking cannot take.

use super::Rule;
use crate::finding::{Finding, Place};
use crate::fleet::AppOfApps;
use crate::names::{self, MAX_LABEL, MAX_RELEASE};

pub const INVALID: Rule = Rule::error("invalid-name");
pub const RELEASE: Rule = Rule::error("release-name-length");
pub const LABEL: Rule = Rule::warning("name-length");

pub fn check(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let own_name = &cluster.id().name;
    let cluster_is_valid = names::is_subdomain(own_name);
    if !cluster_is_valid && cluster.layout().app_list.names_children_after_cluster() {
        found.push(invalid(cluster.place(), "a cluster", own_name));
    }
    if let Some(parent) = &cluster.parent {
        if let Some(name) = parent.text_at("metadata.name").filter(|_| cluster_is_valid) {
            found.extend(application(name, || parent.place("metadata.name")));
        }
        if let Some((node, name)) = parent.release_name().and_then(|node| Some((node, node.text()?))) {
            let place = || parent.document.place(node);
            let is_own = parent.text_at("metadata.name") != Some(name);
            found.extend(release(name, place, "add a short `releaseName` under spec.source.helm"));
            found.extend(
                (is_own && !names::is_subdomain(name)).then(|| invalid(place(), "a Helm release", name)),
            );
        }
    }
    for child in &cluster.children {
        let place = || cluster.origin(child, &child.app);
        let conventional =
            cluster.layout().app_list.names_children_after_cluster() && !child.app.contains("{{");
        if conventional && child.manifest.is_none() && !names::is_subdomain(&child.app) {
            found.push(invalid(place(), "an Application", &child.app));
        } else if let Some(name) = child.name.as_deref().filter(|_| cluster_is_valid) {
            // Where the app's name is fine, the fault is in the part that all children share.
            let shared = child
                .destination
                .as_ref()
                .map(|to| to.as_str())
                .filter(|to| name.contains(to) && !names::is_subdomain(to));
            match shared {
                Some(to) => found.push(invalid_destination(cluster.origin(child, to), to, own_name)),
                None => found.extend(application(name, place)),
            }
        }
        found.extend(
            child
                .release
                .as_deref()
                .and_then(|name| release(name, place, "shorten it, or give the child a `releaseName`")),
        );
        if let Some(namespace) =
            child.namespace.as_deref().filter(|name| !names::is_label(name) && !name.contains("{{"))
        {
            found.push(invalid(cluster.origin(child, namespace), "a namespace", namespace));
        }
    }
}

fn invalid(place: Place, what: &str, name: &str) -> Finding {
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
                "the chart names the children after `{destination}`, which no Application's name can hold"
            ),
        )
        .expected(cluster)
        .hint(format!("leave out the destination, and register the cluster with `argocd cluster add CONTEXT --name {cluster}`"))
}

fn application(name: &str, place: impl Fn() -> Place) -> Option<Finding> {
    if !names::is_subdomain(name) {
        return Some(invalid(place(), "an Application", name));
    }
    (name.len() > MAX_LABEL).then(|| {
        LABEL
            .at(
                place(),
                format!("{name} has {} characters, too many for Argo CD to track by label", name.len()),
            )
            .expected(format!("at most {MAX_LABEL} characters"))
            .hint("it works with annotation tracking, the default since Argo CD 3.0")
    })
}

fn release(name: &str, place: impl Fn() -> Place, hint: &str) -> Option<Finding> {
    (name.len() > MAX_RELEASE).then(|| {
        RELEASE
            .at(
                place(),
                format!("the Helm release {name} has {} characters, so it never renders", name.len()),
            )
            .expected(format!("at most {MAX_RELEASE} characters"))
            .hint(hint)
    })
}
