//! Finds the app list of a fleet whose root Applications are not in the repository: a chart that makes
//! Applications, a values file of each cluster's for it, and the key in those that switches them.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::envs::EnvNames;
use super::survey::Survey;
use crate::app_list::Form;
use crate::app_list::toggle::{self, Toggle};
use crate::index::{Index, Names};
use crate::layout::matching::matches;
use crate::layout::pattern::Pattern;
use crate::yaml::Node;
use crate::{names, path};

pub struct FoundAppList {
    pub chart: String,
    /// The pattern of the values files.
    pub values: String,
    pub key: String,
    pub form: Form,
    /// The one that the chart puts its Applications in.
    pub namespace: Option<String>,
    /// The files that match that pattern, and are no cluster's.
    pub ignore: Vec<String>,
}

/// The values files that one pattern gives, each with its cluster's name.
struct ValuesFiles {
    pattern: String,
    of_clusters: Vec<(String, Node)>,
    /// The paths of those that are no cluster's.
    of_others: Vec<String>,
}

struct Finder<'a> {
    index: &'a Index,
    paths: &'a [String],
    names: BTreeSet<&'a str>,
    envs: &'a EnvNames,
}

/// Where several charts qualify, the one that makes the most Applications is the parent.
pub(super) fn find(survey: &Survey<'_>, envs: &EnvNames) -> Option<FoundAppList> {
    let (index, evidence) = (&survey.branch.index, &survey.evidence);
    let mut finder = Finder {
        index,
        paths: &survey.paths,
        names: survey.clusters.names(),
        envs,
    };
    finder
        .names
        .retain(|name| survey.skeleton.as_deref() != Some(name));
    // Such a name could not stand in a parent's.
    if !finder.names.iter().all(|name| names::is_subdomain(name)) {
        return None;
    }
    let with_toggles = evidence
        .charts
        .iter()
        .sorted()
        .map(|chart| (chart, toggle::toggles_of(index, chart)));
    let unread = with_toggles
        .filter(|(chart, toggles)| !toggles.is_empty() && !evidence.is_named_as_source(chart));
    let found = unread.flat_map(|(chart, toggles)| {
        let counts = toggles
            .into_iter()
            .counts()
            .into_iter()
            .sorted_by(|one, other| one.0.key().cmp(other.0.key()));
        counts
            .filter_map(|(toggle, count)| finder.app_list(chart, &toggle, count))
            .collect_vec()
    });
    found.max_by_key(|(size, _)| *size).map(|(_, found)| found)
}

impl Finder<'_> {
    /// The app list at the key of `toggle`, with how many Applications it switches. `count` is how many
    /// templates have that toggle.
    fn app_list(
        &self,
        chart: &str,
        toggle: &Toggle,
        count: usize,
    ) -> Option<(usize, FoundAppList)> {
        let key = toggle.key();
        let patterns = self.patterns_of_files_with(key, chart).into_iter();
        let files = patterns
            .filter_map(|pattern| self.values_files(pattern))
            .find(|files| {
                files
                    .of_clusters
                    .iter()
                    .any(|(_, root)| root.at(key).is_some())
            })?;
        let lists = files
            .of_clusters
            .iter()
            .filter_map(|(_, root)| root.at(key))
            .filter(|list| !list.is_empty());
        let form = lists
            .clone()
            .map(toggle::form_of)
            .all_equal_value()
            .ok()??;
        let longest = lists.map(|list| form.items(list).len()).max()?;
        let size = match toggle {
            Toggle::Each(_) => longest,
            // A lone condition is some setting of one Application's, and no list of apps.
            Toggle::One(_) => Some(count).filter(|count| *count > 1)?,
        };
        let found = FoundAppList {
            chart: chart.to_owned(),
            namespace: toggle::namespace_of(self.index, chart, &files.of_clusters.first()?.1),
            ignore: files.of_others,
            values: files.pattern,
            key: key.to_owned(),
            form,
        };
        Some((size, found))
    }

    /// The patterns of the clusters' files that have `key`. Those beside the chart's own values come first.
    fn patterns_of_files_with(&self, key: &str, chart: &str) -> Vec<String> {
        let (names, top) = (
            Names::new(self.names.iter().copied()),
            key.split('.').next().unwrap_or(key),
        );
        let has_key = |file: &&String| {
            let document = self.index.document_with(file, &[top]);
            document.is_some_and(|document| {
                document
                    .root()
                    .is_some_and(|root| root.at(key).is_some() && root.get("kind").is_none())
            })
        };
        let pattern = |file: &String| {
            let (span, _) = names.find(file).last()?;
            let segments = file[..span.start].split('/').map(|name| {
                if self.envs.are_folders && self.envs.has(name) {
                    "{env}"
                } else {
                    name
                }
            });
            Some(format!(
                "{}{{cluster}}{}",
                segments.format("/"),
                &file[span.end..]
            ))
        };
        let named = self
            .paths
            .iter()
            .filter(|file| path::without_yaml(file).is_some() && names.find(file).next().is_some());
        let patterns = named.filter(has_key).filter_map(pattern).unique();
        patterns
            .sorted_by_key(|pattern| (path::folder(pattern) != chart, pattern.len()))
            .collect()
    }

    /// It is `None` unless every cluster has one.
    fn values_files(&self, pattern: String) -> Option<ValuesFiles> {
        let parsed = Pattern::parse(&pattern, &["env", "cluster"], &["cluster"]).ok()?;
        let (mut of_clusters, mut of_others) = (Vec::new(), Vec::new());
        for found in matches(&parsed, &self.index.files).ok()? {
            let name = found.slot("cluster")?.to_owned();
            if self.names.contains(&*name) {
                let root = self
                    .index
                    .document(&found.path)
                    .and_then(|document| document.root().cloned());
                of_clusters.push((
                    name,
                    root.unwrap_or_else(|| Node::from_json(&serde_json::Value::Null)),
                ));
            } else {
                of_others.push(found.path);
            }
        }
        let covered: BTreeSet<_> = of_clusters.iter().map(|(name, _)| &**name).collect();
        (covered == self.names).then_some(ValuesFiles {
            pattern,
            of_clusters,
            of_others,
        })
    }
}
