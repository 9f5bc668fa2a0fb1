//! Runs the table's rules over some clusters, in parallel, keeping only a summary of each in
//! memory.

use itertools::Itertools;
use rayon::prelude::*;

use super::apply_levels;
use super::claims::{Claims, Collisions};
use super::rule::Scope;
use super::table::{self, location};
use crate::argo::Application;
use crate::error::Result;
use crate::finding::Finding;
use crate::fleet::{AppOfApps, Branch, Cluster, Fleet, Helm};
use crate::settings::Level;
use crate::yaml::Node;

pub struct Checked<T> {
    pub findings: Vec<Finding>,
    /// What `keep` gave for each cluster.
    pub kept: Vec<T>,
}

/// Where two clusters collide, the finding is on the later one in `clusters`.
pub fn check<'a, T: Send>(
    fleet: &'a Fleet,
    clusters: &[Cluster<'a>],
    helm: impl Fn(&Cluster<'_>) -> Helm + Sync,
    keep: impl Fn(AppOfApps<'a>) -> Option<T> + Sync,
) -> Result<Checked<T>> {
    let check_one = |cluster: &Cluster<'a>| {
        let cluster = AppOfApps::with_children(*cluster, helm(cluster))?;
        Ok((check_cluster(&cluster), Claims::of(&cluster), keep(cluster)))
    };
    // A team that merges its env branches into one another turns that rule off; the copies then
    // count for nothing.
    let ignores_copies = fleet.settings.rule_levels.get(location::BRANCH.name) == Some(&Level::Off);
    let clusters = clusters
        .par_iter()
        .filter(|cluster| !ignores_copies || cluster.is_on_own_branch());
    let results: Vec<_> = clusters.map(check_one).collect::<Result<_>>()?;
    let (findings, claims, kept): (Vec<_>, Vec<_>, Vec<_>) = results.into_iter().multiunzip();

    let mut findings = findings.concat();
    let mut collisions = Collisions::new(&claims);
    for scope in scopes() {
        if let Scope::Fleet(check) = scope {
            check(&mut collisions, &mut findings);
        }
    }
    findings.extend(
        fleet
            .branches
            .iter()
            .flat_map(|branch| check_branch(branch)),
    );
    Ok(Checked {
        findings: apply_levels(&fleet.settings, findings),
        kept: kept.into_iter().flatten().collect(),
    })
}

fn scopes() -> impl Iterator<Item = &'static Scope> {
    table::all().flat_map(|rule| rule.scopes)
}

fn check_cluster(cluster: &AppOfApps<'_>) -> Vec<Finding> {
    let is_incubator = |parent: &&Application| {
        cluster.layout().has_incubators() && parent.root().is_some_and(Node::is_map)
    };
    let (values, incubator) = (
        cluster.values.as_deref(),
        cluster.parent.as_deref().filter(is_incubator),
    );
    let mut found = Vec::new();
    for scope in scopes() {
        match (scope, values, incubator) {
            (Scope::Cluster(check), ..) => check(cluster, &mut found),
            (Scope::Values(check), Some(values), _) => check(cluster, values, &mut found),
            (Scope::Rendered(check), Some(values), _) if cluster.is_rendered() => {
                check(cluster, values, &mut found)
            }
            (Scope::Incubator(check), _, Some(incubator)) => check(cluster, incubator, &mut found),
            _ => {}
        }
    }
    on_branch(cluster.branch, found)
}

fn check_branch(branch: &Branch) -> Vec<Finding> {
    let mut found = Vec::new();
    for scope in scopes() {
        if let Scope::Branch(check) = scope {
            check(branch, &mut found);
        }
    }
    on_branch(branch, found)
}

/// One branch, in the fleet as it is at one time.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub fleet: &'a Fleet,
    pub branch: &'a Branch,
}

/// What the change from `old` to `new` takes away.
pub fn check_change(old: Version<'_>, new: Version<'_>, helm: Helm) -> Result<Vec<Finding>> {
    let contents = |branch: &Branch, paths: Vec<String>| {
        paths
            .into_iter()
            .map(|path| (branch.files.skim(&path), path))
            .collect_vec()
    };
    let chart = |branch: &Branch| {
        contents(
            branch,
            branch
                .files
                .below(&new.fleet.layout().app_list.chart)
                .unwrap_or_default(),
        )
    };
    let is_same_chart = chart(old.branch) == chart(new.branch);
    let inputs = |cluster: &Cluster<'_>| {
        let further = cluster
            .parent()
            .map(|parent| cluster.value_paths_of(&parent))
            .unwrap_or_default();
        contents(
            cluster.branch,
            cluster.paths.files().cloned().chain(further).collect(),
        )
    };
    let compare = |was: Cluster<'_>| {
        let mut found = Vec::new();
        let is = new
            .fleet
            .clusters_of(new.branch)
            .find(|cluster| cluster.id() == was.id());
        if is_same_chart && is.is_some_and(|is| inputs(&is) == inputs(&was)) {
            return Ok(found);
        }
        let was = AppOfApps::with_children(was, helm)?;
        let is = is
            .map(|is| AppOfApps::with_children(is, helm))
            .transpose()?;
        for scope in scopes() {
            if let Scope::Change(check) = scope {
                check(&was, is.as_ref(), &mut found);
            }
        }
        Ok(found)
    };
    let found: Vec<_> = old
        .fleet
        .clusters_of(old.branch)
        .collect_vec()
        .into_par_iter()
        .map(compare)
        .collect::<Result<_>>()?;
    Ok(on_branch(new.branch, found.concat()))
}

fn on_branch(branch: &Branch, mut findings: Vec<Finding>) -> Vec<Finding> {
    for finding in &mut findings {
        for place in finding.related.iter_mut().chain([&mut finding.place]) {
            place.branch = place.branch.take().or_else(|| branch.name.clone());
        }
    }
    findings
}
