//! `incubate compare`.

use itertools::Itertools;

use crate::cli::args::{self, Format};
use crate::cli::output::{BOLD, CYAN, DIM, paint};
use crate::cli::terminal::Terminal;
use crate::compare::clusters::Difference;
use crate::error::Result;
use crate::ops::compare::{CompareOutcome, CompareRequest};
use crate::ops::{self, FleetRepo, Ui};
use crate::review::{changes, markdown};
use crate::secret;
use crate::text;

pub fn run(terminal: &Terminal, args: &args::Compare) -> Result<()> {
    let request = CompareRequest {
        clusters: [&args.left, &args.right],
        kind: args.kind,
        app: args.app.as_deref(),
    };
    let CompareOutcome {
        clusters,
        differences,
    } = ops::compare::run(&mut FleetRepo::open_to_read(terminal.context())?, &request)?;
    let are_namesakes = clusters[0].name == clusters[1].name;
    let [left, right] = clusters.map(|id| {
        if are_namesakes {
            format!("{}/{}", id.env.name, id.name)
        } else {
            id.name
        }
    });
    match terminal.global.format {
        Format::Json => terminal.report().add("differences", &differences),
        Format::Markdown => terminal.data(&markdown::differences([&left, &right], &differences)),
        _ => terminal.painted_data(&painted([&left, &right], &differences)),
    }
    terminal.done(&format!(
        "{} between {left} and {right}, beyond their names",
        text::count(differences.len(), "difference")
    ));
    Ok(())
}

fn painted(names: [&str; 2], differences: &[Difference]) -> String {
    let (width, mut lines) = (names[0].len().max(names[1].len()), Vec::new());
    for (app, of_app) in &differences.iter().chunk_by(|difference| &difference.app) {
        lines.push(paint(
            BOLD,
            app.as_deref().unwrap_or("The cluster as a whole"),
        ));
        for Difference {
            key, left, right, ..
        } in of_app
        {
            let shown =
                changes::excerpts([left, right].map(|side| Some(side.as_ref()?.value.as_str())));
            let sides = names.into_iter().zip([left, right]).zip(shown);
            if !key.is_empty() {
                lines.push(format!("  {}", paint(CYAN, key)));
            }
            for ((name, side), shown) in sides {
                let place = side
                    .as_ref()
                    .map(|side| paint(DIM, &format!("{}:{}", side.path, side.line)));
                match (shown.zip(place), key.is_empty()) {
                    (Some((_, place)), true) if left.is_none() || right.is_none() => {
                        lines.push(format!("  only on {}  {place}", secret::printable(name)))
                    }
                    (Some((_, place)), true) => lines.push(format!(
                        "  another text on {}  {place}",
                        secret::printable(name)
                    )),
                    (Some((value, place)), false) => lines.push(format!(
                        "    {}  {place}",
                        secret::printable(&format!("{name:width$}  {value}"))
                    )),
                    (None, false) => lines.push(format!(
                        "    {}  {}",
                        secret::printable(&format!("{name:width$}")),
                        paint(DIM, "(not set)")
                    )),
                    (None, true) => {}
                }
            }
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}
