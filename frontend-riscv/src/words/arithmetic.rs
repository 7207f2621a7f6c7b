//! Sums, products, quotients and order.

use btor2::Op;

use super::{Interval, Linear, Word, Words, inverse, mask, signed};

impl Words {
    pub fn add(&self, a: Word, b: Word) -> Word {
        self.binary(Op::Add, a, b)
    }

    pub fn subtract(&self, a: Word, b: Word) -> Word {
        self.binary(Op::Sub, a, b)
    }

    /// `word` plus a constant.
    pub fn offset(&self, word: Word, offset: u64) -> Word {
        self.add(word, word.like(offset))
    }

    pub fn less(&self, a: Word, b: Word) -> Word {
        self.binary(Op::Ult, a, b)
    }

    pub fn signed_less(&self, a: Word, b: Word) -> Word {
        self.binary(Op::Slt, a, b)
    }

    /// Whether `word` lies in `interval`.
    pub fn is_within(&self, word: Word, interval: Interval) -> Word {
        let distance = self.offset(word, interval.low.wrapping_neg());
        let is_outside = self.less(word.like(interval.span), distance);
        if let Some(term) = is_outside.term() {
            self.arena.borrow_mut().range_checks.insert(term);
        }
        self.not(is_outside)
    }

    /// Whether a comparison comes from [`Words::is_within`], and so not from the program.
    pub fn is_range_check(&self, word: Word) -> bool {
        word.term().is_some_and(|term| self.arena.borrow().range_checks.contains(&term))
    }

    /// The upper half of the unsigned product.
    pub fn multiply_high(&self, a: Word, b: Word) -> Word {
        let width = a.width();
        let high = |a: u64, b: u64| ((u128::from(a) * u128::from(b)) >> width) as u64;
        if let (Some(x), Some(y)) = (a.known(), b.known()) {
            return a.like(high(x, y));
        }
        if width < 64 {
            let [a, b] = [a, b].map(|word| self.zero_extend(word, 2 * width));
            return self.slice(self.binary(Op::Mul, a, b), width, width);
        }
        let wide = [a.min(b), a.max(b)].map(|word| self.intern(Op::Uext(width), &[word]));
        let upper = Op::Slice { high: 2 * width - 1, low: width };
        let greatest = |word| self.knowledge(word).interval.unsigned().1;
        let interval = Interval::between(width, 0, high(greatest(a), greatest(b)));
        let product = self.intern(upper, &[self.intern(Op::Mul, &wide)]);
        self.sharpen(product, |knowledge| knowledge.within(interval))
    }

    /// A word as a term plus a constant. Sums keep their constant outermost.
    pub(super) fn base_and_offset(&self, word: Word) -> (Word, u64) {
        match (word.known(), self.view(word)) {
            (Some(value), _) => (word.like(0), value),
            (_, Some((Op::Add, [base, Word::Known { value, .. }, _]))) => (base, value),
            _ => (word, 0),
        }
    }

    pub(super) fn rewrite_linear(&self, op: Op, a: Word, b: Word) -> Option<Word> {
        let ((base_a, offset_a), (base_b, offset_b)) =
            (self.base_and_offset(a), self.base_and_offset(b));
        let offset = if op == Op::Sub { offset_b.wrapping_neg() } else { offset_b };
        let offset = a.like(offset_a.wrapping_add(offset));
        match (op, b.known()) {
            (Op::Mul, None) => None,
            (Op::Mul, Some(factor)) if factor.is_power_of_two() => {
                Some(self.binary(Op::Sll, a, a.like(factor.ilog2().into())))
            }
            (Op::Mul, _) => self.first_equal_sum(op, a, b),
            (_, Some(_)) if offset.is_zero() => Some(base_a),
            (_, Some(_)) => Some(self.node(Op::Add, &[base_a, offset])),
            _ if offset_a | offset_b == 0 => self.first_equal_sum(op, a, b),
            _ => Some(self.add(self.binary(op, base_a, base_b), offset)),
        }
    }

    fn first_equal_sum(&self, op: Op, a: Word, b: Word) -> Option<Word> {
        let form = self.linear_of(op, a.width(), &[a, b])?;
        match form.atoms[..] {
            [] => return Some(a.like(form.constant)),
            [(atom, factor)] if factor.is_power_of_two() && atom.width() <= a.width() => {
                let multiple =
                    self.binary(Op::Mul, self.zero_extend(atom, a.width()), a.like(factor));
                return Some(self.offset(multiple, form.constant));
            }
            _ => {}
        }
        let (constant, key) = (form.constant, Linear { constant: 0, ..form });
        let earlier = self.arena.borrow().sums.get(&key).copied();
        let sum = earlier.unwrap_or_else(|| self.node(op, &[a, b]));
        self.arena.borrow_mut().sums.insert(key, sum);
        Some(self.offset(sum, constant.wrapping_sub(self.constant_part(sum))))
    }

    /// `constant` plus each word times its factor.
    pub fn weighted_sum(
        &self,
        constant: Word,
        terms: impl IntoIterator<Item = (Word, u64)>,
    ) -> Word {
        terms.into_iter().fold(constant, |sum, (word, factor)| {
            let (word, factor) = (self.zero_extend(word, sum.width()), signed(factor, sum.width()));
            let multiple = self.binary(Op::Mul, word, word.like(factor.unsigned_abs()));
            self.binary(if factor < 0 { Op::Sub } else { Op::Add }, sum, multiple)
        })
    }

    /// One term for all equations that differ only in where their terms stand, or in an odd factor.
    pub(super) fn first_equal_equation(&self, a: Word, b: Word) -> Option<Word> {
        let form = self.linear_of(Op::Sub, a.width(), &[a, b])?;
        let first = form.atoms.first()?.1;
        let key = form.times(inverse(first >> first.trailing_zeros()));
        if let Some(&earlier) = self.arena.borrow().equations.get(&key) {
            return Some(earlier);
        }
        let cancels = form.atoms.len() < self.linear(a).atoms.len() + self.linear(b).atoms.len();
        let equation = if key.only_shifts() && (cancels || !form.only_shifts()) {
            self.is(self.weighted_sum(a.like(key.constant), key.atoms.iter().copied()), 0)
        } else {
            self.node(Op::Eq, &[a, b])
        };
        self.arena.borrow_mut().equations.insert(key, equation);
        Some(equation)
    }

    pub(super) fn rewrite_division(&self, op: Op, a: Word, b: Word) -> Option<Word> {
        let is_unsigned = self.knowledge(a).is_nonnegative() && self.knowledge(b).is_nonnegative();
        let log = b.known().filter(|divisor| divisor.is_power_of_two()).map(u64::ilog2);
        match op {
            Op::Sdiv if is_unsigned => Some(self.binary(Op::Udiv, a, b)),
            Op::Srem if is_unsigned => Some(self.binary(Op::Urem, a, b)),
            Op::Udiv => Some(self.binary(Op::Srl, a, a.like(log?.into()))),
            Op::Urem => Some(self.and(a, a.like(mask(log?)))),
            _ => None,
        }
    }

    pub(super) fn rewrite_order(&self, op: Op, a: Word, b: Word) -> Option<Word> {
        let (known_a, known_b) = (self.knowledge(a), self.knowledge(b));
        if a == b {
            Some(Word::FALSE)
        } else if op == Op::Slt && known_a.is_nonnegative() && known_b.is_nonnegative() {
            Some(self.less(a, b))
        } else if op == Op::Ult && b.known() == Some(1) {
            Some(self.equal(a, a.like(0)))
        } else if op == Op::Ult && a.is_zero() {
            Some(self.differ(a, b))
        } else {
            self.on_low_halves(op, a, b)
        }
    }
}
