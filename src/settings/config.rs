//! `config.yaml`: its keys, and how its layers are merged.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::facts::{self, NamedFacts};
use super::{Questions, question, template};
use crate::error::Result;
use crate::forge::Forge;
use crate::layout::config::{Children, ClusterList, Description, EnvList, Paths};
use crate::repo_url::RepoUrl;
use crate::text;
use crate::yaml::{Document, typed};

const VERSION: &str = "1";

/// The settings of a repository that incubate works in.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[cfg_attr(test, schemars(title = ".incubate/config.yaml", extend("required" = ["version"])))]
struct ConfigFile {
    #[cfg_attr(test, schemars(with = "u8", extend("const" = 1)))]
    version: Option<String>,
    /// The URL that Argo CD reads this repository from.
    #[serde(rename = "repoURL")]
    repo_url: Option<String>,
    /// For --pr, where the remote's host does not tell.
    forge: Option<Forge>,
    /// The folder of the chart that renders the children.
    chart: Option<String>,
    /// In a layout of your own: the branch that Argo CD reads, for envs that name none.
    branch: Option<String>,
    /// The same for the namespace that Argo CD looks for Applications in.
    namespace: Option<String>,
    /// In a fleet without values files: the list generators that name the clusters.
    cluster_lists: Option<Vec<ClusterList>>,
    /// Replaces the built-in list. A built-in name inherits the keys that are left out.
    #[cfg_attr(test, schemars(extend("minProperties" = 1)))]
    envs: Option<EnvList>,
    paths: Option<Paths>,
    children: Option<Children>,
    /// Each cluster runs an Argo CD of its own.
    argocd_per_cluster: Option<bool>,
    /// The AppProject of the parents.
    parent_project: Option<String>,
    /// The children's AppProjects. Empty allows any.
    projects: Option<Vec<String>>,
    /// What a new infra cluster runs.
    default_apps: Option<Vec<String>>,
    /// Further template variables.
    variables: Option<Questions>,
    /// Names for --set, each with the place of its value.
    facts: Option<NamedFacts>,
    /// Values that a copy always keeps as the sibling has them.
    keep: Option<BTreeSet<String>>,
    /// Each rule's name, with its level.
    rules: Option<BTreeMap<String, Level>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Warning,
    Error,
}

/// What one layer says: the built-in file, the repository's, or the flags.
#[derive(Clone, Default)]
pub(super) struct Config {
    pub layout: Description,
    pub repo_url: Option<RepoUrl>,
    pub forge: Option<Forge>,
    pub default_apps: Option<Vec<String>>,
    pub variables: Option<Questions>,
    pub facts: Option<NamedFacts>,
    pub keep: Option<BTreeSet<String>>,
    pub rules: Option<BTreeMap<String, Level>>,
}

impl Config {
    pub fn read(document: &Document) -> Result<Self> {
        let file = read_file(document)?;
        if let Some(variables) = &file.variables {
            question::check(document, "variables", variables, &template::VARIABLES)?;
        }
        if let Some(facts) = &file.facts {
            facts::check(document, facts)?;
        }
        let repo_url = file
            .repo_url
            .as_deref()
            .map(RepoUrl::parse)
            .transpose()
            .map_err(|error| {
                typed::fault_at(
                    document,
                    &["repoURL"],
                    error.message,
                    text::clauses(&error.hints),
                )
            })?;
        let layout = Description {
            chart: file.chart,
            branch: file.branch,
            namespace: file.namespace,
            cluster_lists: file.cluster_lists,
            envs: file.envs,
            paths: file.paths.unwrap_or_default(),
            children: file.children.unwrap_or_default(),
            argocd_per_cluster: file.argocd_per_cluster,
            parent_project: file.parent_project,
            projects: file.projects,
        };
        Ok(Self {
            layout,
            repo_url,
            forge: file.forge,
            default_apps: file.default_apps,
            variables: file.variables,
            facts: file.facts,
            keep: file.keep,
            rules: file.rules,
        })
    }

    /// Each key that `upper` gives takes the place of this one's.
    pub fn overridden_by(self, upper: Self) -> Self {
        Self {
            layout: self.layout.overridden_by(upper.layout),
            repo_url: upper.repo_url.or(self.repo_url),
            forge: upper.forge.or(self.forge),
            default_apps: upper.default_apps.or(self.default_apps),
            variables: upper.variables.or(self.variables),
            facts: upper.facts.or(self.facts),
            keep: upper.keep.or(self.keep),
            rules: upper.rules.or(self.rules),
        }
    }
}

fn read_file(document: &Document) -> Result<ConfigFile> {
    let Some(root) = document.root() else {
        return Ok(ConfigFile::default());
    };
    // The version comes first: a later format's keys would only be reported as unknown.
    if let Some(other) = root
        .text_at("version")
        .filter(|version| *version != VERSION)
    {
        let message = format!(
            "this is version {other} of the settings, and this incubate reads version {VERSION}"
        );
        return Err(typed::fault_at(
            document,
            &["version"],
            message,
            "upgrade incubate, or write `version: 1`",
        ));
    }
    let file: ConfigFile = typed::read(document)?;
    if file.version.is_none() {
        return Err(typed::fault_at(
            document,
            &[],
            "the settings have no version",
            "start the file with `version: 1`",
        ));
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    use schemars::generate::SchemaSettings;
    use schemars::transform::RecursiveTransform;

    use super::ConfigFile;

    const SCHEMA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/config.schema.json");

    /// `INSTA_UPDATE=always` rewrites the file, as it does the snapshots.
    #[test]
    fn the_schema_is_that_of_the_types() {
        // A key that is left out has the value of the layer below, and so no default of its own.
        let without_defaults =
            RecursiveTransform(|schema: &mut schemars::Schema| drop(schema.remove("default")));
        let settings = SchemaSettings::draft07()
            .with(|settings| settings.inline_subschemas = true)
            .with_transform(without_defaults);
        let schema = format!(
            "{:#}\n",
            settings
                .into_generator()
                .into_root_schema_for::<ConfigFile>()
                .as_value()
        );
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            std::fs::write(SCHEMA, schema).unwrap();
        } else {
            assert_eq!(std::fs::read_to_string(SCHEMA).unwrap(), schema);
        }
    }
}
