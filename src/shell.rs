//! Commands for the user's shell. They are values until they are printed, so that every word is
//! quoted once.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use crate::text;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Command(Vec<Token>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Token {
    Word(String),
    /// A name from the repository, which the program must not take for an option.
    Name(String),
    Variable(&'static str),
    Assignment(&'static str, Command),
    /// A whole line from a team's template, whose values are quoted already.
    Written(String),
    Pipe,
    And,
}

impl Command {
    pub fn new(words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self(Vec::new()).with(words)
    }

    pub fn written(line: &str) -> Self {
        Self(vec![Token::Written(line.to_owned())])
    }

    /// Keeps what `self` prints in `variable`.
    pub fn assigned_to(self, variable: &'static str) -> Self {
        Self(vec![Token::Assignment(variable, self)])
    }

    pub fn with(mut self, words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.0.extend(
            words
                .into_iter()
                .map(|word| Token::Word(word.as_ref().to_owned())),
        );
        self
    }

    pub fn with_names(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let names = names.into_iter();
        self.0
            .extend(names.map(|name| Token::Name(name.as_ref().to_owned())));
        self
    }

    /// The word after each `flag`.
    pub fn values_of<'c>(&'c self, flag: &'c str) -> Box<dyn Iterator<Item = &'c str> + 'c> {
        let own = self
            .0
            .iter()
            .tuple_windows()
            .filter_map(move |pair| match pair {
                (Token::Word(word), Token::Word(value)) if word == flag => Some(value.as_str()),
                _ => None,
            });
        let assigned = self.0.iter().filter_map(move |token| match token {
            Token::Assignment(_, command) => Some(command.values_of(flag)),
            _ => None,
        });
        Box::new(own.chain(assigned.flatten()))
    }

    pub fn with_variable(mut self, name: &'static str) -> Self {
        self.0.push(Token::Variable(name));
        self
    }

    pub fn pipe(self, next: Self) -> Self {
        Self([self.0, vec![Token::Pipe], next.0].concat())
    }

    /// Runs `next` if `self` succeeds.
    pub fn and(self, next: Self) -> Self {
        Self([self.0, vec![Token::And], next.0].concat())
    }

    /// Runs `next` with the words that `self` prints, if there are any.
    pub fn xargs(self, next: Self) -> Self {
        self.pipe(Self([Self::new(["xargs", "-r"]).0, next.0].concat()))
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_joint = |token: &Token| matches!(token, Token::Pipe | Token::And);
        let end_of_options = Token::Word("--".to_owned());
        let mut tokens = Vec::new();
        for program in self
            .0
            .chunk_by(|one, next| !is_joint(one) && !is_joint(next))
        {
            let (names, others): (Vec<_>, Vec<_>) = program
                .iter()
                .partition(|token| matches!(token, Token::Name(_)));
            // An Application that is called `--all` must not select them all.
            if names
                .iter()
                .any(|name| matches!(name, Token::Name(name) if name.starts_with('-')))
            {
                tokens.extend(others.into_iter().chain([&end_of_options]).chain(names));
            } else {
                tokens.extend(program);
            }
        }
        tokens.into_iter().format(" ").fmt(f)
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Word(word) | Self::Name(word) => f.write_str(&text::shell_word(word)),
            Self::Variable(name) => write!(f, "\"${name}\""),
            Self::Assignment(name, command) => write!(f, "{name}=$({command})"),
            Self::Written(line) => f.write_str(line),
            Self::Pipe => f.write_str("|"),
            Self::And => f.write_str("&&"),
        }
    }
}

impl Serialize for Command {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// `value` as it is written after `before` on a command line. A quote that is open there is closed around it.
pub fn word_after(before: &str, value: &str) -> String {
    let word = text::shell_word(value).to_string();
    let closes = |quote: &&str| shlex::split(&format!("{before}{quote}")).is_some();
    let quote = ["", "'", "\""]
        .into_iter()
        .find(closes)
        .filter(|_| word != value)
        .unwrap_or_default();
    format!("{quote}{word}{quote}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_never_becomes_an_option() {
        let delete = |name| Command::new(["rm"]).with_names([name]).with(["-f"]);
        assert_eq!(
            delete("a").and(delete("--all")).to_string(),
            "rm a -f && rm -f -- --all"
        );
    }

    #[test]
    fn a_value_stays_text_inside_any_quotes() {
        for quote in ["", "'", "\""] {
            let before = format!("echo {quote}a-");
            let line = format!("{before}{}-b{quote}", word_after(&before, "$(x) 'y'"));
            assert_eq!(
                shlex::split(&line).unwrap(),
                ["echo", "a-$(x) 'y'-b"],
                "{line}"
            );
        }
        assert_eq!(word_after("echo \"", "$x"), "\"'$x'\"");
    }

    #[test]
    fn only_the_words_are_quoted() {
        let names = Command::new(["ls", "a b"]).assigned_to("names");
        let each = Command::new(["echo"])
            .with_variable("names")
            .xargs(Command::new(["rm", "|"]));
        assert_eq!(
            names.and(each).to_string(),
            r#"names=$(ls 'a b') && echo "$names" | xargs -r rm '|'"#
        );
    }
}
