//! Resources whose copy has the kind and the name of the sibling's. One kustomization cannot hold both.

use super::copied_text::CopiedText;
use super::texts::Texts;
use crate::footprint::SharedEntry;
use crate::path;
use crate::yaml::{Document, Node};

/// A kustomization with no other keys leaves the names of its resources as they are written.
const PLAIN_KEYS: [&str; 3] = ["apiVersion", "kind", "resources"];

/// A kustomization with one of these may give the resources of its base other names or namespaces.
const RENAMING_WORDS: [&str; 7] = [
    "namePrefix",
    "nameSuffix",
    "namespace:",
    "metadata/name",
    "replacements",
    "transformers",
    "components",
];

/// What `entry`, a line of a kustomization, and its copy would both bring.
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
    let twin = files.filter_map(|file| copy_of(&file)).find_map(twin_in);
    twin.or_else(|| {
        let mut lists = entry
            .paths
            .iter()
            .filter_map(|named| copy_of(&path::join(named, "kustomization.yaml")));
        lists
            .find_map(shared_base)
            .filter(|_| is_only_cluster(texts, entry))
    })
}

/// If the list has a second cluster's overlay, that shows that two of them get along.
fn is_only_cluster(texts: &Texts<'_>, entry: &SharedEntry) -> bool {
    let document = texts.branch.index.document(&entry.file);
    let mut entries = document
        .iter()
        .flat_map(|document| texts.branch.entries.in_document(document));
    entries.all(|other| other.cluster == entry.cluster)
}

/// A folder that the sibling's overlay and its copy both list, if the overlay renames nothing.
fn shared_base(list: &CopiedText<'_>) -> Option<String> {
    if RENAMING_WORDS
        .iter()
        .any(|word| list.original.contains(word))
    {
        return None;
    }
    let (theirs, own) = (
        resources_of(&list.mapped_path.path, &list.original),
        resources_of(&list.path, &list.text),
    );
    own.into_iter()
        .find(|base| theirs.contains(base))
        .map(|base| format!("copy of {base}"))
}

fn resources_of(file: &str, text: &str) -> Vec<String> {
    let document = Document::parse("", text).ok();
    let named = document
        .iter()
        .filter_map(Document::root)
        .flat_map(|root| root.items_at("resources"));
    named
        .filter_map(|named| path::resolve(path::folder(file), named.text()?))
        .collect()
}

/// The resources that the sibling's kustomization lists, if it changes none of them.
fn plainly_listed(list: &CopiedText<'_>) -> Option<Vec<String>> {
    let document = Document::parse("", &list.original).ok()?;
    let is_plain = document
        .root()?
        .pairs()
        .all(|(key, ..)| PLAIN_KEYS.contains(&key));
    is_plain.then(|| resources_of(&list.mapped_path.path, &list.original))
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
