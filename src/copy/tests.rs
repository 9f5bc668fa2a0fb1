//! Renaming, the review list and copying, on fleets in memory.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Copier, FleetCache};
use crate::argo::Build;
use crate::files::File;
use crate::fleet::fixture::{self, URL};
use crate::plan::Plan;
use crate::request::Inputs;

/// Each cluster as `ENV/NAME`, with the text of its one override. The first is the sibling.
type Clusters<'a> = &'a [(&'a str, &'a str)];

#[derive(Default)]
struct Run<'a> {
    clusters: Clusters<'a>,
    /// Further files of the repository.
    files: &'a [(&'a str, &'a str)],
    new: &'a str,
    without: &'a [&'a str],
    replace: &'a [&'a str],
}

impl Run<'_> {
    fn plan(&self) -> Plan {
        let of_cluster = |(place, text): &(&str, &str)| {
            let name = crate::path::file_name(place);
            [
                (
                    format!("clusters/{place}.yaml"),
                    "apps:\n- name: dns\n- name: logs\n".to_owned(),
                ),
                (format!("config/{name}/dns/values.yaml"), text.to_string()),
            ]
        };
        let further = self
            .files
            .iter()
            .map(|(path, text)| (path.to_string(), text.to_string()));
        let fleet = fixture::fleet(
            "['config/{cluster}/{app}']",
            self.clusters.iter().flat_map(of_cluster).chain(further),
        );
        let (cache, id) = (
            FleetCache::new(&fleet, Build::Nothing),
            fixture::id(&fleet, self.new),
        );
        let inputs = Inputs::parse(
            &[],
            &self.replace.iter().map(ToString::to_string).collect_vec(),
            &[],
        )
        .unwrap();
        let without: BTreeSet<_> = self.without.iter().map(ToString::to_string).collect();

        let mut copier = Copier::new(
            &cache,
            fleet.branch(&id.env.branch).unwrap(),
            &id,
            &inputs,
            Default::default(),
        );
        let mut plan = Plan::default();
        let values = copier
            .copy(
                &mut plan,
                fixture::cluster(&fleet, self.clusters[0].0),
                &without,
            )
            .unwrap()
            .unwrap();
        // The review list covers the values file too, which a planner adds.
        plan.write(
            &values.document.path,
            Some(File::plain(&values.document.text)),
        )
        .unwrap();
        copier.review(&mut plan);
        plan.changes.pop();
        plan
    }

    /// The new cluster's override.
    fn text(&self) -> String {
        self.plan().changes[0]
            .file
            .as_ref()
            .and_then(File::text)
            .unwrap()
            .to_owned()
    }

    /// Each item as its rule and its token.
    fn review_list(&self) -> Vec<String> {
        self.plan()
            .review
            .iter()
            .map(|item| {
                format!(
                    "{} {}",
                    item.rule,
                    item.token.as_deref().unwrap_or(&item.place.path)
                )
            })
            .collect()
    }
}

#[test]
fn a_name_is_renamed_in_each_of_its_spellings_and_only_whole() {
    for (text, renamed) in [
        ("owner: north-1", "owner: east-2"),
        (
            "host: app.north-1.example.com # on north-1",
            "host: app.east-2.example.com # on east-2",
        ),
        (
            "variable: NORTH_1_TOKEN_FILE",
            "variable: EAST_2_TOKEN_FILE",
        ),
        ("bucket: logsnorth1", "bucket: logsnorth1"),
        ("peer: north-10", "peer: north-10"),
        ("replicas: 1", "replicas: 1"),
        (
            "file: config/north-1/dns/values.yaml",
            "file: config/east-2/dns/values.yaml",
        ),
    ] {
        let run = Run {
            clusters: &[("live/north-1", text)],
            new: "live/east-2",
            ..Run::default()
        };
        assert_eq!(run.text(), renamed);
    }
}

#[test]
fn a_part_of_the_name_follows_it_only_where_the_peers_show_that() {
    for (of_peer, renamed) in [
        ("team: south", "team: east"),
        ("team: north", "team: north"),
        ("other: 1", "team: north"),
    ] {
        let clusters = &[("live/north-1", "team: north"), ("live/south-1", of_peer)];
        assert_eq!(
            Run {
                clusters,
                new: "live/east-1",
                ..Run::default()
            }
            .text(),
            renamed,
            "{of_peer}"
        );
    }
}

#[test]
fn across_envs_the_env_its_branch_and_its_namespace_follow() {
    let here = |revision| format!("{{repoURL: {URL}, targetRevision: {revision}}}");
    let elsewhere = "{repoURL: https://example.com/other.git, targetRevision: main}";
    for (text, renamed) in [
        ("environment: live", "environment: test"),
        ("argocdNamespace: argocd", "argocdNamespace: argocd-test"),
        ("probe: live", "probe: live"),
        (&here("main"), &*here("next")),
        (&here("v1.2.0"), &here("v1.2.0")),
        (elsewhere, elsewhere),
    ] {
        let run = Run {
            clusters: &[("live/north-1", text)],
            new: "test/east-1",
            ..Run::default()
        };
        assert_eq!(run.text(), renamed);
    }
}

#[test]
fn the_review_list_has_what_is_particular_to_the_sibling() {
    let cases: [([&str; 3], &[&str]); 11] = [
        (
            ["ip: 192.0.2.1", "ip: 192.0.2.2", "ip: 192.0.2.3"],
            &["review-address 192.0.2.1"],
        ),
        (["ip: 192.0.2.1"; 3], &[]),
        (
            ["a: 192.0.2.1\nb: tcp://192.0.2.1:53", "", ""],
            &["review-address 192.0.2.1"],
        ),
        (["clientId: abc", "clientId: def", ""], &["review-id abc"]),
        (
            ["host: a.example.com", "host: b.example.com", ""],
            &["review-host a.example.com"],
        ),
        (["host: a.example.com", "host: a.example.com", ""], &[]),
        (
            ["colour: red", "colour: blue", "colour: green"],
            &["review-word red"],
        ),
        (["replicas: 1", "replicas: 2", "replicas: 3"], &[]),
        (["image: dns:1.0", "image: dns:2.0", "image: dns:3.0"], &[]),
        (["backup: south-1", "", ""], &["review-name south-1"]),
        (["password: hush"; 3], &["review-secret ***"]),
    ];
    for ([north, south, west], listed) in cases {
        let clusters = &[
            ("live/north-1", north),
            ("live/south-1", south),
            ("live/west-1", west),
        ];
        assert_eq!(
            Run {
                clusters,
                new: "live/east-1",
                ..Run::default()
            }
            .review_list(),
            listed,
            "{north}"
        );
    }
}

#[test]
fn a_replacement_changes_whole_values_and_takes_them_off_the_list() {
    let clusters = &[("live/north-1", "a: 192.0.2.1\nb: 192.0.2.10")];
    for (replace, text) in [
        ("192.0.2.1=192.0.2.9", "a: 192.0.2.9\nb: 192.0.2.10"),
        ("192.0.2.1=192.0.2.1", "a: 192.0.2.1\nb: 192.0.2.10"),
        ("192.0.2.1=no", "a: \"no\"\nb: 192.0.2.10"),
    ] {
        let run = Run {
            clusters,
            new: "live/east-1",
            replace: &[replace],
            ..Run::default()
        };
        assert_eq!(
            (run.text(), run.review_list()),
            (
                text.to_owned(),
                vec!["review-address 192.0.2.10".to_owned()]
            )
        );
    }
}

#[test]
fn the_files_of_running_apps_are_copied_and_secrets_are_not() {
    const DNS: &str = "config/east-1/dns/values.yaml";
    let base = || Run {
        clusters: &[("live/north-1", "a: 1")],
        new: "live/east-1",
        ..Run::default()
    };
    let logs = &[("config/north-1/logs/values.yaml", "a: 1")];
    let cases: [(Run<'_>, &[&str], &[&str]); 5] = [
        (
            Run {
                files: logs,
                ..base()
            },
            &[DNS, "config/east-1/logs/values.yaml"],
            &[],
        ),
        (
            Run {
                files: logs,
                without: &["logs"],
                ..base()
            },
            &[DNS],
            &[],
        ),
        (
            Run {
                files: &[("config/north-1/retired/values.yaml", "a: 1")],
                ..base()
            },
            &[DNS],
            &[],
        ),
        (
            Run {
                files: &[("config/north-1/logs/login.yaml", "kind: Secret")],
                ..base()
            },
            &[DNS],
            &["secret-not-copied config/east-1/logs/login.yaml"],
        ),
        (
            Run {
                files: &[("ci/matrix.yaml", "- north-1")],
                ..base()
            },
            &[DNS],
            &["shared-file ci/matrix.yaml"],
        ),
    ];
    for (run, copied, listed) in cases {
        let plan = run.plan();
        assert_eq!(
            plan.changes
                .iter()
                .map(|change| change.path.as_str())
                .collect_vec(),
            copied
        );
        assert_eq!(run.review_list(), listed);
    }
}

#[test]
fn an_entry_that_is_only_a_name_is_no_value_to_review() {
    let files = &[
        ("clusters/live/north-1.yaml", "apps: [dns]"),
        ("clusters/live/south-1.yaml", "apps: [logs]"),
        ("clusters/live/west-1.yaml", "apps: [mesh]"),
    ];
    let clusters = &[
        ("live/north-1", ""),
        ("live/south-1", ""),
        ("live/west-1", ""),
    ];
    assert_eq!(
        Run {
            clusters,
            files,
            new: "live/east-1",
            ..Run::default()
        }
        .review_list(),
        [""; 0]
    );
}

#[test]
fn a_word_of_the_siblings_name_is_listed_in_capitals_too() {
    let listed = |text| {
        let run = Run {
            clusters: &[("live/edge-lon", text)],
            new: "live/edge-ams",
            ..Run::default()
        };
        run.review_list()
    };
    assert_eq!(listed("zone: LON-AD-1"), ["review-name LON"]);
    assert_eq!(listed("zone: EDGE-AD-1"), [""; 0]);
}

#[test]
fn in_a_fleet_of_one_a_host_is_listed_although_a_shared_file_has_it() {
    let host = "url: https://vault.heron.example.com";
    let listed = |clusters| {
        let run = Run {
            clusters,
            files: &[("base/vault.yaml", host)],
            new: "live/east-2",
            ..Run::default()
        };
        run.review_list()
    };
    let fleet = [("live/north-1", host), ("live/south-1", "a: b")];
    assert_eq!(listed(&fleet[..1]), ["review-host vault.heron.example.com"]);
    assert_eq!(listed(&fleet), [""; 0]);
}
