//! Charts and Kustomize bases that are named by a URL.

use std::sync::LazyLock;

use regex::Regex;

use crate::path;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RemoteChart {
    /// With its scheme.
    pub repository: String,
    /// It is empty where `repository` is the chart's own address in a registry.
    pub name: String,
    /// One version, or a range of them.
    pub version: String,
}

impl RemoteChart {
    /// Argo CD takes a repository without a scheme for a registry.
    pub fn new(repository: &str, name: &str, version: &str) -> Self {
        let is_registry =
            !repository.contains(':') || repository.contains('.') && !repository.contains("://");
        let scheme = if is_registry && !repository.starts_with('@') {
            "oci://"
        } else {
            ""
        };
        Self {
            repository: format!("{scheme}{repository}"),
            name: name.to_owned(),
            version: version.to_owned(),
        }
    }

    pub fn label(&self) -> &str {
        match &*self.name {
            "" => path::file_name(&self.repository),
            name => name,
        }
    }

    pub fn is_pinned(&self) -> bool {
        static VERSION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^v?\d+\.\d+\.\d+(?:[-+][\w.+-]+)?$").expect("it is valid")
        });
        VERSION.is_match(&self.version)
    }
}

/// A folder of a git repository that a kustomization lists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RemoteBase {
    pub url: String,
    pub folder: String,
    pub revision: String,
}

impl RemoteBase {
    /// It is `None` for a single file, which Kustomize downloads without git. The repository ends at
    /// `//`, at `.git`, or else after its owner and its name.
    pub fn of(written: &str) -> Option<Self> {
        static PARTS: LazyLock<Regex> = LazyLock::new(|| {
            let host = r"(?:[a-z]+://)?[^/:]+(?::\d+)?[/:]";
            let repository = r"(.+?)//|(.+?\.git)(?:/|$)|([^/]+/[^/]+)/?";
            Regex::new(&format!(r"^(?:git::)?({host})(?:{repository})(.*)$")).expect("it is valid")
        });
        let (address, query) = written.split_once('?').unwrap_or((written, ""));
        let parts = PARTS
            .captures(address)
            .filter(|_| !path::is_data(address))?;
        let repository = (2..=4).find_map(|group| parts.get(group))?.as_str();
        let host = match &parts[1] {
            host if host.contains("://") || host.contains('@') => host.to_owned(),
            host => format!("https://{}/", host.trim_end_matches([':', '/'])),
        };
        let value = |name| query.split('&').find_map(|pair| pair.strip_prefix(name));
        Some(Self {
            url: format!("{host}{repository}"),
            folder: path::resolve("", &parts[5])?,
            revision: value("ref=")
                .or(value("version="))
                .unwrap_or_default()
                .to_owned(),
        })
    }
}

/// Whether Kustomize takes `written`, which is no file or folder, for a URL.
pub fn is_remote(written: &str) -> bool {
    let host = written.split(['/', ':']).next().unwrap_or_default();
    written.contains("://")
        || written.contains("?ref=")
        || written.contains(".git/")
        || host.contains('@')
        || (written.contains('/')
            && [".com", ".org", ".io"]
                .iter()
                .any(|ending| host.ends_with(ending)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_is_split_as_kustomize_splits_it() {
        for (written, expected) in [
            (
                "https://h.io/a/b/c//d/e?timeout=9&ref=v1",
                "https://h.io/a/b/c d/e v1",
            ),
            ("http://h.io:81/b.git/d", "http://h.io:81/b.git d "),
            ("git@h.io:a/b.git?version=v1", "git@h.io:a/b.git  v1"),
            ("github.com:a/b/d/e", "https://github.com/a/b d/e "),
        ] {
            let base = RemoteBase::of(written).unwrap();
            assert_eq!([base.url, base.folder, base.revision].join(" "), expected);
        }
        assert_eq!(RemoteBase::of("https://h.io/a/b/install.yaml"), None);
    }
}
