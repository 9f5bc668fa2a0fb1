//! Words of a sibling's text that are paths. They go where the files go, whatever else the name may
//! mean.

use itertools::Itertools;

use super::NameMap;
use crate::files::Found;
use crate::fleet::Cluster;
use crate::index::meanings;
use crate::{compare, path};

pub enum PathWord {
    /// It leads to the sibling's own files, and this to the new cluster's.
    Moved(String),
    /// It leads to something that is not copied.
    Shared,
}

/// What `word`, in the sibling's `file`, is a path to, if it is one.
pub fn path_word(map: &NameMap<'_>, file: &str, word: &str) -> Option<PathWord> {
    let (sibling, files) = (map.sibling, &map.sibling.branch.files);
    // In `$values/PATH` the word starts after the `$`, and a chart may resolve `../../PATH`.
    let rest = word.split_once('/').map(|(_, rest)| rest);
    let rooted = rest
        .into_iter()
        .chain([word.trim_start_matches(['.', '/'])]);
    let mut meant = meanings(file, word).chain(
        rooted
            .filter(|path| path.contains('/'))
            .flat_map(|path| meanings("", path)),
    );
    let is_own = |path: &str| sibling.owns(path) || is_found_by_name(sibling, path);
    match meant.find(|path| files.find(path) != Found::Nothing) {
        Some(path) if is_own(&path) => Some(PathWord::Moved(with_end_moved(
            word,
            &path,
            &compare::new_path(map, &path),
        ))),
        Some(_) if word.contains(['/', '.']) => Some(PathWord::Shared),
        _ => through_own_place(map, word).map(PathWord::Moved),
    }
}

/// A path that starts from elsewhere, or has a placeholder, shows by how an own place ends.
fn through_own_place(map: &NameMap<'_>, word: &str) -> Option<String> {
    let ends = word
        .match_indices('/')
        .map(|(slash, _)| slash)
        .chain([word.len()]);
    ends.cartesian_product(map.sibling.places())
        .find_map(|(end, place)| {
            let (head, rest) = word.split_at(end);
            let agreed = head
                .rsplit('/')
                .zip(place.path.rsplit('/'))
                .take_while(|(written, own)| written == own)
                .count();
            let enough = if path::without_yaml(&place.path).is_some() {
                1
            } else {
                2
            };
            (agreed >= enough).then(|| {
                let old = format!("{}{rest}", place.path);
                with_end_moved(word, &old, &compare::new_path(map, &old))
            })
        })
}

/// `word`, which ends as `old` does, with each of those segments as `new` has it.
fn with_end_moved(word: &str, old: &str, new: &str) -> String {
    let path = word.trim_end_matches('/');
    let mut segments = path.split('/').collect_vec();
    for (written, old, new) in itertools::izip!(
        segments.iter_mut().rev(),
        old.trim_end_matches('/').rsplit('/'),
        new.trim_end_matches('/').rsplit('/')
    ) {
        if *written == old {
            *written = new;
        }
    }
    segments.join("/") + &word[path.len()..]
}

/// Whether `path` has the name of `cluster`, and holds only files of its footprint.
fn is_found_by_name(cluster: Cluster<'_>, path: &str) -> bool {
    let (files, footprint) = (&cluster.branch.files, cluster.footprint());
    let stored = files.stored_path(path).unwrap_or_default();
    let own = footprint
        .files
        .iter()
        .filter(|own| path::is_under(&own.path, &stored))
        .count();
    own > 0
        && cluster.fleet.names.mentions(path, &cluster.id().name)
        && files
            .below(&stored)
            .is_ok_and(|all| all.len() <= own || files.is_link(&stored))
}
