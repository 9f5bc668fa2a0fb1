//! Copies a sibling's values and files, or one app of another cluster's, into a plan.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::destination::aim;
use super::rename::{Doubt, Renaming};
use super::review_list::{self, WrittenFile};
use super::{FleetCache, PeerFile, passwords, secrets, value};
use crate::compare::{MappedPath, NameMap};
use crate::error::{Error, Result};
use crate::files::{File, Found, Mode};
use crate::finding::{Finding, Place};
use crate::fleet::{Branch, Cluster};
use crate::layout::{self, ClusterId, Owned, Values};
use crate::path::{self, RepoPath};
use crate::plan::Plan;
use crate::request::{Inputs, UnusedInput};
use crate::rules::copied;
use crate::yaml::Document;
use crate::{git, text};

/// One copied text, before and after.
pub struct CopiedText<'a> {
    pub name_map: Arc<NameMap<'a>>,
    mapped_path: MappedPath,
    /// The file that it goes into.
    pub path: String,
    /// Where in that file it goes, if it is not the whole of it.
    pub address: String,
    pub original: String,
    pub text: String,
    pub doubts: Vec<Doubt>,
    /// The passwords in `text`.
    pub secrets: Vec<String>,
}

impl CopiedText<'_> {
    /// False between a cluster's two kinds: what the one says of it is true of the other.
    pub fn is_foreign(&self) -> bool {
        !self.name_map.sibling.id().is_same_cluster(&self.name_map.target.id)
    }

    pub fn counterparts(&self) -> Vec<Option<Arc<PeerFile>>> {
        self.name_map.counterparts(&self.mapped_path)
    }
}

pub struct Copier<'a> {
    cache: &'a FleetCache<'a>,
    branch: &'a Branch,
    id: &'a ClusterId,
    inputs: &'a Inputs,
    matched: BTreeSet<&'a str>,
    copies: Vec<CopiedText<'a>>,
}

impl<'a> Copier<'a> {
    pub fn new(cache: &'a FleetCache<'a>, branch: &'a Branch, id: &'a ClusterId, inputs: &'a Inputs) -> Self {
        Self { cache, branch, id, inputs, matched: BTreeSet::new(), copies: Vec::new() }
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
        let kept = match same_kind {
            true => without
                .iter()
                .filter(|app| theirs.runs(app))
                .try_fold(Values::clone(&theirs), |values, app| values.without_app(app))?,
            false => {
                let heading = format!("The {} of {}.", self.id.kind, sibling.id().name);
                Values::new(theirs.frame(&heading)?, sibling.chart())
            }
        };
        plan.notes.push(match same_kind {
            true => format!("Modelled on {}.", sibling.id()),
            false => {
                let taken = match theirs.cluster_keys()[..] {
                    [one, other] => format!("{one} and {other}"),
                    _ => "the settings".to_owned(),
                };
                format!("Took {taken} from {}, and none of its apps.", sibling.id())
            }
        });
        if let Some(reason) = secrets::reason(&kept.document.path, kept.document.text.as_bytes()) {
            return Err(Error::refused(
                "secret-in-values",
                format!("{} {reason}, and secrets are never copied", kept.document.path),
            )
            .hint("leave that app out with --without, or choose another cluster with --like"));
        }
        if let Some((error, apps)) = self.lacking_charts(sibling, &kept, &kept.apps) {
            return Err(error.hint(format!("or leave it out: --without {apps}")));
        }

        let name_map = Arc::new(NameMap::new(self.cache, sibling, &theirs, self.id));
        let renaming = aim(&name_map, &kept, destination, plan)?;
        let path = layout.values_path(self.id);
        let text = self.copy_text(&name_map, &sibling.paths.values, &path, "", &kept.document.text, renaming);
        let files = sibling
            .owner()
            .files_with_references(&theirs, |file| same_kind && sibling.owner().uses(file, &kept));
        self.files(plan, &name_map, &files, |file| file.app.is_none())?;
        let others = if same_kind { sibling.owner().other_tools_files(&theirs) } else { Vec::new() };
        let not_copied = others.iter().filter(|file| {
            let copy = name_map.path_for(&name_map.map_path(file), &name_map.target);
            plan.changes.iter().all(|change| change.path.as_str() != copy)
        });
        let mut not_copied = not_copied.map(|file| Place::file(file));
        let message =
            format!("this has the name of {} and is no manifest, so it was not copied", sibling.id().name);
        let finding =
            not_copied.next().map(|first| copied::SHARED_FILE.at(first, message).related(not_copied));
        plan.review
            .extend(finding.map(|finding| finding.hint("`paths.files` in the settings says what to copy")));
        let document = Document::parse(&path, text).map_err(|fault| {
            Error::usage(
                "invalid-value",
                format!("after --replace, {} is not valid YAML: {}", fault.place, fault.cause),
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
        if let Some(reason) = secrets::reason(values_path, snippet.as_bytes()) {
            return Err(Error::refused(
                "secret-in-values",
                format!("the entry {app} of {} {reason}, and secrets are never copied", lender.id()),
            )
            .hint("add the entry by hand"));
        }
        if let Some((error, _)) = self.lacking_charts(lender, theirs, &[app.to_owned()]) {
            return Err(error);
        }
        let name_map = Arc::new(NameMap::new(self.cache, lender, theirs, self.id));
        let files = lender.owner().files_with_references(theirs, |file| file.app.as_deref() == Some(app));
        // An entry that was only switched off may have kept its files.
        self.files(plan, &name_map, &files, |file| file.app.is_none() || into.entry(app).is_some())?;
        let address = format!(".{}", lender.layout().app_list.key);
        Ok(self.copy_text(
            &name_map,
            &lender.paths.values,
            values_path,
            &address,
            &snippet,
            Renaming::default(),
        ))
    }

    /// Across branches, a chart may not have arrived yet. The error comes with the apps that lack theirs.
    fn lacking_charts(&self, from: Cluster<'_>, values: &Values, apps: &[String]) -> Option<(Error, String)> {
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

    /// Copies each of `files`, or holds it back as a secret. `may_exist` accepts one whose copy may be there already.
    fn files(
        &mut self,
        plan: &mut Plan,
        name_map: &Arc<NameMap<'a>>,
        files: &[Owned],
        may_exist: impl Fn(&Owned) -> bool,
    ) -> Result<()> {
        let theirs = &name_map.sibling.branch.files;
        let encoded = theirs.encoded(&files.iter().map(|file| file.path.as_str()).collect::<Vec<_>>())?;
        for owned @ Owned { path: source, .. } in files {
            let Some(file) = theirs.stored(source)? else { continue };
            let path = name_map.path_for(&name_map.map_path(source), &name_map.target);
            // The cluster's other kind may have brought a file that serves the whole cluster.
            if may_exist(owned) && self.branch.files.has_file(&path) && path != *source {
                continue;
            }
            let by_content = match file.mode {
                // A link to a secret that the fleet shares is no secret of the sibling's.
                Mode::Link
                    if theirs
                        .real_path(source)
                        .is_none_or(|real| !real.contains(&name_map.sibling.id().name)) =>
                {
                    None
                }
                Mode::Link => secrets::reason(source, &theirs.skim(source)),
                _ => secrets::reason(source, &file.bytes),
            };
            let by_filter =
                encoded.get(source).map(|filter| format!("is stored through the git filter {filter}"));
            if let Some(reason) = by_content.map(str::to_owned).or(by_filter) {
                let finding =
                    copied::SECRET.at(Place::file(&path), format!("{source} {reason}, so it was not copied"));
                plan.review.push(finding.hint(format!("create {path} with this cluster's own secrets")));
                plan.awaited.push(RepoPath::new(path)?);
            } else {
                self.file(plan, name_map, source, &path, file)?;
            }
        }
        Ok(())
    }

    fn file(
        &mut self,
        plan: &mut Plan,
        name_map: &Arc<NameMap<'a>>,
        source: &str,
        path: &str,
        file: File,
    ) -> Result<()> {
        if git::is_lfs_pointer(&file.bytes) {
            let name = &name_map.sibling.id().name;
            let message =
                format!("`{source}` has not been fetched from Git LFS, so it was copied as {name} has it");
            let hint = format!(
                "to have it renamed and reviewed, run `git lfs fetch` for {}",
                name_map.sibling.id().env.branch
            );
            plan.review.push(copied::NAME.at(Place::file(path), message).hint(hint));
            return plan.create(&self.branch.files, path, file);
        }
        let copied = match file.text() {
            Some(original) => {
                // A link's target is a path, whatever the link is called.
                let name = if file.mode == Mode::Link { "" } else { path };
                File {
                    mode: file.mode,
                    ..File::plain(self.copy_text(name_map, source, name, "", original, Renaming::default()))
                }
            }
            None => {
                let name = &name_map.sibling.id().name;
                if layout::is_manifest(source) || memchr::memmem::find(&file.bytes, name.as_bytes()).is_some()
                {
                    let message = format!("`{source}` is not UTF-8, so it was copied as {name} has it");
                    plan.review.push(
                        copied::NAME
                            .at(Place::file(path), message)
                            .hint("edit the copy, or save the original as UTF-8"),
                    );
                }
                file
            }
        };
        plan.create(&self.branch.files, path, copied)
    }

    /// `--replace` goes first, on the text as the sibling has it, or else on the text as renamed.
    fn copy_text(
        &mut self,
        name_map: &Arc<NameMap<'a>>,
        source: &str,
        path: &str,
        address: &str,
        original: &str,
        mut renaming: Renaming,
    ) -> String {
        let mapped_path = name_map.map_path(source);
        let mut pairs: Vec<_> = self.inputs.replacements(original).collect();
        pairs.sort_by_key(|(_, old, _)| std::cmp::Reverse(old.len()));
        let mut edits_for = |text: &str, pairs: &[(&'a str, String, &str)]| {
            let mut edits = Vec::new();
            for (key, old, new) in pairs {
                for span in name_map.replaceable(text, old) {
                    self.matched.insert(key);
                    edits.extend((old != new).then(|| (span, (*new).to_owned())));
                }
            }
            edits
        };
        let (early, late): (Vec<_>, Vec<_>) =
            pairs.into_iter().partition(|(_, old, _)| !name_map.replaceable(original, old).is_empty());
        renaming.edits.splice(..0, edits_for(original, &early));
        name_map.rename(&mapped_path, address, original, &mut renaming);
        let renamed = renaming.apply(path, original);
        let text = Renaming { edits: edits_for(&renamed, &late), doubts: Vec::new() }.apply(path, &renamed);
        let path = self.branch.files.stored_path(path).unwrap_or_else(|_| path.to_owned());
        let (address, original) = (address.to_owned(), original.to_owned());
        self.copies.push(CopiedText {
            name_map: name_map.clone(),
            mapped_path,
            path,
            address,
            original,
            text: text.clone(),
            secrets: passwords::find(&text).into_iter().map(|password| password.value).collect(),
            doubts: renaming.doubts,
        });
        text
    }

    fn has_copied_into(&self, path: &str) -> bool {
        self.copies.iter().any(|copy| copy.path == path)
    }

    /// Makes the changes of `--value` to the files of `plan` that hold copied text.
    pub fn set_values(&self, plan: &mut Plan) -> Result<()> {
        for change in plan.changes.iter_mut().filter(|change| self.has_copied_into(change.path.as_str())) {
            let (path, Some(file)) = (change.path.as_str(), &mut change.file) else { continue };
            for (key, new) in self.inputs.values_in(path) {
                let text = file.text().unwrap_or_default();
                // What takes the place of a secret is one, whatever it looks like.
                let replaced = value::span(&Document::parse(path, text)?, key).unwrap_or_default();
                if passwords::find(text).iter().any(|password| replaced.contains(&password.span.start)) {
                    plan.secret_answers.insert(new.to_owned());
                }
                file.bytes = value::set(path, text, key, new)?.into_bytes().into();
            }
        }
        Ok(())
    }

    /// Every password of the copied text, as the sibling has it.
    pub fn secrets(&self) -> impl Iterator<Item = String> {
        self.copies.iter().flat_map(|copy| passwords::find(&copy.original)).map(|password| password.value)
    }

    /// The `--replace` and `--value` that nothing copied answers to.
    pub fn unmatched(&self) -> Vec<UnusedInput> {
        let replaced = self.inputs.replace.keys().filter(|old| !self.matched.contains(old.as_str()));
        let is_in_copy =
            |place: &str| self.copies.iter().any(|copy| place.starts_with(&format!("{}:", copy.path)));
        let values = self.inputs.value.keys().filter(|place| !is_in_copy(place));
        replaced
            .map(|old| UnusedInput::new(old, self.unmatched_replace(old)))
            .chain(values.map(|place| UnusedInput::new(place, self.unmatched_value(place))))
            .collect()
    }

    fn unmatched_replace(&self, old: &str) -> Error {
        let is_mistyped_secret = text::nearest(old, self.secrets()).is_some();
        let old = if is_mistyped_secret { text::HIDDEN } else { old };
        let hint = if self.copies.is_empty() {
            "it changes what is copied from another cluster, and nothing is; see --like"
        } else {
            "it matches whole words; --dry-run without it lists what there is to replace"
        };
        Error::usage("unmatched-replace", format!("--replace {old}: nothing copied has that text")).hint(hint)
    }

    fn unmatched_value(&self, place: &str) -> Error {
        let file = place.split(':').next().unwrap_or_default();
        Error::usage("unmatched-value", format!("--value {place}: nothing was copied into that file"))
            .hints(text::did_you_mean(file, self.copies.iter().map(|copy| &copy.path)))
            .hint("give the path of the new cluster's file, from the repository's root")
    }

    /// Everything for a person to look at. `parents` holds the sibling and the new cluster's parent.
    pub fn review(
        &self,
        plan: &Plan,
        values: &Values,
        parents: Option<(Cluster<'_>, &Document)>,
    ) -> Vec<Finding> {
        let written = plan
            .changes
            .iter()
            .filter_map(|change| Some((change.path.as_str(), change.file.as_ref()?.text()?)));
        let files = written.filter(|(path, _)| self.has_copied_into(path));
        let mut files: Vec<_> = files.map(|(path, text)| WrittenFile::new(path, text, self.inputs)).collect();
        files.sort_by_key(|file| file.path != values.document.path);
        let mut found = review_list::list(&self.copies, &files, self.inputs);
        found.extend(parents.and_then(|(sibling, parent)| super::parent::differences(sibling, parent)));

        let whole_copy = self.copies.first().filter(|copy| {
            copy.address.is_empty() && copy.mapped_path.path == copy.name_map.sibling.paths.values
        });
        if let Some(sibling) =
            whole_copy.map(|copy| copy.name_map.sibling.id()).filter(|sibling| sibling.name != self.id.name)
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
            found.extend(places.map(|place| copied::SHARED_FILE.at(place, &message)));
        }
        found
    }
}

/// The chart of `app`, if the branch of `from` has it and `target` does not.
pub fn missing_chart(from: Cluster<'_>, values: &Values, app: &str, target: &Branch) -> Option<String> {
    let written = values.entry(app).and_then(|entry| path::resolve("", entry.chart_dir()?));
    let chart = written.unwrap_or_else(|| from.layout().chart_path(app));
    let is_missing =
        target.files.find(&chart) == Found::Nothing && from.branch.files.find(&chart) == Found::Folder;
    // A chart that is the sibling's own is copied with its other files.
    (is_missing && !from.fleet.names.mentions(&chart, &from.id().name)).then_some(chart)
}
