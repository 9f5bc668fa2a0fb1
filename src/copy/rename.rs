//! Rewrites a sibling's text for the new cluster. What it cannot decide stays, as a `Doubt`.

use std::cell::LazyCell;
use std::ops::Range;

use crate::compare::sites::{self, Site};
use crate::compare::{MappedPath, NameMap, Slot, Votes, Word};
use crate::files::Found;
use crate::layout::{GitSource, is_distinctive, is_inline, is_repo_key, is_revision_key, key_has};
use crate::path;
use crate::repo_url::RepoUrl;
use crate::rules::{Rule, copied};
use crate::yaml::splice::{self, Edit, set_scalar};
use crate::yaml::{Document, Node};

/// Text that may belong to the sibling, left as it was.
#[derive(Clone)]
pub struct Doubt {
    pub token: String,
    pub rule: &'static Rule,
    /// Completes "`token` …".
    pub why: String,
    pub suggestion: Option<String>,
}

#[derive(Default)]
pub struct Renaming {
    /// In order of priority: of two that overlap, the earlier is made.
    pub edits: Vec<Edit>,
    pub doubts: Vec<Doubt>,
}

enum Decision {
    Becomes(String),
    Stays,
    Unsure(Option<String>),
}

impl NameMap<'_> {
    /// `address` is where `text` stands in its file, if it is not the whole of it.
    pub fn rename(&self, mapped_path: &MappedPath, address: &str, text: &str, renaming: &mut Renaming) {
        if (text.contains("evision") || text.contains("ranch") || text.contains("repo"))
            && let Ok(document) = Document::parse("", text)
        {
            self.map_sources(mapped_path, address, &document, renaming);
        }
        let counterparts = LazyCell::new(|| self.counterparts(mapped_path));
        for site in sites::words(text)
            .filter(|site| site.in_comment || !(is_repo_key(site.lead) || is_revision_key(site.lead)))
        {
            let mut word = self.word(&text[site.span.clone()]);
            if word.text == self.sibling.id().env.namespace && key_has(site.lead, "argo") {
                word.slots = vec![(0..word.text.len(), Slot::Namespace)];
            }
            if !word.slots.iter().any(|slot| self.is_open(&word, slot)) {
                continue;
            }
            if let Some(edit) = self.moved_path(&word, &site) {
                renaming.edits.push(edit);
                continue;
            }
            let votes = self.vote(&word, |peer, form| {
                counterparts[peer].as_ref().is_some_and(|file| file.has_word(site.lead, form))
            });
            self.rename_word(&word, &site, votes, renaming);
        }
    }

    /// A word that is the path of one of the sibling's files goes where that file goes.
    fn moved_path(&self, word: &Word<'_>, site: &Site<'_>) -> Option<Edit> {
        let start = word.text.len() - word.text.trim_start_matches(['.', '/']).len();
        let path = word.text[start..].trim_end_matches('/');
        let is_own = word.slots.iter().any(|(_, slot)| *slot == Slot::Name(0))
            && !self.sibling.layout().is_chart_path(path);
        let exists = path.contains('/') && is_own && self.sibling.branch.files.find(path) != Found::Nothing;
        let start = site.span.start + start;
        exists.then(|| (start..start + path.len(), self.path_for(&self.map_path(path), &self.target)))
    }

    fn rename_word(&self, word: &Word<'_>, site: &Site<'_>, votes: Vec<Votes>, renaming: &mut Renaming) {
        let (mut made, mut all, mut unsure) = (Vec::new(), Some(Vec::new()), None);
        for (slot, votes) in word.slots.iter().zip(votes).filter(|(slot, _)| self.is_open(word, slot)) {
            let value = match self.decide(word, slot, site, votes) {
                Decision::Stays => continue,
                Decision::Becomes(value) => {
                    made.push((slot.0.clone(), value.clone()));
                    Some(value)
                }
                Decision::Unsure(value) => {
                    unsure.get_or_insert(slot);
                    value
                }
            };
            all = all.zip(value).map(|(all, value)| [all, vec![(slot.0.clone(), value)]].concat());
        }
        if let Some((span, slot)) = unsure {
            let (piece, sibling) = (&word.text[span.clone()], &self.sibling.id().name);
            let (rule, what) = match slot {
                Slot::Env | Slot::Namespace => (&copied::ENV, format!("the env of {sibling}")),
                Slot::Name(_) => (&copied::NAME, "the sibling's name".to_owned()),
                Slot::Part(_) => (&copied::NAME, format!("a part of the name {sibling}")),
            };
            let why = if piece == word.text {
                format!("may be {what}")
            } else {
                format!("holds `{piece}`, which may be {what}")
            };
            let shown = |edits: &[Edit]| splice::plain(word.text, edits).trim_start_matches('/').to_owned();
            renaming.doubts.push(Doubt {
                token: shown(&made),
                rule,
                why,
                suggestion: all.map(|all| shown(&all)),
            });
        }
        renaming.edits.extend(
            made.into_iter()
                .map(|(span, value)| (site.span.start + span.start..site.span.start + span.end, value)),
        );
    }

    fn decide(
        &self,
        word: &Word<'_>,
        (span, slot): &(Range<usize>, Slot),
        site: &Site<'_>,
        votes: Votes,
    ) -> Decision {
        let (piece, id) = (&word.text[span.clone()], self.sibling.id());
        let usual = self.target.values(*slot).into_iter().next();
        let is_alias = *slot == Slot::Env && piece != id.env.name;
        let value = if *slot == Slot::Env {
            votes.env_spelling.or(usual.clone().filter(|_| !is_alias))
        } else {
            usual.clone()
        };
        let says = |words: &[&str]| {
            !site.in_comment && piece == word.text && words.iter().any(|word| key_has(site.lead, word))
        };
        let is_prose_or_key = site.in_comment || site.lead == sites::KEY;
        let (sure, unsure) = (
            value.clone().map_or_else(|| Decision::Unsure(usual.clone()), Decision::Becomes),
            Decision::Unsure(value.or(usual)),
        );
        match slot {
            // Every cluster naming the sibling here, as a hub or a shared log store, is a mention that is right.
            Slot::Name(_) if is_distinctive(&id.name) => {
                if votes.stays > votes.follows && !site.in_comment {
                    unsure
                } else {
                    sure
                }
            }
            Slot::Namespace if votes.stays <= votes.follows => sure,
            _ if votes.follows > votes.stays => sure,
            // That dev says `staging` too is no reason for the first prd cluster to say it.
            Slot::Env if votes.stays > votes.follows && !votes.stays_in_new_env && !is_prose_or_key => unsure,
            _ if votes.stays > votes.follows => Decision::Stays,
            Slot::Name(_) if says(&["cluster", "destination", "owner"]) => sure,
            Slot::Env if says(&["env", "stage", "tier"]) && !key_has(site.lead, "next") => sure,
            Slot::Name(_) if site.lead != sites::KEY => unsure,
            _ if is_prose_or_key || !piece.contains(char::is_alphabetic) || piece.len() < 2 => {
                Decision::Stays
            }
            _ => unsure,
        }
    }

    /// This repository's URL and revision, wherever the file names them.
    fn map_sources(
        &self,
        mapped_path: &MappedPath,
        address: &str,
        document: &Document,
        renaming: &mut Renaming,
    ) {
        let (from, to, text) = (&self.sibling.id().env, &self.target.id.env, &document.text);
        let in_values = mapped_path.path == self.sibling.paths.values;
        let of_parent = self.sibling.parent().and_then(|parent| parent.repo_url());
        let own_urls = [self.sibling.fleet.url(), of_parent.as_ref()];
        let is_own = |url: &str| own_urls.iter().flatten().any(|own| own.is(url)) || own_urls == [None, None];

        let children = self.sibling.layout().app_list.key.split('.').next();
        let mut sources = Vec::new();
        for root in &document.roots {
            root.walk(&mut |keys, map| {
                let inherits = in_values && !is_inline(keys);
                let is_shared = keys.first().is_some_and(|top| Some(*top) != children);
                sources.extend(GitSource::of(map).map(|source| (source, inherits, is_shared)));
            });
        }
        let shared_urls: Vec<_> = sources
            .iter()
            .filter(|(.., is_shared)| *is_shared)
            .filter_map(|(source, ..)| source.url?.text())
            .collect();
        let has_charts_elsewhere = in_values
            && self.sibling.values().is_some_and(|values| self.sibling.has_charts_elsewhere(&values.entries));
        let is_team_here =
            !has_charts_elsewhere && (shared_urls.is_empty() || shared_urls.iter().any(|url| is_own(url)));

        for (GitSource { url, revision }, inherits, is_shared) in &sources {
            if let Some(((node, written), own)) =
                url.and_then(|node| Some((node, node.text()?))).zip(self.sibling.fleet.url())
                && is_own(written)
                && (!own.is(written) || RepoUrl::parse(written).is_ok_and(|clean| clean.as_str() != written))
            {
                renaming.edits.push(set_scalar(text, node, own.as_str()));
            }
            let Some((node, written)) = revision
                .and_then(|node| Some((node, node.text()?)))
                .filter(|(_, text)| *text != to.branch && !text.contains("{{"))
            else {
                continue;
            };
            let is_here = url.and_then(Node::text).map_or(*inherits && is_team_here, is_own);
            let env_follows = || {
                let in_env = self.peers.iter().enumerate().filter(|(_, (_, mapped))| mapped.id.env == *to);
                let facts = sites::facts(text, address);
                let Some(fact) = facts.iter().find(|fact| fact.start == node.span().start) else {
                    return false;
                };
                in_env
                    .filter_map(|(index, _)| self.counterpart(mapped_path, index))
                    .any(|file| file.value_at(&fact.address) == Some(&to.branch))
            };
            let is_common = || {
                (0..self.peers.len())
                    .filter_map(|index| self.counterpart(mapped_path, index))
                    .any(|file| file.text.contains(written))
            };
            // Anything else may be a pin that is meant, or a chart's version.
            let is_branch =
                self.sibling.layout().envs.branches().contains(&written.trim_start_matches("refs/heads/"))
                    || (written.contains('/')
                        && !written.starts_with("refs/tags/")
                        && !written.contains(|c: char| c.is_ascii_digit())
                        && !is_common());
            if (is_here && is_branch) || (written == from.branch && env_follows()) {
                renaming.edits.push(set_scalar(text, node, &to.branch));
            } else if written == from.branch
                || (is_here && (url.is_some() || *is_shared) && written != "HEAD")
            {
                let why = format!("is the revision that {} follows", self.sibling.id().name);
                renaming.doubts.push(Doubt {
                    token: written.to_owned(),
                    rule: &copied::ENV,
                    why,
                    suggestion: Some(to.branch.clone()),
                });
            }
        }
    }
}

impl Renaming {
    /// `text` with the edits made. In YAML, what is put in stays a string.
    pub fn apply(&self, file: &str, text: &str) -> String {
        let mut edits: std::collections::BTreeMap<usize, &Edit> = std::collections::BTreeMap::new();
        for edit @ (span, _) in &self.edits {
            if edits.range(..span.end).next_back().is_none_or(|(_, (before, _))| before.end <= span.start) {
                edits.insert(span.start, edit);
            }
        }
        let edits: Vec<_> = edits.into_values().cloned().collect();
        if path::without_yaml(file).is_some() {
            splice::yaml(text, &edits)
        } else {
            splice::plain(text, &edits)
        }
    }
}
