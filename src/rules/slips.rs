//! A word that is a slip for another: the suggestion and, where that is safe, the fix.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::finding::Finding;
use crate::text;
use crate::yaml::Node;

/// `templates/words/deleting.yaml` explains both.
#[derive(Deserialize)]
struct Deleting {
    values: HashMap<String, Vec<String>>,
    keys: Vec<String>,
}

static DELETING: LazyLock<Deleting> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("../../templates/words/deleting.yaml"))
        .expect("the built-in list is valid")
});

const SYNC_OPTIONS: &str = "syncOptions";
const LEFT_TO_YOU: &str = "That can make Argo CD delete something, so --fix leaves it to you";

/// For the key `written` of `map`, which is a slip for `meant`.
pub fn in_key(finding: Finding, map: &Node, written: &str, meant: &str) -> Finding {
    let keys = map.pairs().map(|(key, ..)| key);
    let deletes = map
        .get(written)
        .is_some_and(|value| !deleting_settings(meant, value).is_empty());
    Slip {
        written,
        meant,
        deletes,
    }
    .explain(finding, keys)
}

/// For `written`, one of the sync `options`, which is a slip for `meant`.
pub fn in_sync_option(finding: Finding, options: &[String], written: &str, meant: &str) -> Finding {
    let options = options.iter().map(String::as_str);
    let deletes = deletes(SYNC_OPTIONS, meant);
    Slip {
        written,
        meant,
        deletes,
    }
    .explain(finding, options)
}

struct Slip<'a> {
    written: &'a str,
    meant: &'a str,
    /// Whether mending it can make Argo CD delete something.
    deletes: bool,
}

impl Slip<'_> {
    /// Only a slip in case or in the separators has one right answer, and only if nothing else
    /// among `neighbours` sets the same: beside `Replace=false`, `replace=true` is a contradiction.
    fn explain<'n>(&self, finding: Finding, neighbours: impl Iterator<Item = &'n str>) -> Finding {
        let Self {
            written,
            meant,
            deletes,
        } = *self;
        let setting = |word: &str| text::spelt_plainly(word.split('=').next().unwrap_or(word));
        let is_alone = neighbours
            .filter(|other| setting(other) == setting(meant))
            .count()
            == 1;
        let finding = finding.expected(meant);
        if deletes {
            return finding.hint(format!("did you mean `{meant}`? {LEFT_TO_YOU}"));
        }
        let finding = finding.hint(format!("did you mean `{meant}`?"));
        if is_alone && text::spelt_plainly(written) == text::spelt_plainly(meant) {
            finding.fix(written, meant)
        } else {
            finding
        }
    }
}

/// Each setting in `value`, which stands under `key`, that can make Argo CD delete something. It
/// comes with the keys that lead to it.
pub fn deleting_settings(key: &str, value: &Node) -> Vec<String> {
    let mut found = Vec::new();
    value.walk(&mut |keys, node| {
        let text = match node.boolean() {
            Some(switch) => Some(if switch { "true" } else { "false" }),
            None => node.text(),
        };
        let text = text.unwrap_or_default();
        if deletes(keys.last().unwrap_or(&key), text) {
            found.push(format!("{}: {text}", keys.join(".")));
        }
    });
    found
}

fn deletes(key: &str, value: &str) -> bool {
    let mut values = DELETING.values.get(key).into_iter().flatten();
    DELETING.keys.iter().any(|known| known == key)
        || values.any(|known| known.eq_ignore_ascii_case(value))
}
