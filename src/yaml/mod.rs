//! YAML as Helm reads it, with the position of every node, and edits that keep all other bytes.

pub mod alias;
mod document;
pub mod edit;
pub mod go_yaml;
mod node;
mod parse;
pub mod scalar;
pub mod splice;
pub mod typed;
mod unreadable;

pub use document::Document;

pub use unreadable::{MAX_BYTES, Unreadable};

pub use node::{Node, ScalarId, Value};
pub use parse::{NO_BREAK_SPACE, no_break_space};
