//! The checks of jumps and of the stack pointer, and the frames that `longjmp` may go to.
//!
//! A frame that has called `setjmp` has a token in a table, at its `sp`, until `sp` rises from
//! there. The token holds that place and a serial number, so a later frame there has another.

use crate::abi::STACK_ALIGNMENT;
use crate::isa::Register;
use crate::machine::{Cpu, Origin, Unmodelled, Value};
use crate::process::{Check, Entry, Fault};
use crate::words::Word;

/// Enough to number the places in the largest stack.
const PLACE_BITS: u32 = 21;

impl Cpu<'_> {
    pub(in crate::machine) fn check_target(&mut self, target: Word) {
        let is_code = self.touches(target, 1, self.side.program.image.code.ranges());
        let is_elsewhere = self.touches(target, 1, self.process().runtime.elsewhere.ranges());
        let fault = Fault::new(Check::InvalidJump, "a jump to").with(target);
        self.fail_if(self.words.not(self.words.or(is_code, is_elsewhere)), fault);
    }

    /// The value that `sp` takes for `new`. Start-up code may move to a stack of its own.
    pub(in crate::machine) fn move_stack(&mut self, new: Value) -> Value {
        let (words, old) = (self.words, self.machine.register(Register::SP).word);
        let is_inside = self.touches_stack(words.offset(new.word, u64::MAX), 2);
        let overflows = words.unless(Origin::STACK.is_in(words, new.origin), is_inside);
        self.fail_if(overflows, Fault::new(Check::StackOverflow, "the stack outgrows its room"));
        if self.process().runtime.function.is_none() {
            let is_known = words.or(is_inside, self.is_mapped(words.offset(new.word, u64::MAX)));
            self.give_up_if(words.not(is_known), Unmodelled::Elsewhere);
        }
        if self.process().runtime.has_setjmp {
            let mark = self.mark_at(self.place(old));
            let rises = words.less(old, new.word);
            if rises != Word::FALSE && !self.peek(mark, self.setting.word_size()).is_zero() {
                self.only_if(rises, |cpu| cpu.poke(mark, cpu.word(0)));
            }
        }
        Value { origin: words.ite(is_inside, Origin::STACK.word(), new.origin), ..new }
    }

    pub(super) fn mark_frame(&mut self) {
        let (words, xlen) = (self.words, self.setting.xlen);
        let place = self.place(self.machine.register(Register::SP).word);
        let earlier = self.peek(self.mark_at(place), self.setting.word_size());
        let is_first = words.is(earlier, 0);
        let serial = self.book(Entry::Marks, words.zero_extend(is_first, xlen));
        // The top bit keeps a token from being zero.
        let token = words.join([place, words.slice(serial, 0, xlen - PLACE_BITS - 1), Word::TRUE]);
        let token = words.ite(is_first, token, earlier);
        self.poke(self.mark_at(place), token);
        self.give(Register::T0, token);
    }

    pub(super) fn recall_frame(&mut self) {
        let (words, token) = (self.words, self.machine.register(Register::T0).word);
        let place = words.slice(token, 0, PLACE_BITS);
        let frame = self.row(self.setting.layout.stack.start, place, STACK_ALIGNMENT);
        let is_marked =
            words.equal(self.peek(self.mark_at(place), self.setting.word_size()), token);
        let is_below = words.less(frame, self.machine.register(Register::SP).word);
        let is_live = words.unless(words.and(is_marked, words.sign(token)), is_below);
        let fault = Fault::new(Check::InvalidJump, "a longjmp into no live frame");
        self.fail_if(words.not(is_live), fault);
        self.give(Register::T1, frame);
    }

    pub(super) fn unpoison(&mut self) {
        if !self.process().runtime.instrumented.is_empty() {
            self.poke(self.shadow(self.machine.register(Register::SP).word), Word::new(16, 0));
        }
    }

    fn place(&self, sp: Word) -> Word {
        let offset = self.words.offset(sp, self.setting.layout.stack.start.wrapping_neg());
        self.words.slice(offset, STACK_ALIGNMENT.ilog2(), PLACE_BITS)
    }

    fn mark_at(&self, place: Word) -> Word {
        self.row(self.process().map.mark_table(), place, self.setting.word_size().into())
    }
}
