//! What further answers, or a base that has moved, change on a review branch, around the edits that people have made there.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use similar::{Algorithm, DiffTag};

use crate::error::{Error, Result};
use crate::files::{Change, File, Files};
use crate::finding::{Finding, Place};
use crate::git::{self, Oid, Repo};
use crate::path::RepoPath;
use crate::plan::Plan;
use crate::request::HiddenAnswer;
use crate::rules::copied;
use crate::source_text::SourceText;
use crate::{secret, text};

/// One side of a merge: a plan, and the files that it is for.
#[derive(Clone, Copy)]
pub struct Planned<'p>(pub &'p Files, pub &'p Plan);

impl Planned<'_> {
    fn file(self, path: &RepoPath) -> Result<Option<File>> {
        let planned = self.1.changes.iter().find(|change| change.path == *path);
        planned.map_or_else(
            || self.0.blob(path.as_str()),
            |change| Ok(change.file.clone()),
        )
    }
}

/// Each file of either plan, as it is once `branch` has gone from the `recorded` one to the `amended` one.
pub fn planned_files(
    recorded: Planned<'_>,
    amended: Planned<'_>,
    branch: &Files,
) -> Result<Vec<Change>> {
    let paths = recorded
        .1
        .changes
        .iter()
        .chain(&amended.1.changes)
        .map(|change| &change.path);
    let merge = |path: &RepoPath| {
        let (old, new, there) = (
            recorded.file(path)?,
            amended.file(path)?,
            branch.blob(path.as_str())?,
        );
        // Someone has deleted it there, so it is not wanted in any form.
        let file = if old.is_some() && there.is_none() {
            None
        } else {
            three_way(path, [old, new, there])?
        };
        Ok(Change {
            path: path.clone(),
            file,
        })
    };
    paths.sorted().dedup().map(merge).collect()
}

/// What is to be committed on a review branch.
pub struct BranchFiles {
    /// How the branch will differ from the base, people's edits included. The rules see this.
    pub whole: Vec<Change>,
    /// The merge of the base, unless the branch has that.
    pub merge: Option<Vec<Change>>,
    /// What follows on the merge, or else on the tip.
    pub changes: Vec<Change>,
}

impl BranchFiles {
    pub fn of(
        repo: &Arc<Repo>,
        commits @ [fork, base, tip]: [Oid; 3],
        mut planned: Vec<Change>,
    ) -> Result<Self> {
        let [forked, on_base, on_branch] = commits.map(|commit| Files::of_commit(repo, commit));
        let sides @ [_, on_base, on_branch] = [&forked?, &on_base?, &on_branch?];
        let changed = git::differences(repo, fork, tip)?.into_iter();
        let changed: Vec<_> = changed.map(|file| RepoPath::new(file.path)).try_collect()?;
        for path in &changed {
            if planned.iter().all(|change| change.path != *path) {
                planned.push(edited_file(path.clone(), sides)?);
            }
        }
        let whole = differing(&planned, on_base)?;
        let merge = (fork != base)
            .then(|| of_merge(changed, sides, &on_base.with(&whole)?))
            .transpose()?;
        let changes = match &merge {
            Some(merge) => differing(&planned, &on_base.with(merge)?)?,
            None => differing(&planned, on_branch)?,
        };
        Ok(Self {
            whole,
            merge,
            changes,
        })
    }
}

/// The file at `path`, which only people have changed since `fork`, with the changes of `base` too.
fn edited_file(path: RepoPath, [fork, base, branch]: [&Files; 3]) -> Result<Change> {
    let versions = [
        fork.blob(path.as_str())?,
        base.blob(path.as_str())?,
        branch.blob(path.as_str())?,
    ];
    // What has changed and is no file, such as a submodule, is left to git.
    if versions[0].is_none() && versions[2].is_none() {
        return Err(conflict(format!(
            "{} was changed on the branch, and is no file",
            path.as_str()
        ))
        .hint("merge the base in yourself, and run this again"));
    }
    Ok(Change {
        file: three_way(&path, versions)?,
        path,
    })
}

/// Those of `changes` that are news to `files`.
pub fn differing(changes: &[Change], files: &Files) -> Result<Vec<Change>> {
    let news = |change: &Change| {
        Ok((files.blob(change.path.as_str())? != change.file).then(|| change.clone()))
    };
    changes
        .iter()
        .map(news)
        .filter_map(Result::transpose)
        .collect()
}

fn three_way(path: &RepoPath, [old, new, there]: [Option<File>; 3]) -> Result<Option<File>> {
    let path = path.as_str();
    match (&old, &new, &there) {
        _ if old == new || new == there => Ok(there),
        _ if old == there => Ok(new),
        (_, None, _) => Err(conflict(format!("this would delete {path}, which was edited on the branch"))
            .hint("on the branch, delete it or give it another name; then run this again")),
        _ => merged_file([&old, &new, &there]).map(Some).ok_or_else(|| {
            conflict(format!("this would change a line of {path} that was edited on the branch"))
                .hint("to keep the branch's value, give it as an answer too, with --set or --value FILE:KEY=VALUE")
                .hint("or undo that edit on the branch, and run this again")
        }),
    }
}

fn conflict(message: String) -> Error {
    Error::refused("branch-edited", message)
}

/// The files of the commit that merges `base` into `branch`, as far as they are not the base's. They are the
/// branch's own, except where both have changed one since `fork`: that is taken from `merged`. All else that
/// is new goes into a commit of its own, since `git rebase` drops a merge with whatever it holds.
fn of_merge(
    changed: Vec<RepoPath>,
    [fork, base, branch]: [&Files; 3],
    merged: &Files,
) -> Result<Vec<Change>> {
    let file = |path: RepoPath| {
        let is_changed_on_base = fork.blob(path.as_str())? != base.blob(path.as_str())?;
        let file = if is_changed_on_base { merged } else { branch }.blob(path.as_str())?;
        Ok(Change { path, file })
    };
    differing(
        &changed.into_iter().map(file).collect::<Result<Vec<_>>>()?,
        base,
    )
}

fn merged_file(versions: [&Option<File>; 3]) -> Option<File> {
    let [old, new, there] = versions.map(|file| file.as_ref()?.text());
    Some(File {
        mode: versions[2].as_ref()?.mode,
        ..File::plain(merged(old?, new?, there?)?)
    })
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// Each range of `old` that `new` replaces, as narrow as can be, with the range that replaces it.
fn hunks(old: &[&str], new: &[&str]) -> Vec<(Range<usize>, Range<usize>)> {
    let operations = similar::capture_diff_slices(Algorithm::Myers, old, new)
        .into_iter()
        .map(|operation| operation.as_tag_tuple());
    let line_by_line = |(_, old, new): (DiffTag, Range<usize>, Range<usize>)| {
        if old.len() == new.len() {
            old.zip(new)
                .map(|(old, new)| (old..old + 1, new..new + 1))
                .collect()
        } else {
            vec![(old, new)]
        }
    };
    operations
        .filter(|(tag, ..)| *tag != DiffTag::Equal)
        .flat_map(line_by_line)
        .collect()
}

/// `old` with the changes of both `new` and `edited`. Unlike git, it lets them change lines that
/// are next to each other, as the values of one block are. `None` if they change the same.
fn merged(old: &str, new: &str, edited: &str) -> Option<String> {
    let [old, new, edited] = [old, new, edited].map(lines);
    let ours = hunks(&old, &new)
        .into_iter()
        .map(|(range, by)| (range, &new[by]))
        .collect_vec();
    // Where a secret answer could not be read back, the branch only seems to be edited.
    let is_answered_again = |range: &Range<usize>| {
        HiddenAnswer::has_stand_in(&old[range.clone()].concat())
            && ours.iter().any(|(own, _)| own == range)
    };
    let theirs = hunks(&old, &edited)
        .into_iter()
        .filter(|(range, _)| !is_answered_again(range))
        .map(|(range, by)| (range, &edited[by]));
    let all = ours
        .iter()
        .cloned()
        .chain(theirs)
        .sorted_by_key(|(range, _)| (range.start, range.end));
    let (mut whole, mut done) = (Vec::new(), 0);
    for (range, lines) in all.dedup() {
        whole.extend(old.get(done..range.start)?.iter().chain(lines));
        done = range.end;
    }
    Some(whole.into_iter().chain(&old[done..]).copied().collect())
}

/// The items of the review list of `amended` that the files of `branch` still have, at their lines
/// there.
pub fn still_open(amended: &Plan, branch: &Files) -> Vec<Finding> {
    let on_branch = |place: &Place, token: &str| {
        let (Some(excerpt), text) = (
            &place.excerpt,
            SourceText::from(String::from_utf8(branch.read(&place.path).ok()??).ok()?),
        ) else {
            return Some(place.clone());
        };
        let wanted = if token == secret::HIDDEN {
            excerpt.line()
        } else {
            excerpt.meant()
        };
        let places =
            text::find_whole(&text, wanted).map(|span| Place::within(&place.path, &text, span));
        let is_other_line = |found: &Place| {
            found
                .excerpt
                .as_ref()
                .is_none_or(|found| found.line() != excerpt.line())
        };
        places.min_by_key(|found| (is_other_line(found), found.line.abs_diff(place.line)))
    };
    let open = |item: &Finding| {
        let Some(token) = &item.token else {
            let is_made = item.rule == copied::SECRET.name && branch.has_file(&item.place.path);
            return (!is_made).then(|| item.clone());
        };
        let places = item.places().filter_map(|place| on_branch(place, token));
        let mut places = places.unique_by(Place::to_string);
        Some(Finding {
            place: places.next()?,
            related: places.collect(),
            ..item.clone()
        })
    };
    amended.review.iter().filter_map(open).collect()
}

#[cfg(test)]
mod tests {
    use super::merged;

    #[test]
    fn edits_of_neighbouring_lines_merge_and_those_of_one_line_do_not() {
        let old = "a: 1\nb: 1\n";
        assert_eq!(
            merged(old, "a: 2\nb: 1\n", "a: 1\nb: 3\n").unwrap(),
            "a: 2\nb: 3\n"
        );
        assert_eq!(
            merged(old, "a: 2\nb: 1\n", "# x\na: 1\nb: 1\n").unwrap(),
            "# x\na: 2\nb: 1\n"
        );
        assert_eq!(
            merged(old, "a: 2\nb: 1\n", "a: 2\nb: 3\n").unwrap(),
            "a: 2\nb: 3\n"
        );
        assert_eq!(merged(old, "a: 2\nb: 1\n", "a: 3\nb: 1\n"), None);
    }
}
