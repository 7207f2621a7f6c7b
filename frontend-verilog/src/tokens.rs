//! Splits Verilog just far enough to tell its words from its comments and strings.

/// A piece of text that is neither a comment nor punctuation.
#[derive(Clone, Copy)]
pub enum Token<'t> {
    /// A keyword, a name, a number or a directive. An escaped name comes without its backslash.
    Word(&'t [u8]),
    /// A string, with its quotes.
    Text(&'t [u8]),
}

/// The tokens of `text`, each with the line on which it ends.
pub fn tokens(mut text: &[u8]) -> impl Iterator<Item = (usize, Token<'_>)> {
    let mut line = 1;
    let pieces = std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at(piece_length(text)?);
        line += piece.iter().filter(|&&byte| byte == b'\n').count();
        Some((line, piece))
    });
    pieces.filter_map(|(line, piece)| match piece {
        [b'"', ..] => Some((line, Token::Text(piece))),
        [b'\\', name @ ..] if !name.is_empty() => Some((line, Token::Word(name))),
        _ => is_in_word(&piece[0]).then_some((line, Token::Word(piece))),
    })
}

/// The words outside comments and strings, each with its line.
pub fn words(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    tokens(text).filter_map(|(line, token)| match token {
        Token::Word(word) => Some((line, word)),
        Token::Text(_) => None,
    })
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
        words(text.as_bytes()).map(|(_, word)| str::from_utf8(word).unwrap()).collect()
    }

    #[test]
    fn an_escape_neither_hides_a_word_nor_shows_one() {
        assert_eq!(words_of(r#"a "say \"bind\"" b "\\" c"#), ["a", "b", "c"]);
        assert_eq!(words_of(r#"a "\"/*\"" bind"#), ["a", "bind"]);
        assert_eq!(words_of(r"\a/*b bind /*/ c */ d"), ["a/*b", "bind", "d"]);
        assert_eq!(words_of("a \\\n\"open\nb \"\\"), ["a", "b"]);
    }
}
