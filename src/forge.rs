//! Pull requests, through the user's own `gh` or `glab`.

use std::process::Command;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::git::Remote;
use crate::repo_url::RepoUrl;
use crate::{process, text};

/// Words in the host of a forge that neither program speaks to.
const OTHER_FORGES: [&str; 11] = [
    "bitbucket",
    "dev.azure.com",
    "visualstudio.com",
    "git-codecommit",
    "codeberg.org",
    "forgejo",
    "gitea",
    "gerrit",
    "googlesource.com",
    "source.developers.google.com",
    "sr.ht",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Forge {
    Github,
    Gitlab,
}

impl Forge {
    fn program(self) -> &'static str {
        match self {
            Self::Github => "gh",
            Self::Gitlab => "glab",
        }
    }
}

/// A repository on a forge.
#[derive(Clone, PartialEq, Eq)]
struct Project {
    scheme: String,
    /// With its port, if the web pages have one.
    host: String,
    path: String,
}

impl Project {
    /// `None` for a folder, and for a host that only this machine knows.
    fn at(url: &RepoUrl) -> Option<Self> {
        let (host, path) = url.host_and_path();
        let web = url
            .as_str()
            .split_once("://")
            .filter(|(scheme, _)| scheme.starts_with("http"));
        // An SSH port says nothing of the web's.
        let (scheme, with_port) = web.map_or(("https", host), |(scheme, rest)| {
            (scheme, rest.split('/').next().unwrap_or(host))
        });
        let project = Self {
            scheme: scheme.to_owned(),
            host: with_port.to_owned(),
            path: path.to_owned(),
        };
        host.contains('.').then_some(project)
    }

    fn page(&self) -> String {
        format!("{}://{}/{}", self.scheme, self.host, self.path)
    }

    fn owner(&self) -> &str {
        self.path.split('/').next().unwrap_or_default()
    }
}

/// Whether a request can lead from the one repository to the other.
pub fn is_same_forge(one: &RepoUrl, other: &RepoUrl) -> bool {
    let (one, other) = (one.host_and_path().0, other.host_and_path().0);
    let is_within = |inner: &str, outer: &str| inner.ends_with(&format!(".{outer}"));
    one.eq_ignore_ascii_case(other) || is_within(one, other) || is_within(other, one)
}

/// A request to merge a branch that was pushed.
pub struct PullRequest<'a> {
    /// The forges that the host may be.
    forges: Vec<Forge>,
    base: Option<Project>,
    /// Where the branch is, if that is a fork of `base`.
    fork: Option<Project>,
    target: &'a str,
    branch: &'a str,
}

impl<'a> PullRequest<'a> {
    /// It leads from `pushed` into `upstream`. `named` is the forge that the settings give.
    pub fn new(
        named: Option<Forge>,
        pushed: &Remote,
        upstream: &Remote,
        target: &'a str,
        branch: &'a str,
    ) -> Self {
        let head = pushed.push_url.as_ref().or(pushed.url.as_ref());
        // A remote may fetch from a mirror, where no request can be opened.
        let base = upstream
            .url
            .as_ref()
            .filter(|base| head.is_none_or(|head| is_same_forge(base, head)))
            .or(head);
        let host = base
            .map(|url| url.host_and_path().0.to_lowercase())
            .unwrap_or_default();
        let forges = match named {
            Some(forge) => vec![forge],
            None if host.contains("github") => vec![Forge::Github],
            None if host.contains("gitlab") => vec![Forge::Gitlab],
            None if OTHER_FORGES
                .iter()
                .any(|word| text::contains_whole(&host, word)) =>
            {
                Vec::new()
            }
            None => vec![Forge::Github, Forge::Gitlab],
        };
        let base = base.and_then(Project::at);
        let fork = base.as_ref().zip(head).and_then(|(base, head)| {
            let path = head.host_and_path().1;
            (!path.eq_ignore_ascii_case(&base.path)).then(|| Project {
                path: path.to_owned(),
                ..base.clone()
            })
        });
        Self {
            forges,
            base,
            fork,
            target,
            branch,
        }
    }

    /// The page on which a person opens it.
    pub fn page(&self) -> Option<String> {
        const IN_URL: &AsciiSet = &NON_ALPHANUMERIC
            .remove(b'/')
            .remove(b'-')
            .remove(b'.')
            .remove(b'_');
        let [target, branch] =
            [self.target, self.branch].map(|name| utf8_percent_encode(name, IN_URL));
        let base = self.base.as_ref()?;
        match self.forges[..] {
            [Forge::Github] => {
                let fork = self
                    .fork
                    .as_ref()
                    .map(|fork| format!("{}:", fork.path.replace('/', ":")));
                Some(format!(
                    "{}/compare/{target}...{}{branch}?expand=1",
                    base.page(),
                    fork.unwrap_or_default()
                ))
            }
            [Forge::Gitlab] => Some(format!(
                "{}/-/merge_requests/new?merge_request%5Bsource_branch%5D={branch}&merge_request%5Btarget_branch%5D={target}",
                self.fork.as_ref().unwrap_or(base).page()
            )),
            _ => None,
        }
    }

    /// The forge's own program or, where the host does not tell the forge, whichever is installed.
    /// The error says why the user has to open the request, and where.
    pub fn client(&'a self) -> Result<Client<'a>, String> {
        if let Some(forge) = self
            .forges
            .iter()
            .find(|forge| process::is_installed(forge.program()))
        {
            return Ok(Client {
                forge: *forge,
                request: self,
            });
        }
        let why = match (&self.base, self.forges.is_empty()) {
            (Some(base), true) => format!("{} is neither GitHub nor GitLab", base.host),
            _ => "there is no gh or glab for this remote on PATH".to_owned(),
        };
        let place = match self.page() {
            Some(page) => format!("at {page}"),
            None => format!("from {} into {}", self.branch, self.target),
        };
        Err(format!("{why}; open the request yourself, {place}"))
    }
}

pub struct Client<'a> {
    forge: Forge,
    request: &'a PullRequest<'a>,
}

impl Client<'_> {
    /// Every value is joined to its flag, so that none can be taken for one.
    fn run(&self, words: &[&str], flags: &[(&str, &str)], input: Option<&str>) -> Result<String> {
        let mut command = Command::new(self.forge.program());
        command
            .args(words)
            .args(flags.iter().map(|(flag, value)| format!("{flag}={value}")));
        process::run(&mut command, input)?.map_err(|said| {
            let message = format!("`{} {}` failed", self.forge.program(), words.join(" "));
            Error::system("pull-request-failed", message)
                .output(said)
                .hint("the branch is pushed; run this command again to open the request")
        })
    }

    fn run_in_base(
        &self,
        words: &[&str],
        flags: &[(&str, &str)],
        input: Option<&str>,
    ) -> Result<String> {
        // gh documents HOST/OWNER/REPO. To glab, that would be a path of groups.
        let base = self.request.base.as_ref().map(|base| match self.forge {
            Forge::Github => format!("{}/{}", base.host, base.path),
            Forge::Gitlab => base.page(),
        });
        let base = base.as_deref().map(|base| ("--repo", base));
        self.run(words, &[flags, base.as_slice()].concat(), input)
    }

    /// The URL of the open request. Both programs also list requests from anyone's branch of that
    /// name.
    pub fn existing(&self) -> Result<Option<String>> {
        let PullRequest {
            fork,
            target,
            branch,
            ..
        } = self.request;
        let parse =
            |printed: String| serde_json::from_str::<Vec<Value>>(&printed).unwrap_or_default();
        let url = match self.forge {
            Forge::Github => {
                let fields = "url,isCrossRepository,headRepositoryOwner";
                let flags = [
                    ("--head", *branch),
                    ("--base", target),
                    ("--state", "open"),
                    ("--json", fields),
                ];
                let is_ours =
                    |open: &Value| match (fork, open["headRepositoryOwner"]["login"].as_str()) {
                        (None, _) => open["isCrossRepository"] != true,
                        (Some(fork), owner) => {
                            owner.is_some_and(|owner| owner.eq_ignore_ascii_case(fork.owner()))
                        }
                    };
                let listed = parse(self.run_in_base(&["pr", "list"], &flags, None)?);
                listed
                    .into_iter()
                    .find(is_ours)
                    .map(|mut open| open["url"].take())
            }
            Forge::Gitlab => {
                let flags = [
                    ("--source-branch", *branch),
                    ("--target-branch", target),
                    ("--output", "json"),
                ];
                let listed = parse(self.run_in_base(&["mr", "list"], &flags, None)?);
                let fork_id = match fork {
                    Some(fork) if !listed.is_empty() => Some(self.gitlab_id(fork)?),
                    _ => None,
                };
                let is_ours = |open: &Value| {
                    open["source_project_id"]
                        == *fork_id.as_ref().unwrap_or(&open["target_project_id"])
                };
                listed
                    .into_iter()
                    .find(is_ours)
                    .map(|mut open| open["web_url"].take())
            }
        };
        Ok(url.as_ref().and_then(Value::as_str).map(str::to_owned))
    }

    fn gitlab_id(&self, project: &Project) -> Result<Value> {
        let printed = self.run(
            &["repo", "view", &project.page()],
            &[("--output", "json")],
            None,
        )?;
        Ok(serde_json::from_str::<Value>(&printed).unwrap_or_default()["id"].clone())
    }

    pub fn open(&self, title: &str, body: &str) -> Result<String> {
        let PullRequest {
            base,
            fork,
            target,
            branch,
            ..
        } = self.request;
        let printed = match self.forge {
            Forge::Github => {
                let head = fork.as_ref().map_or((*branch).to_owned(), |fork| {
                    format!("{}:{branch}", fork.owner())
                });
                let flags = [
                    ("--head", &*head),
                    ("--base", target),
                    ("--title", title),
                    ("--body-file", "-"),
                ];
                self.run_in_base(&["pr", "create"], &flags, Some(body))?
            }
            Forge::Gitlab => {
                let mut flags = vec![
                    ("--source-branch", *branch),
                    ("--target-branch", target),
                    ("--title", title),
                    ("--description", body),
                    ("--yes", "true"),
                ];
                // Without it, glab takes the source project from the remotes, `upstream` first.
                let head = fork.as_ref().or(base.as_ref()).map(Project::page);
                flags.extend(head.as_deref().map(|head| ("--head", head)));
                self.run_in_base(&["mr", "create"], &flags, None)?
            }
        };
        Ok(printed
            .split_whitespace()
            .rfind(|word| word.starts_with("http"))
            .unwrap_or(printed.trim())
            .to_owned())
    }
}
