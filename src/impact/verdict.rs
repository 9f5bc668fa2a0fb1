//! Holds what a plan does against what it is meant to do: add Applications to its clusters, or take some
//! from them, and leave every other cluster as it is.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;

use itertools::Itertools;

use super::comparison::changed_fields;
use super::{Affected, Impact};
use crate::argo::{Build, Certainty, Deployment, Fault, Graph};
use crate::compare::fields::FieldChange;
use crate::error::Result;
use crate::fleet::{Branch, at_destination_of, deployer_of, served_by, switched_off};
use crate::layout::ClusterId;
use crate::plan::Plan;
use crate::{names, parallel, text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Adds,
    Removes,
}

/// Something that a plan does, and is not meant to.
#[derive(Clone, PartialEq, Eq)]
pub struct Deviation {
    /// Completes "this would …", and names the Application.
    pub harm: String,
    /// The same without the names of the plan's clusters, so that it holds for any cluster of a batch.
    pub in_general: String,
    /// The changed files that the Application or one of its makers is written in, or reads.
    pub files: Vec<String>,
}

impl fmt::Display for Deviation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.files[..] {
            [] => f.write_str(&self.harm),
            files => write!(f, "{}, through {}", self.harm, text::short_list(files, 3)),
        }
    }
}

#[derive(Clone, Default)]
pub struct Verdict {
    /// The names of the Applications that come or go as is meant.
    pub meant: Vec<String>,
    /// How many Applications the plan's clusters have before and after, and how many of those it changes.
    pub kept: usize,
    pub changed: usize,
    pub deviations: Vec<Deviation>,
    /// The other clusters whose Applications change on purpose, as with a list of mesh peers.
    pub readers: BTreeSet<String>,
    /// The new Applications that a cluster's own files bring and that deploy to another, as `dns on edge-2`.
    pub abroad: Vec<String>,
    /// How many of the Applications that it reaches cannot be worked out.
    pub unknown: usize,
    /// Whether one of those reads a changed file and is not the clusters' own, so that it may hide a deviation.
    pub is_partial: bool,
}

impl Verdict {
    /// The verdict on the shared graph, which is where entries have their effect.
    pub fn of_shared_graph(impact: &Impact<'_>, plan: &Plan, direction: Direction) -> Result<Self> {
        let build = impact.build_for_applications();
        let (old, new) = (impact.before.shared(build)?, impact.after.shared(build)?);
        Ok(Judge::new(impact, plan, direction, &subjects_of(impact), None).of([&old, &new]))
    }

    /// The verdict on all that `impact` reaches.
    pub fn of(impact: &Impact<'_>, plan: &Plan, direction: Direction) -> Result<Self> {
        let (affected, subjects) = (Affected::by_plan(impact)?, subjects_of(impact));
        let sides = [&impact.before, &impact.after];
        let clusters = sides.iter().flat_map(|side| side.branch.clusters.iter());
        let with_app_list = clusters.filter(|cluster| cluster.values.is_some());
        let ids = with_app_list
            .filter_map(|cluster| Some((&cluster.id, affected.build_for(&cluster.id)?)));
        let below_parent = |(id, build): &(&ClusterId, Build)| {
            let [old, new] = sides.map(|side| side.below_parent(id, *build));
            let [old, new] =
                [old?, new?].map(|part| part.map(|part| part.graph.clone()).unwrap_or_default());
            Ok(Judge::new(impact, plan, direction, &subjects, Some(id)).of([&old, &new]))
        };
        let parts: Vec<_> = parallel::try_map(&ids.unique().collect_vec(), below_parent)?;
        let mut all = Self::of_shared_graph(impact, plan, direction)?;
        for part in parts {
            all.meant.extend(part.meant);
            all.deviations.extend(part.deviations);
            all.readers.extend(part.readers);
            all.abroad.extend(part.abroad);
            all.kept += part.kept;
            all.changed += part.changed;
            all.unknown += part.unknown;
            all.is_partial |= part.is_partial;
        }
        Ok(all)
    }

    /// Whether it has fewer deviations than `other` and no new one, and still does all that was meant.
    pub fn is_better_than(&self, other: &Self) -> bool {
        let is_known = |own: &Deviation| {
            other
                .deviations
                .iter()
                .any(|theirs| theirs.harm == own.harm)
        };
        self.deviations.len() < other.deviations.len()
            && self.deviations.iter().all(is_known)
            && other.meant.iter().all(|name| self.meant.contains(name))
    }
}

/// Whose an Application is.
#[derive(Clone, Copy)]
enum Whose<'a> {
    Subject,
    Other(&'a ClusterId),
    Shared,
}

/// The clusters of a plan by their names, since a roll-out may have a thousand.
type Subjects<'a> = HashMap<&'a str, Vec<&'a ClusterId>>;

fn subjects_of<'a>(impact: &'a Impact<'_>) -> Subjects<'a> {
    impact
        .subjects
        .iter()
        .into_group_map_by(|id| id.name.as_str())
}

/// Judges one part of the graph.
struct Judge<'j, 'a> {
    impact: &'j Impact<'a>,
    plan: &'j Plan,
    direction: Direction,
    subjects: &'j Subjects<'j>,
    /// It is set where the part is all one cluster's.
    cluster: Option<&'j ClusterId>,
    verdict: Verdict,
}

impl<'j, 'a> Judge<'j, 'a> {
    fn new(
        impact: &'j Impact<'a>,
        plan: &'j Plan,
        direction: Direction,
        subjects: &'j Subjects<'j>,
        cluster: Option<&'j ClusterId>,
    ) -> Self {
        Self {
            impact,
            plan,
            direction,
            subjects,
            cluster,
            verdict: Verdict::default(),
        }
    }

    fn of(mut self, [old, new]: [&Graph; 2]) -> Verdict {
        let (before, after) = (self.impact.before.branch, self.impact.after.branch);
        let in_vain = new
            .deployments
            .iter()
            .flat_map(|set| &set.made_in_vain)
            .collect();
        for was in only_in(before, old, new) {
            self.judge_lone(before, old, was, Direction::Removes);
            self.judge_left_without_files(old, was, &in_vain);
        }
        for is in only_in(after, new, old) {
            self.judge_lone(after, new, is, Direction::Adds);
        }
        let earlier = new.counterparts(old);
        for is in new.deployments.iter().filter(|made| !made.is_skipped) {
            if let Some(was) = earlier.of(is.id) {
                self.judge_kept((old, &old[was]), (new, is));
            }
        }
        self.verdict
    }

    fn subjects_called(&self, name: &str) -> impl Iterator<Item = &'j ClusterId> {
        self.subjects.get(name).into_iter().flatten().copied()
    }

    /// A hub's Application for a spoke is the spoke's. One that a cluster's own files bring is its own too,
    /// whichever cluster's files it reads, unless a removal would take it from that other cluster.
    fn whose(&self, branch: &'j Branch, graph: &Graph, made: &Deployment) -> Whose<'j> {
        let is_subject = |id: &ClusterId| {
            self.subjects_called(&id.name)
                .any(|own| own.is_same_cluster(id))
        };
        let is_brought = || {
            self.cluster.is_none()
                && graph
                    .lineage(made)
                    .filter_map(|above| deployer_of(branch, graph, above))
                    .any(is_subject)
        };
        match self.cluster.or_else(|| served_by(branch, graph, made)) {
            Some(id) if is_subject(id) => Whose::Subject,
            Some(id)
                if self.direction == Direction::Removes && self.is_aimed_at(branch, made, id) =>
            {
                Whose::Other(id)
            }
            _ if is_brought() => Whose::Subject,
            Some(id) => Whose::Other(id),
            None => Whose::Shared,
        }
    }

    /// Whether `made` deploys to `other`, and is not named for a cluster of the plan, as one that runs there
    /// on its behalf is.
    fn is_aimed_at(&self, branch: &Branch, made: &Deployment, other: &ClusterId) -> bool {
        let is_for_subject = || {
            let mut named = branch.owners.names.find(&made.label);
            named.any(|(_, name)| self.subjects_called(name).next().is_some())
                || self
                    .subjects_called(&other.name)
                    .any(|own| own.is_same_cluster(other))
        };
        // Until it is built, a kustomization may patch its destination.
        made.certainty > Certainty::Tentative
            && at_destination_of(branch, &made.application) == Some(other)
            && !is_for_subject()
    }

    /// `made` is in only one of the two graphs: the later one, if `change` adds it.
    fn judge_lone(
        &mut self,
        branch: &'j Branch,
        graph: &Graph,
        made: &Deployment,
        change: Direction,
    ) {
        let whose = self.whose(branch, graph, made);
        // An assumed Application comes and goes with what is assumed, which is no harm to anybody.
        let is_real = !made.is_conjectured;
        let is_meant = change == self.direction && !matches!(whose, Whose::Other(_));
        if is_meant {
            self.verdict.unknown += usize::from(made.is_unknown());
            let is_counted = !made.is_set()
                && (made.application.name.is_some() || made.maker.is_some())
                && (is_real || made.maker.is_some());
            let is_made_up =
                self.cluster.is_some() && made.maker.is_none() && made.manifest().is_none();
            self.verdict
                .meant
                .extend((is_counted && !is_made_up).then(|| made.label.clone()));
        }
        let is_added = change == Direction::Adds && is_real && is_meant;
        let there = is_added
            .then(|| served_by(branch, graph, made))
            .flatten()
            .filter(|id| self.is_aimed_at(branch, made, id));
        self.verdict
            .abroad
            .extend(there.map(|id| format!("{} on {}", made.label, id.name)));
        if let Some(to) = is_added
            .then(|| self.claimed_destination(branch, graph, made))
            .flatten()
        {
            let why = match self.subjects_called(to).next() {
                Some(_) => "since a patch or a template overrides --destination",
                None => "where the sibling runs",
            };
            let harm = format!("deploy {} to {to}, {why}", made.label);
            self.deviate(graph, made, harm, format!("deploy to {to}"));
        } else if !is_meant && is_real {
            let verb = if change == Direction::Adds {
                "create"
            } else {
                "delete"
            };
            let harm = format!("{verb} {}{}", made.label, on(whose));
            self.deviate(
                graph,
                made,
                harm,
                format!("{verb} an Application{}", on(whose)),
            );
        }
    }

    /// The graph leaves out an assumed Application whose files are missing. A set that takes every cluster still
    /// makes it, so deleting its folder only breaks it.
    fn judge_left_without_files(
        &mut self,
        old: &Graph,
        was: &Deployment,
        in_vain: &HashSet<&Vec<String>>,
    ) {
        let Some(set) = old.maker_of(was).filter(|maker| maker.is_set()) else {
            return;
        };
        if in_vain.contains(&was.application.named_paths().collect_vec()) {
            let harm = format!(
                "leave {} without its files, since the ApplicationSet {} makes it for every cluster",
                was.label, set.label
            );
            self.deviate(old, was, harm.clone(), harm);
        }
    }

    /// The sibling's destination, if `made` is known to deploy there. A hub that runs an Application for
    /// each cluster, all from one maker, may do so for the new one too.
    fn claimed_destination<'g>(
        &self,
        branch: &'j Branch,
        graph: &Graph,
        made: &'g Deployment,
    ) -> Option<&'g str> {
        let destination = made.application.destination.as_ref()?;
        let is_third = |name: &str| {
            self.impact
                .subjects
                .iter()
                .chain(&self.plan.siblings)
                .all(|id| id.name != name)
        };
        let is_for_a_third = |other: &Deployment| {
            other.application.destination.as_ref() == Some(destination)
                && branch
                    .owners
                    .names
                    .find(&other.label)
                    .any(|(_, name)| is_third(name))
        };
        let is_hubs = || {
            graph
                .maker_of(made)
                .is_some_and(|maker| graph.made_by(maker.id).any(is_for_a_third))
        };
        let is_claimed = self
            .plan
            .claimed_destinations
            .iter()
            .any(|claimed| claimed == destination.as_str());
        (is_claimed && made.certainty > Certainty::Tentative && !is_hubs())
            .then(|| destination.as_str())
    }

    fn judge_kept(&mut self, (old, was): (&Graph, &Deployment), (new, is): (&Graph, &Deployment)) {
        let (before, after) = (self.impact.before.branch, self.impact.after.branch);
        // Most Applications of a fleet are far from the change, and cost no more than this.
        let is_reached = self.cluster.is_some()
            || new
                .lineage(is)
                .chain(old.lineage(was))
                .any(|above| self.impact.touches(above));
        let whose = self.whose(before, old, was);
        let is_own = matches!(whose, Whose::Subject);
        self.verdict.kept += usize::from(is_own && !is.is_set() && is.manifest().is_some());
        if !is_reached || is.is_conjectured && !is_own {
            return;
        }
        let is_comparable = was.certainty == is.certainty && !is.is_set();
        let fields = if is_comparable {
            changed_fields(was, is)
        } else {
            Vec::new()
        };
        let is_touched = !fields.is_empty()
            || [is, was]
                .into_iter()
                .any(|made| self.impact.changes_input_of(made));
        self.verdict.unknown += usize::from((is_touched || is.is_set()) && is.is_unknown());
        if is_own {
            self.verdict.changed += usize::from(is_touched);
            return;
        }
        self.verdict.is_partial |= is_touched && is.is_unknown();
        let place = on(whose);
        let runs_workloads =
            !is.is_set() && !is.may_deploy_more && new.made_by(is.id).next().is_none();
        let has_marker = |file: &String| {
            let text = after.index.text(file);
            text.contains(names::MARKER)
                && !text.contains("argoproj.io")
                && !before.index.text(file).contains(names::MARKER)
        };
        if let Some(field) = fields.iter().find(|field| !self.follows_entry(field)) {
            let [from, to] =
                [&field.old, &field.new].map(|value| value.as_deref().unwrap_or("nothing"));
            let harm = format!(
                "change `{}` of {}{place} from {from} to {to}",
                field.key, is.label
            );
            self.deviate(new, is, harm.clone(), harm);
        } else if is.is_set() && fails(is) && !fails(was) {
            let harm = format!("make the ApplicationSet {} fail", is.label);
            self.deviate(new, is, harm.clone(), harm);
        } else if let (Whose::Other(id), true) = (whose, is_touched && runs_workloads) {
            let changed = self.impact.changed.iter();
            let mut read = changed.filter(|file| is.has_input(file) || was.has_input(file));
            if read.any(has_marker) {
                let harm = format!("give {}{place} the marker {}", is.label, names::MARKER);
                self.deviate(
                    new,
                    is,
                    harm,
                    "give other clusters a value that is not known yet".to_owned(),
                );
            }
            self.verdict.readers.insert(id.name.clone());
        }
    }

    /// Whether `field` changes only because an entry of the plan's clusters comes or goes, as in a hub's
    /// inline values.
    fn follows_entry(&self, field: &FieldChange) -> bool {
        let (without, with) = match self.direction {
            Direction::Adds => (&field.old, &field.new),
            Direction::Removes => (&field.new, &field.old),
        };
        let names_subject = |text: &str| {
            self.impact
                .subjects
                .iter()
                .any(|id| text::contains_whole(text, &id.name))
        };
        let is_in_destination = field.key.starts_with("spec.destination");
        !is_in_destination && (without.is_none() || with.as_deref().is_some_and(names_subject))
    }

    fn deviate(&mut self, graph: &Graph, made: &Deployment, harm: String, in_general: String) {
        let is_cause = |file: &&String| graph.lineage(made).any(|above| above.reads(file));
        let files = self
            .impact
            .changed
            .iter()
            .filter(is_cause)
            .cloned()
            .collect();
        self.verdict.deviations.push(Deviation {
            harm,
            in_general,
            files,
        });
    }
}

/// The Applications and ApplicationSets of `graph` that `other` is known to lack. Those that are
/// switched off on `branch` run nowhere, and do not count.
fn only_in<'g>(branch: &Branch, graph: &'g Graph, other: &Graph) -> Vec<&'g Deployment> {
    let off = switched_off::roots(branch, graph);
    let (counterparts, unlisted) = (graph.counterparts(other), graph.unlisted_since(other));
    let is_alone = |made: &&Deployment| {
        counterparts.of(made.id).is_none()
            && !unlisted.contains(&made.id)
            && !graph.lineage(made).any(|above| off.contains(&above.id))
            && !made.is_skipped
            && !made.is_lone_kustomization()
            && graph.is_comparable(made, other, &counterparts)
    };
    graph.deployments.iter().filter(is_alone).collect()
}

fn on(whose: Whose<'_>) -> String {
    match whose {
        Whose::Other(id) => format!(" on {}", id.name),
        Whose::Subject | Whose::Shared => String::new(),
    }
}

fn fails(made: &Deployment) -> bool {
    made.faults
        .iter()
        .any(|(fault, _)| matches!(fault, Fault::GeneratorFailed { .. }))
}
