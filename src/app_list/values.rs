//! A cluster's values file. Teams name its keys differently, so they are recognised by their words.

use std::sync::Arc;

use super::chart::entries;
use super::key_names::{GitSource, is_one_of, key_has};
use super::{AppList, CLUSTER_SPEC, Chart, Entry, TEAM_SPEC};
use crate::argo::Destination;
use crate::finding::Place;
use crate::yaml::{Document, Node};

#[derive(Clone)]
pub struct Values {
    pub document: Document,
    /// Every entry that the file lists, on or off.
    pub entries: Vec<Entry>,
    /// The apps that run, including those that the chart switches on by default.
    pub apps: Vec<String>,
    pub(super) chart: Arc<Chart>,
}

impl Values {
    pub fn new(document: Document, chart: &Arc<Chart>) -> Self {
        let entries = entries(&document, &chart.app_list, Some(chart));
        let listed = entries
            .iter()
            .filter(|entry| entry.enabled && !entry.name.is_empty())
            .map(|entry| &entry.name);
        let by_default = chart
            .apps_on_by_default()
            .filter(|app| entries.iter().all(|entry| entry.name != **app));
        let apps = listed.chain(by_default).cloned().collect();
        Self {
            document,
            entries,
            apps,
            chart: chart.clone(),
        }
    }

    /// The apps that run once Helm has laid this file over others, in which `earlier` run.
    pub fn apps_after(&self, earlier: Option<Vec<String>>) -> Option<Vec<String>> {
        match earlier {
            _ if self.children().is_none() => earlier,
            Some(mut apps) if self.app_list().form.is_keyed() => {
                apps.retain(|app| self.entry(app).is_none());
                apps.extend(self.running().map(|entry| entry.name.clone()));
                Some(apps)
            }
            _ => Some(self.apps.clone()),
        }
    }

    pub fn app_list(&self) -> &AppList {
        &self.chart.app_list
    }

    pub fn place(&self, node: &Node) -> Place {
        self.document.place(node)
    }

    /// The first line, for what concerns the whole file.
    pub fn top(&self) -> Place {
        Place::within(&self.document.path, &self.document.text, 0..0)
    }

    /// The key of the app list, or else the first line.
    pub fn list_place(&self) -> Place {
        self.children()
            .map_or_else(|| self.top(), |(key, _)| self.place(key))
    }

    pub fn at(&self, keys: &str) -> Option<&Node> {
        self.document.root()?.at(keys)
    }

    /// The key that holds the children, and its value.
    pub fn children(&self) -> Option<&(Node, Node)> {
        self.document.root()?.pair_at(&self.app_list().key)
    }

    /// Whether this file, with the chart's defaults, says what the children are.
    pub fn tells_children(&self) -> bool {
        self.children().is_some() || self.chart.has_default_apps()
    }

    /// The entry that the byte at `offset` is a part of.
    pub fn entry_at(&self, offset: usize) -> Option<&Entry> {
        let (_, list) = self.children()?;
        let last = self.entries.iter().rfind(|entry| entry.start <= offset);
        last.filter(|_| list.span().contains(&offset))
    }

    pub fn entry(&self, app: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name == app)
    }

    pub fn running(&self) -> impl Iterator<Item = &Entry> {
        self.entries
            .iter()
            .filter(|entry| entry.enabled && !entry.name.is_empty())
    }

    /// Whether `value`, under `key`, is an entry that consists of its name alone. Text that is
    /// taken out of the list has no key.
    pub fn is_bare_entry(&self, key: &str, value: &str) -> bool {
        let is_in_list = key.is_empty() || self.app_list().key.rsplit('.').next() == Some(key);
        is_in_list && self.entry(value).is_some()
    }

    pub fn runs(&self, app: &str) -> bool {
        self.apps.iter().any(|running| running == app)
    }

    /// Visits everything but the children: what the file says of the cluster as a whole.
    pub fn walk_settings<'a>(&'a self, mut visit: impl FnMut(&[&'a str], &'a Node)) {
        let children: Vec<_> = self.app_list().key.split('.').collect();
        for (top, _, section) in self
            .document
            .root()
            .into_iter()
            .flat_map(Node::pairs)
            .filter(|(top, ..)| *top != self.app_list().key)
        {
            section.walk(&mut |keys, node| {
                let keys = [&[top], keys].concat();
                if !keys.starts_with(&children) {
                    visit(&keys, node);
                }
            });
        }
    }

    /// Where the file says that the children go, and the node that says so.
    pub fn destination(&self) -> Option<(Destination, &Node)> {
        let mut found = None;
        self.walk_settings(|keys, node| {
            let (Some(text), [first, .., last] | [first @ last]) = (node.text(), keys) else {
                return;
            };
            let in_scope = !self.app_list().has_known_keys() || *first == CLUSTER_SPEC;
            if found.is_some()
                || !in_scope
                || !keys.iter().any(|key| key_has(key, "destination"))
                || key_has(last, "namespace")
            {
                return;
            }
            if key_has(last, "server") || text.starts_with("https://") {
                found = Some((Destination::Server(text.to_owned()), node));
            } else if key_has(last, "name")
                || key_has(last, "cluster")
                || (self.app_list().has_known_keys() && key_has(last, "destination"))
            {
                found = Some((Destination::Name(text.to_owned()), node));
            }
        });
        found.or_else(|| {
            let name = self.own_name()?;
            Some((Destination::Name(name.text()?.to_owned()), name))
        })
    }

    /// The address of the cluster's API server, if the file has one, perhaps beside a name.
    pub fn server(&self) -> Option<&Node> {
        let mut found = None;
        self.walk_settings(|keys, node| {
            let is_servers = match keys {
                [.., last] if is_one_of(last, &["destinationServer", "clusterServer"]) => true,
                [.., holder, _]
                    if !is_one_of(holder, &["destination", "cluster", CLUSTER_SPEC]) =>
                {
                    false
                }
                _ => keys.last().is_some_and(|last| {
                    is_one_of(last, &["server", "serverUrl", "apiServer", "apiServerUrl"])
                }),
            };
            let is_remote = |url: &str| {
                url.starts_with("https://") && !Destination::Server(url.to_owned()).is_local()
            };
            found = found
                .or(Some(node).filter(|node| is_servers && node.text().is_some_and(is_remote)));
        });
        found
    }

    /// On our chart, the name that ends each child's.
    pub fn own_name(&self) -> Option<&Node> {
        if self.chart.is_ours() {
            self.at(CLUSTER_SPEC)?.get("name")
        } else {
            None
        }
    }

    /// Every source named outside the entries, the team's first.
    pub fn sources(&self) -> Vec<GitSource<'_>> {
        let mut found: Vec<_> = self
            .document
            .root()
            .and_then(GitSource::of)
            .map(|source| (true, source))
            .into_iter()
            .collect();
        self.walk_settings(|keys, node| {
            found.extend(GitSource::of(node).map(|source| (keys[0] != TEAM_SPEC, source)))
        });
        found.sort_by_key(|(elsewhere, _)| *elsewhere);
        found.into_iter().map(|(_, source)| source).collect()
    }

    /// The first scalar that reads `text`, for pointing at the origin of something rendered.
    pub fn find_scalar(&self, text: &str) -> Option<&Node> {
        let mut found = None;
        self.document.root()?.walk(&mut |_, node| {
            found = found.or(Some(node).filter(|node| node.text() == Some(text)))
        });
        found
    }
}
