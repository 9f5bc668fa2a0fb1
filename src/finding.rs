//! Something to say about a line of a file.

use std::ops::Range;

use serde::Serialize;

use crate::{secret, text};

const LINES_ABOVE: usize = 5;
/// A longer line is not quoted, since each of its findings would hold a copy.
const LONGEST_LINE: usize = 4096;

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
            place,
            message: message.into(),
            expected: None,
            hint: None,
            related: Vec::new(),
            fix: None,
            token: None,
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
        let written = self
            .place
            .excerpt
            .as_ref()
            .map(|excerpt| &excerpt.line[excerpt.span.clone()]);
        let meant = written.filter(|written| written.trim_matches(['"', '\'']) == old);
        self.fix = meant.map(|written| written.replacen(old, new, 1));
        self
    }

    /// For a key that is a slip for `meant`, which its map lacks. Only a slip in case or in the
    /// separators has one right answer.
    pub fn misspelt(self, written: &str, meant: &str) -> Self {
        let finding = self
            .expected(meant)
            .hint(format!("did you mean `{meant}`?"));
        if text::spelt_plainly(written) == text::spelt_plainly(meant) {
            finding.fix(written, meant)
        } else {
            finding
        }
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

/// One line of source, and the part of it that is meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    pub line: String,
    pub span: Range<usize>,
    /// The few lines above it, which may say that it holds a secret.
    above: String,
}

impl Excerpt {
    /// Of a line that is too long, only a comment that silences rules is kept.
    fn in_place_of(line: &str) -> Self {
        let end = &line[line.floor_char_boundary(line.len() - LONGEST_LINE / 8)..];
        let comment = end
            .rsplit_once(SILENCER)
            .map(|(_, rules)| format!(" # {SILENCER}{rules}"));
        Self {
            line: format!(
                "(a line of {} bytes){}",
                line.len(),
                comment.unwrap_or_default()
            ),
            span: 0..0,
            above: String::new(),
        }
    }

    /// The line without its secrets, and what is meant in that.
    pub fn shown(&self) -> (String, Range<usize>) {
        let offset = self.above.len();
        let found = secret::find(&format!("{}{}", self.above, self.line));
        let secrets: Vec<_> = found
            .into_iter()
            .filter(|span| span.start >= offset)
            .map(|span| span.start - offset..span.end - offset)
            .collect();
        let shown_up_to = |end: usize| {
            let before = secrets
                .iter()
                .filter(|span| span.start < end)
                .map(|span| span.start..span.end.min(end));
            text::hide(&self.line[..end], before)
        };
        (
            shown_up_to(self.line.len()).into_owned(),
            shown_up_to(self.span.start).len()..shown_up_to(self.span.end).len(),
        )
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
    pub fn within(path: &str, source: &str, span: Range<usize>) -> Self {
        let start = source.floor_char_boundary(span.start);
        let line_start = text::line_start(source, start);
        let line = source[line_start..].lines().next().unwrap_or_default();
        let within_line =
            |offset: usize| line.floor_char_boundary(offset.saturating_sub(line_start));
        let above = source[..line_start]
            .rmatch_indices('\n')
            .nth(LINES_ABOVE)
            .map_or(0, |(newline, _)| newline + 1);
        let above = source.floor_char_boundary(above.max(line_start.saturating_sub(LONGEST_LINE)));
        let excerpt = if line.len() > LONGEST_LINE {
            Excerpt::in_place_of(line)
        } else {
            Excerpt {
                line: line.to_owned(),
                span: within_line(start)..within_line(span.end.max(start)),
                above: source[above..line_start].to_owned(),
            }
        };
        Self {
            line: 1 + memchr::memchr_iter(b'\n', &source.as_bytes()[..line_start]).count(),
            excerpt: Some(excerpt),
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
