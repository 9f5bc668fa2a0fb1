//! Runs the rules over the fleet with plans laid on it. Only what the plans cause counts.

mod answers;
mod clashes;
mod inherited;
pub mod intent;
mod judge;
mod peers;
#[cfg(test)]
mod tests;

pub use judge::{GateReport, Planned, judge, with_plans};
