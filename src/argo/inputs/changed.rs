//! The files of a change, in a form that thousands of Applications can be held against.

use foldhash::HashSet;

use super::Input;
use crate::path;

#[derive(Clone, Default)]
pub struct ChangedFiles {
    files: Vec<String>,
    /// The files, and each folder above one.
    places: HashSet<String>,
}

impl ChangedFiles {
    pub fn new(files: &[String]) -> Self {
        let places = files
            .iter()
            .flat_map(|file| path::folders_above(file).chain([file.as_str()]));
        Self {
            files: files.to_vec(),
            places: places.map(str::to_owned).collect(),
        }
    }

    pub fn has(&self, file: &str) -> bool {
        self.places.contains(file)
    }

    pub fn reach(&self, input: &Input) -> bool {
        match input {
            Input::File(place)
            | Input::Values(place)
            | Input::Listing(place)
            | Input::Folder(place) => self.places.contains(place),
            Input::Chart(_) => self.files.iter().any(|file| input.depends_on(file)),
        }
    }
}
