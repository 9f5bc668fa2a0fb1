//! How likely it is that a candidate's members are the clusters.

use std::collections::HashMap;

use foldhash::HashSet;
use itertools::Itertools;
use rayon::prelude::*;

use super::candidates::{Candidate, Member, looks_like_cluster};
use super::evidence::Evidence;
use crate::layout::words::WORDS;
use crate::path;

/// What the candidates say of one another.
struct Rater<'a> {
    evidence: &'a Evidence,
    /// How many likely candidates have each name.
    recurrences: HashMap<String, usize>,
    /// The members of those in a folder that is named for clusters or envs.
    likely_clusters: HashSet<String>,
    /// The folders that hold one that is named for clusters.
    above_clusters: HashSet<String>,
    /// The path of each manifest, in order.
    manifests: Vec<&'a str>,
}

pub fn rate(candidates: &mut [Candidate], paths: &[String], evidence: &Evidence) {
    let with_word = |least: f64| {
        candidates
            .iter()
            .filter(move |candidate| candidate.word() >= least)
    };
    let rater = Rater {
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
            .map(String::as_str)
            .collect(),
    };
    candidates.par_iter_mut().for_each(|candidate| {
        let terms = [rater.of_names(candidate), rater.of_folder(candidate)].concat();
        candidate.score = terms.iter().map(|(points, _)| points).sum();
        let weighty = terms.into_iter().filter(|(points, _)| points.abs() >= 0.5);
        candidate.reasons = weighty.map(|(_, reason)| reason).collect();
    });
}

/// Points for or against a candidate, with their reason.
type Term = (f64, &'static str);

impl Rater<'_> {
    /// What the members say, each by its share.
    fn of_names(&self, candidate: &Candidate) -> Vec<Term> {
        let (evidence, members) = (self.evidence, &candidate.members);
        let share = |holds: &dyn Fn(&Member) -> bool| {
            members.iter().filter(|member| holds(member)).count() as f64 / members.len() as f64
        };
        let is_declared = |member: &Member| evidence.clusters.contains(&member.name);
        let is_env = |member: &Member| evidence.envs.contains(&member.name) && !is_declared(member);
        let looks_so = |member: &Member| looks_like_cluster(&member.name);
        let is_app = |member: &Member| {
            evidence.apps.contains(&member.name)
                && !is_declared(member)
                && !is_env(member)
                && !looks_so(member)
        };
        let holds_applications =
            |member: &Member| evidence.applications_below.get(&member.path) > Some(&1);
        let recurs = |member: &Member| self.recurrences.get(&member.name) > Some(&1);
        vec![
            (
                4.0 * share(&is_declared),
                "manifests declare these names as clusters",
            ),
            (
                1.5 * share(&is_env),
                "a generator lists these names as envs",
            ),
            (-4.0 * share(&is_app), "these are names of apps"),
            (2.0 * share(&holds_applications), "each holds Applications"),
            (1.5 * share(&recurs), "the names recur elsewhere"),
            (1.5 * share(&looks_so), "the names look like clusters'"),
            (
                0.5 * (members.len().min(8) as f64).log2(),
                "there are several",
            ),
        ]
    }

    /// What the place of the members says.
    fn of_folder(&self, candidate: &Candidate) -> Vec<Term> {
        let folder = &candidate.folder;
        let start = path::join(folder, &candidate.affixes.0);
        let is_filled_in = self
            .evidence
            .before_cluster
            .iter()
            .any(|known| start.ends_with(known));
        let held: usize = candidate
            .members
            .iter()
            .map(|member| self.manifests_at(&member.path))
            .sum();
        // `apps/` and `docs/` hold most files in any repository, so size says nothing at the top.
        let bulk = f64::from(!folder.is_empty()) * held as f64 / self.manifests.len().max(1) as f64;
        let is_inside = path::folders_above(folder)
            .chain([folder.as_str()])
            .any(|above| self.likely_clusters.contains(above));
        let is_beside = WORDS.envs.has(path::file_name(folder))
            && self.above_clusters.contains(path::folder(folder));
        let are_files = !candidate.affixes.1.is_empty() && !candidate.is_of_values_files();
        vec![
            (
                4.0 * f64::from(is_filled_in),
                "a generator fills in a cluster's name here",
            ),
            (2.0 * bulk.sqrt(), "they hold much of the repository"),
            (
                -3.0 * f64::from(is_inside),
                "they lie inside what may be a cluster",
            ),
            (
                -2.0 * f64::from(is_beside),
                "they lie beside a folder of clusters",
            ),
            (-0.1 * folder.matches('/').count() as f64, "they lie deep"),
            (candidate.word(), "the folder's name"),
            (-1.5 * f64::from(are_files), "they are single files"),
        ]
    }

    /// How many manifests are at or below `place`.
    fn manifests_at(&self, place: &str) -> usize {
        let from_there = &self.manifests[self.manifests.partition_point(|file| *file < place)..];
        let alike = from_there.iter().take_while(|file| file.starts_with(place));
        alike.filter(|file| path::is_under(file, place)).count()
    }
}
