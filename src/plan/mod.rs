//! Plans: plain data that says which files change on one base. Making one writes nothing.

mod insertions;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::files::{Change, File, Files, Mode};
use crate::finding::{Finding, Place};
use crate::layout::ClusterId;
use crate::path::RepoPath;
use crate::settings::Question;
use crate::yaml::splice::Edit;
use crate::{names, request};

pub use insertions::Insertions;

#[derive(Clone, Default)]
pub struct Plan {
    pub changes: Vec<Change>,
    /// The clusters that it creates, changes or removes. None, if it concerns them all.
    pub clusters: Vec<ClusterId>,
    /// The changes that only insert text, by their paths.
    pub insertions: BTreeMap<String, Insertions>,
    /// The clusters that the new ones, or their new apps, are copied from.
    pub siblings: Vec<ClusterId>,
    /// Files that the user has to add, each with what the gate takes in its place.
    pub awaited: Vec<Change>,
    /// What a person has to look at before the merge.
    pub review: Vec<Finding>,
    /// The answers that are passwords, and so are neither shown nor recorded.
    pub secret_answers: BTreeSet<String>,
    /// Choices that were made for the user.
    pub notes: Vec<String>,
    /// What `--set` could answer and has not. If one has no default, the plan is not complete.
    pub questions: Vec<OpenQuestion>,
    pub unique_answers: Vec<UniqueAnswer>,
    pub answered: Vec<AnsweredFact>,
    /// The clusters for which `--strict` was given.
    pub strict: Vec<ClusterId>,
    /// The entries that it repeats or removes, and whose effect only the graph can tell.
    pub doubtful_entries: Vec<EntryId>,
    /// The siblings' claims that a marker or a derived value has replaced, each after its file.
    pub settled_claims: Vec<(String, String)>,
    /// The destinations of the siblings, which no new Application may have.
    pub claimed_destinations: Vec<String>,
}

/// An entry of a shared file on the base.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryId {
    pub file: String,
    pub start: usize,
}

/// What to do with an entry whose plain edit would do harm.
#[derive(Clone, Debug)]
pub enum Placement {
    /// Its copy goes to the end of the list, where it moves no other item.
    Last,
    /// It is neither repeated nor removed. The text says what that would do.
    Untouched(String),
}

pub type Placements = BTreeMap<EntryId, Placement>;

/// A fact that the user has answered, by whichever flag. A secret's values are hidden.
#[derive(Clone)]
pub struct AnsweredFact {
    pub name: String,
    pub old: String,
    pub new: String,
    /// What writes an answer, without a name.
    pub suggestion: crate::finding::Suggestion,
    /// The file of each of its places.
    pub files: Vec<String>,
}

impl AnsweredFact {
    pub fn is_claim(&self) -> bool {
        self.suggestion.claim.is_some()
    }

    pub fn is_kept(&self) -> bool {
        self.old == self.new && self.old != crate::secret::HIDDEN
    }
}

impl std::fmt::Display for AnsweredFact {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self {
            name, new, files, ..
        } = self;
        let verb = if self.is_kept() { "stays" } else { "is now" };
        write!(
            f,
            "{name} {verb} `{new}`, in {}.",
            crate::text::count(files.len(), "place")
        )
    }
}

/// An answer that no other cluster may have.
#[derive(Clone)]
pub struct UniqueAnswer {
    pub cluster: ClusterId,
    /// The app that asks, unless it is a variable of the settings.
    pub app: Option<String>,
    /// Its name in `--set`.
    pub name: String,
    pub value: String,
    /// Where it is first written.
    pub place: Option<Place>,
}

#[derive(Clone)]
pub struct OpenQuestion {
    /// Its name in `--set`.
    pub name: String,
    pub question: Question,
    pub is_of_default_app: bool,
}

impl OpenQuestion {
    /// A default app has to work unasked, wherever its defaults allow that.
    pub fn is_worth_asking(&self) -> bool {
        !self.is_of_default_app || self.question.default.is_none()
    }
}

impl Plan {
    pub fn deleted(&self) -> Vec<&str> {
        self.changes
            .iter()
            .filter(|change| change.file.is_none())
            .map(|change| change.path.as_str())
            .collect()
    }

    /// The files that it writes a marker into.
    pub fn marked(&self) -> impl Iterator<Item = &str> {
        let has_marker = |change: &&Change| {
            let text = change.file.as_ref().and_then(File::text);
            text.is_some_and(|text| text.contains(names::MARKER))
        };
        self.changes
            .iter()
            .filter(has_marker)
            .map(|change| change.path.as_str())
    }

    /// Its changes, with a stand-in for each file that the user has yet to add.
    pub fn with_awaited(&self) -> Vec<Change> {
        [&self.changes[..], &self.awaited].concat()
    }

    fn required(&self) -> impl Iterator<Item = &OpenQuestion> {
        self.questions
            .iter()
            .filter(|open| open.question.default.is_none())
    }

    pub fn missing_flags(&self) -> Vec<String> {
        self.required()
            .map(|open| format!("--set {}=VALUE", open.name))
            .unique()
            .collect()
    }

    pub fn complete(self) -> Result<Self> {
        match self.missing_flags().as_slice() {
            [] => Ok(self),
            flags => {
                let prompts: indexmap::IndexSet<_> = self
                    .required()
                    .map(|open| format!("{}: {}", open.name, open.question.prompt))
                    .collect();
                Err(request::missing_flags(flags).hints(prompts))
            }
        }
    }

    /// Adds a file. It never takes the place of anything that `base` has.
    pub fn create(&mut self, base: &Files, path: &str, file: File) -> Result<()> {
        let path = &base.stored_path(path)?;
        let mut links = self.changes.iter().filter(|change| {
            change
                .file
                .as_ref()
                .is_some_and(|file| file.mode == Mode::Link)
        });
        if let Some(link) = links.find(|link| crate::path::is_under(path, link.path.as_str())) {
            let message = format!(
                "{} is copied as a link, so {path} would land in a folder that others share",
                link.path.as_str()
            );
            return Err(
                Error::refused("unsafe-path", message).hint("choose another cluster with --like")
            );
        }
        if let Some(obstacle) = base.obstacle(path)? {
            return Err(Error::refused(
                "file-exists",
                format!("{obstacle} is already there, and incubate overwrites nothing"),
            )
            .hint("if it is left over from something that is gone, delete it first"));
        }
        self.write(path, Some(file))
    }

    pub fn write(&mut self, path: &str, file: Option<File>) -> Result<()> {
        self.changes.push(Change {
            path: RepoPath::new(path)?,
            file,
        });
        Ok(())
    }

    /// Makes `edit`, which inserts text, to a file of `base`.
    pub fn insert(&mut self, base: &Files, path: &str, edit: Edit) -> Result<()> {
        let insertions = match self.insertions.entry(path.to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(free) => {
                let stored = editable(base, path)?;
                free.insert(Insertions::new(
                    stored.text().unwrap_or_default(),
                    stored.mode,
                ))
            }
        };
        insertions.extend([edit]);
        let file = insertions.file();
        self.changes.retain(|change| change.path.as_str() != path);
        self.write(path, Some(file))
    }

    /// Gives a file of `base` another text, and keeps its mode.
    pub fn rewrite(&mut self, base: &Files, path: &str, text: &str) -> Result<()> {
        let path = &base.stored_path(path)?;
        self.write(
            path,
            Some(File {
                mode: editable(base, path)?.mode,
                ..File::plain(text)
            }),
        )
    }

    /// Goes on with `later`, which was planned on what this one leaves.
    pub fn followed_by(mut self, mut later: Self) -> Result<Self> {
        for change in self.changes.extract_if(.., |change| {
            later.changes.iter().any(|other| other.path == change.path)
        }) {
            self.insertions.remove(change.path.as_str());
            later.insertions.remove(change.path.as_str());
        }
        later.clusters.retain(|id| !self.clusters.contains(id));
        Self::joined([self, later])
    }

    /// One plan that does all that `plans` do. They may insert into the same file, or write it with
    /// the same content.
    pub fn joined(plans: impl IntoIterator<Item = Self>) -> Result<Self> {
        let (mut all, mut written) = (Self::default(), BTreeMap::new());
        let plans = plans.into_iter().collect_vec();
        for (path, more) in plans.iter().flat_map(|plan| &plan.insertions) {
            all.insertions
                .entry(path.clone())
                .and_modify(|known| known.absorb(more))
                .or_insert_with(|| more.clone());
        }
        let inserted: BTreeMap<_, _> = all
            .insertions
            .iter()
            .map(|(path, insertions)| (path.clone(), insertions.file()))
            .collect();
        for mut plan in plans {
            for finding in &mut plan.review {
                for place in finding.related.iter_mut().chain([&mut finding.place]) {
                    if let Some(own) = plan.insertions.get(&place.path) {
                        place.line = own.line_in(&all.insertions[&place.path], place.line);
                    }
                }
            }
            for mut change in plan.changes {
                if plan.insertions.contains_key(change.path.as_str()) {
                    change.file = inserted.get(change.path.as_str()).cloned();
                }
                match written.insert(change.path.clone(), change.file.clone()) {
                    None => all.changes.push(change),
                    Some(same) if same == change.file => {}
                    Some(_) => {
                        return Err(Error::refused(
                            "file-exists",
                            format!("two clusters would both write {}", change.path.as_str()),
                        )
                        .hint("give one of them another name"));
                    }
                }
            }
            all.clusters.extend(plan.clusters);
            all.siblings.extend(plan.siblings);
            all.awaited.extend(plan.awaited);
            all.review.extend(plan.review);
            all.secret_answers.extend(plan.secret_answers);
            all.notes.extend(plan.notes);
            all.questions.extend(plan.questions);
            all.unique_answers.extend(plan.unique_answers);
            all.answered.extend(plan.answered);
            all.strict.extend(plan.strict);
            all.doubtful_entries.extend(plan.doubtful_entries);
            all.settled_claims.extend(plan.settled_claims);
            all.claimed_destinations.extend(plan.claimed_destinations);
        }
        all.notes = all.notes.into_iter().unique().collect();
        Ok(all)
    }
}

fn editable(base: &Files, path: &str) -> Result<File> {
    let cannot =
        |why: &str, hint: &str| Error::refused("cannot-edit", format!("{path} {why}")).hint(hint);
    match base.stored(path)? {
        Some(file) if file.mode != Mode::Link && file.text().is_some() => Ok(file),
        Some(file) if file.mode != Mode::Link => Err(cannot("is not UTF-8", "save it as UTF-8")),
        _ => Err(cannot(
            "is a symbolic link, so others may share it",
            "edit the file that it leads to by hand",
        )),
    }
}
