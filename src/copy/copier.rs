//! Copies a part of another cluster's footprint into a plan: all of a sibling, or one app.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::selection::{self, Selection};
use super::texts::Texts;
use super::written_file::WrittenFile;
use super::{FleetCache, claims, entries, files, not_copied, review_list, values_file};
use crate::app_list::Values;
use crate::compare::{self, NameMap};
use crate::error::Result;
use crate::finding::Finding;
use crate::fleet::{Branch, Cluster};
use crate::layout::ClusterId;
use crate::path;
use crate::plan::{Placements, Plan};
use crate::request::{Inputs, UnusedInput};

pub struct Copier<'a> {
    cache: &'a FleetCache<'a>,
    texts: Texts<'a>,
}

impl<'a> Copier<'a> {
    pub fn new(
        cache: &'a FleetCache<'a>,
        branch: &'a Branch,
        id: &'a ClusterId,
        inputs: &'a Inputs,
        placements: Placements,
    ) -> Self {
        let texts = Texts {
            branch,
            id,
            inputs,
            destination: None,
            whereabouts: Arc::default(),
            placements,
            copies: Vec::new(),
            unset: Vec::new(),
        };
        Self { cache, texts }
    }

    /// Has all that is copied from now on deploy to `destination`, a name or a server.
    pub fn aim_at(&mut self, destination: Option<&str>) {
        self.texts.destination = destination.map(str::to_owned);
    }

    fn name_map(&self, sibling: Cluster<'a>) -> Arc<NameMap<'a>> {
        let Texts {
            id, inputs, branch, ..
        } = self.texts;
        let mut map = NameMap::new(&self.cache.peer_files, sibling, id);
        // A cluster that is there already stays where it is.
        if !sibling.layout().has_app_list() && sibling.fleet.cluster_on(branch, id).is_none() {
            map.moves = inputs.folder_moves().collect();
        }
        Arc::new(map)
    }

    /// Notes that what is copied from now on is of `sibling`, and must not deploy where that does.
    fn take_after(&mut self, plan: &mut Plan, sibling: Cluster<'a>) -> Result<()> {
        plan.siblings.push(sibling.id().clone());
        let texts = &mut self.texts;
        texts.whereabouts = self.cache.whereabouts(sibling)?;
        let claimed = texts.whereabouts.claim().map(|to| to.as_str().to_owned());
        // A cluster that is there already may share its destination with the lender. For a new one, the
        // sibling's is a slip even where --destination gives it.
        let is_there = sibling.fleet.cluster_on(texts.branch, texts.id).is_some();
        let is_wanted = |to: &String| {
            texts.inputs.keeps_claim(to)
                || (is_there && texts.destination.as_ref() == Some(to))
                || *to == texts.id.name
        };
        plan.claimed_destinations
            .extend(claimed.filter(|to| !is_wanted(to)));
        Ok(())
    }

    /// Copies all that `sibling` has, but for the apps `without` and what makes it a hub. If it has an
    /// app list, the new cluster's is returned, for the caller to add to and to write.
    pub fn copy(
        &mut self,
        plan: &mut Plan,
        sibling: Cluster<'a>,
        without: &BTreeSet<String>,
    ) -> Result<Option<Values>> {
        let (id, name_map) = (self.texts.id, self.name_map(sibling));
        let theirs = sibling.app_list()?;
        self.take_after(plan, sibling)?;
        if sibling.id().kind != id.kind {
            let copy = |theirs: Arc<Values>| {
                values_file::of_other_kind(&mut self.texts, plan, &name_map, &theirs)
            };
            return theirs.map(copy).transpose();
        }
        plan.notes.push(format!("Modelled on {}.", sibling.id()));
        let kept = theirs
            .map(|theirs| values_file::without(&theirs, without))
            .transpose()?;
        let values = kept
            .as_ref()
            .map(|kept| values_file::copy(&mut self.texts, plan, &name_map, kept));
        let values = values.transpose()?;
        let mut selection = Selection::of_cluster(sibling, kept.as_ref(), without);
        if values.is_none() {
            plan.notes
                .extend(selection.leave_prepared_places(sibling, self.texts.branch, id));
            plan.review
                .extend(not_copied::usual_but_lacking(sibling, id));
        }
        // The cluster's other kind may have brought a file that serves the whole cluster.
        files::copy(&mut self.texts, plan, &name_map, &selection, |own| {
            own.app.is_none()
        })?;
        if self.takes_entries_of(sibling) {
            for entry in &selection.entries {
                entries::repeat(&mut self.texts, plan, &name_map, entry)?;
            }
        }
        plan.notes
            .extend(not_copied::idle_apps(sibling, &selection));
        plan.notes
            .extend(not_copied::still_mentioned(plan, without));
        let named = not_copied::all(self.cache, &self.texts, plan, &name_map, &selection);
        plan.review.extend(named);
        Ok(values)
    }

    /// Whether a copy of `sibling` gets its entries too. A parent's folder follows from its env and
    /// its kind, so the lists that have one of another env or kind are the wrong ones.
    pub fn takes_entries_of(&self, sibling: Cluster<'_>) -> bool {
        let (theirs, own) = (sibling.id(), self.texts.id);
        sibling.paths.main_files().next().is_none()
            || (theirs.env == own.env && theirs.kind == own.kind)
    }

    /// Enters the new cluster in each shared list that has every other cluster of its env and kind.
    /// `plan` has all its files already.
    pub fn enter_like_the_others(&mut self, plan: &mut Plan) -> Result<()> {
        let (fleet, Texts { branch, id, .. }) = (self.cache.fleet, &self.texts);
        let Some((model, common)) = selection::entries_of_all(fleet, branch, id) else {
            return Ok(());
        };
        let name_map = self.name_map(model);
        for entry in common {
            let is_created = |path: &String| {
                let new = compare::new_path(&name_map, path);
                plan.changes
                    .iter()
                    .any(|change| path::is_under(change.path.as_str(), &new))
            };
            if entry.paths.iter().all(is_created) {
                entries::repeat(&mut self.texts, plan, &name_map, &entry)?;
            }
        }
        Ok(())
    }

    /// Copies the files of one app of `lender`, with the entries and the items that refer to them.
    /// `into` is this cluster's app list, if it has one. The app's entry for it is returned.
    pub fn borrow(
        &mut self,
        plan: &mut Plan,
        lender: Cluster<'a>,
        app: &str,
        into: Option<&Values>,
    ) -> Result<Option<String>> {
        let (name_map, selection) = (self.name_map(lender), Selection::of_app(lender, app));
        self.take_after(plan, lender)?;
        plan.notes
            .push(format!("Borrowed {app} from {}.", lender.id()));
        let snippet = into
            .map(|into| values_file::snippet(&self.texts, lender, app, into))
            .transpose()?;
        plan.review.extend(not_copied::of_hub(lender, &selection));
        // An entry that was only switched off may have kept its files.
        let was_listed = into.is_some_and(|into| into.entry(app).is_some());
        files::copy(&mut self.texts, plan, &name_map, &selection, |own| {
            own.app.is_none() || was_listed
        })?;
        for entry in &selection.entries {
            entries::repeat(&mut self.texts, plan, &name_map, entry)?;
        }
        entries::list_like_lender(&mut self.texts, plan, &name_map, app)?;
        let copy = |(snippet, into): (String, &Values)| {
            values_file::copy_entry(&mut self.texts, &name_map, &snippet, into)
        };
        Ok(snippet.zip(into).map(copy))
    }

    /// Makes the changes of `--value` to the files of `plan` that hold copied text.
    pub fn set_values(&mut self, plan: &mut Plan) -> Result<()> {
        self.texts.set_values(plan)
    }

    /// Every password of the copied text, as the sibling has it.
    pub fn secrets(&self) -> impl Iterator<Item = String> {
        self.texts.secrets()
    }

    /// The `--replace` and `--value` that nothing copied answers to.
    pub fn unmatched(&self) -> Vec<UnusedInput> {
        self.texts.unmatched()
    }

    /// Gives `plan` its review list, and takes the claims out of its files.
    pub fn review(&self, plan: &mut Plan) {
        let items = self.review_list(plan);
        let items = claims::settle(&self.texts, plan, items);
        plan.review.extend(items);
    }

    fn review_list(&self, plan: &Plan) -> Vec<Finding> {
        let Texts {
            id, inputs, copies, ..
        } = &self.texts;
        let written = plan
            .changes
            .iter()
            .filter_map(|change| Some((change.path.as_str(), change.file.as_ref()?.text()?)));
        let mut files = written
            .filter(|(path, _)| self.texts.has_copied_into(path))
            .map(|(path, text)| WrittenFile::new(path, text, inputs, plan.insertions.get(path)))
            .collect_vec();
        let values_path = self.cache.fleet.layout().values_path(id);
        files.sort_by_key(|file| file.path != values_path);
        review_list::list(copies, &files, inputs)
    }
}
