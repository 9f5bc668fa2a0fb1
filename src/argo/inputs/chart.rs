//! A Helm chart in the repository, with its local dependencies.

mod lock;

use std::io::Read;

use itertools::{Either, Itertools};

use super::{Inspector, Purpose, RemoteChart};
use crate::argo::{Fault, Unknown, manifest};
use crate::error::Result;
use crate::files::{self, Files, Found};
use crate::yaml::{Document, Node};
use crate::{git, path, text};

/// The largest file of a chart that is copied, and the most that an archive may hold.
pub const MAX_FILE_BYTES: usize = 100 << 20;
/// What Helm reads of a chart whose templates open no file.
const PARTS: [&str; 9] = [
    "Chart.yaml",
    "Chart.lock",
    "requirements.yaml",
    "values.yaml",
    "values.schema.json",
    ".helmignore",
    "templates",
    "charts",
    "crds",
];

pub struct Chart {
    pub(in crate::argo) tree: Files,
    pub folder: String,
    /// Each file's path inside the chart, and in the repository.
    pub(in crate::argo) files: Vec<(String, String)>,
    /// Stands for the content of those.
    pub(in crate::argo) id: String,
    /// The folders of its `file://` dependencies.
    neighbours: Vec<String>,
    dependencies: Vec<Dependency>,
    /// The dependencies that `helm dependency build` would download.
    pub(in crate::argo) remote: Vec<RemoteChart>,
    pub(in crate::argo) faults: Vec<Fault>,
    pub(in crate::argo) unknown: Option<Unknown>,
    pub(in crate::argo) may_deploy: bool,
    opens_files: bool,
    /// Whether its templates ask what the cluster can do.
    pub(in crate::argo) asks_cluster: bool,
    /// The text of its Chart.yaml and its own templates, if it has dependencies.
    own_text: String,
}

struct Dependency {
    /// The key that its values go under.
    key: String,
    /// The keys at the top of its values.yaml, where that is at hand.
    value_keys: Option<Vec<String>>,
}

impl Chart {
    /// The files that it is known to need. A further values file beside its own is none.
    pub(super) fn sources(&self) -> impl Iterator<Item = &str> {
        let is_needed =
            |inside: &str| is_part(inside) || inside.contains('/') || !inside.contains("values");
        self.files
            .iter()
            .filter(move |(inside, _)| is_needed(inside))
            .map(|(_, source)| source.as_str())
    }

    /// Those of its files that Helm reads only if a template opens them, and then all the others.
    pub fn data_and_parts(&self) -> (Vec<&str>, Vec<&str>) {
        self.files.iter().partition_map(|(inside, source)| {
            if is_part(inside) {
                Either::Right(&**source)
            } else {
                Either::Left(&**source)
            }
        })
    }

    pub(in crate::argo) fn has_dependencies(&self) -> bool {
        !self.dependencies.is_empty()
    }

    /// Where the file at `inside` is in the repository.
    pub(in crate::argo) fn source_of(&self, inside: &str) -> Option<String> {
        self.files
            .iter()
            .find(|(file, _)| file == inside)
            .map(|(_, source)| source.clone())
    }

    pub(super) fn depends_on(&self, file: &str) -> bool {
        let inside = |folder: &str| {
            (folder.is_empty() || path::is_under(file, folder))
                .then(|| file[folder.len()..].trim_start_matches('/'))
        };
        let folders = self.neighbours.iter().chain([&self.folder]);
        folders
            .filter_map(|folder| inside(folder))
            .any(|inside| self.opens_files || is_part(inside))
            || self.files.iter().any(|(_, source)| source == file)
    }

    pub(in crate::argo) fn read(inspector: &Inspector, folder: &str) -> Result<Self> {
        let mut chart = Self {
            tree: inspector.files.clone(),
            folder: folder.to_owned(),
            files: Vec::new(),
            id: String::new(),
            neighbours: Vec::new(),
            dependencies: Vec::new(),
            remote: Vec::new(),
            faults: Vec::new(),
            unknown: None,
            may_deploy: false,
            opens_files: false,
            asks_cluster: false,
            own_text: String::new(),
        };
        chart.add_folder(inspector, folder, "")?;
        for name in ["Chart.yaml", "values.yaml"] {
            let file = path::join(folder, name);
            if inspector.files.has_file(&file) {
                let faults = inspector.inspect(&file, Purpose::Values).faults;
                chart
                    .faults
                    .extend(faults.iter().filter(|fault| fault.stops_build()).cloned());
            }
        }
        for name in ["Chart.yaml", "requirements.yaml"] {
            let Some(document) = inspector.index.document(&path::join(folder, name)) else {
                continue;
            };
            for dependency in document
                .root()
                .into_iter()
                .flat_map(|root| root.items_at("dependencies"))
            {
                chart.add_dependency(inspector, dependency)?;
            }
            if name == "Chart.yaml" {
                let lock = inspector.index.document(&path::join(folder, "Chart.lock"));
                chart
                    .faults
                    .extend(lock.and_then(|lock| lock::staleness(&document, &lock)));
            }
        }
        chart.scan(inspector);
        Ok(chart)
    }

    fn add_folder(&mut self, inspector: &Inspector, folder: &str, inside: &str) -> Result<()> {
        for file in files::below_through_links(&inspector.files, folder)? {
            let name = path::join(inside, file[folder.len()..].trim_start_matches('/'));
            self.files
                .extend(inspector.files.real_path(&file).map(|real| (name, real)));
        }
        Ok(())
    }

    /// One with a `file://` URL is put where `helm dependency build` would put it.
    fn add_dependency(&mut self, inspector: &Inspector, dependency: &Node) -> Result<()> {
        let name = dependency.text_at("name").unwrap_or_default();
        let inside = path::join("charts", name);
        let is_packed = |file: &str| {
            file.strip_prefix(&inside)
                .is_some_and(|rest| rest.starts_with('-') && rest.ends_with(".tgz"))
        };
        let is_vendored = self
            .files
            .iter()
            .any(|(file, _)| path::is_under(file, &inside) || is_packed(file));
        let repository = dependency.text_at("repository").unwrap_or_default();
        if !is_vendored && !repository.is_empty() {
            let local = repository
                .strip_prefix("file://")
                .filter(|path| !path.starts_with('/'));
            match local.and_then(|local| path::resolve(&self.folder, local)) {
                Some(folder) if inspector.files.find(&folder) == Found::Folder => {
                    self.add_folder(inspector, &folder, &inside)?;
                    self.neighbours.push(folder);
                }
                _ => {
                    let version = lock::version(inspector, &self.folder, dependency);
                    self.remote
                        .push(RemoteChart::new(repository, name, &version));
                }
            }
        }
        let values = path::join(&inside, "values.yaml");
        let values = self.files.iter().find(|(file, _)| *file == values);
        let keys_of = |document: Document| {
            Some(
                document
                    .root()?
                    .pairs()
                    .map(|(key, ..)| key.to_owned())
                    .collect(),
            )
        };
        self.dependencies.push(Dependency {
            key: dependency.text_at("alias").unwrap_or(name).to_owned(),
            value_keys: values.and_then(|(_, source)| keys_of(inspector.index.document(source)?)),
        });
        Ok(())
    }

    /// Looks through the text of its parts, and leaves out the files that nothing opens.
    fn scan(&mut self, inspector: &Inspector) {
        for (inside, source) in self.files.iter().filter(|(inside, _)| is_part(inside)) {
            let Some(mut bytes) = inspector.files.at_hand(source, MAX_FILE_BYTES) else {
                self.unknown
                    .get_or_insert(Unknown::NotAtHand(source.clone()));
                continue;
            };
            if inside.ends_with(".tgz") {
                bytes = unpacked(&bytes);
            }
            let text = String::from_utf8_lossy(&bytes);
            self.may_deploy |= !inside.contains("crds/") && manifest::may_deploy(&bytes);
            self.opens_files |= text.contains(".Files");
            self.asks_cluster |= text.contains(".Capabilities") || text.contains("lookup ");
            if !self.dependencies.is_empty()
                && (inside == "Chart.yaml" || inside.starts_with("templates/"))
            {
                self.own_text += &text;
            }
        }
        if !self.opens_files {
            self.files.retain(|(inside, _)| is_part(inside));
        }
        let ids = self
            .files
            .iter()
            .map(|(inside, source)| (inside, inspector.files.id(source)));
        self.id = git::id_of(format!("{:?}", ids.collect_vec()).as_bytes()).to_string();
    }

    /// A key at the top of `values` that only a dependency would read, had it been nested.
    pub(in crate::argo) fn misplaced_key(&self, values: &Document) -> Option<Fault> {
        let is_read = |key: &str| {
            ["global", "tags"].contains(&key)
                || self
                    .dependencies
                    .iter()
                    .any(|dependency| dependency.key == key)
                || text::contains_whole(&self.own_text, key)
        };
        let root = values.root()?;
        let is_all_lost =
            root.pairs().all(|(key, ..)| !is_read(key)) && !self.own_text.contains("{{");
        root.pairs()
            .filter(|(key, ..)| !is_read(key))
            .find_map(|(key, node, _)| {
                let knows = |dependency: &&Dependency| {
                    dependency
                        .value_keys
                        .iter()
                        .flatten()
                        .any(|known| known == key)
                };
                let meant = self.dependencies.iter().find(knows);
                let meant = if is_all_lost {
                    meant.or(self.dependencies.first())
                } else {
                    meant
                };
                Some(Fault::NotNested {
                    key: key.to_owned(),
                    dependency: meant?.key.clone(),
                    place: values.place(node),
                })
            })
    }
}

fn is_part(inside: &str) -> bool {
    PARTS.iter().any(|part| path::is_under(inside, part))
}

/// The text of a packed chart's files, one after another, as far as it can be had.
pub fn unpacked(archive: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Helm says what is wrong with a broken one.
    let _ = flate2::read::MultiGzDecoder::new(archive)
        .take(MAX_FILE_BYTES as u64)
        .read_to_end(&mut bytes);
    bytes
}
