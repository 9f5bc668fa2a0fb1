//! One module for each command.

pub mod add;
pub mod app;
mod batch;
pub mod catalog;
pub mod check;
pub mod demo;
pub mod init;
pub mod list;
pub mod remove;
pub mod render;
pub mod templates;
