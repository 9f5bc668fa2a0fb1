//! Follows Applications that make Applications, level by level, into a graph.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;

use super::build::Built;
use super::read::{Chart, Kustomization, Reader, Reading, Recipe};
use super::set::{self, Expansion};
use super::source::reference_in;
use super::{
    Application, Certainty, Checkout, Deployment, Fault, Graph, Identity, Input, KUSTOMIZATIONS,
    Manifest, Origin, Output, Resource, Source, Survey, Unknown, helm, kustomize, manifest,
};
use crate::error::Result;
use crate::git::{self, Oid};
use crate::yaml::{Document, Node};
use crate::{parallel, path};

/// How many Applications and ApplicationSets may make one another.
const MAX_DEPTH: usize = 10;
const MAX_DEPLOYMENTS: usize = 100_000;

/// Which sources Helm and Kustomize are run on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Build {
    #[default]
    Nothing,
    /// Those that may make Applications.
    Applications,
    /// All of them.
    Workloads,
}

pub struct Walk<'a> {
    pub checkout: &'a Checkout,
    /// Gives the cluster Secrets. It is asked only if a generator needs them.
    pub survey: &'a (dyn Fn() -> Arc<Survey> + Sync),
    pub build: Build,
    /// The fingerprints of workloads that need not be built.
    pub unchanged: &'a HashSet<Oid>,
    /// An Application that is written in such a file, or reads it, has a graph of its own.
    pub is_elsewhere: &'a (dyn Fn(&str) -> bool + Sync),
}

/// Whether a root is built whatever it looks like.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Parent,
    Other,
}

/// A deployment that has been looked into, and what it makes.
struct Visited {
    deployment: Deployment,
    made: Vec<(Manifest, Certainty)>,
    is_built: bool,
}

impl Walk<'_> {
    /// The graph below a cluster's parent, which comes first in it. The parent is built in spite of
    /// any fault that leaves a way to do so, since its children are what matters. If it is not
    /// built, `predicted` gives them.
    pub fn below_parent(
        &self,
        identity: Identity,
        parent: Deployment,
        predicted: impl FnOnce() -> Vec<Deployment>,
    ) -> Result<Graph> {
        let mut grower = Grower::new(identity);
        grower.grow(self, vec![parent], Role::Parent)?;
        if !grower.graph.deployments[0].is_worked_out() {
            let children = predicted().into_iter().map(|child| Deployment {
                maker: Some(0),
                depth: 1,
                ..child
            });
            let reader = Walk {
                build: Build::Nothing,
                ..*self
            };
            grower.grow(&reader, children.collect(), Role::Other)?;
        }
        Ok(grower.graph)
    }

    /// The graph of all that is written in `survey`.
    pub fn all_of(&self, identity: Identity, survey: &Survey) -> Result<Graph> {
        let mut grower = Grower::new(identity);
        grower.grow(
            self,
            survey.written.iter().cloned().map(Deployment::of).collect(),
            Role::Other,
        )?;
        // A kustomization that no Application deploys is applied by hand, or not at all.
        let is_deployed = |graph: &Graph, folder: &str| {
            let file = self.checkout.kustomization_file(folder);
            graph
                .deployments
                .iter()
                .any(|deployment| deployment.files().any(|read| Some(read) == file.as_deref()))
        };
        let by_hand = |folder: &String| {
            let source = Source {
                path: Some(path::join(".", folder)),
                is_taken_from_here: true,
                ..Source::default()
            };
            let application = Application {
                sources: vec![source],
                ..Application::default()
            };
            Deployment {
                certainty: Certainty::Assumed,
                ..Deployment::new(path::join(folder, KUSTOMIZATIONS[0]), application)
            }
        };
        // One that only others of them deploy is found there, and then is no root.
        let mut waiting = survey
            .kustomizations
            .iter()
            .filter(|folder| !is_deployed(&grower.graph, folder))
            .collect_vec();
        let deployed = self.folders_deployed_by(&waiting);
        waiting.sort_by_key(|folder| deployed.contains(*folder));
        let (first, later) =
            waiting.split_at(waiting.partition_point(|folder| !deployed.contains(*folder)));
        grower.grow(
            self,
            first.iter().copied().map(by_hand).collect(),
            Role::Other,
        )?;
        let left = later
            .iter()
            .copied()
            .filter(|folder| !is_deployed(&grower.graph, folder))
            .map(by_hand)
            .collect();
        grower.grow(self, left, Role::Other)?;
        Ok(grower.graph)
    }

    /// The folders that the Applications of the kustomizations in `folders` name, as written.
    fn folders_deployed_by(&self, folders: &[&String]) -> HashSet<String> {
        let mut found = HashSet::new();
        for folder in folders {
            let kustomization = self.checkout.kustomization(folder);
            for manifest in kustomization
                .deploying
                .iter()
                .flat_map(|(file, _)| self.checkout.manifests(file))
            {
                let paths = Source::nodes_of(&manifest.root)
                    .iter()
                    .filter_map(|source| path::resolve("", source.text_at("path")?));
                found.extend(paths.filter(|path| path != *folder));
            }
        }
        found
    }

    fn visit(&self, identity: &Identity, deployment: &Deployment, role: Role) -> Result<Visited> {
        let mut visited = Visited {
            deployment: deployment.clone(),
            made: Vec::new(),
            is_built: false,
        };
        let manifest = deployment.manifest();
        if manifest
            .and_then(Manifest::file)
            .is_some_and(self.is_elsewhere)
        {
            return Ok(visited);
        }
        if deployment.depth > MAX_DEPTH {
            visited.fault(
                Fault::PastLimit(format!(
                    "Applications make one another deeper than the limit of {MAX_DEPTH} levels"
                )),
                Certainty::Known,
            );
        } else if let Some(set) = manifest.filter(|manifest| manifest.is_application_set()) {
            visited.take_expansion(set::expand(self, identity, set)?);
        } else if manifest.is_some_and(|manifest| manifest.root.at("spec.sourceHydrator").is_some())
        {
            visited.cannot_tell(Unknown::Hydrator);
        } else {
            self.visit_sources(identity, &mut visited, role)?;
        }
        Ok(visited)
    }

    fn visit_sources(&self, identity: &Identity, visited: &mut Visited, role: Role) -> Result<()> {
        let application = visited.deployment.application.clone();
        let read = |source| Reader::read(self.checkout, identity, &application, source);
        let readings: Vec<_> = application.sources.iter().map(read).try_collect()?;
        for reading in &readings {
            visited.deployment.inputs.extend_from_slice(&reading.inputs);
            reading
                .faults
                .iter()
                .for_each(|fault| visited.fault(fault.clone(), reading.certainty));
        }
        let is_values_file =
            |input: &Input| matches!(input, Input::File(file) if (self.is_elsewhere)(file));
        if readings.iter().any(|reading| {
            matches!(reading.recipe, Some(Recipe::Helm(_)))
                && reading.inputs.iter().any(is_values_file)
        }) {
            return Ok(());
        }
        if self.build > Build::Nothing {
            let ids = readings.iter().map(|reading| {
                reading
                    .recipe
                    .as_ref()
                    .map(|recipe| recipe.id(&self.checkout.files))
            });
            visited.deployment.fingerprint =
                Some(git::id_of(format!("{:?}", ids.collect_vec()).as_bytes()));
        }
        let is_unchanged = visited
            .deployment
            .fingerprint
            .is_some_and(|id| self.unchanged.contains(&id));
        let makes_applications =
            role == Role::Parent || readings.iter().any(|reading| reading.may_deploy);
        if !makes_applications && (self.build < Build::Workloads || is_unchanged) {
            visited.deployment.unknown = readings
                .into_iter()
                .find_map(|reading| reading.unknown)
                .or(visited.deployment.unknown.take());
            visited.deployment.output = Output::Workloads;
            return Ok(());
        }

        let (mut manifests, mut printed, mut is_whole) = (Vec::new(), None::<String>, true);
        for reading in readings {
            let made = self.manifests_of(&reading, visited, role)?;
            let certainty = reading.certainty.min(made.certainty);
            if made.is_whole {
                printed = made
                    .printed
                    .map(|text| printed.take().unwrap_or_default() + &text)
                    .or(printed);
            } else {
                is_whole = false;
                visited.deployment.may_deploy_more |= reading.may_deploy || role == Role::Parent;
            }
            manifests.extend(
                made.manifests
                    .into_iter()
                    .map(|manifest| (manifest, certainty)),
            );
        }
        visited.deployment.output = match printed {
            _ if !is_whole && visited.deployment.may_deploy_more => Output::Incomplete,
            _ if !is_whole => Output::Workloads,
            Some(_) if !makes_applications => Output::Workloads,
            Some(text) => Output::Built(text.into()),
            None => Output::Read,
        };
        if makes_applications {
            let others = manifests
                .iter()
                .filter(|(manifest, _)| !manifest.is_application());
            visited.deployment.resources =
                others.map(|(manifest, _)| Resource::of(manifest)).collect();
        }
        visited.made = manifests
            .into_iter()
            .filter(|(manifest, _)| manifest.deploys())
            .collect();
        Ok(())
    }

    /// The manifests of one source, as far as they can be had.
    fn manifests_of(&self, reading: &Reading, visited: &mut Visited, role: Role) -> Result<Made> {
        if let Some(unknown) = &reading.unknown {
            visited.deployment.unknown.get_or_insert(unknown.clone());
        }
        let stops = |fault: &Fault| {
            fault.stops_build() && (role == Role::Other || matches!(fault, Fault::Unparsable(_)))
        };
        let is_sound = reading.unknown.is_none() && !reading.faults.iter().any(stops);
        let may_build = is_sound
            && self.build > Build::Nothing
            && visited.deployment.certainty > Certainty::Tentative;
        let (built, chart, program) = match &reading.recipe {
            // A source that others only refer to deploys nothing.
            None => {
                return Ok(Made {
                    is_whole: is_sound && reading.faults.is_empty(),
                    ..Made::default()
                });
            }
            Some(Recipe::Files(files)) => {
                let manifests = files
                    .iter()
                    .flat_map(|file| self.checkout.manifests(file))
                    .collect();
                return Ok(Made {
                    manifests,
                    is_whole: is_sound,
                    ..Made::default()
                });
            }
            Some(Recipe::Helm(job)) => (
                may_build.then(|| job.build(&self.checkout.files)),
                Some(&*job.chart),
                helm::PROGRAM,
            ),
            Some(Recipe::Kustomize(job)) => (
                may_build.then(|| job.build(self.checkout)),
                None,
                kustomize::PROGRAM,
            ),
        };
        let unknown = match built.transpose()? {
            Some(Built::Manifests(text)) => {
                visited.is_built = true;
                return Ok(visited.parse(text, chart, reading.certainty));
            }
            Some(Built::Failed(fault)) => {
                visited.fault(fault, reading.certainty);
                None
            }
            Some(Built::Unknown(unknown)) => Some(unknown),
            None => is_sound.then_some(Unknown::NotBuilt(program)),
        };
        let made = match &reading.recipe {
            Some(Recipe::Kustomize(job)) => {
                self.as_written(&job.kustomization, is_sound && unknown.is_some())
            }
            _ => Made::default(),
        };
        // A kustomization's Applications say for themselves whether they are in doubt.
        if made.manifests.is_empty()
            && let Some(unknown) = unknown
        {
            visited.deployment.unknown.get_or_insert(unknown);
        }
        Ok(made)
    }

    /// The Applications that a kustomization lists, without building it.
    fn as_written(&self, kustomization: &Kustomization, is_sound: bool) -> Made {
        let in_namespace = |(file, namespace): &(String, Option<String>)| {
            let patch = namespace
                .as_ref()
                .map(|namespace| Node::from_json(&json!({"metadata": {"namespace": namespace}})));
            self.checkout
                .manifests(file)
                .into_iter()
                .map(move |manifest| match &patch {
                    Some(patch) => manifest.with_root(manifest.root.patched(patch)),
                    None => manifest,
                })
        };
        Made {
            manifests: kustomization
                .deploying
                .iter()
                .flat_map(in_namespace)
                .collect(),
            certainty: if kustomization.may_patch {
                Certainty::Tentative
            } else {
                Certainty::Known
            },
            is_whole: is_sound && !kustomization.may_patch && !kustomization.deploying.is_empty(),
            printed: None,
        }
    }
}

/// The manifests of one source.
#[derive(Default)]
struct Made {
    manifests: Vec<Manifest>,
    certainty: Certainty,
    /// Whether they are all of them, or at least all of its Applications.
    is_whole: bool,
    printed: Option<Arc<str>>,
}

impl Visited {
    fn fault(&mut self, fault: Fault, certainty: Certainty) {
        if let Fault::PastLimit(limit) = &fault {
            self.cannot_tell(Unknown::PastLimit(limit.clone()));
        }
        self.deployment.faults.push((fault, certainty));
    }

    fn cannot_tell(&mut self, unknown: Unknown) {
        self.deployment.unknown.get_or_insert(unknown);
        self.deployment.may_deploy_more = true;
    }

    fn take_expansion(&mut self, expansion: Expansion) {
        let Expansion {
            applications,
            inputs,
            faults,
            unknown,
            certainty,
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
        self.made = applications
            .into_iter()
            .map(|manifest| (manifest, certainty))
            .collect();
    }

    /// Each document is parsed by itself, since together they may be past the size of any file.
    fn parse(&mut self, printed: Arc<str>, chart: Option<&Chart>, certainty: Certainty) -> Made {
        let mut made = Made {
            is_whole: true,
            ..Made::default()
        };
        for text in printed.split("\n---\n") {
            let template = text
                .lines()
                .find_map(|line| line.strip_prefix("# Source: ")?.split_once('/'));
            let template = chart
                .zip(template)
                .and_then(|(chart, (_, inside))| chart.source_of(inside));
            match Document::parse("", format!("{text}\n")) {
                Ok(document) => {
                    let is_at_top = |key: &Node| document.text[..key.span().start].ends_with('\n');
                    if document
                        .repeated_keys
                        .iter()
                        .any(|(_, key)| key.text() == Some("kind") && is_at_top(key))
                    {
                        self.fault(
                            Fault::RunTogether {
                                template: template.clone(),
                            },
                            certainty,
                        );
                    }
                    made.manifests
                        .extend(Manifest::all_in(document, &Origin::Built { template }));
                }
                // The program has read it, so only our parser is at a loss.
                Err(_) if manifest::may_deploy(text.as_bytes()) => {
                    self.cannot_tell(Unknown::NotAtHand(format!(
                        "the output of {}",
                        template.as_deref().unwrap_or("its build")
                    )));
                    made.is_whole = false;
                }
                Err(_) => {}
            }
        }
        Made {
            printed: Some(printed),
            ..made
        }
    }
}

/// A graph, with what it takes to add to it.
struct Grower {
    graph: Graph,
    /// The index of each manifest that is in it, by a digest.
    seen: HashMap<Oid, usize>,
}

impl Grower {
    fn new(identity: Identity) -> Self {
        Self {
            graph: Graph {
                identity,
                ..Graph::default()
            },
            seen: HashMap::new(),
        }
    }

    fn grow(&mut self, walk: &Walk<'_>, roots: Vec<Deployment>, mut role: Role) -> Result<()> {
        let mut start = self.graph.deployments.len();
        roots.into_iter().for_each(|root| self.add(root));
        while start < self.graph.deployments.len() {
            let Graph {
                deployments,
                identity,
                ..
            } = &mut self.graph;
            let level = &deployments[start..];
            if !identity.is_url_confirmed {
                identity.learn_from(
                    &level.iter().flat_map(mentions).collect_vec(),
                    &walk.checkout.files,
                );
            }
            let visited: Vec<_> =
                parallel::try_map(level, |deployment| walk.visit(identity, deployment, role))?;
            let (first, mut made) = (start, Vec::new());
            start = deployments.len();
            for (index, visited) in (first..).zip(visited) {
                self.graph.is_built |= visited.is_built;
                self.graph.deployments[index] = visited.deployment;
                made.push((index, visited.made));
            }
            made.into_iter()
                .for_each(|(maker, manifests)| self.add_made(maker, manifests));
            role = Role::Other;
        }
        Ok(())
    }

    fn add_made(&mut self, maker: usize, manifests: Vec<(Manifest, Certainty)>) {
        let is_full = self.graph.deployments.len() + manifests.len() > MAX_DEPLOYMENTS;
        let above = &mut self.graph.deployments[maker];
        if is_full {
            let limit = format!("there are more Applications than the limit of {MAX_DEPLOYMENTS}");
            above.unknown = Some(Unknown::PastLimit(limit.clone()));
            above
                .faults
                .push((Fault::PastLimit(limit), Certainty::Known));
            (above.output, above.may_deploy_more) = (Output::Incomplete, true);
            return;
        }
        // What is applied by hand is as certain as what is written by hand.
        let inherited = if above.manifest().is_some() {
            above.certainty
        } else {
            Certainty::Known
        };
        let depth = above.depth + 1;
        for (manifest, certainty) in manifests {
            self.add(Deployment {
                maker: Some(maker),
                depth,
                certainty: inherited.min(certainty),
                unknown: (certainty == Certainty::Tentative).then_some(Unknown::MayBePatched),
                ..Deployment::of(manifest)
            });
        }
    }

    /// A manifest that is in the graph already is not followed again, which ends every cycle.
    fn add(&mut self, deployment: Deployment) {
        let next = self.graph.deployments.len();
        let digest = deployment.manifest().map(|manifest| {
            // Two overlays may patch one file in different ways.
            let patcher = (deployment.certainty == Certainty::Tentative
                && deployment.unknown.is_some())
            .then(|| {
                self.graph
                    .maker_of(&deployment)?
                    .inputs
                    .first()?
                    .files()
                    .next()
            });
            git::id_of(
                format!("{:?}", (manifest.file(), patcher, manifest.root.to_flow())).as_bytes(),
            )
        });
        let index = digest.map_or(next, |digest| *self.seen.entry(digest).or_insert(next));
        let is_twin = index < next
            && deployment.maker.is_some()
            && self.graph.deployments[index].maker == deployment.maker;
        if index == next || is_twin {
            return self.graph.deployments.push(deployment);
        }
        let known = &self.graph.deployments[index];
        let is_cycle = self
            .graph
            .lineage(&deployment)
            .any(|above| std::ptr::eq(above, known));
        if known.maker.is_none() && !is_cycle {
            self.graph.deployments[index].maker = deployment.maker;
        }
    }
}

/// Each repository that `deployment` names, with a path in it.
fn mentions(deployment: &Deployment) -> Vec<(&str, String)> {
    if let Some(set) = deployment
        .manifest()
        .filter(|manifest| manifest.is_application_set())
    {
        return set::mentions(set);
    }
    let application = &deployment.application;
    let mut found = Vec::new();
    for source in application
        .sources
        .iter()
        .filter(|source| !source.is_taken_from_here)
    {
        if let (Some(folder), None) = (&source.path, &source.chart) {
            found
                .extend(path::resolve("", folder).map(|folder| (source.repo_url.as_str(), folder)));
        }
        for (name, rest) in source
            .value_files
            .iter()
            .filter_map(|entry| reference_in(entry))
        {
            let holder = application
                .referred_source(name)
                .map(|holder| holder.repo_url.as_str());
            found.extend(holder.zip(path::resolve("", path::folder(rest))));
        }
    }
    found
}
