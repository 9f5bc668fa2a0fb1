//! What is assumed where no Application is written, and that a tick is only for what was seen.

use serde_json::{Value, json};

use crate::support::shapes::{self, CLUSTERS, Shape, config_map, kustomization};
use crate::support::{Dir, each};

const CONFLICT: &str = "<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> other\n";

/// The chart `environments` makes an Application for each app that a cluster's values switch on. No
/// Application of the repository deploys that chart.
fn without_root() -> Dir {
    let fleet = Dir::repository();
    fleet.git(&format!("remote add origin {}", fleet.url()));
    let chart = |name: &str| format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n");
    fleet
        .write("environments/Chart.yaml", chart("environments"))
        .write(
            "environments/values.yaml",
            "applications: {dns: false, logs: false}\n",
        );
    for app in ["dns", "logs"] {
        let child = shapes::application(&fleet, app, &format!("applications/{app}"), "in-cluster")
            .replace(
                "  destination:",
                "    helm: {valueFiles: ['values-{{ .Values.name }}.yaml']}\n  destination:",
            );
        fleet
            .write(
                &format!("environments/templates/{app}.yaml"),
                format!("{{{{- if .Values.applications.{app} }}}}\n{child}{{{{- end }}}}\n"),
            )
            .write(&format!("applications/{app}/Chart.yaml"), chart(app))
            .write(
                &format!("applications/{app}/templates/settings.yaml"),
                config_map(app, "{{ .Values.owner }}"),
            );
        for cluster in CLUSTERS {
            fleet.write(
                &format!("applications/{app}/values-{cluster}.yaml"),
                "owner: us\n",
            );
        }
    }
    for cluster in CLUSTERS {
        let values = format!("name: {cluster}\napplications:\n  dns: true\n  logs: true\n");
        fleet.write(&format!("environments/values-{cluster}.yaml"), values);
    }
    fleet.commit().clone()
}

fn has_tick(fleet: &Dir, line: &str) -> bool {
    fleet.run(line).ok().stderr.contains('✔')
}

fn assert_edit_reaches_assumed_dns(fleet: &Dir, settings: &str) {
    fleet.edit(settings, "owner: north-1", "owner: us");
    let changed = &fleet.json(0, "diff")["applications"];
    assert_eq!(
        (&changed[0]["name"], &changed[0]["assumed"]),
        (&json!("dns-north-1"), &json!(true))
    );
}

#[test]
#[ignore = "needs Helm"]
fn a_chart_of_applications_is_the_parent_although_no_root_is_written() {
    let fleet = without_root().with_helm();
    let checked = &fleet.json(0, "check --deep")["checked"];
    assert_eq!(
        [
            &checked["applications"],
            &checked["built"],
            &checked["assumed"]
        ],
        [6; 3]
    );

    fleet.edit("applications/dns/values-south-1.yaml", "us", "them");
    let changed = &fleet.json(0, "diff")["applications"];
    assert_eq!(each(changed, "cluster"), ["south-1"]);
    assert_eq!(changed[0]["assumed"], true);
    assert_eq!(
        changed[0]["values"],
        json!([{"path": "applications/dns/values-south-1.yaml", "key": "owner", "old": "us", "new": "them"}])
    );
}

#[test]
fn the_key_that_switches_applications_is_the_app_list_with_or_without_settings() {
    let fleet = without_root();
    let results = || {
        let removal = fleet
            .run("app remove logs --cluster north-1 --dry-run")
            .ok();
        (fleet.json(0, "list")["clusters"].take(), removal.stdout)
    };
    let inferred = results();
    assert!(inferred.1.contains("-  logs: true"), "{}", inferred.1);
    assert!(
        inferred.1.contains("applications/logs/values-north-1.yaml"),
        "{}",
        inferred.1
    );

    fleet.merged("init --yes");
    let settings = fleet.read(".incubate/config.yaml");
    assert!(settings.contains("key: applications"), "{settings}");
    assert_eq!(results(), inferred);
}

/// Each cluster has a kustomization and a folder of manifests, and there is no Application at all.
fn without_applications() -> Dir {
    let fleet = Dir::repository();
    for cluster in CLUSTERS {
        fleet
            .write(
                &format!("clusters/{cluster}/apps/kustomization.yaml"),
                kustomization(&["dns.yaml"]),
            )
            .write(
                &format!("clusters/{cluster}/apps/dns.yaml"),
                config_map("dns", cluster),
            )
            .write(
                &format!("clusters/{cluster}/plain/logs.yaml"),
                config_map("logs", cluster),
            );
    }
    fleet.commit().clone()
}

#[test]
fn a_kustomization_and_a_folder_of_manifests_are_assumed_to_be_deployed() {
    let fleet = without_applications();
    for file in ["apps/dns.yaml", "plain/logs.yaml"] {
        fleet.edit(
            &format!("clusters/north-1/{file}"),
            "owner: north-1",
            "owner: us",
        );
    }
    let report = fleet.json(0, "diff");
    assert_eq!(each(&report["applications"], "cluster"), ["north-1"; 2]);
    assert_eq!(report["applications"][0]["assumed"], true);
    assert_eq!(report["unexplained"], json!([]));
}

#[test]
fn conflict_markers_fail_whoever_reads_the_file() {
    let fleets = [
        (without_applications(), "clusters/north-1/plain/logs.yaml"),
        (without_applications(), "clusters/north-1/notes.yaml"),
        (without_applications(), "clusters/north-1/tags/web"),
        (without_root(), "applications/dns/values-north-1.yaml"),
        (Shape::Overlays.fleet(), "clusters/north-1/dns.yaml"),
        (Shape::ListGenerator.fleet(), "bootstrap/dns.yaml"),
    ];
    for (fleet, file) in fleets {
        let findings = fleet.write(file, CONFLICT).findings("check");
        let is_reported =
            |finding: &Value| finding["rule"] == "invalid-yaml" && finding["path"] == file;
        assert!(
            findings.as_array().unwrap().iter().any(is_reported),
            "{file}: {findings}"
        );
    }
}

#[test]
fn a_changed_file_that_nothing_explains_takes_the_tick_away() {
    let fleet = Shape::PlainFolders.fleet();
    for file in ["README.md", ".github/workflows/check.yml", "infra/main.tf"] {
        fleet.write(file, "a: 1\n");
    }
    assert!(has_tick(&fleet, "diff"));

    fleet.write("tags/web.yaml", "tag: v2\n");
    assert_eq!(
        fleet.json(0, "diff")["unexplained"],
        json!(["tags/web.yaml"])
    );
    assert!(!has_tick(&fleet, "diff"));
    fleet
        .run("diff --format markdown")
        .ok()
        .prints("tags/web.yaml");
}

#[test]
fn a_check_that_found_no_application_gives_no_tick() {
    let fleet = Dir::repository();
    fleet.write(
        ".incubate/config.yaml",
        "version: 1\npaths: {clusters: ['sites/{cluster}.json']}\n",
    );
    fleet.write("sites/north-1.json", "{}\n").commit();
    fleet.run("check").ok().says("0 found");
    assert!(!has_tick(&fleet, "check"));
}

#[test]
fn an_overlay_that_its_cluster_does_not_deploy_is_unread_where_the_others_are_read() {
    let fleet = Shape::Overlays.fleet();
    fleet.git("rm -q clusters/north-1/logs.yaml");
    fleet.write(
        "clusters/north-1/kustomization.yaml",
        kustomization(&["dns.yaml"]),
    );
    let findings = fleet.findings("check");
    assert_eq!(each(&findings, "rule"), ["file-unread"]);
    assert_eq!(
        findings[0]["path"],
        "apps/logs/overlays/north-1/kustomization.yaml"
    );
}

#[test]
fn a_branch_that_the_base_is_promoted_to_is_read_as_the_base() {
    let fleet = Shape::PlainFolders.fleet();
    fleet
        .edit(
            "clusters/north-1/dns.yaml",
            "targetRevision: main",
            "targetRevision: release",
        )
        .commit();
    assert_edit_reaches_assumed_dns(&fleet, "manifests/dns/north-1/settings.yaml");
}

#[test]
fn one_secret_does_not_make_its_cluster_the_only_one_of_a_generator() {
    let fleet = Shape::ListGenerator.fleet();
    fleet.write("apps/dns/west-1/settings.yaml", config_map("dns", "west-1"));
    fleet.write(
        "apps/logs/west-1/settings.yaml",
        config_map("logs", "west-1"),
    );
    for set in ["bootstrap/dns.yaml", "bootstrap/logs.yaml"] {
        let text = fleet.read(set).replace("{{cluster}}", "{{name}}");
        let (start, end) = (
            text.find("- list:").unwrap(),
            text.find("  template:").unwrap(),
        );
        fleet.write(
            set,
            format!(
                "{}- clusters: {{selector: {{matchLabels: {{tier: edge}}}}}}\n{}",
                &text[..start],
                &text[end..]
            ),
        );
    }
    fleet
        .write("registry/south-1.yaml", shapes::cluster_secret("south-1"))
        .commit();
    assert_edit_reaches_assumed_dns(&fleet, "apps/dns/north-1/settings.yaml");
}

#[test]
fn a_set_that_cannot_be_parsed_keeps_the_files_that_it_may_read() {
    for end in ["a: [\n".to_owned(), "# A long comment.\n".repeat(300_000)] {
        let fleet = Shape::ListGenerator.fleet();
        let broken = fleet.read("bootstrap/dns.yaml") + &end;
        fleet.write("bootstrap/dns.yaml", broken).commit();
        let removal = fleet.run("remove --cluster north-1 --dry-run");
        removal.exits(1).says("bootstrap/dns.yaml may use it");
    }
}

#[test]
fn a_root_that_another_tool_fills_in_is_unknown_and_a_child_with_a_variable_is_at_fault() {
    let fleet = Shape::PlainFolders.fleet();
    let template = shapes::application(&fleet, "root", "clusters/${cluster}", "in-cluster");
    let report = fleet
        .write("terraform/root.yaml", &template)
        .json(0, "check");
    assert_eq!(each(&report["unknown"], "application"), ["root"]);

    let findings = fleet
        .write(
            "clusters/north-1/root.yaml",
            template.replace("root", "child"),
        )
        .findings("check");
    assert_eq!(each(&findings, "rule"), ["path-missing"]);
}

#[test]
fn a_listed_cluster_needs_its_folder_in_only_one_variant_of_a_set() {
    let fleet = Dir::repository();
    let url = fleet.url();
    for stage in ["staging", "production"] {
        let set = format!(
            "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: dns, namespace: {stage}}}
spec:
  generators:
    - merge:
        mergeKeys: [name]
        generators:
          - clusters: {{selector: {{matchLabels: {{tier: edge}}}}}}
          - list: {{elements: [{{name: north-1}}, {{name: south-1}}, {{name: west-1}}]}}
  template:
    metadata: {{name: 'dns-{{{{name}}}}'}}
    spec:
      project: default
      source: {{repoURL: '{url}', targetRevision: main, path: 'dns/{stage}/{{{{name}}}}'}}
      destination: {{name: '{{{{name}}}}'}}
"
        );
        fleet.write(&format!("sets/{stage}.yaml"), set);
    }
    fleet
        .write(".incubate/config.yaml", "version: 1\npaths: {clusters: ['dns/staging/{cluster}/', 'dns/production/{cluster}/']}\n")
        .write("dns/staging/north-1/dns.yaml", config_map("dns", "north-1"))
        .write("dns/production/south-1/dns.yaml", config_map("dns", "south-1"));
    let messages = each(&fleet.commit().findings("check"), "message");
    assert_eq!(messages.len(), 2, "{messages:?}");
    assert!(
        messages
            .iter()
            .all(|message| message.contains("dns-west-1")),
        "{messages:?}"
    );
}

#[test]
#[ignore = "needs Helm"]
fn files_that_every_cluster_keeps_for_another_tool_are_not_unread() {
    let fleet = without_root().with_helm();
    for cluster in CLUSTERS {
        for app in ["dns", "logs"] {
            fleet.write(&format!("ports/{app}/{cluster}.yaml"), "open: [53]\n");
        }
    }
    fleet.write("applications/mail/values-north-1.yaml", "owner: us\n");
    let findings = fleet.commit().findings("check --render");
    assert_eq!(
        each(&findings, "path"),
        ["applications/mail/values-north-1.yaml"]
    );
}

#[test]
fn values_for_a_chart_that_lies_elsewhere_show_their_changed_keys_and_give_no_tick() {
    let fleet = without_applications();
    for cluster in CLUSTERS {
        fleet.write(
            &format!("clusters/{cluster}/web.values.yaml"),
            "image: {tag: v1}\n",
        );
    }
    fleet
        .commit()
        .edit("clusters/north-1/web.values.yaml", "v1", "v2");
    fleet
        .run("diff")
        .ok()
        .prints("on north-1 (assumed)")
        .prints("image.tag: v1 → v2");
    assert!(!has_tick(&fleet, "diff"));
}

#[test]
fn a_chart_that_opens_files_needs_another_clusters_only_if_it_can_find_them() {
    let opens = "{{ .Files.Get (printf \"tags/%s/dns\" .Values.name) }}";
    for (template, is_kept) in [
        (opens, false),
        ("{{ .Files.Get \"tags/north-1/dns\" }}", true),
        ("{{ .Files.Glob \"tags/**\" }}", true),
    ] {
        let fleet = without_root();
        for cluster in CLUSTERS {
            fleet.write(&format!("environments/tags/{cluster}/dns"), "v1\n");
        }
        fleet
            .write(
                "environments/templates/tags.yaml",
                format!("# {template}\n"),
            )
            .commit();
        let patch = fleet.run("remove --cluster north-1 --dry-run").ok().stdout;
        assert_eq!(
            !patch.contains("environments/tags/north-1/dns"),
            is_kept,
            "{template}\n{patch}"
        );
    }
}

#[test]
fn a_template_of_an_undeployed_chart_does_not_hide_the_app_list() {
    let fleet = without_root();
    let root = shapes::application(&fleet, "root", "environments", "in-cluster");
    fleet
        .write(
            "bootstrap/Chart.yaml",
            "apiVersion: v2\nname: bootstrap\nversion: 1.0.0\n",
        )
        .write("bootstrap/templates/root.yaml", root)
        .commit();
    fleet.run("init --dry-run").ok().prints("key: applications");
}

#[test]
fn the_namespace_of_the_applications_comes_from_their_chart() {
    let fleet = without_root();
    for app in ["dns", "logs"] {
        let from_values = "namespace: {{ $.Values.argo.namespace | default .Release.Namespace }}";
        fleet.edit(
            &format!("environments/templates/{app}.yaml"),
            "namespace: argocd",
            from_values,
        );
    }
    fleet.edit(
        "environments/values.yaml",
        "applications:",
        "argo: {namespace: gitops}\napplications:",
    );
    fleet
        .commit()
        .run("init --dry-run")
        .ok()
        .prints("namespace: gitops");
}

#[test]
fn an_application_whose_file_leaves_the_deployed_folder_is_removed() {
    let fleet = Shape::PlainFolders.fleet();
    fleet.write(
        "clusters/north-1/later/dns.yaml",
        fleet.read("clusters/north-1/dns.yaml"),
    );
    fleet.git("rm -q clusters/north-1/dns.yaml");
    fleet.run("diff").ok().prints("- dns-north-1 on north-1");
}

#[test]
fn a_root_that_moves_to_another_clusters_folder_moves_to_that_cluster() {
    let fleet = without_applications();
    let root = |name| shapes::application(&fleet, name, "shared", "in-cluster");
    fleet.write("shared/a.yaml", config_map("a", "us"));
    for (cluster, name) in [("north-1", "db"), ("north-1", "web"), ("south-1", "web")] {
        fleet.write(&format!("clusters/{cluster}/{name}.yaml"), root(name));
    }
    fleet
        .commit()
        .git("mv clusters/north-1/db.yaml clusters/south-1");
    fleet.run("diff").ok().prints("cluster: north-1 → south-1");
    assert_eq!(
        each(&fleet.findings("check --since HEAD"), "rule"),
        ["application-moved"]
    );
}

#[test]
fn removing_what_is_assumed_to_be_deployed_is_reported() {
    let fleet = without_applications();
    fleet.git("rm -rq clusters/north-1/apps");
    assert_eq!(
        each(&fleet.findings("check --since HEAD"), "rule"),
        ["app-removed"]
    );
}

#[test]
#[ignore = "needs Helm"]
fn an_assumed_parent_that_fails_gives_no_tick_and_one_that_does_not_parse_is_an_error() {
    let fleet = without_root().with_helm();
    fleet.write(
        "environments/templates/more.yaml",
        "{{ required \"it needs a region\" .Values.region }}",
    );
    assert!(!has_tick(&fleet, "check --render"));
    fleet.write("environments/templates/more.yaml", "{{ if }");
    fleet
        .run("check --render")
        .exits(1)
        .prints("error[render-failed]");
}

#[test]
#[ignore = "needs Helm"]
fn namesakes_on_several_clusters_each_count_as_unknown() {
    let fleet = without_root().with_helm();
    let dependency = "dependencies: [{name: a, version: 1.0.0, repository: 'https://charts.example.com'}]\nversion:";
    fleet.edit("applications/dns/Chart.yaml", "version:", dependency);
    for line in ["check --deep", "diff --deep"] {
        assert_eq!(
            each(&fleet.json(0, line)["unknown"], "cluster"),
            CLUSTERS,
            "{line}"
        );
    }
}
