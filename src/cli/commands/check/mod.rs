//! `incubate check`.

mod since;

use std::collections::HashSet;
use std::sync::Arc;

use since::Comparison;

use crate::argo::helm;
use crate::cli::args::{Check, Format};
use crate::cli::findings;
use crate::cli::session::Session;
use crate::cli::ui::Ui;
use crate::error::{Error, Result};
use crate::files::Files;
use crate::finding::{Finding, Severity};
use crate::fleet::{Branch, Cluster, Fleet, Helm};
use crate::git::Oid;
use crate::{rules, text};

/// A tree to check, and the commit that it is, or that it grew from.
pub struct Target {
    branch: Arc<Branch>,
    commit: Option<Oid>,
}

pub fn run(ui: &Ui, check: &Check) -> Result<()> {
    let mut session = Session::open(ui)?;
    let staged = check.staged.then(|| Files::of_index(&session.repo)).transpose()?;
    if let Some(files) = &staged
        && ui.global.config.is_none()
    {
        session = session.as_of(files.clone())?;
    }
    session.settings.catalog()?;
    if check.render {
        helm::require()?;
    }
    let since = check.since.as_deref().map(|revision| session.repo.revision(revision)).transpose()?;
    let (targets, context) = trees(ui, &session, check, staged)?;
    let fleet =
        session.fleet(context.iter().chain(targets.iter().map(|target| &target.branch)).cloned().collect());
    let clusters: usize = targets.iter().map(|target| target.branch.clusters.len()).sum();

    let progress = ui.progress("Rendering", if check.render { clusters } else { 0 });
    let mut found = findings_of(ui, &fleet, context.len(), |_| check.render, &|| progress.step())?;
    drop(progress);
    if let Some(since) = since {
        let comparison = Comparison { ui, session: &session, check, targets: &targets, context: &context };
        found = comparison.caused_since(since, &fleet, found)?;
    }
    if let ([only], false) = (targets.as_slice(), check.all) {
        findings::on_one_branch(&mut found, only.branch.name.as_deref());
    }
    conclude(ui, check, clusters, found)
}

/// What is checked, and the other env branches, which are read only to compare with.
fn trees(
    ui: &Ui,
    session: &Session,
    check: &Check,
    staged: Option<Files>,
) -> Result<(Vec<Target>, Vec<Arc<Branch>>)> {
    let (layout, mut bases) = (&session.settings.layout, session.bases()?);
    if check.all {
        if bases.is_empty() {
            return Err(session.missing_base(&layout.envs[0].branch));
        }
        session.warn_of_missing(ui, bases.iter().map(|base| &*base.branch));
        bases.iter().try_for_each(|base| session.warn_if_ahead(ui, base))?;
        let targets = session
            .branches(&bases)?
            .into_iter()
            .zip(&bases)
            .map(|(branch, base)| Target { branch, commit: Some(base.commit) });
        return Ok((targets.collect(), Vec::new()));
    }
    let revision = check.revision.as_deref().unwrap_or("HEAD");
    let uncommitted =
        if staged.is_some() || check.revision.is_some() { staged } else { session.work_tree()? };
    let (files, commit) = match uncommitted {
        Some(files) => (files, session.repo.revision(revision).ok()),
        None => {
            if check.revision.is_none() {
                ui.aside("Reading HEAD, since a bare or sparse clone has no whole work tree.");
            }
            let commit = session.repo.revision(revision)?;
            (Files::of_commit(&session.repo, commit)?, Some(commit))
        }
    };
    let own_name = if revision == "HEAD" { session.repo.head_branch() } else { Some(revision.to_owned()) };
    let env_branch = |name: &String| {
        let remote = session.remote.as_ref().and_then(|remote| {
            name.trim_start_matches("refs/remotes/").strip_prefix(&format!("{}/", remote.name))
        });
        layout
            .envs
            .branches()
            .into_iter()
            .find(|branch| *branch == remote.unwrap_or(name.trim_start_matches("refs/heads/")))
    };
    let name = own_name.iter().chain(&check.since).find_map(env_branch);
    let mut branch = Branch::read(layout, name, files)?;
    if name.is_none() {
        branch.name_by_majority(layout);
    }
    if session.remote.is_some() {
        session.warn_of_missing(ui, bases.iter().map(|base| &*base.branch).chain(branch.name.as_deref()));
    }
    bases.retain(|base| branch.name.as_ref().is_some_and(|name| *name != base.branch));
    Ok((vec![Target { branch, commit }], session.branches(&bases)?))
}

/// The findings on all but the first `context` branches of `fleet`.
fn findings_of(
    ui: &Ui,
    fleet: &Fleet,
    context: usize,
    render: impl Fn(&Cluster<'_>) -> bool + Sync,
    done: &(dyn Fn() + Sync),
) -> Result<Vec<Finding>> {
    let checked = &fleet.branches[context..];
    let is_checked =
        |cluster: &Cluster<'_>| checked.iter().any(|branch| std::ptr::eq(&**branch, cluster.branch));
    let namespaces: HashSet<_> =
        checked.iter().flat_map(|branch| &branch.clusters).map(|cluster| &cluster.id.env.namespace).collect();
    let clusters: Vec<_> = fleet
        .all_clusters()
        .map(Cluster::in_passing)
        .filter(|cluster| is_checked(cluster) || namespaces.contains(&cluster.id().env.namespace))
        .collect();
    let result = rules::check(
        fleet,
        &clusters,
        |cluster| if is_checked(cluster) && render(cluster) { Helm::Run } else { Helm::Skip },
        |cluster| {
            is_checked(&cluster).then(done);
            cluster.why_helm_was_skipped()
        },
    )?;
    if let Some(why) = result.kept.first() {
        ui.warn(&format!("{} not rendered: {why}", text::count(result.kept.len(), "cluster")));
    }
    Ok(result
        .findings
        .into_iter()
        .filter(|finding| checked.iter().any(|branch| branch.name == finding.place.branch))
        .collect())
}

fn conclude(ui: &Ui, check: &Check, clusters: usize, found: Vec<Finding>) -> Result<()> {
    let count = |severity| found.iter().filter(|finding| finding.severity == severity).count();
    let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
    ui.painted_data(&if ui.global.format == Format::Github {
        findings::github(&found)
    } else {
        findings::annotated(&found)
    });
    ui.report().findings = found;
    ui.report().add("checked", serde_json::json!({"clusters": clusters, "rendered": check.render}));
    if clusters == 0 {
        ui.warn("there are no clusters here; for a layout of your own, set `paths` in .incubate/config.yaml");
    } else if !check.render {
        ui.aside(
            "Not checked: whether the chart renders, and the children that it makes. --render does that.",
        );
    }
    let since = check.since.as_ref().map(|revision| format!(" since {revision}")).unwrap_or_default();
    let summary = format!(
        "{}, {} in {}{since}",
        text::count(errors, "error"),
        text::count(warnings, "warning"),
        text::count(clusters, "cluster")
    );
    if errors > 0 {
        return Err(Error::refused("findings", summary));
    }
    ui.done(&summary);
    Ok(())
}
