//! Which files lead to some others, in any number of steps. Only a file that has a fitting word is
//! parsed, so the cost follows the number of files that are found.

use foldhash::{HashSet, HashSetExt};
use rayon::prelude::*;

use crate::path;
use crate::source_text::SourceText;

/// Where a glob or a placeholder starts.
pub const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '$'];

/// The files of `start`, and those of `among` that lead to one of them or to a folder above it.
/// `leads_to` parses a file, and gives the paths that it refers to.
pub fn with_referrers<'f>(
    start: impl IntoIterator<Item = &'f str>,
    among: &'f [(String, SourceText)],
    leads_to: impl Fn(&str) -> Vec<String> + Sync,
) -> HashSet<&'f str> {
    let (mut files, mut places) = (HashSet::new(), HashSet::new());
    let mut newest: Vec<_> = start.into_iter().collect();
    while !newest.is_empty() {
        files.extend(&newest);
        let reached = newest
            .iter()
            .flat_map(|file| path::folders_above(file).chain([*file]));
        let endings = reached
            .filter(|place| places.insert(*place))
            .map(last_word)
            .collect();
        let leads_there = |(file, text): &&(String, SourceText)| {
            may_name_one_of(&endings, text)
                && !files.contains(file.as_str())
                && leads_to(file)
                    .iter()
                    .any(|place| places.contains(place.as_str()))
        };
        newest = among
            .par_iter()
            .filter(leads_there)
            .map(|(file, _)| file.as_str())
            .collect();
    }
    files
}

fn is_in_path(c: char) -> bool {
    c.is_ascii_alphanumeric() || !c.is_ascii() || matches!(c, '-' | '_' | '.' | '/')
}

/// Of `apps/web/` this is `web`, and of `apps/my app` it is `app`.
fn last_word(place: &str) -> &str {
    let name = path::file_name(place.trim_end_matches('/'));
    name.rsplit(|c| !is_in_path(c)).next().unwrap_or(name)
}

/// Whether a path in `text` may end in one of `endings`. `..` may mean any folder above the file, and
/// `apps/web-*` means `apps`.
fn may_name_one_of(endings: &HashSet<&str>, text: &str) -> bool {
    let may_end_there = |written: &str| {
        let name = path::file_name(written.trim_end_matches('/'));
        !written.is_empty() && (matches!(name, "." | "..") || endings.contains(name))
    };
    let mut start = 0;
    // Only ASCII ends a path, so the bytes will do, and are much faster than the characters.
    let is_end = |(_, byte): &(usize, u8)| !is_in_path(char::from(*byte));
    text.bytes()
        .chain([b'\n'])
        .enumerate()
        .filter(is_end)
        .any(|(end, byte)| {
            let written = &text[std::mem::replace(&mut start, end + 1)..end];
            !written.is_empty()
                && (may_end_there(written)
                    || (WILDCARDS.contains(&char::from(byte))
                        && may_end_there(path::folder(written))))
        })
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use itertools::Itertools;

    use super::*;

    #[test]
    fn a_chain_is_followed_back_and_no_other_file_is_parsed() {
        let among = [
            ("overlay/k.yaml", "base/web"),
            ("root.yaml", "overlay/"),
            ("glob.yaml", "base/w*"),
            ("base/web/up/k.yaml", ".."),
            ("alike.yaml", "other/web"),
            ("apart.yaml", "base/db"),
        ]
        .map(|(file, text)| (file.to_owned(), SourceText::from(text)));
        let parsed = Mutex::new(Vec::new());
        let leads_to = |file: &str| {
            parsed.lock().unwrap().push(file.to_owned());
            let (_, text) = among.iter().find(|(path, _)| path == file).unwrap();
            let place = match &**text {
                ".." => "base/web",
                "base/w*" => "base",
                plain => plain.trim_end_matches('/'),
            };
            vec![place.to_owned()]
        };
        let found = with_referrers(["base/web/app.yaml"], &among, leads_to);
        assert_eq!(
            found.into_iter().sorted().collect_vec(),
            [
                "base/web/app.yaml",
                "base/web/up/k.yaml",
                "glob.yaml",
                "overlay/k.yaml",
                "root.yaml"
            ]
        );
        assert!(!parsed.lock().unwrap().contains(&"apart.yaml".to_owned()));
    }
}
