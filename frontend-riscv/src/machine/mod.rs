//! What a run does, written once. The interpreter and every layer supply only a [`Machine`]:
//! somewhere to keep registers and memory, and something to do when a run stops.

mod access;
mod call;
mod ending;
mod execute;
mod float;
mod imports;
mod origin;
mod process;

use std::fmt;

use crate::isa::Register;
use crate::process::Fault;
use crate::program::FrameExtent;
use crate::setting::{Setting, Side};
use crate::words::{Interval, Word, Words};
pub use call::{Call, Entry};
pub use execute::Flow;
pub use origin::{Origin, Value};
pub use process::{Draw, Source};

pub trait Machine {
    fn register(&self, register: Register) -> Value;

    fn set_register(&mut self, register: Register, value: Value);

    /// Constants give the file's bytes. A byte that was never written has [`Origin::CALLER`].
    fn read(&mut self, access: Access) -> Value;

    fn write(&mut self, access: Access, value: Value);

    /// Ends the run where `condition` holds, unless it has ended already.
    fn stop_if(&mut self, condition: Word, stop: Stop);

    /// An interval that holds `word` if the run has not ended.
    fn bounds(&self, word: Word) -> Interval;

    /// A chance to find tighter bounds for the address that an instruction is about to use.
    fn confine(&mut self, _address: Value, _size: u32) {}

    /// The same, given the `interval` that the address is likely to stay in.
    fn confine_to(&mut self, _address: Word, _interval: Interval) {}

    /// A superset of the values of `word`, if it is known to have no more than `limit`.
    fn values(&self, word: Word, _limit: usize) -> Option<Vec<u64>> {
        word.known().map(|value| vec![value])
    }

    /// The stack frame with so many calls inside it, if it is known.
    fn frame(&self, _depth: usize) -> Option<FrameExtent> {
        None
    }

    /// Whether every run has surely ended.
    fn has_stopped(&self) -> bool {
        false
    }

    /// Hears of some input that the program takes.
    fn note(&mut self, _draw: Draw) {}
}

/// Some bytes of the memory that all sides share.
#[derive(Clone, Copy)]
pub struct Access {
    pub address: Word,
    pub size: u32,
    /// Whether it goes through a pointer of the caller's, and so stays off the stack.
    pub is_foreign: Word,
}

/// Why a run ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// What the question looks for has happened.
    Goal,
    /// A built-in check has failed, which is a goal too.
    Failed(Fault),
    /// The run does not meet an assumption.
    Unassumed,
    /// The caller has passed a pointer that no caller may pass.
    Excluded,
    Unmodelled(Unmodelled),
    /// It returns or hits `ebreak`. For a comparison, this is what the caller can see of it.
    Ended(Vec<Word>),
}

/// Something whose effect rotor does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unmodelled {
    Instruction,
    ReservedRounding,
    RoundingChange,
    UndescribedResult,
    SystemCall,
    NoCode,
    IndirectJump,
    WriteToConstant,
    StackExhausted,
    MisalignedAtomic,
    AddressInComparison,
    UnclearPointer,
    UnclearVariable,
    UnsharedVariable,
    WeakSymbol,
    OutsideImport,
    ImportDistance,
    Elsewhere,
    HeapExhausted,
    LargeBlock,
    LongTransfer,
}

impl fmt::Display for Unmodelled {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Instruction => "an instruction that is not modelled",
            Self::ReservedRounding => "a reserved rounding mode in frm",
            Self::RoundingChange => "a return with another rounding mode",
            Self::UndescribedResult => {
                "a result that may be in fa0 or fa1, which only DWARF or --output-register can tell,"
            }
            Self::SystemCall => "a system call",
            Self::NoCode => "a jump out of the code",
            Self::IndirectJump => "a jump to an address that the caller chooses",
            Self::WriteToConstant => "a write to code or constants",
            Self::StackExhausted => "an exhausted stack",
            Self::MisalignedAtomic => "a misaligned atomic access",
            Self::AddressInComparison => "an address that has no counterpart in the other file",
            Self::UnclearPointer => "a pointer that may be the caller's or the program's own",
            Self::UnclearVariable => "an object that starts with other bytes in the other file",
            Self::UnsharedVariable => "a variable that is thread-local, or that the optimiser has split",
            Self::WeakSymbol => "the address of a weak symbol that may stay undefined",
            Self::OutsideImport => "an access far from the start of a symbol of another file",
            Self::ImportDistance => "a distance between symbols that only the linker knows",
            Self::Elsewhere => "memory that the file does not give",
            Self::HeapExhausted => "more allocations than the heap has slots for",
            Self::LargeBlock => "an allocation that is too large for a slot of the heap",
            Self::LongTransfer => "a system call that moves more than 8 KiB",
        })
    }
}

/// Runs one side of a question on a machine.
pub struct Cpu<'a> {
    pub words: &'a Words,
    pub machine: &'a mut dyn Machine,
    pub entry: Entry,
    setting: &'a Setting<'a>,
    side: &'a Side<'a>,
    /// The instruction that is at work.
    pc: u64,
    /// The condition under which the present work is done at all.
    active: Word,
    /// Whether the call is being set up. A run that stops then counts as not assumed, so giving
    /// up would drop it without a word.
    is_entering: bool,
}

/// What stays the same for a whole run of one side.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub words: &'a Words,
    pub setting: &'a Setting<'a>,
    pub side: &'a Side<'a>,
}

impl<'a> Context<'a> {
    pub fn cpu(self, machine: &'a mut dyn Machine, entry: &Entry) -> Cpu<'a> {
        let Self { words, setting, side } = self;
        Cpu {
            words,
            machine,
            entry: entry.clone(),
            setting,
            side,
            pc: side.entry,
            active: Word::TRUE,
            is_entering: false,
        }
    }
}

impl Cpu<'_> {
    pub fn word(&self, value: u64) -> Word {
        Word::new(self.setting.xlen, value)
    }

    /// Does `work`, which may stop the run only where `condition` holds.
    pub fn only_if<T>(&mut self, condition: Word, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.active;
        self.active = self.words.and(outer, condition);
        let result = work(self);
        self.active = outer;
        result
    }

    fn stop_if(&mut self, condition: Word, stop: Stop) {
        let condition = self.words.and(self.active, condition);
        if condition != Word::FALSE {
            self.machine.stop_if(condition, stop);
        }
    }

    fn give_up_if(&mut self, condition: Word, cause: Unmodelled) {
        if !self.is_entering {
            self.stop_if(condition, Stop::Unmodelled(cause));
        }
    }
}
