//! Which files read which. A file that Argo CD, Helm or Kustomize never opens reads nothing,
//! whatever it mentions.

use std::collections::{HashMap, HashSet};

use aho_corasick::AhoCorasick;
use itertools::Itertools;
use rayon::prelude::*;

use super::{AppOfApps, Branch, Cluster, Fleet, Helm};
use crate::argo::{self, Input, KUSTOMIZATIONS};
use crate::error::Result;
use crate::files::Found;
use crate::layout::{self, key_has};
use crate::path;
use crate::yaml::Node;

/// Folders whose manifests are there to be looked at, unless a cluster refers to them.
const SAMPLES: [&str; 8] = [
    "test",
    "tests",
    "testdata",
    "fixtures",
    "__snapshot__",
    "examples",
    "docs",
    "e2e",
];

/// A file that refers to another.
pub struct Reader {
    pub file: String,
    /// False for a mention in a file that nothing deploys.
    pub really_reads: bool,
}

/// A reader of a whole folder.
struct Deployer {
    reader: Reader,
    recurses: bool,
}

/// What one file refers to.
struct Scanned {
    /// Whatever its words might mean.
    places: Vec<String>,
    /// What the Applications in it read.
    inputs: Vec<Input>,
    is_deployed: bool,
}

/// What the files of a branch refer to, as far as that may be a file of some clusters.
pub struct Readers<'a> {
    branch: &'a Branch,
    /// By the file, or the folder with a cluster's name, that is referred to.
    named: HashMap<String, Vec<Reader>>,
    /// By each folder that is deployed.
    deployed: HashMap<String, Vec<Deployer>>,
}

impl<'a> Readers<'a> {
    /// Finds what reads the files `wanted` of the clusters `owners`.
    pub fn find(
        fleet: &'a Fleet,
        branch: &'a Branch,
        owners: &[&str],
        wanted: &[String],
        helm: Helm,
    ) -> Result<Self> {
        let names = AhoCorasick::new(owners).ok();
        let has_name = |text: &[u8]| names.as_ref().is_none_or(|names| names.is_match(text));
        // A team's chart may put a folder of its own in front of the paths in a values file.
        let above_name = wanted
            .iter()
            .filter_map(|file| Some(path::folder(&file[..names.as_ref()?.find(file)?.start()])));
        let starts: Vec<_> = above_name
            .chain([&*fleet.layout().app_list.chart])
            .unique()
            .collect();

        let all = branch.files.below("")?;
        let scanned: Vec<_> = all
            .par_iter()
            .map(|file| scan(fleet, branch, file, &starts, has_name))
            .collect();
        let opened: HashSet<_> = scanned
            .iter()
            .filter(|file| file.is_deployed)
            .flat_map(|file| &file.places)
            .collect();

        let mut readers = Self {
            branch,
            named: HashMap::new(),
            deployed: HashMap::new(),
        };
        for (
            file,
            Scanned {
                places,
                inputs,
                is_deployed,
            },
        ) in all.iter().zip(&scanned)
        {
            let really_reads = *is_deployed
                || opened.contains(file)
                || opened.contains(&path::folder(file).to_owned());
            // A reference to `overrides/` as a whole is to no cluster in particular.
            for place in places
                .iter()
                .filter(|place| has_name(place.as_bytes()))
                .unique()
            {
                readers
                    .named
                    .entry(place.clone())
                    .or_default()
                    .push(Reader {
                        file: file.clone(),
                        really_reads,
                    });
            }
            readers.add(file, inputs);
        }
        let inputs = |cluster: Cluster<'_>| {
            let mentions_owner = cluster
                .paths
                .files()
                .any(|file| has_name(&branch.files.skim(file)));
            let loaded =
                AppOfApps::with_children(cluster, if mentions_owner { helm } else { Helm::Skip })?;
            Ok((cluster.paths.values.clone(), inputs_of(&loaded)))
        };
        let clusters: Vec<_> = fleet.clusters_of(branch).map(Cluster::in_passing).collect();
        for (values, inputs) in clusters
            .into_par_iter()
            .map(inputs)
            .collect::<Result<Vec<_>>>()?
        {
            readers.add(&values, &inputs);
        }
        Ok(readers)
    }

    fn add(&mut self, file: &str, inputs: &[Input]) {
        for Input { path, recurses, .. } in inputs {
            let Some(real) = self.branch.files.real_path(path) else {
                continue;
            };
            let reader = Reader {
                file: file.to_owned(),
                really_reads: true,
            };
            if self.branch.files.find(&real) == Found::Folder {
                self.deployed.entry(real).or_default().push(Deployer {
                    reader,
                    recurses: *recurses,
                });
            } else {
                self.named.entry(real).or_default().push(reader);
            }
        }
    }

    /// Each file that reads or mentions `file`, itself or through a folder.
    pub fn of(&self, file: &str) -> impl Iterator<Item = &Reader> {
        let named = path::folders_above(file)
            .chain([file])
            .filter_map(|place| self.named.get(place))
            .flatten();
        let deployers = path::folders_above(file).flat_map(move |folder| {
            let deployers = self.deployed.get(folder).into_iter().flatten();
            deployers.filter(move |deployer| self.is_deployed_with(file, folder, deployer))
        });
        named.chain(deployers.map(|deployer| &deployer.reader))
    }

    /// Whether deploying `folder` reads `file`, which is below it, without naming it.
    fn is_deployed_with(&self, file: &str, folder: &str, deployer: &Deployer) -> bool {
        let has = |name: &str| self.branch.files.has_file(&path::join(folder, name));
        if has("Chart.yaml") {
            // Of a chart's files, only further values files have to be asked for.
            return path::folder(file) != folder || !path::file_name(file).contains("values");
        }
        !KUSTOMIZATIONS.into_iter().any(has) && (deployer.recurses || path::folder(file) == folder)
    }
}

/// Only a file that has the name of one of the clusters can refer to their files; `has_name` tells.
fn scan(
    fleet: &Fleet,
    branch: &Branch,
    file: &str,
    starts: &[&str],
    has_name: impl Fn(&[u8]) -> bool,
) -> Scanned {
    let bytes = if layout::is_manifest(file) {
        branch.files.skim(file)
    } else {
        Vec::new()
    };
    let is_link = branch.files.is_link(file);
    let may_refer =
        is_link || branch.is_cluster_file(file) || has_name(&bytes) || has_name(file.as_bytes());
    let mut places = if may_refer {
        branch.references(file, &bytes, starts)
    } else {
        Vec::new()
    };
    let is_application = memchr::memmem::find(&bytes, b"argoproj.io/").is_some();
    let is_deployed = (is_application || !places.is_empty())
        && (branch.is_cluster_file(file)
            || (!is_sample(fleet, file)
                && (is_application || is_link || is_read_unasked(branch, file))));
    let inputs = if is_application && is_deployed {
        inputs_of_applications(branch, file)
    } else {
        Vec::new()
    };

    // Where an Application says which file it means, others of that name are no candidates.
    let meant = inputs
        .iter()
        .map(|input| &input.path)
        .filter(|path| branch.files.has_file(path))
        .collect_vec();
    places.retain(|place| {
        meant.contains(&place)
            || meant
                .iter()
                .all(|path| path::file_name(path) != path::file_name(place))
    });
    Scanned {
        places,
        inputs,
        is_deployed,
    }
}

fn is_sample(fleet: &Fleet, file: &str) -> bool {
    path::folders_above(file).map(path::file_name).any(|name| {
        let names_env_or_cluster =
            fleet.layout().envs.called(name).is_some() || fleet.names.contains(name);
        name.starts_with('.') || (SAMPLES.contains(&name) && !names_env_or_cluster)
    })
}

/// Whether Helm, Kustomize or Jsonnet reads `file` without anything naming it.
fn is_read_unasked(branch: &Branch, file: &str) -> bool {
    let is_of_chart = |folder: &str| {
        let inside = file[folder.len()..].trim_start_matches('/');
        (inside.starts_with("templates/") || inside == "values.yaml")
            && branch.files.has_file(&path::join(folder, "Chart.yaml"))
    };
    KUSTOMIZATIONS.contains(&path::file_name(file))
        || file.ends_with("sonnet")
        || path::folders_above(file).any(is_of_chart)
}

/// What the Applications and ApplicationSets that are written out in `file` read.
fn inputs_of_applications(branch: &Branch, file: &str) -> Vec<Input> {
    let document = branch.files.document(file);
    let roots = document.iter().flat_map(|document| &document.roots);
    roots
        .flat_map(|root| argo::inputs(root.at("spec.template").unwrap_or(root), |_| true))
        .collect()
}

/// What a cluster's children read. Without Helm, any folder that an entry gives under a likely key
/// may be deployed.
fn inputs_of(cluster: &AppOfApps<'_>) -> Vec<Input> {
    if cluster.is_rendered() && !cluster.may_have_application_sets() {
        return cluster
            .children
            .iter()
            .flat_map(|child| child.inputs(|_| true))
            .collect();
    }
    let mut inputs = Vec::new();
    for entry in cluster.values.iter().flat_map(|values| values.running()) {
        let recurses = entry
            .node
            .get("recurse")
            .and_then(Node::boolean)
            .unwrap_or(!cluster.chart().is_ours());
        entry.node.walk(&mut |keys, node| {
            let is_likely = keys.last().is_some_and(|key| {
                !key_has(key, "values")
                    && ["dir", "path", "folder"]
                        .iter()
                        .any(|word| key_has(key, word))
            });
            if is_likely
                && let Some(path) = node.text().and_then(|text| path::resolve("", text))
                && !path.is_empty()
            {
                inputs.push(Input {
                    path,
                    is_optional: true,
                    recurses,
                });
            }
        });
    }
    inputs
}
