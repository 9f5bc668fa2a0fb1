//! What Argo CD would refuse or pass over, and what cannot be told offline.

use super::Certainty;
use std::fmt;

use super::Refusal;
use crate::finding::Place;
use crate::yaml::{Node, Unreadable};

/// Rules turn these into findings.
#[derive(Clone, Debug)]
pub enum Fault {
    Source(Refusal),
    /// `path` is no folder of the repository.
    MissingFolder {
        written: String,
        path: String,
    },
    /// A values file or a file parameter is not there.
    MissingFile {
        written: String,
        path: String,
    },
    /// `tree`, which is another repository or revision, lacks `path`.
    MissingElsewhere {
        written: String,
        path: String,
        tree: String,
    },
    NoMatch {
        glob: String,
    },
    /// A kustomization lists a path that is not there.
    MissingResource {
        place: Place,
        path: String,
    },
    /// A kustomization lists a file that is not in or below its own folder.
    OutsideKustomization {
        place: Place,
        path: String,
    },
    Unparsable(Unreadable),
    /// A file among plain manifests holds something that has no `kind`.
    NoManifest(Place),
    RepeatedKey {
        key: String,
        first: Place,
        second: Place,
    },
    FurtherDocument(Place),
    StaleLock(Place),
    ChartAsManifests {
        written: String,
    },
    /// A values file has a key of the chart's dependency at its top.
    NotNested {
        key: String,
        dependency: String,
        place: Place,
    },
    /// A template printed several resources without `---` between them.
    RunTogether {
        template: Option<String>,
    },
    BuildFailed {
        program: &'static str,
        said: String,
        /// False if the outcome may depend on the cluster, or on Argo CD's own settings.
        is_certain: bool,
    },
    GeneratorFailed {
        cause: String,
        node: Node,
    },
    PastLimit(String),
}

impl Fault {
    /// Whether it is a failed build that owes nothing to the cluster or to what is assumed. A kustomization
    /// fails whoever reads it, while a chart may ask what the cluster can do, or lack an assumed reader's values.
    pub fn is_the_files_own(&self, certainty: Certainty) -> bool {
        match self {
            Self::BuildFailed {
                program: "Kustomize",
                ..
            } => true,
            Self::BuildFailed { is_certain, .. } => *is_certain && certainty == Certainty::Known,
            _ => false,
        }
    }

    pub fn is_missing_input(&self) -> bool {
        matches!(
            self,
            Self::MissingFolder { .. }
                | Self::MissingFile { .. }
                | Self::MissingElsewhere { .. }
                | Self::NoMatch { .. }
        )
    }

    /// Whether Argo CD gets no manifests because of it.
    pub fn stops_build(&self) -> bool {
        !matches!(
            self,
            Self::RepeatedKey { .. }
                | Self::OutsideKustomization { .. }
                | Self::FurtherDocument(_)
                | Self::StaleLock(_)
                | Self::ChartAsManifests { .. }
                | Self::NotNested { .. }
                | Self::RunTogether { .. }
        )
    }
}

/// Why it cannot be told what an Application deploys, or what an ApplicationSet makes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Unknown {
    OtherRepository(String),
    OtherRevision(String),
    RemoteChart(String),
    RemoteDependency(String),
    /// It is assumed for a values file, and no chart here is that file's.
    NoChart,
    /// A base, a values file or the like, by its URL.
    RemoteFile(String),
    Plugin,
    Jsonnet,
    Hydrator,
    /// A path such as `envs/${env}`, which Terraform or envsubst fills in before it is applied.
    Placeholder(String),
    /// The clone that `--repo-map` names lacks this repository's revision.
    NotInClone(String),
    /// What was asked for, and what git or Helm said.
    FetchFailed(String, String),
    /// Only the change names this repository.
    NewRepository(String),
    /// A file of this other tree cannot be read.
    FaultElsewhere(String),
    /// No test has shown that Argo CD agrees with us on this part of an ApplicationSet.
    Construct(String),
    /// What a program said of an Application that is only assumed, whose real one may pass it more.
    FailsAsAssumed(String),
    /// A confined build wanted the network, or a file that is none of its inputs.
    ReachesOut,
    /// The build cannot be confined here, and this part of its inputs may lead anywhere.
    NotUnderstood(String),
    KubeVersion,
    Generator(String),
    UndeclaredClusters,
    /// What Helm said of a Go template.
    Template(String),
    MissingProgram(&'static str),
    /// The program that would tell, and was not to be run.
    NotBuilt(&'static str),
    MayBePatched,
    /// A file that is in a submodule or in Git LFS and not fetched, too large, or encrypted.
    NotAtHand(String),
    PastLimit(String),
}

impl Unknown {
    /// Whether the cache of `--online` may hold what is lacking.
    pub fn may_be_fetched(&self) -> bool {
        matches!(
            self,
            Self::OtherRepository(_)
                | Self::OtherRevision(_)
                | Self::RemoteChart(_)
                | Self::RemoteDependency(_)
        )
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherRepository(url) => {
                write!(f, "it reads another repository, {url}")
            }
            Self::OtherRevision(revision) => write!(f, "it reads another revision, {revision}"),
            Self::RemoteChart(name) => write!(f, "its chart, {name}, is in a Helm repository"),
            Self::RemoteDependency(name) => {
                write!(f, "the chart's dependency {name} is not in the repository")
            }
            Self::RemoteFile(url) => write!(f, "it reads {url}, which is not in the repository"),
            Self::NoChart => {
                f.write_str("it is assumed for a values file, whose chart is not known")
            }
            Self::Plugin => f.write_str("a plugin builds it"),
            Self::Jsonnet => f.write_str("it is Jsonnet"),
            Self::Hydrator => f.write_str("the source hydrator builds it"),
            Self::Placeholder(path) => write!(f, "another tool has to fill in its path, {path}"),
            Self::NotInClone(tree) => write!(f, "the clone that --repo-map names lacks {tree}"),
            Self::FetchFailed(wanted, said) => write!(f, "cannot fetch {wanted}: {said}"),
            Self::NewRepository(url) => write!(
                f,
                "only the change names {url}, and a change may not choose what is fetched"
            ),
            Self::FaultElsewhere(tree) => write!(f, "a file of {tree} cannot be read"),
            Self::Construct(construct) => write!(f, "it uses {construct}, which is not worked out"),
            Self::FailsAsAssumed(said) => {
                write!(
                    f,
                    "it is only assumed, and does not build with what is known of it: {said}"
                )
            }
            Self::ReachesOut => {
                f.write_str("its build asks for the network, or for a file outside the repository")
            }
            Self::NotUnderstood(part) => write!(
                f,
                "{part} may reach outside the repository, and the build cannot be confined: \
                 that takes Linux, and the real program on PATH in place of a shim"
            ),
            Self::KubeVersion => {
                f.write_str("its chart depends on the cluster's Kubernetes version")
            }
            Self::Generator(name) => write!(f, "its {name} generator asks a server"),
            Self::UndeclaredClusters => f.write_str(
                "its generator takes clusters that the repository does not declare in plain text",
            ),
            Self::Template(said) => write!(f, "Helm cannot fill in its template: {said}"),
            Self::MissingProgram(program) => write!(f, "there is no `{program}` on PATH"),
            Self::NotBuilt(program) => write!(f, "only `{program}` can tell, and it was not run"),
            Self::MayBePatched => f.write_str("a kustomization that was not built may patch it"),
            Self::NotAtHand(path) => {
                write!(f, "{path} is not fetched, or is encrypted or too large")
            }
            Self::PastLimit(limit) => f.write_str(limit),
        }
    }
}
