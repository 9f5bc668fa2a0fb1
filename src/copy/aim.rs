//! Points a copy at the new cluster: the destination in an app list, and the names and destinations
//! of Applications.

use super::renaming::{Doubt, Renaming};
use crate::app_list::Values;
use crate::argo::Destination;
use crate::compare::{self, MappedPath, NameMap, parts};
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::rules::copied;
use crate::yaml::splice::set_scalar;
use crate::yaml::{Document, Node};
use crate::{names, text};

/// The edits to `text`, which is a file or an entry of the sibling's. `given` is `--destination`.
pub fn applications(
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

struct Aimer<'a> {
    name_map: &'a NameMap<'a>,
    mapped_path: &'a MappedPath,
    text: &'a str,
    renaming: Renaming,
}

impl Aimer<'_> {
    fn is_shared(&self, value: &str) -> bool {
        compare::peer_files(self.name_map, self.mapped_path)
            .iter()
            .flatten()
            .any(|file| text::contains_whole(&file.text, value))
    }

    /// Even a name that is an ordinary word means the cluster here.
    fn rename(&mut self, node: &Node) {
        if let Some(written) = node.text()
            && let Some(renamed) = self.name_map.with_new_name(written)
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

    /// Whether `node` means Argo CD's own cluster, where each other cluster's file names that cluster.
    fn is_only_the_hubs(&self, node: &Node) -> bool {
        let local = [names::IN_CLUSTER, names::IN_CLUSTER_SERVER];
        if !node.text().is_some_and(|written| local.contains(&written)) {
            return false;
        }
        let counterparts = compare::peer_files(self.name_map, self.mapped_path);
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
        let renamed = self.name_map.with_new_name(written);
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
            .entries
            .servers_of(sibling.id())
            .into_iter()
            .filter(|server| self.text.contains(server))
        {
            let guess = self.name_map.with_new_name(server);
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
