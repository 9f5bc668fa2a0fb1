//! Each command's arguments become a request for `ops`, and its outcome becomes output.

pub mod add;
pub mod catalog;
pub mod check;
pub mod compare;
pub mod diff;
pub mod explain;
pub mod list;
mod options;
pub mod templates;

use std::path::Path;

use itertools::Itertools;

use self::options::{cluster, commit_options, open};
use super::terminal::Terminal;
use super::{args, wizard};
use crate::error::Result;
use crate::ops::demo::Shape;
use crate::ops::render::Extent;
use crate::ops::{self, FleetRepo, naming};
use crate::request::{self, Answers, AppRequest, Inputs, Verb};
use crate::text;
use crate::yaml::Node;

pub fn remove(terminal: &Terminal, args: &args::Remove) -> Result<()> {
    let (mut repo, which) = (open(terminal, &args.commit)?, &args.which);
    terminal.conclude(ops::remove::run(
        &mut repo,
        which.env.as_deref(),
        &which.cluster,
        which.kind,
    )?)
}

pub fn app_add(terminal: &Terminal, args: &args::AppAdd) -> Result<()> {
    let inputs = Inputs::parse(&args.set, &args.replace, &args.value)?;
    let mut repo = open(terminal, &args.commit)?;
    args.like.iter().try_for_each(|like| {
        request::word("--like", like).and_then(|()| naming::take_example(&mut repo, like))
    })?;
    let request = AppRequest::new(Verb::Add, &args.app, cluster(&repo, &args.which)?)?;
    let mut request = AppRequest {
        like: args.like.clone(),
        inputs,
        strict: args.strict,
        ..request
    };
    let branches = ops::app::read(&repo, &request)?;
    if repo.options.asks() {
        request.inputs = wizard::app_inputs(&repo, &branches, &request)?;
    }
    terminal.conclude(ops::app::add(&repo, &branches, &request)?)
}

pub fn app_remove(terminal: &Terminal, args: &args::AppRemove) -> Result<()> {
    let repo = open(terminal, &args.commit)?;
    let request = AppRequest::new(Verb::Remove, &args.app, cluster(&repo, &args.which)?)?;
    terminal.conclude(ops::app::remove(
        &repo,
        &ops::app::read(&repo, &request)?,
        &request,
    )?)
}

pub fn init(terminal: &Terminal, args: &args::Init) -> Result<()> {
    terminal.conclude(ops::init::run(
        terminal.context(),
        args.dir.as_deref(),
        args.like.as_deref(),
        commit_options(terminal, &args.commit)?,
    )?)
}

pub fn demo(terminal: &Terminal, folder: Option<&Path>, shape: Shape) -> Result<()> {
    let commit = args::Commit::default();
    ops::demo::run(
        terminal.context(),
        folder,
        shape,
        commit_options(terminal, &commit)?,
        |demo| {
            terminal
                .report()
                .add("directory", demo.folder.to_string_lossy());
            let answers = if terminal.is_attended() {
                Answers::default()
            } else {
                demo.sample
            };
            add::one_cluster(terminal, demo.repo, answers, &commit)
        },
    )
}

pub fn render(terminal: &Terminal, args: &args::Render) -> Result<()> {
    let repo = FleetRepo::open_to_read(terminal.context())?;
    let manifests = ops::render::run(
        &repo,
        &cluster(&repo, &args.which)?,
        args.revision.as_deref(),
        if args.recursive {
            Extent::AllApplications
        } else {
            Extent::Children
        },
    )?;
    if args.recursive {
        terminal.unknown(&manifests.unknown);
    }
    terminal.verbatim(manifests.text.as_bytes(), || {
        manifests.text.split('\n').map(text::escaped).join("\n")
    });
    terminal.report().manifests = Some(manifests.children.iter().map(Node::to_json).collect());
    Ok(())
}
