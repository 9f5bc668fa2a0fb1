//! Plans a new cluster that has an app list: its values file, its parent and its apps.

use itertools::Itertools;

use super::draft::Draft;
use super::questions;
use super::trial::Planned;
use crate::app_list::{self, Values};
use crate::copy::{self, FleetCache};
use crate::error::Result;
use crate::files::{File, Mode};
use crate::finding::{Finding, Place};
use crate::fleet::{AppOfApps, Branch, Cluster, Fleet};
use crate::layout::{ClusterId, Env, Kind};
use crate::plan::Placements;
use crate::request::{self, Request, app_name};
use crate::rules::copied;
use crate::settings::template;
use crate::yaml::Document;
use crate::{names, text};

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

pub(super) fn plan<'a>(
    cache: &'a FleetCache<'a>,
    branch: &'a Branch,
    sibling: Option<Cluster<'a>>,
    request: &'a Request,
    placements: &Placements,
) -> Result<Planned> {
    let (fleet, id) = (cache.fleet, &request.id);
    let destination = given_destination(fleet, branch, request);
    let is_own_argocd = fleet.layout().argocd(id, None).is_own();
    let usual_destination = if is_own_argocd {
        names::IN_CLUSTER
    } else {
        &id.name
    };
    let target = destination.as_deref().unwrap_or(usual_destination);
    let mut draft = Draft::new(cache, branch, id, target, &request.inputs, placements)?;
    draft.copier.aim_at(destination.as_deref());
    questions::ask_variables(&mut draft, |_| true)?;
    let defaults = if sibling.is_none() {
        default_apps(fleet, branch, id)?
    } else {
        Vec::new()
    };
    let values = first_values(&mut draft, sibling, request, &defaults)?;
    let is_default = |app: &&str| {
        !request.without.contains(*app) && request.apps.iter().all(|typed| app_name(typed) != *app)
    };
    let typed = request.apps.iter().map(String::as_str);
    let wanted = defaults
        .into_iter()
        .filter(is_default)
        .chain(typed)
        .collect_vec();
    let running = values.as_ref().map_or(&[][..], |values| &values.apps);
    let origins = draft.resolve(&wanted, running, &request.without)?;
    let additions = questions::ask(&mut draft, origins)?;
    if needs_url(fleet, branch, &id.env, id.kind) {
        let flags = [vec![URL_FLAG.to_owned()], draft.plan.missing_flags()].concat();
        return Err(request::missing_flags(&flags)
            .hint("no incubator, setting or remote says where Argo CD finds this repository"));
    }
    if let Some(values) = values.filter(|_| draft.is_complete()) {
        let values = additions
            .into_iter()
            .try_fold(values, |values, addition| draft.add(values, addition))?;
        write_main_files(&mut draft, sibling, &values)?;
    }
    let unused = questions::unused_inputs(&draft);
    Ok((draft.finish(), unused))
}

/// `--destination`. Without that, the apps file of a cluster goes where its infra file goes.
fn given_destination(fleet: &Fleet, branch: &Branch, request: &Request) -> Option<String> {
    let of_twin = || {
        let twin = AppOfApps::load(fleet.twin(branch, &request.id)?).ok()?;
        Some(twin.destination_name()).filter(|name| *name != request.id.name)
    };
    request.destination.clone().or_else(of_twin)
}

/// The values before any app is added: the sibling's, or the template's once all its variables are
/// answered.
fn first_values<'a>(
    draft: &mut Draft<'a>,
    sibling: Option<Cluster<'a>>,
    request: &Request,
    defaults: &[&str],
) -> Result<Option<Values>> {
    let copied = sibling.filter(|sibling| sibling.id().kind == draft.id.kind);
    let copied = copied.map(|sibling| sibling.apps()).unwrap_or_default();
    let unasked = copied
        .iter()
        .map(String::as_str)
        .chain(defaults.iter().copied());
    draft.require_not_on_twin(
        unasked.filter(|app| !request.without.contains(*app)),
        "leave it out with --without",
    )?;
    let values = match sibling {
        Some(sibling) => draft
            .copier
            .copy(&mut draft.plan, sibling, &request.without)?,
        None if draft.is_complete() => Some(from_template(draft, request)?),
        None => None,
    };
    check_without(draft, request, sibling, defaults)?;
    Ok(values)
}

/// Writes the parent and the values file, enters the cluster in shared files, and lists what is left
/// to review.
fn write_main_files(
    draft: &mut Draft<'_>,
    sibling: Option<Cluster<'_>>,
    values: &Values,
) -> Result<()> {
    let theirs = sibling.and_then(|sibling| {
        sibling
            .branch
            .files
            .stored(sibling.paths.values_file())
            .ok()?
    });
    let mode = theirs
        .map(|file| file.mode)
        .filter(|mode| *mode != Mode::Link);
    let file = File {
        mode: mode.unwrap_or(Mode::Plain),
        ..File::plain(&values.document.text)
    };
    let overrides = std::mem::take(&mut draft.plan.changes);
    let parent = write_parent(draft)?;
    draft
        .plan
        .create(&draft.branch.files, &values.document.path, file)?;
    draft.plan.changes.extend(overrides);
    if !sibling.is_some_and(|sibling| draft.copier.takes_entries_of(sibling)) {
        draft.copier.enter_like_the_others(&mut draft.plan)?;
    }
    draft.review_copies()?;
    if let (Some(sibling), Some(parent)) = (sibling, &parent) {
        draft
            .plan
            .review
            .extend(copy::parent_differences(sibling, parent));
    }
    draft
        .plan
        .review
        .extend(name_suggests_env(draft.fleet, draft.id, values));
    Ok(())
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
            app_list::edit::without_app(&values, app)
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
