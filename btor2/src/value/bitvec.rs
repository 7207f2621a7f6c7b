//! Bit-vector values of any width, with the arithmetic of SMT-LIB.

use std::fmt;

use dashu_int::UBig;
use dashu_int::ops::BitTest;

/// A bit-vector value. The number is always below `2^width`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BitVec {
    width: u32,
    number: UBig,
}

impl BitVec {
    /// The low `width` bits of `number`.
    pub fn new(width: u32, number: impl Into<UBig>) -> Self {
        let mut number = number.into();
        number.clear_high_bits(width as usize);
        Self { width, number }
    }

    /// No bit set.
    pub fn zero(width: u32) -> Self {
        Self { width, number: UBig::ZERO }
    }

    /// The number one.
    pub fn one(width: u32) -> Self {
        Self { width, number: UBig::ONE }
    }

    /// Every bit set.
    pub fn ones(width: u32) -> Self {
        Self { width, number: (UBig::ONE << width as usize) - UBig::ONE }
    }

    /// Only the sign bit set.
    pub fn most_negative(width: u32) -> Self {
        Self { width, number: UBig::ONE << (width as usize - 1) }
    }

    /// The value with these bits, least significant first.
    pub fn from_bits(bits: impl IntoIterator<Item = bool>) -> Self {
        let mut value = Self::zero(0);
        for bit in bits {
            if bit {
                value.number.set_bit(value.width as usize);
            }
            value.width += 1;
        }
        value
    }

    /// Reads one bit per digit, most significant first.
    pub fn from_binary(digits: &str) -> Option<Self> {
        let is_binary = digits.bytes().all(|digit| matches!(digit, b'0' | b'1'));
        let number = UBig::from_str_radix(digits, 2).ok().filter(|_| is_binary)?;
        Some(Self { width: digits.len().try_into().ok()?, number })
    }

    /// The number of bits.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The value read as an unsigned number.
    pub fn number(&self) -> &UBig {
        &self.number
    }

    /// The unsigned number, if it fits.
    pub fn to_u64(&self) -> Option<u64> {
        u64::try_from(&self.number).ok()
    }

    /// Bit `index`, counted from the least significant.
    pub fn bit(&self, index: u32) -> bool {
        self.number.bit(index as usize)
    }

    /// The bits, least significant first.
    pub fn bits(&self) -> impl DoubleEndedIterator<Item = bool> + '_ {
        (0..self.width).map(|index| self.bit(index))
    }

    /// Whether no bit is set.
    pub fn is_zero(&self) -> bool {
        self.number.is_zero()
    }

    /// Whether every bit is set.
    pub fn is_ones(&self) -> bool {
        self.number.count_ones() == self.width as usize
    }

    /// Whether the sign bit is set.
    pub fn is_negative(&self) -> bool {
        self.bit(self.width - 1)
    }

    /// The `k` for which the value is `2^k`.
    pub fn exact_log2(&self) -> Option<u32> {
        (self.number.count_ones() == 1).then(|| self.number.bit_len() as u32 - 1)
    }

    /// The value as a shift distance: anything past the width counts as the width.
    pub fn shift_distance(&self) -> u32 {
        self.to_u64().map_or(self.width, |distance| distance.min(self.width.into()) as u32)
    }

    /// The `width` bits from `low` upwards.
    pub fn slice(&self, low: u32, width: u32) -> Self {
        Self::new(width, &self.number >> low as usize)
    }

    /// `self` in the high bits and `low` below it.
    pub fn concat(&self, low: &Self) -> Self {
        let number = (&self.number << low.width as usize) | &low.number;
        Self { width: self.width + low.width, number }
    }

    /// The same unsigned number in `width` bits.
    pub fn zero_extend(&self, width: u32) -> Self {
        Self { width, number: self.number.clone() }
    }

    /// The same signed number in `width` bits.
    pub fn sign_extend(&self, width: u32) -> Self {
        if self.is_negative() {
            self.complement().zero_extend(width).complement()
        } else {
            self.zero_extend(width)
        }
    }

    /// Every bit flipped.
    pub fn complement(&self) -> Self {
        self.xor(&Self::ones(self.width))
    }

    /// The two's complement.
    pub fn negate(&self) -> Self {
        self.complement().plus(&Self::one(self.width))
    }

    /// The sum, modulo `2^width`.
    pub fn plus(&self, other: &Self) -> Self {
        Self::new(self.width, &self.number + &other.number)
    }

    /// The difference, modulo `2^width`.
    pub fn minus(&self, other: &Self) -> Self {
        self.plus(&other.negate())
    }

    pub(crate) fn and(&self, other: &Self) -> Self {
        Self { width: self.width, number: &self.number & &other.number }
    }

    pub(crate) fn or(&self, other: &Self) -> Self {
        Self { width: self.width, number: &self.number | &other.number }
    }

    pub(crate) fn xor(&self, other: &Self) -> Self {
        Self { width: self.width, number: &self.number ^ &other.number }
    }

    pub(crate) fn times(&self, other: &Self) -> Self {
        Self::new(self.width, &self.number * &other.number)
    }

    pub(crate) fn unsigned_quotient(&self, divisor: &Self) -> Self {
        if divisor.is_zero() {
            return Self::ones(self.width);
        }
        Self { width: self.width, number: &self.number / &divisor.number }
    }

    pub(crate) fn unsigned_remainder(&self, divisor: &Self) -> Self {
        if divisor.is_zero() {
            return self.clone();
        }
        Self { width: self.width, number: &self.number % &divisor.number }
    }

    pub(crate) fn signed_quotient(&self, divisor: &Self) -> Self {
        let quotient = self.magnitude().unsigned_quotient(&divisor.magnitude());
        quotient.negate_if(self.is_negative() != divisor.is_negative())
    }

    /// The remainder that has the sign of the dividend.
    pub(crate) fn signed_remainder(&self, divisor: &Self) -> Self {
        self.magnitude().unsigned_remainder(&divisor.magnitude()).negate_if(self.is_negative())
    }

    /// The remainder that has the sign of the divisor.
    pub(crate) fn signed_modulo(&self, divisor: &Self) -> Self {
        let remainder = self.signed_remainder(divisor);
        if remainder.is_zero() || self.is_negative() == divisor.is_negative() {
            remainder
        } else {
            remainder.plus(divisor)
        }
    }

    pub(crate) fn signed_less(&self, other: &Self) -> bool {
        (other.is_negative(), &self.number) < (self.is_negative(), &other.number)
    }

    pub(crate) fn shift_left(&self, distance: u32) -> Self {
        Self::new(self.width, &self.number << distance as usize)
    }

    pub(crate) fn shift_right(&self, distance: u32) -> Self {
        self.slice(distance, self.width)
    }

    pub(crate) fn shift_right_signed(&self, distance: u32) -> Self {
        self.sign_extend(self.width + distance).slice(distance, self.width)
    }

    /// The value as a rotation distance, which is taken modulo the width.
    pub(crate) fn rotation_distance(&self) -> u32 {
        &self.number % self.width
    }

    pub(crate) fn rotate_right(&self, distance: u32) -> Self {
        self.concat(self).slice(distance, self.width)
    }

    fn magnitude(&self) -> Self {
        self.clone().negate_if(self.is_negative())
    }

    fn negate_if(self, condition: bool) -> Self {
        if condition { self.negate() } else { self }
    }
}

impl From<bool> for BitVec {
    fn from(bit: bool) -> Self {
        Self::new(1, u8::from(bit))
    }
}

/// One binary digit per bit, most significant first.
impl fmt::Display for BitVec {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits: String = self.bits().rev().map(|bit| if bit { '1' } else { '0' }).collect();
        out.write_str(&digits)
    }
}

impl fmt::Debug for BitVec {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}'h{:x}", self.width, self.number)
    }
}
