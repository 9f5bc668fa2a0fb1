//! The review list: each item once, with all its places and the answer that changes it.

use std::ops::Range;

use indexmap::{IndexMap, IndexSet};

use super::copied_text::CopiedText;
use super::items::{Item, Items, QUORUM, item};
use super::passwords::{self, Holder, Password};
use super::renaming::Doubt;
use super::value;
use crate::finding::{Finding, Place, Suggestion};
use crate::plan::Insertions;
use crate::request::{self, Inputs};
use crate::rules::copied;
use crate::text;
use crate::yaml::Document;

/// A file that copied text went into, as it will be committed.
pub struct WrittenFile<'t> {
    pub path: &'t str,
    text: &'t str,
    passwords: Vec<Password>,
    /// The scalars that `--value` has set.
    answered: Vec<Range<usize>>,
    /// The parts of it that were copied, unless all of it was.
    inserted: Option<Vec<Range<usize>>>,
}

impl<'t> WrittenFile<'t> {
    pub fn new(
        path: &'t str,
        text: &'t str,
        inputs: &Inputs,
        insertions: Option<&Insertions>,
    ) -> Self {
        let keys: Vec<_> = inputs.values_in(path).map(|(key, _)| key).collect();
        let document = if keys.is_empty() {
            None
        } else {
            Document::parse(path, text).ok()
        };
        let answered = keys
            .iter()
            .filter_map(|key| value::span(document.as_ref()?, key))
            .collect();
        Self {
            path,
            text,
            passwords: passwords::find(text),
            answered,
            inserted: insertions.map(|inserted| inserted.spans().collect()),
        }
    }

    fn is_settled(&self, span: &Range<usize>) -> bool {
        let is_in =
            |spans: &Vec<Range<usize>>| spans.iter().any(|outer| outer.contains(&span.start));
        is_in(&self.answered) || !self.inserted.as_ref().is_none_or(is_in)
    }

    /// Whether the list may show what is at `span`, and still has to.
    fn is_open(&self, span: &Range<usize>) -> bool {
        let overlaps =
            |password: &Password| password.span.start < span.end && span.start < password.span.end;
        !self.is_settled(span) && !self.passwords.iter().any(overlaps)
    }
}

/// The secrets that came from another cluster, and that no answer has changed or kept.
fn copied_secrets(
    copies: &[CopiedText<'_>],
    file: &WrittenFile<'_>,
    inputs: &Inputs,
) -> Vec<Finding> {
    let mut found = Vec::new();
    for Password {
        value,
        span,
        holder,
    } in file
        .passwords
        .iter()
        .filter(|password| !file.is_settled(&password.span))
    {
        let is_replaced = inputs
            .replace
            .values()
            .any(|new| text::contains_whole(value, new) || new.contains(value.as_str()));
        let holds_it =
            |copy: &&CopiedText<'_>| copy.path == file.path && copy.secrets.contains(value);
        let Some(copy) = copies
            .iter()
            .filter(|copy| copy.is_foreign())
            .find(holds_it)
        else {
            continue;
        };
        if is_replaced {
            continue;
        }
        let (sibling, place) = (
            &copy.name_map.sibling.id().name,
            Place::within(file.path, file.text, span.clone()),
        );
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
                    .hint(format!(
                        "change it with {}",
                        text::shell(["--value", &pair])
                    ))
                    .suggest(suggestion)
            }
            None => copied::PASSWORD
                .at(
                    place,
                    format!("`{}` is a secret of {sibling}", text::HIDDEN),
                )
                .hint("change it on the branch, or with --replace OLD=NEW"),
        };
        found.push(Finding {
            token: Some(text::HIDDEN.to_owned()),
            ..finding
        });
    }
    found
}

pub fn list(copies: &[CopiedText<'_>], files: &[WrittenFile<'_>], inputs: &Inputs) -> Vec<Finding> {
    let mut found = Items::default();
    for copy in copies.iter().filter(|copy| copy.is_foreign()) {
        found.add_those_of(copy, copies);
    }
    let Items { specific, general } = found;
    let doubts = copies
        .iter()
        .flat_map(|copy| &copy.doubts)
        .map(|doubt| Item {
            doubt: doubt.clone(),
            others: IndexSet::new(),
        });

    let mut items: IndexMap<String, Item> = IndexMap::new();
    for item in doubts.chain(specific) {
        items
            .entry(item.doubt.token.clone())
            .or_insert(Item {
                others: IndexSet::new(),
                doubt: item.doubt,
            })
            .others
            .extend(item.others);
    }
    fold_into_domains(&mut items, copies);
    for item in general {
        if !items
            .keys()
            .any(|listed| text::contains_whole(&item.doubt.token, listed))
        {
            items.insert(item.doubt.token.clone(), item);
        }
    }
    let open = items
        .into_values()
        .filter(|item| !inputs.replaces(&item.doubt.token));
    let secrets = files
        .iter()
        .flat_map(|file| copied_secrets(copies, file, inputs));
    open.filter_map(|item| finding(item, copies.first()?, files))
        .chain(secrets)
        .collect()
}

/// Hosts in a domain that is the sibling's alone are one item, since one `--replace` changes them
/// all.
fn fold_into_domains(items: &mut IndexMap<String, Item>, copies: &[CopiedText<'_>]) {
    let is_in = |item: &Item, domain: &str| {
        item.doubt.rule.name == copied::HOST.name
            && item
                .doubt
                .token
                .strip_suffix(domain)
                .is_some_and(|start| start.ends_with('.'))
    };
    let mut domains: IndexSet<_> = items
        .keys()
        .filter_map(|host| Some(host.split_once('.')?.1.to_owned()))
        .collect();
    domains.sort_by_key(|domain| std::cmp::Reverse(domain.len()));
    for domain in domains.iter().filter(|domain| domain.contains('.')) {
        let holders = || copies.iter().filter(|copy| copy.original.contains(domain));
        let is_shared = || {
            holders()
                .flat_map(CopiedText::counterparts)
                .flatten()
                .any(|file| file.text.contains(domain))
        };
        let hosts = items.values().filter(|item| is_in(item, domain)).count();
        let Some(holder) = holders().next() else {
            continue;
        };
        if items.contains_key(domain) || (hosts >= QUORUM && !is_shared()) {
            items.retain(|_, item| !is_in(item, domain));
            let why = format!("is a domain of {}", holder.name_map.sibling.id().name);
            items
                .entry(domain.clone())
                .or_insert_with(|| item(domain, &copied::HOST, why, []));
        }
    }
}

fn finding(
    Item { doubt, others }: Item,
    copy: &CopiedText<'_>,
    files: &[WrittenFile<'_>],
) -> Option<Finding> {
    let Doubt {
        token,
        rule,
        why,
        suggestion,
    } = doubt;
    let places_in = |file: &WrittenFile<'_>| {
        let spans = copy
            .name_map
            .replaceable(file.text, &token)
            .into_iter()
            .filter(|span| file.is_open(span));
        spans
            .map(|span| Place::within(file.path, file.text, span))
            .collect::<Vec<_>>()
    };
    let mut places = files.iter().flat_map(places_in);
    let answer = Suggestion::Replace {
        old: token.clone(),
        others: others.iter().cloned().collect(),
    };
    let others = if others.is_empty() {
        String::new()
    } else {
        format!("other clusters have {}; ", text::short_list(others, 3))
    };
    let new = suggestion.as_deref().unwrap_or("NEW");
    let replace = text::shell(request::flag("--replace", format!("{token}={new}")));
    let finding = rule
        .at(places.next()?, format!("`{token}` {why}"))
        .related(places)
        .hint(format!("{others}change it with {replace}"))
        .suggest(answer);
    Some(Finding {
        token: Some(token),
        expected: suggestion,
        ..finding
    })
}
