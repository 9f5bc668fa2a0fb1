//! What a copy by hand leaves of the cluster that it was made from.

use ipnet::IpNet;
use itertools::Itertools;

use crate::compare::identity::{self, QUORUM};
use crate::compare::leaves::Leaf;
use crate::compare::tokens::{self, Token};
use crate::compare::{CLAIM_KEYS, ClusterFile, Column, Normalized, SideBySide, shapes};
use crate::finding::{Finding, Severity};
use crate::fleet::Cluster;
use crate::index::is_distinctive;
use crate::rules::rule::{Rule, Scope};

pub static SHARED: Rule = Rule {
    name: "shared-identity",
    severity: Severity::Warning,
    scopes: &[Scope::SideBySide(shared)],
    explanation: "Two clusters have the same address, id or other value, where each of the \
        others has its own. A [claim](siblings.md#claims), such as external-dns's `txtOwnerId` or a mesh id, is \
        never to be shared, however small the fleet.",
};

fn is_owner_id(leaf: &Leaf) -> bool {
    tokens::of(leaf)
        .iter()
        .any(|(kind, _)| *kind == Token::Owner)
}

/// The value within which that of `leaf` counts, as a prefix does within its bucket.
fn scope_of<'f>(file: &'f ClusterFile<'_>, leaf: &Leaf) -> Option<&'f str> {
    let key = CLAIM_KEYS.scope_of(leaf.key())?;
    file.file
        .leaves()
        .values()
        .flatten()
        .find(|other| other.key() == key)
        .map(Leaf::value)
}

/// Whether the key says that no two clusters share the value. One that three or more all have is a default.
fn is_claim(column: &Column<'_, '_>) -> bool {
    let (file, leaf) = column[0];
    let is_known = CLAIM_KEYS.identities.has(leaf.key())
        || CLAIM_KEYS.addresses.has(leaf.key())
        || scope_of(file, leaf).is_some();
    let is_default = || {
        column.len() >= QUORUM
            && column
                .iter()
                .map(|(file, leaf)| (leaf.value(), scope_of(file, leaf)))
                .all_equal()
    };
    is_owner_id(leaf) || (is_known && !is_default())
}

fn is_identity(column: &Column<'_, '_>) -> bool {
    let has_shape = |leaf| {
        !tokens::of(leaf).is_empty()
            || (identity::could_identify(leaf) && identity::is_opaque(leaf.value()))
    };
    let values = || {
        column
            .iter()
            .map(|(file, leaf)| file.file.normalizer.normalized(leaf.value()))
    };
    is_claim(column)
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
        let is_claim = is_claim(column);
        for ((value, _), cells) in column
            .iter()
            .into_group_map_by(|(file, leaf)| (leaf.value(), scope_of(file, leaf)))
        {
            let is_unset = ["", "0", "[]", "{}"].contains(&value) || value.contains(['{', '$']);
            // More than two are a group that means to share it, unless it is a claim.
            if cells.len() < 2
                || is_unset
                || (cells.len() > 2 && !is_claim)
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

pub static OVERLAP: Rule = Rule {
    name: "overlapping-range",
    severity: Severity::Warning,
    scopes: &[Scope::SideBySide(overlapping)],
    explanation: "One cluster's range of addresses lies inside another's, where each cluster has a range of its own.",
};

fn network_of(leaf: &Leaf) -> Option<IpNet> {
    let is_particular = tokens::of(leaf)
        .iter()
        .any(|(kind, _)| *kind == Token::Address);
    shapes::networks_in(leaf.value())
        .exactly_one()
        .ok()
        .filter(|_| is_particular)
}

fn overlapping(side_by_side: &SideBySide<'_>, found: &mut Vec<Finding>) {
    let has_own_ranges = |column: &Column<'_, '_>| {
        let values = column
            .iter()
            .map(|(_, leaf)| Normalized::exactly(leaf.value().to_owned()));
        column.len() >= QUORUM
            && column.iter().all(|(_, leaf)| network_of(leaf).is_some())
            && identity::are_mostly_unlike(values)
    };
    let nested = |column: &Column<'_, '_>| {
        let ranges = column
            .iter()
            .filter_map(|cell| Some((network_of(cell.1)?.trunc(), cell)));
        let (mut outer, mut findings) = (None, Vec::new());
        // In this order, a range comes right before those inside it.
        for (range, cell @ (file, leaf)) in ranges.sorted_by_key(|(range, _)| *range) {
            let Some((wider, &(other, its_leaf))) =
                outer.filter(|(wider, _): &(IpNet, _)| wider.contains(&range))
            else {
                outer = Some((range, cell));
                continue;
            };
            // Two that are equal are `shared-identity`.
            if wider != range {
                let (own, its) = (&file.cluster.id().name, &other.cluster.id().name);
                let finding = OVERLAP.at(
                    file.place(leaf),
                    format!("{range} of {own} lies inside {wider} of {its}"),
                );
                findings.push(
                    finding
                        .related([other.place(its_leaf)])
                        .hint("give one of them a free range"),
                );
            }
        }
        findings
    };
    found.extend(side_by_side.judge(has_own_ranges, |_| true, nested));
}

pub static COPIED_NAME: Rule = Rule {
    name: "copied-name",
    severity: Severity::Warning,
    scopes: &[Scope::SideBySide(copied_name)],
    explanation: "A cluster's own file has another cluster's name, where most clusters have their own, or under a key such as \
        `clusterName`.",
};

fn has_own_names(column: &Column<'_, '_>) -> bool {
    let (file, leaf) = column[0];
    let with_own = column
        .iter()
        .filter(|(file, leaf)| {
            file.cluster
                .fleet
                .names
                .mentions(leaf.value(), &file.cluster.id().name)
        })
        .count();
    let are_most = with_own > 1 && 3 * with_own >= 2 * column.len();
    // The convention's rules see the parent and the values file.
    (are_most || (with_own > 0 && CLAIM_KEYS.names.has(leaf.key())))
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
            let (span, other) = names.find(value).find(|(_, name)| {
                (is_distinctive(name) || (*name == value && CLAIM_KEYS.names.has(leaf.key())))
                    && !names.mentions(value, own)
            })?;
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
