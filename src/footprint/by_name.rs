//! Where no pattern says which files are a cluster's, its name in their paths has to.

use std::collections::HashSet;

use super::Owners;
use crate::app_list::Values;
use crate::files::Found;
use crate::index::{Names, is_distinctive};
use crate::layout::ClusterId;
use crate::path;

/// How many other clusters are asked whether they have a file in the same place.
const MOST_WITNESSES: usize = 50;

#[derive(Default)]
pub(super) struct ByTool {
    /// The files that Argo CD may read.
    pub argocd: Vec<String>,
    pub others: Vec<String>,
}

impl ByTool {
    /// Sorts `files` by the tool that they are for. In a folder with a Terraform or Terragrunt
    /// file, everything but YAML goes to `others`. All remaining files go to `argocd`.
    pub fn of(files: Vec<String>) -> Self {
        let is_terraform = |file: &&String| {
            let name = path::file_name(file);
            let mut endings = name.split('.').skip(1);
            name == "terragrunt.hcl"
                || endings.any(|part| ["tf", "tfvars", "tfstate"].contains(&part))
        };
        let modules = files.iter().filter(is_terraform);
        let modules: HashSet<_> = modules.map(|file| path::folder(file).to_owned()).collect();
        let (argocd, others) = files.into_iter().partition(|file| {
            path::without_yaml(file).is_some() || !modules.contains(path::folder(file))
        });
        Self { argocd, others }
    }
}

/// Whether `path` has the name of a cluster that is not called `own`.
pub(super) fn names_another(names: &Names, path: &str, own: &str) -> bool {
    let mut found = names.find(path);
    found.any(|(_, name)| name != own && is_distinctive(name))
}

/// The files that have the name of the cluster `id` in their paths. A folder without any manifest
/// is taken for another tool's.
pub(super) fn files_of(id: &ClusterId, values: &Values, owners: &Owners, names: &Names) -> ByTool {
    let (outline, files) = (owners.searched(), &owners.index.files);
    let folders = outline.cluster_folders.iter();
    let in_folders = folders
        .filter(|folder| path::file_name(folder) == id.name)
        .flat_map(|folder| files.below(folder).unwrap_or_default());
    // `docs/edge-1.md` is about the cluster, and is no file of it.
    let is_about = |file: &str| path::is_prose(file) && !path::folder(file).contains(&id.name);
    let elsewhere = outline.files.iter();
    let elsewhere = elsewhere.filter(|file| names.mentions(file, &id.name) && !is_about(file));
    let named = in_folders.chain(elsewhere.cloned()).filter(|file| {
        !file.starts_with('.')
            && !names_another(names, file, &id.name)
            && means_cluster(file, id, values, owners)
    });
    let ByTool { argocd, others } = ByTool::of(named.collect());
    let manifests = argocd.iter().filter(|file| path::is_manifest(file));
    let with_manifests: HashSet<_> = manifests.map(|file| named_place(file, &id.name)).collect();
    let (argocd, without): (Vec<_>, Vec<_>) = argocd
        .iter()
        .cloned()
        .partition(|file| with_manifests.contains(named_place(file, &id.name)));
    ByTool {
        argocd,
        others: [without, others].concat(),
    }
}

/// Whether the name in the path of `file` means the cluster `id`. A plain word such as `edge` does
/// only if another cluster has the same folder or file under its own name.
fn means_cluster(file: &str, id: &ClusterId, values: &Values, owners: &Owners) -> bool {
    let files = &owners.index.files;
    let mut namesakes = owners
        .called(&id.name)
        .filter(|other| other.id.env != id.env);
    if namesakes.any(|other| file.split('/').any(|segment| segment == other.id.env.name)) {
        return false;
    }
    let place = named_place(file, &id.name);
    let is_chart = || {
        files.has_file(&path::join(
            &owners.layout.chart_path(&id.name),
            "Chart.yaml",
        ))
    };
    let has_counterpart = || {
        let others = owners
            .clusters
            .iter()
            .filter(|other| other.id.name != id.name);
        others
            .take(MOST_WITNESSES)
            .any(|other| files.find(&place.replacen(&id.name, &other.id.name, 1)) != Found::Nothing)
    };
    (is_distinctive(&id.name) && !is_chart() && !may_be_a_longer_name(place, id, values, owners))
        || has_counterpart()
}

/// `file`, as far as the first part of it that holds `name`.
fn named_place<'f>(file: &'f str, name: &str) -> &'f str {
    let end = file
        .find(name)
        .and_then(|at| Some(at + file[at..].find('/')?));
    &file[..end.unwrap_or(file.len())]
}

/// `NAME-b`, beside a `NAME`, may be a cluster that is still in review or on a branch that was not
/// read.
fn may_be_a_longer_name(place: &str, id: &ClusterId, values: &Values, owners: &Owners) -> bool {
    let name = &id.name;
    let Some((before, after)) = place.split_once(&format!("{name}-")) else {
        return false;
    };
    let (suffix, rest) = after.split_at(after.find('.').unwrap_or(after.len()));
    values.entry(suffix).is_none()
        && owners.index.files.find(&format!("{before}{name}{rest}")) != Found::Nothing
}
