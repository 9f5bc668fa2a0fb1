//! Compares two graphs of Applications. What one of them does not show is unknown, and never taken
//! for a removal.

use itertools::Itertools;
use std::collections::HashSet;

use serde_json::json;

use super::{ApplicationChange, Changes};
use crate::argo::{
    Build, Deployment, Destination, Fate, Fault, Graph, Input, Manifest, Source, Unknown,
    UnknownApplication,
};
use crate::compare::fields::{self, Change, FieldChange};
use crate::fleet::{Branch, Reach};
use crate::layout::ClusterId;
use crate::yaml::Node;

pub(super) struct Comparison<'a> {
    pub reach: &'a Reach,
    pub build: Build,
}

#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub graph: &'a Graph,
    pub branch: &'a Branch,
    /// Set where the whole graph is one cluster's.
    pub cluster: Option<&'a ClusterId>,
}

impl Comparison<'_> {
    pub(super) fn of_graphs(&self, old: Side<'_>, new: Side<'_>) -> Changes {
        let mut changes = Changes::default();
        let (later, earlier) = (
            old.graph.counterparts(new.graph),
            new.graph.counterparts(old.graph),
        );
        self.note_those_only_in(old, new, &later, Change::Removed, &mut changes);
        self.note_those_only_in(new, old, &earlier, Change::Added, &mut changes);
        let [made_before, makes_now] = [old, new].map(|side| {
            side.graph
                .deployments
                .iter()
                .filter_map(|made| made.maker)
                .collect::<HashSet<_>>()
        });
        for (index, counterpart) in earlier.into_iter().enumerate() {
            let Some(counterpart) = counterpart else {
                continue;
            };
            let (was, is) = (
                &old.graph.deployments[counterpart],
                &new.graph.deployments[index],
            );
            let makes_applications =
                made_before.contains(&counterpart) || makes_now.contains(&index);
            let mut change = self.blank(new, is, Change::Changed);
            change.files = self.changed_inputs(&[was, is]);
            change.fields = changed_fields(was, is);
            if let (Some(resources), true) = (
                &mut change.resources,
                was.has_all_resources && is.has_all_resources,
            ) {
                *resources = fields::of_resources(&was.resources, &is.resources);
            }
            let is_touched = !change.files.is_empty() || !change.fields.is_empty();
            if is_touched || was.is_worked_out() != is.is_worked_out() {
                changes
                    .unknown
                    .extend(self.doubt_about(is).or_else(|| self.doubt_about(was)));
            }
            if is.is_applied_by_hand() {
                if is_touched && !makes_applications && new.cluster.is_none() {
                    changes.unknown.push(unknown(
                        is,
                        "its inputs change, and no Application here is known to deploy it"
                            .to_owned(),
                    ));
                }
                continue;
            }
            if is.is_set() && was.is_worked_out() && is.is_worked_out() {
                change.fields.retain(|field| {
                    !["spec.generators.", "spec.template"]
                        .iter()
                        .any(|start| field.key.starts_with(start))
                });
            }
            let has_new_workloads = change
                .resources
                .as_ref()
                .is_some_and(|resources| !resources.is_empty());
            let shows_through_others = makes_applications || is.is_set();
            if !change.fields.is_empty()
                || has_new_workloads
                || (!change.files.is_empty() && !shows_through_others)
            {
                changes.applications.push(change);
            }
        }
        changes
    }

    /// `counterparts` gives, for each deployment of `side`, the one in `other`.
    fn note_those_only_in(
        &self,
        side: Side<'_>,
        other: Side<'_>,
        counterparts: &[Option<usize>],
        change: Change,
        changes: &mut Changes,
    ) {
        let all = &side.graph.deployments;
        let unlisted = side.graph.unlisted_since(other.graph);
        for index in counterparts
            .iter()
            .positions(Option::is_none)
            .filter(|index| !unlisted.contains(index))
        {
            let deployment = &all[index];
            if deployment.is_applied_by_hand() {
                let verb = if change == Change::Added {
                    "added"
                } else {
                    "removed"
                };
                let stands_alone =
                    side.cluster.is_none() && side.graph.made_by(index).next().is_none();
                let is_here_only = !other.branch.files.has_file(&deployment.label);
                changes
                    .unknown
                    .extend((stands_alone && is_here_only).then(|| {
                        unknown(
                            deployment,
                            format!("it is {verb}, and no Application here is known to deploy it"),
                        )
                    }));
                continue;
            }
            let mut makers = std::iter::successors(deployment.maker, |maker| all[*maker].maker);
            let common = makers.find_map(|maker| {
                Some((&all[maker], &other.graph.deployments[counterparts[maker]?]))
            });
            if common.is_some_and(|(own, theirs)| own.is_worked_out() != theirs.is_worked_out()) {
                continue;
            }
            let mut files = side
                .graph
                .lineage(deployment)
                .filter_map(|above| above.manifest()?.file());
            if let Some(file) =
                files.find(|file| matches!(other.branch.files.parse(file), Ok(Some(Err(_)))))
            {
                changes
                    .unknown
                    .push(unknown(deployment, format!("{file} cannot be read")));
                continue;
            }
            changes.unknown.extend(self.doubt_about(deployment));
            if deployment.is_set() && deployment.is_worked_out() {
                continue;
            }
            let mut found = self.blank(side, deployment, change);
            let (old, new) = if change == Change::Removed {
                (&deployment.resources[..], &[][..])
            } else {
                (&[][..], &deployment.resources[..])
            };
            found.resources = found.resources.map(|_| fields::of_resources(old, new));
            found.files = self.changed_inputs(&[deployment]);
            // What a team's chart gives a child is not known without Helm.
            let knows_fate = change == Change::Removed
                && deployment.manifest().is_some()
                && !deployment.is_set();
            found.fate = knows_fate
                .then(|| Fate::when_pruned(&[deployment], side.graph.maker_of(deployment)));
            changes.applications.push(found);
        }
    }

    fn blank(&self, side: Side<'_>, deployment: &Deployment, change: Change) -> ApplicationChange {
        let served = || {
            Some(
                &side
                    .branch
                    .cluster_served_by(deployment, &side.graph.deployments)?
                    .id,
            )
        };
        ApplicationChange {
            name: deployment.label.clone(),
            kind: if deployment.is_set() {
                "ApplicationSet"
            } else {
                "Application"
            },
            cluster: side.cluster.or_else(served).cloned(),
            change,
            fields: Vec::new(),
            files: Vec::new(),
            resources: (self.build == Build::Workloads).then(Vec::new),
            fate: None,
        }
    }

    fn changed_inputs(&self, versions: &[&Deployment]) -> Vec<String> {
        // Of a folder that is searched, only what is found there is read.
        let inputs = || {
            versions
                .iter()
                .flat_map(|version| &version.inputs)
                .filter(|input| !matches!(input, Input::Listing(_)))
        };
        self.reach
            .changed
            .iter()
            .filter(|file| inputs().any(|input| input.depends_on(file)))
            .cloned()
            .collect()
    }

    /// Why not all that was asked for can be told of what `deployment` deploys.
    fn doubt_about(&self, deployment: &Deployment) -> Option<UnknownApplication> {
        let lacks_workloads =
            self.build == Build::Workloads && !deployment.has_all_resources && !deployment.is_set();
        if deployment.is_worked_out()
            && !lacks_workloads
            && deployment.unknown != Some(Unknown::MayBePatched)
        {
            return None;
        }
        let of_fault = deployment.faults.iter().find_map(|(fault, _)| match fault {
            Fault::BuildFailed { said, .. } => Some(format!("it fails to build: {said}")),
            _ => fault
                .stops_build()
                .then(|| "it has a fault, which `incubate check` shows".to_owned()),
        });
        of_fault
            .or_else(|| Some(deployment.unknown.as_ref()?.to_string()))
            .map(|reason| unknown(deployment, reason))
    }
}

fn unknown(deployment: &Deployment, reason: String) -> UnknownApplication {
    UnknownApplication {
        application: deployment.label.clone(),
        reason,
    }
}

fn changed_fields(was: &Deployment, is: &Deployment) -> Vec<FieldChange> {
    match (was.manifest(), is.manifest()) {
        (Some(Manifest { root: old, .. }), Some(Manifest { root: new, .. })) => {
            fields::between(old, new)
        }
        (None, None) => fields::between(&as_predicted(was), &as_predicted(is)),
        _ => Vec::new(),
    }
}

/// The fields of a child that its entry tells without Helm.
fn as_predicted(deployment: &Deployment) -> Node {
    let application = &deployment.application;
    let source = |source: &Source| {
        json!({
            "repoURL": source.repo_url,
            "targetRevision": source.revision,
            "path": source.path,
            "chart": source.chart,
            "helm": {"valueFiles": source.value_files},
        })
    };
    let mut spec = json!({
        "project": application.project,
        "destination": {"namespace": application.namespace},
        "syncPolicy": {"syncOptions": application.sync_options},
    });
    match &application.destination {
        Some(Destination::Name(name)) => spec["destination"]["name"] = json!(name),
        Some(Destination::Server(server)) => spec["destination"]["server"] = json!(server),
        None => {}
    }
    match &application.sources[..] {
        [only] => spec["source"] = source(only),
        several => spec["sources"] = several.iter().map(source).collect(),
    }
    Node::from_json(&json!({"spec": spec}))
}
