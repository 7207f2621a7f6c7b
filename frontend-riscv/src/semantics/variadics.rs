//! The arguments of a variadic call: each has a [`Class`], and after the last comes none.

use binary::isa::Register;
use btor2::word::Word;

use crate::environment::{Check, Class, Fault};
use crate::machine::{Cpu, Kind, Object, Value};
use crate::memory::unset;

impl Cpu<'_> {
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

    /// An address that is passed as a number keeps its object.
    pub(super) fn pass_argument(&self, value: Value, class: Word) -> Value {
        let (words, own) = (self.words, self.object_of(value));
        let is_address = words.and(own.is(words, Kind::REAL), words.is(class, Class::Word as u64));
        let classified = Object::new(Kind::PASSED, self.word(0), class);
        self.with_object(value, Object::ite(words, is_address, own, classified))
    }

    pub(super) fn take_argument(&mut self, value: Value, class: Word) -> Value {
        let (words, own) = (self.words, self.object_of(value));
        let has_class = own.is(words, Kind::PASSED);
        let is_wrong = words.or(
            words.and(has_class, words.differ(own.size, class)),
            words.unless(own.is(words, Kind::REAL), words.is(class, Class::Word as u64)),
        );
        let cause = "an argument is read as another type than it was passed as";
        self.fail_if(is_wrong, Fault::new(Check::UndefinedBehaviour, cause));
        self.with_object(value, Object::ite(words, has_class, Object::none(self.query.xlen), own))
    }

    fn object_of(&self, value: Value) -> Object {
        value.shadow.object(self.words).unwrap_or(Object::none(self.query.xlen))
    }

    fn with_object(&self, value: Value, object: Object) -> Value {
        unset::marked(self, value.pointing_to(self.words, object), unset::mask(self, value))
    }
}
