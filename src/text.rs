//! Small helpers for words, lines and messages.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let typed = spelt_plainly(typed);
    let tolerance = (typed.len() / 3).clamp(1, 4);
    candidates
        .into_iter()
        .map(|candidate| {
            (
                strsim::osa_distance(&typed, &spelt_plainly(candidate.as_ref())),
                candidate,
            )
        })
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// The start of `word`, without what people get wrong most: its case and its separators.
pub fn spelt_plainly(word: &str) -> String {
    word.chars()
        .take(100)
        .collect::<String>()
        .to_lowercase()
        .replace(['_', '-', ' '], "")
}

pub fn did_you_mean<S: AsRef<str>>(
    typed: &str,
    candidates: impl IntoIterator<Item = S>,
) -> Option<String> {
    nearest(typed, candidates).map(|word| format!("did you mean `{}`?", word.as_ref()))
}

/// "a, b, c".
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

/// "a, b, c and 4 more".
pub fn short_list<T: Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = list(items.by_ref().take(most));
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// Several hints on one line.
pub fn clauses(hints: &[String]) -> String {
    hints.join("; ").replace("?; ", "? ")
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun) {
        (1, _) => format!("1 {noun}"),
        (_, "child") => format!("{number} children"),
        (_, "branch") => format!("{number} branches"),
        _ => format!("{number} {noun}s"),
    }
}

/// `bytes` in UTF-8, if a byte-order mark says that they are UTF-16, as PowerShell saves text. Argo
/// CD and Kustomize read such a file.
pub fn to_utf8(bytes: Vec<u8>) -> Vec<u8> {
    match encoding_rs::Encoding::for_bom(&bytes) {
        Some((encoding, _)) if encoding != encoding_rs::UTF_8 => {
            encoding.decode(&bytes).0.into_owned().into_bytes()
        }
        _ => bytes,
    }
}

pub fn newline_of(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

pub fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |newline| newline + 1)
}

/// The start of the line after the one at `offset`.
pub fn line_end(text: &str, offset: usize) -> usize {
    text[offset..]
        .find('\n')
        .map_or(text.len(), |length| offset + length + 1)
}

/// Whether `span` starts and ends at the edges of words: `base` is not whole in `database`.
pub fn is_whole(text: &str, span: &Range<usize>) -> bool {
    let joined = |left: Option<char>, right: Option<char>| {
        left.is_some_and(char::is_alphanumeric) && right.is_some_and(char::is_alphanumeric)
    };
    let splits_word = |offset: usize| {
        joined(
            text[..offset].chars().next_back(),
            text[offset..].chars().next(),
        )
    };
    !splits_word(span.start) && !splits_word(span.end)
}

/// Every place where `needle` stands whole in `text`.
pub fn find_whole<'a>(text: &'a str, needle: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    text.match_indices(needle)
        .map(|(start, found)| start..start + found.len())
        .filter(|span| !span.is_empty() && is_whole(text, span))
}

pub fn contains_whole(text: &str, needle: &str) -> bool {
    find_whole(text, needle).next().is_some()
}

/// Whether `text` has `word`, and not as a part of a longer name: `a.example.com` is not in `b.a.example.com`.
pub fn stands_alone(text: &str, word: &str) -> bool {
    find_whole(text, word).any(|span| is_alone(text, &span))
}

pub fn is_alone(text: &str, span: &Range<usize>) -> bool {
    let joints = ['.', '-', '_'];
    is_whole(text, span)
        && !text[..span.start].ends_with(joints)
        && !text[span.end..].starts_with(joints)
}

/// The longest runs of characters that `belongs` accepts.
pub fn runs(text: &str, belongs: impl Fn(char) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut position = 0;
    std::iter::from_fn(move || {
        let start = position + text[position..].find(&belongs)?;
        position = text[start..]
            .find(|c| !belongs(c))
            .map_or(text.len(), |length| start + length);
        Some(start..position)
    })
}

/// The `user:password` that follows a URL's `://`. People write a password with `/` or `@` in it
/// unescaped.
pub fn url_login(after_scheme: &str) -> Option<&str> {
    // Minified JSON has many URLs on a line, and no space to end them.
    const LONGEST_URL: usize = 4096;
    let start = &after_scheme[..after_scheme.floor_char_boundary(LONGEST_URL)];
    let url = start
        .split(|c: char| c.is_whitespace() || c == '"')
        .next()?;
    let end_of_host = |from: usize| from + url[from..].find('/').unwrap_or(url.len() - from);
    let mut end = end_of_host(0);
    let (authority, host) = (&url[..end], url[..end].rsplit('@').next()?);
    let has_port = host
        .rsplit_once(':')
        .is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let may_be_host =
        has_port || host.starts_with('[') || (host.contains('.') && authority.contains('@'));
    if authority.contains(':')
        && !may_be_host
        && let Some(at) = url[end..].find('@')
    {
        end = end_of_host(end + at);
    }
    url[..end].rsplit_once('@').map(|(login, _)| login)
}

/// Characters that a terminal or a YAML reader would act on instead of showing.
pub fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` as one line that may reach a terminal, with control characters spelled out.
pub fn escaped(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => shown.push(c),
            _ if is_control(c) => shown.extend(c.escape_default()),
            _ => shown.push(c),
        }
    }
    shown
}

/// One word of a printed shell command.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let inert = |c: char| c.is_ascii_alphanumeric() || "_-./:@%+,=".contains(c);
    if !word.is_empty() && !word.starts_with('=') && word.chars().all(inert) {
        return Cow::Borrowed(word);
    }
    shlex::Quoter::new()
        .allow_nul(true)
        .quote(word)
        .unwrap_or(Cow::Borrowed("''"))
}

/// A shell command whose words all stay text.
pub fn shell<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    words
        .into_iter()
        .map(|word| shell_word(word.as_ref()).into_owned())
        .collect::<Vec<_>>()
        .join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_only_near_misses() {
        assert_eq!(
            nearest("app_spec", ["teamSpec", "appSpec"]),
            Some("appSpec")
        );
        assert_eq!(nearest("pdr", ["prd", "dev"]), Some("prd"));
        assert_eq!(nearest("banana", ["prd", "dev"]), None);
    }

    #[test]
    fn whole_words_end_at_punctuation() {
        assert_eq!(
            find_whole("database base-a /base", "base").collect::<Vec<_>>(),
            [9..13, 17..21]
        );
    }

    #[test]
    fn shell_words_come_back_unchanged() {
        let words = ["a b", "$(x)", "it's", "", "k=v", "=x", "*", "!1", "~"];
        assert_eq!(shlex::split(&shell(words)).unwrap(), words);
        assert_eq!(shell(["--set", "a.b=c"]), "--set a.b=c");
    }
}
