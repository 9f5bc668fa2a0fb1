//! Where one item of a list, pair of a map or document of a file is written.

use std::ops::Range;

use super::block;
use crate::yaml::Node;
use crate::yaml::scalar::Style;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// Whole lines, with the comments on them and inside them, unless it is in flow style.
    pub span: Range<usize>,
    /// Where its first node starts.
    pub(super) start: usize,
    pub(super) kind: Kind,
    style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Item,
    Pair,
    Document,
}

impl Member {
    /// The item or pair at `index` of `holder`. `None` if it shares a line with its holder's dash,
    /// or is written elsewhere.
    pub fn within(text: &str, holder: &Node, index: usize) -> Option<Self> {
        let (kind, nodes) = match holder.items().get(index) {
            Some(item) => (Kind::Item, item.span()),
            None => {
                let (_, key, value) = holder.pairs().nth(index)?;
                (Kind::Pair, key.span().start..value.span().end)
            }
        };
        let whole = holder.span();
        // A block list at its key's margin starts where its first item does, which may be a `{`.
        let starts_with_item = holder
            .items()
            .first()
            .is_some_and(|first| first.span().start <= whole.start);
        let is_flow = text[whole.clone()].starts_with(['[', '{']) && !starts_with_item;
        let style = if is_flow { Style::Flow } else { Style::Block };
        let member = (whole.start <= nodes.start && nodes.end <= whole.end)
            .then(|| Self::at(text, kind, nodes, style))?;
        (is_flow || block::has_own_lines(text, &member)).then_some(member)
    }

    pub fn of_document(text: &str, root: &Node) -> Self {
        Self::at(text, Kind::Document, root.span(), Style::Block)
    }

    /// `nodes` reaches from its first node to its last.
    pub(super) fn at(text: &str, kind: Kind, nodes: Range<usize>, style: Style) -> Self {
        Self {
            start: nodes.start,
            span: if style == Style::Flow {
                nodes
            } else {
                block::lines_of(text, kind, nodes)
            },
            kind,
            style,
        }
    }

    pub fn is_pair(&self) -> bool {
        self.kind == Kind::Pair
    }

    pub fn is_flow(&self) -> bool {
        self.style == Style::Flow
    }
}
