//! AIGER 1.9 (Biere, Heljanko and Wieringa), ASCII and binary, as models whose terms are one bit.
//!
//! Inputs and latches keep their order, so evidence about the model is evidence about the file.
//!
//! This crate is internal to rotor, and its interface may change in any release.

mod build;
mod certificate;
mod cursor;
mod graph;
mod witness;
mod write;

pub use certificate::{Certificate, parse_certificate};
pub use cursor::{ParseError, Place};
pub use witness::{is_witness, read_witnesses, write_witness};
pub use write::write;

/// The two forms of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Starts with `aag`.
    Ascii,
    /// Starts with `aig`.
    Binary,
}

/// Whether `bytes` start as an AIGER file does.
pub fn is_aiger(bytes: &[u8]) -> bool {
    let mut cursor = cursor::Cursor::new(bytes);
    cursor.skip_blank_lines();
    cursor.line("a header").is_ok_and(|mut line| matches!(line.next(), Some(b"aag" | b"aig")))
}

/// The model that `bytes` state.
pub fn parse(bytes: &[u8], meter: &btor2::Meter) -> Result<btor2::Model, ParseError> {
    let (graph, _) = graph::read(bytes, meter)?;
    build::build(&graph, &[], meter).map(|(model, _)| model)
}
