//! A cluster's values file. Teams name its keys differently, so they are recognised by their words.

use super::Layout;
use crate::argo::Destination;
use crate::finding::Place;
use crate::fleet::Chart;
use crate::settings::Form;
use crate::yaml::{Document, Node};

pub const CLUSTER_SPEC: &str = "clusterSpec";
pub const TEAM_SPEC: &str = "teamSpec";

pub struct Values {
    pub document: Document,
    /// Every entry that the file lists, on or off.
    pub entries: Vec<Entry>,
    /// The apps that run, including those that the chart switches on by default.
    pub apps: Vec<String>,
    pub key: String,
    pub form: Form,
    pub(super) follows_convention: bool,
    on_our_chart: bool,
}

#[derive(Clone)]
pub struct Entry {
    /// Empty if it has none.
    pub name: String,
    /// The node that holds the name.
    pub label: Node,
    pub node: Node,
    pub enabled: bool,
    /// The boolean that turns it on and off, if it has one of its own.
    pub switch: Option<Node>,
    /// Where it starts in the file.
    pub start: usize,
}

impl Entry {
    pub fn wave(&self) -> i32 {
        self.node.text_at("syncWave").and_then(|wave| wave.parse().ok()).unwrap_or_default()
    }
}

fn entries(document: &Document, layout: &Layout, chart: Option<&Chart>) -> Vec<Entry> {
    let Some(children) = document.root().and_then(|root| root.at(&layout.children_key)) else {
        return Vec::new();
    };
    let entry = |label: &Node, node: &Node, start: usize| {
        let name = label.text().unwrap_or_default().to_owned();
        let default = chart.and_then(|chart| chart.default_of(&name));
        let enabled =
            node.get("enabled").filter(|_| chart.is_none_or(|chart| chart.may_read("enabled", layout)));
        let switch = Some(enabled.unwrap_or(node)).filter(|node| node.boolean().is_some());
        // To Helm, null deletes a default.
        let unswitched = if node.is_null() {
            default.is_none() && layout.form == Form::Map
        } else {
            default.unwrap_or(true)
        };
        Entry {
            name,
            label: label.clone(),
            node: node.clone(),
            enabled: switch.and_then(Node::boolean).unwrap_or(unswitched),
            // One that is merged in belongs to other entries too.
            switch: switch.filter(|switch| node.span().contains(&switch.span().start)).cloned(),
            start,
        }
    };
    match layout.form {
        Form::List => children
            .items()
            .iter()
            .map(|item| entry(item.get("name").unwrap_or(item), item, item.span().start))
            .collect(),
        Form::Map | Form::Booleans => {
            children.pairs().map(|(_, key, value)| entry(key, value, key.span().start)).collect()
        }
    }
}

/// What the chart's own values.yaml says. Helm merges maps, and replaces lists.
pub fn defaults(document: &Document, layout: &Layout) -> Vec<(String, bool)> {
    let merged = entries(document, layout, None).into_iter().filter(|_| layout.form != Form::List);
    merged.map(|entry| (entry.name, entry.enabled)).collect()
}

pub fn key_has(key: &str, word: &str) -> bool {
    key.as_bytes().windows(word.len()).any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
}

fn is_one_of(key: &str, known: &[&str]) -> bool {
    known.iter().any(|known| key.eq_ignore_ascii_case(known))
}

/// Whether `keys` lead into an app's own Helm values.
pub fn is_inline(keys: &[&str]) -> bool {
    keys.iter().any(|key| matches!(*key, "values" | "valuesObject"))
}

/// Whether the key surely holds the git revision that children follow.
pub fn is_revision_key(key: &str) -> bool {
    key_has(key, "targetRevision") || is_one_of(key, &["revision", "branch"])
}

fn may_be_revision_key(key: &str) -> bool {
    let ends_in =
        |word: &str| key.get(key.len().saturating_sub(word.len())..).is_some_and(|end| key_has(end, word));
    ends_in("revision") || ends_in("branch")
}

pub fn is_repo_key(key: &str) -> bool {
    is_one_of(key, &["repoURL", "repo_url", "repo"])
}

/// A repository and revision that the children come from.
pub struct GitSource<'a> {
    pub url: Option<&'a Node>,
    pub revision: Option<&'a Node>,
}

impl<'a> GitSource<'a> {
    /// The source that `map` itself names, if it names one.
    pub fn of(map: &'a Node) -> Option<Self> {
        let value = |is: fn(&str) -> bool| {
            map.pairs()
                .find(|(key, _, value)| is(key) && value.text().is_some() && value.boolean().is_none())
                .map(|(.., value)| value)
        };
        let revision = value(is_revision_key).or_else(|| value(may_be_revision_key));
        // Beside a revision, a URL under a vaguer key is its repository too.
        let vague = || {
            value(|key| key == "url" || key_has(key, "repo"))
                .filter(|url| revision.is_some() && url.text().is_some_and(|url| url.contains(':')))
        };
        let source = Self { url: value(is_repo_key).or_else(vague), revision };
        (source.url.is_some() || source.revision.is_some()).then_some(source)
    }
}

impl Values {
    pub fn new(document: Document, layout: &Layout, chart: &Chart) -> Self {
        let entries = entries(&document, layout, Some(chart));
        let unlisted =
            chart.defaults.iter().filter(|(app, on)| *on && entries.iter().all(|entry| entry.name != *app));
        let listed = entries
            .iter()
            .filter(|entry| entry.enabled && !entry.name.is_empty())
            .map(|entry| entry.name.clone());
        Self {
            apps: listed.chain(unlisted.map(|(app, _)| app.clone())).collect(),
            entries,
            document,
            key: layout.children_key.clone(),
            form: layout.form,
            follows_convention: layout.incubator_values,
            on_our_chart: chart.is_ours(),
        }
    }

    pub fn place(&self, node: &Node) -> Place {
        self.document.place(node)
    }

    /// The first line, for what concerns the whole file.
    pub fn top(&self) -> Place {
        Place::within(&self.document.path, &self.document.text, 0..0)
    }

    pub fn at(&self, keys: &str) -> Option<&Node> {
        self.document.root()?.at(keys)
    }

    /// The key that holds the children, and its value.
    pub fn children(&self) -> Option<&(Node, Node)> {
        self.document.root()?.pair_at(&self.key)
    }

    /// Whether this file, with the chart's defaults, says what the children are.
    pub fn tells_children(&self, chart: &Chart) -> bool {
        self.children().is_some() || !chart.defaults.is_empty()
    }

    pub fn entry(&self, app: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.name == app)
    }

    pub fn running(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.enabled && !entry.name.is_empty())
    }

    pub fn runs(&self, app: &str) -> bool {
        self.apps.iter().any(|running| running == app)
    }

    /// Visits everything but the children: what the file says of the cluster as a whole.
    pub fn walk_settings<'a>(&'a self, mut visit: impl FnMut(&[&'a str], &'a Node)) {
        let children: Vec<_> = self.key.split('.').collect();
        for (top, _, section) in
            self.document.root().into_iter().flat_map(Node::pairs).filter(|(top, ..)| *top != self.key)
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
            let (Some(text), [first, .., last] | [first @ last]) = (node.text(), keys) else { return };
            let in_scope = !self.follows_convention || *first == CLUSTER_SPEC;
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
                || (self.follows_convention && key_has(last, "destination"))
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
                [.., holder, _] if !is_one_of(holder, &["destination", "cluster", CLUSTER_SPEC]) => false,
                _ => keys.last().is_some_and(|last| {
                    is_one_of(last, &["server", "serverUrl", "apiServer", "apiServerUrl"])
                }),
            };
            let is_remote =
                |url: &str| url.starts_with("https://") && !Destination::Server(url.to_owned()).is_local();
            found = found.or(Some(node).filter(|node| is_servers && node.text().is_some_and(is_remote)));
        });
        found
    }

    /// On our chart, the name that ends each child's.
    pub fn own_name(&self) -> Option<&Node> {
        self.at(CLUSTER_SPEC).filter(|_| self.on_our_chart)?.get("name")
    }

    /// Every source named outside the entries, the team's first.
    pub fn sources(&self) -> Vec<GitSource<'_>> {
        let mut found: Vec<_> =
            self.document.root().and_then(GitSource::of).map(|source| (true, source)).into_iter().collect();
        self.walk_settings(|keys, node| {
            found.extend(GitSource::of(node).map(|source| (keys[0] != TEAM_SPEC, source)))
        });
        found.sort_by_key(|(elsewhere, _)| *elsewhere);
        found.into_iter().map(|(_, source)| source).collect()
    }

    /// The first scalar that reads `text`, for pointing at the origin of something rendered.
    pub fn find_scalar(&self, text: &str) -> Option<&Node> {
        let mut found = None;
        self.document
            .root()?
            .walk(&mut |_, node| found = found.or(Some(node).filter(|node| node.text() == Some(text))));
        found
    }
}
