//! The tutorial, typed word for word in front of a real Argo CD.

use regex::Regex;

use super::lab::Lab;
use crate::manual::assert_shown;
use crate::support::{Dir, URL};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/tutorial.md");

/// A block of `sh` only has to succeed. In one of `console`, what follows the command is its output.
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
    for block in blocks.captures_iter(&page) {
        let Some(console) = block[2].strip_prefix("$ ") else {
            lab.sh(&block[2].replace(URL, &url));
            continue;
        };
        let (command, shown) = console.split_once('\n').unwrap();
        let printed = lab.sh(&format!("{command} 2>&1"));
        assert_shown(shown, &printed.replace(&url, URL));
    }
    assert_eq!(lab.application_names(), [""; 0]);
    assert!(lab.in_target("--namespace hello configmap hello").is_null());
}
