//! Helm, Kustomize or a generator fails, or gives something other than was meant.

use crate::argo::{Fault, Manifest};
use crate::finding::{Finding, Place, Severity};
use crate::rules::Rule;
use crate::rules::deployed::Deployed;
use crate::rules::rule::Scope;
use crate::text;

pub static WORKLOAD: Rule = Rule {
    name: "workload-failed",
    severity: Severity::Warning,
    scopes: &[Scope::Fault(workload_failed)],
    explanation: "Helm or Kustomize fails on an Application's workloads. \
         They are built by `check --deep`, and before a commit. \
         With `--since`, a failure that the change brings is an error, unless the chart asks what the cluster can do.",
};

fn workload_failed(deployed: &Deployed<'_>, fault: &Fault) -> Option<Finding> {
    let Fault::BuildFailed { program, said, .. } = fault else {
        return None;
    };
    if deployed.deployment.may_deploy_more {
        return None;
    }
    let finding = WORKLOAD.at(
        deployed.place_named_in(said),
        format!(
            "{program} cannot build {}: {said}",
            deployed.deployment.label
        ),
    );
    Some(finding.hint("Argo CD would show the same error, unless it depends on the cluster"))
}

pub static SEPARATOR: Rule = Rule {
    name: "missing-separator",
    severity: Severity::Warning,
    scopes: &[Scope::Fault(run_together)],
    explanation: "A template prints several resources without `---` between \
         them, so only the last one counts.",
};

fn run_together(deployed: &Deployed<'_>, fault: &Fault) -> Option<Finding> {
    let Fault::RunTogether { template } = fault else {
        return None;
    };
    let at_loop = template.as_ref().map(|template| {
        let text = deployed.subgraph.branch.checkout.index.text(template);
        Place::within(
            template,
            &text,
            text::find_whole(&text, "range").next().unwrap_or_default(),
        )
    });
    let finding = SEPARATOR.at(
        at_loop.unwrap_or_else(|| deployed.place()),
        "several resources run together without `---`, so only the last one counts",
    );
    Some(finding.hint("start each round of the loop with a line of `---`"))
}

pub static GENERATOR: Rule = Rule {
    name: "generator-failed",
    severity: Severity::Warning,
    scopes: &[Scope::Fault(generator_failed), Scope::Manifest(unfilled)],
    explanation: "An ApplicationSet's controller would fail on a generator or on the \
         template, and so change none of its Applications. Or a placeholder stays unfilled in a field that cannot hold one.",
};

fn generator_failed(deployed: &Deployed<'_>, fault: &Fault) -> Option<Finding> {
    let Fault::GeneratorFailed { cause, node } = fault else {
        return None;
    };
    let finding = GENERATOR.at(
        deployed.place_of(node),
        format!(
            "the ApplicationSet {} fails: {cause}",
            deployed.deployment.label
        ),
    );
    Some(finding.hint("until that is mended, it changes none of its Applications"))
}

fn unfilled(deployed: &Deployed<'_>, manifest: &Manifest, found: &mut Vec<Finding>) {
    let Some(set) = deployed.made_by().filter(|maker| maker.deployment.is_set()) else {
        return;
    };
    manifest.root.walk(&mut |keys, node| {
        let is_addressed = matches!(
            keys,
            ["spec", "project"]
                | ["spec", "destination", _]
                | [
                    "spec",
                    "source" | "sources",
                    "repoURL" | "targetRevision" | "chart"
                ]
        );
        if let Some(value) = node
            .text()
            .filter(|value| is_addressed && (value.contains("{{") || value.contains("<no value>")))
        {
            let message = format!(
                "{} leaves `{value}` in {}, since its generator gives no such parameter",
                set.deployment.label,
                keys.join(".")
            );
            found.push(
                GENERATOR
                    .at(deployed.place_of(node), message)
                    .hint("check the placeholder's spelling"),
            );
        }
    });
}

pub static LIMITS: Rule = Rule {
    name: "build-limits",
    severity: Severity::Warning,
    scopes: &[Scope::Fault(past_limit)],
    explanation: "Working an Application out went past [a \
         limit](check.md#limits), so what it makes is unknown.",
};

fn past_limit(deployed: &Deployed<'_>, fault: &Fault) -> Option<Finding> {
    // For a parent, that is `render-failed`.
    let (Fault::PastLimit(limit), false) = (fault, deployed.is_parent()) else {
        return None;
    };
    Some(
        LIMITS
            .at(
                deployed.place(),
                format!("{} is not worked out: {limit}", deployed.deployment.label),
            )
            .hint("look for a loop that does not end"),
    )
}
