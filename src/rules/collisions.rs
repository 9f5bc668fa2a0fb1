//! What two clusters may not share.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::ops::Range;

use super::{Rule, foreign};
use crate::finding::{Finding, Place};
use crate::fleet::{AppOfApps, Cluster};
use crate::layout::ArgoCd;

pub const APPLICATION: Rule = Rule::error("duplicate-application");
pub const BOTH_KINDS: Rule = Rule::error("app-in-both-kinds");
pub const CASE: Rule = Rule::error("name-case");
pub const DESTINATION: Rule = Rule::error("shared-destination");

/// A name, and where it is written. The text is read again only for a finding.
struct Claim {
    name: Box<str>,
    in_parent: bool,
    span: Range<usize>,
}

/// All that has to be remembered of a cluster to compare it with the others.
pub struct Claims<'a> {
    cluster: Cluster<'a>,
    argocd: ArgoCd<'a>,
    /// The parent's own, which may be a wrong one.
    parent_namespace: String,
    cluster_name: Claim,
    applications: Vec<Claim>,
    apps: Vec<Claim>,
    destination: Option<Claim>,
    server: Option<Claim>,
}

impl<'a> Claims<'a> {
    pub fn of(cluster: &AppOfApps<'a>) -> Self {
        let claim = |name: &str, in_parent, span| Claim { name: name.into(), in_parent, span };
        let parent = cluster.parent.as_ref();
        let parent_name = parent.and_then(|parent| parent.at("metadata.name"));
        let values = cluster.values.as_ref();
        let spans: HashMap<_, _> = values
            .iter()
            .flat_map(|values| values.running())
            .map(|entry| (&entry.name, entry.label.span()))
            .collect();
        let of_app =
            |name: &str, app: &String| claim(name, false, spans.get(app).cloned().unwrap_or_default());
        let children =
            cluster.children.iter().filter_map(|child| Some(of_app(child.name.as_ref()?, &child.app)));
        let destination = values
            .and_then(|values| values.destination())
            .filter(|(to, _)| foreign::other_cluster(cluster, to).is_none());
        let has_kinds = cluster.id().env.kinds.len() > 1;
        Self {
            cluster: cluster.cluster,
            argocd: cluster.argocd(),
            parent_namespace: parent
                .and_then(|parent| parent.text_at("metadata.namespace"))
                .unwrap_or(&cluster.id().env.namespace)
                .to_owned(),
            cluster_name: claim(
                &cluster.id().name,
                parent_name.is_some(),
                parent_name.map_or(0..0, |node| node.span()),
            ),
            applications: parent_name
                .and_then(|node| Some(claim(node.text()?, true, node.span())))
                .into_iter()
                .chain(children)
                .collect(),
            apps: values
                .iter()
                .filter(|_| has_kinds)
                .flat_map(|values| values.running())
                .map(|entry| of_app(&entry.name, &entry.name))
                .collect(),
            server: values
                .and_then(|values| values.server())
                .and_then(|node| Some(claim(node.text()?, false, node.span()))),
            destination: destination
                .filter(|(to, _)| !to.as_str().contains("{{"))
                .map(|(to, node)| claim(to.as_str(), false, node.span())),
        }
    }

    fn place(&self, claim: &Claim) -> Place {
        let paths = self.cluster.paths;
        let path = paths.parent.as_ref().filter(|_| claim.in_parent).unwrap_or(&paths.values);
        let text = self.cluster.branch.files.skim(path);
        Place {
            branch: self.cluster.branch.name.clone(),
            ..Place::within(path, &String::from_utf8_lossy(&text), claim.span.clone())
        }
    }

    /// Tells one Argo CD's names from another's.
    fn argocd(&self, claim: &Claim) -> (&str, ArgoCd<'_>) {
        let id = self.cluster.id();
        let namespace = if claim.in_parent { &self.parent_namespace } else { &id.env.namespace };
        (namespace, self.argocd)
    }
}

type Holder<'c, 'a> = (&'c Claims<'a>, &'c Claim);

/// Each later holder of a key, with the first one.
fn clashes<'c, 'a, K: Hash + Eq, I: IntoIterator<Item = &'c Claim>>(
    all: &'c [Claims<'a>],
    claims: impl Fn(&'c Claims<'a>) -> I,
    key: impl Fn(Holder<'c, 'a>) -> K,
) -> Vec<(Holder<'c, 'a>, Holder<'c, 'a>)> {
    let mut first_holders = HashMap::new();
    let holders = all.iter().flat_map(|owner| claims(owner).into_iter().map(move |claim| (owner, claim)));
    let with_first = holders.map(|holder| (*first_holders.entry(key(holder)).or_insert(holder), holder));
    with_first.filter(|(first, later)| !std::ptr::eq(first.1, later.1)).collect()
}

pub fn check<'c>(all: &'c [Claims<'_>]) -> Vec<Finding> {
    let mut found = Vec::new();
    let mut reported = HashSet::new();
    // Two clusters that collide usually do so in every child; the first says enough.
    let mut report = |rule: Rule,
                      (first, later): (Holder<'_, '_>, Holder<'_, '_>),
                      message: String,
                      hint: &str| {
        let pair = (std::ptr::from_ref(first.0.cluster.paths), std::ptr::from_ref(later.0.cluster.paths));
        if reported.insert(pair) || rule.name == BOTH_KINDS.name {
            found.push(rule.at(later.0.place(later.1), message).related([first.0.place(first.1)]).hint(hint));
        }
    };
    for clash @ (first, later) in clashes(
        all,
        |owner| &owner.apps,
        |(owner, app)| (&owner.cluster.id().env.name, &owner.cluster_name.name, &app.name),
    ) {
        if first.0.cluster.id().kind != later.0.cluster.id().kind {
            let message = format!(
                "{} is in both the infra and the apps file of {}",
                later.1.name, later.0.cluster_name.name
            );
            report(
                BOTH_KINDS,
                clash,
                message,
                "deleting one parent would destroy the other's workloads; keep it in one file",
            );
        }
    }
    for clash @ (first, later) in
        clashes(all, |owner| &owner.applications, |(owner, claim)| (owner.argocd(claim), &claim.name))
    {
        // Two entries of one name are another rule's.
        if !std::ptr::eq(first.0, later.0) || first.1.span != later.1.span {
            let message =
                format!("two Applications in {} are named {}", later.0.argocd(later.1).0, later.1.name);
            report(APPLICATION, clash, message, "they would overwrite each other; rename one");
        }
    }
    for clash @ (first, later) in
        clashes(all, |owner| [&owner.cluster_name], |(_, claim)| claim.name.to_lowercase())
    {
        if first.1.name != later.1.name {
            let message = format!("the clusters {} and {} differ only in case", first.1.name, later.1.name);
            report(CASE, clash, message, "on macOS and Windows their files are one; rename one");
        }
    }
    let destinations = |owner: &'c Claims<'_>| {
        owner
            .destination
            .iter()
            .filter(|_| owner.cluster.layout().app_list.has_destination_key())
            .chain(&owner.server)
    };
    for clash @ (first, later) in
        clashes(all, destinations, |(owner, claim)| (owner.argocd(claim), &claim.name))
    {
        let (one, other) = (first.0.cluster.id(), later.0.cluster.id());
        if (&one.name, &one.env) != (&other.name, &other.env) {
            let message = format!("{one} and {other} both deploy to {}", later.1.name);
            report(
                DESTINATION,
                clash,
                message,
                "give each cluster its own; for a new one, --destination sets it",
            );
        }
    }
    found
}
