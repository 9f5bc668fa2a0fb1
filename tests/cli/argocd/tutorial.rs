//! The tutorial, typed word for word in front of a real Argo CD.

use regex::{Captures, Regex};

use super::lab::Lab;
use crate::support::{Dir, URL};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/tutorial.md");

/// A block of `sh` only has to succeed. In one of `console`, what follows the command is its output,
/// which `INSTA_UPDATE=always` rewrites.
#[test]
#[ignore = "needs Argo CD: follows the tutorial"]
fn its_commands_work_and_print_what_it_shows() {
    let root = Dir::sandbox();
    root.git("init --quiet --bare fleet.git");
    std::fs::create_dir(root.path.join("fleet")).unwrap();
    let url = root.join("fleet.git").url();
    let mut lab = Lab::start(&root.join("fleet"), "argocd-dev", "edge-1");

    let page = std::fs::read_to_string(PAGE).unwrap();
    let blocks = Regex::new(r"(?s)```(sh|console)\n(.*?)```").unwrap();
    let commit = Regex::new(r"Committed [0-9a-f]{7}").unwrap();
    let typed = blocks.replace_all(&page, |block: &Captures<'_>| {
        let Some(console) = block[2].strip_prefix("$ ") else {
            lab.sh(&block[2].replace(URL, &url));
            return block[0].to_owned();
        };
        let command = console.lines().next().unwrap();
        // On a terminal, the branch's name is not printed by itself.
        let output = if command.contains(" add ") || command.contains(" remove ") {
            "2>&1 >/dev/null"
        } else {
            "2>&1"
        };
        let printed = lab.sh(&format!("{command} {output}")).replace(&url, URL);
        format!(
            "```console\n$ {command}\n{}```",
            commit.replace_all(&printed, "Committed 3f2a9c1")
        )
    });
    assert_eq!(lab.application_names(), [""; 0]);
    assert!(lab.in_target("--namespace hello configmap hello").is_null());

    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(PAGE, &*typed).unwrap();
    } else {
        assert_eq!(page, typed);
    }
}
