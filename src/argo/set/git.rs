//! The git generator, over directories and over files.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::expander::Expander;
use super::halt::Halt;
use super::parameters::{Parameters, flattened, normalized};
use crate::argo::glob::{self, Dialect, Glob};
use crate::argo::{Fault, Input, Unknown};
use crate::error::Result;
use crate::files::{self, Files};
use crate::path;
use crate::yaml::{Document, Node, Unreadable, go_yaml};

pub(super) fn generate(
    expander: &mut Expander<'_>,
    options: &Node,
) -> Result<Vec<Parameters>, Halt> {
    let [url, revision] =
        ["repoURL", "revision"].map(|key| options.text_at(key).unwrap_or_default());
    let certainty = expander
        .identity
        .locate(url, revision)
        .map_err(Halt::Unknown)?;
    expander.expansion.certainty = expander.expansion.certainty.min(certainty);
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
            for file in selected(expander, patterns, files_matching)? {
                for content in contents(expander, &file)? {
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
            let folders = selected(expander, patterns, folders_matching)?;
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
    patterns: &[Node],
    matching: fn(&Files, &str) -> Result<Vec<String>>,
) -> Result<BTreeSet<String>> {
    let (mut included, mut excluded) = (BTreeSet::new(), BTreeSet::new());
    for item in patterns {
        let pattern = item.text_at("path").unwrap_or_default();
        let matches = matching(&expander.checkout.files, pattern)?;
        if item.is_true_at("exclude") {
            excluded.extend(matches);
        } else {
            expander
                .expansion
                .inputs
                .push(Input::Listing(glob::root(pattern).to_owned()));
            included.extend(matches);
        }
    }
    Ok(&included - &excluded)
}

fn folders_matching(files: &Files, pattern: &str) -> Result<Vec<String>> {
    let glob = Glob::new(pattern, Dialect::GoPath);
    let is_hidden = |folder: &str| folder.split('/').any(|name| name.starts_with('.'));
    let enter = |folder: &str| {
        !is_hidden(folder) && folder.matches('/').count() <= pattern.matches('/').count()
    };
    let mut folders = files::folders(files, glob::root(pattern), &enter)?;
    folders.retain(|folder| glob.matches(folder));
    Ok(folders)
}

fn files_matching(files: &Files, pattern: &str) -> Result<Vec<String>> {
    let pattern = path::resolve("", pattern).unwrap_or_default();
    if files.has_file(&pattern) {
        return Ok(vec![pattern]);
    }
    if !glob::is_glob(&pattern) {
        return files.below(&pattern);
    }
    let glob = Glob::new(&pattern, Dialect::Pathspec);
    let mut found = files.below(glob::root(&pattern))?;
    found.retain(|file| glob.matches(file));
    Ok(found)
}

/// A file holds one map of parameters, or a list of them.
fn contents(expander: &mut Expander<'_>, file: &str) -> Result<Vec<Parameters>, Halt> {
    expander.expansion.inputs.push(Input::File(file.to_owned()));
    let not_at_hand = || Halt::Unknown(Unknown::NotAtHand(file.to_owned()));
    let text = expander
        .checkout
        .index
        .try_text(file)
        .map_err(|_| not_at_hand())?;
    let document = Document::parse(file, &*text).map_err(|unreadable| {
        if go_yaml::confirms(&unreadable, &text) {
            Halt::from(Fault::Unparsable(unreadable))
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
        _ => Err(Halt::from(Fault::Unparsable(Unreadable {
            place: Box::new(document.place(map)),
            cause: "a generator's file has to hold a map, or a list of maps".to_owned(),
            past_limit: false,
        }))),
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
