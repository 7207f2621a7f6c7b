//! Finds the paths on which a block gives a variable its own value, as in `default: q = q`.
//!
//! That is no combinational loop: on those paths the variable is not written.

use btor2::{Op, Sort, Term};
use rustc_hash::FxHashMap;

use crate::circuit::{Circuit, with_stack};
use crate::effects::{Signal, Write};
use crate::word::Word;

pub fn without_feedback(write: Write, signals: &[Signal], circuit: &mut Circuit) -> Write {
    if write.address.is_some() {
        return write;
    }
    let own = circuit.part(signals[write.signal].value, write.low, circuit.width(write.value.bits));
    let (value, is_own) = split_word(write.value, own, circuit);
    Write { value, enable: circuit.and_not(write.enable, is_own), ..write }
}

/// What `word` is where it is not `own`, and where it is.
pub fn split_word(word: Word, own: Word, circuit: &mut Circuit) -> (Word, Term) {
    let plane =
        |at: usize| split(word.planes()[at], own.planes()[at], &mut FxHashMap::default(), circuit);
    let planes = [0, 1, 2].map(plane);
    (Word::of_planes(planes.map(|it| it.otherwise)), planes[0].is_own)
}

/// A term as `is_own ? own : otherwise`.
#[derive(Clone, Copy)]
struct Split {
    is_own: Term,
    otherwise: Term,
}

fn split(
    term: Term,
    own: Term,
    seen: &mut FxHashMap<(Term, Term), Split>,
    circuit: &mut Circuit,
) -> Split {
    let (node, unchanged) = (circuit[term], Split { is_own: Term::FALSE, otherwise: term });
    if term == own {
        return Split { is_own: Term::TRUE, otherwise: circuit.filled(node.sort, false) };
    }
    if let Some(&known) = seen.get(&(term, own)) {
        return known;
    }
    let mut below =
        |term, own, circuit: &mut Circuit| with_stack(|| split(term, own, seen, circuit));
    let result = match (node.op, node.args) {
        (Op::Ite, [condition, a, b]) => {
            let (a, b) = (below(a, own, circuit), below(b, own, circuit));
            let is_own = circuit.ite(condition, a.is_own, b.is_own);
            Split { is_own, otherwise: circuit.ite(condition, a.otherwise, b.otherwise) }
        }
        // A choice between single bits may have been rewritten to these.
        (Op::Not, [a, ..]) if node.sort == Sort::BOOL => {
            let inverse = below(a, circuit.not(own), circuit);
            Split { otherwise: circuit.not(inverse.otherwise), ..inverse }
        }
        (Op::And, [a, b, _]) if node.sort == Sort::BOOL => {
            let (a, b) = (below(a, own, circuit), below(b, own, circuit));
            let [may_a, may_b] = [a, b].map(|it| circuit.or(it.is_own, it.otherwise));
            let either = circuit.or(a.is_own, b.is_own);
            let is_own = circuit.all([either, may_a, may_b]);
            Split { is_own, otherwise: circuit.and(a.otherwise, b.otherwise) }
        }
        _ => unchanged,
    };
    let result = if result.is_own == Term::FALSE { unchanged } else { result };
    seen.insert((term, own), result);
    result
}
