//! Which scalars of a YAML tree are secrets, going by their keys and by what surrounds them.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::Secrecy;
use super::words::{self, WORDS};
use crate::path;
use crate::yaml::{Node, ScalarId};

const ARGO_CD_LABEL: &str = "argocd.argoproj.io/secret-type";

/// What a Kustomize patch is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Target {
    #[default]
    Unknown,
    Secret,
    Other,
}

/// How the text of a scalar is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Form {
    #[default]
    Text,
    /// In a generator's `files`, `password=a.txt` only gives a file its key.
    Path,
    /// In a `secretGenerator`'s `literals`, all after the first `=` is secret.
    Literal,
}

/// What is known of one scalar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    /// Of the scalar as a whole. It may hold a secret all the same, as a URL with a login does.
    pub secrecy: Secrecy,
    /// It matters if the scalar is a patch.
    pub(super) target: Target,
    pub(super) form: Form,
}

impl Verdict {
    /// The verdicts on `root`, which is what the scalar's text parses to.
    pub fn inside(self, root: &Node) -> Verdicts {
        Verdicts::for_target([root], self.target)
    }
}

/// The verdict on each scalar of a tree. An alias shares that of its anchor, so that
/// `password: *a` hides the value of `&a` too.
pub struct Verdicts(HashMap<ScalarId, Verdict>);

/// What the nodes above a value say of it.
#[derive(Clone, Copy, Default)]
struct Surroundings<'n> {
    /// The key, name, flag or path that says what the value is.
    label: &'n str,
    is_secret_data: bool,
    /// Whether that data is sealed, and so is no plain text.
    is_sealed: bool,
    form: Form,
    target: Target,
}

impl Verdicts {
    pub fn of<'n>(roots: impl IntoIterator<Item = &'n Node>) -> Self {
        Self::for_target(roots, Target::Unknown)
    }

    pub(super) fn for_target<'n>(
        roots: impl IntoIterator<Item = &'n Node>,
        target: Target,
    ) -> Self {
        let mut verdicts = Self(HashMap::new());
        for root in roots {
            let around = Surroundings {
                target,
                ..Surroundings::default()
            };
            verdicts.visit(root, around);
        }
        verdicts
    }

    pub fn on(&self, node: &Node) -> Verdict {
        let known = node.scalar_id().and_then(|id| self.0.get(&id));
        known.copied().unwrap_or_default()
    }

    fn visit<'n>(&mut self, node: &'n Node, around: Surroundings<'n>) {
        if let Some(value) = node.text() {
            return self.judge(node, secrecy_of(value, around), around);
        }
        let mut flag = None;
        let parameters = LazyCell::new(|| {
            let items = node.items().iter();
            items
                .filter_map(|item| item.text_at("name").zip(item.text_at("value")))
                .collect::<HashMap<_, _>>()
        });
        for item in node.items() {
            // In `[--password, hush]`, the flag says what the next item is.
            let text = item.text().unwrap_or_default();
            let label = flag.filter(|_| !text.starts_with('-'));
            flag = Some(text).filter(|text| text.starts_with("--") && !text.contains(['=', ' ']));
            let inside = Surroundings {
                label: label
                    .or_else(|| variable_set_by(item, |name| parameters.get(name).copied()))
                    .unwrap_or(around.label),
                ..around
            };
            self.visit(item, inside);
        }
        if node.is_map() {
            self.visit_map(node, around);
        }
    }

    fn visit_map<'n>(&mut self, map: &'n Node, around: Surroundings<'n>) {
        let target = match map.get("patch").and(map.text_at("target.kind")) {
            Some(kind) if kind.contains("Secret") && kind != "ExternalSecret" => Target::Secret,
            Some(_) => Target::Other,
            None => around.target,
        };
        let is_argo_cds = map
            .at("metadata.labels")
            .is_some_and(|labels| labels.get(ARGO_CD_LABEL).is_some());
        for (key, _, value) in map.pairs() {
            let holds_data = holds_secret_data(map, key, value, around);
            let inside = Surroundings {
                label: label_of(map, key, value, around),
                is_sealed: around.is_sealed
                    || map
                        .patched_path(key)
                        .unwrap_or(key)
                        .contains("encryptedData"),
                form: form_under(map, key, around),
                is_secret_data: around.is_secret_data || holds_data,
                target,
            };
            if holds_data && is_argo_cds && value.is_map() {
                for (label, _, field) in value.pairs() {
                    let is_secret_data = !WORDS.argocd.iter().any(|plain| plain == label);
                    let of_field = Surroundings {
                        label,
                        is_secret_data,
                        ..inside
                    };
                    self.visit(field, of_field);
                }
            } else {
                self.visit(value, inside);
            }
        }
    }

    fn judge(&mut self, scalar: &Node, secrecy: Secrecy, around: Surroundings<'_>) {
        let verdict = Verdict {
            secrecy,
            target: around.target,
            form: around.form,
        };
        if let Some(id) = scalar.scalar_id().filter(|_| verdict != Verdict::default()) {
            let known = self.0.entry(id).or_insert(verdict);
            known.secrecy = known.secrecy.max(secrecy);
        }
    }
}

/// Among Helm's parameters, the value of `env[0].name` says what that of `env[0].value` is.
fn variable_set_by<'n>(
    parameter: &Node,
    value_of: impl Fn(&str) -> Option<&'n str>,
) -> Option<&'n str> {
    let variable = parameter.text_at("name")?.strip_suffix(".value")?;
    value_of(&format!("{variable}.name"))
}

fn secrecy_of(value: &str, around: Surroundings<'_>) -> Secrecy {
    if value.trim().is_empty() {
        Secrecy::None
    } else if around.is_sealed {
        Secrecy::Withheld
    } else if words::is_secret(around.label, value)
        || (around.is_secret_data && words::is_literal(value) && !has_placeholder(value))
    {
        Secrecy::Password
    } else if around.is_secret_data || value.starts_with("ENC[") || value.contains("PRIVATE KEY") {
        Secrecy::Withheld
    } else if around.label.eq_ignore_ascii_case("secret") {
        Secrecy::Doubtful
    } else {
        Secrecy::None
    }
}

/// Whether `value` has a `<name>`, which argocd-vault-plugin fills in.
pub(super) fn has_placeholder(value: &str) -> bool {
    static PLACEHOLDER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"<[\w./:#| -]+>").expect("it is valid"));
    value.contains('<') && PLACEHOLDER.is_match(value)
}

/// What says what `value`, under `key` of `map`, is.
fn label_of<'n>(map: &'n Node, key: &'n str, value: &Node, around: Surroundings<'n>) -> &'n str {
    match map.patched_path(key) {
        Some(path) => path::file_name(path),
        // In an ExternalSecret, it only names the field to fill.
        None if key == "secretKey" && map.get("remoteRef").is_some() => "",
        // Manifests name a Secret in YAML. In JSON, as in an OAuth client's, `"secret"` is one.
        None if key == "secret" && map.pair(key).is_some_and(|(key, _)| !key.is_bare()) => {
            "clientSecret"
        }
        None if key == "value" => {
            let name = map.text_at("name").or(map.text_at("key"));
            let name = name.map(|name| name.trim_end_matches(".value"));
            name.filter(|name| words::is_secret_key(name))
                .unwrap_or(around.label)
        }
        None if value
            .text()
            .is_some_and(|text| words::is_one_of_many(around.label, key, text)) =>
        {
            "password"
        }
        None => key,
    }
}

/// Whether all of `value`, under `key` of `map`, goes into a Secret or is a password by its kind.
fn holds_secret_data(map: &Node, key: &str, value: &Node, around: Surroundings<'_>) -> bool {
    let kind = map.text_at("kind");
    match key {
        "stringData" | "encryptedData" => true,
        "data" => kind == Some("Secret") || around.target == Target::Secret,
        "value" => match map.patched_path(key) {
            Some(path) => patches_secret_data(path, value, around.target),
            None => map.text_at("type") == Some("password"),
        },
        _ => false,
    }
}

/// Kustomize reads its keys in any case.
fn form_under(map: &Node, key: &str, around: Surroundings<'_>) -> Form {
    let holder = map.text_at("kind").unwrap_or(around.label);
    let is = |word: &str, known: &str| word.eq_ignore_ascii_case(known);
    if is(key, "literals") && is(holder, "secretGenerator") {
        Form::Literal
    } else if is(key, "files") && holder.ends_with("Generator") {
        Form::Path
    } else {
        Form::Text
    }
}

fn patches_secret_data(path: &str, value: &Node, target: Target) -> bool {
    let is_at = |field: &str| path == field || path.starts_with(&format!("{field}/"));
    if is_at("/stringData") || is_at("/spec/encryptedData") {
        return true;
    }
    is_at("/data")
        && match target {
            Target::Secret => true,
            Target::Other => false,
            // A ConfigMap has `data` too, but only a Secret's has to be base64.
            Target::Unknown => {
                let fields = value.pairs().map(|(.., field)| field);
                fields.chain([value]).filter_map(Node::text).any(is_base64)
            }
        }
}

fn is_base64(value: &str) -> bool {
    let digits = value.trim_end_matches('=');
    value.len().is_multiple_of(4)
        && digits.contains(char::is_uppercase)
        && (digits.len() < value.len() || digits.contains(char::is_lowercase))
        && digits
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte))
}
