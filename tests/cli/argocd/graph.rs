//! One repository goes to Argo CD and to incubate, which must agree on every Application that
//! results, and on every refusal. `graph.yaml` has the rows.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use super::lab::Lab;
use crate::support::Dir;

const NAMESPACE: &str = "argocd";
const PARENT: &str = "parents/hub-1.yaml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    files: BTreeMap<String, String>,
    agreed: BTreeMap<String, Row>,
    refused: BTreeMap<String, Row>,
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Row {
    /// Laid over the spec of an Application that reads the row's folder.
    spec: Value,
    /// The spec of an ApplicationSet, in place of that. `shows` goes into its template.
    set: Value,
    shows: Value,
    files: BTreeMap<String, String>,
    links: BTreeMap<String, String>,
    /// The files of another repository, which is the row's folder `in`.
    submodule: BTreeMap<String, String>,
    /// How many Applications come of it, beside its own.
    makes: usize,
    /// What Argo CD says, and the rule that says the same.
    says: String,
    rule: String,
}

fn table() -> Table {
    serde_yaml::from_str(include_str!("graph.yaml")).unwrap()
}

fn merge(base: &mut Value, patch: &Value) {
    match (base, patch) {
        (Value::Object(base), Value::Object(patch)) => {
            for (key, value) in patch {
                if value.is_null() {
                    base.remove(key);
                } else {
                    merge(base.entry(key).or_insert(Value::Null), value);
                }
            }
        }
        (_, Value::Null) => {}
        (base, patch) => *base = patch.clone(),
    }
}

impl Row {
    fn manifest(&self, name: &str) -> Value {
        let mut spec = json!({
            "project": "default",
            "destination": {"name": "in-cluster", "namespace": NAMESPACE},
            "source": {"repoURL": "@URL", "targetRevision": "main", "path": "@HERE/in"},
        });
        let metadata = json!({"name": name, "namespace": NAMESPACE});
        if self.set.is_null() {
            spec["syncPolicy"] = json!({"automated": {}});
            merge(&mut spec, &self.spec);
            return json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": spec});
        }
        spec["source"]["path"] = json!("nothing");
        let mut set = json!({"template": {"metadata": self.shows, "spec": spec}});
        merge(&mut set, &self.set);
        json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": metadata, "spec": set})
    }

    fn write(&self, fleet: &Dir, group: &str, name: &str) {
        let folder = format!("{group}/{name}");
        let manifest = (
            &"root.yaml".to_owned(),
            &format!("{:#}", self.manifest(name)),
        );
        for (path, text) in self.files.iter().chain([manifest]) {
            fleet.write(
                &format!("{folder}/{path}"),
                filled(text, fleet).replace("@HERE", &folder),
            );
        }
        for (path, target) in &self.links {
            fleet.link(&format!("{folder}/{path}"), target);
        }
        if !self.submodule.is_empty() {
            fleet.root().git(&format!("init --quiet {name}"));
            let other = fleet.root().join(name);
            for (path, text) in &self.submodule {
                other.write(path, filled(text, fleet));
            }
            let url = other.commit().url();
            fleet.git(&format!(
                "-c protocol.file.allow=always submodule --quiet add {url} {folder}/in"
            ));
        }
    }
}

/// `@LEAF(name)` is an Application that deploys nothing.
fn filled(text: &str, fleet: &Dir) -> String {
    let leaf = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: $1, namespace: argocd}, \
                spec: {project: default, destination: {name: in-cluster}, source: {repoURL: '@URL', targetRevision: main, path: nothing}}}";
    let text = regex::Regex::new(r"@LEAF\(([^)]*)\)")
        .unwrap()
        .replace_all(text, format!("---\n{leaf}"));
    text.replace("@URL", &fleet.url())
}

fn fleet_with(table: &Table, group: &str, rows: &BTreeMap<String, Row>) -> Dir {
    // `git submodule` is a shell script.
    let root = Dir::sandbox().with_programs(&["helm", "kustomize", "sed", "basename", "uname"]);
    root.git("init --quiet fleet");
    let fleet = root.join("fleet");
    for (path, text) in &table.files {
        fleet.write(path, filled(text, &fleet));
    }
    rows.iter()
        .for_each(|(name, row)| row.write(&fleet, group, name));
    fleet.write("agreed/README.md", "").commit();
    fleet
}

/// What both sides have to agree on, by name.
fn comparable(applications: &Value) -> BTreeMap<String, Value> {
    let fields = |application: &Value| {
        let metadata = &application["metadata"];
        let mut annotations = metadata["annotations"]
            .as_object()
            .cloned()
            .unwrap_or_default();
        annotations.remove("argocd.argoproj.io/tracking-id");
        annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
        let fields = json!([
            metadata["namespace"],
            metadata["labels"],
            annotations,
            metadata["finalizers"],
            application["spec"]
        ]);
        (metadata["name"].as_str().unwrap().to_owned(), fields)
    };
    applications
        .as_array()
        .unwrap()
        .iter()
        .map(fields)
        .collect()
}

#[test]
#[ignore = "needs the lab"]
fn argo_cd_makes_the_applications_that_we_work_out() {
    let table = table();
    let fleet = fleet_with(&table, "agreed", &table.agreed);
    let report = fleet.json(0, "render --env live --cluster hub-1 --recursive");
    assert_eq!(report["unknown"], json!([]));
    let ours = comparable(&report["children"]);
    let roots = table
        .agreed
        .values()
        .filter(|row| row.set.is_null())
        .count();
    let made: usize = table.agreed.values().map(|row| row.makes).sum();
    assert_eq!(ours.len(), 1 + roots + made, "{:#?}", ours.keys());

    let mut lab = Lab::start(&fleet, NAMESPACE, "edge-1");
    lab.sh(&format!("kubectl apply --filename {PARENT}"));
    let deadline = Instant::now() + Duration::from_secs(240);
    loop {
        let mut theirs = comparable(&lab.in_host("applications --all-namespaces")["items"]);
        theirs.remove("hub-1");
        if theirs == ours {
            break;
        }
        let differs = |name: &&String| ours.get(*name) != theirs.get(*name);
        let describe = |name: &String| {
            format!(
                "{name}\n  ours:   {}\n  theirs: {}\n",
                json!(ours.get(name)),
                json!(theirs.get(name))
            )
        };
        let differences: String = ours
            .keys()
            .chain(theirs.keys().filter(|name| !ours.contains_key(*name)))
            .filter(differs)
            .map(describe)
            .collect();
        assert!(Instant::now() < deadline, "{differences}");
        std::thread::sleep(Duration::from_secs(2));
    }
}

#[test]
#[ignore = "needs the lab"]
fn argo_cd_refuses_what_we_report() {
    let table = table();
    let fleet = fleet_with(&table, "refused", &table.refused);
    let findings = fleet.findings("check --deep");
    for (name, row) in &table.refused {
        let is_of_row = |finding: &&Value| {
            finding["path"]
                .as_str()
                .unwrap()
                .starts_with(&format!("refused/{name}/"))
        };
        let rules: Vec<_> = findings
            .as_array()
            .unwrap()
            .iter()
            .filter(is_of_row)
            .map(|finding| &finding["rule"])
            .collect();
        assert_eq!(rules, [row.rule.as_str()], "{name}: {findings:#}");
    }

    // One such link spoils a whole branch.
    fleet.git("switch --quiet --create linked");
    fleet.link("python", "/usr/bin/python3").commit();
    assert!(fleet.findings("check").to_string().contains("link-outside"));
    fleet.switch("main");

    let mut lab = Lab::start(&fleet, NAMESPACE, "edge-1");
    lab.sh("for project in refused/*/project.yaml; do kubectl apply --filename $project; done");
    lab.sh(&format!(
        "sed 's/targetRevision: main/targetRevision: linked/' {PARENT} | kubectl apply --filename -"
    ));
    let mut accepted = Vec::new();
    for (name, row) in &table.refused {
        let answer = lab.sh(&format!(
            "kubectl apply --filename refused/{name}/root.yaml 2>&1 || true"
        ));
        if !answer.contains(&row.says) {
            accepted.push((name, row));
        }
    }
    for (name, row) in accepted {
        let kind = if row.set.is_null() {
            "application"
        } else {
            "applicationset"
        };
        lab.sh(&format!(
            "until kubectl --namespace {NAMESPACE} get {kind} {name} --output jsonpath={{.status}} | grep --fixed-strings -- {}; do sleep 1; done",
            shlex::try_quote(&row.says).unwrap()
        ));
    }
    lab.await_error("hub-1", "out-of-bounds symlinks");
}

#[test]
#[ignore = "needs the lab"]
fn the_empty_fields_that_we_report_are_those_that_keep_a_parent_out_of_sync() {
    let probe = |helm: Value| json!({"source": {"path": "probe", "helm": helm}});
    let children = [
        json!({"source": {"directory": {"recurse": false}}}),
        json!({"source": {"chart": ""}}),
        json!({"ignoreDifferences": [{"group": "", "kind": "Service", "jsonPointers": ["/a"]}]}),
        json!({"syncPolicy": {"automated": {"prune": false}}}),
        probe(json!({})),
        probe(json!({"releaseName": "a", "skipCrds": false})),
        probe(json!({"releaseName": "b", "valueFiles": []})),
        probe(json!({"releaseName": "c", "values": ""})),
        probe(json!({"releaseName": "d", "valuesObject": {"on": false}})),
    ];
    let parent = |(index, child): (usize, &Value)| {
        let mut spec = json!({"source": {"path": "@HERE/workload"}});
        merge(&mut spec, child);
        let manifest = Row {
            spec,
            ..Row::default()
        }
        .manifest(&format!("child-{index}"));
        let workload =
            format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: map-{index}}}}}");
        let files = [
            ("in/a.yaml", format!("{manifest:#}")),
            ("workload/a.yaml", format!("---\n{workload}")),
        ];
        let files = files.map(|(path, text)| (path.to_owned(), text)).into();
        (
            format!("parent-{index}"),
            Row {
                files,
                ..Row::default()
            },
        )
    };
    let rows: BTreeMap<_, _> = children.iter().enumerate().map(parent).collect();
    let fleet = fleet_with(&table(), "agreed", &rows);
    let reported = crate::support::each(&fleet.findings("check"), "path");

    let mut lab = Lab::start(&fleet, NAMESPACE, "edge-1");
    lab.sh(&format!("kubectl apply --filename {PARENT}"));
    let mut seen = Vec::new();
    for (index, child) in children.iter().enumerate() {
        let parent = format!("parent-{index}");
        lab.await_status(&format!("child-{index}"), "a finished sync", |status| {
            status["operationState"]["phase"] == "Succeeded"
        });
        let status = lab.sh(&format!("argocd app get {parent} --refresh --output json"));
        let status: Value = serde_json::from_str(&status).unwrap();
        let is_reported = reported.contains(&format!("agreed/{parent}/in/a.yaml"));
        if is_reported != (status["status"]["sync"]["status"] == "OutOfSync") {
            seen.push(format!("{child}: reported is {is_reported}"));
        }
    }
    assert_eq!(seen, [""; 0]);
}
