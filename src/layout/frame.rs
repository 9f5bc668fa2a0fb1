//! The start of a cluster's first values file of a kind, taken from one of the other kind.

use super::ClusterId;
use super::values::{CLUSTER_SPEC, TEAM_SPEC, Values};
use crate::error::Result;
use crate::fleet::Cluster;
use crate::settings::Form;
use crate::text;
use crate::yaml::{Document, collection};

/// It has no entries: with the other kind's entries, two parents would own the same children.
pub fn frame(sibling: Cluster<'_>, theirs: &Values, id: &ClusterId) -> Result<Values> {
    let (layout, source) = (sibling.layout(), &theirs.document.text);
    let newline = text::newline_of(source);
    let sections = || {
        theirs
            .document
            .root()
            .into_iter()
            .flat_map(|root| root.pairs())
            .filter(|(key, ..)| [CLUSTER_SPEC, TEAM_SPEC].contains(key))
    };
    let as_written = sections().map(|(_, key, _)| {
        source[collection::block_at(source, text::line_start(source, key.span().start))].trim_end().to_owned()
    });
    let resolved = sections().map(|(key, _, value)| format!("{key}: {}", value.to_flow()));
    let document = |sections: Vec<String>| {
        let heading = format!("# The {} of {}.", id.kind, sibling.id().name);
        let children =
            format!("{}: {}", layout.children_key, if layout.form == Form::List { "[]" } else { "{}" });
        Document::parse(
            &theirs.document.path,
            format!(
                "{heading}{newline}{}{newline}",
                [sections, vec![children]].concat().join(&newline.repeat(2))
            ),
        )
    };
    // The sections may lean on anchors that are left behind, or share a line with the entries.
    let stands_alone = |document: &Document| {
        document.repeated_keys.is_empty()
            && document.root().is_some_and(|root| root.pairs().count() == sections().count() + 1)
    };
    let written = document(as_written.collect()).ok().filter(stands_alone);
    Ok(Values::new(written.map_or_else(|| document(resolved.collect()), Ok)?, layout, sibling.chart()))
}
