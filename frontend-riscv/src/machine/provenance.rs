//! Where a value comes from, which tells a pointer of the caller's from one of the program's.
//!
//! A question assumes that the caller's pointers stay off this call's stack and do not write to
//! constants. It assumes no such thing of an index into a local array, even one that the caller
//! chooses. So each value carries flags, and the assumption is made only for an address that comes
//! from the caller and from nowhere else.
//!
//! The hazard: a flag that is lost too early drops real runs, and so proves what is false.

use binary::isa::{Alu, Width};
use btor2::word::{Word, Words};

use super::{Object, Shadow};

/// The width of a provenance.
const FLAGS: u32 = 6;
/// How far an inexact flag lies above its exact one.
const INEXACT_SHIFT: u32 = 2;

/// A set of flags.
#[derive(Clone, Copy)]
pub struct Provenance(u64);

impl Provenance {
    pub const NONE: Self = Self(0);
    /// A register at entry, or memory outside this call's stack.
    pub const CALLER: Self = Self(1);
    /// An address in the file.
    pub const IMAGE: Self = Self(2);
    /// `sp`. Only a comparison, or the difference of two exact addresses, loses this flag.
    pub const STACK: Self = Self(4);
    /// Either kind of address that the program has made itself.
    pub const OWN: Self = Self(Self::IMAGE.0 | Self::STACK.0);

    /// Made from what may be an address in the file, and not just by adding an offset.
    pub const INEXACT_IMAGE: Self = Self(Self::IMAGE.0 << INEXACT_SHIFT);
    /// The same for `sp`: it may be an address, a length or anything else.
    pub const INEXACT_STACK: Self = Self(Self::STACK.0 << INEXACT_SHIFT);
    pub const ANY_IMAGE: Self = Self(Self::IMAGE.0 | Self::INEXACT_IMAGE.0);
    const INEXACT: Self = Self(Self::INEXACT_IMAGE.0 | Self::INEXACT_STACK.0);

    /// It may lead to a device: it is made from a constant outside the file, or is `volatile`.
    pub const DEVICE: Self = Self(32);

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn word(self) -> Word {
        Word::new(FLAGS, self.0)
    }

    /// Those of these flags that `provenance` has.
    pub fn among(self, words: &Words, provenance: Word) -> Word {
        words.and(provenance, self.word())
    }

    /// Whether `provenance` has any of these flags.
    pub fn is_in(self, words: &Words, provenance: Word) -> Word {
        words.not(words.is(self.among(words, provenance), 0))
    }

    /// The inexact flag for each exact one that `provenance` has.
    fn inexact_flags(words: &Words, provenance: Word) -> Word {
        let own = words.slice(provenance, Self::OWN.0.trailing_zeros(), INEXACT_SHIFT);
        let low = Self::INEXACT.0.trailing_zeros();
        words.zero_extend(words.concat(own, Word::new(low, 0)), FLAGS)
    }

    /// What is left of `provenance` after a computation that need not give an address.
    pub fn inexact_only(words: &Words, provenance: Word) -> Word {
        let sticky = Self(Self::STACK.0 | Self::INEXACT.0);
        words.or(sticky.among(words, provenance), Self::inexact_flags(words, provenance))
    }

    pub fn of_sum(words: &Words, a: Word, b: Word) -> Word {
        words.or(words.or(a, b), Self::inexact_flags(words, words.and(a, b)))
    }

    /// The distance between two exact addresses of one kind is no address.
    pub fn of_difference(words: &Words, a: Word, b: Word) -> Word {
        let inexact = words.slice(words.or(a, b), INEXACT_SHIFT, FLAGS - INEXACT_SHIFT - 1);
        let exact = words.unless(words.and(a, b), words.zero_extend(inexact, FLAGS));
        let cancelled = Self::OWN.among(words, exact);
        let rest = Self::inexact_only(words, words.unless(b, cancelled));
        let lost = words.or(cancelled, Self::IMAGE.among(words, b));
        words.or(words.unless(a, lost), rest)
    }

    pub fn of_result(words: &Words, alu: Alu, width: Width, a: Word, b: Word) -> Word {
        use Alu::*;
        let either = words.or(a, b);
        let inexact_only = |provenance| Self::inexact_only(words, provenance);
        let result = match alu {
            Slt | Sltu => Self::NONE.word(),
            Sub if width == Width::Word => inexact_only(Self::of_difference(words, a, b)),
            Sub => Self::of_difference(words, a, b),
            _ if width == Width::Word => inexact_only(either),
            Add if width == Width::Full => Self::of_sum(words, a, b),
            Add => words.or(either, inexact_only(a)),
            Max | Maxu | Min | Minu => {
                words.or(either, Self::inexact_flags(words, words.xor(a, b)))
            }
            Sh1add | Sh2add | Sh3add => words.or(inexact_only(a), b),
            CzeroEqz | CzeroNez => words.or(a, inexact_only(a)),
            // These align and select pointers. A mask may look like an address in the file.
            And | Andn | Or | Xor => {
                words.or(Self::CALLER.among(words, either), inexact_only(either))
            }
            _ => inexact_only(either),
        };
        // These are steps in making a wide constant, unless the caller has a hand in it.
        let is_step = matches!((alu, width), (Add, Width::Word) | (Or | Sll | Srl, _));
        match Self::DEVICE.among(words, either) {
            device if is_step && !device.is_zero() => {
                let is_callers = Self::CALLER.is_in(words, either);
                words.or(result, words.ite(is_callers, device.like(0), device))
            }
            _ => result,
        }
    }
}

/// A word with what is known of its origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub word: Word,
    pub provenance: Word,
    pub shadow: Shadow,
}

impl Value {
    pub fn new(word: Word, provenance: Provenance) -> Self {
        Self::flagged(word, provenance.word())
    }

    pub fn flagged(word: Word, provenance: Word) -> Self {
        Self { word, provenance, shadow: Shadow::NONE }
    }

    /// The same word, as a pointer to `object`.
    pub fn pointing_to(self, words: &Words, object: Object) -> Self {
        Self { shadow: Shadow::of(words, object), ..self }
    }

    pub fn plain(word: Word) -> Self {
        Self::new(word, Provenance::NONE)
    }

    /// Another word of the same provenance.
    pub fn map(self, change: impl FnOnce(Word) -> Word) -> Self {
        Self { word: change(self.word), ..self }
    }

    /// Whether this, as an address, is a pointer of the caller's.
    pub fn is_foreign(self, words: &Words) -> Word {
        let others = words.unless(self.provenance, Provenance::DEVICE.word());
        words.equal(others, Provenance::CALLER.word())
    }

    /// Whether this may be a pointer of the caller's with an offset that looks like an address, or
    /// else an address in the file with an index of the caller's.
    pub fn is_ambiguous(self, words: &Words) -> Word {
        let others = words.unless(self.provenance, Provenance::DEVICE.word());
        words.is(others, Provenance::CALLER.0 | Provenance::INEXACT_IMAGE.0)
    }

    /// Marks a value that may hold only some bits of an address.
    pub fn inexact(self, words: &Words) -> Self {
        Self {
            provenance: words
                .or(self.provenance, Provenance::inexact_flags(words, self.provenance)),
            ..self
        }
    }

    pub fn ite(words: &Words, condition: Word, then: Self, otherwise: Self) -> Self {
        Self {
            word: words.ite(condition, then.word, otherwise.word),
            provenance: words.ite(condition, then.provenance, otherwise.provenance),
            shadow: Shadow::ite(words, condition, then.shadow, otherwise.shadow),
        }
    }

    /// The values side by side. The first one is lowest, and gives the shadow.
    pub fn join(words: &Words, parts: &[Self]) -> Self {
        Self {
            word: words.join(parts.iter().map(|part| part.word)),
            provenance: Self::provenance_of(words, parts),
            shadow: parts[0].shadow,
        }
    }

    pub fn provenance_of(words: &Words, parts: &[Self]) -> Word {
        let provenances = || parts.iter().map(|part| part.provenance);
        let some = provenances()
            .fold(Provenance::NONE.word(), |some, provenance| words.or(some, provenance));
        let all = provenances().fold(some, |all, provenance| words.and(all, provenance));
        words.or(some, Provenance::inexact_flags(words, words.xor(some, all)))
    }
}
