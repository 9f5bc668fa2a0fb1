//! The next steps that incubate prints, run exactly as printed.

use serde_json::Value;

use super::lab::Lab;
use crate::support::Dir;

pub struct Steps(Vec<Value>);

impl Steps {
    /// Runs an incubate command that makes one review branch.
    #[track_caller]
    pub fn printed_by(fleet: &Dir, line: &str) -> Self {
        let report = fleet.run(&format!("{line} --format json")).ok().json();
        Self(report["changes"][0]["steps"].as_array().unwrap().clone())
    }

    /// As a user adjusts them whose current context is that of the Argo CD in `cluster`.
    pub fn in_current_context(self, cluster: &str) -> Self {
        let text = Value::from(self.0).to_string();
        let adjusted = text.replace(&format!(" --context {cluster}"), "");
        Self(serde_json::from_str(&adjusted).unwrap())
    }

    /// Runs every step, and returns what the last one printed.
    #[track_caller]
    pub fn follow_all(&self, lab: &mut Lab) -> String {
        let mut printed = String::new();
        for step in &self.0 {
            printed = run(step, lab);
        }
        printed
    }

    /// Runs the steps that have these ids, in the order that they were printed, and returns what
    /// they printed.
    #[track_caller]
    pub fn follow(&self, lab: &mut Lab, ids: &[&str]) -> String {
        for id in ids {
            assert!(
                self.0.iter().any(|step| step["id"] == *id),
                "no step {id} in {:#?}",
                self.0
            );
        }
        let chosen = self
            .0
            .iter()
            .filter(|step| ids.iter().any(|id| step["id"] == *id));
        chosen.map(|step| run(step, lab)).collect()
    }
}

/// A step's commands share one shell.
fn run(step: &Value, lab: &mut Lab) -> String {
    let commands: Vec<String> = serde_json::from_value(step["commands"].clone()).unwrap();
    lab.sh(&commands.join("\n"))
}
