//! The word-level rules, the known bits and the export agree with evaluation on numbers.

mod operands;

use fastrand::Rng;
use rotor_btor2::word::{Environment, Export, Lifetime, Substitution, Valuation, Word, Words};
use rotor_btor2::{BitVec, Op, TermMap, Value};

use operands::{OPERATORS, edgy};

/// Grows `inputs` by operations that depend on `seed` alone. Some seeds keep to sums and equations
/// of one width, so that equal linear forms meet.
fn grow(words: &Words, inputs: &[Word], seed: u64) -> Vec<Word> {
    let (mut random, mut pool) = (Rng::with_seed(seed), inputs.to_vec());
    let is_linear = seed.is_multiple_of(3);
    let mut width = 32;
    for _ in 0..40 {
        if random.u8(..if is_linear { 12 } else { 2 }) == 0 {
            width = random.choice([1, 8, 32, 32, 64, 64, 64]).unwrap();
        }
        let [a, b, c] = [(); 3].map(|()| {
            let oldest = if random.bool() { 0 } else { pool.len() - 3 };
            match random.u8(..4) {
                0 => Word::new(width, edgy(&mut random)),
                _ => words.extend(pool[random.usize(oldest..pool.len())], width, random.bool()),
            }
        });
        let (low, constant) = (random.u32(..width), a.like(edgy(&mut random)));
        pool.push(match random.u8(..if is_linear { 9 } else { 30 }) {
            0 => words.not(a),
            1..5 => words.binary(random.choice([Op::Add, Op::Sub]).unwrap(), a, b),
            5 => words.binary(Op::Mul, a, constant),
            6 => words.equal(a, b),
            7 => words.equal(a, constant),
            8 => words.equal(words.add(a, c), words.add(b, c)),
            9..12 => words.ite(words.bit(a, low), b, c),
            12 => words.slice(a, low, random.u32(1..=width - low)),
            13 if width <= 32 => words.concat(a, b),
            14 if width >= 32 => words.multiply_high(a, b),
            15 => words.and(a, words.offset(a, u64::MAX)),
            16 if width >= 8 => words.join_bytes(&words.split_bytes(a).collect::<Vec<_>>()),
            17 => words.split_equation(words.equal(a, b), 3),
            _ => words.binary(random.choice(OPERATORS).unwrap(), a, b),
        });
    }
    pool
}

#[test]
fn terms_mean_what_numbers_do() {
    for seed in 0..4000 {
        let words = if seed % 8 == 0 { Words::default() } else { Words::rewriting() };
        let inputs = [8, 32, 64].map(|width| words.variable("x".into(), width, Lifetime::Run));
        let symbolic = grow(&words, &inputs, seed);
        let mut export = Export::new(&words);
        let terms: Vec<_> = symbolic.iter().map(|&word| export.term(word)).collect();
        let mut random = Rng::with_seed(!seed);
        for _ in 0..6 {
            let numbers = inputs.map(|input| input.like(edgy(&mut random)));
            let concrete = grow(&Words::default(), &numbers, seed);
            let value = |word: Word| Value::from(BitVec::new(word.width(), word.number()));
            let mut values: TermMap<_> = terms.iter().copied().zip(numbers.map(value)).collect();
            let mut images = Substitution::from_iter(inputs.into_iter().zip(numbers));
            let given = inputs.into_iter().zip(numbers.map(Into::into)).collect();
            let mut valuation = Valuation::new(&Environment::of(given), 0, []);
            for ((&word, &term), &number) in symbolic.iter().zip(&terms).zip(&concrete) {
                let found = export.terms.evaluate(term, &mut values, |_| unreachable!());
                assert_eq!(*found, value(number), "seed {seed}");
                assert_eq!(words.substitute(word, &mut images), number, "seed {seed}");
                assert_eq!(valuation.number(&words, word), number.number(), "seed {seed}");
                let known = words.known_bits(word);
                assert!(known.interval.contains(number.number()), "seed {seed}");
                assert_eq!(number.number() & !known.open, known.ones, "seed {seed}");
            }
        }
    }
}

#[test]
fn shifts_and_sums_meet_the_product_that_they_stand_for() {
    let words = Words::rewriting();
    let x = words.variable("x".into(), 32, Lifetime::Run);
    let wide = words.sign_extend(x, 64);
    let times_seven = words.subtract(words.binary(Op::Sll, wide, wide.like(3)), wide);
    assert_eq!(words.slice(times_seven, 0, 32), words.binary(Op::Mul, x, x.like(7)));
}

#[test]
fn a_stored_word_is_loaded_whole_past_other_stores_and_a_merge_of_paths() {
    let words = Words::rewriting();
    let [base, x, y] = [(); 3].map(|()| words.variable("x".into(), 32, Lifetime::Run));
    let store = |memory, address, word| {
        let bytes = (0..).zip(words.split_bytes(word));
        bytes
            .fold(memory, |memory, (at, byte)| words.write(memory, words.offset(address, at), byte))
    };
    let (sum, flag) = (words.add(x, y), words.bit(base, 5));
    let before = store(words.byte_array("memory".into(), 32), base, sum);
    let merged = words.ite(flag, store(before, base, y), store(before, words.offset(base, 4), x));
    let bytes = [0, 1, 2, 3].map(|at| words.read(merged, words.offset(base, at)));
    assert_eq!(words.join_bytes(&bytes), words.ite(flag, y, sum));
}
