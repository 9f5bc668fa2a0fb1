//! The command line. Commands and flags are a promise to scripts: add to them, and change none.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::layout::Kind;
use crate::ops::demo::Shape;
use crate::request::Answers;

/// Add a Kubernetes cluster to an Argo CD repository, on a branch to review
#[derive(Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  incubate                                   # the wizard
  incubate add --env stg --cluster edge-1    # the same, from a script
  incubate check                             # lint the work tree
  incubate demo                              # try it on a throw-away fleet

It exits 0 on success, even if nothing had to change; 1 for a refusal or a failed check;
2 for a mistake in the command; 3 for a failure of git, Helm or the machine; 130 when cancelled."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Everywhere")]
pub struct Global {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub directory: Option<PathBuf>,
    /// Read the settings from DIR, in place of .incubate
    #[arg(long, value_name = "DIR", global = true)]
    pub config: Option<PathBuf>,
    /// How to print the result; github and sarif are for check, and markdown for diff and compare
    #[arg(long, global = true, default_value = "text")]
    pub format: Format,
    /// Show each program that is run, and why each file is taken for a cluster's
    #[arg(long, global = true)]
    pub verbose: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Github,
    Sarif,
    Markdown,
}

#[derive(Subcommand)]
pub enum Command {
    /// Onboard a cluster, on a new review branch
    #[command(after_help = "\
Examples:
  incubate add
  incubate add --env prd --cluster edge-1 --app traefik --without external-dns --dry-run
  incubate add --cluster edge-2 --like edge-1 --set fqdn=edge-2.example.com --pr
  incubate add --cluster edge-2 --amend --set loadBalancerIP=192.0.2.10
  incubate add --cluster edge-2 --refresh
  incubate add --from clusters.csv --format json")]
    Add(Add),
    /// Offboard a cluster, on a new review branch
    #[command(after_help = "\
Examples:
  incubate remove --cluster edge-1 --dry-run
  incubate remove --env stg --cluster edge-1 --yes --pr")]
    Remove(Remove),
    /// Add an app to clusters that exist, or remove one
    #[command(
        subcommand,
        after_help = "\
Examples:
  incubate app add traefik --env stg --cluster 'edge-*'
  incubate app remove traefik --env stg --cluster edge-1 --yes"
    )]
    App(App),
    /// Find the lines that would fail a sync, or deploy the wrong thing
    #[command(after_help = "\
Examples:
  incubate check
  incubate check --all --render
  incubate check --fix --dry-run
  incubate check --since origin/main --format github")]
    Check(Check),
    /// Explain a rule, with a faulty input, its finding and the fix
    #[command(after_help = "\
Examples:
  incubate explain retyped-scalar
  incubate explain    # list the rules")]
    Explain {
        /// The name in a finding's brackets
        rule: Option<String>,
    },
    /// Show what a change does to Applications
    #[command(after_help = "\
Examples:
  incubate diff
  incubate diff --ref onboard/prd/edge-1 --deep
  incubate diff --since origin/main --format markdown")]
    Diff(Diff),
    /// Show how two clusters differ, beyond their names
    #[command(after_help = "\
Examples:
  incubate compare edge-1 edge-2
  incubate compare stg/edge-1 prd/edge-1 --app traefik")]
    Compare(Compare),
    /// Show the clusters and their apps
    #[command(after_help = "\
Examples:
  incubate list
  incubate list --env prd --app cert-manager --format json")]
    List(List),
    /// Print the Applications that are made for a cluster
    #[command(after_help = "\
Examples:
  incubate render --env prd --cluster edge-1
  incubate render --env int --cluster edge-2 --ref origin/pre-prod | kubectl apply -f -")]
    Render(Render),
    /// List the known apps, or explain one
    #[command(after_help = "\
Examples:
  incubate catalog
  incubate catalog kube-prometheus-stack")]
    Catalog {
        /// The app to explain
        app: Option<String>,
    },
    /// Override and test the templates
    #[command(
        subcommand,
        after_help = "\
Examples:
  incubate templates export
  incubate templates test --update"
    )]
    Templates(Templates),
    /// Create a fleet, or propose what an existing one lacks
    #[command(after_help = "\
Examples:
  incubate init fleet --repo-url https://git.example.com/platform/fleet.git
  incubate init --dry-run
  incubate init --like clusters/edge-1")]
    Init(Init),
    /// Run the wizard on a throw-away fleet
    #[command(after_help = "\
Examples:
  incubate demo
  incubate demo --shape overlays playground")]
    Demo {
        /// Where to create it [default: a temporary folder]
        dir: Option<PathBuf>,
        /// How the fleet is laid out
        #[arg(long, default_value = "incubator")]
        shape: Shape,
    },
    /// Print a shell's completion script
    #[command(after_help = "\
Examples:
  source <(incubate completions bash)
  incubate completions fish > ~/.config/fish/completions/incubate.fish")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write a man page for each command
    #[command(after_help = "Examples:\n  incubate man ~/.local/share/man/man1")]
    Man {
        /// The folder for them
        dir: PathBuf,
    },
}

/// The flags of every command that commits.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Committing")]
pub struct Commit {
    /// Show the change, and commit nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Ask nothing: take the defaults, and confirm
    #[arg(long, short)]
    pub yes: bool,
    /// The review branch's name
    #[arg(long, value_name = "NAME")]
    pub branch: Option<String>,
    /// Start from REV, in place of the env's branch
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// The commit's subject
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    pub message: Option<String>,
    /// The URL that Argo CD reads this repository from
    #[arg(long, value_name = "URL")]
    pub repo_url: Option<String>,
    /// Do not build the change with Helm or Kustomize
    #[arg(long)]
    pub no_render: bool,
    /// The remote [default: origin, or the only one]
    #[arg(long, value_name = "NAME")]
    pub remote: Option<String>,
    /// Fetch the env branches first
    #[arg(long)]
    pub fetch: bool,
    /// Fetch, commit and push
    #[arg(long)]
    pub push: bool,
    /// Push, and open a pull request with gh or glab
    #[arg(long)]
    pub pr: bool,
    #[command(flatten)]
    pub elsewhere: Elsewhere,
}

#[derive(Args, Default)]
pub struct Add {
    #[command(flatten)]
    pub answers: Answers,
    /// Onboard every row of a YAML, JSON or CSV file; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = [
        "env", "cluster", "kind", "destination", "app", "without", "like", "set", "replace",
        "value",
    ])]
    pub from: Option<PathBuf>,
    /// Add these answers to the cluster's review branch, as a new commit
    #[arg(long, conflicts_with = "from")]
    pub amend: bool,
    /// Bring the cluster's review branch up to date with its base and the sibling, without a force
    #[arg(long, conflicts_with = "from")]
    pub refresh: bool,
    #[command(flatten)]
    pub commit: Commit,
}

/// Names a cluster that exists.
#[derive(Args)]
pub struct Which {
    /// The cluster's env, where it cannot be told
    #[arg(long, value_name = "ENV")]
    pub env: Option<String>,
    /// The cluster's name
    #[arg(long, value_name = "NAME")]
    pub cluster: String,
    /// Which of its two app lists, if a cluster has one for platform tools and one for workloads
    #[arg(long, ignore_case = true, default_value = "infra")]
    pub kind: Kind,
}

#[derive(Args)]
pub struct Remove {
    #[command(flatten)]
    pub which: Which,
    #[command(flatten)]
    pub commit: Commit,
}

#[derive(Subcommand)]
pub enum App {
    /// Add an app to every cluster that matches, in one commit
    #[command(
        mut_arg("cluster", as_glob),
        after_help = "\
Examples:
  incubate app add traefik --env stg --cluster '*'
  incubate app add grafana --env prd --cluster edge-1 --set grafana.host=grafana.example.com"
    )]
    Add(AppAdd),
    /// Remove an app from every cluster that matches, in one commit
    #[command(
        mut_arg("cluster", as_glob),
        after_help = "\
Examples:
  incubate app remove traefik --env stg --cluster 'edge-*' --dry-run
  incubate app remove traefik --env stg --cluster edge-1 --yes"
    )]
    Remove(AppRemove),
}

fn as_glob(cluster: clap::Arg) -> clap::Arg {
    cluster
        .value_name("GLOB")
        .help("A cluster's name, or a glob for several")
}

#[derive(Args)]
pub struct AppAdd {
    /// An app of another cluster or of the catalog, or a chart folder
    pub app: String,
    #[command(flatten)]
    pub which: Which,
    /// Copy the app from this cluster, as NAME, ENV/NAME or its path
    #[arg(long, value_name = "CLUSTER")]
    pub like: Option<String>,
    /// Answer a fact of the copy, or the app's question as APP.KEY=VALUE
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Change text copied from another cluster, in all its places
    #[arg(long, value_name = "OLD=NEW")]
    pub replace: Vec<String>,
    /// Change one copied value, by its place; KEY is dotted
    #[arg(long, value_name = "FILE:KEY=NEW")]
    pub value: Vec<String>,
    /// Refuse while anything copied is left to review
    #[arg(long)]
    pub strict: bool,
    #[command(flatten)]
    pub commit: Commit,
}

#[derive(Args)]
pub struct AppRemove {
    /// The app's name, as `list` shows it
    pub app: String,
    #[command(flatten)]
    pub which: Which,
    #[command(flatten)]
    pub commit: Commit,
}

/// How what lies outside this repository is read.
#[derive(Args, Clone, Default)]
#[command(about = None, long_about = None)]
pub struct Elsewhere {
    /// Read the repository at URL from the clone in DIR; may be repeated
    #[arg(long, value_name = "URL=DIR")]
    pub repo_map: Vec<String>,
    /// Let Helm and git fetch the charts and repositories that are missing
    #[arg(long)]
    pub online: bool,
}

#[derive(Args)]
pub struct Check {
    /// Read REV, in place of the work tree
    #[arg(long = "ref", value_name = "REV")]
    pub revision: Option<String>,
    /// Read every env branch, in place of the work tree
    #[arg(long, conflicts_with = "revision")]
    pub all: bool,
    /// Read what is staged, in place of the work tree
    #[arg(long, conflicts_with_all = ["revision", "all"])]
    pub staged: bool,
    /// Report only what has come since REV, and what Argo CD will delete
    #[arg(long, value_name = "REV")]
    pub since: Option<String>,
    /// Run Helm and Kustomize on all that makes Applications, and check those too
    #[arg(long)]
    pub render: bool,
    /// Like --render, and build the workloads too
    #[arg(long)]
    pub deep: bool,
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
    /// Mend in the work tree what has one right answer
    #[arg(long, conflicts_with_all = ["revision", "all", "staged"])]
    pub fix: bool,
    /// With --fix, show the diff and change nothing
    #[arg(long, requires = "fix")]
    pub dry_run: bool,
    #[command(flatten)]
    pub elsewhere: Elsewhere,
}

#[derive(Args)]
pub struct Diff {
    /// Compare with the point at which the change left REV [default: its env's branch]
    #[arg(long, value_name = "REV")]
    pub since: Option<String>,
    /// Read REV, in place of the work tree
    #[arg(long = "ref", value_name = "REV")]
    pub revision: Option<String>,
    /// Build the workloads too, and show the resources that change
    #[arg(long)]
    pub deep: bool,
    #[command(flatten)]
    pub elsewhere: Elsewhere,
}

#[derive(Args)]
pub struct Compare {
    /// A cluster, as NAME, ENV/NAME or its path
    pub left: String,
    /// The cluster to compare it with
    pub right: String,
    /// Only this app
    #[arg(long, value_name = "APP")]
    pub app: Option<String>,
    /// Which of its two app lists, if a cluster has one for platform tools and one for workloads
    #[arg(long, ignore_case = true, default_value = "infra")]
    pub kind: Kind,
}

#[derive(Args)]
pub struct List {
    /// Only this env's clusters
    #[arg(long, value_name = "ENV")]
    pub env: Option<String>,
    /// Only the clusters that run this app
    #[arg(long, value_name = "APP")]
    pub app: Option<String>,
}

#[derive(Args)]
pub struct Render {
    #[command(flatten)]
    pub which: Which,
    /// Read REV [default: the work tree if it has the cluster, else the env's branch]
    #[arg(long = "ref", value_name = "REV")]
    pub revision: Option<String>,
    /// Print all of the cluster's Applications, at any depth, and nothing else
    #[arg(long)]
    pub recursive: bool,
    #[command(flatten)]
    pub elsewhere: Elsewhere,
}

#[derive(Subcommand)]
pub enum Templates {
    /// Write the built-in templates to .incubate/templates
    #[command(after_help = "Examples:\n  incubate templates export")]
    Export,
    /// Render every env and kind, run the rules, and compare with .incubate/snapshots
    #[command(after_help = "\
Examples:
  incubate templates test
  incubate templates test --set team=payments --update")]
    Test {
        /// Accept what is rendered as the new snapshots
        #[arg(long)]
        update: bool,
        /// Give a variable that has no default
        #[arg(long, value_name = "KEY=VALUE")]
        set: Vec<String>,
    },
}

#[derive(Args)]
pub struct Init {
    /// A new or empty folder, or a repository [default: here]
    pub dir: Option<PathBuf>,
    /// Propose the settings that find this cluster, given as NAME or its path, and those like it
    #[arg(long, value_name = "CLUSTER")]
    pub like: Option<String>,
    #[command(flatten)]
    pub commit: Commit,
}

impl Command {
    /// It is `None` for a command that builds nothing.
    pub fn elsewhere(&self) -> Option<&Elsewhere> {
        Some(match self {
            Self::Add(Add { commit, .. })
            | Self::Remove(Remove { commit, .. })
            | Self::App(App::Add(AppAdd { commit, .. }) | App::Remove(AppRemove { commit, .. }))
            | Self::Init(Init { commit, .. }) => &commit.elsewhere,
            Self::Check(Check { elsewhere, .. })
            | Self::Diff(Diff { elsewhere, .. })
            | Self::Render(Render { elsewhere, .. }) => elsewhere,
            _ => return None,
        })
    }
}
