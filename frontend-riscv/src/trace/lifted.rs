//! A counterexample in source terms, as plain data.

use std::ops::Range;

use binary::Place;

use crate::Difference;
use crate::environment::{Check, FaultSite};
use crate::execute::interpreter::Witness;
use crate::machine::Need;

/// A call that answers a question, and what comes of it.
#[derive(Clone, Debug)]
pub struct LiftedTrace {
    /// The number of instructions before the one at which the goal is reached.
    pub step: usize,
    /// What the caller passes, and the memory that the run reads before it writes it.
    pub inputs: Vec<Input>,
    /// One run, or one for each of two functions that differ.
    pub runs: Vec<Run>,
    /// How two functions differ.
    pub difference: Option<String>,
    /// In what they differ.
    pub difference_kind: Option<Difference>,
    /// What a debugger needs to make the first run happen.
    pub setup: Setup,
    /// The check that a whole program fails.
    pub failure: Option<Failure>,
    /// The input of a whole program.
    pub stream: InputStream,
    /// Present if the run only stops for something that the question has left out.
    pub(crate) need: Option<Need>,
    /// For [`Need::Code`], the bytes that it is about to run.
    pub(crate) code: Vec<(u64, u8)>,
    /// A load that the run takes for `volatile`, although the file does not say so.
    pub(crate) doubted_access: Option<Place>,
    pub(crate) witness: Witness,
}

/// A failed check.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// Which one.
    pub check: Check,
    /// What happens, in words.
    pub cause: String,
    /// The innermost place in the program's own code.
    pub place: Place,
    /// The place in each function that is at work, the innermost first.
    pub backtrace: Vec<Place>,
    /// Whether the input alone is not enough, as the run depends on memory that it has not set.
    pub needs_uninitialised_memory: bool,
    /// Whether the environment does something that a tame one would not.
    pub(crate) needs_environment: bool,
    pub(crate) site: FaultSite,
}

/// All the input of a run, in the order in which the program takes it.
#[derive(Clone, Debug, Default)]
pub struct InputStream {
    /// The bytes, and last those of standard input that are not read.
    pub bytes: Vec<u8>,
    /// The name of each.
    pub names: Vec<String>,
    /// How many are read.
    pub used: usize,
    /// How many belong to standard input.
    pub stdin_length: u64,
}

/// One part of the call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Input {
    /// A parameter, a global, a register, or memory such as `message[3]` or `node->next`.
    pub name: String,
    /// The type as the source names it.
    pub type_name: String,
    /// The value. An integer is in decimal, as its type reads it.
    pub value: String,
}

/// What one function does.
#[derive(Clone, Debug)]
pub struct Run {
    /// The name of the function.
    pub function: String,
    /// The file of the program that it is in.
    pub file: String,
    /// The steps at which the run comes to another line. The last one is where it stops.
    pub events: Vec<Event>,
    /// The call stack at the end, the innermost frame first.
    pub stack: Vec<StackFrame>,
    /// What it returns, if it does and has a result.
    pub result: Option<String>,
}

/// A step at which the run comes to another line.
#[derive(Clone, Debug)]
pub struct Event {
    /// The number of instructions before it.
    pub step: usize,
    /// Where the run is, in the innermost inlined function.
    pub place: Place,
    /// How many calls, inlined or not, are open beside the first.
    pub depth: usize,
    /// The instruction, where no line is known.
    pub instruction: Option<String>,
    /// The variables that have other values than when they were last shown, by name.
    pub changes: Vec<(String, String)>,
    /// What the environment does from here up to the next event, such as `reads UART.DR = 65`.
    pub notes: Vec<String>,
    /// How many events before this one are left out.
    pub skipped: usize,
}

/// A function at work.
#[derive(Clone, Debug)]
pub struct StackFrame {
    /// Where it is.
    pub place: Place,
    /// Whether it was inlined into the next frame.
    pub is_inlined: bool,
    /// The variables that have a value, by name.
    pub variables: Vec<(String, String)>,
}

/// The machine at entry, and where it stops.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The width of a register.
    pub xlen: u32,
    /// The first instruction.
    pub entry: u64,
    /// For a program that may be loaded anywhere, a symbol and its address in the file.
    pub anchor: Option<(String, u64)>,
    /// The addresses of the program.
    pub image: Vec<Range<u64>>,
    /// The addresses that the question has made up for the stack and for the caller's data.
    pub scratch: Range<u64>,
    /// The registers by name.
    pub registers: Vec<(String, u64)>,
    /// The bits of the floating-point registers that hold an argument, or that the run reads.
    pub floats: Vec<(String, u64)>,
    /// Runs of bytes that are read before they are written, each with its first address.
    pub memory: Vec<(u64, Vec<u8>)>,
    /// The instruction at which the run stops.
    pub stop: u64,
    /// How often the run comes there after step 0, the last time included.
    pub visits: usize,
}
