//! The text of a file, shared by all the places that point into it.

use std::any::Any;
use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

#[derive(Clone)]
pub struct SourceText(Arc<Inner>);

struct Inner {
    text: String,
    newlines: OnceLock<Vec<usize>>,
    derived: OnceLock<Arc<dyn Any + Send + Sync>>,
}

impl SourceText {
    /// The number, from 1, and the span of the line at `offset`. The span has no line break.
    pub fn line_at(&self, offset: usize) -> (usize, Range<usize>) {
        let find = || memchr::memchr_iter(b'\n', self.as_bytes()).collect();
        let newlines = self.0.newlines.get_or_init(find);
        let index = newlines.partition_point(|newline| *newline < offset);
        let start = index.checked_sub(1).map_or(0, |above| newlines[above] + 1);
        let line = &self[start..newlines.get(index).copied().unwrap_or(self.len())];
        let length = line.strip_suffix('\r').unwrap_or(line).len();
        (index + 1, start..start + length)
    }

    /// What `derive` gives for the text. The first result is kept, so that a thousand findings in one
    /// file cost one search for its secrets.
    pub fn derived<T: Send + Sync + 'static>(&self, derive: impl Fn(&str) -> T) -> Arc<T> {
        let kept = self.0.derived.get_or_init(|| Arc::new(derive(self)));
        Arc::downcast(kept.clone()).unwrap_or_else(|_| Arc::new(derive(self)))
    }
}

impl Default for SourceText {
    fn default() -> Self {
        String::new().into()
    }
}

impl Deref for SourceText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0.text
    }
}

impl From<String> for SourceText {
    fn from(text: String) -> Self {
        Self(Arc::new(Inner {
            text,
            newlines: OnceLock::new(),
            derived: OnceLock::new(),
        }))
    }
}

impl From<&str> for SourceText {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for SourceText {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<Cow<'_, str>> for SourceText {
    fn from(text: Cow<'_, str>) -> Self {
        text.into_owned().into()
    }
}

impl AsRef<[u8]> for SourceText {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl From<&Self> for SourceText {
    fn from(shared: &Self) -> Self {
        shared.clone()
    }
}

impl PartialEq for SourceText {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl Eq for SourceText {}

/// It shows no text, which may hold a secret.
impl fmt::Debug for SourceText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({} bytes)", self.len())
    }
}
