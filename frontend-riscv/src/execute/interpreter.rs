//! Runs one call on numbers: for random testing, and to confirm every counterexample.

use std::collections::BTreeMap;

use binary::FrameExtent;
use binary::isa::{Decoded, Instruction, Register};
use btor2::BitVec;
use btor2::word::{Interval, Word, little_endian};
use rustc_hash::FxHashMap;

use crate::effective_types::TypedAccess;
use crate::machine::{
    Access, Choice, Context, Cpu, Draw, EntryState, Event, EventKind, Machine, Provenance, Shadow,
    Source, Stop, Value,
};
use crate::semantics::{Call, Flow, TrapKind};

/// A longer name of a symbolic object is cut.
const MAX_NAME_BYTES: u64 = 100;
/// The size of the widest type that a source reads at once.
const MAX_SCALAR: u64 = 16;

/// One call, with all of memory.
#[derive(Clone, Debug)]
pub struct Witness {
    pub call: Call<Word>,
    /// An array of bytes. Where the file fixes a byte, the file counts.
    pub memory: btor2::Value,
}

impl Witness {
    pub fn byte(&self, address: Word) -> u8 {
        let cell = self.memory.array().read(&BitVec::new(address.width(), address.number()));
        cell.bits().to_u64().unwrap_or(0) as u8
    }
}

/// What a run finds in the memory that it has not written, and that the file does not fix.
pub trait Inputs {
    fn byte(&self, address: Word) -> u8;

    /// Comes before each read of it by the instruction at `pc`, so that bytes can be made up on demand.
    fn prepare(&mut self, _pc: u64, _access: Access) {}
}

impl Inputs for &Witness {
    fn byte(&self, address: Word) -> u8 {
        Witness::byte(self, address)
    }
}

pub type Registers = [u64; Register::COUNT];

/// A call that has not returned.
#[derive(Clone)]
pub struct CallFrame {
    /// The instruction that made the call, and the registers just after it.
    pub call_site: u64,
    pub registers_at_call: Registers,
    /// The registers at the start of the function, which a tail call changes.
    pub at_entry: Registers,
    return_address: u64,
    pub first_step: usize,
}

/// Some input that a whole program has taken.
pub struct Drawn {
    pub draw: Draw,
    /// What the program calls it, if it is an object.
    pub name: String,
    pub call_site: u64,
}

pub struct Interpreter<'a, I = &'a Witness> {
    pub context: Context<'a>,
    pub inputs: I,
    entry: Option<EntryState>,
    registers: [Value; Register::COUNT],
    /// Each byte that was written, with the step that did it last.
    written: FxHashMap<u64, (Value, usize)>,
    /// The instruction that runs next, or at which the run has stopped.
    pub pc: u64,
    /// The instruction before it.
    pub previous_pc: u64,
    /// How many instructions came before it.
    pub steps: usize,
    pub stop: Option<Stop>,
    /// The outermost first.
    pub frames: Vec<CallFrame>,
    /// Each byte that was read before it was written, with the instruction that first did.
    pub first_reads: BTreeMap<u64, u64>,
    /// Each indirect jump with its target, in order.
    pub jumps: Vec<(u64, u64)>,
    pub draws: Vec<Drawn>,
    pub choices: Vec<(Choice, u64)>,
    /// Each with its instruction.
    pub events: Vec<(Event, u64)>,
    /// The last addresses that the source has marked as `volatile`. A copy has two.
    marked: [Option<u64>; 2],
    /// Whether an access without such a mark was an event.
    pub has_plain_event: bool,
    /// The write that the source is about to make, and for each byte the last one that had a type.
    announced: Option<(u64, TypedAccess)>,
    typed: FxHashMap<u64, TypedAccess>,
    /// Whether a byte has been read by a type that may not alias the one that it was written by.
    pub breaks_aliasing_rules: bool,
    /// Whether the source has left something to the compiler.
    pub is_unspecified: bool,
}

impl<'a> Interpreter<'a> {
    pub fn new(context: Context<'a>, witness: &'a Witness) -> Self {
        Self::with_inputs(context, &witness.call, witness)
    }

    /// The same call, made from so many bytes further down the stack.
    pub fn deeper(context: Context<'a>, witness: &'a Witness, depth: u64) -> Self {
        let (mut this, sp) =
            (Self::new(context, witness), context.query.layout.stack_pointer - depth);
        if let Some(entry) = this.entry.clone() {
            context.pass_on_stack(&mut context.cpu(&mut this, &entry), &witness.call, sp);
            this.frames.clear();
            this.push_frame(context.query.layout.exit);
        }
        this
    }
}

impl<'a, I: Inputs> Interpreter<'a, I> {
    pub fn with_inputs(context: Context<'a>, call: &Call<Word>, inputs: I) -> Self {
        let pc = context.side.entry;
        let mut this = Self {
            context,
            inputs,
            entry: None,
            registers: [Value::plain(Word::FALSE); Register::COUNT],
            written: FxHashMap::default(),
            pc,
            previous_pc: pc,
            steps: 0,
            stop: None,
            frames: Vec::new(),
            first_reads: BTreeMap::new(),
            jumps: Vec::new(),
            draws: Vec::new(),
            choices: Vec::new(),
            events: Vec::new(),
            marked: [None; 2],
            has_plain_event: false,
            announced: None,
            typed: FxHashMap::default(),
            breaks_aliasing_rules: false,
            is_unspecified: false,
        };
        this.entry = Some(context.enter(&mut this, call));
        this.push_frame(context.query.layout.exit);
        this
    }

    /// Runs until the run stops, or has had its step `last`.
    pub fn run(&mut self, last: usize) {
        while self.stop.is_none() && self.steps <= last {
            self.step();
        }
    }

    pub fn step(&mut self) {
        self.advance(|cpu, pc| {
            let mut traps = TrapKind::ALL.into_iter().filter_map(|kind| cpu.pending_trap(kind, pc));
            match traps.next() {
                Some(trap) => (Flow::Jump(cpu.take_trap(trap)), Some(trap.resumption)),
                None => (cpu.step(pc), None),
            }
        });
    }

    /// Returns at once from the function that was just called.
    pub fn skip_function(&mut self) {
        self.advance(|cpu, pc| (cpu.execute(pc, Decoded::RETURN), None));
        self.frames.truncate(1.max(self.frames.len() - 1));
    }

    /// If `step` takes a trap, it says where the handler will return to.
    fn advance(&mut self, step: impl FnOnce(&mut Cpu, u64) -> (Flow, Option<u64>)) {
        let (Some(entry), pc, context) = (self.entry.clone(), self.pc, self.context) else {
            return;
        };
        let (flow, resumption) = step(&mut context.cpu(self, &entry), pc);
        let next = match flow {
            Flow::To(next) => next,
            Flow::Branch { is_taken, target, next } => {
                if is_taken.is_zero() {
                    next
                } else {
                    target
                }
            }
            Flow::Jump(target) => target.number(),
            Flow::Nowhere => pc,
        };
        if self.stop.is_none() {
            match resumption {
                Some(address) => {
                    self.jumps.push((pc, next));
                    self.push_frame(address);
                }
                None => self.follow(next),
            }
            (self.previous_pc, self.pc, self.steps) = (pc, next, self.steps + 1);
        }
    }

    /// Keeps track of calls, returns and tail calls.
    fn follow(&mut self, next: u64) {
        let image = &self.context.side.program.image;
        let Some(decoded) = self.context.side.instruction(self.pc) else { return };
        match decoded.instruction {
            jump if jump.is_indirect() => self.jumps.push((self.pc, next)),
            Instruction::Jal { .. } => {}
            _ => return,
        }
        if decoded.instruction.is_call() {
            self.push_frame(self.pc + decoded.length);
        } else if let Some(depth) =
            self.frames.iter().rposition(|frame| frame.return_address == next)
            && decoded.instruction.is_indirect()
        {
            self.frames.truncate(depth.max(1));
        } else if image.patches.contains_key(&self.pc) {
            // Only `longjmp` returns elsewhere, and it leaves all frames below its `sp`.
            let sp = self.registers()[Register::SP.index()];
            let is_left = |frame: &CallFrame| frame.at_entry[Register::SP.index()] <= sp;
            let is_jump = matches!(decoded.instruction, Instruction::Jalr { .. });
            while is_jump && self.frames.len() > 1 && self.frames.last().is_some_and(is_left) {
                self.frames.pop();
            }
        } else if image.symbols.starts_function(next) {
            let registers = self.registers();
            self.frames.last_mut().into_iter().for_each(|frame| frame.at_entry = registers);
        }
    }

    fn push_frame(&mut self, return_address: u64) {
        let registers = self.registers();
        let frame = CallFrame {
            call_site: self.pc,
            registers_at_call: registers,
            at_entry: registers,
            return_address,
            first_step: self.steps,
        };
        self.frames.push(frame);
    }

    pub fn registers(&self) -> Registers {
        self.registers.map(|value| value.word.number())
    }

    pub fn written_addresses(&self) -> impl Iterator<Item = u64> {
        self.written.keys().copied()
    }

    /// The last step that has written the byte at `address`.
    pub fn written_at(&self, address: u64) -> Option<usize> {
        self.written.get(&address).map(|&(_, step)| step)
    }

    /// The byte at a shared address now.
    pub fn byte(&self, address: u64) -> u8 {
        self.written
            .get(&address)
            .map_or_else(|| self.first_byte(address), |(byte, _)| byte.word.number() as u8)
    }

    /// The string at `start` now, or its first `most` bytes.
    pub fn text(&self, start: u64, most: u64) -> Vec<u8> {
        (0..most)
            .map(|at| self.byte(start.wrapping_add(at)))
            .take_while(|&byte| byte != 0)
            .collect()
    }

    /// The byte at a shared address before the call.
    pub fn first_byte(&self, address: u64) -> u8 {
        let query = self.context.query;
        match query.fixed.contains(address) {
            true => query.fixed_byte(address),
            false => self.inputs.byte(Word::new(query.xlen, address)),
        }
    }

    /// The same as [`Interpreter::byte`], but a slot in the frame of a call holds nothing until
    /// that call has written it.
    pub fn byte_in_call(&self, address: u64, call: usize) -> Option<u8> {
        let frame = &self.frames[call];
        let slots = self.context.query.layout.stack.start..frame.at_entry[Register::SP.index()];
        let is_written =
            self.written.get(&address).is_some_and(|&(_, step)| step >= frame.first_step);
        (is_written || !slots.contains(&address)).then(|| self.byte(address))
    }
}

pub fn addresses(access: Access) -> impl DoubleEndedIterator<Item = u64> {
    let start = access.address;
    (0..access.size).map(move |at| start.like(start.number().wrapping_add(at.into())).number())
}

impl<I: Inputs> Machine for Interpreter<'_, I> {
    fn register(&self, register: Register) -> Value {
        self.registers[register.index()]
    }

    fn set_register(&mut self, register: Register, value: Value) {
        if self.stop.is_none() || self.entry.is_none() {
            self.registers[register.index()] = value;
        }
    }

    fn read(&mut self, access: Access) -> Value {
        let mut unprepared = Some(access);
        let byte = |address| {
            self.written.get(&address).map(|&(byte, _)| byte).unwrap_or_else(|| {
                if let Some(access) = unprepared.take() {
                    self.inputs.prepare(self.pc, access);
                }
                self.first_reads.entry(address).or_insert(self.pc);
                Value::new(Word::new(8, self.first_byte(address).into()), Provenance::CALLER)
            })
        };
        let bytes: Vec<_> = addresses(access).map(byte).collect();
        Value::join(self.context.words, &bytes)
    }

    fn write(&mut self, access: Access, value: Value) {
        if self.stop.is_none() {
            let bytes = self
                .context
                .words
                .split_bytes(value.word)
                .map(|word| (Value { word, ..value }, self.steps));
            self.written.extend(addresses(access).zip(bytes));
            let is_stack = self.context.query.layout.stack.contains(&access.address.number());
            match self.announced.take_if(|it| it.0 == access.address.number()) {
                Some((_, write)) if !is_stack => {
                    self.typed.extend(addresses(access).map(|it| (it, write)))
                }
                _ if self.typed.is_empty() => {}
                _ => addresses(access).for_each(|it| _ = self.typed.remove(&it)),
            }
        }
    }

    fn write_unset(&mut self, access: Access, value: Value) {
        let steps = std::mem::take(&mut self.steps);
        self.write(access, value);
        self.steps = steps;
    }

    fn first_contents(&mut self, address: Word, size: u32) -> Word {
        let access = Access { address, size, is_foreign: Word::FALSE };
        self.inputs.prepare(self.pc, access);
        for address in addresses(access) {
            self.first_reads.entry(address).or_insert(self.pc);
        }
        Word::new(8 * size, little_endian(addresses(access).map(|at| self.first_byte(at))))
    }

    fn pointers(&self) -> Option<Vec<(u64, Shadow)>> {
        Some(self.written.iter().map(|(&address, (byte, _))| (address, byte.shadow)).collect())
    }

    fn frames(&self) -> Vec<FrameExtent> {
        let frame = |(own, inner): (&CallFrame, &CallFrame)| {
            let [top, sp] = [own, inner].map(|it| it.registers_at_call[Register::SP.index()]);
            FrameExtent { pc: inner.call_site, sp, top }
        };
        self.frames.iter().zip(self.frames.iter().skip(1)).map(frame).collect()
    }

    fn note_choice(&mut self, choice: Choice, value: Word) {
        self.choices.extend(self.stop.is_none().then(|| (choice, value.number())));
    }

    fn note_event(&mut self, event: Event) {
        let pc = if event.is_call() { self.previous_pc } else { self.pc };
        if let EventKind::Access { address, .. } = event.kind {
            let is_part = |start: u64| address.number().wrapping_sub(start) < MAX_SCALAR;
            self.has_plain_event |= !self.marked.into_iter().flatten().any(is_part);
        }
        self.events.extend(self.stop.is_none().then_some((event, pc)));
    }

    fn note_mark(&mut self, address: Word) {
        self.marked = [self.marked[1], Some(address.number())];
    }

    fn note_unspecified(&mut self) {
        self.is_unspecified = true;
    }

    fn note_type(&mut self, address: Word, access: TypedAccess) {
        if access.is_write {
            self.announced = Some((address.number(), access));
        } else {
            let bytes = addresses(Access { address, size: access.size, is_foreign: Word::FALSE });
            let (mut writes, types) =
                (bytes.filter_map(|it| self.typed.get(&it)), &self.context.side.program.types);
            self.breaks_aliasing_rules |= writes.any(|&write| types.conflict(write, access));
        }
    }

    fn stop_if(&mut self, condition: Word, stop: Stop) {
        if !condition.is_zero() {
            self.stop.get_or_insert(stop);
        }
    }

    fn has_stopped(&self) -> bool {
        self.stop.is_some()
    }

    fn note(&mut self, draw: Draw) {
        let name: Vec<u8> = match draw.source {
            Source::Object { name, .. } if !name.is_zero() => {
                self.text(name.number(), MAX_NAME_BYTES)
            }
            _ => b"input".into(),
        };
        let (name, call_site) = (
            String::from_utf8_lossy(&name).into(),
            self.frames.last().map_or(0, |frame| frame.call_site),
        );
        self.draws.extend(self.stop.is_none().then_some(Drawn { draw, name, call_site }));
    }

    fn bounds(&self, word: Word) -> Interval {
        Interval::new(word.width(), word.number(), 0)
    }
}
