//! The git generator, over directories and over files.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::expander::Expander;
use super::halt::Halt;
use super::parameters::{Parameters, flattened, normalized};
use crate::argo::glob::{self, Dialect, Glob};
use crate::argo::trees::Tree;
use crate::argo::{Checkout, Fault, Input, Unknown};
use crate::error::Result;
use crate::yaml::{Document, Node, Unreadable, go_yaml};
use crate::{files, path};

pub(super) fn generate(
    expander: &mut Expander<'_>,
    options: &Node,
) -> Result<Vec<Parameters>, Halt> {
    let [url, revision] =
        ["repoURL", "revision"].map(|key| options.text_at(key).unwrap_or_default());
    let tree = &expander
        .trees
        .find(url, revision, None)
        .map_err(Halt::Unknown)?;
    expander.expansion.certainty = expander.expansion.certainty.min(tree.certainty());
    expander.expansion.is_source_assumed |= tree.is_stand_in();
    let prefix = options
        .text_at("pathParamPrefix")
        .filter(|prefix| !prefix.is_empty());
    let mut all = Vec::new();
    match (options.items_at("directories"), options.items_at("files")) {
        ([], []) => {
            return Err(Halt::at(
                options,
                "a git generator takes directories or files",
            ));
        }
        ([], patterns) => {
            let is_absolute = |item: &&Node| {
                item.text_at("path")
                    .is_some_and(|path| path.starts_with('/'))
            };
            if let Some(item) = patterns.iter().find(is_absolute) {
                return Err(Halt::at(
                    item,
                    "the path of a generator's file cannot start with `/`",
                ));
            }
            for file in selected(expander, tree, patterns, files_matching)? {
                if tree.is_here() {
                    expander.expansion.inputs.push(Input::File(file.clone()));
                }
                for content in contents(tree, &file)? {
                    let mut parameters = if expander.is_go_template {
                        content
                    } else {
                        flattened(&content)
                    };
                    parameters.extend(path_parameters(
                        expander,
                        path::folder(&file),
                        Some(path::file_name(&file)),
                        prefix,
                    ));
                    all.push(parameters);
                }
            }
        }
        (patterns, _) => {
            let folders = selected(expander, tree, patterns, folders_matching)?;
            all.extend(
                folders
                    .iter()
                    .map(|folder| path_parameters(expander, folder, None, prefix)),
            );
        }
    }
    Ok(all)
}

/// What any of `patterns` includes, and none excludes.
fn selected(
    expander: &mut Expander<'_>,
    tree: &Tree<'_>,
    patterns: &[Node],
    matching: fn(&Checkout, &str) -> Result<Vec<String>>,
) -> Result<BTreeSet<String>> {
    let (mut included, mut excluded) = (BTreeSet::new(), BTreeSet::new());
    for item in patterns {
        let pattern = item.text_at("path").unwrap_or_default();
        let matches = matching(tree, pattern)?;
        if item.is_true_at("exclude") {
            excluded.extend(matches);
        } else {
            let listing = Input::Listing(glob::root(pattern).to_owned());
            expander
                .expansion
                .inputs
                .extend(tree.is_here().then_some(listing));
            included.extend(matches);
        }
    }
    Ok(&included - &excluded)
}

fn folders_matching(checkout: &Checkout, pattern: &str) -> Result<Vec<String>> {
    let glob = Glob::new(pattern, Dialect::GoPath);
    let is_hidden = |folder: &str| folder.split('/').any(|name| name.starts_with('.'));
    let enter = |folder: &str| {
        !is_hidden(folder) && folder.matches('/').count() <= pattern.matches('/').count()
    };
    let mut folders = files::folders(&checkout.files, glob::root(pattern), &enter)?;
    folders.retain(|folder| glob.matches(folder));
    Ok(folders)
}

fn files_matching(checkout: &Checkout, pattern: &str) -> Result<Vec<String>> {
    let (files, pattern) = (
        &checkout.files,
        path::resolve("", pattern).unwrap_or_default(),
    );
    if files.has_file(&pattern) {
        return Ok(vec![pattern]);
    }
    let candidates = files.below(glob::root(&format!("{pattern}/")))?;
    let matching = |dialect| {
        let glob = Glob::new(&pattern, dialect);
        // To `git ls-files`, a folder stands for all that is below it.
        let is_folder = dialect == Dialect::Pathspec && !glob::is_glob(&pattern);
        let is_match =
            |file: &&String| glob.matches(file) || (is_folder && path::is_under(file, &pattern));
        candidates
            .iter()
            .filter(is_match)
            .cloned()
            .collect::<Vec<_>>()
    };
    let (old, new) = (matching(Dialect::Pathspec), matching(Dialect::Doublestar));
    let is_new = old != new && checkout.configuration().has_new_globbing();
    Ok(if is_new { new } else { old })
}

/// A file holds one map of parameters, or a list of them.
fn contents(tree: &Tree<'_>, file: &str) -> Result<Vec<Parameters>, Halt> {
    let not_at_hand = || Halt::Unknown(Unknown::NotAtHand(file.to_owned()));
    let unparsable = |unreadable| match tree {
        Tree::Here(..) | Tree::Promoted(_) => Halt::from(Fault::Unparsable(unreadable)),
        Tree::Other(other) => Halt::Unknown(Unknown::FaultElsewhere(other.name.clone())),
    };
    let text = tree.index.try_text(file).map_err(|_| not_at_hand())?;
    let document = Document::parse(file, &*text).map_err(|unreadable| {
        if go_yaml::confirms(&unreadable, &text) {
            unparsable(unreadable)
        } else {
            not_at_hand()
        }
    })?;
    let Some(root) = document.root() else {
        return Ok(vec![Parameters::new()]);
    };
    let maps = if root.is_list() {
        root.items()
    } else {
        std::slice::from_ref(root)
    };
    let parameters = |map: &Node| match map.to_json() {
        Json::Object(parameters) => Ok(parameters),
        Json::Null => Ok(Parameters::new()),
        _ => Err(unparsable(Unreadable {
            place: Box::new(document.place(map)),
            cause: "a generator's file has to hold a map, or a list of maps".to_owned(),
            past_limit: false,
        })),
    };
    maps.iter().map(parameters).collect()
}

fn path_parameters(
    expander: &Expander<'_>,
    folder: &str,
    file_name: Option<&str>,
    prefix: Option<&str>,
) -> Parameters {
    let folder = if folder.is_empty() { "." } else { folder };
    let names = [
        ("basename", Some(path::file_name(folder))),
        ("filename", file_name),
    ];
    let mut fields = Parameters::new();
    for (key, name) in names
        .into_iter()
        .filter_map(|(key, name)| Some((key, name?)))
    {
        fields.insert(key.to_owned(), json!(name));
        fields.insert(format!("{key}Normalized"), json!(normalized(name)));
    }
    if expander.is_go_template {
        fields.insert("path".to_owned(), json!(folder));
        fields.insert("segments".to_owned(), folder.split('/').collect());
        return Parameters::from_iter([match prefix {
            Some(prefix) => (prefix.to_owned(), json!({"path": fields})),
            None => ("path".to_owned(), json!(fields)),
        }]);
    }
    let key = prefix.map_or_else(|| "path".to_owned(), |prefix| format!("{prefix}.path"));
    let segments = folder
        .split('/')
        .enumerate()
        .map(|(index, segment)| (format!("{key}[{index}]"), json!(segment)));
    let fields = fields
        .into_iter()
        .map(|(field, value)| (format!("{key}.{field}"), value));
    fields
        .chain(segments)
        .chain([(key.clone(), json!(folder))])
        .collect()
}
