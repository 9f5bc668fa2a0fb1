//! Reads one branch for its clusters.

use super::branches::BranchTree;
use super::clusters::Clusters;
use super::evidence::Evidence;
use super::example::Example;
use super::tree::Tree;
use crate::error::Result;
use crate::layout::is_vendored;
use crate::path;

/// What was found on one branch.
pub struct Survey<'b> {
    pub branch: &'b BranchTree,
    pub paths: Vec<String>,
    pub evidence: Evidence,
    pub clusters: Clusters,
    /// The name of the example, if that is a skeleton.
    pub skeleton: Option<String>,
}

impl<'b> Survey<'b> {
    pub fn of(branch: &'b BranchTree, example: Option<&str>) -> Result<Self> {
        let paths = branch.index.files.walk_in_parallel(|folder| {
            !path::file_name(folder).starts_with('.') && !is_vendored(folder)
        })?;
        let evidence = Evidence::gather(&branch.index, &paths)?;
        let mut tree = Tree::new(&branch.index, &paths, &evidence);
        let (mut clusters, mut skeleton) = (Clusters::find(&tree), None);
        if let Some(typed) = example {
            let example = Example::of(&tree, &clusters, typed);
            let is_skeleton = example.is_skeleton(&clusters);
            let found = example.clusters(&mut tree, clusters);
            skeleton = (is_skeleton && found.is_ok()).then_some(example.name);
            clusters = found.unwrap_or_else(|unasked| unasked);
        }
        Ok(Self {
            branch,
            paths,
            evidence,
            clusters,
            skeleton,
        })
    }
}
