//! The names of review branches. The same request always gives the same name, so that a rerun finds
//! its branch.

use itertools::Itertools;

use crate::files::File;
use crate::layout::{ClusterId, Envs, Kind};
use crate::plan::Plan;
use crate::request::{AppRequest, Invocation};
use crate::{git, names, text};

/// How the name of every onboarding's branch starts, a batch's too.
pub const ONBOARD: &str = "onboard";
pub const INIT: &str = "init/";
const BATCH: &str = "onboard-batch";

/// Whether `branch` is named as incubate names its own.
pub(super) fn is_review_name(branch: &str) -> bool {
    let verb = branch.split(['/', '-']).next().unwrap_or_default();
    branch.contains('/') && [ONBOARD, "offboard", "app", "init"].contains(&verb)
}

fn of_cluster(verb: &str, id: &ClusterId) -> String {
    match id.kind {
        _ if id.env.shown_name().is_none() => format!("{verb}/{}", id.name),
        Kind::Infra => format!("{verb}/{}/{}", id.env.name, id.name),
        kind => format!("{verb}-{kind}/{}/{}", id.env.name, id.name),
    }
}

pub fn onboarding(id: &ClusterId) -> String {
    of_cluster(ONBOARD, id)
}

pub fn offboarding(id: &ClusterId) -> String {
    of_cluster("offboard", id)
}

/// How the branches start that bear on onboarding `cluster`: its own, its namesakes' and the
/// batches'.
pub fn around_onboarding(cluster: Option<&str>, envs: &Envs) -> Vec<String> {
    let Some(name) = cluster else {
        return vec![ONBOARD.to_owned()];
    };
    let namesakes = envs.with_kinds().map(|(env, kind)| ClusterId {
        env: env.clone(),
        name: name.to_owned(),
        kind,
    });
    namesakes
        .map(|id| onboarding(&id))
        .chain([BATCH.to_owned()])
        .collect()
}

pub(super) fn batch_prefix(env_branch: &str) -> String {
    format!("{BATCH}/{env_branch}-")
}

pub fn batch(env_branch: &str, invocations: &[Invocation]) -> String {
    batch_prefix(env_branch) + &git::digest(&invocations.iter().map(Invocation::whole).join("\n"))
}

pub fn roll_out_prefix(request: &AppRequest) -> String {
    let env = request
        .clusters
        .env
        .shown_name()
        .map(|env| format!("{env}/"));
    format!("app-{}/{}", request.verb, env.unwrap_or_default())
}

/// The answers are no part of it: other answers for the same clusters must meet this branch, and be
/// refused.
pub fn roll_out(request: &AppRequest) -> String {
    let digest = git::digest(&text::shell(request.words()));
    format!(
        "{}{}-{digest}",
        roll_out_prefix(request),
        names::slug(request.app_name())
    )
}

/// It stands for the plan's content, whichever flags gave that.
pub fn init(env_branch: &str, plan: &Plan) -> String {
    let content = plan.changes.iter().map(|change| {
        let text = change
            .file
            .as_ref()
            .and_then(File::text)
            .unwrap_or_default();
        format!("{}\n{text}", change.path.as_str())
    });
    format!(
        "{INIT}{env_branch}-{}",
        git::digest(&content.collect::<String>())
    )
}
