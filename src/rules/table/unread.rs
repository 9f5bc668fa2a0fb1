//! A cluster's own files that no Application reads.

use std::collections::HashSet;

use itertools::Itertools;

use crate::app_list::Values;
use crate::argo::{Certainty, Deployment, Unknown};
use crate::finding::{Finding, Place, Severity};
use crate::fleet::{self, AppOfApps, Cluster};
use crate::footprint::{Evidence, Role};
use crate::path;
use crate::rules::Rule;
use crate::rules::deployed::Share;
use crate::rules::rule::Scope;

pub static RULE: Rule = Rule {
    name: "file-unread",
    severity: Severity::Warning,
    scopes: &[
        Scope::Rendered(below_parent),
        Scope::Shares(in_shared_graph),
    ],
    explanation: "A YAML file is the cluster's own, and no Application reads it. Without an app list, it \
         is said where another cluster's same file is read, or where the kustomization beside it leaves it \
         out. It is said only where all that the cluster's Applications read is known, which may take `--render`.",
};

fn finding(cluster: Cluster<'_>, file: &str) -> Finding {
    let top = Place::within(file, cluster.branch.index.text(file), 0..0);
    RULE.at(
        top,
        format!("no Application of {} reads this file", cluster.id()),
    )
}

/// Whether `deployment` may read files that are not among its inputs.
fn reads_unseen(deployment: &Deployment) -> bool {
    let is_only_chart_unknown = matches!(
        deployment.unknown,
        None | Some(Unknown::RemoteChart(_) | Unknown::RemoteDependency(_) | Unknown::NoChart)
    );
    !is_only_chart_unknown
        || deployment.may_deploy_more
        || deployment.certainty == Certainty::Tentative
        || deployment
            .faults
            .iter()
            .any(|(fault, _)| fault.stops_build())
}

fn in_shared_graph(shares: &[Share<'_>], found: &mut Vec<Finding>) {
    let Some(first) = shares.first().map(|share| share.graph) else {
        return;
    };
    let (owners, unread) = (&first.cluster.branch.owners, first.graph.unread.iter());
    let by_cluster = unread
        .filter_map(|file| Some((&owners.of(file)?.id, file)))
        .into_group_map();
    for share in shares {
        let Some(files) = by_cluster.get(share.id()) else {
            continue;
        };
        // One that follows another revision may well read the file there.
        let is_in_doubt = |made: &Deployment| {
            (reads_unseen(made) && !made.is_set() && !made.is_lone_kustomization())
                || (made.reads_elsewhere
                    && made
                        .application
                        .named_paths()
                        .any(|path| share.graph.cluster.owns(&path)))
        };
        if !share
            .graph
            .with_conjectured()
            .deployments()
            .any(is_in_doubt)
        {
            let hint = "list it as the other clusters' are listed, or delete it";
            found.extend(
                files
                    .iter()
                    .map(|file| finding(share.graph.cluster, file).hint(hint)),
            );
        }
    }
}

fn below_parent(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    // Whatever is wrong already is the likelier cause.
    if found.iter().any(Finding::is_error)
        || cluster.cluster.twin().is_some()
        || cluster.graph.deployments.iter().any(reads_unseen)
    {
        return;
    }
    let files = &cluster.branch().files;
    let read: HashSet<_> = cluster
        .graph
        .deployments
        .iter()
        .flat_map(Deployment::files)
        .flat_map(|file| files.real_path(file).into_iter().chain([file.to_owned()]))
        .collect();
    // Its entry is switched off, or has a rule of its own.
    let deployed: HashSet<_> = cluster
        .graph
        .deployments
        .iter()
        .filter_map(|deployment| cluster.app_of(deployment))
        .collect();
    let is_switched_off = |app: &String| {
        (values.entry(app).is_some() || cluster.chart().default_of(app).is_some())
            && !deployed.contains(app.as_str())
    };
    let is_another_tools = is_of_unread_pattern(cluster.cluster, &read);
    let mut unread = cluster.cluster.footprint().files.clone();
    fleet::prove_by_reading(
        cluster.cluster,
        &mut unread,
        fleet::read_below_parent(cluster),
    );
    unread.retain(|file| {
        file.role == Role::Input
            && file.evidence > Evidence::Name
            && path::without_yaml(&file.path).is_some()
            && !read.contains(&file.path)
            && !is_another_tools(&file.path)
            && !file.app.as_ref().is_some_and(is_switched_off)
    });
    for file in unread.iter().filter(|file| {
        !fleet::is_read_in_shared_graph(cluster.fleet(), cluster.branch(), &file.path)
    }) {
        let hint = "check its name and its folder, or delete it";
        found.push(finding(cluster.cluster, &file.path).hint(hint));
    }
}

/// Tells the files of a pattern that other clusters have too, and of which this one reads none. Such
/// files, as `apps/{app}/secrets-{cluster}.yaml` may be, are for another tool than Argo CD.
fn is_of_unread_pattern(cluster: Cluster<'_>, read: &HashSet<String>) -> impl Fn(&str) -> bool {
    let owners = &cluster.branch.owners;
    let shape_of = |file: &str| Some(owners.place_of(file)?.1.shape());
    let read: HashSet<_> = read.iter().filter_map(|file| shape_of(file)).collect();
    move |file| {
        shape_of(file).is_some_and(|shape| {
            let others = cluster
                .branch
                .clusters
                .iter()
                .filter(|other| other.id != *cluster.id());
            let mut places = others.flat_map(|other| owners.places_of(&other.id));
            !read.contains(&shape) && places.any(|place| place.shape() == shape)
        })
    }
}
