//! What a rule is made of.

use std::sync::LazyLock;

use regex::Regex;

use super::claims::Collisions;
use super::deployed::{Deployed, Share, Subgraph};
use super::manual::{PAGE, example_in};
use crate::app_list::Values;
use crate::argo::{ApplicationFile, Fault, Manifest};
use crate::compare::SideBySide;
use crate::finding::{Finding, Place, Severity};
use crate::fleet::{AppOfApps, Branch, Cluster};

pub struct Rule {
    /// Scripts and settings use it, so it never changes.
    pub name: &'static str,
    /// Unless the settings give another. A new rule starts as a warning.
    pub severity: Severity,
    pub scopes: &'static [Scope],
    /// Its text in the manual, in Markdown.
    pub explanation: &'static str,
}

/// What a rule looks at, with the function that does the looking.
pub enum Scope {
    /// Each cluster that has an app list.
    Cluster(fn(&AppOfApps<'_>, &mut Vec<Finding>)),
    /// Each cluster whose values file parses.
    Values(fn(&AppOfApps<'_>, &Values, &mut Vec<Finding>)),
    /// Each cluster that Helm has rendered.
    Rendered(fn(&AppOfApps<'_>, &Values, &mut Vec<Finding>)),
    /// Each parent, in a layout whose parents are incubators.
    Incubator(fn(&AppOfApps<'_>, &ApplicationFile, &mut Vec<Finding>)),
    /// Each graph as a whole.
    Graph(fn(Subgraph<'_>, &mut Vec<Finding>)),
    /// Each Application and ApplicationSet, at any depth, in a cluster or outside all of them.
    Deployment(fn(&Deployed<'_>, &mut Vec<Finding>)),
    /// Each Application that has a manifest, and so is not predicted.
    Manifest(fn(&Deployed<'_>, &Manifest, &mut Vec<Finding>)),
    /// Each fault that was met in working out a deployment.
    Fault(fn(&Deployed<'_>, &Fault) -> Option<Finding>),
    /// Each Application of the shared graph that is for a cluster.
    Served(fn(&Share<'_>, &Deployed<'_>) -> Option<Finding>),
    /// All clusters' shares of the shared graph at once.
    Shares(fn(&[Share<'_>], &mut Vec<Finding>)),
    /// Each branch.
    Branch(BranchCheck),
    /// Each branch that `check` is asked about. The gate leaves these out, since they read all of
    /// it.
    WholeTree(BranchCheck),
    /// Each file of such a branch or, with `--since`, each that has changed.
    File(fn(&Branch, &str) -> Option<Finding>),
    /// The files of all clusters, lined up. Only `check` runs these, since they read every cluster.
    SideBySide(fn(&SideBySide<'_>, &mut Vec<Finding>)),
    /// All clusters at once, by the names that they claim.
    Fleet(fn(&mut Collisions<'_>, &mut Vec<Finding>)),
    /// Each cluster with an app list before a change, and after it if it is still there.
    Change(fn(&AppOfApps<'_>, Option<&AppOfApps<'_>>, &mut Vec<Finding>)),
    /// Each cluster that a change takes away, and that `Change` is not given.
    Gone(fn(Cluster<'_>) -> Finding),
    /// Each graph, before and after a change.
    GraphChange(fn(Subgraph<'_>, Subgraph<'_>, &mut Vec<Finding>)),
    /// A plan. Its planner makes the finding.
    Plan,
    /// A value that a plan has copied. `--strict` refuses while one is left.
    CopiedValue,
}

pub type BranchCheck = fn(&Branch, &mut Vec<Finding>);

impl Rule {
    pub fn at(&self, place: Place, message: impl Into<String>) -> Finding {
        Finding::new(self.name, self.severity, place, message)
    }

    /// A finding for each of a few `places`. More are summed up in one.
    pub fn at_each(&self, places: Vec<Place>, message: &str) -> Vec<Finding> {
        const MOST_SINGLE: usize = 5;
        let together = if places.len() > MOST_SINGLE {
            places.len()
        } else {
            1
        };
        let finding = |places: &[Place]| {
            self.at(places[0].clone(), message)
                .related(places[1..].to_vec())
        };
        places.chunks(together).map(finding).collect()
    }

    pub fn is_about_copied_values(&self) -> bool {
        self.scopes
            .iter()
            .any(|scope| matches!(scope, Scope::CopiedValue))
    }

    /// Its explanation, without the links to other pages.
    pub fn in_plain_text(&self) -> String {
        static LINK: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\[([^\]]+)\]\([^)]+\)").expect("it is valid"));
        LINK.replace_all(self.explanation, "$1").into_owned()
    }

    /// The first sentence of its explanation.
    pub fn summary(&self) -> String {
        self.in_plain_text()
            .split_inclusive(". ")
            .next()
            .unwrap_or_default()
            .trim_end()
            .to_owned()
    }

    /// A faulty input, its finding and the fix, in Markdown.
    pub fn example(&self) -> &'static str {
        example_in(PAGE, self.name)
    }

    pub fn with_example(&self) -> String {
        format!("{}\n\n{}", self.in_plain_text(), self.example())
    }
}

/// Adds a finding about a rendered child, unless its fault is reported already.
/// One wrong line usually misleads every child, and a rule on the values may have named that line.
pub fn push_once(found: &mut Vec<Finding>, finding: Finding) {
    let is_same_fault = |other: &Finding| {
        other.message == finding.message || (other.is_error() && other.place == finding.place)
    };
    if !found.iter().any(is_same_fault) {
        found.push(finding);
    }
}
