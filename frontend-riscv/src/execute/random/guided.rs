//! A few calls of two functions that cover much of them. The strategies that have led somewhere new
//! are passed on.

use btor2::word::Words;
use fastrand::Rng;

use super::generator::{InputGenerator, Strategies, Trial};
use crate::execute::interpreter::Witness;
use crate::query::Query;
use crate::semantics::Call;

const MAX_TRIALS: usize = 300;
/// About a tenth of a second.
const MAX_STEPS: usize = 200_000;
/// A call gets more steps only if none ends sooner.
const FIRST_PATIENCE: usize = 4_000;
/// Until one has ended, one trial in so many may take half of all the steps.
const PATIENT_PERIOD: usize = 8;
/// How many calls are kept although they do nothing new, and how many in all.
const MIN_CALLS: usize = 20;
const MAX_CALLS: usize = 48;

pub struct RandomTests {
    /// Calls on which the first side ends.
    pub calls: Vec<Witness>,
    /// One on which the sides seem to end differently, with its steps.
    pub difference: Option<(Witness, usize)>,
}

impl RandomTests {
    pub fn new(query: &Query, random: &mut Rng) -> Self {
        let (words, mut generator) = (Words::default(), InputGenerator::new(query, random));
        let (any, mut kept) = (Call::any(&words, query), Vec::<Strategies>::new());
        let (mut tests, mut left) = (Self { calls: Vec::new(), difference: None }, MAX_STEPS);
        let mut fewest_steps = 0;
        for trial in 0..MAX_TRIALS {
            let is_patient = kept.is_empty() && trial % PATIENT_PERIOD == PATIENT_PERIOD - 1;
            let patience =
                if is_patient { MAX_STEPS / 2 } else { FIRST_PATIENCE.max(2 * fewest_steps) };
            let call = generator.next_call(&words, &any, &kept);
            let Trial { steps, has_ended, is_new, difference } =
                generator.try_call(&words, &call, patience);
            if difference.is_some() {
                tests.difference = tests.difference.or(difference);
            } else if has_ended && kept.len() < if is_new { MAX_CALLS } else { MIN_CALLS } {
                fewest_steps = if kept.is_empty() { steps[0] } else { steps[0].min(fewest_steps) };
                tests.calls.push(generator.witness(call));
                kept.push(generator.strategies.clone());
            }
            let Some(rest) = left.checked_sub(steps[0] + steps[1]) else { break };
            left = rest;
        }
        tests
    }
}
