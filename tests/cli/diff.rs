//! `incubate diff`.

use serde_json::{Value, json};

use crate::support::fleets::{self, NORTH, NORTH_VALUES, TEAM_TEMPLATE};
use crate::support::shapes::{self, Shape};
use crate::support::{Dir, each, snapshot};

/// Each Application as `change name`.
fn changes(fleet: &Dir, flags: &str) -> Vec<String> {
    let applications = &fleet.json(0, &format!("diff {flags}"))["applications"];
    let pairs = each(applications, "change")
        .into_iter()
        .zip(each(applications, "name"));
    pairs
        .map(|(change, name)| format!("{change} {name}"))
        .collect()
}

#[test]
fn an_untouched_tree_changes_nothing() {
    let run = Shape::Overlays
        .fleet()
        .run("diff")
        .ok()
        .says("No Application changes");
    assert_eq!(run.stdout, "");
}

#[test]
fn a_new_cluster_adds_its_applications_in_each_shape() {
    for shape in Shape::ALL {
        let fleet = shape.fleet();
        fleet.run("add --cluster east-2").ok();
        let found = changes(&fleet, "--ref onboard/east-2");
        let children: Vec<_> = found
            .iter()
            .filter(|change| *change != "added east-2")
            .collect();
        assert_eq!(
            children,
            ["added dns-east-2", "added logs-east-2"],
            "{shape:?}"
        );
    }
}

#[test]
fn removals_come_first_and_one_change_on_many_clusters_is_shown_once() {
    let fleet = Shape::PlainFolders.fleet();
    for cluster in shapes::CLUSTERS {
        fleet.edit(
            &format!("clusters/{cluster}/dns.yaml"),
            "namespace: default",
            "namespace: dns",
        );
    }
    fleet.edit(
        "manifests/logs/north-1/settings.yaml",
        "owner: north-1",
        "owner: us",
    );
    fleet.git("rm -q clusters/south-1/logs.yaml");
    snapshot("diff_text", fleet.run("diff").ok());
    snapshot("diff_markdown", fleet.run("diff --format markdown").ok());

    let applications = &fleet.json(0, "diff")["applications"];
    assert_eq!(applications[0]["name"], "logs-south-1");
    assert_eq!(
        applications[1],
        json!({
            "name": "dns-north-1", "kind": "Application", "cluster": "north-1", "change": "changed",
            "fields": [{"key": "spec.destination.namespace", "old": "default", "new": "dns"}],
            "assumed": false, "files": [], "values": [],
        })
    );
}

#[test]
fn a_shared_base_reaches_every_overlay() {
    let fleet = Shape::Overlays.fleet();
    fleet.edit("apps/dns/base/settings.yaml", "nobody", "anybody");
    assert_eq!(
        changes(&fleet, ""),
        ["changed dns-north-1", "changed dns-south-1"]
    );
}

#[test]
fn a_file_that_no_longer_parses_is_unknown_and_no_removal() {
    let fleet = Shape::PlainFolders.fleet();
    fleet.edit("clusters/north-1/dns.yaml", "spec:", "spec: [");
    let report = fleet.json(0, "diff");
    assert!(
        !each(&report["applications"], "change").contains(&"removed".to_owned()),
        "{report}"
    );
    assert_ne!(report["unknown"], json!([]));
}

#[test]
fn what_the_base_has_gained_since_is_no_removal() {
    let fleet = Shape::PlainFolders.fleet();
    fleet.git("branch work");
    fleet.merged("add --cluster east-2").switch("work");
    assert_eq!(changes(&fleet, "--since main"), [""; 0]);
}

#[test]
fn deep_shows_the_workloads_and_never_a_secrets_data() {
    let fleet = Shape::PlainFolders.fleet();
    let secret = "manifests/dns/north-1/login.yaml";
    fleet
        .write(
            secret,
            "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {word: hush1}\n",
        )
        .commit();
    fleet.edit(secret, "hush1", "hush2").edit(
        "manifests/dns/north-1/settings.yaml",
        "owner: north-1",
        "owner: us",
    );
    let resources = &fleet.json(0, "diff --deep")["applications"][0]["resources"];
    let fields: Vec<&Value> = resources
        .as_array()
        .unwrap()
        .iter()
        .map(|resource| &resource["fields"][0])
        .collect();
    assert_eq!(
        json!(fields),
        json!([{"key": "stringData.word", "old": "***", "new": "***"}, {"key": "data.owner", "old": "north-1", "new": "us"}])
    );
    for format in ["text", "markdown"] {
        let run = fleet.run(&format!("diff --deep --format {format}")).ok();
        assert!(
            run.stdout.contains("Secret/login") && !run.to_string().contains("hush"),
            "{run}"
        );
    }
}

#[test]
fn markdown_keeps_the_repositorys_text_inside_its_fences() {
    let fleet = Shape::PlainFolders.fleet();
    fleet.edit(
        "clusters/north-1/dns.yaml",
        "  finalizers:",
        "  annotations: {note: \"```\\n</details> @everyone\"}\n  finalizers:",
    );
    let markdown = fleet.run("diff --format markdown").ok().stdout;
    assert!(
        markdown.contains("````diff\n+   metadata.annotations.note: ```…\n````"),
        "{markdown}"
    );
}

#[test]
fn markdown_is_cut_at_the_forges_limit_and_says_so() {
    let fleet = Shape::PlainFolders.fleet();
    let write_all = |word: &str| {
        for serial in 0..200 {
            let application = shapes::application(
                &fleet,
                &format!("app-{serial}"),
                "manifests/dns/north-1",
                "north-1",
            );
            let long = word.repeat(40);
            let notes = format!("  annotations: {{a: {long}, b: {long}}}\n  finalizers:");
            fleet.write(
                &format!("clusters/north-1/app-{serial}.yaml"),
                application.replace("  finalizers:", &notes),
            );
        }
    };
    write_all("old");
    fleet.commit();
    write_all("new");
    let markdown = fleet.run("diff --format markdown").ok().stdout;
    assert!(
        (50_000..65_536).contains(&markdown.len()),
        "{}",
        markdown.len()
    );
    assert!(markdown.contains("</details>\n\nCut to fit: the details of "));
}

#[test]
#[ignore = "needs Helm"]
fn a_teams_chart_is_rendered_on_both_sides() {
    let fleet = fleets::team().with_helm();
    fleet.edit(NORTH_VALUES, "namespace: dns", "namespace: names");
    assert_eq!(changes(&fleet, ""), [format!("changed dns-{NORTH}")]);

    fleet
        .commit()
        .edit(TEAM_TEMPLATE, "{prune: true}", "{prune: false}");
    assert_eq!(changes(&fleet, "").len(), 12);
    assert_eq!(
        fleet
            .run("diff")
            .ok()
            .stdout
            .matches("true → false")
            .count(),
        4
    );
}

#[test]
fn an_application_that_its_kustomization_no_longer_lists_is_removed() {
    let fleet = Shape::Overlays.fleet();
    fleet.edit(
        "clusters/north-1/kustomization.yaml",
        "  - logs.yaml",
        "#  - logs.yaml",
    );
    assert_eq!(changes(&fleet, ""), ["removed logs-north-1"]);
    assert!(
        each(&fleet.findings("check --since main"), "rule").contains(&"app-removed".to_owned())
    );
    fleet
        .commit()
        .edit("clusters/north-1/kustomization.yaml", "#  -", "  -");
    assert_eq!(changes(&fleet, ""), ["added logs-north-1"]);
}

#[test]
fn passwords_in_embedded_json_are_hidden_too() {
    let fleet = Shape::PlainFolders.fleet();
    let realm = |word: &str| {
        let json = format!(
            "{{\"credentials\": [{{\"type\": \"password\", \"value\": \"{word}\"}}],\n     \"secret\": \"{word}-secret\"}}"
        );
        fleet.write(
            "manifests/dns/north-1/realm.yaml",
            format!(
                "{}  realm.json: |\n    {json}\n",
                shapes::config_map("realm", "us")
            ),
        )
    };
    realm("hushed").commit();
    let added = fleet.json(0, "add --cluster east-2 --like north-1");
    assert_eq!(each(&added["findings"], "rule"), ["review-secret"; 2]);
    let run = realm("hushing").run("diff --deep").ok();
    assert!(
        run.stdout.matches("*** → ***").count() == 2 && !run.stdout.contains("hush"),
        "{run}"
    );
}
