//! Points a copy at this repository's URL and the new env's branch, wherever it names a source.

use super::env_branch;
use super::renaming::Renaming;
use crate::app_list::{GitSource, is_inline};
use crate::compare::{MappedPath, NameMap};
use crate::fleet::folders;
use crate::layout::RevisionKind;
use crate::repo_url::RepoUrl;
use crate::yaml::splice::set_scalar;
use crate::yaml::{Document, Node};

/// `renaming` has the edits of `env_branch` already.
pub fn rename(
    name_map: &NameMap<'_>,
    mapped_path: &MappedPath,
    text: &str,
    renaming: &mut Renaming,
) {
    // Most files name no source, and need not be parsed.
    if !["evision", "ranch", "repo"]
        .iter()
        .any(|word| text.contains(word))
    {
        return;
    }
    let Ok(document) = Document::parse("", text) else {
        return;
    };
    let (from, to) = (&name_map.sibling.id().env, &name_map.target.id.env);
    let in_values = name_map.sibling.paths.is_values_file(&mapped_path.path);
    let of_parent = name_map
        .sibling
        .parent()
        .and_then(|parent| parent.repo_url());
    let own_urls = [name_map.sibling.fleet.url(), of_parent.as_ref()];
    let is_own =
        |url: &str| own_urls.iter().flatten().any(|own| own.is(url)) || own_urls == [None, None];

    let children = name_map.sibling.layout().app_list.key.split('.').next();
    let mut sources = Vec::new();
    for root in &document.roots {
        root.walk(&mut |keys, map| {
            let inherits = in_values && !is_inline(keys);
            let is_shared = keys.first().is_none_or(|top| Some(*top) != children);
            sources.extend(GitSource::of(map).map(|source| (source, inherits, is_shared)));
        });
    }
    let shared_urls: Vec<_> = sources
        .iter()
        .filter(|(.., is_shared)| *is_shared)
        .filter_map(|(source, ..)| source.url?.text())
        .collect();
    let has_charts_elsewhere = in_values
        && name_map
            .sibling
            .values()
            .is_some_and(|values| folders::has_charts_elsewhere(name_map.sibling, &values.entries));
    let is_team_here = !has_charts_elsewhere
        && (shared_urls.is_empty() || shared_urls.iter().any(|url| is_own(url)));

    for (GitSource { url, revision }, inherits, is_shared) in &sources {
        if let Some(((node, written), own)) = url
            .and_then(|node| Some((node, node.text()?)))
            .zip(name_map.sibling.fleet.url())
            && is_own(written)
            && (!own.is(written)
                || RepoUrl::parse(written).is_ok_and(|clean| clean.as_str() != written))
        {
            renaming.edits.push(set_scalar(text, node, own.as_str()));
        }
        let Some((node, written)) = revision
            .and_then(|node| Some((node, node.text()?)))
            .filter(|(_, text)| *text != to.branch && !text.contains("{{"))
        else {
            continue;
        };
        let mut edits = renaming.edits.iter();
        if edits.any(|(span, _)| node.span().contains(&span.start)) && written == from.branch {
            continue;
        }
        let is_here = url
            .and_then(Node::text)
            .map_or(*inherits && is_team_here, is_own);
        let is_common = || {
            (0..name_map.peers.len())
                .filter_map(|index| name_map.counterpart(mapped_path, index))
                .any(|file| file.text.contains(written))
        };
        // Anything else may be a pin that is meant, or a chart's version.
        let is_branch = name_map
            .sibling
            .layout()
            .envs
            .branches()
            .contains(&written.trim_start_matches("refs/heads/"))
            || (RevisionKind::of(written) == RevisionKind::Branch
                && written.contains('/')
                && !written.contains(|c: char| c.is_ascii_digit())
                && !is_common());
        if is_here && is_branch {
            renaming.edits.push(set_scalar(text, node, &to.branch));
        } else if written == from.branch
            || (is_here && (url.is_some() || *is_shared) && written != "HEAD")
        {
            renaming.doubts.push(env_branch::doubt(name_map, written));
        }
    }
}
