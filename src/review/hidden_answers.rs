//! A commit does not record its secret answers, so `--amend` reads them back from the files that
//! they went into.

use crate::compare::leaves;
use crate::copy::passwords;
use crate::error::{Error, Result};
use crate::files::{Change, File, Files};
use crate::plan::Plan;
use crate::request::{HiddenAnswer, Inputs, PairFlag};
use crate::secret::Unmasked;
use crate::text;

/// A stand-in for each of the `hidden` answers whose key is recorded.
pub fn stand_ins(hidden: &[HiddenAnswer], variant: usize) -> Result<Inputs> {
    let mut inputs = Inputs::default();
    for (index, HiddenAnswer { flag, key }) in hidden.iter().enumerate() {
        if let Some(key) = key {
            inputs.insert(*flag, key, &HiddenAnswer::stand_in(index, variant))?;
        }
    }
    Ok(inputs)
}

/// The `hidden` answers, as far as `committed` shows them. `probe` was planned with their first stand-ins.
pub fn read_back(hidden: &[HiddenAnswer], probe: &Plan, committed: &Files) -> Result<Inputs> {
    let mut found = Inputs::default();
    for change in &probe.changes {
        let Some(planned) = change.file.as_ref().and_then(File::text) else {
            continue;
        };
        let committed = committed.read(change.path.as_str())?.unwrap_or_default();
        let file = Versions {
            planned: values_of(planned),
            committed: values_of(&String::from_utf8_lossy(&committed)),
        };
        for (index, HiddenAnswer { flag, key }) in hidden.iter().enumerate() {
            if let Some((key, value)) = key
                .as_ref()
                .zip(file.in_place_of(&HiddenAnswer::stand_in(index, 0)))
            {
                found.insert(*flag, key, value)?;
            }
        }
        // The OLD that is not recorded is one of the sibling's passwords.
        if hidden.iter().any(|answer| answer.key.is_none()) {
            for old in passwords::find(planned)
                .into_iter()
                .map(|password| password.value)
            {
                let new = file.in_place_of(&old).filter(|new| *new != old);
                if let Some(new) = new.filter(|_| !HiddenAnswer::has_stand_in(&old)) {
                    found.insert(PairFlag::Replace, &old, new)?;
                }
            }
        }
    }
    Ok(found)
}

/// Refuses an amendment that needs one of the `missing` answers. `changes` and `control` were planned
/// with different stand-ins for those, so a file that differs depends on one, whatever a template
/// has made of it.
pub fn require_independent(
    changes: &[Change],
    control: &[Change],
    missing: &[&HiddenAnswer],
) -> Result<()> {
    let differs = |change: &&Change| {
        let mut lists = [changes, control].into_iter();
        !lists.all(|list| {
            list.iter()
                .any(|other| other.path == change.path && other.file == change.file)
        })
    };
    let Some(change) = changes.iter().chain(control).find(differs) else {
        return Ok(());
    };
    let pairs = missing.iter().filter_map(|answer| {
        Some(format!(
            "{} {}=VALUE",
            answer.flag.name(),
            answer.key.as_ref()?
        ))
    });
    let message = format!(
        "{} needs a secret answer, which no commit records",
        change.path.as_str()
    );
    Err(Error::usage("missing-flags", message)
        .hint(format!("give it again: {}", text::list(pairs))))
}

/// The values of one file, each with its key.
struct Versions {
    planned: Vec<(String, String)>,
    committed: Vec<(String, String)>,
}

impl Versions {
    /// What was committed where the plan has `text`.
    fn in_place_of(&self, text: &str) -> Option<&str> {
        self.planned.iter().find_map(|(key, planned)| {
            let (before, after) = planned.split_once(text)?;
            let mut fitting = self
                .committed
                .iter()
                .filter(|(other, _)| other == key)
                .filter_map(|(_, value)| value.strip_prefix(before)?.strip_suffix(after));
            let only = fitting.next().filter(|_| fitting.next().is_none());
            // Version 0.1 could commit the mask itself, and an amendment has to be able to mend that.
            only.filter(|value| Unmasked::new(value).is_some())
        })
    }
}

/// In a file that is no YAML, each line is a value, and has no key.
fn values_of(text: &str) -> Vec<(String, String)> {
    match leaves::opened(text, "") {
        Some(leaves) => leaves
            .iter()
            .map(|leaf| (leaf.key().to_owned(), leaf.value().to_owned()))
            .collect(),
        None => text
            .lines()
            .map(|line| (String::new(), line.to_owned()))
            .collect(),
    }
}
