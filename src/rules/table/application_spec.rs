//! What Argo CD refuses or passes over in an Application's own fields.

use std::sync::LazyLock;

use crate::argo::{Fault, Manifest, Refusal, schema};
use crate::finding::{Finding, Severity};
use crate::rules::deployed::Deployed;
use crate::rules::rule::Scope;
use crate::rules::{Rule, slips};
use crate::{path, text};

pub static INVALID: Rule = Rule {
    name: "invalid-application",
    severity: Severity::Warning,
    scopes: &[Scope::Fault(invalid_source), Scope::Manifest(incomplete)],
    explanation: "Argo CD refuses the Application: it lacks a project, \
         a destination or a part of a source, \
         has both a destination's name and its server, has an absolute `path`, \
         or uses a `$ref` that no source gives.",
};

fn invalid_source(deployed: &Deployed<'_>, fault: &Fault) -> Option<Finding> {
    let Fault::Source(refusal) = fault else {
        return None;
    };
    let (text, message, hint) = match refusal {
        Refusal::SeveralTools(_) => return None,
        Refusal::Lacks(_) | Refusal::AbsolutePath(_) if is_incubator(deployed) => return None,
        Refusal::Lacks(field) => (
            &deployed.deployment.label,
            format!("a source of {} has no {field}", deployed.deployment.label),
            "add it, or check its indentation",
        ),
        Refusal::AbsolutePath(path) => (
            path,
            format!("the path `{path}` is absolute"),
            "leave out the first `/`",
        ),
        Refusal::InvalidReference(name) => (
            name,
            format!("`{name}` cannot be a ref"),
            "use letters, digits, `_` and `-`",
        ),
        Refusal::RepeatedReference(name) => (
            name,
            format!("two sources have the ref `{name}`"),
            "rename one",
        ),
        Refusal::UnknownReference(name) => (
            entry_starting(deployed, name)?,
            format!("no source has `ref: {name}`"),
            "with several sources, a values file that starts with `$` names one of them",
        ),
        Refusal::ReferenceToChart(name) => (
            name,
            format!("the source `{name}` is a chart, which cannot be referred to"),
            "give the ref to a git source",
        ),
    };
    Some(INVALID.at(deployed.place_of_text(text), message).hint(hint))
}

fn entry_starting<'d>(deployed: &'d Deployed<'_>, name: &str) -> Option<&'d String> {
    let mut entries = deployed
        .deployment
        .application
        .sources
        .iter()
        .flat_map(|source| &source.value_files);
    entries.find(|entry| entry.starts_with(&format!("${name}")))
}

/// The convention has a rule for each field of one.
fn is_incubator(deployed: &Deployed<'_>) -> bool {
    deployed.is_parent() && deployed.subgraph.fleet.layout().has_incubators()
}

fn incomplete(deployed: &Deployed<'_>, manifest: &Manifest, found: &mut Vec<Finding>) {
    if is_incubator(deployed) {
        return;
    }
    let (application, name) = (&deployed.deployment.application, &deployed.deployment.label);
    let has = |keys: &str| {
        manifest
            .root
            .at(keys)
            .is_some_and(|value| !value.is_empty())
    };
    let is_generated = deployed
        .made_by()
        .is_some_and(|maker| maker.deployment.is_set());
    let lacks = [
        (
            "project",
            manifest.root.at("spec.project").is_none() && !is_generated,
        ),
        (
            "source",
            application.sources.is_empty() && !has("spec.sourceHydrator"),
        ),
        // That of a child is `child-destination`.
        (
            "destination",
            application.destination.is_none() && !deployed.is_child(),
        ),
    ];
    for (field, _) in lacks.into_iter().filter(|(_, is_lacking)| *is_lacking) {
        found.push(
            INVALID
                .at(deployed.place(), format!("{name} has no {field}"))
                .hint("add it, or check its indentation"),
        );
    }
    if let Some((key, _)) = manifest.root.pair_at("spec.destination.server")
        && has("spec.destination.server")
        && has("spec.destination.name")
    {
        found.push(
            INVALID
                .at(
                    deployed.place_of_key(key),
                    "the destination has both a name and a server",
                )
                .hint("remove one of the two"),
        );
    }
}

pub static SOURCE_TYPES: Rule = Rule {
    name: "source-types",
    severity: Severity::Warning,
    scopes: &[Scope::Fault(several_types)],
    explanation: "One source has more than one of `helm`, `kustomize`, \
         `directory` and `plugin`, which Argo CD refuses.",
};

fn several_types(deployed: &Deployed<'_>, fault: &Fault) -> Option<Finding> {
    let Fault::Source(Refusal::SeveralTools(tools)) = fault else {
        return None;
    };
    let source = deployed
        .deployment
        .application
        .sources
        .iter()
        .find(|source| source.tools() == *tools)?;
    let (key, _) = source.node.as_ref()?.pair(tools.last()?)?;
    let finding = SOURCE_TYPES.at(
        deployed.place_of_key(key),
        format!(
            "a source has both {}, which Argo CD refuses",
            tools.join(" and ")
        ),
    );
    Some(finding.hint("keep one, or make two sources"))
}

pub static OCI_CHART: Rule = Rule {
    name: "oci-chart",
    severity: Severity::Warning,
    scopes: &[Scope::Deployment(oci_charts)],
    explanation: "`repoURL` starts with `oci://`, \
         so Argo CD takes it for the image itself and ignores `chart`. \
         A URL that ends in the chart's name is fine.",
};

fn oci_charts(deployed: &Deployed<'_>, found: &mut Vec<Finding>) {
    for source in &deployed.deployment.application.sources {
        if let (Some(registry), Some(chart)) =
            (source.repo_url.strip_prefix("oci://"), &source.chart)
            && path::file_name(registry.trim_end_matches('/')) != path::file_name(chart)
        {
            let finding = OCI_CHART.at(
                deployed.place_of_text(&source.repo_url),
                format!(
                    "with `oci://`, Argo CD asks for the image {registry}, and ignores the \
                 chart {chart}"
                ),
            );
            found.push(finding.expected(registry).hint("leave out `oci://`"));
        }
    }
}

pub static SYNC_OPTION: Rule = Rule {
    name: "unknown-sync-option",
    severity: Severity::Warning,
    scopes: &[Scope::Deployment(sync_options)],
    explanation: "Argo CD matches sync options exactly, \
         and ignores one such as `ServerSideApply=True`.",
};

fn sync_options(deployed: &Deployed<'_>, found: &mut Vec<Finding>) {
    static KNOWN: LazyLock<Vec<String>> = LazyLock::new(|| {
        let options = schema::SYNC_OPTIONS.iter();
        options
            .flat_map(|(name, values)| values.iter().map(move |value| format!("{name}={value}")))
            .collect()
    });
    for option in deployed
        .deployment
        .application
        .sync_options
        .iter()
        .filter(|option| !KNOWN.contains(option))
    {
        let finding = SYNC_OPTION.at(
            deployed.place_of_text(option),
            format!("Argo CD ignores `{option}` in syncOptions"),
        );
        found.push(match text::nearest(option, KNOWN.iter()) {
            Some(meant) => slips::in_sync_option(
                finding,
                &deployed.deployment.application.sync_options,
                option,
                meant,
            ),
            None => finding.hint("it is no sync option; remove it"),
        });
    }
}

pub static EMPTY_FIELD: Rule = Rule {
    name: "empty-field",
    severity: Severity::Warning,
    scopes: &[Scope::Manifest(empty_fields)],
    explanation: "An Application that another deploys has a false or empty field, \
         such as `recurse: false` or `helm: {}`. \
         Argo CD removes it from the live object, so the parent stays OutOfSync.",
};

fn empty_fields(deployed: &Deployed<'_>, manifest: &Manifest, found: &mut Vec<Finding>) {
    let compares_it = |maker: &Manifest| {
        let mut ignored = maker
            .root
            .items_at("spec.ignoreDifferences")
            .iter()
            .filter_map(|rule| rule.text_at("kind"));
        maker.is_application() && !ignored.any(|kind| matches!(kind, "Application" | "*"))
    };
    if !deployed
        .made_by()
        .is_some_and(|maker| maker.deployment.manifest().is_some_and(compares_it))
    {
        return;
    }
    manifest.root.walk(&mut |keys, map| {
        for (name, key, value) in map
            .pairs()
            .filter(|(.., value)| value.is_empty() && !value.is_null())
        {
            if schema::is_dropped_if_empty(&[keys, &[name]].concat()) {
                let message = format!(
                    "Argo CD removes `{name}: {}`, so the parent stays OutOfSync",
                    value.to_flow()
                );
                found.push(
                    EMPTY_FIELD
                        .at(deployed.place_of_key(key), message)
                        .hint("leave it out"),
                );
            }
        }
    });
}
