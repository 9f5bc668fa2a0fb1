//! The tree of a parsed document. Aliases and merge keys are already resolved in it.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::scalar::{self, Style, Type};

#[derive(Clone, Debug)]
pub struct Node {
    pub(super) start: u32,
    pub(super) end: u32,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// `bare` is a scalar without quotes or tag, whose type depends on its spelling.
    Scalar {
        text: Arc<str>,
        bare: bool,
    },
    List(Arc<[Node]>),
    /// Each key's text, to its node and its value.
    Map(Arc<Pairs>),
}

pub(super) type Pairs = IndexMap<Arc<str>, (Node, Node), foldhash::fast::RandomState>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScalarId(usize);

impl Node {
    /// Where it is written; for an alias, where the alias is.
    pub fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The same for a scalar and for each alias of it, as long as their tree lives.
    pub fn scalar_id(&self) -> Option<ScalarId> {
        match &self.value {
            Value::Scalar { text, .. } => Some(ScalarId(text.as_ptr().addr())),
            _ => None,
        }
    }

    /// The type that Helm gives a scalar.
    pub fn scalar_type(&self) -> Option<Type> {
        match &self.value {
            Value::Scalar { text, bare: true } => Some(scalar::resolve(text)),
            Value::Scalar { .. } => Some(Type::String),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.value, Value::Scalar { text, bare: true } if scalar::is_null(text))
    }

    /// Whether it is a scalar without quotes.
    pub fn is_bare(&self) -> bool {
        matches!(self.value, Value::Scalar { bare: true, .. })
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    /// A scalar as it was written, whatever its type; `None` for null.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar { text, .. } if !self.is_null() => Some(text),
            _ => None,
        }
    }

    pub fn boolean(&self) -> Option<bool> {
        match self.scalar_type()? {
            Type::Boolean(value) => Some(value),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// A map's keys as text, as nodes, and their values.
    pub fn pairs(&self) -> impl Iterator<Item = (&str, &Node, &Node)> {
        let map = match &self.value {
            Value::Map(map) => Some(map.iter()),
            _ => None,
        };
        map.into_iter()
            .flatten()
            .map(|(name, (key, value))| (&**name, key, value))
    }

    /// The key's own node, and its value.
    pub fn pair(&self, key: &str) -> Option<&(Node, Node)> {
        match &self.value {
            Value::Map(map) => map.get(key),
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.pair(key).map(|(_, value)| value)
    }

    /// Like `pair`, along keys joined by dots.
    pub fn pair_at(&self, keys: &str) -> Option<&(Node, Node)> {
        match keys.rsplit_once('.') {
            Some((outer, last)) => self.at(outer)?.pair(last),
            None => self.pair(keys),
        }
    }

    pub fn at(&self, keys: &str) -> Option<&Node> {
        keys.split('.').try_fold(self, Node::get)
    }

    pub fn text_at(&self, keys: &str) -> Option<&str> {
        self.at(keys)?.text()
    }

    /// What says what the value at `key` is: that key or, in `{name: TOKEN, value: …}`, the name.
    pub fn label_of<'n>(&'n self, key: &'n str) -> &'n str {
        if key == "value" {
            self.text_at("name").unwrap_or(key)
        } else {
            key
        }
    }

    /// Where the value at `key` goes, if this is a JSON patch's `{op: …, path: …, value: …}`.
    pub fn patched_path(&self, key: &str) -> Option<&str> {
        (key == "value" && self.get("op").is_some()).then(|| self.text_at("path"))?
    }

    pub fn items_at(&self, keys: &str) -> &[Node] {
        self.at(keys).map_or(&[], Node::items)
    }

    /// The scalars of the list at `keys`.
    pub fn texts_at(&self, keys: &str) -> Vec<String> {
        self.items_at(keys)
            .iter()
            .filter_map(Self::text)
            .map(str::to_owned)
            .collect()
    }

    pub fn is_true_at(&self, keys: &str) -> bool {
        self.at(keys).and_then(Self::boolean) == Some(true)
    }

    /// Whether it is what Go leaves out of JSON: null, false, or empty text, list or map.
    pub fn is_empty(&self) -> bool {
        self.text()
            .is_none_or(|text| text.is_empty() || self.boolean() == Some(false))
            && self.items().is_empty()
            && self.pairs().next().is_none()
    }

    /// The node to point at for a path of keys and indexes: its key, or the deepest part that
    /// exists.
    pub fn nearest<S: AsRef<str>>(&self, path: impl IntoIterator<Item = S>) -> &Node {
        let (mut shown, mut inside) = (self, self);
        for step in path {
            let item = step
                .as_ref()
                .parse()
                .ok()
                .and_then(|index: usize| inside.items().get(index));
            (shown, inside) = match (inside.pair(step.as_ref()), item) {
                (Some((key, value)), _) => (key, value),
                (_, Some(item)) => (item, item),
                _ => break,
            };
        }
        shown
    }

    /// Calls `visit` with this node and each one below it, and the keys of the map or maps above
    /// it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&[&'a str], &'a Node)) {
        self.walk_below(&mut Vec::new(), visit);
    }

    fn walk_below<'a>(
        &'a self,
        keys: &mut Vec<&'a str>,
        visit: &mut impl FnMut(&[&'a str], &'a Node),
    ) {
        visit(keys, self);
        match &self.value {
            Value::Scalar { .. } => {}
            Value::List(items) => items.iter().for_each(|item| item.walk_below(keys, visit)),
            Value::Map(map) => {
                for (name, (_, value)) in map.iter() {
                    keys.push(name);
                    value.walk_below(keys, visit);
                    keys.pop();
                }
            }
        }
    }

    /// The same value in block style and without aliases, to follow the `key:` or `-` whose own
    /// lines start at `indent`.
    pub fn to_block(&self, indent: usize) -> String {
        let margin = format!("\n{}", " ".repeat(indent));
        let item = |item: &Node| match item.to_block(indent + 2) {
            block if block.starts_with('\n') => format!("{margin}- {}", block.trim_start()),
            scalar => format!("{margin}-{scalar}"),
        };
        let pair = |(_, key, value): (&str, &Node, &Node)| {
            format!("{margin}{}:{}", key.to_flow(), value.to_block(indent + 2))
        };
        let lines: String = self
            .items()
            .iter()
            .map(item)
            .chain(self.pairs().map(pair))
            .collect();
        match self.text() {
            _ if !lines.is_empty() => lines,
            Some(text) if self.scalar_type() == Some(Type::String) => {
                format!(" {}", scalar::write(text, Style::Block))
            }
            _ => format!(" {}", self.to_flow()),
        }
    }

    /// With each scalar of the type that Helm gives it.
    pub fn to_json(&self) -> serde_json::Value {
        match self.scalar_type() {
            Some(Type::Null) => serde_json::Value::Null,
            Some(Type::Boolean(value)) => json!(value),
            Some(Type::Number(value)) if value.fract() == 0.0 && value.abs() < 1e15 => {
                json!(value as i64)
            }
            Some(Type::Number(value)) => json!(value),
            Some(Type::String) => json!(self.text()),
            None if self.is_list() => self.items().iter().map(Self::to_json).collect(),
            None => self
                .pairs()
                .map(|(name, key, value)| {
                    // A bare `on` or `n` is a boolean as a key too, and becomes "true" or "false".
                    let name = key
                        .boolean()
                        .map_or_else(|| name.to_owned(), |key| key.to_string());
                    (name, value.to_json())
                })
                .collect(),
        }
    }

    /// The same value on one line, without aliases. Two nodes that give the same line mean the
    /// same.
    pub fn to_flow(&self) -> String {
        match &self.value {
            Value::Scalar { .. } if self.is_null() => "null".to_owned(),
            Value::Scalar { text, .. } if self.scalar_type() != Some(Type::String) => {
                text.to_string()
            }
            Value::Scalar { text, .. } => scalar::write(text, Style::Flow),
            Value::List(items) => {
                format!("[{}]", crate::text::list(items.iter().map(Node::to_flow)))
            }
            Value::Map(_) => {
                let pairs = self
                    .pairs()
                    .map(|(_, key, value)| format!("{}: {}", key.to_flow(), value.to_flow()));
                format!("{{{}}}", crate::text::list(pairs))
            }
        }
    }

    /// Bytes that are the same for two nodes if `to_flow` is, and that cost far less.
    pub fn fingerprint(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write_fingerprint(&mut bytes);
        bytes
    }

    fn write_fingerprint(&self, bytes: &mut Vec<u8>) {
        let mut start = |kind: u8, length: usize| {
            bytes.push(kind);
            bytes.extend(length.to_le_bytes());
        };
        match &self.value {
            Value::Scalar { text, .. } => match self.scalar_type() {
                Some(Type::Null) => start(b'~', 0),
                other => {
                    start(u8::from(other == Some(Type::String)), text.len());
                    bytes.extend(text.as_bytes());
                }
            },
            Value::List(items) => {
                start(b'[', items.len());
                items.iter().for_each(|item| item.write_fingerprint(bytes));
            }
            Value::Map(pairs) => {
                start(b'{', pairs.len());
                for (key, value) in pairs.values() {
                    key.write_fingerprint(bytes);
                    value.write_fingerprint(bytes);
                }
            }
        }
    }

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
