//! What each [`Annotation`] does, and the undefined behaviour that only annotated code shows.
//!
//! A whole program fails a check there. A function traps, as it does for UBSan.

use binary::isa::Register;
use btor2::word::Word;

use crate::environment::{Annotation, Check, Counter, Fault};
use crate::machine::{Cpu, Kind, Object, Provenance, Stop, Stream, Value};
use crate::memory::objects::{is_outside, locals};
use crate::memory::unset;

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
            Annotation::Member => {
                return self.with_member(a, |cpu, it| cpu.narrowed(it, a.word, b.word));
            }
            Annotation::Enclose => {
                return self.with_member(a, |cpu, it| {
                    let offset = words.subtract(it.member, a.word);
                    let is_inside = words.less(words.offset(offset, u64::MAX), b.word);
                    let overhangs = words.less(words.subtract(b.word, offset), it.member_size);
                    let is_flexible = words
                        .equal(words.add(it.member, it.member_size), words.add(it.start, it.size));
                    cpu.widened_if(
                        it,
                        words.unless(is_inside, words.unless(overhangs, is_flexible)),
                    )
                });
            }
            Annotation::EncloseFirst => {
                return self.with_member(a, |cpu, it| {
                    let is_same = [(it.member, a.word), (it.member_size, b.word)];
                    cpu.widened_if(it, words.all(is_same.map(|(x, y)| words.equal(x, y))))
                });
            }
            Annotation::EncloseUnion => {
                return self.with_member(a, |cpu, it| {
                    let is_first = words.equal(it.member, a.word);
                    cpu.widened_if(it, words.unless(is_first, words.less(b.word, it.member_size)))
                });
            }
            Annotation::Difference => self.judge_difference(a, b),
            Annotation::Volatile => {
                return Value {
                    provenance: words.or(a.provenance, Provenance::DEVICE.word()),
                    ..a
                };
            }
            Annotation::Return => self.note_return(a.word),
            Annotation::Returned => self.judge_result(a.word),
            Annotation::Require => {
                let fault =
                    Fault::new(Check::UndefinedBehaviour, "an operation is outside its domain");
                self.violate_if(words.is(a.word, 0), fault);
            }
            Annotation::Junk => {
                let junk = Value::plain(self.choose(Stream::Unset, self.query.word_size()));
                return junk
                    .pointing_to(words, Object::new(Kind::ABSENT, self.word(0), self.word(0)));
            }
        }
        a
    }

    fn with_member(&self, pointer: Value, change: impl FnOnce(&Self, Object) -> Object) -> Value {
        let Some(object) = pointer.shadow.object(self.words) else { return pointer };
        let is_real = self.settled(object.is(self.words, Kind::REAL));
        let changed = Object::ite(self.words, is_real, change(self, object), object);
        unset::marked(self, pointer.pointing_to(self.words, changed), unset::mask(self, pointer))
    }

    /// What `object` allows of the `size` bytes at `start`.
    fn narrowed(&self, object: Object, start: Word, size: Word) -> Object {
        let (words, room) = (self.words, object.member_size);
        let offset = words.subtract(start, object.member);
        let is_inside = self.settled(words.less(offset, room));
        let left = words.subtract(room, offset);
        let is_cut = self.settled(words.less(left, size));
        let member_size = words.ite(is_inside, words.ite(is_cut, left, size), size.like(0));
        Object { member: start, member_size, ..object }
    }

    /// `container_of` leads from an array back to its struct.
    fn widened_if(&self, object: Object, condition: Word) -> Object {
        let whole = Object { member: object.start, member_size: object.size, ..object };
        match (object.member, object.member_size) == (object.start, object.size) {
            true => object,
            false => Object::ite(self.words, self.settled(condition), whole, object),
        }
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
        } else if size > 1 && object.is_some() {
            let is_misaligned = words.not(words.is(words.slice(pointer.word, 0, size.ilog2()), 0));
            let cause = if is_write { "a misaligned write to" } else { "a misaligned read of" };
            let fault = Fault::new(Check::UndefinedBehaviour, cause).with(pointer.word);
            // An overrun is the more telling failure.
            self.fail_if(words.unless(is_misaligned, is_stray), fault);
        }
    }

    /// Only `va_arg` reads an argument through a pointer that has no object.
    pub(super) fn judge_argument(&mut self, base: Register, address: Value, loaded: Value) {
        let (words, is_reload) = (self.words, [Register::SP, Register::FP].contains(&base));
        if let Some(object) = loaded.shadow.object(words).filter(|_| !is_reload) {
            let has_object =
                address.shadow.object(words).map_or(Word::FALSE, |it| it.exists(words));
            let fault =
                Fault::new(Check::UndefinedBehaviour, "an argument is read that was not passed");
            self.fail_if(words.unless(object.is(words, Kind::ABSENT), has_object), fault);
        }
    }

    /// Both have to point into one object, or just past it.
    fn judge_difference(&mut self, a: Value, b: Value) {
        let words = self.words;
        let is_allowed = self.query.process().is_some_and(|it| it.scenario.allows_differences);
        let (Some(x), Some(y), false) =
            (a.shadow.object(words), b.shadow.object(words), is_allowed)
        else {
            return;
        };
        let is_past = |word| words.less(x.size, words.subtract(word, x.start));
        let is_other = words.or(words.differ(x.start, y.start), words.differ(x.lock, y.lock));
        // A `malloc` that has failed leaves two null pointers.
        let are_null = words.and(words.is(a.word, 0), words.is(b.word, 0));
        let is_undefined =
            words.unless(words.any([is_other, is_past(a.word), is_past(b.word)]), are_null);
        let are_real = words.and(x.is(words, Kind::REAL), y.is(words, Kind::REAL));
        let fault = Fault::new(Check::UndefinedBehaviour, Fault::DIFFERENCE);
        self.violate_if(words.and(are_real, is_undefined), fault);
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

    fn violate_if(&mut self, condition: Word, fault: Fault) {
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
