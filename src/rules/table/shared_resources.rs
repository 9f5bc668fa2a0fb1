//! One resource that two Applications deploy.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::argo::{Certainty, Object};
use crate::finding::{Finding, Severity};
use crate::rules::Rule;
use crate::rules::deployed::{Deployed, Subgraph};
use crate::rules::rule::Scope;
use crate::text;

pub static RULE: Rule = Rule {
    name: "shared-resource",
    severity: Severity::Warning,
    scopes: &[Scope::Graph(shared)],
    explanation: "Two Applications deploy the same resource to one cluster. They take it from each other at \
        every sync, and removing either may delete it: a Namespace, with all that is in it. This needs `--deep`.",
};

fn shared(subgraph: Subgraph<'_>, found: &mut Vec<Finding>) {
    for target in subgraph.by_target() {
        let (mut owners, mut by_pair) = (IndexMap::new(), IndexMap::<_, (_, _, Vec<_>)>::new());
        for deployed in target
            .iter()
            .filter(|made| made.deployment.certainty == Certainty::Known)
        {
            for (identity, object) in owned_by(deployed) {
                let first: &Deployed<'_> = owners.entry(identity).or_insert(deployed);
                // Two of one name are `duplicate-application`.
                if first.deployment.label != deployed.deployment.label {
                    let pair = by_pair.entry((first.deployment.id, deployed.deployment.id));
                    let (.., objects) = pair.or_insert((*first, *deployed, Vec::new()));
                    objects.push(format!("{}/{}", object.kind.kind, object.name));
                }
            }
        }
        found.extend(by_pair.into_values().map(|(first, later, objects)| {
            let [one, other] = [first, later].map(|deployed| &deployed.deployment.label);
            let message = format!(
                "{one} and {other} both deploy {}",
                text::short_list(objects.iter().unique(), 3)
            );
            let related = Some(first.place()).filter(|place| *place != later.place());
            RULE.at(later.place(), message)
                .related(related)
                .hint("leave each resource to one of them")
        }));
    }
}

/// Each resource that `deployed` owns, with what tells it from the others on its cluster.
fn owned_by<'a>(
    deployed: &Deployed<'a>,
) -> impl Iterator<Item = (impl std::hash::Hash + Eq + use<'a>, &'a Object)> + use<'a> {
    let usual = deployed.deployment.application.namespace.as_deref();
    let owned = deployed
        .objects()
        .iter()
        .filter(|object| !object.is_hook && !object.name.is_empty());
    owned.map(move |object| {
        (
            (&object.kind, object.namespace_given(usual), &object.name),
            object,
        )
    })
}
