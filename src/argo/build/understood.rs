//! Where a build cannot be confined, it runs only on inputs that are known to name nothing but
//! staged files. So this lists what is allowed, and refuses all else.

use std::collections::HashSet;

use serde_json::Value as Json;

use crate::argo::Unknown;
use crate::argo::inputs::{MAX_FILE_BYTES, unpacked};
use crate::files::{Files, Found};
use crate::index::Index;
use crate::path;
use crate::yaml::{Document, Node};

/// The keys of a kustomization below which there is no path.
const PLAIN_KEYS: &str = "apiVersion kind metadata namespace namePrefix nameSuffix commonLabels labels \
    commonAnnotations images replicas vars sortOptions generatorOptions buildMetadata";
/// Kustomize's own transformers that read no file.
const PLAIN_TRANSFORMERS: &str = "AnnotationsTransformer ImageTagTransformer LabelTransformer \
    NamespaceTransformer PrefixSuffixTransformer PrefixTransformer ReplicaCountTransformer \
    SuffixTransformer";
/// The drafts of JSON Schema that Helm has built in.
const DRAFTS: &str = "schema draft-04/schema draft-06/schema draft-07/schema draft/2019-09/schema \
    draft/2020-12/schema";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// Whether Helm can validate the values of the staged chart without reading anything else.
pub fn schemas(staged: &Files) -> bool {
    let is_understood = |file: &String| match path::file_name(file).to_lowercase().as_str() {
        "values.schema.json" => serde_json::from_str(&Index::new(staged.clone()).text(file))
            .is_ok_and(|schema| is_self_contained(&schema)),
        name => !name.ends_with(".tgz") || !may_hold_schema(staged, file),
    };
    staged
        .below("")
        .is_ok_and(|files| files.iter().all(is_understood))
}

/// The schema of a packed dependency is not looked into, nor an archive inside it.
fn may_hold_schema(staged: &Files, archive: &str) -> bool {
    let packed = staged.at_hand(archive, MAX_FILE_BYTES).unwrap_or_default();
    let bytes = unpacked(&packed);
    let has = |name: &[u8]| memchr::memmem::find(&bytes, name).is_some();
    bytes.is_empty() || bytes.len() >= MAX_FILE_BYTES || has(b"values.schema.json") || has(b".tgz")
}

fn is_self_contained(schema: &Json) -> bool {
    let is_understood = |(key, value): (&String, &Json)| match (key.as_str(), value.as_str()) {
        ("$schema", Some(url)) => url
            .trim_end_matches('#')
            .split_once("://json-schema.org/")
            .is_some_and(|(scheme, draft)| {
                is_among("http https", scheme) && is_among(DRAFTS, draft)
            }),
        ("$comment" | "$anchor" | "$id" | "$dynamicAnchor", Some(_)) => true,
        (key, Some(reference)) => !key.starts_with('$') || reference.starts_with('#'),
        (_, None) => is_self_contained(value),
    };
    match schema {
        Json::Object(fields) => fields.iter().all(is_understood),
        Json::Array(items) => items.iter().all(is_self_contained),
        _ => true,
    }
}

/// Requires that the kustomization in `folder`, and each that it includes, is understood.
pub fn kustomization(staged: &Files, folder: &str) -> Result<(), Unknown> {
    let (mut waiting, mut seen) = (vec![folder.to_owned()], HashSet::new());
    while let Some(folder) = waiting.pop() {
        if !seen.insert(folder.clone()) {
            continue;
        }
        let file = staged.kustomization_in(&folder);
        let file = file.ok_or_else(|| Unknown::NotUnderstood(folder.clone()))?;
        let mut vetting = Vetting {
            staged,
            folder: &folder,
            included: &mut waiting,
        };
        let document = Index::new(staged.clone()).document(&file);
        let root = document.as_ref().and_then(only_map);
        let root = root.ok_or_else(|| Unknown::NotUnderstood(file.clone()))?;
        if let Some((key, ..)) = root
            .pairs()
            .find(|(key, _, value)| !vetting.accepts(key, value))
        {
            return Err(Unknown::NotUnderstood(format!("`{key}` of {file}")));
        }
    }
    Ok(())
}

/// Parsers differ on which of two documents counts.
fn only_map(document: &Document) -> Option<&Node> {
    let mut roots = document.roots.iter().filter(|root| !root.is_null());
    roots
        .next()
        .filter(|root| root.is_map() && has_plain_keys(document) && roots.next().is_none())
}

/// Parsers differ on which of two equal keys counts, and on merge keys.
fn has_plain_keys(document: &Document) -> bool {
    document.repeated_keys.is_empty() && !document.has_merge_key()
}

/// Looks at the keys of one kustomization.
struct Vetting<'a> {
    staged: &'a Files,
    folder: &'a str,
    /// It gains the folders of further kustomizations.
    included: &'a mut Vec<String>,
}

impl Vetting<'_> {
    fn accepts(&mut self, key: &str, value: &Node) -> bool {
        let mut items = value.items().iter();
        match key {
            _ if value.is_empty() || is_among(PLAIN_KEYS, key) => true,
            "openapi" => self.has_only(value, "version"),
            _ if !value.is_list() => false,
            "resources" | "bases" | "components" => items.all(|item| self.is_resource(item)),
            "crds" | "configurations" => items.all(|item| self.is_file(item.text())),
            "patches" | "patchesJson6902" => {
                items.all(|item| self.has_only(item, "patch target options"))
            }
            "replacements" => items.all(|item| self.has_only(item, "source sourceValue targets")),
            "patchesStrategicMerge" => {
                items.all(|item| self.is_file(item.text()) || inline(item).is_some())
            }
            "configMapGenerator" | "secretGenerator" => items.all(|item| self.is_generator(item)),
            "transformers" => items.all(|item| self.is_plain_transformer(item)),
            _ => false,
        }
    }

    /// Whether `map` has no key but those of `plain`, and a `path` to a staged file.
    fn has_only(&self, map: &Node, plain: &str) -> bool {
        map.is_map()
            && map.pairs().all(|(key, _, value)| {
                is_among(plain, key) || (key == "path" && self.is_file(value.text()))
            })
    }

    fn is_generator(&self, generator: &Node) -> bool {
        let is_understood = |(key, _, value): (&str, &Node, &Node)| match key {
            "env" => self.is_file(value.text()),
            "envs" => value.items().iter().all(|file| self.is_file(file.text())),
            // A file may be given a key, as `key=path`.
            "files" => value.items().iter().all(|file| {
                let written = file.text().unwrap_or_default();
                self.is_file(Some(
                    written.split_once('=').map_or(written, |(_, path)| path),
                ))
            }),
            _ => is_among("name namespace behavior literals options type", key),
        };
        generator.is_map() && generator.pairs().all(is_understood)
    }

    fn is_plain_transformer(&self, item: &Node) -> bool {
        let in_file = || Index::new(self.staged.clone()).document(&self.resolve(item.text()?)?);
        inline(item).or_else(in_file).is_some_and(|document| {
            let is_plain = |root: &Node| {
                root.text_at("apiVersion") == Some("builtin")
                    && root
                        .text_at("kind")
                        .is_some_and(|kind| is_among(PLAIN_TRANSFORMERS, kind))
            };
            has_plain_keys(&document)
                && document
                    .roots
                    .iter()
                    .all(|root| root.is_null() || is_plain(root))
        })
    }

    fn is_resource(&mut self, item: &Node) -> bool {
        let Some(path) = item.text().and_then(|written| self.resolve(written)) else {
            return false;
        };
        let found = self.staged.find(&path);
        if found == Found::Folder {
            self.included.push(path);
        }
        matches!(found, Found::Folder | Found::File)
    }

    fn is_file(&self, written: Option<&str>) -> bool {
        let path = written.and_then(|written| self.resolve(written));
        path.is_some_and(|path| self.staged.has_file(&path))
    }

    /// `None` for what Kustomize may take for a URL, even if a file has that name.
    fn resolve(&self, written: &str) -> Option<String> {
        let is_plain = |c: char| c.is_alphanumeric() || "-_./+, ".contains(c);
        let is_local = written.chars().all(is_plain)
            && !written.starts_with('/')
            && !written.to_lowercase().starts_with("github.com");
        is_local.then(|| path::resolve(self.folder, written))?
    }
}

/// The YAML that `item` gives in line. Kustomize takes it for a path or a URL if it does not like the
/// YAML, so it must not lead anywhere as one.
fn inline(item: &Node) -> Option<Document> {
    let written = item.text().filter(|text| text.contains('\n'))?;
    let first_word = written.split(char::is_whitespace).next()?;
    let leads_nowhere = !written.contains("/..")
        && !written.contains("../")
        && !written.contains("\\..")
        && !first_word.contains(['/', '@', '\\']);
    leads_nowhere.then(|| Document::parse("", written).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::{Change, File};
    use crate::path::RepoPath;

    fn staged(files: &[(&str, &str)]) -> Files {
        let change = |(path, text): &(&str, &str)| Change {
            path: RepoPath::new(*path).unwrap(),
            file: Some(File::plain(text)),
        };
        let changes: Vec<_> = files.iter().map(change).collect();
        Files::empty().with(&changes).unwrap()
    }

    fn is_understood(text: &str) -> bool {
        let files = staged(&[
            ("app/kustomization.yaml", text),
            (
                "app/a.yaml",
                "{apiVersion: builtin, kind: LabelTransformer}",
            ),
            ("app/list.yaml", "{apiVersion: builtin, kind: List}"),
            ("app/github.com/a/b/kustomization.yaml", "resources: []"),
            ("base/kustomization.yaml", "resources: [../app/a.yaml]"),
            ("bad/kustomization.yaml", "Resources: [a.yaml]"),
        ]);
        kustomization(&files, "app").is_ok()
    }

    #[test]
    fn a_kustomization_is_understood_if_each_key_is_known_and_each_path_staged() {
        for text in [
            "resources: [a.yaml, ../base]\nnamespace: a",
            "patches: [{path: a.yaml}, {patch: 'a: https://example.com', target: {kind: A}}]",
            "secretGenerator: [{name: a, files: [key=a.yaml], literals: [a=/etc/passwd]}]",
            "transformers: [a.yaml]",
            "patchesStrategicMerge: [\"kind: A\\nspec: {}\"]",
        ] {
            assert!(is_understood(text), "{text}");
        }
        for text in [
            "Resources: [a.yaml]",
            "resources: [../bad]",
            "resources: [github.com/a/b]",
            "resources: [../../outside.yaml]",
            "resources: [/etc/passwd]\nresources: []",
            "patches: [{Path: a.yaml}]",
            "configMapGenerator: [{envs: ['http://example.com/?x=a.yaml']}]",
            "configMapGenerator: [{Files: [a.yaml]}]",
            "transformers: [list.yaml]",
            "generators: [a.yaml]",
            "openapi: {path: /etc/passwd}",
            "patchesStrategicMerge: [\"a: b\\n#/../../../etc/passwd\"]",
        ] {
            assert!(!is_understood(text), "{text}");
        }
    }

    #[test]
    fn a_schema_is_understood_if_it_refers_only_to_itself() {
        let is_understood = |text| schemas(&staged(&[("chart/values.schema.json", text)]));
        assert!(is_understood(
            r##"{"$schema": "http://json-schema.org/draft-07/schema#", "items": {"$ref": "#/a"}}"##
        ));
        for text in [
            r#"{"$schema": "http://example.com/meta.json"}"#,
            r#"{"anyOf": [{"$ref": "other.json"}]}"#,
            r#"{"\u0024dynamicRef": "file:///etc/passwd"}"#,
            "{",
        ] {
            assert!(!is_understood(text), "{text}");
        }
    }
}
