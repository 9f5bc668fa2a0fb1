//! A repository's URL, without credentials.

use std::fmt;

use crate::error::{Error, Result};
use crate::{names, path, text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RepoUrl(String);

pub struct SshLogin<'a> {
    pub user: Option<&'a str>,
    pub port: Option<&'a str>,
    pub path: &'a str,
}

impl RepoUrl {
    /// Accepts `scheme://…` and `user@host:path`, as Argo CD does.
    pub fn parse(url: &str) -> Result<Self> {
        names::one_line("the repository's URL", url)?;
        let invalid = || {
            Error::usage(
                "invalid-repo-url",
                format!("`{url}` is not a repository's URL"),
            )
            .hint("write it as https://HOST/PATH.git, ssh://git@HOST/PATH.git or git@HOST:PATH.git")
            .hint("a folder of this machine is file:///PATH")
        };
        let Some((scheme, rest)) = url.split_once("://") else {
            let scp_like = url
                .split_once(':')
                .is_some_and(|(login, path)| login.contains('@') && !path.is_empty());
            return if scp_like && !url.contains(' ') {
                Ok(Self(url.to_owned()))
            } else {
                Err(invalid())
            };
        };
        if scheme.is_empty()
            || !scheme
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '+')
            || rest.is_empty()
        {
            return Err(invalid());
        }
        if scheme == "file" {
            return Ok(Self(url.to_owned()));
        }
        let login = text::url_login(rest).unwrap_or_default();
        let address = rest[login.len()..].trim_start_matches('@');
        let (host, path) = address.split_at(address.find('/').unwrap_or(address.len()));
        // An SSH user is part of the address. Over HTTP, the user is often the token itself.
        let user = match login.split(':').next() {
            Some(user) if scheme.contains("ssh") && !user.is_empty() => format!("{user}@"),
            _ => String::new(),
        };
        let path = path.split(['?', '#']).next().unwrap_or(path);
        Ok(Self(format!("{scheme}://{user}{host}{path}")))
    }

    pub fn of_folder(folder: &std::path::Path) -> Self {
        // On Windows, a path starts with its drive.
        Self(format!(
            "file:///{}",
            path::with_slashes(folder).trim_start_matches('/')
        ))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The forge's host, without user or port, and the path, without `.git`.
    pub fn host_and_path(&self) -> (&str, &str) {
        host_and_path(&self.0)
    }

    /// The host that is connected to.
    pub fn host(&self) -> &str {
        split(&self.0).0
    }

    /// `None` unless it is reached by SSH.
    pub fn ssh_login(&self) -> Option<SshLogin<'_>> {
        let (authority, path) = match self.0.split_once("://") {
            Some((scheme, rest)) if scheme.contains("ssh") => rest.split_once('/')?,
            Some(_) => return None,
            None => self.0.split_once(':')?,
        };
        let user = authority.split_once('@').map(|(user, _)| user);
        Some(SshLogin {
            user,
            port: authority.split_once(':').map(|(_, port)| port),
            path,
        })
    }

    /// Whether its host has the look of a name that only the user's SSH knows: `work`, or
    /// `github.com-work`.
    pub fn may_be_ssh_alias(&self) -> bool {
        let ending = self.host().rsplit_once('.').map(|(_, ending)| ending);
        self.ssh_login().is_some() && ending.is_none_or(|ending| ending.contains(['-', '_']))
    }

    /// Whether `other` is the same repository, by whichever protocol.
    pub fn is(&self, other: &str) -> bool {
        let ((host, path), (other_host, other_path)) = (self.host_and_path(), host_and_path(other));
        host.eq_ignore_ascii_case(other_host) && path.eq_ignore_ascii_case(other_path)
    }
}

fn split(url: &str) -> (&str, &str) {
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        // Argo CD takes `git@example.com/fleet` for an SSH address too.
        None if url.contains('@') => url.split_once([':', '/']).unwrap_or(("", url)),
        None => url.split_once(':').unwrap_or(("", url)),
    };
    let host = authority
        .rsplit('@')
        .next()
        .and_then(|host| host.split(':').next())
        .unwrap_or_default();
    (host, path)
}

fn host_and_path(url: &str) -> (&str, &str) {
    let (host, path) = split(url);
    // Some forges take SSH on port 443 under a name of its own.
    let host = ["ssh.", "altssh."]
        .iter()
        .find_map(|prefix| host.strip_prefix(prefix))
        .filter(|rest| rest.contains('.'))
        .unwrap_or(host);
    let path = path.trim_matches('/');
    (host, path.strip_suffix(".git").unwrap_or(path))
}

impl fmt::Display for RepoUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drops_credentials() {
        for (given, kept) in [
            (
                "https://ci:t0k@en@example.com/a/b.git",
                "https://example.com/a/b.git",
            ),
            (
                "https://t0ken@example.com:8443/a/b?private_token=x",
                "https://example.com:8443/a/b",
            ),
            (
                "https://ci:a/b@example.com/a/b.git",
                "https://example.com/a/b.git",
            ),
            (
                "ssh://git:pw@example.com/a/b.git",
                "ssh://git@example.com/a/b.git",
            ),
            ("git@example.com:a/b.git", "git@example.com:a/b.git"),
        ] {
            assert_eq!(RepoUrl::parse(given).unwrap().as_str(), kept);
        }
    }

    #[test]
    fn one_repository_has_many_spellings() {
        let url = RepoUrl::parse("https://example.com/a/b.git").unwrap();
        assert!(url.is("git@example.com:A/b") && url.is("ssh://git@example.com:22/a/b.git/"));
        assert!(url.is("git@example.com/a/b"));
        assert!(!url.is("https://example.com/a/bb") && !url.is("https://example.org/a/b"));
    }
}
