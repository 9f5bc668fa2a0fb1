//! Commands of git, kubectl and argocd.
//!
//! Where each cluster runs its own Argo CD, the same names exist everywhere. Only the context tells
//! them apart, so there every command names it.

use crate::argo::{Deployment, Graph};
use crate::fleet::AppOfApps;
use crate::fleet::{ClusterGraph, Host};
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
        match self.argocd() {
            ArgoCd::Shared => Host::Only,
            ArgoCd::Own { cluster, .. } => Host::Cluster(cluster),
        }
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

/// Deletes the `spared` deployments without a cascade, and then all else that they made and that
/// `goes` accepts. That leaves Argo CD running, which one of them has installed.
pub fn delete_around<'d>(
    cluster: &'d impl Managed,
    graph: &'d Graph,
    spared: &[&'d Deployment],
    goes: impl Fn(&Deployment) -> bool,
) -> Vec<Command> {
    let is_spared = |made: &Deployment| made.is_among(spared);
    let others = graph.deployments.iter().filter(|made| {
        graph.maker_of(made).is_some_and(is_spared) && !is_spared(made) && goes(made)
    });
    let mut commands = orphan(cluster, spared.iter().copied());
    commands.extend(others.map(|made| delete(cluster, made)));
    commands
}

/// The title for the commands of `delete_around`.
pub fn why_spared(spared: &[&Deployment]) -> String {
    format!(
        "Argo CD has to outlive what it deletes, so it is left running. What it needs goes first, \
         without a cascade: {}. Uninstall Argo CD yourself, last.",
        crate::text::short_list(spared.iter().map(|made| &made.label), 3)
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
