//! The review list: each decision once, with all its places and the answer that changes it and
//! nothing else.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use aho_corasick::AhoCorasick;
use indexmap::map::Entry;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rayon::prelude::*;

use super::copied_text::CopiedText;
use super::fact_names;
use super::passwords::{Holder, Password};
use super::renaming::Doubt;
use super::review_items::{self, ReviewItem};
use super::written_file::WrittenFile;
use crate::argo::Destination;
use crate::compare::NameMap;
use crate::compare::identity::QUORUM;
use crate::compare::leaves::Leaf;
use crate::finding::{Answer, ClaimKind, Finding, Severity, Spelling, Suggestion, ValueSlot};
use crate::index::{PathRole, is_distinctive, meanings};
use crate::request::{self, Inputs};
use crate::rules::copied;
use crate::{names, path, secret, text};

/// A longer token is cut in messages, and changed by its place.
const LONGEST_TOKEN: usize = 80;

/// One place where a token stands.
type Spot<'f> = (&'f WrittenFile<'f>, Range<usize>);

pub fn list(copies: &[CopiedText<'_>], files: &[WrittenFile<'_>], inputs: &Inputs) -> Vec<Finding> {
    let Some(CopiedText { name_map, .. }) = copies.first() else {
        return Vec::new();
    };
    let doubts = copies.iter().flat_map(|copy| {
        copy.doubts.iter().map(|doubt| ReviewItem {
            claim: is_marked(copy, &doubt.token).then_some(ClaimKind::Marked),
            ..doubt.clone().into()
        })
    });
    let found: Vec<_> = copies
        .par_iter()
        .filter(|copy| copy.is_foreign())
        .flat_map_iter(|copy| review_items::of(copy, copies))
        .collect();
    let mut items: IndexMap<String, ReviewItem> = IndexMap::new();
    for item in doubts.chain(found) {
        match items.entry(item.doubt.token.clone()) {
            Entry::Vacant(free) => {
                free.insert(item);
            }
            Entry::Occupied(known) => {
                let known = known.into_mut();
                known.others.extend(item.others);
                known.leaves.extend(item.leaves);
                known.companions.extend(item.companions);
                known.claim = known.claim.or(item.claim);
                if item.doubt.rule.name == copied::OWNER.name {
                    known.doubt = item.doubt;
                }
            }
        }
    }
    add_named_facts(&mut items, name_map, files);
    fold_into_domains(&mut items, copies);
    drop_those_that_hold_another(&mut items);
    let spelt = items
        .values()
        .flat_map(spellings_of)
        .map(|(_, text)| text)
        .collect_vec();
    let tokens = items
        .values()
        .flat_map(|item| item.companions.iter().chain([&item.doubt.token]));
    let mut spots = spots_of(tokens.chain(&spelt), name_map, files);
    for item in items
        .values()
        .filter(|item| item.claim == Some(ClaimKind::Marked))
    {
        spots.insert(
            &item.doubt.token,
            markers_for(&item.doubt.token, copies, files),
        );
    }
    let open = items
        .values()
        .filter(|item| !inputs.keeps(&item.doubt.token));
    let secrets = files
        .iter()
        .flat_map(|file| copied_secrets(copies, file, inputs));
    open.filter_map(|item| finding(item, &spots, copies))
        .chain(secrets)
        .chain(guessed_renames(copies, files))
        .collect()
}

/// One note on the words in which a plain name, such as `prod`, was renamed on no evidence.
fn guessed_renames(copies: &[CopiedText<'_>], files: &[WrittenFile<'_>]) -> Option<Finding> {
    let guesses = copies
        .iter()
        .flat_map(|copy| copy.guesses.iter().map(move |guess| (copy, guess)));
    let placed = guesses
        .unique_by(|(_, guess)| *guess)
        .filter_map(|(copy, [old, new])| {
            let file = files.iter().find(|file| file.path == copy.path)?;
            let span = text::find_whole(&file.text, new).find(|span| file.is_open(span))?;
            Some((old, file.place(span)))
        });
    let (words, places): (Vec<_>, Vec<_>) = placed.unzip();
    let message = format!(
        "`{}` was renamed in {}, where no other cluster shows that it is the name",
        copies.first()?.name_map.sibling.id().name,
        text::short_list(words.iter().map(|word| format!("`{word}`")), 3)
    );
    let mut places = places.into_iter();
    let finding = copied::NAME.at(places.next()?, message).related(places);
    Some(Finding {
        severity: Severity::Note,
        ..finding.hint("--replace OLD=OLD keeps one as it was")
    })
}

/// The values that the settings name are facts, whatever they look like.
fn add_named_facts(
    items: &mut IndexMap<String, ReviewItem>,
    name_map: &NameMap<'_>,
    files: &[WrittenFile<'_>],
) {
    for (name, place) in &name_map.sibling.fleet.settings.facts {
        let pattern = place.file().ok().map(|file| name_map.target.id.fill(&file));
        let file = files.iter().find(|file| {
            pattern
                .iter()
                .any(|pattern| pattern.matches(file.path).is_some())
        });
        let found = file.and_then(|file| Some((file, file.leaf_with_key(&place.key)?)));
        let Some((file, leaf)) = found.filter(|(_, leaf)| !leaf.holds_secret()) else {
            continue;
        };
        let why = format!("is the {name} of {}", name_map.sibling.id().name);
        let mut own = ReviewItem::new(leaf.value(), &copied::WORD, why);
        own.leaves.push(leaf.clone());
        let is_here = |item: &ReviewItem| {
            item.name.is_none() && item.leaves.iter().any(|other| other.key() == leaf.key())
        };
        let item = if is_meant_everywhere(&own) || items.get(leaf.value()).is_some_and(is_here) {
            items.entry(leaf.value().to_owned()).or_insert(own)
        } else {
            // A value such as `true` or `80` stands for something else under any other key.
            own.only_place = Some((file.path.to_owned(), leaf.span()));
            items
                .entry(format!("{name}={}", leaf.value()))
                .or_insert(own)
        };
        item.name = Some(name.clone());
    }
}

/// The other ways to write the token of `item`, if it is particular enough to be known in them.
fn spellings_of(item: &ReviewItem) -> Vec<(Spelling, String)> {
    let token = &item.doubt.token;
    let is_telling =
        is_meant_everywhere(item) && item.claim.is_none() && token.contains(char::is_alphabetic);
    let all = Spelling::ALL
        .map(|spelling| (spelling, spelling.of(token)))
        .into_iter();
    all.filter(|(_, spelt)| is_telling && spelt != token)
        .unique_by(|(_, spelt)| spelt.clone())
        .collect()
}

fn is_marked(copy: &CopiedText<'_>, token: &str) -> bool {
    let mut claims = copy.claims.iter();
    claims.any(|claim| claim.old == token && claim.edit.1.contains(names::MARKER))
}

/// Where markers stand for the sibling's destination `token`.
fn markers_for<'f>(
    token: &str,
    copies: &[CopiedText<'_>],
    files: &'f [WrittenFile<'f>],
) -> Vec<Spot<'f>> {
    let marker = names::marker_for(token);
    let marked = files.iter().filter(|file| {
        copies
            .iter()
            .any(|copy| copy.path == file.path && is_marked(copy, token))
    });
    let spots =
        marked.flat_map(|file| text::find_whole(&file.text, marker).map(move |span| (file, span)));
    spots.filter(|(file, span)| file.is_copied(span)).collect()
}

/// Hosts in a domain that is the sibling's alone are one item, since one `--replace` changes them
/// all.
fn fold_into_domains(items: &mut IndexMap<String, ReviewItem>, copies: &[CopiedText<'_>]) {
    let hosts = items
        .values()
        .filter(|item| item.doubt.rule.name == copied::HOST.name);
    let domains = hosts
        .filter_map(|item| Some(item.doubt.token.split_once('.')?.1.to_owned()))
        .counts();
    for (domain, hosts) in domains.into_iter().sorted() {
        let holders = || copies.iter().filter(|copy| copy.original.contains(&domain));
        let is_shared = || {
            holders()
                .flat_map(CopiedText::counterparts)
                .flatten()
                .any(|file| file.text.contains(&domain))
        };
        if hosts >= QUORUM
            && domain.contains('.')
            && let Some(holder) = holders().next()
            && !is_shared()
        {
            let why = format!("is a domain of {}", holder.name_map.sibling.id().name);
            items
                .entry(domain.clone())
                .or_insert_with(|| ReviewItem::new(&domain, &copied::HOST, why));
        }
    }
}

/// The answer to the shorter token changes the longer one too.
fn drop_those_that_hold_another(items: &mut IndexMap<String, ReviewItem>) {
    // `cedar-example-com` is a spelling of `cedar.example.com`, and not the other way round.
    let spelt: HashSet<_> = items
        .values()
        .flat_map(spellings_of)
        .map(|(_, spelt)| spelt)
        .collect();
    items.retain(|token, item| {
        !spelt.contains(token) || item.claim.is_some() || item.name.is_some()
    });
    let inner = items
        .values()
        .filter(|item| is_meant_everywhere(item))
        .flat_map(|item| {
            let spelt = spellings_of(item).into_iter().map(|(_, spelt)| spelt);
            spelt
                .chain([item.doubt.token.clone()])
                .map(|token| (token, item.doubt.rule.name, item.name.is_some()))
        })
        .collect_vec();
    let Ok(finder) = AhoCorasick::new(inner.iter().map(|(token, ..)| token)) else {
        return;
    };
    items.retain(|token, item| {
        let covers = |rule: &str| match item.doubt.rule.name {
            own if own == copied::WORD.name || own == copied::ENV.name => true,
            own => [own, rule]
                .iter()
                .all(|rule| [copied::NAME.name, copied::HOST.name].contains(rule)),
        };
        let mut held = finder.find_overlapping_iter(token.as_str());
        item.claim.is_some()
            || item.name.is_some()
            || !held.any(|found| {
                found.len() < token.len()
                    && text::is_whole(token, &found.range())
                    && (covers(inner[found.pattern()].1) || inner[found.pattern()].2)
            })
    });
}

/// Whether the token is so particular that it means the same under any key.
fn is_meant_everywhere(
    ReviewItem {
        doubt: Doubt { token, .. },
        leaves,
        ..
    }: &ReviewItem,
) -> bool {
    const LONG: usize = 7;
    let is_particular =
        token.len() >= LONG && token.contains(|c: char| c.is_ascii_digit() || c == '.');
    is_particular || (leaves.is_empty() && is_distinctive(token))
}

/// For each of `tokens`, all that `--replace` would change.
fn spots_of<'t, 'f>(
    tokens: impl Iterator<Item = &'t String>,
    name_map: &NameMap<'_>,
    files: &'f [WrittenFile<'f>],
) -> HashMap<&'t str, Vec<Spot<'f>>> {
    let tokens: IndexSet<_> = tokens
        .map(String::as_str)
        .filter(|token| !token.is_empty())
        .collect();
    let mut spots: HashMap<_, Vec<_>> = HashMap::new();
    let Ok(finder) = AhoCorasick::new(&tokens) else {
        return spots;
    };
    for file in files {
        let names = std::cell::LazyCell::new(|| name_map.whole_names(&file.text));
        for found in finder.find_overlapping_iter(&*file.text) {
            if file.is_copied(&found.range())
                && NameMap::is_replaceable(&file.text, &found.range(), &names)
            {
                spots
                    .entry(tokens[found.pattern().as_usize()])
                    .or_default()
                    .push((file, found.range()));
            }
        }
    }
    spots
}

fn finding(
    item: &ReviewItem,
    spots: &HashMap<&str, Vec<Spot<'_>>>,
    copies: &[CopiedText<'_>],
) -> Option<Finding> {
    let Doubt {
        token,
        rule,
        why,
        suggestion,
    } = &item.doubt;
    let values: HashSet<_> = item
        .leaves
        .iter()
        .map(|leaf| (leaf.label(), leaf.value()))
        .collect();
    let is_marked = item.claim == Some(ClaimKind::Marked);
    let is_meant = |spot: &&Spot<'_>| is_marked || stands_for(item, &values, spot);
    // A name, or Argo CD's own server, may stand in the sibling's files for other things too.
    let is_unambiguous = !is_marked || Destination::remote_server(token).is_some();

    let all = spots.get(token.as_str())?;
    let own = all
        .iter()
        .filter(is_meant)
        .filter(|(file, span)| file.is_open(span))
        .collect_vec();
    let mut spellings = spellings_of(item);
    spellings.retain(|(_, spelt)| own.len() == all.len() && spots.contains_key(spelt.as_str()));
    let companions = item
        .companions
        .iter()
        .chain(spellings.iter().map(|(_, spelt)| spelt))
        .filter(|companion| *companion != token)
        .unique()
        .filter_map(|companion| spots.get(companion.as_str()))
        .flatten()
        .filter(|(file, span)| file.is_open(span));
    // Where the token is a whole value, the key says best what it is.
    let key_length = |(file, span): &Spot<'_>| {
        let leaf = file.leaf_at(span);
        leaf.map_or((2, 0), |leaf| {
            (
                usize::from(leaf.value() != &file.text[span.clone()]),
                leaf.key().matches('.').count(),
            )
        })
    };
    let mut own = own;
    let best = own.iter().position_min_by_key(|spot| key_length(spot))?;
    own[..=best].rotate_right(1);
    let (file, span) = own[0];
    let names = match &item.name {
        Some(name) => vec![name.clone()],
        None if rule.name == copied::HOST.name && file.text[..span.start].ends_with('.') => {
            fact_names::of_domain(copies, file, span)
        }
        None => fact_names::of(
            copies,
            file.path,
            file.leaf_at(span),
            rule.name.trim_start_matches("review-"),
        ),
    };
    let mut places = own
        .iter()
        .copied()
        .chain(companions)
        .map(|(file, span)| file.place(span.clone()));
    let answer = match own
        .iter()
        .map(|(file, span)| file.slot(span))
        .collect::<Option<Vec<_>>>()
    {
        _ if own.len() == all.len()
            && is_unambiguous
            && token.len() <= LONGEST_TOKEN
            && !token.trim_end_matches('=').contains('=') =>
        {
            Answer::Replace(token.clone())
        }
        Some(slots) => Answer::Values(slots),
        None => Answer::ByHand,
    };
    let shown = match token.char_indices().nth(LONGEST_TOKEN) {
        Some((end, _)) => format!("{}…", &token[..end]),
        None => token.clone(),
    };
    let others = item
        .others
        .iter()
        .filter(|other| other.len() <= LONGEST_TOKEN)
        .cloned()
        .collect_vec();
    let hint = hint(item, &answer, &others);
    let outcome = if is_marked {
        format!(", so {} stands in its place", names::MARKER)
    } else {
        String::new()
    };
    let finding = rule
        .at(places.next()?, format!("`{shown}` {why}{outcome}"))
        .related(places)
        .hint(hint);
    Some(Finding {
        token: Some(token.clone()),
        expected: suggestion.clone(),
        ..finding.suggest(Suggestion {
            answer,
            others,
            claim: item.claim,
            names,
            spellings: spellings.iter().map(|(spelling, _)| *spelling).collect(),
            slots: own
                .iter()
                .filter_map(|(file, span)| file.slot(span))
                .collect(),
        })
    })
}

/// Whether the token of `item` means the same at this spot. `values` are its leaves' labels and values.
fn stands_for(item: &ReviewItem, values: &HashSet<(&str, &str)>, (file, span): &Spot<'_>) -> bool {
    if let Some((path, value)) = &item.only_place {
        return file.path == path && value.contains(&span.start);
    }
    let is_word_edge = |neighbour: Option<char>| !neighbour.is_some_and(|c| "-_./".contains(c));
    match file.leaf_at(span) {
        // An answer renames no file, so it must not change a part of what refers to one.
        Some(leaf) if refers_to_file(file, leaf) => {
            leaf.value() == item.doubt.token && leaf.value().contains('/')
        }
        _ if is_meant_everywhere(item) => true,
        Some(leaf) if !values.is_empty() => values.contains(&(leaf.label(), leaf.value())),
        _ => {
            values.is_empty()
                && is_word_edge(file.text[..span.start].chars().next_back())
                && is_word_edge(file.text[span.end..].chars().next())
        }
    }
}

fn hint(item: &ReviewItem, answer: &Answer, others: &[String]) -> String {
    let Doubt {
        token, suggestion, ..
    } = &item.doubt;
    let mut hint = Vec::from_iter(
        (!others.is_empty())
            .then(|| format!("other clusters have {}", text::short_list(others, 3))),
    );
    if item.claim == Some(ClaimKind::Marked) {
        hint.push("give the new one with --destination".to_owned());
    } else {
        hint.push(how_to_change(
            answer,
            suggestion.as_deref().unwrap_or("NEW"),
        ));
    }
    if !item.companions.is_empty() {
        hint.push(format!(
            "keep them all with {}",
            text::shell(request::flag("--replace", format!("{token}={token}")))
        ));
    }
    hint.join("; ")
}

fn refers_to_file(file: &WrittenFile<'_>, leaf: &Leaf) -> bool {
    let is_path = PathRole::below(&[leaf.label()]) == Some(PathRole::Resource)
        || path::without_yaml(leaf.value()).is_some();
    path::is_kustomization(file.path)
        && is_path
        && meanings(file.path, leaf.value()).next().is_some()
}

fn how_to_change(answer: &Answer, new: &str) -> String {
    const MOST_FLAGS: usize = 4;
    match answer {
        Answer::Replace(old) => format!(
            "change it with {}",
            text::shell(request::flag("--replace", format!("{old}={new}")))
        ),
        Answer::Values(slots) => {
            let flags = slots.iter().take(MOST_FLAGS).flat_map(|slot| {
                [
                    "--value".to_owned(),
                    format!("{}={}", slot.place, slot.filled(new)),
                ]
            });
            let rest = if slots.len() > MOST_FLAGS {
                ", and so on for each place"
            } else {
                ""
            };
            format!("change it with {}{rest}", text::shell(flags))
        }
        Answer::ByHand => "change it on the branch".to_owned(),
    }
}

/// The secrets that came from another cluster, and that no answer has changed or kept.
fn copied_secrets(
    copies: &[CopiedText<'_>],
    file: &WrittenFile<'_>,
    inputs: &Inputs,
) -> Vec<Finding> {
    let is_set = |span: &Range<usize>| file.is_answered(&(span.start..span.start + 1));
    let mut found = Vec::new();
    for Password {
        value,
        span,
        holder,
    } in file
        .passwords
        .iter()
        .filter(|password| file.is_copied(&password.span) && !is_set(&password.span))
    {
        let is_replaced = inputs
            .replace
            .values()
            .any(|new| text::contains_whole(value, new) || new.contains(value.as_str()));
        let holds_it =
            |copy: &&CopiedText<'_>| copy.path == file.path && copy.secrets.contains(value);
        let (Some(copy), false) = (
            copies
                .iter()
                .filter(|copy| copy.is_foreign())
                .find(holds_it),
            is_replaced,
        ) else {
            continue;
        };
        let (sibling, place) = (&copy.name_map.sibling.id().name, file.place(span.clone()));
        let (message, answer) = match holder {
            Some(Holder { key, before, after }) => {
                let slot = ValueSlot {
                    place: format!("{}:{key}", file.path),
                    before: before.clone(),
                    after: after.clone(),
                };
                (
                    format!("`{key}` holds a secret of {sibling}"),
                    Answer::Values(vec![slot]),
                )
            }
            None => (
                format!("`{}` is a secret of {sibling}", secret::HIDDEN),
                Answer::ByHand,
            ),
        };
        let finding = copied::PASSWORD
            .at(place, message)
            .hint(how_to_change(&answer, "NEW"));
        let slots = if let Answer::Values(slots) = &answer {
            slots.clone()
        } else {
            Vec::new()
        };
        found.push(Finding {
            token: Some(secret::HIDDEN.to_owned()),
            ..finding.suggest(Suggestion {
                answer,
                others: Vec::new(),
                claim: None,
                names: fact_names::of(copies, file.path, file.leaf_at(span), "secret"),
                spellings: Vec::new(),
                slots,
            })
        });
    }
    found
}
