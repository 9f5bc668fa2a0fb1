//! Sees through a host alias of the user's SSH configuration, which means nothing to Argo CD or a
//! forge.

use std::net::IpAddr;
use std::process::Command;

use crate::process;
use crate::repo_url::RepoUrl;

const DEFAULT_PORT: &str = "22";
/// No alias, whatever route the user's SSH takes to them.
const PUBLIC_HOSTS: [&str; 3] = ["github.com", "gitlab.com", "bitbucket.org"];

/// `url` with the host that `ssh` would really go to.
pub(super) fn resolve(url: RepoUrl) -> RepoUrl {
    if PUBLIC_HOSTS.contains(&url.host()) {
        return url;
    }
    let Some(login) = url.ssh_login() else {
        return url;
    };
    let Ok(Ok(settings)) = process::run(Command::new("ssh").args(["-G", "--", url.host()]), None)
    else {
        return url;
    };
    let setting = |name: &str| {
        settings
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(' '))
    };
    let Some(host) = setting("hostname") else {
        return url;
    };
    // A real name may be pinned to an address, and is still the better one.
    let is_pinned = url.host().contains('.') && host.parse::<IpAddr>().is_ok();
    if is_pinned || host.eq_ignore_ascii_case(url.host()) {
        return url;
    }
    let user = login.user.or(setting("user")).unwrap_or("git");
    let resolved = match login.port.or(setting("port")).unwrap_or(DEFAULT_PORT) {
        DEFAULT_PORT => format!("{user}@{host}:{}", login.path),
        port => format!(
            "ssh://{user}@{host}:{port}/{}",
            login.path.trim_start_matches('/')
        ),
    };
    RepoUrl::parse(&resolved).unwrap_or(url)
}
