//! `incubate compare`.

use itertools::Itertools;

use super::trees::CheckedTree;
use super::{FleetRepo, env_branches, naming};
use crate::compare::clusters::{self, Difference};
use crate::error::{Error, Result};
use crate::fleet::{Cluster, Fleet};
use crate::layout::{ClusterId, Kind};
use crate::{path, request, text};

pub struct CompareRequest<'a> {
    /// Each is a name, `ENV/NAME` or a path.
    pub clusters: [&'a str; 2],
    pub kind: Kind,
    pub app: Option<&'a str>,
}

pub struct CompareOutcome {
    pub clusters: [ClusterId; 2],
    pub differences: Vec<Difference>,
}

/// A cluster is read from its env branch or, if it is not merged yet, from the work tree.
pub fn run(repo: &mut FleetRepo<'_>, request: &CompareRequest<'_>) -> Result<CompareOutcome> {
    for typed in request.clusters {
        request::word("a cluster", typed)?;
    }
    if request.clusters[0].contains('/') {
        naming::take_example(repo, request.clusters[0])?;
    }
    let mut fleets = vec![env_branches::env_branches(repo)?.fleet];
    if request
        .clusters
        .iter()
        .any(|typed| find(&fleets, typed, request.kind).is_err())
    {
        fleets.push(repo.fleet(vec![CheckedTree::read(repo, None, None)?.branch]));
    }
    let [left, right] = request
        .clusters
        .map(|typed| find(&fleets, typed, request.kind));
    let (left, right) = (left?, right?);
    let mut differences = clusters::between(left, right)?;
    if let Some(app) = request.app {
        let apps = [left.effective_apps()?, right.effective_apps()?].concat();
        if !apps.iter().any(|known| known == app) {
            return Err(Error::usage(
                "unknown-app",
                format!("neither {} nor {} runs {app}", left.id(), right.id()),
            )
            .hints(text::did_you_mean(app, &apps))
            .hint(format!(
                "they run {}",
                text::short_list(apps.iter().sorted().dedup(), 20)
            )));
        }
        differences.retain(|difference| difference.app.as_deref() == Some(app));
    }
    Ok(CompareOutcome {
        clusters: [left.id().clone(), right.id().clone()],
        differences,
    })
}

fn find<'f>(fleets: &'f [Fleet], typed: &str, kind: Kind) -> Result<Cluster<'f>> {
    let all = || {
        fleets
            .iter()
            .flat_map(Fleet::clusters)
            .unique_by(|cluster| cluster.id())
    };
    match all()
        .filter(|cluster| cluster.is_called(typed))
        .min_set_by_key(|cluster| cluster.id().kind != kind)[..]
    {
        [only] => Ok(only),
        [] => Err(
            Error::refused("unknown-cluster", format!("there is no cluster {typed}"))
                .hints(text::did_you_mean(
                    path::file_name(typed),
                    all().map(|cluster| &cluster.id().name),
                ))
                .hint(
                    "`incubate list` shows the clusters; for one in review, switch to its branch",
                ),
        ),
        ref several => {
            let names = several
                .iter()
                .map(|cluster| format!("{}/{}", cluster.id().env.name, cluster.id().name));
            Err(
                Error::usage("usage", format!("several envs have a cluster {typed}"))
                    .hint(format!("write one of {}", text::list(names))),
            )
        }
    }
}
