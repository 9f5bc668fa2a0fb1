//! A marker that nobody has replaced.

use crate::finding::{Finding, Severity};
use crate::fleet::Branch;
use crate::names::MARKER;
use crate::rules::Rule;
use crate::rules::rule::Scope;
use crate::{impact, path, text};

pub static RULE: Rule = Rule {
    name: "unanswered",
    severity: Severity::Error,
    scopes: &[Scope::File(unanswered)],
    explanation: "`INCUBATE_TODO` stands where the sibling has [a claim](siblings.md#claims), such as its API \
        server. Some fields would accept it, so this rule is what keeps it from being merged.",
};

fn unanswered(branch: &Branch, file: &str) -> Option<Finding> {
    if !impact::may_be_deployed(file)
        || !(path::is_manifest(file) || branch.owners.of(file).is_some())
    {
        return None;
    }
    let text = branch
        .index
        .try_text(file)
        .ok()
        .filter(|text| text.contains(MARKER))?;
    let spans = text::find_whole(&text, MARKER).filter(|span| {
        let before = &text[text::line_start(&text, span.start)..span.start];
        !before.starts_with('#') && !before.contains(" #")
    });
    let mut places = spans.map(|span| branch.checkout.secret_files.place(file, &text, span));
    let finding = RULE
        .at(places.next()?, "this value has yet to be given")
        .related(places);
    Some(finding.hint("give it with `incubate add --amend`, or edit the file"))
}
