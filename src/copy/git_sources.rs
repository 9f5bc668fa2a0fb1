//! Points a copy at this repository's URL and the new env's branch, wherever it names a source.

use super::env_branch;
use super::renaming::Renaming;
use crate::app_list::{GitSource, is_inline};
use crate::compare::{self, MappedPath, NameMap};
use crate::fleet::folders;
use crate::layout::RevisionKind;
use crate::repo_url::RepoUrl;
use crate::yaml::splice::{Edit, set_scalar};
use crate::yaml::{Document, Node};

/// A source that a file names.
struct Named<'d> {
    source: GitSource<'d>,
    /// Whether, without a URL of its own, it has the one that the values file gives all apps.
    inherits_url: bool,
    /// Whether it stands outside the app list, and so may count for every app.
    is_shared: bool,
}

/// One file of the sibling's, on its way to the new cluster.
struct Retargeter<'r, 'a> {
    name_map: &'r NameMap<'a>,
    mapped_path: &'r MappedPath,
    text: &'r str,
    /// The URL that the sibling's parent has for this repository.
    of_parent: Option<RepoUrl>,
}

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
    let of_parent = name_map
        .sibling
        .parent()
        .and_then(|parent| parent.repo_url());
    let file = Retargeter {
        name_map,
        mapped_path,
        text,
        of_parent,
    };
    let sources = file.sources(&document);
    let inherits_own_url = file.inherits_own_url(&sources);
    let (from, to) = (
        &name_map.sibling.id().env.branch,
        &name_map.target.id.env.branch,
    );
    for Named {
        source: GitSource { url, revision },
        inherits_url,
        is_shared,
    } in &sources
    {
        renaming
            .edits
            .extend(url.and_then(|url| file.clean_url(url)));
        let revision = revision.and_then(|node| Some((node, node.text()?)));
        let Some((node, written)) = revision.filter(|(_, text)| text != to && !text.contains("{{"))
        else {
            continue;
        };
        let mut edits = renaming.edits.iter();
        if written == from && edits.any(|(span, _)| node.span().contains(&span.start)) {
            continue;
        }
        let is_here = url
            .and_then(Node::text)
            .map_or(*inherits_url && inherits_own_url, |url| file.is_own(url));
        if is_here && file.is_branch(written) {
            renaming.edits.push(set_scalar(text, node, to));
        } else if written == from || (is_here && (url.is_some() || *is_shared) && written != "HEAD")
        {
            renaming.doubts.push(env_branch::doubt(name_map, written));
        }
    }
}

impl Retargeter<'_, '_> {
    fn is_values_file(&self) -> bool {
        self.name_map
            .sibling
            .paths
            .is_values_file(&self.mapped_path.path)
    }

    /// Where no URL of this repository is known, any may be its own.
    fn is_own(&self, url: &str) -> bool {
        let own = [self.name_map.sibling.fleet.url(), self.of_parent.as_ref()];
        own.iter().flatten().any(|own| own.is(url)) || own == [None, None]
    }

    fn sources<'d>(&self, document: &'d Document) -> Vec<Named<'d>> {
        let app_list = self
            .name_map
            .sibling
            .layout()
            .app_list
            .key
            .split('.')
            .next();
        let mut sources = Vec::new();
        for root in &document.roots {
            root.walk(&mut |keys, map| {
                sources.extend(GitSource::of(map).map(|source| Named {
                    source,
                    inherits_url: self.is_values_file() && !is_inline(keys),
                    is_shared: keys.first().is_none_or(|top| Some(*top) != app_list),
                }));
            });
        }
        sources
    }

    /// Whether an app without a URL is read from this repository.
    fn inherits_own_url(&self, sources: &[Named<'_>]) -> bool {
        let sibling = self.name_map.sibling;
        let has_charts_elsewhere = self.is_values_file()
            && sibling
                .values()
                .is_some_and(|values| folders::has_charts_elsewhere(sibling, &values.entries));
        let shared = sources.iter().filter(|named| named.is_shared);
        let mut urls = shared
            .filter_map(|named| named.source.url?.text())
            .peekable();
        !has_charts_elsewhere && (urls.peek().is_none() || urls.any(|url| self.is_own(url)))
    }

    /// The edit for a URL that means this repository, and is outdated or has a login in it.
    fn clean_url(&self, url: &Node) -> Option<Edit> {
        let (written, own) = (url.text()?, self.name_map.sibling.fleet.url()?);
        let is_unclean = RepoUrl::parse(written).is_ok_and(|clean| clean.as_str() != written);
        (self.is_own(written) && (!own.is(written) || is_unclean))
            .then(|| set_scalar(self.text, url, own.as_str()))
    }

    /// Whether `revision` is an env's branch, or a working branch such as `fix/dns` that no peer follows.
    /// Anything else may be a pin that is meant, or a chart's version.
    fn is_branch(&self, revision: &str) -> bool {
        let peers = 0..self.name_map.peers.len();
        let mut files =
            peers.filter_map(|peer| compare::peer_file(self.name_map, self.mapped_path, peer));
        let env_branches = self.name_map.sibling.layout().envs.branches();
        env_branches.contains(&revision.trim_start_matches("refs/heads/"))
            || (RevisionKind::of(revision) == RevisionKind::Branch
                && revision.contains('/')
                && !revision.contains(|c: char| c.is_ascii_digit())
                && !files.any(|file| file.text.contains(revision)))
    }
}
