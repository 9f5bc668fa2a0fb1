//! Which keys of a kustomization hold paths.

/// What a path in a kustomization stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PathRole {
    Resource,
    Patch,
    /// The configuration of a generator or a transformer, which may name further files.
    Plugin,
    /// The values of a chart that the kustomization inflates.
    Values,
    Data,
}

impl PathRole {
    /// The role of the scalars below `keys`, if those are paths. Lists are passed over.
    pub fn below(keys: &[&str]) -> Option<Self> {
        Some(match keys {
            ["resources" | "bases" | "components"] => Self::Resource,
            ["patchesStrategicMerge" | "patches" | "configurations"]
            | ["patches" | "patchesJson6902" | "replacements", "path"] => Self::Patch,
            ["generators" | "transformers" | "validators"] => Self::Plugin,
            ["crds"]
            | ["openapi", "path"]
            | [
                "configMapGenerator" | "secretGenerator",
                "files" | "envs" | "env",
            ] => Self::Data,
            ["helmCharts", "valuesFile" | "additionalValuesFiles"] => Self::Values,
            _ => return None,
        })
    }
}
