//! What travels with a value unseen: the object that it points to, and its bits that were never set.
//!
//! As in SoftBound and CETS (Nagarakatte et al., PLDI 2009 and ISMM 2010), a pointer carries the
//! bounds of its object, and a key that has to match a lock in memory. They are nearly always
//! constants, so the checks fold. Most values have no shadow, and cost nothing.

use btor2::word::{Tuple, Word, Words};

use crate::environment::Owner;

const FIELDS: usize = 8;
/// The position of the mask of unset bits, which follows the fields of an [`Object`].
const UNSET: usize = FIELDS - 1;
/// A kind has its flags, and above them the [`Owner`] of the member.
const FLAG_BITS: u32 = 13;
const KIND_BITS: u32 = FLAG_BITS + Owner::BITS;
pub const FIELD_NAMES: [&str; FIELDS] =
    ["kind", "start", "size", "lock", "key", "member", "member_size", "unset"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shadow(Option<Tuple>);

/// What a pointer belongs to. All is zero for a number.
#[derive(Clone, Copy)]
pub struct Object {
    pub kind: Word,
    pub start: Word,
    pub size: Word,
    /// The object is live while the word at this offset in the table of locks equals the `key`.
    pub lock: Word,
    pub key: Word,
    /// The part that the pointer may touch: all, or an array in a struct.
    pub member: Word,
    pub member_size: Word,
}

/// A set of flags. The lowest is that of every real object.
#[derive(Clone, Copy)]
pub struct Kind(u64);

impl Kind {
    pub const REAL: Self = Self(1);
    pub const HEAP: Self = Self(2 | 1);
    /// `argv` or `envp`.
    pub const VECTOR: Self = Self(4 | 1);
    /// A string of the command line or the environment.
    pub const TEXT: Self = Self(8 | 1);
    /// Made from pointers to several objects.
    pub const MIXED: Self = Self(16);
    /// The frame that a return address in a `jmp_buf` belongs to.
    pub const FRAME: Self = Self(32);
    /// What follows the last argument of a variadic call.
    pub const ABSENT: Self = Self(64);
    /// What leads to a device. Its `size` is the index of its target among the handles.
    pub const HANDLE: Self = Self(128);
    /// A `const` variable on the stack.
    pub const CONSTANT: Self = Self(256);
    /// What a parameter of `--function` points to.
    pub const ARGUMENT: Self = Self(512);
    /// Its `member` is a guess: the pointer may be meant for more of the object.
    pub const UNSURE: Self = Self(1024);
    /// A number that is a variadic argument. Its `size` is its class.
    pub const PASSED: Self = Self(2048);
    /// What a handler has found in a register of the interrupted code.
    pub const INTERRUPTED: Self = Self(4096);
}

impl Object {
    pub fn none(xlen: u32) -> Self {
        let zero = Word::new(xlen, 0);
        Self::new(Kind(0), zero, zero)
    }

    /// One that lives for ever, as the lock at offset 0 stays zero.
    pub fn new(kind: Kind, start: Word, size: Word) -> Self {
        let (kind, zero) = (Word::new(KIND_BITS, kind.0), start.like(0));
        Self { kind, start, size, lock: zero, key: zero, member: start, member_size: size }
    }

    pub fn is(self, words: &Words, Kind(flags): Kind) -> Word {
        words.bit(self.kind, flags.ilog2())
    }

    pub fn also(self, words: &Words, Kind(flags): Kind) -> Self {
        Self { kind: words.or(self.kind, self.kind.like(flags)), ..self }
    }

    pub fn owner(self, words: &Words) -> Word {
        words.slice(self.kind, FLAG_BITS, Owner::BITS)
    }

    /// The low bits of `owner` count.
    pub fn with_owner(self, words: &Words, owner: Word) -> Self {
        let flags = words.slice(self.kind, 0, FLAG_BITS);
        Self { kind: words.concat(words.slice(owner, 0, Owner::BITS), flags), ..self }
    }

    pub fn exists(self, words: &Words) -> Word {
        words.not(words.is(self.kind, 0))
    }

    /// What `combine` makes of each field and its counterpart.
    pub fn zip(self, other: Self, mut combine: impl FnMut(Word, Word) -> Word) -> Self {
        let (a, b) = (self.fields(), other.fields());
        Self::from_fields(std::array::from_fn(|at| combine(a[at], b[at])))
    }

    pub fn ite(words: &Words, condition: Word, then: Self, otherwise: Self) -> Self {
        then.zip(otherwise, |a, b| words.ite(condition, a, b))
    }

    fn fields(self) -> [Word; FIELDS] {
        let Self { kind, start, size, lock, key, member, member_size } = self;
        [kind, start, size, lock, key, member, member_size, Word::new(64, 0)]
    }

    fn from_fields([kind, start, size, lock, key, member, member_size, _]: [Word; FIELDS]) -> Self {
        Self { kind, start, size, lock, key, member, member_size }
    }
}

impl Shadow {
    pub const NONE: Self = Self(None);

    pub fn of(words: &Words, object: Object) -> Self {
        Self::from_fields(words, object.fields())
    }

    pub fn from_fields(words: &Words, fields: [Word; FIELDS]) -> Self {
        Self(fields.iter().any(|field| !field.is_zero()).then(|| words.tuple(&fields)))
    }

    pub fn fields(self, words: &Words, xlen: u32) -> [Word; FIELDS] {
        self.0.map_or_else(|| Object::none(xlen).fields(), |tuple| words.parts(tuple))
    }

    /// `None` if the value is sure to be a plain number.
    pub fn object(self, words: &Words) -> Option<Object> {
        let fields: [Word; FIELDS] = words.parts(self.0?);
        fields[..UNSET].iter().any(|field| !field.is_zero()).then(|| Object::from_fields(fields))
    }

    /// A mask of 64 bits.
    pub fn unset(self, words: &Words) -> Word {
        self.0.map_or(Word::new(64, 0), |tuple| words.parts::<FIELDS>(tuple)[UNSET])
    }

    pub fn with_unset(self, words: &Words, xlen: u32, unset: Word) -> Self {
        let mut fields = self.fields(words, xlen);
        fields[UNSET] = words.zero_extend(unset, 64);
        Self::from_fields(words, fields)
    }

    pub fn map(self, words: &Words, change: impl FnMut(Word) -> Word) -> Self {
        self.0.map_or(self, |tuple| Self::from_fields(words, words.parts(tuple).map(change)))
    }

    /// What `combine` makes of each field, by its position, and of its counterpart in `other`.
    pub fn zip(
        self,
        words: &Words,
        other: Self,
        mut combine: impl FnMut(usize, Word, Word) -> Word,
    ) -> Self {
        let Some(some) = self.0.or(other.0) else { return self };
        let xlen = Object::from_fields(words.parts(some)).start.width();
        let (a, b) = (self.fields(words, xlen), other.fields(words, xlen));
        Self::from_fields(words, std::array::from_fn(|at| combine(at, a[at], b[at])))
    }

    pub fn ite(words: &Words, condition: Word, then: Self, otherwise: Self) -> Self {
        match then == otherwise {
            true => then,
            false => then.zip(words, otherwise, |_, a, b| words.ite(condition, a, b)),
        }
    }
}
