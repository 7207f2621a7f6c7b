//! Witness circuits as Certifaiger reads them: a circuit, and a mapping to literals of the model.

use btor2::{Meter, Model, Term};

use crate::build::build;
use crate::cursor::{Cursor, ParseError};
use crate::graph::{self, Graph, Literal};

/// A witness circuit.
#[derive(Debug)]
pub struct Certificate {
    /// It has no symbols, since they have become the mapping.
    pub circuit: Model,
    /// Terms of the circuit, each with the literal of the model that it simulates. Without a
    /// mapping, inputs and latches match by position.
    pub mapping: Option<Vec<(Term, u32)>>,
}

/// A literal of the circuit, and the one of the model that it simulates.
type Pair = (Literal, u32);

/// Reads a witness circuit. A `MAPPING` comment takes precedence over the symbols.
pub fn parse_certificate(bytes: &[u8], meter: &Meter) -> Result<Certificate, ParseError> {
    let (mut graph, comments) = graph::read(bytes, meter)?;
    let pairs = pairs_in_comments(comments).or_else(|| pairs_in_symbols(&graph));
    graph.symbols.clear();

    // The sign moves to the model's side, so that a negated latch is still seen to be a latch.
    let unsigned = |&(own, other): &Pair| {
        (Literal { code: own.code & !1, place: own.place }, other ^ (own.code & 1))
    };
    let (own, theirs): (Vec<_>, Vec<_>) = pairs.iter().flatten().map(unsigned).unzip();
    let (circuit, terms) = build(&graph, &own, meter)?;
    Ok(Certificate { circuit, mapping: pairs.map(|_| terms.into_iter().zip(theirs).collect()) })
}

/// `MAPPING n` and n lines of two literals. Comments are free text, so anything less is ignored.
fn pairs_in_comments(mut comments: Cursor) -> Option<Vec<Pair>> {
    let mut lines = std::iter::from_fn(|| comments.line("a comment").ok());
    let (count, _) = leading_number(lines.find_map(|line| line.rest.strip_prefix(b"MAPPING "))?)?;
    let pair = |_| {
        let line = lines.next()?;
        let (code, rest) = leading_number(line.rest)?;
        Some((Literal { code, place: line.place }, leading_number(rest)?.0))
    };
    (0..count).map(pair).collect()
}

/// The inputs and latches with a number after the first `=` of their symbol, if there are any.
fn pairs_in_symbols(graph: &Graph) -> Option<Vec<Pair>> {
    let inputs = graph.inputs.iter().enumerate().map(|(at, &input)| ((b'i', at), input));
    let latches = graph.latches.iter().enumerate().map(|(at, latch)| ((b'l', at), latch.own));
    let pair = |(key, own)| {
        let (_, rest) = graph.symbols.get(&key)?.split_once('=')?;
        Some((own, leading_number(rest.as_bytes())?.0))
    };
    let pairs: Vec<Pair> = inputs.chain(latches).filter_map(pair).collect();
    (!pairs.is_empty()).then_some(pairs)
}

/// The number that follows any blanks, and the text after it.
fn leading_number(text: &[u8]) -> Option<(u32, &[u8])> {
    let text = text.trim_ascii_start();
    let (digits, rest) = text.split_at(text.iter().take_while(|it| it.is_ascii_digit()).count());
    Some((btor2::number(digits, "a literal").ok()?, rest))
}
