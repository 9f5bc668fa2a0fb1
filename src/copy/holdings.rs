//! Copies a cluster that has no app list: its own files, and its entries in shared ones.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::{Copier, applications};
use crate::compare::{MappedPath, NameMap};
use crate::error::Result;
use crate::files::Found;
use crate::finding::Finding;
use crate::finding::Place;
use crate::fleet::Cluster;
use crate::layout::{self, Owned, Part, SharedEntry};
use crate::path;
use crate::plan::Plan;
use crate::rules::copied;
use crate::secret;
use crate::yaml::Document;
use crate::yaml::edit::{self, Member};

impl<'a> Copier<'a> {
    /// Copies all that `sibling` has, but for the apps `without` and what makes it a hub.
    pub fn copy_holdings(
        &mut self,
        plan: &mut Plan,
        sibling: Cluster<'a>,
        without: &BTreeSet<String>,
        destination: Option<&'a str>,
    ) -> Result<()> {
        self.destination = destination;
        let holdings = sibling.branch.holdings(sibling.paths);
        let name_map = Arc::new(self.name_map(
            sibling,
            &holdings.apps().iter().map(String::as_str).collect_vec(),
        ));
        let is_wanted =
            |app: &Option<String>| app.as_ref().is_none_or(|app| !without.contains(app));
        let unwanted_bases = holdings.bases_of(|app| without.contains(app));
        let (wanted, unwanted): (Vec<_>, Vec<_>) = holdings
            .files
            .into_iter()
            .partition(|file| is_wanted(&file.app));
        let (of_hub, mut own): (Vec<_>, Vec<_>) = wanted
            .into_iter()
            .partition(|file| sibling.branch.manages_others(sibling.paths, &file.path));
        let left_out = Part::new(
            sibling.branch,
            paths(&unwanted).chain(paths(&of_hub)),
            paths(&own),
        )
        .with_bases(unwanted_bases);

        plan.notes.push(format!("Modelled on {}.", sibling.id()));
        let prepared = sibling
            .paths
            .places
            .iter()
            .filter(|place| self.branch.files.find(&place.path_for(self.id)) != Found::Nothing)
            .collect_vec();
        plan.notes.extend(prepared.iter().map(|place| {
            format!(
                "Left {} as it is, since it is there already.",
                place.path_for(self.id)
            )
        }));
        own.retain(|file| {
            prepared
                .iter()
                .all(|place| !path::is_under(&file.path, &place.path))
        });
        self.own_files(plan, &name_map, own, &left_out)?;
        for (entry, _) in holdings.entries.iter().filter(|(_, app)| is_wanted(app)) {
            if entry.paths.is_empty() || !entry.paths.iter().all(|path| left_out.has(path)) {
                self.repeat(plan, &name_map, entry)?;
            }
        }
        plan.notes
            .extend(super::not_copied::still_mentioned(plan, without));
        self.name_what_is_not_copied(plan, sibling, paths(&of_hub), &holdings.of_other_tools);
        Ok(())
    }

    /// Copies the files of one app of `lender`, with the entries and the items that refer to them.
    pub fn borrow_holdings(
        &mut self,
        plan: &mut Plan,
        lender: Cluster<'a>,
        app: &str,
        destination: Option<&'a str>,
    ) -> Result<()> {
        self.destination = destination;
        let holdings = lender.branch.holdings(lender.paths);
        let name_map = Arc::new(self.name_map(
            lender,
            &holdings.apps().iter().map(String::as_str).collect_vec(),
        ));
        let bases = holdings.bases_of(|of| of == app);
        let (of_app, others): (Vec<_>, Vec<_>) = holdings
            .files
            .into_iter()
            .partition(|file| file.app.as_deref() == Some(app));
        let (of_hub, of_app): (Vec<_>, Vec<_>) = of_app
            .into_iter()
            .partition(|file| lender.branch.manages_others(lender.paths, &file.path));
        let why = format!(
            "with this, {} manages other clusters, so it was not copied",
            lender.id().name
        );
        plan.review
            .extend(super::not_copied::finding(paths(&of_hub), why));
        let part = Part::new(lender.branch, paths(&of_app), paths(&others)).with_bases(bases);

        plan.notes
            .push(format!("Borrowed {app} from {}.", lender.id()));
        self.own_files(plan, &name_map, of_app, &Part::default())?;
        for (entry, _) in holdings
            .entries
            .iter()
            .filter(|(_, of)| of.as_deref() == Some(app))
        {
            self.repeat(plan, &name_map, entry)?;
        }
        for document in paths(&others)
            .filter(|file| path::without_yaml(file).is_some())
            .filter_map(|file| lender.branch.files.document(file))
        {
            plan.review
                .extend(self.switch_for(app, &name_map, &document));
            for referring in lender.branch.items_referring_to(&part, &document) {
                self.append(plan, &name_map, &document, &referring.item, &referring.keys)?;
            }
        }
        Ok(())
    }

    /// A finding if `theirs`, a file of the lender's, switches `app` on, and this cluster's does not.
    fn switch_for(&self, app: &str, name_map: &NameMap<'a>, theirs: &Document) -> Option<Finding> {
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
        let (place, path) = (switch_in(theirs)?, name_map.new_path(&theirs.path));
        let message = format!(
            "{} switches {app} on here, and {path} does not",
            name_map.sibling.id().name
        );
        let is_off = self
            .branch
            .files
            .document(&path)
            .is_none_or(|own| switch_in(&own).is_none());
        is_off.then(|| {
            copied::ENTRY.at(place, message).hint(
                "add the switch on the branch; `children` in the settings lets incubate do that",
            )
        })
    }

    /// Prose and a program's output are named, and not copied.
    fn own_files(
        &mut self,
        plan: &mut Plan,
        name_map: &Arc<NameMap<'a>>,
        files: Vec<Owned>,
        left_out: &Part,
    ) -> Result<()> {
        let (sibling, theirs) = (&name_map.sibling.id().name, &name_map.sibling.branch.files);
        let is_read = |prose: &str| {
            paths(&files)
                .filter(|file| layout::is_manifest(file))
                .any(|file| theirs.text_with(file, path::file_name(prose)).is_some())
        };
        let prose = paths(&files)
            .filter(|file| path::is_prose(file) && !is_read(file))
            .map(str::to_owned)
            .collect_vec();
        let (output, sources): (Vec<_>, Vec<_>) = files
            .into_iter()
            .filter(|file| !prose.contains(&file.path))
            .partition(|file| layout::is_output(&file.path));
        self.files(plan, name_map, &sources, left_out, |_| false)?;
        paths(&output).try_for_each(|file| self.await_file(plan, name_map, file))?;
        let made = format!("a program has made this for {sibling}, so it was not copied");
        plan.review.extend(
            super::not_copied::finding(paths(&output), made)
                .map(|finding| finding.hint(format!("run that program for {}", self.id.name))),
        );
        plan.review.extend(super::not_copied::finding(
            prose.iter().map(String::as_str),
            format!("this is prose about {sibling}, so it was not copied"),
        ));
        Ok(())
    }

    /// Puts a renamed copy of the sibling's `entry` after it.
    fn repeat(
        &mut self,
        plan: &mut Plan,
        name_map: &Arc<NameMap<'a>>,
        entry: &SharedEntry,
    ) -> Result<()> {
        let (sibling, files) = (name_map.sibling, &self.branch.files);
        // An entry in the sibling's own file has come along with that file.
        if sibling
            .branch
            .owner_of(&entry.file)
            .is_some_and(|(owner, _)| owner.id == *sibling.id())
        {
            return Ok(());
        }
        let text = String::from_utf8_lossy(&sibling.branch.files.skim(&entry.file)).into_owned();
        let mapped_path = MappedPath::of_entry(entry);
        let mut renaming = applications::aim(name_map, &mapped_path, &entry.text, self.destination);
        renaming.edits.extend(
            entry
                .item
                .is_pair()
                .then(|| {
                    name_map
                        .sibling
                        .fleet
                        .names
                        .first(&entry.text, &sibling.id().name)
                })
                .flatten()
                .map(|key| (key, self.id.name.clone())),
        );
        let copy = self.copy_text(
            name_map,
            mapped_path,
            &entry.file,
            "",
            &entry.text,
            renaming,
        );
        let obstacle = if files.id(&entry.file) != sibling.branch.files.id(&entry.file) {
            Some(format!(
                "{} has another version of the file",
                self.id.env.branch
            ))
        } else if let Some(reason) = secret::reason("", entry.text.as_bytes()) {
            Some(format!("it {reason}"))
        } else if sibling.branch.is_in_own_matrix(entry) {
            Some("its matrix would give one cluster the other's files".to_owned())
        } else if sibling.branch.keeps_application_names(entry, &copy.text) {
            Some(
                "its ApplicationSet would not give the new Applications names of their own"
                    .to_owned(),
            )
        } else {
            (copy.text == entry.text).then(|| "nothing in it could be renamed".to_owned())
        };
        let document = Document::parse(&entry.file, &*text)?;
        let is_there = || {
            let mut entries = self.branch.entries_in(&document).into_iter();
            entries.any(|known| known.text == copy.text)
                || (text.contains(&copy.text) && copy.text.ends_with('\n'))
        };
        let obstacle = match obstacle {
            None if is_there() => None,
            None => match edit::repeat(&document, &entry.item, &copy.text) {
                Ok(edit) => {
                    self.keep(copy);
                    return plan.insert(files, &entry.file, edit);
                }
                Err(refusal) => Some(refusal.to_string()),
            },
            obstacle => obstacle,
        };
        plan.review.extend(obstacle.map(|obstacle| {
            let message = format!(
                "this entry of {} was not repeated, since {obstacle}",
                sibling.id().name
            );
            copied::ENTRY
                .at(
                    Place::within(&entry.file, &text, entry.item.span.clone()),
                    message,
                )
                .hint(format!("add one for {} on the branch", self.id.name))
        }));
        Ok(())
    }

    /// Puts a renamed copy of `item`, which is below `keys` in a file of the lender's, at the end
    /// of the same list in this cluster's file.
    fn append(
        &mut self,
        plan: &mut Plan,
        name_map: &Arc<NameMap<'a>>,
        theirs: &Document,
        item: &Member,
        keys: &[String],
    ) -> Result<()> {
        let (path, original) = (
            name_map.new_path(&theirs.path),
            &theirs.text[item.span.clone()],
        );
        let mapped_path = name_map.map_path(&theirs.path);
        let renaming = applications::aim(name_map, &mapped_path, original, self.destination);
        let copy = self.copy_text(name_map, mapped_path, &path, "", original, renaming);
        let own = self.branch.files.document(&path);
        let edit = own.and_then(|own| edit::transplant(&own, keys, item, &copy.text));
        if let Some(edit) = edit {
            self.keep(copy);
            return plan.insert(&self.branch.files, &path, edit);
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
}

fn paths(files: &[Owned]) -> impl Iterator<Item = &str> {
    files.iter().map(|file| file.path.as_str())
}
