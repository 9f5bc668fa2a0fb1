//! A cluster whose Applications come from an app list: its parent, its values, and the graph below
//! them.

mod child;
pub mod folders;
mod parsed;
mod prediction;
mod root;

pub use child::Child;
pub use parsed::AppOfApps;
pub use root::Rendering;
