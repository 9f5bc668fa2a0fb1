//! Makes room in the settings for a cluster below a new folder, such as that of a new account.

use crate::error::Result;
use crate::yaml::edit::{self, After, Member};
use crate::yaml::{Document, splice};
use crate::{path, text};

/// `config` with a twin for each pattern that has the folder `old`, and for an env of that name.
pub fn with_folder_like(config: &Document, old: &str, new: &str) -> Result<Document> {
    let Some(root) = config.root() else {
        return Ok(config.clone());
    };
    let mut originals = Vec::new();
    for list in ["paths.clusters", "paths.files"]
        .iter()
        .filter_map(|key| root.at(key))
    {
        let patterns: Vec<_> = list
            .items()
            .iter()
            .map(|item| item.text().unwrap_or_default())
            .collect();
        for (index, pattern) in patterns.iter().enumerate() {
            let Some((above, _)) = pattern.split_once("{cluster}") else {
                continue;
            };
            let moved = path::with_folder(above, old, new) + &pattern[above.len()..];
            originals.extend((!patterns.contains(&&*moved)).then_some((list, index)));
        }
    }
    let envs = root
        .get("envs")
        .filter(|envs| envs.get(new).is_none() && config.text.contains("{env}"));
    originals
        .extend(envs.and_then(|envs| Some((envs, envs.pairs().position(|(env, ..)| env == old)?))));

    let mut edits = Vec::new();
    for member in originals
        .into_iter()
        .filter_map(|(holder, index)| Member::within(&config.text, holder, index))
    {
        let original = &config.text[member.span.clone()];
        let is_folder = |span: &std::ops::Range<usize>| {
            !original[..span.start].ends_with(['-', '_', '.'])
                && !original[span.end..].starts_with(['-', '_', '.'])
        };
        let renamed = text::find_whole(original, old)
            .filter(is_folder)
            .take(1)
            .map(|span| (span, new.to_owned()));
        let copy = splice::yaml(original, &renamed.collect::<Vec<_>>());
        edits.extend(edit::repeat(config, &member, &copy, After::Itself).ok());
    }
    edits.sort_by_key(|(span, _)| span.start);
    Ok(Document::parse(
        &config.path,
        splice::plain(&config.text, &edits),
    )?)
}
