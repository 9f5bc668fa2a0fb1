//! Finds a template's loop that runs away. Tera sets no limit of its own, so a template that loops
//! is first tried with a guard at the start of each turn.

use std::cell::Cell;
use std::io;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use tera::{Context, Kwargs, State, Tera};

use crate::yaml;

const MOST_TURNS: usize = 100_000;

thread_local! {
    static TURNS: Cell<usize> = const { Cell::new(0) };
}

static LOOP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\{%-?\s*for\s(?:"[^"]*"|'[^']*'|[^"'])*?%\}"#).expect("it is valid")
});
static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{%-?\s*set(?:_global)?\s+(\w+)").expect("it is valid"));

pub struct GuardedTemplates(Tera);

impl GuardedTemplates {
    /// `None` if none of `sources` loops. Each comes with its name.
    pub fn of(sources: &[(&String, &String)]) -> Option<Self> {
        if !sources.iter().any(|(_, source)| source.contains("endfor")) {
            return None;
        }
        let assigned = sources
            .iter()
            .flat_map(|(_, source)| ASSIGNMENT.captures_iter(source));
        let variables = assigned
            .map(|found| found[1].to_owned())
            .unique()
            .collect_vec();
        let mut tera = Tera::new();
        tera.register_function("turn", move |_: Kwargs, state: &State<'_>| {
            let length = |name: &String| state.get::<tera::Value>(name).ok()??.len();
            let is_overgrown = variables
                .iter()
                .filter_map(length)
                .any(|length| length > yaml::MAX_BYTES);
            TURNS.set(
                if is_overgrown {
                    MOST_TURNS
                } else {
                    TURNS.get()
                } + 1,
            );
            if TURNS.get() > MOST_TURNS {
                Err(tera::Error::message("it runs away"))
            } else {
                Ok(true)
            }
        });
        let guarded = |source| {
            LOOP.replace_all(source, |tag: &Captures<'_>| {
                format!("{}{{{{ turn() }}}}", &tag[0])
            })
        };
        tera.add_raw_templates(sources.iter().map(|(name, source)| (name, guarded(source))))
            .ok()?;
        Some(Self(tera))
    }

    /// The limits, if the template `name` goes past one.
    pub fn limits_passed_by(&self, name: &str, context: &Context) -> Option<String> {
        TURNS.set(0);
        // The real run reports any other fault, on the text that the user wrote.
        let _ = self.0.render_to(name, context, io::sink());
        (TURNS.get() > MOST_TURNS).then(|| {
            format!(
                "{MOST_TURNS} turns, or {} MiB in a variable",
                yaml::MAX_BYTES >> 20
            )
        })
    }
}
