//! A cluster's own files beside its parent and values file: its overrides.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::pattern::Pattern;
use super::values::Values;
use super::{Kind, is_distinctive};
use crate::files::Found;
use crate::fleet::{AppOfApps, Branch, Cluster};
use crate::{path, text};

pub struct Owned {
    pub path: String,
    /// `None` for a file that serves the whole cluster.
    pub app: Option<String>,
    /// False if no more than its name makes it the cluster's. That is enough to copy it, and not to delete it.
    pub is_proven: bool,
}

/// `file`, as far as the first part of it that holds `name`.
fn named_place<'f>(file: &'f str, name: &str) -> &'f str {
    &file[..file.find(name).and_then(|at| Some(at + file[at..].find('/')?)).unwrap_or(file.len())]
}

/// Parts `files` into what may be Argo CD's, and Terraform's own files with the data beside them.
fn without_terraform(files: Vec<String>) -> (Vec<String>, Vec<String>) {
    let is_terraform = |file: &&String| {
        let name = path::file_name(file);
        name == "terragrunt.hcl"
            || name.split('.').skip(1).any(|part| ["tf", "tfvars", "tfstate"].contains(&part))
    };
    let modules: HashSet<_> =
        files.iter().filter(is_terraform).map(|file| path::folder(file).to_owned()).collect();
    files
        .into_iter()
        .partition(|file| path::without_yaml(file).is_some() || !modules.contains(path::folder(file)))
}

impl Cluster<'_> {
    /// Found by what the values refer to, by the settings' patterns and, failing those, by the cluster's name.
    pub fn owned_files(&self, values: &Values) -> Vec<Owned> {
        let (id, layout) = (self.id(), self.layout());
        let mut owned: BTreeMap<String, Owned> = BTreeMap::new();
        let mut claim = |path: String, app: Option<String>, is_proven: bool| {
            let known = owned.entry(path.clone()).or_insert(Owned { path, app: None, is_proven });
            known.app = app.or(known.app.take());
            known.is_proven |= is_proven;
        };
        if layout.files.is_empty() {
            let twin = self.twin().and_then(|twin| twin.values());
            for file in self.named_after(values).0 {
                let app = self.app_by_name(&file, values, twin.as_ref());
                claim(file, app, false);
            }
        }
        for pattern in layout.files.iter().chain([&layout.app_values]) {
            for (place, app) in self.places_of(&id.fill(pattern)) {
                let files = self.files_at(&place);
                if files.is_empty() {
                    continue;
                }
                let Some(is_proven) = self.claim_by_pattern(pattern, &place, app.as_deref(), values) else {
                    continue;
                };
                files.into_iter().for_each(|file| claim(file, app.clone(), is_proven));
            }
        }
        let mut referred = self.referred_to(values);
        // The most specific reference is applied last.
        referred.sort_by_key(|(place, _)| place.len());
        for (place, app) in referred {
            self.files_at(&place).into_iter().for_each(|file| claim(file, app.clone(), true));
        }
        owned.into_values().filter(|file| !self.branch.is_cluster_file(&file.path)).collect()
    }

    /// The files at or below `place`, as git stores them.
    /// A link of the cluster's is one file; what it leads to comes along only if that has the cluster's name too.
    fn files_at(&self, place: &str) -> Vec<String> {
        let files = &self.branch.files;
        let has_name = |path: &str| self.fleet.names.mentions(path, &self.id().name);
        let Some(link) = files.first_link(place) else {
            if files.has_file(place) {
                return vec![place.to_owned()];
            }
            return without_terraform(files.below(place).unwrap_or_default()).0;
        };
        let beyond =
            files.real_path(place).filter(|real| has_name(real) && self.other_named_in(real).is_none());
        let own_link = has_name(link).then(|| link.to_owned());
        own_link.into_iter().chain(beyond.into_iter().flat_map(|real| self.files_at(&real))).collect()
    }

    fn other_named_in<'p>(&self, path: &'p str) -> Option<&'p str> {
        self.fleet
            .names
            .find(path)
            .map(|(_, name)| name)
            .find(|name| *name != self.id().name && is_distinctive(name))
    }

    /// Whether it is proven that `place`, which `pattern` gives for this cluster and `app`, is its own.
    /// `None` if it is another's: `{cluster}-{app}` reads `edge-1-dr-loki` as the app `dr-loki` of `edge-1` too.
    fn claim_by_pattern(
        &self,
        pattern: &Pattern,
        place: &str,
        app: Option<&str>,
        values: &Values,
    ) -> Option<bool> {
        let is_listed = |values: &Values, app: &str| values.entry(app).is_some() || values.runs(app);
        let has_app = app.is_none_or(|app| is_listed(values, app));
        let rivals = self
            .fleet
            .clusters_of(self.branch)
            .filter(|other| !other.id().is_same_cluster(self.id()) && place.contains(&other.id().name));
        let mut is_contested = false;
        for rival in rivals {
            let theirs = rival.id().fill(pattern);
            let Some(slots) = theirs.matches(place) else { continue };
            let rival_has_app = slots
                .first()
                .is_none_or(|(_, app)| rival.values().is_some_and(|values| is_listed(&values, app)));
            let is_longer = rival.id().name.len() > self.id().name.len();
            match (has_app, rival_has_app) {
                (true, false) => {}
                (true, true) => is_contested = true,
                (false, false) if !is_longer => {}
                (false, _) => return None,
            }
        }
        // Where nothing parts the two names, one that is no app may be the rest of an unknown cluster's.
        let is_parted =
            !pattern.to_string().split('/').any(|part| part.contains("{app}") && part.contains("{cluster}"));
        Some(!is_contested && (is_parted || has_app || app.is_some_and(|app| self.has_chart_of(app))))
    }

    fn has_chart_of(&self, app: &str) -> bool {
        self.branch.files.find(&self.layout().charts.fill(&[("app", app)]).to_string()) == Found::Folder
    }

    /// The files that `is_wanted` accepts, and those others of its own that they refer to, such as a Kustomize base.
    /// Each of the latter counts as the whole cluster's.
    pub fn owned_with_references(&self, values: &Values, is_wanted: impl Fn(&Owned) -> bool) -> Vec<Owned> {
        let (mut wanted, mut rest): (Vec<_>, Vec<_>) =
            self.owned_files(values).into_iter().partition(is_wanted);
        let mut next = 0;
        while let Some(Owned { path: file, .. }) = wanted.get(next).filter(|_| !rest.is_empty()) {
            let mut places = self.branch.references(file, &self.branch.files.skim(file), &[]);
            places.retain(|place| place.contains(&self.id().name) && !path::is_under(file, place));
            let referred =
                rest.extract_if(.., |other| places.iter().any(|place| path::is_under(&other.path, place)));
            wanted.extend(referred.map(|other| Owned { app: None, ..other }));
            next += 1;
        }
        wanted
    }

    /// Whether a file is for this values file: one of a running app's or, for infra, one of the whole cluster's.
    pub fn uses(&self, file: &Owned, values: &Values) -> bool {
        match &file.app {
            Some(app) => values.runs(app),
            None => self.id().kind == Kind::Infra || values.document.text.contains(path::folder(&file.path)),
        }
    }

    /// What exists of a pattern in which only `{app}` is open.
    fn places_of(&self, pattern: &Pattern) -> Vec<(String, Option<String>)> {
        let written = pattern.to_string();
        let Some((before, _)) = written.split_once("{app}") else { return vec![(written, None)] };
        let segment =
            written[pattern.root().len()..].trim_start_matches('/').split('/').next().unwrap_or_default();
        let Ok(segment) = Pattern::parse(segment, &["app"], &[]) else { return Vec::new() };
        let apps = self
            .branch
            .files
            .names(path::folder(before))
            .unwrap_or_default()
            .into_iter()
            .filter_map(|name| segment.capture(name, "app"));
        let spellings = |app: &str| {
            let place = pattern.fill(&[("app", app)]).to_string();
            let other = path::without_yaml(&place).map(|stem| format!("{stem}.yml"));
            other.into_iter().chain([place]).map(|place| (place, Some(app.to_owned()))).collect::<Vec<_>>()
        };
        apps.flat_map(spellings).collect()
    }

    /// The files and folders that the values name and that carry the cluster's name, each with its entry.
    fn referred_to(&self, values: &Values) -> Vec<(String, Option<String>)> {
        let mut places = Vec::new();
        let mut note = |written: Option<&str>, app: Option<&String>| {
            let place =
                written.filter(|text| text.contains('/') && self.fleet.names.mentions(text, &self.id().name));
            let place = place.and_then(|text| {
                path::resolve("", text).or_else(|| path::resolve(&self.layout().chart, text))
            });
            let is_chart = |place: &str| self.layout().charts.matches(place).is_some();
            let place = place.filter(|place| {
                matches!(self.branch.files.find(place), Found::File | Found::Folder) && !is_chart(place)
            });
            places.extend(place.map(|place| (place, app.cloned())));
        };
        values.walk_settings(|_, node| note(node.text(), None));
        for entry in &values.entries {
            entry.node.walk(&mut |_, node| note(node.text(), Some(&entry.name)));
        }
        places
    }

    /// Files with the cluster's name that are another tool's, such as Terraform's. They are neither copied nor deleted.
    pub fn other_tools_files(&self, values: &Values) -> Vec<String> {
        self.named_after(values).1
    }

    /// Those that Argo CD may read, and the rest.
    fn named_after(&self, values: &Values) -> (Vec<String>, Vec<String>) {
        let (id, outline) = (self.id(), self.branch.outline());
        let folders = outline.cluster_folders.iter().filter(|folder| path::file_name(folder) == id.name);
        let in_folders = folders.flat_map(|folder| self.branch.files.below(folder).unwrap_or_default());
        // Prose that merely has the cluster's name in its own is about it, not of it.
        let is_about = |file: &str| path::is_prose(file) && !path::folder(file).contains(&id.name);
        let elsewhere =
            outline.files.iter().filter(|file| self.fleet.names.mentions(file, &id.name) && !is_about(file));

        let others = || {
            self.branch
                .clusters
                .iter()
                .map(|other| &other.id)
                .filter(|other| other.env != id.env || other.name != id.name)
        };
        let namesake_envs: Vec<_> =
            others().filter(|other| other.name == id.name).map(|other| &other.env.name).collect();
        let is_chart = self.branch.files.has_file(&path::join(
            &self.layout().charts.fill(&[("app", &id.name)]).to_string(),
            "Chart.yaml",
        ));
        let is_own = |file: &String| {
            let of_namesake = namesake_envs.iter().any(|env| file.split('/').any(|segment| segment == *env));
            let of_other = self.other_named_in(file).is_some();
            // A plain word proves nothing, unless another cluster has the same folder or file under its own name.
            let head = named_place(file, &id.name);
            let has_counterpart = || {
                others().take(50).any(|other| {
                    other.name != id.name
                        && self.branch.files.find(&head.replacen(&id.name, &other.name, 1)) != Found::Nothing
                })
            };
            !of_namesake
                && !of_other
                && !file.starts_with('.')
                && ((is_distinctive(&id.name) && !is_chart && !self.may_be_a_longer_name(head, values))
                    || has_counterpart())
        };
        let (own, terraform) =
            without_terraform(in_folders.chain(elsewhere.cloned()).filter(is_own).collect());
        let for_argocd: HashSet<_> = own
            .iter()
            .filter(|file| Branch::is_manifest(file))
            .map(|file| named_place(file, &id.name))
            .collect();
        let (own, others) =
            own.iter().cloned().partition(|file| for_argocd.contains(named_place(file, &id.name)));
        (own, [others, terraform].concat())
    }

    /// `NAME-b`, beside a `NAME`, may be a cluster that is still in review or on a branch that was not read.
    fn may_be_a_longer_name(&self, place: &str, values: &Values) -> bool {
        let name = &self.id().name;
        let Some((before, after)) = place.split_once(&format!("{name}-")) else { return false };
        let (suffix, rest) = after.split_at(after.find('.').unwrap_or(after.len()));
        values.entry(suffix).is_none()
            && self.branch.files.find(&format!("{before}{name}{rest}")) != Found::Nothing
    }

    fn app_by_name(&self, file: &str, values: &Values, twin: Option<&Values>) -> Option<String> {
        let rest = file.replace(&self.id().name, "");
        let listed = values
            .entries
            .iter()
            .chain(twin.into_iter().flat_map(|twin| &twin.entries))
            .map(|entry| entry.name.as_str());
        let known: Vec<_> = listed.chain(self.chart().defaults.iter().map(|(app, _)| app.as_str())).collect();
        let folders = || path::folder(&rest).split('/').rev().filter(|segment| !segment.is_empty());
        let has_chart = |app: &&str| self.has_chart_of(app);
        // A folder beside the apps' own that nothing refers to is left over from an app that is gone.
        let is_leftover = |name: &&str| {
            let beside = file
                .split_once(&format!("/{name}/"))
                .map(|(above, _)| above)
                .filter(|above| above.contains(&self.id().name));
            beside.is_some_and(|above| {
                known.iter().any(|app| self.branch.files.find(&path::join(above, app)) == Found::Folder)
            }) && !self.chart().words().contains(*name)
                && !text::contains_whole(&values.document.text, name)
        };
        let by_folder = folders()
            .find(|segment| known.contains(segment))
            .or_else(|| folders().find(has_chart))
            .or_else(|| folders().find(is_leftover));
        let by_file = || {
            known
                .iter()
                .copied()
                .filter(|app| text::contains_whole(path::file_name(&rest), app))
                .max_by_key(|app| app.len())
        };
        by_folder.or_else(by_file).map(str::to_owned)
    }
}

impl AppOfApps<'_> {
    /// Like `owned_files`, with the proofs that only a removal needs.
    /// A file that has the cluster's name is its own if the cluster reads it, or reads from a folder of that name above it.
    pub fn owned_files_with_proof(&self, values: &Values) -> Vec<Owned> {
        let (name, files) = (&self.id().name, &self.branch.files);
        let mut owned = self.owned_files(values);
        let mut read = self.read_paths(values);
        read.extend(owned.iter().filter(|file| file.is_proven).map(|file| file.path.clone()));
        read.retain(|path| self.fleet.names.mentions(path, name));

        let has_namesake =
            self.branch.clusters.iter().any(|other| other.id.name == *name && other.id.env != self.id().env);
        let is_own_folder = |folder: &&str| {
            path::file_name(folder) == name
                && (!has_namesake || folder.split('/').any(|part| part == self.id().env.name))
        };
        let own_folders = read.iter().flat_map(|path| path::folders_above(path).find(is_own_folder));
        let mut places: Vec<_> =
            own_folders.map(str::to_owned).chain(read.iter().cloned()).unique().collect();
        let mut followed = HashSet::new();
        while !places.is_empty() && owned.iter().any(|file| !file.is_proven) {
            let mut further = Vec::new();
            for file in
                owned.iter_mut().filter(|file| places.iter().any(|place| path::is_under(&file.path, place)))
            {
                file.is_proven = true;
                if followed.insert(file.path.clone()) {
                    further.extend(self.branch.references(&file.path, &files.skim(&file.path), &[]));
                }
            }
            further.retain(|path| self.fleet.names.mentions(path, name));
            places = further;
        }
        owned
    }

    /// What the parent and the children read: as Helm says, or else as far as the values and the chart's words tell.
    fn read_paths(&self, values: &Values) -> Vec<String> {
        let mut paths: Vec<_> = self.paths.files().cloned().collect();
        paths.extend(
            self.parent.iter().flat_map(|parent| parent.value_paths(self.layout(), &self.branch.files)),
        );
        paths.extend(self.children.iter().flat_map(|child| child.inputs(|_| true)).map(|input| input.path));
        if !self.is_rendered() {
            // The chart may put `overrides/` before the cluster's name, and the app's after it.
            paths.extend(
                values.apps.iter().filter_map(|app| self.find_folder(&path::join(&self.id().name, app))),
            );
        }
        paths
    }
}
