//! Names all that has to do with the sibling and was not copied, so that nothing is left out
//! silently.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::Copier;
use crate::compare::peers;
use crate::files::File;
use crate::finding::{Finding, Place};
use crate::fleet::Cluster;
use crate::layout::{Owned, is_distinctive, is_ordinary_word};
use crate::plan::Plan;
use crate::rules::copied;
use crate::text;

/// One finding for all of `files`, if there are any.
pub fn finding<'f>(files: impl IntoIterator<Item = &'f str>, message: String) -> Option<Finding> {
    at_all(files.into_iter().map(Place::file), message)
}

fn at_all(mut places: impl Iterator<Item = Place>, message: String) -> Option<Finding> {
    Some(
        copied::SHARED_FILE
            .at(places.next()?, message)
            .related(places),
    )
}

/// A note for each of the `apps` that were left out, if new files still have its name.
pub fn still_mentioned(plan: &Plan, apps: &BTreeSet<String>) -> Vec<String> {
    let note = |app: &String| {
        let files = plan
            .changes
            .iter()
            .filter(|change| !plan.insertions.contains_key(change.path.as_str()))
            .filter(|change| {
                let text = change.file.as_ref().and_then(File::text);
                text.is_some_and(|text| text::contains_whole(text, app))
            })
            .map(|change| change.path.as_str())
            .collect_vec();
        (!files.is_empty()).then(|| {
            format!(
                "Left out {app}, which these still mention: {}.",
                text::short_list(&files, 3)
            )
        })
    };
    apps.iter().filter_map(note).collect()
}

impl Copier<'_> {
    /// `of_hub` and `of_other_tools` are among the sibling's own files.
    pub(super) fn name_what_is_not_copied<'f>(
        &self,
        plan: &mut Plan,
        sibling: Cluster<'_>,
        of_hub: impl Iterator<Item = &'f str>,
        of_other_tools: &[String],
    ) {
        let (branch, name, new) = (sibling.branch, &sibling.id().name, &self.id.name);
        let is_own = |file: &str| {
            branch
                .owner_of(file)
                .is_some_and(|(owner, _)| owner.id == *sibling.id())
        };
        let has_name = |file: &&String| {
            let is_whole_segment = || file.split(['/', '.']).any(|segment| segment == name);
            sibling.fleet.names.mentions(file, name)
                && !is_own(file)
                && (!is_ordinary_word(name) || is_whole_segment())
        };
        let named = of_other_tools
            .iter()
            .chain(branch.outline().files.iter().filter(has_name))
            .map(String::as_str);

        let ready = self.cache.shared_mentions(self.branch, new);
        let done: HashSet<_> = ready
            .iter()
            .map(|place| &place.path)
            .chain(plan.insertions.keys())
            .chain(plan.review.iter().map(|finding| &finding.place.path))
            .collect();
        let mentions = self
            .cache
            .shared_mentions(branch, name)
            .into_iter()
            .filter(|place| !done.contains(&place.path) && !is_own(&place.path));
        // A file in which an entry was repeated may have the name in another place too.
        let beside_entries = plan.insertions.keys().sorted().filter_map(|file| {
            let text = is_distinctive(name).then(|| branch.files.text_with(file, name))??;
            let is_known = |start: usize| {
                text[text::line_start(&text, start)..start].contains('#')
                    || branch
                        .entries_of(sibling.paths, file)
                        .any(|entry| entry.item.span.contains(&start))
            };
            let (span, _) = sibling
                .fleet
                .names
                .find(&text)
                .find(|(span, found)| found == name && !is_known(span.start))?;
            Some(Place::within(file, &text, span))
        });
        let mentions = beside_entries.chain(mentions);
        let found = [
            finding(
                of_hub,
                format!("{name} manages other clusters with this, so it was not copied"),
            ),
            finding(
                named,
                format!("this is named after {name}, but is not among its files for Argo CD, so it was not copied"),
            )
            .map(|finding| {
                finding.hint(format!("if {new} needs its like, add that on the branch"))
            }),
            finding(
                self.usual_but_lacking(sibling).iter().map(String::as_str),
                format!("several other clusters have this and {name} does not, so {new} has none"),
            ),
            at_all(
                mentions,
                format!("this shared file mentions {name}, so {new} may need a line in it"),
            )
            .map(|finding| finding.hint("if it does, add that line on the branch")),
        ];
        plan.review.extend(found.into_iter().flatten());
    }

    /// Where the new cluster would have the files that `sibling` lacks, and a third or more of the
    /// others have. The commonest come first.
    fn usual_but_lacking(&self, sibling: Cluster<'_>) -> Vec<String> {
        let as_new = |cluster: &Cluster<'_>| {
            // The clusters of another group have their places elsewhere.
            let moved_places: HashMap<_, _> = sibling
                .paths
                .places
                .iter()
                .map(|own| (own.counterpart_in(cluster.paths), own))
                .collect();
            let moved = |file: Owned| {
                let place = cluster.branch.owner_of(&file.path)?.1;
                Some(
                    moved_places
                        .get(&place.path)
                        .copied()
                        .unwrap_or(place)
                        .path_for(self.id)
                        + &file.path[place.path.len()..].replace(&cluster.id().name, &self.id.name),
                )
            };
            cluster
                .branch
                .holdings(cluster.paths)
                .files
                .into_iter()
                .filter_map(moved)
                .collect::<HashSet<_>>()
        };
        let (peers, own) = (peers::to_compare(sibling, self.id), as_new(&sibling));
        let holders = peers
            .iter()
            .flat_map(as_new)
            .filter(|file| !own.contains(file))
            .counts();
        holders
            .into_iter()
            .filter(|(_, count)| *count > 1 && 3 * count >= peers.len())
            .sorted_by_key(|(file, count)| (Reverse(*count), file.clone()))
            .map(|(file, _)| file)
            .collect()
    }
}
