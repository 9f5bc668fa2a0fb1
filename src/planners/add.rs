//! Plans a new cluster: from the templates on our chart, and from a sibling on a team's.

use super::copies;
use super::draft::Draft;
use crate::compare::peers;
use crate::copy::{self, FleetCache};
use crate::error::{Error, Result};
use crate::files::{File, Mode};
use crate::finding::{Finding, Place};
use crate::fleet::{AppOfApps, Branch, Cluster, Fleet};
use crate::layout::{ClusterId, Env, Kind, Values};
use crate::plan::Plan;
use crate::request::{self, Request, app_name};
use crate::rules::copied;
use crate::settings::template;
use crate::yaml::Document;
use crate::{names, text};

/// The env's branch, once it is known to have a chart.
pub fn branch_for<'a>(fleet: &'a Fleet, env_branch: &str) -> Result<&'a Branch> {
    let chart = &fleet.layout().app_list.chart;
    if !fleet.layout().has_app_list()
        && let Some(branch) = fleet.branch(env_branch)
    {
        return Ok(branch);
    }
    let branch = fleet
        .branch(env_branch)
        .filter(|branch| branch.chart.exists)
        .ok_or_else(|| {
            Error::refused("no-chart", format!("{env_branch} has no chart at {chart}")).hint(
                "`incubate init` proposes one; \
                 `chart` in .incubate/config.yaml names a chart of your own",
            )
        })?;
    // Unreadable, as in a partial clone, it would pass for a team's own chart.
    branch
        .files
        .read(&crate::path::join(chart, "Chart.yaml"))
        .map(|_| branch)
}

/// Whether a new cluster on `branch` is a copy of a sibling even without `--like`.
pub fn follows_siblings(fleet: &Fleet, branch: &Branch) -> Result<bool> {
    Ok(!fleet.layout().has_app_list()
        || (!branch.chart.is_ours()
            && !fleet.settings.templates()?.is_overridden(template::VALUES)))
}

pub const URL_FLAG: &str = "--repo-url URL";

/// Whether a new cluster's files name the repository, and nothing says what its URL is.
pub fn needs_url(fleet: &Fleet, branch: &Branch, env: &Env, kind: Kind) -> bool {
    fleet.layout().has_app_list()
        && fleet.url().is_none()
        && (branch.chart.is_ours() || fleet.layout().has_parents(env, kind))
}

pub fn default_apps<'a>(fleet: &'a Fleet, branch: &Branch, id: &ClusterId) -> Result<Vec<&'a str>> {
    let catalog = fleet.settings.catalog()?;
    if id.kind != Kind::Infra {
        return Ok(Vec::new());
    }
    let fits = |name: &&str| {
        catalog
            .get(name)
            .is_none_or(|app| app.fits(&branch.chart) && app.suits(&id.env.name))
    };
    Ok(fleet
        .settings
        .default_apps
        .iter()
        .map(String::as_str)
        .filter(fits)
        .collect())
}

/// The cluster that the new one is copied from, if it is a copy.
pub fn sibling<'a>(cache: &FleetCache<'a>, request: &Request) -> Result<Option<Cluster<'a>>> {
    let (fleet, id) = (cache.fleet, &request.id);
    match &request.like {
        Some(name) => peers::named(fleet, name, id).map(Some),
        None if !fleet.layout().rivals().is_empty() => {
            Err(
                request::missing_flags(&["--like PATH".to_owned()]).hint(format!(
                    "the evidence is split; the new cluster may resemble any of {}",
                    text::list(fleet.layout().rivals())
                )),
            )
        }
        None if follows_siblings(fleet, branch_for(fleet, &id.env.branch)?)? => {
            cache.best_sibling(id).map(Some)
        }
        None => Ok(None),
    }
}

pub fn plan(cache: &FleetCache<'_>, request: &Request) -> Result<Plan> {
    let (fleet, id) = (cache.fleet, &request.id);
    let branch = branch_for(fleet, &id.env.branch)?;
    if fleet.twin(branch, id).is_none() {
        names::require_portable("invalid-cluster", &id.name)?;
    }
    let sibling = sibling(cache, request)?;
    let plan = match sibling {
        Some(sibling) if !fleet.layout().has_app_list() => {
            copies::add::plan(cache, branch, sibling, request)?
        }
        _ => with_app_list(cache, branch, sibling, request)?,
    };
    if request.strict && plan.missing_flags().is_empty() {
        super::require_reviewed(&plan)?;
    }
    Ok(plan)
}

fn with_app_list<'a>(
    cache: &'a FleetCache<'a>,
    branch: &'a Branch,
    sibling: Option<Cluster<'a>>,
    request: &'a Request,
) -> Result<Plan> {
    let (fleet, id) = (cache.fleet, &request.id);
    // The apps file of a cluster goes where its infra file goes.
    let twin = fleet
        .twin(branch, id)
        .and_then(|twin| AppOfApps::load(twin).ok());
    let destination = request.destination.clone().or_else(|| {
        twin.map(|twin| twin.destination_name())
            .filter(|name| *name != id.name)
    });
    let usual_destination = if fleet.layout().argocd(id, None).is_own() {
        names::IN_CLUSTER
    } else {
        &id.name
    };
    let mut draft = Draft::new(
        cache,
        branch,
        id,
        destination.as_deref().unwrap_or(usual_destination),
        &request.inputs,
    )?;
    draft.ask_variables(|_| true)?;

    let defaults = if sibling.is_none() {
        default_apps(fleet, branch, id)?
    } else {
        Vec::new()
    };
    let copied = sibling
        .filter(|sibling| sibling.id().kind == id.kind)
        .and_then(|sibling| sibling.values());
    let unasked = copied
        .iter()
        .flat_map(|values| &values.apps)
        .map(String::as_str)
        .chain(defaults.iter().copied());
    draft.require_not_on_twin(
        unasked.filter(|app| !request.without.contains(*app)),
        "leave it out with --without",
    )?;
    let values = match sibling {
        Some(sibling) => Some(draft.copier.copy(
            &mut draft.plan,
            sibling,
            &request.without,
            destination.as_deref(),
        )?),
        None if draft.is_complete() => Some(from_template(&draft, request)?),
        None => None,
    };
    check_without(&draft, request, sibling, &defaults)?;
    let kept_defaults = defaults
        .into_iter()
        .filter(|app| !request.without.contains(*app));
    let wanted: Vec<_> = kept_defaults
        .filter(|app| request.apps.iter().all(|typed| app_name(typed) != *app))
        .chain(request.apps.iter().map(String::as_str))
        .collect();
    let origins = draft.resolve(
        &wanted,
        values.as_ref().map_or(&[], |values| &values.apps),
        &request.without,
    )?;
    let additions = draft.ask(origins)?;
    if needs_url(fleet, branch, &id.env, id.kind) {
        return Err(request::missing_flags(
            &[vec![URL_FLAG.to_owned()], draft.plan.missing_flags()].concat(),
        )
        .hint("no incubator, setting or remote says where Argo CD finds this repository"));
    }
    let values = match values {
        Some(values) if draft.is_complete() => values,
        _ => return finish(draft),
    };
    let values = additions
        .into_iter()
        .try_fold(values, |values, addition| draft.add(values, addition))?;

    let mode = sibling
        .and_then(|sibling| {
            sibling
                .branch
                .files
                .stored(sibling.paths.values_file())
                .ok()?
        })
        .map(|file| file.mode);
    let file = File {
        mode: mode
            .filter(|mode| *mode != Mode::Link)
            .unwrap_or(Mode::Plain),
        ..File::plain(&values.document.text)
    };
    let overrides = std::mem::take(&mut draft.plan.changes);
    let parent = write_parent(&mut draft)?;
    draft
        .plan
        .create(&branch.files, &values.document.path, file)?;
    draft.plan.changes.extend(overrides);
    draft.copier.set_values(&mut draft.plan)?;

    let mut items = draft.copier.review(&draft.plan);
    if let (Some(sibling), Some(parent)) = (sibling, &parent) {
        items.extend(copy::parent_differences(sibling, parent));
    }
    items.extend(name_suggests_env(fleet, id, &values));
    draft.plan.review.extend(items);
    finish(draft)
}

fn finish(draft: Draft<'_>) -> Result<Plan> {
    if let Some(unused) = draft.unused_inputs().into_iter().next() {
        return Err(unused.error);
    }
    Ok(draft.finish())
}

fn from_template(draft: &Draft<'_>, request: &Request) -> Result<Values> {
    let layout = draft.fleet.layout();
    let text = draft
        .fleet
        .settings
        .templates()?
        .set
        .render(template::VALUES, &draft.variables)?;
    let values = Values::new(
        Document::parse(&layout.values_path(draft.id), text)?,
        &draft.branch.chart,
    );
    request.without.iter().try_fold(values, |values, app| {
        if values.runs(app) {
            values.without_app(app)
        } else {
            Ok(values)
        }
    })
}

/// Leaving out an app that would not have come is fine; leaving out a misspelt one is not.
fn check_without(
    draft: &Draft<'_>,
    request: &Request,
    sibling: Option<Cluster<'_>>,
    defaults: &[&str],
) -> Result<()> {
    for app in request
        .without
        .iter()
        .filter(|app| !defaults.contains(&app.as_str()))
    {
        let in_sibling = sibling
            .and_then(|sibling| sibling.values())
            .is_some_and(|values| values.entry(app).is_some() || values.runs(app));
        let in_template = || {
            draft
                .fleet
                .settings
                .templates()
                .and_then(|templates| templates.set.render(template::VALUES, &draft.variables))
                .is_ok_and(|text| text::contains_whole(&text, &format!("name: {app}")))
        };
        if !in_sibling && draft.app_finder().find(app).is_err() && !in_template() {
            return Err(draft.app_finder().unknown("leave out", app));
        }
    }
    Ok(())
}

fn write_parent(draft: &mut Draft<'_>) -> Result<Option<Document>> {
    let Some(path) = draft.fleet.layout().parent_path(draft.id) else {
        return Ok(None);
    };
    let text = draft
        .fleet
        .settings
        .templates()?
        .set
        .render(template::PARENT, &draft.variables)?;
    draft
        .plan
        .create(&draft.branch.files, &path, File::plain(&text))?;
    Ok(Some(Document::parse(&path, text)?))
}

fn name_suggests_env(fleet: &Fleet, id: &ClusterId, values: &Values) -> Option<Finding> {
    let named: Vec<_> = id
        .name
        .split(['-', '.'])
        .filter_map(|part| {
            fleet
                .layout()
                .envs
                .called(part.trim_end_matches(|c: char| c.is_ascii_digit()))
        })
        .collect();
    if named.contains(&&id.env) {
        return None;
    }
    let other = named.first()?;
    let place = text::find_whole(&values.document.text, &id.name)
        .next()
        .map_or_else(
            || values.top(),
            |span| Place::within(&values.document.path, &values.document.text, span),
        );
    let finding = copied::NAME_SUGGESTS_ENV.at(
        place,
        format!(
            "the name {} says {}, and the env is {}",
            id.name, other.name, id.env.name
        ),
    );
    Some(finding.hint(format!("if it is a {0} cluster, use --env {0}", other.name)))
}
