//! A file as it is written, with its aliases and merge keys left as they are. Comparing two outlines
//! proves what an edit has changed.

use std::collections::HashSet;
use std::ops::Range;

use granit_parser::{Event, ScalarStyle, StructureStyle};

use super::member::Kind;
use super::{Member, Refusal};
use crate::yaml::Node;
use crate::yaml::parse::{byte_range, events};
use crate::yaml::scalar::{self, Style, Type};

/// The nodes in the order of the text. The first stands for the file, and holds its documents.
pub(super) struct Outline<'t> {
    text: &'t str,
    nodes: Vec<Written>,
    is_whole: bool,
}

struct Written {
    what: What,
    depth: usize,
    span: Range<usize>,
    parent: usize,
    /// The index after the last node below it.
    end: usize,
    /// That of the members of a list or map.
    style: Style,
    /// The parser's number for the anchor that it defines, or that an alias refers to. 0 is none.
    anchor: usize,
}

#[derive(PartialEq, Eq)]
enum What {
    File,
    List,
    Map,
    Null,
    Text(String),
    /// A number or a boolean, as it is spelt.
    Other(String),
    Alias(String),
}

/// A member with all that an edit needs to know of its surroundings.
pub(super) struct Located {
    pub member: Member,
    pub previous: Option<Member>,
    pub next: Option<Member>,
    /// The index of its list or map.
    pub holder: usize,
    /// Where that is written, and the key that it stands under.
    pub holder_span: Range<usize>,
    pub key: Option<Range<usize>>,
    /// The indexes of its own nodes.
    pub nodes: Range<usize>,
    /// Its scalars that no other member of the holder has, and the reverse.
    pub own_words: Vec<String>,
    pub others_words: Vec<String>,
    /// Every member of the holder.
    pub all: Vec<Member>,
}

impl PartialEq for Outline<'_> {
    fn eq(&self, other: &Self) -> bool {
        are_alike(&self.nodes, &other.nodes)
    }
}

/// Whether two runs of nodes have the same content and shape, at whatever depth they start.
fn are_alike(one: &[Written], other: &[Written]) -> bool {
    let [ours, theirs] = [one, other].map(|nodes| nodes.first().map_or(0, |first| first.depth));
    one.len() == other.len()
        && one
            .iter()
            .zip(other)
            .all(|(one, other)| one.what == other.what && one.depth + theirs == other.depth + ours)
}

impl<'t> Outline<'t> {
    pub fn of(text: &'t str) -> Self {
        let mut outline = Self {
            text,
            nodes: Vec::new(),
            is_whole: true,
        };
        let mut open = vec![0];
        outline.push(&[], What::File, 0..text.len(), 0);
        for event in events(text) {
            let Ok((event, span)) = event else {
                outline.is_whole = false;
                break;
            };
            outline.take(event, byte_range(&span), &mut open);
        }
        outline.nodes[0].end = outline.nodes.len();
        outline
    }

    fn take(&mut self, event: Event<'_>, span: Range<usize>, open: &mut Vec<usize>) {
        let is_list = matches!(event, Event::SequenceStart { .. });
        match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let is_plain = matches!(style, ScalarStyle::Plain { .. }) && tag.is_none();
                if matches!(style, ScalarStyle::Plain { implicit: true, .. }) {
                    // An empty document is none, since every reader passes over it.
                    let end = self.nodes.last().map_or(0, |before| before.span.end);
                    if open.len() > 1 {
                        self.push(open, What::Null, end..end, anchor_id);
                    }
                    return;
                }
                let what = match scalar::resolve(&value) {
                    Type::Null if is_plain => What::Null,
                    Type::Boolean(_) | Type::Number(_) if is_plain => What::Other(value.into()),
                    _ => What::Text(value.into()),
                };
                self.push(open, what, span, anchor_id);
            }
            Event::Alias { anchor_id, .. } => {
                let name = self.text[span.clone()].to_owned();
                self.push(open, What::Alias(name), span, anchor_id);
            }
            Event::SequenceStart {
                style, anchor_id, ..
            }
            | Event::MappingStart {
                style, anchor_id, ..
            } => {
                let what = if is_list { What::List } else { What::Map };
                let index = self.push(open, what, span.start..span.start, anchor_id);
                if matches!(style, StructureStyle::Flow) {
                    self.nodes[index].style = Style::Flow;
                }
                open.push(index);
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let (Some(index), end) = (open.pop(), self.nodes.len()) else {
                    return;
                };
                self.nodes[index].end = end;
                let last = self.children(index).last().unwrap_or(index);
                self.nodes[index].span.end = if self.nodes[index].style == Style::Flow {
                    span.start + span.len().min(1)
                } else {
                    self.nodes[last].span.end.max(self.nodes[index].span.start)
                };
            }
            _ => {}
        }
    }

    fn push(&mut self, open: &[usize], what: What, span: Range<usize>, anchor: usize) -> usize {
        let index = self.nodes.len();
        self.nodes.push(Written {
            what,
            depth: open.len(),
            span,
            parent: open.last().copied().unwrap_or(0),
            end: index + 1,
            style: Style::Block,
            anchor,
        });
        index
    }

    fn children(&self, holder: usize) -> impl Iterator<Item = usize> {
        let end = self.nodes[holder].end;
        let within = move |index: usize| (index < end).then_some(index);
        std::iter::successors(within(holder + 1), move |child| {
            within(self.nodes[*child].end)
        })
    }

    fn kind_in(&self, holder: usize) -> Kind {
        match self.nodes[holder].what {
            What::File => Kind::Document,
            What::Map => Kind::Pair,
            _ => Kind::Item,
        }
    }

    /// The first and the last top node of each member: a pair's key and value, or an item twice.
    fn members(&self, holder: usize) -> Vec<(usize, usize)> {
        let children: Vec<_> = self.children(holder).collect();
        let width = 1 + usize::from(self.kind_in(holder) == Kind::Pair);
        let members = children.chunks_exact(width);
        members.map(|nodes| (nodes[0], nodes[width - 1])).collect()
    }

    fn located(&self, holder: usize, members: &[(usize, usize)], position: usize) -> Located {
        let member = |&(first, last): &(usize, usize)| {
            let span = self.nodes[first].span.start..self.nodes[last].span.end;
            Member::at(
                self.text,
                self.kind_in(holder),
                span,
                self.nodes[holder].style,
            )
        };
        let (first, last) = members[position];
        let (nodes, all) = (first..self.nodes[last].end, holder..self.nodes[holder].end);
        let word = |index: usize| match &self.nodes[index].what {
            What::Text(word) => Some(word),
            _ => None,
        };
        let others: HashSet<_> = all
            .filter(|index| !nodes.contains(index))
            .filter_map(word)
            .collect();
        let own: HashSet<_> = nodes.clone().filter_map(word).collect();
        let parent = self.nodes[holder].parent;
        Located {
            member: member(&members[position]),
            previous: members[..position].last().map(member),
            next: members.get(position + 1).map(member),
            holder,
            holder_span: self.nodes[holder].span.clone(),
            key: (holder > 0 && self.kind_in(parent) == Kind::Pair)
                .then(|| self.nodes[holder - 1].span.clone()),
            own_words: own
                .difference(&others)
                .map(|word| (*word).clone())
                .collect(),
            others_words: others
                .difference(&own)
                .map(|word| (*word).clone())
                .collect(),
            all: members.iter().map(member).collect(),
            nodes,
        }
    }

    pub fn locate(&self, member: &Member) -> Result<Located, Refusal> {
        let starts_there = |index: &usize| {
            let node = &self.nodes[*index];
            node.span.start == member.start && self.kind_in(node.parent) == member.kind
        };
        let mut candidates = (1..self.nodes.len()).filter(starts_there);
        let found = candidates.find_map(|first| {
            let holder = self.nodes[first].parent;
            let members = self.members(holder);
            let position = members.iter().position(|(own, _)| *own == first)?;
            Some(self.located(holder, &members, position))
        });
        found.ok_or(Refusal::WrittenElsewhere)
    }

    pub fn last_in(&self, holder: usize) -> Option<Located> {
        let members = self.members(holder);
        Some(self.located(holder, &members, members.len().checked_sub(1)?))
    }

    /// The index of the list or map `node`.
    pub fn holder_at(&self, node: &Node) -> Result<usize, Refusal> {
        let what = if node.is_list() {
            What::List
        } else {
            What::Map
        };
        let mut nodes = self.nodes.iter();
        nodes
            .position(|own| own.what == what && own.span.start == node.span().start)
            .ok_or(Refusal::WrittenElsewhere)
    }

    /// The index of the list, map or null under `key`.
    pub fn value_of(&self, key: &Node) -> Result<usize, Refusal> {
        let is_key = |own: &Written| own.span == key.span() && !matches!(own.what, What::Map);
        let value = self.nodes.iter().position(is_key).map(|key| key + 1);
        match value.and_then(|value| Some((value, &self.nodes.get(value)?.what))) {
            Some((value, What::List | What::Map | What::Null)) => Ok(value),
            Some((_, What::Alias(_))) => Err(Refusal::WrittenElsewhere),
            _ => Err(Refusal::Unintended),
        }
    }

    pub fn is_in_flow(&self, index: usize) -> bool {
        self.nodes[self.nodes[index].parent].style == Style::Flow
    }

    fn anchors_in(&self, nodes: Range<usize>) -> impl Iterator<Item = usize> {
        let defining = self.nodes[nodes].iter();
        defining
            .filter(|node| node.anchor != 0 && !matches!(node.what, What::Alias(_)))
            .map(|node| node.anchor)
    }

    pub fn defines_anchor(&self, located: &Located) -> bool {
        self.anchors_in(located.nodes.clone()).next().is_some()
    }

    /// An alias after `nodes` that refers to one of them would change its meaning as they come or go.
    pub fn require_no_alias_into(&self, nodes: Range<usize>) -> Result<(), Refusal> {
        let anchors: HashSet<_> = self.anchors_in(nodes.clone()).collect();
        let mut later = self.nodes[nodes.end..].iter();
        if later.any(|node| anchors.contains(&node.anchor)) {
            return Err(Refusal::AnchorInUse);
        }
        Ok(())
    }

    /// Requires that `edited` is this outline without `located`, and otherwise the same.
    pub fn require_lost(&self, edited: &Outline<'_>, located: &Located) -> Result<(), Refusal> {
        self.require_one_more_than(edited, located.holder, located.nodes.clone())
    }

    /// Requires that `edited` is this outline with one more member in `holder`, whose first node is
    /// at `index`, and otherwise the same. `alone` is that member as a file of its own.
    pub fn require_gained(
        &self,
        edited: &Outline<'_>,
        holder: usize,
        index: usize,
        alone: &str,
    ) -> Result<(), Refusal> {
        let nodes = index..index + edited.nodes.len().saturating_sub(self.nodes.len());
        edited.require_one_more_than(self, holder, nodes.clone())?;
        edited.require_no_alias_into(nodes.clone())?;
        // With an alias to the rest of the file, it does not parse alone. In flow style, an alias of
        // its own is written out.
        let meant = Outline::of(alone);
        let is_comparable =
            meant.is_whole && meant.anchors_in(0..meant.nodes.len()).next().is_none();
        let wrappers = if holder == 0 { 1 } else { 2 };
        let meant = meant.nodes.get(wrappers..).unwrap_or_default();
        if is_comparable && !are_alike(meant, &edited.nodes[nodes]) {
            return Err(Refusal::Unintended);
        }
        Ok(())
    }

    fn require_one_more_than(
        &self,
        shorter: &Outline<'_>,
        holder: usize,
        nodes: Range<usize>,
    ) -> Result<(), Refusal> {
        if self.nodes.len() != shorter.nodes.len() + nodes.len() || holder >= shorter.nodes.len() {
            return Err(Refusal::Unintended);
        }
        let members = self.members(holder);
        let is_member = |(first, last): &(usize, usize)| (*first..self.nodes[*last].end) == nodes;
        let rest = self.nodes[..nodes.start]
            .iter()
            .chain(&self.nodes[nodes.end..]);
        let is_same = |(index, (one, other)): (usize, (&Written, &Written))| {
            // Without its only member, the holder may be null.
            let is_emptied = index == holder && other.what == What::Null;
            one.depth == other.depth && (one.what == other.what || is_emptied)
        };
        if members.iter().any(is_member) && rest.zip(&shorter.nodes).enumerate().all(is_same) {
            return Ok(());
        }
        Err(Refusal::Unintended)
    }
}
