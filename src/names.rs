//! What Kubernetes, Helm and git accept as a name.

use std::fmt;

use crate::error::{Error, Result};
use crate::text;

/// The longest label value, and so the longest name that Argo CD can track by label.
pub const MAX_LABEL: usize = 63;
pub const MAX_RELEASE: usize = 53;
const MAX_SUBDOMAIN: usize = 253;
const MAX_ANSWER: usize = 1024;

pub const SETTINGS_FOLDER: &str = ".incubate";
pub const ARGOCD_NAMESPACE: &str = "argocd";
/// Argo CD's name for the cluster that it runs in.
pub const IN_CLUSTER: &str = "in-cluster";
pub const IN_CLUSTER_SERVER: &str = "https://kubernetes.default.svc";
pub const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";
/// Stands in a copy for a value that two clusters cannot both have, until somebody gives one.
pub const MARKER: &str = "INCUBATE_TODO";
/// The same for an API server. No host ends in `.invalid`, so nothing can be deployed there.
pub const MARKER_SERVER: &str = "https://INCUBATE_TODO.invalid";

/// The marker that stands for `destination`, which is a cluster's name or its server.
pub fn marker_for(destination: &str) -> &'static str {
    if destination.contains("://") {
        MARKER_SERVER
    } else {
        MARKER
    }
}

fn is_dns_part(part: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    !part.is_empty() && !part.starts_with('-') && !part.ends_with('-') && part.bytes().all(allowed)
}

/// A namespace's name.
pub fn is_label(name: &str) -> bool {
    name.len() <= MAX_LABEL && is_dns_part(name)
}

/// An Application's name.
pub fn is_subdomain(name: &str) -> bool {
    name.len() <= MAX_SUBDOMAIN && name.split('.').all(is_dns_part)
}

/// The valid name closest to `name`.
pub fn slug(name: &str) -> String {
    let lower = name.to_lowercase();
    let words: Vec<_> = text::runs(&lower, |c| c.is_ascii_alphanumeric())
        .map(|run| &lower[run])
        .collect();
    shorten(&words.join("-"), MAX_LABEL).to_owned()
}

pub fn shorten(name: &str, most: usize) -> &str {
    name[..name.floor_char_boundary(most)].trim_end_matches(['-', '.'])
}

/// The cluster that a GKE context or an EKS ARN names.
pub fn cluster_in_context(context: &str) -> Option<&str> {
    match context.split_once(":cluster/") {
        Some((arn, name)) if arn.starts_with("arn:") => Some(name),
        _ => context.strip_prefix("gke_")?.splitn(3, '_').nth(2),
    }
}

/// Refuses a new name for a file, folder or branch that Git for Windows could not check out.
pub fn require_portable(code: &'static str, name: &str) -> Result<()> {
    let stem = name.split('.').next().unwrap_or(name);
    let is_port = ["com", "lpt"]
        .iter()
        .filter_map(|port| stem.strip_prefix(port))
        .any(|number| {
            number.len() == 1
                && number.bytes().all(|digit| digit.is_ascii_digit())
                && stem != "com0"
        });
    if is_port || ["aux", "con", "nul", "prn"].contains(&stem) {
        let message = format!(
            "`{stem}` is a device on Windows, \
             where git could not check out a file or folder called {name}"
        );
        return Err(
            Error::usage(code, message).hint(format!("choose another name, such as {stem}-1"))
        );
    }
    Ok(())
}

/// Refuses an answer that is not one line of reasonable length.
pub fn one_line(what: &str, value: &str) -> Result<()> {
    if value.len() > MAX_ANSWER {
        let message = format!(
            "{what} is {} bytes long, and the limit is {MAX_ANSWER}",
            value.len()
        );
        return Err(
            Error::usage("invalid-value", message).hint("put long text in the values file itself")
        );
    }
    if value.contains(text::is_control) {
        let message = format!(
            "{what} holds a line break or a control character: {}",
            text::escaped(value.matches(text::is_control).next().unwrap_or_default())
        );
        return Err(
            Error::usage("invalid-value", message).hint("give it as one line of plain text")
        );
    }
    Ok(())
}

/// A DNS name of at most 63 characters that can also end a branch name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClusterName(String);

impl ClusterName {
    /// Where a name need not become a Kubernetes name, it may have underscores and capitals too.
    pub fn parse_as_folder(name: &str) -> Result<Self> {
        let as_dns = name.to_lowercase().replace('_', "-");
        if cluster_in_context(name).is_none() && Self::parse(&as_dns).is_ok() {
            Ok(Self(name.to_owned()))
        } else {
            Self::parse(name)
        }
    }

    pub fn parse(name: &str) -> Result<Self> {
        let invalid = |cause: &str| {
            let shown: String = name
                .chars()
                .take(100)
                .flat_map(char::escape_debug)
                .collect();
            Error::usage(
                "invalid-cluster",
                format!("`{shown}` cannot be a cluster's name: {cause}"),
            )
        };
        if let Some(cluster) = cluster_in_context(name) {
            let flags = text::shell(["--cluster", &slug(cluster), "--destination", name]);
            return Err(invalid("it is a kubeconfig context").hint(format!("use {flags}")));
        }
        let (cause, better) = if name.is_empty() {
            ("it is empty".to_owned(), String::new())
        } else if !name.split('.').all(is_dns_part) {
            let rule =
                "use lower-case letters, digits, `-` and `.`, with a letter or digit at each end";
            (rule.to_owned(), slug(name))
        } else if name.len() > MAX_LABEL {
            (
                format!(
                    "it has {} characters, and the limit is {MAX_LABEL}",
                    name.len()
                ),
                String::new(),
            )
        } else if name.ends_with(".lock") {
            (
                "git allows no branch that ends in `.lock`".to_owned(),
                slug(name),
            )
        } else {
            return Ok(Self(name.to_owned()));
        };
        Err(invalid(&cause).hint(match better.as_str() {
            "" => "choose a short DNS name; --destination takes the name that Argo CD knows it by"
                .to_owned(),
            _ => format!("try `{better}`; --destination takes the name that Argo CD knows it by"),
        }))
    }
}

impl fmt::Display for ClusterName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_dns_names_that_look_like_other_types() {
        for name in ["no", "on", "0123", "1e3", "1.10", "a", &"a".repeat(63)] {
            assert_eq!(ClusterName::parse(name).unwrap().to_string(), name);
        }
    }

    #[test]
    fn refuses_what_dns_or_git_would() {
        for name in [
            "",
            "K8s_Prd",
            "../x",
            "a\nb",
            "a.lock",
            "-a",
            "a-",
            "a..b",
            "a.-b",
            "é",
            &"a".repeat(64),
        ] {
            assert_eq!(
                ClusterName::parse(name).unwrap_err().code,
                "invalid-cluster",
                "{name}"
            );
        }
    }

    #[test]
    fn finds_the_cluster_in_a_context() {
        assert_eq!(
            cluster_in_context("gke_acme_asia-east1-a_edge-1"),
            Some("edge-1")
        );
        assert_eq!(
            cluster_in_context("arn:aws:eks:eu-west-1:111122223333:cluster/Edge"),
            Some("Edge")
        );
        assert_eq!(cluster_in_context("gke_edge"), None);
    }
}
