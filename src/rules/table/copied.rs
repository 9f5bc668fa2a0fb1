//! What a person has to look at in a change that incubate makes. Only the code that makes it can
//! find these.

use crate::finding::Severity;
use crate::rules::Rule;
use crate::rules::rule::Scope;

pub static NAME_SUGGESTS_ENV: Rule = Rule {
    name: "name-suggests-env",
    severity: Severity::Warning,
    scopes: &[Scope::Plan],
    explanation: "The name says one env, and `--env` another.",
};

pub static DESTINATION: Rule = Rule {
    name: "review-destination",
    severity: Severity::Warning,
    scopes: &[Scope::CopiedValue],
    explanation: "The copy has a marker in place of the sibling's destination, or a guess at its own. \
         `--destination` sets it.",
};

pub static OWNER: Rule = Rule {
    name: "review-owner",
    severity: Severity::Warning,
    scopes: &[Scope::CopiedValue],
    explanation: "The sibling's owner id, such as external-dns's `txtOwnerId`, was copied or replaced. \
        Two clusters with one id delete each other's records.",
};

pub static TAKEN: Rule = Rule {
    name: "answer-taken",
    severity: Severity::Warning,
    scopes: &[Scope::Plan],
    explanation: "An answer equals or overlaps another cluster's value, where each cluster has its own, or the \
        question is marked `unique`. `--strict` refuses it for a claim or an address.",
};

pub static SHAPE: Rule = Rule {
    name: "answer-shape",
    severity: Severity::Warning,
    scopes: &[Scope::CopiedValue],
    explanation: "What `--replace` or `--value` gives has another shape than the value that it replaces, as `TODO` \
        has in place of an address.",
};

pub static ADDRESS: Rule = Rule {
    name: "review-address",
    severity: Severity::Warning,
    scopes: &[Scope::CopiedValue],
    explanation: "An IP or MAC address of the sibling's was copied.",
};

pub static ID: Rule = Rule {
    name: "review-id",
    severity: Severity::Warning,
    scopes: &[Scope::CopiedValue],
    explanation: "A UUID or another id of the sibling's was copied.",
};

pub static HOST: Rule = Rule {
    name: "review-host",
    severity: Severity::Warning,
    scopes: &[Scope::CopiedValue],
    explanation: "A host or a bucket that only the sibling has was copied.",
};

pub static WORD: Rule = Rule {
    name: "review-word",
    severity: Severity::Warning,
    scopes: &[Scope::CopiedValue],
    explanation: "A value that is different on each cluster was copied.",
};

pub static NAME: Rule = Rule {
    name: "review-name",
    severity: Severity::Warning,
    scopes: &[Scope::CopiedValue],
    explanation: "A cluster's name, or what may be a part of the sibling's, was left as it was.",
};

pub static ENV: Rule = Rule {
    name: "review-env",
    severity: Severity::Warning,
    scopes: &[Scope::CopiedValue],
    explanation: "Something that may belong to another env was left as it was.",
};

pub static PASSWORD: Rule = Rule {
    name: "review-secret",
    severity: Severity::Warning,
    scopes: &[Scope::CopiedValue],
    explanation: "A password or token of the sibling's was copied. It is never shown; `--value` \
        changes it by its place.",
};

pub static SECRET: Rule = Rule {
    name: "secret-not-copied",
    severity: Severity::Warning,
    scopes: &[Scope::Plan],
    explanation: "The sibling has a secret here, and the new cluster needs its own.",
};

pub static ENTRY: Rule = Rule {
    name: "entry-not-copied",
    severity: Severity::Warning,
    scopes: &[Scope::Plan],
    explanation: "The sibling has an entry in a shared file that cannot be repeated, so the new \
         cluster needs one by hand.",
};

pub static PARENT: Rule = Rule {
    name: "parent-differs",
    severity: Severity::Warning,
    scopes: &[Scope::Plan],
    explanation: "The sibling's parent has fields or values files that the template does not \
        write.",
};

pub static SHARED_FILE: Rule = Rule {
    name: "shared-file",
    severity: Severity::Note,
    scopes: &[Scope::Plan],
    explanation: "A file that belongs to no cluster mentions the sibling, or a cluster that is \
        being removed. Or a file has the name of such a cluster and stays, for want of \
        [proof](changing.md#which-files-are-deleted).",
};
