//! What a `targetRevision` is, going by its spelling.

use super::words::{WORDS, is_lasting_branch};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RevisionKind {
    /// `HEAD`, a tag, a commit, a version or a placeholder.
    Pin,
    /// Such as `release-2`, which may be a tag or a branch.
    Unclear,
    /// Such as `fix/dns` or `try-it`. Unless it is an env's, it goes away once it is merged.
    Branch,
}

impl RevisionKind {
    pub fn of(revision: &str) -> Self {
        let name = revision.trim_start_matches("refs/heads/");
        let has_digit = name.contains(|c: char| c.is_ascii_digit());
        if ["", "HEAD", "*"].contains(&name) || name.starts_with("refs/") || name.contains("{{") {
            Self::Pin
        } else if name.contains('/') || !has_digit {
            Self::Branch
        } else if name.contains('.')
            || name.bytes().all(|byte| byte.is_ascii_hexdigit())
            || !name
                .trim_start_matches('v')
                .starts_with(char::is_alphabetic)
        {
            Self::Pin
        } else {
            Self::Unclear
        }
    }

    /// Whether `revision` is named like a branch that a team keeps, such as `release` or `env/prod`.
    /// A name of several words, such as `fix-dns`, counts only if one of them is a stage.
    pub fn is_lasting_branch(revision: &str) -> bool {
        let is_one_word = revision.chars().all(char::is_alphabetic);
        let is_lasting = if revision.contains('/') {
            is_lasting_branch(revision)
        } else {
            is_one_word || WORDS.stages.part_of(revision).is_some()
        };
        is_lasting && Self::of(revision) != Self::Pin
    }
}

#[cfg(test)]
mod tests {
    use super::RevisionKind::{self, Branch, Pin, Unclear};

    #[test]
    fn pins_are_told_from_branches() {
        for (revision, kind) in [
            ("HEAD", Pin),
            ("refs/tags/stable", Pin),
            ("v2", Pin),
            ("chart-1.2.0", Pin),
            ("f00d3a1", Pin),
            ("{{ .revision }}", Pin),
            ("release-2", Unclear),
            ("try-it", Branch),
            ("refs/heads/fix/dns-2", Branch),
        ] {
            assert_eq!(RevisionKind::of(revision), kind, "{revision}");
        }
    }
}
