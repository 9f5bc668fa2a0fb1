//! Starts `tests/lab/run`, runs shell lines inside it, and reads the state of its clusters.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::{Value, json};

use crate::support::Dir;

const HARNESS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/run");
/// Where the harness serves `$LAB_DIR/www`.
pub const WWW: &str = "http://127.0.0.1:8001/www";
/// Generous, since only a failing test waits it out.
const PATIENCE: Duration = Duration::from_secs(45);
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// Runs inside the lab: for each line of input, runs the script in the folder `$1` and prints its
/// exit code.
const RUNNER: &str = r#"
echo ready
while read -r _; do
  timeout "$2" bash -e -o pipefail "$1/script" </dev/null >"$1/stdout" 2>"$1/stderr"
  echo $?
done
"#;

/// A lab is a dozen servers, and two of them at once starve a small machine.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

pub struct Lab {
    harness: Child,
    replies: BufReader<ChildStdout>,
    /// Holds the current script and its output.
    exchange: Dir,
    namespace: String,
    cluster: String,
    _turn: MutexGuard<'static, ()>,
}

impl Lab {
    /// Argo CD runs in `namespace`, `cluster` is the target's kubeconfig context, and scripts run
    /// in `fleet`.
    pub fn start(fleet: &Dir, namespace: &str, cluster: &str) -> Self {
        let turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        let exchange = fleet.root().join("lab");
        exchange.write("script", "");
        let log = std::fs::File::create(exchange.path.join("harness.log")).unwrap();
        let path = format!(
            "{}:{}",
            fleet.root().path.join("bin").display(),
            env::var("PATH").unwrap()
        );
        let mut harness = fleet
            .command(HARNESS)
            .args([namespace, cluster, "bash", "-c", RUNNER, "runner"])
            .arg(&exchange.path)
            .arg(PATIENCE.as_secs().to_string())
            .env("PATH", path)
            .envs(crd_folder().map(|folder| ("INCUBATE_CRDS", folder)))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(log)
            .spawn()
            .unwrap();
        let replies = BufReader::new(harness.stdout.take().unwrap());
        let (namespace, cluster) = (namespace.to_owned(), cluster.to_owned());
        let mut lab = Self {
            harness,
            replies,
            exchange,
            namespace,
            cluster,
            _turn: turn,
        };
        let greeting = lab.reply();
        assert_eq!(
            greeting.as_deref(),
            Some("ready"),
            "{}",
            lab.exchange.read("harness.log")
        );
        lab
    }

    fn reply(&mut self) -> Option<String> {
        (&mut self.replies).lines().next()?.ok()
    }

    /// What the script printed; or, if it failed, its exit code and both streams.
    fn attempt(&mut self, script: &str) -> Result<String, String> {
        self.exchange.write("script", script);
        let asked = writeln!(self.harness.stdin.as_mut().unwrap());
        let code = asked
            .ok()
            .and_then(|()| self.reply())
            .ok_or("the lab has stopped")?;
        let (stdout, stderr) = (self.exchange.read("stdout"), self.exchange.read("stderr"));
        if code == "0" {
            Ok(stdout)
        } else {
            Err(format!("{stdout}{stderr}--- exit {code}"))
        }
    }

    /// Runs a script that must succeed, and returns what it printed.
    #[track_caller]
    pub fn sh(&mut self, script: &str) -> String {
        match self.attempt(script) {
            Ok(stdout) => stdout,
            Err(output) => panic!("$ {script}\n{output}"),
        }
    }

    /// Runs a script that must fail, and give `reason`.
    #[track_caller]
    pub fn refuses(&mut self, script: &str, reason: &str) {
        let outcome = self.attempt(script);
        assert!(
            outcome
                .as_ref()
                .is_err_and(|output| output.contains(reason)),
            "expected a failure with {reason:?} from\n$ {script}\n{outcome:?}"
        );
    }

    /// Sets a key of argocd-cm.
    pub fn configure(&mut self, key: &str, value: &str) {
        let patch = json!({"data": {key: value}}).to_string();
        let patch = shlex::try_quote(&patch).unwrap();
        self.sh(&format!(
            "kubectl --namespace {} patch configmap argocd-cm --patch {patch}",
            self.namespace
        ));
    }

    /// What `kubectl get QUERY` finds in the cluster that hosts Argo CD; null for nothing.
    #[track_caller]
    pub fn in_host(&mut self, query: &str) -> Value {
        let found = self.sh(&format!(
            "kubectl get {query} --ignore-not-found --output json"
        ));
        if found.is_empty() {
            Value::Null
        } else {
            serde_json::from_str(&found).unwrap()
        }
    }

    #[track_caller]
    pub fn in_target(&mut self, query: &str) -> Value {
        self.in_host(&format!("--context {} {query}", self.cluster))
    }

    pub fn application(&mut self, name: &str) -> Value {
        self.in_host(&format!(
            "--namespace {} application {name}",
            self.namespace
        ))
    }

    pub fn application_names(&mut self) -> Vec<String> {
        names(&self.in_host("applications --all-namespaces"))
    }

    /// The values that the chart of `fleets::write_chart` was deployed with in the target; null if
    /// it is not there.
    pub fn deployed_values(&mut self, namespace: &str, release: &str) -> Value {
        let map = self.in_target(&format!("--namespace {namespace} configmap {release}"));
        assert!(
            map["metadata"]["deletionTimestamp"].is_null(),
            "{release} is being deleted"
        );
        map["data"]["values"]
            .as_str()
            .map_or(Value::Null, |values| serde_json::from_str(values).unwrap())
    }

    /// Returns the Application once `is_reached` accepts its status.
    #[track_caller]
    pub fn await_status(
        &mut self,
        name: &str,
        wanted: &str,
        is_reached: impl Fn(&Value) -> bool,
    ) -> Value {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let application = self.application(name);
            if is_reached(&application["status"]) {
                return application;
            }
            assert!(
                Instant::now() < deadline,
                "{name} never showed {wanted:?}:\n{application:#}"
            );
            thread::sleep(POLL_INTERVAL);
        }
    }

    /// Returns the Application once a sync has finished and left it Synced and Healthy.
    #[track_caller]
    pub fn await_synced(&mut self, name: &str) -> Value {
        self.await_status(name, "Synced", |status| {
            status["operationState"]["phase"] == "Succeeded"
                && status["sync"]["status"] == "Synced"
                && status["health"]["status"] == "Healthy"
        })
    }

    #[track_caller]
    pub fn await_gone(&mut self, name: &str) {
        let (namespace, seconds) = (&self.namespace, PATIENCE.as_secs());
        self.sh(&format!(
            "kubectl --namespace {namespace} wait application {name} --for delete --timeout {seconds}s"
        ));
    }

    /// Waits until a condition of the Application, or its sync, gives `reason`.
    #[track_caller]
    pub fn await_error(&mut self, name: &str, reason: &str) {
        self.await_status(name, reason, |status| {
            let conditions = status["conditions"].as_array().into_iter().flatten();
            conditions.chain([&status["operationState"]]).any(|report| {
                report["message"]
                    .as_str()
                    .is_some_and(|message| message.contains(reason))
            })
        });
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        if thread::panicking() {
            let evidence = self.attempt(r#"tail -n 5 "$LAB_DIR"/logs/*; argocd app list"#);
            eprintln!("{}", evidence.unwrap_or_else(|output| output));
        }
        // Waiting closes the runner's input, which ends it, and the lab with it.
        let _ = self.harness.wait();
    }
}

/// Absolute, since the lab runs in another folder. The harness reports it if it is missing.
fn crd_folder() -> Option<std::path::PathBuf> {
    std::path::absolute(env::var_os("INCUBATE_CRDS")?).ok()
}

/// The names in a list of Kubernetes objects.
pub fn names(list: &Value) -> Vec<String> {
    let items = list["items"].as_array().into_iter().flatten();
    items
        .map(|item| item["metadata"]["name"].as_str().unwrap().to_owned())
        .collect()
}
