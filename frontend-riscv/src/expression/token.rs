//! Splits an expression into tokens.

use super::Compiled;

/// It bounds the depth of an expression, and so every recursion over one.
const MAX_TOKENS: usize = 1000;

/// The longer ones first, so that the first match is the right one.
const SYMBOLS: [&str; 29] = [
    "->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+", "-", "*", "/", "%", "&", "|", "^",
    "~", "!", "<", ">", "?", ":", "(", ")", "[", "]", ".", "=",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    Name(&'a str),
    /// With its suffix, not yet checked.
    Number(&'a str),
    Character(u8),
    Symbol(&'a str),
    End,
}

impl std::fmt::Display for Token<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Name(text) | Self::Number(text) | Self::Symbol(text) => write!(out, "`{text}`"),
            Self::Character(_) => out.write_str("a character"),
            Self::End => out.write_str("the end"),
        }
    }
}

pub fn tokens(text: &str) -> Compiled<Vec<Token<'_>>> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let word = &rest[..word_length(rest)];
        let (token, length) =
            if rest.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit()) {
                let number = &rest[..number_length(rest)];
                (Token::Number(number), number.len())
            } else if !word.is_empty() {
                (Token::Name(word), word.len())
            } else if first == '\'' {
                character(rest).ok_or("a character is written like 'a', '\\n' or '\\x7f'")?
            } else {
                let symbol = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol));
                let symbol =
                    symbol.ok_or_else(|| format!("`{first}` is no part of an expression"))?;
                (Token::Symbol(symbol), symbol.len())
            };
        if tokens.len() == MAX_TOKENS {
            return Err(format!("it has more than {MAX_TOKENS} tokens"));
        }
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

fn word_length(text: &str) -> usize {
    text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').unwrap_or(text.len())
}

/// A sign belongs to a number if it follows the letter of an exponent.
fn number_length(text: &str) -> usize {
    let is_hex = text.get(..2).is_some_and(|prefix| prefix.eq_ignore_ascii_case("0x"));
    let marks = if is_hex { ['p', 'P'] } else { ['e', 'E'] };
    let ends = |&(at, c): &(usize, char)| match c {
        '+' | '-' => !text[..at].ends_with(marks),
        _ => c != '.' && word_length(&text[at..]) == 0,
    };
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}

fn character(text: &str) -> Option<(Token<'static>, usize)> {
    let (byte, length) = match *text.as_bytes() {
        [_, b'\\', b'x', _, _, b'\'', ..] => (u8::from_str_radix(text.get(3..5)?, 16).ok()?, 6),
        [_, b'\\', escaped, b'\'', ..] => {
            (b"\0\t\n\r\\'\""[b"0tnr\\'\"".iter().position(|&known| known == escaped)?], 4)
        }
        [_, plain, b'\'', ..] if plain != b'\\' => (plain, 3),
        _ => return None,
    };
    Some((Token::Character(byte), length))
}
