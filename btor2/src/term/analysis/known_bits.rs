//! Known bits and a range: the reduced product of two abstract domains (Cousot and Cousot,
//! "Systematic design of program analysis frameworks"), with a transfer function for each operator.

use crate::{Interval, Op, mask, signed};

/// A superset of the values of a word.
#[derive(Clone, Copy, Debug)]
pub struct KnownBits {
    /// The bits that are surely set.
    pub ones: u64,
    /// The bits that may be set or clear. All the rest are clear.
    pub open: u64,
    /// The range.
    pub interval: Interval,
}

impl KnownBits {
    /// Every value.
    pub fn none(width: u32) -> Self {
        Self::new(0, u64::MAX, Interval::full(width))
    }

    /// One value.
    pub fn exactly(width: u32, value: u64) -> Self {
        Self { ones: value, open: 0, interval: Interval::new(width, value, 0) }
    }

    /// Lets the bits and the interval sharpen each other.
    pub fn new(ones: u64, open: u64, interval: Interval) -> Self {
        let width = interval.width;
        let (ones, open) = (ones & !open & mask(width), open & mask(width));
        let interval =
            interval.meet(Interval::between(width, ones, ones | open)).unwrap_or(interval);
        let (low, high) = interval.unsigned();
        let varying = mask(64 - (low ^ high).leading_zeros());
        Self { ones: ones | low & open & !varying, open: open & varying, interval }
    }

    /// The value, if there is only one.
    pub fn single(self) -> Option<u64> {
        (self.open == 0).then_some(self.ones)
    }

    /// The bits that are not surely clear.
    pub fn possible(self) -> u64 {
        self.ones | self.open
    }

    /// How many low bits hold every value.
    pub fn significant_bits(self) -> u32 {
        64 - self.possible().leading_zeros()
    }

    /// Whether the sign bit is surely clear.
    pub fn is_nonnegative(self) -> bool {
        self.significant_bits() < self.interval.width
    }

    /// The same, given also that the word lies in `interval`.
    pub fn within(self, interval: Interval) -> Self {
        Self::new(self.ones, self.open, self.interval.meet(interval).unwrap_or(self.interval))
    }

    /// What `op` gives, at `width` bits, from operands of which this much is known.
    pub fn of(op: Op, width: u32, operands: &[Self]) -> Self {
        match (op, operands) {
            (Op::Uext(0), &[a]) => a,
            (Op::Not, &[a]) => a.complement(),
            (Op::Slice { low, .. }, &[a]) => a.slice(low, width),
            (Op::Sext(_), &[a]) => a.sign_extended(width),
            (Op::Concat, &[high, low]) => high.above(low),
            (Op::Ite, &[condition, a, b]) => match condition.single() {
                Some(0) => b,
                Some(_) => a,
                None => Self::new(
                    a.ones,
                    a.open | b.open | a.ones ^ b.ones,
                    a.interval.hull(b.interval),
                ),
            },
            (Op::Eq | Op::Ult | Op::Slt, &[a, b]) => {
                a.compared(op, b).map_or(Self::none(1), |holds| Self::exactly(1, holds.into()))
            }
            (_, &[a, b]) if a.interval.width == width => a.combined(op, b),
            _ => Self::none(width),
        }
    }

    fn combined(self, op: Op, b: Self) -> Self {
        let (a, width) = (self, self.interval.width);
        let full = Interval::full(width);
        let ((a_min, a_max), (b_min, b_max)) = (a.interval.unsigned(), b.interval.unsigned());
        let between = |low, high| Self::new(0, u64::MAX, Interval::between(width, low, high));
        match op {
            Op::And => {
                let (ones, below_both) = (a.ones & b.ones, between(0, a_max.min(b_max)));
                Self::new(ones, a.possible() & b.possible() & !ones, below_both.interval)
            }
            Op::Or => Self::new(a.ones | b.ones, (a.open | b.open) & !(a.ones | b.ones), full),
            // Flipping the sign, as signed order does in core terms, moves the range.
            Op::Xor if b.single() == Some(1 << (width - 1)) => a.plus(b),
            Op::Xor => Self::new(a.ones ^ b.ones, a.open | b.open, full),
            Op::Add => a.plus(b),
            Op::Sub => a.complement().plus(b).complement(),
            Op::Mul => {
                let zeros = a.possible().trailing_zeros() + b.possible().trailing_zeros();
                Self::new(0, !mask(zeros), a.interval.times(b.interval))
            }
            Op::Udiv if b_min > 0 => between(a_min / b_max, a_max / b_min),
            Op::Urem if b_min > 0 => between(0, a_max.min(b_max - 1)),
            Op::Urem | Op::Srl => between(0, a_max),
            Op::Srem if b_min > 0 && b.is_nonnegative() => {
                between((b_max - 1).wrapping_neg(), b_max - 1)
            }
            Op::Sll if u64::from(a.significant_bits()).saturating_add(b_max) < width.into() => {
                between(a_min << b_min, a_max << b_max)
            }
            _ => Self::none(width),
        }
    }

    /// The outcome of `eq`, `ult` or `slt`, if it is the same for all values.
    pub(crate) fn compared(self, op: Op, other: Self) -> Option<bool> {
        fn less<T: Ord>(a: (T, T), b: (T, T)) -> Option<bool> {
            if a.1 < b.0 { Some(true) } else { (a.0 >= b.1).then_some(false) }
        }
        let (a, b) = (self.interval, other.interval);
        let bits_differ = (self.ones ^ other.ones) & !(self.open | other.open) != 0;
        match op {
            Op::Ult => less(a.unsigned(), b.unsigned()),
            Op::Slt => less(a.signed(), b.signed()),
            _ if bits_differ || a.meet(b).is_none() => Some(false),
            _ => (self.open | other.open == 0).then_some(true),
        }
    }

    /// A bit of a sum is known where the least and the greatest carries agree.
    fn plus(self, other: Self) -> Self {
        let least = self.ones.wrapping_add(other.ones);
        let greatest = self.possible().wrapping_add(other.possible());
        let open = self.open | other.open | least ^ greatest;
        Self::new(least, open, self.interval.plus(other.interval))
    }

    fn complement(self) -> Self {
        Self::new(!self.ones, self.open, self.interval.negated().moved(u64::MAX))
    }

    fn slice(self, low: u32, width: u32) -> Self {
        let Interval { low: first, span, .. } = self.interval;
        let span = (u128::from(first & mask(low)) + u128::from(span)) >> low;
        Self::new(self.ones >> low, self.open >> low, Interval::new(width, first >> low, span))
    }

    fn sign_extended(self, width: u32) -> Self {
        let extend = |bits| signed(bits, self.interval.width) as u64;
        let (low, high) = self.interval.signed();
        let interval = Interval::between(width, low as u64, high as u64);
        Self::new(extend(self.ones), extend(self.open), interval)
    }

    fn above(self, below: Self) -> Self {
        let (shift, (low, high)) = (below.interval.width, below.interval.unsigned());
        let span = (u128::from(self.interval.span) << shift) + u128::from(high - low);
        let interval =
            Interval::new(self.interval.width + shift, self.interval.low << shift | low, span);
        Self::new(self.ones << shift | below.ones, self.open << shift | below.open, interval)
    }
}
