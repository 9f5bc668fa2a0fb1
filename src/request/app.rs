//! What `app add` and `app remove` ask for.

use std::fmt;

use super::Inputs;
use crate::error::Result;
use crate::layout::ClusterId;
use crate::path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Add,
    Remove,
}

impl fmt::Display for Verb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Add => "add",
            Self::Remove => "remove",
        })
    }
}

#[derive(Clone)]
pub struct AppRequest {
    pub verb: Verb,
    /// As typed, which may be a chart's folder.
    pub app: String,
    /// Its name may be a glob.
    pub clusters: ClusterId,
    /// The cluster to copy it from.
    pub like: Option<String>,
    pub inputs: Inputs,
    pub strict: bool,
}

impl AppRequest {
    pub fn new(verb: Verb, app: &str, clusters: ClusterId) -> Result<Self> {
        super::word("the app", app)?;
        Ok(Self {
            verb,
            app: app.to_owned(),
            clusters,
            like: None,
            inputs: Inputs::default(),
            strict: false,
        })
    }

    pub fn app_name(&self) -> &str {
        app_name(&self.app)
    }

    /// The command, without its answers.
    pub fn words(&self) -> Vec<String> {
        [
            vec!["app".to_owned(), self.verb.to_string(), self.app.clone()],
            self.clusters.flags(),
            self.like
                .iter()
                .flat_map(|like| super::flag("--like", like.clone()))
                .collect(),
        ]
        .concat()
    }
}

/// The app that `--app` names: a chart folder gives its own name.
pub fn app_name(typed: &str) -> &str {
    path::file_name(typed.trim_end_matches('/'))
}
