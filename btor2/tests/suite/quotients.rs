//! Compilers' ways to divide by a constant come to one term, and those that are slightly off keep
//! their meaning.

use fastrand::Rng;
use rotor_btor2::Op;
use rotor_btor2::word::{Environment, Lifetime, Valuation, Word, Words, mask};

#[derive(Clone, Copy, Debug)]
enum Scheme {
    Unsigned,
    /// The reciprocal has one bit more than a word.
    Halving,
    Signed,
}

/// The sequence of Granlund and Montgomery's figures 4.1 and 5.1, with an `error` in its reciprocal.
fn divided(words: &Words, x: Word, divisor: u64, scheme: Scheme, error: u64) -> Word {
    let (width, log) = (x.width(), (divisor - 1).ilog2() + 1);
    let shift = |op, word: Word, by: u32| words.binary(op, word, word.like(by.into()));
    let reciprocal =
        |bits: u32| x.like(((1_u128 << bits) / u128::from(divisor)) as u64 + 1 + error);
    match scheme {
        Scheme::Unsigned => {
            shift(Op::Srl, words.multiply_high(x, reciprocal(width + log - 1)), log - 1)
        }
        Scheme::Halving => {
            let high = words.multiply_high(x, reciprocal(width + log));
            shift(Op::Srl, words.add(shift(Op::Srl, words.subtract(x, high), 1), high), log - 1)
        }
        Scheme::Signed => {
            let factor = reciprocal(width + log - 1);
            let high = words.subtract(
                words.multiply_high(x, factor),
                words.ite(words.sign(x), factor, x.like(0)),
            );
            words.subtract(shift(Op::Sra, high, log - 1), shift(Op::Sra, x, width - 1))
        }
    }
}

fn operator(scheme: Scheme) -> Op {
    if let Scheme::Signed = scheme { Op::Sdiv } else { Op::Udiv }
}

#[test]
fn a_product_with_a_reciprocal_is_the_quotient() {
    for width in [32, 64] {
        for (divisor, scheme) in [
            (10, Scheme::Unsigned),
            (3, Scheme::Unsigned),
            (7, Scheme::Halving),
            (65521, Scheme::Halving),
            (7, Scheme::Signed),
            (1000, Scheme::Signed),
        ] {
            let words = Words::rewriting();
            let x = words.variable("x".into(), width, Lifetime::Run);
            let quotient = words.binary(operator(scheme), x, x.like(divisor));
            let differs = words.differ(divided(&words, x, divisor, scheme, 0), quotient);
            assert_eq!(
                words.with_plain_quotients(differs),
                Word::FALSE,
                "{width}, {divisor}, {scheme:?}"
            );
        }
    }
}

#[test]
fn every_condition_keeps_its_meaning() {
    for mut random in (0..300).map(Rng::with_seed) {
        let (words, width) = (Words::rewriting(), random.u32(8..=9));
        let [x, y] = ["x", "y"].map(|name| words.variable(name.into(), width, Lifetime::Run));
        let (divisor, dividend) = (random.u64(3..100), words.offset(x, random.u64(..2) * 5));
        let scheme = random.choice([Scheme::Unsigned, Scheme::Halving, Scheme::Signed]).unwrap();
        let result = match random
            .choice([Op::Udiv, Op::Urem, Op::Sdiv, Op::Srem])
            .filter(|_| random.u8(..4) == 0)
        {
            Some(op) => words.binary(op, dividend, x.like(divisor)),
            None => divided(&words, dividend, divisor, scheme, random.u64(..2)),
        };
        let result = words.weighted_sum(x.like(random.u64(..)), [(result, random.u64(1..12))]);
        let plain = words.with_plain_quotients(words.equal(result, y));
        for value in 0..=mask(width) {
            let at = |y_value| {
                Valuation::new(
                    &Environment::of(
                        [(x, x.like(value).into()), (y, y.like(y_value).into())]
                            .into_iter()
                            .collect(),
                    ),
                    0,
                    [],
                )
            };
            let expected = at(0).number(&words, result);
            assert!(at(expected).holds(&words, plain), "{value} by {divisor}, {scheme:?}");
            assert!(!at(expected + 1).holds(&words, plain), "{value} by {divisor}, {scheme:?}");
        }
    }
}
