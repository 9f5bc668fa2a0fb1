//! `.gitattributes` holds as it does for `git commit`, and `check` reads the work tree as git does.

use crate::support::fleets::{self, NORTH, NORTH_PARENT, NORTH_VALUES};
use crate::support::{Dir, each};

const ADD: &str = "add --env prd --cluster east-1 --like k8s-north-prd-eu1";
const BRANCH: &str = "onboard/prd/east-1";
const COPY: &str = "overrides/east-1/certs/values.yaml";

/// A filter that stands in for git-crypt: what it stores is in upper case.
fn with_filter(fleet: Dir) -> Dir {
    fleet.git("config filter.shout.clean 'tr a-z A-Z'");
    fleet.git("config filter.shout.smudge 'tr A-Z a-z'");
    fleet.with_programs(&["tr"])
}

#[test]
fn a_clean_filter_runs_or_nothing_is_committed() {
    let fleet = fleets::team();
    fleet
        .write("overrides/.gitattributes", "east-1/certs/* filter=shout\n")
        .commit();
    fleet.run(ADD).exits(3).says("gives it the filter shout");
    fleet.git("config filter.shout.clean 'echo no key >&2; exit 1'");
    fleet.run(ADD).exits(3).says("no key");
    assert_eq!(fleet.git("branch --list onboard/*"), "");

    let fleet = with_filter(fleet);
    fleet.run(ADD).ok();
    assert_eq!(fleet.show(BRANCH, COPY), "REPLICAS: 1\n");
}

#[test]
fn the_attributes_are_those_of_the_envs_branch() {
    let fleet = with_filter(fleets::team());
    fleet
        .write(".gitattributes", format!("{COPY} filter=shout\n"))
        .commit()
        .switch("develop");
    let run = fleet.run(ADD);
    // An older git cannot be told which attributes to use.
    if run.code == 0 {
        assert_eq!(fleet.show(BRANCH, COPY), "REPLICAS: 1\n");
    } else {
        run.exits(3).says("git 2.41 or later");
    }
}

#[test]
fn a_file_that_a_filter_has_encoded_is_not_copied() {
    let fleet = with_filter(fleets::team());
    fleet
        .write(".gitattributes", "keys.yaml filter=shout\n")
        .write(&format!("overrides/{NORTH}/dns/keys.yaml"), "a: b\n");
    fleet
        .commit()
        .run(&format!("{ADD} --verbose"))
        .ok()
        .says("is stored through the git filter shout, so it was not copied");
    assert_eq!(fleet.changed(BRANCH).len(), 6);
}

#[test]
fn line_endings_are_those_that_git_would_store() {
    let fleet = fleets::team();
    fleet.write(&format!("overrides/{NORTH}/certs/values.yaml"), "a: 1\r\n");
    fleet
        .write(NORTH_VALUES, fleet.read(NORTH_VALUES).replace('\n', "\r\n"))
        .commit();
    fleet
        .write(".gitattributes", "* text=auto\n")
        .commit()
        .run(ADD)
        .ok();
    assert_eq!(fleet.show(BRANCH, COPY), "a: 1\n");
    // A file that was committed with CRLF keeps it.
    fleet.merged(&format!("app remove dns --env prd --cluster {NORTH} --yes"));
    assert_eq!(
        fleet.git(&format!("diff --numstat HEAD^ -- {NORTH_VALUES}")),
        format!("0\t5\t{NORTH_VALUES}")
    );
}

/// Commits `path` as a pointer of Git LFS, and returns where the clone would keep its content.
fn put_in_lfs(fleet: &Dir, path: &str) -> String {
    let id = "5a".repeat(32);
    fleet
        .write(
            path,
            format!("version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize 1\n"),
        )
        .commit();
    format!(".git/lfs/objects/5a/5a/{id}")
}

#[test]
fn a_file_in_lfs_is_renamed_if_it_was_fetched_and_listed_if_not() {
    let fleet = fleets::team();
    let content = put_in_lfs(&fleet, &format!("overrides/{NORTH}/certs/values.yaml"));
    fleet
        .run(&format!("{ADD} --dry-run"))
        .ok()
        .says("has not been fetched from Git LFS");
    fleet
        .write(&content, format!("owner: {NORTH}\n"))
        .run(ADD)
        .ok();
    assert_eq!(fleet.show(BRANCH, COPY), "owner: east-1\n");
}

#[test]
#[ignore = "needs Helm"]
fn helm_gets_the_content_of_a_file_in_lfs_and_never_its_pointer() {
    let fleet = fleets::team().with_helm();
    let template = fleet.read(fleets::TEAM_TEMPLATE);
    let content = put_in_lfs(&fleet, fleets::TEAM_TEMPLATE);
    let is_rendered = || fleet.json(0, &format!("{ADD} --dry-run"))["rendered"].clone();
    assert_eq!(is_rendered(), false);
    fleet.write(&content, template);
    assert_eq!(is_rendered(), true);
}

#[test]
fn check_skips_what_git_ignores() {
    let fleet = fleets::team();
    fleet
        .write("values/prd/incubator-infra-scratch-values.yaml", "a: [")
        .run("check")
        .exits(1);
    fleet.write(".gitignore", "*scratch*\n").run("check").ok();
    // Argo CD will not have a folder that is only here.
    fleet.git("rm --quiet -r --cached charts/dns");
    let findings = &fleet
        .write(".git/info/exclude", "/charts/dns\n")
        .json(1, "check")["findings"];
    assert_eq!(each(findings, "rule"), ["path-missing"; 3]);
}

#[test]
fn a_submodule_that_is_not_checked_out_hides_its_paths() {
    let fleet = fleets::team();
    let commit = fleet.git("rev-parse HEAD");
    fleet.git("rm --quiet -r charts/dns");
    fleet.edit(NORTH_VALUES, "charts/dns", "charts/dns/chart");
    fleet.write(
        ".gitmodules",
        "[submodule \"dns\"]\npath = charts/dns\nurl = ../dns\n",
    );
    fleet.git(&format!(
        "update-index --add --cacheinfo 160000,{commit},charts/dns"
    ));
    std::fs::create_dir(fleet.path.join("charts/dns")).unwrap();
    fleet.run("check").ok();
}

#[test]
fn staged_reads_the_index_and_its_settings() {
    let fleet = fleets::team();
    fleet
        .edit(NORTH_PARENT, "project: default", "project: sre")
        .run("check --staged")
        .ok();
    fleet.git("add --all");
    fleet.git(&format!("restore --source HEAD {NORTH_PARENT}"));
    fleet.write(
        ".incubate/config.yaml",
        "version: 1\nrules: {incubator-project: off}\n",
    );
    let index = std::fs::read(fleet.path.join(".git/index")).unwrap();
    assert_eq!(
        each(&fleet.json(1, "check --staged")["findings"], "rule"),
        ["incubator-project"]
    );
    assert_eq!(std::fs::read(fleet.path.join(".git/index")).unwrap(), index);
    fleet.git("add .incubate");
    fleet.run("check --staged").ok();
}

#[test]
fn a_dry_run_deletes_a_file_in_lfs_by_its_pointer() {
    let fleet = fleets::team();
    let content = put_in_lfs(&fleet, &format!("overrides/{NORTH}/certs/values.yaml"));
    fleet.write(&content, "a: 1\n");
    fleet
        .sh(&format!(
            "incubate remove --env prd --cluster {NORTH} --dry-run | git apply --check"
        ))
        .ok();
}
