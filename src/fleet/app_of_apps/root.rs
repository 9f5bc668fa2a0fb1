//! The parent as the root of a cluster's graph, and whether Helm has rendered it.

use crate::argo::{Application, ApplicationFile, Assumption, Deployment, Fault, Source, Unknown};
use crate::files::Found;
use crate::fleet::Cluster;
use crate::layout::LayoutSource;
use crate::path;
use crate::yaml::Node;

pub enum Rendering {
    NotTried,
    /// Why Helm could not be asked.
    Skipped(Unknown),
    Failed(String),
    Done,
}

/// The parent as Argo CD would see it, less the faults that the convention's rules report: a
/// wrong repository, chart or values file. A cluster without one gets one made up.
pub(super) fn root(cluster: Cluster<'_>, parent: Option<&ApplicationFile>) -> Deployment {
    let manifest = parent.and_then(|parent| parent.manifest());
    let mut application = manifest.map(Application::of).unwrap_or_default();
    let name = application.name.take().filter(|name| !name.is_empty());
    let name = name.unwrap_or_else(|| cluster.layout().parent_name(cluster.id()));
    application.name = Some(name.clone());
    application
        .namespace
        .get_or_insert_with(|| cluster.id().env.namespace.clone());

    let written = parent.and_then(|parent| parent.source()).map(Node::span);
    let index = application
        .sources
        .iter()
        .position(|source| source.node.as_ref().map(Node::span) == written);
    let index = index.unwrap_or_else(|| {
        application.sources.push(Source::default());
        application.sources.len() - 1
    });
    let chart = with_own_files(cluster, parent, application.sources[index].clone());
    for other in &mut application.sources {
        other.is_taken_from_here = chart.is_taken_from_here
            && (&other.repo_url, &other.revision) == (&chart.repo_url, &chart.revision);
    }
    application.sources[index] = chart;
    let is_inferred = cluster.layout().source == LayoutSource::Inferred;
    Deployment {
        assumption: (is_inferred && parent.is_none()).then_some(Assumption::Reader),
        ..Deployment::new(name, application)
    }
}

/// `source`, made to read the chart and the cluster's values file from this branch.
fn with_own_files(
    cluster: Cluster<'_>,
    parent: Option<&ApplicationFile>,
    mut source: Source,
) -> Source {
    let (folder, files) = (cluster.chart_folder(parent), &cluster.branch.files);
    let is_elsewhere = source.chart.is_some()
        || (source.path.is_some()
            && !cluster
                .fleet
                .url()
                .is_some_and(|url| url.is(&source.repo_url)));
    if is_elsewhere && files.find(&folder) == Found::Nothing {
        return source;
    }
    let named = parent
        .map(|parent| parent.value_files(&folder, files))
        .unwrap_or_default();
    let is_own = |path: &Option<String>| *path == cluster.paths.values;
    if !named.iter().any(|(_, path)| is_own(path)) {
        source
            .value_files
            .retain(|entry| named.iter().all(|(node, _)| node.text() != Some(entry)));
        source.value_files.push(format!(
            "/{}",
            cluster.paths.values_file().replace('$', "$$")
        ));
    }
    let is_as_written = source
        .path
        .as_ref()
        .and_then(|path| path::resolve("", path))
        .as_ref()
        == Some(&folder);
    let path = if is_as_written {
        source.path
    } else {
        Some(folder)
    };
    Source {
        path,
        chart: None,
        is_taken_from_here: true,
        ..source
    }
}

pub(super) fn rendering_of(root: &Deployment) -> Rendering {
    let failure = root.faults.iter().find_map(|(fault, _)| match fault {
        Fault::BuildFailed { said, .. } | Fault::PastLimit(said) => Some(said.clone()),
        Fault::MissingFolder { path, .. } => Some(format!("there is no chart at {path}")),
        Fault::Unparsable(unreadable) => Some(format!("{} cannot be read", unreadable.place.path)),
        _ => None,
    });
    match (failure, &root.unknown) {
        _ if root.is_worked_out() => Rendering::Done,
        (Some(said), _) => Rendering::Failed(said),
        (None, Some(unknown)) => Rendering::Skipped(unknown.clone()),
        (None, None) => Rendering::Failed("a source of its parent is at fault".to_owned()),
    }
}
