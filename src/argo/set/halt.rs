//! Why a generator gives nothing.

use crate::argo::{Fault, Unknown};
use crate::error::{Error, Result};
use crate::yaml::Node;

/// The most that one generator may make.
const MAX_APPLICATIONS: usize = 10_000;

/// Why a generator gives nothing.
pub(super) enum Halt {
    Fault(Box<Fault>),
    Unknown(Unknown),
    Error(Box<Error>),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Error(Box::new(error))
    }
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::Fault(Box::new(fault))
    }
}

impl Halt {
    /// The controller would fail on `node`.
    pub(super) fn at(node: &Node, cause: impl Into<String>) -> Self {
        Self::from(Fault::GeneratorFailed {
            cause: cause.into(),
            node: node.clone(),
        })
    }

    /// No test has shown that Argo CD agrees with us on `construct`.
    pub(super) fn untried(construct: impl Into<String>) -> Self {
        Self::Unknown(Unknown::Construct(construct.into()))
    }

    pub(super) fn unless_within_limit(count: usize) -> Result<(), Self> {
        if count <= MAX_APPLICATIONS {
            return Ok(());
        }
        Err(Self::from(Fault::PastLimit(format!(
            "its generator makes more Applications than the limit of {MAX_APPLICATIONS}"
        ))))
    }
}
