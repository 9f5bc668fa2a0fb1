//! Finds the key of a chart's values that switches its Applications, and their namespace, from the text of its templates.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::Form;
use crate::index::Index;
use crate::source_text::SourceText;
use crate::yaml::Node;
use crate::{argo, names, path};

/// How a template of an Application depends on the values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Toggle {
    /// It is repeated for each item at these dotted keys.
    Each(String),
    /// It is there if its own key, inside the map at these keys, is on.
    One(String),
}

impl Toggle {
    pub fn key(&self) -> &str {
        let (Self::Each(key) | Self::One(key)) = self;
        key
    }
}

/// The switch of each template of the chart in `folder` that makes an Application.
pub fn toggles_of(index: &Index, folder: &str) -> Vec<Toggle> {
    templates_of_applications(index, folder)
        .filter_map(|text| toggle_in(&text))
        .collect()
}

fn templates_of_applications(index: &Index, folder: &str) -> impl Iterator<Item = SourceText> {
    let templates = index.files.below(&path::join(folder, "templates"));
    let texts = templates
        .into_iter()
        .flatten()
        .map(|file| index.text(&file));
    texts.filter(|text| argo::may_deploy(text.as_bytes()))
}

/// Of the blocks that are open where the Application starts, a loop counts before a condition.
fn toggle_in(template: &str) -> Option<Toggle> {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        let action = r"\{\{-?\s*(range|if|with|define|end)\b(.*?)\}\}";
        Regex::new(&format!(
            r#"(?ms){action}|^kind:\s*["']?Application["']?\s*$"#
        ))
        .expect("it is valid")
    });
    let mut open = Vec::new();
    for part in PART.captures_iter(template) {
        let Some((keyword, rest)) = part.get(1).zip(part.get(2)) else {
            let mut switches = open.into_iter().flatten();
            let each = switches
                .clone()
                .find(|switch| matches!(switch, Toggle::Each(_)));
            return each.or_else(|| switches.next_back());
        };
        let mut keys = keys_in(rest.as_str());
        match keyword.as_str() {
            "end" => drop(open.pop()),
            "range" => open.push((!keys.is_empty()).then(|| Toggle::Each(keys.join(".")))),
            _ => {
                keys.pop_if(|last| *last == "enabled");
                keys.pop();
                open.push((!keys.is_empty()).then(|| Toggle::One(keys.join("."))));
            }
        }
    }
    None
}

/// The keys of the first value that `pipeline` reads, as in `.Values.a.b` or `index .Values "a" "b"`.
fn keys_in(pipeline: &str) -> Vec<&str> {
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(index\s+)?\$?\.Values((?:\.\w+)*)((?:\s+"[^"]*")*)"#).expect("it is valid")
    });
    let Some(parts) = VALUE.captures(pipeline) else {
        return Vec::new();
    };
    let text = |group| parts.get(group).map_or("", |part| part.as_str());
    let indexed = text(3)
        .split('"')
        .skip(1)
        .step_by(2)
        .filter(|_| !text(1).is_empty());
    text(2).split('.').skip(1).chain(indexed).collect()
}

/// The namespace that most templates of the chart in `folder` give their Application. One that comes from
/// the values is looked up in `values`, and then in the chart's own.
pub fn namespace_of(index: &Index, folder: &str, values: &Node) -> Option<String> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)^metadata:\s*\n(?:[ {].*\n)*?  namespace: *["']?(.*?)["']?\s*$"#)
            .expect("it is valid")
    });
    let defaults = index.document(&path::join(folder, "values.yaml"));
    let namespace_in = |template: SourceText| {
        let last = LINE.captures_iter(&template).last()?;
        let key = keys_in(&last[1]).join(".");
        let given = values
            .text_at(&key)
            .or_else(|| defaults.as_ref()?.root()?.text_at(&key));
        let namespace = if key.is_empty() { &last[1] } else { given? };
        names::is_label(namespace).then(|| namespace.to_owned())
    };
    let counts = templates_of_applications(index, folder)
        .filter_map(namespace_in)
        .counts();
    let commonest = counts
        .into_iter()
        .max_by(|one, other| (one.1, &one.0).cmp(&(other.1, &other.0)));
    commonest.map(|(namespace, _)| namespace)
}

/// The form of `list`, if that can be an app list.
pub fn form_of(list: &Node) -> Option<Form> {
    let values = list.pairs().map(|(.., value)| value).collect_vec();
    if list.is_empty() {
        None
    } else if list.is_list() {
        list.items()
            .iter()
            .all(|item| item.text_at("name").is_some())
            .then_some(Form::List)
    } else if values.iter().all(|value| value.boolean().is_some()) {
        list.is_map().then_some(Form::Booleans)
    } else {
        values
            .iter()
            .all(|value| value.is_map() || value.is_null())
            .then_some(Form::Map)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_switch_is_the_block_that_is_open_around_the_application() {
        let (each, one) = (
            |key: &str| Some(Toggle::Each(key.into())),
            |key: &str| Some(Toggle::One(key.into())),
        );
        for (before, expected) in [
            (
                "{{- range $name, $on := $.Values.argo.apps }}{{ if $on }}",
                each("argo.apps"),
            ),
            (
                "{{ if .Values.argo.on }}{{ range .Values.apps -}}",
                each("apps"),
            ),
            (
                r#"{{- if (index .Values "apps" "cert-manager") -}}"#,
                one("apps"),
            ),
            (
                "{{ if .Values.apps.dns.enabled }}{{ if .Values.a.b }}x{{ end }}",
                one("apps"),
            ),
            ("{{ if .Values.dns.enabled }}", None),
            ("{{ range .Values.projects }}x{{ end }}", None),
        ] {
            assert_eq!(
                toggle_in(&format!("{before}\nkind: Application\n")),
                expected,
                "{before}"
            );
        }
        assert_eq!(
            toggle_in("{{ range .Values.sets }}\nkind: ApplicationSet\n"),
            None
        );
    }
}
