//! Which further branches may be an env's. Applications on such a branch follow it.

use super::clusters::Clusters;
use super::tree::Member;
use crate::index::Index;
use crate::layout::RevisionKind;
use crate::path;

pub struct BranchTree {
    pub name: String,
    pub index: Index,
}

impl BranchTree {
    /// Whether a branch is worth a look at all. `fix/dns` and `onboard/eu-1` are not.
    pub fn is_eligible(name: &str) -> bool {
        name != "HEAD" && (!name.contains('/') || RevisionKind::is_lasting_branch(name))
    }

    /// Whether a file in which it differs from `default` has its name as the revision. `known` are the
    /// clusters of that branch.
    pub(super) fn follows_itself(&self, default: &Self, known: &Clusters) -> bool {
        // A clone may have hundreds of working branches, and looking at one folder of each costs little.
        let may_have_own = RevisionKind::is_lasting_branch(&self.name)
            || known
                .members
                .first()
                .is_none_or(|first| self.has_more_beside(first, default));
        let changed = || {
            self.index
                .files
                .changed_since(&default.index.files)
                .unwrap_or_default()
        };
        may_have_own
            && changed()
                .iter()
                .any(|file| path::is_data(file) && self.is_followed_in(file))
    }

    fn has_more_beside(&self, member: &Member, default: &Self) -> bool {
        let folder = path::folder(&member.path);
        let [ours, theirs] =
            [self, default].map(|branch| branch.index.files.names(folder).unwrap_or_default());
        ours.is_empty() || ours.iter().any(|name| !theirs.contains(name))
    }

    /// The key is `targetRevision`, a git generator's `revision`, or one like them in a chart's values.
    fn is_followed_in(&self, file: &str) -> bool {
        let (document, mut is_followed) = (self.index.document_with(file, &[&self.name]), false);
        for root in document.iter().flat_map(|document| &document.roots) {
            root.walk(&mut |keys, node| {
                let revision = node
                    .text()
                    .map(|text| text.trim_start_matches("refs/heads/"));
                is_followed |= revision == Some(&self.name)
                    && keys
                        .last()
                        .is_some_and(|key| key.to_lowercase().ends_with("revision"));
            });
        }
        is_followed
    }
}
