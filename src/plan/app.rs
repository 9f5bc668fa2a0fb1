//! Plans a roll-out: one app added to, or removed from, clusters that exist.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::draft::Draft;
use super::like::Library;
use super::steps::{self, Route, Step};
use super::{Plan, remove};
use crate::error::{Error, Result};
use crate::files::{File, Mode};
use crate::fleet::{Child, Fate, Fleet, Member, Removal, Subject, Values};
use crate::request::Inputs;
use crate::settings::ClusterId;
use crate::text;

/// The clusters of `pattern`'s env and kind whose name its name matches, as a glob.
pub fn matching<'a>(fleet: &'a Fleet, pattern: &ClusterId) -> Result<Vec<Member<'a>>> {
    let glob = globset::Glob::new(&pattern.name).map_err(|cause| {
        Error::usage("invalid-glob", cause.to_string()).hint("write a name, or a glob such as 'edge-*'")
    })?;
    let matcher = glob.compile_matcher();
    let in_place = |member: &Member<'_>| member.id().env == pattern.env && member.id().kind == pattern.kind;
    let members: Vec<_> =
        fleet.members().filter(in_place).filter(|member| matcher.is_match(&member.id().name)).collect();
    if members.is_empty() { fleet.require(pattern).map(|member| vec![member]) } else { Ok(members) }
}

/// An error where the cluster's own values file cannot say.
pub fn runs(member: Member<'_>, app: &str) -> Result<bool> {
    let values = member.require_values()?;
    if values.tells_children(member.chart()) {
        return Ok(values.runs(app));
    }
    Err(Error::refused(
        "cannot-edit",
        format!("{} has no `{}`", member.cluster.values, member.convention().children_key),
    )
    .hint("if another file lists this cluster's apps, edit that one by hand"))
}

/// Writes the edited values where the file really is, with the mode that it had.
fn rewrite(plan: &mut Plan, member: Member<'_>, values: &Values) -> Result<()> {
    let path = &member.cluster.values;
    let stored =
        member.branch.files.stored(path)?.filter(|file| {
            file.mode != Mode::Link && member.branch.files.real_path(path).as_ref() == Some(path)
        });
    let stored = stored.ok_or_else(|| {
        Error::refused(
            "cannot-edit",
            format!("{path} is reached through a symbolic link, so others may share it"),
        )
        .hint("edit the file that it leads to by hand")
    })?;
    plan.write(path, Some(File { mode: stored.mode, ..File::plain(&values.document.text) }))
}

/// None of `members` runs the app yet.
pub fn add<'a>(
    library: &'a Library<'a>,
    members: &[Member<'a>],
    typed: &str,
    inputs: &'a Inputs,
) -> Result<Plan> {
    let one = |member: &Member<'a>| {
        let values = member.require_values()?;
        let destination = Subject::load(*member)?.destination_name();
        let mut draft = Draft::new(library, member.branch, member.id(), &destination, inputs)?;
        let sources = draft.resolve(&[typed], &values.apps, &BTreeSet::new())?;
        draft.ask_variables_of(&sources)?;
        let additions = draft.ask(sources)?;
        if draft.is_complete() {
            let values =
                additions.into_iter().try_fold(values, |values, addition| draft.add(values, addition))?;
            rewrite(&mut draft.plan, *member, &values)?;
            let items = draft.copier.review(&draft.plan, &values, None);
            draft.plan.review.extend(items);
        }
        let unused = draft.unused_inputs();
        Ok((draft.finish(), unused))
    };
    let (plans, unused): (Vec<_>, Vec<_>) = members.par_iter().map(one).collect::<Result<_>>()?;
    let everywhere = |error: &&Error| {
        unused.iter().all(|errors| errors.iter().any(|other| other.message == error.message))
    };
    match unused.iter().flatten().find(everywhere) {
        Some(error) => Err(error.clone()),
        None => Plan::joined(plans),
    }
}

/// Each of `members` runs the app.
pub fn remove(members: &[Member<'_>], app: &str) -> Result<Plan> {
    let one = |member: &Member<'_>| {
        let values = member.require_values()?;
        refuse_if_needed(*member, &values, app)?;
        let files = member
            .owned_files(&values)
            .into_iter()
            .filter(|file| file.app.as_deref() == Some(app))
            .map(|file| file.path);
        Ok((values.without_app(app, member.convention(), member.chart())?, files.collect::<Vec<_>>()))
    };
    let edited: Vec<_> = members.par_iter().map(one).collect::<Result<_>>()?;
    let (mut plan, mut doomed, mut rewritten) = (Plan::default(), Vec::new(), Vec::new());
    for (member, (values, files)) in members.iter().zip(&edited) {
        rewrite(&mut plan, *member, values)?;
        plan.clusters.push(member.id().clone());
        doomed.extend_from_slice(files);
        rewritten.push((member.cluster.values.as_str(), values.document.text.as_str()));
    }
    remove::delete_unused(&mut plan, members, &doomed, &rewritten)?;
    Ok(plan)
}

/// For each of `subjects`, the children that it no longer has after `plan`.
pub fn children_lost(subjects: &[Subject<'_>], plan: &Plan, app: &str) -> Result<Vec<Vec<Child>>> {
    let Some(first) = subjects.first() else { return Ok(Vec::new()) };
    let after = first.fleet.with(|branch| std::ptr::eq(branch, first.branch).then_some(&plan.changes))?;
    let lost = |was: &Subject<'_>| {
        let lost =
            was.children_lost_in(&Subject::with_children(after.require(was.id())?, was.is_rendered())?);
        if lost.is_empty() {
            return Err(Error::refused(
                "cannot-edit",
                format!("the children of {} are the same without {app}", was.id()),
            )
            .hint("look at how the chart reads the entry, and change it by hand"));
        }
        Ok(lost)
    };
    subjects.par_iter().map(lost).collect()
}

fn refuse_if_needed(member: Member<'_>, values: &Values, app: &str) -> Result<()> {
    let catalog = member.fleet.settings.catalog()?;
    let twin = member.twin().and_then(|twin| twin.values());
    let entries = values.running().chain(twin.iter().flat_map(Values::running));
    let needy: Vec<_> = entries
        .filter_map(|entry| member.chart().catalog_app(catalog, entry))
        .filter(|other| other.about.needs.iter().any(|need| need == app))
        .collect();
    if needy.is_empty() {
        return Ok(());
    }
    let names = text::list(needy.iter().map(|other| &other.name));
    Err(Error::refused("app-needed", format!("{app} is needed on {} by {names}", member.id()))
        .hint(format!("remove {names} first")))
}

pub fn steps_to_add(
    route: &Route<'_>,
    after: &Fleet,
    clusters: &[ClusterId],
    app: &str,
) -> Result<Vec<Step>> {
    let subjects = steps::load(after, clusters)?;
    let notes = steps::app_notes(&subjects, |name| name == app);
    Ok(route
        .push()
        .into_iter()
        .chain([route.merge()])
        .chain(notes)
        .chain(steps::sync(route, &subjects, false))
        .collect())
}

/// `doomed` holds each cluster as it was, and `lost` the children of each that go.
pub fn steps_to_remove(route: &Route<'_>, doomed: &[Subject<'_>], lost: &[Vec<Child>]) -> Vec<Step> {
    // Without Helm, a team's chart does not tell the child's name.
    let delete = |subject: &Subject<'_>, child: &Child| {
        steps::kubectl(subject, "delete", &[child.name.as_deref().unwrap_or("CHILD")])
    };
    let parentless = doomed.iter().zip(lost).filter(|(subject, _)| subject.cluster.parent.is_none());
    let by_hand = parentless.flat_map(|(subject, lost)| {
        let going = lost.iter().filter(|child| child.fate(Removal::Pruning) != Fate::Protected);
        going.map(move |child| delete(subject, child))
    });
    let by_hand = Step::of(
        "delete",
        "There is no parent in this env. If no tooling of yours prunes it, delete the child.",
        by_hand,
    );
    route
        .push()
        .into_iter()
        .chain([route.merge()])
        .chain(steps::sync(route, doomed, true))
        .chain(by_hand)
        .collect()
}
