//! Which Applications read which folders. Few repositories make inference ask, so it is worked out late.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::argo::{self, Checkout, Manifest, Source};
use crate::memo::Lazy;
use crate::path;

pub struct Readers {
    checkout: Checkout,
    /// The files with anything of Argo CD's.
    files: Vec<String>,
    /// For each folder that is the source of Applications, the files in which those are written.
    by_folder: Lazy<HashMap<String, Vec<String>>>,
}

impl Readers {
    pub fn new(checkout: Checkout, files: Vec<String>) -> Self {
        Self {
            checkout,
            files,
            by_folder: Lazy::default(),
        }
    }

    fn by_folder(&self) -> &HashMap<String, Vec<String>> {
        self.by_folder.get(|| {
            let with_folders = |file| {
                self.folders_read_in(file)
                    .into_iter()
                    .map(move |folder| (folder, file))
            };
            let pairs: Vec<_> = self
                .files
                .par_iter()
                .map(String::as_str)
                .flat_map_iter(with_folders)
                .collect();
            let mut by_folder = HashMap::<_, Vec<_>>::default();
            for (folder, file) in pairs {
                by_folder.entry(folder).or_default().push(file.to_owned());
            }
            by_folder
        })
    }

    fn folders_read_in(&self, file: &str) -> Vec<String> {
        let mut folders = Vec::new();
        for manifest in self.checkout.manifests(file) {
            if manifest.is_application() {
                folders.extend(Source::folders_of(&manifest.root));
            } else if manifest.is_application_set() {
                let made = argo::generated_by(&self.checkout, &manifest);
                folders.extend(made.iter().flat_map(|made| Source::folders_of(&made.root)));
            }
        }
        folders
    }

    /// The files of those that have `folder` as a source, in themselves or in a set's template.
    pub fn files_that_name(&self, folder: &str) -> impl Iterator<Item = &str> {
        let names_it = move |manifest: &Manifest| {
            let application = manifest.root.at("spec.template").unwrap_or(&manifest.root);
            Source::folders_of(application).any(|source| source == folder)
        };
        let files = self.files.iter().map(|file| &**file);
        files.filter(move |file| {
            self.checkout.index.text(file).contains(folder)
                && self.checkout.manifests(file).iter().any(names_it)
        })
    }

    /// Whether an Application that is written below `folder` deploys that folder.
    pub fn deploys_itself(&self, folder: &str) -> bool {
        let mut readers = self.by_folder().get(folder).into_iter().flatten();
        readers.any(|file| path::is_under(file, folder))
    }

    /// Whether Applications read `place`, and all of them are written in folders called `cluster`.
    pub fn are_all_of(&self, cluster: &str, place: &str) -> bool {
        let read = self
            .by_folder()
            .iter()
            .filter(|(folder, _)| path::is_under(folder, place));
        let mut readers = read.flat_map(|(_, files)| files).peekable();
        readers.peek().is_some()
            && readers.all(|file| path::folder(file).split('/').any(|name| name == cluster))
    }
}
