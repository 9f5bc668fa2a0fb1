//! A fix is offered only if it changes the one value that its finding is about, and nothing else.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;

use crate::files::Files;
use crate::finding::Finding;
use crate::yaml::{Document, Node, ScalarId};

/// `files` is the tree that `--fix` would edit.
pub fn keep_safe_fixes(findings: &mut [Finding], files: &Files) {
    // Readers differ in whether they count a byte-order mark, so each text is parsed as it was read.
    let by_text = findings
        .iter_mut()
        .filter(|finding| finding.fix.is_some() && finding.place.branch.is_none())
        .filter_map(|finding| Some((finding.place.excerpt.clone()?, finding)))
        .into_group_map_by(|(excerpt, finding)| {
            (finding.place.path.clone(), excerpt.source().len())
        });
    for ((path, _), findings) in by_text {
        let is_editable = files.first_link(&path).is_none()
            && matches!(files.read(&path), Ok(Some(bytes)) if str::from_utf8(&bytes).is_ok());
        // A chart's template is no YAML, and has neither aliases nor block scalars of its own.
        let document = Document::parse(&path, findings[0].0.source()).ok();
        let scalars = document.as_ref().map(Scalars::of);
        for (excerpt, finding) in findings {
            let is_alone = scalars
                .as_ref()
                .is_none_or(|scalars| scalars.changes_only_itself(&excerpt.span()));
            finding.fix.take_if(|_| !is_editable || !is_alone);
        }
    }
}

/// The keys and values of a file.
struct Scalars<'d> {
    text: &'d str,
    in_order: Vec<&'d Node>,
    /// In how many places each stands, once aliases and merge keys are written out.
    uses: HashMap<Option<ScalarId>, usize>,
}

impl<'d> Scalars<'d> {
    fn of(document: &'d Document) -> Self {
        let mut in_order = Vec::new();
        for root in &document.roots {
            root.walk(&mut |_, node| {
                in_order.extend(node.pairs().map(|(_, key, _)| key));
                in_order.extend(node.text().map(|_| node));
            });
        }
        in_order.sort_by_key(|scalar| scalar.span().start);
        Self {
            text: &document.text,
            uses: in_order.iter().counts_by(|scalar| scalar.scalar_id()),
            in_order,
        }
    }

    /// Whether `span` is a whole scalar that no alias shares, or only blanks.
    fn changes_only_itself(&self, span: &Range<usize>) -> bool {
        let Some(written) = self.text.get(span.clone()) else {
            return false;
        };
        let is_blank = written.trim().is_empty();
        let after = self
            .in_order
            .partition_point(|scalar| scalar.span().start <= span.start);
        match self.in_order[..after].last() {
            Some(scalar) if span.start < scalar.span().end => {
                // A tag, as in `!!float 1.10`, decides the type whatever the quotes say.
                let before = self.text[..scalar.span().start]
                    .split_whitespace()
                    .next_back();
                !before.is_some_and(|word| word.starts_with('!'))
                    && self.uses[&scalar.scalar_id()] == 1
                    && (is_blank || scalar.text() == Some(written.trim_matches(['"', '\''])))
            }
            _ => is_blank,
        }
    }
}
