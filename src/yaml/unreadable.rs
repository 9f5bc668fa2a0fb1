//! Why a file could not be parsed.

use crate::finding::{Finding, Place, Severity};

/// The largest file that is parsed.
pub const MAX_BYTES: usize = 4 << 20;

/// Why a file could not be parsed.
#[derive(Clone, Debug)]
pub struct Unreadable {
    pub place: Box<Place>,
    pub cause: String,
    pub past_limit: bool,
}

impl Unreadable {
    pub fn check_size(path: &str, bytes: usize) -> Result<(), Self> {
        if bytes <= MAX_BYTES {
            return Ok(());
        }
        let cause = format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20);
        Err(Self {
            place: Box::new(Place::file(path)),
            cause,
            past_limit: true,
        })
    }

    pub fn into_finding(self, rule: &'static str) -> Finding {
        Finding::new(
            rule,
            Severity::Error,
            *self.place,
            format!("the file cannot be read: {}", self.cause),
        )
    }
}

impl From<Unreadable> for crate::error::Error {
    fn from(fault: Unreadable) -> Self {
        Self::refused(
            "invalid-yaml",
            format!("{} cannot be read: {}", fault.place, fault.cause),
        )
        .hint("mend that file, and run this again")
    }
}
