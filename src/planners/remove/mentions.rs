//! What the text of the files says of who needs a file. The graph has only the Applications that are
//! known, and none of the Jsonnet.

use std::collections::HashSet;

use aho_corasick::AhoCorasick;
use itertools::Itertools;
use rayon::prelude::*;

use super::readers::Need;
use crate::argo::{self, Deployment, Graph, Unknown};
use crate::error::Result;
use crate::fleet::Branch;
use crate::index::{MOST_SEARCHED_BYTES, Unread, references};
use crate::path;

#[derive(Default)]
pub(super) struct Mentions {
    /// The paths in the files that Argo CD, Helm or Kustomize opens.
    pub followed: Vec<Need>,
    /// Those in other files, such as a test or a workflow.
    pub others: Vec<Need>,
    /// The files that Argo CD, Helm or Kustomize may open, but whose references incubate cannot
    /// read. Such a file might need anything below the `place` of its `Need`. That place is the
    /// chart's folder for a chart's template or defaults. For any other file it is empty, which
    /// means the whole repository.
    pub unreadable: Vec<(Need, Unread)>,
}

/// Searches the files of `branch` for references to paths that contain one of `names`, such as
/// `../edge-1/config.yaml`. `names` matches the clusters that lose `files`. A file is skipped if
/// `graph` has worked out all of its Applications, since the graph already tells what those read.
pub(super) fn find(
    branch: &Branch,
    graph: &Graph,
    names: &AhoCorasick,
    files: &HashSet<&str>,
) -> Result<Mentions> {
    // A path may start in any folder above a cluster's. A team's chart may put that folder in front of
    // it, and Jsonnet may have it among its `libs`.
    let above_name = files
        .iter()
        .filter_map(|file| Some(&file[..names.find(file)?.start()]));
    let starts = above_name.unique().flat_map(path::folders_above);
    let starts = starts
        .chain([&*branch.owners.layout.app_list.chart])
        .unique()
        .collect_vec();
    let understood = understood_files(branch, graph);
    let searched = branch
        .index
        .paths()?
        .par_iter()
        .filter(|file| !understood.contains(file.as_str()));
    let scanned: Vec<_> = searched
        .filter(|file| may_refer(branch, file, names))
        .map(|file| {
            let broken_set = why_set_is_unread(branch, file, names);
            (
                file,
                is_opened_unasked(branch, file) || broken_set.is_some(),
                broken_set.map_or_else(|| references(&branch.index, file, &starts), Err),
            )
        })
        .collect();
    let opened = scanned.iter().filter(|(_, is_opened, _)| *is_opened);
    let opened: HashSet<_> = opened
        .flat_map(|(.., places)| places.iter().flatten())
        .map(String::as_str)
        .collect();
    let mut mentions = Mentions::default();
    for (file, is_opened, places) in &scanned {
        let is_followed =
            *is_opened || opened.contains(file.as_str()) || opened.contains(path::folder(file));
        let need = |place: &str| Need {
            place: place.to_owned(),
            reader: (*file).clone(),
        };
        match places {
            Ok(places) => {
                // A reference to `overrides/` as a whole is to no cluster in particular.
                let named = places.iter().filter(|place| names.is_match(place)).unique();
                let list = if is_followed {
                    &mut mentions.followed
                } else {
                    &mut mentions.others
                };
                list.extend(named.map(|place| need(place)));
            }
            Err(why) if *is_opened => mentions
                .unreadable
                .push((need(chart_of(branch, file).unwrap_or("")), *why)),
            Err(_) => {}
        }
    }
    Ok(mentions)
}

/// Only a file that has a cluster's name can refer to that cluster's files, unless it is a link, a
/// values file for a chart that adds the name, or cannot be read.
fn may_refer(branch: &Branch, file: &str, names: &AhoCorasick) -> bool {
    let may_have_name = || {
        branch
            .index
            .try_text(file)
            .map_or(true, |text| names.is_match(&*text))
    };
    branch.files.is_link(file)
        || branch.owners.is_main_file(file)
        || (path::is_manifest(file) && (names.is_match(file) || may_have_name()))
}

/// The files all of whose Applications are worked out.
fn understood_files<'g>(branch: &Branch, graph: &'g Graph) -> HashSet<&'g str> {
    let is_known = |made: &Deployment| {
        !made.may_deploy_more
            && !made.reads_elsewhere
            && !matches!(
                made.unknown,
                Some(
                    Unknown::OtherRepository(_)
                        | Unknown::OtherRevision(_)
                        | Unknown::Plugin
                        | Unknown::Jsonnet
                )
            )
    };
    let walked = graph.deployments.iter().filter(|made| !made.is_skipped);
    let mut by_file = Vec::new();
    for (maker, made) in walked.into_group_map_by(|made| made.maker) {
        let written = made.iter().filter_map(|made| {
            Some((
                graph.lineage(made).find_map(Deployment::file)?,
                is_known(made),
            ))
        });
        by_file.extend(written);
        // Kustomize does not say from which of its files an Application comes, so they count together.
        if let Some(maker) = maker.filter(|_| made.iter().any(|made| made.file().is_none())) {
            let are_known = is_known(&graph[maker]) && made.iter().all(|made| is_known(made));
            let is_resource = |file: &&str| {
                chart_of(branch, file).is_none()
                    && argo::may_deploy(branch.index.text(file).as_bytes())
            };
            by_file.extend(
                graph[maker]
                    .files()
                    .filter(is_resource)
                    .map(|file| (file, are_known)),
            );
        }
    }
    let by_file = by_file.into_iter().into_group_map().into_iter();
    by_file
        .filter(|(_, known)| !known.contains(&false))
        .map(|(file, _)| file)
        .collect()
}

/// The chart that `file` is a template or the defaults of. A template reads nothing outside it.
fn chart_of<'f>(branch: &Branch, file: &'f str) -> Option<&'f str> {
    path::folders_above(file).find(|folder| {
        let inside = file[folder.len()..].trim_start_matches('/');
        (inside.starts_with("templates/") || inside == "values.yaml")
            && branch.files.has_file(&path::join(folder, "Chart.yaml"))
    })
}

/// An ApplicationSet builds its paths from parts, such as `apps/{{cluster}}`, so its words do not tell
/// what it reads. This gives the cause if `file` is one that has one of `names`, and cannot be parsed.
fn why_set_is_unread(branch: &Branch, file: &str, names: &AhoCorasick) -> Option<Unread> {
    if !path::is_data(file) || chart_of(branch, file).is_some() || branch.owners.is_sample(file) {
        return None;
    }
    let is_meant = |text: &str| {
        argo::may_deploy(text.as_bytes()) && text.contains("ApplicationSet") && names.is_match(text)
    };
    match branch.index.try_text(file) {
        Ok(text) => {
            (is_meant(&text) && branch.index.document(file).is_none()).then_some(Unread::Unparsable)
        }
        Err(why) => {
            is_meant(&branch.index.read_up_to(file, MOST_SEARCHED_BYTES).ok()?).then_some(why)
        }
    }
}

/// Whether `file` may be opened without any known Application naming it. An Application that does
/// not parse is not in the graph, and will read its files again once it is mended.
fn is_opened_unasked(branch: &Branch, file: &str) -> bool {
    let is_broken_application = || {
        argo::may_deploy(branch.index.text(file).as_bytes())
            && branch.index.document(file).is_none()
    };
    match chart_of(branch, file) {
        _ if branch.owners.is_main_file(file) => true,
        Some(folder) => !branch.owners.is_sample(&path::join(folder, "Chart.yaml")),
        None => {
            !branch.owners.is_sample(file)
                && (branch.files.is_link(file)
                    || path::is_kustomization(file)
                    || ["Chart.yaml", "requirements.yaml"].contains(&path::file_name(file))
                    || file.ends_with("sonnet")
                    || is_broken_application())
        }
    }
}
