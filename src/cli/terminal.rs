//! Shows what operations report, as text at once and as JSON at the end.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::args::{Elsewhere, Format, Global};
use super::output::{
    BOLD, CYAN, DIM, GREEN, RED, YELLOW, paint, stdout_failure, write_result, write_stderr,
    write_stdout,
};
use super::progress::Bar;
use super::prompt::{Asker, Echo, OnEnter};
use super::report::Report;
use super::summary::Detail;
use super::{findings, losses, preview, review_list, summary};
use crate::argo::UnknownApplication;
use crate::cli::prompt;
use crate::error::{Error, Fault, Result};
use crate::finding::Severity;
use crate::ops::{Confirmation, Context, Event, Outcome, Progress, Ui};
use crate::{secret, text};

pub struct Terminal {
    pub global: Global,
    elsewhere: Elsewhere,
    start: Option<PathBuf>,
    report: Mutex<Report>,
    confirmation: Mutex<PendingConfirmation>,
}

#[derive(Clone, Default)]
struct PendingConfirmation {
    asker: Asker,
    /// The whole of what was shown in brief.
    details: String,
}

impl Terminal {
    pub fn new(global: Global, elsewhere: Elsewhere) -> Self {
        Self {
            global,
            elsewhere,
            start: std::env::current_dir().ok(),
            report: Mutex::default(),
            confirmation: Mutex::default(),
        }
    }

    pub fn context(&self) -> Context<'_> {
        Context {
            ui: self,
            config: self.global.config.as_deref(),
            repo_map: &self.elsewhere.repo_map,
            is_online: self.elsewhere.online,
            started_in: self.start.as_deref(),
        }
    }

    /// Puts the changes into the report, and passes on what stopped the run.
    pub fn conclude(&self, outcome: Outcome) -> Result<()> {
        self.report().changes = outcome.changes;
        outcome.failure.map_or(Ok(()), Err)
    }

    /// Whether a person is there to answer.
    pub fn is_attended(&self) -> bool {
        io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    fn detail(&self) -> Detail {
        if self.global.verbose {
            Detail::All
        } else {
            Detail::Brief
        }
    }

    pub fn is_json(&self) -> bool {
        self.global.format == Format::Json
    }

    pub fn report(&self) -> MutexGuard<'_, Report> {
        self.report.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn confirmation(&self) -> MutexGuard<'_, PendingConfirmation> {
        self.confirmation
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Lets the wizard's last question lead back to its others.
    pub fn confirm_with(&self, asker: Asker) {
        self.confirmation().asker = asker;
    }

    /// A command's result in text. With JSON, the report takes its place.
    pub fn data(&self, text: &str) {
        self.painted_data(&secret::printable_lines(text));
    }

    /// Manifests or a patch: another program gets `exact`, and a person what `painted` gives.
    pub fn verbatim(&self, exact: &[u8], painted: impl FnOnce() -> String) {
        if io::stdout().is_terminal() {
            self.painted_data(&painted());
        } else if !self.is_json() {
            write_result(io::stdout().lock(), exact);
        }
    }

    pub fn painted_data(&self, painted: &str) {
        if !self.is_json() {
            write_stdout(painted);
        }
    }

    /// One line on the Applications that could not be worked out. `--verbose` names each.
    pub fn unknown(&self, unknown: &[UnknownApplication]) {
        self.report().add("unknown", unknown);
        for UnknownApplication {
            application,
            cluster,
            reason,
        } in unknown
        {
            let place = cluster
                .as_ref()
                .map(|name| format!(" on {name}"))
                .unwrap_or_default();
            log::debug!("{application}{place} is unknown: {reason}");
        }
        match unknown {
            [] => {}
            [only] => self.aside(&format!(
                "Unknown: 1 Application, {}: {}.",
                only.application, only.reason
            )),
            [first, ..] => self.aside(&format!(
                "Unknown: {} Applications, such as {}: {}. --verbose lists them.",
                unknown.len(),
                first.application,
                first.reason
            )),
        }
    }

    pub fn finish(&self, result: Result<()>) -> ExitCode {
        let error = result.err();
        if let Some(error) = &error {
            self.explain(error);
        }
        if self.is_json() {
            self.report().print(error.as_ref());
        }
        let unwritten = stdout_failure()
            .map(|cause| Error::io("write the output", cause))
            .inspect(|error| self.explain(error));
        ExitCode::from(error.or(unwritten).map_or(0, |error| error.fault as u8))
    }

    fn explain(&self, error: &Error) {
        if error.fault == Fault::Interrupted {
            return self.say("Cancelled.");
        }
        if self.global.format == Format::Github {
            write_stdout(&findings::github(&error.findings));
        }
        let are_facts = error.findings.iter().all(|finding| finding.token.is_some());
        write_stderr(&if are_facts && !self.global.verbose {
            review_list::brief(&error.findings, None)
        } else {
            findings::annotated(&error.findings)
        });
        if !error.repeats_finding {
            write_stderr(&format!(
                "{} {}\n",
                paint(RED.bold(), "error:"),
                paint(BOLD, &error.message)
            ));
        }
        for line in error.output.iter().flat_map(|said| said.lines()) {
            write_stderr(&format!(
                "  {} {}\n",
                paint(DIM, "|"),
                secret::printable(line)
            ));
        }
        for hint in &error.hints {
            write_stderr(&format!(
                "  {} {}\n",
                paint(CYAN, "hint:"),
                secret::printable(hint)
            ));
        }
    }
}

impl Ui for Terminal {
    fn show(&self, event: Event<'_>) {
        match event {
            Event::Note(line) => write_stderr(&format!("{}\n", secret::printable(line))),
            Event::Aside(line) => write_stderr(&format!("{}\n", paint(DIM, line))),
            Event::Done(line) => {
                let line = format!("{} {}", paint(GREEN, "✔"), paint(BOLD, line));
                write_stderr(&(prompt::wrapped(&line, 2) + "\n"));
            }
            Event::Warning(line) => {
                self.report().warnings.push(line.to_owned());
                write_stderr(&format!(
                    "{} {}\n",
                    paint(YELLOW.bold(), "warning:"),
                    secret::printable(line)
                ));
            }
            Event::Checked { is_rendered } => self.report().add("rendered", is_rendered),
            Event::Patch(patch) => self.verbatim(&patch.bytes(), || preview::patch(patch)),
            Event::Preview(change) => {
                write_stderr(&summary::brief(change));
                self.confirmation().details = summary::whole(change);
                self.report().findings = change.findings.to_vec();
            }
            Event::StaleSnapshot(patch) => self.painted_data(&preview::patch(patch)),
            Event::Children(children) => {
                write_stderr(&summary::new_children(children, self.detail()))
            }
            Event::Findings(found) => {
                write_stderr(&findings::annotated(found));
                self.report().findings.extend_from_slice(found);
            }
            Event::ReviewList(found, _) | Event::LeftToReview(found, _) if self.global.verbose => {
                self.show(Event::Findings(found))
            }
            Event::ReviewList(found, command) => {
                write_stderr(&review_list::brief(found, command));
                self.report().findings.extend_from_slice(found);
            }
            Event::LeftToReview(found, command) => {
                let open: Vec<_> = found
                    .iter()
                    .filter(|finding| finding.token.is_some() || finding.severity != Severity::Note)
                    .cloned()
                    .collect();
                write_stderr(&review_list::brief(&open, command));
                self.report().findings.extend_from_slice(found);
            }
            Event::Losses(losses, cause) => {
                write_stderr(&losses::table(losses, cause));
                losses.doubts.iter().for_each(|doubt| self.warn(doubt));
                self.report().add("destroys", losses.destroyed());
            }
            // The summary has just shown them.
            Event::Files(_) | Event::FilesByApp(_) if !self.confirmation().details.is_empty() => {}
            Event::Files(files) => write_stderr(&preview::files(files)),
            Event::FilesByApp(by_app) => write_stderr(&summary::committed(by_app, self.detail())),
            // A person has just read the name; a script needs it alone.
            Event::Branch(_) if io::stdout().is_terminal() => {}
            Event::Branch(name) => self.data(&format!("{name}\n")),
            Event::Steps(steps) => write_stderr(&preview::steps(steps)),
        }
    }

    fn progress(&self, what: &'static str, total: usize) -> Box<dyn Progress> {
        Box::new(Bar::start(what, total))
    }

    fn confirm(&self, question: Confirmation<'_>) -> Result<()> {
        let PendingConfirmation { asker, details } = self.confirmation().clone();
        match question {
            Confirmation::Commit { branches } => asker.confirm(
                &format!("Commit to {}?", text::list(branches)),
                OnEnter::Yes,
                &details,
            ),
            Confirmation::RemoveApp { app } => {
                asker.confirm(&format!("Remove {app}?"), OnEnter::No, &details)
            }
            Confirmation::Offboard { cluster } => prompt::input(
                asker,
                Echo::Shown,
                "Type the cluster's name to offboard it",
                None,
                |typed| {
                    if typed == cluster {
                        Ok(())
                    } else {
                        Err(Error::usage("usage", format!("that is not {cluster}"))
                            .hint("Esc cancels, and --dry-run shows the diff"))
                    }
                },
            ),
        }
    }
}
