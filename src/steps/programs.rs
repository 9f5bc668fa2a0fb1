//! Commands of git, kubectl and argocd.
//!
//! Where each cluster runs its own Argo CD, the same names exist everywhere. Only the context tells
//! them apart, so there every command names it.

use crate::argo::Deployment;
use crate::fleet::AppOfApps;
use crate::fleet::ClusterGraph;
use crate::layout::ArgoCd;
use crate::shell::Command;
use itertools::Itertools;

pub const APPLICATIONS: &str = "applications.argoproj.io";

pub const APPLICATION_SETS: &str = "applicationsets.argoproj.io";
/// Takes an Application's finalizers away, and stops it from syncing.
pub const DISARM: [&str; 2] = [
    "--type=merge",
    r#"--patch={"metadata":{"finalizers":null},"spec":{"syncPolicy":{"automated":null}}}"#,
];

/// Something that lives in one namespace of one Argo CD.
pub trait Managed {
    fn argocd(&self) -> ArgoCd<'_>;
    fn namespace(&self) -> &str;
}

impl Managed for AppOfApps<'_> {
    fn argocd(&self) -> ArgoCd<'_> {
        AppOfApps::argocd(self)
    }

    fn namespace(&self) -> &str {
        &self.id().env.namespace
    }
}

impl Managed for ClusterGraph<'_> {
    fn argocd(&self) -> ArgoCd<'_> {
        ClusterGraph::argocd(self)
    }

    fn namespace(&self) -> &str {
        &self.id().env.namespace
    }
}

/// A namespace of an Argo CD, where an Application may name another than its cluster's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Home<'a> {
    argocd: ArgoCd<'a>,
    namespace: &'a str,
}

impl<'a> Home<'a> {
    pub fn of(deployment: &'a Deployment, cluster: &'a impl Managed) -> Self {
        Self {
            argocd: cluster.argocd(),
            namespace: deployment
                .application
                .argocd_namespace
                .as_deref()
                .unwrap_or(cluster.namespace()),
        }
    }
}

impl Managed for Home<'_> {
    fn argocd(&self) -> ArgoCd<'_> {
        self.argocd
    }

    fn namespace(&self) -> &str {
        self.namespace
    }
}

/// Deletes `deployments` and leaves their workloads. Makers have to come first, since one that is
/// still there would restore what it makes.
pub fn orphan<'d>(
    cluster: &'d impl Managed,
    deployments: impl Iterator<Item = &'d Deployment>,
) -> Vec<Command> {
    let mut commands = Vec::new();
    for ((home, is_set, _), level) in &deployments.chunk_by(|deployment| {
        (
            Home::of(deployment, cluster),
            deployment.is_set(),
            deployment.depth,
        )
    }) {
        let names = level.map(|deployment| &deployment.label).collect_vec();
        if is_set {
            commands.push(
                kubectl(
                    &home,
                    &[
                        "delete",
                        APPLICATION_SETS,
                        "--cascade=orphan",
                        "--ignore-not-found",
                    ],
                )
                .with(&names),
            );
        } else {
            let present = kubectl(
                &home,
                &["get", APPLICATIONS, "--ignore-not-found", "--output=name"],
            )
            .with(&names);
            let disarm = present.xargs(kubectl(&home, &["patch"]).with(DISARM));
            commands.push(
                disarm.and(
                    kubectl(&home, &["delete", APPLICATIONS, "--ignore-not-found"]).with(&names),
                ),
            );
        }
    }
    commands
}

pub fn git(arguments: &[&str]) -> Command {
    Command::new(["git"]).with(arguments)
}

fn in_context(program: &str, flag: &str, cluster: &impl Managed) -> Command {
    match cluster.argocd() {
        ArgoCd::Shared => Command::new([program]),
        ArgoCd::Own { cluster, .. } => Command::new([program, flag, cluster]),
    }
}

/// `title`, with a word on the contexts if the commands for `clusters` name any.
pub fn with_context_note(title: &str, clusters: &[impl Managed]) -> String {
    if clusters.iter().any(|cluster| cluster.argocd().is_own()) {
        format!("{title} The context is the cluster's name: adjust it to yours.")
    } else {
        title.to_owned()
    }
}

pub fn argocd(cluster: &impl Managed, arguments: &[&str]) -> Command {
    in_context("argocd", "--argocd-context", cluster).with(arguments)
}

/// A command in the cluster's Argo CD namespace.
pub fn kubectl(cluster: &impl Managed, arguments: &[&str]) -> Command {
    in_context("kubectl", "--context", cluster)
        .with(["--namespace", cluster.namespace()])
        .with(arguments)
}

/// `kubectl apply` in the cluster's Argo CD namespace, still without the flag that names its input.
pub fn apply(cluster: &impl Managed) -> Command {
    in_context("kubectl", "--context", cluster).with(["apply", "--namespace", cluster.namespace()])
}

/// A kustomization may set namespaces of its own, so this names none. `kubectl` can pass no
/// `options` to the build.
pub fn apply_kustomization(cluster: &impl Managed, folder: &str, options: &[&str]) -> Command {
    let apply = in_context("kubectl", "--context", cluster).with(["apply"]);
    if options.is_empty() {
        return apply.with(["--kustomize", folder]);
    }
    Command::new(["kustomize", "build", folder])
        .with(options)
        .pipe(apply.with(["--filename", "-"]))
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
