//! Compares two graphs of Applications. What one of them does not show is unknown, and never taken
//! for a removal.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use super::Impact;
use super::file_changes::{FileChanges, ValueChange};
use crate::argo::{
    self, Build, Counterparts, Deployment, Destination, Fate, Fault, Graph, Manifest, Remade,
    Source, UnknownApplication,
};
use crate::compare::fields::{self, Change, FieldChange, ResourceChange};
use crate::files::Found;
use crate::fleet::{Branch, other_host, served_by};
use crate::layout::ClusterId;
use crate::path;
use crate::yaml::Node;

/// The names are the keys of `--format json`.
#[derive(Serialize)]
pub struct ApplicationChange {
    pub name: String,
    pub kind: &'static str,
    #[serde(serialize_with = "by_name")]
    pub cluster: Option<ClusterId>,
    /// The cluster's name, with its env where another cluster has that name too.
    #[serde(skip)]
    pub place: Option<String>,
    pub change: Change,
    /// Whether it rests on something that the repository does not say.
    pub assumed: bool,
    pub fields: Vec<FieldChange>,
    /// Its inputs that have changed.
    pub files: Vec<String>,
    /// What differs in those of them that are values files.
    pub values: Vec<ValueChange>,
    /// What differs in the others. It only tells which changes are the same.
    #[serde(skip)]
    pub lines: Vec<Arc<str>>,
    /// Whether `resources` has all that changes in its workloads.
    #[serde(skip)]
    pub is_built: bool,
    /// It is set for one that another maker takes over, and says what the old one does to it.
    #[serde(skip)]
    pub fate_when_remade: Option<Fate>,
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

/// What differs in one part of the graph.
#[derive(Default)]
pub(super) struct Differences {
    pub applications: Vec<ApplicationChange>,
    /// Those of which it cannot be told.
    pub unknown: Vec<UnknownApplication>,
    /// The changed files that an Application of either graph is written in, or reads.
    pub explained: Vec<String>,
}

#[derive(Clone, Copy)]
struct Side<'a> {
    graph: &'a Graph,
    branch: &'a Branch,
}

struct Comparison<'c, 'a> {
    impact: &'c Impact<'a>,
    /// It is set where both graphs are all one cluster's.
    cluster: Option<&'c ClusterId>,
    files: &'c FileChanges<'c>,
    found: Differences,
}

/// `graphs` are one part of the branch's graph, before and after.
pub(super) fn compare(
    impact: &Impact<'_>,
    files: &FileChanges<'_>,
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
        files,
        found: Differences::default(),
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
    let remade = argo::remade_in(old.graph, new.graph).into_iter();
    let remade: HashMap<_, _> = remade.map(|remade| (remade.is.id, remade)).collect();
    for is in new.graph.deployments.iter() {
        if let Some(was) = earlier.of(is.id) {
            let is_maker = made_before.contains(&was) || makes_now.contains(&is.id);
            let makes = if is_maker {
                Makes::Applications
            } else {
                Makes::Workloads
            };
            let (was, remade) = (&old.graph[was], remade.get(&is.id));
            comparison.note_kept([(old, was), (new, is)], makes, remade);
        }
    }
    let readers = graphs
        .iter()
        .flat_map(|graph| &graph.deployments)
        .filter(|made| !made.is_unread_kustomization());
    let explained = impact
        .changed
        .iter()
        .filter(|file| readers.clone().any(|made| made.reads(file)));
    for unknown in &mut comparison.found.unknown {
        unknown.cluster = cluster.map(|id| id.name.clone());
    }
    Differences {
        explained: explained.cloned().collect(),
        ..comparison.found
    }
}

fn field_of_maker([old, new]: [Side<'_>; 2], remade: &Remade<'_>) -> FieldChange {
    let maker = |side: Side<'_>, made| Some(side.graph.maker_of(made)?.label.clone());
    FieldChange {
        key: "made by".to_owned(),
        old: maker(old, remade.was),
        new: maker(new, remade.is),
    }
}

/// A change to the inputs of a maker shows in what it makes.
#[derive(PartialEq, Eq)]
enum Makes {
    Applications,
    Workloads,
}

impl Comparison<'_, '_> {
    /// `remade` is set if another maker makes it now.
    fn note_kept(
        &mut self,
        [(old, was), (new, is)]: [(Side<'_>, &Deployment); 2],
        makes: Makes,
        remade: Option<&Remade<'_>>,
    ) {
        if was.is_unread_kustomization() && is.is_unread_kustomization() {
            return;
        }
        let (files, mut fields) = (self.changed_inputs(&[was, is]), changed_fields(was, is));
        let is_touched = !files.is_empty() || !fields.is_empty();
        if is_touched || was.is_worked_out() != is.is_worked_out() {
            let doubt = self.doubt_about(is).or_else(|| self.doubt_about(was));
            self.found.unknown.extend(doubt);
        }
        if is.is_set() && was.is_worked_out() && is.is_worked_out() {
            let starts = ["spec.generators.", "spec.template"];
            fields.retain(|field| !starts.iter().any(|start| field.key.starts_with(start)));
        }
        let fate_when_remade = remade.map(|remade| remade.fate);
        fields.extend(remade.map(|remade| field_of_maker([old, new], remade)));
        let hosts = other_host((old.branch, old.graph, was), (new.branch, new.graph, is));
        fields.extend(hosts.map(|[from, to]| FieldChange {
            key: "cluster".to_owned(),
            old: Some(from.name.clone()),
            new: Some(to.name.clone()),
        }));
        // The other resources of a maker are known without `--deep`, and no child shows a change to them.
        let is_built = was.has_all_resources && is.has_all_resources;
        let resources = if is_built {
            fields::of_resources(&was.resources, &is.resources)
        } else {
            Vec::new()
        };
        let holds_applications = |file: &String| {
            let versions = [&self.impact.before, &self.impact.after];
            path::is_kustomization(file)
                || versions
                    .iter()
                    .any(|side| argo::may_deploy(side.branch.index.text(file).as_bytes()))
        };
        let shows_through_others = match makes {
            _ if is.is_set() => true,
            // The entries of an app list stand for a parent that is not rendered.
            Makes::Applications => {
                is_built
                    || (self.cluster.is_some() && is.maker.is_none())
                    || (is.is_worked_out() && files.iter().all(holds_applications))
            }
            Makes::Workloads => false,
        };
        if !fields.is_empty()
            || !resources.is_empty()
            || (!files.is_empty() && !shows_through_others)
        {
            let change = self.change_of(new, &[was, is], Change::Changed, resources);
            self.found.applications.push(ApplicationChange {
                fields,
                is_built: is_built && self.impact.build == Build::Workloads,
                fate_when_remade,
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
            let is_comparable = side
                .graph
                .is_comparable(deployment, other.graph, counterparts);
            // One that is assumed comes and goes with its file. If that is on both sides, a known
            // Application has taken its place, or left it.
            let is_stand_in = deployment.is_applied_by_hand()
                && (deployment.is_unread_kustomization()
                    || self.cluster.is_some()
                    || side.graph.made_by(deployment.id).next().is_some()
                    || (other.branch.files.find(&deployment.label) != Found::Nothing
                        && !self.impact.touches(deployment)));
            if is_comparable && !is_stand_in {
                self.note_application(deployment, side, other, change);
            }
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
                .found
                .unknown
                .push(unknown(deployment, format!("{file} cannot be read")));
        }
        let doubt = self.doubt_about(deployment);
        self.found.unknown.extend(doubt);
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
        self.found.applications.push(ApplicationChange {
            fate: knows_fate
                .then(|| argo::fate_when_pruned(&[deployment], side.graph.maker_of(deployment))),
            ..self.change_of(side, &[deployment], change, resources)
        });
    }

    /// The last of `versions` is the one in `side`.
    fn change_of(
        &self,
        side: Side<'_>,
        versions: &[&Deployment],
        change: Change,
        resources: Vec<ResourceChange>,
    ) -> ApplicationChange {
        let (deployment, files) = (versions[versions.len() - 1], self.changed_inputs(versions));
        let cluster = self
            .cluster
            .or_else(|| served_by(side.branch, side.graph, deployment));
        let place = |id: &ClusterId| match side.branch.owners.only_one_called(&id.name) {
            Some(_) => id.name.clone(),
            None => format!("{}/{}", id.env.name, id.name),
        };
        let has_values = |file: &&String| {
            let mut inputs = versions.iter().flat_map(|version| &version.inputs);
            inputs.any(|input| input.has_values_in(file))
        };
        let (values, others): (Vec<_>, Vec<_>) = files.iter().partition(has_values);
        ApplicationChange {
            name: deployment.label.clone(),
            kind: if deployment.is_set() {
                "ApplicationSet"
            } else {
                "Application"
            },
            cluster: cluster.cloned(),
            place: cluster.map(place),
            change,
            assumed: deployment.assumption.is_some(),
            fields: Vec::new(),
            values: values
                .into_iter()
                .flat_map(|file| self.files.values(file).to_vec())
                .collect(),
            lines: others
                .into_iter()
                .filter(|_| change == Change::Changed)
                .map(|file| self.files.lines(file))
                .collect(),
            files,
            is_built: false,
            fate_when_remade: None,
            resources: (self.impact.build == Build::Workloads).then_some(resources),
            fate: None,
        }
    }

    fn changed_inputs(&self, versions: &[&Deployment]) -> Vec<String> {
        let changed = self.impact.changed.iter();
        changed
            .filter(|file| versions.iter().any(|version| version.has_input(file)))
            .cloned()
            .collect()
    }

    /// Why not all that was asked for can be told of what `deployment` deploys.
    fn doubt_about(&self, deployment: &Deployment) -> Option<UnknownApplication> {
        let lacks_workloads = self.impact.build == Build::Workloads
            && !deployment.has_all_resources
            && !deployment.is_set();
        let has_fault = deployment
            .faults
            .iter()
            .any(|(fault, _)| fault.stops_build());
        if deployment.is_worked_out() && !lacks_workloads && !deployment.is_unknown() && !has_fault
        {
            return None;
        }
        let of_fault = deployment.faults.iter().find_map(|(fault, _)| match fault {
            Fault::BuildFailed { said, .. } => Some(format!("it fails to build: {said}")),
            _ => fault
                .stops_build()
                .then(|| "it has a fault, which `incubate check --deep` shows".to_owned()),
        });
        of_fault
            .or_else(|| Some(deployment.unknown.as_ref()?.to_string()))
            .map(|reason| unknown(deployment, reason))
    }
}

fn unknown(deployment: &Deployment, reason: String) -> UnknownApplication {
    UnknownApplication {
        application: deployment.label.clone(),
        cluster: None,
        reason,
    }
}

pub(super) fn changed_fields(was: &Deployment, is: &Deployment) -> Vec<FieldChange> {
    match (was.manifest(), is.manifest()) {
        (Some(Manifest { root: old, .. }), Some(Manifest { root: new, .. })) => {
            // Most Applications are as they were, and lining their fields up is slow.
            if old.fingerprint() == new.fingerprint() {
                Vec::new()
            } else {
                fields::between(old, new)
            }
        }
        (None, None) if is.is_applied_by_hand() => Vec::new(),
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
