//! The apps that a cluster's own ApplicationSet lists, one in each element of a list generator.

use crate::argo::{self, Source};
use crate::yaml::edit::Member;
use crate::yaml::{Document, Node};

pub(super) struct AppElement<'d> {
    pub app: &'d str,
    pub node: &'d Node,
    pub item: Member,
    /// The keys down to the list.
    pub keys: Vec<String>,
}

impl AppElement<'_> {
    /// Whether one of its values is the path of `file`, from whichever folder.
    pub fn refers_to(&self, file: &str) -> bool {
        let mut texts = self.node.pairs().filter_map(|(.., value)| value.text());
        texts.any(|text| text.contains('/') && text.trim_start_matches(['.', '/']) == file)
    }
}

pub(super) fn in_document(document: &Document) -> Vec<AppElement<'_>> {
    let mut found = Vec::new();
    for (set, key) in document
        .roots
        .iter()
        .filter_map(|root| Some((root, key_of_app(root)?)))
    {
        set.walk(&mut |keys, list| {
            if !keys.starts_with(&["spec", "generators"]) || !keys.ends_with(&["list", "elements"])
            {
                return;
            }
            found.extend(list.items().iter().enumerate().filter_map(|(index, node)| {
                Some(AppElement {
                    app: node.text_at(key)?,
                    node,
                    item: Member::within(&document.text, list, index)?,
                    keys: keys.iter().map(|key| (*key).to_owned()).collect(),
                })
            }));
        });
    }
    found
}

/// The parameter that both names an Application of `set` and chooses its folder or chart. A set without
/// one makes copies of one app, such as one for each tenant.
fn key_of_app(set: &Node) -> Option<&str> {
    let template = set
        .at("spec.template")
        .filter(|_| set.text_at("kind") == Some("ApplicationSet"))?;
    let sources = Source::nodes_of(template).iter();
    let chosen = sources
        .flat_map(|source| ["path", "chart"].map(|key| source.text_at(key)))
        .flatten();
    let mut named = keys_in(template.text_at("metadata.name")?);
    named.find(|key| chosen.clone().flat_map(keys_in).any(|other| other == *key))
}

fn keys_in(text: &str) -> impl Iterator<Item = &str> {
    argo::placeholders(text).map(|action| action.trim_matches(['{', '}', ' ', '.']))
}
