//! What only `add` reports: things about a new cluster that a person has to look at.

use super::Rule;

pub const NAME_SUGGESTS_ENV: Rule = Rule::warning("name-suggests-env");
pub const ADDRESS: Rule = Rule::warning("review-address");
pub const ID: Rule = Rule::warning("review-id");
pub const HOST: Rule = Rule::warning("review-host");
pub const WORD: Rule = Rule::warning("review-word");
pub const NAME: Rule = Rule::warning("review-name");
pub const ENV: Rule = Rule::warning("review-env");
pub const PASSWORD: Rule = Rule::warning("review-secret");
pub const SECRET: Rule = Rule::warning("secret-not-copied");
pub const PARENT: Rule = Rule::warning("parent-differs");
pub const SHARED_FILE: Rule = Rule::note("shared-file");
