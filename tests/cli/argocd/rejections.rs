//! Where a rule of `check` says that Argo CD or Kubernetes rejects something, the real one does.

use super::lab::{Lab, WWW};
use super::steps::Steps;
use super::{NO_DEFAULT_APPS, our_fleet};
use crate::support::{Dir, each, fleets};

/// Asserts that `check` reports `rule` in the work tree, with `subject` in the message.
#[track_caller]
fn assert_reported(fleet: &Dir, rule: &str, file: &str, subject: &str) {
    let findings = &fleet.findings("check");
    let is_reported = findings.as_array().unwrap().iter().any(|finding| {
        finding["rule"] == rule
            && finding["path"] == file
            && finding["message"].as_str().unwrap().contains(subject)
    });
    assert!(
        is_reported,
        "expected {rule} about {subject:?} in {file}:\n{findings:#}"
    );
}

#[track_caller]
fn assert_clean(fleet: &Dir) {
    assert_eq!(
        each(&fleet.json(0, "check")["findings"], "message"),
        [""; 0]
    );
}

/// One edit to a sound incubator.
struct Fault {
    rule: &'static str,
    old: &'static str,
    new: &'static str,
    /// Part of the real error message.
    reason: &'static str,
}

const REFUSED_BY_KUBERNETES: [Fault; 4] = [
    Fault {
        rule: "incubator-type",
        old: "v1alpha1",
        new: "v1",
        reason: "no matches for kind",
    },
    Fault {
        rule: "incubator-field",
        old: "valueFiles:",
        new: "valuesFiles:",
        reason: r#"unknown field "spec.source.helm.valuesFiles""#,
    },
    Fault {
        rule: "invalid-name",
        old: "name: incubator-infra-",
        new: "name: Incubator_infra-",
        reason: "a lowercase RFC 1123 subdomain",
    },
    Fault {
        rule: "retyped-scalar",
        old: "targetRevision: main",
        new: "targetRevision: 1.10",
        reason: "spec.source.targetRevision in body must be of type string",
    },
];

const REFUSED_BY_ARGOCD: [Fault; 5] = [
    Fault {
        rule: "release-name-length",
        old: "releaseName:",
        new: "# releaseName:",
        reason: "the length must not be longer than 53",
    },
    Fault {
        rule: "values-file-missing",
        old: "../values/prd/",
        new: "../values/prod/",
        reason: "no such file or directory",
    },
    Fault {
        rule: "values-file-outside",
        old: "../values/",
        new: "../../values/",
        reason: "resolved to outside repository root",
    },
    Fault {
        rule: "values-file-relative",
        old: "../values/",
        new: "values/",
        reason: "generic-argo-apps-chart/values/prd/",
    },
    Fault {
        rule: "incubator-destination",
        old: "name: in-cluster",
        new: "name: in-cluster\n    server: https://kubernetes.default.svc",
        reason: "can't have both name and server defined",
    },
];

#[test]
#[ignore = "needs Argo CD: shows it and Kubernetes rejecting incubators"]
fn an_incubator_that_check_rejects_does_not_work() {
    // The shortest name that needs a `releaseName`.
    let cluster = "a".repeat(38);
    let parent = format!("incubator-infra-{cluster}");
    let file = format!("incubator/prd/{parent}.yaml");
    let apply = format!("kubectl apply --validate=strict --filename {file}");
    let fleet = our_fleet();
    fleet.merged(&format!(
        "add --env prd --cluster {cluster} --app hello {NO_DEFAULT_APPS}"
    ));
    let sound = fleet.read(&file);
    let introduce = |fault: &Fault| {
        fleet.write(&file, &sound).edit(&file, fault.old, fault.new);
        assert_reported(&fleet, fault.rule, &file, "");
    };
    let mut lab = Lab::start(&fleet, "argocd-prd", &cluster);

    for fault in &REFUSED_BY_KUBERNETES {
        introduce(fault);
        lab.refuses(&apply, fault.reason);
    }
    for fault in &REFUSED_BY_ARGOCD {
        introduce(fault);
        lab.sh(&apply);
        lab.await_error(&parent, fault.reason);
        // A new Application for each fault, so that no error is left from the one before.
        lab.sh(&format!("argocd app delete {parent} --cascade=false --yes"));
        lab.await_gone(&parent);
    }

    let elsewhere = Fault {
        rule: "incubator-namespace",
        old: "argocd-prd",
        new: "default",
        reason: "permission denied",
    };
    introduce(&elsewhere);
    lab.sh(&apply);
    lab.refuses(
        &format!("argocd app get default/{parent}"),
        elsewhere.reason,
    );
    assert_eq!(lab.sh("argocd app list --output name"), "");

    assert_clean(fleet.write(&file, &sound));
    lab.sh(&format!("{apply}\nargocd app sync {parent}"));
    lab.await_synced(&parent);
}

#[test]
#[ignore = "needs Argo CD: shows it rejecting children"]
fn a_child_that_check_rejects_does_not_sync() {
    const CLUSTER: &str = "edge-europe-west-1";
    const VALUES: &str = "values/prd/incubator-infra-edge-europe-west-1-values.yaml";
    // With the cluster's name, one character more than a label holds.
    let long = "a".repeat(63 - CLUSTER.len());
    let fleet = our_fleet();
    fleets::write_chart(&fleet, "other");
    let add = format!("add --env prd --cluster {CLUSTER} --app hello {NO_DEFAULT_APPS}");
    let steps = Steps::printed_by(fleet.commit(), &add);
    fleet.switch(&format!("onboard/prd/{CLUSTER}"));
    fleet
        .edit(
            "projects/argocd-prd/sre.yaml",
            r#"- "*""#,
            &format!("- {}", fleet.url()),
        )
        .edit(
            "projects/argocd-prd/sre.yaml",
            r#"namespace: "*""#,
            "namespace: hello*",
        )
        .edit(
            "projects/argocd-prd/sec.yaml",
            r#"server: "*""#,
            "name: another-cluster",
        );
    assert_clean(&fleet);

    // Each is an entry, the rule that reports it, what that names, and part of Argo CD's own
    // message.
    let faults = [
        (
            "repository",
            format!("namespace: hello-1, helmRepo: '{WWW}', chart: a, chartVersion: 1.0.0"),
            "project-refuses",
            format!("the repository {WWW}"),
            "is not permitted in project 'sre'",
        ),
        (
            "cluster",
            "namespace: hello-2, chartDir: charts/other, project: sec".to_owned(),
            "project-refuses",
            format!("the cluster {CLUSTER}"),
            "do not match any of the allowed destinations in project 'sec'",
        ),
        (
            "namespace",
            "namespace: forbidden, chartDir: charts/other".to_owned(),
            "project-refuses",
            "the namespace forbidden".to_owned(),
            "namespace 'forbidden' do not match any of the allowed destinations in project 'sre'",
        ),
        (
            "chart",
            "namespace: hello-3, chartDir: charts/nowhere".to_owned(),
            "path-missing",
            "charts/nowhere".to_owned(),
            "charts/nowhere: app path does not exist",
        ),
        (
            &long,
            "namespace: hello-4, chartDir: charts/other".to_owned(),
            "name-length",
            long.clone(),
            "must be no more than 63",
        ),
    ];
    for (app, fields, rule, subject, _) in &faults {
        fleet.write(
            VALUES,
            format!("{}  - {{name: {app}, {fields}}}\n", fleet.read(VALUES)),
        );
        assert_reported(&fleet, rule, VALUES, subject);
    }
    fleet.commit();

    let mut lab = Lab::start(&fleet, "argocd-prd", CLUSTER);
    lab.configure("application.resourceTrackingMethod", "label");
    steps.follow_all(&mut lab);

    lab.await_synced(&format!("hello-{CLUSTER}"));
    for (app, .., reason) in &faults {
        lab.await_error(&format!("{app}-{CLUSTER}"), reason);
    }
}
