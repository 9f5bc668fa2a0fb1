//! Which clusters a change can reach, so that only those are rendered.

use std::collections::{HashMap, HashSet};

use aho_corasick::AhoCorasick;
use itertools::Itertools;

use super::{AppOfApps, Branch, Cluster, Fleet};
use crate::argo::{Build, Deployment, Graph, Output};
use crate::error::Result;
use crate::fleet::Arc;
use crate::fleet::Focus;
use crate::layout::ClusterId;
use crate::{names, parallel, path};

/// One branch, in the fleet as it is at one time.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub fleet: &'a Fleet,
    pub branch: &'a Branch,
}

#[derive(Default)]
pub struct Reach {
    /// The files that are added, changed or deleted.
    pub changed: Vec<String>,
    /// The clusters whose graphs may differ, each with whether only Helm can tell how.
    clusters: HashMap<ClusterId, Build>,
    /// Set where every changed file is a cluster's own, in a layout without app lists.
    pub focus: Option<Arc<Focus>>,
}

impl Reach {
    /// `build` is the most that is wanted.
    pub fn of(old: Version<'_>, new: Version<'_>, build: Build) -> Result<Self> {
        let changed = new
            .branch
            .checkout
            .files
            .changed_since(&old.branch.checkout.files)?;
        let mut reach = Self {
            changed,
            ..Self::default()
        };
        if !new.fleet.layout().has_app_list() {
            let owner = |file: &String| {
                Some(
                    new.branch
                        .owner_of(file)
                        .or(old.branch.owner_of(file))?
                        .0
                        .id
                        .clone(),
                )
            };
            let clusters: Option<_> = reach
                .changed
                .iter()
                .filter(|file| !path::is_prose(file))
                .map(owner)
                .collect();
            reach.focus = clusters.map(|clusters| {
                Arc::new(Focus {
                    clusters,
                    changed: reach.changed.clone(),
                })
            });
            return Ok(reach);
        }
        let (mut named, mut shared) = (HashSet::new(), Vec::new());
        for file in &reach.changed {
            let mut names = [old, new]
                .map(|version| version.fleet.names.find(file))
                .into_iter()
                .flatten()
                .peekable();
            if names.peek().is_none() && !path::is_prose(file) {
                shared.push(file.as_str());
            }
            named.extend(names.map(|(_, name)| name));
        }

        let needles = AhoCorasick::new(&named).ok();
        let mentions_named = |file: &String| {
            needles
                .as_ref()
                .is_none_or(|needles| needles.is_match(&new.branch.files.skim(file)))
        };
        let judge = |cluster: &Cluster<'_>| {
            let is_own_change = named.contains(cluster.id().name.as_str())
                || cluster
                    .paths
                    .files()
                    .any(|file| reach.changed.contains(file));
            let is_near = !shared.is_empty() || cluster.paths.files().any(mentions_named);
            let graph = if is_near {
                AppOfApps::with_graph(cluster.in_passing(), Build::Nothing)?.graph
            } else {
                Graph::default()
            };
            let explained = shared.iter().copied().filter(|file| {
                graph
                    .deployments
                    .iter()
                    .any(|deployment| deployment.depends_on(file))
            });
            let needed = if is_own_change {
                Some(build)
            } else {
                reach.needed_for(&graph, build)
            };
            Ok((cluster.id().clone(), needed, explained.collect_vec()))
        };
        let judged: Vec<_> =
            parallel::try_map(&new.fleet.clusters_of(new.branch).collect_vec(), judge)?;

        let explained: HashSet<_> = judged
            .iter()
            .flat_map(|(.., explained)| explained)
            .collect();
        let reaches_all = shared.iter().any(|file| {
            let may_be_read_unseen = !explained.contains(file) && !new.branch.chart.is_ours();
            (path::is_under(file, names::SETTINGS_FOLDER) && path::stem(file) == "config")
                || narrows_project(file, old, new)
                || (may_be_read_unseen && can_break_reader(file, new.branch, build))
        });
        let mut clusters: HashMap<_, _> = old
            .branch
            .clusters
            .iter()
            .map(|cluster| (cluster.id.clone(), build))
            .collect();
        for (id, needed, _) in judged {
            match if reaches_all { Some(build) } else { needed } {
                Some(needed) => clusters.insert(id, needed),
                None => clusters.remove(&id),
            };
        }
        reach.clusters = clusters;
        Ok(reach)
    }

    /// What it takes to see the change in `graph`, which was not built. `None` if it is not there.
    pub fn needed_for(&self, graph: &Graph, build: Build) -> Option<Build> {
        let reached = graph
            .deployments
            .iter()
            .filter(|deployment| self.touches(deployment));
        let needed = |deployment: &Deployment| match deployment.output {
            Output::Workloads if build < Build::Workloads => Build::Nothing,
            _ => build,
        };
        reached.map(needed).max()
    }

    pub fn touches(&self, deployment: &Deployment) -> bool {
        self.changed.iter().any(|file| deployment.depends_on(file))
    }

    /// How much of the cluster has to be built. `None` if the change does not reach it.
    pub fn build_for(&self, id: &ClusterId) -> Option<Build> {
        self.clusters.get(id).copied()
    }
}

/// Whether `file` held an AppProject, and has lost a line or gained a denial.
fn narrows_project(file: &str, old: Version<'_>, new: Version<'_>) -> bool {
    let [was, is] = [old, new]
        .map(|version| String::from_utf8_lossy(&version.branch.files.skim(file)).into_owned());
    let [old_lines, new_lines] = [&was, &is].map(|text| text.lines().collect::<HashSet<_>>());
    let denies = || {
        new_lines
            .difference(&old_lines)
            .any(|line| line.contains('!'))
    };
    if was.contains("AppProject") {
        !old_lines.is_subset(&new_lines) || denies()
    } else {
        is.contains("AppProject")
    }
}

/// Whether a child that reads `file` may have a finding because of the change to it.
fn can_break_reader(file: &str, branch: &Branch, build: Build) -> bool {
    let name = path::file_name(file);
    let is_unparsable = || {
        let is_plain_yaml = path::without_yaml(file).is_some() && !file.contains("templates/");
        is_plain_yaml
            && branch
                .files
                .document(file)
                .is_none_or(|document| document.refusal_by_go_yaml().is_some())
    };
    !file.starts_with('.')
        && (build == Build::Workloads
            || !branch.files.has_file(file)
            || path::KUSTOMIZATIONS.contains(&name)
            || name.starts_with("Chart.")
            || is_unparsable())
}
