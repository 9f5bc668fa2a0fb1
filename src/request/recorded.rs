//! The answers that a commit records, read back from its command line.

use std::mem::take;

use super::{Answers, Inputs, PairFlag};
use crate::secret;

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
