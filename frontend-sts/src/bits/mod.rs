//! Decides a system of truth values and integers on bit-vectors, which widen until they suffice.
//!
//! Nothing ever wraps around. In the over-approximation the two ends of a word stand for all the
//! numbers beyond them, so it has every execution of the system, and its proof is one of the system.
//! The under-approximation has only the executions that fit, so each of its traces is real. A
//! spurious trace refines both, by doubling the width.

mod encode;
mod range;

use std::sync::Arc;

use btor2::{Model, Simulator};
use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};
use encode::{Approximation, encode};
use engine::{Check, Context, Options, Outcome, Stop, Verdict, Work};

use crate::expression::{Op, Type};
use crate::{System, Trace, Value};

const MIN_WIDTH: u32 = 4;
const MAX_WIDTH: u32 = 256;
/// A search for a trace that fits gets these ticks, and as many as all the work before it.
const FITTING_TICKS: u64 = 10_000_000;

pub fn decide(system: &System, context: &Context) -> Work<Outcome<Trace>> {
    let mut width = first_width(system);
    while width <= MAX_WIDTH {
        let over = Arc::new(encode(system, width, Approximation::Over)?);
        // An invariant on saturating words says little about the numbers.
        let options = Options { show_invariant: false, ..context.options().clone() };
        let Outcome { verdict, backend, configuration, warnings } =
            Check::new(&over, options, context).finish()?;
        if let Verdict::Unknown { reason, .. } = verdict {
            return Err(Stop::Declined(reason));
        }
        // The error is `None` for a spurious trace.
        let verdict = verdict.lift(|property, trace| {
            let real = match replayed(system, &over, &trace) {
                None => fitting_trace(system, width, trace.steps.len(), context).map_err(Some)?,
                real => real,
            };
            real.map(|trace| Verdict::Reachable { property, trace }).ok_or(None)
        });
        match verdict {
            Ok(verdict) => return Ok(Outcome { verdict, backend, configuration, warnings }),
            Err(Some(stop)) => return Err(stop),
            Err(None) => width *= 2,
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

/// A counterexample of the under-approximation. No real one has fewer steps than `least`, and under a
/// bound only one of so many is sure to be the shortest.
fn fitting_trace(
    system: &System,
    width: u32,
    least: usize,
    context: &Context,
) -> Work<Option<Trace>> {
    let under = Arc::new(encode(system, width, Approximation::Under)?);
    let mut check = Check::new(&under, context.options().clone(), context);
    Ok(match check.resume(FITTING_TICKS + context.used())?.map(|outcome| outcome.verdict) {
        Some(Verdict::Reachable { trace, .. })
            if context.options().bound.is_none() || trace.steps.len() == least =>
        {
            replayed(system, &under, &trace)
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
