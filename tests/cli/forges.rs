//! `--pr`, against stand-ins for `gh`, `glab` and `ssh`.

use crate::publish::{ADD, BRANCH, change, remote_and_clone};
use crate::support::{Dir, URL, fleets, snapshot};

/// A clone whose `origin` is at `host` by name, and is the local remote by `insteadOf`.
fn clone_at(host: &str) -> Dir {
    let (remote, clone) = remote_and_clone();
    let url = format!("https://{host}/platform/fleet.git");
    clone.git(&format!("remote set-url origin {url}"));
    clone.git(&format!("config url.{}.insteadOf {url}", remote.url()));
    clone
}

/// Records its arguments and input. It lists a request once one was created, and fails while `down`
/// exists.
fn stand_in(clone: &Dir, program: &str, url_key: &str) {
    let root = clone.root();
    let script = format!(
        r#"cd '{}'; [ ! -e down ] || {{ echo 'HTTP 502' >&2; exit 1; }}
        {{ echo '$ {program}'; printf '<%s>\n' "$@"; cat; }} >> calls
        url=https://forge.example.com/requests/7
        if [ $2 = create ]; then : > created; echo $url
        elif [ -e created ]; then echo '[{{"{url_key}": "'$url'"}}]'
        else echo '[]'; fi"#,
        root.path.display()
    );
    root.script(&format!("bin/{program}"), &script);
}

#[test]
fn one_request_is_opened_however_often_it_runs() {
    for (host, program, url_key) in [
        ("github.example.com", "gh", "url"),
        ("gitlab.example.com", "glab", "web_url"),
    ] {
        let clone = clone_at(host);
        let line = format!("{ADD} --pr --message '--draft @everyone $(true)'");
        stand_in(&clone, program, url_key);
        let root = clone.root();
        root.write("down", "");
        clone
            .run(&line)
            .exits(3)
            .says("HTTP 502")
            .says("the branch is pushed");
        std::fs::remove_file(root.path.join("down")).unwrap();
        for _ in 0..2 {
            assert_eq!(
                change(&clone, &line, 0)["pullRequest"],
                "https://forge.example.com/requests/7"
            );
        }
        assert_eq!(root.read("calls").matches("<create>").count(), 1);
        snapshot(&format!("request_{program}"), root.read("calls"));
    }
}

#[test]
fn without_a_client_the_compare_url_is_printed() {
    clone_at("github.example.com")
        .run(&format!("{ADD} --pr"))
        .ok()
        .says(&format!(
            "https://github.example.com/platform/fleet/compare/develop...{BRANCH}?expand=1"
        ));
}

/// A clone with `settings`, which are arguments of `git config`. Each URL in them really leads to a
/// local remote.
fn clone_with(settings: &[&str]) -> Dir {
    let remote = fleets::team().cloned("remote", "--bare");
    let clone = remote.cloned("clone", "");
    for setting in settings {
        clone.git(&format!("config {setting}"));
        clone.git(&format!(
            "config --add url.{}.insteadOf {}",
            remote.url(),
            setting.rsplit(' ').next().unwrap()
        ));
    }
    let aliases = r#"case $3 in work|github.com-work) echo hostname ssh.github.com; echo port 443;; *) echo hostname $3;; esac"#;
    clone.root().script("bin/ssh", aliases);
    clone
}

/// The arguments that `program` got, in a run that opened a request.
fn calls(clone: &Dir, program: &str) -> String {
    stand_in(clone, program, "url");
    clone
        .run(&format!("{ADD} --pr"))
        .ok()
        .says("The request is open");
    clone.root().read("calls")
}

#[test]
fn the_request_goes_to_the_repository_that_the_remote_stands_for() {
    for (settings, repository) in [
        (
            &["remote.origin.url git@github.com-work:acme/fleet.git"][..],
            "github.com/acme/fleet",
        ),
        (
            &["remote.origin.url ssh://git@github.example.com:2222/acme/fleet"],
            "github.example.com/acme/fleet",
        ),
        (
            &["remote.origin.url https://github.example.com:8443/acme/fleet"],
            "github.example.com:8443/acme/fleet",
        ),
        (
            &[
                "remote.origin.url https://github.com/acme/fleet",
                "--add remote.origin.url https://gitlab.com/acme/backup",
            ],
            "github.com/acme/fleet",
        ),
        (
            &[
                "remote.origin.url https://mirror.example.com/fleet",
                "remote.origin.pushurl git@github.com:acme/fleet",
            ],
            "github.com/acme/fleet",
        ),
    ] {
        let calls = calls(&clone_with(settings), "gh");
        assert!(
            calls.contains(&format!("<create>\n<--head={BRANCH}>")),
            "{calls}"
        );
        assert_eq!(
            calls.matches(&format!("<--repo={repository}>")).count(),
            2,
            "{calls}"
        );
    }
}

#[test]
fn from_a_fork_it_goes_to_the_repository_that_argo_cd_reads() {
    let (fork, upstream) = (
        "https://git.example.com/me/fleet.git",
        format!("remote.upstream.url {URL}"),
    );
    let as_origin = [&*format!("remote.origin.url {fork}"), &upstream].map(str::to_owned);
    let as_push_url = [
        format!("remote.origin.url {URL}"),
        format!("remote.origin.pushurl {fork}"),
    ];
    for (settings, merged) in [(as_origin, "upstream"), (as_push_url, "origin")] {
        let settings = settings.each_ref().map(String::as_str);
        let gh = calls(&clone_with(&settings), "gh");
        assert!(
            gh.contains(&format!("<--head=me:{BRANCH}>"))
                && gh.contains("<--repo=git.example.com/platform/fleet>"),
            "{gh}"
        );
        assert!(gh.contains(&format!("git show {merged}/develop:")), "{gh}");
        let glab = calls(&clone_with(&settings), "glab");
        assert!(
            glab.ends_with(
                "<--head=https://git.example.com/me/fleet>\n<--repo=https://git.example.com/platform/fleet>\n"
            ),
            "{glab}"
        );
    }
}

#[test]
fn a_strangers_request_on_a_branch_of_that_name_is_not_ours() {
    let listed = r#"[{"url": "theirs", "web_url": "theirs", "isCrossRepository": true, "source_project_id": 2, "target_project_id": 1}]"#;
    for program in ["gh", "glab"] {
        let clone = clone_at("git.example.com");
        let script = format!(
            "if [ $2 = list ]; then echo '{listed}'; else echo https://git.example.com/ours; fi"
        );
        clone.root().script(&format!("bin/{program}"), &script);
        assert_eq!(
            change(&clone, &format!("{ADD} --pr"), 0)["pullRequest"],
            "https://git.example.com/ours"
        );
    }
}

#[test]
fn on_another_forge_it_pushes_and_says_what_to_do() {
    let clone = clone_at("bitbucket.org");
    stand_in(&clone, "gh", "url");
    let run = clone.run(&format!("{ADD} --pr")).ok().says("Pushed it");
    run.says(&format!(
        "bitbucket.org is neither GitHub nor GitLab; open the request yourself, from {BRANCH} into develop"
    ));
    assert!(!clone.root().path.join("calls").exists());
}

#[test]
fn an_ssh_alias_never_becomes_the_repo_url() {
    let root = Dir::sandbox();
    root.run("init fleet").ok();
    let fleet = root.join("fleet");
    fleet.git("remote add origin work:acme/fleet.git");
    let add = "add --env prd --cluster a --dry-run";
    fleet.run(add).exits(2).says("missing --repo-url");
    root.script(
        "bin/ssh",
        "echo user git; echo hostname git.example.com; echo port 2222",
    );
    assert!(
        fleet
            .run(add)
            .ok()
            .stdout
            .contains("repoURL: ssh://git@git.example.com:2222/acme/fleet.git\n")
    );
}
