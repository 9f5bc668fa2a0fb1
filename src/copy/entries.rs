//! Copies what stands for a cluster, or for one of its apps, in a file that is not copied whole.

use std::sync::Arc;

use super::aim::{self, Aim};
use super::texts::Texts;
use super::{generators, twins};
use crate::compare::{self, MappedPath, NameMap};
use crate::error::Result;
use crate::finding::{Finding, Place};
use crate::fleet::Cluster;
use crate::footprint::{SharedEntry, items_referring_to};
use crate::plan::{EntryId, Placement, Plan};
use crate::rules::copied;
use crate::yaml::Document;
use crate::yaml::edit::{self, After, Member};
use crate::{path, secret};

/// Puts a renamed copy of the sibling's `entry` after it, unless a trial has found a better place.
pub(super) fn repeat<'a>(
    texts: &mut Texts<'a>,
    plan: &mut Plan,
    name_map: &Arc<NameMap<'a>>,
    entry: &SharedEntry,
) -> Result<()> {
    let (sibling, branch, new) = (name_map.sibling, texts.branch, &texts.id.name);
    // An entry in the sibling's own file has come along with that file.
    if sibling.owns(&entry.file) {
        return Ok(());
    }
    let (text, mapped_path) = (
        sibling.branch.index.text(&entry.file),
        MappedPath::of_entry(entry),
    );
    let element_key = generators::own_destination_key(sibling.branch, entry);
    let aim = Aim {
        element_key: element_key.as_deref(),
        ..texts.aim_from(&entry.file)
    };
    let mut renaming = aim::applications(name_map, &mapped_path, &entry.text, aim);
    let key = sibling
        .fleet
        .names
        .first(&entry.text, &sibling.id().name)
        .filter(|_| entry.item.is_pair());
    renaming.edits.extend(key.map(|key| (key, new.clone())));
    let copy = texts.copy_text(
        name_map,
        mapped_path,
        &entry.file,
        "",
        &entry.text,
        renaming,
    );
    let document = Document::parse(&entry.file, &text)?;
    let is_there = || {
        let mut entries = branch.entries.in_document(&document).into_iter();
        entries.any(|known| known.text == copy.text)
            || (text.contains(&copy.text) && copy.text.ends_with('\n'))
    };
    let id = EntryId {
        file: entry.file.clone(),
        start: entry.item.span.start,
    };
    let (after, harm) = match texts.placements.get(&id) {
        None => (After::Itself, None),
        Some(Placement::Last) => (After::Last, None),
        Some(Placement::Untouched(harm)) => (After::Itself, Some(format!("it would {harm}"))),
    };
    let obstacle = match harm.or_else(|| obstacle(texts, sibling, entry, &copy.text)) {
        Some(obstacle) => obstacle,
        None if is_there() => return Ok(()),
        None => match edit::repeat(&document, &entry.item, &copy.text, after) {
            Ok(edit) => {
                plan.doubtful_entries
                    .extend(entry.is_doubtful().then_some(id));
                texts.keep(copy);
                return plan.insert(&branch.files, &entry.file, edit);
            }
            Err(refusal) => refusal.to_string(),
        },
    };
    let message = format!(
        "this entry of {} was not repeated, since {obstacle}",
        sibling.id().name
    );
    let finding = copied::ENTRY.at(
        Place::within(&entry.file, &text, entry.item.span.clone()),
        message,
    );
    plan.review
        .push(finding.hint(format!("add one for {new} on the branch")));
    Ok(())
}

/// Why `copy` cannot stand beside `entry`, if it cannot.
fn obstacle(
    texts: &Texts<'_>,
    sibling: Cluster<'_>,
    entry: &SharedEntry,
    copy: &str,
) -> Option<String> {
    if texts.branch.files.id(&entry.file) != sibling.branch.files.id(&entry.file) {
        Some(format!(
            "{} has another version of the file",
            texts.id.env.branch
        ))
    } else if let Some(reason) = secret::reason("", entry.text.as_bytes()) {
        Some(format!("it {reason}"))
    } else if let Some(resource) = twins::brought_twice(texts, entry) {
        Some(format!(
            "Kustomize would get a second {resource}, and build nothing"
        ))
    } else if generators::is_in_own_matrix(sibling.branch, entry) {
        Some("its matrix would give one cluster the other's files".to_owned())
    } else if generators::keeps_application_names(sibling.branch, entry, copy) {
        Some("its ApplicationSet would not give the new Applications names of their own".to_owned())
    } else {
        (copy == entry.text).then(|| "nothing in it could be renamed".to_owned())
    }
}

/// Adds `app` to each of this cluster's own lists whose counterpart lists it for the lender.
pub(super) fn list_like_lender<'a>(
    texts: &mut Texts<'a>,
    plan: &mut Plan,
    name_map: &Arc<NameMap<'a>>,
    app: &str,
) -> Result<()> {
    let (branch, footprint) = (name_map.sibling.branch, name_map.sibling.footprint());
    let paths = footprint.paths_for(&branch.owners, |own| own.is_for(app), |of| of == app);
    let lists = footprint
        .lists_beside(app)
        .filter(|file| path::without_yaml(file).is_some());
    for document in lists.filter_map(|file| branch.index.document(file)) {
        plan.review
            .extend(switch_for(texts, app, name_map, &document));
        for referring in items_referring_to(&paths, &document) {
            append(
                texts,
                plan,
                name_map,
                &document,
                &referring.item,
                &referring.keys,
            )?;
        }
    }
    Ok(())
}

/// A finding if `theirs`, a file of the lender's, switches `app` on, and this cluster's does not.
fn switch_for(
    texts: &Texts<'_>,
    app: &str,
    name_map: &NameMap<'_>,
    theirs: &Document,
) -> Option<Finding> {
    let switch_in = |document: &Document| {
        let mut found = None;
        document.root()?.walk(&mut |keys, node| {
            if (keys.ends_with(&[app]) || keys.ends_with(&[app, "enabled"]))
                && node.boolean() == Some(true)
            {
                found = Some(document.place(node));
            }
        });
        found
    };
    let (place, path) = (
        switch_in(theirs)?,
        compare::new_path(name_map, &theirs.path),
    );
    let message = format!(
        "{} switches {app} on here, and {path} does not",
        name_map.sibling.id().name
    );
    let is_off = texts
        .branch
        .index
        .document(&path)
        .is_none_or(|own| switch_in(&own).is_none());
    is_off.then(|| {
        copied::ENTRY
            .at(place, message)
            .hint("add the switch on the branch; `children` in the settings lets incubate do that")
    })
}

/// Puts a renamed copy of `item`, which is below `keys` in a file of the lender's, at the end
/// of the same list in this cluster's file.
fn append<'a>(
    texts: &mut Texts<'a>,
    plan: &mut Plan,
    name_map: &Arc<NameMap<'a>>,
    theirs: &Document,
    item: &Member,
    keys: &[String],
) -> Result<()> {
    let (path, original) = (
        compare::new_path(name_map, &theirs.path),
        &theirs.text[item.span.clone()],
    );
    let mapped_path = compare::map_path(name_map, &theirs.path);
    let renaming = texts.aim(name_map, &mapped_path, &theirs.path, original);
    let copy = texts.copy_text(name_map, mapped_path, &path, "", original, renaming);
    let own = texts.branch.index.document(&path);
    let edit = own.and_then(|own| edit::transplant(&own, keys, item, &copy.text));
    if let Some(edit) = edit {
        texts.keep(copy);
        return plan.insert(&texts.branch.files, &path, edit);
    }
    let message = format!(
        "{} lists the app here, and {path} has no such list to add it to",
        name_map.sibling.id().name
    );
    plan.review.push(
        copied::ENTRY
            .at(
                Place::within(&theirs.path, &theirs.text, item.span.clone()),
                message,
            )
            .hint("add it on the branch"),
    );
    Ok(())
}
