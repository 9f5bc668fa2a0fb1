//! The Applications that install Argo CD itself, or its namespace. Deleted among the others, one would
//! take away the controller that has to finalize them.

use std::collections::HashSet;
use std::sync::Arc;

use crate::argo::{Deployment, Graph, Source};
use crate::fleet::{AppOfApps, Cluster, ClusterGraph};
use crate::layout::names_argocd;
use crate::yaml::Node;
use crate::{names, path};

/// A part of every URL of Argo CD's own manifests.
const UPSTREAM: &str = "argoproj/argo-cd";

/// Those of `going` that Argo CD cannot run without.
pub fn installers<'g>(from: &ClusterGraph<'_>, going: &[&'g Deployment]) -> Vec<&'g Deployment> {
    let (cluster, graph) = (from.cluster, &from.graph);
    let is_elsewhere = |parent: &Arc<AppOfApps<'_>>| {
        !parent.argocd().is_own() && parent.destination_name() != names::IN_CLUSTER
    };
    if from.app_of_apps.as_ref().is_some_and(is_elsewhere) {
        return Vec::new();
    }
    // What a hub installs on a spoke matters only if Applications of the spoke are in it.
    let spoke_has_argocd = cluster.layout().argocd_per_cluster
        || going.iter().any(|made| !graph.is_in_argocd_of_root(made));
    // Without Helm, a team's chart does not tell the name that a command needs.
    let applications = going
        .iter()
        .copied()
        .filter(|made| !made.is_set() && made.application.name.is_some());
    applications
        .filter(|made| spoke_has_argocd || made.application.may_deploy_locally())
        .filter(|made| installs_argocd(cluster, made))
        .collect()
}

/// The Applications of `going` whose workloads have to outlive the others, in the order of `going`.
/// They are the `installers` of Argo CD, and whatever makes one of those. The result is empty if
/// nothing else goes but ApplicationSets, since no Application is then left that needs Argo CD to
/// finalize it.
pub fn to_spare<'g>(
    graph: &Graph,
    going: &[&'g Deployment],
    installers: &[&Deployment],
) -> Vec<&'g Deployment> {
    let lineages: HashSet<_> = installers
        .iter()
        .flat_map(|installer| graph.lineage(installer).map(|above| above.id))
        .collect();
    let (spared, others): (Vec<_>, Vec<_>) = going
        .iter()
        .copied()
        .partition(|made| lineages.contains(&made.id));
    if others.iter().all(|other| other.is_set()) {
        Vec::new()
    } else {
        spared
    }
}

fn installs_argocd(cluster: Cluster<'_>, deployment: &Deployment) -> bool {
    let application = &deployment.application;
    let name = deployment.label.replace(&cluster.id().name, "");
    let is_upstream = |source: &Source| {
        let image = source.repo_url.strip_prefix("oci://").map(path::file_name);
        source.repo_url.contains(UPSTREAM)
            || source.chart.as_deref().or(image).is_some_and(names_argocd)
    };
    let is_its_namespace = |root: &Node| {
        root.text_at("kind") == Some("Namespace")
            && root.text_at("metadata.name") == application.argocd_namespace.as_deref()
    };
    let has_part = |file: &str| {
        let words = ["argo", "gitops", "Namespace"];
        let document = cluster.branch.index.document_with(file, &words);
        let mut roots = document.iter().flat_map(|document| &document.roots);
        roots.any(|root| is_part_of_argocd(root) || is_its_namespace(root))
    };
    names_argocd(name.trim_matches(['-', '.']))
        || application.sources.iter().any(is_upstream)
        || deployment.files().any(has_part)
}

/// `root` is a manifest, a kustomization or a Chart.yaml.
fn is_part_of_argocd(root: &Node) -> bool {
    let name_at = |keys| root.text_at(keys).unwrap_or_default();
    match name_at("kind") {
        "ArgoCD" => true,
        "StatefulSet" | "Deployment" => {
            name_at("metadata.name").ends_with("argocd-application-controller")
        }
        "Subscription" => names_argocd(name_at("spec.name")),
        _ => {
            let mut charts = ["dependencies", "helmCharts"]
                .iter()
                .flat_map(|key| root.items_at(key));
            charts.any(|chart| chart.text_at("name").is_some_and(names_argocd))
                || root
                    .texts_at("resources")
                    .iter()
                    .any(|url| url.contains(UPSTREAM))
        }
    }
}
