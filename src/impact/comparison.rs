//! Compares two graphs of Applications. What one of them does not show is unknown, and never taken
//! for a removal.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use super::Impact;
use crate::argo::{
    self, Build, Counterparts, Deployment, Destination, Fate, Fault, Graph, Input, Manifest,
    Source, Unknown, UnknownApplication,
};
use crate::compare::fields::{self, Change, FieldChange, ResourceChange};
use crate::fleet::{Branch, served_by};
use crate::layout::ClusterId;
use crate::yaml::Node;

/// The names are the keys of `--format json`.
#[derive(Serialize)]
pub struct ApplicationChange {
    pub name: String,
    pub kind: &'static str,
    #[serde(serialize_with = "by_name")]
    pub cluster: Option<ClusterId>,
    pub change: Change,
    pub fields: Vec<FieldChange>,
    /// Its inputs that have changed.
    pub files: Vec<String>,
    /// Set where workloads were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<Vec<ResourceChange>>,
    /// What becomes of the workloads of one that is removed, once it is deleted.
    #[serde(skip)]
    pub fate: Option<Fate>,
}

fn by_name<S: serde::Serializer>(id: &Option<ClusterId>, serializer: S) -> Result<S::Ok, S::Error> {
    id.as_ref().map(|id| &id.name).serialize(serializer)
}

/// The Applications that differ, and those of which it cannot be told.
pub(super) type Differences = (Vec<ApplicationChange>, Vec<UnknownApplication>);

#[derive(Clone, Copy)]
struct Side<'a> {
    graph: &'a Graph,
    branch: &'a Branch,
}

struct Comparison<'c, 'a> {
    impact: &'c Impact<'a>,
    /// It is set where both graphs are all one cluster's.
    cluster: Option<&'c ClusterId>,
    applications: Vec<ApplicationChange>,
    unknown: Vec<UnknownApplication>,
}

/// `graphs` are one part of the branch's graph, before and after.
pub(super) fn compare(
    impact: &Impact<'_>,
    graphs: &[Arc<Graph>; 2],
    cluster: Option<&ClusterId>,
) -> Differences {
    let [old, new] =
        [(&graphs[0], &impact.before), (&graphs[1], &impact.after)].map(|(graph, side)| Side {
            graph,
            branch: side.branch,
        });
    let mut comparison = Comparison {
        impact,
        cluster,
        applications: Vec::new(),
        unknown: Vec::new(),
    };
    let earlier = new.graph.counterparts(old.graph);
    comparison.note_those_only_in(
        old,
        new,
        &old.graph.counterparts(new.graph),
        Change::Removed,
    );
    comparison.note_those_only_in(new, old, &earlier, Change::Added);
    let [made_before, makes_now] = [old, new].map(|side| {
        let makers = side.graph.deployments.iter().filter_map(|made| made.maker);
        makers.collect::<HashSet<_>>()
    });
    for is in new.graph.deployments.iter() {
        if let Some(was) = earlier.of(is.id) {
            let is_maker = made_before.contains(&was) || makes_now.contains(&is.id);
            let makes = if is_maker {
                Makes::Applications
            } else {
                Makes::Workloads
            };
            comparison.note_kept(&old.graph[was], is, new, makes);
        }
    }
    (comparison.applications, comparison.unknown)
}

/// A change to the inputs of a maker shows in what it makes.
#[derive(PartialEq, Eq)]
enum Makes {
    Applications,
    Workloads,
}

impl Comparison<'_, '_> {
    fn note_kept(&mut self, was: &Deployment, is: &Deployment, new: Side<'_>, makes: Makes) {
        let (files, mut fields) = (self.changed_inputs(&[was, is]), changed_fields(was, is));
        let is_touched = !files.is_empty() || !fields.is_empty();
        if is_touched || was.is_worked_out() != is.is_worked_out() {
            let doubt = self.doubt_about(is).or_else(|| self.doubt_about(was));
            self.unknown.extend(doubt);
        }
        if is.is_applied_by_hand() {
            if is_touched && makes == Makes::Workloads && self.cluster.is_none() {
                let reason = "its inputs change, and no Application here is known to deploy it";
                self.unknown.push(unknown(is, reason.to_owned()));
            }
            return;
        }
        if is.is_set() && was.is_worked_out() && is.is_worked_out() {
            let starts = ["spec.generators.", "spec.template"];
            fields.retain(|field| !starts.iter().any(|start| field.key.starts_with(start)));
        }
        let has_workloads =
            self.impact.build == Build::Workloads && was.has_all_resources && is.has_all_resources;
        let resources = if has_workloads {
            fields::of_resources(&was.resources, &is.resources)
        } else {
            Vec::new()
        };
        let shows_through_others = makes == Makes::Applications || is.is_set();
        if !fields.is_empty()
            || !resources.is_empty()
            || (!files.is_empty() && !shows_through_others)
        {
            let change = self.change_of(new, is, Change::Changed, resources);
            self.applications.push(ApplicationChange {
                fields,
                files,
                ..change
            });
        }
    }

    /// `counterparts` gives, for each deployment of `side`, the one in `other`.
    fn note_those_only_in(
        &mut self,
        side: Side<'_>,
        other: Side<'_>,
        counterparts: &Counterparts,
        change: Change,
    ) {
        let unlisted = side.graph.unlisted_since(other.graph);
        let is_alone =
            |made: &&Deployment| counterparts.of(made.id).is_none() && !unlisted.contains(&made.id);
        for deployment in side.graph.deployments.iter().filter(is_alone) {
            let mut makers = side.graph.lineage(deployment).skip(1);
            let common =
                makers.find_map(|maker| Some((maker, &other.graph[counterparts.of(maker.id)?])));
            if deployment.is_applied_by_hand() {
                self.note_kustomization(deployment, side, other, change);
            } else if common
                .is_none_or(|(own, theirs)| own.is_worked_out() == theirs.is_worked_out())
            {
                self.note_application(deployment, side, other, change);
            }
        }
    }

    fn note_kustomization(
        &mut self,
        deployment: &Deployment,
        side: Side<'_>,
        other: Side<'_>,
        change: Change,
    ) {
        let stands_alone =
            self.cluster.is_none() && side.graph.made_by(deployment.id).next().is_none();
        if stands_alone && !other.branch.files.has_file(&deployment.label) {
            let verb = if change == Change::Added {
                "added"
            } else {
                "removed"
            };
            let reason = format!("it is {verb}, and no Application here is known to deploy it");
            self.unknown.push(unknown(deployment, reason));
        }
    }

    fn note_application(
        &mut self,
        deployment: &Deployment,
        side: Side<'_>,
        other: Side<'_>,
        change: Change,
    ) {
        let mut files = side.graph.lineage(deployment).filter_map(Deployment::file);
        if let Some(file) =
            files.find(|file| matches!(other.branch.index.parse(file), Ok(Some(Err(_)))))
        {
            return self
                .unknown
                .push(unknown(deployment, format!("{file} cannot be read")));
        }
        let doubt = self.doubt_about(deployment);
        self.unknown.extend(doubt);
        if deployment.is_set() && deployment.is_worked_out() {
            return;
        }
        let resources = match change {
            _ if self.impact.build < Build::Workloads => Vec::new(),
            Change::Removed => fields::of_resources(&deployment.resources, &[]),
            _ => fields::of_resources(&[], &deployment.resources),
        };
        // What a team's chart gives a child is not known without Helm.
        let knows_fate =
            change == Change::Removed && deployment.manifest().is_some() && !deployment.is_set();
        self.applications.push(ApplicationChange {
            files: self.changed_inputs(&[deployment]),
            fate: knows_fate
                .then(|| argo::fate_when_pruned(&[deployment], side.graph.maker_of(deployment))),
            ..self.change_of(side, deployment, change, resources)
        });
    }

    fn change_of(
        &self,
        side: Side<'_>,
        deployment: &Deployment,
        change: Change,
        resources: Vec<ResourceChange>,
    ) -> ApplicationChange {
        let served = || served_by(side.branch, side.graph, deployment);
        ApplicationChange {
            name: deployment.label.clone(),
            kind: if deployment.is_set() {
                "ApplicationSet"
            } else {
                "Application"
            },
            cluster: self.cluster.or_else(served).cloned(),
            change,
            fields: Vec::new(),
            files: Vec::new(),
            resources: (self.impact.build == Build::Workloads).then_some(resources),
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
        self.impact
            .changed
            .iter()
            .filter(|file| inputs().any(|input| input.depends_on(file)))
            .cloned()
            .collect()
    }

    /// Why not all that was asked for can be told of what `deployment` deploys.
    fn doubt_about(&self, deployment: &Deployment) -> Option<UnknownApplication> {
        let lacks_workloads = self.impact.build == Build::Workloads
            && !deployment.has_all_resources
            && !deployment.is_set();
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
