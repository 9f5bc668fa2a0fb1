//! `incubate app add` and `incubate app remove`.

use rayon::prelude::*;

use crate::argo::Removal;
use crate::cli::args::{AppAdd, AppRemove, Commit, Which};
use crate::cli::deliver::{Delivery, Proposal, Work};
use crate::cli::session::{Ground, Session};
use crate::cli::ui::Ui;
use crate::cli::{losses, prompt, wizard};
use crate::copy::FleetCache;
use crate::error::{Error, Result};
use crate::fleet::{AppOfApps, Cluster, Fleet};
use crate::layout::ClusterId;
use crate::plan::{Losses, Plan};
use crate::planners::{self, AppFinder, app, app_name};
use crate::request::{self, Inputs};
use crate::review::in_review;
use crate::steps::{self, Merge};
use crate::{git, names, text};

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Add,
    Remove,
}

impl std::fmt::Display for Verb {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Add => "add",
            Self::Remove => "remove",
        })
    }
}

/// What the two commands share: the clusters meant, and the branch that the request always gives.
struct RollOut<'a> {
    verb: Verb,
    app: &'a str,
    pattern: ClusterId,
    session: Session,
    ground: Ground,
    options: &'a Commit,
    strict: bool,
}

impl<'a> RollOut<'a> {
    fn open(ui: &Ui, verb: Verb, app: &'a str, which: &Which, options: &'a Commit) -> Result<Self> {
        let session = Session::to_commit(ui, options)?;
        request::word("the app", app)?;
        let pattern = session.cluster(which)?;
        session.fetch(options, &[&pattern.env.branch], &[format!("app-{verb}/{}/", pattern.env.name)])?;
        let ground = session.ground(ui, options, &[&pattern.env.branch])?;
        Ok(Self { verb, app, pattern, session, ground, options, strict: false })
    }

    /// The matching clusters that run the app, or that do not.
    fn clusters(&self, running: bool) -> Result<Vec<Cluster<'_>>> {
        let matching = app::matching(&self.ground.fleet, &self.pattern)?;
        let runs: Vec<_> = matching
            .par_iter()
            .map(|cluster| app::runs(*cluster, app_name(self.app)))
            .collect::<Result<_>>()?;
        Ok(matching
            .into_iter()
            .zip(runs)
            .filter(|(_, runs)| *runs == running)
            .map(|(cluster, _)| cluster)
            .collect())
    }

    fn command(&self) -> Vec<String> {
        [vec!["app".to_owned(), self.verb.to_string(), self.app.to_owned()], self.pattern.flags()].concat()
    }

    /// Nothing to remove is a success, so that a second run is one; but not under a name that looks misspelt.
    fn refuse_a_slip(&self) -> Result<()> {
        let (fleet, id, app) = (&self.ground.fleet, &self.pattern, app_name(self.app));
        let known = fleet
            .branch(&id.env.branch)
            .map(|branch| AppFinder { fleet, branch, id }.offered())
            .transpose()?
            .unwrap_or_default();
        let history = self.session.history(self.ground.base(&self.session, &id.env.branch)?);
        match text::did_you_mean(app, known.keys()).filter(|_| !known.contains_key(app)) {
            Some(guess)
                if !history.has_recorded(&self.session.invocation(self.command(), &Inputs::default()))? =>
            {
                Err(Error::usage("unknown-app", format!("no cluster runs an app `{app}`")).hint(guess))
            }
            _ => Ok(()),
        }
    }

    fn propose(
        &self,
        clusters: &[Cluster<'_>],
        inputs: &Inputs,
        deleted: &[&str],
        plan: impl FnOnce() -> Result<Plan>,
    ) -> Result<Proposal<'_>> {
        let (verb, app, pattern) = (self.verb, app_name(self.app), &self.pattern);
        let base = self.ground.base(&self.session, &pattern.env.branch)?;
        let target = self.command();
        // Not the answers: other answers for the same clusters must meet this branch, and be refused.
        let usual = format!(
            "app-{verb}/{}/{}-{}",
            pattern.env.name,
            names::slug(app),
            git::digest(&text::shell(&target))
        );
        let branch = self.options.branch.clone().unwrap_or(usual);
        let requests = vec![self.session.invocation(target, inputs)];
        let history = self.session.history(base);
        let work = match clusters.first() {
            None if verb == Verb::Add => Work::Exists(format!(
                "Every cluster that matches runs {app} already{}.",
                inputs.left_idle(false)
            )),
            None => Work::Exists(format!("No cluster that matches runs {app}.")),
            Some(first) => match history.pending_exactly(&branch, Some(&first.paths.values), &requests)? {
                Some(pending) => {
                    let changed: Vec<_> =
                        clusters.iter().map(|cluster| cluster.paths.values.as_str()).collect();
                    history.require_current(&branch, &pending, &changed, deleted)?;
                    in_review(&history, &branch, pending, self.strict)?
                }
                None => Work::New(plan()?),
            },
        };
        let clusters: Vec<_> = clusters.iter().map(|cluster| cluster.id().clone()).collect();
        let whom = if let [only] = clusters.as_slice() {
            only.to_string()
        } else {
            format!("{} of {}", text::count(clusters.len(), "cluster"), pattern.env.name)
        };
        let subject = match verb {
            Verb::Add => format!("Add {app} to {whom}"),
            Verb::Remove => format!("Remove {app} from {whom}"),
        };
        Ok(Proposal { base, branch, subject, requests, clusters, work })
    }
}

pub fn add(
    ui: &Ui,
    AppAdd { app, which, set, replace, value, strict, commit: options }: &AppAdd,
) -> Result<()> {
    let mut inputs = Inputs::parse(set, replace, value)?;
    let roll_out = RollOut { strict: *strict, ..RollOut::open(ui, Verb::Add, app, which, options)? };
    let RollOut { session, ground, .. } = &roll_out;
    let (clusters, cache) = (roll_out.clusters(false)?, FleetCache::new(&ground.fleet));
    if options.asks(ui) && !clusters.is_empty() {
        if !options.dry_run {
            session.repo.committer()?;
        }
        // One new value for many clusters would give them all one identity, so only a single cluster's review is asked.
        let plan = |inputs: &Inputs| {
            app::add(&cache, &clusters, app, inputs)
                .map(|plan| if clusters.len() > 1 { Plan { review: Vec::new(), ..plan } } else { plan })
        };
        wizard::ask_open_questions(&mut inputs, plan)?;
    }
    let proposal = roll_out.propose(&clusters, &inputs, &[], || {
        let plan = app::add(&cache, &clusters, app, &inputs)?.complete()?;
        if *strict {
            planners::require_reviewed(&plan)?;
        }
        Ok(plan)
    })?;
    let steps = |merge: &Merge<'_>, after: &Fleet, proposal: &Proposal<'_>| {
        Ok(steps::roll_out::to_add(merge, &after.load(&proposal.clusters)?, app_name(app)))
    };
    Delivery { ui, session, ground, options, consent: None, steps: &steps }.run(vec![proposal])
}

pub fn remove(ui: &Ui, AppRemove { app, which, commit: options }: &AppRemove) -> Result<()> {
    let roll_out = RollOut::open(ui, Verb::Remove, app, which, options)?;
    let (RollOut { session, ground, .. }, app) = (&roll_out, app_name(app));
    let clusters = roll_out.clusters(true)?;
    if clusters.is_empty() {
        roll_out.refuse_a_slip()?;
    }
    let render = options.helm();
    let doomed: Vec<_> = clusters
        .par_iter()
        .map(|cluster| AppOfApps::with_children(*cluster, render))
        .collect::<Result<_>>()?;
    let mut plan = app::remove(&doomed, app)?;
    let lost = app::lost(&doomed, &plan, app)?;
    for (subject, lost) in doomed.iter().zip(&lost) {
        plan.losses.extend(Losses::new(subject, Removal::Pruning, &lost.children, &lost.resources));
    }
    let proposal = roll_out.propose(&clusters, &Inputs::default(), &plan.deleted(), || Ok(plan.clone()))?;
    if options.dry_run || !matches!(proposal.work, Work::New(_)) {
        losses::show(ui, &plan.losses, Removal::Pruning);
    }
    let consent = || {
        losses::show(ui, &plan.losses, Removal::Pruning);
        losses::consent(ui, options, || prompt::confirm(&format!("Remove {app}?"), false))
    };
    let steps = |merge: &Merge<'_>, _: &Fleet, _: &Proposal<'_>| {
        Ok(steps::roll_out::to_remove(merge, &doomed, &lost))
    };
    Delivery { ui, session, ground, options, consent: Some(&consent), steps: &steps }.run(vec![proposal])
}
