//! Git LFS: a blob that only points to a file's content.

const POINTER_START: &[u8] = b"version https://git-lfs.github.com/spec/v1\n";
const MAX_POINTER_BYTES: usize = 1024;

pub fn is_lfs_pointer(bytes: &[u8]) -> bool {
    bytes.len() <= MAX_POINTER_BYTES && bytes.starts_with(POINTER_START)
}
