//! Rewrites a Go template so that Helm gives what the ApplicationSet controller would. The two have the
//! same language, but differ in some functions, and in what a missing key gives.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;

/// `templates/words/functions.yaml` explains each list.
#[derive(Deserialize)]
struct Functions {
    only_helm: Vec<String>,
    unknown: Vec<String>,
    take_any_map: Vec<String>,
}

static FUNCTIONS: LazyLock<Functions> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("../../../templates/words/functions.yaml"))
        .expect("the built-in list is valid")
});

/// Argo CD's own function, which Helm lacks.
pub const DEFINITIONS: &str = concat!(
    r#"{{define "normalize"}}{{regexReplaceAll "[^-a-z0-9.]" (lower .) "-" "#,
    r#"| trunc 253 | trimAll "-."}}{{end}}"#
);

/// What a key gives that a map lacks, by the option `missingkey`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MissingKey {
    NoValue,
    Zero,
    Error,
}

impl MissingKey {
    pub fn of_option(option: &str) -> Option<Self> {
        match option.strip_prefix("missingkey=")? {
            "default" | "invalid" => Some(Self::NoValue),
            "zero" => Some(Self::Zero),
            "error" => Some(Self::Error),
            _ => None,
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Untranslatable {
    /// The controller cannot parse it, for this cause.
    Fails(String),
    /// Helm may not agree with the controller on this construct.
    Differs(String),
}

pub struct Translator<'t> {
    pub missing_key: MissingKey,
    /// The dotted keys of the parameters that are maps of strings.
    pub string_maps: &'t [&'t str],
}

impl Translator<'_> {
    pub fn translate(&self, text: &str) -> Result<String, Untranslatable> {
        let (mut translated, mut rest) = (String::new(), text);
        while let Some((before, inside)) = rest.split_once("{{") {
            let unclosed = || Untranslatable::Fails("unclosed action".to_owned());
            let (tokens, after) = action_at_start_of(inside).ok_or_else(unclosed)?;
            translated += &format!("{before}{{{{{}}}}}", self.action(&tokens)?);
            rest = after;
        }
        Ok(translated + rest)
    }

    pub fn is_string_map(&self, keys: &[&str]) -> bool {
        self.string_maps.contains(&&*keys.join("."))
    }

    fn action(&self, tokens: &[&str]) -> Result<String, Untranslatable> {
        let mut translated = tokens.iter().map(|token| (*token).to_owned()).collect_vec();
        let places = tokens
            .iter()
            .positions(|token| !token.trim().is_empty())
            .collect_vec();
        let words = places.iter().map(|place| tokens[*place]).collect_vec();
        for (at, (&place, &word)) in places.iter().zip(&words).enumerate() {
            let is_listed = |list: &[String]| list.iter().any(|function| function == word);
            let follows_call = place > 0 && tokens[place - 1] == ")";
            match field_in(word) {
                Some((base, keys)) if !follows_call => {
                    self.require_use_like_any_map(&keys, &words, at)?;
                    translated[place].replace_range(..word.len(), &self.field(base, &keys));
                }
                _ if is_listed(&FUNCTIONS.only_helm) => {
                    return Err(Untranslatable::Fails(format!(
                        "function \"{word}\" not defined"
                    )));
                }
                _ if is_listed(&FUNCTIONS.unknown) => {
                    return Err(Untranslatable::Differs(format!("`{word}`")));
                }
                _ if word == "normalize" => translated[place] = r#"include "normalize""#.to_owned(),
                _ if word == "dig" => self.require_no_string_map_dug(&words[at + 1..])?,
                // `get` gives "" for a missing key, as `index` does in a map of strings.
                _ if word == "index" => {
                    if let Some(count) = self.words_up_to_string_map(&words[at + 1..]) {
                        translated[place] = "get (index".to_owned();
                        translated[places[at + count]].push(')');
                    }
                }
                _ => {}
            }
        }
        Ok(translated.concat())
    }

    /// Helm always runs with `missingkey=zero`, on maps of any value.
    fn field(&self, base: &str, keys: &[&str]) -> String {
        let Some((last, above)) = keys.split_last() else {
            return base.to_owned();
        };
        let holder = self.field(base, above);
        match self.missing_key {
            // `pluck` gives an empty list for a missing key, and `index` fails on that.
            MissingKey::Error => format!("(index (pluck \"{last}\" {holder}) 0)"),
            MissingKey::Zero if self.is_string_map(above) => format!("(get {holder} \"{last}\")"),
            _ if above.is_empty() => format!("{}.{last}", base.trim_end_matches('.')),
            MissingKey::Zero => format!("{holder}.{last}"),
            // After brackets, a field of nil is nil.
            MissingKey::NoValue => format!("({holder}).{last}"),
        }
    }

    /// How many of the `arguments` of an `index` lead to a map of strings, if they do.
    fn words_up_to_string_map(&self, arguments: &[&str]) -> Option<usize> {
        let (_, mut keys) = field_in(arguments.first()?)?;
        let mut further = arguments[1..].iter().map_while(|word| quoted(word));
        let mut count = 1;
        while !self.is_string_map(&keys) {
            keys.push(further.next()?);
            count += 1;
        }
        let has_key = arguments
            .get(count)
            .is_some_and(|word| !matches!(*word, ")" | "|" | "-"));
        has_key.then_some(count)
    }

    fn require_no_string_map_dug(&self, arguments: &[&str]) -> Result<(), Untranslatable> {
        let mut keys = arguments
            .iter()
            .map_while(|word| quoted(word))
            .collect_vec();
        let map = arguments.iter().find_map(|word| field_in(word));
        keys.splice(..0, map.into_iter().flat_map(|(_, keys)| keys));
        match (1..keys.len()).find(|count| self.is_string_map(&keys[..*count])) {
            Some(count) => Err(Untranslatable::Differs(format!(
                "`dig` into .{}",
                keys[..count].join(".")
            ))),
            None => Ok(()),
        }
    }

    /// Most of Sprig's functions on maps refuse a map of strings. `words[at]` is the field with `keys`.
    fn require_use_like_any_map(
        &self,
        keys: &[&str],
        words: &[&str],
        at: usize,
    ) -> Result<(), Untranslatable> {
        let is_function = |word: &&&str| word.starts_with(char::is_alphabetic);
        let user = match &words[at + 1..] {
            ["|", next, ..] => Some(next),
            _ => words[..at].iter().rfind(is_function),
        };
        let takes_it = user.is_some_and(|user| {
            *user == "index"
                || FUNCTIONS
                    .take_any_map
                    .iter()
                    .any(|function| function == user)
        });
        if takes_it || !self.is_string_map(keys) {
            return Ok(());
        }
        let user = user.map_or_else(String::new, |user| format!("`{user}` on "));
        Err(Untranslatable::Differs(format!(
            "{user}.{}",
            keys.join(".")
        )))
    }
}

/// The tokens up to the `}}` that ends an action, blank space included, and the text after that.
fn action_at_start_of(text: &str) -> Option<(Vec<&str>, &str)> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let quoted = r#""(?:[^"\\]|\\.)*"|`[^`]*`|'(?:[^'\\]|\\.)*'|/\*.*?\*/"#;
        let field = r"(?:\$\w*)?(?:\.[\pL_]\w*)+|\$\w*";
        Regex::new(&format!(r"(?s){quoted}|{field}|\d[\w.]*|\w+|\}}\}}|.")).expect("it is valid")
    });
    let mut tokens = Vec::new();
    for token in TOKEN.find_iter(text) {
        if token.as_str() == "}}" {
            return Some((tokens, &text[token.end()..]));
        }
        tokens.push(token.as_str());
    }
    None
}

/// What `.a.b` or `$name.a` starts from, and its keys.
fn field_in(token: &str) -> Option<(&str, Vec<&str>)> {
    let mut parts = token.starts_with(['.', '$']).then(|| token.split('.'))?;
    let base = parts
        .next()
        .filter(|variable| !variable.is_empty())
        .unwrap_or(".");
    Some((base, parts.filter(|key| !key.is_empty()).collect()))
}

fn quoted(token: &str) -> Option<&str> {
    token.strip_prefix('"')?.strip_suffix('"')
}

/// The key whose absence has made a template fail under `missingkey=error`, by what Helm has `said`.
pub fn missing_key_in(said: &str) -> Option<&str> {
    let (_, call) = said.split_once("<index (pluck \"")?;
    call.split('"')
        .next()
        .filter(|_| said.contains("out of range"))
}

#[cfg(test)]
mod tests {
    use super::Untranslatable::{Differs, Fails};
    use super::*;

    fn translated(text: &str, missing_key: MissingKey) -> Result<String, Untranslatable> {
        let string_maps = &["metadata.labels"];
        Translator {
            missing_key,
            string_maps,
        }
        .translate(text)
    }

    #[test]
    fn only_the_words_of_an_action_are_translated() {
        for (text, expected) in [
            (
                r#"normalize {{print "normalize }}" | normalize}}"#,
                r#"normalize {{print "normalize }}" | include "normalize"}}"#,
            ),
            (
                "{{- /* tpl .a.b */ -}}{{$.a.b 1.5}}",
                "{{- /* tpl .a.b */ -}}{{($.a).b 1.5}}",
            ),
            (
                r#"{{index .metadata "labels" $k}}"#,
                r#"{{get (index .metadata "labels") $k}}"#,
            ),
            (r#"{{index .other "a"}}"#, r#"{{index .other "a"}}"#),
        ] {
            assert_eq!(
                translated(text, MissingKey::NoValue).as_deref(),
                Ok(expected)
            );
        }
    }

    #[test]
    fn what_helm_would_get_wrong_is_refused() {
        for (text, why) in [
            ("{{.a", Fails("unclosed action".to_owned())),
            (
                "{{tpl .a .}}",
                Fails("function \"tpl\" not defined".to_owned()),
            ),
            ("{{now}}", Differs("`now`".to_owned())),
            (
                "{{with .metadata.labels}}",
                Differs("`with` on .metadata.labels".to_owned()),
            ),
            (
                r#"{{dig "labels" "a" "" .metadata}}"#,
                Differs("`dig` into .metadata.labels".to_owned()),
            ),
        ] {
            assert_eq!(translated(text, MissingKey::Error), Err(why));
        }
    }
}
