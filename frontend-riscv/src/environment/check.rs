//! The built-in checks.

use btor2::word::Word;

/// A way in which a program can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Check {
    /// `assert`, `caffeine_assert` or `reach_error`.
    Assertion,
    /// `abort`, or a plain `ebreak`.
    Abort,
    /// An access at or near address 0.
    NullPointer,
    /// An access outside its object.
    OutOfBounds,
    /// An access to a heap block that was freed.
    UseAfterFree,
    /// Freeing what is not the start of a live heap block.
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
}

impl Check {
    /// Every check.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// The name on the command line and in reports.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether the machine code says how a run goes on when this check is off.
    pub(crate) fn is_survivable(self) -> bool {
        matches!(self, Self::DivisionByZero | Self::DivisionOverflow | Self::UndefinedBehaviour)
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
        Self { check, cause, subject: None }
    }

    pub fn access(check: Check, is_write: bool, address: Word) -> Self {
        Self::new(check, if is_write { "a write to" } else { "a read of" }).with(address)
    }

    pub fn with(self, subject: Word) -> Self {
        Self { subject: Some(subject), ..self }
    }
}
