//! Where no pattern says which files are a cluster's, its name in their paths has to.

use std::collections::HashSet;

use super::mentions::is_distinctive;
use super::{Owner, Values, is_manifest};
use crate::files::Found;
use crate::{path, text};

pub(super) struct ByTool {
    /// The files that Argo CD may read.
    pub argocd: Vec<String>,
    pub others: Vec<String>,
}

/// `file`, as far as the first part of it that holds `name`.
fn named_place<'f>(file: &'f str, name: &str) -> &'f str {
    &file[..file
        .find(name)
        .and_then(|at| Some(at + file[at..].find('/')?))
        .unwrap_or(file.len())]
}

impl Owner<'_> {
    /// Files with the cluster's name that are another tool's, such as Terraform's. They are neither
    /// copied nor deleted.
    pub fn other_tools_files(&self, values: &Values) -> Vec<String> {
        self.named_after(values).others
    }

    pub(super) fn named_after(&self, values: &Values) -> ByTool {
        let (id, outline) = (self.id, self.tree.outline());
        let folders = outline
            .cluster_folders
            .iter()
            .filter(|folder| path::file_name(folder) == id.name);
        let in_folders =
            folders.flat_map(|folder| self.tree.files.below(folder).unwrap_or_default());
        // Prose that merely has the cluster's name in its own is about it, not of it.
        let is_about = |file: &str| path::is_prose(file) && !path::folder(file).contains(&id.name);
        let elsewhere = outline
            .files
            .iter()
            .filter(|file| self.names.mentions(file, &id.name) && !is_about(file));

        let others = || {
            self.other_clusters()
                .filter(|other| !other.is_same_cluster(id))
        };
        let namesake_envs: Vec<_> = others()
            .filter(|other| other.name == id.name)
            .map(|other| &other.env.name)
            .collect();
        let is_chart = self
            .tree
            .files
            .has_file(&path::join(&self.layout.chart_path(&id.name), "Chart.yaml"));
        let is_own = |file: &String| {
            let of_namesake = namesake_envs
                .iter()
                .any(|env| file.split('/').any(|segment| segment == *env));
            let of_other = self.other_named_in(file).is_some();
            // A plain word proves nothing, unless another cluster has the same folder or file under
            // its own name.
            let head = named_place(file, &id.name);
            let has_counterpart = || {
                others().take(50).any(|other| {
                    other.name != id.name
                        && self
                            .tree
                            .files
                            .find(&head.replacen(&id.name, &other.name, 1))
                            != Found::Nothing
                })
            };
            !of_namesake
                && !of_other
                && !file.starts_with('.')
                && ((is_distinctive(&id.name)
                    && !is_chart
                    && !self.may_be_a_longer_name(head, values))
                    || has_counterpart())
        };
        let ByTool {
            argocd: own,
            others: terraform,
        } = by_tool(
            in_folders
                .chain(elsewhere.cloned())
                .filter(is_own)
                .collect(),
        );
        let for_argocd: HashSet<_> = own
            .iter()
            .filter(|file| is_manifest(file))
            .map(|file| named_place(file, &id.name))
            .collect();
        let (argocd, others): (Vec<_>, Vec<_>) = own
            .iter()
            .cloned()
            .partition(|file| for_argocd.contains(named_place(file, &id.name)));
        ByTool {
            argocd,
            others: [others, terraform].concat(),
        }
    }

    /// `NAME-b`, beside a `NAME`, may be a cluster that is still in review or on a branch that was
    /// not read.
    fn may_be_a_longer_name(&self, place: &str, values: &Values) -> bool {
        let name = &self.id.name;
        let Some((before, after)) = place.split_once(&format!("{name}-")) else {
            return false;
        };
        let (suffix, rest) = after.split_at(after.find('.').unwrap_or(after.len()));
        values.entry(suffix).is_none()
            && self.tree.files.find(&format!("{before}{name}{rest}")) != Found::Nothing
    }

    pub(super) fn app_by_name(
        &self,
        file: &str,
        values: &Values,
        twin: Option<&Values>,
    ) -> Option<String> {
        let rest = file.replace(&self.id.name, "");
        let listed = values
            .entries
            .iter()
            .chain(twin.into_iter().flat_map(|twin| &twin.entries))
            .map(|entry| entry.name.as_str());
        let known: Vec<_> = listed.chain(self.tree.chart.known_apps()).collect();
        let folders = || {
            path::folder(&rest)
                .split('/')
                .rev()
                .filter(|segment| !segment.is_empty())
        };
        let has_chart = |app: &&str| self.has_chart_of(app);
        // A folder beside the apps' own that nothing refers to is left over from an app that is
        // gone.
        let is_leftover = |name: &&str| {
            let beside = file
                .split_once(&format!("/{name}/"))
                .map(|(above, _)| above)
                .filter(|above| above.contains(&self.id.name));
            beside.is_some_and(|above| {
                known
                    .iter()
                    .any(|app| self.tree.files.find(&path::join(above, app)) == Found::Folder)
            }) && !self.tree.chart.words().contains(*name)
                && !text::contains_whole(&values.document.text, name)
        };
        let by_folder = folders()
            .find(|segment| known.contains(segment))
            .or_else(|| folders().find(has_chart))
            .or_else(|| folders().find(is_leftover));
        let by_file = || {
            known
                .iter()
                .copied()
                .filter(|app| text::contains_whole(path::file_name(&rest), app))
                .max_by_key(|app| app.len())
        };
        by_folder.or_else(by_file).map(str::to_owned)
    }
}

/// Sets aside Terraform's own files, and the data beside them.
pub(super) fn by_tool(files: Vec<String>) -> ByTool {
    let is_terraform = |file: &&String| {
        let name = path::file_name(file);
        name == "terragrunt.hcl"
            || name
                .split('.')
                .skip(1)
                .any(|part| ["tf", "tfvars", "tfstate"].contains(&part))
    };
    let modules: HashSet<_> = files
        .iter()
        .filter(is_terraform)
        .map(|file| path::folder(file).to_owned())
        .collect();
    let (argocd, others) = files.into_iter().partition(|file| {
        path::without_yaml(file).is_some() || !modules.contains(path::folder(file))
    });
    ByTool { argocd, others }
}
