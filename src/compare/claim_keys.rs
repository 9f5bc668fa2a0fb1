//! The keys whose values belong to one cluster. `templates/words/claims.yaml` explains each list.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Deserialize)]
pub struct ClaimKeys {
    pub owners: Endings,
    pub derived: Endings,
    pub addresses: Endings,
    pub identities: Endings,
    scoped: BTreeMap<String, String>,
    pub names: Endings,
    pub local: Endings,
}

pub static CLAIM_KEYS: LazyLock<ClaimKeys> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("../../templates/words/claims.yaml"))
        .expect("the built-in list is valid")
});

#[derive(Deserialize)]
pub struct Endings(Vec<String>);

impl Endings {
    pub fn has(&self, key: &str) -> bool {
        let word = key.to_lowercase().replace(['-', '_'], "");
        self.0.iter().any(|ending| word.ends_with(ending))
    }
}

impl ClaimKeys {
    /// The dotted key beside `key` within whose value it counts, as `a.bucket` is for `a.prefix`.
    pub fn scope_of(&self, key: &str) -> Option<String> {
        let (above, last) = key.rsplit_once('.')?;
        Some(format!("{above}.{}", self.scoped.get(last)?))
    }
}
