//! The one error type: what went wrong, what to do about it, and the exit code.

use crate::finding::Finding;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault it is. The discriminant is the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Refused = 1,
    Usage = 2,
    System = 3,
    Interrupted = 130,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub fault: Fault,
    /// Scripts match on this, so it never changes.
    pub code: &'static str,
    pub message: String,
    /// What another program said. Unlike the message, it may have several lines.
    pub output: Option<Box<str>>,
    pub hints: Vec<String>,
    /// The lines at fault, where there are any.
    pub findings: Vec<Finding>,
    /// The message only repeats its one finding, for readers that get no findings.
    pub repeats_finding: bool,
}

impl Error {
    fn new(fault: Fault, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            fault,
            code,
            message: message.into(),
            output: None,
            hints: Vec::new(),
            findings: Vec::new(),
            repeats_finding: false,
        }
    }

    pub fn refused(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Fault::Refused, code, message)
    }

    pub fn usage(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Fault::Usage, code, message)
    }

    pub fn system(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Fault::System, code, message)
    }

    /// A refusal that one finding explains in full.
    pub fn of_finding(finding: Finding) -> Self {
        let error = Self::refused(
            finding.rule,
            format!("{}: {}", finding.place, finding.message),
        );
        Self {
            repeats_finding: true,
            ..error.findings([finding])
        }
    }

    /// The user wants the question before this one. The wizard takes it up.
    pub fn went_back() -> Self {
        Self {
            code: Self::WENT_BACK,
            ..Self::interrupted()
        }
    }

    pub fn is_going_back(&self) -> bool {
        self.code == Self::WENT_BACK
    }

    const WENT_BACK: &str = "went-back";

    pub fn interrupted() -> Self {
        Self::new(Fault::Interrupted, "interrupted", "cancelled")
    }

    /// `action` completes "cannot …".
    pub fn io(action: impl std::fmt::Display, cause: &std::io::Error) -> Self {
        Self::system("io", format!("cannot {action}: {cause}"))
    }

    pub fn output(mut self, said: String) -> Self {
        self.output = Some(said.into());
        self
    }

    /// The message with the output, for a reader that takes one text.
    pub fn whole_message(&self) -> String {
        match &self.output {
            Some(said) => format!("{}: {said}", self.message),
            None => self.message.clone(),
        }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        self.hints([hint.into()])
    }

    pub fn hints(mut self, hints: impl IntoIterator<Item = String>) -> Self {
        self.hints.extend(hints);
        self
    }

    pub fn findings(mut self, findings: impl IntoIterator<Item = Finding>) -> Self {
        self.findings.extend(findings);
        self
    }
}
