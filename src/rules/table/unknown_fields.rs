//! A field that an Application does not have. Kubernetes rejects it, or drops it without a word.

use crate::argo::schema::fields_of;
use crate::argo::{ApplicationFile, Manifest};
use crate::finding::{Finding, Place, Severity};
use crate::fleet::AppOfApps;
use crate::rules::Rule;
use crate::rules::deployed::Deployed;
use crate::rules::rule::Scope;
use crate::rules::slips;
use crate::text;
use crate::yaml::Node;

pub static OF_PARENT: Rule = Rule {
    name: "incubator-field",
    severity: Severity::Error,
    scopes: &[Scope::Cluster(check), Scope::Incubator(both_source_fields)],
    explanation: "A parent has a field that no Application has. Labels, \
         a sync policy and all other real \
        fields are fine.",
};

fn check(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let Some((parent, root)) = cluster
        .parent
        .as_ref()
        .and_then(|parent| Some((parent, parent.root()?)))
    else {
        return;
    };
    if !cluster.layout().has_incubators() && root.text_at("kind") != Some("Application") {
        return;
    }
    found.extend(unknown_fields(&OF_PARENT, root, |key| {
        parent.document.place(key)
    }));
}

pub static OF_OTHERS: Rule = Rule {
    name: "unknown-field",
    severity: Severity::Warning,
    scopes: &[Scope::Manifest(of_others)],
    explanation: "An Application other than a parent has a field that Applications do not have. \
        Kubernetes rejects the field, \
         or drops it, so it has no effect and the parent stays OutOfSync.",
};

fn of_others(deployed: &Deployed<'_>, manifest: &Manifest, found: &mut Vec<Finding>) {
    if !deployed.is_parent() {
        found.extend(unknown_fields(&OF_OTHERS, &manifest.root, |key| {
            deployed.place_of_key(key)
        }));
    }
}

fn unknown_fields(rule: &Rule, root: &Node, place: impl Fn(&Node) -> Place) -> Vec<Finding> {
    let mut found = Vec::new();
    root.walk(&mut |keys, map| {
        let Some(fields) = fields_of(keys) else {
            return;
        };
        for (name, key, _) in map
            .pairs()
            .filter(|(name, ..)| !fields.split(' ').any(|field| field == *name))
        {
            let finding = rule.at(
                place(key),
                format!(
                    "an Application has no field {}",
                    [keys, &[name]].concat().join(".")
                ),
            );
            found.push(match text::nearest(name, fields.split(' ')) {
                Some(field) if map.get(field).is_none() => slips::in_key(finding, map, name, field),
                Some(field) => finding
                    .expected(field)
                    .hint(format!("join it with the `{field}` that is there")),
                None => finding.hint(format!(
                    "check its indentation; the fields here are {}",
                    text::list(fields.split(' '))
                )),
            });
        }
    });
    found
}

fn both_source_fields(_: &AppOfApps<'_>, incubator: &ApplicationFile, found: &mut Vec<Finding>) {
    if incubator.at("spec.source").is_some() && incubator.at("spec.sources").is_some() {
        let message = "spec.sources makes Argo CD ignore spec.source";
        found.push(
            OF_PARENT
                .at(incubator.place("spec.sources"), message)
                .hint("keep `source` alone"),
        );
    }
}

/// Whether the field at `keys` is missing only because it, or a key above it, is misspelt.
pub fn is_mistyped(parent: &ApplicationFile, keys: &str) -> bool {
    let keys: Vec<_> = keys.split('.').collect();
    let mut map = parent.root();
    for (depth, key) in keys.iter().enumerate() {
        let (Some(here), Some(fields)) = (map, fields_of(&keys[..depth])) else {
            break;
        };
        map = here.get(key);
        if map.is_none() {
            return here
                .pairs()
                .any(|(name, ..)| text::nearest(name, fields.split(' ')) == Some(key));
        }
    }
    false
}
