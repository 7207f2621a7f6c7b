//! Splits text into tokens, one ahead of the parser.

use btor2::{Meter, ParseError};
use unicode_ident::{is_xid_continue, is_xid_start};

use super::fault;

/// Each comes before its prefixes.
const SYMBOLS: [&str; 23] = [
    ":=", "/=", "<=", ">=", "<-", "->", "(", ")", "[", "]", "{", "}", ",", ":", "=", "<", ">", "+",
    "-", "*", "/", "%", "'",
];

#[rustfmt::skip]
const KEYWORDS: [&str; 28] = [
    "specification", "const", "var", "system", "property", "models", "invariant", "initial",
    "transition", "bool", "int", "rat", "if", "then", "else", "iff", "equal", "imply", "forall",
    "exists", "or", "xor", "and", "not", "mod", "rem", "true", "false",
];

/// A word, a number or a symbol. The end of the file has no text.
#[derive(Clone, Copy)]
pub struct Token<'t> {
    pub text: &'t str,
    pub line: usize,
}

pub struct Tokens<'t> {
    ahead: Token<'t>,
    rest: &'t [u8],
    line: usize,
    /// The brackets that are open. Only just inside `[` is `<-` other than `<` and `-`.
    brackets: Vec<&'t str>,
    meter: &'t Meter,
}

impl Token<'_> {
    pub fn is_number(self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn is_name(self) -> bool {
        self.text.starts_with(starts_word) && !KEYWORDS.contains(&self.text)
    }

    /// Charges for what is made of it.
    pub fn charge(self, meter: &Meter) -> Result<(), ParseError> {
        meter.charge(Meter::ITEM_BYTES + self.text.len()).map_err(|cause| fault(self.line, cause))
    }

    pub fn unexpected(self, wanted: &str) -> ParseError {
        let found = match self.text {
            "" => "the end of the file".into(),
            text => btor2::quote(text.as_bytes()),
        };
        fault(self.line, format!("expected {wanted}, found {found}"))
    }
}

impl<'t> Tokens<'t> {
    pub fn new(rest: &'t [u8], meter: &'t Meter) -> Result<Self, ParseError> {
        let mut tokens =
            Self { ahead: Token { text: "", line: 1 }, rest, line: 1, brackets: vec![], meter };
        tokens.advance().map(|_| tokens)
    }

    pub fn peek(&self) -> Token<'t> {
        self.ahead
    }

    pub fn advance(&mut self) -> Result<Token<'t>, ParseError> {
        let next = self.scan()?;
        next.charge(self.meter)?;
        Ok(std::mem::replace(&mut self.ahead, next))
    }

    /// Takes the next token if it is `text`.
    pub fn accept(&mut self, text: &str) -> Result<bool, ParseError> {
        if self.ahead.text == text { self.advance().map(|_| true) } else { Ok(false) }
    }

    pub fn expect(&mut self, text: &str) -> Result<(), ParseError> {
        if self.accept(text)? { Ok(()) } else { Err(self.ahead.unexpected(&format!("`{text}`"))) }
    }

    pub fn name(&mut self) -> Result<Token<'t>, ParseError> {
        if self.ahead.is_name() { self.advance() } else { Err(self.ahead.unexpected("a name")) }
    }

    /// What stands between parentheses and commas, if a parenthesis comes next.
    pub fn list<T>(
        &mut self,
        item: impl Fn(&mut Self) -> Result<T, ParseError>,
    ) -> Result<Vec<T>, ParseError> {
        let mut items = Vec::new();
        if self.accept("(")? && !self.accept(")")? {
            items.push(item(self)?);
            while self.accept(",")? {
                items.push(item(self)?);
            }
            self.expect(")")?;
        }
        Ok(items)
    }

    fn scan(&mut self) -> Result<Token<'t>, ParseError> {
        self.skip_blanks()?;
        let length = match self.rest {
            [] => return Ok(Token { text: "", line: self.ahead.line }),
            [b'0'..=b'9', ..] => self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count(),
            _ if starts_word(self.character(0)) => self.word_length(),
            _ => self.symbol()?.len(),
        };
        let text = std::str::from_utf8(self.take(length)).expect("a token is made of characters");
        match text {
            "(" | "[" => self.brackets.push(text),
            ")" | "]" => drop(self.brackets.pop()),
            _ => {}
        }
        Ok(Token { text, line: self.line })
    }

    fn word_length(&self) -> usize {
        let mut length = 0;
        while is_xid_continue(self.character(length)) {
            length += self.character(length).len_utf8();
        }
        length
    }

    fn symbol(&self) -> Result<&'static str, ParseError> {
        let is_in_index = self.brackets.last() == Some(&"[");
        let fits = |it: &&str| self.rest.starts_with(it.as_bytes()) && (*it != "<-" || is_in_index);
        SYMBOLS.into_iter().find(fits).ok_or_else(|| {
            let odd = self.character(0);
            let hint = if odd == '.' { "; a rational is written as `1 % 2`" } else { "" };
            fault(self.line, format!("unexpected character `{}`{hint}", odd.escape_debug()))
        })
    }

    /// The one that is so many bytes ahead, or a stand-in where the text ends or is not UTF-8.
    fn character(&self, ahead: usize) -> char {
        let start = self.rest[ahead..self.rest.len().min(ahead + 4)].utf8_chunks().next();
        start.and_then(|it| it.valid().chars().next()).unwrap_or(char::REPLACEMENT_CHARACTER)
    }

    fn skip_blanks(&mut self) -> Result<(), ParseError> {
        loop {
            let length = match self.rest {
                [b'/', b'/', ..] => self.rest.iter().take_while(|it| !b"\r\n".contains(it)).count(),
                [b'/', b'*', comment @ ..] => {
                    let end = comment.windows(2).position(|pair| pair == b"*/");
                    end.ok_or_else(|| fault(self.line, "this comment is never closed"))? + 4
                }
                _ if self.character(0).is_whitespace() => self.character(0).len_utf8(),
                _ => return Ok(()),
            };
            self.take(length);
        }
    }

    fn take(&mut self, length: usize) -> &'t [u8] {
        let ends_line = |&at: &usize| match self.rest[at..] {
            [b'\r', b'\n', ..] => false,
            [first, ..] => b"\r\n".contains(&first),
            [] => false,
        };
        self.line += (0..length).filter(ends_line).count();
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }
}

fn starts_word(character: char) -> bool {
    is_xid_start(character) || character == '_'
}
