//! Copies a sibling's values and files, or one app of another cluster's, into a plan.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::destination::aim;
use super::frame::frame;
use super::library::{Library, Text};
use super::model::{Model, Route};
use super::rename::{Doubt, Renaming};
use super::{review, secrets};
use crate::error::{Error, Result};
use crate::files::{File, Found, Mode};
use crate::finding::{Finding, Place};
use crate::fleet::values::{CLUSTER_SPEC, TEAM_SPEC};
use crate::fleet::{Branch, Member, Values};
use crate::path::RepoPath;
use crate::plan::Plan;
use crate::rules::review as rule;
use crate::settings::ClusterId;
use crate::yaml::Document;
use crate::{path, text};

/// One copied text, before and after.
pub struct Piece<'a> {
    pub model: Arc<Model<'a>>,
    route: Route,
    /// The file that it goes into.
    path: String,
    /// Where in that file it goes, if it is not the whole of it.
    pub address: String,
    pub original: String,
    pub text: String,
    pub doubts: Vec<Doubt>,
}

impl Piece<'_> {
    pub fn counterparts(&self) -> Vec<Option<Arc<Text>>> {
        self.model.counterparts(&self.route)
    }
}

pub struct Copier<'a> {
    library: &'a Library<'a>,
    branch: &'a Branch,
    id: &'a ClusterId,
    replace: &'a BTreeMap<String, String>,
    matched: BTreeSet<&'a str>,
    pieces: Vec<Piece<'a>>,
}

impl<'a> Copier<'a> {
    pub fn new(
        library: &'a Library<'a>,
        branch: &'a Branch,
        id: &'a ClusterId,
        replace: &'a BTreeMap<String, String>,
    ) -> Self {
        Self { library, branch, id, replace, matched: BTreeSet::new(), pieces: Vec::new() }
    }

    /// Copies the sibling's files into `plan`, and returns the new cluster's values.
    pub fn copy(
        &mut self,
        plan: &mut Plan,
        sibling: Member<'a>,
        without: &BTreeSet<String>,
        destination: Option<&str>,
    ) -> Result<Values> {
        let (convention, theirs) = (sibling.convention(), sibling.require_values()?);
        let same_kind = sibling.id().kind == self.id.kind;
        let kept = match same_kind {
            true => without
                .iter()
                .filter(|app| theirs.runs(app))
                .try_fold(sibling.require_values()?, |values, app| {
                    values.without_app(app, convention, sibling.chart())
                })?,
            false => frame(sibling, &theirs, self.id)?,
        };
        plan.notes.push(match same_kind {
            true => format!("Modelled on {}.", sibling.id()),
            false => {
                format!("Took {CLUSTER_SPEC} and {TEAM_SPEC} from {}, and none of its apps.", sibling.id())
            }
        });
        if let Some(reason) = secrets::reason(&kept.document.path, kept.document.text.as_bytes()) {
            return Err(Error::refused(
                "secret-in-values",
                format!("{} {reason}, and secrets are never copied", kept.document.path),
            )
            .hint("leave that app out with --without, or choose another cluster with --like"));
        }
        self.require_charts(sibling, &kept, &kept.apps)
            .map_err(|(error, apps)| error.hint(format!("or leave it out: --without {apps}")))?;

        let model = Arc::new(Model::new(self.library, sibling, &theirs, self.id));
        let renaming = aim(&model, &kept, destination, plan)?;
        let path = convention.values_path(self.id);
        let text = self.piece(&model, &sibling.cluster.values, &path, "", &kept.document.text, renaming);
        for file in sibling.owned_with_references(&theirs, |file| same_kind && sibling.uses(file, &kept)) {
            self.file(plan, &model, &file.path, file.app.is_none())?;
        }
        let others = if same_kind { sibling.other_tools_files(&theirs) } else { Vec::new() };
        let not_copied = others.iter().filter(|file| {
            let copy = model.path_for(&model.route(file), &model.target);
            plan.changes.iter().all(|change| change.path.as_str() != copy)
        });
        let mut not_copied = not_copied.map(|file| Place::file(file));
        let message =
            format!("this has the name of {} and is no manifest, so it was not copied", sibling.id().name);
        let finding = not_copied.next().map(|first| rule::SHARED_FILE.at(first, message).related(not_copied));
        plan.review
            .extend(finding.map(|finding| finding.hint("`paths.files` in the settings says what to copy")));
        let document = Document::parse(&path, text).map_err(|fault| {
            Error::usage(
                "invalid-value",
                format!("after --replace, {} is not valid YAML: {}", fault.place, fault.cause),
            )
            .hint("replace only a value, or a part of one")
        })?;
        Ok(Values::new(document, convention, &self.branch.chart))
    }

    /// Copies one app's files into `plan`, and returns its entry.
    pub fn borrow(
        &mut self,
        plan: &mut Plan,
        lender: Member<'a>,
        theirs: &Values,
        app: &str,
        into: &Values,
    ) -> Result<String> {
        let values_path = &into.document.path;
        let snippet = theirs.snippet(app);
        if let Some(reason) = secrets::reason(values_path, snippet.as_bytes()) {
            return Err(Error::refused(
                "secret-in-values",
                format!("the entry {app} of {} {reason}, and secrets are never copied", lender.id()),
            )
            .hint("add the entry by hand"));
        }
        self.require_charts(lender, theirs, &[app.to_owned()]).map_err(|(error, _)| error)?;
        let model = Arc::new(Model::new(self.library, lender, theirs, self.id));
        for file in lender.owned_with_references(theirs, |file| file.app.as_deref() == Some(app)) {
            // An entry that was only switched off may have kept its files.
            self.file(plan, &model, &file.path, file.app.is_none() || into.entry(app).is_some())?;
        }
        let address = format!(".{}", lender.convention().children_key);
        Ok(self.piece(&model, &lender.cluster.values, values_path, &address, &snippet, Renaming::default()))
    }

    /// Across branches, a chart may not have arrived yet. The error comes with the apps that lack theirs.
    fn require_charts(
        &self,
        from: Member<'_>,
        values: &Values,
        apps: &[String],
    ) -> Result<(), (Error, String)> {
        let lacking = apps
            .iter()
            .filter_map(|app| Some((app.as_str(), missing_chart(from, values, app, self.branch)?)));
        let (apps, charts): (Vec<_>, Vec<_>) = lacking.unzip();
        if apps.is_empty() {
            return Ok(());
        }
        let message = format!(
            "{} runs {}, and {} lacks {}",
            from.id(),
            text::list(&apps),
            self.id.env.branch,
            text::list(charts)
        );
        Err((
            Error::refused("app-chart-missing", message)
                .hint(format!("merge the chart into {} first", self.id.env.branch)),
            apps.join(","),
        ))
    }

    fn file(&mut self, plan: &mut Plan, model: &Arc<Model<'a>>, source: &str, may_exist: bool) -> Result<()> {
        let Some(file) = model.sibling.branch.files.stored(source)? else { return Ok(()) };
        let path = model.path_for(&model.route(source), &model.target);
        // The cluster's other kind may have brought a file that serves the whole cluster.
        if may_exist && self.branch.files.has_file(&path) && path != source {
            return Ok(());
        }
        let content = if file.mode == Mode::Link {
            model.sibling.branch.files.skim(source).into()
        } else {
            file.bytes.clone()
        };
        let is_own_secret = file.mode != Mode::Link
            || model
                .sibling
                .branch
                .files
                .real_path(source)
                .is_some_and(|real| real.contains(&model.sibling.id().name));
        if let Some(reason) = secrets::reason(source, &content).filter(|_| is_own_secret) {
            let finding =
                rule::SECRET.at(Place::file(&path), format!("{source} {reason}, so it was not copied"));
            plan.review.push(finding.hint(format!("create {path} with this cluster's own secrets")));
            plan.awaited.push(RepoPath::new(path)?);
            return Ok(());
        }
        let copied = match file.text() {
            Some(original) => {
                // A link's target is a path, whatever the link is called.
                let name = if file.mode == Mode::Link { "" } else { &path };
                File {
                    mode: file.mode,
                    ..File::plain(self.piece(model, source, name, "", original, Renaming::default()))
                }
            }
            None => {
                let name = &model.sibling.id().name;
                if Branch::is_manifest(source) || memchr::memmem::find(&file.bytes, name.as_bytes()).is_some()
                {
                    let message = format!("`{source}` is not UTF-8, so it was copied as {name} has it");
                    plan.review.push(
                        rule::NAME
                            .at(Place::file(&path), message)
                            .hint("edit the copy, or save the original as UTF-8"),
                    );
                }
                file
            }
        };
        plan.create(&self.branch.files, &path, copied)
    }

    /// `--replace` goes first, on the text as the sibling has it, or else on the text as renamed.
    fn piece(
        &mut self,
        model: &Arc<Model<'a>>,
        source: &str,
        path: &str,
        address: &str,
        original: &str,
        mut renaming: Renaming,
    ) -> String {
        let route = model.route(source);
        let mut pairs: Vec<_> = self.replace.iter().collect();
        pairs.sort_by_key(|(old, _)| std::cmp::Reverse(old.len()));
        let mut edits_for = |text: &str, pairs: &[(&'a String, &'a String)]| {
            let found = pairs.iter().flat_map(|(old, new)| {
                model.replaceable(text, old).into_iter().map(move |span| (*old, span, *new))
            });
            found
                .inspect(|(old, ..)| self.matched.extend([old.as_str()]))
                .filter(|(old, _, new)| old != new)
                .map(|(_, span, new)| (span, new.clone()))
                .collect::<Vec<_>>()
        };
        let (early, late): (Vec<_>, Vec<_>) =
            pairs.into_iter().partition(|(old, _)| !model.replaceable(original, old).is_empty());
        renaming.edits.splice(..0, edits_for(original, &early));
        model.rename(&route, original, &mut renaming);
        let renamed = renaming.apply(path, original);
        let text = Renaming { edits: edits_for(&renamed, &late), doubts: Vec::new() }.apply(path, &renamed);
        let (path, address, original) = (path.to_owned(), address.to_owned(), original.to_owned());
        self.pieces.push(Piece {
            model: model.clone(),
            route,
            path,
            address,
            original,
            text: text.clone(),
            doubts: renaming.doubts,
        });
        text
    }

    pub fn unmatched(&self) -> impl Iterator<Item = Error> {
        self.replace.keys().filter(|old| !self.matched.contains(old.as_str())).map(|old| {
            Error::usage("unmatched-replace", format!("--replace {old}: nothing copied has that text")).hint(
                match self.pieces.is_empty() {
                    true => "it changes what is copied from another cluster, and nothing is; see --like",
                    false => "it matches whole words; --dry-run without it lists what there is to replace",
                },
            )
        })
    }

    /// Everything for a person to look at. `parents` holds the sibling and the new cluster's parent.
    pub fn review(
        &self,
        plan: &Plan,
        values: &Values,
        parents: Option<(Member<'_>, &Document)>,
    ) -> Vec<Finding> {
        let written = plan
            .changes
            .iter()
            .filter_map(|change| Some((change.path.as_str(), change.file.as_ref()?.text()?)));
        let others = written.filter(|(path, _)| *path != values.document.path);
        let all = [(values.document.path.as_str(), values.document.text.as_str())].into_iter().chain(others);
        let files: Vec<_> =
            all.filter(|(path, _)| self.pieces.iter().any(|piece| piece.path == *path)).collect();
        let mut found = review::list(&self.pieces, &files, |token| self.replace.contains_key(token));
        found.extend(parents.and_then(|(sibling, parent)| super::parent::differences(sibling, parent)));

        let whole_copy = self
            .pieces
            .first()
            .filter(|piece| piece.address.is_empty() && piece.path == values.document.path);
        if let Some(sibling) =
            whole_copy.map(|piece| piece.model.sibling.id()).filter(|sibling| sibling.name != self.id.name)
        {
            let ready = self.library.shared_mentions(self.branch, &self.id.name);
            let places = self
                .library
                .shared_mentions(self.branch, &sibling.name)
                .into_iter()
                .filter(|place| ready.iter().all(|known| known.path != place.path));
            let message = format!(
                "this shared file mentions {}, so {} may need a line in it",
                sibling.name, self.id.name
            );
            found.extend(places.map(|place| rule::SHARED_FILE.at(place, &message)));
        }
        found
    }
}

/// The chart of `app`, if the branch of `from` has it and `target` does not.
pub fn missing_chart(from: Member<'_>, values: &Values, app: &str, target: &Branch) -> Option<String> {
    let written = values.entry(app).and_then(|entry| path::resolve("", entry.node.text_at("chartDir")?));
    let chart = written.unwrap_or_else(|| from.convention().charts.fill(&[("app", app)]).to_string());
    let is_missing =
        target.files.find(&chart) == Found::Nothing && from.branch.files.find(&chart) == Found::Folder;
    // A chart that is the sibling's own is copied with its other files.
    (is_missing && !from.fleet.names.mentions(&chart, &from.id().name)).then_some(chart)
}
