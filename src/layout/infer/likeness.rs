//! Whether the files of two places are alike, once their names are taken out. This needs no list of
//! words, and no knowledge of Argo CD.

use foldhash::{HashMap, HashSet};

use super::shares::is_half;
use super::tree::{Member, Tree};
use crate::{path, text};

/// So many pairs of files are read to compare two places.
const MOST_READ: usize = 4;

/// Whether half of the smaller one's files are at the same paths in the other, and share half their lines.
pub fn are_alike(tree: &Tree<'_>, one: &Member, other: &Member) -> bool {
    let pairs = counterparts(tree, one, other);
    let read = pairs.iter().step_by(pairs.len().div_ceil(MOST_READ).max(1));
    let have_same_lines = |[ours, theirs]: &&[&str; 2]| {
        let (ours, theirs) = (lines(tree, one, ours), lines(tree, other, theirs));
        let shared = ours.intersection(&theirs).count();
        is_half(shared, ours.len().min(theirs.len()))
    };
    !pairs.is_empty() && is_half(read.clone().filter(have_same_lines).count(), read.count())
}

/// Like `are_alike`, by the paths alone. No file is read.
pub fn have_same_paths(tree: &Tree<'_>, one: &Member, other: &Member) -> bool {
    !counterparts(tree, one, other).is_empty()
}

/// Whether `one` writes its name where `other` writes its own, as in `name: dns-base` beside
/// `name: dns-north`. A folder that is merely called `base` does not.
pub fn names_itself(tree: &Tree<'_>, one: &Member, other: &Member) -> bool {
    counterparts(tree, one, other).iter().any(|[ours, theirs]| {
        let (ours, theirs) = (lines(tree, one, ours), lines(tree, other, theirs));
        ours.intersection(&theirs).any(|line| line.contains(MASK))
    })
}

/// Whether a kustomization of `one` lists something in the folder of its neighbour `other`.
pub fn builds_on(tree: &Tree<'_>, one: &Member, other: &Member) -> bool {
    let reference = format!("../{}", path::file_name(&other.path));
    let mut files = tree.files_at(&one.path).iter();
    files.any(|file| {
        path::is_kustomization(file) && text::contains_whole(&tree.index.text(file), &reference)
    })
}

/// What stands for a member's name in its paths and lines.
const MASK: &str = "\0";

/// The pairs of files at the same paths. There are none unless they are half of the smaller place.
fn counterparts<'a>(tree: &Tree<'a>, one: &Member, other: &Member) -> Vec<[&'a str; 2]> {
    let inside =
        |member: &Member, file: &str| file[member.path.len()..].replace(&member.name, MASK);
    let (ours, theirs) = (tree.files_at(&one.path), tree.files_at(&other.path));
    let by_path: HashMap<_, _> = theirs
        .iter()
        .map(|file| (inside(other, file), *file))
        .collect();
    let pairs: Vec<_> = ours
        .iter()
        .filter_map(|file| Some([*file, *by_path.get(&inside(one, file))?]))
        .collect();
    if is_half(pairs.len(), ours.len().min(theirs.len())) {
        pairs
    } else {
        Vec::new()
    }
}

fn lines(tree: &Tree<'_>, member: &Member, file: &str) -> HashSet<String> {
    let text = tree.index.text(file);
    let lines = text.lines().map(str::trim);
    lines
        .filter(|line| !line.is_empty() && !line.starts_with('#') && *line != "---")
        .map(|line| line.replace(&member.name, MASK).replace(['"', '\''], ""))
        .collect()
}
