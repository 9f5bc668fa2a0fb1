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

pub fn newline_of(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

pub fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |newline| newline + 1)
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
    let url = after_scheme.split(char::is_whitespace).next()?;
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

/// Where each URL in `text` has credentials. Over HTTP, the user is often the token itself.
pub fn url_credentials(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("://").filter_map(|(colon, separator)| {
        let start = colon + separator.len();
        let login = url_login(&text[start..])?;
        let scheme = text[..colon]
            .rsplit(|c: char| !c.is_ascii_alphabetic())
            .next()?;
        let is_http = ["http", "https"]
            .iter()
            .any(|http| scheme.eq_ignore_ascii_case(http));
        let skipped = if is_http { 0 } else { login.find(':')? + 1 };
        Some(start + skipped..start + login.len())
    })
}

/// What stands in the place of a secret.
pub const HIDDEN: &str = "***";

/// `text` with each of `spans`, which are in order, hidden.
pub fn hide(text: &str, spans: impl IntoIterator<Item = Range<usize>>) -> Cow<'_, str> {
    let (mut shown, mut position) = (String::new(), 0);
    for span in spans {
        if span.start >= position {
            shown += &text[position..span.start];
            shown += HIDDEN;
        }
        position = position.max(span.end);
    }
    if shown.is_empty() {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(shown + &text[position..])
    }
}

/// Hides the credentials of every URL in `text`.
pub fn redact(text: &str) -> Cow<'_, str> {
    if text.contains('@') {
        hide(text, url_credentials(text))
    } else {
        Cow::Borrowed(text)
    }
}

/// Characters that a terminal or a YAML reader would act on instead of showing.
pub fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` as one line that may reach a terminal: no credentials, and control characters spelled
/// out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in redact(text).chars() {
        match c {
            '\t' => shown.push(c),
            _ if is_control(c) => shown.extend(c.escape_default()),
            _ => shown.push(c),
        }
    }
    shown
}

/// Like `printable`, for text whose line breaks are meant.
pub fn printable_lines(text: &str) -> String {
    text.split('\n')
        .map(printable)
        .collect::<Vec<_>>()
        .join("\n")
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

/// `text` as a Markdown code span, which no character inside it can end.
pub fn code_span(text: &str) -> String {
    let longest = runs(text, |c| c == '`')
        .map(|run| run.len())
        .max()
        .unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest + 1), if longest == 0 { "" } else { " " });
    format!("{fence}{pad}{}{pad}{fence}", printable(text))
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
    fn output_holds_no_token_and_no_escape_code() {
        assert_eq!(
            printable("https://x:s3@cret@host/a \x1b[2J"),
            "https://***@host/a \\u{1b}[2J"
        );
        assert_eq!(printable("https://token@host/a"), "https://***@host/a");
        assert_eq!(
            printable("ssh://git:pw@host/a ssh://git@host/a"),
            "ssh://git:***@host/a ssh://git@host/a"
        );
    }

    #[test]
    fn a_password_may_hold_a_slash_and_a_port_is_none() {
        for (url, shown) in [
            (
                "postgres://app:a/b+c@db.example.com/x",
                "postgres://app:***@db.example.com/x",
            ),
            (
                "https://ci:a/b@example.com/a@b",
                "https://***@example.com/a@b",
            ),
            (
                "https://ci:a@b/c@example.com/a",
                "https://***@example.com/a",
            ),
            ("redis://:a/b@cache:6379", "redis://:***@cache:6379"),
        ] {
            assert_eq!(redact(url), shown);
        }
        for url in [
            "oci://registry:5000/a@sha256:1",
            "https://example.com/@team",
            "https://[::1]/a@b",
        ] {
            assert_eq!(redact(url), url);
        }
    }

    #[test]
    fn shell_words_come_back_unchanged() {
        let words = ["a b", "$(x)", "it's", "", "k=v", "=x", "*", "!1", "~"];
        assert_eq!(shlex::split(&shell(words)).unwrap(), words);
        assert_eq!(shell(["--set", "a.b=c"]), "--set a.b=c");
    }

    #[test]
    fn a_backtick_cannot_end_a_code_span() {
        assert_eq!(code_span("a` @team"), "`` a` @team ``");
    }
}
