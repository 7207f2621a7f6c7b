//! How a hart enters a handler and leaves it.
//!
//! A trap takes the place of a step. So before each one, whoever runs the program asks for the trap
//! of each [`TrapKind`], and has the hart take it in the runs in which it happens.

use binary::isa::{Instruction, Register, length};
use btor2::word::Word;

use super::Flow;
use super::instruction::UNRESERVED;
use super::intrinsics::ILLEGAL_INSTRUCTIONS;
use super::privileged::{MACHINE_MODE, MPIE, MPP};
use crate::environment::Check;
use crate::machine::{Choice, Cpu, Provenance, Stream, Unmodelled, Value};
use crate::memory::origins;

/// The codes of exceptions.
const ILLEGAL_INSTRUCTION: u64 = 2;
const BREAKPOINT: u64 = 3;
const USER_CALL: u64 = 8;
const MACHINE_CALL: u64 = 11;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TrapKind {
    Interrupt,
    Exception,
}

impl TrapKind {
    /// In the order in which they are asked for.
    pub const ALL: [Self; 2] = [Self::Interrupt, Self::Exception];
}

#[derive(Clone, Copy)]
pub struct Trap {
    pub happens: Word,
    /// Where the handler is likely to return to.
    pub resumption: u64,
    kind: TrapKind,
    pc: u64,
    code: Word,
    /// What `mtval` gets, unless the hart leaves it zero.
    detail: u64,
}

impl Cpu<'_> {
    /// The trap that may come in place of the instruction at `pc`.
    pub fn pending_trap(&mut self, kind: TrapKind, pc: u64) -> Option<Trap> {
        self.pc = pc;
        self.query.process()?;
        let trap = match kind {
            TrapKind::Interrupt => self.interrupt(),
            TrapKind::Exception => self.exception(),
        };
        trap.filter(|it| it.happens != Word::FALSE)
    }

    /// One byte of the environment's names the interrupt that comes, if that is enabled.
    fn interrupt(&mut self) -> Option<Trap> {
        let (words, pc) = (self.words, self.pc);
        let matters = self.leave_interrupt_point();
        if matters == Word::FALSE {
            return None;
        }
        // The other modes of `mtvec` belong to controllers that do not ask `mie`.
        let has_controller = words.bit(self.get(Register::MTVEC).word, 1);
        self.give_up_if(words.and(self.takes_interrupts(), has_controller), Unmodelled::NoHandler);
        let may_come = Some(words.and(matters, self.has_enabled_interrupts()))
            .filter(|&it| it != Word::FALSE)?;
        let (choice, enabled) = (
            self.only_if(may_come, |cpu| cpu.choose(Stream::Environment, 1)),
            self.get(Register::MIE).word,
        );
        // Any byte of the upper half stands for the lowest, so that random tests meet some.
        let (mut comes, mut code) = (Word::FALSE, None);
        for candidate in
            (0..self.query.xlen).rev().filter(|&it| words.bit(enabled, it) != Word::FALSE)
        {
            let is_named = words.or(words.is(choice, candidate.into()), words.bit(choice, 7));
            let (is_this, this) =
                (words.and(words.bit(enabled, candidate), is_named), self.word(candidate.into()));
            (comes, code) = (
                words.or(comes, is_this),
                Some(code.map_or(this, |other| words.ite(is_this, this, other))),
            );
        }
        let code = code?;
        Some(Trap {
            happens: words.and(may_come, comes),
            resumption: pc,
            kind: TrapKind::Interrupt,
            pc,
            code,
            detail: 0,
        })
    }

    fn takes_interrupts(&self) -> Word {
        self.words.or(self.get(Register::MSTATUS_MIE).word, self.get(Register::IS_USER).word)
    }

    pub(super) fn has_enabled_interrupts(&self) -> Word {
        self.words.unless(self.takes_interrupts(), self.words.is(self.get(Register::MIE).word, 0))
    }

    /// An instruction that fails a check does so even if it has a handler. Without one, `ecall` goes
    /// to the system, as it always does in rotor's library.
    fn exception(&mut self) -> Option<Trap> {
        let (words, pc, image) = (self.words, self.pc, &self.side.program.image);
        let has_handler = words.not(words.is(self.get(Register::MTVEC).word, 0));
        if has_handler == Word::FALSE || image.patches.contains_key(&pc) {
            return None;
        }
        let (bits, is_user) = (image.instruction_bits(pc)?, self.get(Register::IS_USER).word);
        let is_off = |check| !self.process().scenario.checks.contains(&check);
        let illegal_if = |condition| (condition, self.word(ILLEGAL_INSTRUCTION), bits.into());
        let (condition, code, detail) = match image.instruction_at(pc) {
            Some(Instruction::Ecall) => {
                (Word::TRUE, words.ite(is_user, self.word(USER_CALL), self.word(MACHINE_CALL)), 0)
            }
            Some(Instruction::Ebreak) if is_off(Check::Abort) => {
                (Word::TRUE, self.word(BREAKPOINT), pc)
            }
            _ if !is_off(Check::IllegalInstruction) => return None,
            Some(other) if other.is_privileged() => illegal_if(is_user),
            None if ILLEGAL_INSTRUCTIONS.contains(&bits) => illegal_if(Word::TRUE),
            _ => return None,
        };
        let (happens, resumption) = (words.and(has_handler, condition), pc + length(bits));
        Some(Trap { happens, resumption, kind: TrapKind::Exception, pc, code, detail })
    }

    /// Enters the handler, and gives its address.
    pub fn take_trap(&mut self, Trap { kind, pc, code, detail, .. }: Trap) -> Word {
        self.pc = pc;
        let (words, is_interrupt) = (self.words, kind == TrapKind::Interrupt);
        let [vector, status, was_enabled, was_user] =
            [Register::MTVEC, Register::MSTATUS, Register::MSTATUS_MIE, Register::IS_USER]
                .map(|it| self.get(it).word);
        self.give_up_if(words.or(words.is(vector, 0), words.bit(vector, 1)), Unmodelled::NoHandler);
        let status = self.with_field(status, MPIE, was_enabled);
        self.give(
            Register::MSTATUS,
            self.with_field(status, MPP, words.sign_extend(words.not(was_user), 2)),
        );
        self.give(Register::MSTATUS_MIE, Word::FALSE);
        self.give(Register::IS_USER, Word::FALSE);
        self.give(Register::RESERVATION, self.word(UNRESERVED));
        self.set(Register::MEPC, Value::new(self.word(pc), Provenance::IMAGE));
        self.give(
            Register::MCAUSE,
            self.with_field(code, self.query.xlen - 1, is_interrupt.into()),
        );
        let is_told = if detail == 0 {
            Word::FALSE
        } else {
            words.bit(self.choose(Stream::Environment, 1), 0)
        };
        self.give(Register::MTVAL, words.ite(is_told, self.word(detail), self.word(0)));
        if is_interrupt {
            self.note_if(Word::TRUE, Choice::Interrupt(pc), code);
            self.enter_handler();
        } else {
            self.check_fetch();
            self.depend_if(Word::TRUE);
        }
        let is_vectored = words.and(words.bit(vector, 0), is_interrupt.into());
        let offset = words.ite(is_vectored, self.row(0, code, 4), self.word(0));
        let handler = words.add(words.unless(vector, vector.like(3)), offset);
        self.jump_to(Value::plain(handler));
        handler
    }

    /// `mret`. It ends a function that has not said where to go on.
    pub(super) fn return_from_trap(&mut self) -> Flow {
        if self.query.is_comparison() {
            return self.give_up(Unmodelled::Instruction);
        }
        self.check_privilege(true);
        origins::before_jump(self);
        let (words, status, mut target) =
            (self.words, self.get(Register::MSTATUS).word, self.get(Register::MEPC));
        self.give(Register::MSTATUS_MIE, words.bit(status, MPIE));
        self.give(
            Register::MSTATUS,
            self.with_field(self.with_field(status, MPIE, Word::TRUE), MPP, Word::new(2, 0)),
        );
        let Some(process) = self.query.process() else {
            self.end_if(target.is_foreign(words), true);
            return self.jump_to(target);
        };
        let mode = words.slice(status, MPP, 2);
        let is_user = words.is(mode, 0);
        let is_unprotected = words.and(is_user, words.is(self.get(Register::PMP).word, u64::MAX));
        self.give_up_if(
            words.not(words.or(words.is(mode, MACHINE_MODE), is_unprotected)),
            Unmodelled::Privilege,
        );
        self.give(Register::IS_USER, is_user);
        self.leave_handler();
        if !process.runtime.is_whole {
            target = Value::ite(words, words.is(target.word, 0), self.get(Register::RA), target);
        }
        self.jump_to(target)
    }
}
