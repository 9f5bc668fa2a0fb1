//! A folder of plain manifests.

use super::{Purpose, Reader, Recipe};
use crate::argo::glob::{Dialect, Glob};
use crate::argo::{Fault, Input, Source, Unknown};
use crate::error::Result;
use crate::path;

const EXTENSIONS: [&str; 4] = [".yaml", ".yml", ".json", ".jsonnet"];

impl Reader<'_> {
    pub(super) fn read_directory(&mut self, folder: &str, source: &Source) -> Result<()> {
        self.reading.inputs.push(Input::Listing(folder.to_owned()));
        if self.files().has_file(&path::join(folder, "Chart.yaml")) {
            let written = source.path.clone().unwrap_or_default();
            self.fault(Fault::ChartAsManifests { written });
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
        let mut files = self.files().walk(folder, |_| recurses)?;
        files.retain(|file| is_taken(file) && self.files().has_file(file));
        files.retain(|file| {
            if !file.ends_with(".jsonnet") {
                return !self.take_file(file, Purpose::Manifests).is_skipped;
            }
            self.reading.inputs.push(Input::File(file.clone()));
            self.cannot_tell(Unknown::Jsonnet);
            false
        });
        self.reading.recipe = Some(Recipe::Files(files));
        Ok(())
    }
}
