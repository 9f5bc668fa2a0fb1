//! Paths with slots, such as `values/{env}/{cluster}.yaml`.

use crate::path;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Part {
    Text(String),
    Slot(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern(Vec<Part>);

/// What each slot stood for in a path.
pub type Slots<'p, 't> = Vec<(&'p str, &'t str)>;

impl Pattern {
    pub fn parse(text: &str, allowed: &[&str], required: &[&str]) -> Result<Self, String> {
        let mut parts = Vec::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('{') {
            let (slot, after) = after
                .split_once('}')
                .ok_or_else(|| format!("`{text}` has a `{{` without a `}}`"))?;
            if !allowed.contains(&slot) {
                return Err(format!("`{{{slot}}}` has no meaning here"));
            }
            parts.extend([Part::Text(before.to_owned()), Part::Slot(slot.to_owned())]);
            rest = after;
        }
        parts.push(Part::Text(rest.to_owned()));
        let pattern = Self(parts);
        match required.iter().find(|slot| !pattern.has(slot)) {
            Some(slot) => Err(format!("`{text}` needs `{{{slot}}}` in it")),
            None => Ok(pattern),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.0
            .iter()
            .any(|part| matches!(part, Part::Slot(slot) if slot == name))
    }

    /// Fills the slots named, and leaves the others open.
    pub fn fill(&self, values: &[(&str, &str)]) -> Self {
        let mut parts: Vec<Part> = Vec::new();
        for part in &self.0 {
            let text = match part {
                Part::Text(text) => Some(text.as_str()),
                Part::Slot(slot) => values
                    .iter()
                    .find(|(name, _)| name == slot)
                    .map(|(_, value)| *value),
            };
            match (text, parts.last_mut()) {
                (Some(text), Some(Part::Text(before))) => before.push_str(text),
                (Some(text), _) => parts.push(Part::Text(text.to_owned())),
                (None, _) => parts.push(part.clone()),
            }
        }
        Self(parts)
    }

    /// One for each segment of the path.
    pub fn segments(&self) -> Vec<Self> {
        let mut segments = vec![Self(Vec::new())];
        for part in &self.0 {
            let Part::Text(text) = part else {
                segments
                    .last_mut()
                    .into_iter()
                    .for_each(|segment| segment.0.push(part.clone()));
                continue;
            };
            for (index, piece) in text.split('/').enumerate() {
                segments.extend((index > 0).then(|| Self(Vec::new())));
                segments
                    .last_mut()
                    .into_iter()
                    .for_each(|segment| segment.0.push(Part::Text(piece.to_owned())));
            }
        }
        segments
    }

    /// Whether two slots stand in one segment, as in `{cluster}-{app}`.
    pub fn joins(&self, one: &str, other: &str) -> bool {
        self.has(one)
            && self.has(other)
            && self
                .segments()
                .iter()
                .any(|part| part.has(one) && part.has(other))
    }

    pub fn has_slots(&self) -> bool {
        self.0.iter().any(|part| matches!(part, Part::Slot(_)))
    }

    /// The folder above the first slot.
    pub fn root(&self) -> &str {
        match self.0.first() {
            Some(Part::Text(start)) => path::folder(start),
            _ => "",
        }
    }

    /// The part after the last `/`.
    pub fn file_name(&self) -> Self {
        let slash = self
            .0
            .iter()
            .rposition(|part| matches!(part, Part::Text(text) if text.contains('/')));
        let mut parts = self.0[slash.unwrap_or(0)..].to_vec();
        if let Some(Part::Text(first)) = parts.first_mut() {
            *first = path::file_name(first).to_owned();
        }
        Self(parts)
    }

    /// A slot stands for part of one path segment. `.yaml` and `.yml` count as the same.
    pub fn matches<'t>(&self, path: &'t str) -> Option<Slots<'_, 't>> {
        let mut slots = Vec::new();
        match_parts(&self.0, path, &mut slots).then_some(slots)
    }

    /// What `slot` stands for in `path`.
    pub fn capture<'t>(&self, path: &'t str, slot: &str) -> Option<&'t str> {
        self.matches(path)?
            .into_iter()
            .find(|(name, _)| *name == slot)
            .map(|(_, value)| value)
    }
}

fn match_parts<'p, 't>(parts: &'p [Part], path: &'t str, slots: &mut Slots<'p, 't>) -> bool {
    match parts {
        [] => path.is_empty(),
        [Part::Text(last)] => {
            last == path
                || path::without_yaml(last)
                    .is_some_and(|stem| Some(stem) == path::without_yaml(path))
        }
        [Part::Text(text), rest @ ..] => path
            .strip_prefix(text)
            .is_some_and(|path| match_parts(rest, path, slots)),
        [Part::Slot(slot), rest @ ..] => {
            if let Some((_, known)) = slots.iter().find(|(name, _)| name == slot) {
                return path
                    .strip_prefix(known)
                    .is_some_and(|path| match_parts(rest, path, slots));
            }
            let segment = path.find('/').unwrap_or(path.len());
            (1..=segment)
                .rev()
                .filter(|end| path.is_char_boundary(*end))
                .any(|end| {
                    slots.push((slot, &path[..end]));
                    match_parts(rest, &path[end..], slots) || slots.pop().is_none()
                })
        }
    }
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Text(text) => f.write_str(text),
            Part::Slot(slot) => write!(f, "{{{slot}}}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(text: &str) -> Pattern {
        Pattern::parse(text, &["env", "cluster", "app"], &[]).unwrap()
    }

    #[test]
    fn a_slot_stays_within_one_segment() {
        let values = pattern("values/{env}/{cluster}-values.yaml").fill(&[("env", "prd")]);
        assert_eq!(values.root(), "values/prd");
        assert_eq!(
            values.capture("values/prd/a-values-b-values.yml", "cluster"),
            Some("a-values-b")
        );
        assert_eq!(
            values.capture("values/prd/a/b-values.yaml", "cluster"),
            None
        );
        assert_eq!(values.file_name().to_string(), "{cluster}-values.yaml");
    }

    #[test]
    fn a_slot_used_twice_has_one_value() {
        let twice = pattern("{cluster}/{cluster}.yaml");
        assert_eq!(twice.capture("a/a.yaml", "cluster"), Some("a"));
        assert_eq!(twice.capture("a/b.yaml", "cluster"), None);
    }
}
