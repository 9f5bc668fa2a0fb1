//! A cluster's name in its spellings and parts, and the places in a word that may stand for one.

use std::ops::Range;

use super::peers::parts;
use crate::layout::{ClusterId, regions_in};

/// The ways in which one name is written: `eu-1`, `eu_1`, `EU-1`, `EU_1` and `eu1`.
pub(super) const SPELLINGS: [fn(&str) -> String; 5] = [
    str::to_owned,
    |name| name.replace(['-', '.'], "_"),
    str::to_uppercase,
    |name| name.replace(['-', '.'], "_").to_uppercase(),
    |name| name.replace(['-', '.'], ""),
];

/// What a piece of a word may stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NamePart {
    /// The sibling's whole name, in one of the spellings.
    Name(usize),
    Part(usize),
    /// The cloud region in the sibling's name. It is one thing, however many parts it has.
    Region,
    /// The same with its letter, where the name has a zone such as `eu-west-1a`.
    Zone,
    Env,
    Namespace,
}

/// A piece of a word that may follow the cluster.
#[derive(Clone)]
pub struct Slot {
    pub span: Range<usize>,
    pub part: NamePart,
}

pub struct Word<'t> {
    pub text: &'t str,
    pub slots: Vec<Slot>,
}

impl Word<'_> {
    pub fn written(&self, slot: &Slot) -> &str {
        &self.text[slot.span.clone()]
    }
}

/// A cluster, with its counterpart of each part of the sibling's name.
pub struct MappedName {
    pub id: ClusterId,
    parts: Vec<Option<String>>,
}

impl MappedName {
    pub(super) fn new(sibling: &str, id: &ClusterId) -> Self {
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
            _ if index < same_start || index >= from.len() - same_end => {
                Some(from[index].to_owned())
            }
            // One part may stand for several, as `central` does for `big-data`, if the rest lines
            // up.
            _ => (from.len() - same_start - same_end == 1
                && same_start + same_end > 0
                && !middle.is_empty())
            .then(|| middle.join("-")),
        };
        Self {
            id: id.clone(),
            parts: (0..from.len()).map(counterpart).collect(),
        }
    }

    /// What this cluster might write for `part`, likeliest first.
    pub fn values(&self, part: NamePart) -> Vec<String> {
        match part {
            NamePart::Name(spelling) => vec![SPELLINGS[spelling](&self.id.name)],
            NamePart::Part(index) => self.parts[index].iter().cloned().collect(),
            NamePart::Region => Vec::from_iter(region_of(&self.id.name).map(str::to_owned)),
            NamePart::Zone => Vec::from_iter(zone_of(&self.id.name).map(str::to_owned)),
            NamePart::Env => self.id.env.spellings().map(str::to_owned).collect(),
            NamePart::Namespace => vec![self.id.env.namespace.clone()],
        }
    }
}

pub(super) fn region_of(name: &str) -> Option<&str> {
    regions_in(name).next().map(|region| &name[region])
}

pub(super) fn zone_of(name: &str) -> Option<&str> {
    let region = regions_in(name).next()?;
    let letter = name[region.end..]
        .chars()
        .next()
        .filter(char::is_ascii_lowercase)?;
    Some(&name[region.start..region.end + letter.len_utf8()])
}
