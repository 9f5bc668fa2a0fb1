use super::*;

fn parsed(text: &str) -> Document {
    Document::parse("f.yaml", text).unwrap()
}

/// The member at `index` of `a` or, in a file without that key, the document.
fn member(document: &Document, index: usize) -> Member {
    match document.roots[0].get("a") {
        Some(holder) => Member::within(&document.text, holder, index).unwrap(),
        None => Member::of_document(&document.text, &document.roots[index]),
    }
}

/// With the first member repeated, and `x` made `z` in the copy.
fn repeated(text: &str) -> Result<String, Refusal> {
    let document = parsed(text);
    let first = member(&document, 0);
    let edit = repeat(
        &document,
        &first,
        &text[first.span.clone()].replace('x', "z"),
        After::Itself,
    )?;
    Ok(splice::plain(text, &[edit]))
}

fn without(text: &str, index: usize) -> Result<String, Refusal> {
    let document = parsed(text);
    remove(&document, &member(&document, index), WhenEmpty::Brackets)
        .map(|edited| edited.text.to_string())
}

#[test]
fn a_repetition_is_taken_out_again_byte_for_byte() {
    for (text, wanted) in [
        ("a:\n- x # note\n- y\n", "a:\n- x # note\n- z # note\n- y\n"),
        (
            "a:\n- {k: x}\n- {k: y}\n",
            "a:\n- {k: x}\n- {k: z}\n- {k: y}\n",
        ),
        ("a:\n- [x]\n", "a:\n- [x]\n- [z]\n"),
        ("a:\n  - x", "a:\n  - x\n  - z"),
        ("a:\n- x\n\n- y\n", "a:\n- x\n\n- z\n\n- y\n"),
        (
            "a:\n- k: x\n  # of k\n# of y\n- y\n",
            "a:\n- k: x\n  # of k\n- k: z\n  # of k\n# of y\n- y\n",
        ),
        (
            "a:\r\n- |\r\n  x\r\n\r\nb: 1",
            "a:\r\n- |\r\n  x\r\n- |\r\n  z\r\n\r\nb: 1",
        ),
        (
            "a:\n- |+\n  x\n\nb: 1\n",
            "a:\n- |+\n  x\n\n- |+\n  z\n\nb: 1\n",
        ),
        ("a: [x, y]", "a: [x, z, y]"),
        (
            "a: [\n  x, # one\n  y # two\n]",
            "a: [\n  x, # one\n  z,\n  y # two\n]",
        ),
        ("a: [\n  x # one\n]", "a: [\n  x # one\n  , z\n]"),
        ("a: [ # all\n  x,\n]", "a: [ # all\n  x,\n  z,\n]"),
        ("{\"a\": [\n  \"x\"\n]}", "{\"a\": [\n  \"x\",\n  \"z\"\n]}"),
        (
            "a:\n  x:\n    k: 1\n  y: 2\n",
            "a:\n  x:\n    k: 1\n  z:\n    k: 1\n  y: 2\n",
        ),
        (
            "b: &b 1\na:\n- {k: x, l: *b}\n",
            "b: &b 1\na:\n- {k: x, l: *b}\n- {k: z, l: *b}\n",
        ),
        ("k: x\n---\nk: y\n", "k: x\n---\nk: z\n---\nk: y\n"),
    ] {
        assert_eq!(repeated(text).as_deref(), Ok(wanted));
        assert_eq!(without(wanted, 1).as_deref(), Ok(text));
    }
}

#[test]
fn the_last_member_leaves_brackets() {
    for (text, wanted) in [
        ("a:\n- x\nb: 1\n", "a: []\nb: 1\n"),
        ("a: &a # note\n- {k: x}\n", "a: &a [] # note\n"),
        ("a:\n  x: 1\n", "a: {}\n"),
        ("a: [x]", "a: []"),
    ] {
        assert_eq!(without(text, 0).as_deref(), Ok(wanted));
    }
}

#[test]
fn a_comment_goes_with_its_member_and_no_other() {
    for (text, index, wanted) in [
        (
            "a:\n# 1\n- x\n# 2\n- y\n# 3\n- z\n",
            0,
            "a:\n# 2\n- y\n# 3\n- z\n",
        ),
        (
            "a:\n# sorted\n- x\n# two\n- y\n",
            0,
            "a:\n# sorted\n# two\n- y\n",
        ),
        (
            "a:\n- x\n# east and west\n- east\n- west\n",
            1,
            "a:\n- x\n# east and west\n- west\n",
        ),
        ("a: [x, # one\n  y]", 0, "a: [\n  y]"),
        ("a:\n# one\n- x\n# two\n- y\n", 1, "a:\n# one\n- x\n"),
        ("a:\n# all\n- x\n- y\n", 0, "a:\n# all\n- y\n"),
        ("a:\n- x\n# east is old\n- east\n- y\n", 1, "a:\n- x\n- y\n"),
        ("a:\n- x\n# - old\n- y\n", 1, "a:\n- x\n# - old\n"),
        ("a: [\n  x, # one\n  y # two\n]", 1, "a: [\n  x # one\n]"),
        ("a: [\n  x, # one\n  y # two\n]", 0, "a: [\n  y # two\n]"),
        ("a: [x, # one\n  y]", 1, "a: [x # one\n  ]"),
        ("k: x\n---\n# of y\nk: y\n", 1, "k: x\n"),
    ] {
        assert_eq!(without(text, index).as_deref(), Ok(wanted));
    }
}

#[test]
fn an_edit_that_would_change_anything_else_is_refused() {
    assert_eq!(without("a:\n- &n x\nb: *n\n", 0), Err(Refusal::AnchorInUse));
    assert_eq!(
        without("c: &n y\na: [&n x]\nb: *n\n", 0),
        Err(Refusal::AnchorInUse)
    );
    assert_eq!(repeated("a:\n- &n x\n"), Err(Refusal::RepeatsAnchor));
    assert_eq!(repeated("a:\n- |\n  x"), Err(Refusal::OpenScalar));
    assert_eq!(repeated("a:\n  same: 1\n"), Err(Refusal::Unintended));
    let document = parsed("a: [x]\nb:\n- x\n");
    let of_b = Member::within(&document.text, document.roots[0].get("b").unwrap(), 0).unwrap();
    for (member, copy) in [
        (&member(&document, 0), "y, z"),
        (&of_b, "- y\nc: 1\n"),
        (&of_b, "  y\n"),
    ] {
        assert_eq!(
            repeat(&document, member, copy, After::Itself),
            Err(Refusal::Unintended),
            "{copy}"
        );
    }
}
