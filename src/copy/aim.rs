//! Points a copy at the new cluster: the destination in an app list, and the names and destinations
//! of Applications.

use std::sync::Arc;

use itertools::Itertools;

use super::renaming::{Claim, Doubt, Renaming};
use crate::app_list::Values;
use crate::argo::Destination;
use crate::compare::{self, MappedPath, NameMap, PeerFile, parts};
use crate::error::{Error, Result};
use crate::fleet::Whereabouts;
use crate::plan::Plan;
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
    let is_worth_parsing = !setters.is_empty() || text.contains("argoproj.io/");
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

/// The edits to `values`, which are the sibling's. `given` is `--destination`.
pub fn values(
    name_map: &NameMap<'_>,
    values: &Values,
    given: Option<&str>,
    plan: &mut Plan,
) -> Result<Renaming> {
    let (layout, sibling, own) = (
        name_map.sibling.layout(),
        &name_map.sibling.id().name,
        &name_map.target.id.name,
    );
    let set = |node, value: &str| set_scalar(&values.document.text, node, value);
    let mut renaming = Renaming::default();
    // A chart may address clusters by their server, with or without a name beside it.
    let server = values
        .server()
        .zip(given.filter(|given| given.starts_with("https://")));
    renaming
        .edits
        .extend(server.map(|(node, url)| set(node, url)));
    if let (Some(node), None) = (values.server(), server) {
        let written = node.text().and_then(Destination::remote_server);
        let is_claimed = |url: &&str| {
            name_map.with_new_name(url).is_none() && is_only_the_siblings(name_map, values, url)
        };
        if let Some(url) = written.filter(is_claimed) {
            mark(
                &mut renaming,
                url,
                set(node, names::MARKER_SERVER),
                format!("is the API server of {sibling}"),
            );
        }
    }
    let given_name = if server.is_some() { None } else { given };
    match (values.destination(), given_name) {
        (Some((Destination::Name(_), node)), Some(given)) => renaming.edits.push(set(node, given)),
        (_, Some(given)) if given != own => {
            return Err(Error::refused(
                "no-destination-key",
                format!("--destination: nothing in the values of {sibling} names a destination"),
            )
            .hint("change the value that your chart reads with --replace OLD=NEW"));
        }
        (Some((to, _)), _)
            if to.as_str().contains("{{")
                || (to.is_local() && layout.argocd(&name_map.target.id, Some(&to)).is_own()) => {}
        (Some((Destination::Name(name), node)), _)
            if name != *sibling && text::contains_whole(&name, sibling) =>
        {
            let token = name_map.with_new_name(&name).unwrap_or(name);
            renaming.edits.push(set(node, &token));
            let why = format!(
                "is a guess at the destination, from that of {sibling}; --destination sets it"
            );
            renaming.doubts.push(Doubt {
                token,
                rule: &copied::NAME,
                why,
                suggestion: None,
            });
        }
        (Some((Destination::Name(name), node)), _) => {
            renaming.edits.push(set(node, own));
            plan.notes.extend((name != *sibling).then(|| {
                format!(
                    "It deploys to {own}, not to {name} as the sibling \
                     does; --destination changes that."
                )
            }));
        }
        _ => {}
    }
    renaming
        .edits
        .extend(values.own_name().map(|node| set(node, own)));
    Ok(renaming)
}

/// Whether no other cluster's values have `url`. Those of the cluster's other kind are its own.
fn is_only_the_siblings(name_map: &NameMap<'_>, values: &Values, url: &str) -> bool {
    let counterparts = compare::peer_files(
        name_map,
        &compare::map_path(name_map, &values.document.path),
    );
    !name_map.sibling.id().is_same_cluster(&name_map.target.id)
        && counterparts
            .iter()
            .flatten()
            .all(|file| !text::contains_whole(&file.text, url))
}

/// Has `edit` write a marker for the destination `old`, and lists that. `why` completes "`old` …".
fn mark(renaming: &mut Renaming, old: &str, edit: Edit, why: String) {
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
        is_whole && written.is_some_and(|name| !self.is_shared(name)) && is_remote()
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
            None => {
                let why = format!("is where {} deploys to", self.sibling());
                mark(
                    &mut self.renaming,
                    written,
                    set_scalar(self.text, node, names::MARKER),
                    why,
                );
            }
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
