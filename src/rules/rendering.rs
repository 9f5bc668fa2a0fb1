//! Real Helm renders the cluster, and children come out.

use super::Rule;
use crate::finding::{Finding, Place};
use crate::fleet::{AppOfApps, Rendering};
use crate::layout::Values;

pub const FAILED: Rule = Rule::error("render-failed");
pub const NO_CHILDREN: Rule = Rule::error("no-children");
pub const NO_CHILD: Rule = Rule::warning("entry-without-child");

pub fn check(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let Some(values) = &cluster.values else { return };
    let entries = || values.children().map_or_else(|| values.top(), |(key, _)| values.place(key));
    match &cluster.rendering {
        Rendering::Failed(said) => {
            let finding = FAILED.at(
                blamed(values, said).unwrap_or_else(entries),
                format!("Helm cannot render {}: {said}", cluster.id()),
            );
            found.push(finding.hint("Argo CD would show the same error on the parent"));
        }
        Rendering::Done(output) if !values.apps.is_empty() && !output.text.contains("argoproj.io/") => {
            let finding = NO_CHILDREN.at(entries(), "the chart renders no Application for these entries");
            found.push(
                finding
                    .expected("one child for each entry")
                    .hint("check which key and which switches the chart's templates read"),
            );
        }
        Rendering::Done(output)
            if cluster.children.len() < values.apps.len()
                && !output.text.contains("kind: ApplicationSet") =>
        {
            for entry in
                values.running().filter(|entry| cluster.children.iter().all(|child| child.app != entry.name))
            {
                let finding = NO_CHILD
                    .at(values.place(&entry.label), format!("the chart renders no child for {}", entry.name));
                found.push(finding.hint("it may need a key that the other entries have"));
            }
        }
        _ => {}
    }
}

/// The line that Helm's words point at: a schema error's JSON pointer, a `.Values` path, or an entry's name.
fn blamed(values: &Values, said: &str) -> Option<Place> {
    let root = values.document.root()?;
    let between =
        |open: &str, close: char| said.split_once(open).and_then(|(_, rest)| rest.split(close).next());
    let node = if let Some(pointer) = between("at '", '\'') {
        let unknown_key = between("additional properties '", '\'');
        root.nearest(pointer.split('/').skip(1).chain(unknown_key))
    } else if let Some(keys) = between(".Values.", '>') {
        root.nearest(keys.split('.'))
    } else {
        &values.running().find(|entry| said.split([' ', '"', '\'']).any(|word| word == entry.name))?.label
    };
    Some(values.place(node))
}
