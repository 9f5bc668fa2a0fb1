//! The edits that turn a sibling's text into the new cluster's, and what could not be decided.

use std::collections::BTreeMap;

use crate::path;
use crate::rules::Rule;
use crate::yaml::splice::{self, Edit};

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
    /// The words that were renamed although no other cluster bears that out, as they were and as they are.
    pub guesses: Vec<[String; 2]>,
    /// They come before `edits`, unless the user keeps or replaces the value.
    pub claims: Vec<Claim>,
}

/// A value that two clusters cannot both have, with what takes its place: a marker, or a derived value.
#[derive(Clone)]
pub struct Claim {
    pub old: String,
    pub edit: Edit,
}

impl Renaming {
    /// `text` with the edits made. In YAML, what is put in stays a string.
    pub fn apply(&self, file: &str, text: &str) -> String {
        let mut edits: BTreeMap<usize, &Edit> = BTreeMap::new();
        for edit @ (span, _) in &self.edits {
            if edits
                .range(..span.end)
                .next_back()
                .is_none_or(|(_, (before, _))| before.end <= span.start)
            {
                edits.insert(span.start, edit);
            }
        }
        // An edit that keeps its text has done its job by now, which is to keep others away.
        let changing = edits
            .into_values()
            .filter(|(span, new)| text[span.clone()] != *new);
        let edits: Vec<_> = changing.cloned().collect();
        if path::without_yaml(file).is_some() {
            splice::yaml(text, &edits)
        } else {
            splice::plain(text, &edits)
        }
    }
}
