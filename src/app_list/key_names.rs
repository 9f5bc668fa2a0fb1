//! What a key of a team's values probably holds, going by the words in its name.

use crate::yaml::Node;

pub fn key_has(key: &str, word: &str) -> bool {
    key.as_bytes()
        .windows(word.len())
        .any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
}

pub(super) fn is_one_of(key: &str, known: &[&str]) -> bool {
    known.iter().any(|known| key.eq_ignore_ascii_case(known))
}

/// Whether `keys` lead into an app's own Helm values.
pub fn is_inline(keys: &[&str]) -> bool {
    keys.iter()
        .any(|key| matches!(*key, "values" | "valuesObject"))
}

/// Whether the key surely holds the git revision that children follow.
pub fn is_revision_key(key: &str) -> bool {
    key_has(key, "targetRevision") || is_one_of(key, &["revision", "branch"])
}

pub fn may_be_revision_key(key: &str) -> bool {
    let ends_in = |word: &str| {
        key.get(key.len().saturating_sub(word.len())..)
            .is_some_and(|end| key_has(end, word))
    };
    ends_in("revision") || ends_in("branch")
}

pub fn is_repo_key(key: &str) -> bool {
    is_one_of(key, &["repoURL", "repo_url", "repo"])
}

/// A repository and revision that the children come from.
pub struct GitSource<'a> {
    pub url: Option<&'a Node>,
    pub revision: Option<&'a Node>,
}

impl<'a> GitSource<'a> {
    /// The source that `map` itself names, if it names one.
    pub fn of(map: &'a Node) -> Option<Self> {
        let value = |is: fn(&str) -> bool| {
            map.pairs()
                .find(|(key, _, value)| {
                    is(key) && value.text().is_some() && value.boolean().is_none()
                })
                .map(|(.., value)| value)
        };
        let revision = value(is_revision_key).or_else(|| value(may_be_revision_key));
        // Beside a revision, a URL under a vaguer key is its repository too.
        let vague = || {
            revision?;
            value(|key| key == "url" || key_has(key, "repo"))
                .filter(|url| url.text().is_some_and(|url| url.contains(':')))
        };
        let source = Self {
            url: value(is_repo_key).or_else(vague),
            revision,
        };
        (source.url.is_some() || source.revision.is_some()).then_some(source)
    }
}
