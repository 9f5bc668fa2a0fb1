//! Why Argo CD refuses a source, whatever the repository holds.

use super::source::reference_in;
use super::{Application, Source};

/// Why Argo CD does not take a source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    SeveralTools(Vec<&'static str>),
    /// The field that it lacks.
    Lacks(&'static str),
    AbsolutePath(String),
    InvalidReference(String),
    RepeatedReference(String),
    UnknownReference(String),
    ReferenceToChart(String),
}

/// What is wrong with it as one of the sources of `application`, whatever the repository holds.
pub(super) fn of(source: &Source, application: &Application) -> Option<Refusal> {
    let manifest = source.node.as_ref().and(application.manifest.as_ref())?;
    let is_one_of_several = !manifest.root.items_at("spec.sources").is_empty();
    let is_only_referred_to = is_one_of_several && source.reference.is_some();
    let tools = source.tools();
    if tools.len() > 1 {
        Some(Refusal::SeveralTools(tools))
    } else if source.repo_url.is_empty() {
        Some(Refusal::Lacks("repoURL"))
    } else if source.path.is_none() && source.chart.is_none() && !is_only_referred_to {
        Some(Refusal::Lacks("path or chart"))
    } else if source.chart.is_some() && source.revision.is_empty() {
        Some(Refusal::Lacks("targetRevision"))
    } else if source.chart.is_none()
        && let Some(path) = source.path.as_ref().filter(|path| path.starts_with('/'))
    {
        Some(Refusal::AbsolutePath(path.clone()))
    } else if is_one_of_several {
        refusal_of_references(source, application)
    } else {
        None
    }
}

fn refusal_of_references(source: &Source, application: &Application) -> Option<Refusal> {
    if let Some(name) = &source.reference {
        if !name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        {
            return Some(Refusal::InvalidReference(name.clone()));
        }
        let holders = application
            .sources
            .iter()
            .filter(|other| other.reference == source.reference);
        if holders.count() > 1 {
            return Some(Refusal::RepeatedReference(name.clone()));
        }
    }
    source.value_files.iter().find_map(|entry| {
        let (name, _) = reference_in(entry)?;
        match application.referred_source(name) {
            None => Some(Refusal::UnknownReference(name.to_owned())),
            Some(referred) if referred.chart.is_some() => {
                Some(Refusal::ReferenceToChart(name.to_owned()))
            }
            Some(_) => None,
        }
    })
}
