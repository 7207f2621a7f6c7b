//! Bit-vectors of at most 64 bits, held in a `u64`.

/// The number whose low `width` bits are set.
pub const fn mask(width: u32) -> u64 {
    if width >= 64 { u64::MAX } else { (1 << width) - 1 }
}

/// The low `width` bits of `value`, read as a signed number.
pub const fn signed(value: u64, width: u32) -> i64 {
    (value << (64 - width)) as i64 >> (64 - width)
}

/// The number with these bytes, the lowest first. Any beyond the eighth are dropped.
pub fn little_endian(bytes: impl DoubleEndedIterator<Item = u8>) -> u64 {
    bytes.rev().fold(0, |high, byte| high << 8 | u64::from(byte))
}

/// The inverse of an odd number. Each of Newton's steps doubles the three bits that are right.
pub fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |guess, _| guess.wrapping_mul(2_u64.wrapping_sub(odd.wrapping_mul(guess))))
}
