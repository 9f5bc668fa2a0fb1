//! The built binary, run as a user runs it. Tests that need Helm or Argo CD are `#[ignore]`d with the reason.

#![cfg(unix)]

mod support;

mod add;
