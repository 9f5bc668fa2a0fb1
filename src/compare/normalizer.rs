//! Replaces a cluster's own names in a text, so that two clusters' texts can be compared. For the
//! cluster `eu-1`, `logs.eu-1.example.com` becomes `logs.{cluster}.example.com`.

use std::collections::HashMap;

use itertools::Itertools;

use super::mapped_name::SPELLINGS;
use super::peers::parts;
use crate::index::{Names, is_distinctive};
use crate::layout::ClusterId;
use crate::yaml::splice;

pub struct Normalizer {
    name: Names,
    /// The name, and each word that stands for the env or for a part of the name.
    all: Names,
    marks: Vec<(String, String)>,
}

/// One text as it is, without the name, and without the env and the name's parts too.
#[derive(Clone)]
pub struct Normalized([String; 3]);

impl Normalizer {
    pub fn of(id: &ClusterId) -> Self {
        let spellings = SPELLINGS
            .iter()
            .take(if is_distinctive(&id.name) {
                SPELLINGS.len()
            } else {
                1
            })
            .map(|spell| spell(&id.name))
            .collect_vec();
        let mut marks = spellings
            .iter()
            .map(|name| (name.clone(), "{cluster}".to_owned()))
            .collect_vec();
        let of_env = id.env.spellings().map(|env| (env, "{env}")).chain([
            (&*id.env.namespace, "{namespace}"),
            (&id.env.branch, "{branch}"),
        ]);
        marks.extend(of_env.map(|(word, mark)| (word.to_owned(), mark.to_owned())));
        let words = parts(&id.name)
            .into_iter()
            .enumerate()
            .filter(|(_, part)| part.len() > 1 && part.contains(char::is_alphabetic));
        marks.extend(words.map(|(index, part)| (part.to_owned(), format!("{{{index}}}"))));
        Self {
            name: Names::new(spellings.iter().map(String::as_str)),
            all: Names::new(marks.iter().map(|(word, _)| word.as_str())),
            marks,
        }
    }

    fn without(&self, words: &Names, text: &str) -> String {
        let mark = |word: &str| {
            Some(
                self.marks
                    .iter()
                    .find(|(known, _)| known == word)?
                    .1
                    .clone(),
            )
        };
        splice::plain(
            text,
            &words
                .find(text)
                .filter_map(|(span, word)| Some((span, mark(word)?)))
                .collect_vec(),
        )
    }

    pub fn without_name(&self, text: &str) -> String {
        self.without(&self.name, text)
    }

    pub fn normalized(&self, text: &str) -> Normalized {
        Normalized([
            text.to_owned(),
            self.without_name(text),
            self.without(&self.all, text),
        ])
    }
}

impl Normalized {
    /// Text in which nothing follows a cluster's name.
    pub fn exactly(text: String) -> Self {
        Self([text.clone(), text.clone(), text])
    }

    /// Whether the two say the same, each of its own cluster.
    pub fn is_like(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|(one, other)| one == other)
    }
}

/// Texts, of which those that are alike count as one.
#[derive(Default)]
pub struct NormalizedSet {
    /// For each form, the group of each text.
    groups: [HashMap<String, usize>; 3],
    count: usize,
}

impl NormalizedSet {
    fn find(&self, text: &Normalized) -> Option<usize> {
        self.groups
            .iter()
            .zip(&text.0)
            .find_map(|(known, form)| known.get(form).copied())
    }

    pub fn contains(&self, text: &Normalized) -> bool {
        self.find(text).is_some()
    }

    /// Adds `text`, and returns a number that it shares with those like it.
    pub fn group_of(&mut self, text: Normalized) -> usize {
        let group = self.find(&text).unwrap_or(self.count);
        self.count = self.count.max(group + 1);
        for (known, form) in self.groups.iter_mut().zip(text.0) {
            known.entry(form).or_insert(group);
        }
        group
    }

    /// Returns whether it is new.
    pub fn insert(&mut self, text: Normalized) -> bool {
        let known = self.count;
        self.group_of(text) == known
    }
}
