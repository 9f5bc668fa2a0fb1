//! Commands that name a cluster's parent, or what it renders.

use crate::fleet::AppOfApps;
use crate::shell::Command;
use crate::steps::programs::kubectl;

pub fn render(cluster: &AppOfApps<'_>, revision: &str) -> Command {
    cluster.id().command(&["render"]).with(["--ref", revision])
}

/// Prints the name of each live resource of Argo CD's `kind` that the cluster renders at
/// `revision`.
pub fn rendered_names(cluster: &AppOfApps<'_>, revision: &str, kind: &str) -> Command {
    render(cluster, revision)
        .pipe(kubectl(
            cluster,
            &["get", "--ignore-not-found", "--output=name", "-f", "-"],
        ))
        .pipe(Command::new([
            "sed",
            "-n",
            &format!("s|{kind}.argoproj.io/||p"),
        ]))
}

/// The parent, as `argocd` names it.
pub fn qualified_parent(cluster: &AppOfApps<'_>) -> Option<String> {
    Some(format!(
        "{}/{}",
        cluster.id().env.namespace,
        cluster.parent_name()?
    ))
}
