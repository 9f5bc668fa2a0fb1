//! The text and the YAML of each file of one tree.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::error::Result;
use crate::files::{Change, Files};
use crate::git::Oid;
use crate::memo::{Lazy, Memo};
use crate::source_text::SourceText;
use crate::text;
use crate::yaml::{self, Document, Unreadable};

/// People maintain no larger file by hand, so a search for a name passes over it.
const MOST_SEARCHED_BYTES: usize = 256 << 10;

/// A tree of files that remembers what was read of it. A clone shares that.
#[derive(Clone)]
pub struct Index {
    pub files: Files,
    /// Trees that were made from one another share this.
    stored: Arc<Memo<Oid, Arc<Blob>>>,
    /// The files that git does not have yet: those of a work tree or a plan.
    unstored: Arc<Memo<String, Arc<Blob>>>,
    paths: Arc<Lazy<Result<Vec<String>>>>,
}

struct Blob {
    text: Result<SourceText, Unread>,
    document: OnceLock<Option<Document>>,
}

/// Why a file cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    /// It is missing, in a submodule or in Git LFS, or a partial clone has not fetched it.
    NotAtHand,
    TooLarge,
    /// Such as an image, or a file that git-crypt has encrypted.
    NotText,
    /// It has text, but what it refers to takes more than its words to tell.
    Unparsable,
}

impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotAtHand => "it is not fetched",
            Self::TooLarge => "it is too large to read",
            Self::NotText => "it is encrypted, or is no text",
            Self::Unparsable => "it does not parse",
        })
    }
}

impl Index {
    pub fn new(files: Files) -> Self {
        Self {
            files,
            stored: Arc::default(),
            unstored: Arc::default(),
            paths: Arc::default(),
        }
    }

    /// The index of another tree, which reads no blob again that this one has read.
    pub fn of_related(&self, files: Files) -> Self {
        Self {
            stored: self.stored.clone(),
            ..Self::new(files)
        }
    }

    pub fn with(&self, changes: &[Change]) -> Result<Self> {
        Ok(self.of_related(self.files.with(changes)?))
    }

    /// Every file and link, in order.
    pub fn paths(&self) -> Result<&[String]> {
        let listed = self.paths.get(|| self.files.walk_in_parallel(|_| true));
        listed.as_deref().map_err(Clone::clone)
    }

    fn blob(&self, path: &str) -> Arc<Blob> {
        let read = || {
            Arc::new(Blob {
                text: self.read_up_to(path, yaml::MAX_BYTES),
                document: OnceLock::new(),
            })
        };
        match self.files.stored_id(path) {
            Some(id) => self.stored.get(id, read),
            None => self.unstored.get(path.to_owned(), read),
        }
    }

    /// The text of a file, which is not kept. This suits a single pass over a whole fleet.
    pub fn read_up_to(&self, path: &str, most: usize) -> Result<SourceText, Unread> {
        let Some(bytes) = self.files.at_hand(path, most) else {
            return Err(match self.files.size(path) {
                Some(size) if size > most => Unread::TooLarge,
                _ => Unread::NotAtHand,
            });
        };
        let bytes = text::to_utf8(bytes);
        if bytes.starts_with(b"\0") {
            return Err(Unread::NotText);
        }
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    pub fn try_text(&self, path: &str) -> Result<SourceText, Unread> {
        self.blob(path).text.clone()
    }

    /// The text of a file, or an empty one if it cannot be read. A proof must use `try_text`.
    pub fn text(&self, path: &str) -> SourceText {
        self.try_text(path).unwrap_or_default()
    }

    /// The text of a file that has `word`, and that is small enough to be written by hand.
    pub fn text_with(&self, path: &str, word: &str) -> Option<SourceText> {
        let text = self.try_text(path).ok()?;
        let is_found = text.len() <= MOST_SEARCHED_BYTES && text.contains(word);
        (is_found && !text.contains('\0')).then_some(text)
    }

    /// The YAML of a file, if it can be read and parses.
    pub fn document(&self, path: &str) -> Option<Document> {
        let blob = self.blob(path);
        let parse = || Document::parse("", blob.text.clone().ok()?).ok();
        Some(Document {
            path: path.to_owned(),
            ..blob.document.get_or_init(parse).clone()?
        })
    }

    /// Like `document`, for a file that has one of `words`. Any other is not parsed.
    pub fn document_with(&self, path: &str, words: &[&str]) -> Option<Document> {
        let text = self.text(path);
        words.iter().find(|word| text.contains(**word))?;
        self.document(path)
    }

    /// The YAML of a file, or why it is none. It is `None` if there is no such file.
    pub fn parse(&self, path: &str) -> Result<Option<Result<Document, Unreadable>>> {
        let size = self.files.size(path).unwrap_or_default();
        if let Err(too_large) = Unreadable::check_size(path, size) {
            return Ok(Some(Err(too_large)));
        }
        let bytes = self.files.read(path)?;
        Ok(bytes.map(|bytes| Document::from_bytes(path, bytes)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_is_seen_only_in_the_tree_that_has_it() {
        let before = Index::new(Files::of_texts([
            ("a.yaml", "n: 1\n"),
            ("b.yaml", "n: 2\n"),
        ]));
        let number = |index: &Index, file| {
            let document = index.document(file).unwrap();
            assert_eq!(document.path, file);
            document.root().unwrap().text_at("n").unwrap().to_owned()
        };
        assert_eq!(number(&before, "a.yaml"), "1");
        let after = before.with(&[Change::text("a.yaml", "n: 3\n")]).unwrap();
        assert_eq!(number(&after, "a.yaml"), "3");
        assert_eq!(number(&after, "b.yaml"), "2");
        assert_eq!(number(&before, "a.yaml"), "1");
    }

    #[test]
    fn a_file_without_text_says_why() {
        let large = "#".repeat(yaml::MAX_BYTES + 1);
        let index = Index::new(Files::of_texts([
            ("sealed", "\0GITCRYPT\0…"),
            ("large", &large),
        ]));
        assert_eq!(index.try_text("sealed"), Err(Unread::NotText));
        assert_eq!(index.try_text("large"), Err(Unread::TooLarge));
        assert_eq!(index.try_text("missing"), Err(Unread::NotAtHand));
    }
}
