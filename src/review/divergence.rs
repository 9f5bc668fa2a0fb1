//! How a review branch and its base have gone apart.

use crate::files::Files;
use crate::git::Oid;

/// How a review branch and its base have gone apart.
pub(super) struct Divergence {
    pub(super) tip: Oid,
    pub(super) files: Files,
    pub(super) fork: Option<Oid>,
    /// The base's commits since the fork.
    pub(super) on_base: Vec<Oid>,
    /// Whether one of those records all the answers of the branch, as a squash merge does.
    pub(super) is_recorded_on_base: bool,
}
