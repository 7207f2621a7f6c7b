//! What annotated code may not do with pointers, even if it makes no access through them.

use btor2::word::{Word, Words};

use crate::environment::{Violation, is_signature_word};
use crate::machine::{Cpu, Kind, Object, Provenance, Value};

/// The most targets of a call that are looked at one by one, and not as all functions.
const MAX_TARGETS: usize = 64;

impl Cpu<'_> {
    /// Both have to point into one object, or just past it.
    pub(super) fn judge_difference(&mut self, a: Value, b: Value) {
        let words = self.words;
        if self.is_searched_source() {
            // What a callee gives has no known object, but it is no local unless it is on the stack.
            let has_local = Provenance::STACK.is_in(words, words.or(a.provenance, b.provenance));
            let [a, b] = [a, b].map(|it| self.lies_in(it.word, 1, &self.query.layout.stack));
            self.trap_if(words.and(has_local, words.xor(a, b)));
        }
        self.judge_pair([a, b], Violation::Difference, |x, y| {
            let is_past = |word| words.less(x.size, words.subtract(word, x.start));
            words.any([is_other(words, x, y), is_past(a.word), is_past(b.word)])
        });
    }

    pub(super) fn judge_order(&mut self, a: Value, b: Value) {
        let words = self.words;
        self.judge_pair([a, b], Violation::Order, |x, y| is_other(words, x, y));
    }

    pub(super) fn judge_step(&mut self, result: Value, base: Value) {
        let words = self.words;
        if self.query.process().is_none() {
            // No object fills half of memory.
            if self.is_searched_source() {
                let is_down = words.sign(words.subtract(result.word, base.word));
                self.trap_if(words.xor(is_down, words.less(result.word, base.word)));
            }
            return;
        }
        self.judge_pair([result, base], Violation::BeforeObject, |_, object| {
            let is_before = |it: Value| words.sign(words.subtract(it.word, object.start));
            words.unless(is_before(result), is_before(base))
        });
    }

    /// Some traps only keep false alarms from a search for a difference, and would slow a proof.
    fn is_searched_source(&self) -> bool {
        self.side.is_source && self.query.process().is_none() && self.machine.exposure().is_none()
    }

    fn judge_pair(
        &mut self,
        [a, b]: [Value; 2],
        violation: Violation,
        is_undefined: impl FnOnce(Object, Object) -> Word,
    ) {
        let words = self.words;
        let is_allowed = self.query.process().is_some_and(|it| it.scenario.allows_stray_pointers);
        let (Some(x), Some(y), false) =
            (a.shadow.object(words), b.shadow.object(words), is_allowed)
        else {
            return;
        };
        // A `malloc` that has failed leaves two null pointers.
        let are_null = words.and(words.is(a.word, 0), words.is(b.word, 0));
        let are_real = words.and(x.is(words, Kind::REAL), y.is(words, Kind::REAL));
        self.violate_if(
            words.and(are_real, words.unless(is_undefined(x, y), are_null)),
            violation.fault(),
        );
    }

    /// A function without a word for its type, such as one of the library, may be called by any.
    pub(super) fn judge_call(&mut self, target: Word, expected: Word) {
        let (words, image) = (self.words, &self.side.program.image);
        let all = || image.symbols.functions().map(|it| it.address).collect();
        let targets = self.machine.values(target, MAX_TARGETS).unwrap_or_else(all);
        let is_annotated =
            |it: &u64| image.annotated.contains(it) && image.symbols.starts_function(*it);
        let is_wrong = targets.into_iter().filter(is_annotated).filter_map(|function| {
            let own = Some(image.word(function - 4) as u32).filter(|&it| is_signature_word(it))?;
            Some(words.unless(words.is(target, function), words.is(expected, own.into())))
        });
        self.violate_if(words.any(is_wrong), Violation::FunctionType.fault());
    }

    /// Whether both point into one object. Asking that shows nothing of where it lies.
    pub(super) fn is_same_object(&self, a: Value, b: Value) -> Word {
        let words = self.words;
        let objects = a.shadow.object(words).zip(b.shadow.object(words));
        objects.map_or(Word::FALSE, |(x, y)| {
            words.unless(x.is(words, Kind::REAL), is_other(words, x, y))
        })
    }
}

fn is_other(words: &Words, x: Object, y: Object) -> Word {
    words.or(words.differ(x.start, y.start), words.differ(x.lock, y.lock))
}
