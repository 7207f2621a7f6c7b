//! Explicit breadth-first search, the oracle for tiny models.

use std::collections::HashSet;

use btor2::{ArrayValue, BitVec, Model, Sort, Term, TermMap, Terms, Value};

/// The first step at which a bad state is reached.
pub fn shortest_counterexample(model: &Model) -> Option<usize> {
    let terms = &model.terms;
    let states = model.states.iter().map(|state| state.signal.term);
    let inputs = model.inputs.iter().map(|input| input.term);
    let (carried, free): (Vec<_>, Vec<_>) =
        model.states.iter().partition(|state| state.next.is_some());
    let free: Vec<Term> =
        free.iter().map(|state| state.signal.term).chain(inputs.clone()).collect();
    let choices = assignments(terms, &free);

    let mut frontier = assignments(terms, &states.chain(inputs).collect::<Vec<_>>());
    frontier.retain(|assignment| {
        let mut values = assignment.iter().cloned().collect();
        let mut value = |term| evaluate(terms, term, &mut values);
        model
            .states
            .iter()
            .all(|state| state.init.is_none_or(|init| value(init) == value(state.signal.term)))
    });
    let mut seen = HashSet::new();
    for step in 0.. {
        let mut successors = Vec::new();
        for assignment in frontier {
            let mut values = assignment.into_iter().collect();
            let mut value = |term| evaluate(terms, term, &mut values);
            if !model.constraints.iter().all(|line| value(line.term).is_true()) {
                continue;
            } else if model.bads.iter().any(|line| value(line.term).is_true()) {
                return Some(step);
            }
            let next: Vec<(Term, Value)> = carried
                .iter()
                .map(|state| (state.signal.term, value(state.next.unwrap())))
                .collect();
            if seen.insert(
                next.iter()
                    .flat_map(|(var, value)| bits(terms, terms.sort(*var), value))
                    .collect::<Vec<_>>(),
            ) {
                successors.extend(choices.iter().map(|choice| [&next[..], choice].concat()));
            }
        }
        if successors.is_empty() {
            break;
        }
        frontier = successors;
    }
    None
}

fn evaluate(terms: &Terms, term: Term, values: &mut TermMap<Value>) -> Value {
    terms.evaluate(term, values, |_| unreachable!("every variable has a value")).clone()
}

fn assignments(terms: &Terms, variables: &[Term]) -> Vec<Vec<(Term, Value)>> {
    let size: usize = variables
        .iter()
        .map(|&var| bits(terms, terms.sort(var), &Value::zero(terms, terms.sort(var))).len())
        .sum();
    let assignment = |number: u64| {
        let mut supply = (0..size).map(|position| number >> position & 1 == 1);
        variables.iter().map(|&var| (var, from_bits(terms, terms.sort(var), &mut supply))).collect()
    };
    (0..1 << size).map(assignment).collect()
}

fn indices(sort: Sort) -> impl Iterator<Item = BitVec> {
    let Sort::Bits(width) = sort else { unreachable!("indices are bit-vectors") };
    (0..1u32 << width).map(move |index| BitVec::new(width, index))
}

fn bits(terms: &Terms, sort: Sort, value: &Value) -> Vec<bool> {
    let Sort::Array(array) = sort else { return value.bits().bits().collect() };
    indices(terms[array].index)
        .flat_map(|index| bits(terms, terms[array].element, value.array().read(&index)))
        .collect()
}

fn from_bits(terms: &Terms, sort: Sort, supply: &mut dyn Iterator<Item = bool>) -> Value {
    match sort {
        Sort::Bits(width) => BitVec::from_bits(supply.take(width as usize)).into(),
        Sort::Array(array) => {
            let element = terms[array].element;
            let cells = indices(terms[array].index)
                .map(|index| (index, from_bits(terms, element, supply)))
                .collect();
            ArrayValue { default: Value::zero(terms, element), cells }.into()
        }
    }
}
