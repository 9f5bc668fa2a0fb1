//! An Application that keeps its name, and gets another place or another maker.

use indexmap::IndexMap;

use super::removals;
use crate::argo::{self, Certainty, Fate, Remade};
use crate::finding::{Finding, Severity};
use crate::fleet::other_host;
use crate::rules::Rule;
use crate::rules::deployed::Subgraph;
use crate::rules::rule::Scope;
use crate::text;

pub static RULE: Rule = Rule {
    name: "application-moved",
    severity: Severity::Warning,
    scopes: &[Scope::GraphChange(moved)],
    explanation: "An Application gets another cluster or namespace. \
         Its workloads start afresh there, without their data. \
         In the old cluster they stay, unmanaged; \
         in the old namespace, the next prune deletes them.",
};

fn moved(was: Subgraph<'_>, is: Subgraph<'_>, found: &mut Vec<Finding>) {
    let mut to_cluster: IndexMap<_, Vec<_>> = IndexMap::new();
    let counterparts = was.graph.counterparts(is.graph);
    for old in &was.graph.deployments {
        let Some(new) = counterparts.of(old.id).map(|id| is.with(&is.graph[id])) else {
            continue;
        };
        // A team's chart may put the destination into a name that is not known here.
        if old.certainty.min(new.deployment.certainty) == Certainty::Tentative
            || old.application.name.is_none()
        {
            continue;
        }
        let (before, after) = (&old.application, &new.deployment.application);
        if let (Some(from), Some(to)) = (&before.destination, &after.destination)
            && from.is_other_than(to)
        {
            to_cluster.entry((from, to)).or_default().push(new);
        } else if let Some([from, to]) = other_host(
            (was.branch, was.graph, old),
            (is.branch, is.graph, new.deployment),
        ) {
            let message = format!(
                "{} moves from the files of {from} to those of {to}",
                old.label
            );
            let hint = format!(
                "it starts afresh in {to}; see that {from} deletes or keeps its workloads, as you want"
            );
            found.push(RULE.at(new.place(), message).hint(hint));
        } else if let (Some(from), Some(to)) = (&before.namespace, &after.namespace)
            && from != to
        {
            let finding = RULE.at(
                new.place_of_text(to),
                format!(
                    "{} moves from the namespace {from} to {to}",
                    new.deployment.label
                ),
            );
            found.push(finding.hint(format!(
                "of its workloads, those that name no namespace themselves move: the \
                     next prune deletes them in {from}, with their volumes"
            )));
        }
    }
    for ((from, to), all) in to_cluster {
        let names = text::short_list(all.iter().map(|new| &new.deployment.label), 3);
        let finding = RULE.at(
            all[0].place_of_text(to.as_str()),
            format!("the destination of {names} changes from {from} to {to}"),
        );
        found.push(finding.hint(format!(
            "if that is another cluster, the workloads in {from} stay there, unmanaged"
        )));
    }
}

pub static REMADE: Rule = Rule {
    name: "application-remade",
    severity: Severity::Warning,
    scopes: &[Scope::GraphChange(remade)],
    explanation: "An Application moves to another parent or ApplicationSet, or its own is renamed. The old \
         one deletes it, with its workloads, and the new one makes it again.",
};

fn remade(was: Subgraph<'_>, is: Subgraph<'_>, found: &mut Vec<Finding>) {
    let destroyed = argo::remade_in(was.graph, is.graph)
        .into_iter()
        .filter(|remade| remade.fate == Fate::Destroyed);
    for Remade {
        was: old, is: new, ..
    } in destroyed
    {
        let (Some(from), Some(to)) = (was.graph.maker_of(old), is.graph.maker_of(new)) else {
            continue;
        };
        let message = format!(
            "{} moves from {} to {}, so Argo CD may delete its workloads before it makes them again",
            new.label, from.label, to.label
        );
        found.push(
            REMADE
                .at(is.with(new).place(), message)
                .hint(removals::how_to_keep(from)),
        );
    }
}
