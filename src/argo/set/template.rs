//! Fills parameters into a template. Plain fields are substituted here; any other Go template is
//! handed to Helm, which has the same language and nearly the same functions.

use std::sync::LazyLock;

use base64::Engine;
use indexmap::IndexSet;
use itertools::Itertools;
use regex::{Captures, Regex};
use serde_json::{Value as Json, json};

use super::expander::Expander;
use super::go_template::{self, MissingKey, Translator, Untranslatable};
use super::halt::Halt;
use super::parameters::{NOT_KNOWN, Parameters, is_assumed, may_have, printed};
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
        if let Some(node) = find_scalar(template, is_unclosed).filter(|_| !all.is_empty()) {
            return Err(Halt::at(node, "a `{{` is not closed"));
        }
        return Ok(all.iter().map(fill).collect());
    }
    let translator = Translator {
        missing_key: missing_key(expander, all)?,
        string_maps: &expander.string_maps,
    };
    let (mut for_helm, mut missing) = (IndexSet::new(), None);
    let mut filled = Vec::new();
    for (index, parameters) in all.iter().enumerate() {
        filled.push(template.with_strings(&mut |text| {
            if !is_template(text) {
                return None;
            }
            let plain = with_plain_fields(text, parameters, &translator, |field| {
                missing = Some((text.to_owned(), field.to_owned()))
            });
            if plain.is_none() {
                for_helm.insert((index, text.to_owned()));
            }
            plain
        }));
    }
    if translator.missing_key == MissingKey::Error
        && let Some((text, field)) = missing
    {
        return Err(Halt::at(
            scalar_with(template, &text),
            format!("its generator gives no `{field}`"),
        ));
    }
    if for_helm.is_empty() {
        return Ok(filled);
    }
    let results = evaluate(expander, &translator, template, &for_helm, all)?;
    let finish = |(index, node): (usize, &Node)| {
        node.with_strings(&mut |text| {
            results
                .get(for_helm.get_index_of(&(index, text.to_owned()))?)
                .cloned()
        })
    };
    Ok(filled.iter().enumerate().map(finish).collect())
}

/// The last of the set's options counts. A cluster whose Secret is not at hand may have any label, so
/// for it no key is known to be missing.
fn missing_key(expander: &Expander<'_>, all: &[Parameters]) -> Result<MissingKey, Halt> {
    let mut chosen = MissingKey::NoValue;
    for option in expander.set.root.items_at("spec.goTemplateOptions") {
        let written = option.text().unwrap_or_default();
        chosen = MissingKey::of_option(written)
            .ok_or_else(|| Halt::at(option, format!("Go templates have no option `{written}`")))?;
    }
    let is_lenient = chosen == MissingKey::Error && all.iter().any(is_assumed);
    Ok(if is_lenient {
        MissingKey::NoValue
    } else {
        chosen
    })
}

/// Has Helm fill in each text of `template` with the parameters at its index, in one run.
fn evaluate(
    expander: &Expander<'_>,
    translator: &Translator<'_>,
    template: &Node,
    texts: &IndexSet<(usize, String)>,
    all: &[Parameters],
) -> Result<Vec<String>, Halt> {
    let distinct: IndexSet<_> = texts.iter().map(|(_, text)| text).collect();
    let mut definitions = go_template::DEFINITIONS.to_owned();
    for (number, text) in distinct.iter().enumerate() {
        let translated = translator.translate(text).map_err(|why| match why {
            Untranslatable::Fails(cause) => does_not_parse(scalar_with(template, text), &cause),
            Untranslatable::Differs(construct) => Halt::untried(construct),
        })?;
        // The full stop keeps a `{` at the end of the text from running into `{{end}}`.
        definitions += &format!(r#"{{{{define "{number}"}}}}{translated}.{{{{end}}}}"#);
    }
    if expander.build == Build::Nothing {
        return Err(Halt::Unknown(Unknown::NotBuilt(helm::PROGRAM)));
    }
    // `include` keeps the `<no value>` that Argo CD prints, and `tpl` would drop it.
    let results = concat!(
        "results: [{{range .Values.calls}}",
        r#""{{include .text (index $.Values.all (int .index)) | trimSuffix "." | b64enc}}","#,
        "{{end}}]"
    );
    let calls = texts.iter().map(|(index, text)| {
        let name = distinct.get_index_of(text).map(|number| number.to_string());
        json!({"index": index, "text": name})
    });
    let printed = match helm::evaluate(
        &(definitions + results),
        &json!({"all": all, "calls": calls.collect_vec()}),
    )? {
        Built::Manifests(printed) => printed,
        Built::Failed(fault) => return Err(Halt::Fault(fault)),
        Built::Unknown(Unknown::Template(said)) => return Err(failure(template, said)),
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

/// What Helm has `said` is a fault if Argo CD would say the same.
fn failure(template: &Node, said: String) -> Halt {
    let with = |word: &str| find_scalar(template, |text| is_template(text) && text.contains(word));
    let syntax_error = said
        .split_once("parse error at ")
        .and_then(|(_, rest)| rest.split_once("): "));
    if let Some((_, cause)) = syntax_error {
        let quoted = cause.split('"').nth(1).unwrap_or_default();
        does_not_parse(with(quoted).unwrap_or(template), cause)
    } else if let Some(key) = go_template::missing_key_in(&said) {
        let node = with(&format!(".{key}")).unwrap_or(template);
        Halt::at(node, format!("its generator gives no `.{key}`"))
    } else {
        Halt::Unknown(Unknown::Template(said))
    }
}

fn does_not_parse(node: &Node, cause: &str) -> Halt {
    Halt::at(node, format!("its Go template does not parse: {cause}"))
}

fn scalar_with<'n>(template: &'n Node, text: &str) -> &'n Node {
    find_scalar(template, |own| own == text).unwrap_or(template)
}

fn find_scalar(template: &Node, is_meant: impl Fn(&str) -> bool) -> Option<&Node> {
    let mut found = None;
    template.walk(&mut |_, node| {
        found = found.or(Some(node).filter(|node| node.text().is_some_and(&is_meant)));
    });
    found
}

/// Without goTemplate, a `{{` is plain text unless its line also has a `}}`.
fn is_unclosed(text: &str) -> bool {
    text.lines().any(|line| ACTION.is_match(line)) && is_template(&ACTION.replace_all(text, ""))
}

fn is_template(text: &str) -> bool {
    text.contains("{{")
}

/// Without goTemplate, `{{name}}` stays as it is where there is no such parameter.
fn substituted(text: &str, parameters: &Parameters) -> String {
    let replace = |action: &Captures<'_>| {
        let key = action[1].trim();
        let otherwise = if may_have(parameters, key) {
            NOT_KNOWN
        } else {
            &action[0]
        };
        parameters
            .get(key)
            .and_then(Json::as_str)
            .unwrap_or(otherwise)
            .to_owned()
    };
    ACTION.replace_all(text, replace).into_owned()
}

/// `None` if the Go template `text` has more than plain fields.
fn with_plain_fields(
    text: &str,
    parameters: &Parameters,
    translator: &Translator<'_>,
    mut misses: impl FnMut(&str),
) -> Option<String> {
    let fields = ACTION
        .captures_iter(text)
        .map(|action| (field(&action[1], parameters, translator), action))
        .collect_vec();
    if fields
        .iter()
        .any(|(field, _)| matches!(field, Field::ForHelm))
        || is_template(&ACTION.replace_all(text, ""))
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
fn field(action: &str, parameters: &Parameters, translator: &Translator<'_>) -> Field {
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^\s*(?:((?:\.\w+)+)|index\s+((?:\.\w+)+)\s+(?:(\d+)|"([^"\\]*)"))\s*$"#)
            .expect("it is valid")
    });
    let Some(parts) = PLAIN.captures(action) else {
        return Field::ForHelm;
    };
    let (is_index, chain) = (parts.get(2).is_some(), parts.get(1).or(parts.get(2)));
    let chain = chain
        .into_iter()
        .flat_map(|keys| keys.as_str().split('.').skip(1));
    let keys = chain
        .chain(parts.get(4).map(|key| key.as_str()))
        .collect_vec();
    let at = |keys: &[&str]| {
        let (top, below) = keys.split_first()?;
        below
            .iter()
            .try_fold(parameters.get(*top)?, |holder, key| holder.get(key))
    };
    let position = parts
        .get(3)
        .map(|index| index.as_str().parse().unwrap_or(usize::MAX));
    let value = at(&keys).and_then(|value| position.map_or(Some(value), |index| value.get(index)));
    let above = &keys[..keys.len() - 1];
    let is_zero = is_index || translator.missing_key == MissingKey::Zero;
    match value {
        Some(scalar @ (Json::String(_) | Json::Bool(_) | Json::Number(_))) => {
            Field::Text(printed(scalar))
        }
        None if may_have(parameters, &keys.join(".")) => Field::Text(NOT_KNOWN.to_owned()),
        None if is_zero && translator.is_string_map(above) && at(above).is_some() => {
            Field::Text(String::new())
        }
        None if !is_index => Field::Missing,
        _ => Field::ForHelm,
    }
}
