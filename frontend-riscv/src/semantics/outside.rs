//! A call of a function whose code is not there, in a comparison.
//!
//! It is an event, and the callee does a few of the things that it might: it gives any result,
//! fills the locals that it is handed, and changes one byte of the caller's. So a difference that
//! shows is real, and the lack of one is no proof. Proofs skip the call, in `equivalence`.

use std::hash::BuildHasher;

use binary::abi::{Slot, widened};
use binary::isa::{Decoded, Register};
use binary::softfloat::{FLEN, boxed};
use btor2::word::Word;
use rustc_hash::FxBuildHasher;

use super::Flow;
use crate::machine::{
    Access, Choice, Cpu, Event, EventKind, Part, Provenance, Stop, Stream, Unmodelled, Value,
};
use crate::memory::frames::{self, LocalByte};
use crate::memory::objects::is_outside;
use crate::prototype::{
    Argument, MAX_POINTEE, Outside, Pointee, Promise, RESULT_REGISTERS, Returned,
};

/// The kinds of accesses lie below this.
const CALL_KINDS: u64 = 1 << 8;
/// Where a call through a pointer has that. A callee may use this register as it likes.
pub const CALLEE: Register = Register::T1;

impl Cpu<'_> {
    pub fn passed_in(&mut self, slot: Slot) -> Value {
        match slot {
            Slot::Register(register) => self.get(register),
            Slot::Stack(index) => {
                let size = self.query.word_size();
                let address =
                    self.words.offset(self.get(Register::SP).word, index * u64::from(size));
                self.machine.read(Access { address, size, is_foreign: Word::FALSE })
            }
        }
    }

    /// Where a jump to `target` leads. One that the caller has chosen is a call of an unknown function.
    pub(super) fn through_pointer(&mut self, target: Value, is_call: bool) -> Value {
        let (words, query) = (self.words, self.query);
        let is_source = query.sides[0].is_source;
        let unknown = match is_source {
            true => query.pointer_prototypes.first().map(|_| query.layout.unknown_callee(0)),
            false => self.side.pointer_calls.get(&self.pc).copied(),
        };
        let Some(unknown) = unknown else { return target };
        // In one file, a proof need not know the callee, as long as both sides have the same.
        let is_chosen = match self.machine.exposure() {
            Some(_) if target.word.known().is_some() => Word::FALSE,
            Some(_) if is_call && is_source => Word::TRUE,
            _ => target.is_foreign(words),
        };
        if is_chosen == Word::FALSE {
            return target;
        }
        self.trap_if(words.and(is_chosen, words.is(target.word, 0)));
        self.set(CALLEE, Value::ite(words, is_chosen, target, self.get(CALLEE)));
        Value::ite(words, is_chosen, Value::new(self.word(unknown), Provenance::IMAGE), target)
    }

    pub(super) fn call_outside(&mut self, Outside { name, prototype }: &Outside) -> Flow {
        let words = self.words;
        self.doubt_if(Word::TRUE, Unmodelled::Call);
        let mut parts = vec![self.word(FxBuildHasher.hash_one(name) | CALL_KINDS).into()];
        if name.is_none() {
            // An optimiser that knows the function may call it by name.
            let callee = self.get(CALLEE).word;
            self.stop_if(self.is_mapped(callee), Stop::Excluded);
            parts.push(callee.into());
        }
        let (mut arguments, mut locals) = (Vec::new(), Vec::new());
        for argument in prototype.arguments.iter().filter(|it| it.is_defined) {
            let value = self.passed_in(argument.slot);
            let seen = self.comparable(argument, value);
            let is_open = Provenance::INEXACT_STACK.is_in(words, value.provenance);
            parts.extend(self.in_words(seen).into_iter().map(|word| Part { word, is_open }));
            arguments.push(words.and(value.word, value.word.like(argument.bits)));
            locals.extend(argument.local.map(|it| (value, it)));
        }
        let (mut filled, mut is_unfilled) = (Vec::new(), Word::FALSE);
        for (pointer, pointee) in locals {
            let (is_local, bytes) = self.bytes_of_local(pointer, pointee);
            parts.extend(bytes.iter().map(|it| self.byte_of_local(is_local, it)));
            if let Some(first) = bytes.first().filter(|_| pointee.is_writable) {
                is_unfilled = words.or(is_unfilled, words.unless(is_local, first.is_handed));
                filled.extend(bytes);
            }
        }
        let (is_in_reach, byte) = self.byte_in_reach();
        parts.push(self.byte_seen(is_in_reach, byte));
        let is_sampled =
            words.less(self.get(Register::COUNTDOWN).word, self.word(parts.len() as u64));
        self.record(Event { kind: EventKind::Call { callee: name.clone(), arguments }, parts });
        self.end_in_call(is_sampled);
        if prototype.never_returns {
            self.end_if(Word::TRUE, false);
            return Flow::Nowhere;
        }
        self.flip_byte_in_reach(is_in_reach, byte);
        // The other side may know the extent of its variable.
        self.give_up_if(is_unfilled, Unmodelled::LocalAddress);
        for LocalByte { address, is_handed, mask } in filled {
            let byte = words.and(self.choose(Stream::Environment, 1), mask);
            let byte = Value::new(byte, Provenance::CALLER);
            self.only_if(is_handed, |cpu| cpu.write_if_active(address, byte));
        }
        match prototype.promise {
            // Any other result might be an object that the caller has chosen.
            Promise::Fresh => self.set(Register::A0, Value::new(self.word(0), Provenance::CALLER)),
            _ => self.give_any(prototype.result),
        }
        self.note_if(
            (prototype.result != Returned::Nothing).into(),
            Choice::Given(self.pc),
            self.get(result_register(prototype.result)).word,
        );
        self.execute(self.pc, Decoded::RETURN)
    }

    /// An argument, but nothing of where a local lies, and of a constant only its first byte.
    fn comparable(&mut self, argument: &Argument, value: Value) -> Word {
        let words = self.words;
        let mut word = value.word;
        if argument.may_be_address && word.width() == self.query.xlen {
            word = self.shared_pointer(value);
            let is_own = Provenance::ANY_IMAGE.is_in(words, value.provenance);
            let is_constant = words.and(is_own, self.touches(word, 1, &self.query.constant));
            if is_constant != Word::FALSE {
                let is_code = self.touches(value.word, 1, &self.side.program.image.code);
                let first = self
                    .machine
                    .read(Access { address: word, size: 1, is_foreign: Word::TRUE })
                    .word;
                let first =
                    words.ite(is_code, word.like(0), words.zero_extend(first, word.width()));
                word = words.ite(is_constant, first, word);
            }
        }
        let is_local = Provenance::STACK.is_in(words, value.provenance);
        words.ite(is_local, word.like(0), words.and(word, word.like(argument.bits)))
    }

    /// Whether `pointer` leads to a local, and the bytes that count then.
    fn bytes_of_local(&mut self, pointer: Value, pointee: Pointee) -> (Word, Vec<LocalByte>) {
        let (words, size) = (self.words, pointee.size.min(MAX_POINTEE));
        let is_local = words.and(
            Provenance::STACK.is_in(words, pointer.provenance),
            self.touches_stack(pointer.word, 1),
        );
        if let Some(object) = pointer.shadow.object(words).filter(|_| size > 0) {
            let is_shorter = is_outside(self, object, pointer.word, size as u32);
            self.stop_if(words.and(is_local, is_shorter), Stop::Excluded);
        }
        let addresses = (0..size).map(|at| words.offset(pointer.word, at));
        if self.query.sides[0].is_source || is_local == Word::FALSE {
            let mask = Word::new(8, u8::MAX.into());
            let byte = |address| LocalByte { address, is_handed: is_local, mask };
            return (is_local, addresses.map(byte).collect());
        }
        (is_local, frames::handed_bytes(self, is_local, pointer.word, addresses))
    }

    /// A declaration has left the byte as memory started, so that is what an unset one holds.
    fn byte_of_local(&mut self, is_local: Word, local: &LocalByte) -> Part {
        let (words, &LocalByte { address, is_handed, .. }) = (self.words, local);
        if is_local == Word::FALSE {
            return self.word(0).into();
        }
        let byte = self.machine.read(Access { address, size: 1, is_foreign: Word::FALSE });
        let is_unset = words.equal(byte.word, self.machine.first_contents(address, 1));
        let is_unset = words.unless(is_unset, self.is_target().into());
        let is_open = words.and(is_local, words.or(is_unset, words.not(is_handed)));
        let part = self.byte_seen(is_local, byte);
        Part { is_open: words.or(part.is_open, is_open), ..part }
    }

    /// A byte of an address says nothing of what lies there.
    fn byte_seen(&self, is_seen: Word, byte: Value) -> Part {
        let words = self.words;
        let is_address = Provenance::STACK.or(Provenance::ANY_IMAGE).is_in(words, byte.provenance);
        Part {
            word: words.ite(is_seen, words.zero_extend(byte.word, self.query.xlen), self.word(0)),
            is_open: words.and(is_seen, is_address),
        }
    }

    /// The byte at the probe, and whether another file can get at it.
    fn byte_in_reach(&mut self) -> (Word, Value) {
        let (address, query) = (self.entry.probe, self.query);
        let is_in_reach = self.words.not(self.touches(address, 1, &query.out_of_reach));
        match is_in_reach {
            Word::FALSE => (is_in_reach, Value::plain(Word::new(8, 0))),
            _ => (
                is_in_reach,
                self.machine.read(Access { address, size: 1, is_foreign: Word::TRUE }),
            ),
        }
    }

    /// A change that is zero by default leaves a run as it is when only the probe moves.
    fn flip_byte_in_reach(&mut self, is_in_reach: Word, byte: Value) {
        if is_in_reach != Word::FALSE {
            let (words, position) = (self.words, self.get(Register::CHOICES).word);
            let change = self.chosen(Stream::Invented, position, 1);
            let flipped =
                byte.map(|it| words.xor(it, words.ite(is_in_reach, change, change.like(0))));
            let access = Access { address: self.entry.probe, size: 1, is_foreign: Word::TRUE };
            self.machine.write(access, Value::new(flipped.word, Provenance::CALLER));
        }
    }

    fn give_any(&mut self, result: Returned) {
        let (words, xlen) = (self.words, self.query.xlen);
        let chosen = self.choose(Stream::Environment, FLEN / 8);
        let (register, word) = match result {
            Returned::Nothing => return,
            Returned::Integer { bits, is_signed } => {
                (Register::A0, widened(words, words.slice(chosen, 0, bits), is_signed, xlen))
            }
            Returned::Float { bits } => (Register::FA0, boxed(words, words.slice(chosen, 0, bits))),
            Returned::Bits(_) => {
                for register in RESULT_REGISTERS {
                    self.give(register, Word::new(register.width(xlen), 0));
                }
                // Every type has the values 0 and 1.
                (Register::A0, words.zero_extend(words.bit(chosen, 0), xlen))
            }
        };
        self.set(register, Value::new(word, Provenance::CALLER));
    }
}

fn result_register(result: Returned) -> Register {
    if let Returned::Float { .. } = result { Register::FA0 } else { Register::A0 }
}
