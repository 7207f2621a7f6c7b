//! Where a value comes from, which tells a pointer of the caller's from one of the program's.
//!
//! A question assumes that the caller's pointers stay off this call's stack and do not write to
//! constants. It assumes no such thing of an index into a local array, even one that the caller
//! chooses. So each value carries three flags, and the assumption is made only for an address
//! that comes from the caller and from nowhere else.

use crate::isa::{Alu, Width};
use crate::words::{Word, Words};

/// A set of flags.
#[derive(Clone, Copy)]
pub struct Origin(u64);

impl Origin {
    pub const NONE: Self = Self(0);
    /// A register at entry, or memory outside this call's stack.
    pub const CALLER: Self = Self(1);
    /// An address in the file.
    pub const IMAGE: Self = Self(2);
    /// `sp`. No computation but a comparison or a difference of two loses this flag.
    pub const STACK: Self = Self(4);
    /// Either kind of address that the program has made itself.
    pub const OWN: Self = Self(Self::IMAGE.0 | Self::STACK.0);

    pub fn word(self) -> Word {
        Word::new(3, self.0)
    }

    /// Those of these flags that `origin` has.
    pub fn among(self, words: &Words, origin: Word) -> Word {
        words.and(origin, self.word())
    }

    /// Whether `origin` has any of these flags.
    pub fn is_in(self, words: &Words, origin: Word) -> Word {
        words.not(words.is(self.among(words, origin), 0))
    }

    /// The distance between two addresses of one kind is no address.
    pub fn of_difference(words: &Words, a: Word, b: Word) -> Word {
        let cancelled = Self::IMAGE.among(words, b);
        words.xor(words.unless(a, cancelled), Self::STACK.among(words, b))
    }

    pub fn of_result(words: &Words, alu: Alu, width: Width, a: Word, b: Word) -> Word {
        use Alu::*;
        let either = words.or(a, b);
        match alu {
            Slt | Sltu => Self::NONE.word(),
            Sub if width == Width::Word => Self::STACK.among(words, words.xor(a, b)),
            Sub => Self::of_difference(words, a, b),
            _ if width == Width::Word => Self::STACK.among(words, either),
            Add | Max | Maxu | Min | Minu => either,
            Sh1add | Sh2add | Sh3add => words.or(Self::STACK.among(words, a), b),
            CzeroEqz | CzeroNez => a,
            // These align and select pointers. A mask may look like an address in the file.
            And | Andn | Or | Xor => words.unless(either, Self::IMAGE.word()),
            _ => Self::STACK.among(words, either),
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
        parts.iter().fold(Origin::NONE.word(), |all, part| words.or(all, part.origin))
    }
}
