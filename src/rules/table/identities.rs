//! What a copy by hand leaves of the cluster that it was made from.

use itertools::Itertools;

use crate::compare::identity::{self, QUORUM};
use crate::compare::leaves::Leaf;
use crate::compare::tokens::{self, Token};
use crate::compare::{ClusterFile, Column, SideBySide};
use crate::finding::{Finding, Severity};
use crate::fleet::Cluster;
use crate::index::is_distinctive;
use crate::rules::rule::{Rule, Scope};

pub static SHARED: Rule = Rule {
    name: "shared-identity",
    severity: Severity::Warning,
    scopes: &[Scope::SideBySide(shared)],
    explanation: "Two clusters have the same address, id or other value, where each of the \
        others has its own. An owner id, such as \
        external-dns's `txtOwnerId`, is never to be shared.",
};

fn is_owner_id(leaf: &Leaf) -> bool {
    tokens::of(leaf)
        .iter()
        .any(|(kind, _)| *kind == Token::Owner)
}

fn is_identity(column: &Column<'_, '_>) -> bool {
    let (_, first) = column[0];
    let has_shape = |leaf| {
        !tokens::of(leaf).is_empty()
            || (identity::could_identify(leaf) && identity::is_opaque(leaf.value()))
    };
    let values = || {
        column
            .iter()
            .map(|(file, leaf)| file.file.normalizer.normalized(leaf.value()))
    };
    is_owner_id(first)
        || (column.len() > QUORUM
            && column.iter().all(|(_, leaf)| has_shape(leaf))
            && identity::are_mostly_unlike(values()))
}

fn shared(side_by_side: &SideBySide<'_>, found: &mut Vec<Finding>) {
    let sharers = |column: &Column<'_, '_>| {
        let mut findings = Vec::new();
        if !is_identity(column) {
            return findings;
        }
        for (value, cells) in column.iter().into_group_map_by(|(_, leaf)| leaf.value()) {
            // More than two are a group that means to share it, unless it is an owner id.
            if cells.len() < 2
                || (cells.len() > 2 && !is_owner_id(cells[0].1))
                || cells
                    .iter()
                    .map(|(file, _)| &file.cluster.id().name)
                    .all_equal()
            {
                continue;
            }
            // The one whose name is in the value has the better claim, and then the one on a branch that
            // is not being checked, which comes first.
            let branch_of = |cluster: Cluster<'_>| {
                cluster
                    .fleet
                    .branches
                    .iter()
                    .position(|branch| std::ptr::eq(&**branch, cluster.branch))
            };
            let cells = cells
                .into_iter()
                .sorted_by_key(|(file, _)| {
                    (
                        !value.contains(&file.cluster.id().name),
                        branch_of(file.cluster),
                        file.cluster.id(),
                    )
                })
                .collect_vec();
            let (first, its_leaf) = cells[0];
            findings.extend(cells[1..].iter().map(|(file, leaf)| {
                let message = format!(
                    "{} has the same `{}` as {}",
                    file.cluster.id().name,
                    leaf.label(),
                    first.cluster.id().name
                );
                SHARED
                    .at(file.place(leaf), message)
                    .related([first.place(its_leaf)])
                    .hint("if one was copied from the other, give it a value of its own")
            }));
        }
        findings
    };
    found.extend(side_by_side.judge(is_identity, |_| true, sharers));
}

pub static COPIED_NAME: Rule = Rule {
    name: "copied-name",
    severity: Severity::Warning,
    scopes: &[Scope::SideBySide(copied_name)],
    explanation: "A cluster's own file has another cluster's name, where most clusters have their own.",
};

fn has_own_names(column: &Column<'_, '_>) -> bool {
    let (file, _) = column[0];
    let with_own = column
        .iter()
        .filter(|(file, leaf)| {
            file.cluster
                .fleet
                .names
                .mentions(leaf.value(), &file.cluster.id().name)
        })
        .count();
    // The convention's rules see the parent and the values file.
    with_own > 1
        && 3 * with_own >= 2 * column.len()
        && !file.cluster.branch.owners.is_main_file(&file.path)
}

fn copied_name(side_by_side: &SideBySide<'_>, found: &mut Vec<Finding>) {
    let strangers = |column: &Column<'_, '_>| {
        let finding = |(file, leaf): &(&ClusterFile<'_>, &Leaf)| {
            let (names, own, value) = (
                &file.cluster.fleet.names,
                &file.cluster.id().name,
                leaf.value(),
            );
            let (span, other) = names
                .find(value)
                .find(|(_, name)| is_distinctive(name) && !names.mentions(value, own))?;
            let finding = COPIED_NAME.at(
                file.place(leaf),
                format!(
                    "this file of {own} names the cluster {other}, where others name themselves"
                ),
            );
            let expected = format!("{}{own}{}", &value[..span.start], &value[span.end..]);
            Some(
                finding
                    .expected(if value.contains('\n') { own } else { &expected })
                    .hint("if that is meant, silence it with `# incubate: ignore copied-name`"),
            )
        };
        column.iter().filter_map(finding).collect()
    };
    let names_another = |file: &ClusterFile<'_>| {
        file.cluster
            .fleet
            .names
            .find(&file.file.text)
            .any(|(_, name)| name != file.cluster.id().name)
    };
    found.extend(side_by_side.judge(has_own_names, names_another, strangers));
}
