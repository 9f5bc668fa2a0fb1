//! The steps that a team has written for `add` or `remove`, in place of ours.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Merge, Step};
use crate::error::{Error, Result};
use crate::layout::ClusterId;
use crate::settings::Settings;
use crate::settings::template::{self, Variables};
use crate::shell::Command;

/// What `{{ merge }}` gives. It has a line to itself.
const MERGE: &str = "(the merge)";

/// A team's steps, without the merge.
#[derive(Default)]
pub struct TeamSteps {
    before_merge: Vec<Step>,
    after_merge: Vec<Step>,
}

impl TeamSteps {
    /// What the template `name` gives for `clusters`, if the team has it. `branch` is the review branch.
    pub fn of(
        settings: &Settings,
        name: &str,
        clusters: &[ClusterId],
        branch: &str,
    ) -> Result<Option<Self>> {
        if settings.team.is_none() || !settings.templates()?.is_overridden(name) {
            return Ok(None);
        }
        // The clusters of a batch share each step that has the same title.
        let mut parts: [IndexMap<String, Vec<Command>>; 2] = Default::default();
        for id in clusters {
            let variables = Variables::default().with_all([
                ("cluster", id.name.as_str()),
                ("env", id.env.shown_name().unwrap_or_default()),
                ("kind", id.kind.as_str()),
                ("branch", &id.env.branch),
                ("review_branch", branch),
                ("merge", MERGE),
            ]);
            let text = settings.templates()?.set.render(name, &variables)?;
            let lines = text
                .lines()
                .filter(|line| !line.trim().is_empty())
                .collect_vec();
            let halves = match lines.iter().position(|line| line.trim() == MERGE) {
                Some(merge) => [&lines[..merge], &lines[merge + 1..]],
                None if name == template::ADD_STEPS => [&[], &lines[..]],
                None => [&lines[..], &[]],
            };
            for (part, lines) in parts.iter_mut().zip(halves) {
                read(name, lines, part)?;
            }
        }
        let steps = |part: IndexMap<String, Vec<Command>>| {
            let step = |(title, commands): (_, Vec<_>)| Step {
                id: "team",
                title,
                commands,
            };
            part.into_iter().map(step).collect()
        };
        let [before_merge, after_merge] = parts.map(steps);
        Ok(Some(Self {
            before_merge,
            after_merge,
        }))
    }

    pub fn around(self, merge: &Merge<'_>) -> Vec<Step> {
        let push = Vec::from_iter(merge.push_step());
        [
            push,
            self.before_merge,
            vec![merge.merge_step()],
            self.after_merge,
        ]
        .concat()
    }
}

/// A line at the margin is a step's title, and the indented ones below it are its commands.
fn read(name: &str, lines: &[&str], steps: &mut IndexMap<String, Vec<Command>>) -> Result<()> {
    let is_command = |line: &str| line.starts_with(char::is_whitespace);
    for step in lines.chunk_by(|_, next| is_command(next)) {
        if is_command(step[0]) {
            let message = format!("{name} has a command that belongs to no step");
            return Err(Error::refused("invalid-template", message)
                .hint("write the step's title above it, at the margin"));
        }
        let commands = step[1..]
            .iter()
            .map(|line| Command::written(line.trim()))
            .collect_vec();
        let known = steps.entry(step[0].trim().to_owned()).or_default();
        if *known != commands {
            known.extend(commands);
        }
    }
    Ok(())
}
