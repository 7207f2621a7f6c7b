//! Reads a specification: text to tokens, to syntax, to one system for each property.

mod declarations;
mod expressions;
mod resolve;
mod syntax;
mod tokens;
mod types;
mod typing;

use btor2::{Meter, ParseError};

use crate::System;

/// Far more than a solver takes, and little enough that reading is quick.
const MAX_TEXT_BYTES: usize = 16 << 20;

/// Whether the first word of `text` is that of a specification.
pub fn is_sts(text: &[u8]) -> bool {
    let meter = Meter::unlimited();
    tokens::Tokens::new(text, &meter).is_ok_and(|tokens| tokens.peek().text == "specification")
}

/// Each `property` of the specification, with its system.
pub fn parse(text: &[u8], meter: &Meter) -> Result<Vec<System>, ParseError> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(fault(1, format!("the text is longer than {} MB", MAX_TEXT_BYTES >> 20)));
    }
    resolve::systems(&declarations::specification(&mut tokens::Tokens::new(text, meter)?)?, meter)
}

fn fault(line: usize, cause: impl Into<String>) -> ParseError {
    ParseError { line, cause: cause.into() }
}
