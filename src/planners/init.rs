//! Plans what a fleet's branch lacks: the chart, the AppProjects and the settings.

use indexmap::IndexSet;
use itertools::Itertools;

use crate::app_list::Chart;
use crate::error::Result;
use crate::files::File;
use crate::fleet::Branch;
use crate::index::Index;
use crate::plan::Plan;
use crate::repo_url::RepoUrl;
use crate::settings::template::{self, Variables};
use crate::settings::{self, Layer, Settings};
use crate::yaml::splice;
use crate::{path, text};

const CHART: &str = "chart";
const STARTER_CONFIG: &str = "init/config.yaml.tera";

/// All that `branch`, which stands for `env_branch`, lacks.
pub fn lacking(settings: &Settings, branch: &Branch, env_branch: &str) -> Result<Plan> {
    if !settings.layout.has_app_list() || settings.inferred_text().is_some() {
        return inferred_settings(settings, branch);
    }
    let mut plans = Vec::new();
    if settings.layout.app_list.suits_built_in_templates() {
        plans.push(chart(settings, branch)?);
    }
    plans.push(projects(settings, branch, env_branch)?);
    if settings.team.is_none() && env_branch == settings.layout.envs[0].branch {
        plans.push(config(settings, branch, settings.repo_url.as_ref())?);
    }
    Plan::joined(plans)
}

/// What was inferred, as settings for the team to correct and keep.
pub fn inferred_settings(settings: &Settings, branch: &Branch) -> Result<Plan> {
    let mut plan = Plan::default();
    if let Some(text) = settings.inferred_text() {
        let file = path::join(settings::FOLDER, settings::CONFIG);
        match branch.index.document(&file) {
            // Those that are there have a version, and say nothing of the layout.
            Some(own) => {
                let layout = text.lines().skip(1);
                let joined = own
                    .text
                    .lines()
                    .chain(layout)
                    .join(text::newline_of(&own.text));
                plan.rewrite(
                    &branch.files,
                    &file,
                    &(joined + text::newline_of(&own.text)),
                )?;
            }
            None => plan.create(&branch.files, &file, File::plain(text))?,
        }
        let names = branch.clusters.iter().map(|cluster| &*cluster.id.name);
        let names = names
            .filter(|name| settings.layout.skeleton() != Some(name))
            .collect_vec();
        plan.notes.push(format!(
            "These settings find {}: {}. Correct them on the branch.",
            text::count(names.len(), "cluster"),
            text::short_list(&names, 10)
        ));
    }
    Ok(plan)
}

/// The chart if the branch has none, and its upgrade if the branch has an older one of ours.
pub fn chart(settings: &Settings, branch: &Branch) -> Result<Plan> {
    let (mut plan, built_in, layout) = (Plan::default(), Layer::built_in(), &settings.layout);
    let newest = Chart::read(
        &layout.app_list,
        &Index::new(built_in.files().clone()),
        CHART,
    )
    .version;
    let outdated = branch
        .chart
        .version
        .filter(|version| Some(*version) < newest);
    if branch.chart.exists && outdated.is_none() {
        return Ok(plan);
    }
    for name in built_in.below(CHART)? {
        let file = File::plain(
            built_in
                .read(&path::join(CHART, &name))?
                .unwrap_or_default(),
        );
        let path = path::join(&layout.app_list.chart, &name);
        match outdated {
            None => plan.create(&branch.files, &path, file)?,
            Some(_) if branch.files.stored(&path)?.as_ref() != Some(&file) => {
                plan.write(&path, Some(file))?
            }
            Some(_) => {}
        }
    }
    let upgrade = outdated.zip(newest).map(|(old, new)| {
        format!(
            "Upgrades the chart from version {old} to {new}; look for edits of yours in the diff."
        )
    });
    plan.notes.extend(upgrade);
    Ok(plan)
}

/// The AppProjects of the Argo CD namespaces that read `env_branch`.
pub fn projects(settings: &Settings, branch: &Branch, env_branch: &str) -> Result<Plan> {
    let (mut plan, layout) = (Plan::default(), &settings.layout);
    let namespaces: IndexSet<_> = layout
        .envs
        .iter()
        .filter(|env| env.branch == env_branch)
        .map(|env| env.namespace.as_str())
        .collect();
    let defaults = settings
        .variables
        .iter()
        .filter_map(|(name, question)| Some((name.as_str(), question.default.as_deref()?)));
    let variables = Variables::default()
        .with_all(defaults)
        .with("branch", env_branch);
    for namespace in namespaces {
        for project in layout
            .projects
            .of_children
            .iter()
            .filter(|project| branch.project(project, namespace).is_none())
        {
            if let Some(file) = defined_elsewhere(branch, project) {
                plan.notes.push(format!(
                    "Left out the AppProject {project}, which {file} seems to define."
                ));
                continue;
            }
            let variables = variables.clone().with_all([
                ("project", project.as_str()),
                ("argocd_namespace", namespace),
            ]);
            let path = layout.projects.path(project, namespace);
            plan.create(
                &branch.files,
                &path,
                File::plain(
                    settings
                        .templates()?
                        .set
                        .render(template::PROJECT, &variables)?,
                ),
            )?;
        }
    }
    Ok(plan)
}

/// `Branch::projects` looks only in the likely files. A wide-open second project would replace the
/// team's own.
fn defined_elsewhere<'b>(branch: &'b Branch, project: &str) -> Option<&'b String> {
    let defines = |file: &&String| {
        let is_known = branch.projects().iter().any(|known| known.path() == *file);
        let text = branch.index.text_with(file, "AppProject");
        !is_known
            && text.is_some_and(|text| text::contains_whole(&text, project) || text.contains("{{"))
    };
    branch
        .owners
        .searched()
        .files
        .iter()
        .filter(|file| path::is_manifest(file))
        .find(defines)
}

/// A commented settings file. With `--config`, the settings that were given.
pub fn config(settings: &Settings, branch: &Branch, url: Option<&RepoUrl>) -> Result<Plan> {
    let mut plan = Plan::default();
    if Layer::find(branch.files.clone(), settings::FOLDER, "")?.is_some() {
        return Ok(plan);
    }
    if let Some(team) = &settings.team {
        for name in team.own_files()? {
            plan.create(
                &branch.files,
                &path::join(settings::FOLDER, &name),
                File::plain(team.read(&name)?.unwrap_or_default()),
            )?;
        }
        return Ok(plan);
    }
    let source = Layer::built_in().text(STARTER_CONFIG)?.unwrap_or_default();
    let starter = template::TemplateSet::compile(
        [(
            STARTER_CONFIG.to_owned(),
            (STARTER_CONFIG.to_owned(), source),
        )]
        .into(),
    )?;
    let text = starter.render(
        STARTER_CONFIG,
        &Variables::default().with("repo_url", url.map_or("", RepoUrl::as_str)),
    )?;
    plan.create(
        &branch.files,
        &path::join(settings::FOLDER, settings::CONFIG),
        File::plain(text),
    )?;
    Ok(plan)
}

/// The demo's files in the folder `shape`, for a fleet at `url`.
pub fn demo_files(shape: &str, url: &RepoUrl) -> Result<Plan> {
    const WRITTEN_URL: &str = "https://git.example.com/fleet.git";
    let (mut plan, built_in, folder) = (
        Plan::default(),
        Layer::built_in(),
        path::join("demo", shape),
    );
    for name in built_in.below(&folder)? {
        let text = built_in
            .text(&path::join(&folder, &name))?
            .unwrap_or_default();
        let edits: Vec<_> = text::find_whole(&text, WRITTEN_URL)
            .map(|span| (span, url.to_string()))
            .collect();
        plan.write(&name, Some(File::plain(splice::yaml(&text, &edits))))?;
    }
    Ok(plan)
}
