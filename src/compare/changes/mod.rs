//! What a change to a branch does to its Applications. Only what it can reach is built.

mod graphs;

use std::collections::HashSet;

use itertools::Itertools;
use serde::Serialize;

use super::blanks::{Blanked, BlankedSet, Blanks};
use super::fields::{Change, FieldChange, ResourceChange};
use crate::argo::Manifest;
use crate::argo::{Build, Fate, Graph, UnknownApplication};
use crate::error::Result;
use crate::fleet::{AppOfApps, Cluster, Effort, Reach, Version};
use crate::layout::ClusterId;
use crate::parallel;
use crate::{layout, text};
use graphs::{Comparison, Side};

#[derive(Default)]
pub struct Changes {
    /// Removals come first.
    pub applications: Vec<ApplicationChange>,
    /// Those that the change may affect in ways that cannot be told.
    pub unknown: Vec<UnknownApplication>,
}

/// The names are the keys of `--format json`.
#[derive(Serialize)]
pub struct ApplicationChange {
    pub name: String,
    pub kind: &'static str,
    #[serde(serialize_with = "by_name")]
    pub cluster: Option<ClusterId>,
    pub change: Change,
    pub fields: Vec<FieldChange>,
    /// Its inputs that have changed.
    pub files: Vec<String>,
    /// Set where workloads were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<Vec<ResourceChange>>,
    /// What becomes of the workloads of one that is removed, once it is deleted.
    #[serde(skip)]
    pub fate: Option<Fate>,
}

fn by_name<S: serde::Serializer>(id: &Option<ClusterId>, serializer: S) -> Result<S::Ok, S::Error> {
    id.as_ref().map(|id| &id.name).serialize(serializer)
}

impl Changes {
    pub fn between(old: Version<'_>, new: Version<'_>, build: Build) -> Result<Self> {
        let reach = Reach::of(old, new, Build::Workloads)?;
        if reach.changed.is_empty() {
            return Ok(Self::default());
        }
        let comparison = Comparison {
            reach: &reach,
            build,
        };
        let [was, is] = [old, new].map(|version| {
            let clusters = version
                .fleet
                .clusters_of(version.branch)
                .map(Cluster::in_passing);
            clusters
                .filter(|cluster| reach.build_for(cluster.id()).is_some())
                .map(|cluster| (cluster.id(), cluster))
                .collect::<indexmap::IndexMap<_, _>>()
        });
        let ids = was.keys().chain(is.keys()).unique().collect_vec();
        let mut parts: Vec<_> = parallel::try_map(&ids, |id| {
            comparison.of_cluster(
                id,
                [old, new],
                [&was, &is].map(|clusters| clusters.get(*id).copied()),
            )
        })?;

        let [before, after] = comparison.graphs(build, |effort| {
            let effort = effort.clone().within(reach.focus.as_ref());
            Ok([
                old.fleet.graph_outside_clusters(old.branch, &effort)?,
                new.fleet.graph_outside_clusters(new.branch, &effort)?,
            ])
        })?;
        parts.push(comparison.of_graphs(
            Side {
                graph: &before,
                branch: old.branch,
                cluster: None,
            },
            Side {
                graph: &after,
                branch: new.branch,
                cluster: None,
            },
        ));

        if !new.fleet.layout().has_app_list() {
            parts.push(Self {
                unknown: unread_by_cluster(&reach.changed, [(old, &before), (new, &after)]),
                ..Self::default()
            });
        }
        let (applications, unknown): (Vec<_>, Vec<_>) = parts
            .into_iter()
            .map(|part| (part.applications, part.unknown))
            .unzip();
        Ok(Self {
            applications: applications
                .into_iter()
                .flatten()
                .sorted_by_key(|application| application.change)
                .collect(),
            unknown: unknown.into_iter().flatten().unique().collect(),
        })
    }

    /// The Applications, with those together that have the same change on different clusters.
    pub fn groups(&self) -> Vec<Vec<&ApplicationChange>> {
        let (mut alike, mut groups) = (BlankedSet::default(), Vec::<Vec<_>>::new());
        for (cluster, applications) in &self
            .applications
            .iter()
            .chunk_by(|application| &application.cluster)
        {
            let blanks = cluster.as_ref().map(Blanks::of);
            for application in applications {
                let ApplicationChange {
                    name,
                    change,
                    fields,
                    files,
                    resources,
                    fate,
                    ..
                } = application;
                let whole = serde_json::json!([
                    name,
                    change,
                    fields,
                    files,
                    resources,
                    format!("{fate:?}")
                ])
                .to_string();
                let group = alike.group_of(blanks.as_ref().map_or_else(
                    || Blanked::exactly(whole.clone()),
                    |blanks| blanks.blanked(&whole),
                ));
                groups.resize_with(groups.len().max(group + 1), Vec::new);
                groups[group].push(application);
            }
        }
        groups
    }
}

/// The clusters with changed files that nothing in either graph reads. What deploys them is not in
/// sight, so it would be wrong to say that nothing changes.
fn unread_by_cluster<'f>(
    changed: impl IntoIterator<Item = &'f String>,
    sides: [(Version<'_>, &Graph); 2],
) -> Vec<UnknownApplication> {
    let deployments = sides.iter().flat_map(|(_, graph)| &graph.deployments);
    let read: HashSet<_> = deployments
        .flat_map(|made| made.files().chain(made.manifest().and_then(Manifest::file)))
        .collect();
    let unread = changed
        .into_iter()
        .filter(|file| layout::is_manifest(file) && !read.contains(file.as_str()));
    let owned = unread.filter_map(|file| {
        Some((
            &sides
                .iter()
                .find_map(|(version, _)| version.branch.owner_of(file))?
                .0
                .id
                .name,
            file,
        ))
    });
    let unknown = |(cluster, files): (&String, Vec<_>)| UnknownApplication {
        application: cluster.clone(),
        reason: format!(
            "no Application here is known to read its {}",
            text::short_list(files, 2)
        ),
    };
    owned
        .into_group_map()
        .into_iter()
        .sorted()
        .map(unknown)
        .collect()
}

impl Comparison<'_> {
    fn of_cluster(
        &self,
        id: &ClusterId,
        [old, new]: [Version<'_>; 2],
        clusters: [Option<Cluster<'_>>; 2],
    ) -> Result<Changes> {
        let graph_of = |cluster: Option<Cluster<'_>>, effort: &Effort| match cluster {
            Some(cluster) => {
                AppOfApps::with_graph(cluster, effort.clone()).map(|loaded| loaded.graph)
            }
            None => Ok(Graph::default()),
        };
        // On incubate's chart the entries tell exactly who reads what, so Helm has nothing to add.
        let is_told_by_entries = self.build < Build::Workloads
            && new.branch.chart.is_ours()
            && self.reach.needed_for(
                &graph_of(clusters[1], &Effort::default())?,
                Build::Applications,
            ) == Some(Build::Nothing);
        let build = if is_told_by_entries {
            Build::Nothing
        } else {
            self.build
        };
        let [before, after] = self.graphs(build, |effort| {
            let (before, after) = rayon::join(
                || graph_of(clusters[0], effort),
                || graph_of(clusters[1], effort),
            );
            Ok([before?, after?])
        })?;
        if clusters
            .iter()
            .zip([&before, &after])
            .any(|(cluster, graph)| cluster.is_some() && graph.deployments.is_empty())
        {
            let unknown = UnknownApplication {
                application: new.fleet.layout().parent_name(id),
                reason: "its values file is missing or cannot be read".to_owned(),
            };
            return Ok(Changes {
                unknown: vec![unknown],
                ..Changes::default()
            });
        }
        Ok(self.of_graphs(
            Side {
                graph: &before,
                branch: old.branch,
                cluster: Some(id),
            },
            Side {
                graph: &after,
                branch: new.branch,
                cluster: Some(id),
            },
        ))
    }

    /// The graphs before and after, as `walk` gives them. Workloads are built only where they may
    /// differ.
    fn graphs(
        &self,
        build: Build,
        walk: impl Fn(&Effort) -> Result<[Graph; 2]>,
    ) -> Result<[Graph; 2]> {
        let [before, after] = walk(&build.min(Build::Applications).into())?;
        if build < Build::Workloads {
            return Ok([before, after]);
        }
        let changed_in = |graph: &Graph, other: &Graph| {
            let pairs = graph.deployments.iter().zip(graph.counterparts(other));
            let changed = pairs.filter(|(own, theirs)| {
                theirs.is_none_or(|index| other.deployments[index].fingerprint != own.fingerprint)
            });
            changed
                .filter_map(|(own, _)| own.fingerprint)
                .collect::<HashSet<_>>()
        };
        let changed = &changed_in(&before, &after) | &changed_in(&after, &before);
        walk(&Effort {
            build,
            unchanged: &before.fingerprints() - &changed,
            keeps_workloads: true,
            ..Effort::default()
        })
    }
}
