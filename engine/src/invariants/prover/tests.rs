//! Splitting and sweeping must not change what can hold. The oracle is enumeration.

use btor2::word::{Datum, Environment, Lifetime, Valuation, Word, Words};
use fastrand::Rng;

use super::{Assignment, Prover};
use crate::context::Context;
use crate::{Monitor, Options};

const WIDTH: u32 = 3;

/// Some conditional copies within an array. The one at `odd` is in another shape, which may be wrong.
fn program(words: &Words, start: Word, pointers: [Word; 2], seed: u64, odd: Option<usize>) -> Word {
    let random = &mut Rng::with_seed(seed);
    (0..5).fold(start, |memory, position| {
        let [to, from] =
            [(); 2].map(|()| words.offset(pointers[random.usize(..2)], random.u64(..3)));
        let (loaded, limit, slip) = (words.read(memory, from), random.u64(1..8), random.u8(..4));
        let (mut value, mut is_made) =
            (words.offset(loaded, 1), words.less(from, from.like(limit)));
        if odd == Some(position) {
            let carry = words.and(loaded, loaded.like(u64::from(slip != 0)));
            value = words.add(words.xor(loaded, loaded.like(1)), words.add(carry, carry));
            let is_beyond = (limit + u64::from(slip == 1)..8).map(|it| words.is(from, it));
            is_made = words.not(words.any(is_beyond));
        }
        words.ite(is_made, words.write(memory, to, value), memory)
    })
}

#[test]
fn two_programs_differ_just_if_some_run_shows_it() {
    let (context, mut counts) = (Context::new(&Options::default(), &Monitor::default()), [0; 2]);
    for seed in 0..200 {
        let words = Words::rewriting();
        let [first, second, cell] =
            ["first", "second", "cell"].map(|it| words.variable(it.into(), WIDTH, Lifetime::Run));
        let start = words.byte_array("memory".into(), WIDTH);
        let ends = [None, Some(seed as usize % 5)]
            .map(|odd| program(&words, start, [first, second], seed, odd));
        let differ = words.differ(words.read(ends[0], cell), words.read(ends[1], cell));
        let holds = |environment| Valuation::new(&environment, 0, []).holds(&words, differ);

        let found = Prover::abstracting(&words, &[cell], &context).counterexample(differ).unwrap();
        counts[usize::from(found.is_some())] += 1;
        match found {
            // The cell stands for any index, so it gets no value of its own.
            Some(values) => {
                let at = |index| {
                    values.clone().into_iter().chain([(cell, cell.like(index).into())]).collect()
                };
                assert!((0..1 << WIDTH).any(|it| holds(Environment::of(at(it)))), "{seed}");
            }
            // Each of the memories is random.
            None => (0..1 << (3 * WIDTH)).for_each(|all: u64| {
                let given = [first, second, cell]
                    .into_iter()
                    .zip(0..)
                    .map(|(it, at)| (it, Datum::from(it.like(all >> (WIDTH * at)))));
                assert!(
                    !holds(Environment::new(all, start, Assignment::from_iter(given))),
                    "{seed}"
                );
            }),
        }
    }
    assert!(counts.iter().all(|&it| it > 40), "both are common: {counts:?}");
}
