//! How a run begins: any call that the ABI allows.

use std::rc::Rc;

use binary::abi::{Parameter, Piece, Slot, widened};
use binary::dwarf::Shape;
use binary::isa::Register;
use binary::softfloat::{Flagged, Format, Rounding, boxed};
use btor2::word::{Lifetime, Word, Words};

use super::instruction::UNRESERVED;
use super::privileged::fixed_at_start;
use crate::machine::{Context, Cpu, EntryState, Machine, Provenance, Stop, Value, WATCHED};
use crate::memory::{devices, exposure};
use crate::query::{Query, Side};

/// What the caller chooses, but for memory: variables in a model, numbers in a counterexample.
#[derive(Clone, Debug)]
pub struct Call<W> {
    pub registers: [W; Register::COUNT],
    /// The arguments on the stack, from `sp` up.
    pub stack: Vec<W>,
    /// Two memories are equal if they agree at this one address, whatever it is.
    pub probe: W,
}

impl<W: Copy> Call<W> {
    pub fn map<V>(&self, mut change: impl FnMut(W) -> V) -> Call<V> {
        Call {
            registers: self.registers.map(&mut change),
            stack: self.stack.iter().copied().map(&mut change).collect(),
            probe: change(self.probe),
        }
    }

    pub fn slot(&self, slot: Slot) -> W {
        match slot {
            Slot::Register(register) => self.registers[register.index()],
            Slot::Stack(index) => self.stack[index as usize],
        }
    }

    pub fn slot_mut(&mut self, slot: Slot) -> &mut W {
        match slot {
            Slot::Register(register) => &mut self.registers[register.index()],
            Slot::Stack(index) => &mut self.stack[index as usize],
        }
    }
}

impl Call<Word> {
    /// Every call at once.
    pub fn any(words: &Words, query: &Query) -> Self {
        let signature = query.sides[0].signature.as_ref();
        let parameters = signature.map_or(&[][..], |signature| &signature.parameters);
        let word = |slot, name| {
            let passed = parameters.iter().find_map(|parameter| {
                Some((parameter, parameter.pieces.iter().find(|piece| piece.slot == slot)?))
            });
            match (signature.and_then(|signature| signature.copy(slot)), passed, slot) {
                (Some(distance), ..) => {
                    Word::new(query.xlen, query.layout.stack_pointer + distance)
                }
                (_, _, Slot::Register(Register::CHOICES | Register::SAMPLE)) => {
                    Word::new(query.xlen, 0)
                }
                (_, _, Slot::Register(register)) if register.is_privileged() => {
                    let width = register.width(query.xlen);
                    let fixed = fixed_at_start(query, register).map(|it| Word::new(width, it));
                    fixed.unwrap_or_else(|| words.variable(name, width, Lifetime::Run))
                }
                (_, _, Slot::Register(register)) if register.is_in_float_unit() => {
                    any_float(words, query, register, passed)
                }
                (_, Some((parameter, _)), _) if parameter.pieces.len() == 1 => {
                    argument(words, parameter, query.xlen)
                }
                _ => words.variable(name, query.xlen, Lifetime::Run),
            }
        };
        let stack = 0..signature.map_or(0, |signature| signature.stack_words);
        Self {
            registers: Register::all()
                .map(|register| word(Slot::Register(register), register.to_string())),
            stack: stack.map(|index| word(Slot::Stack(index), format!("stack{index}"))).collect(),
            probe: words.variable("probe".into(), query.xlen, Lifetime::Run),
        }
    }
}

fn argument(words: &Words, Parameter { name, of, .. }: &Parameter, xlen: u32) -> Word {
    let width = match of.shape {
        Shape::Boolean => 1,
        _ if of.is_scalar() => of.bits(),
        _ => xlen,
    };
    let value = words.variable(name.clone(), width, Lifetime::Run);
    widened(words, value, of.is_signed(), xlen)
}

/// The first value of a register of the floating-point unit, in which a piece may be `passed`.
fn any_float(
    words: &Words,
    query: &Query,
    register: Register,
    passed: Option<(&Parameter, &Piece)>,
) -> Word {
    let name = match passed {
        Some((parameter, _)) if parameter.pieces.len() == 1 => parameter.name.clone(),
        _ => register.to_string(),
    };
    let any = |width| words.variable(name, width, Lifetime::Run);
    match (register, passed) {
        (Register::FRM, _) if !query.is_rounding_free => Rounding::Rne.word(),
        (Register::FFLAGS, _) if query.process().is_some() => Word::new(Flagged::FLAGS, 0),
        (_, Some((_, piece))) => boxed(words, any(piece.bits())),
        // The machine may have no wider registers than its convention uses.
        _ if register.is_float() && query.sides[0].program.image.float_argument_size == 4 => {
            boxed(words, any(Format::Single.bits()))
        }
        _ => any(register.width(query.xlen)),
    }
}

impl Context<'_> {
    /// Sets `machine` up for the first instruction, and stops it if the call is not assumed.
    pub fn enter(self, machine: &mut dyn Machine, call: &Call<Word>) -> EntryState {
        let layout = &self.query.layout;
        let watched = WATCHED.map(|register| call.registers[register.index()]);
        let parameters = self.query.sides[0].signature.iter().flat_map(|it| &it.parameters);
        let pointers = parameters.filter(|it| matches!(it.of.shape, Shape::Pointer(_)));
        let pointers = pointers.flat_map(|it| &it.pieces).map(|it| call.slot(it.slot)).collect();
        let mut entry =
            EntryState { captured: Rc::default(), probe: call.probe, pointers, watched };
        // The expressions are about the first program, whichever side this is.
        let first = Context { side: &self.query.sides[0], ..self };
        let mut cpu = first.cpu(machine, &entry);
        cpu.is_entering = true;
        for register in Register::all() {
            cpu.machine.set_register(register, first.first_value(register, call));
        }
        self.pass_on_stack(&mut cpu, call, layout.stack_pointer);
        if self.query.process().is_some() {
            cpu.start_process();
        }
        for expression in &self.query.captured {
            let value = cpu.evaluate(expression);
            Rc::make_mut(&mut cpu.entry.captured).push(value);
        }
        for assumption in &self.query.assumptions {
            let holds = cpu.evaluate(assumption).word;
            cpu.stop_if(self.words.not(holds), Stop::Unassumed);
        }
        entry = cpu.entry;
        machine.set_register(Register::GP, self.first_value(Register::GP, call));
        if let Some(exposure) = machine.exposure() {
            let mut cpu = self.cpu(machine, &entry);
            exposure::start(&mut cpu, &exposure);
            if let depth @ 1.. = cpu.depth() {
                self.pass_on_stack(&mut cpu, call, layout.stack_pointer - depth);
            }
        }
        entry
    }

    /// Sets `sp`, and stores the arguments above it.
    pub fn pass_on_stack(self, cpu: &mut Cpu, call: &Call<Word>, sp: u64) {
        let place = |offset| Value::new(Word::new(self.query.xlen, sp + offset), Provenance::STACK);
        cpu.machine.set_register(Register::SP, place(0));
        for index in 0..call.stack.len() as u64 {
            cpu.store(
                place(index * u64::from(self.query.word_size())),
                self.passed(Slot::Stack(index), call),
            );
        }
    }

    fn passed(self, slot: Slot, call: &Call<Word>) -> Value {
        let Side { signature, .. } = &self.query.sides[0];
        let word = call.slot(slot);
        if signature.as_ref().is_some_and(|signature| signature.copy(slot).is_some()) {
            return Value::new(word, Provenance::STACK);
        } else if self.query.process().is_some() {
            return Value::plain(word);
        }
        let lead = self.query.leading_parameters.iter().find(|(other, _)| *other == slot);
        let value = Value::new(word, Provenance::CALLER);
        lead.map_or(value, |&(_, lead)| devices::leading(self.words, value, lead))
    }

    fn first_value(self, register: Register, call: &Call<Word>) -> Value {
        let layout = &self.query.layout;
        if let Some(value) = fixed_at_start(self.query, register) {
            return Value::plain(Word::new(register.width(self.query.xlen), value));
        }
        let image = self.query.process().map(|it| &it.runtime).filter(|it| it.board.is_some());
        let (value, provenance) = match (register, self.side.program.global_pointer) {
            (Register::ZERO, _) => (0, Provenance::NONE),
            (Register::GP | Register::TP, _) if image.is_some() => {
                return Value::plain(call.registers[register.index()]);
            }
            (Register::RA, _) => (image.map_or(layout.exit, |it| it.end), Provenance::IMAGE),
            (Register::SP, _) => (layout.stack_pointer, Provenance::STACK),
            (Register::GP, Some(address)) => (address, Provenance::IMAGE),
            (Register::TP, _) => (layout.thread_pointer, Provenance::IMAGE),
            (Register::COUNTDOWN, _) if self.query.compares_events() => {
                return Value::plain(call.registers[register.index()]);
            }
            (Register::CHOICES | Register::COUNTDOWN | Register::SAMPLE, _) => {
                (0, Provenance::NONE)
            }
            (Register::RESERVATION, _) => (UNRESERVED, Provenance::NONE),
            (Register::FRM | Register::FFLAGS, _) => {
                return Value::plain(call.registers[register.index()]);
            }
            _ => return self.passed(Slot::Register(register), call),
        };
        Value::new(Word::new(self.query.xlen, value), provenance)
    }
}
