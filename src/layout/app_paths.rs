//! Which app a path is for, in a layout without app lists.

use itertools::Itertools;

use super::words::WORDS;
use super::{Owned, Tree};
use crate::argo::{Application, is_kustomization};
use crate::files::Found;
use crate::yaml::splice;
use crate::{path, text};

/// A folder of no cluster's that a cluster's kustomization lists, to run `app`.
pub struct Base {
    pub path: String,
    pub app: String,
    kustomization: String,
}

impl Tree {
    /// The name of the first folder between `place` and `file` that is built by itself.
    pub(super) fn app_folder<'f>(&self, place: &str, file: &'f str) -> Option<&'f str> {
        let is_built = |folder: &&str| {
            !is_structure(path::file_name(folder))
                && path::KUSTOMIZATIONS
                    .into_iter()
                    .chain(["Chart.yaml", "values.yaml"])
                    .any(|marker| self.files.has_file(&path::join(folder, marker)))
        };
        path::folders_above(file)
            .filter(|folder| folder.len() > place.len())
            .find(is_built)
            .map(path::file_name)
    }

    /// Corrects the apps of a cluster's `files` by what its Applications read. `deploys` tells the
    /// files that hold one.
    pub(super) fn follow_applications(
        &self,
        files: &mut [Owned],
        bases: &[Base],
        deploys: impl Fn(&str) -> bool,
    ) {
        let (mut applications, mut others): (Vec<_>, Vec<_>) =
            files.iter_mut().partition(|file| deploys(&file.path));
        if let Some(parent) = self.parent_among(&applications) {
            applications[parent].app = None;
        }
        others.retain(|file| file.app.is_none());
        if others.iter().all(|file| is_kustomization(&file.path)) {
            return;
        }
        let holds_apps = |place: &str| {
            let files = applications.iter().map(|file| &file.path);
            let lists = bases.iter().map(|base| &base.kustomization);
            files.chain(lists).any(|file| path::is_under(file, place))
        };
        let readers = applications
            .iter()
            .flat_map(|file| {
                let places = self.paths_read_by(&file.path).into_iter();
                places.map(|place| (place, &file.app))
            })
            .filter(|(place, _)| !holds_apps(place))
            .into_group_map();
        for file in others {
            let places = path::folders_above(&file.path).chain([file.path.as_str()]);
            let apps = places.filter_map(|place| readers.get(place)).flatten();
            let only_app = apps.copied().all_equal_value().ok().cloned().flatten();
            file.app = only_app;
        }
    }

    /// The index of the one that lies above all the others, and deploys them.
    fn parent_among(&self, applications: &[&mut Owned]) -> Option<usize> {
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
        let manifests = self.checkout.manifests(file).into_iter();
        manifests
            .flat_map(|manifest| Application::of(manifest).named_paths().collect_vec())
            .collect()
    }

    /// The apps that a cluster with these `files` takes from shared folders.
    pub(super) fn bases_in(&self, files: &[Owned]) -> Vec<Base> {
        let lists = files
            .iter()
            .filter(|file| file.app.is_none() && is_kustomization(&file.path));
        lists
            .flat_map(|list| self.bases_listed_by(&list.path))
            .collect()
    }

    fn bases_listed_by(&self, kustomization: &str) -> Vec<Base> {
        let document = self.files.document(kustomization);
        let Some(root) = document.as_ref().and_then(|document| document.root()) else {
            return Vec::new();
        };
        let base = |item: String| {
            let path = path::resolve(path::folder(kustomization), &item)?;
            let is_shared_folder =
                self.owner_of(&path).is_none() && self.files.find(&path) == Found::Folder;
            Some(Base {
                app: app_in_shared_folder(&path)
                    .filter(|_| is_shared_folder)?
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
pub(super) fn app_in_file_name(file: &str, cluster: &str) -> Option<String> {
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
