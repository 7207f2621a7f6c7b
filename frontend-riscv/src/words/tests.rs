//! Along the path that some numbers take through random expressions, all that is known holds.

#[path = "../../../btor2/tests/suite/words/operands.rs"]
mod operands;

use btor2::Op;
use fastrand::Rng;

use super::{Lifetime, PathCondition, Word, Words, mask};
use operands::{OPERATORS, edgy};

/// Grows `inputs` by operations that depend on `seed` alone.
fn grow(words: &Words, inputs: &[Word], seed: u64) -> Vec<Word> {
    let (mut random, mut pool) = (Rng::with_seed(seed), inputs.to_vec());
    for _ in 0..40 {
        let width = random.choice([1, 8, 32, 32, 64, 64, 64]).unwrap();
        let [a, b, c] = [(); 3].map(|()| match random.u8(..4) {
            0 => Word::new(width, edgy(&mut random)),
            _ => words.extend(pool[random.usize(..pool.len())], width, random.bool()),
        });
        let low = random.u32(..width);
        pool.push(match random.u8(..24) {
            0 => words.not(a),
            1 | 2 => words.ite(words.bit(a, low), b, c),
            3 => words.slice(a, low, random.u32(1..=width - low)),
            4 if width <= 32 => words.concat(a, b),
            5 if width >= 32 => words.multiply_high(a, b),
            6 => words.and(a, words.offset(a, u64::MAX)),
            7 if width >= 8 => words.join_bytes(&words.split_bytes(a).collect::<Vec<_>>()),
            8..12 => words.binary(random.choice([Op::Add, Op::Sub]).unwrap(), a, b),
            _ => words.binary(random.choice(OPERATORS).unwrap(), a, b),
        });
    }
    pool
}

#[test]
fn a_path_condition_admits_the_values_on_its_path() {
    for seed in 0..1000 {
        let words = if seed % 8 == 0 { Words::default() } else { Words::rewriting() };
        let inputs = [8, 32, 64].map(|width| words.variable("x".into(), width, Lifetime::Run));
        let (symbolic, mut random) = (grow(&words, &inputs, seed), Rng::with_seed(!seed));
        for _ in 0..6 {
            let numbers = inputs.map(|input| input.like(edgy(&mut random)));
            check_path(&words, &symbolic, &grow(&Words::default(), &numbers, seed), seed);
        }
    }
}

/// Follows the path that the numbers take through every condition.
fn check_path(words: &Words, symbolic: &[Word], concrete: &[Word], seed: u64) {
    let mut facts = PathCondition::default();
    for (&word, number) in symbolic.iter().zip(concrete).filter(|(word, _)| word.width() == 1) {
        facts.assume(words, words.is(word, number.number()));
    }
    for (&word, number) in symbolic.iter().zip(concrete) {
        let (known, number) = (facts.known_bits(words, word), number.number());
        assert!(known.interval.contains(number), "seed {seed}");
        assert_eq!(number & !known.open & mask(word.width()), known.ones, "seed {seed}");
        let values = facts.values(words, word, 64);
        assert!(values.is_none_or(|values| values.contains(&number)), "seed {seed}");
    }
}
