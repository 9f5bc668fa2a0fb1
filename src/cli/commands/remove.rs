//! `incubate remove`.

use crate::argo::Removal;
use crate::cli::args::Remove;
use crate::cli::deliver::{Delivery, Proposal, Work};
use crate::cli::session::Session;
use crate::cli::ui::Ui;
use crate::cli::{losses, prompt};
use crate::error::{Error, Result};
use crate::fleet::{AppOfApps, Fleet};
use crate::plan::{Losses, Plan};
use crate::planners::remove;
use crate::request::Inputs;
use crate::review;
use crate::steps::{Merge, offboarding};

pub fn run(ui: &Ui, Remove { which, commit: options }: &Remove) -> Result<()> {
    let session = Session::to_commit(ui, options)?;
    let id = session.cluster(which)?;
    let branch = options.branch.clone().unwrap_or_else(|| review::branch_named("offboard", &id));
    session.fetch(options, &[&id.env.branch], std::slice::from_ref(&branch))?;
    let ground = session.ground(ui, options, &[&id.env.branch])?;
    let base = ground.base(&session, &id.env.branch)?;
    let requests =
        vec![session.invocation([vec!["remove".to_owned()], id.flags()].concat(), &Inputs::default())];

    let history = session.history(base);
    let subject = match ground.fleet.require(&id) {
        Ok(cluster) => Some(AppOfApps::with_children(cluster, options.helm())?),
        // A name that was never there is more likely a slip than a job done.
        Err(_) if history.once_had(&session.settings.layout.key_file(&id), &requests[0])? => None,
        Err(unknown) => return Err(unknown),
    };
    subject.iter().try_for_each(offboarding::require_steps)?;
    let lost = |subject: &AppOfApps<'_>| {
        Losses::new(subject, Removal::Cascade, &subject.children, &subject.resources)
    };
    let losses = subject.as_ref().map(lost).unwrap_or_default();
    let work = match &subject {
        None => Work::Exists(format!("{id} is gone from {} already.", base.source)),
        Some(subject) => {
            let plan = Plan { losses: losses.clone(), ..remove::plan(subject)? };
            let values = &subject.paths.values;
            let key_file =
                subject.paths.parent.as_ref().filter(|_| subject.values.is_none()).unwrap_or(values);
            match history.pending_exactly(&branch, Some(key_file), &requests)? {
                Some(pending) => history
                    .require_current(&branch, &pending, &[], &plan.deleted())
                    .map(|()| Work::Pending(pending))?,
                None => Work::New(plan),
            }
        }
    };
    if options.dry_run || !matches!(work, Work::New(_)) {
        losses::show(ui, &losses, Removal::Cascade);
    }
    let consent = || {
        losses::show(ui, &losses, Removal::Cascade);
        losses::consent(ui, options, || {
            prompt::input("Type the cluster's name to offboard it", None, |typed| match typed == id.name {
                true => Ok(()),
                false => Err(Error::usage("usage", format!("that is not {}", id.name)).hint("Esc cancels")),
            })
        })
    };
    let proposal = Proposal {
        base,
        branch,
        subject: format!("Offboard {id}"),
        requests,
        clusters: vec![id.clone()],
        work,
    };
    let steps = |merge: &Merge<'_>, _: &Fleet, _: &Proposal<'_>| {
        Ok(subject.as_ref().map(|subject| offboarding::steps(merge, subject)).unwrap_or_default())
    };
    Delivery { ui, session: &session, ground: &ground, options, consent: Some(&consent), steps: &steps }
        .run(vec![proposal])
}
