//! `--repo-map` and `--online`.

use std::path::Path;
use std::sync::Arc;

use super::Context;
use crate::argo::{Elsewhere, LocalClone, Network};
use crate::error::{Error, Result};
use crate::git::{self, Remote, Repo};
use crate::repo_url::RepoUrl;

pub(super) fn of(
    context: Context<'_>,
    own: &Arc<Repo>,
    remote: Option<&Remote>,
) -> Result<Elsewhere> {
    let own = LocalClone {
        repo: own.clone(),
        remote: remote.cloned(),
    };
    let mapped = context.repo_map.iter().map(|pair| mapping(pair));
    let network = if context.is_online {
        Network::Online
    } else {
        Network::Offline
    };
    Ok(Elsewhere::new(own, mapped.collect::<Result<_>>()?, network))
}

fn mapping(pair: &str) -> Result<(RepoUrl, LocalClone)> {
    let refusal = |message: String| {
        Error::usage("invalid-value", message)
            .hint("write it as --repo-map https://HOST/PATH.git=../charts")
    };
    let (url, folder) = pair
        .split_once('=')
        .ok_or_else(|| refusal(format!("--repo-map {pair}: this is not URL=DIR")))?;
    let (url, folder) = (RepoUrl::parse(url)?, Path::new(folder));
    // git would otherwise find the repository that a plain folder lies in.
    let is_top = folder.join(".git").exists() || folder.join("HEAD").is_file();
    let repo = is_top
        .then(|| git::open_other(folder))
        .transpose()?
        .flatten();
    let repo = repo.ok_or_else(|| {
        refusal(format!(
            "--repo-map {url}: `{}` is not the top of a git clone",
            folder.display()
        ))
    })?;
    let remote = git::remote_at(&repo, &url).or(git::remote(&repo, None)?);
    Ok((url, LocalClone { repo, remote }))
}
