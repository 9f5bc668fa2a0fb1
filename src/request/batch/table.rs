//! A batch as CSV.

use super::{Cell, KEYS, Unchecked, fault, unknown_key};
use crate::finding::{Finding, Place};

/// `None` if no line is a header, which names `env` or `cluster` in a column of its own.
pub fn rows(name: &str, text: &str, faults: &mut Vec<Finding>) -> Option<Vec<Unchecked>> {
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
            .map(|cell| {
                cell.trim_matches(['"', ' '])
                    .trim_start_matches("--")
                    .to_lowercase()
            })
            .collect::<Vec<_>>()
    };
    let header_at = |delimiter| {
        records(delimiter).take(MAX_TITLE_ROWS).position(|record| {
            keys_of(&record)
                .iter()
                .any(|key| KEYS[..2].contains(&key.as_str()))
        })
    };
    let (delimiter, header) = [b',', b';', b'\t', b'|']
        .into_iter()
        .find_map(|delimiter| Some((delimiter, header_at(delimiter)?)))?;

    let mut lines = LineCounter {
        name,
        text,
        offset: 0,
        line: 1,
    };
    let mut records = records(delimiter)
        .skip(header)
        .filter(|record| record.iter().any(|cell| !cell.is_empty()));
    let header = records.next()?;
    let (keys, place) = (keys_of(&header), lines.place(&header));
    faults.extend(
        keys.iter()
            .filter(|key| !key.is_empty() && !KEYS.contains(&key.as_str()))
            .map(|key| unknown_key(key, place.clone())),
    );
    if !faults.is_empty()
        && KEYS[..2]
            .iter()
            .any(|key| !keys.iter().any(|given| given == key))
    {
        return Some(Vec::new());
    }
    let row = |record: csv::StringRecord| {
        let place = lines.place(&record);
        let mut cells = Vec::new();
        for (column, value) in record
            .iter()
            .enumerate()
            .filter(|(_, value)| !value.is_empty())
        {
            match keys.get(column).map(String::as_str).unwrap_or_default() {
                "" => faults.push(
                    fault(
                        place.clone(),
                        format!("`{value}` is in a column without a header"),
                    )
                    .hint("put a cell that holds a comma in quotes"),
                ),
                key @ ("set" | "replace" | "value") => cells.push(Cell {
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
        Unchecked { place, cells }
    };
    Some(
        records
            .filter(|record| keys_of(record) != keys)
            .map(row)
            .collect(),
    )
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
