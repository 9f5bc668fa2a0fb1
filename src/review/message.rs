//! The commit message. Its body is Markdown, since it becomes the pull request's too.

use std::collections::HashMap;
use std::fmt::Write;

use super::TRAILER;
use super::markdown::{self, code_span};
use crate::finding::Severity;
use crate::fleet::Child;
use crate::git::Base;
use crate::impact::{Changes, Losses};
use crate::layout::ClusterId;
use crate::plan::Plan;
use crate::request::Invocation;
use crate::steps::Step;
use crate::{secret, text};

/// Lists longer than this are cut, to keep a batch's message readable and its pull request within a
/// forge's limit.
const MOST_ITEMS: usize = 100;
const CHILDREN: &str = "Children:";
const LOSSES: &str = "Children that go:";
const PROOF: &str = "What was proved:";
const CHECKLIST: &str = "To review before the merge:";

pub fn commit(
    subject: &str,
    plan: &Plan,
    children: &HashMap<ClusterId, Vec<Child>>,
    losses: &Losses,
    proof: Option<&String>,
    invocations: &[Invocation],
    sources: &[Base],
) -> String {
    let notes = plan.notes.iter().map(|note| secret::printable(note));
    let listed = plan
        .clusters
        .iter()
        .filter_map(|id| children.get(id).map(|children| (id, children)));
    let children: Vec<_> = match plan.clusters.len() {
        1 => listed
            .flat_map(|(_, children)| children)
            .map(|child| format!("- {}", code_span(child.label())))
            .collect(),
        _ => listed
            .map(|(id, children)| {
                format!(
                    "- {}: {}",
                    code_span(&id.name),
                    text::short_list(children.iter().map(|child| code_span(&child.app)), 6)
                )
            })
            .collect(),
    };
    let checklist = plan
        .review
        .iter()
        .map(secret::hide_in_finding)
        .map(|finding| {
            let places = text::short_list(
                finding.places().map(|place| code_span(&place.to_string())),
                3,
            );
            let checkbox = if finding.severity == Severity::Note {
                ""
            } else {
                "[ ] "
            };
            let flag = finding
                .fact
                .as_ref()
                .map(|name| format!(", fact {}", code_span(name)));
            format!(
                "- {checkbox}{} ({places}{})",
                inert(&finding.message),
                flag.unwrap_or_default()
            )
        });
    let lost = losses
        .items
        .iter()
        .map(|loss| format!("- {}: {}", code_span(&loss.name), loss.outcome));
    let doubts = losses
        .doubts
        .iter()
        .map(|doubt| format!("- This may not be all: {}", inert(doubt)));
    let paragraphs = [
        subject.trim().to_owned(),
        section("", notes.collect()),
        section(CHILDREN, children),
        section(LOSSES, lost.chain(doubts).collect()),
        section(
            PROOF,
            Vec::from_iter(proof.map(|proof| format!("- {}", inert(proof)))),
        ),
        section(CHECKLIST, checklist.collect()),
        invocations
            .iter()
            .map(|request| format!("{TRAILER}: {}", request.shown(&plan.secret_answers)))
            .chain(super::sources::trailers(plan, sources))
            .collect::<Vec<_>>()
            .join("\n"),
    ];
    paragraphs
        .into_iter()
        .filter(|paragraph| !paragraph.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
        + "\n"
}

fn section(heading: &str, mut lines: Vec<String>) -> String {
    if lines.len() > MOST_ITEMS {
        let more = lines.split_off(MOST_ITEMS).len();
        lines.push(format!("- and {more} more"));
    }
    if lines.is_empty() {
        String::new()
    } else {
        format!("{heading}\n{}", lines.join("\n"))
            .trim_start()
            .to_owned()
    }
}

/// A message quotes users' text in backticks. If that text has backticks itself, the whole becomes
/// one code span.
fn inert(message: &str) -> String {
    let outside_is_plain = message
        .split('`')
        .step_by(2)
        .all(|outside| !outside.contains(['@', '<', '[', '#', '!', '\n']));
    if outside_is_plain && message.matches('`').count().is_multiple_of(2) {
        secret::printable(message)
    } else {
        code_span(message)
    }
}

/// Whether the commit with `message` left copied values to review.
pub(super) fn has_open_review(message: &str) -> bool {
    message.lines().any(|line| line.starts_with("- [ ] `"))
}

pub struct PullRequestText {
    pub title: String,
    pub body: String,
}

/// It is made from the commit's `message`, which on a rerun is the only record of what is left to
/// review.
pub fn pull_request(
    message: &str,
    changes: &Changes,
    steps: &[Step],
    merge: &Step,
) -> PullRequestText {
    let title = message.lines().next().unwrap_or_default().to_owned();
    let is_ours = |paragraph: &&str| {
        [LOSSES, PROOF, CHECKLIST]
            .iter()
            .any(|heading| paragraph.starts_with(heading))
    };
    // Only list items are taken: a line that starts with `/` would be a command to GitLab.
    let lines = |paragraph: &str| {
        paragraph
            .lines()
            .enumerate()
            .filter(|(index, line)| *index == 0 || line.starts_with("- "))
            .map(|(_, line)| format!("{line}\n"))
            .collect::<String>()
    };
    let mut body: String = message
        .split("\n\n")
        .skip(1)
        .filter(is_ours)
        .map(|paragraph| lines(paragraph) + "\n")
        .collect();
    body += &markdown::summary(changes);
    for step in steps
        .iter()
        .map(|step| if step.id == merge.id { merge } else { step })
    {
        let _ = writeln!(body, "{}", inert(&step.title));
        if !step.commands.is_empty() {
            let commands = section(
                "",
                step.commands
                    .iter()
                    .map(|command| format!("    {command}"))
                    .collect(),
            );
            let _ = writeln!(body, "\n    {commands}");
        }
        body.push('\n');
    }
    PullRequestText {
        title,
        body: body.trim_end().to_owned() + "\n",
    }
}
