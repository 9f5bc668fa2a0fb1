//! The fields of an Application, from the CRD of Argo CD 3.5 and what has been added since.

/// The fields of the map at `keys`, with lists passed over. `None` where any are allowed.
pub fn fields_of(keys: &[&str]) -> Option<&'static str> {
    Some(match keys {
        [] => "apiVersion kind metadata spec operation status",
        ["metadata"] => {
            "name namespace labels annotations finalizers generateName \
             ownerReferences creationTimestamp generation resourceVersion uid managedFields"
        }
        ["spec"] => {
            "project source sources sourceHydrator destination syncPolicy \
             ignoreDifferences info revisionHistoryLimit"
        }
        ["spec", "source" | "sources", inside @ ..] => return fields_of_source(inside),
        ["spec", "destination"] => "name server namespace",
        ["spec", "ignoreDifferences"] => {
            "group kind name namespace jsonPointers jqPathExpressions managedFieldsManagers"
        }
        ["spec", "info"] => "name value",
        ["spec", "syncPolicy"] => "automated syncOptions retry managedNamespaceMetadata",
        ["spec", "syncPolicy", "automated"] => "prune selfHeal allowEmpty enabled",
        ["spec", "syncPolicy", "managedNamespaceMetadata"] => "labels annotations",
        ["spec", "syncPolicy", "retry"] => "limit backoff refresh",
        ["spec", "syncPolicy", "retry", "backoff"] => "duration factor maxDuration",
        _ => return None,
    })
}

fn fields_of_source(keys: &[&str]) -> Option<&'static str> {
    Some(match keys {
        [] => {
            "repoURL targetRevision path helm chart directory kustomize plugin ref name tagPrefix"
        }
        ["helm"] => {
            "valueFiles releaseName values valuesObject parameters fileParameters \
             ignoreMissingValueFiles passCredentials \
             skipCrds skipSchemaValidation skipTests version kubeVersion apiVersions namespace"
        }
        ["helm", "parameters"] => "name value forceString",
        ["helm", "fileParameters"] => "name path",
        ["directory"] => "recurse include exclude jsonnet disableExtensionFilter",
        ["directory", "jsonnet"] => "libs tlas extVars",
        ["directory", "jsonnet", "tlas" | "extVars"] => "name value code",
        ["kustomize"] => {
            "namePrefix nameSuffix namespace images replicas patches components \
             ignoreMissingComponents commonLabels forceCommonLabels labelWithoutSelector \
             labelIncludeTemplates commonAnnotations forceCommonAnnotations \
             commonAnnotationsEnvsubst version kubeVersion apiVersions"
        }
        ["plugin"] => "name env parameters",
        _ => return None,
    })
}

pub fn has_field(keys: &[&str]) -> bool {
    keys.split_last().is_some_and(|(last, above)| {
        fields_of(above).is_some_and(|fields| fields.split(' ').any(|field| field == *last))
    })
}

/// The fields that hold a boolean or a number.
const NOT_STRINGS: [&str; 24] = [
    "prune",
    "selfHeal",
    "allowEmpty",
    "enabled",
    "refresh",
    "limit",
    "factor",
    "revisionHistoryLimit",
    "generation",
    "ignoreMissingValueFiles",
    "passCredentials",
    "skipCrds",
    "skipSchemaValidation",
    "skipTests",
    "forceString",
    "recurse",
    "disableExtensionFilter",
    "code",
    "ignoreMissingComponents",
    "forceCommonLabels",
    "labelWithoutSelector",
    "labelIncludeTemplates",
    "forceCommonAnnotations",
    "commonAnnotationsEnvsubst",
];

/// Whether Kubernetes refuses a boolean or a number at `keys`.
pub fn needs_string(keys: &[&str]) -> bool {
    match keys {
        [
            above @ ..,
            "labels" | "annotations" | "commonLabels" | "commonAnnotations",
            _,
        ] => fields_of(above).is_some(),
        [.., last] => has_field(keys) && !NOT_STRINGS.contains(last),
        [] => false,
    }
}

/// Each sync option, with the values that mean something or say what holds anyway.
pub const SYNC_OPTIONS: [(&str, &[&str]); 14] = [
    ("ApplyOutOfSyncOnly", BOOLEANS),
    ("ClientSideApplyMigration", BOOLEANS),
    ("CreateNamespace", BOOLEANS),
    ("Delete", &["true", "false", "confirm"]),
    ("FailOnSharedResource", BOOLEANS),
    ("Force", BOOLEANS),
    ("Prune", &["true", "false", "confirm"]),
    ("PruneLast", BOOLEANS),
    (
        "PrunePropagationPolicy",
        &["foreground", "background", "orphan"],
    ),
    ("Replace", BOOLEANS),
    ("RespectIgnoreDifferences", BOOLEANS),
    ("ServerSideApply", BOOLEANS),
    ("SkipDryRunOnMissingResource", BOOLEANS),
    ("Validate", BOOLEANS),
];
const BOOLEANS: &[&str] = &["true", "false"];

/// Whether every Argo CD removes the field at `keys` from a live Application if it is false or
/// empty. It does so when it starts a sync, and writes the whole object back.
pub fn is_dropped_if_empty(keys: &[&str]) -> bool {
    match keys {
        ["spec", "source" | "sources", "plugin"]
        | [
            "spec",
            "source" | "sources",
            ..,
            "valuesObject" | "value" | "jsonnet",
        ] => false,
        ["spec", "source" | "sources", _, ..]
        | ["spec", "syncPolicy"]
        | ["spec", "ignoreDifferences", "group"] => has_field(keys),
        _ => false,
    }
}
