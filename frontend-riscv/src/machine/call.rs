//! How a run begins: any call that the ABI allows.

use std::rc::Rc;

use super::execute::UNRESERVED;
use super::float::WATCHED;
use super::{Context, Machine, Origin, Stop, Value};
use crate::abi::{Parameter, Piece, Slot};
use crate::dwarf::Shape;
use crate::float::{Flagged, Format, Rounding, boxed};
use crate::isa::Register;
use crate::setting::Setting;
use crate::words::{Lifetime, Word, Words};

/// What the caller chooses, but for memory: variables in a model, numbers in a counterexample.
#[derive(Clone, Debug)]
pub struct Call<W> {
    pub registers: [W; Register::COUNT],
    /// The arguments on the stack, from `sp` up.
    pub stack: Vec<W>,
    /// Two memories are equal if they agree at this one address, whatever it is.
    pub probe: W,
}

/// What a run remembers of its start.
#[derive(Clone)]
pub struct Entry {
    pub captured: Rc<Vec<Value>>,
    pub probe: Word,
    pub(super) watched: [Word; WATCHED.len()],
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
}

impl Call<Word> {
    /// Every call at once.
    pub fn any(words: &Words, setting: &Setting) -> Self {
        let signature = setting.sides[0].signature.as_ref();
        let parameters = signature.map_or(&[][..], |signature| &signature.parameters);
        let word = |slot, name| {
            let passed = parameters.iter().find_map(|parameter| {
                Some((parameter, parameter.pieces.iter().find(|piece| piece.slot == slot)?))
            });
            match (signature.and_then(|signature| signature.copy(slot)), passed, slot) {
                (Some(distance), ..) => {
                    Word::new(setting.xlen, setting.layout.stack_pointer + distance)
                }
                (_, _, Slot::Register(register)) if register.is_in_float_unit() => {
                    any_float(words, setting, register, passed)
                }
                (_, Some((parameter, _)), _) if parameter.pieces.len() == 1 => {
                    argument(words, parameter, setting.xlen)
                }
                _ => words.variable(name, setting.xlen, Lifetime::Run),
            }
        };
        let stack = 0..signature.map_or(0, |signature| signature.stack_words);
        Self {
            registers: Register::all()
                .map(|register| word(Slot::Register(register), register.to_string())),
            stack: stack.map(|index| word(Slot::Stack(index), format!("stack{index}"))).collect(),
            probe: words.variable("probe".into(), setting.xlen, Lifetime::Run),
        }
    }
}

/// A narrow integer is widened to 32 bits by the sign of its type, and then by its top bit.
fn argument(words: &Words, Parameter { name, of, .. }: &Parameter, xlen: u32) -> Word {
    let width = match of.shape {
        Shape::Boolean => 1,
        _ if of.is_scalar() => of.bits(),
        _ => xlen,
    };
    let value = words.variable(name.clone(), width, Lifetime::Run);
    words.sign_extend(words.extend(value, width.max(32), of.is_signed()), xlen)
}

/// The first value of a register of the floating-point unit, in which a piece may be `passed`.
fn any_float(
    words: &Words,
    setting: &Setting,
    register: Register,
    passed: Option<(&Parameter, &Piece)>,
) -> Word {
    let name = match passed {
        Some((parameter, _)) if parameter.pieces.len() == 1 => parameter.name.clone(),
        _ => register.to_string(),
    };
    let any = |width| words.variable(name, width, Lifetime::Run);
    match (register, passed) {
        (Register::FRM, _) if !setting.is_rounding_free => Rounding::Rne.word(),
        (Register::FFLAGS, _) if setting.process().is_some() => Word::new(Flagged::FLAGS, 0),
        (_, Some((_, piece))) => boxed(words, any(piece.bits())),
        // The machine may have no wider registers than its convention uses.
        _ if register.is_float() && setting.sides[0].program.image.float_argument_size == 4 => {
            boxed(words, any(Format::Single.bits()))
        }
        _ => any(register.width(setting.xlen)),
    }
}

impl Context<'_> {
    /// Sets `machine` up for the first instruction, and stops it if the call is not assumed.
    pub fn enter(self, machine: &mut dyn Machine, call: &Call<Word>) -> Entry {
        let layout = &self.setting.layout;
        let watched = WATCHED.map(|register| call.registers[register.index()]);
        let mut entry = Entry { captured: Rc::default(), probe: call.probe, watched };
        // The expressions are about the first program, whichever side this is.
        let first = Context { side: &self.setting.sides[0], ..self };
        let mut cpu = first.cpu(machine, &entry);
        cpu.is_entering = true;
        for register in Register::all() {
            cpu.machine.set_register(register, first.first_value(register, call));
        }
        for index in 0..call.stack.len() as u64 {
            let address =
                cpu.word(layout.stack_pointer + index * u64::from(self.setting.word_size()));
            cpu.store(Value::new(address, Origin::STACK), self.passed(Slot::Stack(index), call));
        }
        if self.setting.process().is_some() {
            cpu.start_process();
        }
        for expression in &self.setting.captured {
            let value = cpu.evaluate(expression);
            Rc::make_mut(&mut cpu.entry.captured).push(value);
        }
        for assumption in &self.setting.assumptions {
            let holds = cpu.evaluate(assumption).word;
            cpu.stop_if(self.words.not(holds), Stop::Unassumed);
        }
        entry = cpu.entry;
        machine.set_register(Register::GP, self.first_value(Register::GP, call));
        entry
    }

    fn passed(self, slot: Slot, call: &Call<Word>) -> Value {
        let copy =
            self.setting.sides[0].signature.as_ref().and_then(|signature| signature.copy(slot));
        let others = if self.setting.process().is_some() { Origin::NONE } else { Origin::CALLER };
        Value::new(call.slot(slot), if copy.is_some() { Origin::STACK } else { others })
    }

    fn first_value(self, register: Register, call: &Call<Word>) -> Value {
        let layout = &self.setting.layout;
        let (value, origin) = match (register, self.side.program.global_pointer) {
            (Register::ZERO, _) => (0, Origin::NONE),
            (Register::RA, _) => (layout.exit, Origin::IMAGE),
            (Register::SP, _) => (layout.stack_pointer, Origin::STACK),
            (Register::GP, Some(address)) => (address, Origin::IMAGE),
            (Register::TP, _) => (layout.thread_pointer, Origin::IMAGE),
            (Register::RESERVATION, _) => (UNRESERVED, Origin::NONE),
            (Register::FRM | Register::FFLAGS, _) => {
                return Value::plain(call.registers[register.index()]);
            }
            _ => return self.passed(Slot::Register(register), call),
        };
        Value::new(Word::new(self.setting.xlen, value), origin)
    }
}
