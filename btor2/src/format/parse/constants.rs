//! The three spellings of a constant.

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use crate::BitVec;
use crate::format::tokens::{LineResult, quote};

/// Exactly one digit for each bit.
pub(crate) fn binary(word: &[u8], width: u32) -> LineResult<BitVec> {
    let number = digits(word, 2).ok_or_else(|| format!("{} is no binary number", quote(word)))?;
    if word.len() != width as usize {
        return Err(format!("{} has {} digits, but needs {width}", quote(word), word.len()));
    }
    Ok(BitVec::new(width, number))
}

/// A number from `-2^(width-1)` to `2^width - 1`.
pub(super) fn decimal(word: &[u8], width: u32) -> LineResult<BitVec> {
    let malformed = || format!("{} is no decimal number", quote(word));
    let Some(magnitude) = word.strip_prefix(b"-") else {
        return fitted(digits(word, 10).ok_or_else(malformed)?, word, width);
    };
    let magnitude = fitted(digits(magnitude, 10).ok_or_else(malformed)?, word, width)?;
    if magnitude > BitVec::most_negative(width) {
        return Err(misfit(word, width));
    }
    Ok(magnitude.negate())
}

/// A number below `2^width`.
pub(super) fn hexadecimal(word: &[u8], width: u32) -> LineResult<BitVec> {
    let malformed = || format!("{} is no hexadecimal number", quote(word));
    fitted(digits(word, 16).ok_or_else(malformed)?, word, width)
}

fn digits(word: &[u8], radix: u32) -> Option<UBig> {
    // The library would also take a sign and underscores.
    let is_plain = word.iter().all(|&byte| char::from(byte).is_digit(radix));
    UBig::from_str_radix(str::from_utf8(word).ok().filter(|_| is_plain)?, radix).ok()
}

fn fitted(number: UBig, word: &[u8], width: u32) -> LineResult<BitVec> {
    if number.bit_len() > width as usize {
        return Err(misfit(word, width));
    }
    Ok(BitVec::new(width, number))
}

fn misfit(word: &[u8], width: u32) -> String {
    format!("the constant {} does not fit in {width} bits", quote(word))
}
