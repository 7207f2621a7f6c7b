//! Operations that only move bits, and the narrowing of 64-bit registers to the 32 bits in use.

use btor2::Op;

use super::{Word, Words, signed};

/// The width of C's `int`, which RV64 keeps sign-extended in a register.
const HALF: u32 = 32;

impl Words {
    /// The `width` bits of `word` from bit `low` up.
    pub fn slice(&self, word: Word, low: u32, width: u32) -> Word {
        match word.known() {
            Some(value) => Word::new(width, value >> low),
            None if width == word.width() => word,
            None => self.rewritten(Op::Slice { high: low + width - 1, low }, &[word], || {
                self.rewrite_slice(word, low, width)
            }),
        }
    }

    pub fn bit(&self, word: Word, index: u32) -> Word {
        self.slice(word, index, 1)
    }

    pub fn sign(&self, word: Word) -> Word {
        self.bit(word, word.width() - 1)
    }

    /// `high` above `low`.
    pub fn concat(&self, high: Word, low: Word) -> Word {
        if let (Some(upper), Some(lower)) = (high.known(), low.known()) {
            return Word::new(high.width() + low.width(), upper << low.width() | lower);
        }
        self.rewritten(Op::Concat, &[high, low], || match (self.view(high), self.view(low)) {
            (None, Some((Op::Concat, [middle, rest, _]))) if middle.known().is_some() => {
                Some(self.concat(self.concat(high, middle), rest))
            }
            (Some((Op::Concat, [rest, middle, _])), None) if middle.known().is_some() => {
                Some(self.concat(rest, self.concat(middle, low)))
            }
            _ => {
                let ((whole, seam), (other, start)) = (self.source(high), self.source(low));
                let is_adjacent = whole == other && seam == start + low.width();
                is_adjacent.then(|| self.slice(whole, start, high.width() + low.width()))
            }
        })
    }

    /// The words side by side, the first one lowest. There must be at least one.
    pub fn join(&self, parts: impl IntoIterator<Item = Word>) -> Word {
        parts.into_iter().reduce(|low, high| self.concat(high, low)).expect("a word has a part")
    }

    /// `word` cut, or filled up with zeros, to `width` bits.
    pub fn zero_extend(&self, word: Word, width: u32) -> Word {
        if width <= word.width() {
            return self.slice(word, 0, width);
        }
        self.concat(Word::new(width - word.width(), 0), word)
    }

    /// `word` cut, or filled up with copies of its sign, to `width` bits.
    pub fn sign_extend(&self, word: Word, width: u32) -> Word {
        if width <= word.width() {
            return self.slice(word, 0, width);
        } else if let Some(value) = word.known() {
            return Word::new(width, signed(value, word.width()) as u64);
        }
        self.rewritten(Op::Sext(width - word.width()), &[word], || match self.view(word)? {
            _ if self.knowledge(word).is_nonnegative() => Some(self.zero_extend(word, width)),
            (Op::Sext(_), [inner, ..]) => Some(self.sign_extend(inner, width)),
            _ => None,
        })
    }

    pub fn extend(&self, word: Word, width: u32, is_signed: bool) -> Word {
        if is_signed { self.sign_extend(word, width) } else { self.zero_extend(word, width) }
    }

    /// The word that `word` is a slice of, and the bit at which it starts there.
    pub(super) fn source(&self, word: Word) -> (Word, u32) {
        match self.view(word) {
            Some((Op::Slice { low, .. }, [whole, ..])) if whole.is_machine_sized() => (whole, low),
            _ => (word, 0),
        }
    }

    fn rewrite_slice(&self, word: Word, low: u32, width: u32) -> Option<Word> {
        let (op, [a, b, _]) = self.view(word)?;
        let end = low + width;
        Some(match op {
            Op::Slice { low: start, .. } if a.is_machine_sized() => {
                self.slice(a, start + low, width)
            }
            Op::Concat if end <= b.width() => self.slice(b, low, width),
            Op::Concat if low >= b.width() => self.slice(a, low - b.width(), width),
            Op::Concat => {
                self.concat(self.slice(a, 0, end - b.width()), self.slice(b, low, b.width() - low))
            }
            Op::Sext(_) if end <= a.width() => self.slice(a, low, width),
            Op::Sext(_) => {
                let low = low.min(a.width() - 1);
                self.sign_extend(self.slice(a, low, a.width() - low), width)
            }
            _ if word.width() == 2 * HALF && end <= HALF => {
                self.slice(self.narrowed(word)?, low, width)
            }
            _ => return None,
        })
    }

    pub(super) fn low_half(&self, word: Word) -> Word {
        self.slice(word, 0, HALF)
    }

    /// The low half of `word` computed from the low halves of its operands, where those decide it.
    fn narrowed(&self, word: Word) -> Option<Word> {
        if let Some(&half) = self.arena.borrow().low_halves.get(&word) {
            return Some(half);
        }
        let (op, [a, b, c]) = self.view(word)?;
        let half = match op {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => {
                self.binary(op, self.low_half(a), self.low_half(b))
            }
            Op::Not => self.not(self.low_half(a)),
            Op::Ite => self.ite(a, self.low_half(b), self.low_half(c)),
            _ => return None,
        };
        self.arena.borrow_mut().low_halves.insert(word, half);
        Some(half)
    }

    fn are_extended_halves(&self, words: &[Word]) -> bool {
        let fits = |&word: &Word| self.knowledge(word).interval.fits_signed(HALF);
        words.iter().all(|word| word.width() == 2 * HALF && fits(word))
    }

    /// The extension of `half`, if all `operands` are extensions of their low halves.
    pub(super) fn extended_low_half(
        &self,
        operands: &[Word],
        half: impl FnOnce() -> Word,
    ) -> Option<Word> {
        self.are_extended_halves(operands).then(|| self.sign_extend(half(), 2 * HALF))
    }

    /// A comparison of the low halves, where it gives the same.
    pub(super) fn on_low_halves(&self, op: Op, a: Word, b: Word) -> Option<Word> {
        let is_short =
            |word: Word| word.width() > HALF && self.knowledge(word).significant_bits() <= HALF;
        (self.are_extended_halves(&[a, b]) || op != Op::Slt && is_short(a) && is_short(b))
            .then(|| self.binary(op, self.low_half(a), self.low_half(b)))
    }

    pub(super) fn rewrite_shift(&self, op: Op, word: Word, distance: Word) -> Option<Word> {
        let width = word.width();
        let distance = distance.known()?.min(width.into()) as u32;
        Some(match op {
            _ if distance == 0 => word,
            Op::Sra => {
                let distance = distance.min(width - 1);
                self.sign_extend(self.slice(word, distance, width - distance), width)
            }
            _ if distance == width => word.like(0),
            Op::Srl => self.zero_extend(self.slice(word, distance, width - distance), width),
            _ => self.concat(self.slice(word, 0, width - distance), Word::new(distance, 0)),
        })
    }
}
