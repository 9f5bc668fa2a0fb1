//! Gives copied Applications names and a destination of their own, in a layout without app lists.

use super::renaming::{Doubt, Renaming};
use crate::argo::Destination;
use crate::compare::parts;
use crate::compare::{MappedPath, NameMap};
use crate::rules::copied;
use crate::yaml::splice::{self, set_scalar};
use crate::yaml::{Document, Node};
use crate::{names, text};

/// The edits to `text`, which is a file or an entry of the sibling's. `given` is `--destination`.
pub fn aim(
    name_map: &NameMap<'_>,
    mapped_path: &MappedPath,
    text: &str,
    given: Option<&str>,
) -> Renaming {
    let mut aimer = Aimer {
        name_map,
        mapped_path,
        text,
        renaming: Renaming::default(),
    };
    if name_map.sibling.layout().has_app_list() {
        return aimer.renaming;
    }
    let (given_server, given_name) = match given {
        Some(url) if url.starts_with("https://") => (given, None),
        _ => (None, given),
    };
    aimer.servers(given_server);
    let document = text
        .contains("argoproj.io/")
        .then(|| Document::parse("", text).ok())
        .flatten();
    let roots = document.iter().flat_map(|document| &document.roots);
    for root in roots.filter(|root| {
        root.text_at("apiVersion")
            .is_some_and(|api| api.starts_with("argoproj.io/"))
    }) {
        root.walk(&mut |keys, node| match keys {
            ["metadata", "name"] | ["spec", "template", "metadata", "name"] => {
                aimer.rename(node);
                aimer.doubt_name(node);
            }
            ["spec", .., "destination", "name"] if aimer.is_only_the_hubs(node) => {
                aimer.leave_hub(node, given_name.or(Some(&name_map.target.id.name)))
            }
            ["spec", .., "destination", "server"] if aimer.is_only_the_hubs(node) => {
                aimer.leave_hub(node, given_server)
            }
            ["spec", .., "destination" | "destinations", "name"] => {
                aimer.destination_name(node, given_name)
            }
            _ => {}
        });
    }
    aimer.renaming
}

struct Aimer<'a> {
    name_map: &'a NameMap<'a>,
    mapped_path: &'a MappedPath,
    text: &'a str,
    renaming: Renaming,
}

impl Aimer<'_> {
    fn renamed(&self, text: &str) -> Option<String> {
        let names = self
            .name_map
            .whole_names(text)
            .into_iter()
            .filter(|(_, name)| *name == self.name_map.sibling.id().name);
        let edits: Vec<_> = names
            .map(|(span, _)| (span, self.name_map.target.id.name.clone()))
            .collect();
        (!edits.is_empty()).then(|| splice::plain(text, &edits))
    }

    fn is_shared(&self, value: &str) -> bool {
        self.name_map
            .counterparts(self.mapped_path)
            .iter()
            .flatten()
            .any(|file| text::contains_whole(&file.text, value))
    }

    /// Even a name that is an ordinary word means the cluster here.
    fn rename(&mut self, node: &Node) {
        if let Some(written) = node.text()
            && let Some(renamed) = self.renamed(written)
            && !self.is_shared(written)
        {
            self.renaming
                .edits
                .push(set_scalar(self.text, node, &renamed));
        }
    }

    /// A copy that keeps its name would take the sibling's Application over.
    fn doubt_name(&mut self, node: &Node) {
        let (sibling, new) = (
            &self.name_map.sibling.id().name,
            parts(&self.name_map.target.id.name),
        );
        let Some(written) = node.text().filter(|name| self.renamed(name).is_none()) else {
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

    /// Whether `node` means Argo CD's own cluster, where each other cluster's file names that cluster.
    fn is_only_the_hubs(&self, node: &Node) -> bool {
        let local = [names::IN_CLUSTER, names::IN_CLUSTER_SERVER];
        if !node.text().is_some_and(|written| local.contains(&written)) {
            return false;
        }
        let counterparts = self.name_map.counterparts(self.mapped_path);
        let is_remote = |text: &str| {
            text.contains("destination") && local.iter().all(|local| !text.contains(local))
        };
        let mut theirs = counterparts.iter().flatten().peekable();
        theirs.peek().is_some() && theirs.all(|file| is_remote(&file.text))
    }

    fn leave_hub(&mut self, node: &Node, new: Option<&str>) {
        match new {
            Some(new) => self.renaming.edits.push(set_scalar(self.text, node, new)),
            None => self.doubt(
                names::IN_CLUSTER_SERVER,
                "is {}, where Argo CD runs, so the copy would deploy there too",
            ),
        }
    }

    fn destination_name(&mut self, node: &Node, given: Option<&str>) {
        let Some(written) = node
            .text()
            .filter(|name| !name.is_empty() && !name.contains(['{', '*']))
        else {
            return;
        };
        let renamed = self.renamed(written);
        let is_local = Destination::Name(written.to_owned()).is_local();
        // Another cluster, such as the hub, may be meant.
        if renamed.is_none()
            && (is_local
                || self.name_map.sibling.fleet.names.contains(written)
                || self.is_shared(written))
        {
            return;
        }
        match given.map(str::to_owned).or(renamed) {
            Some(new) => self.renaming.edits.push(set_scalar(self.text, node, &new)),
            None => self.doubt(
                written,
                "is where {} deploys to, so the copy would deploy there too",
            ),
        }
    }

    fn servers(&mut self, given: Option<&str>) {
        let sibling = self.name_map.sibling;
        for server in sibling
            .branch
            .servers_of(sibling.paths)
            .filter(|server| self.text.contains(server))
        {
            let guess = self.renamed(server);
            match (given, &guess) {
                (Some(_), _) => {}
                (None, Some(guess)) => {
                    self.doubt(guess, "is a guess at the API server, from that of {}")
                }
                (None, None) => self.doubt(
                    server,
                    "is the API server of {}, so the copy would deploy there too",
                ),
            }
            let new = given.or(guess.as_deref()).unwrap_or(server);
            self.renaming
                .edits
                .extend(text::find_whole(self.text, server).map(|span| (span, new.to_owned())));
        }
    }

    /// In `why`, `{}` stands for the sibling.
    fn doubt(&mut self, token: &str, why: &str) {
        self.renaming.doubts.push(Doubt {
            token: token.to_owned(),
            rule: &copied::DESTINATION,
            why: why.replace("{}", &self.name_map.sibling.id().name),
            suggestion: None,
        });
    }
}
