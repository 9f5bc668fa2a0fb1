//! Pull requests, through the user's own `gh` or `glab`.

use std::process::Command;

use crate::error::{Error, Result};
use crate::git::Remote;
use crate::process;
use crate::settings::{Forge, Settings};

impl Forge {
    fn program(self) -> &'static str {
        match self {
            Self::Github => "gh",
            Self::Gitlab => "glab",
        }
    }
}

/// The host and path of the remote's web page, unless the remote is a folder or an alias of SSH's configuration.
fn web_page(remote: &Remote) -> Option<String> {
    let url = remote.url.as_ref()?;
    let (host, path) = url.host_and_path();
    let with_port = url.as_str().strip_prefix("https://").and_then(|rest| rest.split('/').next());
    host.contains('.').then(|| format!("https://{}/{path}", with_port.unwrap_or(host)))
}

fn of(settings: &Settings, remote: &Remote) -> Option<Forge> {
    let host = remote.url.as_ref().map(|url| url.host_and_path().0).unwrap_or_default();
    let by_host = [("github", Forge::Github), ("gitlab", Forge::Gitlab)]
        .into_iter()
        .find(|(word, _)| host.contains(word));
    settings.forge.or(by_host.map(|(_, forge)| forge))
}

/// The page on which a person opens the request.
pub fn compare_url(settings: &Settings, remote: &Remote, target: &str, branch: &str) -> Option<String> {
    const IN_URL: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_');
    let [target, branch] = [target, branch].map(|name| percent_encoding::utf8_percent_encode(name, IN_URL));
    let page = web_page(remote)?;
    Some(match of(settings, remote)? {
        Forge::Github => format!("{page}/compare/{target}...{branch}?expand=1"),
        Forge::Gitlab => format!(
            "{page}/-/merge_requests/new?merge_request%5Bsource_branch%5D={branch}&merge_request%5Btarget_branch%5D={target}"
        ),
    })
}

pub struct Client<'a> {
    forge: Forge,
    remote: &'a Remote,
}

impl<'a> Client<'a> {
    /// The forge's own program. Where the host does not tell which forge it is, whichever is installed.
    pub fn find(settings: &Settings, remote: &'a Remote) -> Option<Self> {
        let candidates = of(settings, remote).map_or(vec![Forge::Github, Forge::Gitlab], |forge| vec![forge]);
        candidates
            .into_iter()
            .find(|forge| process::is_installed(forge.program()))
            .map(|forge| Self { forge, remote })
    }

    /// Every value is joined to its flag, so that none can be taken for one.
    fn run(&self, verb: [&str; 2], flags: &[(&str, &str)], input: Option<&str>) -> Result<String> {
        let mut command = Command::new(self.forge.program());
        let repository = web_page(self.remote);
        // gh documents HOST/OWNER/REPO. To glab, that would be a path of groups.
        let scheme = if self.forge == Forge::Github { "https://" } else { "" };
        let repository = repository.as_deref().map(|url| ("--repo", url.strip_prefix(scheme).unwrap_or(url)));
        let flags = flags.iter().copied().chain(repository);
        command.args(verb).args(flags.map(|(flag, value)| format!("{flag}={value}")));
        process::run(&mut command, input)?.map_err(|said| {
            Error::system(
                "pull-request-failed",
                format!("`{} {}` failed: {said}", self.forge.program(), verb.join(" ")),
            )
            .hint("the branch is pushed; run this command again to open the request")
        })
    }

    /// The URL of the open request from `branch`.
    pub fn existing(&self, target: &str, branch: &str) -> Result<Option<String>> {
        let listed = match self.forge {
            Forge::Github => self.run(
                ["pr", "list"],
                &[("--head", branch), ("--base", target), ("--state", "open"), ("--json", "url")],
                None,
            )?,
            Forge::Gitlab => self.run(
                ["mr", "list"],
                &[("--source-branch", branch), ("--target-branch", target), ("--output", "json")],
                None,
            )?,
        };
        let requests: serde_json::Value = serde_json::from_str(&listed).unwrap_or_default();
        Ok(["url", "web_url"].iter().find_map(|key| requests[0][key].as_str()).map(str::to_owned))
    }

    pub fn open(&self, target: &str, branch: &str, title: &str, body: &str) -> Result<String> {
        let printed = match self.forge {
            Forge::Github => self.run(
                ["pr", "create"],
                &[("--head", branch), ("--base", target), ("--title", title), ("--body-file", "-")],
                Some(body),
            )?,
            Forge::Gitlab => {
                let flags = [
                    ("--source-branch", branch),
                    ("--target-branch", target),
                    ("--title", title),
                    ("--description", body),
                    ("--yes", "true"),
                ];
                self.run(["mr", "create"], &flags, None)?
            }
        };
        Ok(printed
            .split_whitespace()
            .rfind(|word| word.starts_with("http"))
            .unwrap_or(printed.trim())
            .to_owned())
    }
}
