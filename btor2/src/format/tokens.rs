//! Splits text into lines and words, for models and witnesses alike.
//!
//! It works on bytes, because comments and symbols need not be UTF-8.

use crate::Meter;

/// Why a text is no model or no witness.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct ParseError {
    /// The line at fault, counted from one.
    pub line: usize,
    /// What is wrong with it.
    pub cause: String,
}

/// What a line gives, or what is wrong with it.
pub(crate) type LineResult<T> = Result<T, String>;

/// How many bytes of a word a message repeats.
const QUOTED_BYTES: usize = 40;

/// The lines of `text` that hold more than blanks and a comment, with their numbers.
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = (usize, Words<'_>)> {
    let lines = crate::lines(text).map(|line| Words(line.trim_ascii_start()));
    (1..).zip(lines).filter(|(_, words)| !words.is_empty())
}

/// Whether `text` holds only blanks and comments.
pub fn is_blank(text: &[u8]) -> bool {
    lines(text).next().is_none()
}

/// Whether the first line of `text` starts with an id, as that of a model does.
pub fn is_btor2(text: &[u8]) -> bool {
    lines(text).next().is_some_and(|(_, mut words)| words.number::<u64>("").is_ok())
}

/// What is left of a line. It never starts with a blank.
#[derive(Clone, Copy)]
pub(crate) struct Words<'t>(&'t [u8]);

impl<'t> Words<'t> {
    /// Whether at most a comment is left.
    pub fn is_empty(&self) -> bool {
        matches!(self.0.first(), None | Some(b';'))
    }

    /// Roughly the bytes that it takes to keep what the line says.
    pub fn memory(&self) -> usize {
        Meter::ITEM_BYTES + self.0.len()
    }

    /// The next word, which `wanted` describes in case it is missing.
    pub fn expect(&mut self, wanted: &str) -> LineResult<&'t [u8]> {
        self.next().ok_or_else(|| format!("the line ends where {wanted} should be"))
    }

    /// The next word as a decimal number.
    pub fn number<N: TryFrom<u64>>(&mut self, wanted: &str) -> LineResult<N> {
        number(self.expect(wanted)?, wanted)
    }

    /// The symbol that may end a line. Unlike other words, it may hold a `;`.
    pub fn symbol(mut self) -> LineResult<Option<String>> {
        if self.is_empty() {
            return Ok(None);
        }
        let symbol = self.take_until(|byte| byte.is_ascii_whitespace());
        match self.next() {
            None => Ok(Some(String::from_utf8_lossy(symbol).into_owned())),
            Some(extra) => {
                Err(format!("unexpected {} after the symbol {}", quote(extra), quote(symbol)))
            }
        }
    }

    fn take_until(&mut self, is_end: impl Fn(u8) -> bool) -> &'t [u8] {
        let length = self.0.iter().position(|&byte| is_end(byte)).unwrap_or(self.0.len());
        let (word, rest) = self.0.split_at(length);
        self.0 = rest.trim_ascii_start();
        word
    }
}

impl<'t> Iterator for Words<'t> {
    type Item = &'t [u8];

    fn next(&mut self) -> Option<&'t [u8]> {
        (!self.is_empty()).then(|| self.take_until(|b| b.is_ascii_whitespace() || b == b';'))
    }
}

/// `word` as a decimal number, which `wanted` describes in case it is none.
pub fn number<N: TryFrom<u64>>(word: &[u8], wanted: &str) -> LineResult<N> {
    if word.is_empty() || !word.iter().all(u8::is_ascii_digit) {
        return Err(format!("expected {wanted}, found {}", quote(word)));
    }
    let append =
        |number: u64, digit: &u8| number.checked_mul(10)?.checked_add((digit - b'0').into());
    let number = word.iter().try_fold(0, append).and_then(|number| number.try_into().ok());
    number.ok_or_else(|| format!("{} is too large for {wanted}", quote(word)))
}

/// `word` as a message may show it: short, and with nothing that a terminal would obey.
pub fn quote(word: &[u8]) -> String {
    let (shown, hidden) = word.split_at(word.len().min(QUOTED_BYTES));
    let is_readable = |text: &&str| text.chars().all(|c| c.is_alphanumeric() || c == '_');
    let readable = str::from_utf8(shown).ok().filter(is_readable);
    let shown = readable.map_or_else(|| shown.escape_ascii().to_string(), String::from);
    format!("`{shown}{}`", if hidden.is_empty() { "" } else { "..." })
}
