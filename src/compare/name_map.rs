//! A sibling, the new cluster and their peers, and the vote on whether a piece of a word follows the name.

use std::ops::Range;
use std::sync::Arc;

use super::peers::{self, parts};
use crate::copy::{FleetCache, PeerFile};
use crate::files::Found;
use crate::fleet::Cluster;
use crate::layout::{ClusterId, Layout, Names, Values, is_distinctive};
use crate::text;
use crate::yaml::splice;

/// The ways in which one name is written: `eu-1`, `eu_1`, `EU-1`, `EU_1` and `eu1`.
const SPELLINGS: [fn(&str) -> String; 5] = [
    str::to_owned,
    |name| name.replace(['-', '.'], "_"),
    str::to_uppercase,
    |name| name.replace(['-', '.'], "_").to_uppercase(),
    |name| name.replace(['-', '.'], ""),
];

/// What a piece of a word may stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    /// The sibling's whole name, in one of the spellings.
    Name(usize),
    Part(usize),
    Env,
    Namespace,
}

pub struct Word<'t> {
    pub text: &'t str,
    pub slots: Vec<(Range<usize>, Slot)>,
}

#[derive(Default)]
pub struct Votes {
    pub follows: usize,
    pub stays: usize,
    /// Whether a cluster of the new one's env is among those.
    pub stays_in_new_env: bool,
    /// What a cluster of the new one's env writes for the env here.
    pub env_spelling: Option<String>,
}

/// A cluster, with its counterpart of each part of the sibling's name.
pub struct MappedName {
    pub id: ClusterId,
    parts: Vec<Option<String>>,
}

impl MappedName {
    fn new(sibling: &str, id: &ClusterId) -> Self {
        let (from, to) = (parts(sibling), parts(&id.name));
        let same_start = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
        let same_end = from[same_start..]
            .iter()
            .rev()
            .zip(to[same_start..].iter().rev())
            .take_while(|(a, b)| a == b)
            .count();
        let middle = &to[same_start..to.len() - same_end];
        let counterpart = |index: usize| match index {
            _ if from.len() == to.len() => Some(to[index].to_owned()),
            _ if index < same_start || index >= from.len() - same_end => Some(from[index].to_owned()),
            // One part may stand for several, as `central` does for `big-data`, if the rest lines up.
            _ => (from.len() - same_start - same_end == 1 && same_start + same_end > 0 && !middle.is_empty())
                .then(|| middle.join("-")),
        };
        Self { id: id.clone(), parts: (0..from.len()).map(counterpart).collect() }
    }

    /// What this cluster might write for `slot`, likeliest first.
    pub fn values(&self, slot: Slot) -> Vec<String> {
        match slot {
            Slot::Name(spelling) => vec![SPELLINGS[spelling](&self.id.name)],
            Slot::Part(index) => self.parts[index].iter().cloned().collect(),
            Slot::Env => self.id.env.spellings().map(str::to_owned).collect(),
            Slot::Namespace => vec![self.id.env.namespace.clone()],
        }
    }
}

pub struct NameMap<'a> {
    cache: &'a FleetCache<'a>,
    pub sibling: Cluster<'a>,
    pub target: MappedName,
    pub peers: Vec<(Cluster<'a>, MappedName)>,
    spellings: Vec<String>,
    /// Names that are one thing however many hyphens they hold: of apps, branches and namespaces.
    fixed: Names,
}

impl<'a> NameMap<'a> {
    pub fn new(cache: &'a FleetCache<'a>, sibling: Cluster<'a>, values: &Values, target: &ClusterId) -> Self {
        let name = &sibling.id().name;
        let spellings: Vec<_> = SPELLINGS
            .iter()
            .take(if is_distinctive(name) { SPELLINGS.len() } else { 1 })
            .map(|spell| spell(name))
            .collect();
        let envs = sibling.layout().envs.iter().flat_map(|env| [env.namespace.as_str(), &env.branch]);
        let fixed = envs
            .chain(values.entries.iter().map(|entry| entry.name.as_str()))
            .chain([target.name.as_str()])
            .filter(|name| is_distinctive(name));
        let fixed = Names::new(fixed.chain(spellings.iter().map(String::as_str)));
        let peers = peers::to_compare(sibling, target)
            .into_iter()
            .map(|cluster| (cluster, MappedName::new(name, cluster.id())))
            .collect();
        Self { cache, sibling, target: MappedName::new(name, target), peers, spellings, fixed }
    }

    pub fn crosses_envs(&self) -> bool {
        self.sibling.id().env != self.target.id.env
    }

    /// The whole names in `text`, of clusters and of the rest. Of two that overlap, the longer counts.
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

    /// Where `--replace` would change `token`: wherever it stands whole, except as a piece of a longer name.
    pub fn replaceable(&self, text: &str, token: &str) -> Vec<Range<usize>> {
        let names = std::cell::LazyCell::new(|| self.whole_names(text));
        let in_name = |span: &Range<usize>| {
            names.iter().any(|(name, _)| name != span && name.start <= span.start && span.end <= name.end)
        };
        // `10.0.0.1` is not in `110.0.0.1`, and `1.2` is not in `1.2.3`.
        let in_number = |span: &Range<usize>| {
            let dotted = |neighbour: Option<&str>| {
                neighbour.is_some_and(|digit| digit.chars().all(|c| c.is_ascii_digit()))
            };
            !token.contains(char::is_alphabetic)
                && (dotted(text[span.end..].strip_prefix('.').and_then(|after| after.get(..1)))
                    || dotted(
                        text[..span.start]
                            .strip_suffix('.')
                            .and_then(|before| before.get(before.len().checked_sub(1)?..)),
                    ))
        };
        text::find_whole(text, token).filter(|span| !in_name(span) && !in_number(span)).collect()
    }

    pub fn word<'t>(&self, text: &'t str) -> Word<'t> {
        let (id, whole) = (self.sibling.id(), self.whole_names(text));
        let of_whole = |name: &str| {
            self.spellings
                .iter()
                .position(|spelling| spelling == name)
                .map(Slot::Name)
                .or((name == id.env.namespace).then_some(Slot::Namespace))
        };
        let mut slots: Vec<_> =
            whole.iter().filter_map(|(span, name)| Some((span.clone(), of_whole(name)?))).collect();
        let own_parts = parts(&id.name);
        for run in text::runs(text, char::is_alphanumeric)
            .filter(|run| whole.iter().all(|(span, _)| !span.contains(&run.start)))
        {
            let piece = &text[run.clone()];
            let is_env = id.env.spellings().any(|spelling| spelling == piece);
            // A bare number is a count far more often than it is a part of the name.
            let part = own_parts
                .iter()
                .position(|part| *part == piece)
                .filter(|_| text.contains(char::is_alphabetic) && text.len() > 1);
            slots.extend(is_env.then_some(Slot::Env).or(part.map(Slot::Part)).map(|slot| (run, slot)));
        }
        slots.sort_by_key(|(span, _)| span.start);
        Word { text, slots }
    }

    /// Whether the new cluster would write something else for `slot`, if the slot followed the name.
    pub fn is_open(&self, word: &Word<'_>, (span, slot): &(Range<usize>, Slot)) -> bool {
        !self.target.values(*slot).iter().any(|value| *value == word.text[span.clone()])
    }

    /// For each slot, how many peers have the word with a value of their own there, and how many with the sibling's.
    pub fn vote(&self, word: &Word<'_>, has: impl Fn(usize, &str) -> bool) -> Vec<Votes> {
        const MOST_FORMS: usize = 200;
        let mut votes: Vec<Votes> = word.slots.iter().map(|_| Votes::default()).collect();
        for (index, (_, mapped)) in self.peers.iter().enumerate() {
            let written = |span: &Range<usize>| word.text[span.clone()].to_owned();
            let own: Vec<_> = word.slots.iter().map(|(_, slot)| mapped.values(*slot)).collect();
            let forms = word.slots.iter().zip(&own).fold(
                vec![Vec::new()],
                |forms: Vec<Vec<splice::Edit>>, ((span, _), own)| {
                    let options: indexmap::IndexSet<_> = own.iter().cloned().chain([written(span)]).collect();
                    let longer = forms.iter().flat_map(|form| {
                        options
                            .iter()
                            .map(move |option| [&form[..], &[(span.clone(), option.clone())]].concat())
                    });
                    longer.take(MOST_FORMS).collect()
                },
            );
            for form in forms.iter().filter(|form| has(index, &splice::plain(word.text, form))) {
                for (((span, value), own), votes) in form.iter().zip(&own).zip(&mut votes) {
                    if own.contains(&written(span)) || own.is_empty() {
                        continue;
                    }
                    *(if *value == written(span) { &mut votes.stays } else { &mut votes.follows }) += 1;
                    votes.stays_in_new_env |= *value == written(span) && mapped.id.env == self.target.id.env;
                    if mapped.id.env == self.target.id.env
                        && mapped.id.env.spellings().any(|spelling| spelling == value)
                    {
                        votes.env_spelling.get_or_insert_with(|| value.clone());
                    }
                }
            }
        }
        votes
    }

    /// Which slots of a path of the sibling's follow the cluster, going by the files that the peers have.
    pub fn map_path(&self, path: &str) -> MappedPath {
        let word = self.word(path);
        let needs_votes = word.slots.iter().any(|(_, slot)| !matches!(slot, Slot::Name(_)));
        let exists = |index: usize, candidate: &str| {
            self.peers[index].0.branch.files.find(candidate) != Found::Nothing
        };
        let votes = if needs_votes {
            self.vote(&word, exists)
        } else {
            word.slots.iter().map(|_| Votes::default()).collect()
        };
        let is_segment = |span: &Range<usize>| path.split('/').any(|segment| *segment == path[span.clone()]);
        let follows = |((span, slot), votes): &((Range<usize>, Slot), Votes)| match slot {
            Slot::Name(_) => true,
            Slot::Env => votes.follows > votes.stays || (votes.stays == 0 && is_segment(span)),
            Slot::Part(_) | Slot::Namespace => votes.follows > votes.stays,
        };
        let slots = word
            .slots
            .iter()
            .cloned()
            .zip(votes)
            .filter(follows)
            .map(|((span, slot), votes)| (span, slot, votes.env_spelling));
        MappedPath { path: path.to_owned(), slots: slots.collect() }
    }

    /// Where `mapped` has, or would have, the sibling's file.
    pub fn path_for(&self, mapped_path: &MappedPath, mapped: &MappedName) -> String {
        let value = |(span, slot, spelling): &(Range<usize>, Slot, Option<String>)| {
            let values = mapped.values(*slot);
            let kept = Some(&mapped_path.path[span.clone()])
                .into_iter()
                .chain(spelling.as_deref())
                .find(|known| values.iter().any(|value| value == known));
            Some((span.clone(), kept.map(str::to_owned).or_else(|| values.first().cloned())?))
        };
        let moved =
            splice::plain(&mapped_path.path, &mapped_path.slots.iter().filter_map(value).collect::<Vec<_>>());
        Layout::moved_between_folders(moved, self.sibling.id(), &mapped.id)
    }

    /// A peer's counterpart of a file of the sibling's.
    pub fn counterpart(&self, mapped_path: &MappedPath, peer: usize) -> Option<Arc<PeerFile>> {
        let (cluster, mapped) = &self.peers[peer];
        let path = if mapped_path.path == self.sibling.paths.values {
            cluster.paths.values.clone()
        } else {
            self.path_for(mapped_path, mapped)
        };
        self.cache.text(cluster.branch, &path)
    }

    pub fn counterparts(&self, mapped_path: &MappedPath) -> Vec<Option<Arc<PeerFile>>> {
        (0..self.peers.len()).map(|peer| self.counterpart(mapped_path, peer)).collect()
    }
}

/// A path of the sibling's, and the slots in it that follow the cluster.
pub struct MappedPath {
    pub path: String,
    slots: Vec<(Range<usize>, Slot, Option<String>)>,
}

/// `path` with one cluster's name, and its env where that is a folder, changed to another's.
pub fn moved(path: &str, from: &ClusterId, to: &ClusterId) -> String {
    let segment = |segment: &str| match segment == from.env.name && segment != from.name {
        true => to.env.name.clone(),
        false => splice::plain(
            segment,
            &text::find_whole(segment, &from.name)
                .take(1)
                .map(|span| (span, to.name.clone()))
                .collect::<Vec<_>>(),
        ),
    };
    path.split('/').map(segment).collect::<Vec<_>>().join("/")
}
