//! What makes a plain edit of a fleet do harm to another cluster.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::fleet::{Fleet, Shape, Tree, application, config_map, manifest};

#[derive(Clone, Copy, Debug)]
pub struct Hazards {
    /// A selector keeps the sibling, and only that, out of an ApplicationSet.
    pub exclusion: bool,
    /// A JSON patch finds the last element of a list generator by its position.
    pub patch_by_position: bool,
    /// The first cluster runs an Application on behalf of each.
    pub hub: bool,
    /// Another cluster has a tenant that is called like the sibling.
    pub namesake: bool,
}

pub fn hazards() -> impl Strategy<Value = Hazards> {
    any::<[bool; 4]>().prop_map(|[exclusion, patch_by_position, hub, namesake]| Hazards {
        exclusion,
        patch_by_position,
        hub,
        namesake,
    })
}

impl Hazards {
    pub fn add_to(self, tree: &mut Tree, fleet: &Fleet) {
        let list = |key: &str, names: &[&str]| {
            let elements: Value = names.iter().map(|name| json!({key: name})).collect();
            json!({"list": {"elements": elements}})
        };
        if self.exclusion {
            let expression = json!({"key": "name", "operator": "NotIn", "values": [fleet.sibling]});
            let selector =
                json!({"matchLabels": {"tier": "old"}, "matchExpressions": [expression]});
            add_set(
                tree,
                "legacy",
                json!({"clusters": {"selector": selector}}),
                "{{name}}",
                "{{name}}",
            );
        }
        if self.hub {
            add_set(
                tree,
                "machines",
                list("cluster", &fleet.clusters),
                "{{cluster}}",
                fleet.clusters[0],
            );
        }
        if self.namesake {
            let other = fleet
                .clusters
                .iter()
                .find(|name| **name != fleet.sibling)
                .unwrap();
            add_set(
                tree,
                "tenant",
                list("tenant", &["alice", fleet.sibling, "bob"]),
                "{{tenant}}",
                other,
            );
        }
        if self.has_patch(fleet) {
            let path = format!(
                "/spec/generators/0/list/elements/{}/size",
                fleet.clusters.len() - 1
            );
            let patch = json!([{"op": "replace", "path": path, "value": "large"}]).to_string();
            let patches =
                json!([{"target": {"kind": "ApplicationSet", "name": "dns"}, "patch": patch}]);
            let sets = fleet.apps.iter().map(|app| format!("{app}.yaml"));
            tree.insert(
                "bootstrap/kustomization.yaml".into(),
                json!({"resources": sets.collect::<Value>(), "patches": patches}),
            );
            tree.get_mut("bootstrap/dns.yaml").unwrap()["spec"]["template"]["metadata"]["labels"] =
                json!({"size": "{{size}}"});
        }
    }

    /// If so, removing an element moves the patch to another cluster, or to none.
    pub fn has_patch(self, fleet: &Fleet) -> bool {
        self.patch_by_position && fleet.shape == Shape::ListGenerator
    }
}

fn add_set(tree: &mut Tree, name: &str, generator: Value, suffix: &str, destination: &str) {
    let folder = format!("common/{name}");
    let template = application(&format!("{name}-{suffix}"), &folder, destination);
    let set = json!({
        "metadata": {"name": name, "namespace": "argocd"},
        "spec": {"generators": [generator], "template": template},
    });
    tree.insert(
        format!("{folder}/settings.yaml"),
        config_map(name, json!({"size": "small"})),
    );
    tree.insert(format!("more/{name}.yaml"), manifest("ApplicationSet", set));
}
