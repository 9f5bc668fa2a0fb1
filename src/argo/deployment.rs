//! An Application or an ApplicationSet in a graph, with what it reads and what it makes.

use std::sync::Arc;

use super::inputs::Input;
use super::set::cluster_generators;
use super::{
    Application, Assumption, Certainty, Fault, Manifest, Object, Resource, Source, Unknown,
};
use crate::git::Oid;
use crate::path;
use crate::yaml::Node;

/// What is known of the manifests that a deployment gives.
#[derive(Clone, Default)]
pub enum Output {
    /// They were not worked out, or not all of them.
    #[default]
    Incomplete,
    /// They were not worked out, and no Application is among them.
    Workloads,
    /// They were read from files, or made by a generator.
    Read,
    /// A program printed this.
    Built(Arc<str>),
}

/// Tells a deployment from the others of its graph, two of which may have the same name and content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeploymentId(pub(super) usize);

/// An Application or an ApplicationSet.
#[derive(Clone, Default)]
pub struct Deployment {
    pub id: DeploymentId,
    /// Its name or, where that is not known, what else it is called by.
    pub label: String,
    /// Of an ApplicationSet, only the metadata is set.
    pub application: Arc<Application>,
    /// The deployment that makes it.
    pub maker: Option<DeploymentId>,
    /// Where no Application is known to make it: an unknown one that names the folder
    /// which it comes from.
    pub likely_maker: Option<DeploymentId>,
    pub depth: usize,
    pub certainty: Certainty,
    pub assumption: Option<Assumption>,
    /// Nothing in the repository says that it exists. `check`, `diff` and `render` tell of it, but no
    /// command of the next steps may name it.
    pub is_conjectured: bool,
    /// Those in the tree at hand.
    pub inputs: Vec<Input>,
    /// Whether a source of it was read from another revision or repository, or from a remote chart.
    pub reads_elsewhere: bool,
    /// Whether it is a set whose policy keeps the controller from deleting what it no longer makes.
    pub keeps_applications: bool,
    /// Of a set whose cluster generators have no selector: the paths that each Application names which it
    /// would make for an assumed cluster, and whose files are missing. Those are not in the graph.
    pub made_in_vain: Vec<Vec<String>>,
    /// Each with how sure it is that the input at fault is read.
    pub faults: Vec<(Fault, Certainty)>,
    pub unknown: Option<Unknown>,
    /// Whether Applications may be among the manifests that were not worked out.
    pub may_deploy_more: bool,
    pub output: Output,
    /// The walk has not looked into it, since it is another graph's or cannot matter.
    pub is_skipped: bool,
    /// What it deploys beside Applications, where it deploys any of those, is a cluster's parent, or
    /// the walk keeps workloads.
    pub resources: Vec<Resource>,
    /// Whether `resources` are all that it deploys beside Applications.
    pub has_all_resources: bool,
    /// An outline of each of its manifests. It is `None` unless this walk has had all of them.
    pub objects: Option<Arc<[Object]>>,
    /// Stands for all that its manifests depend on. It is set where anything is built.
    pub fingerprint: Option<Oid>,
}

impl Deployment {
    pub fn new(label: impl Into<String>, application: Application) -> Self {
        Self {
            label: label.into(),
            application: Arc::new(application),
            ..Self::default()
        }
    }

    pub fn of(manifest: Manifest) -> Self {
        Self::new(manifest.name().to_owned(), Application::of(manifest))
    }

    /// The Application that is assumed to deploy `source`, which is in the tree at hand. `label` is the
    /// path that it is assumed for.
    pub fn assumed(label: impl Into<String>, name: Option<&str>, source: Source) -> Self {
        let application = Application {
            name: name.map(str::to_owned),
            sources: vec![Source {
                is_taken_from_here: true,
                ..source
            }],
            ..Application::default()
        };
        Self {
            certainty: Certainty::Assumed,
            assumption: Some(Assumption::Reader),
            ..Self::new(label, application)
        }
    }

    /// What stands for the kustomization `file` where no Application is known to deploy it.
    pub fn of_kustomization(file: &str) -> Self {
        let source = Source {
            path: Some(path::join(".", path::folder(file))),
            ..Source::default()
        };
        Self::assumed(file, None, source)
    }

    pub fn manifest(&self) -> Option<&Manifest> {
        self.application.manifest.as_ref()
    }

    /// The file that it is written in.
    pub fn file(&self) -> Option<&str> {
        self.manifest()?.file()
    }

    /// Whether it reads whatever lies in a folder above `path`, and so does not miss a file there. A
    /// chart does so with its templates.
    pub fn lists_folder_of(&self, path: &str) -> bool {
        self.inputs.iter().any(|input| match input {
            Input::Listing(_) | Input::Folder(_) => input.depends_on(path),
            Input::Chart(chart) => path::is_under(path, &path::join(&chart.folder, "templates")),
            Input::File(_) | Input::Values(_) => false,
        })
    }

    /// Whether it stands for a kustomization, a chart or a folder that no known Application deploys.
    pub fn is_applied_by_hand(&self) -> bool {
        self.maker.is_none() && self.manifest().is_none()
    }

    /// Whether it is such a kustomization.
    pub fn is_lone_kustomization(&self) -> bool {
        self.is_applied_by_hand() && path::is_kustomization(&self.label)
    }

    /// Whether it is such a kustomization that is walked for its faults, although nothing is taken to deploy it.
    pub fn is_unread_kustomization(&self) -> bool {
        self.is_lone_kustomization() && self.assumption.is_none()
    }

    /// Whether it is unknown for another reason than that nothing was built.
    pub fn is_unknown(&self) -> bool {
        !matches!(self.unknown, None | Some(Unknown::NotBuilt(_)))
    }

    pub fn is_set(&self) -> bool {
        self.manifest().is_some_and(Manifest::is_application_set)
    }

    /// Whether it is certain which Applications it makes.
    pub fn is_worked_out(&self) -> bool {
        !matches!(self.output, Output::Incomplete)
    }

    /// The files that it reads.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.inputs.iter().flat_map(Input::files)
    }

    /// The files that it reads, and the paths that it names, which may not be at hand.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.application
            .named_paths()
            .chain(self.files().map(str::to_owned))
    }

    /// Whether a change to `path` may change it, or what it deploys.
    pub fn depends_on(&self, path: &str) -> bool {
        self.manifest().and_then(Manifest::file) == Some(path)
            || self.inputs.iter().any(|input| input.depends_on(path))
    }

    pub fn depends_on_any(&self, changed: &super::ChangedFiles) -> bool {
        self.manifest()
            .and_then(Manifest::file)
            .is_some_and(|file| changed.has(file))
            || self.inputs.iter().any(|input| changed.reach(input))
    }

    /// Whether it is written in `path`, or reads that. A folder that it only searches does not count.
    pub fn reads(&self, path: &str) -> bool {
        self.file() == Some(path) || self.has_input(path)
    }

    pub fn has_input(&self, path: &str) -> bool {
        let mut inputs = self.inputs.iter();
        inputs.any(|input| !matches!(input, Input::Listing(_)) && input.depends_on(path))
    }

    /// What it has to share with another for the two to be one in Argo CD.
    pub fn identity(&self) -> (bool, Option<&str>, &str) {
        (
            self.is_set(),
            self.application.argocd_namespace.as_deref(),
            &self.label,
        )
    }

    /// Whether it is a set with a cluster generator.
    pub fn takes_registered_clusters(&self) -> bool {
        self.manifest()
            .is_some_and(|set| !cluster_generators(set).is_empty())
    }

    /// Whether Argo CD syncs it unasked.
    pub fn is_automated(&self) -> bool {
        let policy = self
            .manifest()
            .and_then(|manifest| manifest.root.at("spec.syncPolicy.automated"));
        policy.is_some_and(|policy| {
            policy.is_map() && policy.get("enabled").and_then(Node::boolean) != Some(false)
        })
    }
}

/// A deployment that cannot be worked out offline. The names are the keys of `--format json`.
#[derive(Clone, PartialEq, Eq, Hash, serde::Serialize)]
pub struct UnknownApplication {
    pub application: String,
    /// It is set below a cluster's parent, where every cluster may have one of that name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    pub reason: String,
}
