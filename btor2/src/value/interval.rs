//! Wrapped intervals (Navas, Schachte, Søndergaard and Stuckey, "Signedness-agnostic program
//! analysis"). They may run past the greatest number, so one kind serves signed and unsigned words.

use super::{mask, signed};

/// The numbers `low`, `low + 1` and so on to `low + span`, modulo 2^`width`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the sentence above names each field")]
pub struct Interval {
    pub low: u64,
    pub span: u64,
    pub width: u32,
}

impl Interval {
    /// A `span` too large for the width gives every number.
    pub fn new(width: u32, low: u64, span: u128) -> Self {
        if span >= mask(width).into() {
            return Self::full(width);
        }
        Self { low: low & mask(width), span: span as u64, width }
    }

    /// Every number.
    pub fn full(width: u32) -> Self {
        Self { low: 0, span: mask(width), width }
    }

    /// The numbers met when counting up from `first` to `last`.
    pub fn between(width: u32, first: u64, last: u64) -> Self {
        Self::new(width, first, (last.wrapping_sub(first) & mask(width)).into())
    }

    /// The member, if there is only one.
    pub fn single(self) -> Option<u64> {
        (self.span == 0).then_some(self.low)
    }

    /// The least and the greatest member.
    pub fn unsigned(self) -> (u64, u64) {
        let high = self.low.checked_add(self.span).filter(|&high| high <= mask(self.width));
        high.map_or((0, mask(self.width)), |high| (self.low, high))
    }

    /// The least and the greatest member, as signed numbers.
    pub fn signed(self) -> (i64, i64) {
        let sign = 1 << (self.width - 1);
        let (low, high) = self.moved(sign).unsigned();
        (signed(low ^ sign, self.width), signed(high ^ sign, self.width))
    }

    /// Whether zero-extending the low `width` bits of each member gives it back.
    pub fn fits_unsigned(self, width: u32) -> bool {
        self.unsigned().1 <= mask(width)
    }

    /// Whether sign-extending the low `width` bits of each member gives it back.
    pub fn fits_signed(self, width: u32) -> bool {
        self.moved(1 << (width - 1)).fits_unsigned(width)
    }

    /// Whether `value` is a member.
    pub fn contains(self, value: u64) -> bool {
        self.distance_to(value) <= self.span.into()
    }

    /// Each member plus `offset`.
    pub fn moved(self, offset: u64) -> Self {
        Self::new(self.width, self.low.wrapping_add(offset), self.span.into())
    }

    /// The sums of a member of each.
    pub fn plus(self, other: Self) -> Self {
        let span = u128::from(self.span) + u128::from(other.span);
        Self::new(self.width, self.low.wrapping_add(other.low), span)
    }

    /// The negation of each member.
    pub fn negated(self) -> Self {
        Self::new(self.width, self.low.wrapping_add(self.span).wrapping_neg(), self.span.into())
    }

    pub(crate) fn times(self, other: Self) -> Self {
        let product = |a: u64, b: u64| u128::from(a) * u128::from(b);
        if let Some(factor) = other.single().map(|factor| signed(factor, self.width)) {
            let size = factor.unsigned_abs();
            let scaled =
                Self::new(self.width, self.low.wrapping_mul(size), product(self.span, size));
            return if factor < 0 { scaled.negated() } else { scaled };
        }
        let (a, b) = (self.unsigned(), other.unsigned());
        Self::new(self.width, a.0.wrapping_mul(b.0), product(a.1, b.1) - product(a.0, b.0))
    }

    /// The low `width` bits of each member.
    pub fn truncated(self, width: u32) -> Self {
        Self::new(width, self.low, self.span.into())
    }

    /// The smallest interval that holds both.
    pub fn hull(self, other: Self) -> Self {
        let from = |a: Self, b: Self| {
            let reach = a.distance_to(b.low) + u128::from(b.span);
            Self::new(a.width, a.low, reach.max(a.span.into()))
        };
        from(self, other).or_smaller(from(other, self))
    }

    /// An interval that holds the common members, or `None` if there are none.
    pub fn meet(self, other: Self) -> Option<Self> {
        let from = |a: Self, b: Self| {
            let rest = u128::from(b.span).checked_sub(b.distance_to(a.low))?;
            Some(Self::new(a.width, a.low, rest.min(a.span.into())))
        };
        match (from(self, other), from(other, self)) {
            (Some(_), Some(_)) => Some(self.or_smaller(other)),
            (first, second) => first.or(second),
        }
    }

    fn or_smaller(self, other: Self) -> Self {
        if other.span < self.span { other } else { self }
    }

    fn distance_to(self, value: u64) -> u128 {
        (value.wrapping_sub(self.low) & mask(self.width)).into()
    }
}
