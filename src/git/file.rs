//! A file as git stores it, and a change to one.

use std::sync::Arc;

use serde::Serialize;

use crate::path::RepoPath;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Plain,
    Executable,
    /// The bytes are the link's target.
    Link,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub bytes: Arc<[u8]>,
    pub mode: Mode,
}

impl File {
    pub fn plain(bytes: impl AsRef<[u8]>) -> Self {
        Self {
            bytes: bytes.as_ref().into(),
            mode: Mode::Plain,
        }
    }

    pub fn text(&self) -> Option<&str> {
        std::str::from_utf8(&self.bytes).ok()
    }
}

/// A file to write or, without content, to delete.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: RepoPath,
    pub file: Option<File>,
}

impl Change {
    #[cfg(test)]
    pub fn text(path: &str, text: &str) -> Self {
        Self {
            path: RepoPath::new(path).unwrap(),
            file: Some(File::plain(text)),
        }
    }
}

/// What a change does to one file.
#[derive(Serialize, Clone)]
pub struct FileChange {
    pub path: String,
    pub action: Action,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Delete,
}

impl FileChange {
    pub fn new(path: &str, action: Action) -> Self {
        Self {
            path: path.to_owned(),
            action,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Object {
    Tree,
    Blob(Mode),
    Submodule,
}

impl Object {
    pub(super) fn of_mode(mode: i32) -> Self {
        match mode {
            0o040_000 => Self::Tree,
            0o160_000 => Self::Submodule,
            0o120_000 => Self::Blob(Mode::Link),
            0o100_755 => Self::Blob(Mode::Executable),
            _ => Self::Blob(Mode::Plain),
        }
    }
}
