//! The one place that decides what is a secret, and that hides it.
//!
//! `words` judges a key with its value. `tree` adds what the YAML around a value says, such as that
//! it is the data of a Secret, and `lines` reads text that is no YAML. `find` joins the two, and
//! `files` knows the files that are secret as a whole. All output passes through `mask`.

mod files;
mod find;
mod lines;
mod mask;
mod secrecy;
#[cfg(test)]
mod tests;
mod tree;
mod words;

pub use mask::shown_scalar;

pub use find::{scalar_has_secret, secrets_in_scalar};

pub use secrecy::Secrecy;

pub use files::{SecretFiles, reason};
pub use find::{Secret, find, holds_secret, values_in};
pub use mask::{
    HIDDEN, Unmasked, hide, hide_in_finding, hide_in_message, hide_values, printable,
    printable_lines, shown_line,
};
pub use tree::{Verdict, Verdicts};
pub use words::{is_secret, is_secret_key};
