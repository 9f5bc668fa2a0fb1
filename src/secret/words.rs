//! Whether a key and its value are a secret, going by `templates/words/secrets.yaml`.

use std::collections::HashMap;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use itertools::Itertools;
use serde::Deserialize;

use crate::text;

#[derive(Deserialize)]
pub(super) struct Words {
    endings: Vec<String>,
    words: Vec<String>,
    ambiguous: HashMap<String, Vec<String>>,
    unsure: Vec<String>,
    collections: Vec<String>,
    switches: Vec<String>,
    fields: Vec<String>,
    attributes: Vec<String>,
    references: Vec<String>,
    kinds: Vec<String>,
    lookups: Vec<String>,
    pub webhooks: Vec<String>,
    pub tokens: Vec<String>,
    pub argocd: Vec<String>,
}

pub(super) static WORDS: LazyLock<Words> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("../../templates/words/secrets.yaml"))
        .expect("the built-in list is valid")
});

/// Whether `text` has any word by which a key gives a secret away. Most keys have none, and this
/// spares splitting them.
pub(super) fn has_telling_word(text: &str) -> bool {
    static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let words = WORDS
            .endings
            .iter()
            .chain(&WORDS.words)
            .chain(&WORDS.unsure);
        AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(words.chain(WORDS.ambiguous.keys()))
            .expect("the list is short")
    });
    FINDER.is_match(text)
}

/// `adminPassword`, `ADMIN_PASSWORD` and `admin.password` all give `admin` and `password`.
fn words_of(key: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in key.chars() {
        if c.is_uppercase()
            && spaced.ends_with(|before: char| before.is_lowercase() || before.is_numeric())
        {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    text::runs(&spaced, char::is_alphabetic)
        .map(|run| spaced[run].to_lowercase())
        .collect()
}

/// Whether `value`, under `key`, is itself a secret, and neither the name of one nor a switch.
pub fn is_secret(key: &str, value: &str) -> bool {
    // A key such as `admin:token` is a scope.
    let is_scope = || key.contains(':') && key.chars().all(|c| c.is_ascii_lowercase() || c == ':');
    if !has_telling_word(key) || !is_literal(value) || is_scope() {
        return false;
    }
    let words = words_of(key);
    let Some((last, before)) = words.split_last() else {
        return false;
    };
    let refers = before.iter().any(|word| WORDS.references.contains(word));
    let singular = last.strip_suffix('s').unwrap_or(last);
    if WORDS.words.contains(last) || names_credential(before, last) {
        return !(refers && is_name(value));
    }
    if names_credential(before, singular) {
        // `maxTokens` counts them, and `appSecrets` names Secrets.
        let may_name = refers || WORDS.ambiguous.contains_key(singular);
        let is_prose = value.contains(char::is_whitespace);
        return value.parse::<f64>().is_err() && !is_prose && !(may_name && is_name(value));
    }
    // `secretKey` is a credential to MinIO, and a Secret's field to others.
    let before_secret = match (before, last.as_str()) {
        (above, "secret") => Some(above),
        ([above @ .., word], "key") if word == "secret" => Some(above),
        _ => None,
    };
    if let Some(above) = before_secret {
        let is_of_a_kind = above.last().is_some_and(|word| WORDS.kinds.contains(word));
        return !refers && !is_of_a_kind && !is_name(value);
    }
    let has_credential_inside = (0..before.len())
        .any(|index| names_credential(&before[..index], &before[index]))
        || before
            .iter()
            .tuple_windows()
            .any(|(one, next)| one == "secret" && next == "key");
    (WORDS.unsure.contains(last) || (has_credential_inside && !is_attribute(last)))
        && looks_generated(value)
}

/// Whether `word`, after the words `before`, is what a secret is called: `token`, or `api key`.
fn names_credential(before: &[String], word: &str) -> bool {
    let qualifiers = WORDS.ambiguous.get(word).zip(before.last());
    WORDS.endings.iter().any(|ending| word.ends_with(ending))
        || qualifiers.is_some_and(|(qualifiers, word)| qualifiers.contains(word))
}

fn is_attribute(word: &str) -> bool {
    let mut known = WORDS.attributes.iter().chain(&WORDS.fields);
    known.any(|known| known == word)
}

/// Whether whatever is typed for `key` may be a secret.
pub fn is_secret_key(key: &str) -> bool {
    is_secret(key, "a1B2c3D4e5")
}

/// Whether `value`, under `key` of the map under `outer`, is a secret for being in that map, as in
/// `passwords: {alice: …}`.
pub(super) fn is_one_of_many(outer: &str, key: &str, value: &str) -> bool {
    if !has_telling_word(outer) || !is_literal(value) {
        return false;
    }
    let holds_secrets = match &words_of(outer)[..] {
        [before @ .., last] if last == "secrets" => {
            !before.last().is_some_and(|word| WORDS.kinds.contains(word)) && looks_generated(value)
        }
        [.., last] if last == "credentials" => looks_generated(value),
        [.., word, last] if word == "secret" => {
            WORDS.collections.contains(last) && looks_generated(value)
        }
        [before @ .., last] => last
            .strip_suffix('s')
            .is_some_and(|singular| names_credential(before, singular)),
        [] => false,
    };
    holds_secrets
        && is_secret("passwords", value)
        && !words_of(key).last().is_some_and(|last| is_attribute(last))
}

pub(super) fn looks_generated(value: &str) -> bool {
    (value.len() >= 16 || (value.len() >= 8 && value.contains(char::is_uppercase)))
        && value.contains(char::is_alphabetic)
        && value.contains(|c: char| c.is_ascii_digit())
        && !value.contains(char::is_whitespace)
        && !value.starts_with('/')
        && !value.contains("://")
        && !is_name(value)
}

/// Whether `value` is written out, and is neither a switch nor filled in later.
pub(super) fn is_literal(value: &str) -> bool {
    // An Authorization header has its scheme first.
    let schemes = ["Bearer ", "Basic ", "token "];
    let value = schemes
        .iter()
        .find_map(|scheme| value.strip_prefix(scheme))
        .unwrap_or(value);
    let is_switch = WORDS
        .switches
        .iter()
        .any(|switch| switch.eq_ignore_ascii_case(value));
    // Argo CD's own settings refer to a Secret's field as `$oidc.clientSecret`.
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        !name.contains('$') && (name.contains(['.', ':']) || !name.contains(char::is_lowercase))
    });
    let is_between = |open, close| {
        value
            .split_once(open)
            .is_some_and(|(_, rest)| rest.contains(close))
    };
    let is_looked_up = is_between("{{", "}}")
        || is_between("<path:", ">")
        || (value.starts_with('<') && value.trim_end().ends_with('>'))
        || WORDS.lookups.iter().any(|start| value.starts_with(start));
    !(value.trim().is_empty() || is_switch || is_variable || is_looked_up)
}

/// Whether `value` reads like the name of a Kubernetes object or of a field: `grafana-admin`,
/// `password`.
fn is_name(value: &str) -> bool {
    let parts = || value.split(['-', '_', '.', '/']);
    let is_word = |part: &str| part.chars().all(char::is_alphabetic) || part.len() <= 4;
    let names_a_field = || {
        words_of(value).last().is_some_and(|last| {
            WORDS.fields.contains(last)
                || WORDS.endings.contains(last)
                || WORDS.words.contains(last)
                || WORDS.ambiguous.contains_key(last)
        })
    };
    // Beside three words, a code such as `ams01` or `ppc64le` is one more.
    let is_code = |part: &str| {
        let digits = crate::text::runs(part, |c| c.is_ascii_digit()).count();
        part.len() <= 7 && digits == 1 && !part.contains(char::is_uppercase)
    };
    let (words, codes): (Vec<_>, Vec<_>) = parts().partition(|part| is_word(part));
    (codes.is_empty() || (words.len() >= 3 && codes.into_iter().all(is_code)))
        && (parts().count() > 1 || names_a_field())
}
