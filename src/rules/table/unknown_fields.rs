//! A field that an Application does not have. Kubernetes rejects it, or drops it without a word.

use crate::argo::Application;
use crate::finding::{Finding, Severity};
use crate::fleet::AppOfApps;
use crate::rules::Rule;
use crate::rules::rule::Scope;
use crate::text;

pub static RULE: Rule = Rule {
    name: "incubator-field",
    severity: Severity::Error,
    scopes: &[Scope::Cluster(check), Scope::Incubator(both_source_fields)],
    explanation: "An Application has no such field. Labels, a sync policy and all other real \
        fields are fine.",
};

/// The fields of each map that is checked, from the Application CRD of Argo CD 3.4.
fn fields_of(keys: &[&str]) -> Option<&'static str> {
    Some(match keys {
        [] => "apiVersion kind metadata spec operation status",
        ["metadata"] => {
            "name namespace labels annotations finalizers generateName \
             ownerReferences creationTimestamp generation \
             resourceVersion uid managedFields"
        }
        ["spec"] => {
            "project source sources sourceHydrator destination syncPolicy \
             ignoreDifferences info revisionHistoryLimit"
        }
        ["spec", "source" | "sources"] => {
            "repoURL targetRevision path helm chart directory kustomize plugin ref name"
        }
        ["spec", "source" | "sources", "helm"] => {
            "valueFiles releaseName values valuesObject parameters fileParameters \
             ignoreMissingValueFiles passCredentials \
             skipCrds skipSchemaValidation skipTests version kubeVersion apiVersions namespace"
        }
        ["spec", "source" | "sources", "helm", "parameters"] => "name value forceString",
        ["spec", "destination"] => "name server namespace",
        ["spec", "ignoreDifferences"] => {
            "group kind name namespace jsonPointers jqPathExpressions managedFieldsManagers"
        }
        ["spec", "syncPolicy"] => "automated syncOptions retry managedNamespaceMetadata",
        ["spec", "syncPolicy", "automated"] => "prune selfHeal allowEmpty enabled",
        ["spec", "syncPolicy", "retry"] => "limit backoff refresh",
        ["spec", "syncPolicy", "retry", "backoff"] => "duration factor maxDuration",
        _ => return None,
    })
}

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
    root.walk(&mut |keys, map| {
        let Some(fields) = fields_of(keys) else {
            return;
        };
        for (name, key, _) in map
            .pairs()
            .filter(|(name, ..)| !fields.split(' ').any(|field| field == *name))
        {
            let finding = RULE.at(
                parent.document.place(key),
                format!(
                    "an Application has no field {}",
                    [keys, &[name]].concat().join(".")
                ),
            );
            found.push(match text::nearest(name, fields.split(' ')) {
                Some(field) => finding
                    .expected(field)
                    .hint(format!("did you mean `{field}`?")),
                None => finding.hint(format!(
                    "check its indentation; the fields here are {}",
                    text::list(fields.split(' '))
                )),
            });
        }
    });
}

fn both_source_fields(_: &AppOfApps<'_>, incubator: &Application, found: &mut Vec<Finding>) {
    if incubator.at("spec.source").is_some() && incubator.at("spec.sources").is_some() {
        let message = "spec.sources makes Argo CD ignore spec.source";
        found.push(
            RULE.at(incubator.place("spec.sources"), message)
                .hint("keep `source` alone"),
        );
    }
}

/// Whether the field at `keys` is missing only because it, or a key above it, is misspelt.
pub fn is_mistyped(parent: &Application, keys: &str) -> bool {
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
