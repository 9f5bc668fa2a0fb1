//! A cluster's footprint, and the parts that it is made of.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;

use super::{Owners, PathSet, SharedEntry};
use crate::app_list::Values;

/// All that one cluster has on its branch.
#[derive(Clone, Default)]
pub struct Footprint {
    pub files: Vec<OwnFile>,
    pub entries: Vec<OwnEntry>,
    /// The shared folders that its kustomizations list, such as `apps/dns/base`.
    pub bases: Vec<AppBase>,
    /// The apps that are elements of its own ApplicationSets.
    pub listed_apps: Vec<String>,
    /// Its values file, if it has one and that parses.
    pub app_list: Option<Arc<Values>>,
}

#[derive(Clone)]
pub struct OwnFile {
    pub path: String,
    /// `None` for a file that serves the whole cluster.
    pub app: Option<String>,
    pub role: Role,
    pub evidence: Evidence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Parent,
    /// The file with the app list.
    Values,
    /// A manifest, an app's values, or anything else that an Application may read.
    Input,
    /// Text for people that no manifest names, such as a README. It is not copied.
    Prose,
    /// A program has made it from other files. It is not copied.
    Output,
    /// Such as Terraform's. It is neither copied nor deleted.
    OtherTool,
}

/// Why a file is taken for a cluster's, from the weakest reason to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// Its path has the cluster's name. That is enough to copy it, and not to delete it.
    Name,
    /// A pattern of the layout gives it to this cluster, and to no other.
    Pattern,
    /// The cluster's values or entries name it, or one of its Applications reads it.
    Read,
}

#[derive(Clone)]
pub struct OwnEntry {
    pub entry: SharedEntry,
    pub app: Option<String>,
}

/// A folder of no cluster's, which a cluster's kustomization lists to run `app`.
#[derive(Clone)]
pub struct AppBase {
    pub path: String,
    pub app: String,
    pub kustomization: String,
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Name => "its path has the cluster's name",
            Self::Pattern => "it matches a pattern",
            Self::Read => "the cluster refers to it",
        })
    }
}

impl OwnFile {
    pub fn is_for(&self, app: &str) -> bool {
        self.app.as_deref() == Some(app)
    }

    /// Whether it is the cluster's parent or its values file.
    pub fn is_main(&self) -> bool {
        matches!(self.role, Role::Parent | Role::Values)
    }
}

impl Footprint {
    /// The files that are Argo CD's business, which are all but those of other tools.
    pub fn managed(&self) -> impl Iterator<Item = &OwnFile> + Clone {
        self.files.iter().filter(|own| own.role != Role::OtherTool)
    }

    pub fn paths_in_role(&self, role: Role) -> impl Iterator<Item = &str> {
        let files = self.files.iter().filter(move |own| own.role == role);
        files.map(|own| own.path.as_str())
    }

    /// The apps that the cluster runs: those of its app list, or else those that it has a part for.
    pub fn apps(&self) -> Vec<String> {
        if let Some(values) = &self.app_list {
            return values.apps.clone();
        }
        let of_files = self.managed().filter_map(|own| own.app.as_ref());
        let of_entries = self.entries.iter().filter_map(|own| own.app.as_ref());
        let of_bases = self.bases.iter().map(|base| &base.app);
        let all = of_files
            .chain(of_entries)
            .chain(of_bases)
            .chain(&self.listed_apps);
        all.unique().sorted().cloned().collect()
    }

    /// The cluster's files that may refer to `app` without being part of it, such as a
    /// kustomization that lists the app's folder. The parent and the values file are never among
    /// them. With an app list, only the files that belong to no app count. Without one, the files
    /// of other apps count too, because what was taken for an app may be a folder or an
    /// ApplicationSet that lists this one.
    pub fn lists_beside(&self, app: &str) -> impl Iterator<Item = &str> {
        let may_list = move |own: &&OwnFile| {
            !own.is_main() && !own.is_for(app) && (own.app.is_none() || self.app_list.is_none())
        };
        self.managed().filter(may_list).map(|own| own.path.as_str())
    }

    /// The paths that stand for the files and apps which the two functions accept. A kustomization's
    /// line for one of those paths comes and goes with them.
    pub fn paths_for(
        &self,
        owners: &Owners,
        is_file_meant: impl Fn(&OwnFile) -> bool,
        is_app_meant: impl Fn(&str) -> bool,
    ) -> PathSet {
        let (meant, others): (Vec<_>, Vec<_>) = self.managed().partition(|own| is_file_meant(own));
        let bases = self.bases.iter().filter(|base| is_app_meant(&base.app));
        PathSet::of_files(
            owners,
            meant.iter().map(|own| own.path.as_str()),
            others.iter().map(|own| own.path.as_str()),
        )
        .with(bases.map(|base| base.path.clone()))
        .with_listed_apps(
            self.listed_apps
                .iter()
                .filter(|app| is_app_meant(app))
                .cloned(),
        )
    }
}
