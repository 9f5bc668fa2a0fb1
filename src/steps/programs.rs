//! Commands of git, kubectl and argocd.
//!
//! Where each cluster runs its own Argo CD, the same names exist everywhere. Only the context tells
//! them apart, so there every command names it.

use itertools::Itertools;

use crate::argo::Deployment;
use crate::fleet::{AppOfApps, ClusterGraph, Host};
use crate::impact::Removed;
use crate::shell::Command;
use crate::text;

pub const APPLICATIONS: &str = "applications.argoproj.io";

pub const APPLICATION_SETS: &str = "applicationsets.argoproj.io";
/// Takes an Application's finalizers away, and stops it from syncing.
pub const DISARM: [&str; 2] = [
    "--type=merge",
    r#"--patch={"metadata":{"finalizers":null},"spec":{"syncPolicy":{"automated":null}}}"#,
];

/// What commands name as the context where the fleet has several Argo CDs, and nothing tells which.
/// No kubeconfig is likely to have it, so a command that is not adjusted fails.
const UNKNOWN_CONTEXT: &str = "ARGOCD_CLUSTER";
const CONTEXT_FLAGS: [&str; 2] = ["--context", "--argocd-context"];

/// Something that lives in one namespace of one Argo CD.
pub trait Managed {
    fn host(&self) -> Host<'_>;
    fn namespace(&self) -> &str;

    /// Where `deployment`, which is one of its own, is.
    fn host_of(&self, _deployment: &Deployment) -> Host<'_> {
        self.host()
    }
}

impl Managed for AppOfApps<'_> {
    fn host(&self) -> Host<'_> {
        Host::of(self)
    }

    fn namespace(&self) -> &str {
        &self.id().env.namespace
    }
}

impl Managed for ClusterGraph<'_> {
    fn host(&self) -> Host<'_> {
        ClusterGraph::host(self)
    }

    fn namespace(&self) -> &str {
        &self.id().env.namespace
    }

    fn host_of(&self, deployment: &Deployment) -> Host<'_> {
        ClusterGraph::host_of(self, deployment)
    }
}

/// A namespace of an Argo CD, where an Application may name another than its cluster's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Home<'a> {
    host: Host<'a>,
    namespace: &'a str,
}

impl<'a> Home<'a> {
    pub fn of(deployment: &'a Deployment, cluster: &'a impl Managed) -> Self {
        Self {
            host: cluster.host_of(deployment),
            namespace: deployment
                .application
                .argocd_namespace
                .as_deref()
                .unwrap_or(cluster.namespace()),
        }
    }

    /// Where the Secret of `cluster` is.
    pub fn of_registration(cluster: &'a ClusterGraph<'_>) -> Self {
        Self {
            host: cluster.host_of_registration(),
            namespace: cluster.namespace(),
        }
    }
}

impl Managed for Home<'_> {
    fn host(&self) -> Host<'_> {
        self.host
    }

    fn namespace(&self) -> &str {
        self.namespace
    }
}

/// Deletes what is spared for Argo CD's sake without a cascade, and then all else that it made. That
/// leaves Argo CD running, which one of them has installed.
pub fn delete_around_argocd(removed: &Removed<'_>) -> Vec<Command> {
    let cluster = &removed.from;
    let others = removed.gone().filter(|(made, fate)| {
        let has_spared_maker = cluster
            .graph
            .maker_of(made)
            .is_some_and(|maker| removed.spares(maker));
        has_spared_maker && !removed.spares(made) && !fate.stays()
    });
    let mut commands = orphan(cluster, removed.spared().into_iter());
    commands.extend(others.map(|(made, _)| delete(cluster, made)));
    commands
}

/// The title for the commands of `delete_around_argocd`.
pub fn why_spared(removed: &Removed<'_>) -> String {
    format!(
        "Argo CD has to outlive what it deletes, so it is left running. What it needs goes first, \
         without a cascade: {}. Uninstall Argo CD yourself, last.",
        text::short_list(removed.spared().iter().map(|made| &made.label), 3)
    )
}

/// Deletes `deployment` with the finalizers that it has, and waits for them.
pub fn delete(cluster: &impl Managed, deployment: &Deployment) -> Command {
    let home = Home::of(deployment, cluster);
    let delete = |kind| kubectl(&home, &["delete", kind]).with_names([&deployment.label]);
    if deployment.is_set() {
        delete(APPLICATION_SETS).with(["--cascade=foreground", "--ignore-not-found"])
    } else {
        delete(APPLICATIONS).with(["--ignore-not-found"])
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
                .with_names(&names),
            );
        } else {
            let present = kubectl(
                &home,
                &["get", APPLICATIONS, "--ignore-not-found", "--output=name"],
            )
            .with_names(&names);
            let disarm = present.xargs(kubectl(&home, &["patch"]).with(DISARM));
            commands.push(disarm.and(
                kubectl(&home, &["delete", APPLICATIONS, "--ignore-not-found"]).with_names(&names),
            ));
        }
    }
    commands
}

pub fn git(arguments: &[&str]) -> Command {
    Command::new(["git"]).with(arguments)
}

fn in_context(program: &str, flag: &str, cluster: &impl Managed) -> Command {
    match cluster.host() {
        Host::Only => Command::new([program]),
        Host::Cluster(name) => Command::new([program, flag, name]),
        Host::Unknown => Command::new([program, flag, UNKNOWN_CONTEXT]),
    }
}

/// What a step's title has to say about the contexts that its `commands` name.
pub fn context_notes(commands: &[Command]) -> String {
    let contexts = commands.iter().flat_map(|command| {
        CONTEXT_FLAGS
            .into_iter()
            .flat_map(|flag| command.values_of(flag))
    });
    let note = |is_unknown: bool| {
        if is_unknown {
            format!(
                " {UNKNOWN_CONTEXT} stands for the context of the Argo CD that has these: adjust it to yours."
            )
        } else {
            " The context is the cluster's name: adjust it to yours.".to_owned()
        }
    };
    contexts
        .map(|context| context == UNKNOWN_CONTEXT)
        .unique()
        .map(note)
        .collect()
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
    Command::new(["kustomize", "build"])
        .with_names([folder])
        .with(options)
        .pipe(apply.with(["--filename", "-"]))
}
