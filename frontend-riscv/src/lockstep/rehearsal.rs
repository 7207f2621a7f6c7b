//! Makes up calls as they run: each argument and each byte of memory is chosen when it is first
//! read. Habits that have led somewhere new are passed on, as in a fuzzer.

use std::collections::BTreeMap;

use btor2::{ArrayValue, BitVec};
use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::abi::Slot;
use crate::dwarf::Shape;
use crate::interpreter::{Witness, addresses};
use crate::isa::{Decoded, Instruction, Register};
use crate::machine::{Access, Call, Context, Flow, Machine, Origin, Stop, Value};
use crate::question::Separation;
use crate::setting::Setting;
use crate::words::{Interval, Substitution, Word, Words};

const MAX_TRIALS: usize = 300;
/// About a tenth of a second.
const MAX_STEPS: usize = 200_000;
/// A call gets more steps only if none ends sooner.
const FIRST_PATIENCE: usize = 4_000;
/// Until one has ended, one trial in so many may take half of all the steps.
const PATIENT_PERIOD: usize = 8;
/// Lengths of runs are told apart by their logarithm to this base, so that one more round of a
/// long loop is nothing new.
const LENGTH_BASE: f64 = 1.3;
/// How many calls are kept although they do nothing new, and how many in all.
const MIN_CALLS: usize = 20;
const MAX_CALLS: usize = 48;
/// How many of the numbers that the program compares with are remembered.
const MAX_CONSTANTS: usize = 64;
/// The characters that parsers tend to tell apart, the likelier ones several times.
const TEXT: &[u8] = b"   001234567899-+.,abfzAFZ\n\0";

pub struct Rehearsal {
    /// Calls on which the first side ends.
    pub calls: Vec<Witness>,
    /// One on which the sides seem to end differently, with its steps.
    pub difference: Option<(Witness, usize)>,
}

/// How the values of one argument or of one load instruction are chosen.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Habit {
    Pointer,
    Small,
    /// Near a number that the program compares with.
    Known,
    Text,
    Any,
    Mixed,
}

/// By the address of the load, or by the position of the argument.
type Habits = FxHashMap<u64, Habit>;

struct Improviser<'a> {
    setting: &'a Setting<'a>,
    random: &'a mut Rng,
    habits: Habits,
    constants: Vec<u64>,
    last_pointer: u64,
    /// The memory before the call.
    memory: BTreeMap<u64, u8>,
    /// The branches that were taken, and the lengths of the runs.
    coverage: FxHashSet<(u64, u64)>,
}

/// One side at work.
struct Performer<'a, 'b> {
    words: &'a Words,
    improviser: &'a mut Improviser<'b>,
    registers: [Value; Register::COUNT],
    written: FxHashMap<u64, Value>,
    pc: u64,
    stop: Option<Stop>,
}

/// How a run has ended.
struct Performance {
    seen: Vec<Word>,
    written: FxHashMap<u64, Value>,
    /// Whether it has pretended to call a function of another file.
    is_pretended: bool,
}

impl Rehearsal {
    pub fn new(setting: &Setting, random: &mut Rng) -> Self {
        let (words, (habits, memory, coverage)) = (Words::default(), Default::default());
        let mut improviser = Improviser {
            setting,
            random,
            habits,
            constants: vec![0],
            last_pointer: 0,
            memory,
            coverage,
        };
        let (any, mut kept) = (Call::any(&words, setting), Vec::<Habits>::new());
        let (mut rehearsal, mut left) = (Self { calls: Vec::new(), difference: None }, MAX_STEPS);
        let mut fewest_steps = 0;
        for trial in 0..MAX_TRIALS {
            let is_patient = kept.is_empty() && trial % PATIENT_PERIOD == PATIENT_PERIOD - 1;
            let patience =
                if is_patient { MAX_STEPS / 2 } else { FIRST_PATIENCE.max(2 * fewest_steps) };
            let (call, known) =
                (improviser.next_call(&words, &any, &kept), improviser.coverage.len());
            let mut steps = [0; 2];
            let first = improviser.perform(&words, 0, &call, patience, &mut steps[0]);
            let second = first
                .as_ref()
                .and_then(|_| improviser.perform(&words, 1, &call, 2 * patience, &mut steps[1]));
            if let (Some(first), Some(second)) = (&first, &second)
                && let Some(probe) = improviser.difference(first, second)
                && setting.separation == Separation::None
            {
                let witness = improviser.witness(Call { probe: call.probe.like(probe), ..call });
                return Self { difference: Some((witness, steps[0].max(steps[1]))), ..rehearsal };
            }
            let room = if improviser.coverage.len() > known { MAX_CALLS } else { MIN_CALLS };
            if first.is_some() && kept.len() < room {
                fewest_steps = if kept.is_empty() { steps[0] } else { steps[0].min(fewest_steps) };
                rehearsal.calls.push(improviser.witness(call));
                kept.push(improviser.habits.clone());
            }
            let Some(rest) = left.checked_sub(steps[0] + steps[1]) else { break };
            left = rest;
        }
        rehearsal
    }
}

impl Improviser<'_> {
    fn next_call(&mut self, words: &Words, any: &Call<Word>, kept: &[Habits]) -> Call<Word> {
        self.memory.clear();
        self.habits = self.random.choice(kept).cloned().unwrap_or_default();
        self.habits.retain(|_, _| self.random.u8(..3) > 0);
        let signature = self.setting.sides[0].signature.as_ref();
        let mut values = Substitution::default();
        let registers = Register::all().map(Slot::Register);
        let slots = registers.into_iter().chain((0..any.stack.len() as u64).map(Slot::Stack));
        for (position, slot) in (0..).zip(slots) {
            let shape = signature.and_then(|it| it.parameter_in(slot)).map(|it| &it.of.shape);
            self.habits.extend(
                matches!(shape, Some(Shape::Pointer(_))).then_some((position, Habit::Pointer)),
            );
            let may_point = !matches!(shape, Some(Shape::Integer { .. }));
            let variables = words.variables(&[any.slot(slot)]).into_iter();
            values.extend(
                variables
                    .map(|variable| (variable, variable.like(self.number(position, may_point)))),
            );
        }
        values.insert(any.probe, any.probe.like(self.setting.layout.stack.start));
        any.map(|word| words.substitute(word, &mut values))
    }

    fn number(&mut self, site: u64, may_point: bool) -> u64 {
        use Habit::*;
        const HABITS: [Habit; 9] = [Small, Small, Known, Text, Any, Mixed, Mixed, Pointer, Pointer];
        let choices = if may_point { HABITS.len() } else { HABITS.len() - 2 };
        let habit =
            *self.habits.entry(site).or_insert_with(|| HABITS[self.random.usize(..choices)]);
        let random = &mut *self.random;
        match if habit == Mixed { HABITS[random.usize(..5)] } else { habit } {
            Pointer => {
                self.last_pointer = match random.u8(..16) {
                    0 => return 0,
                    1 if self.setting.separation == Separation::None => self.last_pointer,
                    _ => {
                        random.u64(0x100_0000..0x400_0000)
                            << if self.setting.xlen == 64 { 16 } else { 4 }
                    }
                };
                self.last_pointer
            }
            Small => random.u64(..12),
            Text => TEXT[random.usize(..TEXT.len())].into(),
            Known => self.constants[random.usize(..self.constants.len())]
                .wrapping_add_signed([0, 0, 1, -1][random.usize(..4)]),
            _ => (random.i64(..) >> [0, 0, 40, 52, 56][random.usize(..5)]) as u64,
        }
    }

    fn perform(
        &mut self,
        words: &Words,
        side: usize,
        call: &Call<Word>,
        patience: usize,
        steps: &mut usize,
    ) -> Option<Performance> {
        let context = Context { words, setting: self.setting, side: &self.setting.sides[side] };
        let (image, registers) =
            (&context.side.program.image, [Value::plain(Word::FALSE); Register::COUNT]);
        let (written, pc, mut is_pretended) = (FxHashMap::default(), context.side.entry, false);
        let mut machine = Performer { words, improviser: self, registers, written, pc, stop: None };
        let entry = context.enter(&mut machine, call);
        while machine.stop.is_none() && *steps < patience {
            let pc = machine.pc;
            *steps += 1;
            let flow = match image.instruction(pc) {
                Some(decoded) => context.cpu(&mut machine, &entry).execute(pc, decoded),
                None if image.code.contains(pc) => return None,
                None => {
                    let result = call.probe.like(machine.improviser.random.u64(..4));
                    machine.set_register(Register::A0, Value::new(result, Origin::CALLER));
                    is_pretended = true;
                    context.cpu(&mut machine, &entry).execute(pc, Decoded::RETURN)
                }
            };
            machine.pc = match flow {
                Flow::To(next) => next,
                Flow::Branch { is_taken, target, next } => {
                    let onward = if is_taken.is_zero() { next } else { target };
                    machine.note_branch(
                        image.instruction(pc).map(|decoded| decoded.instruction),
                        onward,
                    );
                    onward
                }
                Flow::Jump(target) => target.number(),
                Flow::Nowhere => break,
            };
        }
        let Performer { stop: Some(Stop::Ended(seen)), written, .. } = machine else { return None };
        self.coverage.insert((u64::MAX - side as u64, (*steps as f64).log(LENGTH_BASE) as u64));
        Some(Performance { seen, written, is_pretended })
    }

    /// The probe with which two runs end differently.
    fn difference(&self, first: &Performance, second: &Performance) -> Option<u64> {
        let setting = self.setting;
        let byte = |run: &Performance, address| match run.written.get(&address) {
            Some(byte) => byte.word.number() as u8,
            None if setting.fixed.contains(address) => setting.fixed_byte(address),
            None => self.memory.get(&address).copied().unwrap_or(0),
        };
        let is_seen = |address: &u64| {
            !setting.layout.stack.contains(address) && !setting.hidden.contains(*address)
        };
        let written = first.written.keys().chain(second.written.keys()).copied().filter(is_seen);
        let probe = written.filter(|&address| byte(first, address) != byte(second, address)).min();
        let by_result = (first.seen != second.seen).then_some(setting.layout.stack.start);
        by_result.or(probe).filter(|_| !first.is_pretended && !second.is_pretended)
    }

    fn witness(&self, call: Call<Word>) -> Witness {
        let mut memory = ArrayValue::filled(BitVec::zero(8).into());
        let cell = |(&address, &byte): (&u64, &u8)| {
            (BitVec::new(self.setting.xlen, address), BitVec::new(8, byte).into())
        };
        memory.cells.extend(self.memory.iter().map(cell));
        Witness { call, memory: memory.into() }
    }
}

impl Performer<'_, '_> {
    fn note_branch(&mut self, branch: Option<Instruction>, onward: u64) {
        let Improviser { coverage, constants, .. } = &mut *self.improviser;
        let (Some(Instruction::Branch { rs1, rs2, .. }), true) =
            (branch, coverage.insert((self.pc, onward)))
        else {
            return;
        };
        for value in [rs1, rs2].map(|register| self.registers[register.index()]) {
            let is_new =
                value.origin == Origin::NONE.word() && !constants.contains(&value.word.number());
            constants
                .extend((is_new && constants.len() < MAX_CONSTANTS).then(|| value.word.number()));
        }
    }
}

impl Machine for Performer<'_, '_> {
    fn register(&self, register: Register) -> Value {
        self.registers[register.index()]
    }

    fn set_register(&mut self, register: Register, value: Value) {
        self.registers[register.index()] = value;
    }

    fn read(&mut self, access: Access) -> Value {
        let setting = self.improviser.setting;
        let made_up =
            self.improviser.number(self.pc, access.size == setting.word_size()).to_le_bytes();
        let byte = |(address, made_up): (u64, u8)| {
            self.written.get(&address).copied().unwrap_or_else(|| {
                let byte = match setting.fixed.contains(address) {
                    true => setting.fixed_byte(address),
                    false => *self.improviser.memory.entry(address).or_insert(made_up),
                };
                Value::new(Word::new(8, byte.into()), Origin::CALLER)
            })
        };
        Value::join(self.words, &addresses(access).zip(made_up).map(byte).collect::<Vec<_>>())
    }

    fn write(&mut self, access: Access, value: Value) {
        let bytes = self.words.split_bytes(value.word).map(|word| Value { word, ..value });
        self.written.extend(addresses(access).zip(bytes));
    }

    fn stop_if(&mut self, condition: Word, stop: Stop) {
        self.stop = self.stop.take().or((!condition.is_zero()).then_some(stop));
    }

    fn bounds(&self, word: Word) -> Interval {
        Interval::new(word.width(), word.number(), 0)
    }
}
