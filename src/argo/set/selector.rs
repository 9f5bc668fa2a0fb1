//! Kubernetes' label selectors.

use crate::yaml::Node;

/// What an object has for a label.
#[derive(Clone, Copy)]
pub enum Label<'l> {
    Is(&'l str),
    Absent,
    NotKnown,
}

impl<'l> From<Option<&'l str>> for Label<'l> {
    fn from(value: Option<&'l str>) -> Self {
        value.map_or(Self::Absent, Self::Is)
    }
}

/// Whether no label that is known speaks against `selector`.
pub fn matches<'l>(selector: &Node, label: impl Fn(&str) -> Label<'l>) -> bool {
    let holds = |expression: &Node| {
        let value = match label(expression.text_at("key").unwrap_or_default()) {
            Label::Is(value) => Some(value),
            Label::Absent => None,
            Label::NotKnown => return true,
        };
        let mut listed = expression.items_at("values").iter();
        let is_listed = value.is_some() && listed.any(|item| item.text() == value);
        match expression.text_at("operator") {
            Some("In") => is_listed,
            Some("NotIn") => !is_listed,
            Some("Exists") => value.is_some(),
            Some("DoesNotExist") => value.is_none(),
            _ => false,
        }
    };
    let is_met = |(key, _, wanted): (&str, &Node, &Node)| match label(key) {
        Label::Is(value) => value == wanted.text().unwrap_or_default(),
        Label::Absent => false,
        Label::NotKnown => true,
    };
    let mut wanted = selector
        .get("matchLabels")
        .into_iter()
        .flat_map(Node::pairs);
    wanted.all(is_met) && selector.items_at("matchExpressions").iter().all(holds)
}

/// The first expression of `selector` that Kubernetes refuses, with the cause.
pub(super) fn refusal(selector: &Node) -> Option<(&Node, String)> {
    selector
        .items_at("matchExpressions")
        .iter()
        .find_map(|expression| {
            let operator = expression.text_at("operator").unwrap_or_default();
            let cause = match (operator, expression.items_at("values")) {
                ("In" | "NotIn", [_, ..]) | ("Exists" | "DoesNotExist", []) => return None,
                ("In" | "NotIn", []) => format!("`{operator}` needs values"),
                ("Exists" | "DoesNotExist", _) => format!("`{operator}` takes no values"),
                _ => format!("`{operator}` is none of In, NotIn, Exists and DoesNotExist"),
            };
            Some((expression, cause))
        })
}
