//! Plans an offboarding, and says how to take the cluster out of Argo CD, with or without its workloads.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Plan;
use super::steps::{self, Route, Step};
use crate::error::{Error, Result};
use crate::fleet::{Member, Subject};
use crate::text::{self, shell};
use crate::{names, path};

pub fn plan(subject: &Subject<'_>) -> Result<Plan> {
    let mut plan = Plan { clusters: vec![subject.id().clone()], ..Plan::default() };
    let twin = subject.twin().map(|twin| twin.values());
    let owned = subject
        .values
        .iter()
        .flat_map(|values| subject.owned_files(values).into_iter().map(move |file| (file, values)));
    // While the other kind stays, so does all that is not for an app of this one alone.
    let own = owned.filter(|(file, values)| match (&twin, &file.app) {
        (None, _) => true,
        (Some(twin), Some(app)) => values.runs(app) && !twin.as_ref().is_some_and(|twin| twin.runs(app)),
        (Some(_), None) => false,
    });
    let main = subject
        .cluster
        .parent
        .iter()
        .chain([&subject.cluster.values])
        .filter(|file| subject.branch.files.stored(file).is_ok_and(|file| file.is_some()));
    let doomed: Vec<_> = main.cloned().chain(own.map(|(file, _)| file.path)).collect();
    delete_unused(&mut plan, &[subject.member], &doomed, &[])?;
    if plan.changes.is_empty() {
        return Err(Error::refused(
            "in-use",
            format!("every file of {} is used by another cluster", subject.id()),
        )
        .hints(plan.notes));
    }
    Ok(plan)
}

/// Deletes those of `doomed` that no file that stays refers to. `rewritten` holds the new text of changed files.
pub(super) fn delete_unused(
    plan: &mut Plan,
    owners: &[Member<'_>],
    doomed: &[String],
    rewritten: &[(&str, &str)],
) -> Result<()> {
    let Some(first) = owners.first().filter(|_| !doomed.is_empty()) else { return Ok(()) };
    let branch = first.branch;
    let names = aho_corasick::AhoCorasick::new(owners.iter().map(|owner| &owner.id().name)).ok();
    let rewritten: BTreeMap<_, _> = rewritten.iter().copied().collect();
    let references_in = |file: &String| {
        let is_link = branch.files.is_link(file);
        let bytes = match rewritten.get(file.as_str()) {
            Some(text) => text.as_bytes().to_vec(),
            None if is_link => return branch.files.real_path(file).into_iter().collect(),
            None if can_refer(file) => branch.files.skim(file),
            None => return Vec::new(),
        };
        let is_cluster_file = branch.is_cluster_file(file);
        if !is_cluster_file && names.as_ref().is_some_and(|names| !names.is_match(&bytes)) {
            return Vec::new();
        }
        references(&String::from_utf8_lossy(&bytes), [path::folder(file), "", &first.convention().chart])
    };
    let all = branch.files.below("")?;
    let referrers: Vec<(&String, Vec<String>)> = all
        .par_iter()
        .map(|file| (file, references_in(file)))
        .filter(|(_, places)| !places.is_empty())
        .collect();

    // A file that is kept keeps what it refers to, so this runs until nothing more is spared.
    let mut going: std::collections::BTreeSet<&str> = doomed.iter().map(String::as_str).collect();
    loop {
        let staying = referrers.iter().filter(|(file, _)| !going.contains(file.as_str()));
        let used: BTreeMap<&str, &String> = staying
            .flat_map(|(file, places)| places.iter().map(move |place| (place.as_str(), *file)))
            .collect();
        let user_of = |file: &str| {
            let mut places = file.match_indices('/').map(|(slash, _)| &file[..slash]).chain([file]);
            // A reference to `overrides/` as a whole is to no cluster in particular.
            places.find_map(|place| {
                used.get(place)
                    .filter(|_| place == file || names.as_ref().is_some_and(|names| names.is_match(place)))
            })
        };
        let spared: Vec<_> = going.iter().filter_map(|file| Some((*file, *user_of(file)?))).collect();
        if spared.is_empty() {
            break;
        }
        for (file, user) in spared {
            going.remove(file);
            plan.notes.push(format!("Kept {file}, which {user} uses."));
        }
    }
    doomed.iter().filter(|file| going.contains(file.as_str())).try_for_each(|file| plan.write(file, None))
}

fn can_refer(file: &str) -> bool {
    path::without_yaml(file).is_some()
        || [".json", ".jsonnet", ".libsonnet", ".tpl", "Kustomization"]
            .iter()
            .any(|suffix| file.ends_with(suffix))
}

/// Every path that `text` might mean, outside its comments, from each of `starts`.
fn references(text: &str, starts: [&str; 3]) -> Vec<String> {
    let code = text
        .lines()
        .map(|line| line.split(" #").next().unwrap_or(line))
        .filter(|line| !line.trim_start().starts_with('#'));
    let words = code.flat_map(|line| {
        text::runs(line, |c| c.is_alphanumeric() || "-_./$".contains(c)).map(|run| &line[run])
    });
    let paths = words.filter(|word| word.contains('/') || path::without_yaml(word).is_some());
    let from_root = paths.map(|word| {
        word.strip_prefix('$').and_then(|rest| rest.find('/').map(|slash| &rest[slash..])).unwrap_or(word)
    });
    from_root
        .flat_map(|word| starts.into_iter().filter_map(move |start| path::resolve(start, word)))
        .collect()
}

/// Both procedures, which come before the merge, and what follows either.
pub fn steps(route: &Route<'_>, subject: &Subject<'_>, base: &str) -> Vec<Step> {
    let (id, namespace) = (subject.id(), subject.id().env.namespace.as_str());
    let kubectl = |words: &[&str]| shell([&["kubectl", "--namespace", namespace], words].concat());
    let named: Option<Vec<_>> =
        subject.children.iter().map(|child| Some((child.name.as_deref()?, child.protected))).collect();
    let parent = subject.parent_name();
    let on_children = |verb: &str, options: &[&str], with_protected: bool| match (&named, &parent) {
        (Some(named), _) => {
            let names: Vec<_> = named
                .iter()
                .filter(|(_, protected)| with_protected || !protected)
                .map(|(name, _)| *name)
                .collect();
            (!names.is_empty())
                .then(|| kubectl(&[&[verb, "applications.argoproj.io"], &names[..], options].concat()))
        }
        (None, _) => {
            Some(route.render_into(id, base, &[&["--namespace", namespace, verb], options].concat()))
        }
    };
    let on_parent = |verb: &str, options: &[&str]| {
        Some(kubectl(&[&[verb, "applications.argoproj.io", parent.as_deref()?], options].concat()))
    };
    let delete_parent =
        steps::qualified(subject).map(|name| shell(["argocd", "app", "delete", &name, "--cascade", "--yes"]));
    let delete = match &parent {
        Some(_) => vec![delete_parent, on_parent("wait", &["--for=delete", "--timeout=30m"])],
        None => vec![on_children("delete", &["--ignore-not-found"], false)],
    };
    let stop_syncing =
        on_parent("patch", &["--type=merge", r#"--patch={"spec":{"syncPolicy":{"automated":null}}}"#]);
    let strip = on_children("patch", &["--type=merge", r#"--patch={"metadata":{"finalizers":null}}"#], true);
    let verify = on_children(
        "get",
        &["--output=custom-columns=NAME:.metadata.name,FINALIZERS:.metadata.finalizers"],
        true,
    );
    let (what, sync_warning) = match parent {
        Some(_) => ("the parent", " From here on do not sync the parent: one sync restores them."),
        None => ("the children", " Stop any tooling that applies them again."),
    };
    let mut all: Vec<_> = route.push().into_iter().collect();
    all.extend([
        Step::new(
            "delete",
            format!("BEFORE the merge, EITHER delete the workloads: delete {what}, and wait."),
            delete.iter().flatten().cloned(),
        ),
        Step::new(
            "keep",
            format!("OR keep the workloads: strip the children's finalizers.{sync_warning}"),
            stop_syncing.into_iter().chain(strip),
        ),
        Step::new("keep", "If you keep them: verify that every child shows <none>.", verify),
        Step::new(
            "keep",
            format!("If you keep them: only then delete {what}."),
            delete.into_iter().flatten(),
        ),
        route.merge(),
    ]);
    let destination = subject.destination_name();
    if destination != names::IN_CLUSTER
        && subject.twin().is_none()
        && !subject.convention().argocd_per_cluster
    {
        let title =
            "Last, remove the cluster's Secret from Argo CD. Any earlier, and the workloads are orphaned.";
        all.push(Step::new("unregister", title, [shell(["argocd", "cluster", "rm", &destination, "--yes"])]));
    }
    all
}
