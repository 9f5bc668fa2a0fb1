//! A batch as YAML or JSON: a list of maps, or a map for each document.

use super::cells::{Cell, KEYS, MAX_ROWS, RULE, Unchecked, fault, unknown_key};
use crate::finding::Finding;
use crate::yaml::{Document, Node};

pub fn rows(name: &str, text: &str, faults: &mut Vec<Finding>) -> Vec<Unchecked> {
    let form = "write a list of maps with `env` and `cluster`, or a CSV with those columns";
    let document = match Document::parse(name, text) {
        Ok(document) => document,
        Err(unreadable) => {
            faults.push(unreadable.into_finding(RULE).hint(form));
            return Vec::new();
        }
    };
    faults.extend(document.repeated_keys.iter().map(|(_, key)| {
        fault(
            document.place(key),
            format!("{} is given twice", key.to_flow()),
        )
        .hint("keep one; several values go in a list")
    }));
    let roots = document.roots.iter().filter(|root| !root.is_null());
    let mut rows = Vec::new();
    for row in roots
        .flat_map(|root| {
            if root.is_list() {
                root.items()
            } else {
                std::slice::from_ref(root)
            }
        })
        .take(MAX_ROWS + 1)
    {
        let mut cells = Vec::new();
        for (key, label, value) in row.pairs().filter(|(.., value)| !value.is_null()) {
            let texts: Option<Vec<_>> = match value.text() {
                Some(text) => Some(vec![text.to_owned()]),
                None if value.is_list() => value
                    .items()
                    .iter()
                    .map(|item| item.text().map(str::to_owned))
                    .collect(),
                None => value
                    .pairs()
                    .map(|(old, _, new)| {
                        new.scalar_type()
                            .map(|_| format!("{old}={}", new.text().unwrap_or_default()))
                    })
                    .collect(),
            };
            match texts {
                _ if !KEYS.contains(&key) => faults.push(unknown_key(key, document.place(label))),
                Some(values) => cells.push(Cell {
                    key: key.to_owned(),
                    values,
                    place: document.place(label),
                }),
                None => faults.push(
                    fault(
                        document.place(label),
                        format!("`{key}` holds more than text"),
                    )
                    .hint("give a value, a list of values or a flat map"),
                ),
            }
        }
        if Node::is_map(row) {
            rows.push(Unchecked {
                place: document.place(row),
                cells,
            })
        } else {
            faults.push(fault(document.place(row), "this is not a row").hint(form))
        }
    }
    rows
}
