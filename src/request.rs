//! What the user asks for. Flags, the wizard and batch files all pass through here.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::{Error, Result};
use crate::names::{self, ClusterName};
use crate::settings::{ClusterId, Convention, Kind};
use crate::text;

/// The answers of `add`, as given.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Answers {
    /// The env, such as prd, stg, dev, int or admin
    #[arg(long, value_name = "ENV")]
    pub env: Option<String>,
    /// The cluster's name: a DNS name of at most 63 characters
    #[arg(long, value_name = "NAME")]
    pub cluster: Option<String>,
    /// Platform tools, or app workloads [default: infra]
    #[arg(long, ignore_case = true)]
    pub kind: Option<Kind>,
    /// The name that Argo CD knows the cluster by, where it differs
    #[arg(long, value_name = "NAME")]
    pub destination: Option<String>,
    /// Add an app: from the catalog, a chart folder or another cluster
    #[arg(long, value_name = "APP", value_delimiter = ',')]
    pub app: Vec<String>,
    /// Leave out one of the default apps, or of the sibling's
    #[arg(long, value_name = "APP", value_delimiter = ',')]
    pub without: Vec<String>,
    /// Copy this cluster, as NAME or ENV/NAME [default on a team's own chart: the closest one]
    #[arg(long, value_name = "CLUSTER")]
    pub like: Option<String>,
    /// Set a template's variable, or answer an app's question as APP.KEY=VALUE
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Change text copied from the sibling, in all its places; OLD=OLD keeps it
    #[arg(long, value_name = "OLD=NEW")]
    pub replace: Vec<String>,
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

/// `--set` and `--replace`.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub set: BTreeMap<String, String>,
    pub replace: BTreeMap<String, String>,
}

impl Answers {
    /// The flags that `validate` cannot do without.
    pub fn missing(&self) -> Vec<String> {
        let needed = [(&self.env, "--env ENV"), (&self.cluster, "--cluster NAME")];
        needed.into_iter().filter(|(given, _)| given.is_none()).map(|(_, flag)| flag.to_owned()).collect()
    }

    /// What is wrong with the answers given so far.
    pub fn faults(&self, convention: &Convention) -> Vec<Error> {
        let env = self
            .env
            .as_deref()
            .map(|env| convention.require_kind(&*convention.env(env)?, self.kind.unwrap_or_default()));
        let cluster = self.cluster.as_deref().map(|name| ClusterName::parse(name).map(drop));
        let words = [
            ("--destination", self.destination.as_slice()),
            ("--like", self.like.as_slice()),
            ("--app", &self.app),
            ("--without", &self.without),
        ];
        let words =
            words.into_iter().flat_map(|(flag, given)| given.iter().map(move |value| word(flag, value)));
        let both = self.app.iter().filter(|app| self.without.contains(app)).map(|app| {
            Err(Error::usage("usage", format!("{app} is given to both --app and --without"))
                .hint("keep one of the two"))
        });
        let inputs = Inputs::parse(&self.set, &self.replace).map(drop);
        env.into_iter()
            .chain(cluster)
            .chain(words)
            .chain(both)
            .chain([inputs])
            .filter_map(Result::err)
            .collect()
    }

    pub fn validate(&self, convention: &Convention) -> Result<Request> {
        if let Some(fault) = self.faults(convention).into_iter().next() {
            return Err(fault);
        }
        let (Some(env), Some(cluster)) = (&self.env, &self.cluster) else {
            return Err(missing_flags(&self.missing()));
        };
        Ok(Request {
            id: ClusterId {
                env: convention.env(env)?,
                name: ClusterName::parse(cluster)?.to_string(),
                kind: self.kind.unwrap_or_default(),
            },
            destination: self.destination.clone(),
            apps: self.app.iter().cloned().collect(),
            without: self.without.iter().cloned().collect(),
            like: self.like.clone(),
            inputs: Inputs::parse(&self.set, &self.replace)?,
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

/// A flag and its value, joined where the value would be taken for a flag.
fn flag(name: &str, value: String) -> Vec<String> {
    if value.starts_with('-') { vec![format!("{name}={value}")] } else { vec![name.to_owned(), value] }
}

impl Inputs {
    pub fn parse(set: &[String], replace: &[String]) -> Result<Self> {
        Ok(Self { set: pairs("--set", "KEY=VALUE", set)?, replace: pairs("--replace", "OLD=NEW", replace)? })
    }

    /// Ends a sentence on something that exists, to say which flags have therefore done nothing.
    pub fn left_idle(&self, has_like: bool) -> String {
        let flags =
            [("--like", has_like), ("--set", !self.set.is_empty()), ("--replace", !self.replace.is_empty())];
        match text::list(flags.into_iter().filter(|(_, is_given)| *is_given).map(|(flag, _)| flag)).as_str() {
            "" => String::new(),
            given => format!(", so {given} changed no file"),
        }
    }

    pub fn flags(&self) -> Vec<String> {
        let written = |name, pairs: &BTreeMap<String, String>| {
            pairs.iter().flat_map(|(key, value)| flag(name, format!("{key}={value}"))).collect::<Vec<_>>()
        };
        [written("--set", &self.set), written("--replace", &self.replace)].concat()
    }
}

fn pairs(flag: &str, form: &str, given: &[String]) -> Result<BTreeMap<String, String>> {
    let mut pairs = BTreeMap::new();
    for pair in given {
        names::one_line(flag, pair)?;
        let Some((key, value)) = pair.split_once('=').filter(|(key, _)| !key.trim().is_empty()) else {
            return Err(Error::usage("invalid-value", format!("`{pair}` is not {form}"))
                .hint(format!("write {flag} {form}")));
        };
        if pairs.insert(key.to_owned(), value.to_owned()).is_some_and(|earlier| earlier != value) {
            return Err(
                Error::usage("invalid-value", format!("{flag} gives `{key}` two values")).hint("keep one")
            );
        }
    }
    Ok(pairs)
}

impl Request {
    /// The command's words, in one fixed order, so that the same answers always read the same.
    pub fn words(&self) -> Vec<String> {
        let named = |name, values: Vec<&String>| {
            values.into_iter().flat_map(|value| flag(name, value.clone())).collect::<Vec<_>>()
        };
        [
            vec!["add".to_owned()],
            self.id.flags(),
            named("--destination", self.destination.iter().filter(|name| **name != self.id.name).collect()),
            named("--like", self.like.iter().collect()),
            named("--app", self.apps.iter().collect()),
            named("--without", self.without.iter().collect()),
            self.inputs.flags(),
        ]
        .concat()
    }
}
