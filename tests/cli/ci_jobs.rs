//! `release/incubate-ci`, with the variables that each forge sets, against stand-ins for `gh` and `curl`.

use crate::support::shapes::Shape;
use crate::support::{Dir, Run};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
const GITHUB: &str = "GITHUB_STEP_SUMMARY=../summary GITHUB_REPOSITORY=o/fleet INCUBATE_COMMENT=true INCUBATE_REQUEST=7";
const GITLAB: &str =
    "INCUBATE_TOKEN=hush CI_API_V4_URL=api CI_MERGE_REQUEST_PROJECT_ID=3 CI_MERGE_REQUEST_IID=7";
/// Each job with its variables, and the one that only a request has.
const JOBS: [(&str, &str, &str); 2] = [
    ("github", GITHUB, "GITHUB_BASE_REF=main"),
    ("gitlab", GITLAB, "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main"),
];

/// A job's clone, whose last commit breaks a path. The stand-ins record what they are asked to write, and
/// exit with `status`. A search for the job's earlier comments gives `$OWN_COMMENTS`.
fn checkout(status: u8) -> Dir {
    let clone = Shape::PlainFolders
        .fleet()
        .cloned("clone", "")
        .with_programs(&["bash"]);
    clone.git("switch --quiet --detach");
    clone
        .edit(
            "clusters/north-1/dns.yaml",
            "manifests/dns",
            "manifests/dsn",
        )
        .commit();
    for program in ["gh", "curl"] {
        clone.root().script(
            &format!("bin/{program}"),
            &format!(
                "case $* in *--jq*) printf \"$OWN_COMMENTS\"; exit;; esac; {{ echo \"$*\"; cat; }} >> ../calls; exit {status}"
            ),
        );
    }
    // `--deep` needs one of the two programs, and this fleet has nothing for it to build.
    clone.root().script("bin/kustomize", "exit 1");
    clone
}

fn job(clone: &Dir, variables: &str, name: &str) -> Run {
    clone.sh(&format!(
        "{variables} bash '{PROJECT}/release/incubate-ci' {name}"
    ))
}

#[test]
fn the_diff_is_posted_and_the_check_decides_even_if_the_post_fails() {
    for ((name, variables, request), status) in
        JOBS.into_iter().flat_map(|job| [(job, 0), (job, 1)])
    {
        let clone = checkout(status);
        let run = job(&clone, &format!("{variables} {request}"), name).exits(1);
        assert!(run.to_string().contains("path-missing"), "{run}");
        assert_eq!(run.stderr.contains("could not be posted"), status == 1);
        let calls = clone.root().read("calls");
        assert!(
            calls.contains("manifests/dsn") && !calls.contains("hush"),
            "{calls}"
        );
    }
}

#[test]
fn only_the_jobs_own_comment_is_overwritten() {
    for (own, call) in [
        ("", "issues/7/comments --method POST"),
        ("'11\\n12\\n'", "issues/comments/12 --method PATCH"),
    ] {
        let clone = checkout(0);
        let variables = format!("{GITHUB} GITHUB_BASE_REF=main OWN_COMMENTS={own}");
        job(&clone, &variables, "github").exits(1);
        let expected =
            format!("api repos/o/fleet/{call} --field body=@- --silent\n<!-- incubate -->\n");
        let calls = clone.root().read("calls");
        assert!(calls.starts_with(&expected), "{calls}");
    }
}

#[test]
fn outside_a_request_the_whole_fleet_is_checked() {
    for (name, variables, _) in JOBS {
        let clone = checkout(0);
        job(&clone, variables, name).exits(1);
        clone.git("switch --quiet main");
        job(&clone, variables, name).ok();
        assert!(!clone.root().path.join("calls").exists());
    }
}

#[test]
fn a_check_that_fails_still_leaves_its_sarif() {
    let clone = checkout(0);
    job(
        &clone,
        &format!("{GITHUB} INCUBATE_SARIF=out.sarif"),
        "github",
    )
    .exits(1);
    let sarif: serde_json::Value = serde_json::from_str(&clone.read("out.sarif")).unwrap();
    assert_eq!(sarif["runs"][0]["results"][0]["ruleId"], "path-missing");
}

#[test]
fn it_goes_online_only_when_asked() {
    for (asked, count) in [
        ("", 0),
        ("INCUBATE_ONLINE=false", 0),
        ("INCUBATE_ONLINE=true", 2),
    ] {
        let clone = checkout(0);
        std::fs::remove_file(clone.root().path.join("bin/incubate")).unwrap();
        clone
            .root()
            .script("bin/incubate", "echo \"$*\" >> ../runs");
        job(
            &clone,
            &format!("{GITHUB} GITHUB_BASE_REF=main {asked}"),
            "github",
        )
        .ok();
        assert_eq!(clone.root().read("runs").matches("--online").count(), count);
    }
}

#[test]
fn the_action_installs_the_release_of_its_own_version_and_no_damaged_one() {
    let root = Dir::sandbox().with_programs(&[
        "bash",
        "sed",
        "uname",
        "mkdir",
        "sha256sum",
        "tar",
        "gzip",
    ]);
    root.write("release/incubate", "the binary\n");
    let variables = format!(
        "GITHUB_ACTION_PATH='{PROJECT}' RUNNER_TEMP=$PWD GITHUB_PATH=$PWD/path INCUBATE_SOURCE=o/incubate"
    );
    for (damage, code) in [("echo >> $archive", 1), (":", 0)] {
        let download = "echo $3 > ../tag; archive=${7%\\*}; tar -czf $archive -C .. release; sha256sum $archive > $archive.sha256";
        root.script("bin/gh", &format!("{download}; {damage}"));
        job(&root, &variables, "install").exits(code);
        assert_eq!(root.path.join("path").exists(), code == 0);
    }
    assert_eq!(
        root.read("tag").trim(),
        concat!("v", env!("CARGO_PKG_VERSION"))
    );
    assert_eq!(
        root.join(root.read("path").trim()).read("incubate"),
        "the binary\n"
    );
}
