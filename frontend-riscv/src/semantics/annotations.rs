//! What each [`Annotation`] does, and the undefined behaviour that only annotated code shows.
//!
//! A whole program fails a check there. A function traps, as it does for UBSan.

use btor2::word::Word;

use crate::effective_types::TypedAccess;
use crate::environment::{Annotation, Check, Counter, Fault, Violation};
use crate::machine::{Cpu, Kind, Object, Provenance, Shadow, Stop, Stream, Unmodelled, Value};
use crate::memory::devices;
use crate::memory::objects::{alignment, is_outside, locals};

/// The bytes at the end of memory that hold no object.
const LAST_PAGE: u64 = 4096;

impl Cpu<'_> {
    pub(super) fn annotate(&mut self, annotation: Annotation, a: Value, b: Value) -> Value {
        let words = self.words;
        match annotation {
            Annotation::Declare => return locals::declare(self, a, b.word),
            Annotation::DeclareUnset => return locals::declare_unset(self, a, b.word),
            Annotation::Renew => return locals::renew(self, a),
            Annotation::End => locals::end(self, a.word),
            Annotation::OpenScope => locals::open_scope(self, a.word),
            Annotation::CloseScope => locals::close_scope(self, a.word),
            Annotation::ExtendScope => return locals::extend_scope(self, a.word, b.word),
            Annotation::Member
            | Annotation::Owner
            | Annotation::Enclose
            | Annotation::EncloseFirst
            | Annotation::EncloseUnion
            | Annotation::Retreat
            | Annotation::Protect => return self.rebound(annotation, a, b.word),
            Annotation::Step => self.judge_step(a, b),
            Annotation::Order => self.judge_order(a, b),
            Annotation::Call => self.judge_call(a.word, b.word),
            Annotation::Difference => self.judge_difference(a, b),
            Annotation::Volatile => return devices::marked(self, a),
            Annotation::OutOfRange => {
                self.stop_if(devices::changes_by_itself(self, a), Stop::Unassumed);
            }
            Annotation::Return => self.note_return(a.word),
            Annotation::Returned => self.judge_result(a.word),
            Annotation::Require => {
                let violation = b.word.known().and_then(|it| Violation::from_repr(it as u8));
                self.violate_if(
                    words.is(a.word, 0),
                    violation.unwrap_or(Violation::Domain).fault(),
                );
            }
            Annotation::Pass => return self.pass_argument(a, b.word),
            Annotation::Take => return self.take_argument(a, b.word),
            Annotation::Typed => {
                if let Some(code) = b.word.known() {
                    self.machine.note_type(a.word, TypedAccess::from_code(code));
                }
            }
            Annotation::Unspecified => self.machine.note_unspecified(),
            Annotation::Weak => self.doubt_if(Word::TRUE, Unmodelled::WeakSymbol),
            Annotation::Junk => {
                let junk = Value::plain(self.choose(Stream::Unset, self.query.word_size()));
                return junk
                    .pointing_to(words, Object::new(Kind::ABSENT, self.word(0), self.word(0)));
            }
        }
        a
    }

    /// Whether an access through `pointer` is one of annotated code, or of a string function that such
    /// code has called. A whole program has its own checks for those.
    pub(super) fn is_judged(&self, pointer: Value) -> bool {
        let program = &self.side.program;
        program.image.annotated.contains(&self.pc)
            || pointer.shadow != Shadow::NONE
                && self.query.is_comparison()
                && program.image.annotated.contains(&self.side.entry)
                && program.debug.lines.at(self.pc).is_none()
    }

    /// The compiler makes a wide access only where the source promises its alignment.
    pub(super) fn judge_access(&mut self, pointer: Value, size: u32, is_write: bool) {
        let words = self.words;
        let object = pointer.shadow.object(words);
        let is_stray = object.map_or(Word::FALSE, |it| {
            words.and(it.is(words, Kind::REAL), is_outside(self, it, pointer.word, size))
        });
        if self.query.process().is_none() {
            let has_ended = object.map_or(Word::FALSE, |it| locals::has_ended(self, it));
            self.trap_if(words.or(is_stray, has_ended));
            if self.side.is_source && self.query.is_refinement() {
                self.trap_if(self.is_at_end_of_memory(pointer, size));
            }
        } else if let Some(object) = object.filter(|_| size > 1) {
            let is_misaligned = alignment::is_misaligned(self, object, pointer.word, size);
            let cause = if is_write { "a misaligned write to" } else { "a misaligned read of" };
            let fault = Fault::new(Check::UndefinedBehaviour, cause).with(pointer.word);
            // An overrun is the more telling failure.
            self.fail_if(words.unless(is_misaligned, is_stray), fault);
        }
    }

    /// No object of the caller's lies where `p + 1` could wrap around. A device may come close.
    fn is_at_end_of_memory(&self, pointer: Value, size: u32) -> Word {
        let words = self.words;
        let is_device = Provenance::DEVICE.is_in(words, pointer.provenance);
        let room = words.ite(is_device, self.word(size.into()), self.word(LAST_PAGE));
        let wraps = words.less(words.not(pointer.word), room);
        words.and(pointer.is_foreign(words), wraps)
    }

    /// The result of the function that a question is about counts as used.
    fn note_return(&mut self, lacks_value: Word) {
        if self.query.process().is_some() {
            self.set_counter(Counter::LacksResult, lacks_value);
        }
        let (program, pc) = (&self.side.program, self.pc);
        let is_asked_about =
            program.image.symbols.at(pc).is_some_and(|it| it.address == self.side.function);
        if is_asked_about && program.debug.activations(pc).len() <= 1 {
            self.violate_if(self.words.not(self.words.is(lacks_value, 0)), no_value());
        }
    }

    fn judge_result(&mut self, is_used: Word) {
        if self.query.process().is_some() {
            let lacks_value = self.counter(Counter::LacksResult);
            self.fail_if(self.words.bit(self.words.and(lacks_value, is_used), 0), no_value());
            self.set_counter(Counter::LacksResult, self.word(0));
        }
    }

    pub(super) fn violate_if(&mut self, condition: Word, fault: Fault) {
        match self.query.process() {
            Some(_) => self.fail_if(condition, fault),
            None => self.trap_if(condition),
        }
    }

    /// Ends a call as `ebreak` does.
    pub(super) fn trap_if(&mut self, condition: Word) {
        self.stop_if(self.words.and(condition, self.side.is_source.into()), Stop::Unassumed);
        if !self.side.is_source {
            self.end_if(self.settled(condition), false);
        }
    }
}

fn no_value() -> Fault {
    Fault::new(Check::UndefinedBehaviour, "a function gives no value, and its result is used")
}
