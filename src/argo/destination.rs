//! Where an Application deploys to.

use std::fmt;

use crate::names;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Destination {
    Name(String),
    Server(String),
}

impl Destination {
    /// `url` without a final `/`, if it is the API server of another cluster than Argo CD's own.
    pub fn remote_server(url: &str) -> Option<&str> {
        let url = url.trim_end_matches('/');
        (url.starts_with("https://") && url != names::IN_CLUSTER_SERVER).then_some(url)
    }

    pub fn as_str(&self) -> &str {
        let (Self::Name(text) | Self::Server(text)) = self;
        text
    }

    /// A name and a server may be one cluster's.
    pub fn is_other_than(&self, other: &Self) -> bool {
        match (self, other) {
            _ if self.is_local() && other.is_local() => false,
            (Self::Name(one), Self::Name(other)) => one != other,
            (Self::Server(one), Self::Server(other)) => {
                one.trim_end_matches('/') != other.trim_end_matches('/')
            }
            _ => self.is_local() != other.is_local(),
        }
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
