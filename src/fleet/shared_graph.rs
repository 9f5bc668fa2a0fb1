//! Walks the shared graph of a branch: every Application that is no cluster's parent with an app
//! list, nor below one.

use itertools::Itertools;

use super::assumed_readers::AssumedReaders;
use super::{Branch, Effort, Fleet, Focus, served_by};
use crate::argo::{self, Deployment, FurtherRoots, Graph, Identity, Registry, Survey, Walk};
use crate::error::Result;
use crate::layout::ClusterPaths;
use crate::memo::Lazy;
use crate::path;
use crate::repo_url::RepoUrl;

/// Walks the shared graph of `branch`. Without a `focus`, all of the tree is walked, and built as
/// far as `effort` says.
///
/// `assumed_url` is the URL that an earlier graph assumed for this repository. It is passed on
/// because the files from which that URL was worked out may have been deleted since.
pub(super) fn walk(
    fleet: &Fleet,
    branch: &Branch,
    effort: &Effort,
    focus: Option<&Focus>,
    assumed_url: Option<RepoUrl>,
) -> Result<Graph> {
    let owners = &branch.owners;
    let seeds = focus.and_then(|focus| focus.seeds.as_ref());
    let unrelated = seeds.map(|seeds| &seeds.unrelated);
    let is_unrelated = |file: &str| {
        unrelated.is_some_and(|ids| owners.of(file).is_some_and(|owner| ids.contains(&owner.id)))
    };
    let is_spared = |deployment: &Deployment, graph: &Graph| {
        focus.is_some_and(|focus| {
            served_by(branch, graph, deployment).is_some_and(|id| !focus.clusters.contains(id))
                && !deployment.depends_on_any(&focus.changed)
        })
    };
    let survey = match seeds {
        Some(seeds) => &branch.survey_of(&seeds.files),
        None => branch.survey()?,
    };
    let is_in_view =
        |cluster: &&ClusterPaths| unrelated.is_none_or(|ids| !ids.contains(&cluster.id));
    let mut in_view = branch.clusters.iter().filter(is_in_view).collect_vec();
    let registry = Lazy::default();
    let all_in_view = in_view.clone();
    let walk = Walk {
        checkout: &branch.checkout,
        elsewhere: &fleet.remote.elsewhere,
        registry: &|| Registry::clone(registry.get(|| branch.registry(&all_in_view))),
        build: effort.build,
        unchanged: &effort.unchanged,
        keeps_workloads: effort.keeps_workloads,
        is_of_other_graph: &|file| owners.is_main_file(file) || is_unrelated(file),
        is_spared: &is_spared,
    };
    let name = branch
        .name
        .as_ref()
        .or(fleet.remote.default_branch.as_ref());
    let identity = Identity {
        assumed_url,
        ..fleet.identity(name.unwrap_or(&fleet.layout().envs[0].branch))
    };
    // An app list says what its cluster deploys, so nothing is assumed beside it.
    in_view.retain(|cluster| cluster.values.is_none());
    with_assumed_readers(
        &walk,
        identity,
        survey,
        &AssumedReaders::of(branch, &in_view),
    )
}

/// Whatever may make Applications is assumed first, since those may turn out to read the other files.
fn with_assumed_readers(
    walk: &Walk<'_>,
    identity: Identity,
    survey: &Survey,
    readers: &AssumedReaders<'_>,
) -> Result<Graph> {
    let further: [FurtherRoots<'_>; 6] = [
        &|graph| readers.overlays(graph),
        &|graph| readers.charts(graph, |chart| walk.checkout.chart_may_deploy(chart)),
        &|graph| readers.kustomizations(graph),
        &|graph| readers.charts(graph, |_| true),
        &|graph| readers.folders(graph),
        &|graph| readers.remote_charts(graph),
    ];
    let graph = argo::graph_of_survey(walk, identity, survey, &further)?;
    let mut unread = readers.lacking_a_reader(&graph);
    let is_switched_off = |file: &str| {
        path::folders_above(file)
            .chain([file])
            .any(|place| survey.commented_out.contains(place))
    };
    unread.retain(|file| !is_switched_off(file));
    Ok(Graph { unread, ..graph })
}

/// Whether `file` holds an Application of the shared graph, or one of those reads it.
pub fn is_read_in_shared_graph(fleet: &Fleet, branch: &Branch, file: &str) -> bool {
    let read = branch.read_in_shared_graph.get(|| {
        let graph = walk(fleet, branch, &Effort::default(), None, None).unwrap_or_default();
        let files = graph
            .deployments
            .iter()
            .flat_map(|made| made.files().chain(made.file()));
        files.map(str::to_owned).collect()
    });
    read.contains(file)
}
