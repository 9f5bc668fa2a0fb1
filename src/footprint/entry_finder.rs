//! The items of a file that register a cluster: an element of a list generator, a line of a
//! kustomization, an AppProject's destination, and their like.

use std::collections::HashMap;

use itertools::Itertools;

use super::Owners;
use crate::app_list::{is_repo_key, is_revision_key, key_has};
use crate::argo::{self, Destination};
use crate::index::{is_distinctive, meanings};
use crate::layout::{ClusterId, is_cluster_key};
use crate::yaml::edit::Member;
use crate::yaml::{Document, Node};
use crate::{names, path, text};

#[derive(Clone, Debug)]
pub struct SharedEntry {
    pub file: String,
    pub item: Member,
    pub text: String,
    pub cluster: ClusterId,
    /// The keys down to the list or map that holds it.
    pub keys: Vec<String>,
    /// The own paths that it refers to.
    pub paths: Vec<String>,
    /// Whether it is a part of an ApplicationSet's generator.
    pub is_generated_from: bool,
    /// Whether it keeps the cluster out of an ApplicationSet, as a value of `NotIn` does.
    pub is_exclusion: bool,
    /// The API servers that it names.
    pub(super) servers: Vec<String>,
}

impl SharedEntry {
    /// Whether only the graph can tell what it does. A kustomization's line, a project's destination and a
    /// whole resource say that themselves.
    pub fn is_doubtful(&self) -> bool {
        !path::is_kustomization(&self.file)
            && !self.keys.is_empty()
            && self.keys != ["spec", "destinations"]
    }
}

/// Each API server that only one cluster has, with that cluster.
pub(super) type Servers = HashMap<String, ClusterId>;

/// Finds the entries of one document.
struct EntryFinder<'a> {
    owners: &'a Owners,
    document: &'a Document,
    servers: &'a Servers,
    found: Vec<SharedEntry>,
}

/// The clusters that the scalars of one item name, by how they do so.
#[derive(Default)]
struct NamedClusters<'a> {
    /// The clusters whose own paths it refers to, each with the path.
    by_path: Vec<(&'a ClusterId, String)>,
    /// Those whose name, or server, is a whole value.
    by_name: Vec<&'a ClusterId>,
    /// Those whose name is a part of a value, and is no ordinary word.
    in_passing: Vec<&'a ClusterId>,
}

/// The entries of `document`, each once.
pub(super) fn find(owners: &Owners, document: &Document, servers: &Servers) -> Vec<SharedEntry> {
    let mut finder = EntryFinder {
        owners,
        document,
        servers,
        found: Vec::new(),
    };
    let roots = document
        .roots
        .iter()
        .filter(|root| !root.is_null())
        .collect_vec();
    for root in &roots {
        let is_entry = roots.len() > 1 && finder.take_document(root);
        if !is_entry {
            finder.descend(root, root, &mut Vec::new());
        }
    }
    let found = finder.found.into_iter();
    found.unique_by(|entry| entry.item.span.clone()).collect()
}

impl<'a> EntryFinder<'a> {
    /// The clusters that `name` may mean. Of a cluster's two kinds, the first stands for both.
    fn called(&self, name: &str) -> impl Iterator<Item = &'a ClusterId> + use<'a> {
        let ids = self.owners.called(name).map(|cluster| &cluster.id);
        ids.dedup_by(|one, other| one.is_same_cluster(other))
    }

    /// The cluster that `resource`, which is one of several in its file, stands for in Argo CD. It has to
    /// be named after that cluster, and concern no other.
    fn cluster_of_resource(&self, resource: &Node) -> Option<&'a ClusterId> {
        let name = resource.text_at("metadata.name")?;
        let named = self
            .owners
            .names
            .find(name)
            .find_map(|(_, name)| self.called(name).next())?;
        let is_of_argo_cd = matches!(resource.text_at("kind"), Some("Application" | "AppProject"))
            || resource.to_flow().contains(argo::SECRET_TYPE);
        (is_of_argo_cd && self.mentions_in(resource).only_cluster() == Some(named)).then_some(named)
    }

    fn take_document(&mut self, root: &Node) -> bool {
        let Some(cluster) = self.cluster_of_resource(root) else {
            return false;
        };
        let written = Member::of_document(&self.document.text, root);
        self.take(written, root, cluster, &[], self.mentions_in(root));
        true
    }

    /// The innermost items come first. Returns whether any was found below `node`.
    fn descend(&mut self, root: &Node, node: &'a Node, keys: &mut Vec<&'a str>) -> bool {
        let mut has_found = false;
        let parts = node
            .items()
            .iter()
            .map(|item| (None, item))
            .chain(node.pairs().map(|(key, _, value)| (Some(key), value)));
        for (index, (key, part)) in parts.enumerate() {
            let is_taken = match key {
                Some(key) => {
                    let is_taken = self.take_pair(node, index, key, part, keys);
                    keys.push(key);
                    let is_taken = is_taken || self.descend(root, part, keys);
                    keys.pop();
                    is_taken
                }
                None => {
                    self.take_element(root, node, index, keys)
                        || self.descend(root, part, keys)
                        || self.take_item(root, node, index, keys)
                }
            };
            has_found |= is_taken;
        }
        has_found
    }

    /// A generator's element is one entry, whatever lists it holds, unless those name several
    /// clusters.
    fn take_element(&mut self, root: &Node, list: &Node, index: usize, keys: &[&str]) -> bool {
        let names_it = |element: &Node| {
            element.pairs().any(|(.., value)| {
                value
                    .text()
                    .is_some_and(|text| self.owners.names.contains(text))
            })
        };
        keys.last() == Some(&"elements")
            && names_it(&list.items()[index])
            && self.take_item(root, list, index, keys)
    }

    fn take_item(&mut self, root: &Node, list: &Node, index: usize, keys: &[&str]) -> bool {
        let item = &list.items()[index];
        // The items of a `kind: List` are judged like the documents of a file.
        if keys == ["items"]
            && item.get("kind").is_some()
            && self.cluster_of_resource(item).is_none()
        {
            return false;
        }
        let mut mentions = self.mentions_in(item);
        let is_argo_cds = matches!(
            keys,
            [
                "spec",
                "generators" | "destinations" | "destinationServiceAccounts",
                ..
            ]
        ) && root
            .text_at("apiVersion")
            .is_some_and(|api| api.starts_with("argoproj.io/"));
        if is_argo_cds {
            self.heed_naming_key(list, item, keys, &mut mentions);
        } else {
            mentions.in_passing.clear();
            // A name alone proves nothing, unless the list is of clusters.
            if !mentions.by_name.is_empty() && !self.lists_clusters(list, keys) {
                mentions.by_name.clear();
            }
        }
        // An Application's own sources make it the cluster's as a whole.
        let is_source = keys
            .windows(2)
            .any(|pair| matches!(pair, ["spec", "source" | "sources"]));
        let (Some(cluster), false) = (mentions.only_cluster(), is_source) else {
            return false;
        };
        let Some(written) = Member::within(&self.document.text, list, index) else {
            return false;
        };
        self.take(written, item, cluster, keys, mentions);
        true
    }

    /// Where `item` says which cluster it is for, the other clusters that it names do not count. So
    /// `{cluster: a, failover: b}` is for `a`. If the list has such an item, `{cluster: a-dr}` and
    /// `{cluster: legacy, failover: b}` are for clusters that have no files here, and are no entries.
    fn heed_naming_key(
        &self,
        list: &Node,
        item: &Node,
        keys: &[&str],
        mentions: &mut NamedClusters<'a>,
    ) {
        let is_naming = |key: &str| {
            (is_cluster_key(key) && key_has(key, "cluster"))
                || (key == "name" && keys == ["spec", "destinations"])
        };
        let mut texts = item
            .pairs()
            .filter_map(|(key, _, value)| Some((key, value.text()?)));
        let Some((key, name)) =
            texts.find(|(key, name)| is_naming(key) && *name != names::IN_CLUSTER)
        else {
            return;
        };
        let known = &self.owners.names;
        if known.contains(name) {
            return mentions.by_name.retain(|id| id.name == name);
        }
        let mut plain = list
            .items()
            .iter()
            .filter(|other| other.text_at(key).is_some_and(|name| known.contains(name)));
        // With `{cluster: prod, env: prod}` in the list, `env` names the cluster too.
        let repeats_name = |other: &Node| {
            item.pairs().any(|(also, _, value)| {
                value.text().is_some_and(|text| known.contains(text))
                    && other.text_at(also) == other.text_at(key)
            })
        };
        if plain.clone().next().is_some() && !plain.any(repeats_name) {
            mentions.by_name.clear();
            mentions.in_passing.clear();
        }
    }

    /// A pair whose key is a cluster's name, in a map of clusters.
    fn take_pair(
        &mut self,
        map: &Node,
        index: usize,
        key: &str,
        value: &Node,
        keys: &[&str],
    ) -> bool {
        let Ok(cluster) = self.called(key).exactly_one() else {
            return false;
        };
        let names = map
            .pairs()
            .filter(|(other, ..)| self.owners.names.contains(other))
            .count();
        let is_of_clusters = keys.last().is_some_and(|holder| is_cluster_key(holder))
            || (names > 1 && 2 * names > map.pairs().count());
        match Member::within(&self.document.text, map, index) {
            Some(item) if is_of_clusters => {
                self.take(item, value, cluster, keys, self.mentions_in(value));
                true
            }
            _ => false,
        }
    }

    fn lists_clusters(&self, list: &Node, keys: &[&str]) -> bool {
        let named = list
            .items()
            .iter()
            .filter_map(|item| self.mentions_in(item).by_name.first().copied())
            .unique()
            .count();
        // A container's `env` holds variables.
        let is_of_variables = list
            .items()
            .iter()
            .any(|item| item.get("name").is_some() && item.get("value").is_some());
        (!is_of_variables && keys.last().is_some_and(|key| is_cluster_key(key)))
            || (named > 1 && 2 * named > list.items().len())
    }

    fn take(
        &mut self,
        item: Member,
        node: &Node,
        cluster: &ClusterId,
        keys: &[&str],
        mentions: NamedClusters<'_>,
    ) {
        self.found.push(SharedEntry {
            file: self.document.path.clone(),
            text: self.document.text[item.span.clone()].to_owned(),
            item,
            cluster: cluster.clone(),
            keys: keys.iter().map(|key| (*key).to_owned()).collect(),
            paths: mentions.by_path.into_iter().map(|(_, path)| path).collect(),
            is_generated_from: keys.starts_with(&["spec", "generators"]),
            is_exclusion: node.is_true_at("exclude") || is_ruled_out(self.document, node),
            servers: servers_in(node),
        });
    }

    fn mentions_in(&self, item: &Node) -> NamedClusters<'a> {
        let mut mentions = NamedClusters::default();
        item.walk(&mut |keys, node| {
            if let Some(text) = node.text() {
                self.note(
                    keys.last().copied().unwrap_or_default(),
                    text,
                    &mut mentions,
                );
            }
        });
        // Of namesakes in several envs, it means the one whose env it names.
        if !mentions.by_name.iter().all_equal() {
            let text = item.to_flow();
            mentions.by_name.retain(|id| {
                self.called(&id.name).count() == 1 || text::contains_whole(&text, &id.env.name)
            });
        }
        mentions
    }

    /// Whether the document, which is some cluster's own, is a kustomization that only takes workloads
    /// from `path`, as with `../../components/edge-1`. A hub has the files that are for other clusters
    /// below its kustomization, or else they have Applications.
    fn borrows(&self, path: &str) -> bool {
        let (file, index) = (&self.document.path, &self.owners.index);
        let registers = || {
            let below = index.files.below(path).unwrap_or_default();
            below
                .iter()
                .map(String::as_str)
                .chain([path])
                .any(|file| argo::stands_for_cluster(index, file))
        };
        path::is_kustomization(file) && !path::is_under(path, path::folder(file)) && !registers()
    }

    /// Adds what `text`, a value under `key`, says to `mentions`.
    fn note(&self, key: &str, text: &str, mentions: &mut NamedClusters<'a>) {
        let (owners, file) = (self.owners, &self.document.path);
        mentions
            .by_name
            .extend(self.servers.get(text.trim_end_matches('/')));
        if owners.names.find(text).next().is_none() || is_repo_key(key) || is_revision_key(key) {
            return;
        }
        let place_of = |path: &str| owners.place_of(path).map(|(_, place)| place);
        let here = place_of(file).map(|place| &place.path);
        // A path that stays in the folder of its own file registers nothing.
        let leaves =
            |path: &String| here.is_none() || place_of(path).map(|place| &place.path) != here;
        let mut owned = meanings(file, text)
            .filter(leaves)
            .filter_map(|path| Some((owners.of(&path)?, path)));
        if let Some((cluster, path)) = owned.next() {
            let is_peer = place_of(&path).is_some_and(|place| place.is_peer_of(file));
            let is_borrowed = here.is_some() && self.borrows(&path);
            if !is_peer && !is_borrowed {
                mentions.by_path.push((&cluster.id, path));
            }
        } else if owners.names.contains(text)
            && (is_distinctive(text) || !key_has(key, "namespace"))
        {
            mentions.by_name.extend(self.called(text));
        } else {
            let named = owners.names.find(text).map(|(_, name)| name);
            let telling = named.filter(|name| is_distinctive(name));
            mentions
                .in_passing
                .extend(telling.flat_map(|name| self.called(name)));
        }
    }
}

impl<'a> NamedClusters<'a> {
    /// The one cluster that the strongest kind of mention is of.
    fn only_cluster(&self) -> Option<&'a ClusterId> {
        let by_path = self
            .by_path
            .iter()
            .map(|(cluster, _)| *cluster)
            .collect_vec();
        let strongest = [&self.by_name, &by_path, &self.in_passing]
            .into_iter()
            .find(|clusters| !clusters.is_empty())?;
        strongest.iter().copied().all_equal_value().ok()
    }
}

/// Whether `node` is among the values of a selector's `NotIn`.
fn is_ruled_out(document: &Document, node: &Node) -> bool {
    let mut is_found = false;
    for root in document
        .roots
        .iter()
        .filter(|_| node.text().is_some() && document.text.contains("NotIn"))
    {
        root.walk(&mut |_, expression| {
            is_found |= expression.text_at("operator") == Some("NotIn")
                && expression
                    .items_at("values")
                    .iter()
                    .any(|value| value.span() == node.span());
        });
    }
    is_found
}

/// The addresses of remote API servers in `node`.
fn servers_in(node: &Node) -> Vec<String> {
    let mut found = Vec::new();
    node.walk(&mut |keys, node| {
        let is_server = keys.last().is_some_and(|key| {
            *key == "url" || key_has(key, "server") || key_has(key, "clusterUrl")
        });
        let url = node
            .text()
            .filter(|_| is_server)
            .and_then(Destination::remote_server);
        found.extend(url.map(str::to_owned));
    });
    found
}
