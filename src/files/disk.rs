//! Writes files to disk, for the few commands that do.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};
use crate::interrupt;
use crate::path::RepoPath;

/// Writes each file below `root`, whole or not at all.
///
/// Every file is first written beside its target, and none is moved into place until all are. So a
/// full disk, Ctrl-C or a kill leaves the old content where it was.
pub fn write<'f>(
    root: &Path,
    files: impl IntoIterator<Item = (&'f RepoPath, &'f [u8])>,
) -> Result<()> {
    let _whole = interrupt::hold();
    let mut staged = Vec::new();
    for (path, bytes) in files {
        let target = target_of(root, path)?;
        let draft = stage(&target, bytes).map_err(|cause| unwritable(&target, &cause))?;
        staged.push((draft.into_temp_path(), target));
    }
    staged.into_iter().try_for_each(|(draft, target)| {
        draft
            .persist(&target)
            .map_err(|failure| unwritable(&target, &failure.error))
    })
}

/// Writes a file of a temporary folder, where there is nothing to lose.
pub fn write_scratch(root: &Path, path: &RepoPath, bytes: &[u8]) -> Result<()> {
    let target = root.join(path.as_str());
    fs::create_dir_all(target.parent().unwrap_or(root))
        .and_then(|()| fs::write(&target, bytes))
        .map_err(|cause| unwritable(&target, &cause))
}

/// Refuses a path with a symbolic link on the way, which could lead anywhere.
fn target_of(root: &Path, path: &RepoPath) -> Result<PathBuf> {
    let target = root.join(path.as_str());
    let link = target
        .ancestors()
        .take_while(|above| *above != root)
        .find(|above| above.is_symlink());
    match link {
        Some(link) => Err(Error::refused(
            "unsafe-path",
            format!("{} is a symbolic link", link.display()),
        )
        .hint("incubate writes through no link; put a real file or folder there")),
        None => Ok(target),
    }
}

/// A temporary file beside `target` that holds `bytes`, with the permissions that `target` has.
fn stage(target: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // The crate's own way to create it would hide a new file from everybody but its owner.
    let mut draft = tempfile::Builder::new()
        .prefix(".incubate-")
        .make_in(folder, |path| fs::File::create_new(path))?;
    if let Ok(old) = target.metadata() {
        if old.permissions().readonly() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, as it has to when a container edits a user's checkout.
            let _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
        }
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file_mut().write_all(bytes)?;
    draft.as_file().sync_all()?;
    Ok(draft)
}

fn unwritable(target: &Path, cause: &io::Error) -> Error {
    Error::io(format_args!("write {}", target.display()), cause)
        .hint("check the free space and the permissions")
}

/// Whether `folder` is a file, or a folder with anything in it.
pub fn occupied(folder: &Path) -> bool {
    folder
        .read_dir()
        .map_or(folder.exists(), |mut entries| entries.next().is_some())
}

/// While one run holds it, another that wants to start a repository in the same folder waits.
pub struct FolderLock {
    /// The folder, if it was made for this lock. It goes again if it stays empty.
    made: Option<PathBuf>,
    _locked: Option<fs::File>,
    _cleaned_up: interrupt::Hold,
}

impl FolderLock {
    /// Makes `folder` if it is missing. If that fails, so does the first write, which says why.
    pub fn take(folder: &Path) -> Self {
        let _cleaned_up = interrupt::hold();
        let is_made = !folder.exists() && fs::create_dir_all(folder).is_ok();
        // Windows and some network drives cannot lock a folder. There the second run is refused,
        // since only one can create `.git`.
        let locked = folder.is_dir().then(|| fs::File::open(folder).ok());
        Self {
            made: is_made.then(|| folder.to_owned()),
            _locked: locked.flatten().filter(lock_in_time),
            _cleaned_up,
        }
    }
}

/// Another program may hold the lock for good, as `flock DIR incubate init DIR` does.
fn lock_in_time(folder: &fs::File) -> bool {
    let deadline = Instant::now() + Duration::from_secs(10);
    loop {
        match folder.try_lock() {
            Err(fs::TryLockError::WouldBlock) if Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(10));
            }
            locked => return locked.is_ok(),
        }
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        let _ = self.made.as_ref().map(fs::remove_dir);
    }
}
