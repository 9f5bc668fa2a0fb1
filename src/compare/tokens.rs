//! Recognises the kinds of value that identify one cluster: addresses, ids, hosts and buckets.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::leaves::{self, Leaf};
use super::{CLAIM_KEYS, words};
use crate::app_list::{is_repo_key, key_has};
use crate::layout::is_public_host;
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// The id by which a controller claims what it has made.
    Owner,
    Address,
    Id,
    Host,
    Bucket,
}

/// A token, and the value that holds it. A line of a file that is not YAML is no leaf.
pub struct Found {
    pub kind: Token,
    pub text: String,
    pub leaf: Option<Leaf>,
}

/// The tokens of a file that are no secret. `address` is that of the text, if it is a part of a file.
pub fn in_text(text: &str, address: &str) -> Vec<Found> {
    let found = |(kind, text): (Token, &str), leaf: Option<&Leaf>| Found {
        kind,
        text: text.to_owned(),
        leaf: leaf.cloned(),
    };
    let Some(leaves) = leaves::opened(text, address) else {
        return text
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'))
            .flat_map(|line| find(software_key(line), line))
            .map(|token| found(token, None))
            .collect();
    };
    // What describes a CRD or a chart quotes hosts and addresses that are nobody's.
    let has = |key: &str, values: &[&str]| {
        leaves
            .iter()
            .any(|leaf| leaf.key() == key && values.contains(&leaf.value()))
    };
    let is_chart =
        has("apiVersion", &["v1", "v2"]) && leaves.iter().all(|leaf| leaf.key() != "kind");
    let has_crd = leaves
        .iter()
        .any(|leaf| leaf.value() == "CustomResourceDefinition");
    let open = leaves
        .iter()
        .filter(|leaf| !is_chart && !leaf.key().contains("openAPIV3Schema"))
        .filter(|leaf| !(has_crd && leaf.key().ends_with("metadata.name")))
        .filter(|leaf| !leaf.is_secret() || is_sealed(leaf.value()));
    open.flat_map(|leaf| {
        of(leaf)
            .into_iter()
            .map(move |token| found(token, Some(leaf)))
    })
    .collect()
}

/// The key of a `line` in a template, if that names software, as `apiVersion` does.
fn software_key(line: &str) -> &str {
    let key = line
        .trim_start_matches([' ', '-'])
        .split_once(": ")
        .map(|(key, _)| key);
    key.filter(|key| ends_in_word(key, &SOFTWARE_KEYS))
        .unwrap_or_default()
}

pub fn of(leaf: &Leaf) -> Vec<(Token, &str)> {
    let mut found = find(leaf.label(), leaf.value());
    found.retain(|(kind, _)| *kind != Token::Bucket || leaf.is_string());
    found
}

const SOFTWARE_KEYS: [&str; 11] = [
    "image",
    "repository",
    "registry",
    "repo",
    "version",
    "tag",
    "group",
    "groups",
    "finalizers",
    "provisioner",
    "driver",
];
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
fn find<'v>(key: &str, value: &'v str) -> Vec<(Token, &'v str)> {
    let mut found = Vec::new();
    let is_one_word = !value.contains(char::is_whitespace)
        && !value.contains("{{")
        && !value.contains('$')
        && !value.starts_with('.')
        && value.len() > 2;
    if is_one_word && CLAIM_KEYS.owners.has(key) {
        return vec![(Token::Owner, value)];
    }
    let is_variable =
        |word: &words::KeyedWord<'_>| value[..word.span.start].ends_with(['$', '(', '{']);
    let owners =
        words::of(value).filter(|word| CLAIM_KEYS.owners.has(word.lead) && !is_variable(word));
    found.extend(owners.map(|word| (Token::Owner, &value[word.span])));
    if is_one_word && (is_id_key(key) || is_digest(value) || is_sealed(value)) {
        found.push((Token::Id, value));
    }
    if is_one_word
        && key_has(key, "bucket")
        && !value.contains("://")
        && value.contains(char::is_alphabetic)
    {
        found.push((Token::Bucket, value));
    }
    found.extend(
        words::of(value)
            .filter(|word| is_id_key(word.lead) && word.span.len() > 2)
            .map(|word| (Token::Id, &value[word.span])),
    );
    found.extend(in_words(key, value));

    found.extend(addresses_with_colons(value).map(|word| (Token::Address, word)));
    found
}

/// The ids, buckets, IPv4 addresses and hosts among the words of `value`.
fn in_words<'v>(key: &str, value: &'v str) -> Vec<(Token, &'v str)> {
    let is_path = value.starts_with(['.', '/']) && value.contains('/');
    let names_software = is_path || is_repo_key(key) || ends_in_word(key, &SOFTWARE_KEYS);
    let names_host = ends_in_word(
        key,
        &["host", "hosts", "hostname", "domain", "endpoint", "server"],
    );
    let mut found = Vec::new();
    for run in text::runs(value, |c| c.is_ascii_alphanumeric() || c == '-' || c == '.') {
        let (before, word, after) = (
            &value[..run.start],
            value[run.clone()].trim_end_matches('.'),
            &value[run.end..],
        );
        found.extend(
            uuid_in(word)
                .or((is_resource_id(word) || is_access_key_id(word)).then_some(word))
                .map(|id| (Token::Id, id)),
        );
        let is_annotation_key =
            after.starts_with('/') && before.is_empty() && word.ends_with(".io");
        // `net.ipv4.ip_forward` is a setting, and `tls.ca` a file.
        let is_other_word = after.starts_with('_')
            || ends_in_word(key, &["key", "path", "file"]) && word.matches('.').count() == 1;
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
        } else if !names_software
            && word.splitn(2, '-').all(is_address)
            && !is_private_range(key, word, after)
        {
            found.push((Token::Address, word));
        } else if !names_software
            && (is_host(word) || ((names_host || before.ends_with("://")) && may_be_host(word)))
            && !is_public_host(word)
            && !is_email
            && !is_annotation_key
            && !is_other_word
        {
            found.push((Token::Host, word));
        }
    }
    found
}

/// The public IPv6 addresses and the MAC addresses in `value`.
fn addresses_with_colons(value: &str) -> impl Iterator<Item = &str> {
    let colons = text::runs(value, |c| c.is_ascii_hexdigit() || c == ':')
        .filter(|run| text::is_whole(value, run))
        .map(|run| &value[run]);
    let is_ipv6 = |word: &&str| {
        word.len() > 5
            && word.parse().is_ok_and(|address: Ipv6Addr| {
                !address.is_loopback() && address.segments()[0] >= 0x2000
            })
    };
    colons.filter(move |word| is_ipv6(word) || is_mac(word))
}

pub(super) fn is_mac(word: &str) -> bool {
    let is_pair = |pair: &str| pair.len() == 2 && pair.bytes().all(|byte| byte.is_ascii_hexdigit());
    word.split(':').count() == 6 && word.split(':').all(is_pair)
}

/// An IPv4 address, unless it is a netmask or means the same everywhere.
fn is_address(word: &str) -> bool {
    const PUBLIC_RESOLVERS: [&str; 5] = ["8.8.8.8", "8.8.4.4", "1.1.1.1", "1.0.0.1", "9.9.9.9"];
    let is_particular = |address: Ipv4Addr| {
        !address.is_link_local() && !matches!(address.octets()[0], 0 | 127 | 255)
    };
    word.parse().is_ok_and(is_particular) && !PUBLIC_RESOLVERS.contains(&word)
}

/// A whole private range, or any private address among a proxy's exceptions. `after` follows `word`.
fn is_private_range(key: &str, word: &str, after: &str) -> bool {
    const RANGES: [(&str, &str); 4] = [
        ("10.0.0.0", "/8"),
        ("172.16.0.0", "/12"),
        ("192.168.0.0", "/16"),
        ("100.64.0.0", "/10"),
    ];
    let is_exception = key_has(&key.replace(['-', '_'], ""), "noproxy")
        && word
            .parse()
            .is_ok_and(|address: Ipv4Addr| address.is_private());
    is_exception
        || RANGES
            .iter()
            .any(|(network, size)| word == *network && after.starts_with(size))
}

/// What `kubeseal` gives for one value, which only the cluster that it was sealed for can open.
fn is_sealed(value: &str) -> bool {
    value.len() > 600
        && value.starts_with("Ag")
        && value
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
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

/// As AWS writes them: `vpc-`, `subnet-` or the like, and 17 hex digits.
pub(super) fn is_resource_id(word: &str) -> bool {
    word.split_once('-').is_some_and(|(kind, serial)| {
        is_lower_case(kind)
            && serial.len() == 17
            && serial.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

/// The public half of an AWS access key.
fn is_access_key_id(word: &str) -> bool {
    word.len() == 20 && word.starts_with("AKIA") && !word.contains(char::is_lowercase)
}

fn is_id_key(key: &str) -> bool {
    let key = key.to_ascii_lowercase().replace(['-', '_'], "");
    key.strip_suffix("id")
        .is_some_and(|start| ID_OWNERS.iter().any(|owner| start.ends_with(owner)))
}

pub(super) fn uuid_in(word: &str) -> Option<&str> {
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
pub(super) fn is_host(word: &str) -> bool {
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
        in_text(yaml, "")
            .into_iter()
            .map(|found| (found.kind, found.text))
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
            ("txtOwnerId: edge", Token::Owner, "edge"),
            (
                "a: [192.0.2.50-192.0.2.60]",
                Token::Address,
                "192.0.2.50-192.0.2.60",
            ),
            (
                "a: vpc-0123456789abcdef0",
                Token::Id,
                "vpc-0123456789abcdef0",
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
