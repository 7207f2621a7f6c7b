//! What a clock's level says about the logic that makes it.

use btor2::{Op, Term};
use rustc_hash::FxHashMap;

use crate::circuit::Circuit;
use crate::clocks::without_not;

/// How many levels of gates on a clock are looked into.
const MAX_GATES: usize = 8;

/// The values of the conjuncts of a `condition` that holds.
pub fn implied_by(condition: Term, circuit: &Circuit) -> FxHashMap<Term, Term> {
    let (mut images, mut pending) = (FxHashMap::default(), vec![condition]);
    while let Some(term) = pending.pop().filter(|&it| circuit.as_constant(it).is_none()) {
        let (signal, is_inverted) = without_not(term, circuit);
        if images.insert(signal, (!is_inverted).into()).is_none() && circuit[term].op == Op::And {
            pending.extend(circuit[term].operands());
        }
    }
    images
}

/// The same function, with each input of a gate as it is when the other lets it through. That shows
/// that the latch of a clock gate keeps registers from making edges.
pub fn through_gates(clock: Term, circuit: &mut Circuit) -> Term {
    simplified(clock, MAX_GATES, circuit)
}

fn simplified(clock: Term, depth: usize, circuit: &mut Circuit) -> Term {
    match (circuit[clock].op, circuit[clock].args) {
        (Op::Not, [a, ..]) => {
            let a = simplified(a, depth, circuit);
            circuit.not(a)
        }
        (Op::And, [a, b, _]) if depth > 0 => {
            let b = circuit.cofactor(b, &mut implied_by(a, circuit));
            let a = circuit.cofactor(a, &mut implied_by(b, circuit));
            let [a, b] = [a, b].map(|it| simplified(it, depth - 1, circuit));
            circuit.and(a, b)
        }
        _ => clock,
    }
}
