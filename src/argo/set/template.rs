//! Fills parameters into a template. Plain fields are substituted here; any other Go template is
//! handed to Helm, which has the same language and nearly the same functions.

use std::sync::LazyLock;

use base64::Engine;
use indexmap::IndexSet;
use itertools::Itertools;
use regex::{Captures, Regex};
use serde_json::{Value as Json, json};

use super::expander::Expander;
use super::halt::Halt;
use super::parameters::{Parameters, printed};
use crate::argo::build::Built;
use crate::argo::{Build, Unknown, helm};
use crate::yaml::Node;

static ACTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\{\{(.*?)\}\}").expect("it is valid"));

/// Each `{{...}}` in `text`.
pub fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    ACTION.find_iter(text).map(|action| action.as_str())
}

/// What a plain field gives.
enum Field {
    Text(String),
    Missing,
    /// It is no plain field, or its value is no scalar.
    ForHelm,
}

/// `template` for each of `all`.
pub(super) fn fill(
    expander: &Expander<'_>,
    template: &Node,
    all: &[Parameters],
) -> Result<Vec<Node>, Halt> {
    if !expander.is_go_template {
        let fill = |parameters: &Parameters| {
            template
                .with_strings(&mut |text| is_template(text).then(|| substituted(text, parameters)))
        };
        return Ok(all.iter().map(fill).collect());
    }
    let minds_missing = expander
        .set
        .root
        .texts_at("spec.goTemplateOptions")
        .iter()
        .any(|option| option == "missingkey=error");
    let (mut for_helm, mut missing) = (IndexSet::new(), None);
    let mut filled = Vec::new();
    for (index, parameters) in all.iter().enumerate() {
        filled.push(template.with_strings(&mut |text| {
            if !is_template(text) {
                return None;
            }
            let plain = with_plain_fields(text, parameters, |field| {
                missing = Some((text.to_owned(), field.to_owned()))
            });
            if plain.is_none() {
                for_helm.insert((index, text.to_owned()));
            }
            plain
        }));
    }
    if minds_missing && let Some((text, field)) = missing {
        return Err(Halt::at(
            scalar_with(template, &text),
            format!("its generator gives no `{field}`"),
        ));
    }
    if for_helm.is_empty() {
        return Ok(filled);
    }
    let results = evaluate(expander, &for_helm, all).map_err(|halt| match halt {
        Halt::Unknown(Unknown::Template(said)) => match syntax_error(&said, &for_helm) {
            Some(cause) => Halt::at(
                culprit(template, &cause, &for_helm),
                format!("its Go template does not parse: {cause}"),
            ),
            None => Halt::Unknown(Unknown::Template(said)),
        },
        other => other,
    })?;
    let finish = |(index, node): (usize, &Node)| {
        node.with_strings(&mut |text| {
            results
                .get(for_helm.get_index_of(&(index, text.to_owned()))?)
                .cloned()
        })
    };
    Ok(filled.iter().enumerate().map(finish).collect())
}

/// Has Helm fill in each text with the parameters at its index, in one run.
fn evaluate(
    expander: &Expander<'_>,
    texts: &IndexSet<(usize, String)>,
    all: &[Parameters],
) -> Result<Vec<String>, Halt> {
    // Argo CD's own function, which Helm lacks.
    const NORMALIZE: &str = concat!(
        r#"{{define "normalize"}}{{regexReplaceAll "[^-a-z0-9.]" (lower .) "-" "#,
        r#"| trunc 253 | trimAll "-."}}{{end}}"#
    );
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([\s({|])normalize\b").expect("it is valid"));
    if expander.build == Build::Nothing {
        return Err(Halt::Unknown(Unknown::NotBuilt(helm::PROGRAM)));
    }
    // `include` keeps the `<no value>` that Argo CD prints, and `tpl` would drop it.
    let distinct: IndexSet<_> = texts.iter().map(|(_, text)| text).collect();
    let definitions = distinct.iter().enumerate().map(|(number, text)| {
        let text = ACTION.replace_all(text, |action: &Captures<'_>| {
            CALL.replace_all(&action[0], r#"${1}include "normalize""#)
                .into_owned()
        });
        format!(r#"{{{{define "{number}"}}}}{text}{{{{end}}}}"#)
    });
    let results = concat!(
        "results: [{{range .Values.calls}}",
        r#""{{include .text (index $.Values.all (int .index)) | b64enc}}","#,
        "{{end}}]"
    );
    let calls = texts.iter().map(|(index, text)| {
        let name = distinct.get_index_of(text).map(|number| number.to_string());
        json!({"index": index, "text": name})
    });
    let template = format!("{NORMALIZE}{}{results}", definitions.format(""));
    let printed = match helm::evaluate(
        &template,
        &json!({"all": all, "calls": calls.collect_vec()}),
    )? {
        Built::Manifests(printed) => printed,
        Built::Failed(fault) => return Err(Halt::Fault(fault)),
        Built::Unknown(unknown) => return Err(Halt::Unknown(unknown)),
    };
    let decode = |encoded: &str| {
        let bytes = base64::prelude::BASE64_STANDARD
            .decode(encoded)
            .unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    };
    Ok(printed.split('"').skip(1).step_by(2).map(decode).collect())
}

/// What Helm has `said` of the syntax of `texts`, if Argo CD would say the same.
fn syntax_error(said: &str, texts: &IndexSet<(usize, String)>) -> Option<String> {
    let (_, cause) = said.split_once("parse error at ")?.1.split_once("): ")?;
    // Helm lacks the one, and takes the other only outside our own definitions.
    let is_only_helms = texts
        .iter()
        .any(|(_, text)| text.contains("slugify") || text.contains("define"));
    (!is_only_helms).then(|| cause.to_owned())
}

/// The scalar of `template` that `cause` is most likely about.
fn culprit<'n>(template: &'n Node, cause: &str, texts: &IndexSet<(usize, String)>) -> &'n Node {
    let quoted = cause.split('"').nth(1).unwrap_or_default();
    let text = texts
        .iter()
        .map(|(_, text)| text)
        .find(|text| text.contains(quoted));
    scalar_with(template, text.map_or("", String::as_str))
}

fn scalar_with<'n>(template: &'n Node, text: &str) -> &'n Node {
    let mut found = template;
    template.walk(&mut |_, node| {
        if node.text() == Some(text) {
            found = node;
        }
    });
    found
}

fn is_template(text: &str) -> bool {
    text.contains("{{")
}

/// Without goTemplate, `{{name}}` stays as it is where there is no such parameter.
fn substituted(text: &str, parameters: &Parameters) -> String {
    let replace = |action: &Captures<'_>| {
        parameters
            .get(action[1].trim())
            .and_then(Json::as_str)
            .unwrap_or(&action[0])
            .to_owned()
    };
    ACTION.replace_all(text, replace).into_owned()
}

/// `None` if the Go template `text` has more than plain fields.
fn with_plain_fields(
    text: &str,
    parameters: &Parameters,
    mut misses: impl FnMut(&str),
) -> Option<String> {
    let fields = ACTION
        .captures_iter(text)
        .map(|action| (field(&action[1], parameters), action))
        .collect_vec();
    if fields
        .iter()
        .any(|(field, _)| matches!(field, Field::ForHelm))
    {
        return None;
    }
    let mut values = fields.into_iter().map(|(field, action)| match field {
        Field::Text(text) => text,
        _ => {
            misses(action[1].trim());
            "<no value>".to_owned()
        }
    });
    Some(
        ACTION
            .replace_all(text, |_: &Captures<'_>| values.next().unwrap_or_default())
            .into_owned(),
    )
}

/// Reads `.a.b`, `index .a 0` and `index .a "b"`.
fn field(action: &str, parameters: &Parameters) -> Field {
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^\s*(?:((?:\.\w+)+)|index\s+((?:\.\w+)+)\s+(?:(\d+)|"([^"\\]*)"))\s*$"#)
            .expect("it is valid")
    });
    let Some(parts) = PLAIN.captures(action) else {
        return Field::ForHelm;
    };
    let mut keys = parts
        .get(1)
        .or(parts.get(2))
        .into_iter()
        .flat_map(|keys| keys.as_str().split('.').skip(1));
    let top = keys.next().and_then(|key| parameters.get(key));
    let value = top.and_then(|top| keys.try_fold(top, |holder, key| holder.get(key)));
    let value = match (parts.get(3), parts.get(4)) {
        (Some(index), _) => index
            .as_str()
            .parse()
            .ok()
            .and_then(|index: usize| value?.get(index)),
        // Labels and annotations are maps of strings, in which Go finds an empty one.
        (_, Some(key)) if value.is_some() && parts[2].starts_with(".metadata.") => {
            return Field::Text(
                value
                    .and_then(|map| map.get(key.as_str()))
                    .map(printed)
                    .unwrap_or_default(),
            );
        }
        (_, Some(key)) => value.and_then(|map| map.get(key.as_str())),
        _ => value,
    };
    match value {
        None if parts.get(1).is_some() => Field::Missing,
        // Go prints a large number with an exponent.
        Some(Json::Number(number))
            if number
                .as_i64()
                .is_some_and(|number| number.abs() < 1_000_000) =>
        {
            Field::Text(number.to_string())
        }
        Some(scalar @ (Json::String(_) | Json::Bool(_))) => Field::Text(printed(scalar)),
        _ => Field::ForHelm,
    }
}
