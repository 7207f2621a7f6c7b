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
    /// Pairs of its terms. In conditions of justice and fairness, the second stands for the value
    /// of the first in another state.
    pub interventions: Option<Vec<(Term, Term)>>,
}

/// A literal of the circuit, and the number that goes with it.
type Pair = (Literal, u32);

/// Reads a witness circuit. A `MAPPING` or `INTERVENTION` comment takes precedence over the symbols.
pub fn parse_certificate(bytes: &[u8], meter: &Meter) -> Result<Certificate, ParseError> {
    let (mut graph, comments) = graph::read(bytes, meter)?;
    let [links, interventions] =
        [("MAPPING ", '='), ("INTERVENTION ", '<')].map(|(keyword, sign)| {
            pairs_in_comments(comments.clone(), keyword).or_else(|| pairs_in_symbols(&graph, sign))
        });
    graph.symbols.clear();

    // The sign moves to the model's side, so that a negated latch is still seen to be a latch.
    let unsigned = |&(own, other): &Pair| {
        (Literal { code: own.code & !1, place: own.place }, other ^ (own.code & 1))
    };
    let (mut wanted, theirs): (Vec<_>, Vec<_>) = links.iter().flatten().map(unsigned).unzip();
    let ends = |&(source, code): &Pair| [source, Literal { code, ..source }];
    wanted.extend(interventions.iter().flatten().flat_map(ends));
    let (circuit, mut terms) = build(&graph, &wanted, meter)?;
    let ends = terms.split_off(theirs.len());
    Ok(Certificate {
        circuit,
        mapping: links.map(|_| terms.into_iter().zip(theirs).collect()),
        interventions: interventions.map(|_| ends.chunks(2).map(|it| (it[0], it[1])).collect()),
    })
}

/// The keyword, n, and n lines of two literals. Comments are free text, so anything less is ignored.
fn pairs_in_comments(mut comments: Cursor, keyword: &str) -> Option<Vec<Pair>> {
    let mut lines = std::iter::from_fn(|| comments.line("a comment").ok());
    let (count, _) =
        leading_number(lines.find_map(|it| it.rest.strip_prefix(keyword.as_bytes()))?)?;
    let pair = |_| {
        let line = lines.next()?;
        let (code, rest) = leading_number(line.rest)?;
        Some((Literal { code, place: line.place }, leading_number(rest)?.0))
    };
    (0..count).map(pair).collect()
}

/// The inputs and latches with a number after the first `sign` of their symbol, if there are any.
fn pairs_in_symbols(graph: &Graph, sign: char) -> Option<Vec<Pair>> {
    let inputs = graph.inputs.iter().enumerate().map(|(at, &input)| ((b'i', at), input));
    let latches = graph.latches.iter().enumerate().map(|(at, latch)| ((b'l', at), latch.own));
    let pair = |(key, own)| {
        let (_, rest) = graph.symbols.get(&key)?.split_once(sign)?;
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
