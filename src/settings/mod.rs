//! The folder `.incubate/`, laid over the built-in one that `templates/` holds.

pub mod catalog;
mod config;
mod facts;
mod layer;
mod loops;
mod moves;
mod question;
pub mod template;

pub use layer::CONFIG;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use catalog::Catalog;
use config::Config;
use template::Templates;

use crate::error::{Error, Result};
use crate::forge::Forge;
use crate::layout::infer::Inference;
use crate::layout::{self, Doubt, Layout, LayoutSource};
use crate::names;
use crate::repo_url::RepoUrl;
use crate::yaml::{Document, Node, typed};

pub use config::Level;
pub use layer::Layer;
pub use question::{Question, Questions};

pub const FOLDER: &str = names::SETTINGS_FOLDER;

/// The settings that flags can give.
#[derive(Default)]
pub struct Flags {
    pub repo_url: Option<RepoUrl>,
}

pub struct Settings {
    pub layout: Arc<Layout>,
    pub repo_url: Option<RepoUrl>,
    pub forge: Option<Forge>,
    pub default_apps: Vec<String>,
    pub variables: Questions,
    pub facts: facts::NamedFacts,
    pub kept: BTreeSet<String>,
    pub rule_levels: BTreeMap<String, Level>,
    pub team: Option<Layer>,
    /// The topmost config.yaml, for pointing at its lines.
    document: Document,
    sources: Sources,
    templates: OnceLock<Result<Templates>>,
    catalog: OnceLock<Result<Catalog>>,
}

/// What lies over the built-in settings, apart from the flags.
#[derive(Clone, Default)]
struct Sources {
    team_file: Option<Document>,
    /// The text of `team_file` as it is stored, if this run has added to it.
    unedited: Option<String>,
    /// The layout as a config.yaml, if it was inferred.
    inferred: Option<Document>,
    doubt: Option<Doubt>,
    skeleton: Option<String>,
}

impl Settings {
    /// Merges the layers, once: the built-in one, then the team's, then the flags.
    pub fn load(team: Option<Layer>, flags: Flags) -> Result<Self> {
        let team_file = team.as_ref().map(|team| team.document("config"));
        let sources = Sources {
            team_file: team_file.transpose()?.flatten(),
            ..Sources::default()
        };
        Self::merged(team, sources, flags)
    }

    /// These settings, with what was inferred in place of the convention.
    pub fn with_inferred(&self, inference: Inference) -> Result<Self> {
        let parse = |text| Document::parse("the inferred settings", text);
        self.remade(Sources {
            inferred: inference.settings.map(parse).transpose()?,
            doubt: inference.doubt,
            skeleton: inference.skeleton,
            ..self.sources.clone()
        })
    }

    /// These settings, with a cluster where they ignore the skeleton called `name`.
    pub fn with_skeleton(&self, name: &str) -> Result<Self> {
        self.remade(Sources {
            skeleton: Some(name.to_owned()),
            ..self.sources.clone()
        })
    }

    /// These settings, which also find clusters below the folder `new` wherever they do below `old`.
    pub fn with_folder_like(&self, old: &str, new: &str) -> Result<Self> {
        let mut sources = self.sources.clone();
        if let Some(inferred) = &mut sources.inferred {
            *inferred = moves::with_folder_like(inferred, old, new)?;
        } else if let Some(stored) = &mut sources.team_file {
            sources
                .unedited
                .get_or_insert_with(|| stored.text.to_string());
            *stored = moves::with_folder_like(stored, old, new)?;
        }
        self.remade(sources)
    }

    /// The team's config.yaml as it is stored and as this run needs it, if those differ.
    pub fn edit(&self) -> Option<[&str; 2]> {
        let (before, after) = (self.sources.unedited.as_deref()?, &*self.document.text);
        (before != after).then_some([before, after])
    }

    fn remade(&self, sources: Sources) -> Result<Self> {
        let repo_url = self.repo_url.clone();
        Self::merged(self.team.clone(), sources, Flags { repo_url })
    }

    /// Whether a team's settings say which layout it has. Apps, and all templates but those of steps, are for the convention.
    pub fn describe_layout(&self) -> bool {
        const FOR_ANY_LAYOUT: [&str; 6] = ["version", "repoURL", "forge", "rules", "facts", "keep"];
        let is_for_convention =
            |file: &String| !template::STEPS.contains(&crate::path::file_name(file));
        match (&self.team, &self.sources.team_file) {
            (None, _) => false,
            (Some(team), None) => team
                .own_files()
                .map_or(true, |files| files.iter().any(is_for_convention)),
            (Some(_), Some(file)) => {
                let mut keys = file.root().into_iter().flat_map(Node::pairs);
                keys.any(|(key, ..)| !FOR_ANY_LAYOUT.contains(&key))
            }
        }
    }

    /// The text of the settings, if they were inferred.
    pub fn inferred_text(&self) -> Option<&str> {
        Some(&self.sources.inferred.as_ref()?.text)
    }

    fn merged(team: Option<Layer>, sources: Sources, flags: Flags) -> Result<Self> {
        let Sources {
            team_file,
            inferred,
            ..
        } = &sources;
        let built_in_file = Layer::built_in()
            .document("config")?
            .expect("the built-in settings are embedded");
        let built_in = Config::read(&built_in_file)?;
        let read =
            |file: &Option<Document>| file.as_ref().map_or(Ok(Config::default()), Config::read);
        let of_flags = Config {
            repo_url: flags.repo_url,
            ..Config::default()
        };
        let merged = built_in
            .clone()
            .overridden_by(read(inferred)?)
            .overridden_by(read(team_file)?)
            .overridden_by(of_flags);

        let document = team_file.clone().unwrap_or(built_in_file);
        let source = match (inferred, &team) {
            (Some(_), _) => LayoutSource::Inferred,
            (None, Some(_)) => LayoutSource::Settings,
            (None, None) => LayoutSource::Convention,
        };
        let describing = inferred.as_ref().unwrap_or(&document);
        let mut layout = layout::described(&merged.layout, &built_in.layout, describing, source)?;
        layout.doubt = sources.doubt.clone();
        Ok(Self {
            layout: Arc::new(layout.with_skeleton(sources.skeleton.clone())),
            repo_url: merged.repo_url,
            forge: merged.forge,
            default_apps: merged.default_apps.unwrap_or_default(),
            variables: merged.variables.unwrap_or_default(),
            facts: merged.facts.unwrap_or_default(),
            kept: merged
                .keep
                .unwrap_or_default()
                .into_iter()
                .filter(|value| !value.is_empty())
                .collect(),
            rule_levels: merged.rules.unwrap_or_default(),
            team,
            document,
            sources,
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
            .get_or_init(|| self.load_templates())
            .as_ref()
            .map_err(Error::clone)
    }

    fn load_templates(&self) -> Result<Templates> {
        let templates = Templates::load(self.team.as_ref())?;
        for name in self.variables.keys() {
            if !templates.set.uses(name) && !self.catalog()?.uses(name)? {
                return Err(Error::refused(
                    "invalid-template",
                    format!("the settings declare `{name}`, which no template uses"),
                )
                .hint("use it in a template, or take it out of `variables`"));
            }
        }
        Ok(templates)
    }

    pub fn catalog(&self) -> Result<&Catalog> {
        self.catalog
            .get_or_init(|| Catalog::load(self.team.as_ref()))
            .as_ref()
            .map_err(Error::clone)
    }
}
