//! ApplicationSets that cannot simply take one more entry, or that reach beyond the cluster.

use crate::support::shapes::{CLUSTERS, Shape, application, config_map};
use crate::support::{Dir, each};

const ADD: &str = "add --cluster east-2 --like north-1";
const OTHER: &str = "https://git.example.com/apps.git";

fn application_set(generator: &str, name: &str, url: &str, path: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: extra
  namespace: argocd
spec:
  generators:
{generator}
  template:
    metadata:
      name: '{name}'
    spec:
      project: default
      source: {{repoURL: '{url}', targetRevision: main, path: '{path}'}}
      destination: {{name: in-cluster, namespace: default}}
"
    )
}

#[test]
fn a_matrix_that_is_for_one_cluster_gets_no_second_ones_path() {
    for (element, is_repeated) in [
        ("app: dns", true),
        ("targetCluster: in-cluster", false),
        ("cluster: north-1", false),
    ] {
        let fleet = Shape::PlainFolders.fleet();
        let values = format!(
            "matrixGenerator:
  - git:
      directories:
        - path: clusters/north-1/*
  - list:
      elements:
        - {element}
"
        );
        fleet.write("sets/values.yaml", values).commit();
        let run = fleet.run(ADD).ok();
        let changed = fleet.changed("onboard/east-2");
        assert_eq!(
            changed.contains(&"sets/values.yaml".to_owned()),
            is_repeated,
            "{element}"
        );
        if !is_repeated {
            run.says("would give one cluster the other's files");
        }
    }
}

#[test]
fn an_entry_is_repeated_only_if_the_new_applications_get_names_of_their_own() {
    const SET: &str = "bootstrap/extra.yaml";
    let block =
        "    - list:\n        elements:\n          - cluster: north-1\n            app: vault";
    let flow = "    - list: {elements: [{cluster: north-1, app: vault}]}";
    let git = "    - git:\n        repoURL: URL\n        revision: main\n        directories:\n          - path: apps/dns/north-1";
    for (generator, name, is_repeated) in [
        (block, "vault-{{cluster}}", true),
        (block, "{{app}}-{{cluster}}", true),
        (block, "vault", false),
        (block, "{{app}}", false),
        (flow, "{{app}}-{{cluster}}", true),
        (flow, "{{app}}", false),
        (git, "vault-{{path.basename}}", true),
        (git, "vault", false),
        (git, "{{path[0]}}-north-1", false),
    ] {
        let fleet = Shape::ListGenerator.fleet();
        let generator = generator.replace("URL", &fleet.url());
        let set = application_set(&generator, name, &fleet.url(), "shared");
        fleet.write("shared/settings.yaml", config_map("shared", "nobody"));
        fleet.write(SET, &set).commit();

        let rules = each(&fleet.json(0, ADD)["findings"], "rule");
        let is_changed = fleet.changed("onboard/east-2").contains(&SET.to_owned());
        let is_named = rules.contains(&"entry-not-copied".to_owned());
        assert_eq!((is_changed, is_named), (is_repeated, !is_repeated), "{set}");
    }
}

#[test]
fn a_folder_that_a_cluster_generator_needs_in_another_repository_is_a_step() {
    for (path, is_a_step) in [("roots/{{ name }}", true), ("roots/all", false)] {
        let fleet = Dir::repository();
        for cluster in CLUSTERS {
            let settings = format!("clusters/{cluster}/settings.yaml");
            fleet.write(&settings, config_map("settings", cluster));
        }
        let set = application_set("    - clusters: {}", "{{name}}", OTHER, path);
        fleet.write("bootstrap/roots.yaml", set).commit();

        let steps = &fleet.json(0, ADD)["changes"][0]["steps"];
        let said = steps.to_string();
        assert_eq!(
            said.contains(&format!("roots/east-2 in {OTHER}")),
            is_a_step,
            "{said}"
        );
        // The cluster is registered with the hub, and has no Argo CD of its own.
        assert!(each(steps, "id").contains(&"register".to_owned()), "{said}");
        assert!(!said.contains("--argocd-context"), "{said}");
        assert!(!said.contains("--app-namespace"), "{said}");
    }
}

/// `hub-1` runs Argo CD. Its root deploys a set that gives each cluster an Application in the hub.
fn with_hub() -> Dir {
    let fleet = Dir::repository();
    let mut generator = "    - list:\n        elements:".to_owned();
    for cluster in ["hub-1", "north-1", "south-1"] {
        generator += &format!("\n          - cluster: {cluster}");
        let folder = format!("manifests/dns/{cluster}");
        fleet.write(
            &format!("{folder}/settings.yaml"),
            config_map("dns", cluster),
        );
        let child = application(&fleet, &format!("dns-{cluster}"), &folder, cluster);
        fleet.write(&format!("clusters/{cluster}/dns.yaml"), child);
    }
    let set = application_set(&generator, "{{cluster}}-access", OTHER, "access")
        .replace("name: in-cluster", "name: hub-1")
        .replace(
            "path: 'access'",
            "path: access, helm: {valueFiles: ['values/{{cluster}}.yaml']}",
        );
    let root = application(&fleet, "sets", "sets", "hub-1");
    fleet
        .write("sets/access.yaml", set)
        .write("clusters/hub-1/sets.yaml", root)
        .commit();
    fleet
}

#[test]
fn what_is_generated_for_a_cluster_is_its_own_wherever_it_deploys() {
    let fleet = with_hub();
    fleet
        .run(ADD)
        .ok()
        .says(&format!("access/values/east-2.yaml in {OTHER}"));
    let report = fleet.json(0, "remove --cluster north-1 --yes");
    assert!(
        report["destroys"].to_string().contains("north-1-access"),
        "{report}"
    );
    let steps = report["changes"][0]["steps"].to_string();
    assert!(
        steps.contains("the merge makes Argo CD delete north-1-access"),
        "{steps}"
    );
    assert!(
        steps.contains("cluster rm north-1") && !steps.contains("rm hub-1"),
        "{steps}"
    );
}

#[test]
fn a_cluster_whose_root_deploys_the_others_sets_is_not_removed() {
    with_hub()
        .run("remove --cluster hub-1 --yes")
        .exits(1)
        .says("manages other clusters, through clusters/hub-1/sets.yaml");
}

#[test]
fn a_matrix_stops_at_its_limit_before_it_is_multiplied_out() {
    let fleet = crate::support::shapes::Shape::ListGenerator.fleet();
    let list = |key: &str| {
        let elements: Vec<_> = (0..3000)
            .map(|number| format!("{{{key}: v{number}}}"))
            .collect();
        format!("{{list: {{elements: [{}]}}}}", elements.join(", "))
    };
    // The last element would fail the generator, if it were ever reached.
    let (first, second) = (
        list("a").replace("{a: v2999}", "{a: last, b: other}"),
        list("b"),
    );
    let matrix = format!("generators:\n    - matrix: {{generators: [{first}, {second}]}}\n");
    fleet.edit("bootstrap/dns.yaml", "generators:\n", &matrix);
    assert_eq!(each(&fleet.findings("check"), "rule"), ["build-limits"]);
}
