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
    /// A generator's file, which may be given a key, as `key=path`.
    Keyed,
    Data,
}

impl PathRole {
    /// The role of the scalars below `keys`, if those are paths. Lists are passed over. Kustomize reads
    /// its keys in any case.
    pub fn below(keys: &[&str]) -> Option<Self> {
        let lower = |key: &&str| key.to_ascii_lowercase();
        let (top, inner) = match keys {
            [top] => (lower(top), None),
            [top, inner] => (lower(top), Some(lower(inner))),
            _ => return None,
        };
        Some(match (&*top, inner.as_deref()) {
            ("resources" | "bases" | "components", None) => Self::Resource,
            ("patchesstrategicmerge" | "patches" | "configurations", None)
            | ("patches" | "patchesjson6902" | "replacements", Some("path")) => Self::Patch,
            ("generators" | "transformers" | "validators", None) => Self::Plugin,
            ("configmapgenerator" | "secretgenerator", Some("files")) => Self::Keyed,
            ("crds", None)
            | ("openapi", Some("path"))
            | ("configmapgenerator" | "secretgenerator", Some("envs" | "env")) => Self::Data,
            ("helmcharts", Some("valuesfile" | "additionalvaluesfiles")) => Self::Values,
            _ => return None,
        })
    }
}
