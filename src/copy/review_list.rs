//! The review list: copied text that is particular to the sibling, each token once. A noisy list is useless,
//! so a value is never listed merely for differing.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::copier::CopiedText;
use super::passwords::{self, Holder, Password};
use super::rename::Doubt;
use super::{PeerFile, value};
use crate::compare::sites::{self, Fact};
use crate::compare::tokens::{self, Token};
use crate::finding::{Finding, Place, Suggestion};
use crate::layout::{is_distinctive, is_repo_key, is_revision_key};
use crate::request::Inputs;
use crate::rules::copied;
use crate::text;
use crate::yaml::Document;
use crate::yaml::scalar::Type;

/// So many clusters make a pattern.
const QUORUM: usize = 3;

/// Whether `sharers` of the `read` clusters, the sibling among both, are enough to call something usual.
fn is_most(sharers: usize, read: usize) -> bool {
    sharers >= QUORUM && 2 * sharers > read
}

struct Item {
    doubt: Doubt,
    /// What other clusters have in its place.
    others: IndexSet<String>,
}

type Counterparts = Vec<Option<Arc<PeerFile>>>;

/// A file that a piece went into, as it will be committed.
pub struct WrittenFile<'t> {
    pub path: &'t str,
    text: &'t str,
    passwords: Vec<Password>,
    /// The scalars that `--value` has set.
    answered: Vec<Range<usize>>,
}

impl<'t> WrittenFile<'t> {
    pub fn new(path: &'t str, text: &'t str, inputs: &Inputs) -> Self {
        let keys: Vec<_> = inputs.values_in(path).map(|(key, _)| key).collect();
        let document = if keys.is_empty() { None } else { Document::parse(path, text).ok() };
        let answered = keys.iter().filter_map(|key| value::span(document.as_ref()?, key)).collect();
        Self { path, text, passwords: passwords::find(text), answered }
    }

    fn is_answered(&self, span: &Range<usize>) -> bool {
        self.answered.iter().any(|scalar| scalar.contains(&span.start))
    }

    /// Whether the list may show what is at `span`, and still has to.
    fn is_open(&self, span: &Range<usize>) -> bool {
        let overlaps = |password: &Password| password.span.start < span.end && span.start < password.span.end;
        !self.is_answered(span) && !self.passwords.iter().any(overlaps)
    }
}

/// The secrets that came from another cluster, and that no answer has changed or kept.
fn copied_secrets(copies: &[CopiedText<'_>], file: &WrittenFile<'_>, inputs: &Inputs) -> Vec<Finding> {
    let mut found = Vec::new();
    for Password { value, span, holder } in
        file.passwords.iter().filter(|password| !file.is_answered(&password.span))
    {
        let is_replaced = inputs
            .replace
            .values()
            .any(|new| text::contains_whole(value, new) || new.contains(value.as_str()));
        let holds_it = |copy: &&CopiedText<'_>| copy.path == file.path && copy.secrets.contains(value);
        let Some(copy) = copies.iter().filter(|copy| copy.is_foreign()).find(holds_it) else { continue };
        if is_replaced {
            continue;
        }
        let (sibling, place) =
            (&copy.name_map.sibling.id().name, Place::within(file.path, file.text, span.clone()));
        let finding = match holder {
            Some(Holder { key, before, after }) => {
                let pair = format!("{}:{key}={before}NEW{after}", file.path);
                let suggestion = Suggestion::Secret {
                    place: format!("{}:{key}", file.path),
                    before: before.clone(),
                    after: after.clone(),
                };
                copied::PASSWORD
                    .at(place, format!("`{key}` holds a secret of {sibling}"))
                    .hint(format!("change it with {}", text::shell(["--value", &pair])))
                    .suggest(suggestion)
            }
            None => copied::PASSWORD
                .at(place, format!("`{}` is a secret of {sibling}", text::HIDDEN))
                .hint("change it on the branch, or with --replace OLD=NEW"),
        };
        found.push(Finding { token: Some(text::HIDDEN.to_owned()), ..finding });
    }
    found
}

pub fn list(copies: &[CopiedText<'_>], files: &[WrittenFile<'_>], inputs: &Inputs) -> Vec<Finding> {
    let (mut specific, mut general) = (Vec::new(), Vec::new());
    for copy in copies.iter().filter(|copy| copy.is_foreign()) {
        let counterparts = LazyCell::new(|| copy.counterparts());
        let counterparts = || &*counterparts;
        for fact in sites::facts(&copy.text, &copy.address).into_iter().filter(|fact| !fact.is_secret()) {
            specific.extend(
                tokens::find(&fact)
                    .into_iter()
                    .filter_map(|token| identity(copies, copy, &fact, token, counterparts())),
            );
            let is_copied = text::contains_whole(&copy.original, &fact.value)
                && !text::contains_whole(&fact.value, &copy.name_map.target.id.name);
            if is_copied && !fact.holds_secret() && !is_repo_key(&fact.key) && !is_revision_key(&fact.key) {
                let found =
                    other_env(copy, &fact, &counterparts).or_else(|| by_env(copy, &fact, &counterparts));
                general.extend(found.or_else(|| own_word(copy, &fact, &counterparts)));
            }
        }
        specific.extend(other_clusters(copy, &counterparts));
        specific.extend(sibling_itself(copy));
    }
    let doubts = copies
        .iter()
        .flat_map(|copy| &copy.doubts)
        .map(|doubt| Item { doubt: doubt.clone(), others: IndexSet::new() });

    let mut items: IndexMap<String, Item> = IndexMap::new();
    for item in doubts.chain(specific) {
        items
            .entry(item.doubt.token.clone())
            .or_insert(Item { others: IndexSet::new(), doubt: item.doubt })
            .others
            .extend(item.others);
    }
    fold_into_domains(&mut items, copies);
    for item in general {
        if !items.keys().any(|listed| text::contains_whole(&item.doubt.token, listed)) {
            items.insert(item.doubt.token.clone(), item);
        }
    }
    let open = items.into_values().filter(|item| !inputs.replaces(&item.doubt.token));
    let secrets = files.iter().flat_map(|file| copied_secrets(copies, file, inputs));
    open.filter_map(|item| finding(item, copies.first()?, files)).chain(secrets).collect()
}

/// Hosts in a domain that is the sibling's alone are one item, since one `--replace` settles them all.
fn fold_into_domains(items: &mut IndexMap<String, Item>, copies: &[CopiedText<'_>]) {
    let is_in = |item: &Item, domain: &str| {
        item.doubt.rule.name == copied::HOST.name
            && item.doubt.token.strip_suffix(domain).is_some_and(|start| start.ends_with('.'))
    };
    let mut domains: IndexSet<_> =
        items.keys().filter_map(|host| Some(host.split_once('.')?.1.to_owned())).collect();
    domains.sort_by_key(|domain| std::cmp::Reverse(domain.len()));
    for domain in domains.iter().filter(|domain| domain.contains('.')) {
        let holders = || copies.iter().filter(|copy| copy.original.contains(domain));
        let is_shared =
            || holders().flat_map(CopiedText::counterparts).flatten().any(|file| file.text.contains(domain));
        let hosts = items.values().filter(|item| is_in(item, domain)).count();
        let Some(holder) = holders().next() else { continue };
        if items.contains_key(domain) || (hosts >= QUORUM && !is_shared()) {
            items.retain(|_, item| !is_in(item, domain));
            let why = format!("is a domain of {}", holder.name_map.sibling.id().name);
            items.entry(domain.clone()).or_insert_with(|| item(domain, &copied::HOST, why, []));
        }
    }
}

fn finding(
    Item { doubt, others }: Item,
    copy: &CopiedText<'_>,
    files: &[WrittenFile<'_>],
) -> Option<Finding> {
    let Doubt { token, rule, why, suggestion } = doubt;
    let places_in = |file: &WrittenFile<'_>| {
        let spans =
            copy.name_map.replaceable(file.text, &token).into_iter().filter(|span| file.is_open(span));
        spans.map(|span| Place::within(file.path, file.text, span)).collect::<Vec<_>>()
    };
    let mut places = files.iter().flat_map(places_in);
    let answer = Suggestion::Replace { old: token.clone(), others: others.iter().cloned().collect() };
    let others = if others.is_empty() {
        String::new()
    } else {
        format!("other clusters have {}; ", text::short_list(others, 3))
    };
    let replace = text::shell([format!("--replace={token}={}", suggestion.as_deref().unwrap_or("NEW"))]);
    let replace = replace
        .strip_prefix("--replace=")
        .filter(|pair| !pair.starts_with('-'))
        .map_or(replace.clone(), |pair| format!("--replace {pair}"));
    let finding = rule
        .at(places.next()?, format!("`{token}` {why}"))
        .related(places)
        .hint(format!("{others}change it with {replace}"))
        .suggest(answer);
    Some(Finding { token: Some(token), expected: suggestion, ..finding })
}

fn item(
    token: &str,
    rule: &'static crate::rules::Rule,
    why: String,
    others: impl IntoIterator<Item = String>,
) -> Item {
    Item {
        doubt: Doubt { token: token.to_owned(), rule, why, suggestion: None },
        others: others.into_iter().filter(|other| other != token).collect(),
    }
}

fn values_at<'c>(counterparts: &'c Counterparts, fact: &'c Fact) -> impl Iterator<Item = (usize, &'c str)> {
    let known = counterparts.iter().enumerate().filter(|_| !fact.address.is_empty());
    known.filter_map(|(peer, file)| Some((peer, file.as_ref()?.value_at(&fact.address)?)))
}

/// An address or an id, unless most clusters share it; a host or a bucket, unless another cluster has it.
fn identity(
    copies: &[CopiedText<'_>],
    copy: &CopiedText<'_>,
    fact: &Fact,
    (kind, token): (Token, &str),
    counterparts: &Counterparts,
) -> Option<Item> {
    // What renaming or --replace made is settled.
    text::find_whole(&copy.original, token).next()?;
    let holders = copies
        .iter()
        .filter(|other| Arc::ptr_eq(&other.name_map, &copy.name_map) && other.original.contains(token));
    let sharing = holders
        .flat_map(|holder| holder.counterparts().into_iter().enumerate())
        .filter(|(_, file)| file.as_ref().is_some_and(|file| text::contains_whole(&file.text, token)));
    let (sharers, read) =
        (1 + sharing.map(|(peer, _)| peer).collect::<HashSet<_>>().len(), 1 + counterparts.len());
    let (rule, what, is_shared) = match kind {
        Token::Address => (&copied::ADDRESS, "an address", is_most(sharers, read)),
        Token::Id => (&copied::ID, "an id", is_most(sharers, read)),
        Token::Host => (&copied::HOST, "a host", sharers > 1),
        Token::Bucket => (&copied::HOST, "a bucket", sharers > 1),
    };
    let of_same_kind = |(_, value): (usize, &str)| {
        let theirs = Fact { value: value.to_owned(), key: fact.key.clone(), address: String::new(), ..*fact };
        tokens::find(&theirs).into_iter().find(|(other, _)| *other == kind).map(|(_, token)| token.to_owned())
    };
    let why = format!("is {what} of {}", copy.name_map.sibling.id().name);
    (!is_shared)
        .then(|| item(token, rule, why, values_at(counterparts, fact).filter_map(of_same_kind).take(8)))
}

fn is_word(fact: &Fact) -> bool {
    let start = fact.value.trim_start_matches('v').split('.').next().unwrap_or_default();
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
    let last_part =
        |value: &str| value[value.trim_end_matches('=').rfind('=').map_or(0, |sign| sign + 1)..].to_owned();
    let why = format!(
        "is particular to {}: `{}` is different on every cluster",
        copy.name_map.sibling.id().name,
        fact.key
    );
    (all_differ && seen.len() >= QUORUM)
        .then(|| item(&last_part(&fact.value), &copied::WORD, why, seen.into_iter().map(last_part)))
}

/// Across envs, a switch or a word on which each of the two envs agrees, differently.
fn by_env<'c>(
    copy: &CopiedText<'_>,
    fact: &Fact,
    counterparts: &impl Fn() -> &'c Counterparts,
) -> Option<Item> {
    let name_map = &copy.name_map;
    if !name_map.crosses_envs() || !(is_word(fact) || matches!(fact.scalar_type, Type::Boolean(_))) {
        return None;
    }
    let of_env = |env| {
        values_at(counterparts(), fact)
            .filter(|(peer, _)| name_map.peers[*peer].1.id.env == env)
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
        doubt: Doubt { token, rule: &copied::ENV, why, suggestion: Some(suggestion) },
        others: IndexSet::new(),
    })
}

/// A value that names an env which is neither the sibling's nor, as on other clusters, a fixed name.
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
            || name_map.sibling.fleet.clusters().any(|cluster| cluster.id().env == **env)
    };
    let env = by_name.filter(|env| **env != name_map.sibling.id().env).chain(by_namespace).find(in_use)?;

    let theirs: Vec<_> = values_at(counterparts(), fact).collect();
    let in_new_env = |peer: usize| name_map.peers[peer].1.id.env == name_map.target.id.env;
    let is_usual = theirs
        .iter()
        .any(|(peer, value)| *value == fact.value && (in_new_env(*peer) || !name_map.crosses_envs()));
    let why = format!("names the env {}, as it did on {}", env.name, name_map.sibling.id());
    (!is_usual).then(|| {
        item(
            &fact.value,
            &copied::ENV,
            why,
            theirs.iter().filter(|(peer, _)| in_new_env(*peer)).map(|(_, value)| (*value).to_owned()),
        )
    })
}

/// The sibling's name, wherever renaming passed over it without a doubt of its own.
fn sibling_itself(copy: &CopiedText<'_>) -> Option<Item> {
    let (name_map, name) = (&copy.name_map, &copy.name_map.sibling.id().name);
    let own_url = name_map.sibling.fleet.url().map(|url| url.as_str());
    let explained = copy.doubts.iter().map(|doubt| doubt.token.as_str()).chain(own_url);
    let rest = explained.fold(copy.text.clone(), |text, known| text.replace(known, " "));
    let is_left = is_distinctive(name)
        && *name != name_map.target.id.name
        && name_map.whole_names(&rest).iter().any(|(_, found)| found == name);
    let mut left = item(name, &copied::NAME, "is the sibling's name".to_owned(), []);
    left.doubt.suggestion = Some(name_map.target.id.name.clone());
    is_left.then_some(left)
}

/// A third cluster's name, in comments too, unless most clusters mention it there.
fn other_clusters<'c>(copy: &CopiedText<'_>, counterparts: &impl Fn() -> &'c Counterparts) -> Vec<Item> {
    let (name_map, names) = (&copy.name_map, &copy.name_map.sibling.fleet.names);
    let is_third = |name: &&str| {
        names.contains(name)
            && is_distinctive(name)
            && *name != name_map.target.id.name
            && *name != name_map.sibling.id().name
    };
    let is_usual = |name: &str| {
        let sharers =
            1 + counterparts().iter().flatten().filter(|file| names.mentions(&file.text, name)).count();
        is_most(sharers, 1 + counterparts().len())
    };
    let mentioned: IndexSet<_> =
        name_map.whole_names(&copy.text).into_iter().map(|(_, name)| name).filter(is_third).collect();
    let unusual = mentioned.into_iter().filter(|name| copy.original.contains(name) && !is_usual(name));
    unusual.map(|name| item(name, &copied::NAME, "is another cluster's name".to_owned(), [])).collect()
}
