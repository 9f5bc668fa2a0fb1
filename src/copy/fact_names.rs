//! The names that an item of the review list may go by, which come from the key that holds it.

use std::ops::Range;

use itertools::Itertools;

use super::copied_text::CopiedText;
use super::written_file::WrittenFile;
use crate::compare::leaves::Leaf;
use crate::{path, text};

/// The shortest first: `clientId`, `grafana.clientId`, `auth.clientId`, `grafana.auth.clientId`. `otherwise`
/// is the name of a value that has no key.
pub(super) fn of(
    copies: &[CopiedText<'_>],
    file: &str,
    leaf: Option<&Leaf>,
    otherwise: &str,
) -> Vec<String> {
    let label = leaf
        .map(|leaf| plain(leaf.label()))
        .filter(|label| !label.is_empty());
    let label = label.as_deref().unwrap_or(otherwise);
    let keys = leaf
        .into_iter()
        .flat_map(|leaf| leaf.key().rsplit('.'))
        .map(plain);
    let is_telling =
        |key: &String| key.contains(char::is_alphabetic) && !label.contains(key) && !is_vague(key);
    let inner = keys
        .into_iter()
        .find(is_telling)
        .map(|above| format!("{above}.{label}"));
    let short = inner
        .as_deref()
        .filter(|_| is_vague(label))
        .unwrap_or(label);
    let app = plain(&app_of(copies, file));
    let with_app = |name: &str| format!("{app}.{name}");
    let names = [short.to_owned(), with_app(short)].into_iter();
    names
        .chain(
            inner
                .iter()
                .flat_map(|inner| [inner.clone(), with_app(inner)]),
        )
        .unique()
        .collect()
}

/// The same for the end of a host, which its key would misname. Only what follows the cluster's own name is
/// plainly `domain`: the end of `db1.x7k2.example.net` may be a provider's, and is `dbHost.domain`.
pub(super) fn of_domain(
    copies: &[CopiedText<'_>],
    file: &WrittenFile<'_>,
    span: &Range<usize>,
) -> Vec<String> {
    let follows_name = |copy: &CopiedText<'_>| {
        file.text[..span.start].ends_with(&format!("{}.", copy.name_map.target.id.name))
    };
    match file
        .leaf_at(span)
        .filter(|_| !copies.first().is_some_and(follows_name))
    {
        Some(leaf) => of(copies, file.path, Some(leaf), "host")
            .iter()
            .map(|name| format!("{name}.domain"))
            .collect(),
        None => of(copies, file.path, None, "domain"),
    }
}

/// Whether a key says nothing without the one above it.
fn is_vague(key: &str) -> bool {
    [
        "value", "values", "name", "key", "id", "spec", "data", "patch",
    ]
    .contains(&key)
}

/// The end of `key`, in characters that a shell leaves alone: `inbound-cidrs` for `example.com/inbound-cidrs`.
fn plain(key: &str) -> String {
    let end = key.rsplit('/').next().unwrap_or(key);
    let words = text::runs(end, |c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    words
        .map(|word| &end[word])
        .join("-")
        .trim_matches(['-', '.'])
        .to_owned()
}

/// The app that `file` is for, or else its own name.
fn app_of(copies: &[CopiedText<'_>], file: &str) -> String {
    let of_copy = copies
        .iter()
        .find(|copy| copy.path == file)
        .and_then(|copy| {
            let footprint = copy.name_map.sibling.footprint();
            let own = footprint
                .files
                .iter()
                .find(|own| own.path == copy.mapped_path.path);
            own.and_then(|own| own.app.clone()).or_else(|| {
                let stem = path::stem(file).replace(&copy.name_map.target.id.name, "");
                Some(stem).filter(|stem| stem.contains(char::is_alphabetic))
            })
        });
    of_copy.unwrap_or_else(|| path::file_name(path::folder(file)).to_owned())
}
