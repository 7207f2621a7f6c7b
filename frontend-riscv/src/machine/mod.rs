//! The state that the semantics work on. The interpreter and every layer supply only a [`Machine`]:
//! somewhere to keep registers and memory, and something to do when a run stops.

mod address;
mod choices;
mod events;
mod exposure;
mod process;
mod provenance;
mod shadow;

use std::rc::Rc;
use std::sync::Arc;

use binary::FrameExtent;
use binary::isa::Register;
use binary::softfloat::Format;
use btor2::word::{Interval, Word, Words, signed};

use crate::effective_types::TypedAccess;
use crate::environment::{Check, Fault};
use crate::query::{Query, Side};
pub use choices::{Choice, Stream};
pub use events::{Event, EventKind, Part, first_unlike};
pub use exposure::{
    Channel, Exposure, Leak, Local, MAX_PLACEMENTS, Placement, SOURCE_DEPTH, Variable,
};
pub use provenance::{Provenance, Value};
pub use shadow::{FIELD_NAMES, Kind, Object, Shadow};

pub trait Machine {
    fn register(&self, register: Register) -> Value;

    fn set_register(&mut self, register: Register, value: Value);

    /// Constants give the file's bytes. A byte that was never written has [`Provenance::CALLER`].
    fn read(&mut self, access: Access) -> Value;

    fn write(&mut self, access: Access, value: Value);

    /// The same for a value that the program has not set, and that a trace does not show.
    fn write_unset(&mut self, access: Access, value: Value) {
        self.write(access, value);
    }

    /// What memory held at entry, whatever was written since.
    fn first_contents(&mut self, address: Word, size: u32) -> Word;

    /// Each address at which a pointer may lie, with its shadow. `None` if they cannot be listed.
    fn pointers(&self) -> Option<Vec<(u64, Shadow)>> {
        None
    }

    /// Ends the run where `condition` holds, unless it has ended already.
    fn stop_if(&mut self, condition: Word, stop: Stop);

    /// Rules out a proof if `condition` can hold, but lets the run go on. A replay ignores it.
    fn doubt_if(&mut self, _condition: Word, _cause: Unmodelled) {}

    /// The source leaves what comes next to the compiler.
    fn note_unspecified(&mut self) {}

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

    /// Whether every run has surely ended.
    fn has_stopped(&self) -> bool {
        false
    }

    /// Hears of some input that the program takes.
    fn note(&mut self, _draw: Draw) {}

    /// Hears that the environment has chosen `value`.
    fn note_choice(&mut self, _choice: Choice, _value: Word) {}

    /// Hears of an access or a call that a comparison looks at.
    fn note_event(&mut self, _event: Event) {}

    /// Hears that the source makes its next access, to `address`, `volatile`.
    fn note_mark(&mut self, _address: Word) {}

    /// Hears by which type the source accesses `address`.
    fn note_type(&mut self, _address: Word, _access: TypedAccess) {}

    /// Hears that the `size` bytes at two `addresses` are the same or apart.
    fn note_copy(&mut self, _addresses: [Word; 2], _size: u32) {}

    /// Present in a proof on the product program.
    fn exposure(&self) -> Option<Arc<Exposure>> {
        None
    }

    /// Hears, in such a proof, of a value that others get to see.
    fn note_leak(&mut self, _channel: Channel, _value: Value) {}

    /// The stack frames of the calls that are under way, as far as they are known.
    fn frames(&self) -> Vec<FrameExtent> {
        Vec::new()
    }

    /// The calls that are under way in such a proof, the outermost first.
    fn call_sites(&self) -> Vec<u64> {
        Vec::new()
    }
}

/// The registers whose first values a run remembers.
pub const WATCHED: [Register; 3] = [Register::FRM, Register::FA0, Register::FA1];

/// What a run remembers of its start.
#[derive(Clone)]
pub struct EntryState {
    pub captured: Rc<Vec<Value>>,
    pub probe: Word,
    /// The arguments that are pointers.
    pub pointers: Rc<[Word]>,
    pub watched: [Word; WATCHED.len()],
}

impl EntryState {
    /// Whether `address` is a pointer parameter and an offset. A sum that subtracts something may
    /// only hold a distance from that parameter.
    pub fn is_by_parameter(&self, words: &Words, address: Word) -> bool {
        let summands = words.summands(address);
        let mut pointers = summands.iter().filter(|(word, _)| self.pointers.contains(word));
        matches!([pointers.next(), pointers.next()], [Some((_, 1)), None])
            && summands.iter().all(|&(_, factor)| signed(factor, address.width()) > 0)
    }
}

/// Some bytes of the input stream.
#[derive(Clone, Copy)]
pub struct Draw {
    pub source: Source,
    pub start: Word,
    pub size: Word,
}

/// What the program takes them for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// An object, by its address and that of its name.
    Object {
        address: Word,
        name: Word,
    },
    Nondet {
        bits: u32,
        is_signed: bool,
    },
    NondetFloat(Format),
    /// What `read` gives for this descriptor.
    File(Word),
    /// The parameter at this position, or without DWARF the register.
    Argument(usize),
    /// What that parameter points to.
    Pointee(usize),
    /// What the pointer inside an argument with this index points to.
    Inner(usize),
    /// The data of a fuzz target.
    Fuzzed,
    /// The length of that parameter, if it is a slice.
    Length(usize),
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
    /// The run does what the question has left out, so that has to be asked again.
    Needs(Need),
    /// The run does not meet an assumption.
    Unassumed,
    /// The caller has passed a pointer that no caller may pass.
    Excluded,
    Unmodelled(Unmodelled),
    /// It returns or hits `ebreak`. For a comparison, this is what the caller can see of it.
    Ended(Vec<Word>),
}

/// What a question on a whole program leaves out until a run needs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// Every address at which `malloc` may put a block.
    Placement,
    /// The instruction that memory now holds where the run is.
    Code,
    /// A handler's access to these bytes.
    Shared { address: Word, size: u32, is_write: bool },
    /// So many bytes of stack for handlers.
    HandlerStack(Word),
    /// An interrupt before every instruction.
    EveryInterrupt,
}

/// Something whose effect rotor does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Unmodelled {
    #[strum(to_string = "an instruction that is not modelled")]
    Instruction,
    #[strum(to_string = "a reserved rounding mode in frm")]
    ReservedRounding,
    #[strum(to_string = "a return with another rounding mode")]
    RoundingChange,
    #[strum(
        to_string = "a result that may be in fa0 or fa1, which only DWARF or --output-register can tell,"
    )]
    UndescribedResult,
    #[strum(to_string = "a call of a function without code")]
    Call,
    #[strum(to_string = "the address of a local variable that has no counterpart")]
    LocalAddress,
    #[strum(to_string = "a `volatile` write of the address of a local variable, as for DMA")]
    LocalToDevice,
    #[strum(to_string = "a copy whose source and target overlap")]
    Overlap,
    #[strum(to_string = "a local variable whose counterpart shares its place with another")]
    SharedSlot,
    #[strum(to_string = "an access that may miss the local variable that it is meant for")]
    StrayLocal,
    #[strum(to_string = "a system call")]
    SystemCall,
    #[strum(to_string = "a jump out of the code")]
    NoCode,
    #[strum(to_string = "a jump to an address that the caller chooses")]
    IndirectJump,
    #[strum(to_string = "a write to code or constants")]
    WriteToConstant,
    #[strum(to_string = "an exhausted stack")]
    StackExhausted,
    #[strum(to_string = "a misaligned atomic access")]
    MisalignedAtomic,
    #[strum(to_string = "an address that has no counterpart in the other file")]
    AddressInComparison,
    #[strum(to_string = "a pointer that may be the caller's or the program's own")]
    UnclearPointer,
    #[strum(to_string = "an object that starts with other bytes in the other file")]
    UnclearVariable,
    #[strum(to_string = "a variable that is thread-local, or that the optimiser has split")]
    UnsharedVariable,
    #[strum(to_string = "the address of a weak symbol that may stay undefined")]
    WeakSymbol,
    #[strum(to_string = "an access far from the start of a symbol of another file")]
    OutsideImport,
    #[strum(to_string = "a distance between symbols that only the linker knows")]
    ImportDistance,
    #[strum(to_string = "memory that the file does not give")]
    Elsewhere,
    #[strum(to_string = "more allocations than the heap has slots for")]
    HeapExhausted,
    #[strum(to_string = "an allocation that is too large for a slot of the heap")]
    LargeBlock,
    #[strum(to_string = "a system call that moves more than 8 KiB")]
    LongTransfer,
    #[strum(to_string = "a failure of the check {0}, which is switched off,")]
    Unchecked(Check),
    #[strum(to_string = "a loop that only spins")]
    Spin,
    #[strum(to_string = "a pointer that was made from a number, or from several pointers,")]
    LostPointer,
    #[strum(
        to_string = "an access that leaves an array, through a constant pointer that may be bound to it,"
    )]
    FoldedAddress,
    #[strum(to_string = "a use of the command line or the environment that is not modelled")]
    CommandLine,
    #[strum(to_string = "a wide string or a numbered argument in a format")]
    Format,
    #[strum(to_string = "more large local variables than have room of their own")]
    LargeLocals,
    #[strum(to_string = "a heap that is too large to search for leaks")]
    LeakSearch,
    #[strum(
        to_string = "code that is changed more than once, or run with no fence.i after its change,"
    )]
    ChangedCode,
    #[strum(
        to_string = "a write to a function or a constant, which the program may mean to change,"
    )]
    PatchedCode,
    #[strum(to_string = "a setting of a control register that is not modelled")]
    Setting,
    #[strum(to_string = "a trap for which mtvec has no handler in direct or vectored mode")]
    NoHandler,
    #[strum(to_string = "supervisor mode, or user mode with memory that the PMP may protect,")]
    Privilege,
    #[strum(to_string = "interrupts that nest too deeply")]
    Nesting,
    #[strum(to_string = "a stack outside the RAM that is known, which --ram can name,")]
    UnknownStack,
}

/// Runs one side of a question on a machine.
pub struct Cpu<'a> {
    pub words: &'a Words,
    pub machine: &'a mut dyn Machine,
    pub entry: EntryState,
    pub query: &'a Query,
    pub side: &'a Side,
    /// The instruction that is at work.
    pub pc: u64,
    /// The condition under which the present work is done at all.
    pub active: Word,
    /// Whether the call is being set up. A run that stops then counts as not assumed, so giving
    /// up would drop it without a word.
    pub is_entering: bool,
}

/// What stays the same for a whole run of one side.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub words: &'a Words,
    pub query: &'a Query,
    pub side: &'a Side,
}

impl<'a> Context<'a> {
    pub fn cpu(self, machine: &'a mut dyn Machine, entry: &EntryState) -> Cpu<'a> {
        let Self { words, query, side } = self;
        Cpu {
            words,
            machine,
            entry: entry.clone(),
            query,
            side,
            pc: side.entry,
            active: Word::TRUE,
            is_entering: false,
        }
    }
}

impl Cpu<'_> {
    pub fn word(&self, value: u64) -> Word {
        Word::new(self.query.xlen, value)
    }

    /// Does `work`, which may stop the run only where `condition` holds.
    pub fn only_if<T>(&mut self, condition: Word, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.active;
        self.active = self.words.and(outer, condition);
        let result = work(self);
        self.active = outer;
        result
    }

    pub fn stop_if(&mut self, condition: Word, stop: Stop) {
        let condition = self.words.and(self.active, condition);
        if condition != Word::FALSE {
            self.machine.stop_if(condition, stop);
        }
    }

    /// `word`, or the constant that it is in every run that has not ended.
    pub fn settled(&self, word: Word) -> Word {
        word.term()
            .and_then(|_| self.machine.bounds(word).single())
            .map_or(word, |it| word.like(it))
    }

    pub fn doubt_if(&mut self, condition: Word, cause: Unmodelled) {
        let condition = self.words.and(self.active, condition);
        if condition != Word::FALSE {
            self.machine.doubt_if(condition, cause);
        }
    }

    pub fn give_up_if(&mut self, condition: Word, cause: Unmodelled) {
        if !self.is_entering {
            self.stop_if(condition, Stop::Unmodelled(cause));
        }
    }
}
