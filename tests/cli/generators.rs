//! What `add` does about ApplicationSets that cannot simply take one more entry.

use crate::support::shapes::{CLUSTERS, Shape, config_map};
use crate::support::{Dir, each};

const ADD: &str = "add --cluster east-2 --like north-1";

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
    const OTHER: &str = "https://git.example.com/apps.git";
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
            said.contains(&format!("{path} in {OTHER}")),
            is_a_step,
            "{said}"
        );
        // The cluster is registered with the hub, and has no Argo CD of its own.
        assert!(each(steps, "id").contains(&"register".to_owned()), "{said}");
        assert!(!said.contains("--argocd-context"), "{said}");
    }
}
