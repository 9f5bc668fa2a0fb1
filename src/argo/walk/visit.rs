//! Works out one deployment: its inputs, its faults, and the manifests that it gives.

use std::collections::HashSet;

use itertools::Itertools;

use super::manifests;
use super::visited::{RootKind, Visited, made};
use crate::argo::read::{self, Reading, Recipe};
use crate::argo::set::{self, Basis};
use crate::argo::trees::{Reach, Trees};
use crate::argo::{
    Application, Build, Certainty, Checkout, Deployment, Elsewhere, Fault, Graph, Input, Manifest,
    Object, Output, Registry, Resource, Source, Unknown,
};
use crate::error::Result;
use crate::git::{self, Oid};
use crate::yaml::Node;

/// How many Applications and ApplicationSets may make one another.
const MAX_DEPTH: usize = 10;

pub struct Walk<'a> {
    pub checkout: &'a Checkout,
    pub elsewhere: &'a Elsewhere,
    /// Gives the clusters that Argo CD knows. It is asked only if a generator needs them.
    pub registry: &'a (dyn Fn() -> Registry + Sync),
    pub build: Build,
    /// The fingerprints of workloads that need not be built.
    pub unchanged: &'a HashSet<Oid>,
    /// Whether the workloads that are built stay in the graph. They take much memory.
    pub keeps_workloads: bool,
    /// An Application that is written in such a file, or reads it, is not followed.
    pub is_of_other_graph: &'a (dyn Fn(&str) -> bool + Sync),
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
            .is_some_and(self.is_of_other_graph)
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
            self.visit_set(graph, &mut visited, set)?;
        } else if manifest.is_some_and(|manifest| manifest.root.at("spec.sourceHydrator").is_some())
        {
            visited.cannot_tell(Unknown::Hydrator);
        } else {
            self.visit_sources(graph, &mut visited, role)?;
        }
        Ok(visited)
    }

    fn trees<'t>(&'t self, graph: &'t Graph, reach: Reach) -> Trees<'t> {
        Trees {
            checkout: self.checkout,
            identity: &graph.identity,
            elsewhere: self.elsewhere,
            reach,
        }
    }

    fn read(&self, graph: &Graph, application: &Application, reach: Reach) -> Result<Vec<Reading>> {
        let read = |source| read::read(self.trees(graph, reach), application, source);
        application.sources.iter().map(read).collect()
    }

    fn visit_set(&self, graph: &Graph, visited: &mut Visited, set: &Manifest) -> Result<()> {
        let reach = if self.build > Build::Nothing {
            Reach::Downloads
        } else {
            Reach::Clones
        };
        let mut expansion = set::expand(self.trees(graph, reach), self.registry, self.build, set)?;
        // That an Application would lack its files is the best sign that its cluster is not selected.
        let is_plausible = |(manifest, basis): &(Manifest, Basis)| {
            let is_complete = |readings: Vec<Reading>| {
                !readings
                    .iter()
                    .flat_map(|reading| &reading.faults)
                    .any(Fault::is_missing_input)
            };
            *basis != Basis::Possible
                || self
                    .read(graph, &Application::of(manifest.clone()), Reach::Clones)
                    .is_ok_and(is_complete)
        };
        let lacking;
        (expansion.applications, lacking) =
            expansion.applications.into_iter().partition(is_plausible);
        if set::takes_every_cluster(set) {
            let paths = |(manifest, _)| Application::of(manifest).named_paths().collect();
            visited.deployment.made_in_vain = lacking.into_iter().map(paths).collect();
        }
        let policy = set.text_at("spec.syncPolicy.applicationsSync");
        let policy = policy.map(|own| self.checkout.configuration().policy(own));
        visited.deployment.keeps_applications =
            matches!(policy, Some("create-only" | "create-update"));
        visited.take_expansion(expansion);
        Ok(())
    }

    fn visit_sources(&self, graph: &Graph, visited: &mut Visited, role: RootKind) -> Result<()> {
        let application = visited.deployment.application.clone();
        let mut readings = self.read(graph, &application, Reach::Clones)?;
        visited.take_inputs(&readings);
        let is_values_file =
            |input: &Input| matches!(input, Input::Values(file) if (self.is_of_other_graph)(file));
        if readings.iter().any(|reading| {
            matches!(reading.recipe, Some(Recipe::Helm(_)))
                && reading.inputs.iter().any(is_values_file)
        }) {
            visited.take_faults(&readings);
            return Ok(());
        }
        let is_spared = self.build > Build::Nothing
            && (self.is_spared)(&visited.deployment, graph)
            && !self.may_serve_any_cluster(&readings);
        let walk = Walk {
            build: if is_spared {
                Build::Nothing
            } else {
                self.build
            },
            ..*self
        };
        if walk.build > Build::Nothing {
            visited.deployment.fingerprint = Some(self.fingerprint(&application, &readings));
        }
        let is_wanted = walk.wants_manifests(&visited.deployment, &readings, role);
        let may_be_fetched = |reading: &Reading| {
            reading
                .unknown
                .as_ref()
                .is_some_and(Unknown::may_be_fetched)
        };
        if is_wanted && walk.build > Build::Nothing && readings.iter().any(may_be_fetched) {
            readings = self.read(graph, &application, Reach::Downloads)?;
            visited.take_inputs(&readings);
        }
        visited.take_faults(&readings);
        if is_wanted {
            return walk.gather_manifests(readings, visited, role);
        }
        let unknown = readings.into_iter().find_map(|reading| reading.unknown);
        visited.deployment.unknown = unknown.or(visited.deployment.unknown.take());
        visited.deployment.output = Output::Workloads;
        Ok(())
    }

    /// Whether a set with a cluster generator is among what `readings` give. Whoever's they are, only a
    /// build tells which files that set reads for the other clusters.
    fn may_serve_any_cluster(&self, readings: &[Reading]) -> bool {
        let makers = readings.iter().filter(|reading| reading.may_deploy);
        let files = makers
            .flat_map(|reading| &reading.inputs)
            .flat_map(Input::files);
        files
            .filter(|file| {
                self.checkout
                    .index
                    .text_with(file, "ApplicationSet")
                    .is_some()
            })
            .flat_map(|file| self.checkout.manifests(file))
            .any(|manifest| !set::cluster_generators(&manifest).is_empty())
    }

    /// The same for two deployments whose sources give the same manifests. A source that is not at hand
    /// goes by how it is written, and by the files that it reads from here.
    fn fingerprint(&self, application: &Application, readings: &[Reading]) -> Oid {
        let id = |(reading, source): (&Reading, &Source)| {
            let as_written = reading.unknown.as_ref().map(|_| {
                let files = reading.inputs.iter().flat_map(Input::files);
                let ids = files.map(|file| self.checkout.files.id(file)).collect_vec();
                (
                    &application.name,
                    &application.namespace,
                    source.node.as_ref().map(Node::to_flow),
                    ids,
                )
            });
            (reading.recipe.as_ref().map(Recipe::id), as_written)
        };
        let ids = readings.iter().zip(&application.sources).map(id);
        git::id_of(format!("{:?}", ids.collect_vec()).as_bytes())
    }

    /// Plain files cost no build, so they are read even if they are unchanged. Rules compare them with
    /// other Applications' manifests.
    fn wants_manifests(
        &self,
        deployment: &Deployment,
        readings: &[Reading],
        role: RootKind,
    ) -> bool {
        let is_unchanged = deployment
            .fingerprint
            .is_some_and(|id| self.unchanged.contains(&id));
        let is_plain = |reading: &Reading| matches!(reading.recipe, Some(Recipe::Files(..)));
        makes_applications(readings, role)
            || (self.build == Build::Workloads && (!is_unchanged || readings.iter().all(is_plain)))
    }

    fn gather_manifests(
        &self,
        readings: Vec<Reading>,
        visited: &mut Visited,
        role: RootKind,
    ) -> Result<()> {
        let (makes_applications, mut has_workloads) = (makes_applications(&readings, role), true);
        let (mut manifests, mut printed, mut is_whole) = (Vec::new(), None::<String>, true);
        for reading in readings {
            let made = manifests::of_source(self.build, &reading, visited, role)?;
            has_workloads &= made.has_workloads;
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
        if is_whole && has_workloads && self.build > Build::Nothing {
            let objects = manifests.iter().map(|(manifest, _)| Object::of(manifest));
            visited.deployment.objects = Some(objects.collect());
        }
        if makes_applications || self.keeps_workloads {
            visited.deployment.has_all_resources = is_whole && has_workloads;
            let others = manifests
                .iter()
                .filter(|(manifest, _)| !manifest.is_application());
            visited.deployment.resources =
                others.map(|(manifest, _)| Resource::of(manifest)).collect();
        }
        visited.made = manifests
            .into_iter()
            .filter(|(manifest, _)| manifest.deploys())
            .map(|(manifest, certainty)| made(manifest, certainty))
            .collect();
        Ok(())
    }
}

fn makes_applications(readings: &[Reading], role: RootKind) -> bool {
    role == RootKind::Parent || readings.iter().any(|reading| reading.may_deploy)
}
