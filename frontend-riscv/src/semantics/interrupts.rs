//! Where an interrupt needs a choice: a partial-order reduction, as in Schlich et al., "Reduction of
//! Interrupt Handler Executions for Model Checking Embedded Software" (HVC 2009).
//!
//! A handler commutes with an instruction that touches nothing of its [`Footprint`]. So every
//! interrupt can be moved back to just after one that does, and only there is it tried.
//!
//! That holds only while handlers keep to the footprint, and neither use nor change the registers of
//! the interrupted code. Each run checks both, and one that fails has the question asked again with
//! a larger footprint. The last resort is a choice before every instruction.

use binary::isa::{Change, Control, CsrKind, Instruction, Register};
use btor2::word::Word;

use crate::environment::{Footprint, Intrinsic};
use crate::machine::{Access, Cpu, Kind, Need, Object, Provenance, Stop, Unmodelled, Value};
use crate::memory::devices::is_device;

const MAX_NESTING: u64 = 3;
/// The room for one register of the interrupted code.
const SLOT_SIZE: u64 = 8;
/// A handler may count on these, so a change to one is a point for an interrupt.
const SHARED: [Register; 3] = [Register::SP, Register::GP, Register::TP];

impl<'a> Cpu<'a> {
    /// `None` if there is nothing to reduce.
    fn footprint(&self) -> Option<&'a Footprint> {
        Some(&self.query.process()?.scenario.handlers).filter(|it| !it.is_unbounded)
    }

    fn is_in_handler(&self) -> Word {
        self.words.not(self.words.is(self.get(Register::NESTING).word, 0))
    }

    /// Whether an interrupt is to be tried here.
    pub(super) fn leave_interrupt_point(&mut self) -> Word {
        let is_point = self.get(Register::IS_INTERRUPTIBLE).word;
        self.give(Register::IS_INTERRUPTIBLE, Word::FALSE);
        if self.footprint().is_some() { is_point } else { Word::TRUE }
    }

    fn interruptible_if(&mut self, condition: Word) {
        let already = self.get(Register::IS_INTERRUPTIBLE).word;
        self.give(Register::IS_INTERRUPTIBLE, self.words.or(already, condition));
    }

    /// Notes that a handler which gets here depends on more than a footprint tells.
    pub(super) fn depend_if(&mut self, condition: Word) {
        if self.footprint().is_some() {
            self.stop_if(
                self.words.and(self.is_in_handler(), condition),
                Stop::Needs(Need::EveryInterrupt),
            );
        }
    }

    fn is_interrupted(&self, value: Value) -> Word {
        value
            .shadow
            .object(self.words)
            .map_or(Word::FALSE, |it| it.is(self.words, Kind::INTERRUPTED))
    }

    /// Comes before each instruction.
    pub(super) fn note_dependence(&mut self, instruction: Instruction) {
        let is_in_handler = self.is_in_handler();
        let is_idle = is_in_handler == Word::FALSE && self.has_enabled_interrupts() == Word::FALSE;
        if is_idle && !instruction.is_privileged() || self.footprint().is_none() {
            return;
        }
        let (target, sources) = instruction.registers();
        let is_opaque = match instruction {
            Instruction::Custom(number) => !matches!(
                self.process().runtime.intrinsics[number],
                Intrinsic::Fail(..)
                    | Intrinsic::Report(..)
                    | Intrinsic::Discard
                    | Intrinsic::Nondet { .. }
            ),
            _ => instruction == Instruction::Ecall,
        };
        // `wfi` and the fences commute with anything.
        let is_point = matches!(
            instruction,
            Instruction::Control(_) | Instruction::Mret | Instruction::Atomic { .. }
        );
        self.interruptible_if((is_point || is_opaque || SHARED[1..].contains(&target)).into());
        if is_in_handler == Word::FALSE {
            return;
        }
        // To save a register and to put it back is no use of it.
        let used = match instruction {
            Instruction::Store { base, .. } => vec![base],
            Instruction::Compound(_) | Instruction::Mret => Vec::new(),
            Instruction::Control(control @ Control { change, csr, .. })
                if csr.kind() == Some(CsrKind::Plain(Register::MEPC))
                    && (change == Change::Write || !control.writes()) =>
            {
                Vec::new()
            }
            _ => sources,
        };
        let uses = self.words.any(used.into_iter().map(|it| self.is_interrupted(self.get(it))));
        self.depend_if(self.words.or(uses, is_opaque.into()));
    }

    /// Comes after a load, or after a store of the `stored` value.
    pub(super) fn note_sharing(&mut self, pointer: Value, size: u32, stored: Option<Value>) {
        let (words, address, is_write) = (self.words, pointer.word, stored.is_some());
        let (is_in_handler, is_enabled) = (self.is_in_handler(), self.has_enabled_interrupts());
        let Some(footprint) =
            self.footprint().filter(|_| [is_in_handler, is_enabled] != [Word::FALSE; 2])
        else {
            return;
        };
        let (sp, is_stack) = (self.get(Register::SP).word, self.touches_stack(address, size));
        if is_enabled != Word::FALSE {
            let is_read =
                if is_write { self.touches(address, size, &footprint.reads) } else { Word::FALSE };
            let is_below = words.less(
                words.offset(words.subtract(sp, address), u64::MAX),
                self.word(footprint.stack),
            );
            let conflicts = [
                self.touches(address, size, &footprint.writes),
                is_read,
                words.and(is_stack, is_below),
            ];
            self.interruptible_if(words.and(self.active, words.any(conflicts)));
        }
        if is_in_handler == Word::FALSE {
            return;
        }
        let top = self.interrupted(self.innermost(), Register::SP).word;
        let is_in_frame = words.unless(
            words.less(words.offset(address, (size - 1).into()), top),
            words.less(address, sp),
        );
        let is_private = words.all([is_stack, self.touches_stack(sp, 1), is_in_frame]);
        self.only_if(words.unless(is_in_handler, is_private), |cpu| {
            cpu.depend_if(stored.map_or(Word::FALSE, |it| cpu.is_interrupted(it)));
            let is_inert = words
                .or(is_device(cpu, pointer, size), cpu.lies_in(address, size, &cpu.query.constant));
            // Only these live for ever.
            let is_static =
                words.unless(cpu.lies_in(address, size, &cpu.process().statics), is_stack);
            cpu.depend_if(words.not(words.or(is_inert, is_static)));
            let is_known = cpu.lies_in(
                address,
                size,
                if is_write { &footprint.writes } else { &footprint.reads },
            );
            cpu.stop_if(
                words.not(words.or(is_inert, is_known)),
                Stop::Needs(Need::Shared { address, size, is_write }),
            );
        });
    }

    /// Comes before `sp` takes this value. Near the end of the stack, a handler may no longer fit.
    pub(super) fn note_stack_depth(&mut self, sp: Word) {
        let (words, is_in_handler) = (self.words, self.is_in_handler());
        let Some(footprint) = self.footprint() else { return };
        if self.has_enabled_interrupts() != Word::FALSE {
            let stack = &self.query.layout.stack;
            let roomy = stack.start.saturating_add(footprint.stack)..stack.end + 1;
            self.interruptible_if(words.not(self.lies_in(sp, 1, &roomy)));
        }
        if is_in_handler != Word::FALSE {
            let top = self.interrupted(self.word(0), Register::SP).word;
            self.depend_if(words.not(words.and(
                self.touches_stack(sp, 1),
                self.touches_stack(words.offset(top, u64::MAX), 1),
            )));
            let depth = words.subtract(top, sp);
            let is_deeper = words.signed_less(self.word(footprint.stack), depth);
            self.stop_if(
                words.and(is_in_handler, is_deeper),
                Stop::Needs(Need::HandlerStack(depth)),
            );
        }
    }

    /// The registers that a handler has to leave as they were.
    fn kept_registers(&self) -> impl Iterator<Item = Register> + use<> {
        let has_floats = self.side.program.image.extensions.has_floats();
        Register::all().into_iter().skip(1).filter(move |&it| match it {
            Register::MEPC => true,
            // Flags only ever get set, in any order.
            Register::FFLAGS => false,
            _ => !it.is_ghost() && (has_floats || !it.is_in_float_unit()),
        })
    }

    fn innermost(&self) -> Word {
        self.words.offset(self.get(Register::NESTING).word, u64::MAX)
    }

    fn slot(&self, level: Word, register: Register) -> Access {
        let start =
            self.process().map.interrupted_registers() + SLOT_SIZE * register.index() as u64;
        let address =
            self.row(start, self.words.slice(level, 0, 2), SLOT_SIZE * Register::COUNT as u64);
        Access {
            address,
            size: register.width(self.query.xlen).div_ceil(8),
            is_foreign: Word::FALSE,
        }
    }

    /// What `register` held when the interrupt of this `level` came.
    fn interrupted(&mut self, level: Word, register: Register) -> Value {
        let value = self.machine.read(self.slot(level, register));
        let provenance = self.words.unless(value.provenance, Provenance::CALLER.word());
        Value {
            provenance,
            ..value.map(|it| self.words.slice(it, 0, register.width(self.query.xlen)))
        }
    }

    pub(super) fn enter_handler(&mut self) {
        let (words, level) = (self.words, self.get(Register::NESTING).word);
        self.give_up_if(words.is(level, MAX_NESTING), Unmodelled::Nesting);
        self.give(Register::NESTING, words.offset(level, 1));
        if self.footprint().is_none() {
            return;
        }
        for register in self.kept_registers() {
            let (value, slot) = (self.get(register), self.slot(level, register));
            self.poke_value(slot.address, value.map(|it| words.zero_extend(it, 8 * slot.size)));
            if !SHARED.contains(&register) && register != Register::FRM {
                let mark = Object::new(
                    Kind::INTERRUPTED,
                    self.word(0),
                    self.word(register.index() as u64),
                );
                self.machine.set_register(register, value.pointing_to(words, mark));
            }
        }
    }

    /// Comes with each `mret`, also that of an exception.
    pub(super) fn leave_handler(&mut self) {
        let (words, is_in_handler, level) = (self.words, self.is_in_handler(), self.innermost());
        if is_in_handler == Word::FALSE {
            return;
        }
        for register in
            self.kept_registers().filter(|_| self.footprint().is_some()).collect::<Vec<_>>()
        {
            let (now, before) = (self.get(register), self.interrupted(level, register));
            // An equal value may be so only at this point.
            let is_own = match now.shadow.object(words) {
                _ if SHARED.contains(&register) || register == Register::FRM => Word::TRUE,
                Some(mark) => words.and(
                    mark.is(words, Kind::INTERRUPTED),
                    words.is(mark.size, register.index() as u64),
                ),
                None => Word::FALSE,
            };
            self.depend_if(words.not(words.and(is_own, words.equal(now.word, before.word))));
            self.machine.set_register(register, Value::ite(words, is_in_handler, before, now));
            let slot = self.slot(level, register);
            self.poke(slot.address, Word::new(8 * slot.size, 0));
        }
        self.give(Register::NESTING, words.ite(is_in_handler, level, self.word(0)));
    }
}
