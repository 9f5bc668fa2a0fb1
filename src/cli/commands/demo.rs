//! `incubate demo`: the wizard, on a fleet made for the purpose.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::init::{Foundation, in_new_repository};
use crate::cli::args::Add;
use crate::cli::session::{self, Session};
use crate::cli::ui::Ui;
use crate::copy::FleetCache;
use crate::error::{Error, Fault, Result};
use crate::files::{self, Files};
use crate::fleet::{Branch, Fleet};
use crate::git::Repo;
use crate::plan::Plan;
use crate::planners::{add, init};
use crate::repo_url::RepoUrl;
use crate::request::{Answers, Request, batch};
use crate::settings::{Flags, Layer, Settings};
use crate::{interrupt, text};

const CLUSTERS: &str = "demo.yaml";

/// A temporary fleet that the user has not yet been given.
static THROW_AWAY: Mutex<Option<PathBuf>> = Mutex::new(None);

fn throw_away() -> MutexGuard<'static, Option<PathBuf>> {
    THROW_AWAY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A cancelled demo leaves nothing behind.
pub fn discard() {
    // Ctrl-C brings two threads here, and neither may end the process while the other is still removing.
    let mut locked = throw_away();
    let _ = locked.take().map(std::fs::remove_dir_all);
}

pub fn run(ui: &Ui, dir: Option<PathBuf>) -> Result<()> {
    let folder = match dir {
        Some(dir) if files::occupied(&dir) => {
            return Err(Error::refused("not-empty", format!("{} is not empty", dir.display()))
                .hint("name a new folder, or none"));
        }
        Some(dir) => std::path::absolute(&dir)
            .map_err(|cause| Error::io(format_args!("use {}", dir.display()), &cause))?,
        None => {
            let _noted = interrupt::hold();
            let temporary = tempfile::Builder::new()
                .prefix("incubate-demo-")
                .tempdir()
                .map_err(|cause| Error::io("create a temporary folder", &cause))?
                .keep();
            *throw_away() = Some(temporary.clone());
            temporary
        }
    };
    let result = play(ui, &folder);
    if result.as_ref().is_err_and(|error| error.fault != Fault::Refused) {
        discard();
    }
    *throw_away() = None;
    result
}

fn play(ui: &Ui, folder: &Path) -> Result<()> {
    let settings = Arc::new(Settings::load(None, Flags::default())?);
    let (mut rows, _) =
        batch::read(CLUSTERS, &Layer::built_in().read(CLUSTERS)?.unwrap_or_default(), &settings.layout)?;
    let sample = rows.pop().map(|row| row.request);
    let foundation = foundation(
        &settings,
        &RepoUrl::of_folder(folder),
        &rows.iter().map(|row| &row.request).collect::<Vec<_>>(),
    )?;
    let repo = in_new_repository(folder, |repo| {
        // It has to work on a machine where git is not set up yet, and without asking for a signing key.
        repo.configure("commit.gpgsign", "false")?;
        if repo.committer().is_err() {
            repo.configure("user.name", "incubate demo")?;
            repo.configure("user.email", "demo@example.com")?;
        }
        let repo = Repo::created_in(folder)?.ok_or_else(session::not_a_repository)?;
        foundation.write(&repo, None)?;
        Ok(repo)
    })?;
    session::enter(folder)?;
    ui.say(&format!(
        "This is a throw-away fleet in {}, with {}.",
        folder.display(),
        text::list(rows.iter().map(|row| &row.request.id))
    ));
    ui.report().add("directory", folder.to_string_lossy());

    let answers = sample.filter(|_| !ui.is_terminal()).map(|Request { id, apps, .. }| Answers {
        env: Some(id.env.name.clone()),
        cluster: Some(id.name),
        app: apps.into_iter().collect(),
        ..Answers::default()
    });
    let add = Add { answers: answers.unwrap_or_default(), ..Add::default() };
    super::add::run_in(ui, Session::in_repo(ui, repo, &add.commit)?, add)
}

fn foundation(settings: &Arc<Settings>, url: &RepoUrl, clusters: &[&Request]) -> Result<Foundation> {
    let mut foundation = Foundation::plan(settings, Some(url))?;
    foundation.shared = Plan::joined([foundation.shared, init::demo_files()?])?;
    let files = Files::empty().with(&foundation.shared.changes)?;
    for (name, commits) in &mut foundation.branches {
        let branch = Branch::read(&settings.layout, Some(name), files.clone())?;
        let fleet = Fleet::new(settings.clone(), vec![branch], Some(url.clone()));
        for request in clusters.iter().filter(|request| request.id.env.branch == *name) {
            commits.push((format!("Onboard {}", request.id), add::plan(&FleetCache::new(&fleet), request)?));
        }
    }
    Ok(foundation)
}
