//! Works out a layout for a repository that has no settings and does not follow the convention.
//! The result is a settings file, so that a team can keep it and correct it.
//!
//! `holes` finds the spots in paths that names fill, `readings` joins them, `witnesses` rates each reading,
//! and `members` completes the best. `clusters` does that unasked, and `example` from one name.

mod app_list;
mod branches;
mod clusters;
mod envs;
mod evidence;
mod example;
mod groups;
mod holes;
mod likeness;
mod lists;
mod members;
mod patterns;
mod readers;
mod readings;
mod sample;
mod settings;
mod shares;
mod survey;
#[cfg(test)]
mod tests;
mod tree;
mod witnesses;

pub use branches::BranchTree;
use clusters::Clusters;
use envs::EnvNames;
use itertools::Itertools;
use patterns::Patterns;
use rayon::prelude::*;
use survey::Survey;

use crate::error::Result;
use crate::layout::{Doubt, RevisionKind, WORDS};

pub struct Inference {
    /// The text of a config.yaml. It is `None` if no cluster was found.
    pub settings: Option<String>,
    pub doubt: Option<Doubt>,
    /// The name of the example, if that is a skeleton. The settings ignore it.
    pub skeleton: Option<String>,
}

/// `others` are the further branches that may be an env's. `example` is the name or a path of one
/// cluster, if the user has given that.
pub fn infer(
    default: &BranchTree,
    others: &[BranchTree],
    example: Option<&str>,
) -> Result<Inference> {
    let mut surveys = vec![Survey::of(default, example)?];
    let known = &surveys[0].clusters;
    let followed = others
        .par_iter()
        .filter(|other| other.follows_itself(default, known));
    let mut followed: Vec<_> = followed.collect();
    // A working branch may be cut from an env's, whose clusters it then has too.
    followed.sort_by_key(|other| !RevisionKind::is_lasting_branch(&other.name));
    for other in followed {
        let survey = Survey::of(other, example)?;
        let is_own = |name: &&str| {
            surveys
                .iter()
                .all(|earlier| !earlier.clusters.names().contains(name))
        };
        let (own, carried): (Vec<_>, Vec<_>) =
            survey.clusters.names().into_iter().partition(is_own);
        // A branch on which someone tries out a new cluster has the others too. An env's has them only if the
        // names tell whose they are.
        let mut names = own.iter().chain(&carried);
        let is_apart = carried.is_empty()
            || (RevisionKind::is_lasting_branch(&other.name)
                && names.all(|name| WORDS.stages.part_of(name).is_some()));
        if !own.is_empty() && is_apart {
            surveys.push(survey);
        }
    }
    let has_applications = surveys[0].evidence.has_applications();
    surveys.retain(|survey| !survey.clusters.names().is_empty());
    if surveys.is_empty() {
        return Ok(Inference {
            settings: None,
            doubt: Some(Doubt::NoCluster { has_applications }),
            skeleton: None,
        });
    }
    Ok(Inference {
        settings: Some(settings_of(&surveys)?),
        doubt: doubt_of(&surveys),
        skeleton: surveys.into_iter().find_map(|survey| survey.skeleton),
    })
}

/// Branches that follow themselves bear each other out, so only a rival casts doubt on them.
fn doubt_of(surveys: &[Survey<'_>]) -> Option<Doubt> {
    let is_doubtful = |clusters: &&Clusters| {
        !clusters.is_certain() && (surveys.len() == 1 || !clusters.rivals.is_empty())
    };
    let doubtful = surveys
        .iter()
        .map(|survey| &survey.clusters)
        .find(is_doubtful)?;
    let rivals = doubtful.rivals.iter().map(|rival| rival.example.clone());
    Some(Doubt::Candidates(
        doubtful.example().into_iter().chain(rivals).collect(),
    ))
}

fn settings_of(surveys: &[Survey<'_>]) -> Result<String> {
    let found = surveys
        .iter()
        .map(|survey| (&*survey.branch.name, &survey.clusters));
    let envs = EnvNames::of(&found.collect_vec());
    let mut patterns = surveys.iter().map(|survey| patterns::find(survey, &envs));
    let patterns = patterns.fold_ok(Patterns::default(), Patterns::joined)?;
    let lists = surveys.iter().flat_map(|survey| &survey.clusters.lists);
    let lists = lists.map(|column| &column.list).unique().collect_vec();
    let first = &surveys[0];
    let app_list = lists
        .is_empty()
        .then(|| app_list::find(first, &envs))
        .flatten();
    Ok(settings::write(
        first,
        &envs,
        &patterns,
        &lists,
        app_list.as_ref(),
    ))
}
