//! Writes files to disk, for the few commands that do.

use std::path::Path;

use crate::error::{Error, Result};
use crate::path::RepoPath;

/// Writes `path` below `root`, and through no symbolic link, which could lead anywhere.
pub fn write(root: &Path, path: &RepoPath, bytes: &[u8]) -> Result<()> {
    let target = root.join(path.as_str());
    if let Some(link) = target
        .ancestors()
        .take_while(|above| *above != root)
        .find(|above| above.is_symlink())
    {
        return Err(Error::refused(
            "unsafe-path",
            format!("{} is a symbolic link", link.display()),
        )
        .hint("incubate writes through no link; put a real file or folder there"));
    }
    let written = target
        .parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| std::fs::write(&target, bytes));
    written.map_err(|cause| {
        Error::io(format_args!("write {}", target.display()), &cause)
            .hint("check the free space and the permissions")
    })
}

/// Whether `folder` is a file, or a folder with anything in it.
pub fn occupied(folder: &Path) -> bool {
    folder
        .read_dir()
        .map_or(folder.exists(), |mut entries| entries.next().is_some())
}
