//! What a cluster's entries tell of its children, without Helm. On incubate's chart that is exact.
//! On a team's it rests on the names of keys.

use serde_json::json;

use super::{Child, folders};
use crate::app_list::{Entry, GitSource, Values};
use crate::argo::{Application, Certainty, Deployment, Removal, Source};
use crate::fleet::Cluster;
use crate::path;
use crate::yaml::Node;

/// The project of an entry that names none, on our chart.
const DEFAULT_PROJECT: &str = "sre";

pub(super) fn children(cluster: Cluster<'_>, values: &Values) -> Vec<Child> {
    let (layout, ours) = (cluster.layout(), cluster.chart().is_ours());
    let destination = values.destination().map(|(destination, _)| destination);
    let team_repo = values
        .sources()
        .first()
        .and_then(|source| source.url?.text());
    let suffix = values.own_name().and_then(Node::text);
    let child = |(app, entry): (&String, Option<&Entry>)| {
        let field = |key: &str| layout.app_list.field(entry?, key);
        let text = |key: &str| field(key)?.text().map(str::to_owned);
        let protected = ours && field("protect").and_then(Node::boolean) == Some(true);
        let helm_repo = if ours { text("helmRepo") } else { None };
        let from_git = if ours {
            helm_repo.is_none() || field("valuesDir").is_some()
        } else {
            field("chartDir").is_some() && field("repoURL").is_none()
        };
        let git_repo = if from_git {
            team_repo.map(str::to_owned)
        } else {
            None
        };
        let by_pattern = || layout.child_name(cluster.id(), app);
        let application = Application {
            name: suffix
                .map(|suffix| format!("{app}-{suffix}"))
                .or_else(by_pattern),
            project: text("project").or_else(|| ours.then(|| DEFAULT_PROJECT.to_owned())),
            destination: destination.clone(),
            namespace: text("namespace"),
            sync_options: match entry {
                Some(entry) if ours => entry.node.texts_at("syncOptions"),
                _ => Vec::new(),
            },
            finalizes: !protected,
            survives: if protected {
                vec![Removal::Pruning, Removal::Cascade]
            } else {
                Vec::new()
            },
            ..Application::default()
        };
        Child {
            app: app.clone(),
            application,
            release: (helm_repo.is_some() || field("chartDir").is_some()).then(|| app.clone()),
            repos: helm_repo.into_iter().chain(git_repo).collect(),
        }
    };
    values
        .apps
        .iter()
        .zip(entries_of_apps(values))
        .map(child)
        .collect()
}

/// One for each of `apps`, which starts with the running entries, in their order.
fn entries_of_apps(values: &Values) -> impl Iterator<Item = Option<&Entry>> {
    values.running().map(Some).chain(std::iter::repeat(None))
}

/// The predicted `children`, each with the sources that its entry seems to give it.
pub(super) fn deployments(
    cluster: Cluster<'_>,
    values: &Values,
    children: &[Child],
) -> Vec<Deployment> {
    let team = values.sources().into_iter().next();
    let deployment = |(child, entry): (&Child, Option<&Entry>)| {
        let git = git_source(cluster, entry, team.as_ref());
        let (sources, certainty) = match entry {
            Some(entry) if cluster.chart().is_ours() => {
                (on_our_chart(&entry.node, git), Certainty::Known)
            }
            Some(entry) if !values.app_list().folder_keys().is_empty() => {
                (by_known_keys(cluster, entry, git), Certainty::Known)
            }
            _ => (by_patterns(cluster, &child.app), Certainty::Assumed),
        };
        let application = Application {
            sources,
            ..child.application.clone()
        };
        Deployment {
            certainty,
            ..Deployment::new(child.label(), application)
        }
    };
    children
        .iter()
        .zip(entries_of_apps(values))
        .map(deployment)
        .collect()
}

/// The repository and revision that the entry names, or else the team's.
fn git_source(cluster: Cluster<'_>, entry: Option<&Entry>, team: Option<&GitSource<'_>>) -> Source {
    let own = entry.and_then(|entry| GitSource::of(&entry.node));
    let named = || own.iter().chain(team);
    let url = named().find_map(|source| source.url?.text());
    let revision = named().find_map(|source| source.revision?.text());
    Source {
        repo_url: url.unwrap_or_default().to_owned(),
        revision: revision.unwrap_or(&cluster.id().env.branch).to_owned(),
        is_taken_from_here: url.is_none(),
        ..Source::default()
    }
}

fn by_known_keys(cluster: Cluster<'_>, entry: &Entry, git: Source) -> Vec<Source> {
    let folder = |key: &str| {
        folders::find_folder(
            cluster,
            &folders::resolve_folder(entry, entry.node.text_at(key)?)?,
        )
    };
    let path = ["chartDir", "kustomizeDir", "manifestDir"]
        .into_iter()
        .find_map(folder);
    let values = Source {
        value_files: folder("valuesDir")
            .iter()
            .map(|folder| values_file_in(folder))
            .collect(),
        ignores_missing_values: true,
        ..git.clone()
    };
    match &path {
        Some(chart)
            if cluster
                .branch
                .files
                .has_file(&path::join(chart, "Chart.yaml")) =>
        {
            vec![Source { path, ..values }]
        }
        Some(_) => vec![Source { path, ..git }],
        None => vec![values],
    }
}

fn by_patterns(cluster: Cluster<'_>, app: &str) -> Vec<Source> {
    vec![Source {
        value_files: cluster
            .layout()
            .overrides_of(cluster.id(), app)
            .map(|file| format!("/{file}"))
            .collect(),
        ignores_missing_values: true,
        is_taken_from_here: true,
        ..Source::default()
    }]
}

fn values_file_in(folder: &str) -> String {
    format!("/{folder}/values.yaml")
}

/// The sources that incubate's chart renders for `entry`.
fn on_our_chart(entry: &Node, git: Source) -> Vec<Source> {
    let text = |key: &str| entry.text_at(key).map(str::to_owned);
    let values_file = entry.text_at("valuesDir").map(values_file_in);
    if let Some(repo_url) = text("helmRepo") {
        let chart = Source {
            repo_url,
            revision: text("chartVersion").unwrap_or_default(),
            chart: text("chart"),
            value_files: values_file
                .iter()
                .map(|file| format!("$values{file}"))
                .collect(),
            ..Source::default()
        };
        return vec![
            chart,
            Source {
                reference: Some("values".to_owned()),
                ..git
            },
        ];
    }
    if let Some(path) = text("chartDir") {
        return vec![Source {
            path: Some(path),
            value_files: values_file.into_iter().collect(),
            ..git
        }];
    }
    let options = ["recurse", "include", "exclude"]
        .into_iter()
        .filter_map(|key| Some((key, entry.get(key)?.to_json())));
    let node = Node::from_json(&json!({"directory": options.collect::<serde_json::Value>()}));
    let path = ["kustomizeDir", "manifestDir", "jsonnetDir"]
        .into_iter()
        .find_map(text);
    vec![Source {
        path,
        node: Some(node),
        ..git
    }]
}
