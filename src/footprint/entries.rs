//! The clusters' entries in shared files, and the API servers that tell a cluster.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::entry_finder::{self, Servers};
use super::{Owners, SharedEntry, apps};
use crate::argo::{self, Destination};
use crate::layout::{ClusterId, is_cluster_key, is_output};
use crate::memo::{Lazy, Memo};
use crate::path;
use crate::source_text::SourceText;
use crate::yaml::Document;

/// Parses only the files that name a cluster which is asked about.
pub struct Entries {
    owners: Arc<Owners>,
    /// The files whose text has each cluster's name.
    naming: Lazy<HashMap<String, Vec<String>>>,
    servers: Lazy<Servers>,
    by_file: Memo<String, Arc<[SharedEntry]>>,
    /// The files with an AppProject, which may know a cluster by its server alone.
    projects: Lazy<Vec<String>>,
}

impl Entries {
    pub fn new(owners: &Arc<Owners>) -> Self {
        Self {
            owners: owners.clone(),
            naming: Lazy::default(),
            servers: Lazy::default(),
            by_file: Memo::default(),
            projects: Lazy::default(),
        }
    }

    /// Makes the passes over all files now, so that each of many threads does not make its own.
    pub fn prepare(&self) {
        self.naming();
        self.servers();
        self.projects();
    }

    fn may_hold_entries(&self, file: &str) -> bool {
        path::is_data(file)
            && !self.owners.is_sample(file)
            && !self.owners.is_for_app_list(file)
            && !is_output(file)
            && !path::file_name(file).starts_with('.')
    }

    /// The files that may hold entries, and that have one of `words`.
    fn files_with(&self, words: &[&str]) -> Vec<&String> {
        let mut found = self.owners.files_with(words);
        found.retain(|file| self.may_hold_entries(file));
        found
    }

    fn naming(&self) -> &HashMap<String, Vec<String>> {
        self.naming.get(|| {
            let named_in = |(file, text): &(String, SourceText)| {
                let names = self.owners.names.find(text).map(|(_, name)| name).unique();
                let pairs = names.map(|name| (name.to_owned(), file.clone()));
                pairs.collect_vec()
            };
            let pairs: Vec<_> = self
                .owners
                .texts()
                .par_iter()
                .flat_map_iter(named_in)
                .collect();
            pairs.into_iter().into_group_map()
        })
    }

    fn projects(&self) -> &[String] {
        self.projects.get(|| {
            self.files_with(&["AppProject"])
                .into_iter()
                .cloned()
                .collect()
        })
    }

    fn servers(&self) -> &Servers {
        self.servers.get(|| {
            let files = self.files_with(&["erver", "url", "Url"]);
            let claimed: Vec<_> = files
                .par_iter()
                .flat_map_iter(|file| self.servers_in(file))
                .collect();
            let claimants = claimed.into_iter().into_group_map().into_iter();
            claimants
                .filter_map(|(url, ids)| Some((url, ids.into_iter().all_equal_value().ok()?)))
                .collect()
        })
    }

    /// The servers of the entries in `file`. If it is a cluster's own Application or Secret, its
    /// servers are that cluster's.
    fn servers_in(&self, file: &str) -> Vec<(String, ClusterId)> {
        let mut found = Vec::new();
        for entry in self.find_in(file, &Servers::new()) {
            found.extend(
                entry
                    .servers
                    .into_iter()
                    .map(|url| (url, entry.cluster.clone())),
            );
        }
        let index = &self.owners.index;
        let of_secret = || index.document_with(file, &[argo::SECRET_TYPE]);
        if let Some(owner) = self.owners.of(file)
            && let Some(document) = apps::with_one_application(index, file).or_else(of_secret)
        {
            for root in &document.roots {
                root.walk(&mut |keys, node| {
                    let url = node.text().filter(|_| keys.last() == Some(&"server"));
                    let url = url.and_then(Destination::remote_server);
                    found.extend(url.map(|url| (url.to_owned(), owner.id.clone())));
                });
            }
        }
        found
    }

    fn find_in(&self, file: &str, servers: &Servers) -> Vec<SharedEntry> {
        let (owners, name) = (&*self.owners, path::file_name(file));
        let text = owners.index.text(file);
        // CI's lists and other tools' settings are no manifests, patches, values or parameters.
        let is_for_argo_cd = text.contains("apiVersion")
            || text.contains("/spec/generators/")
            || path::is_kustomization(file)
            || name.contains("values")
            || is_cluster_key(path::stem(name).trim_end_matches(".json"));
        let own_name = owners.of(file).map(|owner| owner.id.name.as_str());
        let names_another = || {
            owners
                .names
                .find(&text)
                .any(|(_, name)| Some(name) != own_name)
        };
        let is_worth_parsing = !servers.is_empty() || (is_for_argo_cd && names_another());
        let document = is_worth_parsing
            .then(|| owners.index.document(file))
            .flatten();
        document.map_or_else(Vec::new, |document| {
            entry_finder::find(owners, &document, servers)
        })
    }

    /// The entries in `file`. If the file belongs to a cluster and all its entries are that
    /// cluster's, it is not a shared file, and the result is empty. If it has an entry of any other
    /// cluster, all entries are returned, including the owner's.
    pub fn in_file(&self, file: &str) -> Arc<[SharedEntry]> {
        self.by_file.get(file.to_owned(), || {
            if !self.may_hold_entries(file) {
                return Arc::default();
            }
            let entries = match self.owners.index.text_with(file, "AppProject") {
                Some(_) => self.find_in(file, self.servers()),
                None => self.find_in(file, &Servers::new()),
            };
            let is_own = |entry: &SharedEntry| self.owners.is_own(&entry.cluster, file);
            if entries.iter().all(is_own) {
                Arc::default()
            } else {
                entries.into()
            }
        })
    }

    /// The entries of `document` as it stands, which may be an edited file of this tree.
    pub fn in_document(&self, document: &Document) -> Vec<SharedEntry> {
        entry_finder::find(&self.owners, document, self.servers())
    }

    /// The entries of the cluster `id` in `file`.
    pub fn of_cluster_in(&self, id: &ClusterId, file: &str) -> Vec<SharedEntry> {
        let entries = self.in_file(file);
        let own = entries.iter().filter(|entry| entry.cluster == *id);
        own.cloned().collect()
    }

    /// All entries of the cluster `id`, in the order of their files.
    pub fn of_cluster(&self, id: &ClusterId) -> Vec<SharedEntry> {
        let naming = self.naming().get(&id.name).into_iter().flatten();
        let files = naming.chain(self.projects()).sorted().dedup();
        files
            .flat_map(|file| self.of_cluster_in(id, file))
            .collect()
    }

    /// The entries in `file` of clusters other than its owner. They make that owner a hub.
    pub fn foreign_in(&self, file: &str) -> Vec<SharedEntry> {
        let entries = self.in_file(file);
        let is_foreign = |entry: &&SharedEntry| !self.owners.is_own(&entry.cluster, file);
        entries.iter().filter(is_foreign).cloned().collect()
    }

    /// The cluster that alone has the API server at `url`.
    pub fn cluster_at(&self, url: &str) -> Option<&ClusterId> {
        self.servers().get(url.trim_end_matches('/'))
    }

    /// The API servers that only the cluster `id` has.
    pub fn servers_of(&self, id: &ClusterId) -> Vec<&str> {
        let own = self.servers().iter().filter(|(_, owner)| *owner == id);
        own.map(|(url, _)| url.as_str()).sorted().collect()
    }
}
