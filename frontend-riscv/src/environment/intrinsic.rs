//! What the library can do beyond RISC-V. Each is one instruction.

use binary::isa::Instruction;
use binary::softfloat::Format;

use super::Check;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// Fails a check, for this cause.
    Fail(Check, &'static str),
    /// Drops the run.
    Discard,
    /// Checks the status in `a0`.
    CheckStatus,
    /// Ends the run.
    Finish,
    /// Checks an access of so many bytes at `a0`, and does not make it.
    Probe { size: u32, is_write: bool },
    /// `t0` becomes the address of `a1` bytes of input, for the object at `a0` with the name `a2`.
    Draw,
    /// `a0` becomes an integer of so many bits from the input.
    Nondet { bits: u32, is_signed: bool },
    /// The result becomes a floating-point number from the input.
    NondetFloat(Format),
    /// `a0` becomes an `int` that is not negative and that no input decides.
    Havoc,
    /// `a0` becomes a new block of `a0` bytes.
    Allocate(Allocation),
    /// `t1` becomes the size of the live block at `a0`.
    Measure,
    /// Frees the block at `a0`.
    Release,
    /// `t0` becomes a token for the present stack frame.
    Mark,
    /// `t1` becomes the `sp` of the frame with the token `t0`, which has to be live.
    Recall,
    /// Takes the sanitizer's marks off the 16 bytes at `sp`.
    Unpoison,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allocation {
    Plain,
    Zeroed,
    /// One that never gives a null pointer.
    Sure,
}

impl Intrinsic {
    /// The instruction for it, numbered by its place among the `known` ones.
    pub(super) fn register(self, known: &mut Vec<Self>) -> Instruction {
        known.push(self);
        Instruction::Custom(known.len() - 1)
    }
}
