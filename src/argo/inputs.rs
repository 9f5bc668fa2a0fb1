//! The folders and files that an Application reads.

use crate::path;
use crate::yaml::Node;

/// A folder or a values file that an Application reads.
pub struct Input {
    pub path: String,
    pub is_optional: bool,
    /// For a folder of plain manifests, whether those below it are read too.
    pub recurses: bool,
}

/// What `application` reads from sources that `is_local` accepts.
pub fn inputs(application: &Node, is_local: impl Fn(&Node) -> bool) -> Vec<Input> {
    let (sources, mut inputs) = (sources(application), Vec::new());
    for source in sources {
        let is_on = |keys: &str| source.at(keys).and_then(Node::boolean) == Some(true);
        let folder = if is_local(source) {
            source.text_at("path")
        } else {
            None
        };
        if let Some(path) = folder.and_then(|folder| path::resolve("", folder)) {
            inputs.push(Input {
                path,
                is_optional: false,
                recurses: is_on("directory.recurse"),
            });
        }
        for entry in source
            .items_at("helm.valueFiles")
            .iter()
            .filter_map(Node::text)
        {
            let referred = entry
                .strip_prefix('$')
                .and_then(|rest| rest.split('/').next());
            let holder = referred.map_or(Some(source), |name| {
                sources
                    .iter()
                    .find(|other| other.text_at("ref") == Some(name))
            });
            let file =
                local_file(entry).and_then(|file| path::resolve(folder.unwrap_or_default(), file));
            if let Some(path) = file
                && holder.is_some_and(&is_local)
            {
                inputs.push(Input {
                    path,
                    is_optional: is_on("helm.ignoreMissingValueFiles"),
                    recurses: false,
                });
            }
        }
    }
    inputs
}

/// `sources` makes Argo CD ignore `source`.
pub fn sources(manifest: &Node) -> &[Node] {
    match manifest.items_at("spec.sources") {
        [] => manifest
            .at("spec.source")
            .map(std::slice::from_ref)
            .unwrap_or_default(),
        several => several,
    }
}

/// A `valueFiles` entry as a path, unless it is a URL, a glob or has variables. `$ref/` starts at
/// the root.
pub(super) fn local_file(entry: &str) -> Option<&str> {
    let path = if entry.starts_with('$') && !entry.starts_with("$ARGOCD") {
        &entry[entry.find('/')?..]
    } else {
        entry
    };
    (!path.contains("://") && !path.contains(['$', '*', '?', '{'])).then_some(path)
}

pub const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
