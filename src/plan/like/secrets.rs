//! Recognises files that hold a secret. Each is sealed for, or belongs to, one cluster.

use crate::fleet::values::key_has;
use crate::path;
use crate::yaml::{Document, Node};

const MARKS: [(&str, &str); 5] = [
    ("ENC[AES256_GCM,", "is encrypted with SOPS"),
    ("PRIVATE KEY-----", "holds a private key"),
    ("\0GITCRYPT\0", "is encrypted with git-crypt"),
    ("$ANSIBLE_VAULT;", "is encrypted with Ansible Vault"),
    ("BEGIN AGE ENCRYPTED FILE", "is encrypted with age"),
];

/// What makes the file a secret, to complete "the file …".
pub fn reason(file: &str, bytes: &[u8]) -> Option<&'static str> {
    let has = |mark: &str| memchr::memmem::find(bytes, mark.as_bytes()).is_some();
    let by_name = || {
        path::file_name(file)
            .split('.')
            .skip(1)
            .any(|part| ["sops", "enc", "gpg", "age"].contains(&part))
            .then_some("is encrypted")
    };
    let by_content = || {
        if !["Secret", "sops", "encryptedData"].into_iter().any(has) {
            return None;
        }
        let Ok(document) = Document::from_bytes(file, bytes.to_vec()) else {
            // A template of a manifest does not parse.
            return declares_secret(&String::from_utf8_lossy(bytes)).then_some("holds a Secret");
        };
        let mut found = None;
        document
            .roots
            .iter()
            .for_each(|root| root.walk(&mut |keys, node| found = found.or_else(|| in_node(keys, node))));
        found
    };
    MARKS
        .iter()
        .find(|(mark, _)| has(mark))
        .map(|(_, reason)| *reason)
        .or_else(by_content)
        .or_else(by_name)
        .or_else(|| in_variables(file, bytes))
}

/// In text that is not parsed. Indented, a `kind` is only a reference to a Secret.
fn declares_secret(text: &str) -> bool {
    let mut kinds = text.lines().filter_map(|line| line.strip_prefix("kind:")?.split('#').next());
    kinds.any(|kind| matches!(kind.trim().trim_matches(['"', '\'']), "Secret" | "SealedSecret"))
}

fn in_variables(file: &str, bytes: &[u8]) -> Option<&'static str> {
    let is_secret =
        |name: &str| ["password", "secret", "token", "_key"].iter().any(|word| key_has(name, word));
    let sets_one = || {
        String::from_utf8_lossy(bytes)
            .lines()
            .filter_map(|line| line.split_once('='))
            .any(|(name, _)| is_secret(name))
    };
    (path::file_name(file).split('.').skip(1).any(|part| part == "env") && sets_one())
        .then_some("sets a secret variable")
}

fn in_node(keys: &[&str], node: &Node) -> Option<&'static str> {
    let has_data = || node.get("data").or(node.get("stringData")).is_some();
    match node.text_at("kind") {
        Some("Secret") if keys.is_empty() || has_data() => Some("holds a Secret"),
        _ if node.get("encryptedData").is_some() => Some("holds a sealed secret"),
        _ if keys == ["sops"] && node.get("mac").is_some() => Some("is encrypted with SOPS"),
        // A manifest may be written as a string in a chart's values.
        _ => node.text().filter(|text| declares_secret(text)).map(|_| "holds a Secret"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_told_from_a_reference_to_one() {
        for secret in [
            "a: ENC[AES256_GCM,data:x]",
            "kind: Secret\n",
            "extra:\n- {kind: Secret, stringData: {a: b}}",
            "spec: {encryptedData: {a: b}}",
        ] {
            assert!(reason("values.yaml", secret.as_bytes()).is_some(), "{secret}");
        }
        for plain in [
            "certificateRefs:\n- {kind: Secret, name: tls}",
            "existingSecret: grafana",
            "kind: ExternalSecret\nspec: {data: []}",
        ] {
            assert_eq!(reason("values.yaml", plain.as_bytes()), None, "{plain}");
        }
    }
}
