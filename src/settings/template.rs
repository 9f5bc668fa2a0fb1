//! Tera templates, whose interpolated values always stay text.
//!
//! A value is first written as an inert word. Once the whole file is there, each word is swapped
//! for its value with the quoting that its place needs, so `pre-{{ x }}`, `"{{ x }}"` and `# {{ x
//! }}` are all right.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use tera::{Context, Tera};

use super::Layer;
use super::loops::GuardedTemplates;
use crate::error::{Error, Result};
use crate::yaml::{self, Document, scalar, splice};
use crate::{path, secret, shell, text};

pub const SUFFIX: &str = ".tera";
pub const FOLDER: &str = "templates";

pub const PARENT: &str = "incubator.yaml.tera";
pub const VALUES: &str = "values.yaml.tera";
pub const ENTRY: &str = "entry.yaml.tera";
pub const APP_VALUES: &str = "app-values.yaml.tera";
pub const PROJECT: &str = "project.yaml.tera";

pub const ADD_STEPS: &str = "add-steps.txt.tera";
pub const REMOVE_STEPS: &str = "remove-steps.txt.tera";
/// They override nothing that is built in, and serve any layout.
pub const STEPS: [&str; 2] = [ADD_STEPS, REMOVE_STEPS];

/// The built-in variables. A template gets those that apply to it.
pub const VARIABLES: [&str; 19] = [
    "env",
    "cluster",
    "kind",
    "destination",
    "branch",
    "argocd_namespace",
    "repo_url",
    "chart",
    "parent_name",
    "parent_project",
    "release_name",
    "values_file",
    "values_path",
    "app",
    "wave",
    "chart_dir",
    "values_dir",
    "project",
    "children_key",
];

const OPEN: &str = "incubateQ";
const CLOSE: char = 'Z';

#[derive(Clone, Default)]
pub struct Variables(BTreeMap<String, tera::Value>);

impl Variables {
    pub fn with(mut self, name: &str, value: impl Into<tera::Value>) -> Self {
        self.0.insert(name.to_owned(), value.into());
        self
    }

    pub fn with_all<'a>(self, values: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        values
            .into_iter()
            .fold(self, |all, (name, value)| all.with(name, value))
    }
}

/// Templates that may include one another.
pub struct TemplateSet {
    tera: Tera,
    guarded: Option<GuardedTemplates>,
    /// Each template's path in messages, and its source.
    sources: BTreeMap<String, (String, String)>,
}

impl TemplateSet {
    pub fn compile(sources: BTreeMap<String, (String, String)>) -> Result<Self> {
        let mut tera = Tera::new();
        tera.autoescape_on([SUFFIX]);
        tera.set_escape_fn(write_inert);
        let texts: Vec<_> = sources
            .iter()
            .map(|(name, (_, source))| (name, source))
            .collect();
        let added = tera.add_raw_templates(texts.iter().copied());
        let set = Self {
            tera,
            guarded: GuardedTemplates::of(&texts),
            sources,
        };
        added.map_err(|cause| set.fault(&cause)).map(|()| set)
    }

    fn shown<'a>(&'a self, name: &'a str) -> &'a str {
        self.sources.get(name).map_or(name, |(shown, _)| shown)
    }

    fn fault(&self, cause: &tera::Error) -> Error {
        let report = self
            .sources
            .iter()
            .fold(cause.to_string(), |report, (name, (shown, _))| {
                report.replace(&format!("--> {name}"), &format!("--> {shown}"))
            });
        Error::refused("invalid-template", "a template is broken")
            .output(report.trim_start_matches("error: ").to_owned())
            .hint("mend it; `incubate templates test` tries every env and kind")
    }

    pub fn variables_of(&self, name: &str) -> BTreeSet<&str> {
        self.tera
            .get_template_variables(name)
            .unwrap_or_default()
            .into_iter()
            .collect()
    }

    pub fn uses(&self, variable: &str) -> bool {
        self.sources
            .keys()
            .any(|name| self.variables_of(name).contains(variable))
    }

    pub fn render(&self, name: &str, variables: &Variables) -> Result<String> {
        let inert = self.render_inert(name, variables)?;
        let file = name.strip_suffix(SUFFIX).unwrap_or(name);
        let values = inert_words(&inert);
        if path::without_yaml(file).is_some() {
            let rendered = Document::parse(file, splice::yaml(&inert, &values.collect::<Vec<_>>()));
            return rendered
                .map(|document| document.text.to_string())
                .map_err(|fault| self.broken_yaml(name, &fault));
        }
        let in_quotes = [".json", ".jsonnet", ".libsonnet"]
            .iter()
            .any(|suffix| file.ends_with(suffix));
        let values = values.map(|(span, value)| {
            let before = &inert[text::line_start(&inert, span.start)..span.start];
            let is_in_command = STEPS.contains(&name) && before.starts_with(char::is_whitespace);
            match value {
                _ if in_quotes => (span, scalar::escape(&value)),
                _ if is_in_command => (span, shell::word_after(before, &value)),
                _ => (span, value),
            }
        });
        Ok(splice::plain(&inert, &values.collect::<Vec<_>>()))
    }

    fn broken_yaml(&self, name: &str, fault: &yaml::Unreadable) -> Error {
        let (shown, line, cause) = (self.shown(name), fault.place.line, &fault.cause);
        let message = format!("{shown} gives YAML that is broken on line {line}: {cause}");
        let quoted =
            secret::shown_line(&fault.place).map(|(line, _)| format!("that line reads: {line}"));
        Error::refused("invalid-template", message).hints(quoted)
    }

    /// The output of the template, with an inert word in the place of each value.
    fn render_inert(&self, name: &str, variables: &Variables) -> Result<String> {
        // Tera itself takes an undefined variable in a condition for false.
        if let Some(unknown) = self
            .variables_of(name)
            .into_iter()
            .find(|used| !variables.0.contains_key(*used))
        {
            return Err(Error::refused(
                "invalid-template",
                format!(
                    "{} uses `{unknown}`, which is not defined",
                    self.shown(name)
                ),
            )
            .hints(text::did_you_mean(unknown, variables.0.keys()))
            .hint(format!("it can use {}", text::list(variables.0.keys()))));
        }
        let mut context = Context::new();
        variables
            .0
            .iter()
            .for_each(|(name, value)| context.insert_value(name.clone(), value.clone()));
        if let Some(limits) = self
            .guarded
            .as_ref()
            .and_then(|guarded| guarded.limits_passed_by(name, &context))
        {
            let message = format!(
                "the loops of {} go past the limit of {limits}",
                self.shown(name)
            );
            return Err(
                Error::refused("invalid-template", message).hint("look for a loop that runs away")
            );
        }
        let mut output = Bounded(Vec::new());
        let rendered = self.tera.render_to(name, &context, &mut output);
        if output.is_full() {
            let message = format!(
                "{} writes more than the limit of {} MiB",
                self.shown(name),
                yaml::MAX_BYTES >> 20
            );
            return Err(
                Error::refused("invalid-template", message).hint("look for a loop that runs away")
            );
        }
        rendered.map_err(|cause| self.fault(&cause))?;
        Ok(String::from_utf8_lossy(&output.0).into_owned())
    }
}

fn write_inert(value: &str, output: &mut dyn Write) -> io::Result<()> {
    output.write_all(OPEN.as_bytes())?;
    value
        .bytes()
        .try_for_each(|byte| write!(output, "{byte:02x}"))?;
    write!(output, "{CLOSE}")
}

fn inert_words(text: &str) -> impl Iterator<Item = splice::Edit> {
    text.match_indices(OPEN).filter_map(|(start, _)| {
        let (hex, _) = text[start + OPEN.len()..].split_once(CLOSE)?;
        let bytes = (0..hex.len())
            .step_by(2)
            .map(|at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok());
        let value = String::from_utf8(bytes.collect::<Option<_>>()?).ok()?;
        Some((start..start + OPEN.len() + hex.len() + 1, value))
    })
}

/// Stops a runaway loop in a template.
struct Bounded(Vec<u8>);

impl Bounded {
    fn is_full(&self) -> bool {
        self.0.len() > yaml::MAX_BYTES
    }
}

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.is_full() {
            Err(io::ErrorKind::StorageFull.into())
        } else {
            self.0.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The files of `templates/`: the team's where it has them, else the built-in ones.
pub struct Templates {
    pub set: TemplateSet,
    /// Those that the team has changed. An exported copy that nobody edited is not among them.
    overridden: BTreeSet<String>,
}

impl Templates {
    pub(super) fn load(team: Option<&Layer>) -> Result<Self> {
        let mut sources = read_sources(Layer::built_in(), FOLDER)?;
        let built_in: Vec<_> = sources
            .keys()
            .cloned()
            .chain(STEPS.map(str::to_owned))
            .collect();
        let mut overridden = BTreeSet::new();
        let of_team = team.map(|team| read_sources(team, FOLDER)).transpose()?;
        for (name, (shown, source)) in of_team.unwrap_or_default() {
            if !built_in.contains(&name) && !path::file_name(&name).starts_with('_') {
                return Err(Error::refused(
                    "invalid-template",
                    format!("{shown} overrides no template"),
                )
                .hints(text::did_you_mean(&name, &built_in))
                .hint(format!(
                    "the templates are {}; one that is only included starts with `_`",
                    text::list(&built_in)
                )));
            }
            if sources
                .get(&name)
                .is_none_or(|(_, original)| !original.lines().eq(source.lines()))
            {
                overridden.insert(name.clone());
            }
            sources.insert(name, (shown, source));
        }
        Ok(Self {
            set: TemplateSet::compile(sources)?,
            overridden,
        })
    }

    pub fn is_overridden(&self, name: &str) -> bool {
        self.overridden.contains(name)
    }
}

/// Every file below `folder` that is meant as a template, by its name from there.
pub(super) fn read_sources(
    layer: &Layer,
    folder: &str,
) -> Result<BTreeMap<String, (String, String)>> {
    let meant = |name: &String| {
        name.ends_with(SUFFIX) || (folder == FOLDER && path::without_yaml(name).is_some())
    };
    let source = |name: String| {
        let full = path::join(folder, &name);
        Ok((
            name,
            (layer.shown(&full), layer.text(&full)?.unwrap_or_default()),
        ))
    };
    layer
        .below(folder)?
        .into_iter()
        .filter(meant)
        .map(source)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(name: &str, source: &str, value: &str) -> Result<String> {
        let set =
            TemplateSet::compile([(name.to_owned(), (name.to_owned(), source.to_owned()))].into())?;
        set.render(name, &Variables::default().with("x", value))
    }

    #[test]
    fn a_value_is_quoted_as_its_place_needs() {
        let source = "# {{ x }}\na: {{ x }}\nb: pre-{{ x }}\nc: \"{{ x }}\"\nd: {{ x | safe }}\n";
        assert_eq!(
            render("f.yaml.tera", source, "no").unwrap(),
            "# no\na: \"no\"\nb: pre-no\nc: \"no\"\nd: no\n"
        );
        assert_eq!(
            render("f.jsonnet.tera", "\"{{ x }}\"", "a\"b").unwrap(),
            "\"a\\\"b\""
        );
    }

    #[test]
    fn an_undefined_variable_is_an_error_even_in_a_condition() {
        let error = render("f.yaml.tera", "{% if xx %}a: 1{% endif %}", "").unwrap_err();
        assert_eq!(error.message, "f.yaml.tera uses `xx`, which is not defined");
    }

    #[test]
    fn a_runaway_loop_is_stopped() {
        let source = "{% for i in range(end=99999) %}{% for j in range(end=99999) %}{{ x }}{% \
             endfor %}{% endfor %}";
        assert!(
            render("f.txt.tera", source, "a")
                .unwrap_err()
                .message
                .contains("limit")
        );
    }
}
