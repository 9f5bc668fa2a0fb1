//! Writes a value as YAML, in any of the ways in which people do.

use std::collections::HashMap;

use proptest::prelude::*;
use serde_json::Value;

/// The default is the plainest, and what shrinking leads to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub flow: Flow,
    pub quote: Option<char>,
    /// A list stands at its key's margin.
    pub is_indentless: bool,
    /// A text that a file repeats is written once, and then as an alias.
    pub has_anchors: bool,
    pub has_comments: bool,
    pub is_crlf: bool,
    pub lacks_final_newline: bool,
}

/// What is written in flow style.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Nothing,
    /// Each map that holds only scalars.
    FlatMaps,
    /// Each list, on one line.
    Lists,
    /// Each list, with a line for each item.
    SpreadLists,
}

impl Flow {
    pub const ALL: [Self; 4] = [
        Self::Nothing,
        Self::FlatMaps,
        Self::Lists,
        Self::SpreadLists,
    ];
}

pub fn styles() -> impl Strategy<Value = Style> {
    let quotes = vec![None, Some('\''), Some('"')];
    let parts = (
        prop::sample::select(Flow::ALL.to_vec()),
        prop::sample::select(quotes),
        any::<[bool; 5]>(),
    );
    parts.prop_map(|(flow, quote, switches)| {
        let [
            is_indentless,
            has_anchors,
            has_comments,
            is_crlf,
            lacks_final_newline,
        ] = switches;
        Style {
            flow,
            quote,
            is_indentless,
            has_anchors,
            has_comments,
            is_crlf,
            lacks_final_newline,
        }
    })
}

impl Style {
    pub fn write(self, value: &Value) -> String {
        let mut writer = Writer {
            style: self,
            uses: HashMap::new(),
            anchors: Vec::new(),
            lists: 0,
        };
        writer.count(value);
        let head = if self.has_comments {
            "# Reviewed yearly.\n"
        } else {
            ""
        };
        let end = if self.lacks_final_newline { "" } else { "\n" };
        let text = format!("{head}{}{end}", writer.pairs(value, 0).trim_start());
        text.replace('\n', if self.is_crlf { "\r\n" } else { "\n" })
    }
}

struct Writer {
    style: Style,
    uses: HashMap<String, usize>,
    anchors: Vec<String>,
    /// How many lists are open.
    lists: usize,
}

impl Writer {
    fn count(&mut self, value: &Value) {
        match value {
            Value::String(text) => *self.uses.entry(text.clone()).or_default() += 1,
            Value::Array(items) => items.iter().for_each(|item| self.count(item)),
            Value::Object(pairs) => pairs.values().for_each(|value| self.count(value)),
            _ => {}
        }
    }

    fn text(&mut self, text: &str) -> String {
        if let Some(number) = self.anchors.iter().position(|known| known == text) {
            return format!("*a{number}");
        }
        let is_plain = text
            .chars()
            .all(|c| c.is_alphanumeric() || "-_./".contains(c))
            && !text.starts_with('-');
        let written = match self.style.quote {
            _ if text.contains(['\n', '\'']) => Value::from(text).to_string(),
            None if is_plain => text.to_owned(),
            Some('"') => Value::from(text).to_string(),
            _ => format!("'{text}'"),
        };
        // An entry that defines an anchor is not repeated, by design, so none does.
        if self.style.has_anchors && self.uses[text] > 1 && self.lists == 0 {
            self.anchors.push(text.to_owned());
            return format!("&a{} {written}", self.anchors.len() - 1);
        }
        written
    }

    fn flow(&mut self, value: &Value) -> String {
        match value {
            Value::String(text) => self.text(text),
            Value::Array(items) => format!("[{}]", self.each(items, Self::flow).join(", ")),
            Value::Object(pairs) => {
                let pairs = pairs
                    .iter()
                    .map(|(key, value)| format!("{key}: {}", self.flow(value)));
                format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
            }
            other => other.to_string(),
        }
    }

    fn each(
        &mut self,
        items: &[Value],
        write: impl Fn(&mut Self, &Value) -> String,
    ) -> Vec<String> {
        self.lists += 1;
        let written = items.iter().map(|item| write(self, item)).collect();
        self.lists -= 1;
        written
    }

    fn remark(&self) -> &'static str {
        if self.style.has_comments {
            " # agreed"
        } else {
            ""
        }
    }

    /// Each pair of `map` on a new line.
    fn pairs(&mut self, map: &Value, indent: usize) -> String {
        let pairs = map.as_object().into_iter().flatten();
        pairs
            .map(|(key, value)| format!("\n{:indent$}{key}:{}", "", self.after_key(value, indent)))
            .collect()
    }

    /// What follows a key, or a dash, at `indent`.
    fn after_key(&mut self, value: &Value, indent: usize) -> String {
        let is_scalar = |value: &Value| !value.is_array() && !value.is_object();
        let (flow, remark) = (self.style.flow, self.remark());
        match value {
            Value::Object(pairs) if flow != Flow::FlatMaps || !pairs.values().all(is_scalar) => {
                self.pairs(value, indent + 2)
            }
            Value::Array(items) if flow == Flow::SpreadLists => {
                let line = |item: &String| format!("\n{:indent$}  {item},{remark}", "");
                let lines: String = self.each(items, Self::flow).iter().map(line).collect();
                format!(" [{lines}\n{:indent$} ]", "")
            }
            Value::Array(items) if flow != Flow::Lists => {
                let margin = indent + if self.style.is_indentless { 0 } else { 2 };
                let item = |writer: &mut Self, item: &Value| {
                    format!(
                        "\n{:margin$}- {}",
                        "",
                        writer.after_key(item, margin).trim_start()
                    )
                };
                self.each(items, item).concat()
            }
            _ => format!(" {}{remark}", self.flow(value)),
        }
    }
}
