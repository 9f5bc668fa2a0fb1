//! Something to say about a line of a file.

use std::ops::Range;

use serde::Serialize;

use crate::source_text::SourceText;

/// In a comment, it is followed by the rules that are silenced on that line.
pub const SILENCER: &str = "incubate: ignore";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl Severity {
    pub fn word(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    /// It is an error in `check --since`, where a change is known to have caused it.
    #[serde(skip)]
    pub is_error_if_new: bool,
    #[serde(flatten)]
    pub place: Place,
    /// Holds no line number, so that a finding is still the same one after lines have moved.
    pub message: String,
    pub expected: Option<String>,
    pub hint: Option<String>,
    pub related: Vec<Place>,
    /// What `check --fix` writes in place of the span that `place` points at.
    #[serde(rename = "fixable", serialize_with = "is_some")]
    pub fix: Option<String>,
    /// Copied text that `--replace` can change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    /// The name by which `--set` answers it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fact: Option<String>,
    #[serde(skip)]
    pub suggestion: Option<Box<Suggestion>>,
}

fn is_some<S: serde::Serializer>(fix: &Option<String>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bool(fix.is_some())
}

/// What there is to say about a copied value.
#[derive(Clone, Debug)]
pub struct Suggestion {
    pub answer: Answer,
    /// What other clusters have in its place.
    pub others: Vec<String>,
    /// It is set for a value that two clusters cannot both have.
    pub claim: Option<ClaimKind>,
    /// The names that it may go by, the best first.
    pub names: Vec<String>,
    /// The other ways in which it is written.
    pub spellings: Vec<Spelling>,
    /// Its places, as far as `--value` can set them.
    pub slots: Vec<ValueSlot>,
}

impl Suggestion {
    /// The same, for an answer that goes by the places, whatever text they have.
    pub fn by_place(&self) -> Self {
        Self {
            answer: Answer::Values(self.slots.clone()),
            ..self.clone()
        }
    }
}

/// Another way to write a value such as `cedar.example.com`.
#[derive(Clone, Copy, Debug)]
pub enum Spelling {
    /// As in the name of a certificate: `cedar-example-com`.
    Hyphens,
    Underscores,
    /// As in a regular expression: `cedar\.example\.com`.
    EscapedDots,
    Capitals,
}

impl Spelling {
    pub const ALL: [Self; 4] = [
        Self::Hyphens,
        Self::Underscores,
        Self::EscapedDots,
        Self::Capitals,
    ];

    pub fn of(self, value: &str) -> String {
        match self {
            Self::Hyphens => value.replace('.', "-"),
            Self::Underscores => value.replace(['.', '-'], "_"),
            Self::EscapedDots => value.replace('.', "\\."),
            Self::Capitals => value.to_uppercase(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClaimKind {
    /// Only the user can tell the new value.
    Open,
    /// The new cluster's name will do.
    Derivable,
    /// A marker stands in its place already.
    Marked,
}

/// What changes a copied value, and nothing else.
#[derive(Clone, Debug)]
pub enum Answer {
    /// `--replace`, with this old text.
    Replace(String),
    /// `--value`, once for each place.
    Values(Vec<ValueSlot>),
    ByHand,
}

/// `--value` takes a whole scalar, of which only the part between `before` and `after` is to change.
#[derive(Clone, Debug)]
pub struct ValueSlot {
    /// `FILE:KEY`.
    pub place: String,
    pub before: String,
    pub after: String,
}

impl ValueSlot {
    pub fn filled(&self, new: &str) -> String {
        format!("{}{new}{}", self.before, self.after)
    }
}

impl Finding {
    pub fn new(
        rule: &'static str,
        severity: Severity,
        place: Place,
        message: impl Into<String>,
    ) -> Self {
        Self {
            rule,
            severity,
            is_error_if_new: false,
            place,
            message: message.into(),
            expected: None,
            hint: None,
            related: Vec::new(),
            fix: None,
            token: None,
            fact: None,
            suggestion: None,
        }
    }

    pub fn expected(mut self, value: impl Into<String>) -> Self {
        self.expected = Some(value.into());
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Says that `new` in place of `old` is the one right answer. It counts only if the finding
    /// points at just that text, which a guess at a rendered value's origin may not.
    pub fn fix(mut self, old: &str, new: &str) -> Self {
        let written = self.place.excerpt.as_ref().map(Excerpt::meant);
        let meant = written.filter(|written| written.trim_matches(['"', '\'']) == old);
        self.fix = meant.map(|written| written.replacen(old, new, 1));
        self
    }

    pub fn suggest(mut self, suggestion: Suggestion) -> Self {
        self.suggestion = Some(Box::new(suggestion));
        self
    }

    pub fn related(mut self, places: impl IntoIterator<Item = Place>) -> Self {
        self.related.extend(places);
        self
    }

    /// For a fault that rests on a guess, or that a fleet can work in spite of.
    pub fn at_most_warning(mut self) -> Self {
        self.severity = self.severity.max(Severity::Warning);
        self
    }

    /// Its own place, and then the related ones.
    pub fn places(&self) -> impl Iterator<Item = &Place> + Clone {
        std::iter::once(&self.place).chain(&self.related)
    }

    pub fn is_claim(&self) -> bool {
        self.suggestion
            .as_ref()
            .is_some_and(|suggestion| suggestion.claim.is_some())
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Place {
    pub path: String,
    pub line: usize,
    /// The env branch that holds the file, where more than one is read.
    pub branch: Option<String>,
    #[serde(skip)]
    pub excerpt: Option<Excerpt>,
}

/// A part of one line of a file. `secret::shown_line` gives it as it may be shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    source: SourceText,
    line: Range<usize>,
    span: Range<usize>,
}

impl Excerpt {
    pub fn source(&self) -> &SourceText {
        &self.source
    }

    pub fn line(&self) -> &str {
        &self.source[self.line_span()]
    }

    /// Where its line is in the file.
    pub fn line_span(&self) -> Range<usize> {
        self.line.clone()
    }

    /// The text that it points at.
    pub fn meant(&self) -> &str {
        &self.source[self.span()]
    }

    /// Where that text is in the file.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }
}

impl Place {
    /// A file as a whole.
    pub fn file(path: &str) -> Self {
        Self {
            path: path.to_owned(),
            line: 1,
            branch: None,
            excerpt: None,
        }
    }

    /// The bytes `span` of `source`, cut to the line on which they start.
    pub fn within(path: &str, source: impl Into<SourceText>, span: Range<usize>) -> Self {
        let source = source.into();
        let (number, line) = source.line_at(span.start);
        let on_line =
            |offset: usize| source.floor_char_boundary(offset.clamp(line.start, line.end));
        let span = on_line(span.start)..on_line(span.end.max(span.start));
        Self {
            line: number,
            excerpt: Some(Excerpt { source, line, span }),
            ..Self::file(path)
        }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.path, self.line)
    }
}

/// Takes the branch's name off the places that are on `branch`, where that goes without saying.
pub fn on_one_branch(findings: &mut [Finding], branch: Option<&str>) {
    for finding in findings {
        for place in finding.related.iter_mut().chain([&mut finding.place]) {
            place.branch.take_if(|name| Some(name.as_str()) == branch);
        }
    }
}
