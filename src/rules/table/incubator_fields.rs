//! Each field of an incubator has the value that the convention gives it.

use super::unknown_fields;
use crate::argo::ApplicationFile;
use crate::finding::{Finding, Severity};
use crate::fleet::AppOfApps;
use crate::layout::Env;
use crate::rules::Rule;
use crate::rules::rule::Scope;
use crate::yaml::Node;
use crate::{names, path};

pub static NAME: Rule = Rule {
    name: "incubator-name",
    severity: Severity::Error,
    scopes: &[Scope::Incubator(name)],
    explanation: "`metadata.name` is not the file's name without `.yaml`. The finding's hint \
        calls it R9.",
};

fn name(_: &AppOfApps<'_>, incubator: &ApplicationFile, found: &mut Vec<Finding>) {
    let field = Field::new(&NAME, incubator, "metadata.name");
    found.extend(field.must_be(
        path::stem(&incubator.document.path),
        "an incubator is named after its file (R9)",
    ));
}

pub static TYPE: Rule = Rule {
    name: "incubator-type",
    severity: Severity::Error,
    scopes: &[Scope::Cluster(no_application), Scope::Incubator(kind)],
    explanation: "The file is not an `argoproj.io/v1alpha1` `Application`.",
};

fn no_application(cluster: &AppOfApps<'_>, found: &mut Vec<Finding>) {
    if let Some(parent) = &cluster.parent
        && cluster.layout().has_incubators()
        && !parent.root().is_some_and(Node::is_map)
    {
        let finding = TYPE.at(parent.place("kind"), "this file holds no Application");
        found.push(
            finding
                .expected("kind: Application")
                .hint("restore the incubator, or delete the file"),
        );
    }
}

fn kind(_: &AppOfApps<'_>, incubator: &ApplicationFile, found: &mut Vec<Finding>) {
    for (keys, expected) in [
        ("apiVersion", "argoproj.io/v1alpha1"),
        ("kind", "Application"),
    ] {
        found.extend(
            Field::new(&TYPE, incubator, keys)
                .must_be(expected, "an incubator is an Argo CD Application"),
        );
    }
}

pub static NAMESPACE: Rule = Rule {
    name: "incubator-namespace",
    severity: Severity::Error,
    scopes: &[Scope::Incubator(namespace)],
    explanation: "`metadata.namespace` is not the env's Argo CD namespace, so that Argo CD does \
        not see it.",
};

fn namespace(cluster: &AppOfApps<'_>, incubator: &ApplicationFile, found: &mut Vec<Finding>) {
    found.extend(
        Field::new(&NAMESPACE, incubator, "metadata.namespace")
            .must_be_namespace_of(&cluster.id().env),
    );
}

pub static FINALIZER: Rule = Rule {
    name: "incubator-finalizer",
    severity: Severity::Error,
    scopes: &[Scope::Incubator(finalizer)],
    explanation: "The finalizers are not `resources-finalizer.argocd.argoproj.io` alone.",
};

fn finalizer(_: &AppOfApps<'_>, incubator: &ApplicationFile, found: &mut Vec<Finding>) {
    const KEYS: &str = "metadata.finalizers";
    let listed = incubator.at(KEYS).map(Node::items).unwrap_or_default();
    let finding = match listed
        .iter()
        .find(|item| item.text() != Some(names::FINALIZER))
    {
        Some(other) => FINALIZER.at(
            incubator.document.place(other),
            format!("{KEYS} holds `{}`", other.to_flow()),
        ),
        None if !listed.is_empty() || unknown_fields::is_mistyped(incubator, KEYS) => return,
        None => FINALIZER.at(incubator.place(KEYS), format!("{KEYS} lists no finalizer")),
    };
    found.push(
        finding
            .expected(names::FINALIZER)
            .hint("with that one alone, deleting the incubator deletes its children"),
    );
}

pub static PROJECT: Rule = Rule {
    name: "incubator-project",
    severity: Severity::Error,
    scopes: &[Scope::Incubator(project)],
    explanation: "`spec.project` is not `default`, or the settings' `parentProject`.",
};

fn project(cluster: &AppOfApps<'_>, incubator: &ApplicationFile, found: &mut Vec<Finding>) {
    let field = Field::new(&PROJECT, incubator, "spec.project");
    found.extend(field.must_be(
        &cluster.layout().projects.of_parents,
        "`parentProject` in the settings names another",
    ));
}

pub static REPO: Rule = Rule {
    name: "incubator-repo",
    severity: Severity::Error,
    scopes: &[Scope::Incubator(repo)],
    explanation: "`repoURL` is another repository. The SSH and HTTPS URLs of one repository \
        count as the same.",
};

fn repo(cluster: &AppOfApps<'_>, incubator: &ApplicationFile, found: &mut Vec<Finding>) {
    let field = Field::new(&REPO, incubator, "spec.source.repoURL");
    found.extend(match cluster.fleet().url() {
        Some(url) => field
            .differs(url.as_str(), |written| url.is(written))
            .map(|finding| {
                finding.hint(
                    "it must be this repository; `repoURL` in the settings says which that is",
                )
            }),
        None => field
            .differs("this repository's URL", |_| true)
            .map(|finding| finding.hint("Argo CD reads the chart from there")),
    });
}

pub static REVISION: Rule = Rule {
    name: "incubator-revision",
    severity: Severity::Error,
    scopes: &[Scope::Incubator(revision)],
    explanation: "`targetRevision` is not the env's branch.",
};

fn revision(cluster: &AppOfApps<'_>, incubator: &ApplicationFile, found: &mut Vec<Finding>) {
    let env = &cluster.id().env;
    let hint = format!(
        "{} follows that branch, never a review or working branch",
        env.name
    );
    found.extend(
        Field::new(&REVISION, incubator, "spec.source.targetRevision").must_be(&env.branch, &hint),
    );
}

pub static CHART: Rule = Rule {
    name: "incubator-chart",
    severity: Severity::Error,
    scopes: &[Scope::Incubator(chart)],
    explanation: "`path` is not the shared chart, or the chart is not on this branch.",
};

fn chart(cluster: &AppOfApps<'_>, incubator: &ApplicationFile, found: &mut Vec<Finding>) {
    const KEYS: &str = "spec.source.path";
    let chart = &cluster.layout().app_list.chart;
    // Argo CD refuses an absolute path here.
    let is_chart = |written: &str| {
        !written.starts_with('/') && path::resolve("", written).as_ref() == Some(chart)
    };
    if let Some(finding) = Field::new(&CHART, incubator, KEYS).differs(chart, is_chart) {
        found.push(finding.hint("every incubator renders the one shared chart"));
    } else if !cluster.chart().exists {
        let finding = CHART.at(
            incubator.place(KEYS),
            format!("there is no chart at {chart} on this branch"),
        );
        found.push(
            finding
                .expected(format!("{chart}/Chart.yaml"))
                .hint("restore it; `incubate init` proposes incubate's own"),
        );
    }
}

pub static DESTINATION: Rule = Rule {
    name: "incubator-destination",
    severity: Severity::Error,
    scopes: &[Scope::Incubator(destination)],
    explanation: "The destination is not `in-cluster` and the env's Argo CD namespace, or has \
        both a name and a server, which Argo CD rejects.",
};

fn destination(cluster: &AppOfApps<'_>, incubator: &ApplicationFile, found: &mut Vec<Finding>) {
    let field = |keys| Field::new(&DESTINATION, incubator, keys);
    let hint = "the children are created in Argo CD's own cluster";
    found.extend(field("spec.destination.name").must_be(names::IN_CLUSTER, hint));
    found.extend(field("spec.destination.namespace").must_be_namespace_of(&cluster.id().env));
    if incubator.at("spec.destination.name").is_some()
        && incubator.at("spec.destination.server").is_some()
    {
        let message = "the destination has both a name and a server, which Argo CD rejects";
        found.push(
            DESTINATION
                .at(incubator.place("spec.destination.server"), message)
                .hint("remove `server`"),
        );
    }
}

/// One field of an incubator, and the rule that is about it.
struct Field<'a> {
    rule: &'static Rule,
    incubator: &'a ApplicationFile,
    keys: &'static str,
}

impl<'a> Field<'a> {
    fn new(rule: &'static Rule, incubator: &'a ApplicationFile, keys: &'static str) -> Self {
        Self {
            rule,
            incubator,
            keys,
        }
    }

    fn differs(&self, expected: &str, is_right: impl Fn(&str) -> bool) -> Option<Finding> {
        let Self {
            rule,
            incubator,
            keys,
        } = *self;
        let message = match incubator.text_at(keys) {
            Some(written) if is_right(written) => return None,
            Some(written) => format!("{keys} is `{written}`"),
            None if unknown_fields::is_mistyped(incubator, keys) => return None,
            None => format!("{keys} is missing"),
        };
        Some(rule.at(incubator.place(keys), message).expected(expected))
    }

    fn must_be(&self, expected: &str, hint: &str) -> Option<Finding> {
        Some(
            self.differs(expected, |written| written == expected)?
                .hint(hint),
        )
    }

    fn must_be_namespace_of(&self, env: &Env) -> Option<Finding> {
        self.must_be(
            &env.namespace,
            &format!("Argo CD looks for the Applications of {} there", env.name),
        )
    }
}
