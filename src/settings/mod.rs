//! The folder `.incubate/`, laid over the built-in one that `templates/` holds.

pub mod catalog;
mod config;
mod question;
pub mod template;

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use catalog::Catalog;
pub use config::{Forge, Form, Level};
pub use question::{Question, Questions};
use template::Templates;

use crate::error::{Error, Result};
use crate::files::Files;
use crate::layout::Layout;
use crate::path;
use crate::repo_url::RepoUrl;
use crate::yaml::typed;

pub const FOLDER: &str = ".incubate";
pub const CONFIG: &str = "config.yaml";
const OWN_ENTRIES: [&str; 4] = [CONFIG, "config.yml", "templates", "catalog"];

static BUILT_IN: LazyLock<Layer> = LazyLock::new(|| {
    static EMBEDDED: include_dir::Dir<'_> = include_dir::include_dir!("$CARGO_MANIFEST_DIR/templates");
    Layer { files: Files::embedded(&EMBEDDED), folder: String::new(), shown_as: "built-in".to_owned() }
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
        let has_settings = files.names(folder)?.iter().any(|name| OWN_ENTRIES.contains(name));
        Ok(has_settings.then(|| Self { files, folder: folder.to_owned(), shown_as: shown_as.to_owned() }))
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    /// The files that incubate reads, of all that the folder holds.
    pub fn own_files(&self) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for entry in OWN_ENTRIES {
            found.extend(self.files.has_file(&path::join(&self.folder, entry)).then(|| entry.to_owned()));
            found.extend(self.below(entry)?.iter().map(|file| path::join(entry, file)));
        }
        Ok(found)
    }

    pub fn shown(&self, name: &str) -> String {
        path::join(&self.shown_as, name)
    }

    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let full = path::join(&self.folder, name);
        if self.files.find(&full) == crate::files::Found::Outside {
            return Err(Error::refused(
                "unsafe-path",
                format!("{} is a link that leads out of the repository", self.shown(name)),
            )
            .hint("put the file itself there"));
        }
        self.files.read(&full)
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        Ok(self.read(name)?.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
    }

    /// The files below `folder`, named from there.
    pub fn below(&self, folder: &str) -> Result<Vec<String>> {
        let full = path::join(&self.folder, folder);
        Ok(self.files.below(&full)?.iter().map(|file| file[full.len() + 1..].to_owned()).collect())
    }

    /// Reads `STEM.yaml` or `STEM.yml`.
    fn document(&self, stem: &str) -> Result<Option<crate::yaml::Document>> {
        for name in [format!("{stem}.yaml"), format!("{stem}.yml")] {
            if let Some(bytes) = self.read(&name)? {
                return typed::parse(&self.shown(&name), &bytes).map(Some);
            }
        }
        Ok(None)
    }
}

pub struct Settings {
    pub layout: Layout,
    pub repo_url: Option<RepoUrl>,
    pub forge: Option<Forge>,
    pub default_apps: Vec<String>,
    pub variables: Questions,
    pub rule_levels: BTreeMap<String, Level>,
    pub team: Option<Layer>,
    templates: OnceLock<Result<Templates>>,
    catalog: OnceLock<Result<Catalog>>,
}

impl Settings {
    pub fn load(team: Option<Layer>) -> Result<Self> {
        let built_in = Layer::built_in().document("config")?;
        let own = team.as_ref().map(|team| team.document("config")).transpose()?.flatten();
        let documents: Vec<_> = built_in.into_iter().chain(own).collect();
        config::lay(&documents, team)
    }

    pub fn templates(&self) -> Result<&Templates> {
        self.templates.get_or_init(|| Templates::load(self)).as_ref().map_err(Error::clone)
    }

    pub fn catalog(&self) -> Result<&Catalog> {
        self.catalog.get_or_init(|| Catalog::load(self)).as_ref().map_err(Error::clone)
    }
}
