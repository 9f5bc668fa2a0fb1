//! Each field of an incubator has the value that the convention gives it.

use super::{Rule, unknown_fields};
use crate::argo::Application;
use crate::finding::Finding;
use crate::fleet::AppOfApps;
use crate::yaml::Node;
use crate::{names, path};

pub const NAME: Rule = Rule::error("incubator-name");
pub const TYPE: Rule = Rule::error("incubator-type");
pub const NAMESPACE: Rule = Rule::error("incubator-namespace");
pub const FINALIZER: Rule = Rule::error("incubator-finalizer");
pub const PROJECT: Rule = Rule::error("incubator-project");
pub const REPO: Rule = Rule::error("incubator-repo");
pub const REVISION: Rule = Rule::error("incubator-revision");
pub const CHART: Rule = Rule::error("incubator-chart");
pub const DESTINATION: Rule = Rule::error("incubator-destination");

pub fn check(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    let layout = cluster.layout();
    let Some(parent) = cluster.parent.as_ref().filter(|_| layout.has_incubators()) else { return };
    if !parent.root().is_some_and(Node::is_map) {
        let finding = TYPE.at(parent.place("kind"), "this file holds no Application");
        return found
            .push(finding.expected("kind: Application").hint("restore the incubator, or delete the file"));
    }
    let env = &cluster.id().env;
    let in_namespace = format!("Argo CD looks for the Applications of {} there", env.name);
    let on_branch = format!("{} follows that branch, never a review or working branch", env.name);
    let fields = [
        (
            NAME,
            "metadata.name",
            path::stem(&parent.document.path),
            "an incubator is named after its file (R9)",
        ),
        (TYPE, "apiVersion", "argoproj.io/v1alpha1", "an incubator is an Argo CD Application"),
        (TYPE, "kind", "Application", "an incubator is an Argo CD Application"),
        (NAMESPACE, "metadata.namespace", &env.namespace, &in_namespace),
        (
            PROJECT,
            "spec.project",
            &layout.projects.of_parents,
            "`parentProject` in the settings names another",
        ),
        (REVISION, "spec.source.targetRevision", &env.branch, &on_branch),
        (
            DESTINATION,
            "spec.destination.name",
            names::IN_CLUSTER,
            "the children are created in Argo CD's own cluster",
        ),
        (DESTINATION, "spec.destination.namespace", &env.namespace, &in_namespace),
    ];
    for (rule, keys, expected, hint) in fields {
        found.extend(
            differs(parent, &rule, keys, expected, |written| written == expected)
                .map(|finding| finding.hint(hint)),
        );
    }
    if let Some(url) = cluster.fleet.url() {
        let hint = "it must be this repository; `repoURL` in the settings says which that is";
        found.extend(
            differs(parent, &REPO, "spec.source.repoURL", url.as_str(), |written| url.is(written))
                .map(|finding| finding.hint(hint)),
        );
    } else {
        let finding = differs(parent, &REPO, "spec.source.repoURL", "this repository's URL", |_| true);
        found.extend(finding.map(|finding| finding.hint("Argo CD reads the chart from there")));
    }
    check_chart(cluster, parent, found);
    check_finalizer(parent, found);
    if parent.at("spec.destination.name").is_some() && parent.at("spec.destination.server").is_some() {
        let message = "the destination has both a name and a server, which Argo CD rejects";
        found.push(DESTINATION.at(parent.place("spec.destination.server"), message).hint("remove `server`"));
    }
}

fn differs(
    parent: &Application,
    rule: &Rule,
    keys: &str,
    expected: &str,
    is_right: impl Fn(&str) -> bool,
) -> Option<Finding> {
    let message = match parent.text_at(keys) {
        Some(written) if is_right(written) => return None,
        Some(written) => format!("{keys} is `{written}`"),
        None if unknown_fields::is_mistyped(parent, keys) => return None,
        None => format!("{keys} is missing"),
    };
    Some(rule.at(parent.place(keys), message).expected(expected))
}

fn check_chart(cluster: &AppOfApps<'_>, parent: &Application, found: &mut Vec<Finding>) {
    const KEYS: &str = "spec.source.path";
    let chart = &cluster.layout().app_list.chart;
    // Argo CD refuses an absolute path here.
    let is_chart =
        |written: &str| !written.starts_with('/') && path::resolve("", written).as_ref() == Some(chart);
    if let Some(finding) = differs(parent, &CHART, KEYS, chart, is_chart) {
        found.push(finding.hint("every incubator renders the one shared chart"));
    } else if !cluster.chart().exists {
        let finding = CHART.at(parent.place(KEYS), format!("there is no chart at {chart} on this branch"));
        found.push(
            finding
                .expected(format!("{chart}/Chart.yaml"))
                .hint("restore it; `incubate init` proposes incubate's own"),
        );
    }
}

fn check_finalizer(parent: &Application, found: &mut Vec<Finding>) {
    const KEYS: &str = "metadata.finalizers";
    let listed = parent.at(KEYS).map(Node::items).unwrap_or_default();
    let finding = match listed.iter().find(|item| item.text() != Some(names::FINALIZER)) {
        Some(other) => {
            FINALIZER.at(parent.document.place(other), format!("{KEYS} holds `{}`", other.to_flow()))
        }
        None if !listed.is_empty() || unknown_fields::is_mistyped(parent, KEYS) => return,
        None => FINALIZER.at(parent.place(KEYS), format!("{KEYS} lists no finalizer")),
    };
    found.push(
        finding
            .expected(names::FINALIZER)
            .hint("with that one alone, deleting the incubator deletes its children"),
    );
}
