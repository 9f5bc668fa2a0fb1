//! Works out a layout for a repository that has no settings and does not follow the convention.
//! The result is a settings file, so that a team can keep it and correct it.
//!
//! Evidence from manifests comes first, the shape of paths second, and lists of words last.

mod app_list;
mod candidates;
mod evidence;
mod patterns;
mod rating;
mod readers;
mod sample;
mod settings;
mod union;

use candidates::Candidate;
use evidence::Evidence;
use itertools::Itertools;

use crate::error::Result;
use crate::index::Index;
use crate::layout::is_vendored;
use crate::path;

/// The least score at which a set of folders is taken for clusters.
const ENOUGH: f64 = 3.0;
/// Two readings whose scores are this close need a person to choose.
const TOO_CLOSE: f64 = 0.5;

pub struct Inference {
    /// The text of a config.yaml.
    pub settings: String,
    /// A path of one cluster under each reading, where the evidence is split.
    pub rivals: Vec<String>,
}

/// `index` is that of `branch`. `example` is the name or a path of one cluster, if the user has
/// given that.
pub fn infer(index: &Index, branch: &str, example: Option<&str>) -> Result<Option<Inference>> {
    let paths = index.files.walk_in_parallel(|folder| {
        !path::file_name(folder).starts_with('.') && !is_vendored(folder)
    })?;
    let evidence = Evidence::gather(index, &paths)?;
    let mut candidates = candidates::all(&paths, &evidence);
    rating::rate(&mut candidates, &paths, &evidence);
    candidates.sort_by(|a, b| {
        b.score
            .total_cmp(&a.score)
            .then(b.members.len().cmp(&a.members.len()))
    });
    for candidate in candidates.iter().take(5) {
        log::debug!(
            "{} scores {:.1}: {}",
            candidate.pattern(),
            candidate.score,
            candidate.reasons.join("; ")
        );
    }
    let given = example.and_then(|example| Candidate::around(example, &candidates, &paths));
    let best = given
        .as_ref()
        .or(candidates.first().filter(|best| best.score >= ENOUGH));
    let members = best
        .map(|best| union::widened(best, &candidates, &evidence))
        .unwrap_or_default();
    let lists =
        evidence.cluster_lists(&members.iter().map(|member| member.name.as_str()).collect());
    if best.is_none() && lists.is_empty() {
        return Ok(None);
    }
    let mut rivals = Vec::new();
    if let (None, Some(best)) = (&given, best) {
        let is_rival = |other: &&Candidate| {
            best.score - other.score < TOO_CLOSE
                && other
                    .members
                    .iter()
                    .all(|one| members.iter().all(|known| known.name != one.name))
        };
        let others = candidates
            .iter()
            .filter(is_rival)
            .unique_by(|other| other.names())
            .take(4)
            .collect_vec();
        if !others.is_empty() {
            rivals = [best]
                .into_iter()
                .chain(others)
                .map(|reading| reading.members[0].path.clone())
                .collect();
        }
    }
    let found = patterns::find(&index.files, &paths, &members, &lists, &evidence)?;
    let app_list = lists
        .is_empty()
        .then(|| app_list::find(index, &paths, &members, &found, &evidence))
        .flatten();
    Ok(Some(Inference {
        settings: settings::write(&found, &lists, app_list.as_ref(), branch, &evidence),
        rivals,
    }))
}
