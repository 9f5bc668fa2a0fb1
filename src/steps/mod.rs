//! What the user does next, as exact commands. They work whatever is checked out.

pub mod offboarding;

use indexmap::IndexSet;
use itertools::Itertools;
use serde::Serialize;

use crate::error::Result;
use crate::fleet::{AppOfApps, Fleet};
use crate::forge::PullRequest;
use crate::git::Remote;
use crate::layout::ClusterId;
use crate::names;
use crate::text::shell;

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    /// Says which step it is to a script.
    pub id: &'static str,
    pub title: String,
    pub commands: Vec<String>,
}

impl Step {
    pub fn new(
        id: &'static str,
        title: impl Into<String>,
        commands: impl IntoIterator<Item = String>,
    ) -> Self {
        Self { id, title: title.into(), commands: commands.into_iter().collect() }
    }

    /// The step with each command once, if there is anything to run.
    pub fn of(id: &'static str, title: &str, commands: impl IntoIterator<Item = String>) -> Option<Self> {
        Some(Self::new(id, title, commands.into_iter().collect::<IndexSet<_>>()))
            .filter(|step| !step.commands.is_empty())
    }
}

/// A review branch on its way into an env branch.
pub struct Merge<'a> {
    pub fleet: &'a Fleet,
    /// Where the branch is pushed.
    pub remote: Option<&'a Remote>,
    /// Where it is merged: the remote that Argo CD reads, which in a fork's clone is another.
    pub upstream: Option<&'a Remote>,
    pub branch: &'a str,
    pub target: &'a str,
    pub is_pushed: bool,
    /// False where only the remote has the branch, or has more of it.
    pub is_local: bool,
    /// The pull request, once it is open.
    pub request: Option<&'a str>,
    pub is_bare: bool,
}

impl<'a> Merge<'a> {
    pub fn pull_request(&self) -> Option<PullRequest<'a>> {
        Some(PullRequest::new(
            self.fleet.settings.forge,
            self.remote?,
            self.upstream?,
            self.target,
            self.branch,
        ))
    }

    pub fn push_step(&self) -> Option<Step> {
        Step::of(
            "push",
            "Push the branch.",
            self.remote.filter(|_| !self.is_pushed).map(|remote| remote.push_command(self.branch)),
        )
    }

    pub fn merge_step(&self) -> Step {
        let Self { branch, target, .. } = *self;
        let Some((pushed, remote)) = self.remote.zip(self.upstream) else {
            let commands = match self.is_bare {
                true => vec![shell(["git", "fetch", ".", &format!("{branch}:{target}")])],
                false => vec![shell(["git", "switch", target]), shell(["git", "merge", "--no-edit", branch])],
            };
            return Step::new("merge", format!("Review it, and merge it into {target}."), commands);
        };
        let fetch = remote.fetch_command(target);
        match self.request.map(str::to_owned).or_else(|| self.pull_request()?.page()) {
            Some(url) => Step::new(
                "merge",
                format!("Have it reviewed and merged at {url} and fetch the result."),
                [fetch],
            ),
            None => {
                let tip = if self.is_local { branch.to_owned() } else { format!("{}/{branch}", pushed.name) };
                let push = |source: &str| shell(["git", "push", &remote.name, &format!("{source}:{target}")]);
                let merge = match self.is_bare {
                    true => vec![push(&tip)],
                    false => vec![
                        fetch.clone(),
                        shell(["git", "switch", "--detach", &self.merged()]),
                        shell(["git", "merge", "--no-edit", &tip]),
                        push("HEAD"),
                        "git checkout -".to_owned(),
                    ],
                };
                Step::new(
                    "merge",
                    format!("Have it reviewed and merged into {target}, or merge it yourself."),
                    merge.into_iter().chain([fetch]),
                )
            }
        }
    }

    /// The merge, as the request itself tells it.
    pub fn merged_by_request(&self) -> Step {
        Step::new(
            "merge",
            "Merge this request, and fetch the result.",
            self.upstream.map(|remote| remote.fetch_command(self.target)),
        )
    }

    /// The env branch once the merge is fetched.
    pub fn merged(&self) -> String {
        self.upstream
            .map_or_else(|| self.target.to_owned(), |remote| format!("{}/{}", remote.name, self.target))
    }

    /// Pipes a file of the merged branch into `kubectl apply`.
    fn apply(&self, path: &str, cluster: &AppOfApps<'_>) -> String {
        let show = shell(["git", "show", &format!("{}:{path}", self.merged())]);
        let apply = ["apply", "--namespace", &cluster.id().env.namespace, "--filename", "-"];
        format!("{show} | {}", in_context("kubectl", cluster, &apply))
    }
}

pub const APPLICATIONS: &str = "applications.argoproj.io";

/// Where each cluster runs its own Argo CD, the same names exist everywhere, and only the context tells them apart.
fn in_context(program: &str, cluster: &AppOfApps<'_>, arguments: &[&str]) -> String {
    let flag = if program == "argocd" { "--argocd-context" } else { "--context" };
    let context: &[&str] = if cluster.argocd().is_own() { &[flag, &cluster.id().name] } else { &[] };
    shell([&[program], context, arguments].concat())
}

/// `title`, with a word on the contexts if the commands for `clusters` name any.
pub fn with_context_note(title: &str, clusters: &[AppOfApps<'_>]) -> String {
    if clusters.iter().any(|cluster| cluster.argocd().is_own()) {
        format!("{title} The context is the cluster's name: adjust it to yours.")
    } else {
        title.to_owned()
    }
}

/// A command in the cluster's Argo CD namespace.
pub fn kubectl(cluster: &AppOfApps<'_>, arguments: &[&str]) -> String {
    in_context("kubectl", cluster, &[&["--namespace", &cluster.id().env.namespace], arguments].concat())
}

pub fn argocd(cluster: &AppOfApps<'_>, arguments: &[&str]) -> String {
    in_context("argocd", cluster, arguments)
}

fn render(id: &ClusterId, revision: &str) -> String {
    format!("incubate render {} {}", shell(id.flags()), shell(["--ref", revision]))
}

/// A command that prints the name of each live resource of Argo CD's `kind` that the cluster renders at `revision`.
pub fn rendered_names(cluster: &AppOfApps<'_>, revision: &str, kind: &str) -> String {
    let get = kubectl(cluster, &["get", "--ignore-not-found", "--output=name", "-f", "-"]);
    format!("{} | {get} | sed -n 's|^{kind}.argoproj.io/||p'", render(cluster.id(), revision))
}

pub fn qualified(cluster: &AppOfApps<'_>) -> Option<String> {
    Some(format!("{}/{}", cluster.id().env.namespace, cluster.parent_name()?))
}

pub fn load<'a>(fleet: &'a Fleet, ids: &[ClusterId]) -> Result<Vec<AppOfApps<'a>>> {
    use rayon::prelude::*;
    let wanted: std::collections::HashSet<_> = ids.iter().collect();
    fleet
        .clusters()
        .filter(|cluster| wanted.contains(cluster.id()))
        .collect::<Vec<_>>()
        .into_par_iter()
        .map(AppOfApps::load)
        .collect()
}

/// What the catalog says a person has to do for the apps that `is_new` accepts.
pub fn app_notes(clusters: &[AppOfApps<'_>], is_new: impl Fn(&str) -> bool) -> Vec<Step> {
    let notes = clusters.iter().flat_map(|cluster| {
        let catalog = cluster.fleet.settings.catalog().ok();
        let entries =
            cluster.values.iter().flat_map(|values| values.running()).filter(|entry| is_new(&entry.name));
        let apps = entries.filter_map(move |entry| catalog?.app_of(entry, cluster.chart()));
        apps.flat_map(|app| app.about.notes.iter().map(|note| format!("{}: {note}", app.name)))
    });
    notes.collect::<IndexSet<_>>().into_iter().map(|note| Step::new("prepare", note, [])).collect()
}

pub fn sync(merge: &Merge<'_>, clusters: &[AppOfApps<'_>], prune: bool) -> impl Iterator<Item = Step> {
    let sync = |cluster: &AppOfApps<'_>| {
        let flags: &[&str] = if prune { &["--prune"] } else { &[] };
        Some(argocd(cluster, &[&["app", "sync", &qualified(cluster)?], flags].concat()))
    };
    let title = if prune {
        "Sync the parent with pruning. This is the step that deletes."
    } else {
        "Sync the parent, which creates the children."
    };
    let parentless = clusters.iter().filter(|cluster| !cluster.has_parent() && !prune);
    let apply = |cluster: &AppOfApps<'_>| {
        let apply =
            in_context("kubectl", cluster, &["apply", "--namespace", &cluster.id().env.namespace, "-f", "-"]);
        format!("{} | {apply}", render(cluster.id(), &merge.merged()))
    };
    let by_hand =
        "There is no parent in this env. If no tooling of yours reads its values files, apply the children.";
    Step::of("sync", &with_context_note(title, clusters), clusters.iter().filter_map(sync))
        .into_iter()
        .chain(Step::of("apply", &with_context_note(by_hand, clusters), parentless.map(apply)))
}

pub fn onboarding(merge: &Merge<'_>, after: &Fleet, ids: &[ClusterId]) -> Result<Vec<Step>> {
    let clusters = load(after, ids)?;
    let before = || merge.fleet.clusters().map(|cluster| cluster.id());
    let known: std::collections::HashSet<_> = before().map(|id| (&id.env.namespace, &id.name)).collect();
    // An Argo CD of its own has no AppProjects yet.
    let is_first = |cluster: &&AppOfApps<'_>| {
        cluster.argocd().is_own() || before().all(|id| id.env.namespace != cluster.id().env.namespace)
    };
    let first_in =
        clusters.iter().filter(is_first).unique_by(|cluster| (cluster.argocd(), &cluster.id().env.namespace));

    let mut steps: Vec<_> = merge.push_step().into_iter().chain([merge.merge_step()]).collect();
    steps.extend(first_in.filter_map(|cluster| projects(merge, after, cluster)));
    let unregistered =
        clusters.iter().filter(|cluster| !known.contains(&(&cluster.id().env.namespace, &cluster.id().name)));
    let destinations = unregistered
        .filter(|cluster| !cluster.argocd().is_own())
        .map(AppOfApps::destination_name)
        .filter(|name| name != names::IN_CLUSTER);
    let register = destinations.map(|name| shell(["argocd", "cluster", "add", &name, "--name", &name]));
    steps.extend(Step::of(
        "register",
        "Register the cluster. The first argument is its context in your kubeconfig.",
        register,
    ));
    steps.extend(app_notes(&clusters, |_| true));
    let apply = |cluster: &AppOfApps<'_>| Some(merge.apply(cluster.paths.parent.as_ref()?, cluster));
    steps.extend(Step::of(
        "apply",
        &with_context_note("Apply the parent, in the cluster that Argo CD runs in.", &clusters),
        clusters.iter().filter_map(apply),
    ));
    steps.extend(sync(merge, &clusters, false));
    let look = |cluster: &AppOfApps<'_>| match qualified(cluster) {
        Some(name) => argocd(cluster, &["app", "get", &name]),
        None => argocd(cluster, &["app", "list", "--app-namespace", &cluster.id().env.namespace]),
    };
    steps.extend(Step::of("look", "Look at the children.", clusters.iter().map(look)));
    Ok(steps)
}

fn projects(merge: &Merge<'_>, after: &Fleet, cluster: &AppOfApps<'_>) -> Option<Step> {
    let namespace = &cluster.id().env.namespace;
    let (branch, wanted) = (after.branch(merge.target)?, &after.layout().projects.of_children);
    let found: Vec<_> = wanted.iter().filter_map(|name| branch.project(name, namespace)).collect();
    let title = match found.len() {
        _ if wanted.is_empty() => return None,
        0 => format!(
            "Make sure that {namespace} has the AppProjects {}: without them no child syncs.",
            wanted.join(" and ")
        ),
        _ => format!("Apply the AppProjects, which are new in {namespace}: without them no child syncs."),
    };
    Some(Step::new(
        "projects",
        with_context_note(&title, std::slice::from_ref(cluster)),
        found.iter().map(|project| merge.apply(project.path(), cluster)).collect::<IndexSet<_>>(),
    ))
}
