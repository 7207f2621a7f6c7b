//! Significands of up to 128 bits, as one or two words.

use btor2::Op;
use btor2::word::{Word, Words};

const LIMB: u32 = 64;

#[derive(Clone, Copy)]
pub struct Wide<'a> {
    words: &'a Words,
    low: Word,
    /// Present only if `low` is a whole limb.
    high: Option<Word>,
}

impl<'a> Wide<'a> {
    pub fn new(words: &'a Words, word: Word) -> Self {
        Self { words, low: word, high: None }
    }

    /// The whole product of two words of one width.
    pub fn product(words: &'a Words, a: Word, b: Word) -> Self {
        let width = 2 * a.width();
        let [a, b] = [a, b].map(|word| words.zero_extend(word, width.min(LIMB)));
        let high = (width > LIMB).then(|| words.slice(words.multiply_high(a, b), 0, width - LIMB));
        Self { words, low: words.binary(Op::Mul, a, b), high }
    }

    /// So many bits, where `part` gives those of a limb from its first bit and its width.
    fn build(self, width: u32, part: impl Fn(u32, u32) -> Word) -> Self {
        let (low, high) =
            (part(0, width.min(LIMB)), (width > LIMB).then(|| part(LIMB, width - LIMB)));
        Self { low, high, ..self }
    }

    fn zeros(self, width: u32) -> Self {
        self.build(width, |_, width| Word::new(width, 0))
    }

    pub fn width(self) -> u32 {
        self.low.width() + self.high.map_or(0, Word::width)
    }

    /// At most a limb of bits, from bit `first` up.
    pub fn part(self, first: u32, width: u32) -> Word {
        let words = self.words;
        match self.high {
            Some(high) if first >= LIMB => words.slice(high, first - LIMB, width),
            Some(high) if first + width > LIMB => words.concat(
                words.slice(high, 0, first + width - LIMB),
                words.slice(self.low, first, LIMB - first),
            ),
            _ => words.slice(self.low, first, width),
        }
    }

    fn slice(self, first: u32, width: u32) -> Self {
        self.build(width, |at, width| self.part(first + at, width))
    }

    fn above(self, below: Self) -> Self {
        let seam = below.width();
        self.build(self.width() + seam, |at, width| match at + width {
            _ if at >= seam => self.part(at - seam, width),
            end if end <= seam => below.part(at, width),
            end => self.words.concat(self.part(0, end - seam), below.part(at, seam - at)),
        })
    }

    /// With `count` more zeros at the top.
    pub fn extended(self, count: u32) -> Self {
        self.zeros(count).above(self)
    }

    /// The top `width` bits, filled up with zeros. The last one is set if any that is cut off is.
    pub fn resized(self, width: u32) -> Self {
        match self.width().checked_sub(width) {
            None => self.above(self.zeros(width - self.width())),
            Some(0) => self,
            Some(cut) => {
                let sticky =
                    Self::new(self.words, self.words.not(self.slice(0, cut + 1).is_zero()));
                if width == 1 { sticky } else { self.slice(cut + 1, width - 1).above(sticky) }
            }
        }
    }

    pub fn is_zero(self) -> Word {
        let is_low_zero = self.words.is(self.low, 0);
        self.high.map_or(is_low_zero, |high| self.words.and(self.words.is(high, 0), is_low_zero))
    }

    fn zip(self, other: Self, combine: impl Fn(Word, Word) -> Word) -> Self {
        let high = self.high.zip(other.high).map(|(a, b)| combine(a, b));
        Self { low: combine(self.low, other.low), high, ..self }
    }

    /// `other` where `condition` holds.
    pub fn replaced_if(self, condition: Word, other: Self) -> Self {
        self.zip(other, |own, theirs| self.words.ite(condition, theirs, own))
    }

    pub fn is_less(self, other: Self) -> Word {
        let (words, is_less) = (self.words, self.words.less(self.low, other.low));
        let pair = self.high.zip(other.high);
        pair.map_or(is_less, |(a, b)| words.ite(words.equal(a, b), is_less, words.less(a, b)))
    }

    /// The sum, or the difference where `subtracts` holds. One adder does both, as `a - b` is
    /// `!(!a + b)`.
    pub fn plus_or_minus(self, subtracts: Word, other: Self) -> Self {
        let words = self.words;
        let flipped = |wide: Self| {
            wide.zip(wide, |limb, _| words.xor(limb, words.sign_extend(subtracts, limb.width())))
        };
        let first = flipped(self);
        let mut sum = first.zip(other, |a, b| words.add(a, b));
        if let Some(high) = &mut sum.high {
            let [a, b, top] = [first.low, other.low, sum.low].map(|limb| words.sign(limb));
            let carry = words.ite(words.xor(a, b), words.not(top), a);
            *high = words.add(*high, words.zero_extend(carry, high.width()));
        }
        flipped(sum)
    }

    /// Shifted down by an unsigned `distance`, with a last bit that sticks.
    pub fn shifted_down(self, distance: Word) -> Self {
        let (words, width) = (self.words, self.width());
        let by = |wide: Self, step: u32| wide.resized(width - step).extended(step);
        let stages = (width - 1).ilog2() + 1;
        let near = (0..stages)
            .fold(self, |wide, at| wide.replaced_if(words.bit(distance, at), by(wide, 1 << at)));
        let is_near = words.is(words.slice(distance, stages, distance.width() - stages), 0);
        by(self, width - 1).replaced_if(is_near, near)
    }

    /// Shifted up until the top bit is set, which takes at `most` so many places; and by how many.
    pub fn normalised(mut self, most: u32) -> (Self, Word) {
        let (words, width) = (self.words, self.width());
        let stage = |at: u32| {
            let (step, rest) = (1 << at, width - (1 << at));
            let is_clear = self.slice(rest, step).is_zero();
            self = self.replaced_if(is_clear, self.slice(0, rest).resized(width));
            is_clear
        };
        let count = (0..=most.ilog2()).rev().map(stage).reduce(|high, low| words.concat(high, low));
        (self, count.expect("there is a stage"))
    }
}
