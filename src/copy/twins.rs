//! Resources whose copy has the kind and the name of the sibling's. One kustomization cannot hold both.

use super::copied_text::CopiedText;
use super::texts::Texts;
use crate::footprint::SharedEntry;
use crate::path;
use crate::yaml::{Document, Node};

/// A kustomization with no other keys leaves the names of its resources as they are written.
const PLAIN_KEYS: [&str; 3] = ["apiVersion", "kind", "resources"];

/// The kind and the name of a resource that `entry`, a line of a kustomization, and its copy would both bring.
pub(super) fn brought_twice(texts: &Texts<'_>, entry: &SharedEntry) -> Option<String> {
    let lists_resources = matches!(
        entry.keys.first()?.as_str(),
        "resources" | "components" | "bases"
    );
    if !path::is_kustomization(&entry.file) || !lists_resources {
        return None;
    }
    let copy_of = |file: &str| {
        let mut whole_files = texts
            .copies
            .iter()
            .filter(|copy| !copy.mapped_path.is_entry());
        whole_files.find(|copy| copy.mapped_path.path == file)
    };
    let files = entry.paths.iter().flat_map(|named| {
        let list = copy_of(&path::join(named, "kustomization.yaml"));
        list.map_or_else(
            || vec![named.clone()],
            |list| plainly_listed(list).unwrap_or_default(),
        )
    });
    files.filter_map(|file| copy_of(&file)).find_map(twin_in)
}

/// The resources that the sibling's kustomization lists, if it changes none of them.
fn plainly_listed(list: &CopiedText<'_>) -> Option<Vec<String>> {
    let document = Document::parse("", &list.original).ok()?;
    let root = document
        .root()
        .filter(|root| root.pairs().all(|(key, ..)| PLAIN_KEYS.contains(&key)))?;
    let folder = path::folder(&list.mapped_path.path);
    let named = root.at("resources")?.items().iter().filter_map(Node::text);
    Some(
        named
            .filter_map(|named| path::resolve(folder, named))
            .collect(),
    )
}

/// Two Applications of one name are left to the gate, which refuses them.
fn twin_in(copy: &CopiedText<'_>) -> Option<String> {
    let [theirs, own] = [&copy.original, &copy.text].map(|text| Document::parse("", text).ok());
    let (theirs, own) = (theirs?, own?);
    let identity = |root: &Node| {
        ["kind", "metadata.name", "metadata.namespace"]
            .map(|key| root.text_at(key).map(str::to_owned))
    };
    let twins = own
        .roots
        .iter()
        .map(identity)
        .filter(|id| theirs.roots.iter().any(|root| identity(root) == *id));
    twins
        .filter_map(|[kind, name, _]| kind.zip(name))
        .find(|(kind, _)| !kind.starts_with("Application"))
        .map(|(kind, name)| format!("{kind} `{name}`"))
}
