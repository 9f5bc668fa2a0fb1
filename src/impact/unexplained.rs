//! Which changed files are plainly not deployed.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::path;

/// `templates/words/not-deployed.yaml` explains each list.
#[derive(Deserialize)]
struct NotDeployed {
    endings: Vec<String>,
    names: Vec<String>,
    folders: Vec<String>,
}

static NOT_DEPLOYED: LazyLock<NotDeployed> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("../../templates/words/not-deployed.yaml"))
        .expect("the built-in list is valid")
});

/// Whether `file`, which no known Application reads, may be read by one that is not known.
pub fn may_be_deployed(file: &str) -> bool {
    let NotDeployed {
        endings,
        names,
        folders,
    } = &*NOT_DEPLOYED;
    let name = path::file_name(file);
    let is_hidden = file.split('/').any(|part| part.starts_with('.'));
    // Argo CD and Kustomize read these hidden files.
    let is_input = name.starts_with(".argocd-source") || name == ".env";
    // Below the top, a tool's name may be an app's, as in `apps/renovate.yaml`.
    let is_tool = names
        .iter()
        .any(|known| name.split('.').next() == Some(known))
        && (file == name || !path::is_data(file));
    let is_listed = endings.iter().any(|ending| name.ends_with(ending))
        || folders.iter().any(|folder| path::is_under(file, folder));
    is_input || !(is_hidden || is_tool || is_listed || path::is_prose(file))
}

#[cfg(test)]
mod tests {
    use super::may_be_deployed;

    #[test]
    fn only_prose_ci_and_other_tools_are_plainly_not_deployed() {
        let plain = "README.md docs/a.yaml .github/workflows/a.yml infra/a.tfvars.json renovate.json a/Makefile";
        let doubtful = "a.yaml apps/renovate.yaml a/.env a/.argocd-source.yaml a/docs/b.yaml a/b.conf tags/web";
        assert_eq!(plain.split(' ').find(|file| may_be_deployed(file)), None);
        assert_eq!(
            doubtful.split(' ').find(|file| !may_be_deployed(file)),
            None
        );
    }
}
