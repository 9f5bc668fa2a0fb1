//! Small helpers for words, lines and messages.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let plain =
        |word: &str| word.chars().take(100).collect::<String>().to_lowercase().replace(['_', '-', ' '], "");
    let typed = plain(typed);
    let tolerance = (typed.len() / 3).clamp(1, 4);
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&typed, &plain(candidate.as_ref())), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

pub fn did_you_mean<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> Option<String> {
    nearest(typed, candidates).map(|word| format!("did you mean `{}`?", word.as_ref()))
}

/// "a, b, c".
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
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
    let splits_word =
        |offset: usize| joined(text[..offset].chars().next_back(), text[offset..].chars().next());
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
        position = text[start..].find(|c| !belongs(c)).map_or(text.len(), |length| start + length);
        Some(start..position)
    })
}

/// Hides the credentials of every URL in `text`.
pub fn redact(text: &str) -> Cow<'_, str> {
    static CREDENTIALS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"((?i-u:https?)://)[^/ \n]+@|(://[^/ \n:@]*:)[^/ \n]+@").expect("a valid pattern")
    });
    if text.contains('@') && text.contains("://") {
        CREDENTIALS.replace_all(text, "$1$2***@")
    } else {
        Cow::Borrowed(text)
    }
}

/// Characters that a terminal or a YAML reader would act on instead of showing.
pub fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` as it may reach a terminal: no credentials, and control characters spelled out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in redact(text).chars() {
        match c {
            '\n' | '\t' => shown.push(c),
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
    shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or(Cow::Borrowed("''"))
}

/// A shell command whose words all stay text.
pub fn shell<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    words.into_iter().map(|word| shell_word(word.as_ref()).into_owned()).collect::<Vec<_>>().join(" ")
}

/// `text` as a Markdown code span, which no character inside it can end.
pub fn code_span(text: &str) -> String {
    let longest = runs(text, |c| c == '`').map(|run| run.len()).max().unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest + 1), if longest == 0 { "" } else { " " });
    format!("{fence}{pad}{}{pad}{fence}", printable(text).replace('\n', " "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_only_near_misses() {
        assert_eq!(nearest("app_spec", ["teamSpec", "appSpec"]), Some("appSpec"));
        assert_eq!(nearest("pdr", ["prd", "dev"]), Some("prd"));
        assert_eq!(nearest("banana", ["prd", "dev"]), None);
    }

    #[test]
    fn whole_words_end_at_punctuation() {
        assert_eq!(find_whole("database base-a /base", "base").collect::<Vec<_>>(), [9..13, 17..21]);
    }

    #[test]
    fn output_holds_no_token_and_no_escape_code() {
        assert_eq!(printable("https://x:s3@cret@host/a \x1b[2J"), "https://***@host/a \\u{1b}[2J");
        assert_eq!(printable("https://token@host/a"), "https://***@host/a");
        assert_eq!(
            printable("ssh://git:pw@host/a ssh://git@host/a"),
            "ssh://git:***@host/a ssh://git@host/a"
        );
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
