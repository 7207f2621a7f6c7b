//! Runs two functions on inputs that are made up as they are read: each argument, and each byte of
//! memory at its first load.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use binary::abi::Slot;
use binary::dwarf::Shape;
use binary::isa::{Instruction, Register};
use btor2::word::{Word, Words};
use btor2::{ArrayValue, BitVec};
use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::taint::{Sources, Taint};
use crate::execute::interpreter::{Inputs, Interpreter, Witness, addresses};
use crate::machine::{Access, Context, Event, Machine, Provenance, Stop, Value, first_unlike};
use crate::query::Query;
use crate::question::Separation;
use crate::semantics::Call;

/// Lengths of runs are told apart by their logarithm to this base, so that one more round of a
/// long loop is nothing new.
const LENGTH_BASE: f64 = 1.3;
/// How many of the numbers that the program compares with are remembered.
const MAX_CONSTANTS: usize = 64;
/// How many more steps a run gets for a branch that it has not taken before in that context.
const REPRIEVE: usize = 2000;
/// For so many steps from its entry, each way through a function counts, as each byte that `strcmp`
/// has matched should.
const YOUTH: usize = 48;
/// The characters that parsers tend to tell apart, the likelier ones several times.
const TEXT: &[u8] = b"   001234567899-+.,abfzAFZ\n\0";

/// How the values of one argument or of one load instruction are chosen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    Pointer,
    /// What most callees give if all is well, and most flags are.
    Zero,
    Small,
    /// Near a number that the program compares with.
    Known,
    Text,
    Any,
    Mixed,
}

/// By the address of the load, or by the position of the argument.
pub type Strategies = FxHashMap<u64, Strategy>;

pub struct InputGenerator<'a> {
    query: &'a Query,
    pub random: &'a mut Rng,
    pub strategies: Strategies,
    constants: Vec<u64>,
    last_pointer: u64,
    /// The memory before the call.
    pub memory: BTreeMap<u64, u8>,
    /// The loads of the last trial that were the first at their address, each with its instruction.
    pub loads: Vec<(u64, Access)>,
    loaded: FxHashMap<u64, Sources>,
    /// Whether a branch is another in each calling context.
    pub is_context_sensitive: bool,
    /// The last time in that trial that each branch has gone each way.
    pub branches: BTreeMap<Edge, Branch>,
    /// The branches that were taken, and the lengths of the runs.
    pub coverage: FxHashSet<Edge>,
}

/// From a branch, by its address or a hash of that with its context, to that of the next instruction.
pub type Edge = (u64, u64);

#[derive(Clone, Copy)]
pub struct Branch {
    pub operands: [(u64, Sources); 2],
    /// The way that it has not gone, unless that is undefined behaviour.
    pub other_way: Option<Edge>,
    /// How many of the loads have come before it.
    pub loads: usize,
}

/// One call of both sides.
pub struct Trial {
    pub steps: [usize; 2],
    /// Whether the first has.
    pub has_ended: bool,
    /// Whether it has added to the coverage.
    pub is_new: bool,
    /// Present if the sides seem to end differently, with the steps of the longer run.
    pub difference: Option<(Witness, usize)>,
}

/// What a run has done.
struct Behaviour {
    /// Present if it has ended.
    seen: Option<Vec<Word>>,
    written: FxHashMap<u64, u8>,
    /// Whether it has made up the result of a function of another file.
    is_pretended: bool,
    events: Vec<(Event, u64)>,
}

impl<'a> InputGenerator<'a> {
    pub fn new(query: &'a Query, random: &'a mut Rng) -> Self {
        let (strategies, memory, loads, loaded, branches, coverage) = Default::default();
        Self {
            query,
            random,
            strategies,
            constants: vec![0],
            last_pointer: 0,
            is_context_sensitive: false,
            memory,
            loads,
            loaded,
            branches,
            coverage,
        }
    }

    /// The first side gets `patience` steps, and the second twice as many.
    pub fn try_call(&mut self, words: &Words, call: &Call<Word>, patience: usize) -> Trial {
        (self.loads, self.loaded, self.branches) = Default::default();
        let (known, mut steps) = (self.coverage.len(), [0; 2]);
        let mut first = self.run(words, 0, call, patience, &mut steps[0]);
        let (has_ended, mut call) =
            (first.as_ref().is_some_and(|it| it.seen.is_some()), call.clone());
        let patience = patience.max(steps[0]);
        // A run that goes wrong, or on and on, still counts up to its last call.
        if !has_ended {
            let position = first.take().and_then(|it| it.end_of_last_call());
            if let Some(position) =
                position.filter(|_| self.coverage.len() > known || self.random.bool())
            {
                call.registers[Register::COUNTDOWN.index()] = call.probe.like(position as u64);
                first = self.run(words, 0, &call, patience, &mut 0);
            }
        }
        let second =
            first.as_ref().and_then(|_| self.run(words, 1, &call, 2 * patience, &mut steps[1]));
        let both = first.zip(second).filter(|_| self.query.separation == Separation::None);
        let telling =
            both.and_then(|(first, second)| self.difference(call, [first, second], has_ended));
        let difference = telling.map(|it| (self.witness(it), steps[0].max(steps[1])));
        Trial { steps, has_ended, is_new: self.coverage.len() > known, difference }
    }

    pub fn next_call(
        &mut self,
        words: &Words,
        any: &Call<Word>,
        kept: &[Strategies],
    ) -> Call<Word> {
        self.memory.clear();
        self.strategies = self.random.choice(kept).cloned().unwrap_or_default();
        self.strategies.retain(|_, _| self.random.u8(..3) > 0);
        let signature = self.query.sides[0].signature.as_ref();
        let mut call = super::instantiate(words, any, |position, _| {
            let slot = match position.checked_sub(Register::COUNT) {
                Some(index) => Slot::Stack(index as u64),
                None => Slot::Register(Register::all()[position]),
            };
            let shape = signature.and_then(|it| it.parameter_in(slot)).map(|it| &it.of.shape);
            if let Some(Shape::Pointer(_)) = shape {
                self.strategies.insert(position as u64, Strategy::Pointer);
            }
            self.number(position as u64, !matches!(shape, Some(Shape::Integer { .. })))
        });
        // The events are compared one by one, so none is sampled.
        call.registers[Register::COUNTDOWN.index()] = any.probe.like(u64::MAX);
        Call { probe: any.probe.like(self.query.layout.stack.start), ..call }
    }

    pub fn number(&mut self, site: u64, may_point: bool) -> u64 {
        use Strategy::*;
        const STRATEGIES: [Strategy; 11] =
            [Small, Small, Known, Text, Any, Zero, Zero, Mixed, Mixed, Pointer, Pointer];
        let choices = if may_point { STRATEGIES.len() } else { STRATEGIES.len() - 2 };
        let strategy = *self
            .strategies
            .entry(site)
            .or_insert_with(|| STRATEGIES[self.random.usize(..choices)]);
        let random = &mut *self.random;
        match if strategy == Mixed { STRATEGIES[random.usize(..6)] } else { strategy } {
            Pointer => {
                self.last_pointer = match random.u8(..16) {
                    0 => return 0,
                    1 if self.query.separation == Separation::None => self.last_pointer,
                    _ => {
                        random.u64(0x100_0000..0x400_0000)
                            << if self.query.xlen == 64 { 16 } else { 4 }
                    }
                };
                self.last_pointer
            }
            Zero => 0,
            Small => random.u64(..12),
            Text => TEXT[random.usize(..TEXT.len())].into(),
            Known => self.constants[random.usize(..self.constants.len())]
                .wrapping_add_signed([0, 0, 1, -1][random.usize(..4)]),
            _ => (random.i64(..) >> [0, 0, 40, 52, 56][random.usize(..5)]) as u64,
        }
    }

    /// Runs one side for at most `patience` steps, and counts them in `steps`.
    fn run(
        &mut self,
        words: &Words,
        side: usize,
        call: &Call<Word>,
        mut patience: usize,
        steps: &mut usize,
    ) -> Option<Behaviour> {
        let context = Context { words, query: self.query, side: &self.query.sides[side] };
        let (image, mut is_pretended) = (&context.side.program.image, false);
        let (mut run, mut taint) =
            (Interpreter::with_inputs(context, call, &mut *self), Taint::at_entry());
        while run.stop.is_none() && *steps < patience {
            let pc = run.pc;
            *steps += 1;
            if !image.code.contains(pc)
                && !context.side.outside.contains_key(&pc)
                && !context.side.is_astray_at(pc)
            {
                let result = call.probe.like(run.inputs.random.u64(..4));
                run.set_register(Register::A0, Value::new(result, Provenance::CALLER));
                run.skip_function();
                is_pretended = true;
                continue;
            }
            let taken = run.inputs.branches.len();
            step(&mut run, &mut taint);
            if run.inputs.is_context_sensitive && run.inputs.branches.len() > taken {
                patience = patience.max(*steps + REPRIEVE);
            }
        }
        if run.breaks_aliasing_rules {
            return None;
        }
        let seen = if let Some(Stop::Ended(seen)) = run.stop.take() { Some(seen) } else { None };
        let written = run.written_addresses().filter(|_| seen.is_some());
        let written = written.map(|address| (address, run.byte(address))).collect();
        let events = std::mem::take(&mut run.events);
        let length = (u64::MAX - side as u64, (*steps as f64).log(LENGTH_BASE) as u64);
        self.coverage.extend(seen.is_some().then_some(length));
        Some(Behaviour { seen, written, is_pretended, events })
    }

    /// Remembers the numbers that a branch compares, when it first goes this way.
    fn note_branch(
        &mut self,
        edge: Edge,
        other_way: Option<Edge>,
        operands: [(Value, Sources); 2],
    ) {
        let numbers = operands.map(|(it, sources)| (it.word.number(), sources));
        self.branches
            .insert(edge, Branch { operands: numbers, other_way, loads: self.loads.len() });
        if !self.coverage.insert(edge) {
            return;
        }
        for (Value { word, provenance, .. }, _) in operands {
            let is_new =
                provenance == Provenance::NONE.word() && !self.constants.contains(&word.number());
            if is_new && self.constants.len() < MAX_CONSTANTS {
                self.constants.push(word.number());
            }
        }
    }

    /// The `call`, with the probe or the countdown that shows how its two runs differ.
    fn difference(
        &self,
        mut call: Call<Word>,
        runs: [Behaviour; 2],
        is_whole: bool,
    ) -> Option<Call<Word>> {
        let (query, [first, second]) = (self.query, &runs);
        if first.is_pretended || second.is_pretended {
            return None;
        } else if let Some((index, position)) = first_unlike([&first.events, &second.events]) {
            call.registers[Register::COUNTDOWN.index()] = call.probe.like(position as u64);
            let ends = |run: &Behaviour| {
                run.events.get(index).map_or(run.seen.is_some(), |(it, _)| {
                    it.is_call() || is_whole && run.seen.is_some()
                })
            };
            return runs.iter().all(ends).then_some(call);
        }
        let byte = |run: &Behaviour, address| match run.written.get(&address) {
            Some(&byte) => byte,
            None if query.fixed.contains(address) => query.fixed_byte(address),
            None => self.memory.get(&address).copied().unwrap_or(0),
        };
        let is_seen = |&address: &u64| match is_whole {
            true => !query.layout.stack.contains(&address) && !query.hidden.contains(address),
            false => !query.out_of_reach.contains(address),
        };
        let written = first.written.keys().chain(second.written.keys()).copied().filter(is_seen);
        let probe = written.filter(|&address| byte(first, address) != byte(second, address)).min();
        let by_result =
            (first.seen.as_ref()? != second.seen.as_ref()?).then_some(query.layout.stack.start);
        Some(Call { probe: call.probe.like(by_result.or(probe)?), ..call })
    }

    pub fn witness(&self, call: Call<Word>) -> Witness {
        let mut memory = ArrayValue::filled(BitVec::zero(8).into());
        let cell = |(&address, &byte): (&u64, &u8)| {
            (BitVec::new(self.query.xlen, address), BitVec::new(8, byte).into())
        };
        memory.cells.extend(self.memory.iter().map(cell));
        Witness { call, memory: memory.into() }
    }
}

/// Takes a step, and notes what the fuzzer learns from it.
fn step(run: &mut Interpreter<&mut InputGenerator>, taint: &mut Taint) {
    let (pc, side) = (run.pc, run.context.side);
    let Some(decoded) =
        side.program.image.instruction(pc).filter(|_| !side.outside.contains_key(&pc))
    else {
        run.step();
        // The result of a callee is the last thing that is made up.
        let result = run.inputs.loads.len().checked_sub(1).map(Sources::of_load);
        return taint.set(Register::A0, result.unwrap_or_default());
    };
    let address = match decoded.instruction {
        Instruction::Load { base, offset, .. } | Instruction::Store { base, offset, .. } => {
            run.context.words.offset(run.register(base).word, offset as u64).number()
        }
        _ => 0,
    };
    run.step();
    taint.follow(decoded.instruction, address, &run.inputs.loaded);
    if let Instruction::Branch { rs1, rs2, offset, .. } = decoded.instruction {
        let place = match run.frames.last().filter(|_| run.inputs.is_context_sensitive) {
            Some(it) => {
                FxBuildHasher.hash_one((pc, it.call_site, YOUTH.min(run.steps - it.first_step)))
            }
            None => pc,
        };
        let operands = [rs1, rs2].map(|it| (run.register(it), taint.of(it)));
        let ways = [side.program.image.beside(pc, offset), pc + decoded.length];
        let other = ways.into_iter().find(|&it| it != run.pc && !side.is_excused_at(it));
        run.inputs.note_branch((place, run.pc), other.map(|it| (place, it)), operands);
    }
}

impl Behaviour {
    /// The position, among the parts of all events, of what the last callee finds in memory.
    fn end_of_last_call(&self) -> Option<usize> {
        let last = self.events.iter().rposition(|(it, _)| it.is_call())?;
        Some(self.events[..=last].iter().map(|(it, _)| it.parts.len()).sum::<usize>() - 1)
    }
}

impl Inputs for &mut InputGenerator<'_> {
    fn byte(&self, address: Word) -> u8 {
        self.memory.get(&address.number()).copied().unwrap_or(0)
    }

    fn prepare(&mut self, pc: u64, access: Access) {
        let start = access.address.number();
        if !self.query.fixed.contains(start) && !self.loaded.contains_key(&start) {
            self.loaded.insert(start, Sources::of_load(self.loads.len()));
            self.loads.push((pc, access));
        }
        let made_up = self.number(pc, access.size == self.query.word_size()).to_le_bytes();
        for (address, byte) in addresses(access).zip(made_up) {
            if !self.query.fixed.contains(address) {
                self.memory.entry(address).or_insert(byte);
            }
        }
    }
}
