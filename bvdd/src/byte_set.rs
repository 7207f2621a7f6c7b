//! Sets of byte values, in 256 bits.
//!
//! The operations treat four lanes alike and never branch, so they compile to vector instructions.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{BitAnd, BitOr, Not, Sub};

/// For each of the low six bits: the values of one lane in which it is set.
const WITH_BIT: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

/// A set of the values 0 to 255.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct ByteSet([u64; 4]);

impl ByteSet {
    /// No value.
    pub const EMPTY: Self = Self([0; 4]);
    /// Every value.
    pub const FULL: Self = Self([u64::MAX; 4]);

    /// The set of one value.
    pub fn single(value: u8) -> Self {
        let mut lanes = [0; 4];
        lanes[usize::from(value / 64)] = 1 << (value % 64);
        Self(lanes)
    }

    /// The values in which the bit at `position` is set. Panics unless that is below 8.
    pub fn with_bit(position: u8) -> Self {
        Self(match position {
            6 => [0, u64::MAX, 0, u64::MAX],
            7 => [0, 0, u64::MAX, u64::MAX],
            _ => [WITH_BIT[usize::from(position)]; 4],
        })
    }

    /// Whether `value` is in the set.
    pub fn contains(self, value: u8) -> bool {
        self.0[usize::from(value / 64)] >> (value % 64) & 1 == 1
    }

    /// Whether the set has no value.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, lane| any | lane) == 0
    }

    /// The number of values.
    pub fn len(self) -> usize {
        self.0.iter().map(|lane| lane.count_ones() as usize).sum()
    }

    /// The values, in ascending order.
    pub fn iter(self) -> impl Iterator<Item = u8> {
        (0..).zip(self.0).flat_map(|(index, lane): (u8, u64)| {
            std::iter::successors(Some(lane), |&rest| Some(rest & rest.wrapping_sub(1)))
                .take_while(|&rest| rest != 0)
                .map(move |rest| 64 * index + rest.trailing_zeros() as u8)
        })
    }

    /// The values that differ from one of the set only in the bits of `mask`.
    #[inline]
    pub fn spread(mut self, mut mask: u8) -> Self {
        while mask != 0 {
            self = self | self.flipped(mask.trailing_zeros());
            mask &= mask - 1;
        }
        self
    }

    /// The mask of the bits on which membership depends.
    pub(crate) fn support(self) -> u8 {
        (0..8)
            .filter(|&position| self.flipped(position) != self)
            .map(|position| 1 << position)
            .sum()
    }

    #[inline]
    fn flipped(self, position: u32) -> Self {
        let [a, b, c, d] = self.0;
        Self(match position {
            6 => [b, a, d, c],
            7 => [c, d, a, b],
            _ => {
                let (high, distance) = (WITH_BIT[position as usize], 1 << position);
                self.0.map(|lane| (lane & high) >> distance | (lane << distance) & high)
            }
        })
    }
}

impl BitAnd for ByteSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane] & other.0[lane]))
    }
}

impl BitOr for ByteSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane] | other.0[lane]))
    }
}

impl Not for ByteSet {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(self.0.map(|lane| !lane))
    }
}

impl Sub for ByteSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self & !other
    }
}

impl FromIterator<u8> for ByteSet {
    fn from_iter<I: IntoIterator<Item = u8>>(values: I) -> Self {
        values.into_iter().fold(Self::EMPTY, |set, value| set | Self::single(value))
    }
}

impl Hash for ByteSet {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        // The multiplications keep apart the many sets whose lanes repeat.
        let fold = |a: u64, b: u64| {
            let product =
                u128::from(a ^ 0x243f_6a88_85a3_08d3) * u128::from(b ^ 0x1319_8a2e_0370_7344);
            (product >> 64) as u64 ^ product as u64
        };
        let [a, b, c, d] = self.0;
        state.write_u64(fold(a, b));
        state.write_u64(fold(c, d));
    }
}

/// As ranges, such as `0-9,32`.
impl fmt::Display for ByteSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values: Vec<u8> = self.iter().collect();
        let ranges = values.chunk_by(|a, b| b - a == 1).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        out.write_str(&ranges.collect::<Vec<_>>().join(","))
    }
}

impl fmt::Debug for ByteSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{{{self}}}")
    }
}
