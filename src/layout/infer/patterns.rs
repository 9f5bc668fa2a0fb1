//! From the names of the clusters to the patterns of all their own paths.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::envs::EnvNames;
use super::evidence::Evidence;
use super::survey::Survey;
use super::tree::fits_a_pattern;
use crate::error::Result;
use crate::files::Files;
use crate::index::{Names, is_distinctive};
use crate::layout::matching::{is_of_shorter_name, matches};
use crate::layout::pattern::Pattern;
use crate::layout::words::WORDS;
use crate::layout::{is_ordinary_word, is_output};
use crate::yaml::splice;
use crate::{path, text};

#[derive(Default)]
pub struct Patterns {
    /// Whatever one of these matches is a cluster.
    pub clusters: Vec<String>,
    pub files: Vec<String>,
    /// What those would match, and is no cluster.
    pub ignore: Vec<String>,
}

impl Patterns {
    pub fn joined(self, other: Self) -> Self {
        let both = |one: Vec<String>, other| one.into_iter().chain(other).unique().collect_vec();
        let clusters = both(self.clusters, other.clusters);
        let mut files = both(self.files, other.files);
        files.retain(|pattern| !clusters.contains(pattern));
        Self {
            clusters,
            files,
            ignore: both(self.ignore, other.ignore),
        }
    }
}

/// A folder or a file with a cluster's name in the last segment of its path.
struct Mention<'p> {
    place: &'p str,
    name: &'p str,
    pattern: String,
}

pub(super) fn find(survey: &Survey<'_>, envs: &EnvNames) -> Result<Patterns> {
    let Survey {
        paths, evidence, ..
    } = survey;
    let (files, members) = (&survey.branch.index.files, &survey.clusters.members);
    let mut all = survey.clusters.names();
    let names = Names::new(all.iter().copied());
    let of_members: HashSet<&str> = members.iter().map(|member| member.path.as_str()).collect();
    let is_member = |mention: &Mention<'_>| of_members.contains(mention.place);
    let mentions = mentions(paths, &names, envs, evidence, &of_members);
    let own = own_places(&mentions, files, &names, evidence, is_member)?;
    let groups = members.iter().filter_map(|member| member.group.as_deref());
    let no_apps = all.iter().copied().chain(groups).collect();
    let general = with_apps(
        own.iter()
            .map(|mention| &*mention.pattern)
            .dedup()
            .collect(),
        &no_apps,
    );
    let patterns_of = |is_meant: &dyn Fn(&Mention<'_>) -> bool| {
        let meant = own.iter().filter(|mention| is_meant(mention));
        let patterns = meant.map(|mention| &general[&*mention.pattern]).dedup();
        patterns.sorted().dedup().cloned().collect_vec()
    };
    let mut clusters = patterns_of(&is_member);
    let first = members
        .first()
        .and_then(|first| own.iter().find(|mention| mention.place == first.path));
    clusters.sort_by_key(|pattern| first.is_none_or(|first| *pattern != general[&*first.pattern]));
    let further = patterns_of(&|mention| !clusters.contains(&general[&*mention.pattern]));
    all.retain(|name| survey.skeleton.as_deref() != Some(name));
    Ok(Patterns {
        ignore: strangers(&clusters, &further, &all, files)?,
        files: further,
        clusters,
    })
}

/// Those of `mentions` that are their clusters' own. All of one pattern are taken or left together.
fn own_places<'m, 'p>(
    mentions: &'m [Mention<'p>],
    files: &Files,
    names: &Names,
    evidence: &Evidence,
    is_member: impl Fn(&Mention<'_>) -> bool,
) -> Result<Vec<&'m Mention<'p>>> {
    let mut by_pattern: IndexMap<&str, Vec<&Mention<'_>>, foldhash::fast::RandomState> =
        IndexMap::default();
    for mention in mentions {
        by_pattern
            .entry(&mention.pattern)
            .or_default()
            .push(mention);
    }
    // Outer places come first, since what is inside a cluster's folder needs no pattern of its own.
    by_pattern.sort_by_key(|pattern, _| pattern.matches('/').count());
    let (mut own, mut owners) = (Vec::new(), HashMap::<&str, &str>::default());
    for (pattern, mentions) in by_pattern {
        let outer = |mention: &Mention<'_>| {
            path::folders_above(mention.place)
                .filter_map(|folder| owners.get(folder))
                .last()
                .copied()
        };
        let adds_something = mentions
            .iter()
            .any(|mention| outer(mention) != Some(mention.name));
        let host = mentions.iter().find_map(|mention| outer(mention));
        let is_read_by_its_cluster = |mention: &&Mention<'_>| {
            let is_its_folder = path::file_name(mention.place) == mention.name && host.is_none();
            (is_its_folder && evidence.holds_applications(mention.place))
                || (!is_ordinary_word(mention.name)
                    && evidence.is_read_only_by(mention.name, mention.place))
        };
        if mentions.iter().any(|mention| is_member(mention))
            || (adds_something
                && (is_own(files, pattern, &mentions, names, host)?
                    || mentions.iter().all(is_read_by_its_cluster)))
        {
            owners.extend(mentions.iter().map(|mention| (mention.place, mention.name)));
            own.extend(mentions);
        }
    }
    Ok(own)
}

/// A glob for each name that one of the `telling` patterns matches, and that is none of the `clusters`.
fn strangers(
    telling: &[String],
    further: &[String],
    clusters: &BTreeSet<&str>,
    files: &Files,
) -> Result<Vec<String>> {
    let all = telling
        .iter()
        .chain(further)
        .map(|pattern| parsed(pattern))
        .collect_vec();
    let mut globs = BTreeSet::new();
    for pattern in &all[..telling.len()] {
        for place in matches(pattern, files)? {
            let name = place.slot("cluster").unwrap_or_default();
            if !clusters.contains(name)
                && !files.is_placeholder(&place.path)
                && !is_of_shorter_name(&place, &all, |name| clusters.contains(name))
            {
                let glob = pattern.fill(&[
                    ("cluster", &globset::escape(name)),
                    ("app", "*"),
                    ("env", "*"),
                ]);
                globs.insert(glob.to_string());
            }
        }
    }
    Ok(globs.into_iter().collect())
}

fn parsed(pattern: &str) -> Pattern {
    Pattern::parse(pattern, &["env", "cluster", "app"], &[])
        .expect("no path with a brace gives a pattern")
}

/// Each place that has a cluster's name, and manifests or values in it.
fn mentions<'p>(
    paths: &'p [String],
    names: &Names,
    envs: &EnvNames,
    evidence: &Evidence,
    of_members: &HashSet<&str>,
) -> Vec<Mention<'p>> {
    let is_sample =
        |folder: &str| WORDS.samples.has(folder) && !names.contains(folder) && !envs.has(folder);
    // A chart's templates can read any of its files, and those for data often have no extension.
    let is_data_of_a_chart = |file: &str| {
        !path::file_name(file).contains('.')
            && path::folders_above(file).any(|folder| evidence.charts.contains(folder))
    };
    let manifests = paths
        .iter()
        .filter(|file| path::is_manifest(file) || is_data_of_a_chart(file))
        .filter(|file| fits_a_pattern(file));
    let mut seen = HashSet::default();
    let places =
        manifests.flat_map(|file| path::folders_above(file).skip(1).chain([file.as_str()]));
    let places = places.filter(|place| seen.insert(*place)).collect_vec();
    let mention = |place: &'p str| {
        let (folder, last) = (path::folder(place), path::file_name(place));
        let (span, name) = names.find(last).last()?;
        let is_undeployed =
            folder.split('/').any(is_sample) || is_output(place) || evidence.is_of_terraform(place);
        if is_undeployed && !of_members.contains(place) {
            return None;
        }
        let has_env = |segment: &str| {
            envs.has(segment) && (envs.are_folders || text::contains_whole(name, segment))
        };
        let folder = folder
            .split('/')
            .map(|segment| if has_env(segment) { "{env}" } else { segment })
            .join("/");
        let pattern = path::join(
            &folder,
            &splice::plain(last, &[(span, "{cluster}".to_owned())]),
        );
        Some(Mention {
            place,
            name,
            pattern,
        })
    };
    places.into_par_iter().filter_map(mention).collect()
}

/// Whether the places of `pattern` are the clusters' own, and do not merely have their names. A
/// name that is an ordinary word counts only where little else stands in its place, or where it
/// stands beside other clusters'. `host` is the cluster in whose folder they are.
fn is_own(
    files: &Files,
    pattern: &str,
    mentions: &[&Mention<'_>],
    names: &Names,
    host: Option<&str>,
) -> Result<bool> {
    let is_in_a_cluster = host.is_some();
    let named: HashSet<_> = mentions.iter().map(|mention| mention.name).collect();
    // In what all clusters build, or in another's folder, one file may be named after anything.
    let is_of_others = is_in_a_cluster
        || path::folder(pattern)
            .split('/')
            .any(|folder| WORDS.shared.has(folder));
    if named.iter().any(|name| is_distinctive(name)) && !(is_of_others && named.len() == 1) {
        return Ok(true);
    }
    let all = matches(&parsed(pattern), files)?;
    let others = all
        .iter()
        .filter_map(|place| place.slot("cluster"))
        .filter(|name| !names.contains(name) && !WORDS.shared.has(name))
        .unique()
        .count();
    let last = path::file_name(pattern);
    let is_whole = last == "{cluster}"
        || last.contains("values")
        || path::without_yaml(last) == Some("{cluster}");
    let folder = path::file_name(path::folder(pattern));
    let is_for_clusters = last.contains("values")
        || [&WORDS.clusters, &WORDS.envs, &WORDS.variants]
            .iter()
            .any(|list| list.has(folder));
    Ok(match named.len() {
        1 => is_whole && is_for_clusters && (others == 0 || !is_in_a_cluster),
        several if last == "{cluster}" && several == names.count() && !is_of_others => true,
        several => (several >= others) || is_for_clusters,
    })
}

/// For each of `patterns`, itself, or the one with `{app}` that stands for it and for others.
fn with_apps<'p>(patterns: Vec<&'p str>, no_apps: &HashSet<&str>) -> HashMap<&'p str, String> {
    let holed = |pattern: &str| {
        let segments = pattern.split('/').collect_vec();
        let may_be_app = |index: &usize| {
            let segment = segments[*index];
            let is_word = [&WORDS.clusters, &WORDS.envs, &WORDS.variants, &WORDS.stages]
                .iter()
                .any(|list| list.has(segment));
            let is_group = segments[..*index].iter().any(|above| {
                WORDS.variants.has(above) || WORDS.clusters.has(above) || WORDS.envs.has(above)
            });
            !segment.contains('{') && !is_word && !is_group && !no_apps.contains(segment)
        };
        let with_hole = |index: usize| {
            [&segments[..index], &["{app}"], &segments[index + 1..]]
                .concat()
                .join("/")
        };
        // Of `apps/web/overlays`, `web` is the app, although `apps` may vary too.
        (0..segments.len())
            .rfind(may_be_app)
            .filter(|index| *index > 0 || !WORDS.apps.has(segments[0]))
            .map(with_hole)
    };
    let counts = patterns
        .iter()
        .filter_map(|pattern| holed(pattern))
        .counts();
    let general = |pattern: &str| {
        let is_below_apps = |holed: &str| {
            holed.split_once("/{app}").is_some_and(|(above, below)| {
                WORDS.apps.has(path::file_name(above))
                    && !below.split('/').any(|name| WORDS.clusters.has(name))
            })
        };
        holed(pattern)
            .filter(|holed| counts[holed] > 1 || is_below_apps(holed))
            .unwrap_or_else(|| pattern.to_owned())
    };
    patterns
        .iter()
        .map(|pattern| (*pattern, general(pattern)))
        .collect()
}
