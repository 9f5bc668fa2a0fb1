//! What the user does next, as exact commands. They work whatever is checked out.

pub mod offboarding;

use indexmap::IndexSet;
use itertools::Itertools;
use serde::Serialize;

use crate::error::Result;
use crate::fleet::{Fleet, Subject};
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
pub struct Route<'a> {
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

impl<'a> Route<'a> {
    pub fn pull_request(&self) -> Option<PullRequest<'a>> {
        Some(PullRequest::new(
            self.fleet.settings.forge,
            self.remote?,
            self.upstream?,
            self.target,
            self.branch,
        ))
    }

    pub fn push(&self) -> Option<Step> {
        Step::of(
            "push",
            "Push the branch.",
            self.remote.filter(|_| !self.is_pushed).map(|remote| remote.push_command(self.branch)),
        )
    }

    pub fn merge(&self) -> Step {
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
    fn apply(&self, path: &str, subject: &Subject<'_>) -> String {
        let show = shell(["git", "show", &format!("{}:{path}", self.merged())]);
        let apply = ["apply", "--namespace", &subject.id().env.namespace, "--filename", "-"];
        format!("{show} | {}", in_context("kubectl", subject, &apply))
    }
}

pub const APPLICATIONS: &str = "applications.argoproj.io";

/// Where each cluster runs its own Argo CD, the same names exist everywhere, and only the context tells them apart.
fn in_context(program: &str, subject: &Subject<'_>, arguments: &[&str]) -> String {
    let flag = if program == "argocd" { "--argocd-context" } else { "--context" };
    let context: &[&str] = if subject.has_own_argocd() { &[flag, &subject.id().name] } else { &[] };
    shell([&[program], context, arguments].concat())
}

/// `title`, with a word on the contexts if the commands for `subjects` name any.
pub fn with_context_note(title: &str, subjects: &[Subject<'_>]) -> String {
    if subjects.iter().any(Subject::has_own_argocd) {
        format!("{title} The context is the cluster's name: adjust it to yours.")
    } else {
        title.to_owned()
    }
}

/// A command in the cluster's Argo CD namespace.
pub fn kubectl(subject: &Subject<'_>, arguments: &[&str]) -> String {
    in_context("kubectl", subject, &[&["--namespace", &subject.id().env.namespace], arguments].concat())
}

pub fn argocd(subject: &Subject<'_>, arguments: &[&str]) -> String {
    in_context("argocd", subject, arguments)
}

fn render(id: &ClusterId, revision: &str) -> String {
    format!("incubate render {} {}", shell(id.flags()), shell(["--ref", revision]))
}

/// A command that prints the name of each live resource of Argo CD's `kind` that the cluster renders at `revision`.
pub fn rendered_names(subject: &Subject<'_>, revision: &str, kind: &str) -> String {
    let get = kubectl(subject, &["get", "--ignore-not-found", "--output=name", "-f", "-"]);
    format!("{} | {get} | sed -n 's|^{kind}.argoproj.io/||p'", render(subject.id(), revision))
}

pub fn qualified(subject: &Subject<'_>) -> Option<String> {
    Some(format!("{}/{}", subject.id().env.namespace, subject.parent_name()?))
}

pub fn load<'a>(fleet: &'a Fleet, clusters: &[ClusterId]) -> Result<Vec<Subject<'a>>> {
    use rayon::prelude::*;
    let wanted: std::collections::HashSet<_> = clusters.iter().collect();
    fleet
        .members()
        .filter(|member| wanted.contains(member.id()))
        .collect::<Vec<_>>()
        .into_par_iter()
        .map(Subject::load)
        .collect()
}

/// What the catalog says a person has to do for the apps that `is_new` accepts.
pub fn app_notes(subjects: &[Subject<'_>], is_new: impl Fn(&str) -> bool) -> Vec<Step> {
    let notes = subjects.iter().flat_map(|subject| {
        let catalog = subject.fleet.settings.catalog().ok();
        let entries =
            subject.values.iter().flat_map(|values| values.running()).filter(|entry| is_new(&entry.name));
        let apps = entries.filter_map(move |entry| subject.chart().catalog_app(catalog?, entry));
        apps.flat_map(|app| app.about.notes.iter().map(|note| format!("{}: {note}", app.name)))
    });
    notes.collect::<IndexSet<_>>().into_iter().map(|note| Step::new("prepare", note, [])).collect()
}

pub fn sync(route: &Route<'_>, subjects: &[Subject<'_>], prune: bool) -> impl Iterator<Item = Step> {
    let sync = |subject: &Subject<'_>| {
        let flags: &[&str] = if prune { &["--prune"] } else { &[] };
        Some(argocd(subject, &[&["app", "sync", &qualified(subject)?], flags].concat()))
    };
    let title = if prune {
        "Sync the parent with pruning. This is the step that deletes."
    } else {
        "Sync the parent, which creates the children."
    };
    let parentless = subjects.iter().filter(|subject| subject.cluster.parent.is_none() && !prune);
    let apply = |subject: &Subject<'_>| {
        let apply =
            in_context("kubectl", subject, &["apply", "--namespace", &subject.id().env.namespace, "-f", "-"]);
        format!("{} | {apply}", render(subject.id(), &route.merged()))
    };
    let by_hand =
        "There is no parent in this env. If no tooling of yours reads its values files, apply the children.";
    Step::of("sync", &with_context_note(title, subjects), subjects.iter().filter_map(sync))
        .into_iter()
        .chain(Step::of("apply", &with_context_note(by_hand, subjects), parentless.map(apply)))
}

pub fn onboarding(route: &Route<'_>, after: &Fleet, clusters: &[ClusterId]) -> Result<Vec<Step>> {
    let subjects = load(after, clusters)?;
    let before = || route.fleet.members().map(|member| member.id());
    let known: std::collections::HashSet<_> = before().map(|id| (&id.env.namespace, &id.name)).collect();
    // An Argo CD of its own has no AppProjects yet.
    let is_first = |subject: &&Subject<'_>| {
        subject.has_own_argocd() || before().all(|id| id.env.namespace != subject.id().env.namespace)
    };
    let first_in = subjects.iter().filter(is_first).unique_by(|subject| kubectl(subject, &[]));

    let mut steps: Vec<_> = route.push().into_iter().chain([route.merge()]).collect();
    steps.extend(first_in.filter_map(|subject| projects(route, after, subject)));
    let unregistered =
        subjects.iter().filter(|subject| !known.contains(&(&subject.id().env.namespace, &subject.id().name)));
    let destinations = unregistered
        .filter(|subject| !subject.has_own_argocd())
        .map(Subject::destination_name)
        .filter(|name| name != names::IN_CLUSTER);
    let register = destinations.map(|name| shell(["argocd", "cluster", "add", &name, "--name", &name]));
    steps.extend(Step::of(
        "register",
        "Register the cluster. The first argument is its context in your kubeconfig.",
        register,
    ));
    steps.extend(app_notes(&subjects, |_| true));
    let apply = |subject: &Subject<'_>| Some(route.apply(subject.cluster.parent.as_ref()?, subject));
    steps.extend(Step::of(
        "apply",
        &with_context_note("Apply the parent, in the cluster that Argo CD runs in.", &subjects),
        subjects.iter().filter_map(apply),
    ));
    steps.extend(sync(route, &subjects, false));
    let look = |subject: &Subject<'_>| match qualified(subject) {
        Some(name) => argocd(subject, &["app", "get", &name]),
        None => argocd(subject, &["app", "list", "--app-namespace", &subject.id().env.namespace]),
    };
    steps.extend(Step::of("look", "Look at the children.", subjects.iter().map(look)));
    Ok(steps)
}

fn projects(route: &Route<'_>, after: &Fleet, subject: &Subject<'_>) -> Option<Step> {
    let namespace = &subject.id().env.namespace;
    let (branch, wanted) = (after.branch(route.target)?, &after.convention().projects);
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
        with_context_note(&title, std::slice::from_ref(subject)),
        found.iter().map(|project| route.apply(project.path(), subject)).collect::<IndexSet<_>>(),
    ))
}
