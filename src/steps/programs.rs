//! Commands of git, kubectl and argocd.
//!
//! Where each cluster runs its own Argo CD, the same names exist everywhere. Only the context tells
//! them apart, so there every command names it.

use crate::fleet::AppOfApps;
use crate::layout::ArgoCd;
use crate::shell::Command;

pub const APPLICATIONS: &str = "applications.argoproj.io";

pub fn git(arguments: &[&str]) -> Command {
    Command::new(["git"]).with(arguments)
}

fn in_context(program: &str, flag: &str, cluster: &AppOfApps<'_>) -> Command {
    match cluster.argocd() {
        ArgoCd::Shared => Command::new([program]),
        ArgoCd::Own { cluster, .. } => Command::new([program, flag, cluster]),
    }
}

/// `title`, with a word on the contexts if the commands for `clusters` name any.
pub fn with_context_note(title: &str, clusters: &[AppOfApps<'_>]) -> String {
    if clusters.iter().any(|cluster| cluster.argocd().is_own()) {
        format!("{title} The context is the cluster's name: adjust it to yours.")
    } else {
        title.to_owned()
    }
}

pub fn argocd(cluster: &AppOfApps<'_>, arguments: &[&str]) -> Command {
    in_context("argocd", "--argocd-context", cluster).with(arguments)
}

/// A command in the cluster's Argo CD namespace.
pub fn kubectl(cluster: &AppOfApps<'_>, arguments: &[&str]) -> Command {
    in_context("kubectl", "--context", cluster)
        .with(["--namespace", &cluster.id().env.namespace])
        .with(arguments)
}

/// `kubectl apply` in the cluster's Argo CD namespace, still without the flag that names its input.
pub fn apply(cluster: &AppOfApps<'_>) -> Command {
    in_context("kubectl", "--context", cluster).with([
        "apply",
        "--namespace",
        &cluster.id().env.namespace,
    ])
}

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
