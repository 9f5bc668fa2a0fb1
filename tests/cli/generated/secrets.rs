//! The places in which a team keeps a secret beside a cluster's other values.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::fleet::{Fleet, Tree};

/// Each planted secret starts with this.
pub const MARK: &str = "Planted";

#[derive(Clone, Copy, Debug)]
pub enum Hiding {
    UnderKey(&'static str),
    InText(&'static str),
    InVariable,
    AfterFlag,
    InSecret,
    InPatch,
    InLiteral,
    InGeneratorFile,
}

pub fn hidings() -> impl Strategy<Value = Vec<Hiding>> {
    let all = vec![
        Hiding::UnderKey("adminPassword"),
        Hiding::UnderKey("EXTERNAL_DB_PASSWORD"),
        Hiding::UnderKey("SECRET_KEY_BASE"),
        Hiding::InText("postgres://app:%@db/shop"),
        Hiding::InText("app:%@tcp(db:3306)/shop"),
        Hiding::InText("[db]\nuser = app\npassword = %\n"),
        Hiding::InText(r#"{"user": "app", "token": "%"}"#),
        Hiding::InVariable,
        Hiding::AfterFlag,
        Hiding::InSecret,
        Hiding::InPatch,
        Hiding::InLiteral,
        Hiding::InGeneratorFile,
    ];
    prop::sample::subsequence(all, 1..=6)
}

/// The tree of `fleet`, with secrets of each cluster's own in its first app. `version` is a part of
/// each.
pub fn planted(fleet: &Fleet, hidings: &[Hiding], version: usize) -> Tree {
    let (mut tree, app) = (fleet.tree(), fleet.apps[0]);
    for (number, cluster) in fleet.clusters.iter().enumerate() {
        let (folder, settings) = (
            fleet.folder(cluster, app),
            fleet.settings_file(cluster, app),
        );
        for (index, hiding) in hidings.iter().enumerate() {
            let secret = format!("{MARK}{number}x{index}x{version}");
            plant(
                &mut tree,
                *hiding,
                &secret,
                [&folder, &settings],
                &format!("extra{index}"),
            );
        }
    }
    tree
}

fn plant(tree: &mut Tree, hiding: Hiding, secret: &str, [folder, settings]: [&str; 2], name: &str) {
    let kustomization = format!("{folder}/kustomization.yaml");
    let mut set = |key: &str, value: Value| {
        let file = tree.get_mut(settings).unwrap();
        let is_manifest = file.get("kind").is_some();
        (if is_manifest { &mut file["data"] } else { file })[key] = value;
    };
    let (list, item) = match hiding {
        Hiding::UnderKey(key) => return set(key, secret.into()),
        Hiding::InText(text) => return set(name, text.replace('%', secret).into()),
        Hiding::InVariable => return set(name, json!([{"name": "API_TOKEN", "value": secret}])),
        Hiding::AfterFlag => return set(name, json!(["--password", secret])),
        Hiding::InSecret => {
            let data = json!({"conn": secret});
            let manifest = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data});
            tree.insert(format!("{folder}/{name}.yaml"), manifest);
            ("resources", json!(format!("{name}.yaml")))
        }
        Hiding::InPatch => {
            let patch = json!([{"op": "add", "path": "/data/conn", "value": secret}]);
            (
                "patches",
                json!({"target": {"kind": "Secret"}, "patch": patch.to_string()}),
            )
        }
        Hiding::InLiteral => (
            "secretGenerator",
            json!({"name": name, "literals": [format!("conn={secret}")]}),
        ),
        Hiding::InGeneratorFile => {
            if tree.contains_key(&kustomization) {
                tree.insert(
                    format!("{folder}/{name}.json"),
                    json!({"conn": secret}).to_string().into(),
                );
            }
            (
                "secretGenerator",
                json!({"name": name, "files": [format!("{name}.json")]}),
            )
        }
    };
    if let Some(Value::Object(keys)) = tree.get_mut(&kustomization) {
        let items = keys.entry(list).or_insert(json!([]));
        items.as_array_mut().unwrap().push(item);
    }
}
