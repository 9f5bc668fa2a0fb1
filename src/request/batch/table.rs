//! A batch as CSV.

use super::cells::{Cell, KEYS, Unchecked, fault, unknown_key};
use crate::finding::{Finding, Place};

/// `None` if no line is a header, which names `env` or `cluster` in a column of its own.
pub fn rows(name: &str, text: &str, faults: &mut Vec<Finding>) -> Option<Vec<Unchecked>> {
    let (delimiter, header) = find_header(text)?;
    let mut lines = LineCounter {
        name,
        text,
        offset: 0,
        line: 1,
    };
    let mut records = records(text, delimiter)
        .skip(header)
        .filter(|record| record.iter().any(|cell| !cell.is_empty()));
    let header = records.next()?;
    let (keys, place) = (keys_of(&header), lines.place(&header));
    let unknown = keys
        .iter()
        .filter(|key| !key.is_empty() && !KEYS.contains(&key.as_str()));
    faults.extend(unknown.map(|key| unknown_key(key, place.clone())));
    if !faults.is_empty()
        && KEYS[..2]
            .iter()
            .any(|key| !keys.iter().any(|given| given == key))
    {
        return Some(Vec::new());
    }
    let rows = records.filter(|record| keys_of(record) != keys);
    Some(
        rows.map(|record| row(&record, &keys, lines.place(&record), faults))
            .collect(),
    )
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = csv::StringRecord> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes())
        .into_records()
        .flatten()
}

/// The cells of `record`, read as a header.
fn keys_of(record: &csv::StringRecord) -> Vec<String> {
    let key = |cell: &str| {
        cell.trim_matches(['"', ' '])
            .trim_start_matches("--")
            .to_lowercase()
    };
    record.iter().map(key).collect()
}

/// The delimiter, and how many records stand above the header.
fn find_header(text: &str) -> Option<(u8, usize)> {
    const MAX_TITLE_ROWS: usize = 20;
    let is_header = |record| {
        keys_of(&record)
            .iter()
            .any(|key| KEYS[..2].contains(&key.as_str()))
    };
    let header_at = |delimiter| {
        records(text, delimiter)
            .take(MAX_TITLE_ROWS)
            .position(is_header)
    };
    [b',', b';', b'\t', b'|']
        .into_iter()
        .find_map(|delimiter| Some((delimiter, header_at(delimiter)?)))
}

fn row(
    record: &csv::StringRecord,
    keys: &[String],
    place: Place,
    faults: &mut Vec<Finding>,
) -> Unchecked {
    let mut cells = Vec::new();
    for (column, value) in record
        .iter()
        .enumerate()
        .filter(|(_, value)| !value.is_empty())
    {
        let key = keys.get(column).map(String::as_str).unwrap_or_default();
        let values = match key {
            "" => {
                let stray = fault(
                    place.clone(),
                    format!("`{value}` is in a column without a header"),
                );
                faults.push(stray.hint("put a cell that holds a comma in quotes"));
                continue;
            }
            "set" | "replace" | "value" => value.lines().map(str::to_owned).collect(),
            _ if KEYS.contains(&key) => vec![value.to_owned()],
            _ => continue,
        };
        cells.push(Cell {
            key: key.to_owned(),
            values,
            place: place.clone(),
        });
    }
    Unchecked { place, cells }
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
            .floor_char_boundary(
                record
                    .position()
                    .map_or(0, |position| position.byte() as usize),
            )
            .max(self.offset);
        let start = self.text.len() - self.text[start..].trim_start_matches(['\r', '\n']).len();
        self.line += self.text[self.offset..start].matches('\n').count();
        self.offset = start;
        let row = self.text[start..].lines().next().unwrap_or_default();
        Place {
            line: self.line,
            ..Place::within(self.name, row, 0..row.len())
        }
    }
}
