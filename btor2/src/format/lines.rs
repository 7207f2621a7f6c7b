//! Where lines end, for every reader of text.
//!
//! LF, CRLF and a lone CR each end a line, in any mixture, as they do in an editor. Otherwise a
//! comment could hide a line that the user sees.

/// The first line of `text` without its end, and the text after that end.
pub fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    let (line, end) = text.split_at(memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len()));
    match end {
        // The first is CRLF that has been converted once more.
        [b'\r', b'\r', b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] | [_, rest @ ..] => {
            (line, rest)
        }
        [] => (line, end),
    }
}

/// The lines of `text`, without their ends.
pub fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (line, rest) = (!text.is_empty()).then(|| split_line(text))?;
        text = rest;
        Some(line)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_kind_of_line_end_counts_once() {
        let lines = Vec::from_iter(super::lines(b"a\nb\rc\r\nd\r\r\ne\r\rf\n\rg"));
        assert_eq!(lines.join(&b'|'), b"a|b|c|d|e||f||g");
    }
}
