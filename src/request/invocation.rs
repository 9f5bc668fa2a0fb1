//! A request as a command line: what a commit records, and what makes two runs the same.

use std::collections::BTreeSet;
use std::mem::take;

use super::Answers;
use super::{Inputs, PairFlag};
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

/// The answers of an `add` that a commit records.
#[derive(clap::Parser)]
pub struct RecordedAnswers {
    /// Without the pairs, which are in `inputs` and `hidden`.
    #[command(flatten)]
    pub answers: Answers,
    #[arg(skip)]
    pub inputs: Inputs,
    #[arg(skip)]
    pub hidden: Vec<HiddenAnswer>,
    #[arg(long)]
    pub repo_url: Option<String>,
}

impl RecordedAnswers {
    /// `None` if `recorded` is another command.
    pub fn parse(recorded: &str) -> Option<Self> {
        let words = shlex::split(recorded)
            .filter(|words| words.first().is_some_and(|verb| verb == "add"))?;
        let mut parsed = <Self as clap::Parser>::try_parse_from(words).ok()?;
        let Answers {
            set,
            replace,
            value,
            ..
        } = &mut parsed.answers;
        for (flag, pairs) in PairFlag::ALL
            .into_iter()
            .zip([set, replace, value].map(take))
        {
            for pair in pairs {
                let (key, value) = flag.split(&pair).ok()?;
                let key = (key != secret::HIDDEN).then_some(key);
                if key.is_none_or(|key| parsed.inputs.insert(flag, key, value).is_err()) {
                    let key = key.map(str::to_owned);
                    parsed.hidden.push(HiddenAnswer { flag, key });
                }
            }
        }
        Some(parsed)
    }
}

/// A pair whose value a commit does not record, since it is a secret.
#[derive(Clone)]
pub struct HiddenAnswer {
    pub flag: PairFlag,
    /// `None` if that is a secret too, as the OLD of a `--replace` may be.
    pub key: Option<String>,
}

impl HiddenAnswer {
    const STAND_IN: &str = "incubatestandin";

    /// A word to plan with in place of the hidden value number `index`, to see where that goes.
    /// Each `variant` gives another word, of another length.
    pub fn stand_in(index: usize, variant: usize) -> String {
        format!("{}{index}{}", Self::STAND_IN, "x".repeat(variant + 1))
    }

    pub fn has_stand_in(text: &str) -> bool {
        text.to_lowercase().contains(Self::STAND_IN)
    }
}
