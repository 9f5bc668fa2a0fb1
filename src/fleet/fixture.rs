//! A fleet in memory, for unit tests.

use std::sync::Arc;

use super::{Branch, Cluster, Fleet};
use crate::files::Files;
use crate::index::Index;
use crate::layout::{ClusterId, Kind};
use crate::repo_url::RepoUrl;
use crate::settings::{Flags, Layer, Settings};

pub const URL: &str = "https://git.example.com/fleet.git";

/// The envs `live` (alias `prod`) and `test`, whose clusters list their apps under `apps` in
/// `clusters/ENV/NAME.yaml`. `own_files` is the YAML for `paths.files`.
///
/// Both env branches, `main` and `next`, have all of `files`.
pub fn fleet(own_files: &str, files: impl IntoIterator<Item = (String, String)>) -> Fleet {
    let config = format!(
        "version: 1
chart: chart
envs:
  live: {{branch: main, namespace: argocd, aliases: [prod]}}
  test: {{branch: next, namespace: argocd-test}}
paths: {{parent: none, values: 'clusters/{{env}}/{{cluster}}.yaml', files: {own_files}}}
children: {{key: apps}}"
    );
    let fixed = [
        ("config.yaml".to_owned(), config),
        ("chart/Chart.yaml".to_owned(), "name: chart".to_owned()),
    ];
    let files = Files::of_texts(fixed.into_iter().chain(files));
    let layer = Layer::find(files.clone(), "", "").unwrap();
    let settings = Settings::load(
        layer,
        Flags {
            repo_url: RepoUrl::parse(URL).ok(),
        },
    )
    .unwrap();
    let branches = ["main", "next"]
        .map(|name| Branch::read(&settings.layout, Some(name), Index::new(files.clone())).unwrap());
    Fleet::new(Arc::new(settings), branches.into(), Default::default())
}

/// `place` is `ENV/NAME`.
pub fn id(fleet: &Fleet, place: &str) -> ClusterId {
    let (env, name) = place.split_once('/').unwrap();
    ClusterId {
        env: fleet.layout().envs.get(env).unwrap(),
        name: name.to_owned(),
        kind: Kind::Infra,
    }
}

pub fn cluster<'a>(fleet: &'a Fleet, place: &str) -> Cluster<'a> {
    fleet.cluster(&id(fleet, place)).unwrap()
}
