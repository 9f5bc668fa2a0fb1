//! Where a cluster without an app list deploys to, and which values say so. Both are read from the graph,
//! since the key that holds a destination may have any name.

use std::collections::HashSet;

use itertools::Itertools;

use super::{BranchGraph, Cluster, ClusterGraph};
use crate::argo::{Build, Deployment, Destination};
use crate::error::Result;
use crate::files::{Change, File};
use crate::path::{self, RepoPath};
use crate::yaml::{Node, splice};

/// Each value that may set the destination is replaced by this and a number.
const PROBE: &str = "incubate-probe-";

const AFFIXES: [&str; 2] = ["namePrefix", "nameSuffix"];

#[derive(Default)]
pub struct Whereabouts {
    /// Where most of its Applications deploy to, unless that is Argo CD's own cluster.
    pub remote: Option<Destination>,
    /// Whether another cluster deploys there too, as the envs of one cluster do.
    pub is_shared: bool,
    /// Whether it deploys to Argo CD's own cluster, while most of the others deploy elsewhere.
    pub is_hub: bool,
    /// The places whose change moves its Applications, if `remote` is a name that is not the cluster's.
    pub setters: Vec<Setter>,
    /// Its own kustomizations that put a prefix or a suffix on the names of its Applications.
    pub affixing: Vec<String>,
}

/// A value that an ApplicationSet, a chart or a patch makes a destination of.
pub struct Setter {
    pub file: String,
    pub key: String,
}

impl Whereabouts {
    pub fn of(cluster: Cluster<'_>, build: Build) -> Result<Self> {
        let focus = HashSet::from([cluster.id().clone()]);
        let graph = BranchGraph::around(cluster.fleet, cluster.branch, focus);
        let shares = graph.shares(build)?;
        let Some(own) = shares.iter().find(|share| share.id() == cluster.id()) else {
            return Ok(Self::default());
        };
        let others = shares.iter().filter(|other| {
            !other.id().is_same_cluster(cluster.id()) && other.applications().next().is_some()
        });
        let theirs = others.map(ClusterGraph::remote_destination).collect_vec();
        let remote = own.filled_destination();
        let setters = match remote {
            Some(Destination::Name(name))
                if !cluster.fleet.names.mentions(name, &cluster.id().name) =>
            {
                setters_of(own, name, build)?
            }
            _ => Vec::new(),
        };
        Ok(Self {
            is_shared: remote.is_some() && theirs.contains(&remote),
            is_hub: own.remote_destination().is_none()
                && own.applications().next().is_some()
                && 2 * theirs.iter().flatten().count() > theirs.len(),
            remote: remote.cloned(),
            setters,
            affixing: affixing_kustomizations(own),
        })
    }

    /// The destination that no other cluster may have.
    pub fn claim(&self) -> Option<&Destination> {
        self.remote.as_ref().filter(|_| !self.is_shared)
    }
}

fn affixing_kustomizations(own: &ClusterGraph<'_>) -> Vec<String> {
    let makers = own
        .applications()
        .filter_map(|made| own.graph.maker_of(made));
    let files = makers
        .unique_by(|maker| maker.id)
        .flat_map(Deployment::files);
    let has_affix = |file: &&str| {
        let document = own.cluster.branch.index.document_with(file, &AFFIXES);
        document.is_some_and(|document| {
            document
                .root()
                .is_some_and(|root| AFFIXES.iter().any(|key| root.get(key).is_some()))
        })
    };
    files
        .filter(|file| path::is_kustomization(file) && own.cluster.owns(file))
        .filter(has_affix)
        .map(str::to_owned)
        .collect()
}

/// Gives each value that equals `name`, in the files that make the Applications of `own`, a text of its
/// own. One walk then shows which of them come out as a destination.
fn setters_of(own: &ClusterGraph<'_>, name: &str, build: Build) -> Result<Vec<Setter>> {
    let Cluster { fleet, branch, .. } = own.cluster;
    // An Application that is written out names its destination itself.
    let makers = own.applications().filter_map(|made| {
        own.graph
            .maker_of(made)
            .filter(|maker| maker.is_set() || made.file().is_none())
    });
    let lineages = makers.flat_map(|maker| own.graph.lineage(maker));
    let files = lineages
        .unique_by(|maker| maker.id)
        .flat_map(|maker| maker.files().chain(maker.file()));
    let (mut probed, mut changes) = (Vec::new(), Vec::new());
    for document in files
        .unique()
        .filter_map(|file| branch.index.document_with(file, &[name]))
    {
        let mut edits = Vec::new();
        for root in &document.roots {
            root.walk(&mut |keys, node: &Node| {
                if node.text() == Some(name) {
                    edits.push(splice::set_scalar(
                        &document.text,
                        node,
                        &format!("{PROBE}{}", probed.len()),
                    ));
                    probed.push(Some(Setter {
                        file: document.path.clone(),
                        key: keys.last().copied().unwrap_or_default().to_owned(),
                    }));
                }
            });
        }
        // An alias gives the place of its anchor a second time.
        let edits = edits
            .into_iter()
            .unique_by(|(span, _)| span.start)
            .sorted_by_key(|(span, _)| span.start);
        changes.push(Change {
            path: RepoPath::new(&document.path)?,
            file: Some(File::plain(splice::plain(
                &document.text,
                &edits.collect_vec(),
            ))),
        });
    }
    if probed.is_empty() {
        return Ok(Vec::new());
    }
    let fleet = fleet.with_changes_to(branch, &changes)?;
    let graph = BranchGraph::around(&fleet, fleet.version_of(branch), [own.id().clone()].into())
        .shared(build)?;
    let number = |made: &Deployment| {
        let destination = made.application.destination.as_ref()?;
        destination
            .as_str()
            .strip_prefix(PROBE)?
            .parse::<usize>()
            .ok()
    };
    let numbers = graph.deployments.iter().filter_map(number);
    Ok(numbers
        .filter_map(|number| probed.get_mut(number)?.take())
        .collect())
}
