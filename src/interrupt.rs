//! Ctrl-C: let a step that writes, or holds a lock or a temporary folder, finish, then leave.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use crate::error::Fault;

static REQUESTED: AtomicBool = AtomicBool::new(false);
static BUSY: RwLock<()> = RwLock::new(());
thread_local!(static IS_HOLDING: Cell<bool> = const { Cell::new(false) });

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

/// Only a thread's outermost hold has the lock: an inner one would queue behind the handler for
/// ever.
pub struct Hold(Option<RwLockReadGuard<'static, ()>>);

impl Drop for Hold {
    fn drop(&mut self) {
        IS_HOLDING.set(self.0.is_none());
    }
}

/// Puts off the exit until the guard is dropped. A held step must not wait for another thread's
/// hold.
pub fn hold() -> Hold {
    Hold((!IS_HOLDING.replace(true)).then(|| BUSY.read().unwrap_or_else(PoisonError::into_inner)))
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::SeqCst)
}
