//! Adds and removes a values file's entries. Every edit is compared with what was meant.

use super::form::Switch;
use super::values::{Entry, Values};
use crate::error::{Error, Result};
use crate::text;
use crate::yaml::edit::{self, Member, Refusal, WhenEmpty, unindented};
use crate::yaml::{Document, Node, alias, splice};

const SWITCHED_ON: &str = "enabled: true\n";
/// The key of a snippet's first line, where that is no part of the entry.
const STAND_INS: &str = "incubateAnchors";

impl Values {
    /// `None` if `entry` is written elsewhere.
    fn member(&self, entry: &Entry) -> Option<Member> {
        let (_, list) = self.children()?;
        let mut items = self.app_list().form.items(list).into_iter();
        let index = items.position(|item| item.start == entry.start)?;
        Member::within(&self.document.text, list, index)
    }

    fn refused(&self, app: &str, refusal: Refusal) -> Error {
        self.unchangeable(app, &refusal.to_string())
            .hint(refusal.hint())
    }

    fn unchangeable(&self, app: &str, cause: &str) -> Error {
        let place = self
            .entry(app)
            .map_or_else(|| self.top(), |entry| self.place(&entry.label));
        Error::refused(
            "cannot-edit",
            format!("{place}: cannot change the entry {app}: {cause}"),
        )
    }

    /// The entry for an app that needs no more than its name.
    pub fn bare_snippet(&self, app: &str) -> String {
        self.app_list().form.bare_entry(app, Switch::On)
    }

    fn appended_off(&self, app: &str) -> Result<Document> {
        self.appended(app, &self.app_list().form.bare_entry(app, Switch::Off))
    }

    /// An entry as text for the file `borrower`: as written, with each alias that the borrower has
    /// no anchor for written out. If it keeps any, its first line defines stand-ins for their
    /// anchors, so that it parses alone.
    pub fn snippet(&self, app: &str, borrower: &Self) -> String {
        let Some(entry) = self.entry(app) else {
            return self.bare_snippet(app);
        };
        let rewritten = if self.app_list().form.is_keyed() {
            format!("{}:{}\n", entry.label.to_flow(), entry.node.to_block(2))
        } else {
            format!("- {}\n", entry.node.to_block(2).trim_start())
        };
        let as_written = || {
            let lines = self.member(entry).filter(|member| !member.is_flow())?.span;
            // A block scalar at the end of a file, or with `|+`, depends on what follows it.
            let (whole, _) = alias::detach(&self.document, lines.clone(), |_| false)?;
            if meaning(&format!("{}\n", unindented(&whole).trim_end())) != meaning(&rewritten) {
                return None;
            }
            let above = edit::end_for_block(&borrower.document, borrower.children()?)
                .map(|end| &borrower.document.text[..end]);
            let is_defined =
                |name: &str| above.is_some_and(|above| alias::value_of(above, name).is_some());
            let (text, kept) = alias::detach(&self.document, lines, is_defined)?;
            Some(self.stand_ins(&kept) + &unindented(&text))
        };
        as_written().unwrap_or(rewritten)
    }

    fn stand_ins(&self, anchors: &[String]) -> String {
        let dash = if self.app_list().form.is_keyed() {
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
    pub fn with_app(&self, app: &str, snippet: &str) -> Result<Self> {
        let form = self.app_list().form;
        let all_have_switches =
            !self.entries.is_empty() && self.entries.iter().all(|entry| entry.switch.is_some());
        let edited = match self.entry(app) {
            Some(Entry {
                switch: Some(switch),
                ..
            }) => self.flipped(switch)?,
            Some(entry) if form.is_keyed() && form.has_objects() => {
                let settings = (entry.label.clone(), entry.node.clone());
                edit::append(&self.document, &settings, SWITCHED_ON)
                    .map_err(|refusal| self.refused(app, refusal))?
            }
            // The chart may well render nothing without one.
            None if all_have_switches && form.has_objects() && !snippet.contains("enabled") => {
                self.appended(app, &format!("{}\n  {SWITCHED_ON}", snippet.trim_end()))?
            }
            _ => self.appended(app, snippet)?,
        };
        self.verified(edited, app, Switch::On)
    }

    pub fn without_app(&self, app: &str) -> Result<Self> {
        let on_by_default = self.chart.default_of(app) == Some(true);
        let edited = match self.entry(app) {
            None => self.appended_off(app)?,
            Some(entry) => {
                // `with_app` appends what it does not find, so only the last entry may be one of
                // its making.
                let is_last = self.entries.iter().all(|other| other.start <= entry.start);
                match &entry.switch {
                    Some(switch) if on_by_default || !is_last => self.flipped(switch)?,
                    None if on_by_default => {
                        let unlisted = self.verified(self.removed(entry)?, app, Switch::On)?;
                        unlisted.appended_off(app)?
                    }
                    _ => self.removed(entry)?,
                }
            }
        };
        self.verified(edited, app, Switch::Off)
    }

    fn flipped(&self, switch: &Node) -> Result<Document> {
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
        let text = splice::plain(&self.document.text, &[(switch.span(), opposite)]);
        Ok(Document::parse(&self.document.path, text)?)
    }

    fn appended(&self, app: &str, snippet: &str) -> Result<Document> {
        let list = self.children().ok_or_else(|| {
            self.unchangeable(app, &format!("the file has no `{}`", self.app_list().key))
                .hint("add that key, and run this again")
        })?;
        let parsed = Document::parse(&format!("the entry of {app}"), snippet)?;
        parsed
            .root()
            .ok_or_else(|| self.unchangeable(app, "its template gives nothing"))?;
        let entry = snippet
            .split_once('\n')
            .filter(|(first, _)| first.contains(STAND_INS))
            .map_or(snippet, |(_, rest)| rest);
        edit::append(&self.document, list, entry).map_err(|refusal| self.refused(app, refusal))
    }

    fn removed(&self, entry: &Entry) -> Result<Document> {
        self.member(entry)
            .ok_or(Refusal::WrittenElsewhere)
            .and_then(|member| edit::remove(&self.document, &member, WhenEmpty::AsBeforeAppend))
            .map_err(|refusal| self.refused(&entry.name, refusal))
    }

    /// The editor has proved its own part. This asks what the change means to the chart: an entry
    /// may have a namesake, or share its switch with others through an alias.
    fn verified(&self, edited: Document, app: &str, meant: Switch) -> Result<Self> {
        let edited = Self::new(edited, &self.chart);
        if edited.runs(app) == (meant == Switch::On) && edited.all_but(app) == self.all_but(app) {
            return Ok(edited);
        }
        let error = self.unchangeable(app, &Refusal::Unintended.to_string());
        Err(error.hint(format!(
            "check that the entry is named {app}, \
             and that no other entry has that name or shares its values through an anchor"
        )))
    }

    /// The meaning of everything except one app's entry.
    fn all_but(&self, app: &str) -> Vec<String> {
        let others = self.entries.iter().filter(|entry| entry.name != app);
        let mut meaning: Vec<_> = others
            .map(|entry| format!("{}: {}", entry.name, entry.node.to_flow()))
            .collect();
        self.walk_settings(|keys, node| {
            meaning.extend(
                node.scalar_type()
                    .map(|_| format!("{keys:?}: {}", node.to_flow())),
            )
        });
        meaning
    }
}

fn meaning(text: &str) -> Option<String> {
    Some(Document::parse("", text).ok()?.root()?.to_flow())
}
