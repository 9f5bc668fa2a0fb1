//! Parses an input as the program that reads it would.

use std::sync::Arc;

use crate::argo::{Fault, manifest};
use crate::files::Files;
use crate::git::Oid;
use crate::index::Index;
use crate::memo::Memo;
use crate::path;
use crate::source_text::SourceText;
use crate::yaml::{self, Document, Unreadable, go_yaml};

/// What a file is read as.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// By Helm.
    Values,
    /// By Argo CD itself, in a directory.
    Manifests,
    /// By Kustomize: a kustomization, a resource or a patch.
    Kustomize,
}

/// What an inspection is remembered by. Equal files share one, unless it names its file.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Content(Oid, Purpose),
    Path(String, Purpose),
}

/// All that is kept of a file.
#[derive(Clone, Default)]
pub struct Inspection {
    pub faults: Arc<[Fault]>,
    /// False if its content cannot be had, or if only our parser refuses it.
    pub is_at_hand: bool,
    /// Whether it may hold an Application or an ApplicationSet.
    pub may_deploy: bool,
    /// Whether it names a repository, which a chart could make Applications from.
    pub names_repository: bool,
    /// Argo CD passes over it.
    pub is_skipped: bool,
}

const SKIP_MARKER: &str = "+argocd:skip-file-rendering";

/// Looks into the files of one tree, once for each purpose.
pub struct Inspector {
    pub files: Files,
    pub index: Index,
    inspected: Memo<Key, Inspection>,
}

impl Inspector {
    pub fn new(index: &Index) -> Self {
        Self {
            files: index.files.clone(),
            index: index.clone(),
            inspected: Memo::default(),
        }
    }

    pub(in crate::argo) fn inspect(&self, path: &str, purpose: Purpose) -> Inspection {
        let inspect = || self.inspect_anew(path, purpose).unwrap_or_default();
        let inspection = self.inspected.get(self.key(path, purpose), inspect);
        if inspection.faults.is_empty() {
            return inspection;
        }
        self.inspected
            .get(Key::Path(path.to_owned(), purpose), inspect)
    }

    /// A fleet has too many values files to keep them all, and only their inspection is needed again.
    fn inspect_anew(&self, path: &str, purpose: Purpose) -> Option<Inspection> {
        if purpose == Purpose::Values {
            let text = self.index.read_up_to(path, yaml::MAX_BYTES).ok()?;
            return Some(inspect(path, &text, purpose, || None));
        }
        let text = self.index.try_text(path).ok()?;
        Some(inspect(path, &text, purpose, || self.index.document(path)))
    }

    fn key(&self, path: &str, purpose: Purpose) -> Key {
        // How a manifest is read depends on its name too.
        match self.files.stored_id(path) {
            Some(id) if purpose != Purpose::Manifests => Key::Content(id, purpose),
            _ => Key::Path(path.to_owned(), purpose),
        }
    }

    /// Whether `path` has been inspected already, and has no fault.
    pub fn is_sound(&self, path: &str) -> bool {
        let known = |purpose| self.inspected.known(&self.key(path, purpose));
        let mut inspections = [Purpose::Values, Purpose::Kustomize]
            .into_iter()
            .filter_map(known);
        inspections.any(|inspection| inspection.faults.is_empty())
    }

    /// Why `path` is no YAML, if it is at hand and is none.
    pub fn syntax_error(&self, path: &str) -> Option<Unreadable> {
        let inspection = self.inspect(path, Purpose::Kustomize);
        inspection.faults.iter().find_map(|fault| match fault {
            Fault::Unparsable(unreadable) => Some(unreadable.clone()),
            _ => None,
        })
    }

    /// Spares parsing a values file again that the caller has found sound.
    pub fn take_as_sound(&self, path: &str) {
        let sound = || Inspection {
            is_at_hand: true,
            ..Inspection::default()
        };
        self.inspected.get(self.key(path, Purpose::Values), sound);
    }

    /// Whether `path` may be a manifest with one of `words`. A values file is not read again for this.
    pub(in crate::argo) fn may_have(&self, path: &str, words: &[&str]) -> bool {
        let has_word = |text: SourceText| words.iter().any(|word| text.contains(word));
        path::is_data(path) && !self.is_known_as_values(path) && has_word(self.index.text(path))
    }

    fn is_known_as_values(&self, path: &str) -> bool {
        self.inspected
            .known(&self.key(path, Purpose::Values))
            .is_some()
    }
}

/// `parsed` may give the file's YAML, which is then not parsed again.
fn inspect(
    path: &str,
    text: &SourceText,
    purpose: Purpose,
    parsed: impl FnOnce() -> Option<Document>,
) -> Inspection {
    let mut inspection = Inspection {
        is_at_hand: true,
        may_deploy: manifest::may_deploy(text.as_bytes()),
        names_repository: text.contains("repoURL"),
        is_skipped: purpose == Purpose::Manifests && text.contains(SKIP_MARKER),
        ..Inspection::default()
    };
    // Argo CD fails only on a file that looks like a manifest, and passes over any other.
    let is_minded = purpose != Purpose::Manifests
        || (!inspection.is_skipped
            && (path.ends_with(".json")
                || ["apiVersion:", "kind:", "metadata:"]
                    .iter()
                    .all(|key| text.contains(key))));
    if is_minded {
        match parsed().map_or_else(|| Document::parse(path, text), Ok) {
            Ok(document) => inspection.faults = faults_of(&document, purpose).into(),
            Err(unreadable) if go_yaml::confirms(&unreadable, text) => {
                inspection.faults = [Fault::Unparsable(unreadable)].into()
            }
            Err(_) => inspection.is_at_hand = false,
        }
    }
    inspection
}

fn faults_of(document: &Document, purpose: Purpose) -> Vec<Fault> {
    let is_json = document
        .text
        .trim_start_matches('\u{feff}')
        .trim_start()
        .starts_with('{');
    let is_read_by_go_yaml =
        purpose == Purpose::Values || (purpose == Purpose::Manifests && !is_json);
    if is_read_by_go_yaml && let Some(refusal) = go_yaml::refusal(document) {
        return vec![Fault::Unparsable(refusal)];
    }
    let repeated = document
        .repeated_keys
        .iter()
        .map(|(first, second)| Fault::RepeatedKey {
            key: second.text().unwrap_or_default().to_owned(),
            first: document.place(first),
            second: document.place(second),
        });
    let mut roots = document.roots.iter().filter(|root| !root.is_null());
    let of_shape = match purpose {
        Purpose::Values => match (roots.next(), roots.next()) {
            (Some(root), _) if !root.is_map() => Some(Fault::Unparsable(Unreadable {
                place: Box::new(document.place(root)),
                cause: "values have to be a map".to_owned(),
                past_limit: false,
            })),
            (_, further) => further.map(|root| Fault::FurtherDocument(document.place(root))),
        },
        Purpose::Manifests if !is_json => roots
            .find(|root| root.text_at("kind").is_none())
            .map(|root| Fault::NoManifest(document.place(root))),
        Purpose::Manifests | Purpose::Kustomize => None,
    };
    repeated.chain(of_shape).collect()
}
