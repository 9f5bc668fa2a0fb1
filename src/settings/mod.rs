//! The folder `.incubate/`, laid over the built-in one that `templates/` holds.

pub mod catalog;
mod config;
mod layer;
mod loops;
mod question;
pub mod template;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use catalog::Catalog;
use config::Config;
pub use config::Level;
pub use layer::Layer;
pub use question::{Question, Questions};
use template::Templates;

use crate::error::{Error, Result};
use crate::forge::Forge;
use crate::layout::infer::Inference;
use crate::layout::{Layout, LayoutSource};
use crate::names;
use crate::repo_url::RepoUrl;
use crate::yaml::{Document, typed};

pub const FOLDER: &str = names::SETTINGS_FOLDER;
pub const CONFIG: &str = "config.yaml";

/// The settings that flags can give.
#[derive(Default)]
pub struct Flags {
    pub repo_url: Option<RepoUrl>,
}

pub struct Settings {
    pub layout: Layout,
    pub repo_url: Option<RepoUrl>,
    pub forge: Option<Forge>,
    pub default_apps: Vec<String>,
    pub variables: Questions,
    pub rule_levels: BTreeMap<String, Level>,
    pub team: Option<Layer>,
    /// The topmost config.yaml, for pointing at its lines.
    document: Document,
    templates: OnceLock<Result<Templates>>,
    catalog: OnceLock<Result<Catalog>>,
}

impl Settings {
    /// Merges the layers, once: the built-in one, then the team's, then the flags.
    pub fn load(team: Option<Layer>, flags: Flags) -> Result<Self> {
        let file = team
            .as_ref()
            .map(|team| team.document("config"))
            .transpose()?
            .flatten();
        let source = if team.is_some() {
            LayoutSource::Settings
        } else {
            LayoutSource::Convention
        };
        Self::merged(team, file, source, flags)
    }

    /// What was inferred takes the place of a team's settings.
    pub fn inferred(Inference { settings, rivals }: Inference, flags: Flags) -> Result<Self> {
        let file = Document::parse("the inferred settings", settings)?;
        Self::merged(None, Some(file), LayoutSource::Inferred { rivals }, flags)
    }

    /// The text of the settings, if they were inferred.
    pub fn inferred_text(&self) -> Option<&str> {
        matches!(self.layout.source, LayoutSource::Inferred { .. }).then_some(&self.document.text)
    }

    fn merged(
        team: Option<Layer>,
        team_file: Option<Document>,
        source: LayoutSource,
        flags: Flags,
    ) -> Result<Self> {
        let built_in_file = Layer::built_in()
            .document("config")?
            .expect("the built-in settings are embedded");
        let built_in = Config::read(&built_in_file)?;
        let of_team = team_file
            .as_ref()
            .map(Config::read)
            .transpose()?
            .unwrap_or_default();
        let of_flags = Config {
            repo_url: flags.repo_url,
            ..Config::default()
        };
        let merged = built_in
            .clone()
            .overridden_by(of_team)
            .overridden_by(of_flags);

        let document = team_file.unwrap_or(built_in_file);
        Ok(Self {
            layout: Layout::described(merged.layout, &built_in.layout, &document, source)?,
            repo_url: merged.repo_url,
            forge: merged.forge,
            default_apps: merged.default_apps.unwrap_or_default(),
            variables: merged.variables.unwrap_or_default(),
            rule_levels: merged.rules.unwrap_or_default(),
            team,
            document,
            templates: OnceLock::new(),
            catalog: OnceLock::new(),
        })
    }

    /// An error for the value at `keys` of config.yaml.
    pub fn fault_at(&self, keys: &[&str], message: String, hint: String) -> Error {
        typed::fault_at(&self.document, keys, message, hint)
    }

    pub fn templates(&self) -> Result<&Templates> {
        self.templates
            .get_or_init(|| Templates::load(self))
            .as_ref()
            .map_err(Error::clone)
    }

    pub fn catalog(&self) -> Result<&Catalog> {
        self.catalog
            .get_or_init(|| Catalog::load(self))
            .as_ref()
            .map_err(Error::clone)
    }
}
