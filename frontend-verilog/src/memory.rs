//! Arrays of the design as arrays of the model.
//!
//! An address has a field for each dimension, which holds the low bits of its index.

use std::collections::BTreeMap;

use btor2::{Op, Sort, Term};

use crate::circuit::Circuit;
use crate::effects::Write;
use crate::index::Number;
use crate::tree::{Bounds, Variable, length};
use crate::word::Word;

pub fn address_width(variable: &Variable) -> u32 {
    variable.bounds.iter().map(|&bounds| field_width(bounds)).sum()
}

/// Any so many consecutive numbers differ in these bits. From 1, a waveform shows the true index.
fn field_width((left, right): Bounds) -> u32 {
    let count = length((left, right)) + u64::from(left.min(right) == 1);
    count.next_power_of_two().ilog2().max(1)
}

/// The address for these indices, and whether they are all in range.
pub fn address(variable: &Variable, indices: &[Number], circuit: &mut Circuit) -> (Term, Term) {
    let (mut fields, mut conditions) = (Vec::new(), Vec::new());
    for (&(left, right), &index) in variable.bounds.iter().zip(indices).rev() {
        fields.push(circuit.fit(index.term, field_width((left, right)), index.is_signed));
        conditions.push(circuit.is_within(index, left.min(right)..=left.max(right)));
    }
    (circuit.join_bits(&fields), circuit.all(conditions))
}

/// The address of the element at this position from the lowest bits.
pub fn address_at(variable: &Variable, position: u64, circuit: &mut Circuit) -> Term {
    let number = |index| Number { term: circuit.number(i64::BITS, index as u64), is_signed: true };
    let indices = Vec::from_iter(variable.indices(position).into_iter().map(number));
    address(variable, &indices, circuit).0
}

/// The contents after the initial `writes`. If they set every word, the commonest is the default,
/// so that a large memory that is cleared stays a small term.
pub fn initial_contents(
    variable: &Variable,
    sort: Sort,
    writes: &[Write],
    circuit: &mut Circuit,
) -> Word {
    let is_plain = |write: &&Write| {
        write.enable == Term::TRUE
            && write.address.is_some_and(|it| circuit.as_constant(it).is_some())
            && circuit.width(write.value.bits) == variable.element_width
    };
    let (plain, others) = writes.split_at(writes.iter().take_while(is_plain).count());
    let mut cells = BTreeMap::from_iter(plain.iter().map(|write| (write.address, write)));
    let mut contents = circuit.default_value(sort, variable.is_four_state);
    if let Sort::Array(array) = sort
        && cells.len() as u64 == variable.element_count()
    {
        let mut counts = BTreeMap::<[Term; 3], usize>::new();
        cells.values().for_each(|write| *counts.entry(write.value.planes()).or_default() += 1);
        let (commonest, _) = counts.into_iter().max_by_key(|it| it.1).expect("it has cells");
        contents = Word::of_planes(commonest).map(|cell| circuit.build(Op::Fill(array), &[cell]));
        cells.retain(|_, write| write.value.planes() != commonest);
    }
    cells.into_values().chain(others).fold(contents, |old, write| write.apply(old, circuit))
}
