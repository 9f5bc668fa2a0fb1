//! Where an Application deploys to.

use std::fmt;

use crate::names;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Destination {
    Name(String),
    Server(String),
}

impl Destination {
    pub fn as_str(&self) -> &str {
        let (Self::Name(text) | Self::Server(text)) = self;
        text
    }

    /// Whether it is the cluster that Argo CD itself runs in.
    pub fn is_local(&self) -> bool {
        [names::IN_CLUSTER, names::IN_CLUSTER_SERVER].contains(&self.as_str().trim_end_matches('/'))
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
