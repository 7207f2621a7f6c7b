//! The command line and the environment: any number of strings, each of any length.
//!
//! Nothing is written for them. A string has a slot of free memory, whose first bytes give its
//! length, and its last byte reads as zero. A vector is kept as its difference from the pointers to
//! those slots, in memory that starts with zeros.

use btor2::Op;
use btor2::word::Word;

use crate::environment::{Counter, TEXT_SLOT};
use crate::machine::{Choice, Cpu, Kind, Object, Shadow, Stream, Unmodelled, Value};

/// Linux takes no string of more than 128 KiB, and not nearly this many.
const LENGTH_BITS: u32 = 17;
const COUNT_BITS: u32 = 19;
/// The same in a tame environment.
const TAME_LENGTH_BITS: u32 = 6;
const TAME_COUNT_BITS: u32 = 2;
/// Where a string starts in its slot.
const HEADER: u64 = 16;
/// How many different names `getenv` can be asked for.
const MAX_VARIABLES: u64 = 32;

/// The three series of strings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum List {
    Arguments,
    Environment,
    Variables,
}

/// A new vector, and the number of its strings. There is always the program's name.
pub fn vector(cpu: &mut Cpu, list: List) -> (Value, Word) {
    let (words, process, size) = (cpu.words, cpu.process(), u64::from(cpu.query.word_size()));
    let bits = if process.scenario.is_tame { TAME_COUNT_BITS } else { COUNT_BITS };
    let others = words.slice(cpu.choose(Stream::Environment, 4), 0, bits);
    let count = cpu.row((list == List::Arguments).into(), others, 1);
    let start = cpu.word(vector_start(cpu, list));
    let object = Object::new(Kind::VECTOR, start, cpu.row(size, count, size));
    (Value::plain(start).pointing_to(words, object), count)
}

fn vector_start(cpu: &Cpu, list: List) -> u64 {
    let area = &cpu.process().map.vectors;
    if list == List::Arguments { area.start } else { area.start.midpoint(area.end) }
}

/// The string with this `index`, counted through all lists.
fn text(cpu: &mut Cpu, index: Word) -> Object {
    let (words, process) = (cpu.words, cpu.process());
    let slot = cpu.row(process.map.texts.start, index, TEXT_SLOT);
    let bits = if process.scenario.is_tame { TAME_LENGTH_BITS } else { LENGTH_BITS };
    let length = words.slice(cpu.machine.first_contents(slot, 4), 0, bits);
    Object::new(Kind::TEXT, words.offset(slot, HEADER), cpu.row(1, length, 1))
}

fn slots_per_list(cpu: &Cpu) -> u64 {
    let area = &cpu.process().map.texts;
    (area.end - area.start) / 3 / TEXT_SLOT
}

/// What a read through `pointer` gives, where memory holds `stored`.
pub fn read(cpu: &mut Cpu, pointer: Value, stored: Value) -> Value {
    let words = cpu.words;
    let Some(object) = pointer.shadow.object(words) else { return stored };
    let mut value = stored;
    let is_text = cpu.settled(object.is(words, Kind::TEXT));
    if is_text != Word::FALSE {
        let cleared = words.unless(stored.word, terminator(cpu, object, pointer.word, stored.word));
        value.word = words.ite(is_text, cleared, stored.word);
    }
    let Some((is_vector, first)) = entry(cpu, object, pointer.word, stored) else { return value };
    let is_unchanged = words.is(stored.word, 0);
    let shadow = Shadow::ite(words, is_unchanged, first.shadow, stored.shadow);
    let now = Value { word: words.xor(stored.word, first.word), shadow, ..stored };
    Value::ite(words, is_vector, now, value)
}

/// What memory has to hold for a write of `value` through `pointer`.
pub fn written(cpu: &mut Cpu, pointer: Value, value: Value) -> Value {
    let words = cpu.words;
    let Some(object) = pointer.shadow.object(words) else { return value };
    let is_text = cpu.settled(object.is(words, Kind::TEXT));
    if is_text != Word::FALSE {
        let last = words.and(value.word, terminator(cpu, object, pointer.word, value.word));
        cpu.give_up_if(words.unless(is_text, words.is(last, 0)), Unmodelled::CommandLine);
    }
    let Some((is_vector, first)) = entry(cpu, object, pointer.word, value) else { return value };
    value.map(|word| words.ite(is_vector, words.xor(word, first.word), word))
}

/// The mask of the string's last byte, in a word `like` that at `address`.
fn terminator(cpu: &Cpu, text: Object, address: Word, like: Word) -> Word {
    let (words, offset) = (cpu.words, cpu.words.subtract(address, text.start));
    let is_last = |at: u32| words.equal(words.offset(offset, (at + 1).into()), text.size);
    words.join((0..like.width() / 8).map(|at| words.sign_extend(is_last(at), 8)))
}

/// Whether `object` is a vector, and its first entry at `address`. `None` if it is none.
fn entry(cpu: &mut Cpu, object: Object, address: Word, moved: Value) -> Option<(Word, Value)> {
    let (words, size) = (cpu.words, cpu.query.word_size());
    let is_vector = cpu.settled(object.is(words, Kind::VECTOR));
    if is_vector == Word::FALSE || moved.word.width() != cpu.query.xlen {
        cpu.give_up_if(is_vector, Unmodelled::CommandLine);
        return None;
    }
    let offset = words.subtract(address, object.start);
    let index = words.binary(Op::Srl, offset, cpu.word(size.ilog2().into()));
    let is_last = words.equal(words.offset(offset, size.into()), object.size);
    let slots = slots_per_list(cpu);
    let has_slot = words.or(is_last, words.less(index, cpu.word(slots)));
    cpu.give_up_if(words.unless(is_vector, has_slot), Unmodelled::CommandLine);
    let is_argument = words.is(object.start, vector_start(cpu, List::Arguments));
    let first_slot = words.ite(is_argument, cpu.word(0), cpu.word(slots));
    let slot = words.zero_extend(words.slice(index, 0, slots.ilog2()), cpu.query.xlen);
    let text = text(cpu, words.add(first_slot, slot));
    let vector = if is_argument == Word::TRUE { "argv" } else { "envp" };
    let choice = Choice::Entry { vector, index, size: text.size };
    cpu.note_if(words.unless(is_vector, is_last), choice, text.start);
    let word = words.ite(is_last, cpu.word(0), text.start);
    let object = Object::ite(words, is_last, Object::none(cpu.query.xlen), text);
    Some((is_vector, Value::plain(word).pointing_to(words, object)))
}

/// What `getenv` gives for the `name` with this `hash`: the same each time.
pub fn variable(cpu: &mut Cpu, name: Word, hash: Word) -> Value {
    let (words, size) = (cpu.words, cpu.query.word_size());
    let (table, count) = (cpu.process().map.variable_names(), cpu.counter(Counter::Variables));
    let mut index = count;
    for known in 0..cpu.machine.bounds(count).unsigned().1.min(MAX_VARIABLES) {
        let other = cpu.peek(cpu.word(table + known * u64::from(size)), size);
        let is_same = words.and(words.equal(other, hash), words.less(cpu.word(known), count));
        index = words.ite(is_same, cpu.word(known), index);
    }
    cpu.give_up_if(words.is(index, MAX_VARIABLES), Unmodelled::CommandLine);
    cpu.advance(Counter::Variables, words.zero_extend(words.equal(index, count), cpu.query.xlen));
    let index = words.slice(index, 0, MAX_VARIABLES.ilog2());
    cpu.poke(cpu.row(table, index, size.into()), hash);
    let text = text(cpu, cpu.row(List::Variables as u64 * slots_per_list(cpu), index, 1));
    let is_set = words.bit(cpu.machine.first_contents(words.offset(text.start, u64::MAX), 1), 0);
    let value = Value::ite(
        words,
        is_set,
        Value::plain(text.start).pointing_to(words, text),
        Value::plain(cpu.word(0)),
    );
    cpu.note_if(Word::TRUE, Choice::Variable { name, size: text.size }, value.word);
    value
}
