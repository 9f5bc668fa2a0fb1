//! Finds secrets in text of any kind, line by line: a script, an INI file, or YAML that is broken.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use regex::Regex;

use super::words::{self, WORDS, is_literal, is_secret};
use crate::{path, text};

/// A name that is longer says nothing of the value after it.
const LONGEST_NAME: usize = 256;
/// The keys under which a Secret, a sealed one and a generator have their values.
const DATA_KEYS: [&str; 4] = ["data", "stringData", "encryptedData", "literals"];

/// Whether a parser has seen all of the text's structure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Structure {
    Parsed,
    /// Any `data` may then be that of a Secret which the text mentions.
    Unknown,
}

/// Where `text` holds secrets, in no particular order.
pub(super) fn find(text: &str, structure: Structure) -> Vec<Range<usize>> {
    static MENTION: LazyLock<Regex> = LazyLock::new(|| {
        let kind = r#"kind["']?\s*:\s*["']?(Sealed)?Secret(Generator)?\b"#;
        Regex::new(&format!("{kind}|secretGenerator|stringData")).expect("it is valid")
    });
    let mut scanner = Scanner {
        has_secret_data: structure == Structure::Unknown && MENTION.is_match(text),
        is_parsed: structure == Structure::Parsed,
        ..Scanner::default()
    };
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        scanner.read(line.trim_end(), offset);
        offset += line.len();
    }
    let has_literal_password = |login: &Range<usize>| {
        let login = &text[login.clone()];
        is_literal(
            login
                .split_once(':')
                .map_or(login, |(_, password)| password),
        )
    };
    let mut found = scanner.found;
    found.extend(logins(text).filter(has_literal_password));
    found.extend(tokens(text));
    found
}

#[derive(Default)]
struct Scanner<'t> {
    has_secret_data: bool,
    is_parsed: bool,
    /// In `{name: DB_PASSWORD, value: …}` the name says what the value is, and in a JSON patch the
    /// path does.
    name: &'t str,
    /// The column of a key whose secret value is on the lines below.
    block: Option<usize>,
    found: Vec<Range<usize>>,
}

impl<'t> Scanner<'t> {
    /// `line` starts at `offset` of the text.
    fn read(&mut self, line: &'t str, offset: usize) {
        let content = line.trim_start();
        let indent = line.len() - content.len();
        // The items of a list may stand in the column of its key, and a template's actions anywhere.
        let is_in_block =
            |column: usize| indent > column || (indent == column && content.starts_with("- "));
        if content.is_empty() || (content.starts_with("{{") && content.ends_with("}}")) {
            return;
        }
        if self.block.is_some_and(is_in_block) {
            return self.found.push(offset + indent..offset + line.len());
        }
        self.block = None;
        let mut read_to = 0;
        for assignment in assignments(line) {
            if assignment.key.start >= read_to
                && let Some(secret) = self.judge(line, &assignment)
            {
                read_to = secret.end;
                self.found.push(offset + secret.start..offset + secret.end);
            }
        }
    }

    fn judge(&mut self, line: &'t str, assignment: &Assignment) -> Option<Range<usize>> {
        let key = &line[assignment.key.clone()];
        if matches!(key, "name" | "type" | "path") {
            let start = &line[..line.floor_char_boundary(assignment.start + LONGEST_NAME)];
            let value = &line[assignment.value(start)];
            if key == "name" || value == "password" || (key == "path" && value.starts_with('/')) {
                self.name = value;
            }
            return None;
        }
        let label = if key == "value" { self.name } else { key };
        let field = label.split('/').nth(1).unwrap_or(label);
        let is_data = self.has_secret_data && DATA_KEYS.contains(&field);
        if !is_data && !words::is_secret_key(path::file_name(label)) {
            return None;
        }
        let span = assignment.value(line);
        let value = &line[span.clone()];
        // The tree tells what in a list or a map is secret.
        if self.is_parsed && line[assignment.start..].starts_with(['[', '{']) {
            return None;
        }
        let opens_block = value.len() <= 3 && value.starts_with(['|', '>']);
        if opens_block || (is_data && (value.is_empty() || value.starts_with(['#', '{', '[']))) {
            self.block = Some(assignment.key.start);
            return value
                .starts_with(['{', '['])
                .then_some(span.start..line.len());
        }
        // Manifests name a Secret in YAML. In JSON, as in an OAuth client's, `"secret"` is one.
        let is_of_client = line[..assignment.key.end].ends_with("\"secret")
            && is_literal(value)
            && !value.starts_with('{');
        (is_data || is_of_client || is_secret(path::file_name(label), value)).then_some(span)
    }
}

/// `key: value`, `key=value` or `--key value`.
pub(super) struct Assignment {
    pub key: Range<usize>,
    pub form: Form,
    /// Where the value starts.
    start: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// `key=value`, as in a flag or a connection string.
    Joined,
    /// `--key value`.
    Flag,
    /// `<key>value</key>`.
    Element,
    /// `key value`, alone on its line, as in redis.conf.
    Directive,
    /// `key: value` after a bracket.
    Flow,
    /// `key: value` or `key = value`, to the end of the line.
    Line,
}

impl Assignment {
    /// Where the value is in `line`, without its quotes.
    pub fn value(&self, line: &str) -> Range<usize> {
        let rest = &line[self.start..];
        if let Some(quote) = rest.chars().next().filter(|c| "\"'".contains(*c)) {
            return self.start + 1..self.start + 1 + quoted_length(&rest[1..], quote);
        }
        let ends = |&(at, c): &(usize, char)| match self.form {
            Form::Joined | Form::Flag => c.is_whitespace() || ";&\"'`".contains(c),
            Form::Element => c == '<',
            Form::Directive => false,
            Form::Flow if ",}".contains(c) => true,
            Form::Flow | Form::Line => rest[at..].starts_with(" #"),
        };
        let length = rest
            .char_indices()
            .find(ends)
            .map_or(rest.len(), |(at, _)| at);
        self.start..self.start + rest[..length].trim_end().len()
    }
}

/// How far it is to the closing `quote`. One that is doubled or escaped does not close.
fn quoted_length(text: &str, quote: char) -> usize {
    let mut characters = text.char_indices().peekable();
    while let Some((at, c)) = characters.next() {
        if c == '\\' && quote == '"' {
            characters.next();
        } else if c == quote && characters.next_if(|(_, next)| *next == quote).is_none() {
            return at;
        }
    }
    text.len()
}

pub(super) fn assignments(line: &str) -> impl Iterator<Item = Assignment> {
    let indent = line.len() - line.trim_start().len();
    let first_bracket = line.find(['{', '[']).unwrap_or(line.len());
    let keys = text::runs(line, |c| c.is_alphanumeric() || "-_.".contains(c));
    keys.filter_map(move |key| {
        let after = line[key.end..].trim_start_matches(['"', '\'']);
        let is_quoted = after.len() < line.len() - key.end;
        let is_flag = line[key.clone()].starts_with("--") && after.starts_with(' ');
        let (value, form) = match after.trim_start_matches(' ').split_at_checked(1)? {
            ("=", value) if after.starts_with('=') => (value, Form::Joined),
            ("=", value) => (value.trim_start(), Form::Line),
            (":", value) if !is_quoted && value.starts_with(|c| c != ' ' && c != '\t') => {
                return None;
            }
            (":", value) if first_bracket < key.start => (value.trim_start(), Form::Flow),
            (":", value) => (value.trim_start(), Form::Line),
            (">", value) if line[..key.start].ends_with('<') => (value, Form::Element),
            _ if key.start == indent
                && after.starts_with(' ')
                && words::looks_generated(after.trim()) =>
            {
                (after.trim_start(), Form::Directive)
            }
            (first, _) if is_flag && !"-\\".contains(first) => (after.trim_start(), Form::Flag),
            _ => return None,
        };
        Some(Assignment {
            key,
            form,
            start: line.len() - value.len(),
        })
    })
}

/// Where each URL or connection string has credentials. Over HTTP, the user is often the token
/// itself, so it is a part of them.
pub(super) fn logins(text: &str) -> impl Iterator<Item = Range<usize>> {
    // `app:hush@tcp(db:3306)/x` is Go's form for MySQL. `app:1@sha256:…` is an image.
    static WITHOUT_SCHEME: LazyLock<Regex> = LazyLock::new(|| {
        let server = r"(?:tcp|unix)\(|[a-zA-Z0-9.-]{1,253}:[0-9]{2,5}(?-u:\b)";
        let login = r#"(?m)(?:^|[ ="'`])[a-zA-Z0-9_.-]+:([^ \t\n"'/][^ \t\n"']*?)"#;
        Regex::new(&format!("{login}@(?:{server})")).expect("it is valid")
    });
    static OF_CURL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#" (?:-u|--user) ["']?[a-zA-Z][a-zA-Z0-9_.@-]*:([^ \t\n"']+)"#)
            .expect("it is valid")
    });
    let of_curl = text.contains("curl ").then(|| OF_CURL.captures_iter(text));
    let of_curl = of_curl
        .into_iter()
        .flatten()
        .filter_map(|found| Some(found.get(1)?.range()));
    let text = if text.contains('@') { text } else { "" };
    let in_urls = text.match_indices("://").filter_map(|(colon, separator)| {
        let start = colon + separator.len();
        let login = text::url_login(&text[start..])?;
        let scheme = text[..colon]
            .rsplit(|c: char| !c.is_ascii_alphabetic())
            .next()?;
        let is_http = ["http", "https"]
            .iter()
            .any(|http| scheme.eq_ignore_ascii_case(http));
        let skipped = if is_http { 0 } else { login.find(':')? + 1 };
        Some(start + skipped..start + login.len())
    });
    let others = (!text.is_empty()).then(|| WITHOUT_SCHEME.captures_iter(text));
    let others = others.into_iter().flatten();
    in_urls.chain(of_curl).chain(
        others
            .filter(|found| !found[0].contains("mailto:"))
            .filter_map(|found| Some(found.get(1)?.range())),
    )
}

/// The tokens that their own form gives away: a chat webhook's, or one with a known prefix.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    const SHORTEST: usize = 24;
    static LEADS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        AhoCorasick::new(WORDS.webhooks.iter().chain(&WORDS.tokens)).expect("the list is short")
    });
    let mut read_to = 0;
    LEADS.find_iter(text).filter_map(move |lead| {
        let is_webhook = lead.pattern().as_usize() < WORDS.webhooks.len();
        let start = if is_webhook { lead.end() } else { lead.start() };
        if start < read_to || !(is_webhook || text::is_whole(text, &(start..start))) {
            return None;
        }
        let token = text[start..]
            .split(|c: char| c.is_whitespace() || "\"'`,]".contains(c))
            .next()?;
        read_to = start + token.len();
        // In a webhook's URL, `$` starts a variable. In a hash, it parts the fields.
        let is_token = if is_webhook {
            is_literal(token) && !token.contains('$')
        } else {
            token.len() >= SHORTEST
        };
        is_token.then_some(start..read_to)
    })
}
