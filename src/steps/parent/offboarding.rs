//! How to take a cluster out of Argo CD, with or without its workloads.

use super::commands::{qualified_parent, rendered_names};
use crate::argo::{Deployment, Fate, Removal, Resource};
use crate::fleet::{AppOfApps, Child};
use crate::impact::Removed;
use crate::shell::Command;
use crate::steps::Step;
use crate::steps::programs::{
    APPLICATION_SETS, APPLICATIONS, DISARM, argocd, delete_around_argocd, kubectl, orphan,
    why_spared,
};
use crate::text;

const STRIP_FINALIZERS: [&str; 2] = [
    "--type=merge",
    r#"--patch={"metadata":{"finalizers":null}}"#,
];

const STOP_SYNCING: [&str; 2] = [
    "--type=merge",
    r#"--patch={"spec":{"syncPolicy":{"automated":null}}}"#,
];

/// The resources that a command acts on.
enum Names {
    Known(Vec<String>),
    /// The command that prints them.
    Listed(Command),
}

impl Names {
    /// `command` with the names at its end. `None` if there are none.
    fn given_to(&self, command: Command) -> Option<Command> {
        match self {
            Self::Known(names) if names.is_empty() => None,
            Self::Known(names) => Some(command.with_names(names)),
            Self::Listed(listing) => Some(listing.clone().xargs(command)),
        }
    }
}

pub struct Offboarding<'a> {
    cluster: &'a AppOfApps<'a>,
    /// A revision that still has the cluster.
    base: &'a str,
    removed: &'a Removed<'a>,
}

fn step(
    id: &'static str,
    title: &str,
    commands: impl IntoIterator<Item = Option<Command>>,
) -> Option<Step> {
    Step::of(id, title, commands.into_iter().flatten())
}

impl<'a> Offboarding<'a> {
    /// It is `None` unless `removed` is what lies below a parent.
    pub fn of(removed: &'a Removed<'a>, base: &'a str) -> Option<Self> {
        let cluster = removed.from.app_of_apps.as_deref()?;
        Some(Self {
            cluster,
            base,
            removed,
        })
    }

    fn kubectl(&self, verb: &str, kind: &str, options: &[&str]) -> Command {
        kubectl(self.cluster, &[&[verb, kind], options].concat())
    }

    fn on_parent(&self, verb: &str, options: &[&str]) -> Option<Command> {
        let parent = self.cluster.parent_name()?;
        Some(
            self.kubectl(verb, APPLICATIONS, &[])
                .with_names([parent])
                .with(options),
        )
    }

    /// A parent is asked, since it also deletes what git no longer lists. Without one, `known`
    /// counts.
    fn names(&self, kind: &str, known: Option<Vec<String>>) -> Names {
        let of_kind =
            format!(r#"--output=jsonpath={{.status.resources[?(@.kind=="{kind}")].name}}"#);
        match (self.on_parent("get", &[&of_kind]), known) {
            (Some(listing), _) => Names::Listed(listing),
            (None, Some(names)) => Names::Known(names),
            (None, None) => Names::Listed(rendered_names(
                self.cluster,
                self.base,
                &kind.to_lowercase(),
            )),
        }
    }

    fn children(&self, is_meant: impl Fn(&&Child) -> bool) -> Names {
        let meant = self.cluster.children.iter().filter(is_meant);
        self.names(
            "Application",
            meant.map(|child| child.application.name.clone()).collect(),
        )
    }

    fn application_sets(&self, is_meant: impl Fn(&&Resource) -> bool) -> Names {
        if !self.cluster.may_have_application_sets() {
            return Names::Known(Vec::new());
        }
        let sets = self
            .cluster
            .resources
            .iter()
            .filter(|resource| resource.is_application_set())
            .filter(is_meant);
        self.names(
            "ApplicationSet",
            self.cluster
                .is_rendered()
                .then(|| sets.map(|set| set.name.clone()).collect()),
        )
    }

    fn delete_parent(&self, cascade: &str) -> [Option<Command>; 2] {
        let delete =
            |parent: String| argocd(self.cluster, &["app", "delete", &parent, cascade, "--yes"]);
        [
            qualified_parent(self.cluster).map(delete),
            self.on_parent("wait", &["--for=delete", "--timeout=30m"]),
        ]
    }

    fn delete_without_cascade(&self, applications: &Names) -> Option<Command> {
        let namespace = &self.cluster.id().env.namespace;
        let words = [
            "app",
            "delete",
            "--app-namespace",
            namespace,
            "--cascade=false",
            "--yes",
        ];
        applications.given_to(argocd(self.cluster, &words))
    }

    /// No Application stays: after the merge, one might sync to its chart's defaults, or prune.
    pub fn keep(&self) -> Vec<Option<Step>> {
        let (children, sets) = (self.children(|_| true), self.application_sets(|_| true));
        let strip = |applications: &Names| {
            applications.given_to(self.kubectl("patch", APPLICATIONS, &STRIP_FINALIZERS))
        };
        let columns = "--output=custom-columns=NAME:.metadata.name,FINALIZERS:.metadata.finalizers";
        let (caution, what) = match self.cluster.paths().parent {
            Some(_) => (
                "From here on nothing may sync the parent, or apply it again.",
                "the children and the parent",
            ),
            None => ("Stop any tooling that applies them again.", "the children"),
        };
        // A set that still runs would put the finalizers back, and one that is gone no longer tells
        // what it made.
        let made = sets.given_to(self.kubectl(
            "get",
            APPLICATION_SETS,
            &["--output=jsonpath={..status.resources[*].name}"],
        ));
        let dissolve = made.into_iter().flat_map(|listing| {
            let made = Names::Listed(Command::new(["echo"]).with_variable("made"));
            let release =
                sets.given_to(self.kubectl("delete", APPLICATION_SETS, &["--cascade=orphan"]));
            [
                Some(listing.assigned_to("made")),
                release,
                strip(&made),
                self.delete_without_cascade(&made),
            ]
        });
        vec![
            step(
                "keep",
                &format!("KEEP: strip the finalizers. {caution}"),
                [self.on_parent("patch", &DISARM), strip(&children)],
            ),
            step(
                "keep",
                "KEEP: verify that every child is listed, and shows `<none>`.",
                [children.given_to(self.kubectl("get", APPLICATIONS, &[columns]))],
            ),
            step(
                "keep",
                "KEEP: in one shell, delete the ApplicationSets and then \
                 what they made, without a cascade.",
                dissolve,
            ),
            step(
                "keep",
                &format!("KEEP: only then delete {what}, without a cascade."),
                [self.delete_without_cascade(&children)]
                    .into_iter()
                    .chain(self.delete_parent("--cascade=false")),
            ),
            step(
                "keep",
                "KEEP: do the same for the Applications that the children have made, from \
                 the top down.",
                orphan(self.cluster, self.nested()).into_iter().map(Some),
            ),
            self.left_to_tidy()
                .map(|left| Step::new("keep", format!("KEEP: {left}"), [])),
        ]
    }

    /// What lies below the children in this Argo CD, but for what the chart's own sets make.
    fn nested(&self) -> impl Iterator<Item = &Deployment> {
        let graph = &self.cluster.graph;
        let is_nested = |made: &&Deployment| {
            graph
                .maker_of(made)
                .is_some_and(|maker| maker.depth > 1 || (maker.depth == 1 && !maker.is_set()))
        };
        graph
            .deployments
            .iter()
            .filter(is_nested)
            .filter(|made| graph.is_in_argocd_of_root(made))
    }

    fn left_to_tidy(&self) -> Option<String> {
        let others = self
            .cluster
            .resources
            .iter()
            .filter(|resource| !resource.is_application_set());
        let left = match text::short_list(others.map(Resource::label), 10) {
            _ if self.cluster.may_have_unknown_resources() => {
                "whatever the chart makes beside Applications".to_owned()
            }
            none if none.is_empty() => return None,
            names => names,
        };
        Some(format!(
            "left for you to tidy up, unmanaged: {left}. \
             Deleting a Namespace deletes the workloads in it."
        ))
    }

    fn spare_argocd(&self) -> Option<Step> {
        let commands = delete_around_argocd(self.removed);
        // A parent that still syncs would bring them back.
        let stop_parent = self
            .on_parent("patch", &STOP_SYNCING)
            .filter(|_| !commands.is_empty());
        let title = format!("DELETE: {}", why_spared(self.removed));
        Step::of("delete", &title, stop_parent.into_iter().chain(commands))
    }

    pub fn delete(&self) -> [Option<Step>; 2] {
        [self.spare_argocd(), self.delete_with_cascade()]
    }

    fn delete_with_cascade(&self) -> Option<Step> {
        let orphans = self
            .cluster
            .children
            .iter()
            .filter(|child| child.application.fate(Removal::Cascade) == Fate::Orphaned);
        let exception = match text::short_list(orphans.map(Child::label), 3).as_str() {
            "" => String::new(),
            names => format!(" Those of {names} stay, for want of a finalizer."),
        };
        let caution = if self.cluster.argocd().is_own() && self.removed.spared().is_empty() {
            " If a child installs Argo CD itself, strip its finalizer first: \
             Argo CD has to outlive the others."
        } else {
            ""
        };
        let title = |what: &str| {
            format!("DELETE: delete {what}, and wait for the workloads to go.{exception}{caution}")
        };
        if self.cluster.has_parent() {
            return step(
                "delete",
                &title("the parent"),
                self.delete_parent("--cascade"),
            );
        }
        let children =
            self.children(|child| child.application.fate(Removal::Cascade) != Fate::Protected);
        let sets = self.application_sets(|set| !set.survives.contains(&Removal::Cascade));
        let delete = |names: Names, kind: &str| {
            names.given_to(self.kubectl("delete", kind, &["--ignore-not-found"]))
        };
        step(
            "delete",
            &title("the children"),
            [
                delete(children, APPLICATIONS),
                delete(sets, APPLICATION_SETS),
            ],
        )
    }

    pub fn why_unregister_last(&self) -> String {
        let destination = self.cluster.destination_name();
        format!(
            "Last, remove the cluster's Secret from Argo CD. Any earlier, \
             and the workloads are orphaned. \
             Through your kubeconfig context {destination}, \
             this also deletes the cluster's ServiceAccount \
             kube-system/argocd-manager, with its ClusterRole and binding, \
             which another Argo CD may be using."
        )
    }
}
