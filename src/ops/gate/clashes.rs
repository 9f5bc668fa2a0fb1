//! Answers to facts that equal or overlap another cluster's value.

use std::collections::HashMap;

use itertools::Itertools;

use crate::compare::leaves::Leaf;
use crate::compare::shapes::{self, Shape};
use crate::compare::{self, Column, Normalized, SideBySide, identity};
use crate::finding::{Finding, Severity};
use crate::fleet::Fleet;
use crate::plan::{AnsweredFact, Plan};
use crate::rules::copied;
use crate::{names, text};

/// `fleet` has the clusters of `plan`, so the rows of a batch are held against one another too.
pub fn of(fleet: &Fleet, plan: &Plan) -> Vec<Finding> {
    let is_unique = |fact: &&AnsweredFact| {
        let has_shape = !matches!(
            Shape::of(&fact.old),
            None | Some(Shape::Region | Shape::Number)
        );
        (fact.is_claim() || has_shape) && fact.new != fact.old && !fact.new.contains(names::MARKER)
    };
    let facts = plan.answered.iter().filter(is_unique);
    let by_file = facts
        .flat_map(|fact| {
            fact.files
                .iter()
                .unique()
                .map(move |file| (file.as_str(), fact))
        })
        .into_group_map();
    let Some(model) = plan
        .clusters
        .iter()
        .find_map(|id| fleet.cluster(fleet.as_found(id)))
        .filter(|_| !by_file.is_empty())
    else {
        return Vec::new();
    };
    let as_models = by_file.keys().filter_map(|file| {
        let owner = fleet.cluster(&model.branch.owners.of(file)?.id)?;
        Some(compare::counterpart(file, owner, model))
    });
    let side_by_side = SideBySide::around(model, &as_models.unique().sorted().collect_vec());
    let found = side_by_side.judge(
        |_| true,
        |_| true,
        |column| in_column(fleet, plan, &by_file, column),
    );
    found
        .into_iter()
        .unique_by(|finding| finding.message.clone())
        .collect()
}

fn in_column(
    fleet: &Fleet,
    plan: &Plan,
    by_file: &HashMap<&str, Vec<&AnsweredFact>>,
    column: &Column<'_, '_>,
) -> Vec<Finding> {
    let answer_in = |path: &str, leaf: &Leaf| {
        by_file
            .get(path)?
            .iter()
            .copied()
            .find(|fact| text::contains_whole(leaf.value(), &fact.new))
    };
    let (answered, others): (Vec<_>, Vec<_>) = column
        .iter()
        .partition(|(file, leaf)| answer_in(&file.path, leaf).is_some());
    // Clusters that share such a value already, as several may an account, show that this does no harm.
    let values = others
        .iter()
        .map(|(_, leaf)| Normalized::exactly(leaf.value().to_owned()));
    let has_own_each = !answered.is_empty() && identity::are_mostly_unlike(values);
    let clash = |(index, (file, leaf)): (usize, &(&compare::ClusterFile<'_>, &Leaf))| {
        let (fact, own) = (
            answer_in(&file.path, leaf).filter(|fact| fact.is_claim() || has_own_each)?,
            file.cluster.id(),
        );
        let ranges = shapes::networks_in(leaf.value())
            .filter(|range| range.to_string().starts_with(&fact.new))
            .collect_vec();
        let overlaps = |theirs: &Leaf| {
            shapes::networks_in(theirs.value())
                .any(|other| ranges.iter().any(|range| shapes::overlap(range, &other)))
        };
        let mut rivals = others
            .iter()
            .chain(&answered[..index])
            .filter(|(other, _)| !other.cluster.id().is_same_cluster(own));
        let (other, theirs) = rivals.find(|(_, theirs)| {
            text::stands_alone(theirs.value(), &fact.new) || overlaps(theirs)
        })?;
        let how = if text::stands_alone(theirs.value(), &fact.new) {
            "is"
        } else {
            "overlaps"
        };
        let message = format!(
            "`{}` {how} the {} of {} already",
            fact.new,
            fact.name,
            other.cluster.id()
        );
        let hint = format!("give {} its own with --set {}=VALUE", own.name, fact.name);
        let mut finding = copied::TAKEN
            .at(file.place(leaf), message)
            .related([other.place(theirs)])
            .hint(hint);
        let is_harmful = fact.is_claim() || Shape::of(&fact.old) == Some(Shape::Address);
        if is_harmful && plan.strict.iter().any(|id| fleet.as_found(id) == own) {
            finding.severity = Severity::Error;
        }
        Some(finding)
    };
    answered.iter().enumerate().filter_map(clash).collect()
}
