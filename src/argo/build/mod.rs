//! Runs Helm and Kustomize on a temporary copy of a source's inputs. Equal jobs run once.

pub mod helm;
pub mod kustomize;
mod program;
mod understood;
mod workspace;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

pub use workspace::{Built, builds_so_far};

use crate::error::Result;
use crate::git::Oid;
use crate::memo::Memo;

/// How much output is kept for an equal job to come.
const KEPT_BYTES: usize = 64 << 20;

/// What `build` gives, or gave for an earlier job with the same `id`.
fn once(id: Oid, build: impl FnOnce() -> Result<Built>) -> Result<Built> {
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
