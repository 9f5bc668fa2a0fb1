//! Runs `kustomize build`, or `kubectl kustomize`, as Argo CD does.

use std::sync::LazyLock;

use itertools::Itertools;
use serde_json::{Map, Value as Json, json};

use super::program::Program;
use super::workspace::Workspace;
use super::{Built, once, understood};
use crate::argo::inputs::Kustomization;
use crate::argo::{Checkout, Fault, Source, Unknown};
use crate::error::Result;
use crate::files::Files;
use crate::git::{self, Oid};
use crate::path;
use crate::yaml::Node;

pub const PROGRAM: &str = "kustomize";

pub struct Job {
    /// The kustomization's own file.
    pub file: String,
    pub kustomization: Kustomization,
    /// What the Application adds to that file.
    pub options: Map<String, Json>,
}

/// The program, and its command that builds.
static INSTALLED: LazyLock<Option<(Program, &str)>> = LazyLock::new(|| {
    let kubectl = || {
        Some((
            Program::find("kubectl", &["version", "--client"])?,
            "kustomize",
        ))
    };
    let kustomize = Program::find(PROGRAM, &["version"]).map(|program| (program, "build"));
    kustomize.or_else(kubectl)
});

pub fn is_installed() -> bool {
    INSTALLED.is_some()
}

/// What Argo CD's `kustomize edit` commands would write, which kubectl does not have. `expand`
/// fills build variables in.
pub(in crate::argo) fn options(
    source: &Source,
    components: Vec<String>,
    expand: impl Fn(&str) -> String,
) -> Map<String, Json> {
    let Some(given) = source.at("kustomize") else {
        return Map::new();
    };
    let expanded = |key: &str| {
        given
            .get(key)
            .map(|map| map.with_strings(&mut |text| Some(expand(text))).to_json())
    };
    let plain = |key: &str| given.get(key).map(Node::to_json);
    let replica = |replica: &Node| {
        let count = replica
            .text_at("count")
            .and_then(|count| count.parse::<u64>().ok());
        json!({"name": replica.text_at("name"), "count": count})
    };
    let labels = expanded("commonLabels").map(|pairs| {
        json!([{
            "pairs": pairs,
            "includeSelectors": !given.is_true_at("labelWithoutSelector"),
            "includeTemplates": given.is_true_at("labelIncludeTemplates"),
        }])
    });
    let annotations = if given.is_true_at("commonAnnotationsEnvsubst") {
        expanded("commonAnnotations")
    } else {
        plain("commonAnnotations")
    };
    let options = [
        ("namePrefix", plain("namePrefix")),
        ("nameSuffix", plain("nameSuffix")),
        ("namespace", plain("namespace")),
        ("patches", plain("patches")),
        ("labels", labels),
        ("commonAnnotations", annotations),
        ("components", Some(json!(components))),
        (
            "images",
            Some(
                given
                    .texts_at("images")
                    .iter()
                    .map(|written| image(&expand(written)))
                    .collect(),
            ),
        ),
        (
            "replicas",
            Some(given.items_at("replicas").iter().map(replica).collect()),
        ),
    ];
    let options = options
        .into_iter()
        .filter_map(|(key, value)| Some((key.to_owned(), value?)));
    options
        .filter(|(_, value)| !Node::from_json(value).is_empty())
        .collect()
}

/// `[NAME=]IMAGE[:TAG][@DIGEST]`, as a kustomization has it.
fn image(written: &str) -> Json {
    let (old, new) = written
        .split_once('=')
        .map_or((None, written), |(old, new)| (Some(old), new));
    let (new, digest) = new
        .split_once('@')
        .map_or((new, None), |(new, digest)| (new, Some(digest)));
    let (new, tag) = match new.rsplit_once(':') {
        Some((new, tag)) if !tag.contains('/') => (new, Some(tag)),
        _ => (new, None),
    };
    json!({"name": old.unwrap_or(new), "newName": old.map(|_| new), "newTag": tag, "digest": digest})
}

impl Job {
    pub(in crate::argo) fn id(&self, files: &Files) -> Oid {
        let ids = self
            .kustomization
            .files
            .iter()
            .map(|file| (file, files.id(file)));
        git::id_of(format!("{:?}", (ids.collect_vec(), &self.options)).as_bytes())
    }

    pub(in crate::argo) fn build(&self, checkout: &Checkout) -> Result<Built> {
        let Some((program, verb)) = &*INSTALLED else {
            return Ok(Built::Unknown(Unknown::MissingProgram(PROGRAM)));
        };
        once::for_job(self.id(&checkout.files), || {
            let workspace = Workspace::new()?;
            let inputs = self
                .kustomization
                .files
                .iter()
                .map(|file| (file.clone(), file.as_str()));
            if let Some(unknown) = workspace.copy(&checkout.files, inputs)? {
                return Ok(Built::Unknown(unknown));
            }
            if !self.options.is_empty() {
                workspace.write(&self.file, self.edited(checkout).to_string().as_bytes())?;
            }
            let folder = path::folder(&self.file);
            let mut arguments = vec![(*verb).to_owned(), format!("./{folder}")];
            // Argo CD may be set up to allow that. The build still sees only the staged files.
            if self.kustomization.reaches_out {
                arguments.push("--load-restrictor=LoadRestrictionsNone".to_owned());
            }
            let vet =
                |staged: &Files| understood::kustomization(staged, folder).map(|()| Vec::new());
            workspace.run(program, &arguments, vet, |said| {
                Built::Failed(Box::new(Fault::BuildFailed {
                    program: "Kustomize",
                    said,
                    is_certain: false,
                }))
            })
        })
    }

    /// The kustomization with the options in it.
    fn edited(&self, checkout: &Checkout) -> Json {
        let written = checkout
            .index
            .document(&self.file)
            .and_then(|document| document.root().map(Node::to_json));
        let mut edited = written.filter(Json::is_object).unwrap_or_else(|| json!({}));
        for (key, value) in &self.options {
            match (&mut edited[key], value) {
                (Json::Array(old), Json::Array(new)) => {
                    // An image, or a number of replicas, replaces the one of that name.
                    old.retain(|item| {
                        item["name"].is_null()
                            || new.iter().all(|other| other["name"] != item["name"])
                    });
                    old.extend_from_slice(new);
                }
                (Json::Object(old), Json::Object(new)) => old.extend(new.clone()),
                (old, new) => *old = new.clone(),
            }
        }
        edited
    }
}
