//! `incubate templates export` and `incubate templates test`.

use std::path::PathBuf;

use crate::cli::args::Commit;
use crate::cli::preview::{self, Patch};
use crate::cli::report::FileChange;
use crate::cli::session::Session;
use crate::cli::ui::{self, Ui};
use crate::copy::FleetCache;
use crate::error::{Error, Result};
use crate::files::{self, File, Files};
use crate::finding::{Finding, Place, Severity};
use crate::fleet::{Branch, Fleet};
use crate::git::patch::Edit;
use crate::layout::ClusterId;
use crate::ops::gate;
use crate::path::{self, RepoPath};
use crate::planners::add;
use crate::repo_url::RepoUrl;
use crate::request::{Inputs, Request};
use crate::settings::{self, Layer, template};
use crate::{rules, text};

const SNAPSHOTS: &str = "snapshots";
/// In place of the real one, so that a fork or a mirror has the same snapshots.
const SAMPLE_URL: &str = "https://git.example.com/fleet.git";

/// The settings folder on disk: a root that nothing is written outside of, and the folder's path in it.
struct Home {
    root: PathBuf,
    folder: &'static str,
}

impl Home {
    fn given(ui: &Ui) -> Option<Self> {
        Some(Self { root: ui.global.config.clone()?, folder: "" })
    }

    fn in_work_tree(session: &Session) -> Result<Self> {
        let is_on_disk =
            |root: &&std::path::Path| session.settings.team.is_none() || root.join(settings::FOLDER).is_dir();
        let root = session.repo.work_tree().filter(is_on_disk).ok_or_else(|| {
            Error::refused("no-work-tree", "the settings are not in a work tree here")
                .hint("check out the branch that has .incubate, or name a folder with --config")
        })?;
        Ok(Self { root: root.to_owned(), folder: settings::FOLDER })
    }

    fn path(&self, folder: &str, name: &str) -> Result<RepoPath> {
        RepoPath::new(path::join(&path::join(self.folder, folder), name))
    }
}

pub fn export(ui: &Ui) -> Result<()> {
    let home = Home::given(ui).map_or_else(|| Home::in_work_tree(&Session::open(ui)?), Ok)?;
    let mut written = Vec::new();
    for name in Layer::built_in().below(template::FOLDER)? {
        let target = home.path(template::FOLDER, &name)?;
        if home.root.join(target.as_str()).symlink_metadata().is_ok() {
            ui.say(&format!("Kept your {}.", target.as_str()));
            continue;
        }
        files::write(
            &home.root,
            &target,
            &Layer::built_in().read(&path::join(template::FOLDER, &name))?.unwrap_or_default(),
        )?;
        written.push(FileChange::new(target.as_str(), false, true));
    }
    ui.done(&format!("Wrote {}.", text::count(written.len(), "template")));
    ui::write_stderr(&preview::files(&written));
    ui.say("Edit those that you want to change, and delete the rest, which then follow each new release.");
    ui.report().add("files", written);
    Ok(())
}

pub fn test(ui: &Ui, update: bool, set: &[String]) -> Result<()> {
    let session = Session::open(ui)?;
    let home = Home::given(ui).map_or_else(|| Home::in_work_tree(&session), Ok)?;
    let (inputs, fleet) = (Inputs::parse(set, &[], &[])?, sample_fleet(&session)?);
    let (cache, on_disk) = (FleetCache::new(&fleet), Files::on_disk(&home.root));
    let (mut found, mut stale, mut cases) = (Vec::new(), Vec::new(), 0);
    for (env, kind) in session.settings.layout.envs.with_kinds() {
        let id = ClusterId { env: env.clone(), name: format!("example-{}", env.name), kind };
        let request = Request {
            id,
            destination: None,
            apps: [].into(),
            without: [].into(),
            like: None,
            inputs: inputs.clone(),
            strict: false,
        };
        let (rendered, findings) = render(&cache, &request)?;
        let snapshot = home.path(SNAPSHOTS, &format!("{}-{kind}.txt", env.name))?;
        let kept = on_disk
            .read(snapshot.as_str())?
            .map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n"));
        found.extend(findings);
        cases += 1;
        if kept.as_ref() != Some(&rendered) {
            stale.push((snapshot, kept, rendered));
        }
    }
    let is_sound = !found.iter().any(Finding::is_error);
    let mut written = Vec::new();
    for (snapshot, kept, rendered) in stale {
        if update && is_sound {
            files::write(&home.root, &snapshot, rendered.as_bytes())?;
            written.push(FileChange::new(snapshot.as_str(), kept.is_some(), true));
        } else if !update {
            if let Some(kept) = &kept {
                let (old, new) = (Some(File::plain(kept)), Some(File::plain(&rendered)));
                ui.painted_data(&Patch::new(&[Edit { path: snapshot.as_str(), old, new }])?.painted());
            }
            let message = if kept.is_some() {
                "the templates no longer give this snapshot"
            } else {
                "this snapshot does not exist yet"
            };
            found.push(
                Finding::new("snapshot", Severity::Error, Place::file(snapshot.as_str()), message)
                    .hint("if what is rendered is right, run `incubate templates test --update`"),
            );
        }
    }
    if found.iter().any(Finding::is_error) {
        return Err(Error::refused(
            "findings",
            format!("the templates have {}", text::count(found.len(), "finding")),
        )
        .findings(found));
    }
    ui.findings(&found);
    ui.done(&format!("{cases} envs and kinds render, pass the rules and match their snapshots."));
    ui::write_stderr(&preview::files(&written));
    ui.report().add("files", written);
    Ok(())
}

/// Each env branch, with the work tree standing in for those that this clone lacks.
fn sample_fleet(session: &Session) -> Result<Fleet> {
    let layout = &session.settings.layout;
    let branch = |name: &str| match (session.repo.base(session.remote.as_ref(), name)?, session.work_tree()?)
    {
        (Some(base), _) => session.branch_at(Some(name), base.commit),
        (None, Some(files)) => Branch::read(layout, Some(name), files),
        (None, None) => Err(session.missing_base(name)),
    };
    Ok(session
        .fleet(layout.envs.branches().into_iter().map(branch).collect::<Result<_>>()?)
        .with_url(RepoUrl::parse(SAMPLE_URL)?))
}

/// The files that come from templates, as one text, and what the rules say of the cluster.
fn render<'a>(cache: &'a FleetCache<'a>, request: &'a Request) -> Result<(String, Vec<Finding>)> {
    let (fleet, id) = (cache.fleet, &request.id);
    let plan = add::plan(cache, request)?.complete()?;
    let mut findings =
        gate::judge(fleet, &[(&id.env.branch, &plan)], Commit::default().helm(), || ())?.findings;
    // A project that lists its clusters by name cannot know the sample.
    findings.retain(|finding| finding.rule != rules::project::REFUSES.name);
    // What is copied from a sibling changes with the fleet, and is no template's doing.
    let (copies, parent) = (
        add::follows_siblings(fleet, add::branch_for(fleet, &id.env.branch)?)?,
        fleet.layout().parent_path(id),
    );
    let templated =
        plan.changes.iter().filter(|change| !copies || Some(change.path.as_str()) == parent.as_deref());
    let shown = templated.filter_map(|change| {
        Some(format!("==> {} <==\n{}\n", change.path.as_str(), change.file.as_ref()?.text()?))
    });
    Ok((shown.collect::<String>().replace("\r\n", "\n"), findings))
}
