//! Fills a request by asking. Each answer becomes the flag that would have given it, and a default
//! becomes none.

mod cluster;
mod review;

use super::prompt::Asker;
use crate::error::Result;
use crate::ops::app::RollOut;
use crate::ops::{EnvBranches, FleetRepo};
use crate::request::{AppRequest, Inputs};
pub use cluster::ClusterWizard;
use review::Review;

/// The answers as they are, and as they were before each question.
struct Trail<T> {
    now: T,
    earlier: Vec<T>,
}

impl<T> Trail<T> {
    fn new(start: T) -> Self {
        Self {
            now: start,
            earlier: Vec::new(),
        }
    }

    fn asker(&self) -> Asker {
        Asker {
            can_go_back: !self.earlier.is_empty(),
        }
    }

    fn go_back(&mut self) {
        if let Some(earlier) = self.earlier.pop() {
            self.now = earlier;
        }
    }

    /// `ask` puts the next question and gives the answers after it, or `None` if none is left.
    fn follow(&mut self, mut ask: impl FnMut(&T, Asker) -> Result<Option<T>>) -> Result<()> {
        loop {
            match ask(&self.now, self.asker()) {
                Ok(Some(next)) => self.earlier.push(std::mem::replace(&mut self.now, next)),
                Ok(None) => return Ok(()),
                Err(error) if error.is_going_back() => self.go_back(),
                Err(error) => return Err(error),
            }
        }
    }
}

/// The inputs of `app add`, with the app's questions answered.
pub fn app_inputs(
    repo: &FleetRepo<'_>,
    branches: &EnvBranches,
    request: &AppRequest,
) -> Result<Inputs> {
    let (roll_out, mut trail) = (
        RollOut::new(repo, branches, request)?,
        Trail::new(Review::new(request.inputs.clone())),
    );
    if roll_out.prepare_questions()? {
        trail.follow(|review, asker| {
            review.ask_next(asker, |inputs| roll_out.plan_to_ask_about(inputs))
        })?;
    }
    Ok(trail.now.inputs)
}
