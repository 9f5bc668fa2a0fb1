//! What an Application's `kustomize` options do to a kustomization. Argo CD runs `kustomize edit` for
//! them, which kubectl does not have.

use serde_json::{Map, Value as Json, json};

use crate::argo::Source;
use crate::yaml::Node;

/// In an image, it keeps the part that the kustomization has.
const KEEP: &str = "*";

/// The options that are not empty, with build variables filled in.
#[derive(Debug)]
pub struct Options(Map<String, Json>);

impl Options {
    /// `components` are those of the source's that exist. `expand` fills build variables in.
    pub fn of(source: &Source, components: Vec<String>, expand: impl Fn(&str) -> String) -> Self {
        let is_expanded = |key: &str| match key {
            "commonAnnotations" => source.is_true_at("kustomize.commonAnnotationsEnvsubst"),
            _ => matches!(key, "images" | "commonLabels"),
        };
        let option = |(key, _, value): (&str, &Node, &Node)| {
            let mut fill =
                |text: &str| (is_expanded(key) && text.contains('$')).then(|| expand(text));
            (key.to_owned(), value.with_strings(&mut fill).to_json())
        };
        let mut given: Map<_, _> = source
            .at("kustomize")
            .into_iter()
            .flat_map(Node::pairs)
            .map(option)
            .collect();
        given.insert("components".to_owned(), json!(components));
        given.retain(|key, value| !Node::from_json(value).is_empty() && key != "version");
        Self(given)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn items(&self, key: &str) -> &[Json] {
        self.0
            .get(key)
            .and_then(Json::as_array)
            .map_or(&[], Vec::as_slice)
    }

    fn is_on(&self, key: &str) -> bool {
        self.0.get(key) == Some(&json!(true))
    }

    /// The error is what `kustomize edit` would refuse with.
    pub fn apply_to(&self, kustomization: &mut Json) -> Result<(), String> {
        for key in ["namePrefix", "nameSuffix", "namespace"] {
            if let Some(value) = self.0.get(key) {
                kustomization[key] = value.clone();
            }
        }
        for written in self.items("images").iter().filter_map(Json::as_str) {
            set_image(list_at(kustomization, "images"), written);
        }
        for replica in self.items("replicas") {
            let count = &replica["count"];
            let count = count.as_u64().or_else(|| count.as_str()?.parse().ok());
            let replicas = list_at(kustomization, "replicas");
            replicas.retain(|old| old["name"] != replica["name"]);
            replicas.push(json!({"name": replica["name"], "count": count}));
        }
        for patch in self.items("patches") {
            list_at(kustomization, "patches").push(patch.clone());
        }
        for component in self.items("components") {
            let components = list_at(kustomization, "components");
            components.extend((!components.contains(component)).then(|| component.clone()));
        }
        if self.0.contains_key("commonLabels") {
            self.add_pairs(
                self.labels_in(kustomization)?,
                "commonLabels",
                "forceCommonLabels",
                "label",
            )?;
        }
        if self.0.contains_key("commonAnnotations") {
            let annotations = &mut kustomization["commonAnnotations"];
            self.add_pairs(
                annotations,
                "commonAnnotations",
                "forceCommonAnnotations",
                "annotation",
            )?;
        }
        Ok(())
    }

    /// The map of `kustomization` that the Application's labels go into.
    fn labels_in<'k>(&self, kustomization: &'k mut Json) -> Result<&'k mut Json, String> {
        let in_templates = self.is_on("labelIncludeTemplates");
        if !self.is_on("labelWithoutSelector") {
            let refusal =
                "--without-selector flag must be specified for --include-templates to work";
            return if in_templates {
                Err(refusal.to_owned())
            } else {
                Ok(&mut kustomization["commonLabels"])
            };
        }
        let labels = list_at(kustomization, "labels");
        let fits = |entry: &Json| {
            entry.is_object()
                && entry["includeSelectors"] != true
                && (entry["includeTemplates"] == true) == in_templates
        };
        let position = labels.iter().position(fits).unwrap_or_else(|| {
            labels.push(json!({"includeTemplates": in_templates}));
            labels.len() - 1
        });
        Ok(&mut labels[position]["pairs"])
    }

    fn add_pairs(
        &self,
        map: &mut Json,
        option: &str,
        force: &str,
        noun: &str,
    ) -> Result<(), String> {
        if !map.is_object() {
            *map = json!({});
        }
        for (key, value) in self.0[option].as_object().into_iter().flatten() {
            if map.get(key).is_some() && !self.is_on(force) {
                return Err(format!(
                    "{noun} {key} already in kustomization file; `{force}` overrides it"
                ));
            }
            map[key] = value.clone();
        }
        Ok(())
    }
}

fn list_at<'k>(kustomization: &'k mut Json, key: &str) -> &'k mut Vec<Json> {
    match &mut kustomization[key] {
        Json::Array(items) => items,
        other => {
            *other = json!([]);
            other.as_array_mut().expect("it has just been made one")
        }
    }
}

/// `written` is `[NAME=]IMAGE[:TAG][@DIGEST]`. It replaces the entry for that name.
fn set_image(images: &mut Vec<Json>, written: &str) {
    let (old, new) = written
        .split_once('=')
        .map_or((None, written), |(old, new)| (Some(old), new));
    let (new, digest) = new
        .split_once('@')
        .map_or((new, None), |(new, digest)| (new, Some(digest)));
    let (new, tag) = match new.rsplit_once(':') {
        Some((new, tag)) if !tag.contains('/') => (new, Some(tag)),
        _ => (new, None),
    };
    let name = old.unwrap_or(new);
    let position = images.iter().position(|image| image["name"] == name);
    let earlier = position
        .map(|position| images.remove(position))
        .unwrap_or_default();
    let mut image = json!({"name": name});
    for (key, part) in [
        ("newName", old.map(|_| new)),
        ("newTag", tag),
        ("digest", digest),
    ] {
        image[key] = if part == Some(KEEP) {
            earlier[key].clone()
        } else {
            json!(part)
        };
    }
    images.push(image);
}
