//! Splits Verilog just far enough to tell its words from its comments and strings.

/// Whether `text` has a module, outside of comments.
pub fn is_verilog(text: &[u8]) -> bool {
    words(text).any(|word| word == b"endmodule")
}

/// The keywords, names, numbers and directives.
fn words(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let pieces = std::iter::from_fn(move || text.split_off(..piece_length(text)?));
    pieces.filter(|piece| is_in_word(&piece[0]))
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$`".contains(byte)
}

/// The length of the token, the comment or the other character that `text` starts with.
fn piece_length(text: &[u8]) -> Option<usize> {
    Some(match text {
        [] => return None,
        [b'/', b'/', ..] => text.iter().take_while(|byte| !b"\r\n".contains(byte)).count(),
        [b'/', b'*', comment @ ..] => {
            comment.windows(2).position(|pair| pair == b"*/").map_or(text.len(), |end| end + 4)
        }
        [b'"', ..] => string_length(text),
        [b'\\', ..] => text.iter().take_while(|byte| !byte.is_ascii_whitespace()).count(),
        _ => text.iter().take_while(|byte| is_in_word(byte)).count().max(1),
    })
}

/// A string that is never closed ends with its line.
fn string_length(text: &[u8]) -> usize {
    let mut length = 1;
    while let Some(&byte) = text.get(length) {
        length += if byte == b'\\' { 2 } else { 1 };
        if b"\"\n".contains(&byte) {
            break;
        }
    }
    length.min(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words_of(text: &str) -> Vec<&str> {
        words(text.as_bytes()).map(|word| str::from_utf8(word).unwrap()).collect()
    }

    #[test]
    fn an_escape_neither_hides_a_word_nor_shows_one() {
        assert_eq!(words_of(r#"a "say \"bind\"" b "\\" c"#), ["a", "b", "c"]);
        assert_eq!(words_of(r#"a "\"/*\"" bind"#), ["a", "bind"]);
        assert_eq!(words_of(r"\a/*b bind /*/ c */ d"), ["bind", "d"]);
        assert_eq!(words_of("a \\\n\"open\nb \"\\"), ["a", "b"]);
    }
}
