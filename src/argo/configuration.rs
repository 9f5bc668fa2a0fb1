//! Argo CD's own settings, as far as the repository holds them. They may stand in its ConfigMaps, in
//! the values of its chart, or in the operator's resource, so a key counts at any depth.

use rayon::prelude::*;

use crate::index::Index;
use crate::path;

const BUILD_OPTIONS: [&str; 2] = ["kustomize.buildOptions", "kustomizeBuildOptions"];
const POLICY: &str = "applicationsetcontroller.policy";
const POLICY_OVERRIDE: &str = "applicationsetcontroller.enable.policy.override";
const NEW_GLOBBING: &str = "applicationsetcontroller.enable.new.git.file.globbing";

/// Each key with a value that the repository gives it. Several Argo CDs may each give one.
pub struct Configuration(Vec<(&'static str, String)>);

impl Configuration {
    pub fn find(index: &Index) -> Self {
        let keys = BUILD_OPTIONS.into_iter();
        let keys: Vec<_> = keys
            .chain([POLICY, POLICY_OVERRIDE, NEW_GLOBBING])
            .collect();
        let files = index.paths().unwrap_or_default().par_iter();
        let given = files
            .filter(|file| !path::is_prose(file))
            .flat_map_iter(|file| {
                let keys = keys.iter();
                keys.flat_map(|key| {
                    values_in(index, file, key)
                        .into_iter()
                        .map(|value| (*key, value))
                })
            });
        Self(given.collect())
    }

    fn values(&self, key: &str) -> impl Iterator<Item = &str> {
        let given = self.0.iter().filter(move |(known, _)| *known == key);
        given.map(|(_, value)| value.as_str())
    }

    /// Whether Kustomize may read files outside a kustomization's folder.
    pub fn lifts_load_restrictor(&self) -> bool {
        let mut options = BUILD_OPTIONS.iter().flat_map(|key| self.values(key));
        options
            .any(|text| text.contains("LoadRestrictionsNone") || text.contains("load_restrictor"))
    }

    /// The policy that the ApplicationSet controller follows for a set that asks for `own`. The
    /// controller's own wins, unless it is told to let the sets decide.
    pub fn policy<'p>(&'p self, own: &'p str) -> &'p str {
        let of_controller = self.values(POLICY).find(|policy| !policy.is_empty());
        let may_override = self.values(POLICY_OVERRIDE).any(|value| value == "true");
        of_controller.filter(|_| !may_override).unwrap_or(own)
    }

    /// Whether `*` stops at a slash in the git generator's `files`.
    pub fn has_new_globbing(&self) -> bool {
        self.values(NEW_GLOBBING).any(|value| value == "true")
    }
}

/// A template or a Terraform file is no YAML, so there the rest of the key's line is its value.
fn values_in(index: &Index, file: &str, key: &str) -> Vec<String> {
    let Some(text) = index.text_with(file, key) else {
        return Vec::new();
    };
    let mut values = Vec::new();
    for root in index
        .document(file)
        .iter()
        .flat_map(|document| &document.roots)
    {
        root.walk(&mut |keys, node| {
            let is_patch = node.text_at("path").is_some_and(|path| path.ends_with(key));
            let value = if is_patch {
                node.text_at("value")
            } else {
                node.text()
            };
            values.extend(
                value
                    .filter(|_| is_patch || keys.last() == Some(&key))
                    .map(str::to_owned),
            );
        });
    }
    if values.is_empty() {
        let lines = text
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'));
        let rests = lines.filter_map(|line| Some(line.split_once(key)?.1));
        values.extend(rests.map(|rest| {
            rest.trim_matches([' ', ':', '=', '"', '\'', ','])
                .to_owned()
        }));
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::Files;

    fn of(file: &str, text: &str) -> Configuration {
        Configuration::find(&Index::new(Files::of_texts([(file, text)])))
    }

    #[test]
    fn a_setting_is_found_wherever_argo_cd_is_installed_from() {
        let option = "--load-restrictor LoadRestrictionsNone";
        for (file, text, lifts) in [
            (
                "cm.yaml",
                "data:\n  kustomize.buildOptions: >-\n    OPTION",
                true,
            ),
            (
                "operator.yaml",
                "spec: {kustomizeBuildOptions: OPTION}",
                true,
            ),
            (
                "patch.yaml",
                "- {op: add, path: /data/kustomize.buildOptions, value: OPTION}",
                true,
            ),
            (
                "main.tf",
                "cm = {\n  \"kustomize.buildOptions\" = \"OPTION\"\n}",
                true,
            ),
            (
                "cm.yaml",
                "data: {}\n# kustomize.buildOptions: OPTION",
                false,
            ),
            ("Makefile", "build:\n\tkustomize build OPTION", false),
        ] {
            let found = of(file, &text.replace("OPTION", option));
            assert_eq!(found.lifts_load_restrictor(), lifts, "{text}");
        }
    }

    #[test]
    fn the_controllers_policy_wins_unless_it_lets_the_sets_decide() {
        let policy = |text: &str| of("cm.yaml", text).policy("create-only").to_owned();
        assert_eq!(policy(&format!("{POLICY}: ''")), "create-only");
        assert_eq!(policy(&format!("{POLICY}: sync")), "sync");
        assert_eq!(
            policy(&format!("{POLICY}: sync\n{POLICY_OVERRIDE}: true")),
            "create-only"
        );
    }
}
