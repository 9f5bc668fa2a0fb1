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
    Variable(&'static str),
    Assignment(&'static str, Command),
    Pipe,
    And,
}

impl Command {
    pub fn new(words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self(Vec::new()).with(words)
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
        self.0.iter().format(" ").fmt(f)
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Word(word) => f.write_str(&text::shell_word(word)),
            Self::Variable(name) => write!(f, "\"${name}\""),
            Self::Assignment(name, command) => write!(f, "{name}=$({command})"),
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

#[cfg(test)]
mod tests {
    use super::*;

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
