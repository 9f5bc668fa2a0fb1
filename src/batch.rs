//! A batch file: YAML, JSON or CSV, with the names of `add`'s flags as keys.

use std::collections::HashMap;

use clap::ValueEnum;

use crate::error::{Error, Result};
use crate::finding::{Finding, Place, Severity};
use crate::request::{Answers, Request};
use crate::settings::{Convention, Kind};
use crate::text;
use crate::yaml::{self, Document, Node};

pub const MAX_BYTES: usize = yaml::MAX_BYTES;
const MAX_ROWS: usize = 10_000;
const KEYS: [&str; 10] =
    ["env", "cluster", "kind", "destination", "app", "without", "like", "set", "replace", "strict"];
const RULE: &str = "invalid-row";

pub struct Row {
    pub place: Place,
    pub request: Request,
}

/// A key of a row with its values, before anything is checked.
struct Cell {
    key: String,
    values: Vec<String>,
    place: Place,
}

type Unchecked = (Place, Vec<Cell>);

fn fault(place: Place, message: impl Into<String>) -> Finding {
    Finding::new(RULE, Severity::Error, place, message)
}

/// `error` as a fault of the row at `place`.
pub fn fault_of(place: &Place, error: &Error) -> Finding {
    Finding {
        rule: error.code,
        hint: Some(text::clauses(&error.hints)).filter(|hint| !hint.is_empty()),
        ..fault(place.clone(), &error.message)
    }
}

pub fn refusal(make: fn(&'static str, String) -> Error, faults: Vec<Finding>) -> Error {
    make(
        "invalid-batch",
        format!("the batch has {}; nothing was committed", text::count(faults.len(), "fault")),
    )
    .findings(faults)
}

/// Every row, or every fault.
pub fn read(name: &str, bytes: &[u8], convention: &Convention) -> Result<Vec<Row>> {
    let refuse = |faults| refusal(Error::usage, faults);
    let too_large = |limit: String| {
        refuse(vec![
            fault(Place::file(name), format!("the batch is past the limit of {limit}")).hint("split it"),
        ])
    };
    if bytes.len() > MAX_BYTES {
        return Err(too_large(format!("{} MiB", MAX_BYTES >> 20)));
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let mut faults = Vec::new();
    let unchecked = match table(name, &text, &mut faults) {
        Some(rows) => rows,
        None => documents(name, &text, &mut faults),
    };
    if unchecked.len() > MAX_ROWS {
        return Err(too_large(format!("{MAX_ROWS} rows")));
    }
    let mut rows: Vec<_> =
        unchecked.into_iter().filter_map(|row| check(row, convention, &mut faults)).collect();
    compare(&mut rows, convention, &mut faults);
    if rows.is_empty() && faults.is_empty() {
        faults.push(
            fault(Place::file(name), "the batch has no rows")
                .hint("give each cluster a row with `env` and `cluster`"),
        );
    }
    faults.sort_by_key(|fault| fault.place.line);
    if faults.is_empty() { Ok(rows) } else { Err(refuse(faults)) }
}

fn unknown_key(key: &str, place: Place) -> Finding {
    let hint = text::did_you_mean(key, KEYS).unwrap_or_else(|| format!("the keys are {}", text::list(KEYS)));
    fault(place, format!("unknown key `{key}`")).hint(hint)
}

/// The rows of a CSV. `None` if no line is a header, which names `env` or `cluster` in a column of its own.
fn table(name: &str, text: &str, faults: &mut Vec<Finding>) -> Option<Vec<Unchecked>> {
    const MAX_TITLE_ROWS: usize = 20;
    let records = |delimiter| {
        csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .trim(csv::Trim::All)
            .from_reader(text.as_bytes())
            .into_records()
            .flatten()
    };
    let keys_of = |record: &csv::StringRecord| {
        record
            .iter()
            .map(|cell| cell.trim_matches(['"', ' ']).trim_start_matches("--").to_lowercase())
            .collect::<Vec<_>>()
    };
    let header_at = |delimiter| {
        records(delimiter)
            .take(MAX_TITLE_ROWS)
            .position(|record| keys_of(&record).iter().any(|key| KEYS[..2].contains(&key.as_str())))
    };
    let (delimiter, header) = [b',', b';', b'\t', b'|']
        .into_iter()
        .find_map(|delimiter| Some((delimiter, header_at(delimiter)?)))?;

    let mut lines = LineCounter { name, text, offset: 0, line: 1 };
    let mut records =
        records(delimiter).skip(header).filter(|record| record.iter().any(|cell| !cell.is_empty()));
    let header = records.next()?;
    let (keys, place) = (keys_of(&header), lines.place(&header));
    faults.extend(
        keys.iter()
            .filter(|key| !key.is_empty() && !KEYS.contains(&key.as_str()))
            .map(|key| unknown_key(key, place.clone())),
    );
    if !faults.is_empty() && KEYS[..2].iter().any(|key| !keys.iter().any(|given| given == key)) {
        return Some(Vec::new());
    }
    let row = |record: csv::StringRecord| {
        let place = lines.place(&record);
        let mut cells = Vec::new();
        for (column, value) in record.iter().enumerate().filter(|(_, value)| !value.is_empty()) {
            match keys.get(column).map(String::as_str).unwrap_or_default() {
                "" => faults.push(
                    fault(place.clone(), format!("`{value}` is in a column without a header"))
                        .hint("put a cell that holds a comma in quotes"),
                ),
                key @ ("set" | "replace") => cells.push(Cell {
                    key: key.to_owned(),
                    values: value.lines().map(str::to_owned).collect(),
                    place: place.clone(),
                }),
                key if KEYS.contains(&key) => cells.push(Cell {
                    key: key.to_owned(),
                    values: vec![value.to_owned()],
                    place: place.clone(),
                }),
                _ => {}
            }
        }
        (place, cells)
    };
    Some(records.filter(|record| keys_of(record) != keys).map(row).collect())
}

/// Gives the places of records that come in order, without counting from the top each time.
struct LineCounter<'t> {
    name: &'t str,
    text: &'t str,
    offset: usize,
    line: usize,
}

impl LineCounter<'_> {
    fn place(&mut self, record: &csv::StringRecord) -> Place {
        let start = self
            .text
            .floor_char_boundary(record.position().map_or(0, |position| position.byte() as usize))
            .max(self.offset);
        let start = self.text.len() - self.text[start..].trim_start_matches(['\r', '\n']).len();
        self.line += self.text[self.offset..start].matches('\n').count();
        self.offset = start;
        Place { line: self.line, ..Place::within(self.name, &self.text[start..], 0..usize::MAX) }
    }
}

/// The rows of YAML or JSON: a list of maps, or a map for each document.
fn documents(name: &str, text: &str, faults: &mut Vec<Finding>) -> Vec<Unchecked> {
    let form = "write a list of maps with `env` and `cluster`, or a CSV with those columns";
    let document = match Document::parse(name, text) {
        Ok(document) => document,
        Err(unreadable) => {
            faults.push(unreadable.into_finding(RULE).hint(form));
            return Vec::new();
        }
    };
    faults.extend(document.repeated_keys.iter().map(|(_, key)| {
        fault(document.place(key), format!("{} is given twice", key.to_flow()))
            .hint("keep one; several values go in a list")
    }));
    let roots = document.roots.iter().filter(|root| !root.is_null());
    let mut rows = Vec::new();
    for row in roots
        .flat_map(|root| if root.is_list() { root.items() } else { std::slice::from_ref(root) })
        .take(MAX_ROWS + 1)
    {
        let mut cells = Vec::new();
        for (key, label, value) in row.pairs().filter(|(.., value)| !value.is_null()) {
            let texts: Option<Vec<_>> = match value.text() {
                Some(text) => Some(vec![text.to_owned()]),
                None if value.is_list() => {
                    value.items().iter().map(|item| item.text().map(str::to_owned)).collect()
                }
                None => value
                    .pairs()
                    .map(|(old, _, new)| {
                        new.scalar_type().map(|_| format!("{old}={}", new.text().unwrap_or_default()))
                    })
                    .collect(),
            };
            match texts {
                _ if !KEYS.contains(&key) => faults.push(unknown_key(key, document.place(label))),
                Some(values) => {
                    cells.push(Cell { key: key.to_owned(), values, place: document.place(label) })
                }
                None => faults.push(
                    fault(document.place(label), format!("`{key}` holds more than text"))
                        .hint("give a value, a list of values or a flat map"),
                ),
            }
        }
        match Node::is_map(row) {
            true => rows.push((document.place(row), cells)),
            false => faults.push(fault(document.place(row), "this is not a row").hint(form)),
        }
    }
    rows
}

/// Puts a cell's values into `answers`, or says what the key takes.
fn fill(answers: &mut Answers, Cell { key, values, .. }: &Cell) -> Result<(), &'static str> {
    const ONE: &str = "one value";
    let words = values
        .iter()
        .flat_map(|value| value.split([',', ';', ' ', '\n', '\r']))
        .filter(|word| !word.is_empty());
    let one = || values.first().filter(|_| values.len() == 1).ok_or(ONE);
    let once = |slot: &mut Option<String>| slot.replace(one()?.clone()).map_or(Ok(()), |_| Err(ONE));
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

fn check((place, cells): Unchecked, convention: &Convention, faults: &mut Vec<Finding>) -> Option<Row> {
    let (mut answers, before) = (Answers::default(), faults.len());
    for cell in &cells {
        if let Err(takes) = fill(&mut answers, cell) {
            let message = format!("`{}` cannot be `{}`", cell.key, text::list(&cell.values));
            faults.push(fault(cell.place.clone(), message).hint(format!("it takes {takes}")));
        }
    }
    let place_of = |error: &Error| {
        cells.iter().find(|cell| error.code.ends_with(&cell.key)).map_or(&place, |cell| &cell.place)
    };
    faults.extend(answers.faults(convention).iter().map(|error| fault_of(place_of(error), error)));
    let lacking = KEYS[..2].iter().filter(|key| cells.iter().all(|cell| cell.key != **key));
    faults.extend(lacking.map(|key| {
        fault(place.clone(), format!("this row has no `{key}`")).hint("every row needs `env` and `cluster`")
    }));
    let request = answers.validate(convention).ok().filter(|_| faults.len() == before)?;
    Some(Row { place, request })
}

/// Rows against each other. The two kinds of one cluster share its destination.
fn compare(rows: &mut [Row], convention: &Convention, faults: &mut Vec<Finding>) {
    let mut by_name: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, Row { request, .. }) in rows.iter().enumerate() {
        let argocd =
            if convention.incubator_values { &request.id.env.namespace } else { &request.id.env.name };
        by_name.entry((argocd.clone(), request.id.name.clone())).or_default().push(index);
    }
    for (first, later) in by_name
        .values()
        .flat_map(|same| {
            same.iter().enumerate().skip(1).map(|(count, later)| (&same[..count.min(2)], *later))
        })
        .flat_map(|(earlier, later)| earlier.iter().map(move |first| (*first, later)))
    {
        let (one, other) = (&rows[first].request, &rows[later].request);
        let message = match (&one.destination, &other.destination) {
            _ if one.id == other.id => format!("{} is in the batch twice", other.id),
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
}
