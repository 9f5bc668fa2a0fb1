//! A file that copied text went into, as it will be committed, and what is still open in it.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ops::Range;

use itertools::Itertools;

use super::passwords::{self, Password};
use super::value;
use crate::compare::leaves::{self, Leaf};
use crate::finding::{Place, ValueSlot};
use crate::plan::Insertions;
use crate::request::Inputs;
use crate::source_text::SourceText;
use crate::text;
use crate::yaml::Document;

pub struct WrittenFile<'t> {
    pub path: &'t str,
    pub text: SourceText,
    pub passwords: Vec<Password>,
    /// What `--value` has set, and what `--replace` has written or kept.
    answered: Vec<Range<usize>>,
    /// The parts of it that were copied, unless all of it was.
    inserted: Option<Vec<Range<usize>>>,
    /// In the order of the text, and the keys that mean several of them.
    leaves: OnceCell<(Vec<Leaf>, HashSet<String>)>,
}

impl<'t> WrittenFile<'t> {
    pub fn new(
        path: &'t str,
        text: &'t str,
        inputs: &Inputs,
        insertions: Option<&Insertions>,
    ) -> Self {
        let set = inputs
            .values_in(path)
            .filter_map(|(key, _)| value::span(&Document::parse(path, text).ok()?, key));
        let replaced = inputs
            .replacements(text)
            .flat_map(|(_, _, new)| text::find_whole(text, new).collect_vec());
        Self {
            path,
            text: text.into(),
            passwords: passwords::find(text),
            answered: set.chain(replaced).collect(),
            inserted: insertions.map(|inserted| inserted.spans().collect()),
            leaves: OnceCell::new(),
        }
    }

    pub fn is_copied(&self, span: &Range<usize>) -> bool {
        self.inserted
            .as_ref()
            .is_none_or(|spans| spans.iter().any(|outer| outer.contains(&span.start)))
    }

    pub fn is_answered(&self, span: &Range<usize>) -> bool {
        self.answered
            .iter()
            .any(|outer| outer.start <= span.start && span.end <= outer.end)
    }

    /// Whether the list may show what is at `span`, and still has to.
    pub fn is_open(&self, span: &Range<usize>) -> bool {
        let overlaps =
            |password: &Password| password.span.start < span.end && span.start < password.span.end;
        !self.is_answered(span) && !self.passwords.iter().any(overlaps)
    }

    pub fn place(&self, span: Range<usize>) -> Place {
        Place::within(self.path, &self.text, span)
    }

    fn leaves(&self) -> &(Vec<Leaf>, HashSet<String>) {
        self.leaves.get_or_init(|| {
            let leaves = leaves::opened(&self.text, "")
                .into_iter()
                .flatten()
                .sorted_by_key(|leaf| leaf.span().start)
                .collect_vec();
            let ambiguous = leaves
                .iter()
                .map(Leaf::key)
                .duplicates()
                .map(str::to_owned)
                .collect();
            (leaves, ambiguous)
        })
    }

    /// The value that `span` is a part of.
    pub fn leaf_at(&self, span: &Range<usize>) -> Option<&Leaf> {
        let (leaves, _) = self.leaves();
        leaves[..leaves.partition_point(|leaf| leaf.span().start <= span.start)]
            .last()
            .filter(|leaf| span.end <= leaf.span().end)
    }

    pub fn leaf_with_key(&self, key: &str) -> Option<&Leaf> {
        let mut scalars = self
            .leaves()
            .0
            .iter()
            .filter(|leaf| leaf.node.text().is_some());
        scalars.find(|leaf| leaf.key() == key || leaf.position.numbered == key)
    }

    /// How `--value` changes `span` and nothing else, if it can.
    pub fn slot(&self, span: &Range<usize>) -> Option<ValueSlot> {
        let leaf = self
            .leaf_at(span)
            .filter(|leaf| !leaf.holds_secret() && !leaf.value().contains('\n'))?;
        let [found] = text::find_whole(leaf.value(), &self.text[span.clone()]).collect_array()?;
        let is_settable = !self.leaves().1.contains(leaf.key()) && !leaf.key().contains('=');
        is_settable.then(|| ValueSlot {
            place: format!("{}:{}", self.path, leaf.key()),
            before: leaf.value()[..found.start].to_owned(),
            after: leaf.value()[found.end..].to_owned(),
        })
    }
}
