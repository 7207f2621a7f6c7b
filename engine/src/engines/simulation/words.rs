//! A few random executions on words, for a model that is too large to turn into gates.

use std::collections::BTreeMap;

use btor2::{BitVec, Model, Signal, Simulator, Sort, Term, Trace, Value};
use fastrand::Rng;
use runtime::Work;

use crate::context::Context;

/// A step of such a model takes long, so only bugs that are shallow and common are looked for.
const LENGTHS: [usize; 4] = [2, 4, 8, 16];
const TERM_TICKS: usize = 10;

pub fn word_walk(model: &Model, context: &Context) -> Work<Option<Trace>> {
    let mut random = Rng::with_seed(context.options().seed);
    for length in LENGTHS {
        let steps = (0..length).map(|step| choices(model, step, &mut random));
        let mut trace = Trace { steps: steps.collect() };
        if let Some(step) = first_failure(model, &trace, context)? {
            trace.steps.truncate(step + 1);
            return Ok(Some(trace));
        }
    }
    Ok(None)
}

/// A value for each word that is free at `step`.
fn choices(model: &Model, step: usize, random: &mut Rng) -> BTreeMap<Term, Value> {
    let is_free = |state: &&btor2::State| if step == 0 { state.init } else { state.next }.is_none();
    let states = model.states.iter().filter(is_free).map(|state| &state.signal);
    let choose = |&Signal { term, .. }: &Signal| {
        let Sort::Bits(width) = model.terms.sort(term) else { return None };
        Some((term, Value::Bits(BitVec::from_bits((0..width).map(|_| random.bool())))))
    };
    model.inputs.iter().chain(states).filter_map(choose).collect()
}

fn first_failure(model: &Model, trace: &Trace, context: &Context) -> Work<Option<usize>> {
    let asked = context.options().bad.map_or(&model.bads[..], |bad| &model.bads[bad..=bad]);
    let mut simulator = Simulator::new(model, trace);
    for step in 0..trace.steps.len() {
        context.budget.spend(TERM_TICKS * model.terms.count())?;
        let mut holds = |line: &Signal| simulator.value(line.term).is_true();
        if !model.constraints.iter().all(&mut holds) {
            break;
        } else if asked.iter().any(holds) {
            return Ok(Some(step));
        }
        simulator.advance();
    }
    Ok(None)
}
