//! Every rule, shared by `check` and by the gate in front of a commit.

mod app_needs;
mod child_target;
mod collisions;
mod engine;
mod entries;
mod entry_paths;
mod foreign;
mod incubator_fields;
mod location;
mod name_limits;
pub mod project;
pub mod removals;
pub mod rendering;
mod retyped;
mod review_list;
mod syntax;
mod unknown_fields;
mod values_file;

pub use engine::{apply_levels, caused_by_change, check, require_known_names};
pub use review_list::{
    ADDRESS, ENV, HOST, ID, NAME, NAME_SUGGESTS_ENV, PARENT, PASSWORD, SECRET, SHARED_FILE, WORD,
};

use crate::finding::{Finding, Place, Severity};

pub struct Rule {
    /// Scripts and settings use it, so it never changes.
    pub name: &'static str,
    pub severity: Severity,
}

impl Rule {
    const fn error(name: &'static str) -> Self {
        Self { name, severity: Severity::Error }
    }

    const fn warning(name: &'static str) -> Self {
        Self { name, severity: Severity::Warning }
    }

    const fn note(name: &'static str) -> Self {
        Self { name, severity: Severity::Note }
    }

    pub fn at(&self, place: Place, message: impl Into<String>) -> Finding {
        Finding::new(self.name, self.severity, place, message)
    }
}

pub const ALL: &[Rule] = &[
    syntax::INVALID,
    syntax::LIMITS,
    syntax::NO_BREAK_SPACE,
    syntax::DUPLICATE_KEY,
    syntax::SEVERAL_DOCUMENTS,
    retyped::RULE,
    incubator_fields::NAME,
    incubator_fields::TYPE,
    incubator_fields::NAMESPACE,
    incubator_fields::FINALIZER,
    incubator_fields::PROJECT,
    incubator_fields::REPO,
    incubator_fields::REVISION,
    incubator_fields::CHART,
    incubator_fields::DESTINATION,
    unknown_fields::RULE,
    location::FOLDER,
    location::BRANCH,
    values_file::MISSING,
    values_file::EMPTY,
    values_file::OUTSIDE,
    values_file::RELATIVE,
    values_file::FOREIGN,
    values_file::OFF_CONVENTION,
    values_file::UNUSED,
    entries::CHILDREN_KEY,
    entries::INVALID,
    entries::UNKNOWN_KEY,
    entries::DUPLICATE,
    project::NOT_ALLOWED,
    project::REFUSES,
    entry_paths::MISSING,
    entry_paths::FOREIGN,
    foreign::REVISION,
    foreign::WORKING_BRANCH,
    foreign::NAMESPACE,
    foreign::DESTINATION,
    foreign::NAME,
    name_limits::INVALID,
    name_limits::RELEASE,
    name_limits::LABEL,
    collisions::APPLICATION,
    collisions::BOTH_KINDS,
    collisions::CASE,
    collisions::DESTINATION,
    app_needs::NEEDS,
    app_needs::CONFLICT,
    rendering::FAILED,
    rendering::NO_CHILDREN,
    rendering::NO_CHILD,
    child_target::DESTINATION,
    child_target::NAMESPACE,
    removals::CLUSTER,
    removals::APP,
    review_list::NAME_SUGGESTS_ENV,
    review_list::ADDRESS,
    review_list::ID,
    review_list::HOST,
    review_list::WORD,
    review_list::NAME,
    review_list::ENV,
    review_list::PASSWORD,
    review_list::SECRET,
    review_list::PARENT,
    review_list::SHARED_FILE,
];

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_has_a_section_for_each_rule_and_no_other() {
        let manual = include_str!("../../docs/rules.md");
        let mut documented: Vec<_> = manual.lines().filter_map(|line| line.strip_prefix("### ")).collect();
        let mut names: Vec<_> = super::ALL.iter().map(|rule| rule.name).collect();
        documented.sort_unstable();
        names.sort_unstable();
        assert_eq!(documented, names);
    }
}
