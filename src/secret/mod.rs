//! The one place that decides what is a secret, and that hides it.
//!
//! `words` judges a key with its value. `tree` adds what the YAML around a value says, such as that
//! it is the data of a Secret, and `lines` reads text that is no YAML. `find` joins the two, and
//! `files` knows the files that are secret as a whole. All output passes through `mask`.

mod files;
mod find;
mod lines;
mod mask;
#[cfg(test)]
mod tests;
mod tree;
mod words;

pub use files::{SecretFiles, reason};
pub use find::{Secret, find, holds_secret, values_in};
pub use mask::{
    HIDDEN, Unmasked, hide, hide_in_finding, hide_in_message, hide_values, printable,
    printable_lines, shown_line,
};
pub use tree::{Verdict, Verdicts};
pub use words::{is_secret, is_secret_key};

/// How sure it is that a value is a secret. Each level is treated as the one before it, and more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    #[default]
    None,
    /// It may only name one, as `secret: grafana-admin` does. It is hidden where a line or a value
    /// is quoted, which costs little.
    Doubtful,
    /// It stands where secrets do, but may be encrypted or a placeholder. It is never compared with
    /// other clusters' values.
    Withheld,
    /// It is a secret in plain text. A copy lists it for review.
    Password,
}
