//! The two shares by which inference counts.

/// Whether `part` is at least half of `whole`.
pub fn is_half(part: usize, whole: usize) -> bool {
    2 * part >= whole
}

pub fn is_most(part: usize, whole: usize) -> bool {
    2 * part > whole
}
