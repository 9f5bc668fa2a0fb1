//! Kubernetes' label selectors.

use super::parameters::Parameters;
use crate::yaml::Node;

/// `labels` holds only strings.
pub fn matches(selector: &Node, labels: &Parameters) -> bool {
    let value_of = |key: &str| labels.get(key)?.as_str();
    let holds = |expression: &Node| {
        let value = expression.text_at("key").and_then(value_of);
        let is_listed = value.is_some()
            && expression
                .items_at("values")
                .iter()
                .any(|item| item.text() == value);
        match expression.text_at("operator") {
            Some("In") => is_listed,
            Some("NotIn") => !is_listed,
            Some("Exists") => value.is_some(),
            Some("DoesNotExist") => value.is_none(),
            _ => false,
        }
    };
    let mut wanted = selector
        .get("matchLabels")
        .into_iter()
        .flat_map(Node::pairs);
    wanted.all(|(key, _, value)| value_of(key) == Some(value.text().unwrap_or_default()))
        && selector.items_at("matchExpressions").iter().all(holds)
}
