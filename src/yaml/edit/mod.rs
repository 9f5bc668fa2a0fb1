//! Adds or removes one item of a list, pair of a map or document of a file, and touches no other
//! byte.
//!
//! `block` and `flow` work out the text of an edit. None is returned until `outline` has parsed the
//! result, and found that it differs by exactly that member.

mod block;
mod flow;
mod member;
mod outline;
mod refusal;
#[cfg(test)]
mod tests;

pub use member::block_at;

pub use block::WhenEmpty;

pub use refusal::Refusal;

pub use block::unindented;
pub use member::Member;

use outline::{Located, Outline};

use super::splice::{self, Edit};
use super::{Document, Node};
use crate::error::Error;

/// What a copy of a member is put after.
#[derive(Clone, Copy)]
pub enum After {
    Itself,
    /// The last member of its list or map.
    Last,
}

/// The edit that adds `copy`, a changed copy of the text of `member`.
pub fn repeat(
    document: &Document,
    member: &Member,
    copy: &str,
    after: After,
) -> Result<Edit, Refusal> {
    let outline = Outline::of(&document.text);
    let located = outline.locate(member)?;
    if outline.defines_anchor(&located) {
        return Err(Refusal::RepeatsAnchor);
    }
    let located = match after {
        After::Itself => located,
        After::Last => outline.last_in(located.holder).unwrap_or(located),
    };
    insert(document, &outline, &located, copy, block::Spacing::AsAround).map(|(edit, _)| edit)
}

/// The edit that puts `copy`, a changed copy of `original` from another file, at the end of the list
/// or map at `keys`. `None` if there is none that has a member.
pub fn transplant(
    document: &Document,
    keys: &[String],
    original: &Member,
    copy: &str,
) -> Option<Edit> {
    let mut holder = None;
    for root in &document.roots {
        root.walk(&mut |above, node| holder = holder.or((above == keys).then_some(node)));
    }
    let outline = Outline::of(&document.text);
    let last = outline.last_in(outline.holder_at(holder?).ok()?)?;
    let written = match (original.is_flow(), last.member.is_flow()) {
        (true, true) => copy.to_owned(),
        (true, false) if !original.is_pair() => restyled(document, &last, &format!("- {copy}"))?,
        _ => restyled(document, &last, &unindented(copy))?,
    };
    insert(
        document,
        &outline,
        &last,
        &written,
        block::Spacing::AsAround,
    )
    .ok()
    .map(|(edit, _)| edit)
}

/// `document` with `snippet`, which is one member in block style, at the end of the list or map
/// `holder`. That may be null so far.
pub fn append(
    document: &Document,
    (key, holder): &(Node, Node),
    snippet: &str,
) -> Result<Document, Refusal> {
    let (text, outline) = (&*document.text, Outline::of(&document.text));
    let index = outline.value_of(key)?;
    let Some(last) = outline.last_in(index) else {
        let candidates = if outline.is_in_flow(index) || flow::holds_comment(text, holder) {
            let flow = in_flow_style(snippet).ok_or(Refusal::Unintended)?;
            vec![flow::start(text, key, holder, &flow)]
        } else {
            block::start(text, key, holder, snippet)
        };
        return first_proven(document, candidates, |edited| {
            outline.require_gained(edited, index, index + 1, snippet)
        })
        .map(|(_, edited)| edited);
    };
    let written = restyled(document, &last, snippet).ok_or(Refusal::Unintended)?;
    insert(
        document,
        &outline,
        &last,
        &written,
        block::Spacing::OfEntries,
    )
    .map(|(_, edited)| edited)
}

/// Where `append` would write a member as it is given, in block style. `None` if it would become
/// flow style.
pub fn end_for_block(document: &Document, (key, holder): &(Node, Node)) -> Option<usize> {
    let (text, outline) = (&*document.text, Outline::of(&document.text));
    let index = outline.value_of(key).ok()?;
    match outline.last_in(index) {
        Some(last) => (!last.member.is_flow()).then_some(last.member.span.end),
        None if outline.is_in_flow(index) || flow::holds_comment(text, holder) => None,
        None => Some(crate::text::line_start(text, key.span().start)),
    }
}

/// `document` without `member`, and without the comments that are that member's own.
pub fn remove(
    document: &Document,
    member: &Member,
    when_empty: WhenEmpty,
) -> Result<Document, Refusal> {
    let (text, outline) = (&*document.text, Outline::of(&document.text));
    let located = outline.locate(member)?;
    outline.require_no_alias_into(located.nodes.clone())?;
    let candidates = if member.is_flow() {
        vec![flow::removal(text, &located)]
    } else {
        block::removals(text, &located, when_empty)
    };
    first_proven(document, candidates, |edited| {
        outline.require_lost(edited, &located)
    })
    .map(|(_, edited)| edited)
}

/// `document` without each member that `next` finds in it, one after another.
pub fn remove_all(
    mut document: Document,
    next: impl Fn(&Document) -> Option<Member>,
) -> crate::error::Result<Document> {
    while let Some(member) = next(&document) {
        document = remove(&document, &member, WhenEmpty::Brackets).map_err(|refusal| {
            let (line, _) = document.text.line_at(member.span.start);
            let message = format!("{}:{line}: cannot remove this: {refusal}", document.path);
            Error::refused("cannot-edit", message).hint(refusal.hint())
        })?;
    }
    Ok(document)
}

/// The edit that puts `written` after `located`, in whose style it is, and its result.
fn insert(
    document: &Document,
    outline: &Outline,
    located: &Located,
    written: &str,
    spacing: block::Spacing,
) -> Result<(Edit, Document), Refusal> {
    let text = &*document.text;
    let (candidates, alone) = match (located.member.is_flow(), located.member.is_pair()) {
        (true, is_pair) => {
            let (open, close) = if is_pair { ('{', '}') } else { ('[', ']') };
            let edit = flow::insertion(text, located, written);
            (vec![edit], format!("{open}{written}{close}"))
        }
        (false, _) => (
            block::insertions(text, located, written, spacing),
            written.to_owned(),
        ),
    };
    let candidates = candidates.into_iter().map(|edit| vec![edit]).collect();
    let (mut edits, edited) = first_proven(document, candidates, |edited| {
        outline.require_gained(edited, located.holder, located.nodes.end, &alone)
    })?;
    Ok((edits.pop().ok_or(Refusal::Unintended)?, edited))
}

/// `snippet`, which is one member in block style, as it would be written beside `neighbour`.
fn restyled(document: &Document, neighbour: &Located, snippet: &str) -> Option<String> {
    if neighbour.member.is_flow() {
        let flow = in_flow_style(snippet)?;
        return Some(flow.get(1..flow.len().checked_sub(1)?)?.to_owned());
    }
    Some(block::indented_like(
        &document.text,
        &neighbour.member,
        snippet,
    ))
}

fn in_flow_style(snippet: &str) -> Option<String> {
    Some(Document::parse("", snippet).ok()?.root()?.to_flow())
}

/// The first of `candidates` whose result parses, repeats no key and passes `prove`.
fn first_proven(
    document: &Document,
    candidates: Vec<Vec<Edit>>,
    prove: impl Fn(&Outline) -> Result<(), Refusal>,
) -> Result<(Vec<Edit>, Document), Refusal> {
    let mut refusal = Refusal::Unintended;
    for edits in candidates {
        let edited = Document::parse(&document.path, splice::plain(&document.text, &edits))
            .ok()
            .filter(|edited| edited.repeated_keys.len() <= document.repeated_keys.len());
        match edited.map(|edited| prove(&Outline::of(&edited.text)).map(|()| edited)) {
            Some(Ok(edited)) => return Ok((edits, edited)),
            Some(Err(cause)) => refusal = cause,
            None => {}
        }
    }
    let ends_in_open_scalar = || {
        let ended = format!("{}\n", &*document.text);
        !document.text.ends_with('\n') && Outline::of(&ended) != Outline::of(&document.text)
    };
    Err(if refusal == Refusal::Unintended && ends_in_open_scalar() {
        Refusal::OpenScalar
    } else {
        refusal
    })
}
