//! Works out the Applications that an ApplicationSet makes.

mod application;
mod clusters;
mod expander;
mod generators;
mod git;
mod go_template;
mod halt;
mod parameters;
pub mod selector;
mod template;

pub use clusters::{cluster_generators, merged_with_clusters, takes_every_cluster};
pub use expander::{Basis, Expansion};
pub use parameters::NOT_KNOWN;
pub use template::placeholders;

use self::expander::Expander;
use self::halt::Halt;
use super::trees::{Reach, Trees};
use super::{Build, Certainty, Checkout, Elsewhere, Identity, Manifest, Registry, glob};
use crate::error::Result;
use crate::path;
use crate::repo_url::RepoUrl;

pub(super) fn expand(
    trees: Trees<'_>,
    registry: &(dyn Fn() -> Registry + Sync),
    build: Build,
    set: &Manifest,
) -> Result<Expansion> {
    let mut expander = Expander {
        trees,
        registry,
        build,
        set,
        is_go_template: set.root.is_true_at("spec.goTemplate"),
        string_maps: Vec::new(),
        expansion: Expansion::default(),
    };
    // The controller passes over an item that has no generator.
    let generators = set.root.items_at("spec.generators").iter();
    for generator in generators.filter(|item| generators::kinds_of(item).next().is_some()) {
        expander.string_maps.clear();
        match application::all_of(&mut expander, generator) {
            Ok(made) => expander.expansion.applications.extend(made),
            Err(Halt::Fault(fault)) => expander.expansion.faults.push(*fault),
            Err(Halt::Unknown(unknown)) => {
                expander.expansion.unknown.get_or_insert(unknown);
            }
            Err(Halt::Error(error)) => return Err(*error),
        }
    }
    Ok(expander.expansion)
}

/// What `set` makes without any program, if every git generator of it reads the tree at hand.
pub fn generated_by(checkout: &Checkout, set: &Manifest) -> Vec<Manifest> {
    let mut identity = Identity {
        is_head: Some(Certainty::Known),
        ..Identity::default()
    };
    set.root.walk(&mut |keys, generator| {
        if keys.last() == Some(&"git")
            && let Some(url) = generator.text_at("repoURL")
        {
            identity.url = RepoUrl::parse(url).ok();
            identity.branch = generator.text_at("revision").unwrap_or_default().to_owned();
        }
    });
    let trees = Trees {
        checkout,
        identity: &identity,
        elsewhere: &Elsewhere::default(),
        reach: Reach::Clones,
    };
    let expansion = expand(trees, &Registry::default, Build::Nothing, set).unwrap_or_default();
    expansion
        .applications
        .into_iter()
        .map(|(made, _)| made)
        .collect()
}

/// The repository and the folder of each git generator of `set`, and of its template's sources.
pub fn mentions(set: &Manifest) -> Vec<(&str, String)> {
    let mut found = Vec::new();
    set.root.walk(&mut |_, node| {
        let Some(url) = node.text_at("repoURL") else {
            return;
        };
        let patterns = node
            .items_at("directories")
            .iter()
            .chain(node.items_at("files"))
            .chain([node]);
        let roots = patterns.filter_map(|item| {
            path::resolve("", glob::root(&format!("{}/", item.text_at("path")?)))
        });
        found.extend(roots.map(|root| (url, root)));
    });
    found
}
