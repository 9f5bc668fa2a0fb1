//! What a bare scalar means to Helm, and how to write a string so that it stays one.

use crate::text;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Null,
    Boolean(bool),
    Number(f64),
    String,
}

pub fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

/// YAML 1.1 as go-yaml 2 reads it, which both Helm and Kubernetes use.
pub fn resolve(text: &str) -> Type {
    match text {
        _ if is_null(text) => Type::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Type::Boolean(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Type::Boolean(false)
        }
        ".nan" | ".NaN" | ".NAN" => Type::Number(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Type::Number(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Type::Number(f64::NEG_INFINITY),
        _ => number(text).map_or(Type::String, Type::Number),
    }
}

fn number(text: &str) -> Option<f64> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
        return None;
    }
    // After a leading dot, Go's own float syntax applies: an underscore only between digits.
    let digit_at = |index: Option<usize>| {
        index
            .and_then(|i| text.as_bytes().get(i))
            .is_some_and(u8::is_ascii_digit)
    };
    if text.starts_with('.')
        && !text
            .match_indices('_')
            .all(|(i, _)| digit_at(i.checked_sub(1)) && digit_at(Some(i + 1)))
    {
        return None;
    }
    let digits = text.replace('_', "");
    integer(&digits).or_else(|| digits.parse().ok().filter(|value: &f64| value.is_finite()))
}

fn integer(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.get(..2) {
        Some("0x" | "0X") => (16, &unsigned[2..]),
        Some("0o" | "0O") => (8, &unsigned[2..]),
        Some("0b" | "0B") => (2, &unsigned[2..]),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    // With a sign, it has to fit a signed integer.
    match text.as_bytes()[0] {
        b'-' => 0_i64
            .checked_sub_unsigned(magnitude)
            .map(|value| value as f64),
        b'+' => i64::try_from(magnitude).ok().map(|value| value as f64),
        _ => Some(magnitude as f64),
    }
}

/// Where a node stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Block,
    /// Between brackets or braces, where more characters have a meaning.
    Flow,
}

/// Whether every YAML reader takes `text`, bare, for that same string.
pub fn can_be_bare(text: &str, around: Style) -> bool {
    // Other readers see dates, times and numbers too large for Helm in these.
    let numeric_looking = text.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        && text
            .chars()
            .all(|c| c.is_ascii_digit() || "_:-+.eETtZ ".contains(c))
        && text.matches('.').count() < 2;
    text.starts_with(|c: char| c.is_alphanumeric() || "/._$^(".contains(c))
        && !text.ends_with([' ', ':'])
        && !text.starts_with("...")
        && !text.starts_with("0x")
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.contains(|c: char| text::is_control(c) || (c.is_whitespace() && c != ' '))
        && !(around == Style::Flow && text.contains([',', '[', ']', '{', '}', '?', ':']))
        && !numeric_looking
        && resolve(text) == Type::String
}

/// `text` as a scalar, bare if that is safe.
pub fn write(text: &str, around: Style) -> String {
    if can_be_bare(text, around) {
        text.to_owned()
    } else {
        format!("\"{}\"", escape(text))
    }
}

/// `text` as it stands between double quotes, in YAML, JSON and Jsonnet alike.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '"' | '\\' => escaped.extend(['\\', c]),
            '\n' => escaped.push_str("\\n"),
            _ if text::is_control(c) => escaped.push_str(&format!("\\u{:04x}", c as u32)),
            _ => escaped.push(c),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_helm_reads_them() {
        for (text, value) in [
            ("1.10", 1.1),
            ("0123", 83.0),
            ("089", 89.0),
            ("1_000", 1e3),
            ("12345e7", 12345e7),
        ] {
            assert_eq!(resolve(text), Type::Number(value), "{text}");
        }
        for text in [
            "2024-01-02",
            "12:30",
            "1.2.3",
            "6063e999",
            "-inf",
            "1e",
            "0x",
            "yEs",
        ] {
            assert_eq!(resolve(text), Type::String, "{text}");
        }
    }

    #[test]
    fn quotes_only_what_could_be_misread() {
        for text in [
            "k8s-a",
            "1.21.1",
            "v1.10",
            "https://a.example/b.git",
            "git@host:a/b",
            "../values/a.yaml",
            "10.0.0.1",
        ] {
            assert_eq!(write(text, Style::Block), text);
        }
        for text in [
            "no",
            "1.10",
            "0123",
            "1e3",
            "12:30",
            "2024-01-02",
            "",
            "a: b",
            "a #b",
            "*a",
            "- a",
            "~",
        ] {
            assert_eq!(write(text, Style::Block), format!("\"{text}\""));
        }
    }
}
