//! `check` and `list`: what they read, and how they report.

use crate::support::fleets::{self, NORTH_PARENT as PARENT, NORTH_VALUES as VALUES};
use crate::support::{Dir, each, snapshot};

fn faulty() -> Dir {
    let fleet = fleets::team();
    fleet
        .edit(PARENT, "Revision: main", "Revision: develop")
        .edit(VALUES, "- name: dns", "- name: certs")
        .edit(VALUES, "unit: north", "unit: k8s-west-prd-eu1");
    fleet
}

#[test]
fn reports_as_text_json_and_github_annotations() {
    let fleet = faulty();
    for format in ["text", "json", "github"] {
        snapshot(
            &format!("check_{format}"),
            fleet.run(&format!("check --format {format}")).exits(1),
        );
    }
}

#[test]
fn users_text_cannot_start_a_workflow_command_or_an_escape_code() {
    let fleet = fleets::team();
    fleet.edit(
        VALUES,
        "project: sec",
        "project: \"x%\\n::stop-commands::\\e[2J\"",
    );
    let annotations = fleet.run("check --format github").exits(1).stdout;
    assert_eq!(annotations.lines().count(), 1);
    assert!(
        annotations.contains("x%25%0A::stop-commands::\\u{1b}[2J"),
        "{annotations}"
    );
    let mut coloured = fleet.command("incubate");
    let text = fleet
        .finish(coloured.arg("check").env("CLICOLOR_FORCE", "1"), b"")
        .stdout;
    assert!(
        text.contains("\x1b[1m") && !text.contains("\x1b[2J"),
        "{text}"
    );
    assert!(
        !fleet
            .finish(coloured.env("NO_COLOR", "1"), b"")
            .to_string()
            .contains('\x1b')
    );
}

#[test]
fn reads_the_work_tree_a_revision_or_every_branch() {
    let fleet = faulty();
    fleet.run("check --ref HEAD").ok();
    fleet.commit().switch("develop").run("check").ok();
    fleet.run("check --ref main").exits(1);
    fleet.run("check --all").exits(1).says("in 12 clusters");
    fleet.cloned("bare", "--bare").run("check --all").exits(1);
    fleet
        .cloned("sparse", "--sparse")
        .run("check")
        .ok()
        .says("in 6 clusters");

    let in_ci = fleet.cloned("ci", "--depth 1 --branch main");
    in_ci.git("switch --quiet --detach");
    in_ci
        .run("check")
        .exits(1)
        .says("2 errors, 1 warning in 3 clusters");
    in_ci
        .run("check --all")
        .exits(1)
        .says("git fetch origin develop:refs/remotes/origin/develop");
}

#[test]
fn one_broken_file_is_one_finding_and_the_rest_is_checked() {
    let fleet = fleets::team();
    fleet
        .write(VALUES, b"appSpec:\n  - name: caf\xe9\n")
        .write(&PARENT.replace("north", "west"), "spec: [\n");
    fleet.edit(
        &PARENT.replace("north", "south"),
        "project: default",
        "project: sre",
    );
    assert_eq!(
        each(&fleet.json(1, "check")["findings"], "rule"),
        ["incubator-project", "invalid-yaml", "invalid-yaml"]
    );
}

#[test]
fn a_no_break_space_that_breaks_the_file_is_named() {
    let fleet = fleets::team();
    let finding = &fleet
        .edit(PARENT, "  name: inc", "  name:\u{a0}inc")
        .json(1, "check")["findings"][0];
    assert_eq!(finding["line"], 4);
    assert!(
        finding["message"]
            .as_str()
            .unwrap()
            .contains("no-break space"),
        "{finding}"
    );
}

#[test]
fn a_finding_is_silenced_on_its_line_and_a_rule_in_the_settings() {
    let fleet = faulty();
    let severities = || each(&fleet.findings("check"), "severity");
    fleet.edit(
        PARENT,
        "Revision: develop",
        "Revision: develop # incubate: ignore incubator-name",
    );
    assert_eq!(severities(), ["error", "warning", "error"]);
    fleet.edit(
        PARENT,
        "ignore incubator-name",
        "ignore incubator-name, incubator-revision",
    );
    assert_eq!(severities(), ["warning", "error"]);
    fleet.write(
        ".incubate/config.yaml",
        "version: '1'\nrules:\n  foreign-name: off\n  duplicate-entry: warning\n",
    );
    assert_eq!(severities(), ["warning"]);
    fleet.run("check").ok();
}

#[test]
fn since_reports_what_the_change_causes_and_what_it_deletes() {
    let fleet = faulty();
    fleet.commit().git("branch change");
    fleet
        .merged("add --env prd --cluster k8s-east-prd-eu1")
        .switch("change");
    let south = VALUES.replace("north", "south");
    fleet
        .edit(
            VALUES,
            "clusterSpec:",
            "# The old faults move down.\n\nclusterSpec:",
        )
        .edit(
            &south,
            "project: sec",
            "project: sec # a near miss of a removal",
        );
    assert_eq!(
        each(&fleet.json(0, "check --since main")["findings"], "rule"),
        [""; 0]
    );

    fleet
        .edit(&south, "- name: scaler", "- name: autoscaler")
        .edit(&south, "charts/dns", "charts/dsn");
    fleet.git(&format!(
        "rm --quiet {} {}",
        PARENT.replace("north", "west"),
        VALUES.replace("north", "west")
    ));
    assert_eq!(
        each(&fleet.json(1, "check --since main")["findings"], "rule"),
        ["cluster-removed", "app-removed", "path-missing"]
    );
    snapshot("check_since", fleet.run("check --since main").exits(1));
}

#[test]
fn since_counts_a_change_to_the_settings_and_compares_one_branch() {
    let fleet = fleets::team();
    assert_eq!(
        each(
            &fleet.json(0, "check --all --since main")["findings"],
            "rule"
        ),
        [""; 0]
    );
    fleet.write(".incubate/config.yaml", "version: 1\nprojects: [sre]\n");
    assert_eq!(
        each(&fleet.json(1, "check --since main")["findings"], "rule"),
        ["project-not-allowed"; 3]
    );
    fleet.commit().run("check --since main").ok();
}

#[test]
fn what_a_shallow_clone_hides_is_in_the_json() {
    let fleet = fleets::team();
    fleet.git("switch --quiet --create change");
    fleet
        .commit()
        .switch("main")
        .merged("add --env prd --cluster k8s-east-prd-eu1");
    fleet.git("switch --quiet --create trial");
    fleet.git("merge --quiet --no-edit change");
    let in_ci = |branch: &str| {
        let clone = fleet.cloned(branch, &format!("--depth 1 --branch {branch}"));
        clone.git("fetch --quiet --depth 1 origin main:refs/remotes/origin/main develop:refs/remotes/origin/develop");
        clone.json(0, "check --since origin/main")
    };
    let merged = in_ci("trial");
    assert_eq!(
        (
            &merged["findings"],
            merged["warnings"].as_array().unwrap().len()
        ),
        (&serde_json::json!([]), 1)
    );
    assert!(
        merged["warnings"][0]
            .as_str()
            .unwrap()
            .starts_with("pre-prod was not read")
    );
    assert!(
        in_ci("change")["warnings"][1]
            .as_str()
            .unwrap()
            .contains("does not reach back")
    );
}

#[test]
#[ignore = "needs Helm"]
fn a_file_with_an_odd_name_does_not_stop_the_rendering() {
    let fleet = fleets::team().with_helm();
    fleet.write(
        "values/prd/incubator-infra-a:b-values.yaml",
        "appSpec: []\n",
    );
    fleet.run("check --render").exits(1).says("in 4 clusters");
}

#[test]
#[ignore = "needs Helm"]
fn since_sees_children_renamed_through_the_chart_or_the_destination() {
    let fleet = fleets::team().with_helm();
    let rules = |flags: &str| {
        each(
            &fleet.json(0, &format!("check --since main {flags}"))["findings"],
            "rule",
        )
    };
    fleet.edit(VALUES, "name: k8s-north-prd-eu1", "name: k8s-north-prd-new");
    assert_eq!([rules(""), rules("--render")], [["app-removed"; 4]; 2]);
    fleet.git("reset --quiet --hard");
    fleet.edit(fleets::TEAM_TEMPLATE, "{prune: true}", "{}");
    assert_eq!(rules("--render"), [""; 0]);
    fleet.edit(
        fleets::TEAM_TEMPLATE,
        "name: {{ $tool.name }}-",
        "name: x-{{ $tool.name }}-",
    );
    assert_eq!(rules("--render"), ["app-removed"; 12]);
}

#[test]
fn files_as_people_write_them_give_the_same_findings() {
    let fleet = faulty();
    fleet.write(
        ".incubate/config.yaml",
        "version: 1\nprojects:\n  - sre\nrules:\n  foreign-name: error\n",
    );
    let messages = || {
        let mut found = each(&fleet.json(1, "check")["findings"], "message");
        found.sort();
        found
    };
    let clean = messages();
    assert_eq!(clean.len(), 6);
    fleet.commit();
    type Rewrite = fn(&str) -> String;
    let forms: [(&str, Rewrite); 10] = [
        ("CRLF", |text| text.replace('\n', "\r\n")),
        ("a byte-order mark", |text| format!("\u{feff}{text}")),
        ("no final newline", |text| text.trim_end().to_owned()),
        ("document markers", |text| {
            format!("# Ours.\n---\n{text}...\n")
        }),
        ("comments", |text| text.replace('\n', "  # é {{ x }}\n\n")),
        ("zero-indented lists", |text| {
            let (head, list) = text.split_at(
                text.find("\n  - ")
                    .filter(|_| !text.contains("kind: App"))
                    .unwrap_or(text.len()),
            );
            format!("{head}{}", list.replace("\n  ", "\n"))
                .replace("\nforeign-name", "\n  foreign-name")
                .replace("\n    - res", "\n  - res")
        }),
        ("flow style", |text| {
            serde_yaml::from_str::<serde_json::Value>(text)
                .unwrap()
                .to_string()
        }),
        ("block scalars", |text| {
            text.replace("Revision: develop", "Revision: >-\n      develop")
                .replace("name: certs", "name: |-\n      certs")
                .replace("name: error", "name: >-\n    error")
        }),
        ("merge keys", |text| {
            text.replace("project: sec", "!!merge <<: {project: sec}")
                .replace("project: default", "<<: [{project: default}]")
                .replace("foreign-name: error", "<<: {foreign-name: error}")
        }),
        ("an anchor defined twice", |text| {
            text.replace(
                "name: certs\n    namespace: certs",
                "name: &a certs\n    namespace: *a",
            )
            .replace("namespace: dns", "namespace: &a dns")
            .replace("sre", "&a sre")
            .replace(": error", ": &a error")
        }),
    ];
    for (form, rewrite) in forms {
        for path in [PARENT, VALUES, ".incubate/config.yaml"] {
            fleet.write(path, rewrite(&fleet.read(path)));
        }
        assert_eq!(messages(), clean, "{form}");
        fleet.git("reset --quiet --hard");
    }
    fleet.git("mv .incubate/config.yaml .incubate/config.yml");
    fleet
        .write(
            "values/prd/secrets.sops.yaml",
            "key: ENC[AES256_GCM,data:x]\n",
        )
        .write("values/prd/empty.yaml", "");
    assert_eq!(messages(), clean);
}

#[test]
fn a_large_real_file_is_within_the_limits_and_a_bomb_is_not() {
    let fleet = fleets::team();
    let shared: String = (0..40)
        .map(|key| format!("  key{key}: {}\n", "v".repeat(40)))
        .collect();
    let users: String = (0..400)
        .map(|user| format!("  user{user}: {{<<: *shared, note: {}}}\n", "n".repeat(320)))
        .collect();
    let real = format!(
        "{}shared: &shared\n{shared}users:\n{users}",
        fleet.read(VALUES)
    );
    assert!(real.len() > 140_000);
    fleet.write(VALUES, real).run("check").ok();

    let bomb: String = (1..30)
        .map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1))
        .collect();
    for past_a_limit in [format!("a0: &a0 x\n{bomb}"), "#".repeat(5 << 20)] {
        assert_eq!(
            each(
                &fleet.write(VALUES, past_a_limit).json(1, "check")["findings"],
                "rule"
            ),
            ["yaml-limits"]
        );
    }
}

#[test]
fn list_shows_every_env_branch_and_filters() {
    let fleet = fleets::team();
    fleet
        .merged("add --env dev --cluster k8s-east-dev-eu1 --without dns,logs")
        .merged("add --env dev --cluster k8s-east-dev-eu1 --kind apps");
    snapshot("list", fleet.run("list").ok());
    let clusters = &fleet.json(0, "list --env development --app dns")["clusters"];
    assert_eq!(
        each(clusters, "cluster"),
        fleets::UNITS.map(|unit| format!("k8s-{unit}-dev-eu1"))
    );
    assert_eq!(
        (&clusters[0]["apps"], &clusters[0]["branch"]),
        (&serde_json::json!(fleets::TEAM_APPS), &"develop".into())
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let fleet = fleets::team();
    for line in ["list", "list --format json", "completions bash", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = fleet
            .command("incubate")
            .args(line.split(' '))
            .stdout(writer)
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), output.stderr.as_slice()),
            (Some(0), &b""[..]),
            "{line}"
        );
    }
}

#[test]
fn what_needs_helm_says_so() {
    let fleet = fleets::team();
    fleet
        .run("check --render")
        .exits(3)
        .says("no `helm` on PATH");
    fleet
        .run(&format!("render --env prd --cluster {}", fleets::NORTH))
        .exits(3)
        .says("no `helm` on PATH");
}
