//! The brackets, quotes and names in a line of IR.

use std::ops::Range;

/// Each byte outside of quotes, with its position and the number of brackets around it.
fn unquoted(text: &str) -> impl Iterator<Item = (usize, u8, usize)> {
    let (mut depth, mut is_quoted) = (0_usize, false);
    text.bytes().enumerate().filter_map(move |(at, byte)| {
        is_quoted ^= byte == b'"';
        if is_quoted || byte == b'"' {
            return None;
        }
        depth = depth.saturating_sub(b")]}>".contains(&byte).into());
        let around = depth;
        depth += usize::from(b"([{<".contains(&byte));
        Some((at, byte, around))
    })
}

/// Where `byte` stands outside of brackets and quotes.
pub fn outermost(text: &str, byte: u8) -> impl Iterator<Item = usize> {
    unquoted(text).filter(move |&(_, it, depth)| it == byte && depth == 0).map(|(at, ..)| at)
}

/// The parts between such bytes.
pub fn split(text: &str, separator: u8) -> Vec<&str> {
    let mut start = 0;
    let ends = outermost(text, separator).chain([text.len()]);
    let parts = ends.map(|end| text[std::mem::replace(&mut start, end + 1)..end].trim());
    parts.filter(|part| !part.is_empty()).collect()
}

/// What is inside each outermost pair of round brackets.
pub fn groups(text: &str) -> impl Iterator<Item = Range<usize>> {
    outermost(text, b'(').zip(outermost(text, b')')).map(|(open, close)| open + 1..close)
}

/// The type that `text` starts with, and the rest.
pub fn leading_type(text: &str) -> (&str, &str) {
    let goes_on = |at: &usize| ["(", "addrspace("].iter().any(|it| text[at + 1..].starts_with(it));
    let end = outermost(text, b' ').find(|at| !goes_on(at)).unwrap_or(text.len());
    (&text[..end], text[end..].trim_start())
}

/// The type that `text` ends with.
pub fn trailing_type(text: &str) -> &str {
    let text = text.trim_end();
    let starts = outermost(text, b' ').map(|at| at + 1).filter(|&at| !text[at..].starts_with('('));
    &text[starts.last().unwrap_or(0)..]
}

/// The operands of `value`, if it is a constant expression with this `operator`.
pub fn constant_operands<'a>(value: &'a str, operator: &str) -> Option<Vec<&'a str>> {
    let inside = value.starts_with(operator).then(|| groups(value).last())??;
    Some(split(&value[inside], b','))
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-$._%@!#".contains(&byte)
}

/// The keywords, numbers and names in `text`. A name may be in quotes after its sigil.
fn word_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let past_quote =
        |open: usize| text[open + 1..].find('"').map_or(text.len(), |it| open + it + 2);
    std::iter::from_fn(move || {
        while !is_in_word(*bytes.get(at)?) {
            at = if bytes[at] == b'"' { past_quote(at) } else { at + 1 };
        }
        let start = at;
        at += bytes[at..].iter().take_while(|&&byte| is_in_word(byte)).count();
        if bytes.get(at) == Some(&b'"') {
            at = past_quote(at);
        }
        Some(start..at)
    })
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    word_ranges(text).map(|range| &text[range])
}

pub fn has_word(text: &str, word: &str) -> bool {
    text.contains(word) && words(text).any(|it| it == word)
}

/// `text` with the words that `change` gives. A word that is deleted takes its brackets along.
pub fn replace_words<S: AsRef<str>>(
    text: &str,
    mut change: impl FnMut(&str) -> Option<S>,
) -> String {
    let (mut changed, mut kept) = (String::new(), 0);
    for Range { start, end } in word_ranges(text) {
        let Some(new) = (start >= kept).then(|| change(&text[start..end])).flatten() else {
            continue;
        };
        changed.extend([&text[kept..start], new.as_ref()]);
        kept = end;
        if new.as_ref().is_empty() {
            let brackets = text[end..].starts_with('(').then(|| groups(&text[end..]).next());
            kept += brackets.flatten().map_or(0, |inside| inside.end + 1);
            kept += usize::from(text[kept..].starts_with(' '));
        }
    }
    changed + &text[kept..]
}
