//! The pointers that the file itself holds. They get their objects when they are read.

use binary::elf::Referent;
use btor2::word::Word;

use crate::machine::{Cpu, Kind, Object, Provenance, Value};

/// The most addresses that are told apart, as for any table of constants.
const MAX_ADDRESSES: usize = 4096;

/// `value`, which was read at `address`, with the object that the file's word there points to.
pub fn with_object(cpu: &Cpu, address: Word, mut value: Value) -> Value {
    let (words, (first, last)) = (cpu.words, cpu.machine.bounds(address).unsigned());
    let mut cells = cpu.process().pointers.range(first..=last).peekable();
    let Some(_) = cells.peek() else { return value };
    let addresses = cpu.machine.values(address, MAX_ADDRESSES);
    let has_object = value.shadow.object(words).map_or(Word::FALSE, |it| it.exists(words));
    let read = value;
    for (&cell, pointer) in cells {
        if addresses.as_ref().is_some_and(|all| all.binary_search(&cell).is_err()) {
            continue;
        }
        let is_unchanged = match cpu.query.constant.contains(cell) {
            true => Word::TRUE,
            false => words.unless(words.is(read.word, pointer.address), has_object),
        };
        let mut own = Value::new(
            read.word,
            if pointer.is_device { Provenance::DEVICE } else { Provenance::IMAGE },
        );
        if let Some(referent) = pointer.referent {
            let mut object = static_object(cpu, referent);
            if let Some((offset, size)) = pointer.member {
                (object.member, object.member_size) =
                    (words.offset(object.start, offset), cpu.word(size));
            }
            if pointer.is_unsure {
                object = object.also(words, Kind::UNSURE);
            }
            own = own.pointing_to(words, object);
        }
        value = Value::ite(words, words.and(words.is(address, cell), is_unchanged), own, value);
    }
    value
}

pub fn static_object(cpu: &Cpu, Referent { home, size }: Referent) -> Object {
    let start = home.address(cpu.query.layout.thread_pointer);
    Object::new(Kind::REAL, cpu.word(start), cpu.word(size))
}
