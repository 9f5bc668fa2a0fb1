//! Copies a sibling's values and files, or one app of another cluster's, into a plan.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::FleetCache;
use super::copied_text::CopiedText;
use super::destination::aim;
use super::renaming::Renaming;
use super::review_list;
use super::written_file::WrittenFile;
use crate::compare::NameMap;
use crate::error::{Error, Result};
use crate::files::Found;
use crate::finding::{Finding, Place};
use crate::fleet::{Branch, Cluster};
use crate::layout::{ClusterId, Owned, Part, Values};
use crate::plan::Plan;
use crate::request::Inputs;
use crate::rules::copied;
use crate::secret;
use crate::yaml::Document;
use crate::{path, text};
use itertools::Itertools;

pub struct Copier<'a> {
    pub(super) cache: &'a FleetCache<'a>,
    pub(super) branch: &'a Branch,
    pub(super) id: &'a ClusterId,
    /// `--destination`, where the copied Applications say themselves where they deploy to.
    pub(super) destination: Option<&'a str>,
    pub(super) inputs: &'a Inputs,
    pub(super) copies: Vec<CopiedText<'a>>,
}

impl<'a> Copier<'a> {
    pub fn new(
        cache: &'a FleetCache<'a>,
        branch: &'a Branch,
        id: &'a ClusterId,
        inputs: &'a Inputs,
    ) -> Self {
        Self {
            cache,
            branch,
            id,
            inputs,
            destination: None,
            copies: Vec::new(),
        }
    }

    pub(super) fn name_map(&self, sibling: Cluster<'a>, apps: &[&str]) -> NameMap<'a> {
        NameMap::new(&self.cache.peer_files, sibling, apps, self.id)
    }

    /// Copies the sibling's files into `plan`, and returns the new cluster's values.
    pub fn copy(
        &mut self,
        plan: &mut Plan,
        sibling: Cluster<'a>,
        without: &BTreeSet<String>,
        destination: Option<&str>,
    ) -> Result<Values> {
        let (layout, theirs) = (sibling.layout(), sibling.require_values()?);
        let same_kind = sibling.id().kind == self.id.kind;
        let kept = if same_kind {
            without
                .iter()
                .filter(|app| theirs.runs(app))
                .try_fold(Values::clone(&theirs), |values, app| {
                    values.without_app(app)
                })?
        } else {
            let heading = format!("The {} of {}.", self.id.kind, sibling.id().name);
            Values::new(theirs.frame(&heading)?, sibling.chart())
        };
        plan.notes.push(if same_kind {
            format!("Modelled on {}.", sibling.id())
        } else {
            let taken = match theirs.cluster_keys()[..] {
                [one, other] => format!("{one} and {other}"),
                _ => "the settings".to_owned(),
            };
            format!("Took {taken} from {}, and none of its apps.", sibling.id())
        });
        if let Some(reason) = secret::reason(&kept.document.path, kept.document.text.as_bytes()) {
            return Err(Error::refused(
                "secret-in-values",
                format!(
                    "{} {reason}, and secrets are never copied",
                    kept.document.path
                ),
            )
            .hint("leave that app out with --without, or choose another cluster with --like"));
        }
        if let Some((error, apps)) = self.lacking_charts(sibling, &kept, &kept.apps) {
            return Err(error.hint(format!("or leave it out: --without {apps}")));
        }

        let name_map = Arc::new(
            self.name_map(
                sibling,
                &theirs
                    .entries
                    .iter()
                    .map(|entry| &*entry.name)
                    .collect_vec(),
            ),
        );
        let renaming = aim(&name_map, &kept, destination, plan)?;
        let path = layout.values_path(self.id);
        let copy = self.copy_text(
            &name_map,
            name_map.map_path(sibling.paths.values_file()),
            &path,
            "",
            &kept.document.text,
            renaming,
        );
        let text = self.keep(copy);
        let files = sibling.owner().files_with_references(&theirs, |file| {
            same_kind && sibling.owner().uses(file, &kept)
        });
        self.files(plan, &name_map, &files, &Part::default(), |file| {
            file.app.is_none()
        })?;
        if same_kind {
            plan.notes
                .extend(note_on_idle_apps(sibling, &theirs, &files));
        }
        let others = if same_kind {
            sibling.owner().other_tools_files(&theirs)
        } else {
            Vec::new()
        };
        let not_copied = others.iter().filter(|file| {
            let copy = name_map.new_path(file);
            plan.changes
                .iter()
                .all(|change| change.path.as_str() != copy)
        });
        let mut not_copied = not_copied.map(|file| Place::file(file));
        let message = format!(
            "this has the name of {} and is no manifest, so it was not copied",
            sibling.id().name
        );
        let finding = not_copied
            .next()
            .map(|first| copied::SHARED_FILE.at(first, message).related(not_copied));
        plan.review.extend(
            finding.map(|finding| finding.hint("`paths.files` in the settings says what to copy")),
        );
        let document = Document::parse(&path, text).map_err(|fault| {
            Error::usage(
                "invalid-value",
                format!(
                    "after --replace, {} is not valid YAML: {}",
                    fault.place, fault.cause
                ),
            )
            .hint("replace only a value, or a part of one")
        })?;
        Ok(Values::new(document, &self.branch.chart))
    }

    /// Copies one app's files into `plan`, and returns its entry.
    pub fn borrow(
        &mut self,
        plan: &mut Plan,
        lender: Cluster<'a>,
        theirs: &Values,
        app: &str,
        into: &Values,
    ) -> Result<String> {
        let values_path = &into.document.path;
        let snippet = theirs.snippet(app, into);
        if let Some(reason) = secret::reason(values_path, snippet.as_bytes()) {
            return Err(Error::refused(
                "secret-in-values",
                format!(
                    "the entry {app} of {} {reason}, and secrets are never copied",
                    lender.id()
                ),
            )
            .hint("add the entry by hand"));
        }
        if let Some((error, _)) = self.lacking_charts(lender, theirs, &[app.to_owned()]) {
            return Err(error);
        }
        let name_map = Arc::new(
            self.name_map(
                lender,
                &theirs
                    .entries
                    .iter()
                    .map(|entry| &*entry.name)
                    .collect_vec(),
            ),
        );
        let files = lender
            .owner()
            .files_with_references(theirs, |file| file.app.as_deref() == Some(app));
        // An entry that was only switched off may have kept its files.
        self.files(plan, &name_map, &files, &Part::default(), |file| {
            file.app.is_none() || into.entry(app).is_some()
        })?;
        let address = format!(".{}", lender.layout().app_list.key);
        let copy = self.copy_text(
            &name_map,
            name_map.map_path(lender.paths.values_file()),
            values_path,
            &address,
            &snippet,
            Renaming::default(),
        );
        Ok(self.keep(copy))
    }

    /// Takes `copy` up for the review list, and returns its text.
    pub(super) fn keep(&mut self, copy: CopiedText<'a>) -> String {
        let text = copy.text.clone();
        self.copies.push(copy);
        text
    }

    /// Across branches, a chart may not have arrived yet. The error comes with the apps that lack
    /// theirs.
    fn lacking_charts(
        &self,
        from: Cluster<'_>,
        values: &Values,
        apps: &[String],
    ) -> Option<(Error, String)> {
        let lacking = apps
            .iter()
            .filter_map(|app| Some((app.as_str(), missing_chart(from, values, app, self.branch)?)));
        let (apps, charts): (Vec<_>, Vec<_>) = lacking.unzip();
        if apps.is_empty() {
            return None;
        }
        let message = format!(
            "{} runs {}, and {} lacks {}",
            from.id(),
            text::list(&apps),
            self.id.env.branch,
            text::list(charts)
        );
        Some((
            Error::refused("app-chart-missing", message)
                .hint(format!("merge the chart into {} first", self.id.env.branch)),
            apps.join(","),
        ))
    }

    pub(super) fn has_copied_into(&self, path: &str) -> bool {
        self.copies.iter().any(|copy| copy.path == path)
    }

    /// The review list, and the shared files that may need a line for the new cluster.
    pub fn review(&self, plan: &Plan) -> Vec<Finding> {
        let written = plan
            .changes
            .iter()
            .filter_map(|change| Some((change.path.as_str(), change.file.as_ref()?.text()?)));
        let files = written.filter(|(path, _)| self.has_copied_into(path));
        let mut files: Vec<_> = files
            .map(|(path, text)| {
                WrittenFile::new(path, text, self.inputs, plan.insertions.get(path))
            })
            .collect();
        let values_path = self.cache.fleet.layout().values_path(self.id);
        files.sort_by_key(|file| file.path != values_path);
        let mut found = review_list::list(&self.copies, &files, self.inputs);

        let whole_copy = self.copies.first().filter(|copy| {
            copy.address.is_empty()
                && copy
                    .name_map
                    .sibling
                    .paths
                    .is_values_file(&copy.mapped_path.path)
        });
        if let Some(sibling) = whole_copy
            .map(|copy| copy.name_map.sibling.id())
            .filter(|sibling| sibling.name != self.id.name)
        {
            let ready = self.cache.shared_mentions(self.branch, &self.id.name);
            let places = self
                .cache
                .shared_mentions(self.branch, &sibling.name)
                .into_iter()
                .filter(|place| ready.iter().all(|known| known.path != place.path));
            let message = format!(
                "this shared file mentions {}, so {} may need a line in it",
                sibling.name, self.id.name
            );
            found.extend(places.map(|place| {
                copied::SHARED_FILE
                    .at(place, &message)
                    .hint("if it does, add that line on the branch")
            }));
        }
        found
    }
}

/// The chart of `app`, if the branch of `from` has it and `target` does not.
pub fn missing_chart(
    from: Cluster<'_>,
    values: &Values,
    app: &str,
    target: &Branch,
) -> Option<String> {
    let written = values
        .entry(app)
        .and_then(|entry| path::resolve("", entry.chart_dir()?));
    let chart = written.unwrap_or_else(|| from.layout().chart_path(app));
    let is_missing = target.files.find(&chart) == Found::Nothing
        && from.branch.files.find(&chart) == Found::Folder;
    // A chart that is the sibling's own is copied with its other files.
    (is_missing && !from.fleet.names.mentions(&chart, &from.id().name)).then_some(chart)
}

/// Names the apps that `sibling` has switched off, and whose files are therefore not `copied`.
fn note_on_idle_apps(sibling: Cluster<'_>, values: &Values, copied: &[Owned]) -> Option<String> {
    let is_idle = |app: &String| values.entry(app).is_some() && !values.runs(app);
    if !values.entries.iter().any(|entry| is_idle(&entry.name)) {
        return None;
    }
    let copied: BTreeSet<_> = copied.iter().map(|file| &file.path).collect();
    let files = sibling.owner().files(values).into_iter();
    let left_out = files.filter(|file| !copied.contains(&file.path));
    let idle: BTreeSet<_> = left_out
        .filter_map(|file| file.app)
        .filter(is_idle)
        .collect();
    (!idle.is_empty()).then(|| {
        format!(
            "Left out the files of what {} has switched off: {}.",
            sibling.id().name,
            text::short_list(idle, 8)
        )
    })
}
