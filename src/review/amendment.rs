//! What further answers change on a review branch, around the edits that people have made there.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use similar::{Algorithm, DiffTag};

use crate::error::{Error, Result};
use crate::files::{Change, File, Files};
use crate::finding::{Finding, Place};
use crate::plan::Plan;
use crate::request::HiddenAnswer;
use crate::rules::copied;
use crate::source_text::SourceText;
use crate::{secret, text};

/// The changes that bring `branch` from the `recorded` plan to the `amended` one. Both are plans
/// for `base`.
pub fn changes(
    base: &Files,
    recorded: &Plan,
    amended: &Plan,
    branch: &Files,
) -> Result<Vec<Change>> {
    let [was, is] = [recorded, amended].map(|plan| {
        plan.changes
            .iter()
            .map(|change| (&change.path, &change.file))
            .collect::<BTreeMap<_, _>>()
    });
    let mut changes = Vec::new();
    for path in was.keys().merge(is.keys()).dedup() {
        let [old, new] = [&was, &is].map(|planned| {
            planned
                .get(path)
                .map_or_else(|| base.blob(path.as_str()), |file| Ok((*file).clone()))
        });
        let (old, new, there) = (old?, new?, branch.blob(path.as_str())?);
        let file = match (&old, &new, &there) {
            _ if old == new || new == there => continue,
            _ if old == there => new,
            // Someone has deleted it there.
            (Some(_), _, None) => continue,
            _ => Some(merged_file([&old, &new, &there]).ok_or_else(|| conflict(path.as_str()))?),
        };
        changes.push(Change {
            path: (*path).clone(),
            file,
        });
    }
    Ok(changes)
}

fn conflict(path: &str) -> Error {
    Error::refused(
        "branch-edited",
        format!("these answers would change a part of {path} that was edited on the branch, or that a secret `--replace` has written"),
    )
    .hint("make this change on the branch too, and leave the answer out")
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
        let places = [&item.place]
            .into_iter()
            .chain(&item.related)
            .filter_map(|place| on_branch(place, token));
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
