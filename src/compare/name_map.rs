//! Maps a sibling's name, its parts and its env to those of other clusters.

use std::ops::Range;

use itertools::Itertools;

use super::mapped_name::{MappedName, SPELLINGS, region_of, zone_of};
use super::peer_files::PeerFiles;
use super::peers::{self, parts};
use super::{NamePart, Slot, Word};
use crate::fleet::Cluster;
use crate::index::{Names, is_distinctive};
use crate::layout::{ClusterId, regions_in};
use crate::text;
use crate::yaml::splice;

/// A further cluster, whose files show what follows the name and what does not.
pub struct Peer<'a> {
    pub cluster: Cluster<'a>,
    pub name: MappedName,
}

pub struct NameMap<'a> {
    pub(super) files: &'a PeerFiles,
    pub sibling: Cluster<'a>,
    pub target: MappedName,
    pub peers: Vec<Peer<'a>>,
    /// The folders above the cluster that `--replace` renames, as OLD and NEW.
    pub moves: Vec<(&'a str, &'a str)>,
    spellings: Vec<String>,
    /// Names that are one thing however many hyphens they hold: of apps, branches and namespaces.
    fixed: Names,
}

impl<'a> NameMap<'a> {
    pub fn new(files: &'a PeerFiles, sibling: Cluster<'a>, target: &ClusterId) -> Self {
        let name = &sibling.id().name;
        let spellings: Vec<_> = SPELLINGS
            .iter()
            .take(if is_distinctive(name) {
                SPELLINGS.len()
            } else {
                1
            })
            .map(|spell| spell(name))
            .collect();
        let envs = sibling
            .layout()
            .envs
            .iter()
            .flat_map(|env| [env.namespace.as_str(), &env.branch]);
        // An app that is only a folder's or a file's name may have the cluster's in it, as
        // `dns-edge-1` has. That one follows the cluster.
        let footprint = sibling.footprint();
        let apps = match &footprint.app_list {
            Some(values) => values
                .entries
                .iter()
                .map(|entry| entry.name.clone())
                .collect_vec(),
            None => footprint
                .apps()
                .into_iter()
                .filter(|app| !text::contains_whole(app, name))
                .collect(),
        };
        let fixed = envs
            .chain(apps.iter().map(String::as_str))
            .chain([target.name.as_str()])
            .filter(|name| is_distinctive(name));
        let fixed = Names::new(fixed.chain(spellings.iter().map(String::as_str)));
        let peers = peers::to_compare(sibling, target)
            .into_iter()
            .map(|cluster| Peer {
                cluster,
                name: MappedName::new(name, cluster.id()),
            })
            .collect();
        Self {
            files,
            sibling,
            target: MappedName::new(name, target),
            peers,
            moves: Vec::new(),
            spellings,
            fixed,
        }
    }

    /// `text` with the new cluster's name wherever the sibling's stands whole. It is `None` if it
    /// stands nowhere.
    pub fn with_new_name(&self, text: &str) -> Option<String> {
        let names = self.whole_names(text).into_iter();
        let own = names.filter(|(_, name)| *name == self.sibling.id().name);
        let edits = own
            .map(|(span, _)| (span, self.target.id.name.clone()))
            .collect_vec();
        (!edits.is_empty()).then(|| splice::plain(text, &edits))
    }

    pub fn crosses_envs(&self) -> bool {
        self.sibling.id().env != self.target.id.env
    }

    /// The whole names in `text`, of clusters and of the rest. Of two that overlap, the longer
    /// counts.
    pub fn whole_names<'t>(&self, text: &'t str) -> Vec<(Range<usize>, &'t str)> {
        let clusters = self
            .sibling
            .fleet
            .names
            .find(text)
            .filter(|(_, name)| is_distinctive(name) || *name == self.sibling.id().name);
        let mut found: Vec<_> = clusters.chain(self.fixed.find(text)).collect();
        found.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
        found.dedup_by(|later, kept| later.0.start < kept.0.end);
        found
    }

    /// Where `--replace` would change `token`: wherever it stands whole, except as a piece of a
    /// longer name.
    pub fn replaceable(&self, text: &str, token: &str) -> Vec<Range<usize>> {
        let names = std::cell::LazyCell::new(|| self.whole_names(text));
        text::find_whole(text, token)
            .filter(|span| Self::is_replaceable(text, span, &names))
            .collect()
    }

    /// `names` are the whole names of `text`.
    pub fn is_replaceable(text: &str, span: &Range<usize>, names: &[(Range<usize>, &str)]) -> bool {
        let around = names[..names.partition_point(|(name, _)| name.start <= span.start)].last();
        let is_in_name = around.is_some_and(|(name, _)| name != span && span.end <= name.end);
        // `1.2` is not in `1.2.3`.
        let is_digit = |c: char| c.is_ascii_digit();
        let is_in_number = !text[span.clone()].contains(char::is_alphabetic)
            && (text[span.end..]
                .strip_prefix('.')
                .is_some_and(|after| after.starts_with(is_digit))
                || text[..span.start]
                    .strip_suffix('.')
                    .is_some_and(|before| before.ends_with(is_digit)));
        text::is_whole(text, span) && !is_in_name && !is_in_number
    }

    pub fn word<'t>(&self, text: &'t str) -> Word<'t> {
        let (id, whole) = (self.sibling.id(), self.whole_names(text));
        let of_whole = |(span, name): &(Range<usize>, &str)| {
            let spelling = self.spellings.iter().position(|spelling| spelling == name);
            let namespace = (*name == id.env.namespace).then_some(NamePart::Namespace);
            Some(Slot {
                span: span.clone(),
                part: spelling.map(NamePart::Name).or(namespace)?,
            })
        };
        // A bare number is a count far more often than it is a part of the name.
        let is_count = !text.contains(char::is_alphabetic) || text.len() <= 1;
        let own_parts = if is_count {
            Vec::new()
        } else {
            parts(&id.name)
        };
        let of_run = |mut span: Range<usize>| {
            // In the zone `fr-par-1a`, the number is a part of the name `prd-fr-par-1`.
            let number = text[span.clone()].strip_suffix(|c: char| c.is_ascii_lowercase());
            let previous = text[..span.start].strip_suffix('-').unwrap_or_default();
            let is_zone = |(before, own): (&&str, &&str)| {
                Some(*own) == number && own.parse::<u8>().is_ok() && previous.ends_with(before)
            };
            if own_parts.iter().tuple_windows().any(is_zone) {
                span.end -= 1;
            }
            let piece = &text[span.clone()];
            let env = id
                .env
                .spellings()
                .any(|spelling| spelling == piece)
                .then_some(NamePart::Env);
            let part = own_parts
                .iter()
                .position(|part| *part == piece)
                .map(NamePart::Part);
            Some(Slot {
                span,
                part: env.or(part)?,
            })
        };
        let is_in_name = |at: usize| whole.iter().any(|(span, _)| span.contains(&at));
        let regions = regions_in(text)
            .filter(|region| !is_in_name(region.start) && !is_in_name(region.end - 1))
            .filter(|region| region_of(&id.name) == Some(&text[region.clone()]))
            .collect_vec();
        let runs = text::runs(text, char::is_alphanumeric).filter(|run| {
            !is_in_name(run.start) && regions.iter().all(|region| !region.contains(&run.start))
        });
        let of_region = |region: &Range<usize>| match zone_of(&id.name) {
            Some(zone) if text[region.start..].starts_with(zone) => Slot {
                span: region.start..region.start + zone.len(),
                part: NamePart::Zone,
            },
            _ => Slot {
                span: region.clone(),
                part: NamePart::Region,
            },
        };
        let slots = whole
            .iter()
            .filter_map(of_whole)
            .chain(regions.iter().map(of_region))
            .chain(runs.filter_map(of_run));
        Word {
            text,
            slots: slots.sorted_by_key(|slot| slot.span.start).collect(),
        }
    }

    /// Whether the new cluster would write something else for `slot`, if the slot followed the
    /// name.
    pub fn is_open(&self, word: &Word<'_>, slot: &Slot) -> bool {
        !self
            .target
            .values(slot.part)
            .iter()
            .any(|value| value == word.written(slot))
    }

    /// Whether a file that belongs to no cluster has `word`. It then stands for something that all
    /// clusters share.
    pub fn is_shared_word(&self, word: &str) -> bool {
        self.files.shared_words(self.sibling).contains(word)
    }

    /// Whether half of the other clusters have this part of the sibling's name too, as they may the
    /// company's.
    pub fn is_family_name(&self, part: &str) -> bool {
        let bearers = self
            .peers
            .iter()
            .filter(|peer| parts(&peer.name.id.name).contains(&part))
            .count();
        bearers > 0 && 2 * bearers >= self.peers.len()
    }
}
