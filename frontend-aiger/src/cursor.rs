//! Reads lines and binary numbers, and knows where it is.

use std::fmt;

use btor2::Meter;

/// Why a file is no AIGER.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct ParseError {
    /// Where the fault is.
    pub place: Place,
    /// What is wrong there.
    pub cause: String,
}

/// A place in a file. Binary data has no lines, and those after it cannot be counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Counted from one.
    Line(usize),
    /// Counted from zero.
    Byte(usize),
}

impl Place {
    pub(crate) fn fault(self, cause: impl Into<String>) -> ParseError {
        ParseError { place: self, cause: cause.into() }
    }

    /// Charges for so many items that are read here.
    pub(crate) fn charge(self, meter: &Meter, items: usize) -> Result<(), ParseError> {
        meter.charge(items * Meter::ITEM_BYTES).map_err(|cause| self.fault(cause))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(out, "line {line}"),
            Self::Byte(offset) => write!(out, "byte {offset}"),
        }
    }
}

#[derive(Clone)]
pub struct Cursor<'b> {
    bytes: &'b [u8],
    offset: usize,
    /// The number of the next line, until binary data has been read.
    line: Option<usize>,
}

/// What is left of a line. As an iterator, it gives the words.
pub struct Line<'b> {
    pub place: Place,
    pub rest: &'b [u8],
}

impl<'b> Cursor<'b> {
    pub fn new(bytes: &'b [u8]) -> Self {
        Self { bytes, offset: 0, line: Some(1) }
    }

    pub fn rest(&self) -> &'b [u8] {
        &self.bytes[self.offset..]
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn place(&self) -> Place {
        self.line.map_or(Place::Byte(self.offset), Place::Line)
    }

    /// The next line, which `wanted` describes in case it is missing.
    pub fn line(&mut self, wanted: &str) -> Result<Line<'b>, ParseError> {
        let (place, (text, rest)) = (self.place(), btor2::split_line(self.rest()));
        if self.rest().is_empty() {
            return Err(place.fault(format!("the file ends where {wanted} should be")));
        }
        self.offset = self.bytes.len() - rest.len();
        self.line = self.line.map(|line| line + 1);
        Ok(Line { place, rest: text })
    }

    /// Whether the end of the next line starts with a CR.
    pub fn line_ends_with_return(&self) -> bool {
        self.rest().get(self.peek_line().len()) == Some(&b'\r')
    }

    pub fn skip_blank_lines(&mut self) {
        while self.peek_line().trim_ascii().is_empty() && self.line("").is_ok() {}
    }

    /// A number in groups of seven bits, the lowest first.
    pub fn binary_number(&mut self) -> Result<u32, ParseError> {
        self.line = None;
        let (place, mut number) = (self.place(), 0u64);
        for shift in (0..u32::BITS).step_by(7) {
            let byte = self.rest().first();
            let byte = byte.ok_or_else(|| self.place().fault("the file ends within its gates"))?;
            self.offset += 1;
            number |= u64::from(byte & 0x7f) << shift;
            if let (0..0x80, Ok(number)) = (byte, u32::try_from(number)) {
                return Ok(number);
            }
        }
        Err(place.fault("a number in a gate has more than 32 bits"))
    }

    fn peek_line(&self) -> &'b [u8] {
        btor2::split_line(self.rest()).0
    }
}

impl Line<'_> {
    /// The next word as a number, which `wanted` describes in case it is none.
    pub fn number(&mut self, wanted: &str) -> Result<u32, ParseError> {
        let number = self.optional_number(wanted)?;
        number.ok_or_else(|| self.place.fault(format!("the line ends where {wanted} should be")))
    }

    pub fn optional_number(&mut self, wanted: &str) -> Result<Option<u32>, ParseError> {
        let number = self.next().map(|word| btor2::number(word, wanted));
        number.transpose().map_err(|cause| self.place.fault(cause))
    }

    pub fn end(mut self) -> Result<(), ParseError> {
        let Some(extra) = self.next() else { return Ok(()) };
        Err(self.place.fault(format!("unexpected {} at the end of the line", btor2::quote(extra))))
    }
}

impl<'b> Iterator for Line<'b> {
    type Item = &'b [u8];

    fn next(&mut self) -> Option<&'b [u8]> {
        let rest = self.rest.trim_ascii_start();
        let length = rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len());
        let word;
        (word, self.rest) = rest.split_at(length);
        (!word.is_empty()).then_some(word)
    }
}
