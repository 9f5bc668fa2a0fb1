//! What sources read: single files, charts and kustomizations. Each is read once for a tree.

mod changed;
mod chart;
mod input;
mod inspect;
mod kustomization;
mod remote;

pub use changed::ChangedFiles;
pub use input::Input;

pub use chart::{Chart, MAX_FILE_BYTES, unpacked};
pub use inspect::{Inspection, Inspector, Purpose};
pub use kustomization::{Kustomization, Kustomizations, Listed};
pub use remote::{RemoteBase, RemoteChart, is_remote};
