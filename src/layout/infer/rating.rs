//! How likely it is that a candidate's members are the clusters.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::candidates::{Candidate, Member, looks_like_cluster};
use super::evidence::Evidence;
use crate::layout::words::WORDS;
use crate::path;

/// What the candidates say of one another.
struct Context<'a> {
    evidence: &'a Evidence,
    /// How many likely candidates have each name.
    recurrences: HashMap<String, usize>,
    /// The members of those in a folder that is named for clusters or envs.
    likely_clusters: HashSet<String>,
    /// The folders that hold one that is named for clusters.
    above_clusters: HashSet<String>,
    /// The number of manifests at or below each path.
    manifests: HashMap<&'a str, usize>,
}

pub fn rate(candidates: &mut [Candidate], paths: &[String], evidence: &Evidence) {
    let with_word = |least: f64| {
        candidates
            .iter()
            .filter(move |candidate| candidate.word() >= least)
    };
    let context = Context {
        evidence,
        recurrences: with_word(1.0)
            .flat_map(|candidate| candidate.members.iter().map(|member| member.name.clone()))
            .counts(),
        likely_clusters: with_word(3.0)
            .filter(|candidate| candidate.members.len() > 1)
            .flat_map(|candidate| candidate.members.iter().map(|member| member.path.clone()))
            .collect(),
        above_clusters: with_word(4.0)
            .map(|candidate| path::folder(&candidate.folder).to_owned())
            .collect(),
        manifests: paths
            .iter()
            .filter(|file| path::is_manifest(file))
            .flat_map(|file| path::folders_above(file).chain([file.as_str()]))
            .counts(),
    };
    for candidate in candidates {
        let terms = context.terms(candidate);
        candidate.score = terms.iter().map(|(points, _)| points).sum();
        candidate.reasons = terms
            .into_iter()
            .filter(|(points, _)| points.abs() >= 0.5)
            .map(|(_, reason)| reason)
            .collect();
    }
}

impl Context<'_> {
    /// Points for and against, each with its reason.
    fn terms(&self, candidate: &Candidate) -> Vec<(f64, &'static str)> {
        let (evidence, members, folder) = (self.evidence, &candidate.members, &candidate.folder);
        let share = |holds: &dyn Fn(&Member) -> bool| {
            members.iter().filter(|member| holds(member)).count() as f64 / members.len() as f64
        };
        let when = |holds: bool| f64::from(u8::from(holds));
        let is_declared = |member: &Member| evidence.clusters.contains(&member.name);
        let is_env = |member: &Member| evidence.envs.contains(&member.name) && !is_declared(member);
        let is_app = |member: &Member| {
            evidence.apps.contains(&member.name)
                && !is_declared(member)
                && !is_env(member)
                && !looks_like_cluster(&member.name)
        };
        let start = path::join(folder, &candidate.affixes.0);
        let count_at = |place: &str| self.manifests.get(place).copied().unwrap_or_default() as f64;
        let bulk = members
            .iter()
            .map(|member| count_at(&member.path))
            .sum::<f64>()
            / count_at("").max(1.0);
        let is_inside = path::folders_above(folder)
            .chain([folder.as_str()])
            .any(|above| self.likely_clusters.contains(above));
        vec![
            (
                4.0 * share(&is_declared),
                "manifests declare these names as clusters",
            ),
            (
                1.5 * share(&is_env),
                "a generator lists these names as envs",
            ),
            (
                4.0 * when(
                    evidence
                        .before_cluster
                        .iter()
                        .any(|known| start.ends_with(known)),
                ),
                "a generator fills in a cluster's name here",
            ),
            (-4.0 * share(&is_app), "these are names of apps"),
            (
                2.0 * share(&|member| {
                    evidence
                        .applications_below
                        .get(&member.path)
                        .is_some_and(|count| *count > 1)
                }),
                "each holds Applications",
            ),
            (
                1.5 * share(&|member| {
                    self.recurrences
                        .get(&member.name)
                        .is_some_and(|count| *count > 1)
                }),
                "the names recur elsewhere",
            ),
            (
                0.5 * (members.len().min(8) as f64).log2(),
                "there are several",
            ),
            // The top folders of any repository do.
            (
                2.0 * bulk.sqrt() * when(!folder.is_empty()),
                "they hold much of the repository",
            ),
            (
                -3.0 * when(is_inside),
                "they lie inside what may be a cluster",
            ),
            (
                -2.0 * when(
                    WORDS.envs.has(path::file_name(folder))
                        && self.above_clusters.contains(path::folder(folder)),
                ),
                "they lie beside a folder of clusters",
            ),
            (-0.1 * folder.matches('/').count() as f64, "they lie deep"),
            (candidate.word(), "the folder's name"),
            (
                1.5 * share(&|member| looks_like_cluster(&member.name)),
                "the names look like clusters'",
            ),
            (
                -1.5 * when(!candidate.affixes.1.is_empty() && !candidate.is_of_values_files()),
                "they are single files",
            ),
        ]
    }
}
