//! Why an edit was not made.

use std::fmt;

/// Why an edit was not made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    WrittenElsewhere,
    AnchorInUse,
    RepeatsAnchor,
    OpenScalar,
    Unintended,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WrittenElsewhere => "it comes from an anchor elsewhere in the file",
            Self::AnchorInUse => "it defines an anchor that the rest of the file uses",
            Self::RepeatsAnchor => "it defines a YAML anchor",
            Self::OpenScalar => {
                "a line break after the file's last block scalar would change its value"
            }
            Self::Unintended => "the edit would not give what was meant",
        })
    }
}

impl Refusal {
    pub fn hint(self) -> &'static str {
        match self {
            Self::WrittenElsewhere => "change it there, by hand",
            Self::AnchorInUse | Self::RepeatsAnchor => {
                "move the anchor to an entry that stays, and run this again"
            }
            Self::OpenScalar => {
                "end the file with a line break, or that scalar's `|` with `-`, and run this again"
            }
            Self::Unintended => "make this change by hand",
        }
    }
}
