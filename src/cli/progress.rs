//! Shows that long work goes on, with a bar. A log gets nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::ops::Progress;
use crate::{argo, text};

/// Work that ends sooner shows nothing.
const TICK: Duration = Duration::from_millis(300);

pub struct Bar {
    steps: Arc<AtomicU64>,
    /// Dropping the sender ends the thread.
    ticker: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Bar {
    pub fn start(what: &'static str, total: usize) -> Self {
        let steps = Arc::new(AtomicU64::new(0));
        let (sender, receiver) = mpsc::channel();
        let done = steps.clone();
        let ticker = std::thread::spawn(move || {
            let style = ProgressStyle::with_template("{prefix} {bar:30} {pos}/{len}{msg}")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::new(total as u64)
                .with_style(style)
                .with_prefix(what);
            while receiver.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                // One cluster alone may take many builds.
                let builds = match argo::builds_so_far() {
                    0 => String::new(),
                    count => format!(", {}", text::count(count, "build")),
                };
                bar.set_position(done.load(Ordering::Relaxed));
                bar.set_message(builds);
            }
            bar.finish_and_clear();
        });
        Self {
            steps,
            ticker: Some((sender, ticker)),
        }
    }
}

impl Progress for Bar {
    fn step(&self) {
        self.steps.fetch_add(1, Ordering::Relaxed);
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if let Some((sender, ticker)) = self.ticker.take() {
            drop(sender);
            // The bar has to be gone before anything else is printed.
            let _ = ticker.join();
        }
    }
}
