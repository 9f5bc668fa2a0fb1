//! How to take a cluster out of Argo CD, with or without its workloads.

use super::steps::{self, Route, Step};
use crate::error::{Error, Result};
use crate::fleet::{Child, Fate, Removal, Subject};
use crate::names;
use crate::text::{self, shell};

/// Without a parent, only the values say which Applications are the cluster's.
pub fn require_steps(subject: &Subject<'_>) -> Result<()> {
    match subject.why_children_are_unknown().filter(|_| subject.cluster.parent.is_none()) {
        Some(why) => Err(Error::refused(
            "children-unknown",
            format!("the children of {} are not known: {why}", subject.id()),
        )
        .hint("mend that first; `incubate check --all --render` says more")),
        None => Ok(()),
    }
}

struct Commands<'a> {
    route: &'a Route<'a>,
    subject: &'a Subject<'a>,
    /// A revision that still has the cluster.
    base: &'a str,
}

impl Commands<'_> {
    fn kubectl(&self, verb: &str, names: &[&str], options: &[&str]) -> String {
        steps::kubectl(self.subject, verb, &[names, options].concat())
    }

    fn on_parent(&self, verb: &str, options: &[&str]) -> Option<String> {
        Some(self.kubectl(verb, &[&self.subject.parent_name()?], options))
    }

    /// A parent is asked for its children, since it also deletes those that git no longer lists.
    fn on_children(&self, verb: &str, options: &[&str], is_meant: impl Fn(&Child) -> bool) -> Option<String> {
        const CHILDREN: &str = r#"--output=jsonpath={.status.resources[?(@.kind=="Application")].name}"#;
        if let Some(listing) = self.on_parent("get", &[CHILDREN]) {
            return Some(format!("{listing} | xargs {}", self.kubectl(verb, &[], options)));
        }
        let (id, meant) = (self.subject.id(), self.subject.children.iter().filter(|child| is_meant(child)));
        match meant.map(|child| child.name.as_deref()).collect::<Option<Vec<_>>>() {
            Some(names) => (!names.is_empty()).then(|| self.kubectl(verb, &names, options)),
            None => Some(self.route.render_into(
                id,
                self.base,
                &[&["--namespace", &id.env.namespace, verb], options].concat(),
            )),
        }
    }

    fn delete(&self) -> Vec<String> {
        let Some(parent) = steps::qualified(self.subject) else {
            let goes = |child: &Child| child.fate(Removal::Cascade) != Fate::Protected;
            return self.on_children("delete", &["--ignore-not-found"], goes).into_iter().collect();
        };
        let wait = self.on_parent("wait", &["--for=delete", "--timeout=30m"]);
        [shell(["argocd", "app", "delete", &parent, "--cascade", "--yes"])].into_iter().chain(wait).collect()
    }
}

/// Both procedures, which come before the merge, and what follows either. The harmless one is first.
pub fn steps(route: &Route<'_>, subject: &Subject<'_>, base: &str) -> Vec<Step> {
    let commands = Commands { route, subject, base };
    let stop_syncing = commands
        .on_parent("patch", &["--type=merge", r#"--patch={"spec":{"syncPolicy":{"automated":null}}}"#]);
    let strip = commands.on_children(
        "patch",
        &["--type=merge", r#"--patch={"metadata":{"finalizers":null}}"#],
        |_| true,
    );
    let verify = commands.on_children(
        "get",
        &["--output=custom-columns=NAME:.metadata.name,FINALIZERS:.metadata.finalizers"],
        |_| true,
    );
    let (what, caution) = match subject.cluster.parent {
        Some(_) => ("the parent", "From here on do not sync the parent: that would put them back."),
        None => ("the children", "Stop any tooling that applies them again."),
    };
    let orphans = subject.children.iter().filter(|child| child.fate(Removal::Cascade) == Fate::Orphaned);
    let exception = match text::short_list(orphans.map(Child::label), 3).as_str() {
        "" => String::new(),
        names => format!(" Those of {names} stay, for want of a finalizer."),
    };

    let mut all: Vec<_> = route.push().into_iter().collect();
    all.extend([
        Step::new(
            "choose",
            "BEFORE the merge, choose: KEEP the workloads, or DELETE them. Follow only those steps.",
            [],
        ),
        Step::new(
            "keep",
            format!("KEEP: strip the children's finalizers. {caution}"),
            stop_syncing.into_iter().chain(strip),
        ),
        Step::new("keep", "KEEP: verify that every child is listed, and shows `<none>`.", verify),
        Step::new("keep", format!("KEEP: only then delete {what}."), commands.delete()),
        Step::new(
            "delete",
            format!("DELETE: delete {what}, and wait for the workloads to go.{exception}"),
            commands.delete(),
        ),
        route.merge(),
    ]);
    let destination = subject.destination_name();
    if destination != names::IN_CLUSTER
        && subject.twin().is_none()
        && !subject.convention().argocd_per_cluster
    {
        let title =
            "Last, remove the cluster's Secret from Argo CD. Any earlier, and the workloads are orphaned.";
        all.push(Step::new("unregister", title, [shell(["argocd", "cluster", "rm", &destination, "--yes"])]));
    }
    all
}
