//! What the library can do beyond RISC-V. Each is one instruction.

use binary::isa::Instruction;
use binary::softfloat::Format;

use super::Check;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// Fails a check, for this cause.
    Fail(Check, &'static str),
    /// The same where a run can go on if the check is off.
    Report(Check, &'static str),
    /// Drops a run that does not meet an assumption.
    Discard,
    /// Checks the status in `a0`.
    CheckStatus,
    /// Ends the run.
    Finish,
    /// Checks a read of the byte at `a0`.
    Probe,
    /// Checks that `t0`, which is printed, was set.
    Print,
    /// `t0` becomes the address of `a1` bytes of input, for the object at `a0` with the name `a2`.
    Draw,
    /// `a0` becomes an integer of so many bits from the input.
    Nondet {
        bits: u32,
        is_signed: bool,
    },
    /// The result becomes a floating-point number from the input.
    NondetFloat(Format),
    /// `a0` becomes any `int` that is not negative. A report shows it if the function is named.
    Choose(&'static str),
    /// `rand` and `srand`.
    Random,
    Seed,
    /// `a0` becomes the variable of the environment with the name at `a0`, whose hash is `t1`.
    Variable,
    /// `a0` becomes a new block of `a0` bytes, aligned to `t3`. It may lie where that in `t2` does.
    Allocate(Allocation),
    /// `t1` becomes the size of the live block at `a0`.
    Measure,
    /// Checks that `new` has given the block at `a0` the size in `a1`.
    ExpectSize,
    /// `t0` becomes whether output to the stream at `t0` fails.
    Falter,
    /// `a0` becomes whether `a0` and `a1` point into one object.
    SameObject,
    /// `t0` becomes the start of the object of `a0`, `t1` its size, and `t2` the flags of `harness.c`.
    Describe,
    /// Frees the block at `a0`.
    Release(Family),
    /// `t0` becomes `ra`, with the present frame as its object.
    Mark,
    /// `t1` becomes the `sp` of the frame of `t0`, which has to be live.
    Recall,
    /// Ends the variables that start in the 16 bytes at `sp`.
    Unwind,
    /// If `a0` is the error of a system call, it goes to `errno` and `a0` becomes -1.
    Errno,
    /// `a0` becomes the address of `errno`.
    ErrnoAddress,
    /// `a3` becomes the length of the integer that `printf` is at.
    Digits,
    /// `a3` becomes a length that rotor does not compute.
    Invent,
    /// Gives up on a format, or on a change of the environment.
    UnmodelledFormat,
    UnmodelledEnvironment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    pub family: Family,
    pub is_zeroed: bool,
}

/// The functions that go together. Only those of `malloc` can give a null pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Malloc = 1,
    New,
    NewArray,
    /// What an argument points to, which any function may free.
    Caller,
}

impl Intrinsic {
    /// The instruction for it, numbered by its place among the `known` ones.
    pub(super) fn register(self, known: &mut Vec<Self>) -> Instruction {
        known.push(self);
        Instruction::Custom(known.len() - 1)
    }
}
