//! Finds a cluster's footprint: by the layout's patterns, by what its values refer to and, where the
//! layout lists no further paths, by its name.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::apps::{Apps, KnownApps};
use super::by_name::{self, ByTool};
use super::{Entries, Evidence, Footprint, OwnFile, OwnPlace, Owners, Role};
use crate::app_list::{Chart, Values};
use crate::files::Found;
use crate::index::{Names, meanings};
use crate::layout::{ClusterId, ClusterPaths, Trust, is_output};
use crate::path;

/// Gives each cluster's parsed values.
pub trait ValuesFiles: Sync {
    fn values_of(&self, id: &ClusterId) -> Option<Arc<Values>>;
}

/// A cluster among the others of its tree, which is what it takes to tell whose a file is.
pub struct FootprintFinder<'a> {
    pub cluster: &'a ClusterPaths,
    pub values: Option<Arc<Values>>,
    pub owners: &'a Owners,
    pub entries: &'a Entries,
    pub chart: &'a Chart,
    /// The names of all clusters, on any branch.
    pub names: &'a Names,
    pub values_files: &'a dyn ValuesFiles,
}

/// The files that were found so far, by their paths.
#[derive(Default)]
struct FoundFiles(IndexMap<String, OwnFile>);

impl FoundFiles {
    /// Of a file that is found twice, the later app and the stronger evidence count.
    fn add(&mut self, tools: ByTool, evidence: Evidence, app_of: impl Fn(&str) -> Option<String>) {
        let inputs = tools.argocd.into_iter().map(|path| (path, Role::Input));
        let others = tools.others.into_iter().map(|path| (path, Role::OtherTool));
        for (path, role) in inputs.chain(others) {
            let app = (role == Role::Input).then(|| app_of(&path)).flatten();
            let known = self.0.entry(path.clone()).or_insert(OwnFile {
                path,
                app: None,
                role,
                evidence,
            });
            known.app = app.or(known.app.take());
            known.evidence = known.evidence.max(evidence);
            if role == Role::Input {
                known.role = role;
            }
        }
    }
}

impl FootprintFinder<'_> {
    pub fn footprint(&self) -> Footprint {
        let apps = self.apps();
        let mut files = self.own_files(&apps);
        let listed_apps = apps.listed_in_sets(&mut files);
        let bases = apps.bases_in(&files);
        apps.follow_applications(&mut files, &bases);
        let entries = self.entries.of_cluster(&self.cluster.id).into_iter();
        let entries = entries
            .map(|entry| apps.with_app(entry, &files))
            .collect_vec();
        for file in &mut files {
            let mut listed = entries.iter().flat_map(|own| &own.entry.paths);
            if listed.any(|place| path::is_under(&file.path, place)) {
                file.evidence = Evidence::Read;
            }
            log::debug!(
                "{} is a file of {}: {}",
                file.path,
                self.cluster.id,
                file.evidence
            );
        }
        Footprint {
            files,
            entries,
            bases,
            listed_apps,
            app_list: self.values.clone(),
        }
    }

    /// The paths of its files for Argo CD, which cost less to find than all of its footprint.
    pub fn paths(&self) -> Vec<String> {
        let files = self.own_files(&self.apps()).into_iter();
        let managed = files.filter(|own| own.role != Role::OtherTool);
        managed.map(|own| own.path).collect()
    }

    fn apps(&self) -> Apps<'_> {
        let id = &self.cluster.id;
        let known = self.values.as_deref().map(|values| {
            let mut namesakes = self.owners.called(&id.name);
            let twin = namesakes.find(|other| other.id != *id && other.id.is_same_cluster(id));
            KnownApps {
                values,
                twin: twin.and_then(|twin| self.values_files.values_of(&twin.id)),
                chart: self.chart,
            }
        });
        Apps::new(id, self.owners, known)
    }

    fn own_files(&self, apps: &Apps<'_>) -> Vec<OwnFile> {
        let (id, layout) = (&self.cluster.id, &self.owners.layout);
        let mut found = FoundFiles::default();
        if let Some(values) = &self.values {
            let mut named = by_name::files_of(id, values, self.owners, self.names);
            if layout.lists_own_files() {
                named.argocd.clear();
            }
            found.add(named, Evidence::Name, |file| apps.by_name(file));
        }
        for place in OwnPlace::all_of(id, layout, &self.owners.index.files) {
            let mut files = self.files_at(&place.path);
            files
                .argocd
                .retain(|file| !self.is_in_inner_place(file, &place));
            if let Some(evidence) = self.evidence_for(&place, &files.argocd, apps) {
                found.add(files, evidence, |file| apps.in_place(&place, file));
            }
        }
        for (place, app) in self.named_by_values() {
            found.add(self.files_at(&place), Evidence::Read, |_| app.clone());
        }
        let mut files = found.0.into_values().collect_vec();
        files.retain(|own| !self.owners.is_main_file(&own.path));
        if self.cluster.values.is_some() {
            files.sort_by(|one, other| one.path.cmp(&other.path));
        } else {
            self.set_aside_prose_and_output(&mut files);
        }
        self.main_files().chain(files).collect()
    }

    fn main_files(&self) -> impl Iterator<Item = OwnFile> {
        let main = [
            (&self.cluster.parent, Role::Parent),
            (&self.cluster.values, Role::Values),
        ];
        main.into_iter().filter_map(|(path, role)| {
            Some(OwnFile {
                path: path.clone()?,
                app: None,
                role,
                evidence: Evidence::Pattern,
            })
        })
    }

    /// A folder that stands for a whole cluster often has a README about it, or rendered manifests.
    fn set_aside_prose_and_output(&self, files: &mut [OwnFile]) {
        let manifests = files.iter().map(|own| own.path.clone());
        let manifests = manifests
            .filter(|file| path::is_manifest(file))
            .collect_vec();
        let is_read = |prose: &str| {
            let name = path::file_name(prose);
            manifests
                .iter()
                .any(|file| self.owners.index.text_with(file, name).is_some())
        };
        for own in files.iter_mut().filter(|own| own.role == Role::Input) {
            if path::is_prose(&own.path) && !is_read(&own.path) {
                own.role = Role::Prose;
            } else if is_output(&own.path) {
                own.role = Role::Output;
            }
        }
    }

    /// The files at or below `place`, as git stores them. If `place` is a symbolic link or lies
    /// behind one, the link counts as one file, provided that its own path has the cluster's name.
    /// The files that it leads to count only if their real place has this cluster's name, and no
    /// distinctive name of another cluster.
    fn files_at(&self, place: &str) -> ByTool {
        let (files, name) = (&self.owners.index.files, &self.cluster.id.name);
        let Some(link) = files.first_link(place) else {
            return ByTool::of(match files.find(place) {
                Found::File => vec![place.to_owned()],
                _ => files.below(place).unwrap_or_default(),
            });
        };
        let beyond = files.real_path(place).filter(|real| {
            self.names.mentions(real, name) && !by_name::names_another(self.names, real, name)
        });
        let mut found = beyond.map_or_else(ByTool::default, |real| self.files_at(&real));
        found.argocd.splice(
            ..0,
            self.names.mentions(link, name).then(|| link.to_owned()),
        );
        found
    }

    /// Whether `file` lies in a further place inside `outer`, as a spoke's file in its hub's folder.
    fn is_in_inner_place(&self, file: &str, outer: &OwnPlace) -> bool {
        let inner = self.owners.place_of(file);
        inner.is_some_and(|(_, inner)| {
            inner.path != outer.path && path::is_under(&inner.path, &outer.path)
        })
    }

    /// How strong the evidence is that `place`, which holds `files`, is this cluster's. It is
    /// `None` if the place is another cluster's. For example, `{cluster}-{app}` matches
    /// `edge-1-eu-logs` for `edge-1` too, but the place is that of `edge-1-eu`.
    ///
    /// It is only `Name` if another cluster has an equal claim, if the word in `{cluster}-{app}` is
    /// no known app, or if the pattern was guessed and none of `files` looks made for Argo CD.
    /// Otherwise it is `Pattern`.
    fn evidence_for(
        &self,
        place: &OwnPlace,
        files: &[String],
        apps: &Apps<'_>,
    ) -> Option<Evidence> {
        let name = &self.cluster.id.name;
        let has_app = place
            .app_slot()
            .is_none_or(|app| lists(self.values.as_deref(), app));
        let is_in_longer_name = !self.owners.names.mentions(&place.path, name);
        if is_in_longer_name && !(has_app && place.app_slot().is_some()) {
            return None;
        }
        let mut is_contested = false;
        for (rival, rival_has_app) in self.rivals_for(place) {
            match (has_app, rival_has_app) {
                (false, true) => return None,
                (true, true) => is_contested = true,
                (false, false) => is_contested |= rival.name == *name,
                (true, false) => {}
            }
        }
        // In `{cluster}-{app}`, a word that is no app may be the rest of an unknown cluster's name.
        let is_app = has_app || place.app_slot().is_some_and(|app| apps.has_chart(app));
        let is_clear = !is_contested && (is_app || !place.shape().joins("cluster", "app"));
        let is_trusted = place.pattern.trust != Trust::Guessed
            || files.iter().any(|file| self.is_made_for_argo_cd(file));
        Some(if is_clear && is_trusted {
            Evidence::Pattern
        } else {
            Evidence::Name
        })
    }

    /// The other clusters for which the pattern of `place` gives that place too, each with whether
    /// it lists the app that the place would then be for.
    fn rivals_for(&self, place: &OwnPlace) -> Vec<(&ClusterId, bool)> {
        let id = &self.cluster.id;
        let others = if place.shape().joins("cluster", "app") {
            self.owners.clusters.iter().collect_vec()
        } else {
            self.owners.called(&id.name).collect()
        };
        let claim = |rival: &ClusterId| {
            let theirs = rival.fill(place.shape());
            let slots = theirs.matches(&place.path)?;
            let values = self.values_files.values_of(rival);
            Some(
                slots
                    .first()
                    .is_none_or(|(_, app)| lists(values.as_deref(), app)),
            )
        };
        let others = others.into_iter().map(|other| &other.id);
        others
            .filter(|other| !other.is_same_cluster(id) && place.path.contains(&other.name))
            .filter_map(|other| Some((other, claim(other)?)))
            .collect()
    }

    /// Whether the file shows by itself that it is for Argo CD, Helm or Kustomize. An Ansible
    /// inventory with the cluster's name does not, and neither does a config of eksctl.
    fn is_made_for_argo_cd(&self, file: &str) -> bool {
        let index = &self.owners.index;
        let is_chart = |folder: &str| index.files.has_file(&path::join(folder, "Chart.yaml"));
        path::is_kustomization(file)
            || file.contains("values")
            || path::folders_above(file).any(is_chart)
            || index.text_with(file, "argoproj.io/").is_some()
    }

    /// The files and folders with the cluster's name that its values refer to, each with the app of
    /// its entry. The most specific come last.
    fn named_by_values(&self) -> Vec<(String, Option<String>)> {
        let Some(values) = &self.values else {
            return Vec::new();
        };
        let (layout, files) = (&self.owners.layout, &self.owners.index.files);
        // The chart reads such a path, so one with `..` starts in the chart's folder.
        let reader = path::join(&layout.app_list.chart, "values.yaml");
        let mut places = Vec::new();
        let mut note = |written: Option<&str>, app: Option<&String>| {
            let has_name = |text: &&str| self.names.mentions(text, &self.cluster.id.name);
            let written = written.filter(|text| text.contains('/')).filter(has_name);
            let place = written.and_then(|text| meanings(&reader, text).last());
            let exists = |place: &String| matches!(files.find(place), Found::File | Found::Folder);
            let place = place.filter(|place| exists(place) && !layout.is_chart_path(place));
            places.extend(place.map(|place| (place, app.cloned())));
        };
        values.walk_settings(|_, node| note(node.text(), None));
        for entry in &values.entries {
            entry
                .node
                .walk(&mut |_, node| note(node.text(), Some(&entry.name)));
        }
        places.sort_by_key(|(place, _)| place.len());
        places
    }
}

fn lists(values: Option<&Values>, app: &str) -> bool {
    values.is_some_and(|values| values.entry(app).is_some() || values.runs(app))
}
