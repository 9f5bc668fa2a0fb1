//! `incubate templates export` and `incubate templates test`.

use std::path::{Path, PathBuf};

use super::gate::{self, Planned};
use super::{Context, Event, FleetRepo, Ui, env_branches};
use crate::argo::Build;
use crate::copy::FleetCache;
use crate::error::{Error, Result};
use crate::files::{self, Action, Change, FileChange, Files, Patch};
use crate::finding::{Finding, Place, Severity};
use crate::fleet::{Branch, Fleet};
use crate::impact::Impact;
use crate::layout::{ClusterId, LayoutSource};
use crate::path::{self, RepoPath};
use crate::plan::Plan;
use crate::repo_url::RepoUrl;
use crate::request::{Inputs, Request};
use crate::settings::{self, Layer, template};
use crate::{git, planners, rules, text};

const SNAPSHOTS: &str = "snapshots";
/// In place of the real one, so that a fork or a mirror has the same snapshots.
const SAMPLE_URL: &str = "https://git.example.com/fleet.git";

/// Writes each built-in template that the settings do not have yet.
pub fn export(context: Context<'_>) -> Result<Vec<FileChange>> {
    let folder = match context.config {
        Some(given) => SettingsFolder::given(given),
        None => SettingsFolder::of(&FleetRepo::open_to_read(context)?)?,
    };
    let mut written = Vec::new();
    for name in Layer::built_in().below(template::FOLDER)? {
        let target = folder.path(template::FOLDER, &name)?;
        if folder.root.join(target.as_str()).symlink_metadata().is_ok() {
            context.ui.say(&format!("Kept your {}.", target.as_str()));
            continue;
        }
        let source = Layer::built_in().read(&path::join(template::FOLDER, &name))?;
        files::write(&folder.root, [(&target, &*source.unwrap_or_default())])?;
        written.push(FileChange::new(target.as_str(), Action::Create));
    }
    Ok(written)
}

/// What to do with a snapshot that the templates no longer give.
#[derive(Clone, Copy)]
pub enum StaleSnapshots {
    Report,
    Update,
}

pub struct Tested {
    /// The number of envs and kinds.
    pub cases: usize,
    pub findings: Vec<Finding>,
    pub written: Vec<FileChange>,
}

pub fn test(
    context: Context<'_>,
    inputs: &Inputs,
    stale_snapshots: StaleSnapshots,
) -> Result<Tested> {
    let repo = FleetRepo::open_to_read(context)?;
    if repo.layout().source == LayoutSource::Inferred || !repo.layout().has_app_list() {
        let message = "in this layout a new cluster is a copy, so no template makes its files";
        return Err(
            Error::refused("no-chart", message).hint("to try a copy, run `incubate add --dry-run`")
        );
    }
    let (folder, fleet) = (SettingsFolder::of(&repo)?, sample_fleet(&repo)?);
    let (cache, on_disk) = (
        FleetCache::new(&fleet, Build::Nothing),
        Files::on_disk(&folder.root),
    );

    let (mut findings, mut snapshots) = (Vec::new(), Vec::new());
    for (env, kind) in repo.layout().envs.with_kinds() {
        let id = ClusterId {
            env: env.clone(),
            name: format!("example-{}", env.name),
            kind,
        };
        let plan = planners::add::plan(
            &cache,
            &Request {
                inputs: inputs.clone(),
                ..Request::bare(id.clone())
            },
        )?
        .complete()?;
        findings.extend(judge(&repo, &fleet, &id, &plan)?);
        let path = folder.path(SNAPSHOTS, &format!("{}-{kind}.txt", env.name))?;
        let kept = on_disk
            .read(path.as_str())?
            .map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n"));
        snapshots.push(Snapshot {
            path,
            kept,
            rendered: templated_text(&fleet, &id, &plan)?,
        });
    }

    let (is_sound, mut written) = (!findings.iter().any(Finding::is_error), Vec::new());
    for snapshot in snapshots
        .iter()
        .filter(|snapshot| snapshot.kept.as_ref() != Some(&snapshot.rendered))
    {
        match stale_snapshots {
            StaleSnapshots::Report => findings.push(snapshot.report(context.ui)?),
            StaleSnapshots::Update if is_sound => written.push(snapshot.write(&folder)?),
            StaleSnapshots::Update => {}
        }
    }
    if findings.iter().any(Finding::is_error) {
        let message = format!(
            "the templates have {}",
            text::count(findings.len(), "finding")
        );
        return Err(Error::refused("findings", message).findings(findings));
    }
    Ok(Tested {
        cases: snapshots.len(),
        findings,
        written,
    })
}

/// Each env branch, with the work tree standing in for those that this clone lacks.
fn sample_fleet(repo: &FleetRepo<'_>) -> Result<Fleet> {
    let branch = |name: &str| match (
        git::base(&repo.git, repo.remote.as_ref(), name)?,
        repo.work_tree()?,
    ) {
        (Some(base), _) => repo.branch_at(Some(name), base.commit),
        (None, Some(files)) => {
            Branch::read(repo.layout(), Some(name), repo.commits.uncommitted(files))
        }
        (None, None) => Err(env_branches::missing_base(repo, name)),
    };
    let branches = repo
        .layout()
        .envs
        .branches()
        .into_iter()
        .map(branch)
        .collect::<Result<_>>()?;
    Ok(repo.fleet(branches).with_url(RepoUrl::parse(SAMPLE_URL)?))
}

fn judge(repo: &FleetRepo<'_>, fleet: &Fleet, id: &ClusterId, plan: &Plan) -> Result<Vec<Finding>> {
    let after = gate::with_plans(fleet, [(id.env.branch.as_str(), plan)])?;
    let impact = &Impact::of_plan(fleet, &after, &id.env.branch, plan, repo.options.build())?;
    let mut findings = gate::judge(&[Planned { plan, impact }], || ())?.findings;
    // A project that lists its clusters by name cannot know the sample.
    findings.retain(|finding| finding.rule != rules::project::REFUSES.name);
    Ok(findings)
}

/// The files that come from templates, as one text. What is copied from a sibling changes with the
/// fleet.
fn templated_text(fleet: &Fleet, id: &ClusterId, plan: &Plan) -> Result<String> {
    let is_copy =
        planners::add::follows_siblings(fleet, planners::add::branch_for(fleet, &id.env.branch)?)?;
    let parent = fleet.layout().parent_path(id);
    let templated = plan
        .changes
        .iter()
        .filter(|change| !is_copy || Some(change.path.as_str()) == parent.as_deref());
    let shown = |change: &Change| {
        Some(format!(
            "==> {} <==\n{}\n",
            change.path.as_str(),
            change.file.as_ref()?.text()?
        ))
    };
    Ok(templated
        .filter_map(shown)
        .collect::<String>()
        .replace("\r\n", "\n"))
}

struct Snapshot {
    path: RepoPath,
    kept: Option<String>,
    rendered: String,
}

impl Snapshot {
    fn report(&self, ui: &dyn Ui) -> Result<Finding> {
        let path = self.path.as_str();
        let message = match &self.kept {
            Some(kept) => {
                ui.show(Event::StaleSnapshot(&Patch::between(
                    path,
                    kept,
                    &self.rendered,
                )?));
                "the templates no longer give this snapshot"
            }
            None => "this snapshot does not exist yet",
        };
        let finding = Finding::new("snapshot", Severity::Error, Place::file(path), message);
        Ok(finding.hint("if what is rendered is right, run `incubate templates test --update`"))
    }

    fn write(&self, folder: &SettingsFolder) -> Result<FileChange> {
        files::write(&folder.root, [(&self.path, self.rendered.as_bytes())])?;
        let action = if self.kept.is_some() {
            Action::Update
        } else {
            Action::Create
        };
        Ok(FileChange::new(self.path.as_str(), action))
    }
}

/// The settings folder on disk: a root that nothing is written outside of, and the folder's path in
/// it.
struct SettingsFolder {
    root: PathBuf,
    folder: &'static str,
}

impl SettingsFolder {
    fn given(folder: &Path) -> Self {
        Self {
            root: folder.to_owned(),
            folder: "",
        }
    }

    fn of(repo: &FleetRepo<'_>) -> Result<Self> {
        if let Some(given) = repo.context.config {
            return Ok(Self::given(given));
        }
        let is_on_disk =
            |root: &&Path| repo.settings.team.is_none() || root.join(settings::FOLDER).is_dir();
        let root = repo.git.work_tree().filter(is_on_disk).ok_or_else(|| {
            Error::refused("no-work-tree", "the settings are not in a work tree here")
                .hint("check out the branch that has .incubate, or name a folder with --config")
        })?;
        Ok(Self {
            root: root.to_owned(),
            folder: settings::FOLDER,
        })
    }

    fn path(&self, folder: &str, name: &str) -> Result<RepoPath> {
        RepoPath::new(path::join(&path::join(self.folder, folder), name))
    }
}
