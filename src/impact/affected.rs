//! Which clusters with an app list a change affects, so that only those are rendered.

use std::collections::{HashMap, HashSet};

use aho_corasick::AhoCorasick;
use itertools::Itertools;

use super::Impact;
use crate::argo::{Build, Deployment, Graph, Manifest, Origin, Output};
use crate::error::Result;
use crate::fleet::{Branch, Cluster};
use crate::layout::ClusterId;
use crate::yaml::{Node, go_yaml};
use crate::{names, parallel, path};

/// The clusters whose graphs may differ, each with how much has to be built to see that.
#[derive(Default)]
pub struct Affected(HashMap<ClusterId, Build>);

/// The changed files, by whether a cluster's name is in their path.
struct ChangedFiles<'i> {
    all: HashSet<&'i str>,
    /// The names of the clusters that are in those paths.
    names: HashSet<&'i str>,
    /// The files that have no cluster's name, and that are no prose.
    shared: Vec<&'i str>,
    search: Option<AhoCorasick>,
}

impl<'i> ChangedFiles<'i> {
    fn of(impact: &'i Impact<'_>) -> Self {
        let (mut names, mut shared) = (HashSet::new(), Vec::new());
        for file in &impact.changed {
            let sides = [&impact.before, &impact.after];
            let mut found = sides
                .into_iter()
                .flat_map(|side| side.fleet.names.find(file))
                .peekable();
            if found.peek().is_none() && !path::is_prose(file) {
                shared.push(file.as_str());
            }
            names.extend(found.map(|(_, name)| name));
        }
        Self {
            all: impact.changed.iter().map(String::as_str).collect(),
            search: AhoCorasick::new(&names).ok(),
            names,
            shared,
        }
    }

    fn are_of(&self, cluster: Cluster<'_>) -> bool {
        self.names.contains(cluster.id().name.as_str())
            || cluster
                .paths
                .main_files()
                .any(|file| self.all.contains(file.as_str()))
    }

    /// Whether the parent or the values of `cluster` name a cluster whose files have changed.
    fn are_mentioned_by(&self, cluster: Cluster<'_>) -> bool {
        cluster.paths.main_files().any(|file| {
            let text = cluster.branch.index.text(file);
            self.search
                .as_ref()
                .is_none_or(|search| search.is_match(&*text))
        })
    }
}

impl Affected {
    /// The clusters that a change affects, where nothing can be assumed about the change, as for
    /// `diff` and `check --since`. For a plan of incubate's own, see `by_plan`. `build` is the most
    /// that the caller wants built.
    pub fn by_change(impact: &Impact<'_>, build: Build) -> Result<Self> {
        let (changed, new) = (ChangedFiles::of(impact), impact.after.branch);
        let (mut affected, explained) = Self::readers(impact, &changed, build)?;
        let affects_all = changed.shared.iter().any(|file| {
            let may_be_read_unseen = !explained.contains(file) && !new.chart.is_ours();
            (path::is_under(file, names::SETTINGS_FOLDER) && path::stem(file) == "config")
                || narrows_project(file, impact)
                || (may_be_read_unseen && can_break_reader(file, new, build))
        });
        let of_old = impact.before.branch.clusters.iter();
        let gone = of_old.filter(|old| impact.after.cluster(&old.id).is_none());
        let further = gone.chain(new.clusters.iter().filter(|_| affects_all));
        affected
            .0
            .extend(further.map(|cluster| (cluster.id.clone(), build)));
        Ok(affected)
    }

    /// Those that a plan affects. It edits a shared file only to add or remove an entry, so a cluster
    /// that is not known to read that file is taken not to.
    pub fn by_plan(impact: &Impact<'_>) -> Result<Self> {
        let (changed, build, after) = (
            ChangedFiles::of(impact),
            impact.build_for_applications(),
            &impact.after,
        );
        let deletes = impact
            .changed
            .iter()
            .any(|file| !after.branch.files.has_file(file));
        let mut affected = Self::default();
        if !changed.shared.is_empty() && !impact.subjects.is_empty() {
            (affected, _) = Self::readers(impact, &changed, build)?;
        }
        // If the plan deletes files of `edge-1`, and another cluster's parent or values file
        // mentions `edge-1`, that cluster may read them. Only Helm can tell, so it counts as
        // affected. A plan without subjects affects every cluster.
        let is_affected = |cluster: &Cluster<'_>| {
            impact.subjects.is_empty() || (deletes && changed.are_mentioned_by(*cluster))
        };
        let others = after.fleet.clusters_of(after.branch).filter(is_affected);
        let ids = others.map(|cluster| cluster.id()).chain(&impact.subjects);
        affected.0.extend(ids.map(|id| (id.clone(), build)));
        Ok(affected)
    }

    /// The clusters that own or read a changed file, and the shared files that some cluster reads.
    fn readers<'i>(
        impact: &Impact<'_>,
        changed: &ChangedFiles<'i>,
        build: Build,
    ) -> Result<(Self, HashSet<&'i str>)> {
        let judge = |cluster: &Cluster<'_>| {
            let is_near = !changed.shared.is_empty() || changed.are_mentioned_by(*cluster);
            let below = is_near.then(|| impact.after.below_parent(cluster.id(), Build::Nothing));
            let graph = below
                .transpose()?
                .flatten()
                .map(|below| below.graph.clone())
                .unwrap_or_default();
            let is_read = |file: &&str| graph.deployments.iter().any(|made| made.depends_on(file));
            let explained = changed.shared.iter().copied().filter(is_read).collect_vec();
            let needed = changed.are_of(*cluster).then_some(build);
            let needed = needed.or_else(|| needed_for(impact, &graph, build));
            Ok((
                needed.map(|needed| (cluster.id().clone(), needed)),
                explained,
            ))
        };
        let clusters = impact
            .after
            .fleet
            .clusters_of(impact.after.branch)
            .collect_vec();
        let (needed, explained): (Vec<_>, Vec<_>) = parallel::try_map(&clusters, judge)?;
        Ok((
            Self(needed.into_iter().flatten().collect()),
            explained.into_iter().flatten().collect(),
        ))
    }

    /// Has the workloads of the cluster `id` built too, if anything of it is built.
    pub fn deepen(&mut self, id: &ClusterId) {
        if let Some(build @ Build::Applications) = self.0.get_mut(id) {
            *build = Build::Workloads;
        }
    }

    /// How much of the cluster has to be built. It is `None` if the change does not affect it.
    pub fn build_for(&self, id: &ClusterId) -> Option<Build> {
        self.0.get(id).copied()
    }
}

/// How much has to be built to see what the change does in `graph`, which was walked without a
/// build. It is `None` if no deployment there is written in a changed file or reads one. It is
/// `Build::Nothing` if all those that do make only workloads, and `build` does not ask for
/// workloads. Otherwise it is `build`.
pub(super) fn needed_for(impact: &Impact<'_>, graph: &Graph, build: Build) -> Option<Build> {
    let needed = |deployment: &Deployment| match deployment.output {
        Output::Workloads if build < Build::Workloads => Build::Nothing,
        _ => build,
    };
    graph
        .deployments
        .iter()
        .filter(|made| impact.touches(made))
        .map(needed)
        .max()
}

/// Whether a child that reads `file` may have a finding because of the change to it.
fn can_break_reader(file: &str, branch: &Branch, build: Build) -> bool {
    let name = path::file_name(file);
    let is_unparsable = || {
        let is_plain_yaml = path::without_yaml(file).is_some() && !file.contains("templates/");
        is_plain_yaml
            && branch
                .index
                .document(file)
                .is_none_or(|document| go_yaml::refusal(&document).is_some())
    };
    !file.starts_with('.')
        && (build == Build::Workloads
            || !branch.files.has_file(file)
            || path::KUSTOMIZATIONS.contains(&name)
            || name.starts_with("Chart.")
            || is_unparsable())
}

/// Whether `file` has an AppProject that may refuse more than before: it is new, has lost something, or
/// has gained a denial such as `!kube-system`.
fn narrows_project(file: &str, impact: &Impact<'_>) -> bool {
    let [old, new] =
        [&impact.before, &impact.after].map(|side| project_settings(side.branch, file));
    if old.is_empty() {
        return !new.is_empty();
    }
    !old.is_subset(&new) || new.difference(&old).any(|setting| setting.contains('!'))
}

/// Each setting of the AppProjects in `file`, and each item of a list, with its project and its key.
fn project_settings(branch: &Branch, file: &str) -> HashSet<String> {
    let mut settings = HashSet::new();
    let document = branch.index.document_with(file, &["AppProject"]);
    let manifests = document
        .into_iter()
        .flat_map(|document| Manifest::all_in(document, &Origin::Written));
    for project in manifests.filter(|manifest| manifest.kind() == "AppProject") {
        let id = format!(
            "{:?}/{}",
            project.text_at("metadata.namespace"),
            project.name()
        );
        for (key, _, value) in project.root.get("spec").into_iter().flat_map(Node::pairs) {
            let items = if value.is_list() {
                value.items()
            } else {
                std::slice::from_ref(value)
            };
            settings.extend(
                items
                    .iter()
                    .map(|item| format!("{id} {key} {}", item.to_flow())),
            );
        }
        settings.insert(id);
    }
    settings
}
