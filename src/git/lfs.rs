//! Git LFS: a blob that only points to a file's content.

use super::Repo;

const POINTER_START: &[u8] = b"version https://git-lfs.github.com/spec/v1\n";
const MAX_POINTER_BYTES: usize = 1024;

pub fn is_lfs_pointer(bytes: &[u8]) -> bool {
    bytes.len() <= MAX_POINTER_BYTES && bytes.starts_with(POINTER_START)
}

impl Repo {
    /// What `blob` points to, if this clone has fetched it. `git lfs smudge` would use the network.
    pub fn lfs_content(&self, blob: &[u8]) -> Option<Vec<u8>> {
        if !is_lfs_pointer(blob) {
            return None;
        }
        let id = std::str::from_utf8(blob)
            .ok()?
            .lines()
            .find_map(|line| line.strip_prefix("oid sha256:"))?;
        if id.len() != 64 || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }
        let storage = self
            .common_dir
            .join(self.config.get("lfs.storage").unwrap_or("lfs"));
        std::fs::read(
            storage
                .join("objects")
                .join(&id[..2])
                .join(&id[2..4])
                .join(id),
        )
        .ok()
    }
}
