//! Rewrites the words of a sibling's text for the new cluster. What it cannot decide stays, as a
//! `Doubt`.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;

use super::renaming::{Doubt, Renaming};
use crate::app_list::{is_repo_key, is_revision_key, key_has};
use crate::compare::words::{self, KeyedWord};
use crate::compare::{self, MappedPath, NameMap, NamePart, PathWord, Slot, Votes, Word};
use crate::index::is_distinctive;
use crate::layout::{is_ordinary_word, is_region, is_word_for_cluster, regions_in};
use crate::rules::copied;
use crate::text;
use crate::yaml::splice::{self, Edit};

enum Decision {
    Becomes(String),
    Stays,
    /// It stays, since it is only a number or a letter, such as the `1` of `eu-1`, and no other
    /// cluster shows whether it follows the name.
    Unjudged,
    /// With what it would become.
    Unsure(Option<String>),
}

/// Adds the edits and doubts for `text`, which comes from the sibling's file at `path`.
pub fn words(name_map: &NameMap<'_>, path: &MappedPath, text: &str, renaming: &mut Renaming) {
    let counterparts = LazyCell::new(|| compare::peer_files(name_map, path));
    // A repository and its revision are no names; `git_sources` changes those.
    let is_source = |keyed: &KeyedWord<'_>| {
        !keyed.in_comment && (is_repo_key(keyed.lead) || is_revision_key(keyed.lead))
    };
    for keyed in words::of(text).filter(|keyed| !is_source(keyed)) {
        let mut word = name_map.word(&text[keyed.span.clone()]);
        if word.text == name_map.sibling.id().env.namespace && key_has(keyed.lead, "argo") {
            word.slots = vec![Slot {
                span: 0..word.text.len(),
                part: NamePart::Namespace,
            }];
        }
        if !word.slots.iter().any(|slot| name_map.is_open(&word, slot)) {
            continue;
        }
        let occurrence = Occurrence {
            name_map,
            path,
            word,
            keyed,
        };
        let has_name = occurrence
            .word
            .slots
            .iter()
            .any(|slot| slot.part == NamePart::Name(0));
        let as_path =
            has_name.then(|| compare::path_word(name_map, &path.path, occurrence.word.text));
        match as_path.flatten() {
            Some(PathWord::Moved(moved)) => {
                renaming
                    .edits
                    .extend(by_segment(text, occurrence.keyed.span, &moved))
            }
            Some(PathWord::Shared) => renaming.doubts.extend(occurrence.shared_path()),
            None => {
                let has = |peer: usize, form: &str| {
                    counterparts[peer]
                        .as_ref()
                        .is_some_and(|file| file.has_word(occurrence.keyed.lead, form))
                };
                let mut votes = compare::vote(name_map, &occurrence.word, has);
                for (slot, votes) in occurrence.word.slots.iter().zip(&mut votes) {
                    if votes.follows + votes.stays == 0 && occurrence.may_mean_something_else(slot)
                    {
                        let (word, lead) = (occurrence.word.text, occurrence.keyed.lead);
                        let (before, after) = (&word[..slot.span.start], &word[slot.span.end..]);
                        let files = counterparts.iter().flatten();
                        votes.differs = files
                            .filter(|file| file.has_word_around(lead, before, after))
                            .count();
                    }
                }
                occurrence.rename(votes, renaming);
            }
        }
    }
}

/// The edits that turn the path at `span` into `moved`, which has as many segments. A `--replace` of one
/// segment then leaves the others to be renamed.
fn by_segment(text: &str, span: Range<usize>, moved: &str) -> Vec<Edit> {
    let mut start = span.start;
    let edit = |(old, new): (&str, &str)| {
        let segment = start..start + old.len();
        start = segment.end + 1;
        (old != new).then(|| (segment, new.to_owned()))
    };
    text[span]
        .split('/')
        .zip(moved.split('/'))
        .filter_map(edit)
        .collect()
}

/// One word with slots, at one place in the text.
struct Occurrence<'a> {
    name_map: &'a NameMap<'a>,
    path: &'a MappedPath,
    word: Word<'a>,
    keyed: KeyedWord<'a>,
}

impl Occurrence<'_> {
    /// The copy still reads a path that has the sibling's name, and is no part of what is copied.
    fn shared_path(&self) -> Option<Doubt> {
        let sibling = &self.name_map.sibling.id().name;
        (is_distinctive(sibling) && !self.keyed.in_comment).then(|| Doubt {
            token: self.word.text.to_owned(),
            rule: &copied::NAME,
            why: format!("is a shared path with the name of {sibling}"),
            suggestion: None,
        })
    }

    /// Whether `slot` has a name such as `prod` or `us-east-1`, inside a longer value.
    fn may_mean_something_else(&self, slot: &Slot) -> bool {
        let piece = self.word.written(slot);
        slot.part == NamePart::Name(0)
            && piece != self.word.text
            && !self.keyed.in_comment
            && !self.path.is_entry()
            && (!is_distinctive(piece) || is_region(piece))
    }

    fn rename(&self, votes: Vec<Votes>, renaming: &mut Renaming) {
        let is_unvouched = |(slot, votes): &(&Slot, &Votes)| {
            votes.follows == 0 && self.may_mean_something_else(slot)
        };
        let unvouched = self
            .word
            .slots
            .iter()
            .zip(&votes)
            .find(is_unvouched)
            .map(|(slot, _)| slot.span.clone());
        let open = self
            .word
            .slots
            .iter()
            .zip(votes)
            .filter(|(slot, _)| self.name_map.is_open(&self.word, slot));
        let decisions = open
            .map(|(slot, votes)| (slot, self.decide(slot, votes)))
            .collect_vec();
        let decisions = self.whole_or_not_at_all(decisions);
        let sure = decisions
            .iter()
            .filter_map(|(slot, decision)| match decision {
                Decision::Becomes(value) => Some((slot.span.clone(), value.clone())),
                Decision::Stays | Decision::Unjudged | Decision::Unsure(_) => None,
            });
        let sure = sure.collect_vec();
        let mut slots = decisions.iter().map(|(slot, _)| slot.part);
        if slots.all(|part| part != NamePart::Env) && self.would_lead_nowhere(&sure) {
            let name_map = self.name_map;
            return renaming.doubts.push(Doubt {
                token: self.word.text.to_owned(),
                rule: &copied::NAME,
                why: format!(
                    "is a shared path with a part of the name {}, and none has that of {}",
                    name_map.sibling.id().name,
                    name_map.target.id.name
                ),
                suggestion: None,
            });
        }
        let mut unsure = decisions
            .iter()
            .filter(|(_, decision)| matches!(decision, Decision::Unsure(_)));
        if let Some((slot, _)) = unsure.find(|(slot, _)| !self.is_everybodys(slot)) {
            let all = decisions
                .iter()
                .filter_map(|(slot, decision)| match decision {
                    Decision::Becomes(value) => Some(Some((slot.span.clone(), value.clone()))),
                    Decision::Unsure(value) => {
                        Some(value.clone().map(|value| (slot.span.clone(), value)))
                    }
                    Decision::Stays | Decision::Unjudged => None,
                });
            renaming.doubts.push(self.doubt(slot, &sure, all.collect()));
        }
        if sure
            .iter()
            .any(|(span, _)| Some(span) == unvouched.as_ref())
        {
            renaming.guesses.push([
                self.word.text.to_owned(),
                splice::plain(self.word.text, &sure),
            ]);
        }
        let start = self.keyed.span.start;
        renaming.edits.extend(
            sure.into_iter()
                .map(|(span, value)| (start + span.start..start + span.end, value)),
        );
    }

    /// Whether the word is a shared path such as `../groups/west`, and would be none after `edits`.
    fn would_lead_nowhere(&self, edits: &[Edit]) -> bool {
        let as_path = |word: &str| compare::path_word(self.name_map, &self.path.path, word);
        !edits.is_empty()
            && !self.keyed.in_comment
            && matches!(as_path(self.word.text), Some(PathWord::Shared))
            && as_path(&splice::plain(self.word.text, edits)).is_none()
    }

    /// Renaming only some parts of a region, or of a piece of the sibling's name, would invent a
    /// value: `us-west-1` out of `eu-west-1`, for a cluster in us-west-2. Those are left to review.
    fn whole_or_not_at_all<'s>(
        &self,
        decisions: Vec<(&'s Slot, Decision)>,
    ) -> Vec<(&'s Slot, Decision)> {
        let regions = regions_in(self.word.text).collect_vec();
        let unjudged: BTreeSet<_> = decisions
            .iter()
            .filter(|(_, decision)| matches!(decision, Decision::Unjudged))
            .map(|(slot, _)| slot.span.start)
            .collect();
        // A slot is torn if the rest of its region, or the number after it, would stay.
        let is_torn = |slot: &Slot| {
            let splits = |region: &Range<usize>| {
                let covers = slot.span.start <= region.start && region.end <= slot.span.end;
                slot.span.start < region.end && region.start < slot.span.end && !covers
            };
            let has_unjudged_part = |piece: Range<usize>| unjudged.range(piece).next().is_some();
            regions.iter().any(splits)
                || (!unjudged.is_empty() && self.short_name_at(slot).is_some_and(has_unjudged_part))
        };
        let torn = decisions
            .iter()
            .map(|(slot, _)| is_torn(slot))
            .collect_vec();
        let mended = |((slot, decision), is_torn): ((&'s Slot, Decision), bool)| match decision {
            Decision::Becomes(_) | Decision::Unsure(_) if is_torn => (slot, Decision::Unsure(None)),
            decision => (slot, decision),
        };
        decisions.into_iter().zip(torn).map(mended).collect()
    }

    /// Whether a part of the name that could not be decided is known from elsewhere to mean no cluster.
    fn is_everybodys(&self, slot: &Slot) -> bool {
        let name_map = self.name_map;
        matches!(slot.part, NamePart::Part(_))
            && self.short_name_at(slot).is_none()
            && regions_in(self.word.text).all(|region| !region.contains(&slot.span.start))
            && (name_map.is_family_name(self.word.written(slot))
                || name_map.is_shared_word(self.word.text)
                || matches!(
                    compare::path_word(name_map, &self.path.path, self.word.text),
                    Some(PathWord::Shared)
                ))
    }

    /// The span of the neighbouring parts of the name around `slot`, if there are several.
    fn short_name_at(&self, slot: &Slot) -> Option<Range<usize>> {
        let name = &self.name_map.sibling.id().name;
        let from = |offset: usize| {
            self.word
                .slots
                .partition_point(|other| other.span.start < offset)
        };
        let start = slot.span.start;
        let near =
            &self.word.slots[from(start.saturating_sub(name.len()))..from(start + name.len())];
        let spans = near
            .iter()
            .array_combinations()
            .map(|[first, last]| first.span.start..last.span.end);
        let is_short_name = |span: &Range<usize>| {
            span.contains(&slot.span.start)
                && text::contains_whole(name, &self.word.text[span.clone()])
        };
        spans.filter(is_short_name).max_by_key(Range::len)
    }

    /// `made` are the word's edits that are sure. `all` has the unsure ones too, if each has a
    /// value.
    fn doubt(&self, slot: &Slot, made: &[Edit], all: Option<Vec<Edit>>) -> Doubt {
        let (piece, sibling, word) = (
            self.word.written(slot),
            &self.name_map.sibling.id().name,
            self.word.text,
        );
        let is_in_region = regions_in(word).any(|region| region.contains(&slot.span.start));
        if made.is_empty()
            && !is_in_region
            && let Some(span) = self.short_name_at(slot)
        {
            return Doubt {
                token: word[span].to_owned(),
                rule: &copied::NAME,
                why: format!("may be short for {sibling}"),
                suggestion: Some(self.name_map.target.id.name.clone()),
            };
        }
        let (rule, what) = match slot.part {
            NamePart::Env | NamePart::Namespace => (&copied::ENV, format!("the env of {sibling}")),
            NamePart::Name(_) => (&copied::NAME, "the sibling's name".to_owned()),
            NamePart::Region | NamePart::Zone => {
                (&copied::NAME, format!("the region of {sibling}"))
            }
            NamePart::Part(_) => (&copied::NAME, format!("a part of the name {sibling}")),
        };
        let why = if piece == word {
            format!("may be {what}")
        } else {
            format!("holds `{piece}`, which may be {what}")
        };
        // All hosts in one domain are one decision.
        let start = word[..slot.span.start]
            .rfind(['.', '/'])
            .map_or(0, |edge| edge + 1);
        let end = word[start..]
            .find('/')
            .map_or(word.len(), |slash| start + slash);
        let is_domain = word[slot.span.end..end].matches('.').count() > 1;
        let core = if is_domain { start..end } else { 0..word.len() };
        let shown = |edits: &[Edit]| {
            let inside = edits.iter().filter(|(span, _)| core.contains(&span.start));
            let inside = inside
                .map(|(span, new)| (span.start - core.start..span.end - core.start, new.clone()));
            splice::plain(&word[core.clone()], &inside.collect_vec())
                .trim_start_matches('/')
                .to_owned()
        };
        Doubt {
            token: shown(made),
            rule,
            why,
            suggestion: all.as_deref().map(shown),
        }
    }

    fn decide(&self, slot: &Slot, votes: Votes) -> Decision {
        let (piece, id, keyed) = (
            self.word.written(slot),
            self.name_map.sibling.id(),
            &self.keyed,
        );
        let usual = self.name_map.target.values(slot.part).into_iter().next();
        let value = match slot.part {
            // Only a cluster of the new env can say which of its spellings goes with an alias.
            NamePart::Env if piece != id.env.name => votes.env_spelling,
            NamePart::Env => votes.env_spelling.or(usual.clone()),
            _ => usual.clone(),
        };
        let unsure = Decision::Unsure(value.clone().or(usual.clone()));
        let sure = value.map_or(Decision::Unsure(usual), Decision::Becomes);

        let key_says = |words: &[&str]| {
            !keyed.in_comment
                && piece == self.word.text
                && words.iter().any(|word| key_has(keyed.lead, word))
        };
        let is_prose_or_key = keyed.in_comment || keyed.lead == words::KEY;
        let (most_keep_it, most_change_it) =
            (votes.stays > votes.follows, votes.follows > votes.stays);
        match slot.part {
            NamePart::Name(_) if votes.differs > 0 => unsure,
            // Where every cluster names the sibling, it may be their hub or their log store.
            NamePart::Name(_) if is_distinctive(&id.name) && most_keep_it && !keyed.in_comment => {
                unsure
            }
            NamePart::Name(_) if is_distinctive(&id.name) => sure,
            NamePart::Namespace if !most_keep_it => sure,
            _ if most_change_it => sure,
            // That dev says `staging` too is no reason for the first prd cluster to say it.
            NamePart::Env if most_keep_it && !votes.stays_in_new_env && !is_prose_or_key => unsure,
            _ if most_keep_it => Decision::Stays,
            NamePart::Name(_)
                if self.path.is_entry() || key_says(&["cluster", "destination", "owner"]) =>
            {
                sure
            }
            NamePart::Name(_)
                if !is_ordinary_word(piece)
                    && keyed.lead != words::KEY
                    && (piece == self.word.text
                        || !self.name_map.is_shared_word(self.word.text)) =>
            {
                sure
            }
            NamePart::Env
                if key_says(&["env", "stage", "tier"]) && !key_has(keyed.lead, "next") =>
            {
                sure
            }
            NamePart::Name(_) if keyed.lead != words::KEY => unsure,
            NamePart::Part(_) if is_word_for_cluster(piece) => Decision::Stays,
            _ if is_prose_or_key => Decision::Stays,
            _ if !piece.contains(char::is_alphabetic) || piece.len() < 2 => Decision::Unjudged,
            _ => unsure,
        }
    }
}
