//! Findings as SARIF 2.1.0, for code scanning.

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_sarif::sarif::{
    self, ArtifactLocation, Location, Message, MultiformatMessageString, PhysicalLocation, Region,
    ReportingDescriptor, ResultLevel, Run, Sarif, Tool, ToolComponent, Version,
};

use super::findings;
use crate::finding::{Finding, Place, Severity};
use crate::rules::{self, Rule};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'_')
    .remove(b'.');

pub fn log(findings: &[Finding]) -> String {
    let rules = findings
        .iter()
        .map(|finding| finding.rule)
        .unique()
        .filter_map(rules::named);
    let driver = ToolComponent::builder()
        .name("incubate")
        .version(env!("CARGO_PKG_VERSION"))
        .rules(rules.map(descriptor).collect_vec())
        .build();
    let run = Run::builder()
        .tool(Tool::builder().driver(driver).build())
        .results(findings.iter().map(result).collect_vec())
        .build();
    let log = Sarif::builder()
        .schema(sarif::SCHEMA_URL)
        .version(Version::V2_1_0.to_string())
        .runs(vec![run])
        .build();
    format!("{:#}\n", serde_json::json!(log))
}

fn descriptor(rule: &Rule) -> ReportingDescriptor {
    let help = MultiformatMessageString::builder()
        .text(without_placeholders(&rule.in_plain_text()))
        .markdown(rule.with_example())
        .build();
    ReportingDescriptor::builder()
        .id(rule.name)
        .short_description(
            MultiformatMessageString::builder()
                .text(without_placeholders(&rule.summary()))
                .build(),
        )
        .full_description(
            MultiformatMessageString::builder()
                .text(without_placeholders(&rule.in_plain_text()))
                .build(),
        )
        .help(help)
        .build()
}

/// In SARIF's messages, single braces stand for an argument.
fn without_placeholders(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

fn result(finding: &Finding) -> sarif::Result {
    let level = match finding.severity {
        Severity::Error => ResultLevel::Error,
        Severity::Warning => ResultLevel::Warning,
        Severity::Note => ResultLevel::Note,
    };
    // In SARIF's messages, brackets make a link.
    let text = without_placeholders(&findings::in_full(finding))
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]");
    let related = finding
        .related
        .iter()
        .unique_by(|place| (&place.path, place.line));
    sarif::Result::builder()
        .rule_id(finding.rule)
        .level(level)
        .message(Message::builder().text(text).build())
        .locations(vec![location(&finding.place)])
        .related_locations(related.map(location).collect_vec())
        .build()
}

/// It has no snippet, which could show a secret.
fn location(place: &Place) -> Location {
    let file = ArtifactLocation::builder()
        .uri(utf8_percent_encode(&place.path, ESCAPED_IN_PATHS).to_string())
        .build();
    let region = Region::builder().start_line(place.line as i64).build();
    Location::builder()
        .physical_location(
            PhysicalLocation::builder()
                .artifact_location(file)
                .region(region)
                .build(),
        )
        .build()
}
