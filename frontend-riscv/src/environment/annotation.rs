//! What instrumented code tells the machine, each in one [`binary::isa::Instruction::Annotation`].
//!
//! The operands are called `a` and `b` here. Unless it says otherwise, the result is `a`.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{Check, Fault};

/// No instruction needs more alignment than this.
pub const WIDEST_ACCESS: u64 = 8;
/// The stack of a function has no room for a variable with a larger size.
pub const ALIGNMENT_SHIFT: u32 = 24;
/// The bit above the alignment.
pub const CONSTANT_BIT: u32 = ALIGNMENT_SHIFT + 5;
/// The highest byte of the word that says what type a function has.
const SIGNATURE_MARK: u32 = 0x5a;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Annotation {
    /// The lifetime of the `b` bytes at `a` starts. The result points to them. In a function, the
    /// logarithm of their alignment lies [`ALIGNMENT_SHIFT`] bits up in `b`, and
    /// [`CONSTANT_BIT`] says whether they are `const`.
    Declare,
    /// The same, where they are not set. The result may be another address.
    DeclareUnset,
    /// The variable that `a` has pointed to lives again, unless it still does. In a function,
    /// this comes before each use of its name.
    Renew,
    /// The lifetime of the variable at `a` ends.
    End,
    /// A scope for arrays of variable length starts, or ends. `a` is a word that stands for it.
    OpenScope,
    CloseScope,
    /// The result points to `b` new bytes in the scope `a`.
    ExtendScope,
    /// `a` decays from an array of `b` bytes in a struct.
    Member,
    /// The array that `a` has decayed from has the [`Owner`] `b`.
    Owner,
    /// `a` is used as a struct of `b` bytes, which may hold the array that it has decayed from.
    Enclose,
    /// The same for a struct that starts with an array. `b` is what [`Owner::with_size`] gives.
    EncloseFirst,
    /// The same for a union of `b` bytes.
    EncloseUnion,
    /// `a` is the result of a step down, which may lead to a container or a header. It leads to
    /// no container if `b` is not zero.
    Retreat,
    /// `a` points to a `const` variable.
    Protect,
    /// The source has made `a` by adding a number to the pointer `b`.
    Step,
    /// The source asks which of the pointers `a` and `b` is less.
    Order,
    /// The source calls `a` by the type whose [`signature_word`] is `b`.
    Call,
    /// The source subtracts the pointer `b` from `a`.
    Difference,
    /// The source's access through `a` is `volatile`.
    Volatile,
    /// A function returns, and has given no value if `a` is not zero.
    Return,
    /// A call has returned. Its value is used if `a` is not zero.
    Returned,
    /// The [`Violation`] `b` happens if `a` is zero.
    Require,
    /// The result stands for an argument that a call does not have.
    Junk,
    /// A read through `a` has given a value that its type does not have.
    OutOfRange,
    /// `a` is passed as a variadic argument of the [`Class`] `b`, or `va_arg` takes it for one.
    Pass,
    Take,
    /// The source is about to make the access at `a` whose code is `b`.
    Typed,
    /// The source is about to use a weak symbol that the file does not define.
    Weak,
    /// The source is about to do what each compiler may do in its own way.
    Unspecified,
}

/// The types of variadic arguments that may stand for each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// A pointer, or an integer of its size.
    Word,
    OtherInteger,
    Double,
    /// None is passed, as a call makes it an `int` or a `double`.
    Unpromoted,
}

/// What annotated code can do wrong beside an access.
#[derive(Clone, Copy, strum::FromRepr)]
#[repr(u8)]
pub enum Violation {
    Domain,
    Difference,
    Order,
    BeforeObject,
    FunctionType,
    Format,
    Downcast,
    Constant,
    NullMember,
}

impl Violation {
    /// Those that most often only prepare an overrun.
    pub const STRAY_POINTERS: [Self; 3] = [Self::Difference, Self::Order, Self::BeforeObject];

    pub fn fault(self) -> Fault {
        let cause = match self {
            Self::Domain => "an operation is outside its domain",
            Self::Difference => "pointers are subtracted that are not in one object",
            Self::Order => "pointers are ordered that are not in one object",
            Self::BeforeObject => "a pointer is moved before the start of its object",
            Self::FunctionType => "a function is called by another type than it has",
            Self::Format => "an argument has another type than its format says",
            Self::Downcast => "an object is cast to a class that it does not have",
            Self::Constant => {
                return Fault::new(Check::WriteToConstant, "a const variable is written");
            }
            Self::NullMember => {
                return Fault::new(Check::NullPointer, "a member of a null pointer is selected");
            }
        };
        Fault::new(Check::UndefinedBehaviour, cause)
    }
}

/// What an array is a part of, so that `container_of` can be told from an overlay. Zero if that is
/// not known.
#[derive(Clone, Copy)]
pub struct Owner(pub u16);

impl Owner {
    pub const BITS: u32 = u16::BITS;
    pub const SIZE_BITS: u32 = 15;

    /// A string whose header lies before it.
    pub const FLEXIBLE_BYTES: Self = Self(1);
    pub const ROW: Self = Self(2);
    /// Set for a member that is not the first, with the low bits of its offset below.
    const LATER: u16 = 1 << Self::SIZE_BITS;

    /// That of the first member of a struct with this `structure`.
    pub fn of(structure: &str) -> Self {
        Self((FxBuildHasher.hash_one(structure) as u16 % Self::LATER).max(Self::ROW.0 + 1))
    }

    /// That of a later member.
    pub fn at(offset: u64) -> Self {
        Self(Self::LATER | offset as u16)
    }

    /// One word, with the low bits of the `size` of the array above the owner.
    pub fn with_size(self, size: u64) -> u64 {
        (size % (1 << Self::SIZE_BITS)) << Self::BITS | u64::from(self.0)
    }
}

/// The word before a function whose type has this `hash`.
pub fn signature_word(hash: u64) -> u32 {
    SIGNATURE_MARK << 24 | hash as u32 >> 8
}

pub fn is_signature_word(word: u32) -> bool {
    word >> 24 == SIGNATURE_MARK
}
