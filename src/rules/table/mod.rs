//! Every rule, in the order in which they run and the manual lists them.

use super::Rule;

/// Declares each file as a module, and lists its rules. `cargo fmt` does not look into a macro for
/// modules, so name these files to it: `cargo fmt -- src/rules/table/*.rs`.
macro_rules! table {
    ($($title:literal $intro:literal { $($file:ident: [$($rule:ident),+],)+ })+) => {
        $($(pub mod $file;)+)+

        pub static SECTIONS: &[Section] =
            &[$(Section { title: $title, intro: $intro, rules: &[$($(&$file::$rule,)+)+] },)+];
    };
}

table! {
    "YAML" "" {
        syntax: [INVALID, LIMITS, NO_BREAK_SPACE, DUPLICATE_KEY, SEVERAL_DOCUMENTS],
        retyped: [RULE],
    }
    "The incubator" "" {
        incubator_fields:
            [NAME, TYPE, NAMESPACE, FINALIZER, PROJECT, REPO, REVISION, CHART, DESTINATION],
        unknown_fields: [OF_PARENT, OF_OTHERS],
        location: [FOLDER, BRANCH],
    }
    "The values file" "" {
        values_file: [MISSING, EMPTY, OUTSIDE, RELATIVE, FOREIGN, MISPLACED, UNUSED],
    }
    "Entries" "" {
        entries: [CHILDREN_KEY, INVALID, UNKNOWN_KEY, DUPLICATE],
        project: [NOT_ALLOWED, REFUSES],
        entry_paths: [FOREIGN, MISSING],
        app_needs: [NEEDS, CONFLICT],
    }
    "Leftovers of a copy" "" {
        foreign: [REVISION, WORKING_BRANCH, NAMESPACE, DESTINATION, NAME],
        identities: [SHARED, OVERLAP, COPIED_NAME],
        unanswered: [RULE],
    }
    "Names" "" {
        name_limits: [INVALID, RELEASE, LABEL],
        collisions: [BOTH_KINDS, APPLICATION, CASE, DESTINATION],
    }
    "Any Application"
    "These see every Application that is [worked out](check.md#what-is-worked-out), at any depth." {
        application_spec: [INVALID, SOURCE_TYPES, OCI_CHART, SYNC_OPTION, EMPTY_FIELD],
        inputs: [NO_MATCH, NO_MANIFEST, STALE_LOCK, CHART_AS_MANIFESTS, NOT_NESTED, LINK, LOAD_RESTRICTOR],
        unread: [RULE],
        builds: [WORKLOAD, SEPARATOR, GENERATOR, LIMITS],
    }
    "A fresh cluster" "" {
        registration: [UNREGISTERED, MISPLACED, REPEATED],
        first_sync: [NO_STEP, NAMESPACE, CRD_LATER, CRD_MISSING],
        shared_resources: [RULE],
    }
    "With `--render`" "The rules on names, projects and paths then see the real children too." {
        rendering: [FAILED, NO_CHILDREN, NO_CHILD],
        child_target: [NAMESPACE, DESTINATION],
    }
    "With `--since`" "" {
        removals: [CLUSTER, APP, PROJECT],
        moves: [RULE, REMADE],
    }
    "Only with a change that incubate makes"
    "Most make up [the review list](siblings.md#the-review-list). \
     One that the settings make an error refuses the commit." {
        copied: [
            DESTINATION, OWNER, TAKEN, SHAPE, ADDRESS, NAME, HOST, ID, PASSWORD, ENV, WORD,
            NAME_SUGGESTS_ENV, SECRET, ENTRY, PARENT, SHARED_FILE
        ],
    }
}

#[cfg_attr(not(test), expect(dead_code, reason = "only the manual has headings"))]
pub struct Section {
    pub title: &'static str,
    pub intro: &'static str,
    pub rules: &'static [&'static Rule],
}

pub fn all() -> impl Iterator<Item = &'static Rule> + Clone {
    SECTIONS.iter().flat_map(|section| section.rules).copied()
}

pub fn named(name: &str) -> Option<&'static Rule> {
    all().find(|rule| rule.name == name)
}
