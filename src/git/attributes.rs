//! `.gitattributes`: what `git add` would do to a file on its way into a commit.
//! The attributes that count are those of the tree that is committed to, whatever is checked out.

use std::collections::{BTreeSet, HashMap};
use std::process::Command;

use git2::Oid;
use itertools::Itertools;

use super::run::ask;
use super::{Change, Repo, history, is_lfs_pointer};
use crate::error::{Error, Result};
use crate::{path, process};

pub const ATTRIBUTES_FILE: &str = ".gitattributes";
const LFS: &str = "lfs";
/// The attributes that change a file's bytes.
const CONVERTING: [&str; 6] = [
    "filter",
    "text",
    "eol",
    "crlf",
    "ident",
    "working-tree-encoding",
];

/// Those of `CONVERTING` that a path has.
#[derive(Default, PartialEq, Eq)]
pub(super) struct Attributes(HashMap<String, String>);

/// The attributes of the files that some changes write, by path.
pub struct ChangeAttributes(pub(super) HashMap<String, Attributes>);

impl Attributes {
    fn get(&self, name: &str) -> Option<&str> {
        self.0
            .get(name)
            .map(String::as_str)
            .filter(|value| *value != "unset")
    }

    /// Whether git may store other bytes than `new`. `old` is what the path holds so far.
    fn converts(&self, old: &[u8], new: &[u8]) -> bool {
        if self.get("filter") == Some(LFS) && is_lfs_pointer(new) {
            return false;
        }
        if ["filter", "ident", "working-tree-encoding"]
            .iter()
            .any(|name| self.get(name).is_some())
        {
            return true;
        }
        // Unless it is declared to be text, a file that was committed with CRLF keeps it.
        let is_text = self
            .get("text")
            .or(self.get("eol"))
            .is_some_and(|value| value != "auto");
        new.contains(&b'\r') && (is_text || !old.contains(&b'\r'))
    }
}

fn check_attr(
    git: &mut Command,
    options: &[&str],
    paths: &[&str],
) -> Result<HashMap<String, Attributes>> {
    git.args(["check-attr", "-z", "--stdin"])
        .args(options)
        .args(CONVERTING);
    let listed = ask(
        git,
        Some(&paths.iter().map(|path| format!("{path}\0")).join("")),
    )?;
    let mut found: HashMap<String, Attributes> = HashMap::new();
    for (path, name, value) in listed.split('\0').tuples() {
        if value != "unspecified" {
            found
                .entry(path.to_owned())
                .or_default()
                .0
                .insert(name.to_owned(), value.to_owned());
        }
    }
    Ok(found)
}

/// The `.gitattributes` files of `tree` that bear on `paths`, as lines for `git update-index`.
fn attribute_files(repo: &Repo, tree: Oid, paths: &[&str]) -> Result<String> {
    let folders: BTreeSet<_> = paths
        .iter()
        .flat_map(|path| path::folders_above(path))
        .collect();
    repo.with(|repo| {
        let (mut trees, mut lines) = (HashMap::from([("", repo.find_tree(tree)?)]), String::new());
        // In this order, a folder comes after the one that holds it.
        for folder in folders {
            let holder = trees.get(path::folder(folder));
            let entry = holder.and_then(|holder| holder.get_name(path::file_name(folder)));
            if let Some(found) = entry.and_then(|entry| repo.find_tree(entry.id()).ok()) {
                trees.insert(folder, found);
            }
            if let Some(file) = trees
                .get(folder)
                .and_then(|tree| tree.get_name(ATTRIBUTES_FILE))
            {
                lines += &format!(
                    "100644 {}\t{}\0",
                    file.id(),
                    path::join(folder, ATTRIBUTES_FILE)
                );
            }
        }
        Ok(lines)
    })
}

/// What `commit` needs to know for the same arguments. It runs git, and changes no branch.
pub fn attributes_of(
    repo: &Repo,
    parent: Option<Oid>,
    changes: &[Change],
) -> Result<ChangeAttributes> {
    let written = changes.iter().filter(|change| change.file.is_some());
    let paths = written.map(|change| change.path.as_str()).collect_vec();
    attributes(repo, history::tree_or_empty(repo, parent)?, &paths).map(ChangeAttributes)
}

/// Goes through an index of its own, since git before 2.40 reads attributes from no tree.
fn attributes(repo: &Repo, tree: Oid, paths: &[&str]) -> Result<HashMap<String, Attributes>> {
    let _cleaned_up = crate::interrupt::hold();
    let scratch = process::temporary_folder()?;
    let git = || {
        let mut command = repo.command();
        command.env("GIT_INDEX_FILE", scratch.path().join("index"));
        command.args([
            "-c",
            "core.splitIndex=false",
            "-c",
            "core.hooksPath=/dev/null",
        ]);
        command
    };
    let files = attribute_files(repo, tree, paths)?;
    if !files.is_empty() {
        ask(
            git().args(["update-index", "-z", "--index-info"]),
            Some(&files),
        )?;
    }
    check_attr(&mut git(), &["--cached"], paths)
}

/// The filter of `attributes`, if what it stores is not the file: git-crypt's, but not a
/// formatter's.
fn encoding_filter<'a>(repo: &Repo, attributes: &'a Attributes) -> Option<&'a str> {
    let filter = attributes.get("filter").filter(|filter| *filter != LFS)?;
    let setting = |key: &str| repo.config.get(&format!("filter.{filter}.{key}"));
    let only_cleans = setting("clean").is_some()
        && setting("process").is_none()
        && setting("smudge").is_none_or(|smudge| smudge == "cat");
    (!only_cleans).then_some(filter)
}

/// Those of `paths` that `tree` stores encoded, each with its filter. It runs git.
pub fn encoded_files(repo: &Repo, tree: Oid, paths: &[&str]) -> Result<HashMap<String, String>> {
    let all = attributes(repo, tree, paths)?;
    let encoded = all
        .iter()
        .filter_map(|(path, own)| Some((path, encoding_filter(repo, own)?)));
    Ok(encoded
        .map(|(path, filter)| (path.clone(), filter.to_owned()))
        .collect())
}

/// What `git add` would store for `new` at `path` of `tree`, if that may differ from `new`.
pub(super) fn convert(
    repo: &Repo,
    tree: Oid,
    path: &str,
    attributes: &Attributes,
    old: Option<&[u8]>,
    new: &[u8],
) -> Result<Option<Oid>> {
    if !attributes.converts(old.unwrap_or_default(), new) {
        return Ok(None);
    }
    if let Some(filter) = encoding_filter(repo, attributes)
        && old.is_some()
    {
        let message = format!("{path} is stored through the git filter {filter}");
        return Err(Error::refused("cannot-edit", message).hint("edit that file by hand"));
    }
    let git = || {
        let mut command = repo.command();
        command.env("GIT_ATTR_SOURCE", tree.to_string());
        command
    };
    // git before 2.41 ignores that variable, and goes by what is checked out.
    if check_attr(&mut git(), &[], &[path])?
        .remove(path)
        .unwrap_or_default()
        != *attributes
    {
        let message = format!("{path} has other attributes on its branch than in the work tree");
        return Err(Error::system("filter-failed", message)
            .hint("check out the env's branch, or use git 2.41 or later"));
    }
    let mut command = git();
    let filter = attributes.get("filter");
    if let Some(filter) = filter {
        // Otherwise git stores the plain text where the filter fails, or is not set up.
        command.args(["-c", &format!("filter.{filter}.required=true")]);
    }
    command.args(["hash-object", "-w", "--stdin", &format!("--path={path}")]);
    let printed = process::run_on_bytes(&mut command, Some(new))?.map_err(|said| {
        let error = Error::system(
            "filter-failed",
            format!("git cannot convert {path}, so nothing was committed"),
        );
        error.output(said).hint(match filter {
            Some(filter) => {
                format!(".gitattributes gives it the filter {filter}: set that up in this clone")
            }
            None => "see what .gitattributes and core.safecrlf say of it".to_owned(),
        })
    })?;
    Ok(Some(Oid::from_str(
        String::from_utf8_lossy(&printed).trim(),
    )?))
}
