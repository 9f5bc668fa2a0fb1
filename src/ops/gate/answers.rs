//! Answers that have to be unique, against one another and against the fleet.

use std::collections::HashMap;

use aho_corasick::AhoCorasick;
use itertools::Itertools;
use rayon::prelude::*;

use crate::finding::Finding;
use crate::fleet::{Cluster, Fleet};
use crate::layout::ClusterId;
use crate::plan::UniqueAnswer;
use crate::rules::copied;
use crate::{path, text};

pub fn taken(fleet: &Fleet, answers: &[&UniqueAnswer]) -> Vec<Finding> {
    let mut holders = holders_in(fleet, answers);
    let mut found = Vec::new();
    for UniqueAnswer {
        cluster,
        name,
        value,
        place,
        ..
    } in answers
    {
        let holder = *holders.entry(value).or_insert(cluster);
        if let (Some(place), false) = (place, holder.is_same_cluster(cluster)) {
            let message =
                format!("{holder} has this {name} already, and no two clusters may share one");
            found.push(copied::TAKEN.at(place.clone(), message).hint(format!(
                "give {} its own with --set {name}=VALUE",
                cluster.name
            )));
        }
    }
    found
}

/// For each answer, a cluster that has it in its values, or in those of the app that asks. One of no app may
/// be in any of its files.
fn holders_in<'a>(
    fleet: &'a Fleet,
    answers: &[&'a UniqueAnswer],
) -> HashMap<&'a String, &'a ClusterId> {
    let (Ok(finder), [_, ..]) = (
        AhoCorasick::new(answers.iter().map(|answer| &answer.value)),
        answers,
    ) else {
        return HashMap::new();
    };
    let apps = answers
        .iter()
        .filter_map(|answer| answer.app.as_deref())
        .unique()
        .collect_vec();
    let has_no_app = answers.iter().any(|answer| answer.app.is_none());
    let held_by = |cluster: &Cluster<'a>| {
        let values = cluster.in_passing().values();
        let folders = apps
            .iter()
            .filter_map(|app| path::resolve("", values.as_ref()?.entry(app)?.values_dir()?));
        let files =
            folders.flat_map(|folder| cluster.branch.files.below(&folder).unwrap_or_default());
        let by_pattern = apps
            .iter()
            .flat_map(|app| cluster.layout().overrides_of(cluster.id(), app));
        let mut held = Vec::new();
        for file in files
            .chain(by_pattern)
            .chain(cluster.paths.main_files().cloned())
            .chain(
                has_no_app
                    .then(|| cluster.in_passing().own_paths())
                    .into_iter()
                    .flatten(),
            )
            .unique()
        {
            let text = cluster.branch.index.text(&file);
            let found = finder
                .find_overlapping_iter(&text)
                .filter(|found| text::is_alone(&text, &found.range()));
            held.extend(
                found.map(|found| (&answers[found.pattern().as_usize()].value, cluster.id())),
            );
        }
        held
    };
    fleet
        .clusters()
        .collect_vec()
        .par_iter()
        .flat_map_iter(held_by)
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
        .collect()
}
