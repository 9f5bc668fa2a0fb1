//! Text that goes into a file that exists, with no other byte changed. Many clusters' plans may
//! insert into one file, and still be joined.

use std::ops::Range;
use std::sync::Arc;

use crate::files::{File, Mode};
use crate::yaml::splice::{self, Edit};

#[derive(Clone)]
pub struct Insertions {
    base: Arc<str>,
    mode: Mode,
    /// In the order of the file.
    edits: Vec<Edit>,
}

impl Insertions {
    pub(super) fn new(base: &str, mode: Mode) -> Self {
        Self {
            base: base.into(),
            mode,
            edits: Vec::new(),
        }
    }

    /// Of two at one place, the earlier stays first.
    pub(super) fn extend(&mut self, edits: impl IntoIterator<Item = Edit>) {
        for edit in edits {
            let position = self
                .edits
                .partition_point(|(span, _)| span.start <= edit.0.start);
            self.edits.insert(position, edit);
        }
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.extend(other.edits.iter().cloned());
    }

    pub(super) fn file(&self) -> File {
        File {
            mode: self.mode,
            ..File::plain(splice::plain(&self.base, &self.edits))
        }
    }

    /// Where each inserted text is in the edited file.
    pub fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.edits.iter().scan(0, |inserted, (span, text)| {
            let start = span.start + *inserted;
            *inserted += text.len();
            Some(start..start + text.len())
        })
    }

    /// Takes over `edited`, which differs from the file only in the inserted text around `offset`.
    /// Returns whether there is such a text.
    pub fn revise(&mut self, offset: usize, edited: &str) -> bool {
        let length = self.base.len() + self.edits.iter().map(|(_, text)| text.len()).sum::<usize>();
        let Some((index, span)) = self
            .spans()
            .enumerate()
            .find(|(_, span)| span.contains(&offset))
        else {
            return false;
        };
        self.edits[index].1 = edited[span.start..edited.len() - (length - span.end)].to_owned();
        true
    }

    /// The line in `joined`, which has absorbed these, that was `line` here.
    pub(super) fn line_in(&self, joined: &Self, line: usize) -> usize {
        let lines_of = |text: &str| text.matches('\n').count();
        let first_line = |all: &Self, edit: &Edit| {
            let before = all.edits.iter().take_while(|other| *other != edit);
            1 + lines_of(&all.base[..edit.0.start])
                + before.map(|(_, text)| lines_of(text)).sum::<usize>()
        };
        let own = self
            .edits
            .iter()
            .rfind(|edit| first_line(self, edit) <= line);
        own.map_or(line, |edit| {
            line - first_line(self, edit) + first_line(joined, edit)
        })
    }
}
