//! Runs equal jobs once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use super::Built;
use crate::error::Result;
use crate::git::Oid;
use crate::memo::Memo;

/// How much output is kept for an equal job to come.
const KEPT_BYTES: usize = 64 << 20;

/// What `build` gives, or gave for an earlier job with the same `id`.
pub(super) fn for_job(id: Oid, build: impl FnOnce() -> Result<Built>) -> Result<Built> {
    static BUILT: LazyLock<Memo<Oid, Arc<Mutex<Option<Built>>>>> = LazyLock::new(Memo::default);
    static BYTES: AtomicUsize = AtomicUsize::new(0);
    let slot = BUILT.get(id, Arc::default);
    // Another thread with the same job waits here for its result.
    let mut kept = slot.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(built) = &*kept {
        return Ok(built.clone());
    }
    let built = build()?;
    let size = if let Built::Manifests(text) = &built {
        text.len()
    } else {
        0
    };
    if BYTES.fetch_add(size, Ordering::Relaxed) < KEPT_BYTES {
        *kept = Some(built.clone());
    }
    Ok(built)
}
