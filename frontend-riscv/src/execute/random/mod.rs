//! Random testing on the interpreter, which gets further down a loop than any unrolling.
//!
//! A search for a deep bug takes boundary values and uniform memory, which keep loops going. A
//! comparison wants many short runs that end, which `guided` finds by coverage. The `fuzzer` goes on
//! from there, in search of a difference.

mod fuzzer;
mod generator;
mod guided;
mod taint;

use btor2::word::{Substitution, Word, Words};
use btor2::{ArrayValue, BitVec};
use fastrand::Rng;
use runtime::{Budget, Work};

use crate::execute::interpreter::Witness;
use crate::execute::replay::Replay;
use crate::machine::Stream;
use crate::query::Query;
use crate::semantics::Call;
pub use fuzzer::Fuzzer;
pub use guided::RandomTests;

/// How many calls are tried at most. Those that end soon leave their steps to the others.
const TRIALS: usize = 64;
/// How many bytes of a whole program's input may differ from the rest of memory.
const VARIED_INPUT: usize = 64;
/// The same for what devices give, and for when interrupts come.
const VARIED_CHOICES: usize = 4096;
/// One call may take this share of the steps.
const LONG_RUNS: usize = 4;
/// A whole program may take this many times the steps, as it takes a million to fill its stack.
const PROCESS_PATIENCE: usize = 5;

/// A call that reaches the goal and the step at which it does, found within about so many `steps` in all.
pub fn find_call(
    query: &Query,
    random: &mut Rng,
    steps: usize,
    budget: &Budget,
) -> Work<Option<(Witness, usize)>> {
    let (words, mut left) = (Words::default(), steps);
    let any = Call::any(&words, query);
    let is_firmware = query.process().is_some_and(|it| it.runtime.is_firmware);
    let longest = if query.process().is_some() && !is_firmware {
        steps * PROCESS_PATIENCE
    } else {
        steps / LONG_RUNS
    };
    for trial in 0..TRIALS {
        let call = random_call(&words, &any, random);
        let mut memory = ArrayValue::filled(BitVec::new(8, number(random, 8)).into());
        if let Some(process) = query.process().filter(|_| random.bool()) {
            let byte = |at| (BitVec::new(query.xlen, at), BitVec::new(8, number(random, 8)).into());
            memory.cells.extend(process.map.input.clone().take(VARIED_INPUT).map(byte));
        }
        if is_firmware {
            let (odds, choices) = (1 << (trial % 5), Stream::Environment.area(&query.layout));
            let mut choice = || {
                if random.u8(..odds) == 0 { random.u64(128..256) } else { number(random, 7) & 127 }
            };
            let byte = |at| (BitVec::new(query.xlen, at), BitVec::new(8, choice()).into());
            memory.cells.extend(choices.take(VARIED_CHOICES).map(byte));
        }
        let witness = Witness { call, memory: memory.into() };
        let replay = Replay::metered(&words, query, &witness, longest, budget)?;
        if let Some(step) = replay.goal() {
            return Ok(Some((witness, step)));
        }
        let Some(rest) = left.checked_sub(replay.runs.iter().map(|run| run.steps).sum()) else {
            break;
        };
        left = rest;
    }
    Ok(None)
}

/// One of the calls that `any` stands for.
pub fn random_call(words: &Words, any: &Call<Word>, random: &mut Rng) -> Call<Word> {
    instantiate(words, any, |_, width| number(random, width))
}

/// The call in which each variable of `any` has the value that `choose` gives for the position of
/// its register or stack slot, and for its width.
fn instantiate(
    words: &Words,
    any: &Call<Word>,
    mut choose: impl FnMut(usize, u32) -> u64,
) -> Call<Word> {
    let (mut values, mut position) = (Substitution::default(), 0);
    any.map(|word| {
        let variables = words.variables(&[word]).into_iter();
        values.extend(variables.map(|it| (it, it.like(choose(position, it.width())))));
        position += 1;
        words.substitute(word, &mut values)
    })
}

/// Small, at a boundary, or anything.
fn number(random: &mut Rng, width: u32) -> u64 {
    let largest_signed = Word::new(width, u64::MAX).number() >> 1;
    let choices = [
        random.u64(..2),
        random.u64(..16),
        random.u64(..256),
        largest_signed,
        u64::MAX,
        random.u64(..),
    ];
    choices[random.usize(..choices.len())]
}
