//! Finds passwords and tokens in text, so that no message, commit or pull request shows them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::text;

#[derive(Deserialize)]
struct Words {
    endings: Vec<String>,
    words: Vec<String>,
    ambiguous: HashMap<String, Vec<String>>,
    fields: Vec<String>,
    references: Vec<String>,
    lookups: Vec<String>,
    webhooks: Vec<String>,
}

static WORDS: LazyLock<Words> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("../templates/words/secrets.yaml"))
        .expect("the built-in list is valid")
});

/// `adminPassword`, `ADMIN_PASSWORD` and `admin.password` all give `admin` and `password`.
fn words_of(key: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in key.chars() {
        if c.is_uppercase()
            && spaced.ends_with(|before: char| before.is_lowercase() || before.is_numeric())
        {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    text::runs(&spaced, char::is_alphabetic)
        .map(|run| spaced[run].to_lowercase())
        .collect()
}

/// Whether `value`, under `key`, is itself a secret, and neither the name of one nor a switch.
pub fn is_secret(key: &str, value: &str) -> bool {
    let words = words_of(key);
    let Some((last, before)) = words.split_last() else {
        return false;
    };
    if !is_literal(value) || before.iter().any(|word| WORDS.references.contains(word)) {
        return false;
    }
    if WORDS.words.contains(last) || WORDS.endings.iter().any(|ending| last.ends_with(ending)) {
        return true;
    }
    match (WORDS.ambiguous.get(last), before.last()) {
        (Some(qualifiers), Some(word)) if qualifiers.contains(word) => true,
        // `secretKey` is a credential to MinIO, and a Secret's field to others.
        (Some(_), word) if last == "secret" || word.is_some_and(|word| word == "secret") => {
            !is_name(value)
        }
        _ => false,
    }
}

/// Whether whatever is typed for `key` may be a secret.
pub fn is_secret_key(key: &str) -> bool {
    is_secret(key, "a1b2c3")
}

fn is_literal(value: &str) -> bool {
    // An Authorization header has its scheme first.
    let schemes = ["Bearer ", "Basic ", "token "];
    let value = schemes
        .iter()
        .find_map(|scheme| value.strip_prefix(scheme))
        .unwrap_or(value);
    let is_switch = [
        "true", "false", "null", "~", "yes", "no", "0", "1", "{}", "[]",
    ]
    .contains(&value.to_lowercase().as_str());
    // Argo CD's own settings refer to a Secret's field as `$oidc.clientSecret`.
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        !name.contains('$') && (name.contains(['.', ':']) || !name.contains(char::is_lowercase))
    });
    let is_looked_up =
        value.contains("{{") || WORDS.lookups.iter().any(|start| value.starts_with(start));
    !(value.trim().is_empty() || is_switch || is_variable || is_looked_up)
}

/// Whether `value` reads like the name of a Kubernetes object or of a field: `grafana-admin`,
/// `password`.
fn is_name(value: &str) -> bool {
    let parts = || value.split(['-', '_', '.', '/']);
    let is_word = |part: &str| part.chars().all(char::is_alphabetic) || part.len() <= 4;
    let names_a_field = || {
        words_of(value).last().is_some_and(|last| {
            WORDS.fields.contains(last)
                || WORDS.endings.contains(last)
                || WORDS.words.contains(last)
                || WORDS.ambiguous.contains_key(last)
        })
    };
    parts().all(is_word) && (parts().count() > 1 || names_a_field())
}

/// The value that starts at `start`: to its closing quote, or to whichever of `ends` comes first.
fn value_at(line: &str, start: usize, ends: &[&str]) -> Range<usize> {
    let rest = &line[start..];
    if let Some(quote) = rest.chars().next().filter(|c| "\"'".contains(*c)) {
        let is_end =
            |at: &usize| !rest[..=*at].ends_with('\\') && !rest[at + 2..].starts_with(quote);
        let length = rest[1..]
            .match_indices(quote)
            .map(|(at, _)| at)
            .find(is_end)
            .unwrap_or(rest.len() - 1);
        return start + 1..start + 1 + length;
    }
    let length = ends
        .iter()
        .filter_map(|end| rest.find(end))
        .min()
        .unwrap_or(rest.len());
    start..start + rest[..length].trim_end().len()
}

/// Each `key: value` and `key=value` of a line.
fn assignments(line: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    let keys = text::runs(line, |c| c.is_alphanumeric() || "-_.".contains(c));
    keys.filter_map(|key| {
        let after = line[key.end..].trim_start_matches(['"', '\'']);
        let is_quoted = after.len() < line.len() - key.end;
        let (value, ends): (&str, &[&str]) =
            match after.trim_start_matches(' ').split_at_checked(1)? {
                ("=", value) if after.starts_with('=') => (value, &[" ", ";", "&", "\"", "'"]),
                ("=", value) => (value.trim_start(), &[" #"]),
                (":", value) if !is_quoted && !value.starts_with([' ', '\t']) => return None,
                (":", value) if line[..key.start].contains(['{', '[']) => {
                    (value.trim_start(), &[" #", ",", "}"])
                }
                (":", value) => (value.trim_start(), &[" #"]),
                _ => return None,
            };
        Some((&line[key], value_at(line, line.len() - value.len(), ends)))
    })
}

fn opens_block(value: &str) -> bool {
    value.len() <= 3 && value.starts_with(['|', '>'])
}

/// Where `text` holds secrets, in order. It need not parse, so that a broken file shows none
/// either.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<_> = text::url_credentials(text)
        .filter(|span| is_literal_login(&text[span.clone()]))
        .collect();
    // In `{name: DB_PASSWORD, value: …}`, the name says what the value is.
    let mut name = "";
    // The indentation of a secret's key whose value is on the lines below.
    let mut block = None;
    let mut offset = 0;
    for whole_line in text.split_inclusive('\n') {
        let line = whole_line.trim_end();
        let indent = line.len() - line.trim_start().len();
        if block.is_some_and(|margin| indent > margin) {
            found.push(offset + indent..offset + line.len());
        } else if !line.is_empty() {
            block = None;
            for (key, span) in assignments(line) {
                let value = &line[span.clone()];
                // Manifests name a Secret in YAML. In JSON, as in an OAuth client's, `"secret"` is one.
                let is_of_client = key == "secret"
                    && line.contains("\"secret\"")
                    && is_literal(value)
                    && value != "{";
                if is_of_client || is_secret(if key == "value" { name } else { key }, value) {
                    if opens_block(value) {
                        block = line.find(key);
                    } else {
                        found.push(offset + span.start..offset + span.end);
                    }
                } else if key == "name" || (key == "type" && value == "password") {
                    name = value;
                } else if key == "path" && value.starts_with('/') {
                    // In a JSON patch, the path does.
                    name = value.rsplit('/').next().unwrap_or(value);
                }
            }
        }
        offset += whole_line.len();
    }
    let webhooks =
        webhook_tokens(text).filter(|token| !found.iter().any(|span| span.contains(&token.start)));
    found.extend(webhooks.collect::<Vec<_>>());
    found.sort_by_key(|span| span.start);
    found
}

fn webhook_tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let starts = WORDS
        .webhooks
        .iter()
        .flat_map(|lead| text.match_indices(lead).map(|(at, _)| at + lead.len()));
    starts.filter_map(|start| {
        let token = text[start..]
            .split(|c: char| c.is_whitespace() || "\"',]".contains(c))
            .next()?;
        (is_literal(token) && !token.contains('$')).then_some(start..start + token.len())
    })
}

fn is_literal_login(login: &str) -> bool {
    is_literal(
        login
            .split_once(':')
            .map_or(login, |(_, password)| password),
    )
}

/// `text` without its secrets.
pub fn hide(text: &str) -> Cow<'_, str> {
    text::hide(text, find(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_however_it_is_written() {
        for (text, shown) in [
            ("adminPassword: a b#c # note", "adminPassword: *** # note"),
            (
                "db: {user: app, pass: 'x, y', port: 1}",
                "db: {user: app, pass: '***', port: 1}",
            ),
            (r#"{"apiKey":"a\"b","id":1}"#, r#"{"apiKey":"***","id":1}"#),
            (
                "- --oidc-client-secret=abc --debug",
                "- --oidc-client-secret=*** --debug",
            ),
            (
                "dsn: Server=db;Password=abc;Port=1",
                "dsn: Server=db;Password=***;Port=1",
            ),
            ("aws_secret_access_key = a/b", "aws_secret_access_key = ***"),
            (
                "- name: PGPASSWORD\n  value: abc\n- name: A\n  value: b",
                "- name: PGPASSWORD\n  value: ***\n- name: A\n  value: b",
            ),
            (
                "token: |\n  abc\n  def\nnext: 1",
                "token: |\n  ***\n  ***\nnext: 1",
            ),
            ("url: amqp://app:a/b@queue/x", "url: amqp://app:***@queue/x"),
            (
                "to: 'https://hooks.slack.com/services/T0/B0/abc'",
                "to: 'https://hooks.slack.com/***'",
            ),
            ("secretKey: wJal9rXUtn", "secretKey: ***"),
            ("Authorization: Bearer abc", "Authorization: ***"),
            ("password: $2a$10$abc.def", "password: ***"),
            ("passwordHash: $6$abc$def", "passwordHash: ***"),
        ] {
            assert_eq!(hide(text), shown);
        }
    }

    #[test]
    fn what_only_refers_to_a_secret_stays() {
        for text in [
            "existingSecret: abc123xyz",
            "secretName: abc123xyz",
            "secret: grafana-admin",
            "secretKey: password",
            "secretKey: username",
            "passwordKey: admin",
            "key: tls.crt",
            "automountServiceAccountToken: false",
            "password: ''",
            "password: '{{ .Values.password }}'",
            "password: <path:kv/data/db#password>",
            "clientSecret: $oidc.clientSecret",
            "url: postgres://app:${PASSWORD}@db/x",
            "bypass: all",
            "Authorization: Bearer ${TOKEN}",
            "to: https://hooks.slack.com/services/${HOOK}",
        ] {
            assert_eq!(hide(text), text);
        }
    }
}
