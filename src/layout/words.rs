//! What the name of a folder or a branch says, from `templates/words/names.yaml`.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Deserialize)]
struct Words {
    samples: HashSet<String>,
    lasting: HashSet<String>,
}

static WORDS: LazyLock<Words> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("../../templates/words/names.yaml"))
        .expect("the built-in list is valid")
});

pub(super) fn is_sample(name: &str) -> bool {
    WORDS
        .samples
        .contains(&name.trim_matches('_').to_lowercase())
}

/// Whether `branch` starts like one that a team keeps, such as `env/prod`.
pub fn is_lasting_branch(branch: &str) -> bool {
    branch
        .split_once('/')
        .is_some_and(|(start, _)| WORDS.lasting.contains(start))
}
