//! YAML that cannot be read, or that is read with a part silently lost.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::app_list::Values;
use crate::argo::{self, ApplicationFile, Fault};
use crate::finding::{Finding, Place, Severity};
use crate::fleet::{AppOfApps, Branch};
use crate::rules::deployed::Deployed;
use crate::rules::rule::Scope;
use crate::rules::{Rule, slips};
use crate::yaml::{self, Document, splice};
use crate::{impact, path};

pub static INVALID: Rule = Rule {
    name: "invalid-yaml",
    severity: Severity::Error,
    scopes: &[
        Scope::Cluster(invalid),
        Scope::Fault(invalid_input),
        Scope::File(invalid_file),
    ],
    explanation: "A cluster's file, a kustomization, a manifest for Argo CD, or any file that an \
         Application reads does not parse or is not UTF-8. `{{ }}` needs quotes around it. \
         Conflict markers are reported in any YAML file, and any file of a cluster, that may be deployed.",
};

fn invalid(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    for fault in cluster.unreadable.iter().filter(|fault| !fault.past_limit) {
        let finding = fault.clone().into_finding(INVALID.name);
        found.push(finding.hint("nothing else in this file is checked until it parses"));
    }
}

fn invalid_input(_: &Deployed<'_>, fault: &Fault) -> Option<Finding> {
    let Fault::Unparsable(unreadable) = fault else {
        return None;
    };
    Some(
        unreadable
            .clone()
            .into_finding(INVALID.name)
            .hint("no Application that reads it can sync until it parses"),
    )
}

/// A file that no Application is known to read. A template need not parse until it is filled in.
fn invalid_file(branch: &Branch, file: &str) -> Option<Finding> {
    let owners = &branch.owners;
    // A template may open a file of any name as YAML, such as `tags/edge-1/web`.
    let is_yaml = path::without_yaml(file).is_some() || path::is_kustomization(file);
    if !(is_yaml || owners.of(file).is_some())
        || owners.is_main_file(file)
        || !impact::may_be_deployed(file)
        || branch.checkout.inspector.is_sound(file)
    {
        return None;
    }
    let text = branch.index.try_text(file).ok()?;
    let has_conflict = text.lines().any(|line| line.starts_with("<<<<<<<"));
    let has_to_parse = || {
        is_yaml
            && !owners.is_sample(file)
            && (owners.of(file).is_some()
                || path::is_kustomization(file)
                || argo::may_deploy(text.as_bytes()))
    };
    let unreadable = (has_conflict || has_to_parse())
        .then(|| branch.checkout.inspector.syntax_error(file))??;
    let fails_on_placeholder = !has_conflict && has_bare_placeholder(&text);
    let finding = unreadable.into_finding(INVALID.name);
    (!fails_on_placeholder).then(|| finding.hint("whatever reads it fails until it parses"))
}

/// Whether `{{` or `{%` stands outside quotes, or has quotes inside it, as in a template of a whole file.
/// An ApplicationSet usually has its own between quotes.
fn has_bare_placeholder(text: &str) -> bool {
    static BARE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)^[^'"\n#]*\{[{%]|\{\{[^}\n]*"[^}\n]*\}\}"#).expect("it is valid")
    });
    BARE.is_match(text)
}

pub static LIMITS: Rule = Rule {
    name: "yaml-limits",
    severity: Severity::Error,
    scopes: &[Scope::Cluster(past_limits)],
    explanation: "The file is past [a limit](check.md#limits) of size, depth or alias expansion.",
};

fn past_limits(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    for fault in cluster.unreadable.iter().filter(|fault| fault.past_limit) {
        let finding = fault.clone().into_finding(LIMITS.name);
        found.push(finding.hint("split the file, or move its bulk into the apps' own values"));
    }
}

pub static NO_BREAK_SPACE: Rule = Rule {
    name: "no-break-space",
    severity: Severity::Warning,
    scopes: &[
        Scope::Cluster(no_break_spaces),
        Scope::Deployment(no_break_space_in_manifest),
    ],
    explanation: "A no-break space stands in the indentation or after a key, so the line is read \
        as text.",
};

fn no_break_spaces(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    no_break_spaces_in(cluster.documents(), found);
}

fn no_break_space_in_manifest(deployed: &Deployed<'_>, found: &mut Vec<Finding>) {
    no_break_spaces_in(written_in(deployed).into_iter(), found);
}

/// The file that an Application or an ApplicationSet is written in, unless it is a cluster's parent.
fn written_in<'a>(deployed: &Deployed<'a>) -> Option<&'a Document> {
    let manifest = deployed
        .deployment
        .manifest()
        .filter(|_| !deployed.is_parent())?;
    manifest.file().map(|_| &*manifest.document)
}

fn no_break_spaces_in<'d>(documents: impl Iterator<Item = &'d Document>, found: &mut Vec<Finding>) {
    for document in documents {
        if let Some(span) = yaml::no_break_space(&document.text) {
            let written = &document.text[span.clone()];
            let spaces = " ".repeat(written.chars().count());
            let place = Place::within(&document.path, &document.text, span.clone());
            let finding = NO_BREAK_SPACE
                .at(place, yaml::NO_BREAK_SPACE)
                .hint("it often comes with text from a web page; type a plain space in its place");
            let mended = splice::plain(&document.text, &[(span, spaces.clone())]);
            found.push(if is_harmless(document, mended) {
                finding.fix(written, &spaces)
            } else {
                finding
            });
        }
    }
}

/// Whether `mended` parses, and neither repeats a key nor switches on something that deletes.
fn is_harmless(document: &Document, mended: String) -> bool {
    let deleting = |document: &Document| {
        let roots = document.roots.iter();
        roots
            .flat_map(|root| slips::deleting_settings("", root))
            .collect::<HashSet<_>>()
    };
    Document::parse(&document.path, mended).is_ok_and(|mended| {
        mended.repeated_keys.len() <= document.repeated_keys.len()
            && deleting(&mended).is_subset(&deleting(document))
    })
}

pub static DUPLICATE_KEY: Rule = Rule {
    name: "duplicate-key",
    severity: Severity::Error,
    scopes: &[
        Scope::Cluster(duplicate_keys),
        Scope::Fault(duplicate_key_in_input),
        Scope::Deployment(duplicate_keys_in_root),
    ],
    explanation: "A map has one key twice. Helm drops the first value whole, without a word. \
         In a file other than a parent or a cluster's values, this is a warning.",
};

fn duplicate_keys(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    found.extend(cluster.documents().flat_map(keys_given_twice));
}

/// What another Application deploys is one of that one's inputs.
fn duplicate_keys_in_root(deployed: &Deployed<'_>, found: &mut Vec<Finding>) {
    let document = written_in(deployed).filter(|_| deployed.deployment.maker.is_none());
    found.extend(
        document
            .into_iter()
            .flat_map(keys_given_twice)
            .map(Finding::at_most_warning),
    );
}

fn keys_given_twice(document: &Document) -> impl Iterator<Item = Finding> {
    document.repeated_keys.iter().map(|(first, second)| {
        given_twice(
            second.text().unwrap_or_default(),
            document.place(first),
            document.place(second),
        )
    })
}

fn duplicate_key_in_input(_: &Deployed<'_>, fault: &Fault) -> Option<Finding> {
    let Fault::RepeatedKey { key, first, second } = fault else {
        return None;
    };
    Some(given_twice(key, first.clone(), second.clone()).at_most_warning())
}

fn given_twice(key: &str, first: Place, second: Place) -> Finding {
    let finding = DUPLICATE_KEY.at(
        second,
        format!("`{key}` is given twice, and the first is dropped whole"),
    );
    finding.related([first]).hint("join the two")
}

pub static SEVERAL_DOCUMENTS: Rule = Rule {
    name: "several-documents",
    severity: Severity::Error,
    scopes: &[
        Scope::Incubator(second_application),
        Scope::Values(further_document),
        Scope::Fault(further_document_in_input),
    ],
    explanation: "A values file has a second document. Helm 3 ignores it, and Helm 4 merges it. \
        Or an incubator's file has a second Application. \
        In an app's own values, this is a warning.",
};

fn second_application(_: &AppOfApps<'_>, incubator: &ApplicationFile, found: &mut Vec<Finding>) {
    let document = &incubator.document;
    let mut applications = document
        .roots
        .iter()
        .filter(|root| root.text_at("kind") == Some("Application"));
    if let Some(second) = applications.nth(1) {
        let message = "this is a second Application, which no rule has checked";
        let finding = SEVERAL_DOCUMENTS.at(document.place(second), message);
        found.push(
            finding
                .expected("one Application")
                .hint("give each incubator a file of its own"),
        );
    }
}

fn further_document(_: &AppOfApps<'_>, values: &Values, found: &mut Vec<Finding>) {
    let later = values
        .document
        .roots
        .iter()
        .skip(1)
        .find(|root| !root.is_null());
    found.extend(later.map(|later| one_too_many(values.place(later))));
}

fn further_document_in_input(_: &Deployed<'_>, fault: &Fault) -> Option<Finding> {
    let Fault::FurtherDocument(place) = fault else {
        return None;
    };
    Some(one_too_many(place.clone()).at_most_warning())
}

fn one_too_many(place: Place) -> Finding {
    let finding = SEVERAL_DOCUMENTS.at(
        place,
        "this is a further YAML document: Helm 3 ignores it, and Helm 4 merges it",
    );
    finding
        .expected("one document")
        .hint("remove the `---` above it")
}
