//! A tree as Argo CD's repo server has it on disk: with its submodules, and its links in force.

use super::item::{Folder, Item};
use super::{Files, Found, Mode};
use crate::error::Result;
use crate::path;

impl Files {
    /// With the files of each submodule, as far as this clone has them. It is `None` if there
    /// are none.
    pub fn with_submodules(&self) -> Result<Option<Self>> {
        let listing = self.read(".gitmodules")?.unwrap_or_default();
        let listing = String::from_utf8_lossy(&listing);
        let paths = listing.lines().filter_map(|line| {
            let (key, value) = line.split_once('=')?;
            (key.trim() == "path").then(|| value.trim().trim_matches('"'))
        });
        let mut mounted = Vec::new();
        for path in paths {
            if let Some(Item::Submodule(Some((outer, commit)))) = self.entry(path)?
                && let Some(inner) = outer.submodule(path)
                && let Ok(tree) = inner.tree_of(*commit)
            {
                mounted.push((path, Some(Item::Folder(Folder::in_git(&inner, tree)))));
            }
        }
        (!mounted.is_empty())
            .then(|| self.changed(mounted))
            .transpose()
    }

    /// Like `below`, with each link to a folder followed, as Helm follows those in a chart.
    pub fn below_through_links(&self, folder: &str) -> Result<Vec<String>> {
        let (mut found, mut followed) = (Vec::new(), Vec::new());
        let mut waiting = vec![folder.to_owned()];
        while let Some(folder) = waiting.pop() {
            for file in self.below(&folder)? {
                if self.find(&file) != Found::Folder {
                    found.push(file);
                    continue;
                }
                // Each link counts once, so that a circle of them ends.
                let link = self.stored_path(&file)?;
                if !followed.contains(&link) {
                    followed.push(link);
                    waiting.push(file);
                }
            }
        }
        found.sort();
        Ok(found)
    }

    /// The folders below `folder` that `enter` accepts, in order. A link is none.
    pub fn folders(&self, folder: &str, enter: &impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let mut found = Vec::new();
        if let Some(Item::Folder(inside)) = self.item(folder)? {
            for (name, item) in inside.entries()? {
                let path = path::join(folder, name);
                if !matches!(item, Item::File(..)) && enter(&path) {
                    let below = self.folders(&path, enter)?;
                    found.push(path);
                    found.extend(below);
                }
            }
        }
        Ok(found)
    }

    /// The links whose target is absolute, or climbs out of the tree.
    pub fn escaping_links(&self) -> Result<Vec<String>> {
        let mut found = Vec::new();
        let mut waiting = vec![(String::new(), &self.root)];
        while let Some((folder, Item::Folder(inside))) = waiting.pop() {
            for (name, item) in inside.entries()? {
                match item {
                    Item::Folder(_) => waiting.push((path::join(&folder, name), item)),
                    Item::File(content, Mode::Link) => {
                        let target = String::from_utf8_lossy(&content.read_stored()?).into_owned();
                        if target.starts_with('/') || path::resolve(&folder, &target).is_none() {
                            found.push(path::join(&folder, name));
                        }
                    }
                    _ => {}
                }
            }
        }
        Ok(found)
    }

    /// The content of a file, unless this clone lacks it or it is larger than `most` bytes.
    pub fn at_hand(&self, path: &str, most: usize) -> Option<Vec<u8>> {
        match self.item(path).ok()?? {
            Item::File(content, _) if content.size()? <= most => content.read().ok(),
            _ => None,
        }
        .filter(|bytes| !crate::git::is_lfs_pointer(bytes))
    }
}
