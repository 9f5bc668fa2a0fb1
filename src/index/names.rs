//! Finds cluster names in text: whole, and longest first, so `eu-cm` is not found in `eu-cm-dev`.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashSet;

#[derive(Clone, Default)]
pub struct Names {
    all: HashSet<String>,
    lengths: BTreeSet<usize>,
    /// Whether a name starts with a sign, as the skeleton `_template` does.
    may_start_with_sign: bool,
}

/// Whether a name is unlikely to be an ordinary word or a number: `eu-1` is, `base` is not.
pub fn is_distinctive(name: &str) -> bool {
    name.len() >= 4 && name.contains(char::is_alphabetic) && !name.chars().all(char::is_alphabetic)
}

impl Names {
    pub fn new<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut all = Self::default();
        names.into_iter().for_each(|name| all.add(name));
        all
    }

    pub fn add(&mut self, name: &str) {
        if !name.is_empty() {
            self.lengths.insert(name.len());
            self.may_start_with_sign |= !name.starts_with(|c: char| c.is_ascii_alphanumeric());
            self.all.insert(name.to_owned());
        }
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.all.contains(name)
    }

    pub fn find<'t>(&self, text: &'t str) -> impl Iterator<Item = (Range<usize>, &'t str)> {
        let bytes = text.as_bytes();
        let in_word = move |index: usize| bytes.get(index).is_some_and(u8::is_ascii_alphanumeric);
        let last_start = text
            .len()
            .checked_sub(self.lengths.first().copied().unwrap_or(usize::MAX));
        let mut position = 0;
        std::iter::from_fn(move || {
            let mut starts = (position..=last_start?).filter(|&start| {
                (self.may_start_with_sign || in_word(start)) && (start == 0 || !in_word(start - 1))
            });
            let found = starts.find_map(|start| {
                let mut spans = self
                    .lengths
                    .iter()
                    .rev()
                    .map(|length| start..start + length)
                    .filter(|span| !in_word(span.end));
                spans.find(|span| {
                    text.get(span.clone())
                        .is_some_and(|name| self.contains(name))
                })
            })?;
            position = found.end;
            Some((found.clone(), &text[found]))
        })
    }

    pub fn first(&self, text: &str, name: &str) -> Option<Range<usize>> {
        self.find(text)
            .find(|(_, found)| *found == name)
            .map(|(span, _)| span)
    }

    pub fn mentions(&self, text: &str, name: &str) -> bool {
        text.contains(name) && self.first(text, name).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_whole_name_wins() {
        let names = Names::new(["eu-cm", "eu-cm-dev", "base"]);
        let found: Vec<_> = names
            .find("eu-cm-dev eu-cm-devices database gke_p_z_base é")
            .map(|(_, name)| name)
            .collect();
        assert_eq!(found, ["eu-cm-dev", "eu-cm", "base"]);
    }
}
