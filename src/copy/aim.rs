//! Points a copy at the new cluster: the names and the destinations of its Applications.

use std::sync::Arc;

use itertools::Itertools;

use super::rename;
use super::renaming::{Claim, Doubt, Renaming};
use crate::argo::Destination;
use crate::compare::{self, MappedPath, NameMap, PeerFile, parts};
use crate::fleet::Whereabouts;
use crate::rules::copied;
use crate::yaml::splice::{Edit, set_scalar};
use crate::yaml::{Document, Node};
use crate::{names, text};

/// What it takes to aim one text.
#[derive(Clone, Copy)]
pub struct Aim<'a> {
    /// `--destination`, or where the cluster's other Applications deploy to.
    pub given: Option<&'a str>,
    pub sibling: &'a Whereabouts,
    /// The sibling's file that the text is in.
    pub source: &'a str,
    /// If the text is an element of a list generator: the key under which it alone has its destination.
    pub element_key: Option<&'a str>,
}

impl<'a> Aim<'a> {
    fn server(self) -> Option<&'a str> {
        self.given.filter(|given| given.contains("://"))
    }

    fn name(self) -> Option<&'a str> {
        self.given.filter(|given| !given.contains("://"))
    }
}

/// The edits to `text`, which is a file or an entry of the sibling's.
pub fn applications(
    name_map: &NameMap<'_>,
    mapped_path: &MappedPath,
    text: &str,
    aim: Aim<'_>,
) -> Renaming {
    let mut aimer = Aimer {
        name_map,
        mapped_path,
        text,
        aim,
        renaming: Renaming::default(),
    };
    aimer.servers();
    let setters = aim
        .sibling
        .setters
        .iter()
        .filter(|setter| setter.file == aim.source)
        .collect_vec();
    let has_affix =
        aim.sibling.affixing.iter().any(|file| file == aim.source) && !mapped_path.is_entry();
    let is_worth_parsing = !setters.is_empty()
        || has_affix
        || aim.element_key.is_some()
        || text.contains("argoproj.io/");
    let document = is_worth_parsing
        .then(|| Document::parse("", text).ok())
        .flatten();
    for root in document.iter().flat_map(|document| &document.roots) {
        if root
            .text_at("apiVersion")
            .is_some_and(|api| api.starts_with("argoproj.io/"))
        {
            aimer.manifest(root);
        }
        if has_affix {
            aimer.affixes(root);
        }
        let element = root.items().first().unwrap_or(root);
        if let Some(node) = aim.element_key.and_then(|key| element.get(key)) {
            aimer.element_destination(node);
        }
        root.walk(&mut |keys, node| {
            let is_setter = setters
                .iter()
                .any(|setter| keys.last().is_none_or(|key| *key == setter.key));
            if is_setter && node.text() == aim.sibling.remote.as_ref().map(Destination::as_str) {
                aimer.destination_name(node);
            }
        });
    }
    aimer.renaming
}

/// Has `edit` write a marker for the destination `old`, and lists that. `why` completes "`old` …".
pub(super) fn mark(renaming: &mut Renaming, old: &str, edit: Edit, why: String) {
    renaming.claims.push(Claim {
        old: old.to_owned(),
        edit,
    });
    renaming.doubts.push(Doubt {
        token: old.to_owned(),
        rule: &copied::DESTINATION,
        why,
        suggestion: None,
    });
}

struct Aimer<'a> {
    name_map: &'a NameMap<'a>,
    mapped_path: &'a MappedPath,
    text: &'a str,
    aim: Aim<'a>,
    renaming: Renaming,
}

impl Aimer<'_> {
    fn sibling(&self) -> &str {
        &self.name_map.sibling.id().name
    }

    /// The other clusters' versions of the text.
    fn counterparts(&self) -> Vec<Arc<PeerFile>> {
        compare::peer_files(self.name_map, self.mapped_path)
            .into_iter()
            .flatten()
            .collect()
    }

    fn is_shared(&self, value: &str) -> bool {
        self.counterparts()
            .iter()
            .any(|file| text::contains_whole(&file.text, value))
    }

    fn set(&mut self, node: &Node, new: &str) {
        self.renaming.edits.push(set_scalar(self.text, node, new));
    }

    fn manifest(&mut self, root: &Node) {
        root.walk(&mut |keys, node| match keys {
            ["metadata", "name"] if self.takes_siblings_name(root, node) => self.derive_name(node),
            ["metadata", "name"] | ["spec", "template", "metadata", "name"] => {
                self.rename(node);
                self.doubt_name(node);
            }
            ["spec", .., "destination"] if self.is_only_the_hubs(root, node) => {
                self.leave_hub(node)
            }
            ["spec", .., "destination" | "destinations", "name"] => self.destination_name(node),
            _ => {}
        });
    }

    /// Even a name that is an ordinary word means the cluster here.
    fn rename(&mut self, node: &Node) {
        if let Some(written) = node.text()
            && let Some(renamed) = self.name_map.with_new_name(written)
            && !self.is_shared(written)
        {
            self.set(node, &renamed);
        }
    }

    /// Whether the copy of the Application `root` would be one with the sibling's. Clusters that run an Argo CD
    /// each have the same names, so it is not if another cluster has that name too.
    fn takes_siblings_name(&self, root: &Node, name: &Node) -> bool {
        let written = name.text().filter(|name| {
            names::is_subdomain(name) && self.name_map.with_new_name(name).is_none()
        });
        // A patch has to keep the name of what it patches.
        let is_whole =
            root.text_at("kind") == Some("Application") && root.text_at("spec.project").is_some();
        let is_remote = || {
            let written = ["name", "server"].map(|key| root.at("spec.destination")?.text_at(key));
            self.aim
                .sibling
                .remote
                .as_ref()
                .is_some_and(|to| written.contains(&Some(to.as_str())))
        };
        let is_affixed = !self.aim.sibling.affixing.is_empty();
        is_whole && !is_affixed && written.is_some_and(|name| !self.is_shared(name)) && is_remote()
    }

    /// With `nameSuffix: -test`, a kustomization names all its Applications. If renaming leaves that suffix,
    /// or makes another cluster's of it, the new cluster's whole name takes its place.
    fn affixes(&mut self, root: &Node) {
        let mut renaming = Renaming::default();
        rename::words(self.name_map, self.mapped_path, self.text, &mut renaming);
        let renamed = renaming.apply(self.aim.source, self.text);
        let (name, counterparts) = (&self.name_map.target.id.name, self.counterparts());
        for (key, new) in [
            ("namePrefix", format!("{name}-")),
            ("nameSuffix", format!("-{name}")),
        ] {
            let affix_in = |text: &str| {
                Some(
                    Document::parse("", text)
                        .ok()?
                        .root()?
                        .text_at(key)?
                        .to_owned(),
                )
            };
            let Some((node, old)) = root.get(key).and_then(|node| Some((node, node.text()?)))
            else {
                continue;
            };
            let theirs = counterparts
                .iter()
                .filter_map(|file| affix_in(&file.text))
                .collect_vec();
            let is_taken =
                affix_in(&renamed).is_none_or(|affix| affix == old || theirs.contains(&affix));
            if is_taken
                && self.aim.sibling.remote.is_some()
                && theirs.iter().all(|affix| affix != old)
            {
                self.renaming.claims.push(Claim {
                    old: old.to_owned(),
                    edit: set_scalar(self.text, node, &new),
                });
            }
        }
    }

    /// The graph does not reach an ApplicationSet below a plugin or a failed build, so there the template
    /// tells which value is the destination. Where the graph knows that value, `Whereabouts` leads to it.
    fn element_destination(&mut self, node: &Node) {
        let is_open = |written: &&str| {
            !written.is_empty()
                && !LOCAL.contains(written)
                && self.aim.sibling.remote.is_none()
                && self.name_map.with_new_name(written).is_none()
        };
        let Some(written) = node.text().filter(is_open) else {
            return;
        };
        let given = if written.contains("://") {
            self.aim.server()
        } else {
            self.aim.name()
        };
        match given {
            Some(new) => self.set(node, new),
            None => self.mark_destination(node, written, names::marker_for(written)),
        }
    }

    fn mark_destination(&mut self, node: &Node, written: &str, marker: &str) {
        let why = format!("is where {} deploys to", self.sibling());
        mark(
            &mut self.renaming,
            written,
            set_scalar(self.text, node, marker),
            why,
        );
    }

    /// Of `dns-h1`, where the others have `dns-h2` and `dns-h3`, `dns` stays, and the new name follows.
    fn derive_name(&mut self, node: &Node) {
        let (old, counterparts) = (node.text().unwrap_or_default(), self.counterparts());
        let is_common = |word: &&str| {
            counterparts
                .iter()
                .all(|file| text::contains_whole(&file.text, word))
        };
        let words = old.split('-').filter(is_common);
        let new = names::slug(&words.chain([&*self.name_map.target.id.name]).join("-"));
        self.renaming.claims.push(Claim {
            old: old.to_owned(),
            edit: set_scalar(self.text, node, &new),
        });
    }

    /// A copy that keeps its name may take the sibling's over.
    fn doubt_name(&mut self, node: &Node) {
        let (sibling, new) = (self.sibling(), parts(&self.name_map.target.id.name));
        let Some(written) = node
            .text()
            .filter(|name| self.name_map.with_new_name(name).is_none())
        else {
            return;
        };
        let is_left =
            |word: &&str| word.len() > 2 && !new.contains(word) && parts(written).contains(word);
        if let Some(word) = parts(sibling).into_iter().find(is_left)
            && !self.is_shared(written)
        {
            self.renaming.doubts.push(Doubt {
                token: word.to_owned(),
                rule: &copied::NAME,
                why: format!("is in the names of the Applications of {sibling}, and two of one name would fight"),
                suggestion: None,
            });
        }
    }

    /// Whether `destination` means Argo CD's own cluster only because the sibling is that cluster. The other
    /// clusters' versions of the file tell. Where there are none, it does unless it is for a parent, which
    /// deploys into Argo CD's own namespace.
    fn is_only_the_hubs(&self, root: &Node, destination: &Node) -> bool {
        if local_pair(destination).is_none() {
            return false;
        }
        let is_remote = |text: &str| {
            text.contains("destination") && LOCAL.iter().all(|local| !text.contains(local))
        };
        let argocd = root
            .text_at("metadata.namespace")
            .unwrap_or(&self.name_map.sibling.id().env.namespace);
        match &self.counterparts()[..] {
            [] => self.aim.sibling.is_hub && destination.text_at("namespace") != Some(argocd),
            theirs => theirs.iter().all(|file| is_remote(&file.text)),
        }
    }

    fn leave_hub(&mut self, destination: &Node) {
        let Some((key, value)) = local_pair(destination) else {
            return;
        };
        let is_name = key.text() == Some("name");
        match (self.aim.server(), self.aim.name()) {
            (Some(new), _) | (_, Some(new)) => {
                let new_key = if self.aim.server().is_some() {
                    "server"
                } else {
                    "name"
                };
                self.set(key, new_key);
                self.set(value, new);
            }
            _ if is_name => self.set(value, &self.name_map.target.id.name),
            _ => {
                let why = format!("is {}, where Argo CD runs", self.sibling());
                mark(
                    &mut self.renaming,
                    names::IN_CLUSTER_SERVER,
                    set_scalar(self.text, value, names::MARKER_SERVER),
                    why,
                );
            }
        }
    }

    fn destination_name(&mut self, node: &Node) {
        let Some(written) = node
            .text()
            .filter(|name| !name.is_empty() && !name.contains(['{', '*']))
        else {
            return;
        };
        let renamed = self.name_map.with_new_name(written);
        let Whereabouts {
            remote, is_shared, ..
        } = self.aim.sibling;
        let is_siblings = remote.as_ref().is_some_and(|to| to.as_str() == written);
        // Another cluster, such as the hub, may be meant.
        let is_anothers =
            LOCAL.contains(&written) || self.name_map.sibling.fleet.names.contains(written);
        let is_common = || {
            if is_siblings {
                *is_shared
            } else {
                self.is_shared(written)
            }
        };
        match self.aim.name().map(str::to_owned).or(renamed.clone()) {
            Some(new) if renamed.is_some() || is_siblings => self.set(node, &new),
            _ if is_anothers || is_common() => {}
            Some(new) => self.set(node, &new),
            None => self.mark_destination(node, written, names::MARKER),
        }
    }

    /// The server that the graph shows is the sibling's. Where that shows a name, its Secret may have one.
    fn servers(&mut self) {
        let (
            sibling,
            Whereabouts {
                remote, is_shared, ..
            },
        ) = (self.name_map.sibling, self.aim.sibling);
        let servers = match remote {
            Some(Destination::Server(url)) => vec![url.trim_end_matches('/')],
            _ => sibling.branch.entries.servers_of(sibling.id()),
        };
        for server in servers {
            let guess = self.name_map.with_new_name(server);
            for span in text::find_whole(self.text, server) {
                match (self.aim.server(), &guess) {
                    (Some(new), _) => self.renaming.edits.push((span, new.to_owned())),
                    (None, Some(guess)) => {
                        let why = format!(
                            "is a guess at the API server, from that of {}",
                            self.sibling()
                        );
                        self.renaming.doubts.push(Doubt {
                            token: guess.clone(),
                            rule: &copied::DESTINATION,
                            why,
                            suggestion: None,
                        });
                        self.renaming.edits.push((span, guess.clone()));
                    }
                    (None, None) if *is_shared => {}
                    (None, None) => {
                        let why = format!("is the API server of {}", self.sibling());
                        mark(
                            &mut self.renaming,
                            server,
                            (span, names::MARKER_SERVER.to_owned()),
                            why,
                        );
                    }
                }
            }
        }
    }
}

const LOCAL: [&str; 2] = [names::IN_CLUSTER, names::IN_CLUSTER_SERVER];

/// The key and the value with which `destination` names Argo CD's own cluster.
fn local_pair(destination: &Node) -> Option<(&Node, &Node)> {
    let mut pairs = destination.pairs().map(|(_, key, value)| (key, value));
    pairs.find(|(_, value)| value.text().is_some_and(|written| LOCAL.contains(&written)))
}
