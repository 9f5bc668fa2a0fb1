//! One settings folder: the built-in one, or a team's.

use std::sync::LazyLock;

use crate::error::{Error, Result};
use crate::files::{Files, Found};
use crate::path;
use crate::yaml::{Document, typed};

const OWN_ENTRIES: [&str; 4] = [CONFIG, "config.yml", "templates", "catalog"];

static BUILT_IN: LazyLock<Layer> = LazyLock::new(|| {
    static EMBEDDED: include_dir::Dir<'_> =
        include_dir::include_dir!("$CARGO_MANIFEST_DIR/templates");
    Layer {
        files: Files::embedded(&EMBEDDED),
        folder: String::new(),
        shown_as: "built-in".to_owned(),
    }
});

/// One settings folder.
#[derive(Clone)]
pub struct Layer {
    files: Files,
    folder: String,
    /// The folder's name in messages.
    shown_as: String,
}

impl Layer {
    pub fn built_in() -> &'static Self {
        &BUILT_IN
    }

    /// `None` if `folder` holds no settings.
    pub fn find(files: Files, folder: &str, shown_as: &str) -> Result<Option<Self>> {
        let has_settings = files
            .names(folder)?
            .iter()
            .any(|name| OWN_ENTRIES.contains(name));
        Ok(has_settings.then(|| Self {
            files,
            folder: folder.to_owned(),
            shown_as: shown_as.to_owned(),
        }))
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    /// The files that incubate reads, of all that the folder holds.
    pub fn own_files(&self) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for entry in OWN_ENTRIES {
            found.extend(
                self.files
                    .has_file(&path::join(&self.folder, entry))
                    .then(|| entry.to_owned()),
            );
            found.extend(
                self.below(entry)?
                    .iter()
                    .map(|file| path::join(entry, file)),
            );
        }
        Ok(found)
    }

    pub fn shown(&self, name: &str) -> String {
        path::join(&self.shown_as, name)
    }

    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let full = path::join(&self.folder, name);
        if self.files.find(&full) == Found::Outside {
            return Err(Error::refused(
                "unsafe-path",
                format!(
                    "{} is a link that leads out of the repository",
                    self.shown(name)
                ),
            )
            .hint("put the file itself there"));
        }
        self.files.read(&full)
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        Ok(self
            .read(name)?
            .map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
    }

    /// The files below `folder`, named from there.
    pub fn below(&self, folder: &str) -> Result<Vec<String>> {
        let full = path::join(&self.folder, folder);
        Ok(self
            .files
            .below(&full)?
            .iter()
            .map(|file| file[full.len() + 1..].to_owned())
            .collect())
    }

    /// Reads `STEM.yaml` or `STEM.yml`.
    pub(super) fn document(&self, stem: &str) -> Result<Option<Document>> {
        for name in [format!("{stem}.yaml"), format!("{stem}.yml")] {
            if let Some(bytes) = self.read(&name)? {
                return typed::parse(&self.shown(&name), &bytes).map(Some);
            }
        }
        Ok(None)
    }
}

pub const CONFIG: &str = "config.yaml";
