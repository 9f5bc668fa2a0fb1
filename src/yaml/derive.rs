//! Nodes that are made from others, and not parsed. What is kept of a node keeps its position.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::{Node, Value};

impl Node {
    /// A node that is written nowhere.
    pub fn from_json(json: &Json) -> Self {
        let string = |text: &str| Value::Scalar {
            text: text.into(),
            bare: false,
        };
        let nowhere = |value| Self {
            start: 0,
            end: 0,
            value,
        };
        nowhere(match json {
            Json::String(text) => string(text),
            Json::Array(items) => Value::List(items.iter().map(Self::from_json).collect()),
            Json::Object(pairs) => {
                let pairs = pairs.iter().map(|(key, value)| {
                    (
                        key.as_str().into(),
                        (nowhere(string(key)), Self::from_json(value)),
                    )
                });
                Value::Map(Arc::new(pairs.collect()))
            }
            other => Value::Scalar {
                text: other.to_string().into(),
                bare: true,
            },
        })
    }

    /// With each string, keys included, for which `replace` gives another.
    pub fn with_strings(&self, replace: &mut impl FnMut(&str) -> Option<String>) -> Self {
        let value = match &self.value {
            Value::Scalar { text, .. } => match replace(text) {
                Some(text) => Value::Scalar {
                    text: text.into(),
                    bare: false,
                },
                None => self.value.clone(),
            },
            Value::List(items) => Value::List(
                items
                    .iter()
                    .map(|item| item.with_strings(replace))
                    .collect(),
            ),
            Value::Map(map) => {
                let pairs = map.values().map(|(key, value)| {
                    let (key, value) = (key.with_strings(replace), value.with_strings(replace));
                    (key.text().unwrap_or_default().into(), (key, value))
                });
                Value::Map(Arc::new(pairs.collect()))
            }
        };
        Self { value, ..*self }
    }

    /// With a JSON merge patch applied: maps are merged, null deletes, and all else replaces.
    pub fn patched(&self, patch: &Self) -> Self {
        let Value::Map(changes) = &patch.value else {
            return patch.clone();
        };
        let (mut map, position) = match &self.value {
            Value::Map(map) => (IndexMap::clone(map), self),
            _ => (IndexMap::default(), patch),
        };
        for (name, (key, change)) in changes.iter() {
            if change.is_null() {
                map.shift_remove(name);
            } else if let Some((_, value)) = map.get_mut(name) {
                *value = value.patched(change);
            } else {
                map.insert(name.clone(), (key.clone(), change.clone()));
            }
        }
        Self {
            value: Value::Map(Arc::new(map)),
            ..*position
        }
    }
}
