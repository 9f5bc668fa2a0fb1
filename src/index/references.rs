//! Whether a text is a path, and to what.
//!
//! What an Application is known to read is its `argo::Input`s. This is for all other text, and
//! errs towards too many paths.

use super::{Index, PathRole, Unread};
use crate::yaml::Node;
use crate::{path, text};

/// A file that is too large to parse is still searched for paths, up to this size.
pub const MOST_SEARCHED_BYTES: usize = 256 << 20;

/// The paths that `written`, a scalar or a word of `file`, may mean: from the file's folder, and
/// from the repository's root.
pub fn meanings(file: &str, written: &str) -> impl Iterator<Item = String> {
    let written = bare_path(written);
    // From the root, a word without a slash is far more often a name than a path.
    let starts = [
        written.map(|_| path::folder(file)),
        written.filter(|path| path.contains('/')).map(|_| ""),
    ];
    let starts = starts.into_iter().flatten();
    starts.filter_map(move |start| path::resolve(start, written?))
}

/// The path in `key=PATH`, `$values/PATH` or `file://PATH`. Prose and other URLs have none.
fn bare_path(written: &str) -> Option<&str> {
    let written = written.rsplit('=').next()?.trim_start_matches("file://");
    let path = match written.strip_prefix('$') {
        Some(named) => &named[named.find('/')?..],
        None => written,
    };
    let is_path = !path.is_empty() && !path.contains(char::is_whitespace) && !path.contains("://");
    is_path.then_some(path)
}

/// Whether `written`, a scalar in an item of a list, may be a path. A bare word may only in some
/// places, since an app's name is also a label's value and a namespace.
///
/// `root` is the document in `file`. `above` leads to the list, and `inside` from its item to the
/// scalar.
pub fn may_be_path(
    written: &str,
    file: &str,
    root: &Node,
    above: &[&str],
    inside: &[&str],
) -> bool {
    if written.contains(['/', '.']) {
        return true;
    }
    if path::is_kustomization(file) {
        return PathRole::below(&[above, inside].concat()).is_some();
    }
    let lists_apps = root.get("kind").is_none() || above.contains(&"generators");
    lists_apps
        && matches!(
            inside,
            [] | ["name" | "app"] | [.., "path" | "dir" | "folder"]
        )
}

/// Every path that `file` may refer to: where a link leads, what a kustomization lists, and what
/// any word with a slash gives. Such a word may start in any folder above the file, or in one of
/// `starts`.
pub fn references(index: &Index, file: &str, starts: &[&str]) -> Result<Vec<String>, Unread> {
    if index.files.is_link(file) {
        let link = index.files.stored(file).ok().flatten();
        let link = link.ok_or(Unread::NotAtHand)?;
        let next = link
            .text()
            .and_then(|target| path::resolve(path::folder(file), target));
        return Ok(next
            .into_iter()
            .chain(index.files.real_path(file))
            .collect());
    }
    let text = index.try_text(file).or_else(|why| match why {
        Unread::TooLarge => index.read_up_to(file, MOST_SEARCHED_BYTES),
        _ => Err(why),
    })?;
    let starts = || path::folders_above(file).chain(starts.iter().copied());
    let mut found: Vec<_> = words(&text)
        .filter(|word| word.contains('/') || path::without_yaml(word).is_some())
        .flat_map(|word| starts().filter_map(move |start| path::resolve(start, word)))
        .collect();
    if path::is_kustomization(file) {
        found.extend(listed_in_kustomization(index, file));
    }
    Ok(found)
}

/// The words of `text` outside its comments, as far as they can be paths.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let code = text
        .lines()
        .map(|line| line.split(" #").next().unwrap_or(line))
        .filter(|line| !line.trim_start().starts_with('#'));
    let runs = code.flat_map(|line| {
        text::runs(line, |c| c.is_alphanumeric() || "-_./$".contains(c)).map(|run| &line[run])
    });
    // Of `file://../lib`, the run is `//../lib`.
    runs.filter_map(|run| bare_path(run.trim_start_matches("//")))
}

/// The paths that the kustomization `file` lists. If it does not parse, any word may be one.
pub fn listed_in_kustomization(index: &Index, file: &str) -> Vec<String> {
    let beside = |written: &str| meanings(file, written).next();
    let Some(document) = index.document(file) else {
        return words(&index.text(file)).filter_map(beside).collect();
    };
    let mut listed = Vec::new();
    for root in &document.roots {
        root.walk(&mut |keys, node| {
            listed.extend(PathRole::below(keys).and(node.text()).and_then(beside));
        });
    }
    listed
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::Files;

    #[test]
    fn a_path_is_found_in_each_way_of_writing_it() {
        for (written, meant) in [
            ("../b/c.yaml", &["b/c.yaml"][..]),
            ("b/c", &["a/b/c", "b/c"]),
            ("c", &["a/c"]),
            ("key=c.env", &["a/c.env"]),
            ("$values/b/c.yaml", &["b/c.yaml", "b/c.yaml"]),
            ("file://../b", &["b"]),
            ("https://example.com/b", &[]),
            ("read b/c first", &[]),
            ("$HOME", &[]),
        ] {
            let found: Vec<_> = meanings("a/file.yaml", written).collect();
            assert_eq!(found, meant, "{written}");
        }
    }

    #[test]
    fn a_file_refers_to_a_path_however_it_is_saved() {
        let large = format!("{}\nimport '../x/lib'", " ".repeat(crate::yaml::MAX_BYTES));
        for (file, text, refers) in [
            ("x/kustomization.yaml", "resources: [lib]", true),
            ("x/kustomization.yaml", "namespace: lib", false),
            ("x/kustomization.yaml", "resources: [lib", true),
            ("c/Chart.yaml", "repository: file://../x/lib", true),
            ("c/Chart.yaml", "# once in ../x/lib", false),
            ("c/main.jsonnet", &large, true),
        ] {
            let index = Index::new(Files::of_texts([(file, text)]));
            let found = references(&index, file, &[]).unwrap();
            assert_eq!(found.contains(&"x/lib".to_owned()), refers, "{file}");
        }
    }

    #[test]
    fn an_encrypted_file_is_not_taken_to_refer_to_nothing() {
        let index = Index::new(Files::of_texts([("main.jsonnet", "\0GITCRYPT\0")]));
        let found = references(&index, "main.jsonnet", &[]);
        assert_eq!(found, Err(Unread::NotText));
    }
}
