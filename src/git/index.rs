//! What git knows of the work tree: what is staged, what is ignored, and where submodules are.

use git2::Oid;

use super::run::ask;
use super::{Object, Repo};
use crate::error::{Error, Result};

pub struct Staged {
    pub path: String,
    pub object: Object,
    pub id: Oid,
    has_conflict: bool,
}

fn index(repo: &Repo) -> Result<Vec<Staged>> {
    let listed = ask(repo.command().args(["ls-files", "-z", "--stage"]), None)?;
    let entry = |line: &str| {
        let (about, path) = line.split_once('\t')?;
        let [mode, id, stage] = about.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Staged {
            path: path.to_owned(),
            object: Object::of_mode(i32::from_str_radix(mode, 8).ok()?),
            id: Oid::from_str(id).ok()?,
            has_conflict: stage != "0",
        })
    };
    Ok(listed.split('\0').filter_map(entry).collect())
}

/// What `git commit` would commit.
pub fn staged(repo: &Repo) -> Result<Vec<Staged>> {
    let index = index(repo)?;
    match index.iter().find(|entry| entry.has_conflict) {
        Some(entry) => Err(
            Error::refused("unmerged", format!("{} has a conflict", entry.path))
                .hint("resolve it, and stage the result with `git add`"),
        ),
        None => Ok(index),
    }
}

pub fn submodules(repo: &Repo) -> Result<Vec<String>> {
    let entries = index(repo)?.into_iter();
    Ok(entries
        .filter(|entry| matches!(entry.object, Object::Submodule))
        .map(|entry| entry.path)
        .collect())
}

/// The untracked files and folders that git ignores.
pub fn ignored(repo: &Repo) -> Result<Vec<String>> {
    let arguments = [
        "ls-files",
        "-z",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--directory",
    ];
    let listed = ask(repo.command().args(arguments), None)?;
    Ok(listed
        .split_terminator('\0')
        .map(|path| path.trim_end_matches('/').to_owned())
        .collect())
}
