//! The steps for Applications that a chart makes from an app list. They act on the parent, or on what
//! `incubate render` prints where there is none, since a child's name may be known only to Helm.

pub mod app_removal;
mod commands;
pub mod offboarding;
pub mod onboarding;
