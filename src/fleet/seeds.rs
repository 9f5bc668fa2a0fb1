//! Finds the files that a question about some clusters can concern, so that a walk starts only from
//! those. A byte search comes first, and only its hits are parsed.

use std::collections::HashSet;

use itertools::Itertools;
use rayon::iter::Either;
use rayon::prelude::*;

use super::Branch;
use crate::argo::{self, Application};
use crate::layout::ClusterId;
use crate::{index, names, path};

/// What a walk starts from. Every version of a branch gets the same, so that their graphs differ only
/// by the change.
pub(super) struct Seeds {
    /// The clusters whose files are not followed.
    pub unrelated: HashSet<ClusterId>,
    /// The files in which the walk looks for Applications, in order. A version may lack some.
    pub files: Vec<String>,
}

impl Seeds {
    /// The seeds for `clusters` and the `changed` files, which are all that differs between the two
    /// versions of a branch.
    pub fn find(
        [branch, other]: [&Branch; 2],
        clusters: &HashSet<ClusterId>,
        changed: &[String],
    ) -> Self {
        let (owners, files) = (&branch.owners, &branch.owners.searched().files);
        let owned_by: Vec<_> = files
            .par_iter()
            .map(|file| Some(&owners.of(file)?.id))
            .collect();
        let files_of = |is_meant: &dyn Fn(Option<&ClusterId>) -> bool| {
            let pairs = files.iter().zip(&owned_by);
            pairs
                .filter(|(_, owner)| is_meant(**owner))
                .map(|(file, _)| file.as_str())
                .collect_vec()
        };
        let mut in_focus = files_of(&|owner| owner.is_some_and(|id| clusters.contains(id)));
        in_focus.extend(changed.iter().map(String::as_str));

        let claims = [branch, other]
            .map(|version| claims_in(version, changed))
            .concat();
        let names = clusters.iter().map(|id| id.name.as_str());
        let words = names
            .chain(claims.iter().map(String::as_str))
            .unique()
            .collect_vec();
        let relevant = relevant(branch, words, &in_focus, files_of(&|owner| owner.is_none()));
        let used = [branch, other].map(|version| used_by(version, &in_focus, files));
        let related = relevant.into_iter().chain(used.into_iter().flatten());
        let related: HashSet<_> = related
            .filter_map(|file| Some(&owners.of(file)?.id))
            .chain(clusters)
            .collect();
        let all = branch.clusters.iter().map(|cluster| &cluster.id);
        let unrelated: HashSet<_> = all.filter(|id| !related.contains(id)).cloned().collect();

        let owned = files
            .iter()
            .map(String::as_str)
            .zip(owned_by.iter().copied());
        let (of_unrelated, mut surveyed): (Vec<_>, Vec<_>) = owned
            .collect_vec()
            .into_par_iter()
            .partition_map(|(file, owner)| {
                owner
                    .filter(|id| unrelated.contains(id))
                    .map_or(Either::Right(file), |id| Either::Left((file, id)))
            });
        surveyed.extend(witnesses(branch, &of_unrelated));
        surveyed.extend(changed.iter().map(String::as_str));
        let surveyed = surveyed.into_iter();
        Self {
            files: surveyed.sorted().dedup().map(str::to_owned).collect(),
            unrelated,
        }
    }
}

/// The files that may bear on the clusters in focus. The search starts from the files `in_focus`,
/// the files that contain one of `words` or `ApplicationSet`, and those of `shared` that may hold
/// an Application. It then adds every file that leads to one of these, in any number of steps.
/// `shared` are the files that belong to no cluster.
fn relevant<'b>(
    branch: &'b Branch,
    mut words: Vec<&str>,
    in_focus: &[&'b str],
    mut shared: Vec<&'b str>,
) -> impl IntoIterator<Item = &'b str> + use<'b> {
    words.push("ApplicationSet");
    let named = branch.owners.files_with_whole(&words);
    shared.retain(|file| may_deploy(branch, file));
    let start = in_focus.iter().copied().chain(shared).chain(named);
    index::with_referrers(start, branch.owners.texts(), |file| leads_to(branch, file))
}

/// The files of `start`, and every file of `all` that they refer to, directly or through other
/// files. For example, an Application names a folder, and the kustomization there lists another.
/// `all` has to be sorted, since it is searched by bisection.
fn used_by<'f>(branch: &Branch, start: &[&'f str], all: &'f [String]) -> Vec<&'f str> {
    let (mut found, mut seen, mut next) = (start.to_vec(), HashSet::new(), 0);
    while let Some(file) = found.get(next) {
        for place in leads_to(branch, file)
            .into_iter()
            .filter(|place| seen.insert(place.clone()))
        {
            let near = all[all.partition_point(|other| *other < place)..].iter();
            let near = near
                .map(String::as_str)
                .take_while(|other| other.starts_with(&place));
            found.extend(near.filter(|other| place.is_empty() || path::is_under(other, &place)));
        }
        next += 1;
    }
    found
}

/// Picks a few of the unrelated clusters' `files`, so that the graph can still tell which of those
/// clusters run an Argo CD of their own. It picks every file with an Application that may deploy to
/// `in-cluster`. Of the other files with an Application, it picks the first for each cluster. The
/// walk records these Applications, but does not follow what they deploy.
fn witnesses<'b>(branch: &Branch, files: &[(&'b str, &ClusterId)]) -> Vec<&'b str> {
    let deploying = files.par_iter().filter_map(|(file, id)| {
        let text = (path::is_data(file)
            && !path::is_kustomization(file)
            && !branch.owners.is_main_file(file))
        .then(|| branch.index.text(file))?;
        let may_be_local =
            text.contains(names::IN_CLUSTER) || text.contains(names::IN_CLUSTER_SERVER);
        argo::may_deploy(text.as_bytes()).then_some((*file, *id, may_be_local))
    });
    let (mut all, mut has_remote) = (deploying.collect::<Vec<_>>(), HashSet::new());
    all.retain(|(_, id, may_be_local)| *may_be_local || has_remote.insert(*id));
    all.into_iter().map(|(file, ..)| file).collect()
}

fn may_deploy(branch: &Branch, file: &str) -> bool {
    path::is_data(file) && argo::may_deploy(branch.index.text(file).as_bytes())
}

/// The files and folders that the Applications in `file` name, or that it lists as a kustomization. A
/// glob counts as the folder that it starts in.
fn leads_to(branch: &Branch, file: &str) -> Vec<String> {
    if path::is_kustomization(file) {
        return index::listed_in_kustomization(&branch.index, file);
    } else if !may_deploy(branch, file) {
        return Vec::new();
    }
    let manifests = branch.checkout.manifests(file).into_iter();
    let named =
        manifests.flat_map(|manifest| Application::of(manifest).named_paths().collect_vec());
    let closed = |place: String| match place.find(index::WILDCARDS) {
        Some(open) => path::folder(&place[..open]).to_owned(),
        None => place,
    };
    named.map(closed).collect()
}

/// The name and the destination of each Application in `files` that deploys to a remote cluster. Any
/// other Application with one of these texts may collide with it.
fn claims_in(branch: &Branch, files: &[String]) -> Vec<String> {
    let files = files.par_iter().filter(|file| may_deploy(branch, file));
    let applications = files
        .flat_map_iter(|file| branch.checkout.manifests(file))
        .map(Application::of);
    let claims = applications.filter_map(|application| {
        let destination = application.destination.filter(|to| !to.is_local())?;
        Some([application.name?, destination.as_str().to_owned()])
    });
    claims
        .flatten_iter()
        .filter(|claim| !claim.is_empty())
        .collect()
}
