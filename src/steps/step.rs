//! One thing to do next.

use itertools::Itertools;
use serde::Serialize;

use super::programs;
use crate::layout::ClusterId;
use crate::names::MARKER;
use crate::plan::Plan;
use crate::shell::Command;
use crate::text;

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    /// Says which step it is to a script.
    pub id: &'static str,
    pub title: String,
    pub commands: Vec<Command>,
}

impl Step {
    pub fn new(
        id: &'static str,
        title: impl Into<String>,
        commands: impl IntoIterator<Item = Command>,
    ) -> Self {
        let commands = commands.into_iter().collect_vec();
        Self {
            id,
            title: title.into() + &programs::context_notes(&commands),
            commands,
        }
    }

    /// The step for the `files` that have a marker, if there are any. `amendable` is the cluster, if `--amend`
    /// can answer them.
    pub fn to_answer(files: &[&String], amendable: Option<&ClusterId>) -> Option<Self> {
        let amend = amendable.map(|id| {
            format!(
                "Run `{} --set FACT=VALUE`, or edit",
                id.command(&["add", "--amend"])
            )
        });
        let title = format!(
            "Before the merge, give a value for each {MARKER} in {}. {} the files on the branch. `incubate check` fails until then.",
            text::short_list(files, 3),
            amend.as_deref().unwrap_or("Edit"),
        );
        (!files.is_empty()).then(|| Self::new("answer", title, []))
    }

    /// The step for the files that `plan` has held back, if there are any.
    pub fn to_complete(plan: &Plan) -> Option<Self> {
        let files = text::list(plan.awaited.iter().map(|change| change.path.as_str()));
        let files = if plan.awaited.len() > 3 {
            format!(
                "the {} that are listed",
                text::count(plan.awaited.len(), "file")
            )
        } else {
            files
        };
        let title = format!(
            "Before the merge, add to the branch what was not copied: {files}. What refers to such a file fails without it."
        );
        (!plan.awaited.is_empty()).then(|| Self::new("complete", title, []))
    }

    /// The step with each command once, if there is anything to run.
    pub(in crate::steps) fn of(
        id: &'static str,
        title: &str,
        commands: impl IntoIterator<Item = Command>,
    ) -> Option<Self> {
        Some(Self::new(id, title, commands.into_iter().unique()))
            .filter(|step| !step.commands.is_empty())
    }
}
