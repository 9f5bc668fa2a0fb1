//! Adds and removes a values file's entries. Every edit is compared with what was meant.

use super::Entry;
use super::form::Switch;
use super::values::Values;
use crate::error::{Error, Result};
use crate::text;
use crate::yaml::edit::{self, Member, Refusal, WhenEmpty, unindented};
use crate::yaml::{Document, Node, alias, splice};

const SWITCHED_ON: &str = "enabled: true\n";
/// The key of a snippet's first line, where that is no part of the entry.
const STAND_INS: &str = "incubateAnchors";

/// `None` if `entry` is written elsewhere.
fn member(values: &Values, entry: &Entry) -> Option<Member> {
    let (_, list) = values.children()?;
    let mut items = values.app_list().form.items(list).into_iter();
    let index = items.position(|item| item.start == entry.start)?;
    Member::within(&values.document.text, list, index)
}

fn refused(values: &Values, app: &str, refusal: Refusal) -> Error {
    unchangeable(values, app, &refusal.to_string()).hint(refusal.hint())
}

fn unchangeable(values: &Values, app: &str, cause: &str) -> Error {
    let place = values
        .entry(app)
        .map_or_else(|| values.top(), |entry| values.place(&entry.label));
    Error::refused(
        "cannot-edit",
        format!("{place}: cannot change the entry {app}: {cause}"),
    )
}

/// The entry for an app that needs no more than its name.
pub fn bare_snippet(values: &Values, app: &str) -> String {
    values.app_list().form.bare_entry(app, Switch::On)
}

fn appended_off(values: &Values, app: &str) -> Result<Document> {
    appended(
        values,
        app,
        &values.app_list().form.bare_entry(app, Switch::Off),
    )
}

/// An entry as text for the file `borrower`: as written, with each alias that the borrower has
/// no anchor for written out. If it keeps any, its first line defines stand-ins for their
/// anchors, so that it parses alone.
pub fn snippet(values: &Values, app: &str, borrower: &Values) -> String {
    let Some(entry) = values.entry(app) else {
        return bare_snippet(values, app);
    };
    let rewritten = if values.app_list().form.is_keyed() {
        format!("{}:{}\n", entry.label.to_flow(), entry.node.to_block(2))
    } else {
        format!("- {}\n", entry.node.to_block(2).trim_start())
    };
    let as_written = || {
        let lines = member(values, entry)
            .filter(|member| !member.is_flow())?
            .span;
        // A block scalar at the end of a file, or with `|+`, depends on what follows it.
        let (whole, _) = alias::detach(&values.document, lines.clone(), |_| false)?;
        if meaning(&format!("{}\n", unindented(&whole).trim_end())) != meaning(&rewritten) {
            return None;
        }
        let above = edit::end_for_block(&borrower.document, borrower.children()?)
            .map(|end| &borrower.document.text[..end]);
        let is_defined =
            |name: &str| above.is_some_and(|above| alias::value_of(above, name).is_some());
        let (text, kept) = alias::detach(&values.document, lines, is_defined)?;
        Some(stand_ins(values, &kept) + &unindented(&text))
    };
    as_written().unwrap_or(rewritten)
}

fn stand_ins(values: &Values, anchors: &[String]) -> String {
    let dash = if values.app_list().form.is_keyed() {
        ""
    } else {
        "- "
    };
    match anchors {
        [] => String::new(),
        _ => format!(
            "{dash}{STAND_INS}: [{}]\n",
            text::list(anchors.iter().map(|name| format!("&{name} {{}}")))
        ),
    }
}

/// Adds `snippet` as the last entry, or switches on the entry that is there.
pub fn with_app(values: &Values, app: &str, snippet: &str) -> Result<Values> {
    let form = values.app_list().form;
    let all_have_switches =
        !values.entries.is_empty() && values.entries.iter().all(|entry| entry.switch.is_some());
    let edited = match values.entry(app) {
        Some(Entry {
            switch: Some(switch),
            ..
        }) => flipped(values, switch)?,
        Some(entry) if form.is_keyed() && form.has_objects() => {
            let settings = (entry.label.clone(), entry.node.clone());
            edit::append(&values.document, &settings, SWITCHED_ON)
                .map_err(|refusal| refused(values, app, refusal))?
        }
        // The chart may well render nothing without one.
        None if all_have_switches && form.has_objects() && !snippet.contains("enabled") => {
            appended(
                values,
                app,
                &format!("{}\n  {SWITCHED_ON}", snippet.trim_end()),
            )?
        }
        _ => appended(values, app, snippet)?,
    };
    verified(values, edited, app, Switch::On)
}

pub fn without_app(values: &Values, app: &str) -> Result<Values> {
    let on_by_default = values.chart.default_of(app) == Some(true);
    let edited = match values.entry(app) {
        None => appended_off(values, app)?,
        Some(entry) => {
            // `with_app` appends what it does not find, so only the last entry may be one of
            // its making.
            let is_last = values
                .entries
                .iter()
                .all(|other| other.start <= entry.start);
            match &entry.switch {
                Some(switch) if on_by_default || !is_last => flipped(values, switch)?,
                None if on_by_default => {
                    let unlisted = verified(values, removed(values, entry)?, app, Switch::On)?;
                    appended_off(&unlisted, app)?
                }
                _ => removed(values, entry)?,
            }
        }
    };
    verified(values, edited, app, Switch::Off)
}

fn flipped(values: &Values, switch: &Node) -> Result<Document> {
    let opposites = [
        ("true", "false"),
        ("True", "False"),
        ("TRUE", "FALSE"),
        ("yes", "no"),
        ("on", "off"),
    ];
    let written = switch.text().unwrap_or_default();
    let in_kind = opposites.iter().find_map(|&(on, off)| {
        [(on, off), (off, on)]
            .into_iter()
            .find(|(word, _)| *word == written)
    });
    let opposite = in_kind.map_or_else(
        || (switch.boolean() == Some(false)).to_string(),
        |(_, word)| word.to_owned(),
    );
    let text = splice::plain(&values.document.text, &[(switch.span(), opposite)]);
    Ok(Document::parse(&values.document.path, text)?)
}

fn appended(values: &Values, app: &str, snippet: &str) -> Result<Document> {
    let list = values.children().ok_or_else(|| {
        unchangeable(
            values,
            app,
            &format!("the file has no `{}`", values.app_list().key),
        )
        .hint("add that key, and run this again")
    })?;
    let parsed = Document::parse(&format!("the entry of {app}"), snippet)?;
    parsed
        .root()
        .ok_or_else(|| unchangeable(values, app, "its template gives nothing"))?;
    let entry = snippet
        .split_once('\n')
        .filter(|(first, _)| first.contains(STAND_INS))
        .map_or(snippet, |(_, rest)| rest);
    edit::append(&values.document, list, entry).map_err(|refusal| refused(values, app, refusal))
}

fn removed(values: &Values, entry: &Entry) -> Result<Document> {
    member(values, entry)
        .ok_or(Refusal::WrittenElsewhere)
        .and_then(|member| edit::remove(&values.document, &member, WhenEmpty::AsBeforeAppend))
        .map_err(|refusal| refused(values, &entry.name, refusal))
}

/// The editor has proved its own part. This asks what the change means to the chart: an entry
/// may have a namesake, or share its switch with others through an alias.
fn verified(values: &Values, edited: Document, app: &str, meant: Switch) -> Result<Values> {
    let edited = Values::new(edited, &values.chart);
    if edited.runs(app) == (meant == Switch::On) && all_but(&edited, app) == all_but(values, app) {
        return Ok(edited);
    }
    let error = unchangeable(values, app, &Refusal::Unintended.to_string());
    Err(error.hint(format!(
        "check that the entry is named {app}, \
             and that no other entry has that name or shares its values through an anchor"
    )))
}

/// The meaning of everything except one app's entry.
fn all_but(values: &Values, app: &str) -> Vec<String> {
    let others = values.entries.iter().filter(|entry| entry.name != app);
    let mut meaning: Vec<_> = others
        .map(|entry| format!("{}: {}", entry.name, entry.node.to_flow()))
        .collect();
    values.walk_settings(|keys, node| {
        meaning.extend(
            node.scalar_type()
                .map(|_| format!("{keys:?}: {}", node.to_flow())),
        )
    });
    meaning
}

fn meaning(text: &str) -> Option<String> {
    Some(Document::parse("", text).ok()?.root()?.to_flow())
}
