//! The built-in checks.

use btor2::word::Word;

/// A way in which a program can fail.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Check {
    /// `assert`, `caffeine_assert`, `reach_error`, or a panic of Rust.
    Assertion,
    /// `abort`, or a plain `ebreak`.
    Abort,
    /// An access at or near address 0.
    NullPointer,
    /// An access outside its object.
    OutOfBounds,
    /// An access to a heap block that was freed.
    UseAfterFree,
    /// Freeing what is not the start of a live heap block, or by the wrong function.
    InvalidFree,
    /// A write to code or constants.
    WriteToConstant,
    /// An integer division or remainder by zero.
    DivisionByZero,
    /// The most negative integer, divided by -1.
    DivisionOverflow,
    /// A jump out of the code, or a `longjmp` into a function that has returned.
    InvalidJump,
    /// One of the encodings that are illegal for good.
    IllegalInstruction,
    /// A stack that outgrows its room.
    StackOverflow,
    /// Whatever else a sanitizer reports.
    UndefinedBehaviour,
    /// An exit status other than 0.
    ExitCode,
    /// A heap block that no pointer leads to at the end. It is off by default.
    MemoryLeak,
    /// A branch, an address or an output that depends on a value that was never set. It is off by
    /// default.
    UninitialisedUse,
}

/// What becomes of a run that would fail a check which is off.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unchecked {
    /// The machine code says how.
    GoesOn,
    /// The real program ends there too.
    Ends,
    /// Nothing says what it does next, so there is no proof.
    IsOpen,
}

impl Check {
    /// Every check.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Whether it is in force unless others are asked for.
    pub fn is_default(self) -> bool {
        !matches!(self, Self::MemoryLeak | Self::UninitialisedUse)
    }

    /// The name on the command line and in reports.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub(crate) fn without(self) -> Unchecked {
        match self {
            Self::DivisionByZero | Self::DivisionOverflow | Self::UndefinedBehaviour => {
                Unchecked::GoesOn
            }
            Self::ExitCode | Self::MemoryLeak | Self::UninitialisedUse => Unchecked::GoesOn,
            Self::Assertion | Self::Abort => Unchecked::Ends,
            _ => Unchecked::IsOpen,
        }
    }
}

/// A failed check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub check: Check,
    /// What has happened, in words.
    pub cause: &'static str,
    /// The address or the status that it has happened with.
    pub subject: Option<Word>,
    /// The start and the size of the object that the address was meant for, and of its member.
    pub object: Option<[Word; 2]>,
    pub member: Option<[Word; 2]>,
    pub has_ended: bool,
}

/// What tells one failure from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FaultSite {
    pub check: Check,
    pub pc: u64,
    /// In the library, where the call returns to.
    pub caller: Option<u64>,
}

impl Fault {
    pub fn new(check: Check, cause: &'static str) -> Self {
        Self { check, cause, subject: None, object: None, member: None, has_ended: false }
    }

    pub fn access(check: Check, is_write: bool, address: Word) -> Self {
        Self::new(check, if is_write { "a write to" } else { "a read of" }).with(address)
    }

    pub fn with(self, subject: Word) -> Self {
        Self { subject: Some(subject), ..self }
    }

    pub fn of(self, start: Word, size: Word) -> Self {
        Self { object: Some([start, size]), ..self }
    }

    pub fn in_member(self, start: Word, size: Word) -> Self {
        Self { member: Some([start, size]), ..self }
    }

    pub fn ended(self) -> Self {
        Self { has_ended: true, ..self }
    }
}
