//! Files that an Application reads in vain, or may not read.

use crate::argo::{Certainty, Deployment, Fault};
use crate::finding::{Finding, Place, Severity};
use crate::fleet::Branch;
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

pub static LOAD_RESTRICTOR: Rule = Rule {
    name: "load-restrictor",
    severity: Severity::Warning,
    scopes: &[Scope::Fault(outside_kustomization)],
    explanation: "A kustomization lists a file outside its own folder. Kustomize refuses that unless \
         Argo CD's `kustomize.buildOptions` has `--load-restrictor LoadRestrictionsNone`, and the repository \
         does not set that. If you set it elsewhere, switch this rule off in the [settings](settings.md).",
};

fn outside_kustomization(deployed: &Deployed<'_>, fault: &Fault) -> Option<Finding> {
    let Fault::OutsideKustomization { place, path } = fault else {
        return None;
    };
    if deployed
        .subgraph
        .branch
        .checkout
        .configuration()
        .lifts_load_restrictor()
    {
        return None;
    }
    let message = format!(
        "{path} is outside this kustomization's folder, so Kustomize refuses it by default"
    );
    let hint = "list a folder with a kustomization of its own, or lift the restriction in Argo CD's settings";
    Some(LOAD_RESTRICTOR.at(place.clone(), message).hint(hint))
}
