//! `incubate remove`.

use crate::cli::args::{Commit, Remove};
use crate::cli::deliver::{Delivery, Proposal, Work};
use crate::cli::session::Session;
use crate::cli::ui::{self, BOLD, RED, Ui, paint};
use crate::cli::{preview, prompt};
use crate::error::{Error, Result};
use crate::fleet::{Child, Fleet, Member, Subject};
use crate::plan::steps::Route;
use crate::plan::{remove, standing};
use crate::{helm, text};

pub fn run(ui: &Ui, Remove { which, commit: options }: &Remove) -> Result<()> {
    let session = Session::to_commit(ui, options)?;
    let id = session.cluster(which)?;
    let branch = options.branch.clone().unwrap_or_else(|| standing::branch_named("offboard", &id));
    session.fetch(options, &[&id.env.branch], std::slice::from_ref(&branch))?;
    let ground = session.ground(ui, options, &[&id.env.branch])?;
    let base = ground.base(&session, &id.env.branch)?;
    let requests = vec![session.recorded([vec!["remove".to_owned()], id.flags()].concat())];

    let history = session.history(base);
    let subject = match ground.fleet.require(&id) {
        Ok(member) => Some(with_children(member, options)?),
        // A name that was never there is more likely a slip than a job done.
        Err(_) if history.once_had(&session.settings.convention.values_path(&id), &requests[0])? => None,
        Err(unknown) => return Err(unknown),
    };
    let work = match &subject {
        None => Work::Exists(format!("{id} is gone from {} already.", base.source)),
        Some(subject) => match history.pending_exactly(&branch, Some(&subject.cluster.values), &requests)? {
            Some(pending) => Work::Pending(pending),
            None => Work::New(remove::plan(subject)?),
        },
    };
    let doomed: Vec<_> = subject.iter().flat_map(|subject| &subject.children).collect();
    let is_new = matches!(work, Work::New(_));
    if subject.is_some() && (!is_new || options.dry_run) {
        show_losses(ui, "Offboarding", &doomed);
    }
    let consent = || {
        show_losses(ui, "Offboarding", &doomed);
        ask_unless_yes(ui, options, || {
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
    let steps = |route: &Route<'_>, _: &Fleet, _: &Proposal<'_>| {
        Ok(subject
            .as_ref()
            .map(|subject| remove::steps(route, subject, &base.commit.to_string()))
            .unwrap_or_default())
    };
    Delivery { ui, session: &session, ground: &ground, options, consent: Some(&consent), steps: &steps }
        .run(vec![proposal])
}

/// The cluster with its children as Helm renders them, where Helm is at hand.
pub(super) fn with_children<'a>(member: Member<'a>, options: &Commit) -> Result<Subject<'a>> {
    let mut subject = Subject::load(member)?;
    if !options.no_render && helm::is_installed() {
        subject.render()?;
    }
    Ok(subject)
}

pub(super) fn show_losses(ui: &Ui, cause: &str, children: &[&Child]) {
    let fate = |child: &Child| match (child.protected, child.cascades) {
        (true, _) => "protected: it stays",
        (_, true) => "its workloads are deleted",
        (_, false) => "its workloads stay, unmanaged",
    };
    let row = |child: &&Child| {
        vec![
            child.label().to_owned(),
            child.namespace.as_ref().map(|name| format!("namespace {name}")).unwrap_or_default(),
            fate(child).to_owned(),
        ]
    };
    let rows = preview::table(&children.iter().map(row).collect::<Vec<_>>());
    let heading = format!(
        "{cause} makes Argo CD delete {}:",
        text::count(children.iter().filter(|child| !child.protected).count(), "child")
    );
    ui::write_stderr(&format!(
        "{}\n{}\n",
        paint(BOLD, &heading),
        rows.iter().map(|row| format!("  {}\n", paint(RED, row))).collect::<String>()
    ));
    ui.report().add(
        "destroys",
        children.iter().filter(|child| child.cascades).map(|child| child.label()).collect::<Vec<_>>(),
    );
}

pub(super) fn ask_unless_yes(ui: &Ui, options: &Commit, ask: impl Fn() -> Result<()>) -> Result<()> {
    match (options.yes, ui.is_terminal()) {
        (true, _) => Ok(()),
        (false, true) => ask(),
        (false, false) => Err(Error::usage("missing-flags", "missing --yes")
            .hint("a removal has to be confirmed; --dry-run shows it first")),
    }
}
