//! What is found out about one deployment.

use crate::argo::read::Reading;
use crate::argo::set::{Basis, Expansion, NOT_KNOWN};
use crate::argo::{Assumption, Certainty, Deployment, Fault, Manifest, Output, Source, Unknown};

/// Whether a root is built whatever it looks like.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RootKind {
    Parent,
    Other,
}

/// A deployment that has been looked into, and what it makes.
pub(super) struct Visited {
    pub deployment: Deployment,
    pub made: Vec<Deployment>,
    pub is_built: bool,
}

impl Visited {
    pub fn take_inputs(&mut self, readings: &[Reading]) {
        let inputs = readings.iter().flat_map(|reading| &reading.inputs);
        self.deployment.inputs = inputs.cloned().collect();
    }

    /// Notes what is wrong with the sources, and how far they can be relied on.
    pub fn take_faults(&mut self, readings: &[Reading]) {
        for reading in readings {
            self.deployment.reads_elsewhere |= reading.is_elsewhere;
            if reading.is_source_assumed {
                self.deployment.assumption.get_or_insert(Assumption::Source);
            }
            for fault in &reading.faults {
                self.fault(fault.clone(), reading.certainty);
            }
        }
    }

    pub fn fault(&mut self, fault: Fault, certainty: Certainty) {
        // The real Application of an assumed chart may give it the values that are lacking here.
        let Deployment {
            is_conjectured,
            assumption,
            unknown,
            ..
        } = &mut self.deployment;
        if *is_conjectured
            && *assumption == Some(Assumption::Reader)
            && matches!(fault, Fault::Source(_))
        {
            unknown.get_or_insert(Unknown::FailsAsAssumed(
                "its source is incomplete".to_owned(),
            ));
            return;
        }
        if let Fault::PastLimit(limit) = &fault {
            self.cannot_tell(Unknown::PastLimit(limit.clone()));
        }
        self.deployment.faults.push((fault, certainty));
    }

    pub fn cannot_tell(&mut self, unknown: Unknown) {
        self.deployment.unknown.get_or_insert(unknown);
        self.deployment.may_deploy_more = true;
    }

    pub fn take_expansion(&mut self, expansion: Expansion) {
        let Expansion {
            applications,
            inputs,
            faults,
            unknown,
            certainty,
            is_source_assumed,
        } = expansion;
        self.deployment.may_deploy_more = unknown.is_some() || !faults.is_empty();
        if !self.deployment.may_deploy_more {
            self.deployment.output = Output::Read;
        }
        self.deployment.inputs = inputs;
        self.deployment.unknown = self.deployment.unknown.take().or(unknown);
        faults
            .into_iter()
            .for_each(|fault| self.fault(fault, certainty));
        let generated = |(manifest, basis)| match basis {
            Basis::Declared => Deployment {
                assumption: is_source_assumed.then_some(Assumption::Source),
                ..made(manifest, certainty)
            },
            Basis::Listed | Basis::Possible => for_assumed_cluster(made(manifest, certainty)),
        };
        self.made = applications.into_iter().map(generated).collect();
    }
}

/// The deployment of a manifest that another one gives.
pub(super) fn made(manifest: Manifest, certainty: Certainty) -> Deployment {
    Deployment {
        certainty,
        unknown: (certainty == Certainty::Tentative).then_some(Unknown::MayBePatched),
        ..Deployment::of(manifest)
    }
}

/// One whose source depends on a label of the cluster is unknown.
fn for_assumed_cluster(generated: Deployment) -> Deployment {
    let depends_on_secret = |source: &Source| {
        let written = source.node.iter().map(|node| node.to_flow());
        written
            .into_iter()
            .any(|text| text.contains(NOT_KNOWN) || text.contains("<no value>"))
    };
    let is_unknown = generated.application.sources.iter().any(depends_on_secret);
    Deployment {
        assumption: Some(Assumption::Registration),
        is_conjectured: true,
        unknown: is_unknown.then_some(Unknown::UndeclaredClusters),
        ..generated
    }
}
