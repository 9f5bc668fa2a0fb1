//! Reads incubate's own files into types, with the line of a fault and the nearest valid key.

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

use super::{Document, Node};
use crate::error::{Error, Result};
use crate::finding::{Finding, Place, Severity};
use crate::text;

const RULE: &str = "invalid-settings";

pub fn parse(path: &str, bytes: &[u8]) -> Result<Document> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let document =
        Document::parse(path, text).map_err(|fault| Error::of_finding(fault.into_finding(RULE)))?;
    if let Some((first, second)) = document.repeated_keys.first() {
        let message = format!("`{}` is given twice", second.text().unwrap_or_default());
        return Err(Error::of_finding(
            finding(document.place(second), message)
                .related([document.place(first)])
                .hint("keep one"),
        ));
    }
    if let Some(second) = document.roots.iter().filter(|root| !root.is_null()).nth(1) {
        return Err(Error::of_finding(
            finding(document.place(second), "a second document starts here").hint("join the two"),
        ));
    }
    Ok(document)
}

pub fn read<T: DeserializeOwned>(document: &Document) -> Result<T> {
    // serde_yaml knows no merge keys, so it gets the document with them resolved.
    let resolved = document
        .root()
        .map_or_else(|| "{}".to_owned(), Node::to_flow);
    serde_path_to_error::deserialize(serde_yaml::Deserializer::from_str(&resolved)).map_err(
        |error| {
            let keys: Vec<String> = error
                .path()
                .iter()
                .filter_map(|segment| match segment {
                    Segment::Map { key } => Some(key.clone()),
                    Segment::Seq { index } => Some(index.to_string()),
                    _ => None,
                })
                .collect();
            let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
            let cause = error.inner().to_string();
            let cause = cause
                .rsplit_once(" at line ")
                .map_or(cause.as_str(), |(cause, _)| cause);
            let (message, hints) = explain(cause);
            fault_at(document, &keys, message, text::clauses(&hints))
        },
    )
}

/// serde names the unknown word first, and then every valid one, each in backticks.
fn explain(cause: &str) -> (String, Vec<String>) {
    for (marker, noun) in [("unknown field `", "key"), ("unknown variant `", "value")] {
        if let Some((unknown, valid)) = cause
            .split_once(marker)
            .and_then(|(_, rest)| rest.rsplit_once("`, ").and(rest.split_once("`, ")))
        {
            let valid: Vec<_> = valid.split('`').skip(1).step_by(2).collect();
            let hints = text::did_you_mean(unknown, &valid)
                .into_iter()
                .chain([format!("valid here: {}", text::list(&valid))]);
            return (format!("unknown {noun} `{unknown}`"), hints.collect());
        }
    }
    (
        cause.to_owned(),
        vec!["the manual's page on settings shows each key's form".to_owned()],
    )
}

/// A fault in the value at `keys`.
pub fn fault_at(
    document: &Document,
    keys: &[&str],
    message: impl Into<String>,
    hint: impl Into<String>,
) -> Error {
    let place = document.root().map_or_else(
        || Place::file(&document.path),
        |root| document.place(root.nearest(keys)),
    );
    Error::of_finding(finding(place, message).hint(hint))
}

fn finding(place: Place, message: impl Into<String>) -> Finding {
    Finding::new(RULE, Severity::Error, place, message)
}
