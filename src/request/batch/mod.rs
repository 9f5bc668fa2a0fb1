//! A batch file: YAML, JSON or CSV, with the names of `add`'s flags as keys.

mod cells;
mod documents;
mod table;

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use clap::ValueEnum;
use indexmap::IndexMap;
use itertools::Itertools;

use self::cells::{Cell, KEYS, MAX_ROWS, Unchecked, fault};
use super::WrongAnswer;
use crate::error::{Error, Result};
use crate::finding::{Finding, Place};
use crate::layout::{ClusterId, Kind, Layout};
use crate::request::{Answers, Request};
use crate::{text, yaml};

const MAX_BYTES: usize = yaml::MAX_BYTES;

pub struct Row {
    pub place: Place,
    pub request: Request,
}

/// Gives the env of a row that names none, where that can be told.
pub type EnvFor<'a> = &'a dyn Fn(&Answers) -> Option<String>;

/// `error` as a fault of the row at `place`.
pub fn fault_of(place: &Place, error: &Error) -> Finding {
    Finding {
        rule: error.code,
        hint: Some(text::clauses(&error.hints)).filter(|hint| !hint.is_empty()),
        ..fault(place.clone(), error.whole_message())
    }
}

pub fn refusal(make: fn(&'static str, String) -> Error, faults: Vec<Finding>) -> Error {
    make(
        "invalid-batch",
        format!(
            "the batch has {}; nothing was committed",
            text::count(faults.len(), "fault")
        ),
    )
    .findings(faults)
}

pub struct Batch {
    /// The sound ones.
    pub rows: Vec<Row>,
    /// What is wrong with the others.
    pub faults: Vec<Finding>,
}

/// `-` is standard input.
pub fn read_file(file: &Path, layout: &Layout, env_for: EnvFor<'_>) -> Result<Batch> {
    let read = |source: &mut dyn Read| {
        let mut bytes = Vec::new();
        source
            .take(MAX_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .map(|_| bytes)
    };
    let (name, bytes) = if file == Path::new("-") {
        ("<stdin>".to_owned(), read(&mut std::io::stdin()))
    } else {
        (
            file.display().to_string(),
            std::fs::File::open(file).and_then(|mut file| read(&mut file)),
        )
    };
    let bytes = bytes.map_err(|cause| {
        Error::usage(
            "unreadable-batch",
            format!("--from {}: {cause}", file.display()),
        )
        .hint("give a file, or - for standard input; after -C, a path starts in that folder")
    })?;
    parse(&name, &bytes, layout, env_for)
}

pub fn parse(name: &str, bytes: &[u8], layout: &Layout, env_for: EnvFor<'_>) -> Result<Batch> {
    let too_large = |limit: String| {
        refusal(
            Error::usage,
            vec![
                fault(
                    Place::file(name),
                    format!("the batch is past the limit of {limit}"),
                )
                .hint("split it"),
            ],
        )
    };
    if bytes.len() > MAX_BYTES {
        return Err(too_large(format!("{} MiB", MAX_BYTES >> 20)));
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let mut faults = Vec::new();
    let unchecked = match table::rows(name, &text, &mut faults) {
        Some(rows) => rows,
        None => documents::rows(name, &text, &mut faults),
    };
    if unchecked.len() > MAX_ROWS {
        return Err(too_large(format!("{MAX_ROWS} rows")));
    }
    let mut rows: Vec<_> = unchecked
        .into_iter()
        .filter_map(|row| check(row, layout, env_for, &mut faults))
        .collect();
    compare(&mut rows, layout, &mut faults);
    if rows.is_empty() && faults.is_empty() {
        faults.push(
            fault(Place::file(name), "the batch has no rows")
                .hint("give each cluster a row with `env` and `cluster`"),
        );
    }
    Ok(Batch { rows, faults })
}

/// Puts a cell's values into `answers`, or says what the key takes.
fn fill(answers: &mut Answers, Cell { key, values, .. }: &Cell) -> Result<(), &'static str> {
    const ONE: &str = "one value";
    let words = values
        .iter()
        .flat_map(|value| value.split(|c: char| c.is_whitespace() || c == ',' || c == ';'))
        .filter(|word| !word.is_empty());
    let one = || values.iter().exactly_one().map_err(|_| ONE);
    let once =
        |slot: &mut Option<String>| slot.replace(one()?.clone()).map_or(Ok(()), |_| Err(ONE));
    match key.as_str() {
        "env" => once(&mut answers.env)?,
        "cluster" => once(&mut answers.cluster)?,
        "destination" => once(&mut answers.destination)?,
        "like" => once(&mut answers.like)?,
        "kind" => answers.kind = Some(Kind::from_str(one()?, true).map_err(|_| "infra or apps")?),
        "app" => answers.app.extend(words.map(str::to_owned)),
        "without" => answers.without.extend(words.map(str::to_owned)),
        "set" => answers.set.extend_from_slice(values),
        "replace" => answers.replace.extend_from_slice(values),
        "value" => answers.value.extend_from_slice(values),
        _ => {
            answers.strict = match one()?.to_lowercase().as_str() {
                "true" | "yes" | "1" => true,
                "false" | "no" | "0" => false,
                _ => return Err("true or false"),
            }
        }
    }
    Ok(())
}

fn check(
    Unchecked { place, cells }: Unchecked,
    layout: &Layout,
    env_for: EnvFor<'_>,
    faults: &mut Vec<Finding>,
) -> Option<Row> {
    let (mut answers, before) = (Answers::default(), faults.len());
    for cell in &cells {
        if let Err(takes) = fill(&mut answers, cell) {
            let message = format!("`{}` cannot be `{}`", cell.key, text::list(&cell.values));
            faults.push(fault(cell.place.clone(), message).hint(format!("it takes {takes}")));
        }
    }
    answers.env = answers.env.take().or_else(|| env_for(&answers));
    for WrongAnswer { key, error } in answers.faults(layout) {
        let cell = cells.iter().find(|cell| Some(cell.key.as_str()) == key);
        faults.push(fault_of(cell.map_or(&place, |cell| &cell.place), &error));
    }
    let needed = if answers.env.is_some() {
        &KEYS[1..2]
    } else {
        &KEYS[..2]
    };
    let lacking = needed
        .iter()
        .filter(|key| cells.iter().all(|cell| cell.key != **key));
    faults.extend(lacking.map(|key| {
        fault(place.clone(), format!("this row has no `{key}`"))
            .hint("every row needs `cluster`, and `env` where that cannot be told")
    }));
    if faults.len() > before {
        return None;
    }
    Some(Row {
        place,
        request: answers.validate(layout).ok()?,
    })
}

/// Rows against each other. The two kinds of one cluster share its destination.
fn compare(rows: &mut [Row], layout: &Layout, faults: &mut Vec<Finding>) {
    // Of a row that is repeated, only the first counts as an earlier one.
    let mut by_name: HashMap<String, IndexMap<ClusterId, usize>> = HashMap::new();
    for later in 0..rows.len() {
        let id = rows[later].request.id.clone();
        let namesakes = by_name.entry(id.name.clone()).or_default();
        for &first in namesakes.values() {
            let (one, other) = (&rows[first].request, &rows[later].request);
            let message = match (&one.destination, &other.destination) {
                _ if one.id == other.id => format!("{} is in the batch twice", other.id),
                _ if one.id.env != other.id.env
                    && !layout.namesakes_collide(&one.id, &other.id) =>
                {
                    continue;
                }
                _ if one.id.env != other.id.env => format!(
                    "{} and {} share the Argo CD namespace {}, so their names must differ",
                    one.id, other.id, one.id.env.namespace
                ),
                (Some(one), Some(other)) if one != other => {
                    format!("one cluster has two destinations, {one} and {other}")
                }
                (one, other) => {
                    let destination = one.clone().or(other.clone());
                    rows[first].request.destination.clone_from(&destination);
                    rows[later].request.destination = destination;
                    continue;
                }
            };
            faults.push(
                fault(rows[later].place.clone(), message)
                    .related([rows[first].place.clone()])
                    .hint("correct or remove one of the two rows"),
            );
        }
        namesakes.entry(id).or_insert(later);
    }
}
