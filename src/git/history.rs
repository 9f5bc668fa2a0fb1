//! Questions about past commits.

use std::collections::HashMap;

use git2::{Oid, Repository};

use super::{Action, FileChange, Object, Repo};
use crate::error::Result;
use crate::parallel;

/// How far back a search goes, so that a long history costs no more than a short one.
const MAX_COMMITS: usize = 5000;

#[derive(Clone)]
pub struct Recorded {
    pub id: Oid,
    pub parent: Option<Oid>,
    /// The second parent of a merge.
    pub merged: Option<Oid>,
    pub author: String,
    pub message: String,
}

impl Recorded {
    fn read(repo: &Repository, id: Oid) -> Result<Self> {
        let commit = repo.find_commit(id)?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let author = format!(
            "{} <{}>",
            text(commit.author().name_bytes()),
            text(commit.author().email_bytes())
        );
        Ok(Self {
            id,
            parent: commit.parent_id(0).ok(),
            merged: commit.parent_id(1).ok(),
            author,
            message: text(commit.message_bytes()),
        })
    }
}

pub fn recorded(repo: &Repo, commit: Oid) -> Result<Recorded> {
    repo.with(|repo| Recorded::read(repo, commit))
}

/// The commits that `tip` has and `other` lacks, newest first.
pub fn commits(repo: &Repo, tip: Oid, other: Option<Oid>) -> Result<Vec<Recorded>> {
    walk(repo, tip, other, |_| Ok(()))
}

/// Like `commits`, without the side branches that were merged: the states that `tip`'s branch
/// was in.
pub fn mainline(repo: &Repo, tip: Oid, other: Oid) -> Result<Vec<Recorded>> {
    walk(repo, tip, Some(other), |walk| walk.simplify_first_parent())
}

fn walk(
    repo: &Repo,
    tip: Oid,
    other: Option<Oid>,
    narrow: impl Fn(&mut git2::Revwalk<'_>) -> Result<(), git2::Error>,
) -> Result<Vec<Recorded>> {
    repo.with(|repo| {
        let mut walk = repo.revwalk()?;
        narrow(&mut walk)?;
        walk.push(tip)?;
        other.into_iter().try_for_each(|other| walk.hide(other))?;
        walk.take(MAX_COMMITS)
            .map(|id| Recorded::read(repo, id?))
            .collect()
    })
}

/// `None` where a shallow clone does not reach back to it.
pub fn merge_base(repo: &Repo, one: Oid, other: Oid) -> Option<Oid> {
    repo.with(|repo| Ok(repo.merge_base(one, other)?)).ok()
}

/// Goes by the commit's own text, which a shallow clone keeps whole.
pub fn names_parent(repo: &Repo, commit: Oid, parent: Oid) -> bool {
    let line = format!("parent {parent}");
    repo.with(|repo| {
        Ok(repo
            .find_commit(commit)?
            .raw_header()?
            .lines()
            .any(|header| header == line))
    })
    .unwrap_or(false)
}

/// The files that differ between two commits.
pub fn differences(repo: &Repo, old: Oid, new: Oid) -> Result<Vec<FileChange>> {
    let mut found = tree_differences(
        repo,
        "",
        [Some(repo.tree_of(old)?), Some(repo.tree_of(new)?)],
    )?;
    found.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(found)
}

/// libgit2's own diff reads the folders that are the same too.
fn tree_differences(repo: &Repo, folder: &str, trees: [Option<Oid>; 2]) -> Result<Vec<FileChange>> {
    let mut by_name = HashMap::<_, [Option<(Object, Oid)>; 2]>::new();
    for (side, tree) in trees.into_iter().enumerate() {
        let Some(tree) = tree else { continue };
        repo.read_tree(tree, |name, object, id| {
            by_name.entry(name.to_owned()).or_default()[side] = Some((object, id))
        })?;
    }
    let differing: Vec<_> = by_name
        .into_iter()
        .filter(|(_, [old, new])| old != new)
        .collect();
    let below: Vec<_> = parallel::try_map(&differing, |(name, sides)| {
        let path = crate::path::join(folder, name);
        let folders = sides.map(|side| {
            side.filter(|(object, _)| *object == Object::Tree)
                .map(|(_, id)| id)
        });
        let mut found = tree_differences(repo, &path, folders)?;
        let action = match sides.map(|side| side.is_some_and(|(object, _)| object != Object::Tree))
        {
            [true, true] => Some(Action::Update),
            [true, false] => Some(Action::Delete),
            [false, true] => Some(Action::Create),
            [false, false] => None,
        };
        found.extend(action.map(|action| FileChange::new(&path, action)));
        Ok(found)
    })?;
    Ok(below.into_iter().flatten().collect())
}

/// Whether the two commits' changes to `path` since `fork` conflict.
pub fn conflict(repo: &Repo, path: &str, fork: Oid, one: Oid, other: Oid) -> Result<bool> {
    let content =
        |commit| entry_at(repo, commit, path).map_or(Ok(Vec::new()), |blob| repo.read_blob(blob));
    let contents = [content(fork)?, content(one)?, content(other)?];
    let [fork, one, other] = contents.each_ref().map(|bytes| {
        let mut input = git2::MergeFileInput::new();
        input.content(bytes);
        input
    });
    Ok(!git2::merge_file(&fork, &one, &other, None)?.is_automergeable())
}

/// The id of what `commit` has at `path`.
pub fn entry_at(repo: &Repo, commit: Oid, path: &str) -> Option<Oid> {
    repo.with(|repo| {
        Ok(repo
            .find_commit(commit)?
            .tree()?
            .get_path(path.as_ref())?
            .id())
    })
    .ok()
}

pub(super) fn tree_or_empty(repo: &Repo, commit: Option<Oid>) -> Result<Oid> {
    commit.map_or_else(|| empty_tree(repo), |commit| repo.tree_of(commit))
}

pub(super) fn empty_tree(repo: &Repo) -> Result<Oid> {
    repo.with(|repo| Ok(repo.treebuilder(None)?.write()?))
}
