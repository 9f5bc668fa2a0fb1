//! What the user asks for. Flags, the wizard and batch files all pass through here.

mod app;
pub mod batch;
mod inputs;
mod invocation;
mod recorded;

pub use recorded::{HiddenAnswer, RecordedAnswers};

use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::layout::{ClusterId, Kind, Layout};
use crate::repo_url::RepoUrl;
use crate::{names, text};

pub use app::{AppRequest, Verb, app_name};
pub use inputs::{Inputs, PairFlag, UnusedInput, flag};
pub use invocation::Invocation;

/// The answers of `add`, as given.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Answers {
    /// The env, such as prd or stg, where it cannot be told
    #[arg(long, value_name = "ENV")]
    pub env: Option<String>,
    /// The cluster's name: a DNS name of at most 63 characters
    #[arg(long, value_name = "NAME")]
    pub cluster: Option<String>,
    /// Which of its two app lists, if a cluster has one for platform tools and one for workloads [default: infra]
    #[arg(long, ignore_case = true)]
    pub kind: Option<Kind>,
    /// The name that Argo CD knows the cluster by, where it differs; or its API server's URL
    #[arg(long, value_name = "NAME")]
    pub destination: Option<String>,
    /// Add an app: from the catalog, a chart folder or another cluster
    #[arg(long, value_name = "APP", value_delimiter = ',')]
    pub app: Vec<String>,
    /// Leave out one of the default apps, or of the sibling's
    #[arg(long, value_name = "APP", value_delimiter = ',')]
    pub without: Vec<String>,
    /// Copy this cluster, as NAME, ENV/NAME or its path [default: the closest one, except in a fleet that `init` started]
    #[arg(long, value_name = "CLUSTER")]
    pub like: Option<String>,
    /// Answer a fact of the copy, a template's variable, or an app's question as APP.KEY=VALUE
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Change text copied from the sibling, in all its places; OLD=OLD keeps it
    #[arg(long, value_name = "OLD=NEW")]
    pub replace: Vec<String>,
    /// Change one copied value, by its place; KEY is dotted
    #[arg(long, value_name = "FILE:KEY=NEW")]
    pub value: Vec<String>,
    /// Refuse while anything copied is left to review
    #[arg(long)]
    pub strict: bool,
}

/// Validated answers.
#[derive(Clone, Debug)]
pub struct Request {
    pub id: ClusterId,
    pub destination: Option<String>,
    pub apps: BTreeSet<String>,
    pub without: BTreeSet<String>,
    pub like: Option<String>,
    pub inputs: Inputs,
    pub strict: bool,
}

pub struct WrongAnswer {
    /// The answer's name in a batch file, if one answer alone is at fault.
    pub key: Option<&'static str>,
    pub error: Error,
}

impl Answers {
    /// The flags that `validate` cannot do without.
    pub fn missing(&self) -> Vec<String> {
        let needed = [(&self.env, "--env ENV"), (&self.cluster, "--cluster NAME")];
        needed
            .into_iter()
            .filter(|(given, _)| given.is_none())
            .map(|(_, flag)| flag.to_owned())
            .collect()
    }

    /// What is wrong with the answers given so far.
    pub fn faults(&self, layout: &Layout) -> Vec<WrongAnswer> {
        let envs = &layout.envs;
        let mut faults = Vec::new();
        let mut note = |key, result: Result<()>| {
            faults.extend(result.err().map(|error| WrongAnswer { key, error }))
        };
        match self.env.as_deref().map(|env| envs.get(env)) {
            Some(Ok(env)) => note(
                Some("kind"),
                envs.require_kind(&env, self.kind.unwrap_or_default()),
            ),
            Some(Err(unknown)) => note(Some("env"), Err(unknown)),
            None => {}
        }
        if let Some(name) = &self.cluster {
            note(Some("cluster"), layout.cluster_name(name).map(drop));
        }
        let words = [
            ("--destination", self.destination.as_slice()),
            ("--like", self.like.as_slice()),
            ("--app", &self.app),
            ("--without", &self.without),
        ];
        for (flag, given) in words {
            given.iter().for_each(|value| note(None, word(flag, value)));
        }
        for app in self.app.iter().filter(|app| self.without.contains(app)) {
            let both = Error::usage(
                "usage",
                format!("{app} is given to both --app and --without"),
            );
            note(None, Err(both.hint("keep one of the two")));
        }
        note(
            None,
            Inputs::parse(&self.set, &self.replace, &self.value).map(drop),
        );
        faults
    }

    pub fn require_no_fault(&self, layout: &Layout) -> Result<()> {
        self.faults(layout)
            .into_iter()
            .next()
            .map_or(Ok(()), |fault| Err(fault.error))
    }

    pub fn validate(&self, layout: &Layout) -> Result<Request> {
        self.require_no_fault(layout)?;
        let (Some(env), Some(cluster)) = (&self.env, &self.cluster) else {
            return Err(missing_flags(&self.missing()));
        };
        Ok(Request {
            id: ClusterId {
                env: layout.envs.get(env)?,
                name: layout.cluster_name(cluster)?,
                kind: self.kind.unwrap_or_default(),
            },
            destination: self.destination.clone(),
            apps: self.app.iter().cloned().collect(),
            without: self.without.iter().cloned().collect(),
            like: self.like.clone(),
            inputs: Inputs::parse(&self.set, &self.replace, &self.value)?,
            strict: self.strict,
        })
    }
}

pub fn missing_flags(flags: &[String]) -> Error {
    Error::usage("missing-flags", format!("missing {}", text::list(flags)))
        .hint("on a terminal, `add` and `app add` ask instead, unless --yes is given")
}

pub fn word(flag: &str, value: &str) -> Result<()> {
    names::one_line(flag, value)?;
    if value.is_empty() || value.trim() != value || value.starts_with('-') {
        let message = format!("`{value}` is not a name for {flag}");
        return Err(Error::usage("invalid-value", message)
            .hint("give a name with no space around it and no `-` in front"));
    }
    Ok(())
}

impl Request {
    /// The same without `--strict`, for a plan that is only looked at.
    pub fn lenient(&self) -> Self {
        Self {
            strict: false,
            ..self.clone()
        }
    }

    /// With no answer but the cluster.
    pub fn bare(id: ClusterId) -> Self {
        let (apps, without, inputs) = Default::default();
        Self {
            id,
            destination: None,
            apps,
            without,
            like: None,
            inputs,
            strict: false,
        }
    }

    /// With the answers of `later`, which win.
    pub fn followed_by(&self, later: &Self) -> Self {
        let joined =
            |kept: &BTreeSet<String>,
             undone: &BTreeSet<String>,
             added: &BTreeSet<String>,
             needless: &BTreeSet<String>| { &(kept - undone) | &(added - needless) };
        Self {
            id: self.id.clone(),
            destination: later
                .destination
                .clone()
                .or_else(|| self.destination.clone()),
            apps: joined(&self.apps, &later.without, &later.apps, &self.without),
            without: joined(&self.without, &later.apps, &later.without, &self.apps),
            like: later.like.clone().or_else(|| self.like.clone()),
            inputs: self.inputs.clone().followed_by(&later.inputs),
            strict: later.strict,
        }
    }

    pub fn invocation(&self, repo_url: Option<&RepoUrl>) -> Invocation {
        Invocation::new(self.words(), &self.inputs, repo_url)
    }

    /// Whether it gives nothing but the cluster.
    pub fn is_bare(&self) -> bool {
        self.words().len() == self.id.flags().len() + 1 && self.inputs.texts().next().is_none()
    }

    fn words(&self) -> Vec<String> {
        let named = |name, values: Vec<&String>| {
            values
                .into_iter()
                .flat_map(|value| flag(name, value.clone()))
                .collect::<Vec<_>>()
        };
        [
            vec!["add".to_owned()],
            self.id.flags(),
            named(
                "--destination",
                self.destination
                    .iter()
                    .filter(|name| **name != self.id.name)
                    .collect(),
            ),
            named("--like", self.like.iter().collect()),
            named("--app", self.apps.iter().collect()),
            named("--without", self.without.iter().collect()),
        ]
        .concat()
    }
}
