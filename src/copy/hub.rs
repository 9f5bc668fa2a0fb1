//! The files with which a hub manages other clusters. A copy of the hub must not have them.

use crate::argo::{self, Application, Manifest};
use crate::fleet::{self, Cluster};
use crate::layout::ClusterId;

/// Whether `file`, which is one of `cluster`'s, manages other clusters as a whole, and so cannot be
/// had without them.
pub fn manages_others(cluster: Cluster<'_>, file: &str) -> bool {
    let branch = cluster.branch;
    let entries = branch.entries.foreign_in(file);
    if !entries.is_empty() {
        let mut entries = entries.iter();
        return entries
            .any(|entry| entry.is_generated_from || entry.keys == ["spec", "destinations"]);
    }
    let is_other =
        |found: Option<&ClusterId>| found.is_some_and(|id| !id.is_same_cluster(cluster.id()));
    let deploys_to_other = |application: &Application| {
        fleet::read_by(branch, application) != Some(cluster.id())
            && is_other(fleet::at_destination_of(branch, application))
    };
    let generates_for_other = |set: &Manifest| {
        let made = argo::generated_by(&branch.checkout, set).into_iter();
        made.map(Application::of)
            .any(|made| is_other(fleet::read_by(branch, &made)) || deploys_to_other(&made))
    };
    argo::may_deploy(branch.index.text(file).as_bytes())
        && branch.checkout.manifests(file).into_iter().any(|manifest| {
            if manifest.is_application_set() {
                generates_for_other(&manifest)
            } else {
                manifest.is_application() && deploys_to_other(&Application::of(manifest))
            }
        })
}
