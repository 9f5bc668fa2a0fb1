//! Plans: plain data that says which files change on one base. Making one writes nothing.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::argo::Fate;
use crate::error::{Error, Result};
use crate::files::{Change, File, Files, Mode};
use crate::finding::Finding;
use crate::layout::ClusterId;
use crate::path::RepoPath;
use crate::request;
use crate::settings::Question;

#[derive(Clone, Default)]
pub struct Plan {
    pub changes: Vec<Change>,
    /// The clusters that it creates, changes or removes. None, if it concerns them all.
    pub clusters: Vec<ClusterId>,
    /// Files that the user has to add. The gate takes them as given.
    pub awaited: Vec<RepoPath>,
    /// What a person has to look at before the merge.
    pub review: Vec<Finding>,
    pub losses: Losses,
    /// The answers that are passwords, and so are neither shown nor recorded.
    pub secret_answers: BTreeSet<String>,
    /// Choices that were made for the user.
    pub notes: Vec<String>,
    /// What `--set` could answer and has not. If one has no default, the plan is not complete.
    pub questions: Vec<OpenQuestion>,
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

    /// One plan that does all that `plans` do. They may write the same file only with the same
    /// content.
    pub fn joined(plans: impl IntoIterator<Item = Self>) -> Result<Self> {
        let (mut all, mut written) = (Self::default(), BTreeMap::new());
        for plan in plans {
            for change in plan.changes {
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
            all.awaited.extend(plan.awaited);
            all.review.extend(plan.review);
            all.losses.extend(plan.losses);
            all.secret_answers.extend(plan.secret_answers);
            all.notes.extend(plan.notes);
            all.questions.extend(plan.questions);
        }
        all.notes = all.notes.into_iter().unique().collect();
        Ok(all)
    }
}

#[derive(Clone)]
pub struct Loss {
    /// A child's name, or another resource's kind and name.
    pub name: String,
    pub namespace: Option<String>,
    pub fate: Fate,
    /// Its fate, in words.
    pub outcome: &'static str,
    pub is_child: bool,
}

#[derive(Clone, Default)]
pub struct Losses {
    pub items: Vec<Loss>,
    /// Why the list may be short.
    pub doubts: Vec<String>,
}

impl Losses {
    /// The names of those whose workloads go.
    pub fn destroyed(&self) -> Vec<&str> {
        self.items
            .iter()
            .filter(|loss| loss.fate == Fate::Destroyed)
            .map(|loss| loss.name.as_str())
            .collect()
    }

    pub fn extend(&mut self, more: Self) {
        self.items.extend(more.items);
        self.doubts.extend(more.doubts);
    }
}
