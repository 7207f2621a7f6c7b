//! IEEE 754 arithmetic as RISC-V has it, for numbers and terms alike.
//!
//! An operation unpacks its operands, computes a `Real` that is exact but for a sticky last bit,
//! and hands that to the one rounder. Every NaN that it makes is the canonical one.

mod arithmetic;
mod compare;
mod convert;
mod round;
mod unpack;
mod wide;

use btor2::word::{Word, Words, mask};

pub use compare::{CLASS_BITS, INFINITIES, NANS, rank};
pub use round::Rounding;

/// The width of a floating-point register.
pub const FLEN: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Single,
    Double,
}

/// The integer side of a conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    pub bits: u32,
    pub is_signed: bool,
}

/// A computation, named as its instruction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Operation {
    Add, Sub, Mul, Div, Sqrt,
    Madd, Msub, Nmsub, Nmadd,
    Sgnj, Sgnjn, Sgnjx, Min, Max,
    Eq, Lt, Le, Class,
    /// The bits stay as they are.
    Mv,
    FromFloat(Format), FromInteger(Integer), ToInteger(Integer),
}

/// A result, with the exceptions that it raises in the layout of `fflags`.
#[derive(Clone, Copy)]
pub struct Flagged {
    pub word: Word,
    pub flags: Word,
}

/// The exceptions, the lowest bit of `fflags` first.
#[derive(Clone, Copy)]
enum Exception {
    Inexact,
    Underflow,
    Overflow,
    DivisionByZero,
    Invalid,
}

/// Computes in one format.
#[derive(Clone, Copy)]
pub struct Fpu<'a> {
    pub words: &'a Words,
    pub format: Format,
    /// One of [`Rounding`]. If it is a number, the other modes leave no trace in a model.
    pub rounding: Word,
}

impl Format {
    pub fn of_size(bytes: u64) -> Option<Self> {
        [Self::Single, Self::Double]
            .into_iter()
            .find(|format| u64::from(format.bits() / 8) == bytes)
    }

    pub fn bits(self) -> u32 {
        [32, 64][self as usize]
    }

    /// The bits of a significand, with the hidden one.
    fn precision(self) -> u32 {
        [24, 53][self as usize]
    }

    fn exponent_bits(self) -> u32 {
        self.bits() - self.precision()
    }

    /// Holds, with a sign, the distance between any two exponents of products and quotients.
    fn wide_exponent_bits(self) -> u32 {
        self.exponent_bits() + 3
    }

    fn bias(self) -> u64 {
        mask(self.exponent_bits() - 1)
    }

    /// The magnitude of an infinity. The largest number lies just below it, and NaNs above.
    fn infinity(self) -> Word {
        Word::new(self.bits() - 1, mask(self.exponent_bits()) << (self.precision() - 1))
    }

    fn canonical_nan(self) -> Word {
        Word::new(self.bits(), self.infinity().number() | 1 << (self.precision() - 2))
    }

    /// The value in a register. One that is not boxed as [`boxed`] does it counts as a NaN.
    pub fn unboxed(self, words: &Words, register: Word) -> Word {
        let bits = self.bits();
        if bits == FLEN {
            return register;
        }
        let is_boxed = words.is(words.slice(register, bits, FLEN - bits), u64::MAX);
        words.ite(is_boxed, words.slice(register, 0, bits), self.canonical_nan())
    }
}

/// `value` filled up with ones to the width of a register.
pub fn boxed(words: &Words, value: Word) -> Word {
    match FLEN - value.width() {
        0 => value,
        rest => words.concat(Word::new(rest, u64::MAX), value),
    }
}

impl Operation {
    pub fn arity(self) -> usize {
        use Operation::*;
        match self {
            Sqrt | Class | Mv | FromFloat(_) | FromInteger(_) | ToInteger(_) => 1,
            Add | Sub | Mul | Div | Sgnj | Sgnjn | Sgnjx | Min | Max | Eq | Lt | Le => 2,
            Madd | Msub | Nmsub | Nmadd => 3,
        }
    }
}

impl Fpu<'_> {
    /// There is one operand for each that `operation` takes, and each is as wide as its type.
    pub fn apply(self, operation: Operation, operands: &[Word]) -> Flagged {
        use Operation::*;
        let words = self.words;
        let [a, b, c] = [0, 1, 2].map(|at| operands.get(at).copied().unwrap_or(Word::FALSE));
        let negated = |word| self.with_sign(word, words.not(words.sign(word)));
        let result = match operation {
            Mv => return Flagged::exact(a),
            Sgnj => return Flagged::exact(self.with_sign(a, words.sign(b))),
            Sgnjn => return Flagged::exact(self.with_sign(a, words.not(words.sign(b)))),
            Sgnjx => {
                return Flagged::exact(self.with_sign(a, words.xor(words.sign(a), words.sign(b))));
            }
            Eq | Lt | Le => return self.compare(operation, a, b),
            Class => return Flagged::exact(self.classify(a)),
            Min | Max => self.extreme(operation, a, b),
            Add => self.add(a, b),
            Sub => self.add(a, negated(b)),
            Mul => self.multiply(a, b),
            Div => self.divide(a, b),
            Sqrt => self.square_root(a),
            Madd => self.multiply_add(a, b, c),
            Msub => self.multiply_add(a, b, negated(c)),
            Nmsub => self.multiply_add(negated(a), b, c),
            Nmadd => self.multiply_add(negated(a), b, negated(c)),
            FromFloat(format) => self.convert_float(format, a),
            FromInteger(integer) => self.convert_integer(integer, a),
            ToInteger(integer) => self.round_to_integer(integer, a),
        };
        // Or its halves would be rewritten apart, and not come back from memory as one term.
        Flagged { word: words.seal(result.word), ..result }
    }

    fn magnitude(self, word: Word) -> Word {
        self.words.slice(word, 0, word.width() - 1)
    }

    fn with_sign(self, word: Word, sign: Word) -> Word {
        self.words.concat(sign, self.magnitude(word))
    }
}

impl Flagged {
    /// The width of `fflags`.
    pub const FLAGS: u32 = 5;

    fn exact(word: Word) -> Self {
        Self { word, flags: Word::new(Self::FLAGS, 0) }
    }

    fn raising(self, words: &Words, exception: Exception, condition: Word) -> Self {
        let flag = words.ite(condition, self.flags.like(1 << exception as u32), self.flags.like(0));
        Self { flags: words.or(self.flags, flag), ..self }
    }

    /// `word` with no exception where `condition` holds.
    fn replaced_if(self, words: &Words, condition: Word, word: Word) -> Self {
        Self {
            word: words.ite(condition, word, self.word),
            flags: words.ite(condition, self.flags.like(0), self.flags),
        }
    }
}
