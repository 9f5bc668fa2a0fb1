//! The wizard, in a real pseudo-terminal.

use rexpect::process::WaitStatus;
use rexpect::session::{PtySession, spawn_command};

use crate::support::shapes::{self, Shape};
use crate::support::{Dir, fleets};

const UP: &str = "\x1b[A";
const DOWN: &str = "\x1b[B";
const ENTER: &str = "\r";
const BACKSPACE: &str = "\x7f";
const TAB: &str = "\t";
const SHIFT_TAB: &str = "\x1b[Z";
const ESC: &str = "\x1b";
const CTRL_C: &str = "\x03";
const HIDE_CURSOR: &str = "\x1b[?25l";
const SHOW_CURSOR: &str = "\x1b[?25h";

struct Terminal {
    session: PtySession,
    seen: String,
}

impl Terminal {
    fn start(dir: &Dir, line: &str) -> Self {
        let mut command = dir.command("incubate");
        command
            .args(shlex::split(line).unwrap())
            .env("TERM", "xterm")
            .env("NO_COLOR", "1")
            .stdin(std::process::Stdio::inherit());
        Self {
            session: spawn_command(command, Some(30_000)).unwrap(),
            seen: String::new(),
        }
    }

    /// Waits for `prompt`, and then types each of `keys`.
    #[track_caller]
    fn answer(mut self, prompt: &str, keys: &[&str]) -> Self {
        self.seen += &(self.session.exp_string(prompt).unwrap() + prompt);
        for key in keys {
            self.await_raw_mode();
            self.session
                .send(key)
                .and_then(|_| self.session.flush())
                .unwrap();
        }
        self
    }

    /// A key that comes before the terminal is raw would be taken by the line discipline.
    fn await_raw_mode(&self) {
        use rustix::termios::{LocalModes, tcgetattr};
        let terminal = self.session.process().get_file_handle().unwrap();
        for _ in 0..3000 {
            std::thread::sleep(std::time::Duration::from_millis(10));
            if !tcgetattr(&terminal)
                .unwrap()
                .local_modes
                .contains(LocalModes::ICANON)
            {
                return;
            }
        }
        panic!("no question is open after:\n{}", self.seen);
    }

    /// All that was printed.
    #[track_caller]
    fn exits(mut self, code: i32) -> String {
        self.seen += &self.session.exp_eof().unwrap();
        let status = self.session.process().wait().unwrap();
        assert!(
            matches!(status, WaitStatus::Exited(_, actual) if actual == code),
            "{status:?} after:\n{}",
            self.seen
        );
        self.seen
    }
}

/// The wizard's branch has the tree that its printed command gives, and that command then has
/// nothing to do.
fn assert_command_gives_the_same(fleet: &Dir, screen: &str, branch: &str) -> String {
    let command = screen
        .lines()
        .rev()
        .find_map(|line| line.trim().strip_prefix("incubate "))
        .unwrap();
    let tree = || fleet.git(&format!("rev-parse {branch}^{{tree}}"));
    let by_wizard = tree();
    assert_eq!(fleet.json(0, command)["changes"][0]["status"], "unchanged");
    fleet.git(&format!("branch -D {branch}"));
    fleet.sh(&format!("incubate {command}")).ok();
    assert_eq!(tree(), by_wizard);
    command.to_owned()
}

#[test]
fn the_wizard_and_its_printed_command_give_one_tree() {
    let fleet = fleets::ours();
    let screen = Terminal::start(&fleet, "")
        .answer("argocd-shared-int", &[DOWN, ENTER])
        .answer("Cluster name", &["Edge_1", ENTER])
        .answer("try `edge-1`", &["no", ENTER])
        .answer("Space: tick", &[" ", "hello", " ", ENTER])
        .answer("Commit to onboard/stg/no?", &["d"])
        .answer("Commit to", &[ENTER])
        .exits(0);
    assert!(
        screen.contains("+  name: \"no\"") && screen.contains("Next steps"),
        "{screen}"
    );
    let command = assert_command_gives_the_same(&fleet, &screen, "onboard/stg/no");
    assert_eq!(
        command,
        "add --env stg --cluster no --app hello --without cert-manager --yes"
    );
}

#[test]
fn on_a_teams_chart_it_offers_siblings_and_asks_about_what_it_copied() {
    let fleet = fleets::team();
    let screen = Terminal::start(&fleet, "add --env prd --cluster k8s-north-prd-eu2")
        .answer("Model it on", &[DOWN, ENTER])
        .answer("scaler", &[" ", ENTER])
        .answer(
            "is an address of k8s-south-prd-eu1",
            &["203.0.113.99", ENTER],
        )
        .answer("is an id of", &[ENTER])
        .answer("Commit to", &[ENTER])
        .exits(0);
    assert!(!screen.contains("Cluster name"), "{screen}");
    let command = assert_command_gives_the_same(&fleet, &screen, "onboard/prd/k8s-north-prd-eu2");
    assert!(
        command
            .ends_with("--like k8s-south-prd-eu1 --without certs --set gateway=203.0.113.99 --yes"),
        "{command}"
    );
}

#[test]
fn a_copied_value_can_be_edited_in_place() {
    let fleet = fleets::team();
    let screen = Terminal::start(
        &fleet,
        "add --env prd --cluster k8s-north-prd-eu2 --like k8s-south-prd-eu1",
    )
    .answer("Space: tick", &[ENTER])
    .answer("New value", &[UP, BACKSPACE, "7", ENTER])
    .answer("is an id of", &[TAB])
    .answer("Commit to", &[ENTER])
    .exits(0);
    assert!(
        screen.contains("--set gateway=203.0.113.47 --yes"),
        "{screen}"
    );
}

#[test]
fn going_back_keeps_what_was_typed() {
    let fleet = fleets::team();
    let add = "add --env prd --cluster k8s-north-prd-eu2 --like k8s-south-prd-eu1";
    let screen = Terminal::start(&fleet, add)
        .answer("Space: tick", &[ENTER])
        .answer("New value", &["203.0.113.99", ENTER])
        .answer("is an id of", &[SHIFT_TAB])
        .answer("is an address of", &[ENTER])
        .answer("is an id of", &[TAB])
        .answer("Commit to", &[ENTER])
        .exits(0);
    assert!(screen.contains("=203.0.113.99 --yes"), "{screen}");
}

#[test]
fn a_first_step_that_has_scrolled_away_is_said_again() {
    let fleet = Shape::PlainFolders.fleet();
    let secret = "apiVersion: v1\nkind: Secret\nstringData: {password: hunter2}\n";
    fleet.write("manifests/dns/north-1/key.yaml", secret);
    // Without a parent, each Application is one more command.
    fleet.git("rm --quiet -r bootstrap");
    for app in (1..=20).map(|number| format!("app-{number}")) {
        let child = shapes::application(
            &fleet,
            &format!("{app}-north-1"),
            "manifests/logs/north-1",
            "north-1",
        );
        fleet.write(&format!("clusters/north-1/{app}.yaml"), child);
    }
    let screen = Terminal::start(fleet.commit(), "add --cluster east-2 --like north-1")
        .answer("Space: tick", &[ENTER])
        .answer("Commit to", &[ENTER])
        .exits(0);
    let last: Vec<_> = screen.lines().rev().take(10).collect();
    for needed in ["onboard/east-2", "manifests/dns/east-2/key.yaml"] {
        assert!(last.iter().any(|line| line.contains(needed)), "{screen}");
    }
}

#[test]
fn warnings_and_steps_are_broken_between_words_and_not_cut() {
    let fleet = Shape::GitGenerator.fleet();
    let secret = "clusters/north-1/dns/credentials-of-the-provider.yaml";
    fleet
        .write(
            secret,
            "apiVersion: v1\nkind: Secret\nstringData:\n  password: hunter2\n",
        )
        .commit();
    let screen = Terminal::start(&fleet, "add --cluster east-2 --like north-1")
        .answer("Space: tick", &[ENTER])
        .answer("Commit to", &[ENTER])
        .exits(0);
    let words = screen.split_whitespace().collect::<Vec<_>>().join(" ");
    for sentence in [
        &format!("warning: {secret} holds a Secret, so it was not copied"),
        "What refers to such a file fails without it.",
    ] {
        assert!(words.contains(sentence), "{screen}");
    }
    let (_, steps) = screen.split_once("Next steps").unwrap();
    assert!(steps.lines().all(|line| line.len() <= 80), "{steps}");
}

#[test]
fn an_answer_can_be_taken_back_and_all_other_values_kept_at_once() {
    let fleet = fleets::team();
    let screen = Terminal::start(&fleet, "add --env prd")
        .answer("Cluster name", &["wrong", ENTER])
        .answer("type to search", &[SHIFT_TAB])
        .answer("Cluster name", &["right", ENTER])
        .answer("type to search", &["south-prd", ENTER])
        .answer("Space: tick", &[SHIFT_TAB])
        .answer("type to search", &[ENTER])
        .answer("Space: tick", &[ENTER])
        .answer("New value", &[TAB])
        .answer("Commit to", &["b"])
        .answer("New value", &["203.0.113.99", ENTER])
        .answer("New value", &[TAB])
        .answer("Commit to", &[ENTER])
        .exits(0);
    assert!(
        screen.contains("Layout: the built-in convention, with 12 clusters"),
        "{screen}"
    );
    let command = assert_command_gives_the_same(&fleet, &screen, "onboard/prd/right");
    assert!(
        command.ends_with("--like k8s-south-prd-eu1 --set gateway=203.0.113.99 --yes"),
        "{command}"
    );
}

#[test]
fn it_asks_for_the_destination_the_url_and_the_teams_variables() {
    let fleet = fleets::ours();
    fleet.write(
        ".incubate/config.yaml",
        "version: 1\nvariables:\n  team: {prompt: Who owns it, pattern: '[a-z]+'}\n",
    );
    fleet.write(
        ".incubate/templates/app-values.yaml.tera",
        "team: {{ team }}\n",
    );
    let screen = Terminal::start(&fleet, "add --env admin --cluster hub --app hello")
        .answer("The URL", &["https://git.example.com/x.git", ENTER])
        .answer("Argo CD itself runs in", &[DOWN, ENTER])
        .answer("Who owns it", &["Pay", ENTER])
        .answer("it must match", &["pay", ENTER])
        .answer("Commit to", &["y"])
        .exits(0);
    let command = assert_command_gives_the_same(&fleet, &screen, "onboard/admin/hub");
    assert!(command.ends_with("--destination in-cluster --app hello --set team=pay --repo-url https://git.example.com/x.git --yes"), "{command}");
}

#[test]
fn esc_and_ctrl_c_leave_nothing_behind_at_any_question() {
    let fleet = fleets::ours();
    let before = (fleet.state(), fleet.git("count-objects"));
    let questions: [(&str, &[&str]); 4] = [
        ("argocd-shared-int", &[ENTER]),
        ("Cluster name", &["a", ENTER]),
        ("Space: tick", &[ENTER]),
        ("Commit to", &[]),
    ];
    for (key, last) in [ESC, CTRL_C]
        .into_iter()
        .flat_map(|key| (0..questions.len()).map(move |last| (key, last)))
    {
        let reached = questions[..last].iter().fold(
            Terminal::start(&fleet, "add"),
            |terminal, (prompt, keys)| terminal.answer(prompt, keys),
        );
        let screen = reached.answer(questions[last].0, &[key]).exits(130);
        assert!(
            screen.rfind(SHOW_CURSOR) > screen.rfind(HIDE_CURSOR),
            "{screen:?}"
        );
    }
    assert_eq!((fleet.state(), fleet.git("count-objects")), before);
}

#[test]
fn a_paste_of_many_lines_confirms_nothing() {
    let fleet = fleets::ours();
    Terminal::start(&fleet, "add --env stg")
        .answer("Cluster name", &["a\rb\rc\rd\r"])
        .answer("Commit to", &["n"])
        .exits(1);
    assert_eq!(fleet.git("branch --list onboard/*"), "");
}

#[test]
fn a_refusal_after_the_questions_gives_the_answers_back() {
    let fleet = fleets::team();
    for project in ["projects/sre.yaml", "projects/sec.yaml"] {
        fleet
            .edit(project, "{name: \"*\"", "{name: \"k8s-*\"")
            .commit();
    }
    let screen = Terminal::start(
        &fleet,
        &format!(
            "add --env prd --like {} --without dns,logs,scaler",
            fleets::NORTH
        ),
    )
    .answer("Cluster name", &["k9s-east-prd-eu1", ENTER])
    .exits(1);
    assert!(
        screen.contains("your answers so far: incubate add --env prd --cluster k9s-east-prd-eu1"),
        "{screen}"
    );
}

#[test]
fn what_can_fail_fails_before_the_first_question() {
    let fleet = fleets::ours();
    assert!(
        Terminal::start(&fleet, "add --cluster Not_A_Name")
            .exits(2)
            .contains("cannot be a cluster's name")
    );
    fleet
        .root()
        .write("home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    assert!(
        Terminal::start(&fleet, "add")
            .exits(3)
            .contains("git does not know who commits here")
    );
}

#[test]
fn a_removal_needs_the_name_typed() {
    let fleet = fleets::ours();
    fleet.merged("add --env prd --cluster edge-1");
    let screen = Terminal::start(&fleet, "remove --env prd --cluster edge-1")
        .answer("Type the cluster's name", &["y", ENTER])
        .answer("that is not edge-1", &["edge-1", ENTER])
        .exits(0);
    assert!(
        screen.contains("cert-manager-edge-1") && screen.contains("Committed"),
        "{screen}"
    );
}

#[test]
fn a_cancelled_demo_removes_its_fleet() {
    let root = Dir::sandbox();
    // Ctrl-C reaches both the question and the signal's handler, in either order.
    for key in [ESC].into_iter().chain([CTRL_C; 5]) {
        let demo = Terminal::start(&root, "demo").answer("argocd-shared-int", &[]);
        // With more to remove, an exit that does not wait for the removal shows.
        let fleet = std::fs::read_dir(root.path.join("tmp"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path();
        (0..500).for_each(|serial| std::fs::create_dir(fleet.join(serial.to_string())).unwrap());
        demo.answer("", &[key]).exits(130);
        assert_eq!(std::fs::read_dir(root.path.join("tmp")).unwrap().count(), 0);
    }
}

#[test]
fn a_password_is_asked_for_and_never_on_the_screen() {
    let fleet = fleets::team();
    let file = |cluster: &str| format!("overrides/{cluster}/certs/values.yaml");
    fleet
        .write(
            &file(fleets::NORTH),
            "password: hush1\ntoken: hush2\nurl: amqp://app:hush4@queue\n",
        )
        .commit();
    let screen = Terminal::start(
        &fleet,
        &format!(
            "add --env prd --cluster k8s-north-prd-eu2 --like {} --without dns,logs,scaler",
            fleets::NORTH
        ),
    )
    .answer("`password` holds a secret", &["hush3", ENTER])
    .answer("`token` holds a secret", &[ENTER])
    .answer("`url` holds a secret", &["hush5", ENTER])
    .answer("Commit to", &["d"])
    .answer("Commit to", &[ENTER])
    .exits(0);
    assert!(
        !screen.contains("hush") && screen.contains("+password: ***"),
        "{screen}"
    );
    assert_eq!(
        fleet.show("onboard/prd/k8s-north-prd-eu2", &file("k8s-north-prd-eu2")),
        "password: hush3\ntoken: hush2\nurl: amqp://app:hush5@queue\n"
    );
}

#[test]
fn a_cluster_that_is_not_offered_can_be_typed() {
    let fleet = Shape::Overlays.fleet();
    fleet
        .write("edge/red/dns.yaml", shapes::config_map("dns", "red"))
        .commit();
    let screen = Terminal::start(&fleet, "add --cluster pink")
        .answer("Model it on", &[DOWN, DOWN, ENTER])
        .answer("a cluster to copy", &["rod", ENTER])
        .answer("no such cluster", &["red", ENTER])
        .answer("Apps", &[ENTER])
        .answer("Commit", &[ENTER])
        .exits(0);
    assert_eq!(
        fleet.changed("onboard/pink"),
        [".incubate/config.yaml", "edge/pink/dns.yaml"]
    );
    assert_command_gives_the_same(&fleet, &screen, "onboard/pink");
}
