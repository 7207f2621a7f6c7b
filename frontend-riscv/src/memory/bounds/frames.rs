//! The checks of jumps and of the stack pointer, and the frames that `longjmp` may go to.
//!
//! A frame that has called `setjmp` has a token in a table, at its `sp`, until `sp` rises from
//! there. The token holds that place and a serial number, so a later frame there has another.

use binary::abi::STACK_ALIGNMENT;
use binary::isa::Register;
use btor2::word::Word;

use super::shadow;
use crate::environment::{Check, Counter, Fault};
use crate::machine::{Cpu, Provenance, Unmodelled, Value};

/// Enough to number the places in the largest stack.
const PLACE_BITS: u32 = 21;

pub fn check_target(cpu: &mut Cpu, target: Word) {
    let is_code = cpu.touches(target, 1, &cpu.side.program.image.code);
    let is_elsewhere = cpu.touches(target, 1, &cpu.process().runtime.elsewhere);
    let fault = Fault::new(Check::InvalidJump, "a jump to").with(target);
    cpu.fail_if(cpu.words.not(cpu.words.or(is_code, is_elsewhere)), fault);
}

/// The value that `sp` takes for `new`. Start-up code may move to a stack of its own.
pub fn move_stack(cpu: &mut Cpu, new: Value) -> Value {
    let (words, old) = (cpu.words, cpu.machine.register(Register::SP).word);
    let is_inside = cpu.touches_stack(words.offset(new.word, u64::MAX), 2);
    let overflows = words.unless(Provenance::STACK.is_in(words, new.provenance), is_inside);
    cpu.fail_if(overflows, Fault::new(Check::StackOverflow, "the stack outgrows its room"));
    if cpu.process().runtime.function.is_none() {
        let is_known = words.or(is_inside, cpu.is_mapped(words.offset(new.word, u64::MAX)));
        cpu.give_up_if(words.not(is_known), Unmodelled::Elsewhere);
    }
    if cpu.process().runtime.has_setjmp {
        let mark = mark_at(cpu, place(cpu, old));
        let rises = words.less(old, new.word);
        if rises != Word::FALSE && !cpu.peek(mark, cpu.query.word_size()).is_zero() {
            cpu.only_if(rises, |cpu| cpu.poke(mark, cpu.word(0)));
        }
    }
    Value { provenance: words.ite(is_inside, Provenance::STACK.word(), new.provenance), ..new }
}

pub fn mark_frame(cpu: &mut Cpu) {
    let (words, xlen) = (cpu.words, cpu.query.xlen);
    let place = place(cpu, cpu.machine.register(Register::SP).word);
    let earlier = cpu.peek(mark_at(cpu, place), cpu.query.word_size());
    let is_first = words.is(earlier, 0);
    let serial = cpu.advance(Counter::Marks, words.zero_extend(is_first, xlen));
    // The top bit keeps a token from being zero.
    let token = words.join([place, words.slice(serial, 0, xlen - PLACE_BITS - 1), Word::TRUE]);
    let token = words.ite(is_first, token, earlier);
    cpu.poke(mark_at(cpu, place), token);
    cpu.give(Register::T0, token);
}

pub fn recall_frame(cpu: &mut Cpu) {
    let (words, token) = (cpu.words, cpu.machine.register(Register::T0).word);
    let place = words.slice(token, 0, PLACE_BITS);
    let frame = cpu.row(cpu.query.layout.stack.start, place, STACK_ALIGNMENT);
    let is_marked = words.equal(cpu.peek(mark_at(cpu, place), cpu.query.word_size()), token);
    let is_below = words.less(frame, cpu.machine.register(Register::SP).word);
    let is_live = words.unless(words.and(is_marked, words.sign(token)), is_below);
    let fault = Fault::new(Check::InvalidJump, "a longjmp into no live frame");
    cpu.fail_if(words.not(is_live), fault);
    cpu.give(Register::T1, frame);
}

pub fn unpoison(cpu: &mut Cpu) {
    if !cpu.process().runtime.instrumented.is_empty() {
        cpu.poke(shadow(cpu, cpu.machine.register(Register::SP).word), Word::new(16, 0));
    }
}

fn place(cpu: &Cpu, sp: Word) -> Word {
    let offset = cpu.words.offset(sp, cpu.query.layout.stack.start.wrapping_neg());
    cpu.words.slice(offset, STACK_ALIGNMENT.ilog2(), PLACE_BITS)
}

fn mark_at(cpu: &Cpu, place: Word) -> Word {
    cpu.row(cpu.process().map.mark_table(), place, cpu.query.word_size().into())
}
