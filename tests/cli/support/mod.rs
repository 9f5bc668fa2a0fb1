//! A sandbox with its own home, git configuration and PATH, and repositories in it.

pub mod fleets;
pub mod servers;
pub mod shapes;

use std::fmt;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_incubate");
pub const URL: &str = "https://git.example.com/platform/fleet.git";

/// Compares with the file of that name in the top-level `snapshots/`.
pub fn snapshot(name: &str, text: impl fmt::Display) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(concat!(env!("CARGO_MANIFEST_DIR"), "/snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, text.to_string()));
}

/// A folder inside a sandbox, usually a repository. The sandbox goes when its last folder does.
#[derive(Clone)]
pub struct Dir {
    sandbox: Arc<tempfile::TempDir>,
    pub path: PathBuf,
}

impl Dir {
    /// The root of a new sandbox. Its PATH holds git, a few shell tools and incubate, and no Helm.
    pub fn sandbox() -> Self {
        let sandbox = Arc::new(
            tempfile::Builder::new()
                .prefix("incubate-")
                .tempdir()
                .unwrap(),
        );
        let root = Self {
            path: sandbox.path().canonicalize().unwrap(),
            sandbox,
        };
        root.write(
            "home/.gitconfig",
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n",
        );
        std::fs::create_dir(root.path.join("bin")).unwrap();
        std::fs::create_dir(root.path.join("tmp")).unwrap();
        symlink(BINARY, root.path.join("bin/incubate")).unwrap();
        root.with_programs(&["git", "sh", "cat", "head"])
    }

    /// Puts programs of this machine on the sandbox's PATH.
    pub fn with_programs(self, programs: &[&str]) -> Self {
        for program in programs {
            let found = which::which(program)
                .unwrap_or_else(|_| panic!("this test needs {program} on PATH"));
            symlink(found, self.root().path.join("bin").join(program)).unwrap();
        }
        self
    }

    pub fn with_helm(self) -> Self {
        self.with_programs(&["helm"])
    }

    /// An empty repository, `fleet`, in a new sandbox.
    pub fn repository() -> Self {
        let root = Self::sandbox();
        root.git("init --quiet fleet");
        root.join("fleet")
    }

    pub fn root(&self) -> Self {
        Self {
            sandbox: self.sandbox.clone(),
            path: self.sandbox.path().canonicalize().unwrap(),
        }
    }

    pub fn join(&self, path: impl AsRef<Path>) -> Self {
        Self {
            sandbox: self.sandbox.clone(),
            path: self.path.join(path),
        }
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.path.display())
    }

    pub fn command(&self, program: &str) -> Command {
        let root = self.root().path;
        let mut command = Command::new(root.join("bin").join(program));
        command
            .current_dir(&self.path)
            .env_clear()
            .stdin(Stdio::null());
        command
            .env("HOME", root.join("home"))
            .env("PATH", root.join("bin"))
            .env("TMPDIR", root.join("tmp"));
        command
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CEILING_DIRECTORIES", &root);
        command
            .env("GIT_AUTHOR_DATE", "2026-01-01T00:00:00Z")
            .env("GIT_COMMITTER_DATE", "2026-01-01T00:00:00Z");
        command
    }

    pub fn finish(&self, command: &mut Command, input: &[u8]) -> Run {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A program that refuses early closes its input.
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
            root: self.root().path,
        }
    }

    /// Runs incubate with the shell words of `line`.
    pub fn run(&self, line: &str) -> Run {
        self.run_with(line, b"")
    }

    pub fn run_with(&self, line: &str, input: &[u8]) -> Run {
        self.finish(
            self.command("incubate").args(shlex::split(line).unwrap()),
            input,
        )
    }

    /// The JSON that incubate prints. It must exit with `code`: a refusal has no findings either.
    #[track_caller]
    pub fn json(&self, code: i32, line: &str) -> Value {
        self.run(&format!("{line} --format json"))
            .exits(code)
            .json()
    }

    /// The findings of a check that may pass or fail, as long as they alone decide which.
    #[track_caller]
    pub fn findings(&self, line: &str) -> Value {
        let run = self.run(&format!("{line} --format json"));
        let mut report = run.json();
        let has_errors = each(&report["findings"], "severity").contains(&"error".to_owned());
        assert_eq!(
            report["error"]["code"].as_str(),
            has_errors.then_some("findings"),
            "{run}"
        );
        run.exits(i32::from(has_errors));
        report["findings"].take()
    }

    pub fn sh(&self, script: &str) -> Run {
        self.finish(self.command("sh").args(["-ec", script]), b"")
    }

    /// Runs git, which must succeed, and returns what it printed.
    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        self.finish(self.command("git").args(shlex::split(line).unwrap()), b"")
            .ok()
            .stdout
            .trim_end()
            .to_owned()
    }

    /// A file of a commit, byte for byte.
    #[track_caller]
    pub fn show(&self, revision: &str, path: &str) -> String {
        self.finish(
            self.command("git")
                .args(["show", &format!("{revision}:{path}")]),
            b"",
        )
        .ok()
        .stdout
    }

    /// The paths that the last commit of `revision` changed.
    pub fn changed(&self, revision: &str) -> Vec<String> {
        self.git(&format!(
            "diff-tree -r --name-only --no-commit-id {revision}"
        ))
        .lines()
        .map(str::to_owned)
        .collect()
    }

    /// Every file that the last commit of `revision` added or changed, each under its path.
    pub fn added(&self, revision: &str) -> String {
        self.changed(revision)
            .iter()
            .map(|path| format!("==> {path} <==\n{}\n", self.show(revision, path)))
            .collect()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let file = self.path.join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, content).unwrap();
        self
    }

    pub fn link(&self, path: &str, target: &str) -> &Self {
        let link = self.path.join(path);
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(target, link).unwrap();
        self
    }

    pub fn script(&self, path: &str, body: &str) {
        self.write(path, format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(self.path.join(path), std::fs::Permissions::from_mode(0o755))
            .unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path.join(path)).unwrap()
    }

    /// Replaces the first `old` in a file of the work tree. It must be there.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no {old:?}:\n{text}");
        self.write(path, text.replacen(old, new, 1))
    }

    /// Commits the whole work tree.
    pub fn commit(&self) -> &Self {
        self.git("add --all");
        self.git("commit --quiet --allow-empty --message 'Change the fleet'");
        self
    }

    pub fn switch(&self, branch: &str) -> &Self {
        self.git(&format!("switch --quiet {branch}"));
        self
    }

    /// Runs an incubate command that makes one review branch, merges that, and stays on the env
    /// branch.
    #[track_caller]
    pub fn merged(&self, line: &str) -> &Self {
        let report = self.run(&format!("{line} --format json")).ok().json();
        let field = |key: &str| report["changes"][0][key].as_str().unwrap();
        self.switch(field("base"))
            .git(&format!("merge --quiet --no-edit {}", field("branch")));
        self.git(&format!("branch --delete {}", field("branch")));
        self
    }

    /// A clone of this repository, beside it.
    pub fn cloned(&self, name: &str, flags: &str) -> Self {
        self.root()
            .git(&format!("clone --quiet {flags} {} {name}", self.url()));
        self.root().join(name)
    }

    /// All that a user could lose: refs, HEAD, the index and the work tree's changes.
    pub fn state(&self) -> String {
        [
            "for-each-ref",
            "rev-parse --symbolic-full-name HEAD",
            "ls-files --stage",
            "status --porcelain",
            "diff",
        ]
        .map(|line| self.git(line))
        .join("\n")
    }
}

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    root: PathBuf,
}

impl Run {
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self}");
        self
    }

    /// Asserts that `text` was said on stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "expected {text:?} in\n{self}");
        self
    }

    /// Asserts that `text` was printed on stdout.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "expected {text:?} in\n{self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause} in\n{self}"))
    }
}

/// Both streams and the exit code, with the sandbox's path taken out.
impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)]
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
        {
            write!(
                f,
                "--- {name}\n{}",
                text.replace(&*self.root.to_string_lossy(), "[sandbox]")
            )?;
        }
        writeln!(f, "--- exit {}", self.code)
    }
}

/// The text at `key` of each object in a JSON list.
pub fn each(list: &Value, key: &str) -> Vec<String> {
    list.as_array()
        .unwrap()
        .iter()
        .filter_map(|item| item[key].as_str())
        .map(str::to_owned)
        .collect()
}
