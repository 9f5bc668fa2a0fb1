//! A parsed file.

use super::{Node, Unreadable, parse};
use crate::finding::Place;
use crate::source_text::SourceText;

/// A parsed file.
#[derive(Clone, Debug)]
pub struct Document {
    pub path: String,
    pub text: SourceText,
    /// One for each YAML document, the empty ones included.
    pub roots: Vec<Node>,
    /// Keys written twice in one map: the first, and the one that wins.
    pub repeated_keys: Vec<(Node, Node)>,
}

impl Document {
    pub fn parse(path: &str, text: impl Into<SourceText>) -> Result<Self, Unreadable> {
        let text = text.into();
        Unreadable::check_size(path, text.len())?;
        let (roots, repeated_keys) = parse::parse(path, &text)?;
        Ok(Self {
            path: path.to_owned(),
            text,
            roots,
            repeated_keys,
        })
    }

    pub fn from_bytes(path: &str, bytes: Vec<u8>) -> Result<Self, Unreadable> {
        Unreadable::check_size(path, bytes.len())?;
        match String::from_utf8(bytes) {
            Ok(text) => Self::parse(path, text),
            Err(error) => {
                let offset = error.utf8_error().valid_up_to();
                let text = String::from_utf8_lossy(error.as_bytes());
                let place = Place {
                    excerpt: None,
                    ..Place::within(path, &*text, offset..offset)
                };
                let cause = "it is not UTF-8 text; save it as UTF-8".to_owned();
                Err(Unreadable {
                    place: Box::new(place),
                    cause,
                    past_limit: false,
                })
            }
        }
    }

    /// The first document that holds anything.
    pub fn root(&self) -> Option<&Node> {
        self.roots.iter().find(|root| !root.is_null())
    }

    /// Whether any key is `<<`, which the tree no longer shows.
    pub fn has_merge_key(&self) -> bool {
        let mut events = parse::events(&self.text).map_while(Result::ok);
        events.any(|(event, _)| matches!(event, granit_parser::Event::Scalar { value, .. } if value == "<<"))
    }

    pub fn place(&self, node: &Node) -> Place {
        Place::within(&self.path, &self.text, node.span())
    }
}
