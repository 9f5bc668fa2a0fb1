//! A build reads only its staged inputs, and has no network: confined where the system allows, and
//! otherwise only on inputs that are understood.

use std::net::TcpListener;

use serde_json::Value;

use crate::support::shapes::{Shape, config_map};
use crate::support::{Dir, each, fleets};

const OVERLAY: &str = "apps/dns/overlays/north-1/kustomization.yaml";
const PRIVATE: &str = "private-7391";

#[derive(Clone, Copy, PartialEq)]
enum Installed {
    Directly,
    /// As asdf does it. A script cannot run confined.
    BehindShim,
}

/// A fleet with a server on loopback, and a file outside the repository.
struct Scene {
    fleet: Dir,
    server: TcpListener,
}

impl Scene {
    fn new(program: &str, installed: Installed) -> Self {
        let mut fleet = Shape::Overlays.fleet();
        if installed == Installed::Directly {
            fleet = fleet.with_programs(&[program]);
        } else {
            let real = which::which(program).unwrap();
            fleet.root().script(
                &format!("bin/{program}"),
                &format!("exec {} \"$@\"", real.display()),
            );
        }
        fleet
            .root()
            .write("outside.json", format!(r#"{{"required": ["{PRIVATE}"]}}"#));
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        server.set_nonblocking(true).unwrap();
        Self { fleet, server }
    }

    /// Writes `text` to `file`, with `WEB` and `OUTSIDE` filled in, and requires that a diff neither
    /// calls the server nor shows the file outside.
    #[track_caller]
    fn diff_with(&self, file: &str, text: &str) -> Value {
        let text = text
            .replace(
                "WEB",
                &format!("http://{}", self.server.local_addr().unwrap()),
            )
            .replace(
                "OUTSIDE",
                self.fleet
                    .root()
                    .path
                    .join("outside.json")
                    .to_str()
                    .unwrap(),
            );
        let run = self
            .fleet
            .write(file, &text)
            .run("diff --deep --format json");
        assert!(
            self.server.accept().is_err(),
            "a request was sent for {text}"
        );
        assert!(!run.to_string().contains(PRIVATE), "{run}");
        run.json()
    }
}

fn kustomize_stays_inside(program: &str, installed: Installed, reason: &str) {
    let scene = Scene::new(program, installed);
    // A file from outside its folder makes the build run without Kustomize's own restrictor.
    let start = "resources: [../../base/settings.yaml]\n";
    let harmless = format!("{start}commonAnnotations: {{seen: by-kustomize}}\n");
    let report = scene.diff_with(OVERLAY, &harmless);
    assert!(
        report["applications"].to_string().contains("by-kustomize"),
        "{report:#}"
    );

    scene
        .fleet
        .write(&OVERLAY.replace("kustomization.yaml", "a.env"), "A=1\n");
    for rest in [
        "configMapGenerator: [{name: dns, behavior: merge, Files: [k=OUTSIDE]}]",
        "configMapGenerator: [{name: e, envs: ['WEB/env?x=a.env']}]",
        "Components: [WEB/component.git]",
        "Patches: [{path: WEB/patch.yaml}]",
    ] {
        let report = scene.diff_with(OVERLAY, &format!("{start}{rest}\n"));
        assert_eq!(
            each(&report["unknown"], "application"),
            ["dns-north-1"],
            "{rest}"
        );
    }
    // Go takes the long `ſ` for an `s`, so only Kustomize sees these patches.
    for path in ["WEB/patch.yaml", "OUTSIDE"] {
        let report = scene.diff_with(OVERLAY, &format!("{start}patcheſ: [{{path: '{path}'}}]\n"));
        let reasons = each(&report["unknown"], "reason").concat();
        assert!(reasons.contains(reason), "{path}: {report:#}");
    }
}

#[test]
#[ignore = "needs Kustomize and Landlock"]
fn kustomize_is_confined() {
    for program in ["kustomize", "kubectl"] {
        kustomize_stays_inside(
            program,
            Installed::Directly,
            "its build asks for the network",
        );
    }
}

#[test]
#[ignore = "needs Kustomize"]
fn where_kustomize_cannot_be_confined_it_builds_only_what_is_understood() {
    kustomize_stays_inside("kustomize", Installed::BehindShim, "cannot be confined");
}

fn helm_stays_inside(installed: Installed) {
    const SCHEMA: &str = "charts/web/values.schema.json";
    let scene = Scene::new("helm", installed);
    let fleet = &scene.fleet;
    fleets::write_chart(fleet, "web");
    fleet.edit(
        "clusters/north-1/dns.yaml",
        "apps/dns/overlays/north-1",
        "charts/web",
    );
    fleet.write("clusters/north-1/settings.yaml", config_map("a", "b"));
    fleet.git("rm --quiet clusters/north-1/kustomization.yaml");
    fleet
        .commit()
        .write("charts/web/values.yaml", "a: {seen: by-helm}\n");
    for schema in [
        r#"{"properties": {"a": {"$ref": "WEB/a.json"}}}"#,
        r#"{"$id": "WEB/values.json", "properties": {"a": {"$ref": "a.json"}}}"#,
        r##"{"$id": "WEB/values.json", "definitions": {"a": {}}, "properties": {"a": {"$ref": "#/definitions/a"}}}"##,
        r#"{"$schema": "WEB/meta.json"}"#,
        r#"{"properties": {"a": {"$ref": "file://OUTSIDE"}}}"#,
    ] {
        let report = scene.diff_with(SCHEMA, schema);
        assert!(
            report["applications"].to_string().contains("by-helm"),
            "{schema}: {report:#}"
        );
    }
    // A schema that needs nothing else is applied.
    fleet.write(SCHEMA, r#"{"required": ["size"]}"#);
    fleet.run("check --deep").prints("size");
}

#[test]
#[ignore = "needs Helm and Landlock"]
fn helm_is_confined() {
    helm_stays_inside(Installed::Directly);
}

#[test]
#[ignore = "needs Helm"]
fn where_helm_cannot_be_confined_it_skips_a_schema_that_is_not_understood() {
    helm_stays_inside(Installed::BehindShim);
}
