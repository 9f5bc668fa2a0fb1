//! `--verbose`: the log, on stderr.

use super::output::{DIM, paint, write_stderr};

struct Logger;

pub fn enable() {
    if log::set_logger(&Logger).is_ok() {
        log::set_max_level(log::LevelFilter::Debug);
    }
}

impl log::Log for Logger {
    /// Some libraries log too, and say nothing that helps a user.
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            let line = format!("debug: {}", record.args());
            write_stderr(&format!("{}\n", paint(DIM, &line)));
        }
    }

    fn flush(&self) {}
}
