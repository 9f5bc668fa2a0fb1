//! A request as a command line: what a commit records, and what makes two runs the same.

use std::collections::BTreeSet;

use super::Inputs;
use crate::repo_url::RepoUrl;
use crate::{secret, text};

/// A command, as the words after `incubate`, in one fixed order, so that the same answers always
/// read the same.
#[derive(Clone)]
pub struct Invocation {
    words: Vec<String>,
    inputs: Inputs,
    repo_url: Option<RepoUrl>,
}

impl Invocation {
    pub fn new(words: Vec<String>, inputs: &Inputs, repo_url: Option<&RepoUrl>) -> Self {
        Self {
            words,
            inputs: inputs.clone(),
            repo_url: repo_url.cloned(),
        }
    }

    fn written(&self, is_secret: impl Fn(&str, &str) -> bool) -> String {
        let url = self
            .repo_url
            .iter()
            .flat_map(|url| ["--repo-url".to_owned(), url.to_string()]);
        text::shell(
            self.words
                .iter()
                .cloned()
                .chain(self.inputs.flags(&is_secret))
                .chain(url),
        )
    }

    /// With its secrets. It is for comparing, and never shown.
    pub fn whole(&self) -> String {
        self.written(|_, _| false)
    }

    /// Without its secrets: those that a plan found among the answers, and those that their key
    /// gives away.
    pub fn shown(&self, found: &BTreeSet<String>) -> String {
        self.written(|key, text| {
            found.contains(text) || secret::is_secret(key, text) || secret::holds_secret(text)
        })
    }

    /// Whether `recorded` has these answers, and then more.
    pub fn starts(&self, recorded: &str) -> bool {
        recorded
            .strip_prefix(&self.whole())
            .is_some_and(|rest| rest.starts_with(' '))
    }

    /// Whether a commit that records `recorded` was made with these answers. A hidden one matches
    /// any.
    pub fn is(&self, recorded: &str) -> bool {
        let whole = self.whole();
        if recorded == whole || !recorded.contains(secret::HIDDEN) {
            return recorded == whole;
        }
        let [theirs, ours] = [recorded, &whole].map(|line| shlex::split(line).unwrap_or_default());
        let fits = |(word, own): (&String, &String)| match word.split_once(secret::HIDDEN) {
            Some((start, _)) => {
                own.starts_with(start)
                    && own.ends_with(word.rsplit(secret::HIDDEN).next().unwrap_or_default())
            }
            None => own == word,
        };
        theirs.len() == ours.len() && theirs.iter().zip(&ours).all(fits)
    }
}
