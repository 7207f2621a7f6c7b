//! Where a value comes from, which tells a pointer of the caller's from one of the program's.
//!
//! A question assumes that the caller's pointers stay off this call's stack and do not write to
//! constants. It assumes no such thing of an index into a local array, even one that the caller
//! chooses. So each value carries flags, and the assumption is made only for an address that comes
//! from the caller and from nowhere else.
//!
//! The hazard: a flag that is lost too early drops real runs, and so proves what is false.

use crate::isa::{Alu, Width};
use crate::words::{Word, Words};

/// The width of an origin.
const FLAGS: u32 = 5;
/// How far a blurred flag lies above its exact one.
const BLUR_SHIFT: u32 = 2;

/// A set of flags.
#[derive(Clone, Copy)]
pub struct Origin(u64);

impl Origin {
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
    pub const BLURRED_IMAGE: Self = Self(Self::IMAGE.0 << BLUR_SHIFT);
    /// The same for `sp`: it may be an address, a length or anything else.
    const BLURRED_STACK: Self = Self(Self::STACK.0 << BLUR_SHIFT);
    pub const ANY_IMAGE: Self = Self(Self::IMAGE.0 | Self::BLURRED_IMAGE.0);
    const BLURRED: Self = Self(Self::BLURRED_IMAGE.0 | Self::BLURRED_STACK.0);

    pub fn word(self) -> Word {
        Word::new(FLAGS, self.0)
    }

    /// Those of these flags that `origin` has.
    pub fn among(self, words: &Words, origin: Word) -> Word {
        words.and(origin, self.word())
    }

    /// Whether `origin` has any of these flags.
    pub fn is_in(self, words: &Words, origin: Word) -> Word {
        words.not(words.is(self.among(words, origin), 0))
    }

    /// The blurred flag for each exact one that `origin` has.
    fn blurs(words: &Words, origin: Word) -> Word {
        let own = words.slice(origin, Self::OWN.0.trailing_zeros(), BLUR_SHIFT);
        words.concat(own, Word::new(FLAGS - BLUR_SHIFT, 0))
    }

    /// What is left of `origin` after a computation that need not give an address.
    pub fn scrambled(words: &Words, origin: Word) -> Word {
        let sticky = Self(Self::STACK.0 | Self::BLURRED.0);
        words.or(sticky.among(words, origin), Self::blurs(words, origin))
    }

    pub fn of_sum(words: &Words, a: Word, b: Word) -> Word {
        words.or(words.or(a, b), Self::blurs(words, words.and(a, b)))
    }

    /// The distance between two exact addresses of one kind is no address.
    pub fn of_difference(words: &Words, a: Word, b: Word) -> Word {
        let blurred = words.slice(words.or(a, b), BLUR_SHIFT, FLAGS - BLUR_SHIFT);
        let exact = words.unless(words.and(a, b), words.zero_extend(blurred, FLAGS));
        let cancelled = Self::OWN.among(words, exact);
        let rest = Self::scrambled(words, words.unless(b, cancelled));
        let lost = words.or(cancelled, Self::IMAGE.among(words, b));
        words.or(words.unless(a, lost), rest)
    }

    pub fn of_result(words: &Words, alu: Alu, width: Width, a: Word, b: Word) -> Word {
        use Alu::*;
        let either = words.or(a, b);
        let scrambled = |origin| Self::scrambled(words, origin);
        match alu {
            Slt | Sltu => Self::NONE.word(),
            Sub if width == Width::Word => scrambled(Self::of_difference(words, a, b)),
            Sub => Self::of_difference(words, a, b),
            _ if width == Width::Word => scrambled(either),
            Add if width == Width::Full => Self::of_sum(words, a, b),
            Add => words.or(either, scrambled(a)),
            Max | Maxu | Min | Minu => words.or(either, Self::blurs(words, words.xor(a, b))),
            Sh1add | Sh2add | Sh3add => words.or(scrambled(a), b),
            CzeroEqz | CzeroNez => words.or(a, scrambled(a)),
            // These align and select pointers. A mask may look like an address in the file.
            And | Andn | Or | Xor => words.or(Self::CALLER.among(words, either), scrambled(either)),
            _ => scrambled(either),
        }
    }
}

/// A word with its origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub word: Word,
    pub origin: Word,
}

impl Value {
    pub fn new(word: Word, origin: Origin) -> Self {
        Self { word, origin: origin.word() }
    }

    pub fn plain(word: Word) -> Self {
        Self::new(word, Origin::NONE)
    }

    /// Another word of the same origin.
    pub fn map(self, change: impl FnOnce(Word) -> Word) -> Self {
        Self { word: change(self.word), ..self }
    }

    /// Whether this, as an address, is a pointer of the caller's.
    pub fn is_foreign(self, words: &Words) -> Word {
        words.equal(self.origin, Origin::CALLER.word())
    }

    /// Whether this may be a pointer of the caller's with an offset that looks like an address, or
    /// else an address in the file with an index of the caller's.
    pub fn is_doubtful(self, words: &Words) -> Word {
        words.is(self.origin, Origin::CALLER.0 | Origin::BLURRED_IMAGE.0)
    }

    /// Marks a value that may hold only some bits of an address.
    pub fn blurred(self, words: &Words) -> Self {
        Self { origin: words.or(self.origin, Origin::blurs(words, self.origin)), ..self }
    }

    pub fn ite(words: &Words, condition: Word, then: Self, otherwise: Self) -> Self {
        Self {
            word: words.ite(condition, then.word, otherwise.word),
            origin: words.ite(condition, then.origin, otherwise.origin),
        }
    }

    /// The values side by side, the first one lowest.
    pub fn join(words: &Words, parts: &[Self]) -> Self {
        Self {
            word: words.join(parts.iter().map(|part| part.word)),
            origin: Self::origin_of(words, parts),
        }
    }

    pub fn origin_of(words: &Words, parts: &[Self]) -> Word {
        let origins = || parts.iter().map(|part| part.origin);
        let some = origins().fold(Origin::NONE.word(), |some, origin| words.or(some, origin));
        let all = origins().fold(some, |all, origin| words.and(all, origin));
        words.or(some, Origin::blurs(words, words.xor(some, all)))
    }
}
