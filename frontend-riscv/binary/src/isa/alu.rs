//! What each computation and each branch condition means, for numbers and terms alike.

use btor2::Op;
use btor2::word::{Word, Words};

use super::Test;

/// A computation, named as its instruction on two registers is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Alu {
    Add, Sub, Sll, Slt, Sltu, Xor, Srl, Sra, Or, And,
    Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu,
    Sh1add, Sh2add, Sh3add,
    Andn, Orn, Xnor, Clz, Ctz, Cpop, Max, Maxu, Min, Minu,
    SextB, SextH, ZextH, Rol, Ror, OrcB, Rev8,
    Clmul, Clmulh, Clmulr,
    Bclr, Bext, Binv, Bset,
    CzeroEqz, CzeroNez,
}

/// How much of its registers a computation takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Full,
    /// The `w` forms work on 32 bits and sign-extend the result.
    Word,
    /// The `.uw` forms zero-extend 32 bits of the first operand.
    UnsignedWord,
}

impl Alu {
    pub fn apply(self, words: &Words, width: Width, a: Word, b: Word) -> Word {
        let low = |word| words.slice(word, 0, 32);
        match width {
            Width::Full => self.on(words, a, b),
            Width::Word => words.sign_extend(self.on(words, low(a), low(b)), a.width()),
            Width::UnsignedWord => self.on(words, words.zero_extend(low(a), a.width()), b),
        }
    }

    fn on(self, words: &Words, a: Word, b: Word) -> Word {
        let (width, zero) = (a.width(), a.like(0));
        let plain = |op| words.binary(op, a, b);
        let widen = |word| words.zero_extend(word, width);
        let shift = |op, word, by| words.binary(op, word, widen(words.slice(by, 0, width.ilog2())));
        let rotate =
            |there, back| words.or(shift(there, a, b), shift(back, a, words.subtract(zero, b)));
        let scaled_sum = |distance| words.add(shift(Op::Sll, a, a.like(distance)), b);
        let chosen_bit = || shift(Op::Sll, a.like(1), b);
        let bytes = || (0..width).step_by(8).map(|low| words.slice(a, low, 8)).collect::<Vec<_>>();
        // A negative factor counts 2^width too much when it is read as unsigned.
        let excess = |factor, other| words.ite(words.sign(factor), other, zero);
        match self {
            Self::Add => plain(Op::Add),
            Self::Sub => plain(Op::Sub),
            Self::Sll => shift(Op::Sll, a, b),
            Self::Slt => widen(plain(Op::Slt)),
            Self::Sltu => widen(plain(Op::Ult)),
            Self::Xor => plain(Op::Xor),
            Self::Srl => shift(Op::Srl, a, b),
            Self::Sra => shift(Op::Sra, a, b),
            Self::Or => plain(Op::Or),
            Self::And => plain(Op::And),
            Self::Mul => plain(Op::Mul),
            Self::Mulh => words.subtract(Self::Mulhsu.on(words, a, b), excess(b, a)),
            Self::Mulhsu => words.subtract(words.multiply_high(a, b), excess(a, b)),
            Self::Mulhu => words.multiply_high(a, b),
            // On the other divisions by zero, and on overflow, BTOR2 and RISC-V agree.
            Self::Div => words.ite(words.is(b, 0), a.like(u64::MAX), plain(Op::Sdiv)),
            Self::Divu => plain(Op::Udiv),
            Self::Rem => plain(Op::Srem),
            Self::Remu => plain(Op::Urem),
            Self::Sh1add => scaled_sum(1),
            Self::Sh2add => scaled_sum(2),
            Self::Sh3add => scaled_sum(3),
            Self::Andn => words.unless(a, b),
            Self::Orn => words.or(a, words.not(b)),
            Self::Xnor => words.not(plain(Op::Xor)),
            Self::Clz => zeros_before_a_one(words, a, |count| width - 1 - count),
            Self::Ctz => zeros_before_a_one(words, a, |count| count),
            Self::Cpop => (0..width).fold(zero, |sum, at| words.add(sum, widen(words.bit(a, at)))),
            Self::Max => words.ite(plain(Op::Slt), b, a),
            Self::Maxu => words.ite(plain(Op::Ult), b, a),
            Self::Min => words.ite(plain(Op::Slt), a, b),
            Self::Minu => words.ite(plain(Op::Ult), a, b),
            Self::SextB => words.sign_extend(words.slice(a, 0, 8), width),
            Self::SextH => words.sign_extend(words.slice(a, 0, 16), width),
            Self::ZextH => widen(words.slice(a, 0, 16)),
            Self::Rol => rotate(Op::Sll, Op::Srl),
            Self::Ror => rotate(Op::Srl, Op::Sll),
            Self::OrcB => {
                let spread = |byte| words.sign_extend(words.not(words.is(byte, 0)), 8);
                words.join(bytes().into_iter().map(spread))
            }
            Self::Rev8 => words.join(bytes().into_iter().rev()),
            Self::Clmul => carryless_product(words, a, b, 0),
            Self::Clmulh => carryless_product(words, a, b, width),
            Self::Clmulr => carryless_product(words, a, b, width - 1),
            Self::Bclr => words.unless(a, chosen_bit()),
            Self::Bext => widen(words.bit(shift(Op::Srl, a, b), 0)),
            Self::Binv => words.xor(a, chosen_bit()),
            Self::Bset => words.or(a, chosen_bit()),
            Self::CzeroEqz => words.ite(words.is(b, 0), zero, a),
            Self::CzeroNez => words.ite(words.is(b, 0), a, zero),
        }
    }
}

impl Test {
    pub fn holds(self, words: &Words, a: Word, b: Word) -> Word {
        match self {
            Self::Eq => words.equal(a, b),
            Self::Ne => words.differ(a, b),
            Self::Lt => words.signed_less(a, b),
            Self::Ge => words.not(words.signed_less(a, b)),
            Self::Ltu => words.less(a, b),
            Self::Geu => words.not(words.less(a, b)),
        }
    }
}

/// `position` says which bit comes after so many others.
fn zeros_before_a_one(words: &Words, word: Word, position: impl Fn(u32) -> u32) -> Word {
    (0..word.width()).rev().fold(word.like(word.width().into()), |later, count| {
        words.ite(words.bit(word, position(count)), word.like(count.into()), later)
    })
}

/// One register's worth of the double-width product, from bit `low` up.
fn carryless_product(words: &Words, a: Word, b: Word, low: u32) -> Word {
    (0..a.width()).fold(a.like(0), |sum, at| {
        let op = if at >= low { Op::Sll } else { Op::Srl };
        let row = words.binary(op, a, a.like(at.abs_diff(low).into()));
        words.xor(sum, words.ite(words.bit(b, at), row, a.like(0)))
    })
}
