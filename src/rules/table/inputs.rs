//! Files that an Application reads in vain, or that none reads.

use std::collections::HashSet;

use crate::app_list::Values;
use crate::argo::{Certainty, Deployment, Fault, Unknown};
use crate::finding::{Finding, Place, Severity};
use crate::fleet::{self, AppOfApps, Branch};
use crate::footprint::{Evidence, Role};
use crate::rules::Rule;
use crate::rules::deployed::Deployed;
use crate::rules::rule::Scope;
use crate::{files, path, text};

pub static NO_MATCH: Rule = Rule {
    name: "glob-no-match",
    severity: Severity::Warning,
    scopes: &[Scope::Fault(no_match)],
    explanation: "A glob in `valueFiles` matches no file, \
         so the Application does not render. Globs need Argo CD 3.4.",
};

fn no_match(deployed: &Deployed<'_>, fault: &Fault) -> Option<Finding> {
    let Fault::NoMatch { glob } = fault else {
        return None;
    };
    let finding = NO_MATCH.at(
        deployed.place_of_text(glob),
        format!(
            "`{glob}` matches no file, so {} does not render",
            deployed.deployment.label
        ),
    );
    Some(finding.hint("correct it, or set `ignoreMissingValueFiles`"))
}

pub static NO_MANIFEST: Rule = Rule {
    name: "not-a-manifest",
    severity: Severity::Warning,
    scopes: &[Scope::Fault(no_manifest)],
    explanation: "A file of plain manifests has a document without `kind`, \
         and Argo CD fails on the whole folder.",
};

fn no_manifest(_: &Deployed<'_>, fault: &Fault) -> Option<Finding> {
    let Fault::NoManifest(place) = fault else {
        return None;
    };
    let finding = NO_MANIFEST.at(
        place.clone(),
        "this document has no `kind`, so Argo CD cannot load its folder",
    );
    Some(finding.hint("complete it, or keep the file out with `directory.exclude`"))
}

pub static STALE_LOCK: Rule = Rule {
    name: "chart-lock-stale",
    severity: Severity::Warning,
    scopes: &[Scope::Fault(stale_lock)],
    explanation: "A chart's dependencies have changed since its Chart.lock was written. \
         Argo CD then cannot build them, or uses the old ones in `charts/`.",
};

fn stale_lock(_: &Deployed<'_>, fault: &Fault) -> Option<Finding> {
    let Fault::StaleLock(place) = fault else {
        return None;
    };
    let command = text::shell([
        "helm",
        "dependency",
        "update",
        &path::join(".", path::folder(&place.path)),
    ]);
    Some(
        STALE_LOCK
            .at(
                place.clone(),
                "Chart.lock is out of sync with the dependencies in Chart.yaml",
            )
            .hint(format!("run: {command}")),
    )
}

pub static CHART_AS_MANIFESTS: Rule = Rule {
    name: "chart-as-manifests",
    severity: Severity::Warning,
    scopes: &[Scope::Fault(chart_as_manifests)],
    explanation: "A folder with a Chart.yaml is given with `directory` options, \
         so Argo CD reads its files as they are, and runs no Helm.",
};

fn chart_as_manifests(deployed: &Deployed<'_>, fault: &Fault) -> Option<Finding> {
    let Fault::ChartAsManifests { written } = fault else {
        return None;
    };
    let finding = CHART_AS_MANIFESTS.at(
        deployed.place_of_text(written),
        format!("{written} is a chart, and is read as plain manifests"),
    );
    Some(finding.hint("give it as a chart, without `recurse`, `include` or `exclude`"))
}

pub static NOT_NESTED: Rule = Rule {
    name: "values-not-nested",
    severity: Severity::Warning,
    scopes: &[Scope::Fault(not_nested)],
    explanation: "The chart wraps another, \
         and a values file has that one's keys at its top, where Helm ignores them.",
};

fn not_nested(deployed: &Deployed<'_>, fault: &Fault) -> Option<Finding> {
    let Fault::NotNested {
        key,
        dependency,
        place,
    } = fault
    else {
        return None;
    };
    // A file that several charts share may have keys for each of them.
    let reads_all_of_it = |other: &Deployment| {
        let is_same_fault = |(fault, _): &(Fault, Certainty)| match fault {
            Fault::NotNested { place: other, .. } => other.path == place.path,
            _ => false,
        };
        other.files().any(|file| file == place.path) && !other.faults.iter().any(is_same_fault)
    };
    if deployed
        .subgraph
        .graph
        .deployments
        .iter()
        .any(reads_all_of_it)
    {
        return None;
    }
    let finding = NOT_NESTED.at(
        place.clone(),
        format!("nothing reads `{key}`: the chart passes on only what is under `{dependency}`"),
    );
    Some(
        finding
            .expected(format!("{dependency}.{key}"))
            .hint(format!("nest it under `{dependency}:`")),
    )
}

pub static LINK: Rule = Rule {
    name: "link-outside",
    severity: Severity::Warning,
    scopes: &[Scope::WholeTree(links)],
    explanation: "A symbolic link is absolute, or leads out of the repository. \
         One is enough for Argo CD to refuse every Application that reads the branch.",
};

fn links(branch: &Branch, found: &mut Vec<Finding>) {
    // That of a values file is `values-file-outside`.
    for link in files::escaping_links(&branch.files)
        .unwrap_or_default()
        .iter()
        .filter(|link| !branch.owners.is_main_file(link))
    {
        let finding = LINK.at(
            Place::file(link),
            "this link leads out of the repository, so Argo CD refuses the whole branch",
        );
        found.push(finding.hint("delete it, or have git ignore it"));
    }
}

pub static UNREAD: Rule = Rule {
    name: "file-unread",
    severity: Severity::Warning,
    scopes: &[Scope::Rendered(unread)],
    explanation: "A YAML file is the cluster's own, and no Application reads it. \
         This needs `--render`, \
         and is said only where all of the cluster's Applications are known.",
};

fn unread(cluster: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    let reads_unseen = |deployment: &Deployment| {
        !matches!(
            deployment.unknown,
            None | Some(Unknown::RemoteChart(_) | Unknown::RemoteDependency(_))
        ) || deployment
            .faults
            .iter()
            .any(|(fault, _)| fault.stops_build())
    };
    // Whatever is wrong already is the likelier cause.
    if found.iter().any(Finding::is_error)
        || cluster.cluster.twin().is_some()
        || !cluster.graph.is_complete()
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
    let is_switched_off =
        |app: &String| values.entry(app).is_some() && !deployed.contains(app.as_str());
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
            && !file.app.as_ref().is_some_and(is_switched_off)
    });
    for file in unread.iter().filter(|file| {
        !fleet::is_read_in_shared_graph(cluster.fleet(), cluster.branch(), &file.path)
    }) {
        let top = Place::within(&file.path, cluster.branch().index.text(&file.path), 0..0);
        found.push(
            UNREAD
                .at(
                    top,
                    format!("no Application of {} reads this file", cluster.id()),
                )
                .hint("check its name and its folder, or delete it"),
        );
    }
}
