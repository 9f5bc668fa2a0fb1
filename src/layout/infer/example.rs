//! The clusters of one branch, from the name or the path of one. The others are the names that fill the same
//! holes, with files that are alike.

use itertools::Itertools;

use super::clusters::Clusters;
use super::holes::{self, Hole, Word};
use super::lists::{self, Column, Holds};
use super::members::{MemberFinder, is_skeleton, names_of};
use super::readings::Reading;
use super::tree::{Member, Tree, is_name};
use super::{likeness, witnesses};
use crate::layout::words::WORDS;
use crate::{path, text};

/// What the user has typed, as far as the tree has it.
pub struct Example {
    pub name: String,
    /// It is set if a path was typed.
    place: Option<String>,
    /// Whether a name was typed that an Application, a chart or a namespace has.
    is_app: bool,
}

impl Example {
    /// `typed` is a name, a path, or the end of a path such as `prod/worker`. `unasked` is what inference
    /// finds by itself.
    pub fn of(tree: &Tree<'_>, unasked: &Clusters, typed: &str) -> Self {
        let is_path = typed.contains('/') || path::is_data(typed);
        let typed = typed.trim_start_matches("./").trim_end_matches('/');
        let last = path::file_name(typed);
        let known = unasked.members.iter().find(|member| member.path == typed);
        let name = match known {
            Some(member) => &member.name,
            None if path::is_data(last) => holes::usual_split(last).0,
            None => last,
        };
        Self {
            name: name.to_owned(),
            is_app: !is_path && witnesses::is_app(tree, name),
            place: (is_path && !tree.files_at(typed).is_empty()).then(|| typed.to_owned()),
        }
    }

    /// Whether it is there to be copied, and is no cluster. By its name alone, even `example` is one.
    pub fn is_skeleton(&self, unasked: &Clusters) -> bool {
        let has_word =
            |place: &String| is_skeleton(&self.name) || holes::holds_samples(path::folder(place));
        !is_name(&self.name)
            || (self.place.as_ref().is_some_and(has_word) && !unasked.names().contains(&*self.name))
    }

    fn is(&self, member: &Member) -> bool {
        member.name == self.name
            && self
                .place
                .as_ref()
                .is_none_or(|place| *place == member.path)
    }

    /// The clusters, or `Err` with the `unasked` ones if the tree has no such cluster.
    pub fn clusters(
        &self,
        tree: &mut Tree<'_>,
        mut unasked: Clusters,
    ) -> Result<Clusters, Clusters> {
        let is_listed = self.place.is_none() && unasked.names().contains(&*self.name);
        if is_listed || unasked.members.iter().any(|member| self.is(member)) {
            (unasked.is_convincing, unasked.rivals) = (true, Vec::new());
            return Ok(unasked);
        }
        tree.named = Some(self.name.clone());
        let mut found = Clusters {
            members: self.by_paths(tree, &unasked).unwrap_or_default(),
            is_convincing: true,
            ..Clusters::default()
        };
        if found.members.is_empty() && (self.place.is_some() || self.is_slip(&unasked)) {
            return Err(unasked);
        }
        let columns = &tree.evidence.columns;
        let with_name = columns
            .iter()
            .filter(|column| column.names.contains(&self.name));
        let key = with_name
            .min_by_key(|column| column.holds == Holds::Other)
            .map(|column| &column.list.key);
        let under_key = columns
            .iter()
            .filter(|column| Some(&column.list.key) == key);
        found.lists = lists::beyond(under_key, &names_of(&found.members));
        if !found.names().contains(&*self.name) {
            return Err(unasked);
        }
        if self.leaves_standing(&found, &unasked, tree) {
            let known = found.names().into_iter().map(str::to_owned).collect_vec();
            let is_new = |member: &Member| !known.contains(&member.name);
            found
                .members
                .extend(unasked.members.into_iter().filter(is_new));
            found.lists.extend(unasked.lists);
        }
        Ok(found)
    }

    /// Whether the `unasked` clusters are still clusters. They are not if nothing deploys them and little
    /// else spoke for them, or if they turn out to be envs, groups or parts of those that were `found`.
    fn leaves_standing(&self, found: &Clusters, unasked: &Clusters, tree: &Tree<'_>) -> bool {
        let is_deployed = |member: &Member| {
            tree.evidence.holds_applications(&member.path)
                || tree.evidence.destinations_of(&member.path).is_some()
        };
        let are_envs =
            |clusters: &Clusters| clusters.names().iter().all(|name| WORDS.stages.has(name));
        let is_nested = |own: &Member| {
            let mut others = unasked.members.iter();
            self.is(own) && others.any(|other| are_nested(own, other))
        };
        // In `{site: eu-1, env: prod}`, `prod` is only the env of `eu-1`.
        let is_beside_in_element = |column: &Column| {
            found
                .lists
                .iter()
                .any(|own| own.list.file == column.list.file && own.list.key != column.list.key)
                && column
                    .names
                    .iter()
                    .any(|name| unasked.names().contains(name.as_str()))
        };
        (unasked.is_convincing || unasked.members.iter().all(is_deployed))
            && !(self.is_rival_of(unasked) && (are_envs(unasked) || are_envs(found)))
            && !found.members.iter().any(is_nested)
            && !tree.evidence.columns.iter().any(is_beside_in_element)
    }

    fn by_paths(&self, tree: &Tree<'_>, unasked: &Clusters) -> Option<Vec<Member>> {
        let mut holes = holes::all(tree);
        holes.extend(self.further_holes(tree, &holes, unasked));
        let readings = witnesses::rated(tree, &holes);
        let best = readings
            .iter()
            .find(|reading| reading.members().any(|member| self.is(member)))?;
        let is_beside_known = best.shared_with(&unasked.names()) > 0;
        if !is_beside_known && self.is_slip(unasked) {
            return None;
        }
        // A skeleton that lies elsewhere does not show where its copy belongs.
        if self.is_skeleton(unasked) && !unasked.members.is_empty() && !is_beside_known {
            return None;
        }
        let finder = MemberFinder {
            tree,
            holes: &holes,
            readings: &readings,
        };
        Some(finder.from(best, self.peers_in(tree, best)))
    }

    fn is_rival_of(&self, unasked: &Clusters) -> bool {
        unasked
            .rivals
            .iter()
            .any(|rival| rival.names.contains(&self.name))
    }

    /// Whether it is an app's name in a repository that has other clusters.
    fn is_slip(&self, unasked: &Clusters) -> bool {
        self.is_app && !unasked.names().is_empty() && !self.is_rival_of(unasked)
    }

    /// The holes around the name wherever it stands, as in `apps_NAME`, that `known` lacks. A part of a
    /// cluster's name, such as `north` in `north-1`, is no name.
    fn further_holes(&self, tree: &Tree<'_>, known: &[Hole], unasked: &Clusters) -> Vec<Hole> {
        let has_it = known.iter().flat_map(|hole| &hole.members);
        let has_it = has_it.filter(|member| self.is(member)).collect_vec();
        let certain = unasked.names().into_iter().filter(|_| unasked.is_certain());
        let longer = certain
            .filter(|name| name.contains(&self.name))
            .collect_vec();
        let mut found = Vec::new();
        for (folder, listing) in tree.listings.iter().sorted_by_key(|(folder, _)| **folder) {
            for entry in listing.folders.iter().chain(&listing.files) {
                let Some(span) = text::find_whole(entry, &self.name).last() else {
                    continue;
                };
                let member = Member::new(&self.name, path::join(folder, entry));
                let is_meant = self.is(&member)
                    && (self.place.is_some() || !holes::holds_samples(folder))
                    && !longer.iter().any(|name| entry.contains(name));
                if is_meant && has_it.iter().all(|known| known.path != member.path) {
                    found.push(Hole::around(
                        tree,
                        folder,
                        (&entry[..span.start], &entry[span.end..]),
                    ));
                }
            }
        }
        found
    }

    /// The example, and those beside it in `reading` that are of its kind. Where no word such as
    /// `clusters` says so, their files have to.
    fn peers_in(&self, tree: &Tree<'_>, reading: &Reading<'_>) -> Vec<Member> {
        let own = reading
            .members()
            .filter(|member| self.is(member))
            .collect_vec();
        let holds_applications = |member: &Member| tree.evidence.holds_applications(&member.path);
        let is_peer = |member: &&Member| {
            let beside = own
                .iter()
                .find(|own| path::folder(&own.path) == path::folder(&member.path));
            let own = beside.unwrap_or(&own[0]);
            reading.word() > Word::None
                || Word::of(path::folder(path::folder(&member.path))) == Word::Clusters
                    && likeness::have_same_paths(tree, own, member)
                || tree.is_declared(&member.name)
                || (!witnesses::is_app(tree, &member.name)
                    && ((holds_applications(own) && holds_applications(member))
                        || likeness::are_alike(tree, own, member)))
        };
        // Files that are alike bear out a name that only one hole has.
        let all = reading.holes.iter().flat_map(|hole| &hole.members);
        let beside = all
            .filter(|member| reading.word() == Word::None || reading.names.contains(&*member.name));
        let peers: foldhash::HashSet<_> = beside
            .clone()
            .filter(is_peer)
            .map(|member| &member.name)
            .collect();
        beside
            .filter(|member| peers.contains(&member.name))
            .cloned()
            .collect()
    }
}

fn are_nested(one: &Member, other: &Member) -> bool {
    path::is_under(&one.path, &other.path) || path::is_under(&other.path, &one.path)
}
