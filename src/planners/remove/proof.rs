//! Decides which of the selected files are deleted: those that nothing needs once they are gone.

use std::collections::HashSet;

use aho_corasick::AhoCorasick;
use itertools::Itertools;
use rayon::prelude::*;

use super::mentions::{self, Mentions};
use super::readers::{self, Need, SharedReaders};
use super::selection::Selection;
use crate::argo::{ApplicationFile, Build, Graph};
use crate::error::Result;
use crate::files::Change;
use crate::fleet::{Branch, BranchGraph, Cluster};
use crate::index::Unread;
use crate::layout::ClusterId;
use crate::path::{self, RepoPath};
use crate::plan::Plan;
use crate::text;

/// All that is known of who needs the files, in one round.
struct Needs<'n> {
    branch: &'n Branch,
    /// `candidates` holds every candidate for deletion, including those that an earlier round has kept.
    /// `going` holds only the candidates that no round has kept so far.
    candidates: &'n [&'n str],
    going: &'n HashSet<&'n str>,
    /// The needs of the Applications in the shared graph that still exist once `going` is deleted.
    of_applications: Vec<Need>,
    /// The needs that come from paths written in files, and from the Applications below each
    /// cluster's parent. Each counts only if its `reader` is not being deleted.
    of_files: &'n [Need],
    unreadable: &'n [(Need, Unread)],
}

impl Needs<'_> {
    /// Decides whether one candidate is deleted. It returns `None` if `file` can go, or else a note
    /// that tells the user why it stays. It stays if an Application that stays needs it, if a file
    /// that stays refers to it, or if a file that stays cannot be read and so might refer to it.
    /// `is_unlisted` and `may_keep` make the exceptions.
    fn why_kept(&self, file: &str) -> Option<String> {
        let is_followed = |need: &&Need| {
            need.covers(file) && self.stays(&need.reader) && !self.is_unlisted(need, file)
        };
        let of_files = self.of_files.iter().filter(is_followed);
        let of_applications = self.of_applications.iter().filter(|need| need.covers(file));
        if let Some(Need { place, reader }) = of_applications
            .chain(of_files)
            .find(|need| self.may_keep(need, file))
        {
            let kept = if path::is_under(file, place) {
                place
            } else {
                file
            };
            return Some(format!("Kept {kept}, which {reader} uses."));
        }
        let may_need = |(need, _): &&(Need, Unread)| {
            (need.place.is_empty() || need.covers(file))
                && self.stays(&need.reader)
                && self.may_keep(need, file)
        };
        let (Need { reader, .. }, why) = self.unreadable.iter().find(may_need)?;
        Some(format!("Kept {file}, since {reader} may use it: {why}."))
    }

    /// Whether `need` can be ignored for `file`, because it is only one kustomization's reference
    /// to the folder of another. For example, `a/kustomization.yaml` lists `../b`. That does not
    /// keep `b/dns.yaml`, since `b/kustomization.yaml` says what is needed in `b`, and the plan may
    /// have taken `dns.yaml` out of it. This holds only if the folder's kustomization is neither
    /// `file` nor a candidate for deletion.
    fn is_unlisted(&self, need: &Need, file: &str) -> bool {
        let kustomization = self.branch.files.kustomization_in(&need.place);
        path::is_kustomization(&need.reader)
            && kustomization
                .is_some_and(|own| own != file && !self.candidates.contains(&own.as_str()))
    }

    fn stays(&self, reader: &str) -> bool {
        let stored = self.branch.files.stored_path(reader).unwrap_or_default();
        !self.going.contains(stored.as_str())
    }

    /// Whether `need` is allowed to keep `file`. Any need may keep an ordinary file. A cluster's
    /// parent or values file is kept only if the reader is itself a cluster's parent file, or a
    /// symbolic link. Any other reader, such as a kustomization that lists all the parents, does
    /// not keep it, because the cluster would then never go.
    fn may_keep(&self, need: &Need, file: &str) -> bool {
        let Branch { owners, files, .. } = self.branch;
        let is_parent = || {
            owners
                .of(&need.reader)
                .is_some_and(|owner| owner.parent.as_ref() == Some(&need.reader))
        };
        !owners.is_main_file(file) || is_parent() || files.is_link(&need.reader)
    }
}

/// Adds the deletions to `plan`, which has the edits of the files that stay, and a note for each file
/// that is kept.
pub(super) fn delete_unneeded(
    plan: &mut Plan,
    before: &BranchGraph<'_>,
    selections: &[Selection<'_>],
    build: Build,
) -> Result<()> {
    let candidates = selections
        .iter()
        .flat_map(Selection::proven)
        .unique()
        .collect_vec();
    let (Ok(names), false) = (
        AhoCorasick::new(plan.clusters.iter().map(|id| &id.name)),
        candidates.is_empty(),
    ) else {
        return Ok(());
    };
    let fleet = before.fleet.with_changes_to(before.branch, &plan.changes)?;
    let changed = plan.changes.iter().map(|change| change.path.as_str());
    let changed = changed
        .chain(candidates.iter().copied())
        .map(str::to_owned)
        .collect();
    let edited = BranchGraph::for_proof(
        &fleet,
        fleet.version_of(before.branch),
        &plan.clusters,
        changed,
    );
    let mut going: HashSet<_> = candidates.iter().copied().collect();
    let mentions = mentions::find(edited.branch, &*edited.shared(build)?, &names, &going)?;
    let below_parents = readers::below_parents(&edited, &names, &going, build)?;
    let of_files = [below_parents, mentions.followed.clone()].concat();
    // A file that is kept keeps what it needs, so this runs until nothing more is kept.
    loop {
        let (of_applications, unknown) =
            needs_of_applications(&edited, &plan.clusters, &names, &going, build)?;
        let needs = Needs {
            branch: edited.branch,
            candidates: &candidates,
            going: &going,
            of_applications,
            of_files: &of_files,
            unreadable: &mentions.unreadable,
        };
        let open = candidates.par_iter().filter(|file| going.contains(**file));
        let kept: Vec<_> = open
            .filter_map(|file| Some((*file, needs.why_kept(file)?)))
            .collect();
        if kept.is_empty() {
            plan.notes.extend(unknown.filter(|_| !going.is_empty()));
            plan.notes
                .extend(notes_on_dangling(&needs, &mentions, selections));
            break;
        }
        plan.notes
            .extend(kept.iter().map(|(_, note)| note.clone()).unique());
        going.retain(|file| kept.iter().all(|(kept, _)| kept != file));
    }
    plan.changes.extend(deletions(
        candidates.into_iter().filter(|file| going.contains(file)),
    )?);
    Ok(())
}

/// What the Applications of the shared graph need that outlast the deletion of `going`, and a note if
/// some of them are unknown. `losers` are the clusters from which something is removed, and `names`
/// matches them.
fn needs_of_applications(
    edited: &BranchGraph<'_>,
    losers: &[ClusterId],
    names: &AhoCorasick,
    going: &HashSet<&str>,
    build: Build,
) -> Result<(Vec<Need>, Option<String>)> {
    let with_files = edited.shared(build)?;
    let after = edited.branch.with(&deletions(going.iter().copied())?)?;
    let without_files = edited
        .of_version(edited.fleet, &after)
        .assuming_as(&with_files)
        .shared(build)?;
    let readers = SharedReaders {
        branch: edited.branch,
        with_files: &with_files,
        without_files: &without_files,
        losers,
        names,
    };
    Ok((readers.needs(going), note_on_unknown(&without_files)))
}

fn deletions<'f>(files: impl Iterator<Item = &'f str>) -> Result<Vec<Change>> {
    files
        .map(|file| {
            Ok(Change {
                path: RepoPath::new(file)?,
                file: None,
            })
        })
        .collect()
}

fn note_on_unknown(graph: &Graph) -> Option<String> {
    let unknown = graph
        .deployments
        .iter()
        .filter(|made| made.may_deploy_more && made.unknown.is_some());
    let names = unknown.map(|made| &made.label).unique().collect_vec();
    (!names.is_empty()).then(|| {
        format!(
            "What {} may read is not known: {}.",
            text::count(names.len(), "Application"),
            text::short_list(names, 3)
        )
    })
}

/// A note for each file that stays, and that refers to one which goes without keeping it.
fn notes_on_dangling(
    needs: &Needs<'_>,
    mentions: &Mentions,
    selections: &[Selection<'_>],
) -> Vec<String> {
    let all = needs
        .of_applications
        .iter()
        .chain(needs.of_files)
        .chain(&mentions.others);
    let going = needs.going.iter().copied().sorted().collect_vec();
    let pairs = all.flat_map(|need| {
        let files = need
            .covered_among(&going)
            .filter(|file| !needs.is_unlisted(need, file) && needs.stays(&need.reader));
        files.map(|file| (need.reader.as_str(), file))
    });
    let mut notes = Vec::new();
    for (reader, files) in pairs.sorted().dedup().into_group_map().into_iter().sorted() {
        notes.extend(selections.iter().find_map(|selection| unknown_parent(selection.cluster, reader, &files)).map(|name| {
            format!(
                "{reader} holds the Application {name}, which syncs these children and would restore them. \
                 Delete it first, without a cascade; with `paths.parent` in the settings, the steps do that."
            )
        }));
        let (what, verb) = (
            text::short_list(&files, 1),
            if files.len() == 1 { "goes" } else { "go" },
        );
        notes.push(format!(
            "{reader} refers to {what}, which {verb}: change it on the branch."
        ));
    }
    notes
}

/// The name of the Application in `reader`, if it renders the values of `cluster`, and the layout
/// gives that cluster no parent. `read` are the deleted files that `reader` refers to.
fn unknown_parent(cluster: Cluster<'_>, reader: &str, read: &[&str]) -> Option<String> {
    if cluster.has_parent() || !read.iter().any(|file| cluster.paths.is_values_file(file)) {
        return None;
    }
    let application = ApplicationFile::new(cluster.branch.index.document(reader)?);
    let reads_values = cluster
        .value_paths_of(&application)
        .iter()
        .any(|file| cluster.paths.is_values_file(file));
    application
        .text_at("metadata.name")
        .filter(|_| reads_values)
        .map(str::to_owned)
}
