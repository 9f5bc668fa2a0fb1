//! Models a new cluster on a sibling: copies its files as bytes, renames what follows the name, and
//! lists what is particular to the sibling. The other clusters are the witnesses to which is which.

mod copy;
mod destination;
mod frame;
mod library;
mod model;
mod parent;
pub mod passwords;
mod rename;
mod review;
pub mod secrets;
mod sibling;
mod sites;
mod tokens;
mod value;

pub use copy::{Copier, missing_chart};
pub use library::Library;
pub use model::moved;
pub use sibling::{closest, named};
