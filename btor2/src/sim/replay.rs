//! Checks that a trace is an execution of a model. Every `reachable` rests on this.

use crate::{Model, Simulator, Sort, Terms, Trace, Value};

/// Why a trace is no execution of a model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplayError {
    /// The trace lacks even step 0.
    #[error("the trace has no step")]
    Empty,
    /// The model has sorts that have no values.
    #[error("arrays indexed by arrays are not supported")]
    ArrayIndices,
    /// A value is not of its variable's sort.
    #[error("a value at step {step} is no {sort}")]
    IllSorted {
        /// The step that lists the value.
        step: usize,
        /// The sort of the variable, in words.
        sort: String,
    },
    /// A constraint does not hold.
    #[error("constraint {position} does not hold at step {step}")]
    Constraint {
        /// The first step at which a constraint fails.
        step: usize,
        /// The position among the `constraint` lines.
        position: usize,
    },
    /// A trace that should be a lasso is none.
    #[error("the last step leads back to no earlier state")]
    NoLoop,
    /// A lasso does not violate its property.
    #[error("a justice or fairness condition never holds in the loop from step {start}")]
    UnfairLoop {
        /// The step to which the last one leads back.
        start: usize,
    },
}

/// Checks every constraint at every step, and gives the positions of the `bad` lines that hold at
/// the last step.
pub fn replay(model: &Model, trace: &Trace) -> Result<Vec<usize>, ReplayError> {
    let last = trace.steps.len().saturating_sub(1);
    let reached = replay_from(model, trace, last, (0..model.bads.len()).collect())?;
    Ok(reached.into_iter().map(|(position, _)| position).collect())
}

/// Checks every constraint at every step, and gives those of the `bad` lines at these `positions`
/// that hold at step `from` or later, each with the first such step.
pub fn replay_from(
    model: &Model,
    trace: &Trace,
    from: usize,
    mut positions: Vec<usize>,
) -> Result<Vec<(usize, usize)>, ReplayError> {
    check_shape(model, trace)?;
    let asked = positions.iter().map(|&bad| &model.bads[bad]).chain(&model.constraints);
    let mut simulator = Simulator::of_cone(model, trace, asked.map(|line| line.term));
    let mut reached = Vec::new();
    for step in 0..trace.steps.len() {
        if step > 0 {
            simulator.advance();
        }
        check_constraints(model, &mut simulator, step)?;
        if step >= from {
            let holds = |&mut bad: &mut usize| simulator.value(model.bads[bad].term).is_true();
            reached.extend(positions.extract_if(.., holds).map(|bad| (bad, step)));
        }
    }
    Ok(reached)
}

pub(crate) fn check_constraints(
    model: &Model,
    simulator: &mut Simulator,
    step: usize,
) -> Result<(), ReplayError> {
    let failed = model.constraints.iter().position(|line| !simulator.value(line.term).is_true());
    failed.map_or(Ok(()), |position| Err(ReplayError::Constraint { step, position }))
}

/// Checks what the simulator takes for granted.
pub(crate) fn check_shape(model: &Model, trace: &Trace) -> Result<(), ReplayError> {
    let terms = &model.terms;
    if terms.has_array_indices() {
        return Err(ReplayError::ArrayIndices);
    }
    if trace.steps.is_empty() {
        return Err(ReplayError::Empty);
    }
    for (step, values) in trace.steps.iter().enumerate() {
        // A trace found on a transformed model may list variables that this one lacks.
        for (&variable, value) in values.iter().filter(|(term, _)| term.index() < terms.count()) {
            let sort = terms.sort(variable);
            if !has_sort(terms, value, sort) {
                return Err(ReplayError::IllSorted { step, sort: terms.describe(sort) });
            }
        }
    }
    Ok(())
}

fn has_sort(terms: &Terms, value: &Value, sort: Sort) -> bool {
    match (value, sort) {
        (Value::Bits(bits), Sort::Bits(width)) => bits.width() == width,
        (Value::Array(array), Sort::Array(sort)) => {
            let shape = terms[sort];
            let mut cells = array.cells.values().chain([&array.default]);
            array.cells.keys().all(|index| Sort::Bits(index.width()) == shape.index)
                && cells.all(|cell| has_sort(terms, cell, shape.element))
        }
        _ => false,
    }
}
