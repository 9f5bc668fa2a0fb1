//! The answers that are pairs: `--set`, `--replace` and `--value`.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::{Error, Result};
use crate::finding::{Answer, Suggestion};
use crate::secret::{self, Unmasked};
use crate::{names, text};

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub set: BTreeMap<String, Unmasked>,
    pub replace: BTreeMap<String, Unmasked>,
    /// By `FILE:KEY`.
    pub value: BTreeMap<String, Unmasked>,
    /// The claims that a review branch has as the sibling does. They stay on the review list, and get no marker.
    pub unmarked_claims: BTreeSet<String>,
    /// The values that the settings always keep.
    pub kept: BTreeSet<String>,
}

/// The flags that take a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PairFlag {
    Set,
    Replace,
    Value,
}

impl PairFlag {
    pub const ALL: [Self; 3] = [Self::Set, Self::Replace, Self::Value];

    pub fn name(self) -> &'static str {
        match self {
            Self::Set => "--set",
            Self::Replace => "--replace",
            Self::Value => "--value",
        }
    }

    /// The key and the value of `pair`.
    pub(super) fn split(self, pair: &str) -> Result<(&str, &str)> {
        names::one_line(self.name(), pair)?;
        let halves = pair.split_once('=').filter(|(key, _)| {
            !key.trim().is_empty() && (self != Self::Value || key.contains(':'))
        });
        let form = match self {
            Self::Set => "KEY=VALUE",
            Self::Replace => "OLD=NEW",
            Self::Value => "FILE:KEY=NEW",
        };
        halves.ok_or_else(|| {
            let message = format!("`{}` is not {form}", secret::hide(pair));
            Error::usage("invalid-value", message).hint(format!("write {} {form}", self.name()))
        })
    }
}

impl Inputs {
    pub fn parse(set: &[String], replace: &[String], value: &[String]) -> Result<Self> {
        let mut inputs = Self::default();
        for (flag, pairs) in PairFlag::ALL.into_iter().zip([set, replace, value]) {
            for pair in pairs {
                let (key, value) = flag.split(pair)?;
                if inputs
                    .of(flag)
                    .get(key)
                    .is_some_and(|earlier| &**earlier != value)
                {
                    let message = format!("{} gives `{key}` two values", flag.name());
                    return Err(Error::usage("invalid-value", message).hint("keep one"));
                }
                inputs.insert(flag, key, value)?;
            }
        }
        Ok(inputs)
    }

    pub fn of(&self, flag: PairFlag) -> &BTreeMap<String, Unmasked> {
        match flag {
            PairFlag::Set => &self.set,
            PairFlag::Replace => &self.replace,
            PairFlag::Value => &self.value,
        }
    }

    /// Refuses a value that was pasted from a message with its secret still hidden.
    pub fn insert(&mut self, flag: PairFlag, key: &str, value: &str) -> Result<()> {
        let value = Unmasked::new(value).ok_or_else(|| {
            let message = format!(
                "{} gives `{}`, which only stands for a secret",
                flag.name(),
                secret::HIDDEN
            );
            Error::usage("invalid-value", message)
                .hint("incubate never prints a secret; put the real value in its place")
        })?;
        let pairs = match flag {
            PairFlag::Set => &mut self.set,
            PairFlag::Replace => &mut self.replace,
            PairFlag::Value => &mut self.value,
        };
        pairs.insert(key.to_owned(), value);
        Ok(())
    }

    /// Takes the pair out that had no effect, and returns its flag and its value.
    pub fn take(&mut self, unused: &UnusedInput) -> (PairFlag, Option<Unmasked>) {
        match unused.error.code {
            "unmatched-replace" => (PairFlag::Replace, self.replace.remove(&unused.key)),
            "unmatched-value" => (PairFlag::Value, self.value.remove(&unused.key)),
            _ => (PairFlag::Set, self.set.remove(&unused.key)),
        }
    }

    /// Each `--replace` that could rename a folder, as OLD and NEW.
    pub fn folder_moves(&self) -> impl Iterator<Item = (&str, &str)> {
        let pairs = self.replace.iter().map(|(old, new)| (&**old, &**new));
        pairs.filter(|(old, new)| {
            old != new && names::is_subdomain(&new.to_lowercase().replace('_', "-"))
        })
    }

    /// Each `--replace` as it applies to `text`: its key, OLD and NEW.
    /// In `YQ===NEW`, OLD takes as many `=` as end that word in the text.
    pub fn replacements(&self, text: &str) -> impl Iterator<Item = (&str, String, &str)> {
        let kept = self
            .kept
            .iter()
            .filter(|kept| !self.replace.contains_key(*kept));
        let kept = kept.map(|kept| (kept.as_str(), kept.clone(), kept.as_str()));
        kept.chain(self.replace.iter().map(move |(key, new)| {
            let signs = new.len() - new.trim_start_matches('=').len();
            let padded = |count: usize| format!("{key}{}", &new[..count]);
            let ends_a_word = |count: &usize| {
                text::find_whole(text, &padded(*count)).any(|span| {
                    !text[span.end..].starts_with(|c: char| c.is_alphanumeric() || c == '=')
                })
            };
            let taken = (1..=signs).find(ends_a_word).unwrap_or(0);
            (key.as_str(), padded(taken), &new[taken..])
        }))
    }

    /// With the flags that give `new` as the answer to an item of the review list.
    pub fn with_answer(&self, item: &Suggestion, new: &str) -> Result<Self> {
        let mut changed = self.clone();
        match &item.answer {
            Answer::Replace(old) => {
                for spelling in &item.spellings {
                    changed.insert(PairFlag::Replace, &spelling.of(old), &spelling.of(new))?;
                }
                changed.insert(PairFlag::Replace, old, new)?;
            }
            Answer::Values(slots) => slots.iter().try_for_each(|slot| {
                changed.insert(PairFlag::Value, &slot.place, &slot.filled(new))
            })?,
            Answer::ByHand => {}
        }
        Ok(changed)
    }

    /// With those of `later`, which win.
    pub fn followed_by(mut self, later: &Self) -> Self {
        self.set.extend(later.set.clone());
        for (old, new) in &later.replace {
            // By now, the branch has what an earlier answer wrote.
            let earlier = self
                .replace
                .iter()
                .find(|(_, written)| ***written == **old)
                .map(|(copied, _)| copied.clone());
            self.replace
                .insert(earlier.unwrap_or_else(|| old.clone()), new.clone());
        }
        self.value.extend(later.value.clone());
        self
    }

    /// Whether `--replace` or the settings keep `token` as it is.
    pub fn keeps(&self, token: &str) -> bool {
        self.kept.contains(token)
            || self
                .replacements(token)
                .any(|(_, old, new)| old == token && new == token)
    }

    /// Whether the sibling's claim `token` is to stay in the text.
    pub fn keeps_claim(&self, token: &str) -> bool {
        self.keeps(token) || self.unmarked_claims.contains(token)
    }

    /// Each key of `file` that `--value` sets, with its new value.
    pub fn values_in<'a>(&'a self, file: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.value.iter().filter_map(move |(place, new)| {
            Some((place.strip_prefix(file)?.strip_prefix(':')?, &**new))
        })
    }

    /// Every text that the user has typed as a value.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let values = PairFlag::ALL
            .into_iter()
            .flat_map(|flag| self.of(flag).values());
        values
            .map(|value| &**value)
            .chain(self.replace.keys().map(String::as_str))
    }

    /// The names of the flags that were given.
    pub fn given_flags(&self) -> Vec<&'static str> {
        let flags = PairFlag::ALL.into_iter();
        flags
            .filter(|flag| !self.of(*flag).is_empty())
            .map(PairFlag::name)
            .collect()
    }

    /// The flags, with each text that `is_secret` accepts hidden.
    pub fn flags(&self, is_secret: &impl Fn(&str, &str) -> bool) -> Vec<String> {
        let shown = |key: &str, text: &str| {
            if is_secret(key, text) {
                secret::HIDDEN.to_owned()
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

/// A flag and its value, joined where the value would be taken for a flag.
pub fn flag(name: &str, value: String) -> Vec<String> {
    if value.starts_with('-') {
        vec![format!("{name}={value}")]
    } else {
        vec![name.to_owned(), value]
    }
}

/// A pair that had no effect on one cluster, with the error that it is if it has none on any.
#[derive(Clone)]
pub struct UnusedInput {
    pub key: String,
    pub error: Error,
}

impl UnusedInput {
    pub fn new(key: &str, error: Error) -> Self {
        Self {
            key: key.to_owned(),
            error,
        }
    }

    /// The name, if this is a `--set`.
    pub fn set_name(&self) -> Option<&str> {
        (self.error.code == "unknown-variable").then_some(&self.key)
    }

    /// The same, with an error that names the `facts` that could have been meant.
    pub fn among_facts(mut self, facts: &[&str]) -> Self {
        if let (Some(name), [_, ..]) = (self.set_name(), facts) {
            let (nearest, all) = (
                text::did_you_mean(name, facts),
                format!("the facts are {}", text::list(facts)),
            );
            self.error
                .hints
                .splice(..0, nearest.into_iter().chain([all]));
        }
        self
    }

    fn is(&self, other: &Self) -> bool {
        (self.error.code, &self.key) == (other.error.code, &other.key)
    }

    /// Those that had no effect on any of several plans. `unused` has those of each.
    pub fn of_all(mut unused: Vec<Vec<Self>>) -> Vec<Self> {
        let mut first = if unused.is_empty() {
            Vec::new()
        } else {
            unused.remove(0)
        };
        first.retain(|input| {
            unused
                .iter()
                .all(|inputs| inputs.iter().any(|other| other.is(input)))
        });
        first
    }

    pub fn require_none(unused: Vec<Self>) -> Result<()> {
        unused
            .into_iter()
            .next()
            .map_or(Ok(()), |input| Err(input.error))
    }
}
