//! What the user asks for. Flags, the wizard and batch files all pass through here.

pub mod batch;

use std::collections::{BTreeMap, BTreeSet};

use crate::error::{Error, Result};
use crate::layout::{ClusterId, Kind, Layout};
use crate::names::{self, ClusterName};
use crate::repo_url::RepoUrl;
use crate::{secret, text};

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

/// `--set`, `--replace` and `--value`.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub set: BTreeMap<String, String>,
    pub replace: BTreeMap<String, String>,
    /// By `FILE:KEY`.
    pub value: BTreeMap<String, String>,
}

impl Answers {
    /// The flags that `validate` cannot do without.
    pub fn missing(&self) -> Vec<String> {
        let needed = [(&self.env, "--env ENV"), (&self.cluster, "--cluster NAME")];
        needed.into_iter().filter(|(given, _)| given.is_none()).map(|(_, flag)| flag.to_owned()).collect()
    }

    /// What is wrong with the answers given so far.
    pub fn faults(&self, layout: &Layout) -> Vec<Error> {
        let env = self
            .env
            .as_deref()
            .map(|env| layout.envs.require_kind(&*layout.envs.get(env)?, self.kind.unwrap_or_default()));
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
        let inputs = Inputs::parse(&self.set, &self.replace, &self.value).map(drop);
        env.into_iter()
            .chain(cluster)
            .chain(words)
            .chain(both)
            .chain([inputs])
            .filter_map(Result::err)
            .collect()
    }

    pub fn validate(&self, layout: &Layout) -> Result<Request> {
        if let Some(fault) = self.faults(layout).into_iter().next() {
            return Err(fault);
        }
        let (Some(env), Some(cluster)) = (&self.env, &self.cluster) else {
            return Err(missing_flags(&self.missing()));
        };
        Ok(Request {
            id: ClusterId {
                env: layout.envs.get(env)?,
                name: ClusterName::parse(cluster)?.to_string(),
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

/// A flag and its value, joined where the value would be taken for a flag.
fn flag(name: &str, value: String) -> Vec<String> {
    if value.starts_with('-') { vec![format!("{name}={value}")] } else { vec![name.to_owned(), value] }
}

impl Inputs {
    pub fn parse(set: &[String], replace: &[String], value: &[String]) -> Result<Self> {
        let at_first_sign = |pair: &str| pair.find('=');
        let after_place = |pair: &str| pair.find('=').filter(|sign| pair[..*sign].contains(':'));
        Ok(Self {
            set: pairs("--set", "KEY=VALUE", set, at_first_sign)?,
            replace: pairs("--replace", "OLD=NEW", replace, at_first_sign)?,
            value: pairs("--value", "FILE:KEY=NEW", value, after_place)?,
        })
    }

    /// Each `--replace` as it applies to `text`: its key, OLD and NEW.
    /// In `YQ===NEW`, OLD takes as many `=` as end that word in the text.
    pub fn replacements(&self, text: &str) -> impl Iterator<Item = (&str, String, &str)> {
        self.replace.iter().map(move |(key, new)| {
            let signs = new.len() - new.trim_start_matches('=').len();
            let padded = |count: usize| format!("{key}{}", &new[..count]);
            let ends_a_word = |count: &usize| {
                text::find_whole(text, &padded(*count))
                    .any(|span| !text[span.end..].starts_with(|c: char| c.is_alphanumeric() || c == '='))
            };
            let taken = (1..=signs).find(ends_a_word).unwrap_or(0);
            (key.as_str(), padded(taken), &new[taken..])
        })
    }

    /// Whether `--replace` changes or keeps `token`.
    pub fn replaces(&self, token: &str) -> bool {
        self.replacements(token).any(|(_, old, _)| old == token)
    }

    /// Each key of `file` that `--value` sets, with its new value.
    pub fn values_in<'a>(&'a self, file: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.value.iter().filter_map(move |(place, new)| {
            Some((place.strip_prefix(file)?.strip_prefix(':')?, new.as_str()))
        })
    }

    /// Every text that the user has typed as a value.
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        self.set.values().chain(self.replace.keys()).chain(self.replace.values()).chain(self.value.values())
    }

    /// Ends a sentence on something that exists, to say which flags have therefore done nothing.
    pub fn left_idle(&self, has_like: bool) -> String {
        let flags = [
            ("--like", has_like),
            ("--set", !self.set.is_empty()),
            ("--replace", !self.replace.is_empty()),
            ("--value", !self.value.is_empty()),
        ];
        match text::list(flags.into_iter().filter(|(_, is_given)| *is_given).map(|(flag, _)| flag)).as_str() {
            "" => String::new(),
            given => format!(", so {given} changed no file"),
        }
    }

    /// The flags, with each text that `is_secret` accepts hidden.
    pub fn flags(&self, is_secret: &impl Fn(&str, &str) -> bool) -> Vec<String> {
        let shown = |key: &str, text: &str| {
            if is_secret(key, text) { text::HIDDEN.to_owned() } else { text.to_owned() }
        };
        let set = self.set.iter().map(|(key, value)| ("--set", format!("{key}={}", shown(key, value))));
        let replace = self
            .replace
            .iter()
            .map(|(old, new)| ("--replace", format!("{}={}", shown("", old), shown("", new))));
        let value =
            self.value.iter().map(|(place, new)| ("--value", format!("{place}={}", shown(place, new))));
        set.chain(replace).chain(value).flat_map(|(name, pair)| flag(name, pair)).collect()
    }
}

fn pairs(
    flag: &str,
    form: &str,
    given: &[String],
    find_sign: impl Fn(&str) -> Option<usize>,
) -> Result<BTreeMap<String, String>> {
    let mut pairs = BTreeMap::new();
    for pair in given {
        names::one_line(flag, pair)?;
        let halves = find_sign(pair).map(|sign| (&pair[..sign], &pair[sign + 1..]));
        let Some((key, value)) = halves.filter(|(key, _)| !key.trim().is_empty()) else {
            return Err(Error::usage("invalid-value", format!("`{}` is not {form}", secret::hide(pair)))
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

/// A command, as the words after `incubate`, in one fixed order, so that the same answers always read the same.
#[derive(Clone)]
pub struct Invocation {
    words: Vec<String>,
    inputs: Inputs,
    repo_url: Option<RepoUrl>,
}

impl Invocation {
    pub fn new(words: Vec<String>, inputs: &Inputs, repo_url: Option<&RepoUrl>) -> Self {
        Self { words, inputs: inputs.clone(), repo_url: repo_url.cloned() }
    }

    fn written(&self, is_secret: impl Fn(&str, &str) -> bool) -> String {
        let url = self.repo_url.iter().flat_map(|url| ["--repo-url".to_owned(), url.to_string()]);
        text::shell(self.words.iter().cloned().chain(self.inputs.flags(&is_secret)).chain(url))
    }

    /// With its secrets. It is for comparing, and never shown.
    pub fn whole(&self) -> String {
        self.written(|_, _| false)
    }

    /// Without its secrets: those that a plan found among the answers, and those that their key gives away.
    pub fn shown(&self, found: &BTreeSet<String>) -> String {
        self.written(|key, text| {
            found.contains(text) || secret::is_secret(key, text) || !secret::find(text).is_empty()
        })
    }

    /// Whether a commit that records `recorded` was made with these answers. A hidden one matches any.
    pub fn is(&self, recorded: &str) -> bool {
        let whole = self.whole();
        if recorded == whole || !recorded.contains(text::HIDDEN) {
            return recorded == whole;
        }
        let [theirs, ours] = [recorded, &whole].map(|line| shlex::split(line).unwrap_or_default());
        let fits = |(word, own): (&String, &String)| match word.split_once(text::HIDDEN) {
            Some((start, _)) => {
                own.starts_with(start) && own.ends_with(word.rsplit(text::HIDDEN).next().unwrap_or_default())
            }
            None => own == word,
        };
        theirs.len() == ours.len() && theirs.iter().zip(&ours).all(fits)
    }
}

impl Request {
    pub fn invocation(&self, repo_url: Option<&RepoUrl>) -> Invocation {
        Invocation::new(self.words(), &self.inputs, repo_url)
    }

    /// Whether it gives nothing but the cluster.
    pub fn is_bare(&self) -> bool {
        self.words().len() == self.id.flags().len() + 1 && self.inputs.texts().next().is_none()
    }

    fn words(&self) -> Vec<String> {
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
        ]
        .concat()
    }
}
