//! How far a result can be relied on.

/// How far a result can be relied on. The weaker of two is the lesser.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// It is read as it is written, although a kustomization may patch it. No rule judges it.
    Tentative,
    /// It rests on a guess, so a fault in it is a warning.
    Assumed,
    #[default]
    Known,
}
