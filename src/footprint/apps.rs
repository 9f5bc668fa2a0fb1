//! Which app a file, an entry or an Application is for.
//!
//! Where the cluster has an app list, its entries name the apps. Otherwise the folders and the
//! Applications do.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use regex::Regex;

use super::parts::AppBase;
use super::{OwnEntry, OwnFile, OwnPlace, Owners, Role, SharedEntry, elements};
use crate::app_list::{Chart, Values};
use crate::argo::{self, Application, Manifest, Origin};
use crate::files::Found;
use crate::index::Index;
use crate::layout::{ClusterId, Trust, WORDS};
use crate::yaml::{Document, splice};
use crate::{path, text};

/// The apps that a cluster's app list, that of its other kind, or their chart names.
pub(super) struct KnownApps<'a> {
    pub values: &'a Values,
    pub twin: Option<Arc<Values>>,
    pub chart: &'a Chart,
}

impl KnownApps<'_> {
    fn all(&self) -> Vec<&str> {
        let of_twin = self.twin.iter().flat_map(|twin| &twin.entries);
        let entries = self.values.entries.iter().chain(of_twin);
        let names = entries.map(|entry| entry.name.as_str());
        names.chain(self.chart.known_apps()).collect()
    }
}

/// Names the apps of one cluster's parts.
pub(super) struct Apps<'a> {
    id: &'a ClusterId,
    owners: &'a Owners,
    known: Option<KnownApps<'a>>,
    /// What `{app}` stands for in the cluster's places.
    of_places: HashSet<&'a str>,
}

impl<'a> Apps<'a> {
    pub fn new(id: &'a ClusterId, owners: &'a Owners, known: Option<KnownApps<'a>>) -> Self {
        let places = owners.places_of(id).iter();
        Self {
            id,
            owners,
            known,
            of_places: places.filter_map(OwnPlace::app).collect(),
        }
    }

    pub fn has_chart(&self, app: &str) -> bool {
        let chart = self.owners.layout.chart_path(app);
        self.owners.index.files.find(&chart) == Found::Folder
    }

    /// The app of `file`, which lies in `place`.
    pub fn in_place(&self, place: &OwnPlace, file: &str) -> Option<String> {
        if let Some(known) = &self.known {
            // The word that `{app}` matched need not be an app. For example, a chart may read
            // `tags/edge-1/cms` for an entry that is not called `cms`. A file under such a word
            // gets no app, and so belongs to the cluster as a whole.
            let is_app = |app: &&str| {
                place.pattern.trust == Trust::StarterFiles
                    || known.all().contains(app)
                    || self.has_chart(app)
                    || (self.is_leftover(app, file, known)
                        && !path::is_under(file, &self.owners.layout.app_list.chart))
            };
            return place.app_slot().filter(is_app).map(str::to_owned);
        }
        let by_folder = place.app().or_else(|| self.built_folder(&place.path, file));
        // A file that is named after the cluster alone is its parent.
        let by_application = || {
            (file != place.path)
                .then(|| self.deployed_by(file))
                .flatten()
        };
        by_folder.map(str::to_owned).or_else(by_application)
    }

    /// The app of a file that was found by the cluster's name: a listed one that is in its path.
    pub fn by_name(&self, file: &str) -> Option<String> {
        let known = self.known.as_ref()?;
        let (apps, rest) = (known.all(), file.replace(&self.id.name, ""));
        let folders = || {
            path::folder(&rest)
                .rsplit('/')
                .filter(|name| !name.is_empty())
        };
        let by_folder = folders()
            .find(|name| apps.contains(name))
            .or_else(|| folders().find(|name| self.has_chart(name)))
            .or_else(|| folders().find(|name| self.is_leftover(name, file, known)));
        let by_file = || {
            let apps = apps.iter().copied();
            apps.filter(|app| text::contains_whole(path::file_name(&rest), app))
                .max_by_key(|app| app.len())
        };
        by_folder.or_else(by_file).map(str::to_owned)
    }

    /// Whether the folder `name` of `file` is left over from an app that is gone. It then lies beside
    /// the apps' own folders, and nothing refers to it.
    fn is_leftover(&self, name: &str, file: &str, known: &KnownApps<'_>) -> bool {
        let files = &self.owners.index.files;
        let has_apps = |above: &str| {
            let is_there = |app: &&str| files.find(&path::join(above, app)) == Found::Folder;
            above.contains(&self.id.name) && known.all().iter().any(is_there)
        };
        let above = file.split_once(&format!("/{name}/"));
        above.is_some_and(|(above, _)| has_apps(above))
            && !known.chart.words().contains(name)
            && !text::contains_whole(&known.values.document.text, name)
    }

    /// The name of the first folder between `place` and `file` that is built by itself.
    fn built_folder<'f>(&self, place: &str, file: &'f str) -> Option<&'f str> {
        let files = &self.owners.index.files;
        let is_built = |folder: &&str| {
            let mut markers = path::KUSTOMIZATIONS
                .into_iter()
                .chain(["Chart.yaml", "values.yaml"]);
            !is_structure(path::file_name(folder))
                && markers.any(|marker| files.has_file(&path::join(folder, marker)))
        };
        path::folders_above(file)
            .filter(|folder| folder.len() > place.len())
            .find(is_built)
            .map(path::file_name)
    }

    /// The app of the one Application or ApplicationSet in `file`: an app that is in one of its paths,
    /// or else what the file is called.
    fn deployed_by(&self, file: &str) -> Option<String> {
        let document = with_one_application(&self.owners.index, file)?;
        let mut found = None;
        for root in &document.roots {
            root.walk(&mut |_, node| {
                let is_path = |text: &&str| text.contains('/') && !text.contains("://");
                if let (None, Some(path)) = (&found, node.text().filter(is_path)) {
                    let segments = text::runs(path, |c| c.is_alphanumeric() || "-_.".contains(c));
                    found = segments
                        .map(|run| &path[run])
                        .find_map(|name| self.of_places.get(name));
                }
            });
        }
        found
            .map(|app| (*app).to_owned())
            .or_else(|| app_in_file_name(file, &self.id.name))
    }

    /// `entry` with its app: that of the files which it refers to, or that of its ApplicationSet.
    pub fn with_app(&self, entry: SharedEntry, files: &[OwnFile]) -> OwnEntry {
        let is_referred = |own: &&OwnFile| {
            let mut places = entry.paths.iter();
            own.role != Role::OtherTool && places.any(|place| path::is_under(&own.path, place))
        };
        let referred = files.iter().filter(is_referred).map(|own| own.app.clone());
        // A matrix crosses its clusters with many apps.
        let is_of_one_app = self.known.is_none()
            && entry.is_generated_from
            && !entry.keys.iter().any(|key| key == "matrix");
        let app = referred.into_iter().all_equal_value().ok().flatten();
        let app = app.or_else(|| {
            is_of_one_app
                .then(|| self.deployed_by(&entry.file))
                .flatten()
        });
        // An exclusion is what keeps the cluster from running that app.
        let app = app.filter(|_| !entry.is_exclusion);
        OwnEntry { entry, app }
    }

    /// The apps that the cluster's own ApplicationSets list. Such a set serves the whole cluster, and a file
    /// that one element refers to is for that element's app.
    pub fn listed_in_sets(&self, files: &mut [OwnFile]) -> Vec<String> {
        let is_general = |own: &&OwnFile| {
            self.known.is_none()
                && self
                    .owners
                    .place_of(&own.path)
                    .is_some_and(|(_, place)| place.app().is_none())
        };
        let sets = files
            .iter()
            .filter(is_general)
            .filter(|own| path::is_data(&own.path));
        let sets = sets
            .filter_map(|own| {
                self.owners
                    .index
                    .document_with(&own.path, &["ApplicationSet"])
            })
            .collect_vec();
        let mut apps = Vec::new();
        for set in &sets {
            let mut elements = elements::in_document(set);
            elements.retain(|element| !self.owners.names.contains(element.app));
            for own in files.iter_mut().filter(|_| !elements.is_empty()) {
                let readers = elements
                    .iter()
                    .filter(|element| element.refers_to(&own.path));
                match readers.map(|element| element.app).all_equal_value() {
                    _ if own.path == set.path => own.app = None,
                    Ok(app) if own.app.is_none() => own.app = Some(app.to_owned()),
                    _ => {}
                }
            }
            apps.extend(elements.iter().map(|element| element.app.to_owned()));
        }
        apps
    }

    /// Gives a file without an app that of the Applications which read it, if those agree.
    pub fn follow_applications(&self, files: &mut [OwnFile], bases: &[AppBase]) {
        if self.known.is_some() {
            return;
        }
        let files = files.iter_mut().filter(|own| own.role != Role::OtherTool);
        let (mut applications, mut others): (Vec<_>, Vec<_>) =
            files.partition(|own| with_one_application(&self.owners.index, &own.path).is_some());
        if let Some(parent) = self.parent_among(&applications) {
            applications[parent].app = None;
        }
        others.retain(|own| own.app.is_none());
        if others.iter().all(|own| path::is_kustomization(&own.path)) {
            return;
        }
        let holds_apps = |place: &str| {
            let files = applications.iter().map(|own| &own.path);
            let lists = bases.iter().map(|base| &base.kustomization);
            files.chain(lists).any(|file| path::is_under(file, place))
        };
        let readers = applications
            .iter()
            .flat_map(|own| {
                let places = self.paths_read_by(&own.path).into_iter();
                places.map(|place| (place, &own.app))
            })
            .filter(|(place, _)| !holds_apps(place))
            .into_group_map();
        for own in others {
            let places = path::folders_above(&own.path).chain([own.path.as_str()]);
            let apps = places.filter_map(|place| readers.get(place)).flatten();
            let only_app = apps.copied().all_equal_value().ok().cloned().flatten();
            own.app = only_app;
        }
    }

    /// The position of the one that lies above all the others, and deploys them.
    fn parent_among(&self, applications: &[&mut OwnFile]) -> Option<usize> {
        let depth = |index: &usize| applications[*index].path.matches('/').count();
        let [highest] = (0..applications.len()).min_set_by_key(depth)[..] else {
            return None;
        };
        let others = || (0..applications.len()).filter(|index| *index != highest);
        others().next()?;
        let holds_the_others =
            |place: &String| others().all(|index| path::is_under(&applications[index].path, place));
        self.paths_read_by(&applications[highest].path)
            .iter()
            .any(holds_the_others)
            .then_some(highest)
    }

    fn paths_read_by(&self, file: &str) -> Vec<String> {
        let documents = self.owners.index.document(file).into_iter();
        documents
            .flat_map(|document| Manifest::all_in(document, &Origin::Written))
            .flat_map(|manifest| Application::of(manifest).named_paths().collect_vec())
            .collect()
    }

    /// The apps that a cluster with these `files` takes from shared folders.
    pub fn bases_in(&self, files: &[OwnFile]) -> Vec<AppBase> {
        let is_list = |own: &&OwnFile| own.app.is_none() && path::is_kustomization(&own.path);
        let lists = files.iter().filter(is_list);
        lists
            .flat_map(|list| self.bases_listed_by(&list.path))
            .collect()
    }

    fn bases_listed_by(&self, kustomization: &str) -> Vec<AppBase> {
        let index = &self.owners.index;
        let document = index.document(kustomization);
        let Some(root) = document.as_ref().and_then(Document::root) else {
            return Vec::new();
        };
        let base = |item: String| {
            let path = path::resolve(path::folder(kustomization), &item)?;
            let is_shared =
                self.owners.of(&path).is_none() && index.files.find(&path) == Found::Folder;
            Some(AppBase {
                app: app_in_shared_folder(&path)
                    .filter(|_| is_shared)?
                    .to_owned(),
                path,
                kustomization: kustomization.to_owned(),
            })
        };
        ["resources", "bases", "components"]
            .into_iter()
            .flat_map(|key| root.texts_at(key))
            .filter_map(base)
            .collect()
    }
}

/// The YAML of `file`, if exactly one Application or ApplicationSet is in it. A chart's template
/// counts too, and is read without its actions.
pub(super) fn with_one_application(index: &Index, file: &str) -> Option<Document> {
    static WHOLE_LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^[ \t]*(\{\{[^{}]*\}\}[ \t]*)+\r?$").expect("it is valid")
    });
    static ACTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{\{(?s:.)*?\}\}").expect("it is valid"));
    let text = index.try_text(file).ok();
    let text = text.filter(|text| path::is_data(file) && argo::may_deploy(text.as_bytes()))?;
    let without_actions = || {
        let lines = WHOLE_LINE.replace_all(&text, "");
        Document::parse(file, ACTION.replace_all(&lines, "X")).ok()
    };
    let document = index.document(file).or_else(without_actions)?;
    let kinds = document
        .roots
        .iter()
        .filter_map(|root| root.text_at("kind"));
    let count = kinds
        .filter(|kind| matches!(*kind, "Application" | "ApplicationSet"))
        .count();
    (count == 1).then_some(document)
}

/// The app of `values` that an Application called `name`, of the cluster `id`, is for.
pub fn app_in_name<'v>(name: &str, id: &ClusterId, values: &'v Values) -> Option<&'v str> {
    // The cluster's name is taken out first, since it may itself contain an app's name.
    let rest = name
        .rsplit_once(&id.name)
        .map_or(name.to_owned(), |(before, after)| {
            format!("{before} {after}")
        });
    let within = |text: &str| {
        let apps = values.apps.iter().filter(|app| text.contains(*app));
        apps.max_by_key(|app| app.len())
    };
    within(&rest).or_else(|| within(name)).map(String::as_str)
}

fn is_structure(name: &str) -> bool {
    [&WORDS.apps, &WORDS.shared, &WORDS.variants]
        .iter()
        .any(|list| list.has(name))
}

/// `dns` in `apps/dns/base`, `apps/dns/overlays/small` and `base/dns`.
fn app_in_shared_folder(folder: &str) -> Option<&str> {
    let above_variants = folder
        .split('/')
        .take_while(|name| !WORDS.variants.has(name))
        .collect_vec();
    let (app, above) = above_variants
        .into_iter()
        .rev()
        .skip_while(|name| WORDS.shared.has(name))
        .next_tuple()?;
    (WORDS.catalogs.has(above) && !is_structure(app) && !WORDS.stages.has(app)).then_some(app)
}

/// The app that a file with one Application is for, going by the file's name, or else its folder's.
fn app_in_file_name(file: &str, cluster: &str) -> Option<String> {
    const OF_KIND: [&str; 5] = ["applicationset", "application", "appset", "app", "set"];
    let app_in = |name: &str| {
        let name = text::find_whole(name, cluster)
            .next()
            .map_or(name.to_owned(), |span| {
                splice::plain(name, &[(span, String::new())])
            });
        let app = name
            .split(['-', '_', '.'])
            .filter(|part| !part.is_empty() && !OF_KIND.contains(part))
            .join("-");
        (!app.is_empty()).then_some(app)
    };
    app_in(path::stem(file)).or_else(|| app_in(path::file_name(path::folder(file))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_folder_is_an_app_only_among_apps() {
        for (folder, app) in [
            ("apps/dns", Some("dns")),
            ("apps/dns/base", Some("dns")),
            ("apps/dns/overlays/small", Some("dns")),
            ("base/dns", Some("dns")),
            ("base", None),
            ("apps/base", None),
            ("groups/edge", None),
            ("base/namespaces/dns", None),
            ("components/prod", None),
            ("environments/overlays/small", None),
        ] {
            assert_eq!(app_in_shared_folder(folder), app, "{folder}");
        }
    }
}
