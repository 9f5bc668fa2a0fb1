//! Runs `helm template` as Argo CD does.

use std::sync::{Arc, LazyLock};

use itertools::Itertools;

use super::program::Program;
use super::workspace::{StagedFile, Workspace, files_of};
use super::{Built, once, understood};
use crate::argo::inputs::Chart;
use crate::argo::{Application, Fault, Source, Unknown};
use crate::error::{Error, Result};
use crate::files::Files;
use crate::git::{self, Oid};
use crate::names;
use crate::yaml::Node;

pub const PROGRAM: &str = "helm";
const SKIP_SCHEMA: &str = "--skip-schema-validation";
/// What the cluster that Argo CD runs in has for certain.
const ARGO_CD_APIS: [&str; 4] = [
    "argoproj.io/v1alpha1",
    "argoproj.io/v1alpha1/Application",
    "argoproj.io/v1alpha1/ApplicationSet",
    "argoproj.io/v1alpha1/AppProject",
];

pub struct Job {
    pub chart: Arc<Chart>,
    /// Those that were fetched for it.
    pub dependencies: Vec<Arc<Chart>>,
    pub value_files: Vec<StagedFile>,
    /// Values written in the Application itself, which win over the files.
    pub inline_values: Option<String>,
    /// Each name, with the file that holds its value.
    pub file_parameters: Vec<(String, StagedFile)>,
    pub arguments: Vec<String>,
}

pub(super) static INSTALLED: LazyLock<Option<Program>> =
    LazyLock::new(|| Program::find(PROGRAM, &["version"]));

pub fn is_installed() -> bool {
    INSTALLED.is_some()
}

pub fn require() -> Result<()> {
    if is_installed() {
        return Ok(());
    }
    Err(
        Error::system("no-helm", "this needs Helm, and there is no `helm` on PATH")
            .hint("install Helm 3 or 4"),
    )
}

/// `valuesObject` makes Argo CD ignore `values`.
pub(in crate::argo) fn inline_values(source: &Source) -> Option<String> {
    let object = source
        .at("helm.valuesObject")
        .filter(|values| !values.is_null());
    object
        .map(Node::to_flow)
        .or_else(|| source.text_at("helm.values").map(str::to_owned))
}

/// The flags that name no file. `expand` fills build variables in.
pub(in crate::argo) fn arguments(
    application: &Application,
    source: &Source,
    expand: impl Fn(&str) -> String,
) -> Vec<String> {
    // A name that Helm would refuse has a rule of its own.
    let release = source
        .text_at("helm.releaseName")
        .or(application.name.as_deref())
        .unwrap_or_default();
    let release = if names::is_subdomain(release) {
        release.to_owned()
    } else {
        names::slug(release)
    };
    let mut arguments = vec![format!(
        "--name-template={}",
        names::shorten(&release, names::MAX_RELEASE)
    )];

    let namespace = source
        .text_at("helm.namespace")
        .or(application.namespace.as_deref());
    // Without the flag, Helm would take the namespace of the user's kubeconfig.
    arguments.push(format!("--namespace={}", namespace.unwrap_or("default")));
    arguments.extend(
        source
            .text_at("helm.kubeVersion")
            .map(|version| format!("--kube-version={version}")),
    );
    let mut apis = source
        .items_at("helm.apiVersions")
        .iter()
        .filter_map(Node::text)
        .collect_vec();
    if apis.is_empty() && application.may_deploy_locally() {
        apis.extend(ARGO_CD_APIS);
    }
    arguments.extend(apis.into_iter().map(|api| format!("--api-versions={api}")));

    for parameter in source.items_at("helm.parameters") {
        let flag = if parameter.is_true_at("forceString") {
            "--set-string"
        } else {
            "--set"
        };
        let [name, value] = ["name", "value"].map(|key| parameter.text_at(key).unwrap_or_default());
        arguments.push(format!(
            "{flag}={name}={}",
            with_commas_escaped(&expand(value))
        ));
    }
    let switches = [
        ("--include-crds", !source.is_true_at("helm.skipCrds")),
        (SKIP_SCHEMA, source.is_true_at("helm.skipSchemaValidation")),
        ("--skip-tests", source.is_true_at("helm.skipTests")),
    ];
    arguments.extend(
        switches
            .into_iter()
            .filter(|(_, is_on)| *is_on)
            .map(|(flag, _)| flag.to_owned()),
    );
    arguments
}

/// `{a,b}` is a list to Helm, and stays as it is.
fn with_commas_escaped(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value.to_owned();
    }
    value
        .split("\\,")
        .map(|part| part.replace(',', "\\,"))
        .join("\\,")
}

impl Job {
    /// The same for two jobs that differ at most in where their files are.
    pub(in crate::argo) fn id(&self) -> Oid {
        let values = self.value_files.iter().map(StagedFile::id).collect_vec();
        let parameters = self
            .file_parameters
            .iter()
            .map(|(name, file)| (name, file.id()))
            .collect_vec();
        let parts = (
            self.dependencies
                .iter()
                .chain([&self.chart])
                .map(|chart| &chart.id)
                .collect_vec(),
            values,
            &self.inline_values,
            parameters,
            &self.arguments,
        );
        git::id_of(format!("{parts:?}").as_bytes())
    }

    pub(in crate::argo) fn build(&self) -> Result<Built> {
        let Some(helm) = &*INSTALLED else {
            return Ok(Built::Unknown(Unknown::MissingProgram(PROGRAM)));
        };
        once::for_job(self.id(), || self.run(helm))
    }

    fn run(&self, helm: &Program) -> Result<Built> {
        let workspace = Workspace::new()?;
        let distinct = self
            .dependencies
            .iter()
            .unique_by(|chart| &chart.id)
            .enumerate();
        let fetched = distinct
            .flat_map(|(index, chart)| files_of(chart, &format!("chart/charts/fetched-{index}")));
        let of_chart = files_of(&self.chart, "chart").chain(fetched);
        let given = self
            .value_files
            .iter()
            .chain(self.file_parameters.iter().map(|(_, file)| file));
        let given = given
            .enumerate()
            .map(|(index, file)| (format!("{index}.yaml"), file.clone()));
        if let Some(unknown) = workspace.copy(of_chart.chain(given))? {
            return Ok(Built::Unknown(unknown));
        }
        if let Some(values) = &self.inline_values {
            workspace.write("inline.yaml", values.as_bytes())?;
        }
        let run = |arguments: &[String]| {
            workspace.run(
                helm,
                arguments,
                |staged| self.vet(staged),
                |said| self.failure(said),
            )
        };
        let mut arguments = self.command_line();
        match run(&arguments)? {
            // A part of its schema is elsewhere. The manifests can be had without it.
            Built::Unknown(Unknown::ReachesOut) => {
                log::debug!(
                    "the schema of {} reaches out, and is not applied",
                    self.chart.folder
                );
                arguments.push(SKIP_SCHEMA.to_owned());
                run(&arguments)
            }
            built => Ok(built),
        }
    }

    /// The files are named as `run` stages them.
    fn command_line(&self) -> Vec<String> {
        let values = (0..self.value_files.len()).map(|index| format!("--values={index}.yaml"));
        let parameters = self.file_parameters.iter().zip(self.value_files.len()..);
        ["template", "./chart"]
            .map(str::to_owned)
            .into_iter()
            .chain(self.arguments.iter().cloned())
            .chain(values)
            .chain(parameters.map(|((name, _), index)| format!("--set-file={name}={index}.yaml")))
            .chain(
                self.inline_values
                    .iter()
                    .map(|_| "--values=inline.yaml".to_owned()),
            )
            .collect()
    }

    /// Only a schema and `--set-file` make Helm read anything but the chart and its values.
    fn vet(&self, staged: &Files) -> Result<Vec<String>, Unknown> {
        // Helm would read `a=/etc/passwd,b` as two parameters.
        let mut names = self.file_parameters.iter().map(|(name, _)| name);
        if let Some(name) = names.find(|name| name.contains(['=', ','])) {
            return Err(Unknown::NotUnderstood(format!(
                "the file parameter `{name}`"
            )));
        }
        Ok(Vec::from_iter(
            (!understood::schemas(staged)).then(|| SKIP_SCHEMA.to_owned()),
        ))
    }

    fn failure(&self, said: String) -> Built {
        let is_version_given = self
            .arguments
            .iter()
            .any(|flag| flag.starts_with("--kube-version"));
        if said.contains("chart requires kubeVersion") && !is_version_given {
            return Built::Unknown(Unknown::KubeVersion);
        }
        match said.split_once("missing in charts/ directory: ") {
            Some((_, names)) => Built::Unknown(Unknown::RemoteDependency(names.to_owned())),
            None => Built::Failed(Box::new(Fault::BuildFailed {
                program: "Helm",
                said,
                is_certain: !self
                    .dependencies
                    .iter()
                    .chain([&self.chart])
                    .any(|chart| chart.asks_cluster),
            })),
        }
    }
}

/// Renders a chart that consists of `template`, with `values`.
pub(in crate::argo) fn evaluate(template: &str, values: &serde_json::Value) -> Result<Built> {
    let Some(helm) = &*INSTALLED else {
        return Ok(Built::Unknown(Unknown::MissingProgram(PROGRAM)));
    };
    let values = values.to_string();
    once::for_job(git::id_of([template, &values].concat().as_bytes()), || {
        let workspace = Workspace::new()?;
        workspace.write("Chart.yaml", b"{apiVersion: v2, name: set, version: 1.0.0}")?;
        workspace.write("templates/set.yaml", template.as_bytes())?;
        workspace.write("values.yaml", values.as_bytes())?;
        let arguments = ["template", "."].map(str::to_owned);
        workspace.run(
            helm,
            &arguments,
            |_| Ok(Vec::new()),
            |said| Built::Unknown(Unknown::Template(said)),
        )
    })
}
