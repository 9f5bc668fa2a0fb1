//! `incubate demo`: a fleet made for trying the wizard.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use itertools::Itertools;

use super::init::{FirstCommits, Foundation};
use super::repo::not_a_repository;
use super::ui::enter;
use super::{CommitOptions, Context, FleetRepo, find_settings};
use crate::argo::Build;
use crate::copy::FleetCache;
use crate::error::{Error, Fault, Result};
use crate::files::{self, Files, FolderLock};
use crate::fleet::{Branch, Fleet, RemoteFacts};
use crate::index::Index;
use crate::plan::Plan;
use crate::repo_url::RepoUrl;
use crate::request::{Answers, Request, batch};
use crate::settings::{Layer, Settings};
use crate::{git, interrupt, planners, text};

const CLUSTERS: &str = "demo.yaml";

/// A temporary fleet that the user has not yet been given.
static THROW_AWAY: Mutex<Option<PathBuf>> = Mutex::new(None);

fn throw_away() -> MutexGuard<'static, Option<PathBuf>> {
    THROW_AWAY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A cancelled demo leaves nothing behind.
pub fn discard() {
    // Ctrl-C brings two threads here, and neither may end the process while the other is still
    // removing.
    let mut locked = throw_away();
    let _ = locked.take().map(std::fs::remove_dir_all);
}

/// The layouts that the demo can show. Each has a folder in `templates/demo`.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "lower")]
pub enum Shape {
    /// The built-in convention: a chart, and a values file for each cluster
    #[default]
    Incubator,
    /// A Kustomize overlay of each app for each cluster
    Overlays,
    /// An ApplicationSet that lists the clusters
    ApplicationSet,
}

impl Shape {
    fn folder(self) -> &'static str {
        match self {
            Self::Incubator => "incubator",
            Self::Overlays => "overlays",
            Self::ApplicationSet => "applicationset",
        }
    }
}

pub struct Demo<'a> {
    pub folder: PathBuf,
    pub repo: FleetRepo<'a>,
    /// What to onboard where there is nobody to ask.
    pub sample: Answers,
}

/// Creates the fleet in `named` or a temporary folder, and lets `play` use it.
pub fn run(
    context: Context<'_>,
    named: Option<&Path>,
    shape: Shape,
    options: CommitOptions,
    play: impl FnOnce(Demo<'_>) -> Result<()>,
) -> Result<()> {
    let result = create(context, folder(named)?, shape, options).and_then(play);
    if result
        .as_ref()
        .is_err_and(|error| error.fault != Fault::Refused)
    {
        discard();
    }
    *throw_away() = None;
    result
}

fn folder(named: Option<&Path>) -> Result<PathBuf> {
    match named {
        Some(folder) if files::occupied(folder) => Err(Error::refused(
            "not-empty",
            format!("{} is not empty", folder.display()),
        )
        .hint("name a new folder, or none")),
        Some(folder) => std::path::absolute(folder)
            .map_err(|cause| Error::io(format_args!("use {}", folder.display()), &cause)),
        None => {
            let _noted = interrupt::hold();
            let temporary = tempfile::Builder::new().prefix("incubate-demo-").tempdir();
            let folder = temporary
                .map_err(|cause| Error::io("create a temporary folder", &cause))?
                .keep();
            *throw_away() = Some(folder.clone());
            Ok(folder)
        }
    }
}

fn create(
    context: Context<'_>,
    folder: PathBuf,
    shape: Shape,
    options: CommitOptions,
) -> Result<Demo<'_>> {
    let url = RepoUrl::of_folder(&folder);
    let settings = find_settings::load(None, Some(&url))?;
    let rows = batch::parse(
        CLUSTERS,
        &Layer::built_in().read(CLUSTERS)?.unwrap_or_default(),
        &settings.layout,
        &|_| None,
    )?
    .rows;
    let mut clusters = rows.into_iter().map(|row| row.request).collect_vec();
    let last = clusters.pop();
    let mut sample = Answers {
        cluster: last.as_ref().map(|request| request.id.name.clone()),
        ..Answers::default()
    };
    let files = planners::init::demo_files(shape.folder(), &url)?;
    let foundation = if shape == Shape::Incubator {
        sample.env = last.as_ref().map(|request| request.id.env.name.clone());
        sample.app = last.into_iter().flat_map(|request| request.apps).collect();
        of_convention(&settings, files, &clusters)?
    } else {
        // These fleets are written out whole, and have no settings.
        let only = FirstCommits {
            branch: "main".to_owned(),
            plans: Vec::new(),
        };
        Foundation {
            shared: files,
            branches: vec![only],
        }
    };
    let lock = FolderLock::take(&folder);
    let git = git::create(&folder, |git| {
        // It has to work on a machine where git is not set up yet, and without asking for a signing
        // key.
        git::configure(git, "commit.gpgsign", "false")?;
        if git::committer(git).is_err() {
            git::configure(git, "user.name", "incubate demo")?;
            git::configure(git, "user.email", "demo@example.com")?;
        }
        let configured = git::created_in(&folder)?.ok_or_else(not_a_repository)?;
        foundation.write(&configured, None)?;
        Ok(configured)
    })?;
    drop(lock);
    enter(&folder)?;
    let names = text::list(clusters.iter().map(|request| &request.id.name));
    context.ui.say(&format!(
        "This is a throw-away fleet in {}, with {names}.",
        folder.display()
    ));
    Ok(Demo {
        folder,
        repo: FleetRepo::in_git(context, git, options)?,
        sample,
    })
}

fn of_convention(
    settings: &Arc<Settings>,
    files: Plan,
    clusters: &[Request],
) -> Result<Foundation> {
    let mut foundation = Foundation::plan(settings, settings.repo_url.as_ref())?;
    foundation.shared = Plan::joined([foundation.shared, files])?;
    let files = Files::empty().with(&foundation.shared.changes)?;
    for first in &mut foundation.branches {
        let branch = Branch::read(
            &settings.layout,
            Some(&first.branch),
            Index::new(files.clone()),
        )?;
        let fleet = Fleet::new(settings.clone(), vec![branch], RemoteFacts::default());
        for request in clusters
            .iter()
            .filter(|request| request.id.env.branch == first.branch)
        {
            let plan = planners::add::plan(&FleetCache::new(&fleet, Build::Nothing), request)?;
            first.plans.push((format!("Onboard {}", request.id), plan));
        }
    }
    Ok(foundation)
}
