//! Works out one deployment: its inputs, its faults, and the manifests that it gives.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;

use crate::argo::build::Built;
use crate::argo::inputs::{Chart, Kustomization};
use crate::argo::read::{self, Reading, Recipe};
use crate::argo::set::{self, DeclaredClusters, Expansion};
use crate::argo::{
    Build, Certainty, Checkout, Deployment, Fault, Graph, Input, Manifest, Origin, Output,
    Resource, Unknown, helm, kustomize, manifest,
};
use crate::error::Result;
use crate::git::{self, Oid};
use crate::yaml::{Document, Node};

/// How many Applications and ApplicationSets may make one another.
const MAX_DEPTH: usize = 10;

/// Whether a root is built whatever it looks like.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RootKind {
    Parent,
    Other,
}

/// A deployment that has been looked into, and what it makes.
pub(super) struct Visited {
    pub deployment: Deployment,
    pub made: Vec<(Manifest, Certainty)>,
    pub is_built: bool,
}

pub struct Walk<'a> {
    pub checkout: &'a Checkout,
    /// Gives the cluster Secrets. It is asked only if a generator needs them.
    pub clusters: &'a (dyn Fn() -> Arc<DeclaredClusters> + Sync),
    pub build: Build,
    /// The fingerprints of workloads that need not be built.
    pub unchanged: &'a HashSet<Oid>,
    /// Whether the workloads that are built stay in the graph. They take much memory.
    pub keeps_workloads: bool,
    /// An Application that is written in such a file, or reads it, is not followed.
    pub is_elsewhere: &'a (dyn Fn(&str) -> bool + Sync),
    /// Whether a deployment, whose makers are in the graph, is only read and not built.
    pub is_spared: &'a (dyn Fn(&Deployment, &Graph) -> bool + Sync),
}

impl Walk<'_> {
    /// `graph` holds its makers.
    pub(super) fn visit(
        &self,
        graph: &Graph,
        deployment: &Deployment,
        role: RootKind,
    ) -> Result<Visited> {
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
            visited.deployment.is_skipped = true;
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
            visited.take_expansion(set::expand(
                self.checkout,
                self.clusters,
                self.build,
                &graph.identity,
                set,
            )?);
        } else if manifest.is_some_and(|manifest| manifest.root.at("spec.sourceHydrator").is_some())
        {
            visited.cannot_tell(Unknown::Hydrator);
        } else {
            self.visit_sources(graph, &mut visited, role)?;
        }
        Ok(visited)
    }

    fn visit_sources(&self, graph: &Graph, visited: &mut Visited, role: RootKind) -> Result<()> {
        let application = visited.deployment.application.clone();
        let read = |source| read::read(self.checkout, &graph.identity, &application, source);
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
        let is_spared = self.build > Build::Nothing && (self.is_spared)(&visited.deployment, graph);
        let build = if is_spared {
            Build::Nothing
        } else {
            self.build
        };
        Walk { build, ..*self }.gather_manifests(readings, visited, role)
    }

    /// The same for two deployments whose sources give the same manifests.
    fn fingerprint(&self, readings: &[Reading]) -> Oid {
        let id = |reading: &Reading| Some(reading.recipe.as_ref()?.id(&self.checkout.files));
        git::id_of(format!("{:?}", readings.iter().map(id).collect_vec()).as_bytes())
    }

    fn gather_manifests(
        &self,
        readings: Vec<Reading>,
        visited: &mut Visited,
        role: RootKind,
    ) -> Result<()> {
        if self.build > Build::Nothing {
            visited.deployment.fingerprint = Some(self.fingerprint(&readings));
        }
        let is_unchanged = visited
            .deployment
            .fingerprint
            .is_some_and(|id| self.unchanged.contains(&id));
        let makes_applications =
            role == RootKind::Parent || readings.iter().any(|reading| reading.may_deploy);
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
                visited.deployment.may_deploy_more |=
                    reading.may_deploy || role == RootKind::Parent;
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
        if makes_applications || self.keeps_workloads {
            visited.deployment.has_all_resources = is_whole;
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

    /// What is known of a source that was not built: only a kustomization's files can be read.
    fn without_build(&self, reading: &Reading) -> Made {
        match &reading.recipe {
            Some(Recipe::Kustomize(job)) => self.as_written(&job.kustomization),
            _ => Made::default(),
        }
    }

    /// The manifests of one source, as far as they can be had.
    fn manifests_of(
        &self,
        reading: &Reading,
        visited: &mut Visited,
        role: RootKind,
    ) -> Result<Made> {
        if let Some(unknown) = &reading.unknown {
            visited.deployment.unknown.get_or_insert(unknown.clone());
        }
        let stops = |fault: &Fault| {
            fault.stops_build()
                && (role == RootKind::Other || matches!(fault, Fault::Unparsable(_)))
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
                visited.fault(*fault, reading.certainty);
                None
            }
            Some(Built::Unknown(unknown)) => Some(unknown),
            None => is_sound.then_some(Unknown::NotBuilt(program)),
        };
        let mut made = self.without_build(reading);
        made.is_whole &= is_sound && unknown.is_some();
        // A kustomization's Applications say for themselves whether they are in doubt.
        if made.manifests.is_empty()
            && let Some(unknown) = unknown
        {
            visited.deployment.unknown.get_or_insert(unknown);
        }
        Ok(made)
    }

    /// The Applications that a kustomization lists, without building it.
    fn as_written(&self, kustomization: &Kustomization) -> Made {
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
            is_whole: !kustomization.may_patch && !kustomization.deploying.is_empty(),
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
