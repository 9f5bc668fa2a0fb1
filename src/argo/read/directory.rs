//! A folder of plain manifests.

use super::{Reader, Recipe};
use crate::argo::glob::{Dialect, Glob};
use crate::argo::inputs::Purpose;
use crate::argo::{Fault, Input, Source, Unknown};
use crate::error::Result;
use crate::path;

const EXTENSIONS: [&str; 4] = [".yaml", ".yml", ".json", ".jsonnet"];

pub(super) fn read_directory(reader: &mut Reader<'_>, folder: &str, source: &Source) -> Result<()> {
    reader.input(Input::Listing(folder.to_owned()));
    if reader.files().has_file(&path::join(folder, "Chart.yaml")) {
        let written = source.path.clone().unwrap_or_default();
        reader.fault(Fault::ChartAsManifests { written });
    }
    let glob = |keys: &str| {
        source
            .text_at(keys)
            .map(|pattern| Glob::new(pattern, Dialect::Gobwas))
    };
    let (include, exclude) = (glob("directory.include"), glob("directory.exclude"));
    let is_taken = |file: &String| {
        let inside = file[folder.len()..].trim_start_matches('/');
        (EXTENSIONS.iter().any(|extension| file.ends_with(extension))
            || source.is_true_at("directory.disableExtensionFilter"))
            && include.as_ref().is_none_or(|glob| glob.matches(inside))
            && !exclude.as_ref().is_some_and(|glob| glob.matches(inside))
    };
    let recurses = source.is_true_at("directory.recurse");
    let mut files = reader.files().walk(folder, |_| recurses)?;
    files.retain(|file| is_taken(file) && reader.files().has_file(file));
    files.retain(|file| {
        if !file.ends_with(".jsonnet") {
            return !reader.take_file(file, Purpose::Manifests).is_skipped;
        }
        reader.input(Input::File(file.clone()));
        let libraries = source.items_at("directory.jsonnet.libs").iter();
        let libraries = libraries.filter_map(|library| path::resolve("", library.text()?));
        for imported in libraries.chain([folder.to_owned()]) {
            reader.input(Input::Folder(imported));
        }
        reader.cannot_tell(Unknown::Jsonnet);
        false
    });
    reader.reading.recipe = Some(Recipe::Files(reader.tree.index.clone(), files));
    Ok(())
}
