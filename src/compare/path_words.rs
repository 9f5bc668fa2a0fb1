//! Words of a sibling's text that are paths. They go where the files go, whatever else the name may
//! mean.

use itertools::Itertools;

use super::NameMap;
use crate::files::Found;
use crate::path;

pub enum PathWord {
    /// It leads to the sibling's own files, and this to the new cluster's.
    Moved(String),
    /// It leads to something that is not copied.
    Shared,
}

impl NameMap<'_> {
    /// What `word`, in the sibling's `file`, is a path to, if it is one.
    pub fn path_word(&self, file: &str, word: &str) -> Option<PathWord> {
        let (sibling, files) = (self.sibling, &self.sibling.branch.files);
        if sibling.layout().has_app_list() {
            let start = word.len() - word.trim_start_matches(['.', '/']).len();
            let path = word[start..].trim_end_matches('/');
            let is_own = path.contains('/')
                && !sibling.layout().is_chart_path(path)
                && files.find(path) != Found::Nothing;
            return is_own.then(|| PathWord::Moved(word.replacen(path, &self.new_path(path), 1)));
        }
        // In `$values/PATH`, the word starts after the `$`.
        let rooted = word
            .split_once('/')
            .into_iter()
            .flat_map(|(_, rest)| [word, rest])
            .filter(|rooted| rooted.contains('/'));
        let mut meant = path::resolve(path::folder(file), word)
            .into_iter()
            .chain(rooted.filter_map(|rooted| path::resolve("", rooted)));
        match meant.find(|path| files.find(path) != Found::Nothing) {
            Some(path)
                if sibling
                    .branch
                    .owner_of(&path)
                    .is_some_and(|(owner, _)| owner.id == *sibling.id()) =>
            {
                Some(PathWord::Moved(with_end_moved(
                    word,
                    &path,
                    &self.new_path(&path),
                )))
            }
            Some(_) if word.contains(['/', '.']) => Some(PathWord::Shared),
            _ => self.through_own_place(word).map(PathWord::Moved),
        }
    }

    /// A path that starts from elsewhere, or has a placeholder, shows by how an own place ends.
    fn through_own_place(&self, word: &str) -> Option<String> {
        let ends = word
            .match_indices('/')
            .map(|(slash, _)| slash)
            .chain([word.len()]);
        ends.cartesian_product(&self.sibling.paths.places)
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
                    with_end_moved(word, &old, &self.new_path(&old))
                })
            })
    }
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
