//! The parent comes from the template, so whatever the sibling's has beyond that is not carried
//! over.

use crate::finding::{Finding, Place};
use crate::fleet::Cluster;
use crate::rules::copied;
use crate::text;
use crate::yaml::Document;

pub fn parent_differences(sibling: Cluster<'_>, parent: &Document) -> Option<Finding> {
    let (theirs, ours) = (sibling.parent()?, parent.root()?);
    let mut lacking: Vec<String> = Vec::new();
    theirs.root()?.walk(&mut |keys, node| {
        let address = keys.join(".");
        let has_more_files =
            address.ends_with("valueFiles") && node.items().len() > ours.items_at(&address).len();
        let is_new = keys
            .iter()
            .try_fold(ours, |node, key| node.get(key))
            .is_none()
            && !matches!(keys.last(), Some(&("releaseName" | "server")));
        if (is_new || has_more_files) && !lacking.iter().any(|above| address.starts_with(above)) {
            lacking.push(address);
        }
    });
    let message = format!(
        "the parent of {} has more than the template writes: {}",
        sibling.id().name,
        text::list(&lacking)
    );
    let hint = "if new clusters need that, \
         run `incubate templates export` and add it to incubator.yaml.tera";
    (!lacking.is_empty()).then(|| {
        copied::PARENT
            .at(Place::file(&parent.path), message)
            .hint(hint)
    })
}
