//! Finds copied text that is particular to the sibling. A noisy list is useless, so a value is
//! never an item merely for differing.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexSet;

use super::copied_text::CopiedText;
use super::renaming::Doubt;
use crate::compare::PeerFile;
use crate::compare::sites::{self, Fact};
use crate::compare::tokens::{self, Token};
use crate::layout::{is_distinctive, is_repo_key, is_revision_key};
use crate::rules::{Rule, copied};
use crate::text;
use crate::yaml::scalar::Type;

/// So many clusters make a pattern.
pub const QUORUM: usize = 3;

/// Whether `sharers` of the `read` clusters, the sibling among both, are enough to call something
/// usual.
fn is_most(sharers: usize, read: usize) -> bool {
    sharers >= QUORUM && 2 * sharers > read
}

pub struct Item {
    pub doubt: Doubt,
    /// What other clusters have in its place.
    pub others: IndexSet<String>,
}

type Counterparts = Vec<Option<Arc<PeerFile>>>;

/// The items of one copied text.
#[derive(Default)]
pub struct Items {
    /// Addresses, ids, hosts and names.
    pub specific: Vec<Item>,
    /// Whole values, which count only if no specific item is inside them.
    pub general: Vec<Item>,
}

impl Items {
    pub fn add_those_of(&mut self, copy: &CopiedText<'_>, copies: &[CopiedText<'_>]) {
        let counterparts = LazyCell::new(|| copy.counterparts());
        let counterparts = || &*counterparts;
        let values = copy.name_map.sibling.values();
        for fact in sites::facts(&copy.text, &copy.address)
            .into_iter()
            .filter(|fact| !fact.is_secret())
        {
            for (kind, token) in tokens::find(&fact) {
                self.specific
                    .extend(identity(copies, copy, &fact, kind, token, counterparts()));
            }
            let is_copied = text::contains_whole(&copy.original, &fact.value)
                && !text::contains_whole(&fact.value, &copy.name_map.target.id.name);
            let is_app = values
                .as_ref()
                .is_some_and(|values| values.is_bare_entry(&fact.key, &fact.value));
            if is_copied
                && !is_app
                && !fact.holds_secret()
                && !is_repo_key(&fact.key)
                && !is_revision_key(&fact.key)
            {
                let found = other_env(copy, &fact, &counterparts)
                    .or_else(|| by_env(copy, &fact, &counterparts));
                self.general
                    .extend(found.or_else(|| own_word(copy, &fact, &counterparts)));
            }
        }
        self.specific.extend(other_clusters(copy, &counterparts));
        self.specific.extend(sibling_itself(copy));
    }
}

pub fn item(
    token: &str,
    rule: &'static Rule,
    why: String,
    others: impl IntoIterator<Item = String>,
) -> Item {
    Item {
        doubt: Doubt {
            token: token.to_owned(),
            rule,
            why,
            suggestion: None,
        },
        others: others.into_iter().filter(|other| other != token).collect(),
    }
}

fn values_at<'c>(
    counterparts: &'c Counterparts,
    fact: &'c Fact,
) -> impl Iterator<Item = (usize, &'c str)> {
    // A line of a file that is not YAML has no address.
    let searched = if fact.address.is_empty() {
        &[]
    } else {
        counterparts.as_slice()
    };
    searched
        .iter()
        .enumerate()
        .filter_map(|(peer, file)| Some((peer, file.as_ref()?.value_at(&fact.address)?)))
}

/// An address or an id, unless most clusters share it; a host or a bucket, unless another cluster
/// has it.
fn identity(
    copies: &[CopiedText<'_>],
    copy: &CopiedText<'_>,
    fact: &Fact,
    kind: Token,
    token: &str,
    counterparts: &Counterparts,
) -> Option<Item> {
    // Skip text that a rename or --replace has put there.
    text::find_whole(&copy.original, token).next()?;
    let holders = copies.iter().filter(|other| {
        Arc::ptr_eq(&other.name_map, &copy.name_map) && other.original.contains(token)
    });
    let sharing = holders
        .flat_map(|holder| holder.counterparts().into_iter().enumerate())
        .filter(|(_, file)| {
            file.as_ref()
                .is_some_and(|file| text::contains_whole(&file.text, token))
        });
    let (sharers, read) = (
        1 + sharing.map(|(peer, _)| peer).collect::<HashSet<_>>().len(),
        1 + counterparts.len(),
    );
    let (rule, what, is_shared) = match kind {
        Token::Address => (&copied::ADDRESS, "an address", is_most(sharers, read)),
        Token::Id => (&copied::ID, "an id", is_most(sharers, read)),
        Token::Host => (&copied::HOST, "a host", sharers > 1),
        Token::Bucket => (&copied::HOST, "a bucket", sharers > 1),
    };
    let of_same_kind = |(_, value): (usize, &str)| {
        let theirs = Fact {
            value: value.to_owned(),
            key: fact.key.clone(),
            address: String::new(),
            ..*fact
        };
        tokens::find(&theirs)
            .into_iter()
            .find(|(other, _)| *other == kind)
            .map(|(_, token)| token.to_owned())
    };
    let why = format!("is {what} of {}", copy.name_map.sibling.id().name);
    (!is_shared).then(|| {
        item(
            token,
            rule,
            why,
            values_at(counterparts, fact)
                .filter_map(of_same_kind)
                .take(8),
        )
    })
}

fn is_word(fact: &Fact) -> bool {
    let start = fact
        .value
        .trim_start_matches('v')
        .split('.')
        .next()
        .unwrap_or_default();
    let is_size_or_version = start.starts_with(|c: char| c.is_ascii_digit()) && start.len() < 8;
    fact.scalar_type == Type::String
        && !is_size_or_version
        && fact.value.contains(char::is_alphabetic)
        && !fact.value.contains(char::is_whitespace)
}

/// A word that is different on every cluster.
fn own_word<'c>(
    copy: &CopiedText<'_>,
    fact: &Fact,
    counterparts: &impl Fn() -> &'c Counterparts,
) -> Option<Item> {
    if !is_word(fact) {
        return None;
    }
    let mut seen = IndexSet::from([fact.value.as_str()]);
    // `all` stops at the first value seen twice, so most words cost one peer's file.
    let all_differ = values_at(counterparts(), fact).all(|(_, value)| seen.insert(value));
    // Of `--flag=value`, the value. An `=` at the end is the value's own, as in base64.
    let last_part = |value: &str| {
        value[value
            .trim_end_matches('=')
            .rfind('=')
            .map_or(0, |sign| sign + 1)..]
            .to_owned()
    };
    let why = format!(
        "is particular to {}: `{}` is different on every cluster",
        copy.name_map.sibling.id().name,
        fact.key
    );
    (all_differ && seen.len() >= QUORUM).then(|| {
        item(
            &last_part(&fact.value),
            &copied::WORD,
            why,
            seen.into_iter().map(last_part),
        )
    })
}

/// Across envs, a switch or a word on which each of the two envs agrees, differently.
fn by_env<'c>(
    copy: &CopiedText<'_>,
    fact: &Fact,
    counterparts: &impl Fn() -> &'c Counterparts,
) -> Option<Item> {
    let name_map = &copy.name_map;
    if !name_map.crosses_envs() || !(is_word(fact) || matches!(fact.scalar_type, Type::Boolean(_)))
    {
        return None;
    }
    let of_env = |env| {
        values_at(counterparts(), fact)
            .filter(|(peer, _)| name_map.peers[*peer].name.id.env == env)
            .map(|(_, value)| value)
            .collect::<Vec<_>>()
    };
    let theirs = of_env(name_map.target.id.env.clone());
    let wanted = *theirs
        .first()
        .filter(|wanted| **wanted != fact.value && theirs.iter().all(|value| value == *wanted))?;
    let ours = of_env(name_map.sibling.id().env.clone());
    if 1 + ours.len() + theirs.len() < QUORUM || ours.iter().any(|value| *value != fact.value) {
        return None;
    }
    // With its key, so that --replace leaves every other `true` alone.
    let with_key = |value: &str| format!("{}: {value}", fact.key);
    let (token, suggestion) = if copy.text.contains(&with_key(&fact.value)) {
        (with_key(&fact.value), with_key(wanted))
    } else {
        (fact.value.clone(), wanted.to_owned())
    };
    let why = format!(
        "is how {} has it; every cluster read in {} has `{wanted}`",
        name_map.sibling.id().env.name,
        name_map.target.id.env.name
    );
    Some(Item {
        doubt: Doubt {
            token,
            rule: &copied::ENV,
            why,
            suggestion: Some(suggestion),
        },
        others: IndexSet::new(),
    })
}

/// A value that names an env which is neither the sibling's nor, as on other clusters, a fixed
/// name.
fn other_env<'c>(
    copy: &CopiedText<'_>,
    fact: &Fact,
    counterparts: &impl Fn() -> &'c Counterparts,
) -> Option<Item> {
    let name_map = &copy.name_map;
    if !is_word(fact) || fact.value.starts_with('/') || fact.value.contains('=') {
        return None;
    }
    let (layout, whole) = (name_map.sibling.layout(), name_map.whole_names(&fact.value));
    let pieces = text::runs(&fact.value, char::is_alphanumeric)
        .filter(|run| whole.iter().all(|(span, _)| !span.contains(&run.start)));
    let by_name = pieces.filter_map(|run| layout.envs.called(&fact.value[run]));
    let by_namespace = whole
        .iter()
        .filter(|(_, name)| *name != name_map.target.id.env.namespace)
        .filter_map(|(_, name)| layout.envs.iter().find(|env| env.namespace == *name));
    // `admin` and `int` are ordinary words too, so only an env that has clusters counts.
    let in_use = |env: &&Arc<_>| {
        **env == name_map.target.id.env
            || name_map
                .sibling
                .fleet
                .clusters()
                .any(|cluster| cluster.id().env == **env)
    };
    let env = by_name
        .filter(|env| **env != name_map.sibling.id().env)
        .chain(by_namespace)
        .find(in_use)?;

    let theirs: Vec<_> = values_at(counterparts(), fact).collect();
    let in_new_env = |peer: usize| name_map.peers[peer].name.id.env == name_map.target.id.env;
    let is_usual = theirs.iter().any(|(peer, value)| {
        *value == fact.value && (in_new_env(*peer) || !name_map.crosses_envs())
    });
    let why = format!(
        "names the env {}, as it did on {}",
        env.name,
        name_map.sibling.id()
    );
    (!is_usual).then(|| {
        item(
            &fact.value,
            &copied::ENV,
            why,
            theirs
                .iter()
                .filter(|(peer, _)| in_new_env(*peer))
                .map(|(_, value)| (*value).to_owned()),
        )
    })
}

/// The sibling's name, wherever renaming passed over it without a doubt of its own.
fn sibling_itself(copy: &CopiedText<'_>) -> Option<Item> {
    let (name_map, name) = (&copy.name_map, &copy.name_map.sibling.id().name);
    let own_url = name_map.sibling.fleet.url().map(|url| url.as_str());
    let explained = copy
        .doubts
        .iter()
        .map(|doubt| doubt.token.as_str())
        .chain(own_url);
    let rest = explained.fold(copy.text.clone(), |text, known| text.replace(known, " "));
    let is_left = is_distinctive(name)
        && *name != name_map.target.id.name
        && name_map
            .whole_names(&rest)
            .iter()
            .any(|(_, found)| found == name);
    let mut left = item(name, &copied::NAME, "is the sibling's name".to_owned(), []);
    left.doubt.suggestion = Some(name_map.target.id.name.clone());
    is_left.then_some(left)
}

/// A third cluster's name, in comments too, unless most clusters mention it there.
fn other_clusters<'c>(
    copy: &CopiedText<'_>,
    counterparts: &impl Fn() -> &'c Counterparts,
) -> Vec<Item> {
    let (name_map, names) = (&copy.name_map, &copy.name_map.sibling.fleet.names);
    let is_third = |name: &&str| {
        names.contains(name)
            && is_distinctive(name)
            && *name != name_map.target.id.name
            && *name != name_map.sibling.id().name
    };
    let is_usual = |name: &str| {
        let sharers = 1 + counterparts()
            .iter()
            .flatten()
            .filter(|file| names.mentions(&file.text, name))
            .count();
        is_most(sharers, 1 + counterparts().len())
    };
    let mentioned: IndexSet<_> = name_map
        .whole_names(&copy.text)
        .into_iter()
        .map(|(_, name)| name)
        .filter(is_third)
        .collect();
    let unusual = mentioned
        .into_iter()
        .filter(|name| copy.original.contains(name) && !is_usual(name));
    unusual
        .map(|name| {
            item(
                name,
                &copied::NAME,
                "is another cluster's name".to_owned(),
                [],
            )
        })
        .collect()
}
