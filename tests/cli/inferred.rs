//! Every command in repositories that have no settings and do not follow the convention.

use serde_json::{Value, json};

use crate::support::shapes::{self, APPS, CLUSTERS, Shape};
use crate::support::{Dir, each, snapshot};

const ADD: &str = "add --cluster east-2 --like north-1";

fn names_in(listing: &Value) -> Vec<String> {
    each(&listing["clusters"], "cluster")
}

/// A repository with an empty ConfigMap at each of `paths`.
fn with_files(paths: &[&str]) -> Dir {
    let fleet = Dir::repository();
    for path in paths {
        fleet.write(path, shapes::config_map("settings", "nobody"));
    }
    fleet.commit();
    fleet
}

#[test]
fn each_shape_is_listed_and_passes_the_check() {
    for shape in Shape::ALL {
        let fleet = shape.fleet();
        let listing = fleet.json(0, "list");
        assert_eq!(names_in(&listing), CLUSTERS, "{shape:?}");
        assert_eq!(listing["clusters"][0]["apps"], json!(APPS), "{shape:?}");
        assert_eq!(listing["clusters"][0]["env"], Value::Null);
        assert_eq!(listing["layout"]["source"], "inferred");
        assert_eq!(fleet.findings("check"), json!([]), "{shape:?}");
    }
}

#[test]
fn adding_and_removing_a_cluster_or_an_app_gives_back_the_tree() {
    for shape in Shape::ALL {
        let fleet = shape.fleet();
        let before = fleet.git("rev-parse main:");
        let whole = fleet.merged(ADD).git("rev-parse main:");
        assert_eq!(fleet.findings("check"), json!([]), "{shape:?}");
        let removal = fleet.json(0, "remove --cluster east-2 --dry-run");
        let destroyed: Vec<String> = serde_json::from_value(removal["destroys"].clone()).unwrap();
        assert!(
            destroyed.contains(&"dns-east-2".to_owned()),
            "{shape:?}: {destroyed:?}"
        );

        fleet.merged("app remove logs --cluster east-2 --yes");
        assert_eq!(
            names_in(&fleet.json(0, "list --app logs")),
            CLUSTERS,
            "{shape:?}"
        );
        fleet.merged("app add logs --cluster east-2 --like south-1");
        assert_eq!(
            names_in(&fleet.json(0, "list --app logs")).len(),
            3,
            "{shape:?}"
        );
        if shape != Shape::ListGenerator {
            // There, the element now follows that of another cluster.
            assert_eq!(fleet.git("rev-parse main:"), whole, "{shape:?}");
        }

        fleet.merged("remove --cluster east-2 --yes");
        assert_eq!(fleet.git("rev-parse main:"), before, "{shape:?}");
    }
}

#[test]
fn what_a_user_sees_of_each_shape() {
    for shape in Shape::ALL {
        let fleet = shape.fleet();
        let runs = [
            "list",
            &format!("{ADD} --dry-run"),
            ADD,
            "remove --cluster south-1 --dry-run",
        ];
        let shown = runs
            .map(|line| format!("$ incubate {line}\n{}", fleet.run(line).ok()))
            .join("\n");
        // Ids depend on the sandbox's path, which the files hold.
        let commit = fleet.git("rev-parse --short=7 onboard/east-2");
        let lines = shown.lines().filter(|line| !line.starts_with("index "));
        let text: String = lines
            .map(|line| line.replace(&commit, "[commit]") + "\n")
            .collect();
        snapshot(&format!("inferred_{shape:?}").to_lowercase(), text);
    }
}

#[test]
fn clusters_are_told_from_what_looks_like_them() {
    let cases: [(&[&str], &[&str]); 6] = [
        (
            &[
                "clusters/a-1/x.yaml",
                "clusters/b-1/x.yaml",
                "clusters/base/x.yaml",
                "clusters/a-1-old/x.yaml",
            ],
            &["a-1", "b-1"],
        ),
        (
            &[
                "clusters/dev/eu-1/x.yaml",
                "clusters/prod/eu-2/x.yaml",
                "clusters/prod/us-1/x.yaml",
            ],
            &["eu-1", "eu-2", "us-1"],
        ),
        (
            &[
                "clusters/eu-1/x.yaml",
                "clusters/eu-1-a/x.yaml",
                "archive/clusters/gone-1/x.yaml",
            ],
            &["eu-1", "eu-1-a"],
        ),
        (
            &["clusters/lab.one/x.yaml", "clusters/lab_two/x:y.yaml"],
            &["lab.one", "lab_two"],
        ),
        (
            &[
                "apps/a/overlays/dev/x.yaml",
                "apps/a/overlays/prod/x.yaml",
                "apps/b/overlays/prod/x.yaml",
                "apps/b/overlays/qa/x.yaml",
                "apps/c/overlays/qa/x.yaml",
                "apps/c/overlays/dev/x.yaml",
            ],
            &["dev", "prod", "qa"],
        ),
        (&["src/one/x.yaml", "src/two/x.yaml"], &[]),
    ];
    for (paths, clusters) in cases {
        assert_eq!(
            names_in(&with_files(paths).json(0, "list")),
            clusters,
            "{paths:?}"
        );
    }
}

#[test]
fn one_path_is_enough_to_go_on() {
    let fleet = with_files(&["kube/worker/x.yaml", "tools/lint/x.yaml"]);
    fleet.run("add --cluster second --like kube/worker").ok();
    assert_eq!(
        fleet.changed("onboard/second"),
        [".incubate/config.yaml", "kube/second/x.yaml"]
    );
}

#[test]
fn split_evidence_takes_one_answer() {
    let fleet = with_files(&[
        "a/clusters/eu-1/x.yaml",
        "a/clusters/eu-2/x.yaml",
        "b/c/clusters/us-1/x.yaml",
        "b/c/clusters/us-2/x.yaml",
    ]);
    fleet
        .run("add --cluster us-3")
        .exits(2)
        .says("--like PATH")
        .says("a/clusters/eu-1")
        .says("b/c/clusters/us-1");
    fleet
        .run("add --cluster us-3 --like b/c/clusters/us-1")
        .ok();
    assert_eq!(
        fleet.changed("onboard/us-3"),
        [".incubate/config.yaml", "b/c/clusters/us-3/x.yaml"]
    );
}

#[test]
fn the_settings_that_init_proposes_give_what_inference_gave() {
    for shape in Shape::ALL {
        let fleet = shape.fleet();
        let (listed, patch) = (
            fleet.json(0, "list"),
            fleet.run(&format!("{ADD} --dry-run")).ok().stdout,
        );
        fleet.merged("init");
        assert_eq!(fleet.changed("main"), [".incubate/config.yaml"]);
        let kept = fleet.json(0, "list");
        assert_eq!(kept["layout"]["source"], "settings");
        assert_eq!(kept["clusters"], listed["clusters"], "{shape:?}");
        assert_eq!(
            fleet.run(&format!("{ADD} --dry-run")).ok().stdout,
            patch,
            "{shape:?}"
        );
    }
}

#[test]
fn a_check_in_the_wrong_repository_fails() {
    assert_eq!(
        with_files(&["src/x.yaml"]).json(1, "check")["error"]["code"],
        "no-fleet"
    );
}

#[test]
fn an_app_is_left_out_with_what_refers_to_it() {
    for shape in Shape::ALL {
        let fleet = shape.fleet();
        fleet.merged(&format!("{ADD} --without logs"));
        assert_eq!(
            fleet.json(0, "list")["clusters"][0]["apps"],
            json!(["dns"]),
            "{shape:?}"
        );
        assert!(!fleet.added("main").contains("logs"), "{shape:?}");
    }
}

#[test]
fn a_batch_enters_every_row_in_the_shared_files() {
    let fleet = Shape::ListGenerator.fleet();
    fleet.root().write("rows.csv", "cluster\neast-2\neast-3\n");
    fleet.merged("add --from ../rows.csv");
    assert_eq!(
        names_in(&fleet.json(0, "list --app dns")),
        ["east-2", "east-3", "north-1", "south-1"]
    );
    assert_eq!(
        fleet
            .read("bootstrap/dns.yaml")
            .matches("- cluster: ")
            .count(),
        4
    );
}

#[test]
fn secrets_terraform_output_and_prose_are_named_and_not_copied() {
    let fleet = Shape::GitGenerator.fleet();
    fleet.write(
        "clusters/north-1/dns/kustomization.yaml",
        shapes::kustomization(&["settings.yaml", "login.yaml"]),
    );
    fleet.write(
        "clusters/north-1/dns/login.yaml",
        "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\n",
    );
    fleet.write("clusters/north-1/README.md", "About north-1\n");
    fleet.write("terraform/north-1/main.tf", "# north-1\n");
    fleet
        .write(
            "rendered/north-1/all.yaml",
            shapes::config_map("dns", "north-1"),
        )
        .commit();
    let report = fleet.json(0, ADD);
    let said = report["findings"].to_string();
    for named in [
        "clusters/east-2/dns/login.yaml",
        "clusters/north-1/README.md",
        "terraform/north-1/main.tf",
        "rendered/north-1/all.yaml",
    ] {
        assert!(said.contains(named), "{named} in {said}");
    }
    assert_eq!(fleet.changed("onboard/east-2").len(), 4);
    assert!(
        each(&report["changes"][0]["steps"], "title")[0]
            .contains("not copied: clusters/east-2/dns/login.yaml")
    );
}

#[test]
fn what_makes_the_sibling_a_hub_is_not_copied() {
    let fleet = Shape::PlainFolders.fleet();
    let spoke = shapes::application(&fleet, "spoke-south-1", "manifests/dns/south-1", "south-1");
    fleet.write("clusters/north-1/spoke.yaml", spoke).commit();
    fleet.run(ADD).ok().says("manages other clusters");
    assert!(!fleet.added("onboard/east-2").contains("south-1"));
}

#[test]
fn an_error_of_the_siblings_is_inherited_as_a_warning() {
    let fleet = Shape::Overlays.fleet();
    fleet
        .edit(
            "apps/dns/overlays/north-1/kustomization.yaml",
            "../../base",
            "../../gone",
        )
        .commit();
    let findings = &fleet.json(0, ADD)["findings"];
    assert_eq!(each(findings, "severity"), ["warning"]);
    assert!(
        each(findings, "message")[0].starts_with("inherited from north-1"),
        "{findings}"
    );

    let own_error = "add --cluster west-2 --like south-1 --replace base=lost";
    assert_eq!(fleet.json(1, own_error)["error"]["code"], "findings");
}

#[test]
fn a_removal_keeps_what_another_cluster_reads() {
    let fleet = Shape::Overlays.fleet();
    fleet
        .edit(
            "apps/dns/overlays/south-1/kustomization.yaml",
            "../../base",
            "../north-1",
        )
        .commit();
    fleet
        .run("remove --cluster north-1 --yes")
        .ok()
        .says("Kept apps/dns/overlays/north-1");
    assert!(
        fleet
            .changed("offboard/north-1")
            .iter()
            .all(|path| !path.starts_with("apps/dns"))
    );
}

#[test]
fn the_demo_shows_two_other_shapes() {
    for shape in ["overlays", "applicationset"] {
        let root = Dir::sandbox();
        let report = root.json(0, &format!("demo --shape {shape} 'a: fleet'"));
        assert_eq!(
            each(&report["findings"], "rule"),
            ["review-address", "review-id"],
            "{shape}"
        );
        let fleet = root.join("a: fleet");
        fleet.git(&format!(
            "merge --quiet {}",
            report["changes"][0]["branch"].as_str().unwrap()
        ));
        assert_eq!(names_in(&fleet.json(0, "list")).len(), 3);
    }
}

#[test]
fn a_repository_without_a_remote_is_known_by_its_own_folder() {
    let root = Dir::sandbox();
    root.run("demo --shape overlays fleet").ok();
    let fleet = root.join("fleet");
    fleet.edit("clusters/shop-prd-eu1/hello.yaml", "overlays/", "overlay/");
    let report = fleet.json(1, "check");
    assert_eq!(each(&report["findings"], "rule"), ["path-missing"]);
    assert_eq!(report["warnings"], serde_json::json!([]));
}

#[test]
fn a_removal_that_would_leave_most_files_is_refused() {
    let fleet = Shape::GitGenerator.fleet();
    fleet.write(
        "roots/first.yaml",
        shapes::application(&fleet, "first", "clusters/north-1/dns", "in-cluster"),
    );
    fleet
        .write(
            "clusters/north-1/dns/more.yaml",
            shapes::config_map("more", "us"),
        )
        .commit();
    fleet
        .run("remove --cluster north-1 --yes")
        .exits(1)
        .says("3 of the 5 files")
        .says("which roots/first.yaml uses");
}

#[test]
fn an_app_is_borrowed_from_a_spoke_and_not_from_the_hub_that_deploys_it() {
    let fleet = Shape::ListGenerator.fleet();
    fleet.git("mv bootstrap/logs.yaml apps/logs/north-1/logs.yaml");
    fleet
        .commit()
        .merged("add --cluster north-2 --like south-1 --without logs");
    fleet
        .run("app add logs --cluster north-2 --branch more")
        .ok()
        .says("Borrowed logs from south-1");
    assert_eq!(
        fleet.changed("more"),
        [
            "apps/logs/north-1/logs.yaml",
            "apps/logs/north-2/settings.yaml"
        ]
    );
}

#[test]
fn a_projects_service_account_for_the_sibling_is_repeated() {
    let fleet = Shape::PlainFolders.fleet();
    let account = |cluster: &str| {
        format!("    - {{server: https://{cluster}.example.com, defaultServiceAccount: sync}}\n")
    };
    let project = "apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {name: team}\nspec:\n  destinationServiceAccounts:\n";
    fleet
        .write(
            "projects/team.yaml",
            format!("{project}{}", account("north-1")),
        )
        .commit()
        .run(ADD)
        .ok();
    assert!(
        fleet
            .show("onboard/east-2", "projects/team.yaml")
            .ends_with(&account("east-2"))
    );
}

#[test]
fn a_set_that_is_commented_out_is_not_among_the_things_to_apply() {
    let fleet = Shape::ListGenerator.fleet();
    fleet
        .write(
            "hub/kustomization.yaml",
            "resources: []\n# - ../bootstrap/logs.yaml\n",
        )
        .commit();
    let steps = fleet.json(0, ADD)["changes"][0]["steps"].to_string();
    assert!(
        steps.contains("bootstrap/dns.yaml") && !steps.contains("bootstrap/logs.yaml"),
        "{steps}"
    );
}

#[test]
fn a_mention_beside_an_entry_that_was_repeated_is_named() {
    let fleet = Shape::ListGenerator.fleet();
    fleet
        .edit(
            "bootstrap/dns.yaml",
            "  name: dns\n",
            "  name: dns\n  labels: {first: north-1}\n",
        )
        .commit();
    let findings = &fleet.json(0, ADD)["findings"];
    assert_eq!(
        [each(findings, "rule"), each(findings, "path")],
        [["shared-file"], ["bootstrap/dns.yaml"]]
    );
}

#[test]
fn a_folder_that_the_clusters_kustomization_leaves_out_is_not_deployed() {
    let fleet = Shape::Overlays.fleet();
    fleet.write(
        "clusters/north-1/old/kustomization.yaml",
        shapes::kustomization(&["app.yaml"]),
    );
    fleet
        .write(
            "clusters/north-1/old/app.yaml",
            shapes::application(&fleet, "old", "apps/dns/base", "north-1"),
        )
        .commit();
    for line in [ADD, "remove --cluster north-1 --yes"] {
        let steps = fleet.json(0, line)["changes"][0]["steps"].to_string();
        assert!(!steps.contains("/old"), "{steps}");
    }
}

#[test]
fn values_that_no_known_application_reads_are_not_passed_over() {
    let fleet = with_files(&[]);
    for cluster in CLUSTERS {
        fleet.write(
            &format!("environments/values-{cluster}.yaml"),
            format!("applications: {{logs: {}}}\n", cluster == "north-1"),
        );
        fleet.write(&format!("applications/dns/values-{cluster}.yaml"), "a: 1\n");
    }
    fleet
        .write("applications/logs/values-north-1.yaml", "a: 1\n")
        .commit();
    fleet
        .run("app add logs --cluster south-1 --branch more")
        .ok()
        .says("north-1 switches logs on here");
    assert_eq!(
        each(&fleet.json(0, "diff --ref more")["unknown"], "application"),
        ["applications/logs/values-south-1.yaml"]
    );
}

#[test]
fn the_word_cluster_in_a_name_is_not_looked_for_in_values() {
    let fleet = with_files(&[]);
    fleet
        .write(
            "clusters/maple-cluster/values.yaml",
            "role: cluster-admin\nteam: maple-admins\n",
        )
        .commit();
    let findings = &fleet.json(0, "add --cluster east-2 --like maple-cluster")["findings"];
    assert_eq!(each(findings, "rule"), ["review-name"]);
    assert_eq!(findings[0]["line"], 2);
}

#[test]
fn settings_that_describe_no_layout_leave_it_to_inference() {
    const CONFIG: &str = ".incubate/config.yaml";
    let fleet = Shape::Overlays.fleet();
    let own = format!(
        "# Ours.\nversion: 1\nrepoURL: {}\nrules: {{path-missing: off}}\n",
        fleet.url()
    );
    fleet.git("rm --quiet -r apps/dns/overlays/south-1");
    let listing = fleet.write(CONFIG, &own).commit().json(0, "list");
    assert_eq!(names_in(&listing), CLUSTERS);
    assert_eq!(listing["layout"]["source"], "inferred");
    fleet.run("check").ok();
    fleet.run(&format!("{ADD} --dry-run")).ok();

    let kept = fleet.merged("init").json(0, "list");
    assert!(fleet.read(CONFIG).starts_with(&own));
    assert_eq!(kept["layout"]["source"], "settings");
    assert_eq!(kept["clusters"], listing["clusters"]);
}

#[test]
fn an_app_that_is_left_out_is_named_where_the_copy_still_mentions_it() {
    let fleet = Shape::PlainFolders.fleet();
    fleet
        .edit(
            "manifests/dns/north-1/settings.yaml",
            "data:\n",
            "data:\n  sink: http://logs:3100\n",
        )
        .commit()
        .run(&format!("{ADD} --without logs"))
        .ok()
        .says("Left out logs, which these still mention: manifests/dns/east-2/settings.yaml.");
}

#[test]
#[ignore = "needs Kustomize"]
fn a_copy_that_breaks_what_all_clusters_share_is_refused() {
    let fleet = Shape::Overlays.fleet().with_programs(&["kustomize"]);
    // Both clusters have a folder in the root's kustomization, and one holds what only one may.
    // The folders set a namespace, so only a build shows what their resources are called.
    for (cluster, name) in [("north-1", "only-once"), ("south-1", "access-south-1")] {
        let folder = format!("parents/access/{cluster}");
        fleet
            .write(
                &format!("{folder}/kustomization.yaml"),
                shapes::kustomization(&["account.yaml"]) + "namespace: argocd\n",
            )
            .write(
                &format!("{folder}/account.yaml"),
                shapes::config_map(name, cluster),
            )
            .edit(
                "parents/kustomization.yaml",
                "resources:\n",
                &format!("resources:\n  - access/{cluster}\n"),
            );
    }
    let secret = "kind: Secret\napiVersion: v1\nmetadata: {name: key}\ndata: {a: YQ==}\n";
    fleet
        .write("apps/dns/overlays/north-1/key.yaml", secret)
        .commit()
        .run(ADD)
        .exits(1)
        .says("already registered id")
        .says("add --no-render");
    fleet.run(&format!("{ADD} --no-render")).ok();
}

#[test]
fn what_is_only_for_the_convention_says_so() {
    let fleet = Shape::Overlays.fleet();
    assert_eq!(fleet.json(1, "templates test")["error"]["code"], "no-chart");
    fleet.write(".incubate/config.yaml", "version: 1\nprojects: []\n");
    fleet
        .run("list")
        .ok()
        .says("With these settings nothing is inferred");
}
