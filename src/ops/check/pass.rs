//! One run of the rules over the checked branches.

use std::collections::HashSet;

use itertools::Itertools;

use crate::argo::Build;
use crate::error::Result;
use crate::fleet::{Cluster, Fleet};
use crate::ops::Ui;
use crate::rules::{self, Checked, CheckedBranch};
use crate::text;

#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub ui: &'a dyn Ui,
    pub fleet: &'a Fleet,
}

impl<'a> Pass<'a> {
    /// The fleet's other branches are read only to compare names with.
    pub fn over(self, targets: &[CheckedBranch<'_, 'a>]) -> Result<Checked> {
        let branches = targets
            .iter()
            .map(|target| target.graph.branch)
            .collect_vec();
        // Only clusters that share an Argo CD namespace can collide.
        let checked_clusters = branches.iter().flat_map(|branch| branch.clusters.iter());
        let namespaces: HashSet<_> = checked_clusters
            .map(|cluster| &cluster.id.env.namespace)
            .collect();
        let clusters = self
            .fleet
            .all_clusters()
            .filter(|cluster| namespaces.contains(&cluster.id().env.namespace));
        let clusters = clusters.map(Cluster::in_passing).collect_vec();
        let builds = targets.iter().any(|target| target.build > Build::Nothing);
        let what = if builds { "Rendering" } else { "Checking" };
        let progress = self.ui.progress(what, clusters.len() + targets.len());
        let mut checked =
            rules::check_clusters(self.fleet, targets, &clusters, |_| progress.step())?;
        checked
            .findings
            .extend(rules::check_side_by_side(self.fleet));
        checked.findings.retain(|finding| {
            branches
                .iter()
                .any(|branch| branch.name == finding.place.branch)
        });
        for target in targets {
            checked.extend(target.check_shared_graph()?);
            // What the graph has read is parsed by now, and what is wrong with it reported.
            let reported: HashSet<_> = checked
                .findings
                .iter()
                .map(|known| (known.rule, known.place.to_string()))
                .collect();
            let mut of_files = rules::check_whole_tree(target)?;
            of_files.retain(|new| !reported.contains(&(new.rule, new.place.to_string())));
            checked.findings.extend(of_files);
            progress.step();
        }
        drop(progress);
        if let Some(why) = checked.not_rendered.first() {
            let count = text::count(checked.not_rendered.len(), "cluster");
            self.ui.warn(&format!("{count} not rendered: {why}"));
        }
        checked.findings = rules::apply_levels(&self.fleet.settings, checked.findings);
        Ok(checked)
    }
}
