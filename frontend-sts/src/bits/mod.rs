//! Decides a system of truth values and integers on bit-vectors, which widen until they suffice.
//!
//! Nothing ever wraps around. In the *loose* model the two ends of a word stand for all the numbers
//! beyond them, so it has every execution of the system, and a proof of it is one of the system.
//! The *tight* model has only the executions that fit, so each of its traces is real.

mod encode;
mod range;

use std::sync::Arc;
use std::time::Duration;

use btor2::{Model, Simulator};
use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};
use encode::{Fit, encode};
use engine::{Lane, Stop, Work};

use crate::expression::{Op, Type};
use crate::{Outcome, System, Trace, Value, Verdict};

const MIN_WIDTH: u32 = 4;
const MAX_WIDTH: u32 = 256;
/// The time for a question at first. One that runs out is asked again with three times as much.
const FIRST_SLICE: Duration = Duration::from_millis(100);

pub fn decide(system: &System, lane: &Lane) -> Work<Outcome> {
    let (mut width, mut slice) = (first_width(system), FIRST_SLICE);
    while width <= MAX_WIDTH {
        let loose = Arc::new(encode(system, width, Fit::Loose)?);
        let Some(engine::Outcome { verdict, backend, warnings }) = lane.attempt(&loose, slice)?
        else {
            slice = slice.saturating_mul(3);
            continue;
        };
        let verdict = match verdict {
            engine::Verdict::Unknown { reason, .. } => return Err(Stop::Declined(reason)),
            engine::Verdict::Proved { vacuous, .. } | engine::Verdict::Unreachable { vacuous } => {
                Some(Verdict::Holds { vacuous, invariant: None })
            }
            engine::Verdict::Reachable { trace, .. } => match replayed(system, &loose, &trace) {
                None => fitting_trace(system, width, trace.steps.len(), slice, lane)?,
                real => real,
            }
            .map(Verdict::Violated),
        };
        match verdict {
            Some(verdict) => return Ok(Outcome { verdict, backend, warnings }),
            None => width *= 2,
        }
    }
    Err(Stop::Declined(format!("numbers of {MAX_WIDTH} bits do not decide it")))
}

/// Enough for every literal, and for twice as much.
fn first_width(system: &System) -> u32 {
    let widths = system.exprs.cone(system.clauses).into_iter().filter_map(|expr| {
        let Op::Literal(Value::Number(number)) = &system.exprs[expr].op else { return None };
        Some(number.numerator().bit_len() as u32 + 2)
    });
    widths.fold(MIN_WIDTH, u32::max)
}

/// A counterexample of the tight model. No real one has fewer steps than `least`, and under a
/// bound only one of so many is sure to be the shortest.
fn fitting_trace(
    system: &System,
    width: u32,
    least: usize,
    slice: Duration,
    lane: &Lane,
) -> Work<Option<Trace>> {
    let tight = Arc::new(encode(system, width, Fit::Tight)?);
    Ok(match lane.attempt(&tight, slice)?.map(|outcome| outcome.verdict) {
        Some(engine::Verdict::Reachable { trace, .. })
            if lane.options().bound.is_none() || trace.steps.len() == least =>
        {
            replayed(system, &tight, &trace)
        }
        _ => None,
    })
}

/// The trace with each word as the number that it spells, if that is a counterexample.
fn replayed(system: &System, model: &Model, trace: &btor2::Trace) -> Option<Trace> {
    let mut simulator = Simulator::new(model, trace);
    let mut steps = Vec::new();
    for _ in &trace.steps {
        let values = system.variables.iter().zip(&model.states).map(|(variable, state)| {
            let bits = simulator.value(state.signal.term).bits();
            let wrap = UBig::from(bits.is_negative()) << bits.width() as usize;
            match variable.ty {
                Type::Bool => Value::Bool(!bits.is_zero()),
                _ => Value::Number((IBig::from(bits.number().clone()) - wrap).into()),
            }
        });
        steps.push(values.collect());
        simulator.advance();
    }
    let trace = Trace::new(system, steps);
    trace.replay(system).is_ok_and(|open| open.is_empty()).then_some(trace)
}
