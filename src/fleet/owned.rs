//! A cluster's own files beside its parent and values file: its overrides.

use std::collections::{BTreeMap, HashSet};

use super::{Branch, Member, Values, is_distinctive};
use crate::files::Found;
use crate::settings::{Kind, Pattern};
use crate::{path, text};

pub struct Owned {
    pub path: String,
    /// `None` for a file that serves the whole cluster.
    pub app: Option<String>,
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

impl Member<'_> {
    /// Found by what the values refer to, by the settings' patterns and, failing those, by the cluster's name.
    pub fn owned_files(&self, values: &Values) -> Vec<Owned> {
        let (id, convention, files) = (self.id(), self.convention(), &self.branch.files);
        let mut owned: BTreeMap<String, Option<String>> = BTreeMap::new();
        let under = |place: &str| {
            if files.has_file(place) {
                vec![place.to_owned()]
            } else {
                without_terraform(files.below(place).unwrap_or_default()).0
            }
        };

        if convention.files.is_empty() {
            let twin = self.twin().and_then(|twin| twin.values());
            let guess = |file: String| (self.app_by_name(&file, values, twin.as_ref()), file);
            owned.extend(self.named_after(values).0.into_iter().map(guess).map(|(app, file)| (file, app)));
        }
        for pattern in convention.files.iter().chain([&convention.app_values]).map(|pattern| id.fill(pattern))
        {
            for (place, app) in self.places_of(&pattern) {
                owned.extend(under(&place).into_iter().map(|file| (file, app.clone())));
            }
        }
        let mut referred = self.referred_to(values);
        // The most specific reference is applied last.
        referred.sort_by_key(|(place, _)| place.len());
        for (place, app) in referred {
            for file in under(&place) {
                let known = owned.entry(file).or_default();
                *known = app.clone().or(known.take());
            }
        }
        owned.retain(|file, _| !self.branch.is_cluster_file(file));
        owned.into_iter().map(|(path, app)| Owned { path, app }).collect()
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
                path::resolve("", text).or_else(|| path::resolve(&self.convention().chart, text))
            });
            let is_chart = |place: &str| self.convention().charts.matches(place).is_some();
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
            &self.convention().charts.fill(&[("app", &id.name)]).to_string(),
            "Chart.yaml",
        ));
        let is_own = |file: &String| {
            let of_namesake = namesake_envs.iter().any(|env| file.split('/').any(|segment| segment == *env));
            let of_other =
                self.fleet.names.find(file).any(|(_, name)| name != id.name && is_distinctive(name));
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
        let has_chart = |app: &&str| {
            self.branch.files.find(&self.convention().charts.fill(&[("app", app)]).to_string())
                == Found::Folder
        };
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
