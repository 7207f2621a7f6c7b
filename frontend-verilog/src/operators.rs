//! The operators of IEEE 1800 clause 11, on operands that have their final widths.

use btor2::{BitVec, Op, Sort, Term};

use crate::circuit::Circuit;
use crate::tree::{Binary, Matching, Unary};
use crate::word::Word;

/// An operand.
#[derive(Clone, Copy)]
pub struct Typed {
    pub word: Word,
    pub is_signed: bool,
}

impl Circuit {
    /// The result has `width` bits.
    pub fn unary(&mut self, operator: Unary, a: Word, width: u32) -> Word {
        let bits = match operator {
            Unary::BitwiseNot => return self.complement(a),
            Unary::BitwiseOr => return self.truth(a),
            Unary::BitwiseNor | Unary::LogicalNot => return self.inverted(|it| it.truth(a)),
            Unary::BitwiseNand => {
                let inverse = self.complement(a);
                return self.truth(inverse);
            }
            Unary::BitwiseAnd => return self.inverted(|it| it.unary(Unary::BitwiseNand, a, 1)),
            Unary::BitwiseXnor => return self.inverted(|it| it.unary(Unary::BitwiseXor, a, 1)),
            Unary::IsUnknown => {
                let any = self.is_nonzero(a.unknown);
                return self.known(any);
            }
            Unary::CountOnes | Unary::OneHot | Unary::OneHot0 => {
                let count = self.count(operator, a.bits, width);
                return self.known(count);
            }
            Unary::Plus => a.bits,
            Unary::Minus => self.build(Op::Neg, &[a.bits]),
            Unary::BitwiseXor => self.build(Op::RedXor, &[a.bits]),
            Unary::CeilLog2 => self.ceil_log2(a.bits, width),
        };
        self.computed(bits, &[a])
    }

    pub fn binary(&mut self, operator: Binary, left: Typed, right: Typed) -> Word {
        let (a, b, is_signed) = (left.word, right.word, left.is_signed && right.is_signed);
        let with = |operator| move |it: &mut Self| it.binary(operator, left, right);
        let bits = match operator {
            Binary::Add => self.add(a.bits, b.bits),
            Binary::Subtract => self.subtract(a.bits, b.bits),
            Binary::Multiply => self.multiply(a.bits, b.bits),
            Binary::LessThan => self.is_less(a.bits, b.bits, is_signed),
            Binary::GreaterThan => self.is_less(b.bits, a.bits, is_signed),
            Binary::GreaterThanEqual => return self.inverted(with(Binary::LessThan)),
            Binary::LessThanEqual => return self.inverted(with(Binary::GreaterThan)),
            Binary::Divide | Binary::Mod => return self.division(operator, a, b, is_signed),
            Binary::Power => return self.power(left, right),

            Binary::BinaryAnd => return self.conjunction(a, b),
            Binary::BinaryOr => return self.disjunction(a, b),
            Binary::BinaryXor => return self.difference(a, b),
            Binary::BinaryXnor => return self.inverted(with(Binary::BinaryXor)),
            Binary::Inequality => {
                let difference = self.difference(a, b);
                let (differs, unknown) =
                    (self.differ(a.bits, b.bits), self.truth(difference).unknown);
                return self.partly_known(differs, unknown);
            }
            Binary::Equality => return self.inverted(with(Binary::Inequality)),
            Binary::CaseEquality => return self.matches(Matching::Normal, a, b),
            Binary::CaseInequality => return self.inverted(with(Binary::CaseEquality)),
            Binary::WildcardEquality => return self.matches(Matching::Inside, a, b),
            Binary::WildcardInequality => return self.inverted(with(Binary::WildcardEquality)),

            Binary::LogicalAnd
            | Binary::LogicalOr
            | Binary::LogicalImplication
            | Binary::LogicalEquivalence => return self.logical(operator, a, b),
            Binary::LogicalShiftLeft | Binary::ArithmeticShiftLeft => {
                return self.shifted(Op::Sll, a, b);
            }
            Binary::ArithmeticShiftRight if left.is_signed => return self.shifted(Op::Sra, a, b),
            Binary::LogicalShiftRight | Binary::ArithmeticShiftRight => {
                return self.shifted(Op::Srl, a, b);
            }
        };
        self.computed(bits, &[a, b])
    }

    /// `condition ? then : otherwise`, where the condition has one bit.
    pub fn conditional(&mut self, condition: Word, then: Word, otherwise: Word) -> Word {
        let (chosen, difference) =
            (self.choose(condition.bits, then, otherwise), self.difference(then, otherwise));
        let disputed = self.or(difference.bits, difference.unknown);
        let merged = self.partly_known(chosen.bits, disputed);
        self.choose(condition.unknown, merged, chosen)
    }

    /// Whether any bit is 1.
    pub fn truth(&mut self, a: Word) -> Word {
        let ones = self.surely(a, true);
        let [bits, unknown, is_sure] = [a.bits, a.unknown, ones].map(|it| self.is_nonzero(it));
        let unknown = self.and_not(unknown, is_sure);
        self.partly_known(bits, unknown)
    }

    /// Only a digit that is written as `x` or `z` is a wildcard, or asks for one. Any other unknown
    /// bit is compared as the 0 or 1 that it is in hardware.
    pub fn matches(&mut self, manner: Matching, a: Word, b: Word) -> Word {
        // Only strings differ in width.
        let width = self.width(a.bits).max(self.width(b.bits));
        let [a, b] = [a, b].map(|word| self.resize(word, width, false));
        let either = |it: &mut Self, a, b| {
            let (a, b) = (it.sure_ones(a), it.sure_ones(b));
            it.or(a, b)
        };
        // A pattern that comes from a table or through a wire keeps its `?` digits.
        let is_wild = !matches!(manner, Matching::Normal) && self.as_constant(b.floating).is_none();
        let b = Word {
            bits: if is_wild { self.blend(b.floating, a.bits, b.bits) } else { b.bits },
            ..b
        };
        let written = either(self, a.unknown, b.unknown);
        let (wild, asked) = match manner {
            Matching::Normal => (self.filled(Sort::Bits(width), false), written),
            Matching::WildcardXOrZ => (written, written),
            Matching::WildcardJustZ => (either(self, a.floating, b.floating), written),
            Matching::Inside => [self.sure_ones(b.unknown); 2].into(),
        };
        let tested = self.and_not(asked, wild);
        let masks = [self.not(asked), tested, tested];
        let each = [0, 1, 2].map(|at| {
            let [a, b] = [a, b].map(|word| self.masked(word.planes()[at], masks[at]));
            self.equal(a, b)
        });
        let is_match = self.all(each);
        self.known(is_match)
    }

    /// The bits under a constant mask, side by side, so that the others do not count as read.
    fn masked(&mut self, term: Term, mask: Term) -> Term {
        let mask = Vec::from_iter(self.as_constant(mask).expect("the mask is constant").bits());
        let (mut runs, mut low) = (Vec::new(), 0);
        for run in mask.chunk_by(|a, b| a == b) {
            let end = low + run.len() as u32;
            runs.extend(run[0].then(|| self.slice(term, end - 1, low)));
            low = end;
        }
        if runs.is_empty() { Term::FALSE } else { self.join_bits(&runs) }
    }

    /// All `x` if any bit of an operand is.
    fn computed(&mut self, bits: Term, operands: &[Word]) -> Word {
        let word = self.known(bits);
        self.tainted(word, operands)
    }

    fn inverted(&mut self, operand: impl FnOnce(&mut Self) -> Word) -> Word {
        let word = operand(self);
        self.complement(word)
    }

    fn complement(&mut self, a: Word) -> Word {
        let bits = self.not(a.bits);
        self.partly_known(bits, a.unknown)
    }

    pub fn conjunction(&mut self, a: Word, b: Word) -> Word {
        let [zeros_a, zeros_b] = [a, b].map(|word| self.surely(word, false));
        let (zeros, unknown) = (self.or(zeros_a, zeros_b), self.or(a.unknown, b.unknown));
        let (bits, unknown) = (self.and(a.bits, b.bits), self.and_not(unknown, zeros));
        self.partly_known(bits, unknown)
    }

    pub fn disjunction(&mut self, a: Word, b: Word) -> Word {
        let (a, b) = (self.complement(a), self.complement(b));
        self.inverted(|it| it.conjunction(a, b))
    }

    pub fn difference(&mut self, a: Word, b: Word) -> Word {
        let (bits, unknown) = (self.xor(a.bits, b.bits), self.or(a.unknown, b.unknown));
        self.partly_known(bits, unknown)
    }

    fn logical(&mut self, operator: Binary, a: Word, b: Word) -> Word {
        let (a, b) = (self.truth(a), self.truth(b));
        let not_a = self.complement(a);
        match operator {
            Binary::LogicalAnd => self.conjunction(a, b),
            Binary::LogicalOr => self.disjunction(a, b),
            Binary::LogicalImplication => self.disjunction(not_a, b),
            _ => self.difference(not_a, b),
        }
    }

    fn shifted(&mut self, op: Op, a: Word, distance: Word) -> Word {
        let (width, distance_width) = (self.width(a.bits), self.width(distance.bits));
        let mut steps = self.fit(distance.bits, width, false);
        if distance_width > width {
            let beyond = self.slice(distance.bits, distance_width - 1, width);
            let (is_far, far) = (self.is_nonzero(beyond), self.constant(BitVec::ones(width)));
            steps = self.ite(is_far, far, steps);
        }
        let moved = a.map(|plane| self.build(op, &[plane, steps]));
        self.tainted(moved, &[distance])
    }

    fn division(&mut self, operator: Binary, a: Word, b: Word, is_signed: bool) -> Word {
        let op = match (operator, is_signed) {
            (Binary::Divide, true) => Op::Sdiv,
            (Binary::Divide, false) => Op::Udiv,
            (_, true) => Op::Srem,
            (_, false) => Op::Urem,
        };
        let bits = self.build(op, &[a.bits, b.bits]);
        let (result, undefined) = (self.computed(bits, &[a, b]), self.unknown(self.sort(bits)));
        let is_defined = self.is_nonzero(b.bits);
        self.choose(is_defined, result, undefined)
    }

    /// By squaring, and by table 11-4 for a negative exponent.
    fn power(&mut self, base: Typed, exponent: Typed) -> Word {
        let (a, b, width) = (base.word.bits, exponent.word.bits, self.width(base.word.bits));
        let [zero, one] = [0, 1].map(|number| self.number(width, number));
        let (mut product, mut square) = (one, a);
        for position in 0..self.width(b) {
            let (bit, larger) = (self.bit(b, position), self.multiply(product, square));
            (product, square) = (self.ite(bit, larger, product), self.multiply(square, square));
        }
        let sign = self.width(b) - 1;
        let is_negative = if exponent.is_signed { self.bit(b, sign) } else { Term::FALSE };
        let is_minus_one = if base.is_signed { self.build(Op::RedAnd, &[a]) } else { Term::FALSE };
        let is_one = self.equal(a, one);
        let (is_unit, is_zero) = (self.or(is_one, is_minus_one), self.equal(a, zero));
        let (vanishes, is_undefined) =
            (self.and_not(is_negative, is_unit), self.and(is_negative, is_zero));
        let bits = self.ite(vanishes, zero, product);
        let (result, undefined) =
            (self.computed(bits, &[base.word, exponent.word]), self.unknown(Sort::Bits(width)));
        self.choose(is_undefined, undefined, result)
    }

    fn count(&mut self, operator: Unary, a: Term, width: u32) -> Term {
        let bits = Vec::from_iter((0..self.width(a)).map(|position| self.bit(a, position)));
        if let Unary::CountOnes = operator {
            let needed = self.width(a).ilog2() + 1;
            let mut sum = self.number(needed, 0);
            for bit in bits {
                let addend = self.fit(bit, needed, false);
                sum = self.add(sum, addend);
            }
            return self.fit(sum, width, false);
        }
        let (mut some, mut several) = (Term::FALSE, Term::FALSE);
        for bit in bits {
            let second = self.and(some, bit);
            (some, several) = (self.or(some, bit), self.or(several, second));
        }
        self.and_not(if let Unary::OneHot = operator { some } else { Term::TRUE }, several)
    }

    fn ceil_log2(&mut self, a: Term, width: u32) -> Term {
        let (below, zero) = (self.build(Op::Dec, &[a]), self.number(width, 0));
        let mut log = zero;
        for position in 0..self.width(a) {
            let (bit, digits) =
                (self.bit(below, position), self.number(width, u64::from(position) + 1));
            log = self.ite(bit, digits, log);
        }
        let is_positive = self.is_nonzero(a);
        self.ite(is_positive, log, zero)
    }
}
