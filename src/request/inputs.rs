//! The answers that are pairs: `--set`, `--replace` and `--value`.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::finding::Answer;
use crate::{names, secret, text};

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub set: BTreeMap<String, String>,
    pub replace: BTreeMap<String, String>,
    /// By `FILE:KEY`.
    pub value: BTreeMap<String, String>,
}

impl Inputs {
    /// Refuses a value that was pasted from a message with its secret still hidden.
    pub fn parse(set: &[String], replace: &[String], value: &[String]) -> Result<Self> {
        let inputs = Self::parse_recorded(set, replace, value)?;
        let is_hidden = |value: &String| {
            value == text::HIDDEN || (value.contains("://") && value.contains(text::HIDDEN))
        };
        for (flag, pairs) in inputs.by_flag() {
            if pairs.values().any(is_hidden) {
                let message = format!(
                    "{flag} gives `{}`, which only stands for a secret",
                    text::HIDDEN
                );
                return Err(Error::usage("invalid-value", message)
                    .hint("incubate never prints a secret; put the real value in its place"));
            }
        }
        Ok(inputs)
    }

    /// Those of a commit's trailer, in which secrets are hidden.
    pub fn parse_recorded(set: &[String], replace: &[String], value: &[String]) -> Result<Self> {
        let at_first_sign = |pair: &str| pair.find('=');
        let after_place = |pair: &str| pair.find('=').filter(|sign| pair[..*sign].contains(':'));
        Ok(Self {
            set: pairs("--set", "KEY=VALUE", set, at_first_sign)?,
            replace: pairs("--replace", "OLD=NEW", replace, at_first_sign)?,
            value: pairs("--value", "FILE:KEY=NEW", value, after_place)?,
        })
    }

    /// Each `--replace` as it applies to `text`: its key, OLD and NEW.
    /// In `YQ===NEW`, OLD takes as many `=` as end that word in the text.
    pub fn replacements(&self, text: &str) -> impl Iterator<Item = (&str, String, &str)> {
        self.replace.iter().map(move |(key, new)| {
            let signs = new.len() - new.trim_start_matches('=').len();
            let padded = |count: usize| format!("{key}{}", &new[..count]);
            let ends_a_word = |count: &usize| {
                text::find_whole(text, &padded(*count)).any(|span| {
                    !text[span.end..].starts_with(|c: char| c.is_alphanumeric() || c == '=')
                })
            };
            let taken = (1..=signs).find(ends_a_word).unwrap_or(0);
            (key.as_str(), padded(taken), &new[taken..])
        })
    }

    /// With the flags that give `new` as the answer to an item of the review list.
    pub fn with_answer(&self, answer: &Answer, new: &str) -> Self {
        let mut changed = self.clone();
        match answer {
            Answer::Replace(old) => changed.replace.extend([(old.clone(), new.to_owned())]),
            Answer::Values(slots) => changed.value.extend(
                slots
                    .iter()
                    .map(|slot| (slot.place.clone(), slot.filled(new))),
            ),
            Answer::ByHand => {}
        }
        changed
    }

    /// With those of `later`, which win.
    pub fn followed_by(mut self, later: &Self) -> Self {
        self.set.extend(later.set.clone());
        for (old, new) in &later.replace {
            // By now, the branch has what an earlier answer wrote.
            let earlier = self
                .replace
                .iter()
                .find(|(_, written)| *written == old)
                .map(|(copied, _)| copied.clone());
            self.replace
                .insert(earlier.unwrap_or_else(|| old.clone()), new.clone());
        }
        self.value.extend(later.value.clone());
        self
    }

    /// Whether `--replace` keeps `token` as it is.
    pub fn keeps(&self, token: &str) -> bool {
        self.replacements(token)
            .any(|(_, old, new)| old == token && new == token)
    }

    /// Each key of `file` that `--value` sets, with its new value.
    pub fn values_in<'a>(&'a self, file: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.value.iter().filter_map(move |(place, new)| {
            Some((place.strip_prefix(file)?.strip_prefix(':')?, new.as_str()))
        })
    }

    /// Every text that the user has typed as a value.
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        self.set
            .values()
            .chain(self.replace.keys())
            .chain(self.replace.values())
            .chain(self.value.values())
    }

    fn by_flag(&self) -> [(&'static str, &BTreeMap<String, String>); 3] {
        [
            ("--set", &self.set),
            ("--replace", &self.replace),
            ("--value", &self.value),
        ]
    }

    /// The names of the flags that were given.
    pub fn given_flags(&self) -> Vec<&'static str> {
        self.by_flag()
            .into_iter()
            .filter(|(_, pairs)| !pairs.is_empty())
            .map(|(flag, _)| flag)
            .collect()
    }

    /// The flags, with each text that `is_secret` accepts hidden.
    pub fn flags(&self, is_secret: &impl Fn(&str, &str) -> bool) -> Vec<String> {
        let shown = |key: &str, text: &str| {
            if is_secret(key, text) {
                text::HIDDEN.to_owned()
            } else {
                text.to_owned()
            }
        };
        let set = self
            .set
            .iter()
            .map(|(key, value)| ("--set", format!("{key}={}", shown(key, value))));
        let replace = self.replace.iter().map(|(old, new)| {
            (
                "--replace",
                format!("{}={}", shown("", old), shown("", new)),
            )
        });
        let value = self
            .value
            .iter()
            .map(|(place, new)| ("--value", format!("{place}={}", shown(place, new))));
        set.chain(replace)
            .chain(value)
            .flat_map(|(name, pair)| flag(name, pair))
            .collect()
    }
}

fn pairs(
    flag: &str,
    form: &str,
    given: &[String],
    find_sign: impl Fn(&str) -> Option<usize>,
) -> Result<BTreeMap<String, String>> {
    let mut pairs = BTreeMap::new();
    for pair in given {
        names::one_line(flag, pair)?;
        let halves = find_sign(pair).map(|sign| (&pair[..sign], &pair[sign + 1..]));
        let Some((key, value)) = halves.filter(|(key, _)| !key.trim().is_empty()) else {
            return Err(Error::usage(
                "invalid-value",
                format!("`{}` is not {form}", secret::hide(pair)),
            )
            .hint(format!("write {flag} {form}")));
        };
        if pairs
            .insert(key.to_owned(), value.to_owned())
            .is_some_and(|earlier| earlier != value)
        {
            return Err(
                Error::usage("invalid-value", format!("{flag} gives `{key}` two values"))
                    .hint("keep one"),
            );
        }
    }
    Ok(pairs)
}

/// A flag and its value, joined where the value would be taken for a flag.
pub fn flag(name: &str, value: String) -> Vec<String> {
    if value.starts_with('-') {
        vec![format!("{name}={value}")]
    } else {
        vec![name.to_owned(), value]
    }
}

/// A pair that had no effect on one cluster, with the error that it is if it has none on any.
pub struct UnusedInput {
    key: String,
    pub error: Error,
}

impl UnusedInput {
    pub fn new(key: &str, error: Error) -> Self {
        Self {
            key: key.to_owned(),
            error,
        }
    }

    fn is(&self, other: &Self) -> bool {
        (self.error.code, &self.key) == (other.error.code, &other.key)
    }

    /// `unused` has the inputs that had no effect on each of several clusters.
    pub fn require_each_used_once(unused: &[Vec<Self>]) -> Result<()> {
        let is_unused_everywhere = |input: &&Self| {
            unused
                .iter()
                .all(|inputs| inputs.iter().any(|other| other.is(input)))
        };
        unused
            .iter()
            .take(1)
            .flatten()
            .find(is_unused_everywhere)
            .map_or(Ok(()), |input| Err(input.error.clone()))
    }
}
