//! Finds a branch's clusters: pairs each parent with its values file, parsing only the doubtful
//! ones.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::pattern::Pattern;
use super::{ClusterId, ClusterPaths, Kind, Layout, by_pattern};
use crate::argo::ApplicationFile;
use crate::error::Result;
use crate::files::{Files, Found};
use crate::index::Index;
use crate::path;

pub struct Discovered {
    pub clusters: Vec<ClusterPaths>,
    /// Files that are named like values files, but lie in no env's folder and are used by no parent.
    pub strays: Vec<String>,
}

/// `branch` is the env branch that `index` stands for. It tells the env of a cluster whose path does not.
pub fn discover(layout: &Layout, branch: Option<&str>, index: &Index) -> Result<Discovered> {
    let Some(telling) = &layout.by_pattern else {
        return by_values_files(layout, branch, index);
    };
    Ok(Discovered {
        clusters: by_pattern::clusters(telling, layout, branch, index)?,
        strays: Vec::new(),
    })
}

/// Whether the tree has the chart of `layout`, or one of its clusters.
pub fn is_used_in(layout: &Layout, index: &Index) -> bool {
    index.files.find(&layout.app_list.chart) != Found::Nothing
        || discover(layout, None, index).is_ok_and(|found| !found.clusters.is_empty())
}

fn by_values_files(layout: &Layout, branch: Option<&str>, index: &Index) -> Result<Discovered> {
    let finder = ClusterFinder::new(layout, branch, index)?;
    let paired: Vec<_> = finder
        .parent_files()?
        .into_par_iter()
        .filter_map(|parent| finder.pair(parent))
        .collect();
    let used: HashSet<&String> = paired
        .iter()
        .flat_map(|(cluster, named)| named.iter().chain(&cluster.values))
        .collect();

    let mut seen = HashSet::new();
    let unpaired = finder
        .values
        .values()
        .flatten()
        .filter(|(_, values)| !used.contains(values) && seen.insert(values));
    let mut clusters: Vec<_> = unpaired
        .map(|(id, values)| ClusterPaths::with_values(id.clone(), None, values.clone()))
        .collect();
    let known: HashSet<_> = finder
        .values
        .values()
        .flatten()
        .map(|(_, values)| values)
        .collect();
    let strays = finder
        .named_like_values()?
        .into_iter()
        .filter(|file| !known.contains(file) && !used.contains(file))
        .collect();
    clusters.extend(paired.into_iter().map(|(cluster, _)| cluster));
    let env_order = |cluster: &ClusterPaths| {
        layout
            .envs
            .iter()
            .position(|env| env.name == cluster.id.env.name)
    };
    clusters.sort_by(|a, b| {
        (env_order(a), &a.id.name, a.id.kind).cmp(&(env_order(b), &b.id.name, b.id.kind))
    });
    for paths @ ClusterPaths { id, parent, .. } in &clusters {
        let values = paths.values_file();
        match parent {
            Some(parent) => {
                log::debug!("{parent} is the parent of {id}, and has its values in {values}")
            }
            None => log::debug!("{values} is the values file of {id}, by paths.values"),
        }
    }
    Ok(Discovered { clusters, strays })
}

struct ClusterFinder<'a> {
    layout: &'a Layout,
    index: &'a Index,
    files: &'a Files,
    /// By cluster name, the values files that follow the convention.
    values: BTreeMap<String, Vec<(ClusterId, String)>>,
    /// Each kind with the file name of its parents or, where that holds no name, their path.
    parent_names: Vec<(Kind, Pattern)>,
}

impl<'a> ClusterFinder<'a> {
    fn new(layout: &'a Layout, branch: Option<&str>, index: &'a Index) -> Result<Self> {
        let mut finder = Self {
            layout,
            index,
            files: &index.files,
            values: BTreeMap::new(),
            parent_names: Vec::new(),
        };
        let envs = layout.envs.with_kinds();
        for (env, kind) in envs.sorted_by_key(|(env, _)| Some(&*env.branch) != branch) {
            for (name, file) in finder.matching(&layout.own_paths.values.fill(&env.slots(kind)))? {
                finder.values.entry(name.clone()).or_default().push((
                    ClusterId {
                        env: env.clone(),
                        name,
                        kind,
                    },
                    file,
                ));
            }
            let pattern = layout.parent_pattern(env, kind);
            let named = pattern.map(|whole| {
                (
                    kind,
                    if layout.has_incubators() {
                        whole.file_name()
                    } else {
                        whole
                    },
                )
            });
            finder
                .parent_names
                .extend(named.filter(|named| !finder.parent_names.contains(named)));
        }
        Ok(finder)
    }

    fn listed(&self, root: &str, depth: usize) -> Result<impl Iterator<Item = String>> {
        let found = self
            .files
            .walk(root, |folder| folder.matches('/').count() < depth)?;
        Ok(found
            .into_iter()
            .filter(|file| !self.layout.own_paths.ignored.is_match(file)))
    }

    /// Each cluster name with the file that `pattern` gives for it.
    fn matching(&self, pattern: &Pattern) -> Result<Vec<(String, String)>> {
        let candidates = self.listed(pattern.root(), pattern.to_string().matches('/').count())?;
        Ok(candidates
            .filter_map(|file| Some((pattern.capture(&file, "cluster")?.to_owned(), file)))
            .collect())
    }

    /// Incubators are looked for around their folders too, so that a misplaced one is seen.
    fn parent_files(&self) -> Result<Vec<String>> {
        let mut found = std::collections::BTreeSet::new();
        let patterns = self
            .layout
            .envs
            .with_kinds()
            .filter_map(|(env, kind)| self.layout.parent_pattern(env, kind));
        if self.layout.has_incubators() {
            let tops: HashSet<_> = patterns
                .filter_map(|pattern| pattern.root().split('/').next().map(str::to_owned))
                .collect();
            for top in tops {
                found.extend(
                    self.listed(&top, usize::MAX)?
                        .filter(|file| path::without_yaml(file).is_some()),
                );
            }
        } else {
            for pattern in patterns {
                found.extend(self.matching(&pattern)?.into_iter().map(|(_, file)| file));
            }
        }
        Ok(found.into_iter().collect())
    }

    fn named_like_values(&self) -> Result<Vec<String>> {
        let (root, name) = (
            self.layout.own_paths.values.root(),
            self.layout.own_paths.values.file_name(),
        );
        if !self.layout.has_incubators() || root.is_empty() || !name.has("kind") {
            return Ok(Vec::new());
        }
        let names = Kind::ALL.map(|kind| name.fill(&[("kind", kind.as_str())]));
        let named_so = |file: &String| {
            names
                .iter()
                .any(|name| name.matches(path::file_name(file)).is_some())
        };
        Ok(self
            .listed(root, root.matches('/').count() + 3)?
            .filter(named_so)
            .collect())
    }

    fn name_in(&self, file: &str) -> Option<(Kind, String)> {
        let shown = if self.layout.has_incubators() {
            path::file_name(file)
        } else {
            file
        };
        self.parent_names.iter().find_map(|(kind, pattern)| {
            Some((*kind, pattern.capture(shown, "cluster")?.to_owned()))
        })
    }

    fn own_values(&self, kind: Kind, name: &str) -> impl Iterator<Item = &(ClusterId, String)> {
        self.values
            .get(name)
            .into_iter()
            .flatten()
            .filter(move |(id, _)| id.kind == kind)
    }

    /// The cluster of the parent at `file`, and the files that the parent names.
    fn pair(&self, file: String) -> Option<(ClusterPaths, Vec<String>)> {
        let named = self.name_in(&file);
        if let Some((kind, name)) = &named {
            // Nearly every parent lists its values file in this plain way, and is not parsed.
            let bytes = self.files.read(&file).ok().flatten().unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            let plainly_named = |(id, values): &&(ClusterId, String)| {
                let line = format!("- {}", path::relative(&self.layout.app_list.chart, values));
                text.lines().any(|written| written.trim() == line)
                    && self.layout.parent_path(id).as_ref() == Some(&file)
            };
            if let Some((id, values)) = self.own_values(*kind, name).find(plainly_named) {
                return Some((
                    ClusterPaths::with_values(id.clone(), Some(file), values.clone()),
                    Vec::new(),
                ));
            }
        }
        let parent = self.index.document(&file).map(ApplicationFile::new);
        let references = parent
            .as_ref()
            .map(|parent| parent.value_paths(&self.layout.app_list.chart, self.files))
            .unwrap_or_default();
        let (kind, name) =
            named.or_else(|| self.name_of_misnamed(parent.as_ref()?, &references))?;
        let (id, values) = self.values_of(&file, kind, name, &references)?;
        Some((
            ClusterPaths::with_values(id, Some(file), values),
            references,
        ))
    }

    /// Other Applications may live among the incubators; only one that uses the chart is a parent.
    fn name_of_misnamed(
        &self,
        parent: &ApplicationFile,
        references: &[String],
    ) -> Option<(Kind, String)> {
        path::resolve("", parent.source()?.text_at("path")?)
            .filter(|chart| *chart == self.layout.app_list.chart)?;
        let by_values = references
            .iter()
            .find_map(|file| self.layout.owner_of_values(file));
        Some(by_values.map_or_else(
            || (Kind::Infra, path::stem(&parent.document.path).to_owned()),
            |id| (id.kind, id.name),
        ))
    }

    /// The env comes from `valueFiles`, since envs may share a folder.
    fn values_of(
        &self,
        file: &str,
        kind: Kind,
        name: String,
        references: &[String],
    ) -> Option<(ClusterId, String)> {
        let layout = self.layout;
        let in_its_folder = |id: &ClusterId| {
            layout
                .parent_path(id)
                .is_some_and(|path| path::folder(&path) == path::folder(file))
        };
        let mut own: Vec<_> = self.own_values(kind, &name).collect();
        own.sort_by_key(|(id, values)| (!references.contains(values), !in_its_folder(id)));
        let off_convention = references
            .iter()
            .rev()
            .find(|file| self.files.has_file(file) && layout.owner_of_values(file).is_none());
        if let Some(found) = own
            .first()
            .filter(|(_, values)| references.contains(values) || off_convention.is_none())
        {
            return Some((*found).clone());
        }
        let in_references = |id: &ClusterId| {
            references
                .iter()
                .any(|file| file.split('/').any(|part| part == id.env.name))
        };
        let candidates = layout.envs.iter().map(|env| ClusterId {
            env: env.clone(),
            name: name.clone(),
            kind,
        });
        let id = candidates.min_by_key(|id| {
            (
                !in_references(id),
                !in_its_folder(id),
                !crate::text::contains_whole(&name, &id.env.name),
            )
        })?;
        let values = off_convention
            .cloned()
            .unwrap_or_else(|| layout.values_path(&id));
        Some((id, values))
    }
}
