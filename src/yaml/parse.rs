//! Builds the tree from the parser's events, within limits.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use granit_parser::{Event, Marker, Parser, ScalarStyle, Span, StrInput, StructureStyle, Tag};
use indexmap::IndexMap;

use super::{Node, Unreadable, Value};
use crate::finding::Place;

/// What `!!` stands for.
const YAML_TAGS: &str = "tag:yaml.org,2002:";
const MAX_DEPTH: usize = 100;
/// Of a file with every alias written out: each node counts as one byte more than its text.
const MAX_EXPANDED_BYTES: usize = 16 << 20;

/// A parser that agrees with libyaml, from which Helm's descends, where YAML leaves a choice.
pub(super) fn events(text: &str) -> Parser<'_, StrInput<'_>> {
    let options = granit_parser::options! {
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
    };
    Parser::new_from_str_with_options(text, options)
}

pub(super) fn byte_range(span: &Span) -> Range<usize> {
    span.byte_range().unwrap_or_default()
}

pub const NO_BREAK_SPACE: &str = "this is a no-break space, which YAML does not take for a space";

/// The first blank with a no-break space where a plain one was meant: in the indentation, or after
/// a dash or the line's first colon. Between quotes and in a block scalar, it is text.
pub fn no_break_space(text: &str) -> Option<Range<usize>> {
    const SPACE: char = '\u{a0}';
    memchr::memmem::find(text.as_bytes(), "\u{a0}".as_bytes())?;
    let literal: Vec<_> = events(text)
        .map_while(Result::ok)
        .filter(|(event, _)| {
            matches!(event, Event::Scalar { style, .. } if !matches!(style, ScalarStyle::Plain { .. }))
        })
        .map(|(_, span)| byte_range(&span))
        .collect();
    let is_text = |at: usize| {
        let next = literal.partition_point(|scalar| scalar.end <= at);
        literal.get(next).is_some_and(|scalar| scalar.contains(&at))
    };
    let mut start = 0;
    text.split_inclusive('\n').find_map(|line| {
        let line_start = start;
        start += line.len();
        let at = line.find(SPACE)?;
        let before = line[..at].trim_start_matches([' ', '-']);
        let follows_key = before
            .strip_suffix(':')
            .is_some_and(|key| !key.contains([' ', '#']));
        let end = line.len() - line[at..].trim_start_matches([' ', SPACE]).len();
        let last = line[..end].rfind(SPACE)? + SPACE.len_utf8();
        ((before.is_empty() || follows_key) && !is_text(line_start + at))
            .then_some(line_start + at..line_start + last)
    })
}

type RepeatedKeys = Vec<(Node, Node)>;

pub(super) fn parse(path: &str, text: &str) -> Result<(Vec<Node>, RepeatedKeys), Unreadable> {
    let unreadable = |span, cause, past_limit: bool| {
        // It is invisible, and the parser stumbles only some lines later.
        let (span, cause) = match no_break_space(text) {
            Some(found) if !past_limit => (found, NO_BREAK_SPACE.to_owned()),
            _ => (span, cause),
        };
        Unreadable {
            place: Box::new(Place::within(path, text, span)),
            cause,
            past_limit,
        }
    };
    let mut builder = Builder::default();
    for event in events(text) {
        let (event, span) = event.map_err(|error| {
            let offset = Marker::byte_offset(error.marker()).unwrap_or(0);
            let cause = error.info();
            // The parser has a nesting limit of its own, which it may reach while it looks ahead.
            let too_deep = cause.contains("recursion limit");
            unreadable(
                offset..offset + 1,
                if too_deep {
                    Fault::TooDeep.to_string()
                } else {
                    cause
                },
                too_deep,
            )
        })?;
        builder.take(event, byte_range(&span)).map_err(|fault| {
            let past_limit = matches!(fault, Fault::TooDeep | Fault::TooLarge);
            unreadable(byte_range(&span), fault.to_string(), past_limit)
        })?;
    }
    Ok((builder.roots, builder.repeated_keys))
}

enum Fault {
    TooDeep,
    TooLarge,
    CircularAlias,
    ComplexKey,
    BadMerge,
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::TooDeep => write!(f, "it nests deeper than the limit of {MAX_DEPTH} levels"),
            Self::TooLarge => {
                write!(
                    f,
                    "its aliases expand past the limit of {} MiB",
                    MAX_EXPANDED_BYTES >> 20
                )
            }
            Self::CircularAlias => f.write_str("an alias stands inside its own anchor"),
            Self::ComplexKey => {
                f.write_str("a key is a list or a map; `{{ }}` needs quotes around it")
            }
            Self::BadMerge => f.write_str("`<<` takes a map or a list of maps"),
        }
    }
}

/// How much a node holds with its aliases written out.
#[derive(Clone, Copy)]
struct Extent {
    bytes: usize,
    depth: usize,
}

/// A list or map whose end has not come yet. Its nodes so far are `pending[first..]`.
struct Open {
    start: usize,
    flow: bool,
    anchor: usize,
    first: usize,
    bytes_before: usize,
    depth: usize,
}

#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    pending: Vec<Node>,
    anchors: HashMap<usize, (Value, Extent)>,
    expanded_bytes: usize,
    roots: Vec<Node>,
    repeated_keys: RepeatedKeys,
}

impl Builder {
    fn take(&mut self, event: Event<'_>, span: Range<usize>) -> Result<(), Fault> {
        match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => self.scalar(&value, &style, tag.as_deref(), span, anchor_id),
            Event::Alias { anchor_id, .. } => {
                let (value, extent) = self
                    .anchors
                    .get(&anchor_id)
                    .cloned()
                    .ok_or(Fault::CircularAlias)?;
                self.expanded_bytes += extent.bytes;
                self.finish(value, span, 0, extent)
            }
            Event::SequenceStart {
                style, anchor_id, ..
            }
            | Event::MappingStart {
                style, anchor_id, ..
            } => {
                self.open.push(Open {
                    start: span.start,
                    flow: matches!(style, StructureStyle::Flow),
                    anchor: anchor_id,
                    first: self.pending.len(),
                    bytes_before: self.expanded_bytes,
                    depth: 1,
                });
                self.expanded_bytes += 1;
                if self.open.len() > MAX_DEPTH {
                    Err(Fault::TooDeep)
                } else {
                    Ok(())
                }
            }
            Event::SequenceEnd { .. } => {
                self.close(span, |nodes, _| Ok(Value::List(nodes.collect())))
            }
            Event::MappingEnd { .. } => self.close(span, build_map),
            _ => Ok(()),
        }
    }

    fn scalar(
        &mut self,
        value: &str,
        style: &ScalarStyle,
        tag: Option<&Tag>,
        span: Range<usize>,
        anchor: usize,
    ) -> Result<(), Fault> {
        let implicit = matches!(style, ScalarStyle::Plain { implicit: true, .. });
        let bare = match tag.map(|tag| tag.suffix_in_namespace(YAML_TAGS)) {
            Some(name) => matches!(
                name.as_deref(),
                Some("int" | "float" | "bool" | "null" | "merge")
            ),
            None => matches!(style, ScalarStyle::Plain { .. }),
        };
        let text: Arc<str> = if implicit { "" } else { value }.into();
        let span = match self.pending.last() {
            Some(before) if implicit => before.span().end..before.span().end,
            _ => span,
        };
        let extent = Extent {
            bytes: text.len() + 1,
            depth: 0,
        };
        self.expanded_bytes += extent.bytes;
        self.finish(Value::Scalar { text, bare }, span, anchor, extent)
    }

    fn close(
        &mut self,
        closer: Range<usize>,
        build: fn(std::vec::Drain<'_, Node>, &mut RepeatedKeys) -> Result<Value, Fault>,
    ) -> Result<(), Fault> {
        let Some(open) = self.open.pop() else {
            return Ok(());
        };
        let last_end = self
            .pending
            .last()
            .map_or(open.start, |last| last.span().end);
        let end = if open.flow {
            closer.start + closer.len().min(1)
        } else {
            last_end.max(open.start)
        };
        let value = build(self.pending.drain(open.first..), &mut self.repeated_keys)?;
        let extent = Extent {
            bytes: self.expanded_bytes - open.bytes_before,
            depth: open.depth,
        };
        self.finish(value, open.start..end, open.anchor, extent)
    }

    fn finish(
        &mut self,
        value: Value,
        span: Range<usize>,
        anchor: usize,
        extent: Extent,
    ) -> Result<(), Fault> {
        if self.expanded_bytes > MAX_EXPANDED_BYTES {
            return Err(Fault::TooLarge);
        }
        if self.open.len() + extent.depth > MAX_DEPTH {
            return Err(Fault::TooDeep);
        }
        if anchor != 0 {
            self.anchors.insert(anchor, (value.clone(), extent));
        }
        // The size limit keeps offsets far below 32 bits.
        let node = Node {
            start: span.start as u32,
            end: span.end as u32,
            value,
        };
        match self.open.last_mut() {
            Some(parent) => {
                parent.depth = parent.depth.max(extent.depth + 1);
                self.pending.push(node);
            }
            None => self.roots.push(node),
        }
        Ok(())
    }
}

/// Helm applies keys in the order written, so `<<` overrides the keys above it, unlike YAML's own
/// rule.
fn build_map(
    mut nodes: std::vec::Drain<'_, Node>,
    repeated: &mut RepeatedKeys,
) -> Result<Value, Fault> {
    let mut map = IndexMap::with_capacity_and_hasher(nodes.len() / 2, Default::default());
    // Keys whose present value came from a merge: writing one of them again is no repetition.
    let mut merged = std::collections::HashSet::new();
    while let (Some(key), Some(value)) = (nodes.next(), nodes.next()) {
        let Value::Scalar { text: name, bare } = &key.value else {
            return Err(Fault::ComplexKey);
        };
        if *bare && &**name == "<<" {
            let sources = if value.is_list() {
                value.items()
            } else {
                std::slice::from_ref(&value)
            };
            for source in sources.iter().rev() {
                let Value::Map(pairs) = &source.value else {
                    return Err(Fault::BadMerge);
                };
                merged.extend(pairs.keys().cloned());
                map.extend(
                    pairs
                        .iter()
                        .map(|(name, pair)| (name.clone(), pair.clone())),
                );
            }
        } else if let Some((first, _)) = map.insert(name.clone(), (key.clone(), value))
            && !merged.remove(name)
        {
            repeated.push((first, key));
        }
    }
    Ok(Value::Map(Arc::new(map)))
}

#[cfg(test)]
mod tests {
    use crate::yaml::Document;

    fn flow(text: &str) -> String {
        Document::parse("f", text)
            .unwrap()
            .root()
            .unwrap()
            .to_flow()
    }

    #[test]
    fn a_merge_overrides_the_keys_above_it() {
        assert_eq!(
            flow("- &d {a: 1, b: 1}\n- {a: 2, <<: *d, b: 2}"),
            "[{a: 1, b: 1}, {a: 1, b: 2}]"
        );
    }

    #[test]
    fn an_alias_takes_the_latest_anchor() {
        assert_eq!(flow("[&a p, *a, &a q, *a]"), "[p, p, q, q]");
    }

    #[test]
    fn only_written_keys_count_as_repeated() {
        let document =
            Document::parse("f", "d: &d {a: 1}\ne:\n  !!merge <<: *d\n  a: 2\nd: 3\n").unwrap();
        let lines: Vec<_> = document
            .repeated_keys
            .iter()
            .map(|(a, b)| (document.place(a).line, document.place(b).line))
            .collect();
        assert_eq!(lines, [(1, 5)]);
    }

    #[test]
    fn positions_survive_a_byte_order_mark_and_crlf() {
        let document = Document::parse("f", "\u{feff}é: 1\r\nb: 'two'\r\n").unwrap();
        assert_eq!(
            &document.text[document.root().unwrap().get("b").unwrap().span()],
            "'two'"
        );
    }

    #[test]
    fn limits_refuse_depth_and_alias_bombs() {
        let bomb = (1..12).fold("a0: &a0 x\n".to_owned(), |text, n| {
            format!(
                "{text}a{n}: &a{n} [{}]\n",
                format!("*a{},", n - 1).repeat(9)
            )
        });
        let chain = (1..200).fold("a0: &a0 x\n".to_owned(), |text, n| {
            format!("{text}a{n}: &a{n} [*a{}]\n", n - 1)
        });
        for text in [
            bomb,
            chain,
            "[".repeat(100_000),
            "- ".repeat(101) + "x",
            "#".repeat(5 << 20),
        ] {
            assert!(Document::parse("f", text).unwrap_err().past_limit);
        }
        assert!(!Document::parse("f", "a: &a [*a]").unwrap_err().past_limit);
    }
}
