//! The names of branches, commits and blobs.

use crate::git::Oid;

/// Stricter than git, which takes `+main` for a forced push, `@` for HEAD and `heads/main` for
/// main.
pub fn is_branch_name(name: &str) -> bool {
    let is_ambiguous = name == "@"
        || ["+", "refs/", "heads/", "tags/", "remotes/"]
            .iter()
            .any(|start| name.starts_with(start));
    !is_ambiguous
        && !name.contains(crate::text::is_control)
        && git2::Branch::name_is_valid(name).unwrap_or(false)
}

pub fn short(commit: Oid) -> String {
    commit.to_string()[..7].to_owned()
}

/// A few hexadecimal digits that depend on all of `text`, and are the same in every release.
pub fn digest(text: &str) -> String {
    short(id_of(text.as_bytes()))
}

/// The id of a blob that holds `bytes`.
pub fn id_of(bytes: &[u8]) -> Oid {
    Oid::hash_object(git2::ObjectType::Blob, bytes).unwrap_or(Oid::ZERO_SHA1)
}
