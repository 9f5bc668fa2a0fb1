//! Ctrl-C: let a step that holds a lock or a temporary folder finish, then leave.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use crate::error::Fault;

static REQUESTED: AtomicBool = AtomicBool::new(false);
static BUSY: RwLock<()> = RwLock::new(());

/// Runs `last_words` on Ctrl-C, once no step is held, and exits.
pub fn install(last_words: impl Fn() + Send + 'static) {
    // If no handler can be set, Ctrl-C still ends the process in the default way.
    let _ = ctrlc::set_handler(move || {
        REQUESTED.store(true, Ordering::SeqCst);
        let _idle = BUSY.write();
        last_words();
        std::process::exit(Fault::Interrupted as i32);
    });
}

/// Puts off the exit until the guard is dropped. Holds must not nest.
pub fn hold() -> RwLockReadGuard<'static, ()> {
    BUSY.read().unwrap_or_else(PoisonError::into_inner)
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::SeqCst)
}
