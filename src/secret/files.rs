//! Recognises files that hold a secret. Each is sealed for, or belongs to, one cluster.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use super::find::{find, sets_data_of_secret};
use super::tree::has_placeholder;
use super::{Secrecy, holds_secret};
use crate::finding::Place;
use crate::index::Index;
use crate::memo::Memo;
use crate::path;
use crate::yaml::{Document, Node};

const PRIVATE_KEY: &str = "holds a private key";
const LOGIN: &str = "holds a login";

const MARKS: [(&str, &str); 12] = [
    ("ENC[AES256_GCM,", "is encrypted with SOPS"),
    ("\0GITCRYPT\0", "is encrypted with git-crypt"),
    ("$ANSIBLE_VAULT;", "is encrypted with Ansible Vault"),
    ("BEGIN AGE ENCRYPTED FILE", "is encrypted with age"),
    ("BEGIN PGP MESSAGE", "is encrypted with PGP"),
    ("PRIVATE KEY-----", PRIVATE_KEY),
    ("PRIVATE KEY BLOCK-----", PRIVATE_KEY),
    ("AGE-SECRET-KEY-1", PRIVATE_KEY),
    ("PuTTY-User-Key-File-", PRIVATE_KEY),
    // ` PRIVATE KEY` in base64, at each of the three places where it can start.
    ("IFBSSVZBVEUgS0VZ", PRIVATE_KEY),
    ("BQUklWQVRFIEtFW", PRIVATE_KEY),
    ("gUFJJVkFURSBLRV", PRIVATE_KEY),
];

/// Parts of a file's name, after a dot, for formats that have no mark.
const EXTENSIONS: [(&[&str], &str); 3] = [
    (&["sops", "enc", "gpg", "age"], "is encrypted"),
    (
        &[
            "p12", "pfx", "p8", "pk8", "jks", "jceks", "keystore", "keytab", "kdbx",
        ],
        "is a store of keys",
    ),
    (&["netrc", "pgpass", "htpasswd", "git-credentials"], LOGIN),
];

/// What makes the file a secret, going by its name and its content. It completes "the file …".
pub fn reason(file: &str, bytes: &[u8]) -> Option<&'static str> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    by_mark(&text)
        .or_else(|| in_document(file, &text))
        .or_else(|| by_name(file))
        .or_else(|| in_variables(file, &text))
}

/// The files of one tree that its kustomizations put into Secrets: the inputs of a
/// `secretGenerator`, and the patches of a Secret's data. Nothing in such a file says so.
pub struct SecretFiles {
    tree: Index,
    by_folder: Memo<String, Arc<HashSet<String>>>,
}

impl SecretFiles {
    pub fn of(tree: &Index) -> Self {
        Self {
            tree: tree.clone(),
            by_folder: Memo::default(),
        }
    }

    /// Only the kustomizations in the file's folder and above it are asked. Kustomize reads no file
    /// from outside a kustomization's folder, unless it is told to.
    pub fn has(&self, file: &str) -> bool {
        path::folders_above(file).any(|folder| {
            let documents = path::KUSTOMIZATIONS.iter().filter_map(|name| {
                self.tree.document_with(
                    &path::join(folder, name),
                    &["Secret", "Generator", "generator"],
                )
            });
            let inputs = documents
                .filter_map(|document| Some(secret_inputs(&self.tree, folder, document.root()?)));
            self.by_folder
                .get(folder.to_owned(), || Arc::new(inputs.flatten().collect()))
                .contains(file)
        })
    }

    /// Like the function `reason`, with these files too.
    pub fn reason(&self, file: &str, bytes: &[u8]) -> Option<&'static str> {
        reason(file, bytes).or_else(|| self.has(file).then_some("goes into a Secret"))
    }

    /// The bytes `span` of `file`, whose content is `text`. The line is quoted only if it may be.
    pub fn place(&self, file: &str, text: &str, span: Range<usize>) -> Place {
        let place = Place::within(file, text, span);
        Place {
            excerpt: place.excerpt.filter(|_| !self.has(file)),
            ..place
        }
    }
}

/// Whether no line of the file may be quoted. YAML has keys, which tell its secrets from the rest.
pub(super) fn is_secret_throughout(file: &str, text: &str) -> bool {
    !path::is_data(file)
        && by_mark(text)
            .or_else(|| by_name(file))
            .or_else(|| in_variables(file, text))
            .is_some()
}

/// The files that the kustomization `root`, which is in `folder`, puts into Secrets.
fn secret_inputs(tree: &Index, folder: &str, root: &Node) -> Vec<String> {
    // Kustomize reads its keys in any case.
    fn under<'n>(map: &'n Node, keys: &'static [&str]) -> impl Iterator<Item = &'n Node> {
        let pairs = map.pairs();
        pairs
            .filter(|(key, ..)| keys.iter().any(|known| known.eq_ignore_ascii_case(key)))
            .flat_map(|(.., value)| value.items().iter().chain(value.text().map(|_| value)))
    }
    // A generator may also be configured in a file of its own, or in line.
    let configured: Vec<_> = under(root, &["generators"])
        .filter_map(Node::text)
        .filter_map(|written| {
            let in_file = path::resolve(folder, written).and_then(|file| tree.document(&file));
            in_file.or_else(|| Document::parse("", written).ok())
        })
        .flat_map(|document| document.roots)
        .filter(|generator| generator.text_at("kind") == Some("SecretGenerator"))
        .collect();
    let generated = under(root, &["secretGenerator"])
        .chain(&configured)
        .flat_map(|generator| under(generator, &["files", "envs", "env"]))
        // A file may be given a key, as `key=path`.
        .filter_map(|input| path::resolve(folder, input.text()?.rsplit('=').next()?));
    let sets_data = |patch: &String| sets_data_of_secret(&tree.text(patch));
    let patches = under(root, &["patches", "patchesJson6902"])
        .filter(|patch| patch.text_at("target.kind") == Some("Secret"))
        .filter_map(|patch| path::resolve(folder, patch.text_at("path")?))
        .filter(sets_data);
    generated.chain(patches).collect()
}

fn by_mark(text: &str) -> Option<&'static str> {
    let mut marks = MARKS.iter();
    marks
        .find(|(mark, _)| text.contains(mark))
        .map(|(_, reason)| *reason)
}

fn extensions(file: &str) -> impl Iterator<Item = &str> {
    path::file_name(file).split('.').skip(1)
}

fn by_name(file: &str) -> Option<&'static str> {
    if path::file_name(file) == ".sops.yaml" {
        return Some("names the keys that SOPS encrypts with");
    }
    let listed = EXTENSIONS
        .iter()
        .find(|(known, _)| extensions(file).any(|part| known.contains(&part)));
    listed
        .map(|(_, reason)| *reason)
        .or(file.ends_with(".key").then_some(PRIVATE_KEY))
}

fn in_document(file: &str, text: &str) -> Option<&'static str> {
    if !["Secret", "sops", "encryptedData", "user", "auths", "kty"]
        .iter()
        .any(|word| text.contains(word))
    {
        return None;
    }
    let Ok(document) = Document::parse(file, text) else {
        // A template of a manifest does not parse.
        return declares_secret(text).then_some("holds a Secret");
    };
    let mut found = None;
    for root in &document.roots {
        root.walk(&mut |keys, node| found = found.or_else(|| in_node(keys, node)));
    }
    found
}

/// In text that is not parsed. Indented, a `kind` is only a reference to a Secret.
fn declares_secret(text: &str) -> bool {
    let mut kinds = text
        .lines()
        .filter_map(|line| line.strip_prefix("kind:")?.split('#').next());
    let only_deletes =
        text.contains("$patch: delete") && !text.contains("\ndata:") && !text.contains("Data:");
    !only_deletes
        && kinds.any(|kind| {
            matches!(
                kind.trim().trim_matches(['"', '\'']),
                "Secret" | "SealedSecret"
            )
        })
}

fn in_variables(file: &str, text: &str) -> Option<&'static str> {
    let is_env = extensions(file).any(|part| ["env", "envrc", "npmrc"].contains(&part));
    if !is_env && path::file_name(file) != "credentials" {
        return None;
    }
    // Such a file feeds a Secret, so even a name that only may be a secret's counts.
    let may_be_secret = |name: &str| {
        ["password", "secret", "token", "_key"]
            .iter()
            .any(|word| name.to_lowercase().contains(word))
    };
    let mut names = text
        .lines()
        .filter_map(|line| Some(line.split_once('=')?.0));
    let mut secrets = find(text).into_iter();
    (names.any(may_be_secret) || secrets.any(|secret| secret.secrecy == Secrecy::Password))
        .then_some("sets a secret variable")
}

/// Whether Kubernetes or the Vault plugin gives the Secret `node` all of its values.
fn is_filled_in_later(node: &Node) -> bool {
    let mut values = ["data", "stringData"]
        .into_iter()
        .filter_map(|key| node.get(key))
        .flat_map(Node::pairs)
        .map(|(.., value)| value.text().unwrap_or_default())
        .peekable();
    if values.peek().is_none() {
        return node.text_at("type") == Some("kubernetes.io/service-account-token");
    }
    let has_vault_path = node
        .at("metadata.annotations")
        .is_some_and(|annotations| annotations.get("avp.kubernetes.io/path").is_some());
    values.all(|value| {
        (has_vault_path || value.contains("<path:"))
            && has_placeholder(value)
            && !holds_secret(value)
    })
}

fn in_node(keys: &[&str], node: &Node) -> Option<&'static str> {
    let has_data = || node.get("data").or(node.get("stringData")).is_some();
    let has_any = |fields: &[&str]| {
        fields
            .iter()
            .any(|field| node.text_at(field).is_some_and(|text| !text.is_empty()))
    };
    let is_manifest = keys.is_empty() && node.text_at("$patch") != Some("delete");
    match node.text_at("kind") {
        Some("Secret") if is_filled_in_later(node) => None,
        Some("Secret") if is_manifest || has_data() => Some("holds a Secret"),
        _ if node.get("encryptedData").is_some() => Some("holds a sealed secret"),
        _ if keys == ["sops"] && node.get("mac").is_some() => Some("is encrypted with SOPS"),
        // A kubeconfig, Docker's config.json and a JSON Web Key.
        _ if keys == ["users", "user"] && has_any(&["client-key-data", "token", "password"]) => {
            Some(LOGIN)
        }
        _ if matches!(keys, [.., "auths", _])
            && has_any(&["auth", "password", "identitytoken"]) =>
        {
            Some(LOGIN)
        }
        _ if has_any(&["kty"]) && has_any(&["d", "k"]) => Some(PRIVATE_KEY),
        // A manifest may be written as a string in a chart's values.
        _ => node
            .text()
            .filter(|text| declares_secret(text))
            .map(|_| "holds a Secret"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_known_in_their_usual_formats() {
        let utf16: Vec<u8> = "\u{feff}kind: Secret\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let held_back: [(&str, &[u8]); 14] = [
            ("a.asc", b"-----BEGIN PGP PRIVATE KEY BLOCK-----"),
            ("keys.txt", b"# created\nAGE-SECRET-KEY-1X"),
            ("a.pfx", b"\x30\x82"),
            ("tls.key", b"\x30\x82"),
            ("a.yaml", b"key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0t"),
            (
                "a.yaml",
                b"key: LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQ==",
            ),
            ("a.yaml", b"key: LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtFWS0tLS0t"),
            ("config", b"users:\n- {name: a, user: {token: abc}}"),
            (
                "config.json",
                br#"{"auths": {"example.com": {"auth": "YTpi"}}}"#,
            ),
            ("jwk.json", br#"{"keys": [{"kty": "EC", "d": "abc"}]}"#),
            (".env.local", b"export DB_PASS=abc"),
            (".netrc", b"machine a login b password c"),
            ("a.yaml", b"\xef\xbb\xbfkind: Secret\n{{ if .a }}"),
            ("a.yaml", &utf16),
        ];
        for (file, bytes) in held_back {
            assert!(
                reason(file, bytes).is_some(),
                "{file}: {}",
                bytes.escape_ascii()
            );
        }
        for (file, text) in [
            ("ca.pem", "-----BEGIN CERTIFICATE-----"),
            (
                "config",
                "users:\n- {name: a, user: {exec: {command: aws}}}",
            ),
            ("jwks.json", r#"{"kty": "RSA", "n": "abc"}"#),
            ("a.env", "LEVEL=info"),
        ] {
            assert_eq!(reason(file, text.as_bytes()), None, "{file}");
        }
    }

    #[test]
    fn a_secret_is_told_from_a_reference_to_one() {
        for secret in [
            "a: ENC[AES256_GCM,data:x]",
            "kind: Secret\n",
            "extra:\n- {kind: Secret, stringData: {a: b}}",
            "spec: {encryptedData: {a: b}}",
            "kind: Secret\nstringData: {a: <b>}",
            "kind: Secret\nstringData: {a: '<path:a#b>', c: d}",
            "kind: Secret\nstringData: {a: '{\"user\": \"<path:a#b>\", \"password\": \"c\"}'}",
            "kind: Secret\ntype: kubernetes.io/service-account-token\ndata: {token: YQ==}",
            "patch: |\n  $patch: delete\n  kind: Secret\n  stringData: {a: b}",
        ] {
            assert!(
                reason("values.yaml", secret.as_bytes()).is_some(),
                "{secret}"
            );
        }
        for plain in [
            "certificateRefs:\n- {kind: Secret, name: tls}",
            "existingSecret: grafana",
            "kind: Secret\ntype: kubernetes.io/service-account-token",
            "kind: Secret\nstringData: {a: '<path:a#b>'}",
            "kind: Secret\nmetadata: {annotations: {avp.kubernetes.io/path: a}}\nstringData: {a: <b>}",
            "$patch: delete\nkind: Secret\nmetadata: {name: a}",
            "patch: |\n  $patch: delete\n  kind: Secret\n  metadata: {name: a}",
            "kind: ExternalSecret\nspec: {data: []}",
        ] {
            assert_eq!(reason("values.yaml", plain.as_bytes()), None, "{plain}");
        }
    }
}
