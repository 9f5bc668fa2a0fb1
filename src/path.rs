//! Paths inside a repository. They always use `/`.

use crate::error::{Error, Result};

/// A path that is safe to write: inside the repository, and outside `.git`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RepoPath(String);

impl RepoPath {
    pub fn new(path: impl Into<String>) -> Result<Self> {
        let path = path.into();
        let allowed = |part: &str| {
            // Windows drops trailing dots and spaces, knows `.git` as `git~1` too, and reads a
            // stream's name after `:`.
            let name = part
                .split(':')
                .next()
                .unwrap_or(part)
                .trim_end_matches(['.', ' '])
                .to_ascii_lowercase();
            let is_stream = cfg!(windows) && part.contains(':');
            !is_stream && !matches!(name.as_str(), "" | ".git" | "git~1")
        };
        if path.split(['/', '\\']).all(allowed) {
            return Ok(Self(path));
        }
        Err(Error::refused(
            "unsafe-path",
            format!("`{path}` is not a path inside the repository"),
        )
        .hint("write it from the repository's root, with `/`, and without `..` or `.git`"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The names that a kustomization's file may have.
pub const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub fn is_kustomization(file: &str) -> bool {
    KUSTOMIZATIONS.contains(&file_name(file))
}

/// Whether `file` is of a kind that Argo CD, Helm or Kustomize reads by itself.
pub fn is_manifest(file: &str) -> bool {
    let endings = [".jsonnet", ".libsonnet", ".tpl", ".tmpl", "Kustomization"];
    is_data(file) || endings.iter().any(|ending| file.ends_with(ending))
}

pub fn folder(path: &str) -> &str {
    last_slash(path).map_or("", |slash| &path[..slash])
}

/// The root, and then each folder on the way down to `path`.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    [""].into_iter()
        .chain(path.match_indices('/').map(|(slash, _)| &path[..slash]))
}

pub fn file_name(path: &str) -> &str {
    last_slash(path).map_or(path, |slash| &path[slash + 1..])
}

/// On texts as short as paths, this is several times as fast as `rfind`.
fn last_slash(path: &str) -> Option<usize> {
    path.bytes().rposition(|byte| byte == b'/')
}

/// `path` without `.yaml` or `.yml`, if it ends in one.
pub fn without_yaml(path: &str) -> Option<&str> {
    path.strip_suffix(".yaml")
        .or_else(|| path.strip_suffix(".yml"))
}

/// Whether the file is YAML or JSON, going by its name.
pub fn is_data(path: &str) -> bool {
    without_yaml(path).is_some() || path.ends_with(".json")
}

/// Whether the file is for people to read, going by its name.
pub fn is_prose(path: &str) -> bool {
    [".md", ".txt", ".rst", ".adoc", ".png", ".svg", ".pdf"]
        .iter()
        .any(|suffix| path.ends_with(suffix))
}

pub fn stem(path: &str) -> &str {
    file_name(without_yaml(path).unwrap_or(path))
}

/// `path` with `new` in place of each folder in it that is called `old`.
pub fn with_folder(path: &str, old: &str, new: &str) -> String {
    let Some((folders, last)) = path.rsplit_once('/') else {
        return path.to_owned();
    };
    let renamed = folders
        .split('/')
        .map(|name| if name == old { new } else { name });
    renamed.chain([last]).collect::<Vec<_>>().join("/")
}

/// Whether `path` is `folder` or lies below it.
pub fn is_under(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Follows `reference` from `folder` as Argo CD does: a leading `/` starts at the repository's
/// root. `None` if it leaves the repository.
pub fn resolve(folder: &str, reference: &str) -> Option<String> {
    let start = if reference.starts_with('/') {
        ""
    } else {
        folder
    };
    let mut parts = Vec::new();
    for part in start.split('/').chain(reference.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// How `path` is written from inside `folder`.
pub fn relative(folder: &str, path: &str) -> String {
    let from: Vec<_> = folder
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let to: Vec<_> = path.split('/').collect();
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    "../".repeat(from.len() - shared) + &to[shared..].join("/")
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.to_owned()
    } else {
        let mut joined = String::with_capacity(folder.len() + 1 + name.len());
        joined.extend([folder, "/", name]);
        joined
    }
}

/// A path of this machine, with `/` where Windows has `\`.
pub fn with_slashes(path: &std::path::Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_written_outside_the_repository_or_into_git() {
        for path in [
            "../x",
            "/etc/x",
            "a/../../x",
            ".git/config",
            "a/.GIT/hooks/x",
            ".git./x",
            "a\\..\\b",
            "a//b",
            "",
        ] {
            assert!(RepoPath::new(path).is_err(), "{path}");
        }
        assert!(
            RepoPath::new(".github/x.yaml").is_ok()
                && RepoPath::new("rbac/system:view.yaml").is_ok()
        );
    }

    #[test]
    fn references_resolve_from_the_chart() {
        assert_eq!(
            resolve("a/chart", "../../values/x.yaml").as_deref(),
            Some("values/x.yaml")
        );
        assert_eq!(
            resolve("chart", "/values/x.yaml").as_deref(),
            Some("values/x.yaml")
        );
        assert_eq!(resolve("chart", "../../x.yaml"), None);
        assert_eq!(relative("a/chart", "a/values/x.yaml"), "../values/x.yaml");
        assert_eq!(relative("chart", "chart/x.yaml"), "x.yaml");
    }
}
