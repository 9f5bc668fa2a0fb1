//! Recognises the kinds of value that identify one cluster: addresses, ids, hosts and buckets.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::sites::{self, Fact};
use crate::layout::{is_repo_key, key_has};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Address,
    Id,
    Host,
    Bucket,
}

const ID_OWNERS: [&str; 6] = [
    "client",
    "account",
    "tenant",
    "project",
    "subscription",
    "zone",
];
const BUCKET_SCHEMES: [&str; 4] = ["s3://", "gs://", "s3a://", "arn:aws:s3:::"];
/// Two-letter endings are countries', except for these.
const FILE_TYPES: [&str; 9] = ["sh", "py", "js", "ts", "go", "md", "db", "so", "gz"];
const TOP_DOMAINS: [&str; 20] = [
    "com", "net", "org", "dev", "app", "cloud", "internal", "local", "corp", "lan", "intra",
    "home", "tech", "info", "biz", "xyz", "systems", "network", "test", "example",
];

/// The tokens in a value, inside strings too.
pub fn find(fact: &Fact) -> Vec<(Token, &str)> {
    let (key, value) = (fact.key.as_str(), fact.value.as_str());
    let names_software = is_repo_key(key)
        || ends_in_word(
            key,
            &[
                "image",
                "repository",
                "registry",
                "repo",
                "version",
                "tag",
                "group",
            ],
        );
    let names_host = ends_in_word(
        key,
        &["host", "hosts", "hostname", "domain", "endpoint", "server"],
    );
    let mut found = Vec::new();
    let is_one_word = !value.contains(char::is_whitespace)
        && !value.contains("{{")
        && !value.contains('$')
        && value.len() > 2;
    if is_one_word && (is_id_key(key) || is_digest(value)) {
        found.push((Token::Id, value));
    }
    if is_one_word
        && key_has(key, "bucket")
        && !value.contains("://")
        && value.contains(char::is_alphabetic)
        && fact.scalar_type == crate::yaml::scalar::Type::String
    {
        found.push((Token::Bucket, value));
    }
    found.extend(
        sites::words(value)
            .filter(|site| is_id_key(site.lead) && site.span.len() > 2)
            .map(|site| (Token::Id, &value[site.span])),
    );
    for run in text::runs(value, |c| c.is_ascii_alphanumeric() || c == '-' || c == '.') {
        let (before, word, after) = (
            &value[..run.start],
            value[run.clone()].trim_end_matches('.'),
            &value[run.end..],
        );
        found.extend(uuid_in(word).map(|uuid| (Token::Id, uuid)));
        let is_annotation_key =
            after.starts_with('/') && before.is_empty() && word.ends_with(".io");
        let is_email = before.ends_with('@') && !value.contains(':');
        let first_label = word.split('.').next().unwrap_or(word);
        let is_aws_account = first_label.len() == 12
            && first_label.bytes().all(|byte| byte.is_ascii_digit())
            && value.contains("aws");
        if is_aws_account
            || word.ends_with(".iam.gserviceaccount.com")
            || before.ends_with("projects/") && after.starts_with('/') && key_has(key, "id")
        {
            found.push((Token::Id, first_label));
        } else if BUCKET_SCHEMES.iter().any(|scheme| before.ends_with(scheme)) {
            found.push((Token::Bucket, word));
        } else if !names_software && is_address(word) {
            found.push((Token::Address, word));
        } else if !names_software
            && (is_host(word) || ((names_host || before.ends_with("://")) && may_be_host(word)))
            && !is_email
            && !is_annotation_key
        {
            found.push((Token::Host, word));
        }
    }
    let colons = text::runs(value, |c| c.is_ascii_hexdigit() || c == ':')
        .filter(|run| text::is_whole(value, run))
        .map(|run| &value[run]);
    let is_ipv6 = |word: &&str| {
        word.len() > 5
            && word.parse().is_ok_and(|address: Ipv6Addr| {
                !address.is_loopback() && address.segments()[0] >= 0x2000
            })
    };
    found.extend(colons.filter(is_ipv6).map(|word| (Token::Address, word)));
    found
}

/// An IPv4 address, unless it is a netmask or means the same everywhere.
fn is_address(word: &str) -> bool {
    const PUBLIC_RESOLVERS: [&str; 5] = ["8.8.8.8", "8.8.4.4", "1.1.1.1", "1.0.0.1", "9.9.9.9"];
    let is_particular = |address: Ipv4Addr| {
        !address.is_link_local() && !matches!(address.octets()[0], 0 | 127 | 255)
    };
    word.parse().is_ok_and(is_particular) && !PUBLIC_RESOLVERS.contains(&word)
}

/// Whether the last word of `key` is one of `words`: `imageTag` ends in `tag`, and `hashtag` does
/// not.
fn ends_in_word(key: &str, words: &[&str]) -> bool {
    let is_shouted = !key.contains(char::is_lowercase);
    let start = key
        .rfind(|c: char| "-_.".contains(c) || (c.is_uppercase() && !is_shouted))
        .unwrap_or(0);
    words.iter().any(|word| {
        key[start..]
            .trim_start_matches(['-', '_', '.'])
            .eq_ignore_ascii_case(word)
    })
}

/// Padded base64 of a length that a checksum, a fingerprint or an encoded id has.
fn is_digest(value: &str) -> bool {
    let digits = value.trim_end_matches('=');
    (20..=100).contains(&value.len())
        && value.len().is_multiple_of(4)
        && (1..=2).contains(&(value.len() - digits.len()))
        && digits
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+/-_".contains(&byte))
}

fn is_id_key(key: &str) -> bool {
    let key = key.to_ascii_lowercase().replace(['-', '_'], "");
    key.strip_suffix("id")
        .is_some_and(|start| ID_OWNERS.iter().any(|owner| start.ends_with(owner)))
}

fn uuid_in(word: &str) -> Option<&str> {
    const LENGTH: usize = 36;
    let is_uuid = |text: &&str| {
        text.bytes().enumerate().all(|(at, byte)| {
            if [8, 13, 18, 23].contains(&at) {
                byte == b'-'
            } else {
                byte.is_ascii_hexdigit()
            }
        })
    };
    (0..=word.len().checked_sub(LENGTH)?)
        .map(|start| &word[start..start + LENGTH])
        .find(is_uuid)
}

/// Whether `word` is a host by its ending alone.
fn is_host(word: &str) -> bool {
    let Some((name, ending)) = word.rsplit_once('.') else {
        return false;
    };
    let is_country = ending.len() == 2
        && is_lower_case(ending)
        && !FILE_TYPES.contains(&ending)
        && ending != "id";
    let is_plain =
        may_be_host(word) || (is_outside_cluster(word) && !name.contains(char::is_uppercase));
    (TOP_DOMAINS.contains(&ending) || is_country) && is_plain
}

/// Whether `word` has three or more labels. Where a host is expected, any ending will then do.
fn may_be_host(word: &str) -> bool {
    word.rsplit_once('.')
        .is_some_and(|(name, ending)| name.contains('.') && is_lower_case(ending))
        && is_outside_cluster(word)
}

/// An API group, or a name in the cluster's own DNS, is the same on every cluster.
fn is_outside_cluster(word: &str) -> bool {
    let is_kubernetes = ["k8s.io", "kubernetes.io", "cluster.local", ".svc"]
        .iter()
        .any(|suffix| word.ends_with(suffix));
    word.starts_with(char::is_alphanumeric) && !is_kubernetes
}

fn is_lower_case(ending: &str) -> bool {
    ending.bytes().all(|byte| byte.is_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokens(yaml: &str) -> Vec<(Token, String)> {
        let facts = sites::facts(yaml, "");
        facts
            .iter()
            .flat_map(find)
            .map(|(kind, text)| (kind, text.to_owned()))
            .collect()
    }

    #[test]
    fn finds_identities_inside_strings() {
        for (yaml, kind, token) in [
            ("a: tcp://192.0.2.7:514", Token::Address, "192.0.2.7"),
            ("a: '[2001:db8::7]:53'", Token::Address, "2001:db8::7"),
            (
                "a: x-7c1d0000-52aa-4b0e-9d3c-0f6e8a41b7d2",
                Token::Id,
                "7c1d0000-52aa-4b0e-9d3c-0f6e8a41b7d2",
            ),
            (
                "a: arn:aws:iam::111122223333:role/dns",
                Token::Id,
                "111122223333",
            ),
            (
                "a: dns@acme-42.iam.gserviceaccount.com",
                Token::Id,
                "acme-42",
            ),
            ("a: [--oidc-client-id=portal]", Token::Id, "portal"),
            ("env: [{name: TENANT_ID, value: north}]", Token::Id, "north"),
            (
                "a: bm9ydGgtY2x1c3Rlci0wMQ==",
                Token::Id,
                "bm9ydGgtY2x1c3Rlci0wMQ==",
            ),
            (
                "a: https://vault.example.com/v1",
                Token::Host,
                "vault.example.com",
            ),
            ("a: s3://acme-logs/loki", Token::Bucket, "acme-logs"),
        ] {
            assert_eq!(tokens(yaml), [(kind, token.to_owned())], "{yaml}");
        }
    }

    #[test]
    fn passes_over_what_every_cluster_has() {
        let yaml = "bind: 0.0.0.0\nimage: quay.io/a/b\nfile: run.sh\nsvc: \
             a.b.svc.cluster.local\nversion: 1.2.3.4\nkey: kubernetes.io/os\ntime: \
             '12:30:00'";
        assert_eq!(tokens(yaml), []);
    }
}
