//! `incubate render`.

use serde_json::{Value, json};

use crate::argo::helm;
use crate::cli::args::Render;
use crate::cli::session::Session;
use crate::cli::ui::Ui;
use crate::error::{Error, Result};
use crate::fleet::{AppOfApps, Branch, Fleet, Helm, Rendering};
use crate::layout::ClusterId;
use crate::rules;
use crate::yaml::Node;
use crate::yaml::scalar::Type;

pub fn run(ui: &Ui, Render { which, revision }: &Render) -> Result<()> {
    let session = Session::open(ui)?;
    let id = session.cluster(which)?;
    let (fleet, source) = read(&session, &id, revision.as_deref())?;
    let cluster = fleet.require(&id)?;
    cluster.require_values()?;
    helm::require()?;
    ui.aside(&format!("Rendering {id} from {source}."));
    let cluster = AppOfApps::with_children(cluster, Helm::Run)?;
    match &cluster.rendering {
        Rendering::Done(output) => {
            if cluster.children.is_empty() {
                ui.warn(&format!("{id} has no children; if it should, `incubate check --render` says why"));
            }
            ui.verbatim(output.text.as_bytes(), || crate::text::printable_lines(&output.text));
            ui.report().add(
                "children",
                cluster
                    .children
                    .iter()
                    .filter_map(|child| child.manifest.as_ref())
                    .map(to_json)
                    .collect::<Vec<_>>(),
            );
            Ok(())
        }
        Rendering::Skipped(why) => Err(Error::system("helm", format!("Helm cannot render {id}: {why}"))
            .hint("`helm dependency build` in the chart, or `git lfs fetch`, brings what is lacking")),
        Rendering::Failed(_) | Rendering::NotTried => {
            let found = rules::rendering::failure(&cluster);
            Err(Error::refused("findings", format!("{id} does not render")).findings(found))
        }
    }
}

/// The fleet to render from, and what to call it.
fn read(session: &Session, id: &ClusterId, revision: Option<&str>) -> Result<(Fleet, String)> {
    let name = Some(id.env.branch.as_str());
    if let Some(revision) = revision {
        return Ok((
            session.fleet(vec![session.branch_at(name, session.repo.revision(revision)?)?]),
            revision.to_owned(),
        ));
    }
    let on_disk =
        session.work_tree()?.map(|files| Branch::read(&session.settings.layout, name, files)).transpose()?;
    if let Some(fleet) =
        on_disk.map(|branch| session.fleet(vec![branch])).filter(|fleet| fleet.cluster(id).is_some())
    {
        return Ok((fleet, "the work tree".to_owned()));
    }
    let ground = session.ground_to_read()?;
    let source = ground.base(session, &id.env.branch)?.source.clone();
    Ok((ground.fleet, source))
}

fn to_json(node: &Node) -> Value {
    match node.scalar_type() {
        Some(Type::Null) => Value::Null,
        Some(Type::Boolean(value)) => json!(value),
        Some(Type::Number(value)) if value.fract() == 0.0 && value.abs() < 1e15 => json!(value as i64),
        Some(Type::Number(value)) => json!(value),
        Some(Type::String) => json!(node.text()),
        None if node.is_list() => node.items().iter().map(to_json).collect(),
        None => node.pairs().map(|(key, _, value)| (key, to_json(value))).collect(),
    }
}
