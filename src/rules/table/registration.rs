//! The cluster Secrets of the repository: among themselves, and against the Applications' destinations.

use std::collections::HashSet;

use itertools::Itertools;

use crate::argo::{ClusterSecret, Destination, Manifest};
use crate::finding::{Finding, Place, Severity};
use crate::fleet::Branch;
use crate::rules::Rule;
use crate::rules::deployed::Subgraph;
use crate::rules::rule::Scope;
use crate::{path, text};

pub static UNREGISTERED: Rule = Rule {
    name: "cluster-unregistered",
    severity: Severity::Warning,
    scopes: &[Scope::Graph(unregistered)],
    explanation: "Most clusters have their Secret in the repository, and none registers this \
        Application's destination. Argo CD refuses an Application whose cluster it does not know.",
};

fn unregistered(subgraph: Subgraph<'_>, found: &mut Vec<Finding>) {
    let (branch, mut reported) = (subgraph.branch, HashSet::new());
    let declared = &branch.declared().clusters;
    if declared.secrets.is_empty() || !branch.has_most_cluster_secrets() {
        return;
    }
    // A sealed Secret hides its server, and tells its cluster's name only by its own.
    let may_be_sealed = |destination: &Destination| {
        let mut sealed = declared.unreadable.iter();
        sealed.any(|secret| match destination {
            Destination::Name(name) => {
                secret.name().contains(name) || secret.document.text.contains(name)
            }
            Destination::Server(_) => true,
        })
    };
    for deployed in subgraph.deployments() {
        let destination = deployed.deployment.application.destination.as_ref();
        if let Some(to) = destination.filter(|to| !to.is_local() && !to.as_str().contains("{{"))
            && subgraph.graph.is_in_argocd_of_root(deployed.deployment)
            && declared.at(to).next().is_none()
            && !may_be_sealed(to)
            && reported.insert(to)
        {
            let message = format!(
                "no cluster Secret here registers {to}, which {} deploys to",
                deployed.deployment.label
            );
            let like = &declared.secrets[0].manifest.document.path;
            let hint = format!("correct the destination, or add a Secret like {like}");
            found.push(
                UNREGISTERED
                    .at(deployed.place_of_text(to.as_str()), message)
                    .hint(hint),
            );
        }
    }
}

pub static MISPLACED: Rule = Rule {
    name: "cluster-secret-namespace",
    severity: Severity::Warning,
    scopes: &[Scope::Branch(misplaced)],
    explanation: "A cluster's Secret is in another namespace than most of the others, and no Argo CD is \
        known to be there. Argo CD looks for clusters in its own namespace alone.",
};

fn misplaced(branch: &Branch, found: &mut Vec<Finding>) {
    let secrets = branch.declared().clusters.secrets.iter();
    let placed = secrets
        .filter_map(|secret| Some((secret, namespace_of(branch, &secret.manifest)?)))
        .collect_vec();
    let counts = placed.iter().counts_by(|(_, namespace)| *namespace);
    let Some((usual, _)) = counts.iter().find(|(_, count)| 2 * **count > placed.len()) else {
        return;
    };
    let has_argocd = |namespace: &str| {
        let mut of_projects = branch
            .projects()
            .iter()
            .filter_map(|project| project.namespace.as_deref());
        of_projects.any(|own| own == namespace)
            || branch
                .owners
                .layout
                .envs
                .iter()
                .any(|env| env.namespace == namespace)
    };
    for (secret, namespace) in placed
        .iter()
        .filter(|(_, own)| own != usual && !has_argocd(own))
    {
        let message = format!(
            "the Secret of {} is in {namespace}, where Argo CD does not look",
            secret.name
        );
        let finding = MISPLACED.at(place_of(secret, ["metadata", "namespace"]), message);
        found.push(
            finding
                .expected(*usual)
                .hint("put it where the other clusters' are"),
        );
    }
}

/// It is `None` where the Secret names none, or where the kustomization beside it sets another.
fn namespace_of<'m>(branch: &Branch, secret: &'m Manifest) -> Option<&'m str> {
    let kustomization = branch
        .files
        .kustomization_in(path::folder(&secret.document.path));
    let document = kustomization.and_then(|file| branch.index.document(&file));
    let is_overridden = document.is_some_and(|document| {
        document
            .root()
            .is_some_and(|root| root.get("namespace").is_some())
    });
    secret
        .text_at("metadata.namespace")
        .filter(|_| !is_overridden)
}

/// It quotes no line, since one may hold a token.
fn place_of(secret: &ClusterSecret, keys: [&str; 2]) -> Place {
    let Manifest { root, document, .. } = &secret.manifest;
    Place {
        excerpt: None,
        ..document.place(root.nearest(keys))
    }
}

pub static REPEATED: Rule = Rule {
    name: "duplicate-cluster-secret",
    severity: Severity::Warning,
    scopes: &[Scope::Branch(repeated)],
    explanation: "Two cluster Secrets that are deployed together have one name or one server. Argo CD refuses \
        every Application that gives such a name, and keeps only one cluster for a server.",
};

fn repeated(branch: &Branch, found: &mut Vec<Finding>) {
    let secrets = &branch.declared().clusters.secrets;
    let by_name = secrets
        .iter()
        .into_group_map_by(|secret| ("name", &*secret.name));
    let by_server = secrets
        .iter()
        .into_group_map_by(|secret| ("server", secret.server.trim_end_matches('/')));
    let mut reported = HashSet::new();
    for ((key, value), alike) in by_name.into_iter().chain(by_server) {
        for (position, later) in alike.iter().enumerate() {
            let first = alike[..position]
                .iter()
                .find(|first| are_deployed_together(branch, first, later));
            let place = place_of(later, ["stringData", key]);
            if let Some(first) =
                first.filter(|_| reported.insert((place.path.clone(), later.manifest.name())))
            {
                let names = text::list([first, later].map(|secret| secret.manifest.name()));
                let finding = REPEATED.at(
                    place,
                    format!("the cluster Secrets {names} both have the {key} {value}"),
                );
                found.push(
                    finding
                        .related([place_of(first, ["stringData", key])])
                        .hint(format!("delete the old one, or give each its own {key}")),
                );
            }
        }
    }
}

/// Secrets in different folders may be for different Argo CDs, and one with the other's name is its patch.
fn are_deployed_together(branch: &Branch, one: &ClusterSecret, other: &ClusterSecret) -> bool {
    let [one, other] = [one, other].map(|secret| &secret.manifest);
    let folder = path::folder(&one.document.path);
    let is_listed = |secret: &&Manifest| {
        branch.files.kustomization_in(folder).is_none()
            || branch
                .checkout
                .kustomization(folder)
                .files
                .contains(&secret.document.path)
    };
    folder == path::folder(&other.document.path)
        && one.name() != other.name()
        && one.text_at("metadata.namespace") == other.text_at("metadata.namespace")
        && [one, other].iter().all(is_listed)
}
