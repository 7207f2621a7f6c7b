//! Turns a model into one whose every term is a single bit.

use std::cell::Cell;

use btor2::{Model, Op, Signal, Sort, State, Term, TermMap, Terms};
use runtime::{Budget, Stop, Work};

use super::{roots, substitute, transform};
use crate::preprocess::{Reconstruction, flatten};
use crate::solver::aig::{Blaster, Lit};

/// The gates that the operations on one sort of arrays may come to.
const MAX_ARRAY_GATES: u64 = 20_000_000;
/// About a hundred million gates.
const MAX_TICKS: u64 = 1_000_000_000;

/// The same model over bits, named as in `memory[5][0]`. A state without `next` becomes an input,
/// so it must have no `init`. Unless there are arrays, every variable stays, in its place.
pub fn to_gates(model: &Model) -> Result<Model, String> {
    if model.states.iter().any(|state| state.init.is_some() && state.next.is_none()) {
        return Err("a state has an `init` and no `next`".into());
    } else if model.terms.has_array_indices() {
        return Err(crate::ARRAY_INDICES.into());
    }
    let spent = Cell::new(0);
    let budget = Budget::new(move |ticks| match spent.replace(spent.get() + ticks) {
        ..MAX_TICKS => Ok(()),
        _ => Err(Stop::Declined("the model comes to too many gates".into())),
    });
    let mut model = model.clone();
    split_outputs(&mut model);
    substitute(&mut model, TermMap::default());
    if model.terms.iter().any(|term| model.terms.sort(term).is_array()) {
        split_arrays(&mut model, &budget).map_err(|stop| stop.to_string())?;
    }
    blast(model, &budget).map_err(|stop| stop.to_string())
}

/// `signal` as one of its `count` bits.
fn bit_of(signal: &Signal, position: usize, count: usize, term: Term) -> Signal {
    let name =
        |name: &String| if count == 1 { name.clone() } else { format!("{name}[{position}]") };
    Signal { name: signal.name.as_ref().map(name), ..term.into() }
}

fn split_outputs(model: &mut Model) {
    for output in std::mem::take(&mut model.outputs) {
        let Sort::Bits(width) = model.terms.sort(output.term) else { continue };
        for position in 0..width {
            let bit = model.terms.bit(output.term, position);
            model.outputs.push(bit_of(&output, position as usize, width as usize, bit));
        }
    }
}

fn split_arrays(model: &mut Model, budget: &Budget) -> Work<()> {
    let names: TermMap<String> =
        model.variables().filter_map(|signal| Some((signal.term, signal.name.clone()?))).collect();
    let mut reconstruction = Reconstruction::default();
    transform(model, budget, |mut system| {
        flatten(&mut system, MAX_ARRAY_GATES, &mut reconstruction, budget)?;
        match system.has_arrays() {
            true => Err(Stop::Declined("an array is too large to be written as latches".into())),
            false => Ok(system),
        }
    })?;

    // The terms for the cells only serve to name them, and stay out of the model.
    let mut scratch = model.terms.clone();
    let cells = reconstruction.meanings(&mut scratch);
    for signal in model.variables_mut() {
        if let Some(&cell) = cells.get(signal.term) {
            signal.name = cell_name(&scratch, cell, &names);
        }
    }
    Ok(())
}

/// It recurses as deep as array sorts nest.
fn cell_name(terms: &Terms, cell: Term, names: &TermMap<String>) -> Option<String> {
    let (Op::Read, [array, index, _]) = (terms[cell].op, terms[cell].args) else {
        return names.get(cell).cloned();
    };
    Some(format!("{}[{}]", cell_name(terms, array, names)?, terms.as_constant(index)?.number()))
}

fn blast(mut model: Model, budget: &Budget) -> Work<Model> {
    let (words, mut terms) = (std::mem::take(&mut model.terms), Terms::default());
    let (old_inputs, old_states) =
        (std::mem::take(&mut model.inputs), std::mem::take(&mut model.states));
    let (mut blaster, mut leaves) = (Blaster::default(), Vec::new());
    let mut declare = |signal: &Signal| -> Work<Vec<Signal>> {
        let bits = blaster.blast(&words, signal.term, budget)?;
        let declare_bit = |(position, bit): (usize, &Lit)| {
            let name = terms.variable(Sort::BOOL);
            leaves.push((bit.var(), name));
            bit_of(signal, position, bits.len(), name)
        };
        Ok(bits.iter().enumerate().map(declare_bit).collect())
    };
    let (carried, free): (Vec<_>, Vec<_>) = old_states.iter().partition(|it| it.next.is_some());
    for signal in old_inputs.iter().chain(free.iter().map(|state| &state.signal)) {
        model.inputs.extend(declare(signal)?);
    }
    for state in &carried {
        // Each latch has the `init` and the `next` of its whole word, until they are cut below.
        let latch = |signal| State { signal, init: state.init, next: state.next };
        model.states.extend(declare(&state.signal)?.into_iter().map(latch));
    }

    // The bit that is wanted of each root. Those after the states are single bits.
    let mut positions = carried.iter().flat_map(|state| {
        let definitions = 1 + usize::from(state.init.is_some());
        (0..words.width(state.signal.term) as usize).flat_map(move |bit| vec![bit; definitions])
    });
    let bit =
        |root: &mut Term| Ok(blaster.blast(&words, *root, budget)?[positions.next().unwrap_or(0)]);
    let bits = roots(&mut model).map(bit).collect::<Work<Vec<Lit>>>()?;
    let gates = blaster.circuit.to_terms(leaves, &mut terms);
    roots(&mut model).zip(bits).for_each(|(root, bit)| *root = gates.term(bit, &mut terms));
    Ok(Model { terms, wires: Vec::new(), ..model })
}
