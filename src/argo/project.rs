//! An AppProject, and Argo CD's way of matching a child against it.

use std::sync::OnceLock;

use globset::{GlobBuilder, GlobMatcher};
use itertools::Itertools;

use super::{DeclaredClusters, Destination, Manifest, secret_field};
use crate::finding::Place;
use crate::names;
use crate::yaml::Node;

pub struct Project {
    pub name: String,
    pub namespace: Option<String>,
    /// A kustomization may change what it allows.
    pub may_be_patched: bool,
    pub place: Place,
    pub repos_place: Place,
    pub destinations_place: Place,
    repos: Vec<Glob>,
    destinations: Vec<Allowed>,
    /// The other namespaces whose Applications may use it.
    source_namespaces: Vec<Glob>,
    /// Whether its Applications may create a Namespace.
    pub allows_namespaces: bool,
}

struct Allowed {
    name: Glob,
    server: Glob,
    namespace: Glob,
}

/// `!pattern` denies what it matches, and allows everything else.
struct Glob {
    pattern: String,
    denies: bool,
    star: Star,
    compiled: OnceLock<Option<GlobMatcher>>,
}

/// What `*` matches.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Star {
    Anything,
    UpToSlash,
}

impl Glob {
    fn new(pattern: &str, star: Star) -> Self {
        let (denies, pattern) = pattern
            .strip_prefix('!')
            .map_or((false, pattern), |rest| (true, rest));
        Self {
            pattern: pattern.to_owned(),
            denies,
            star,
            compiled: OnceLock::new(),
        }
    }

    fn allows(&self, text: &str) -> bool {
        let compile = || {
            // To Argo CD, `**` crosses slashes wherever it stands.
            let stops = self.star == Star::UpToSlash && !self.pattern.contains("**");
            let glob = GlobBuilder::new(&self.pattern.replace("**", "*"))
                .literal_separator(stops)
                .build();
            glob.ok().map(|glob| glob.compile_matcher())
        };
        let matches = match self.pattern.strip_suffix('*') {
            Some("") => true,
            Some(start)
                if self.star == Star::Anything && !start.contains(['*', '?', '[', '{', '\\']) =>
            {
                text.starts_with(start)
            }
            _ => {
                self.pattern == text
                    || self
                        .compiled
                        .get_or_init(compile)
                        .as_ref()
                        .is_some_and(|glob| glob.is_match(text))
            }
        };
        matches != self.denies
    }
}

/// Argo CD lower-cases a URL, drops `.git`, and gives both SSH forms one spelling. A trailing slash
/// stays, and braces are escaped, so they give no alternatives.
fn normalized(url: &str) -> String {
    let url = url
        .trim()
        .to_lowercase()
        .replace('{', "%7B")
        .replace('}', "%7D");
    let url = url.strip_suffix(".git").unwrap_or(&url);
    match url.strip_prefix("ssh://") {
        Some(rest) => rest.to_owned(),
        None if !url.contains("://") && url.contains('@') => url.replacen(':', "/", 1),
        None => url.to_owned(),
    }
}

impl Project {
    pub fn of(manifest: &Manifest) -> Option<Self> {
        if manifest.kind() != "AppProject" {
            return None;
        }
        let Manifest { root, document, .. } = manifest;
        let glob = |entry: &Node, key: &str| {
            Glob::new(entry.text_at(key).unwrap_or_default(), Star::Anything)
        };
        let repo = |url: String| match url.strip_prefix('!') {
            Some(rest) => Glob::new(&format!("!{}", normalized(rest)), Star::UpToSlash),
            None => Glob::new(&normalized(&url), Star::UpToSlash),
        };
        let allowed = |entry: &Node| Allowed {
            name: glob(entry, "name"),
            server: glob(entry, "server"),
            namespace: glob(entry, "namespace"),
        };
        let namespace_entries = |list: &str| {
            let entries = root.items_at(list).iter();
            entries.filter(|entry| {
                glob(entry, "group").allows("") && glob(entry, "kind").allows("Namespace")
            })
        };
        Some(Self {
            name: root.text_at("metadata.name")?.to_owned(),
            namespace: root.text_at("metadata.namespace").map(str::to_owned),
            may_be_patched: false,
            place: document.place(root.nearest(["metadata", "name"])),
            repos_place: document.place(root.nearest(["spec", "sourceRepos"])),
            destinations_place: document.place(root.nearest(["spec", "destinations"])),
            repos: root
                .texts_at("spec.sourceRepos")
                .into_iter()
                .map(repo)
                .collect(),
            destinations: root
                .items_at("spec.destinations")
                .iter()
                .map(allowed)
                .collect(),
            source_namespaces: root
                .texts_at("spec.sourceNamespaces")
                .iter()
                // One between slashes is a regular expression, which is taken to match.
                .map(|pattern| {
                    Glob::new(
                        if pattern.starts_with('/') {
                            "*"
                        } else {
                            pattern
                        },
                        Star::Anything,
                    )
                })
                .collect(),
            allows_namespaces: namespace_entries("spec.clusterResourceWhitelist")
                .next()
                .is_some()
                && namespace_entries("spec.clusterResourceBlacklist")
                    .all(|entry| entry.get("name").is_some()),
        })
    }

    pub(super) fn patchable(self) -> Self {
        Self {
            may_be_patched: true,
            ..self
        }
    }

    /// Whether it is the project `name` of the Applications in `namespace`. Those of another namespace
    /// take their projects from Argo CD's own.
    pub fn is(&self, name: &str, namespace: &str) -> bool {
        let admits = || {
            self.source_namespaces
                .iter()
                .any(|glob| glob.allows(namespace))
        };
        self.name == name
            && (self.namespace.as_ref().is_none_or(|own| own == namespace) || admits())
    }

    /// Adds what a Secret that names this project gives it, as Argo CD does: a repository, or a cluster.
    pub(super) fn take_scoped(&mut self, secret: &Manifest) {
        let field = |key| secret_field(secret, key).filter(|text| !text.is_empty());
        if field("project").as_ref() != Some(&self.name) {
            return;
        }
        self.repos
            .extend(field("url").map(|url| Glob::new(&normalized(&url), Star::UpToSlash)));
        let glob = |pattern: &str| Glob::new(pattern, Star::Anything);
        let Some(server) = field("server") else {
            return;
        };
        let namespaces = field("namespaces").unwrap_or_else(|| "*".to_owned());
        self.destinations
            .extend(namespaces.split(',').map(|namespace| Allowed {
                name: glob(&field("name").unwrap_or_default()),
                server: glob(&server),
                namespace: glob(namespace.trim()),
            }));
    }

    pub fn path(&self) -> &str {
        &self.repos_place.path
    }

    pub fn allows_repo(&self, url: &str) -> bool {
        if matches!(self.repos.as_slice(), [only] if only.pattern == "*" && !only.denies) {
            return true;
        }
        let url = normalized(url);
        self.repos.iter().any(|glob| glob.allows(&url))
            && self
                .repos
                .iter()
                .all(|glob| !glob.denies || glob.allows(&url))
    }

    /// Whether it allows `destination` in any namespace that it spells out.
    pub fn knows_cluster(&self, destination: &Destination, declared: &DeclaredClusters) -> bool {
        let namespaces = self.destinations.iter().map(|entry| {
            if entry.namespace.denies {
                ""
            } else {
                entry.namespace.pattern.as_str()
            }
        });
        namespaces
            .into_iter()
            .any(|namespace| self.allows_destination(destination, namespace, declared))
    }

    /// An Application gives a cluster's name or its server. Unless one of the `declared` Secrets gives
    /// the other, that counts as matching.
    pub fn allows_destination(
        &self,
        destination: &Destination,
        namespace: &str,
        declared: &DeclaredClusters,
    ) -> bool {
        let secret = declared
            .at(destination)
            .exactly_one()
            .ok()
            .filter(|_| !destination.is_local());
        let (name, server) = match destination {
            _ if let Some(secret) = secret => (
                Some(&*secret.name),
                Some(secret.server.trim_end_matches('/')),
            ),
            _ if destination.is_local() => {
                (Some(names::IN_CLUSTER), Some(names::IN_CLUSTER_SERVER))
            }
            Destination::Name(name) => (Some(name.as_str()), None),
            Destination::Server(server) => (None, Some(server.as_str())),
        };
        let may_match = |glob: &Glob, known: Option<&str>| {
            !glob.pattern.is_empty() && known.is_none_or(|text| glob.allows(text))
        };
        let mut allowed = false;
        for entry in &self.destinations {
            let (by_name, by_server) = (
                may_match(&entry.name, name),
                may_match(&entry.server, server),
            );
            let by_namespace = entry.namespace.allows(namespace);
            let surely_by_server = by_server && (server.is_some() || entry.server.pattern == "*");
            if (by_name || by_server) && by_namespace {
                allowed = true;
            } else if (!by_name && entry.name.denies)
                || (!by_server && entry.server.denies && by_namespace)
                || (!by_namespace && entry.namespace.denies && surely_by_server)
            {
                return false;
            }
        }
        allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::Document;

    fn project(spec: &str) -> Project {
        let text = format!("kind: AppProject\nmetadata: {{name: p}}\nspec: {spec}");
        let document = Document::parse("p.yaml", text).unwrap();
        Project::of(&Manifest::all_in(document, &crate::argo::Origin::Written)[0]).unwrap()
    }

    #[test]
    fn repositories_match_as_in_argo_cd() {
        let narrow =
            project("{sourceRepos: ['https://example.com/team/*', 'git@example.com:a/b.git']}");
        assert!(
            narrow.allows_repo("https://Example.com/team/x.git")
                && narrow.allows_repo("ssh://git@example.com/a/b")
        );
        assert!(
            !narrow.allows_repo("https://example.com/team/x/y")
                && !narrow.allows_repo("https://example.com/a/b")
        );
        let denying = project("{sourceRepos: ['!https://example.com/bad']}");
        assert!(
            denying.allows_repo("https://example.com/good")
                && !denying.allows_repo("https://example.com/bad.git")
        );
    }

    #[test]
    fn a_denied_namespace_vetoes_only_by_server() {
        let (edge, none) = (
            Destination::Name("edge".into()),
            DeclaredClusters::default(),
        );
        let by_server = project(
            "{destinations: [{server: '*', namespace: '!kube-*'}, {name: '*', namespace: '*'}]}",
        );
        let by_name = project(
            "{destinations: [{name: '*', namespace: '!kube-*'}, {name: '*', namespace: '*'}]}",
        );
        assert!(
            !by_server.allows_destination(&edge, "kube-system", &none)
                && by_server.allows_destination(&edge, "web", &none)
        );
        assert!(by_name.allows_destination(&edge, "kube-system", &none));
    }
}
