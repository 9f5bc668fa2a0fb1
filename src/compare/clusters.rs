//! How two clusters differ, beyond their names. The names are the keys of `--format json`.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde::Serialize;

use super::leaves::{self, Leaf};
use super::normalizer::Normalizer;
use super::pairing::{self, Addressed, Order};
use super::{counterpart, moved};
use crate::argo::Build;
use crate::error::Result;
use crate::finding::Place;
use crate::fleet::{AppOfApps, Cluster};
use crate::footprint::{OwnEntry, OwnFile};
use crate::path;
use crate::source_text::SourceText;
use crate::yaml::Document;

/// The lists whose order changes what is deployed.
const ORDERED_LISTS: [&str; 2] = ["valueFiles", "additionalValuesFiles"];

#[derive(Serialize)]
pub struct Difference {
    /// `None` for what concerns the whole cluster.
    pub app: Option<String>,
    /// Empty for an app, or a file, as a whole.
    pub key: String,
    pub left: Option<Value>,
    pub right: Option<Value>,
}

#[derive(Serialize)]
pub struct Value {
    pub path: String,
    pub line: usize,
    pub value: String,
}

/// A file of a cluster's, or its entry in a shared one.
struct Part {
    /// The same for the two parts that are compared.
    slot: String,
    app: Option<String>,
    path: String,
    file: SourceText,
    span: std::ops::Range<usize>,
    /// The keys down to an entry.
    keys: String,
}

/// One value of a part, or the whole of a part that is no YAML.
struct Compared<'p> {
    part: &'p Part,
    app: Option<String>,
    leaf: Option<Leaf>,
}

pub fn between(left: Cluster<'_>, right: Cluster<'_>) -> Result<Vec<Difference>> {
    let (mut ours, mut theirs) = (parts_of(left, right), parts_of(right, right));
    pair_by_app_and_name(&mut ours, &theirs, [left, right]);
    for (path, app) in shared_inputs_that_differ(left, right)? {
        ours.extend(Part::of_file(left, &path, app.clone()));
        theirs.extend(Part::of_file(right, &path, app));
    }
    let (our_apps, their_apps) = (left.effective_apps()?, right.effective_apps()?);
    let only_ours = our_apps
        .iter()
        .filter(|app| !their_apps.contains(&moved(app, left.id(), right.id())))
        .collect_vec();
    let only_theirs = their_apps
        .iter()
        .filter(|app| !our_apps.contains(&moved(app, right.id(), left.id())))
        .collect_vec();
    let whole_app = |app: &str, left, right| Difference {
        app: Some(app.to_owned()),
        key: String::new(),
        left,
        right,
    };
    let mut apps = only_ours
        .iter()
        .map(|app| whole_app(app, Some(place_of_app(left, &ours, app)), None))
        .collect_vec();
    apps.extend(
        only_theirs
            .iter()
            .map(|app| whole_app(app, None, Some(place_of_app(right, &theirs, app)))),
    );

    let one_sided: HashSet<_> = only_ours.into_iter().chain(only_theirs).collect();
    let [our_values, their_values] =
        [(left, &ours, &theirs), (right, &theirs, &ours)].map(|(cluster, parts, others)| {
            let mut values = values_of(cluster, parts, others);
            values.retain(|value| {
                value
                    .item
                    .app
                    .as_ref()
                    .is_none_or(|app| !one_sided.contains(app))
            });
            values
        });
    let values = pairing::differing(our_values, their_values, Order::IsFree)
        .into_iter()
        .map(|pair| {
            let first = pair.as_ref().reduce(|left, _| left);
            let (app, key) = (first.app.clone(), first.key());
            let (left, right) = pair
                .map_any(Compared::shown, Compared::shown)
                .left_and_right();
            Difference {
                app,
                key,
                left,
                right,
            }
        });
    Ok(apps
        .into_iter()
        .chain(values.sorted_by(|one, other| one.app.cmp(&other.app)))
        .collect())
}

impl Part {
    fn of_file(cluster: Cluster<'_>, path: &str, app: Option<String>) -> Option<Self> {
        let bytes = cluster.branch.files.read(path).ok()??;
        let file = SourceText::from(encoding_rs::UTF_8.decode(&bytes).0);
        Some(Self {
            slot: path.to_owned(),
            app,
            path: path.to_owned(),
            span: 0..file.len(),
            file,
            keys: String::new(),
        })
    }
}

/// Each has the path that it would have on `model` as its slot.
fn parts_of(cluster: Cluster<'_>, model: Cluster<'_>) -> Vec<Part> {
    let footprint = cluster.footprint();
    let of_file = |OwnFile { path, app, .. }: &OwnFile| {
        Some(Part {
            slot: counterpart(path, cluster, model),
            ..Part::of_file(cluster, path, app.clone())?
        })
    };
    let of_entry = |OwnEntry { entry, app }: &OwnEntry| {
        let keys = entry.keys.join(".");
        Some(Part {
            slot: format!("{}:{keys}", entry.file),
            span: entry.item.span.clone(),
            keys,
            ..Part::of_file(cluster, &entry.file, app.clone())?
        })
    };
    let files = footprint.managed().filter(|own| !path::is_prose(&own.path));
    let entries = footprint
        .entries
        .iter()
        .filter(|own| !cluster.owns(&own.entry.file));
    files
        .filter_map(of_file)
        .chain(entries.filter_map(of_entry))
        .collect()
}

/// Of files that lie in different places, the only two of one app and one name are a pair.
fn pair_by_app_and_name(ours: &mut [Part], theirs: &[Part], [left, right]: [Cluster<'_>; 2]) {
    let [our_slots, their_slots] = [&*ours, theirs].map(|parts| {
        parts
            .iter()
            .map(|part| part.slot.clone())
            .collect::<HashSet<_>>()
    });
    let unpaired = theirs.iter().filter(|part| !our_slots.contains(&part.slot));
    let mut by_name: HashMap<_, _> = unpaired
        .into_group_map_by(|part| (part.app.clone(), path::file_name(&part.slot).to_owned()));
    for part in ours
        .iter_mut()
        .filter(|part| !their_slots.contains(&part.slot))
    {
        let name = moved(path::file_name(&part.slot), left.id(), right.id());
        if let Some([only]) = by_name.remove(&(part.app.clone(), name)).as_deref() {
            part.slot.clone_from(&only.slot);
        }
    }
}

/// Two clusters on different branches may read different versions of one chart.
fn shared_inputs_that_differ(
    left: Cluster<'_>,
    right: Cluster<'_>,
) -> Result<Vec<(String, Option<String>)>> {
    if left.branch.name == right.branch.name {
        return Ok(Vec::new());
    }
    let mut found = Vec::new();
    for cluster in [left, right] {
        let (loaded, own) = (
            AppOfApps::with_graph(cluster, Build::Nothing)?,
            cluster.own_paths(),
        );
        let differs = |file: &&str| {
            own.iter().all(|own| own != file)
                && !path::is_prose(file)
                && left.branch.files.id(file) != right.branch.files.id(file)
        };
        for deployment in &loaded.graph.deployments {
            found.extend(deployment.files().filter(differs).map(|file| {
                (
                    file.to_owned(),
                    loaded.app_of(deployment).map(str::to_owned),
                )
            }));
        }
    }
    Ok(found
        .into_iter()
        .unique_by(|(file, _)| file.clone())
        .collect())
}

fn values_of<'p>(
    cluster: Cluster<'_>,
    parts: &'p [Part],
    others: &[Part],
) -> Vec<Addressed<Compared<'p>>> {
    let paired: HashSet<_> = others.iter().map(|other| &other.slot).collect();
    let (normalizer, values) = (Normalizer::of(cluster.id()), cluster.values());
    let mut found = Vec::new();
    for part in parts {
        let text = &part.file[part.span.clone()];
        let is_data =
            path::is_data(&part.path) && !cluster.branch.checkout.secret_files.has(&part.path);
        let is_template = part.path.contains("templates/") && text.contains("{{");
        // A manifest that only one cluster has is one difference, and not one for each key.
        let is_manifest = || {
            let document = Document::parse("", text).ok();
            document.is_some_and(|document| {
                document.roots.iter().any(|root| root.get("kind").is_some())
            })
        };
        let stands_alone = !paired.contains(&part.slot) && is_data && is_manifest();
        let Some(leaves) = (is_data && !is_template && !stands_alone)
            .then(|| leaves::opened(text, ""))
            .flatten()
        else {
            let item = Compared {
                part,
                app: part.app.clone(),
                leaf: None,
            };
            found.push(Addressed {
                address: part.slot.clone(),
                value: normalizer.normalized(&text.lines().join("\n")),
                item,
            });
            continue;
        };
        let app_list = values
            .as_ref()
            .filter(|_| cluster.paths.is_values_file(&part.path));
        for leaf in leaves {
            let of_entry = app_list
                .and_then(|values| values.entry_at(leaf.span().start))
                .map(|entry| entry.name.clone());
            // A later file's values win, so there an item's place is a part of its address.
            let is_ordered = ORDERED_LISTS.contains(&leaf.label());
            let index = leaf
                .position
                .numbered
                .rsplit('.')
                .next()
                .filter(|_| is_ordered);
            // `false` and "false" are written alike, and Helm takes the second for true.
            let mark = if leaf.is_string() { "" } else { "!" };
            found.push(Addressed {
                address: format!(
                    "{}:{}{}",
                    part.slot,
                    normalizer.without_name(&leaf.position.address),
                    index.unwrap_or_default()
                ),
                value: normalizer.normalized(&format!("{}{mark}", leaf.value())),
                item: Compared {
                    part,
                    app: of_entry.or_else(|| part.app.clone()),
                    leaf: Some(leaf),
                },
            });
        }
    }
    found
}

fn place_of_app(cluster: Cluster<'_>, parts: &[Part], app: &str) -> Value {
    let of_entry = cluster
        .values()
        .and_then(|values| Some(values.place(&values.entry(app)?.label)));
    let of_part = || {
        parts
            .iter()
            .find(|part| part.app.as_deref() == Some(app))
            .map(|part| Place::within(&part.path, &part.file, part.span.clone()))
    };
    let Place { path, line, .. } = of_entry
        .or_else(of_part)
        .unwrap_or_else(|| Place::file(cluster.paths.main_file()));
    Value {
        path,
        line,
        value: app.to_owned(),
    }
}

impl Compared<'_> {
    fn key(&self) -> String {
        let key = self.leaf.as_ref().map_or("", Leaf::key);
        if self.part.keys.is_empty() {
            return key.to_owned();
        }
        // An entry is parsed by itself, so its index in the file is not known.
        let inside = key.split('.').skip(usize::from(
            self.part.file[self.part.span.clone()]
                .trim_start()
                .starts_with('-'),
        ));
        [self.part.keys.as_str()]
            .into_iter()
            .chain(inside)
            .join(".")
    }

    fn shown(self) -> Value {
        let start = self.part.span.start + self.leaf.as_ref().map_or(0, |leaf| leaf.span().start);
        Value {
            path: self.part.path.clone(),
            line: Place::within(&self.part.path, &self.part.file, start..start).line,
            // No key says whether a line of another kind of file is a secret.
            value: self
                .leaf
                .as_ref()
                .map_or_else(|| "(the file's text)".to_owned(), Leaf::shown_with_type),
        }
    }
}
