//! What a change takes away, and what Argo CD deletes because of it.

use crate::argo::{Fate, Removal};
use crate::finding::{Finding, Place, Severity};
use crate::fleet::{AppOfApps, Child};
use crate::rules::Rule;
use crate::rules::rule::Scope;
use crate::text;

pub static CLUSTER: Rule = Rule {
    name: "cluster-removed",
    severity: Severity::Warning,
    scopes: &[Scope::Change(cluster_removed)],
    explanation: "An incubator is removed or renamed. The old Application stays in Argo CD, and \
        deleting it destroys the workloads that are listed. See \
        [offboarding](changing.md#offboarding-a-cluster).",
};

fn cluster_removed(was: &AppOfApps<'_>, is: Option<&AppOfApps<'_>>, found: &mut Vec<Finding>) {
    if is.is_some_and(|is| has_same_parent(was, is)) {
        return;
    }
    let destroyed = was
        .children
        .iter()
        .filter(|child| child.fate(Removal::Cascade) == Fate::Destroyed);
    let fate = match text::short_list(destroyed.map(Child::label), 8).as_str() {
        "" => String::new(),
        children => format!("; deleting that destroys the workloads of {children}"),
    };
    let message = match (was.parent_name(), is.and_then(AppOfApps::parent_name)) {
        (Some(old), Some(new)) => {
            format!("{old} is renamed to {new}, and the old Application stays in Argo CD{fate}")
        }
        (Some(old), None) => {
            format!("{old} is removed from git, and stays in Argo CD, unable to render{fate}")
        }
        (None, _) => {
            format!(
                "the values of {} are removed, and what they rendered stays in Argo CD{fate}",
                was.id()
            )
        }
    };
    let command = was.id().command(&["remove", "--dry-run"]);
    // The old line is gone, so it is neither shown nor able to silence this.
    let place = Place {
        excerpt: None,
        ..was.place()
    };
    found.push(
        CLUSTER
            .at(place, message)
            .hint(format!("before the merge, follow the steps of `{command}`")),
    );
}

fn has_same_parent(was: &AppOfApps<'_>, is: &AppOfApps<'_>) -> bool {
    !was.has_parent() || is.parent_name() == was.parent_name()
}

pub static APP: Rule = Rule {
    name: "app-removed",
    severity: Severity::Warning,
    scopes: &[Scope::Change(apps_removed)],
    explanation: "An entry is removed or renamed, so the parent's next prune deletes its \
        workloads. With `--render`, so is a child that a change to the chart or to \
        another values file takes away.",
};

fn apps_removed(was: &AppOfApps<'_>, is: Option<&AppOfApps<'_>>, found: &mut Vec<Finding>) {
    let Some(is) = is.filter(|is| has_same_parent(was, is)) else {
        return;
    };
    let Some(values) = &is.values else { return };
    for child in was.children_lost_in(is) {
        let message = format!(
            "{} is removed or renamed: {}",
            child.label(),
            consequence(&child)
        );
        let hint = "to keep the workloads, strip the child's finalizer before the parent prunes it";
        found.push(APP.at(values.list_place(), message).hint(hint));
    }
}

/// What follows when `child` is no longer rendered.
fn consequence(child: &Child) -> String {
    let namespace = child
        .namespace
        .as_ref()
        .map_or_else(String::new, |namespace| {
            format!(" in the namespace {namespace}")
        });
    match child.fate(Removal::Pruning) {
        Fate::Protected => "it is protected, so Argo CD leaves it and its workloads".to_owned(),
        Fate::Destroyed => {
            format!("once the parent prunes it, Argo CD deletes its workloads{namespace}")
        }
        Fate::Orphaned => "once the parent prunes it, its workloads stay, unmanaged".to_owned(),
    }
}
