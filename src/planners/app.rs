//! Plans a roll-out: one app added to, or removed from, clusters that exist.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::draft::Draft;
use super::remove;
use crate::argo::{Fate, Removal, Resource};
use crate::copy::Library;
use crate::error::{Error, Result};
use crate::files::{File, Mode};
use crate::fleet::{Child, Fleet, Member, Subject};
use crate::layout::ClusterId;
use crate::layout::values::Values;
use crate::plan::Plan;
use crate::request::Inputs;
use crate::steps::{self, Route, Step};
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
    let path = &member.branch.files.stored_path(&member.cluster.values)?;
    let stored = member.branch.files.stored(path)?.filter(|file| file.mode != Mode::Link);
    let stored = stored.ok_or_else(|| {
        Error::refused("cannot-edit", format!("{path} is a symbolic link, so others may share it"))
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
            draft.copier.set_values(&mut draft.plan)?;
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

/// Each of `subjects` runs the app.
pub fn remove(subjects: &[Subject<'_>], app: &str) -> Result<Plan> {
    let one = |subject: &Subject<'_>| {
        let values = subject.require_values()?;
        refuse_if_needed(subject.member, &values, app)?;
        let mut files = subject.owned_files_with_proof(&values);
        files.retain(|file| file.app.as_deref() == Some(app));
        Ok((values.without_app(app, subject.convention(), subject.chart())?, files))
    };
    let edited: Vec<_> = subjects.par_iter().map(one).collect::<Result<_>>()?;
    let (mut plan, mut doomed) = (Plan::default(), Vec::new());
    for (subject, (values, files)) in subjects.iter().zip(edited) {
        rewrite(&mut plan, subject.member, &values)?;
        plan.clusters.push(subject.id().clone());
        doomed.extend(remove::proven(&mut plan, subject, files));
    }
    remove::delete_unread(&mut plan, subjects, &doomed)?;
    Ok(plan)
}

/// What one cluster no longer has after a change.
pub struct Lost {
    pub children: Vec<Child>,
    pub resources: Vec<Resource>,
}

/// For each of `subjects`, what `plan` takes from it.
pub fn lost(subjects: &[Subject<'_>], plan: &Plan, app: &str) -> Result<Vec<Lost>> {
    let Some(first) = subjects.first() else { return Ok(Vec::new()) };
    let after = first.fleet.with(|branch| std::ptr::eq(branch, first.branch).then_some(&plan.changes))?;
    let lost = |was: &Subject<'_>| {
        let is = Subject::with_children(after.require(was.id())?, was.is_rendered())?;
        let mut children = was.children_lost_in(&is);
        let sets = |subject: &Subject<'_>| {
            let sets = subject.resources.iter().filter(|resource| resource.is_application_set());
            sets.map(|set| set.manifest.to_flow()).collect::<Vec<_>>()
        };
        if children.is_empty() && sets(was) != sets(&is) {
            // An ApplicationSet makes the child, so only its entry tells of it.
            children =
                Subject::load(was.member)?.children.into_iter().filter(|child| child.app == app).collect();
        }
        let is_gone = |old: &&Resource| is.is_rendered() && !is.resources.iter().any(|new| new.is(old));
        let resources: Vec<_> = was.resources.iter().filter(is_gone).cloned().collect();
        if children.is_empty() && resources.is_empty() {
            return Err(Error::refused(
                "cannot-edit",
                format!("the children of {} are the same without {app}", was.id()),
            )
            .hint("look at how the chart reads the entry, and change it by hand"));
        }
        Ok(Lost { children, resources })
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

/// `doomed` holds each cluster as it is at the revision `base`, and `lost` what each loses.
pub fn steps_to_remove(route: &Route<'_>, doomed: &[Subject<'_>], lost: &[Lost], base: &str) -> Vec<Step> {
    let mut commands = Vec::new();
    for (subject, lost) in doomed.iter().zip(lost).filter(|(subject, _)| subject.cluster.parent.is_none()) {
        for child in lost.children.iter().filter(|child| child.fate(Removal::Pruning) != Fate::Protected) {
            commands.push(match &child.name {
                Some(name) => steps::kubectl(subject, &["delete", steps::APPLICATIONS, name]),
                // Without Helm, a team's chart does not tell the child's name.
                None => {
                    let [before, after] = [base, &route.merged()]
                        .map(|revision| steps::rendered_names(subject, revision, "application"));
                    let delete = steps::kubectl(subject, &["delete", steps::APPLICATIONS]);
                    format!("kept=$({after}) && {before} | grep -vxF \"$kept\" | xargs -r {delete}")
                }
            });
        }
    }
    let title = "There is no parent in this env. If no tooling of yours prunes it, delete the child.";
    let by_hand = Step::of("delete", &steps::with_context_note(title, doomed), commands);
    route
        .push()
        .into_iter()
        .chain([route.merge()])
        .chain(steps::sync(route, doomed, true))
        .chain(by_hand)
        .collect()
}
