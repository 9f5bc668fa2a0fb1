//! Points the copy of an app list at the new cluster.

use super::aim::mark;
use super::renaming::{Doubt, Renaming};
use crate::app_list::Values;
use crate::argo::Destination;
use crate::compare::{self, NameMap};
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::rules::copied;
use crate::yaml::splice::set_scalar;
use crate::{names, text};

/// The edits to `values`, which are the sibling's. `given` is `--destination`.
pub(super) fn edits(
    name_map: &NameMap<'_>,
    values: &Values,
    given: Option<&str>,
    plan: &mut Plan,
) -> Result<Renaming> {
    let (layout, sibling, own) = (
        name_map.sibling.layout(),
        &name_map.sibling.id().name,
        &name_map.target.id.name,
    );
    let set = |node, value: &str| set_scalar(&values.document.text, node, value);
    let mut renaming = Renaming::default();
    // A chart may address clusters by their server, with or without a name beside it.
    let server = values
        .server()
        .zip(given.filter(|given| given.starts_with("https://")));
    renaming
        .edits
        .extend(server.map(|(node, url)| set(node, url)));
    if let (Some(node), None) = (values.server(), server) {
        let written = node.text().and_then(Destination::remote_server);
        let is_claimed = |url: &&str| {
            name_map.with_new_name(url).is_none() && is_only_the_siblings(name_map, values, url)
        };
        if let Some(url) = written.filter(is_claimed) {
            mark(
                &mut renaming,
                url,
                set(node, names::MARKER_SERVER),
                format!("is the API server of {sibling}"),
            );
        }
    }
    let given_name = if server.is_some() { None } else { given };
    match (values.destination(), given_name) {
        (Some((Destination::Name(_), node)), Some(given)) => renaming.edits.push(set(node, given)),
        (_, Some(given)) if given != own => {
            return Err(Error::refused(
                "no-destination-key",
                format!("--destination: nothing in the values of {sibling} names a destination"),
            )
            .hint("change the value that your chart reads with --replace OLD=NEW"));
        }
        (Some((to, _)), _)
            if to.as_str().contains("{{")
                || (to.is_local() && layout.argocd(&name_map.target.id, Some(&to)).is_own()) => {}
        (Some((Destination::Name(name), node)), _)
            if name != *sibling && text::contains_whole(&name, sibling) =>
        {
            let token = name_map.with_new_name(&name).unwrap_or(name);
            renaming.edits.push(set(node, &token));
            let why = format!(
                "is a guess at the destination, from that of {sibling}; --destination sets it"
            );
            renaming.doubts.push(Doubt {
                token,
                rule: &copied::NAME,
                why,
                suggestion: None,
            });
        }
        (Some((Destination::Name(name), node)), _) => {
            renaming.edits.push(set(node, own));
            plan.notes.extend((name != *sibling).then(|| {
                format!(
                    "It deploys to {own}, not to {name} as the sibling \
                     does; --destination changes that."
                )
            }));
        }
        _ => {}
    }
    renaming
        .edits
        .extend(values.own_name().map(|node| set(node, own)));
    Ok(renaming)
}

/// Whether no other cluster's values have `url`. Those of the cluster's other kind are its own.
fn is_only_the_siblings(name_map: &NameMap<'_>, values: &Values, url: &str) -> bool {
    let counterparts = compare::peer_files(
        name_map,
        &compare::map_path(name_map, &values.document.path),
    );
    !name_map.sibling.id().is_same_cluster(&name_map.target.id)
        && counterparts
            .iter()
            .flatten()
            .all(|file| !text::contains_whole(&file.text, url))
}
