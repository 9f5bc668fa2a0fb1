//! Which files of Applications inference parses. A fleet of 1,000 clusters has `loki.yaml` 1,000 times,
//! and after a few of them the rest tell nothing new about which names are clusters and which are apps.

use foldhash::HashMap;

use crate::argo::{self, SECRET_TYPE};

/// So many files are parsed for each name of a folder or a file, if there are as many.
const WITNESSES: usize = 4;

/// Whether `text` has Applications, and nothing else that inference reads.
pub fn has_only_applications(text: &str) -> bool {
    let others = ["ApplicationSet", "AppProject", SECRET_TYPE, "{{"];
    argo::may_deploy(text.as_bytes()) && !others.iter().any(|word| text.contains(word))
}

/// Splits `files` into those to parse and those that only repeat them.
pub fn split<'f>(files: impl Iterator<Item = &'f str>) -> (Vec<&'f str>, Vec<&'f str>) {
    let mut parsed_with = HashMap::<&str, usize>::default();
    files.partition(|file| {
        let is_new = file
            .split('/')
            .any(|name| parsed_with.get(name) < Some(&WITNESSES));
        if is_new {
            file.split('/')
                .for_each(|name| *parsed_with.entry(name).or_default() += 1);
        }
        is_new
    })
}

#[cfg(test)]
mod tests {
    use itertools::{Itertools, iproduct};

    use super::*;

    #[test]
    fn every_cluster_and_every_app_has_its_witnesses() {
        let files = iproduct!(0..100, 0..20)
            .map(|(cluster, app)| format!("clusters/c{cluster}/a{app}.yaml"));
        let files = files.collect_vec();
        let (parsed, _) = split(files.iter().map(String::as_str));
        let counts = parsed.iter().flat_map(|file| file.split('/')).counts();
        assert_eq!(counts.len(), 1 + 100 + 20);
        assert_eq!(counts.values().min(), Some(&WITNESSES));
        assert_eq!(parsed.len(), 4 * 20 + 96 * 4);
    }

    #[test]
    fn files_with_names_of_their_own_are_all_parsed() {
        let files = (0..100)
            .map(|cluster| format!("apps/loki-c{cluster}.yaml"))
            .collect_vec();
        assert_eq!(split(files.iter().map(String::as_str)).1, [""; 0]);
    }
}
