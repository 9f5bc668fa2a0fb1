//! Findings as annotated source, and as GitHub's workflow commands.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

use crate::finding::{Finding, Place, Severity};
use crate::secret::{self, printable};
use crate::text;

/// Further places are counted, not shown.
const MOST_PLACES: usize = 4;

fn shown_path(place: &Place) -> String {
    printable(&place.branch.as_ref().map_or_else(
        || place.path.clone(),
        |branch| format!("{branch}:{}", place.path),
    ))
}

fn element<'a>(place: &Place, kind: AnnotationKind, label: Option<String>) -> Element<'a> {
    let Some((source, span)) = secret::shown_line(place) else {
        return Origin::path(shown_path(place)).line(place.line).into();
    };
    let line = printable(source.trim_start_matches('\u{feff}'));
    let span = if line == source && !span.is_empty() {
        span
    } else {
        0..line.len()
    };
    Snippet::source(line)
        .line_start(place.line)
        .path(shown_path(place))
        .annotation(kind.span(span).label(label))
        .into()
}

pub fn annotated(findings: &[Finding]) -> String {
    let renderer = Renderer::styled();
    let render = |finding: &Finding| {
        let finding = &secret::hide_in_finding(finding);
        let level = match finding.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        // An item of the review list has only a guess, which its hint gives.
        let expected = match (&finding.expected, &finding.token) {
            (Some(value), None) => Some(format!("expected {}", printable(value))),
            _ => None,
        };
        // Without a line to put it under, it becomes a note.
        let unplaced = if finding.place.excerpt.is_none() {
            expected.clone()
        } else {
            None
        };
        let more = finding
            .related
            .len()
            .checked_sub(MOST_PLACES)
            .filter(|more| *more > 0)
            .map(|more| format!("and in {}", text::count(more, "more place")));
        let fixable = finding
            .fix
            .as_ref()
            .map(|_| "`check --fix` can mend this".to_owned());
        let notes = unplaced.into_iter().chain(more).chain(fixable);
        let group = Group::with_title(
            level
                .primary_title(printable(&finding.message))
                .id(finding.rule),
        )
        .element(element(&finding.place, AnnotationKind::Primary, expected))
        .elements(
            finding
                .related
                .iter()
                .take(MOST_PLACES)
                .map(|place| element(place, AnnotationKind::Context, None)),
        )
        .elements(notes.map(|note| Level::NOTE.message(note)))
        .elements(
            finding
                .hint
                .iter()
                .map(|hint| Level::HELP.with_name("hint").message(printable(hint))),
        );
        renderer.render(&[group]) + "\n\n"
    };
    findings.iter().map(render).collect()
}

pub fn github(findings: &[Finding]) -> String {
    let data = |text: &str| {
        secret::printable_lines(text)
            .replace('%', "%25")
            .replace('\n', "%0A")
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let command = |finding: &Finding| {
        let level = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        format!(
            "::{level} file={},line={},title={}::{}\n",
            property(&finding.place.path),
            finding.place.line,
            finding.rule,
            data(&in_full(finding))
        )
    };
    findings.iter().map(command).collect()
}

/// The message and all that goes with it, for a tool that shows the line itself.
pub fn in_full(finding: &Finding) -> String {
    let finding = secret::hide_in_finding(finding);
    let details = [
        Some(finding.message.clone()),
        finding
            .place
            .branch
            .as_ref()
            .map(|branch| format!("on {branch}")),
        finding
            .expected
            .as_ref()
            .map(|value| format!("expected {value}")),
        finding
            .related
            .first()
            .map(|place| format!("see also {}:{}", shown_path(place), place.line)),
        finding.hint.as_ref().map(|hint| format!("hint: {hint}")),
    ];
    details.into_iter().flatten().collect::<Vec<_>>().join("\n")
}
