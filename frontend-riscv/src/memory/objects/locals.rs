//! The local variables of annotated code.
//!
//! One that is not set holds any bytes, anew in each lifetime. A small one is filled with choices.
//! A large one, and one whose size varies, is moved to memory that nothing has used: the same place
//! in the next of a ring of stacks.

use binary::isa::Register;
use btor2::word::{Word, mask};

use super::{frames, locks};
use crate::environment::{ALIGNMENT_SHIFT, CONSTANT_BIT, Counter, MAX_LOCAL_IN_PLACE};
use crate::machine::{
    Access, Cpu, Kind, MAX_PLACEMENTS, Object, Provenance, Stream, Unmodelled, Value,
};
use crate::memory::exposure;
use crate::prototype::MAX_POINTEE;

/// What the room for an array of variable length is rounded up to.
const ALIGNMENT: u64 = 64;

/// Starts the lifetime of the variable at `pointer`, which in a whole program stays where it is.
pub fn declare(cpu: &mut Cpu, pointer: Value, size: Word) -> Value {
    if cpu.query.process().is_none() {
        return declare_in_function(cpu, pointer, size);
    }
    let mut object = Object::new(Kind::REAL, pointer.word, size);
    object.lock = locks::of_local(cpu, pointer.word);
    object.key = locks::open(cpu, object.lock);
    pointer.pointing_to(cpu.words, object)
}

/// Its object needs no key, and has its alignment there.
fn declare_in_function(cpu: &mut Cpu, pointer: Value, operand: Word) -> Value {
    let (words, own_flag) = (cpu.words, set_flag(cpu, pointer.word, true));
    let size = words.and(operand, operand.like(mask(ALIGNMENT_SHIFT)));
    let key = cpu.word(1 << operand.known().map_or(0, |it| it >> ALIGNMENT_SHIFT & 31));
    if cpu.machine.exposure().is_none() && !cpu.side.outside.is_empty() {
        // A callee can then tell which bytes are unset.
        for at in 0..size.known().unwrap_or(0).min(MAX_POINTEE) {
            let address = words.offset(pointer.word, at);
            let byte = Value::new(cpu.machine.first_contents(address, 1), Provenance::CALLER);
            cpu.machine.write_unset(Access { address, size: 1, is_foreign: Word::FALSE }, byte);
        }
    }
    let is_constant = operand.known().is_some_and(|it| it >> CONSTANT_BIT & 1 == 1);
    let (pointer, lock) =
        exposure::declare(cpu, pointer.word, size, is_constant).unwrap_or((pointer, own_flag));
    let object = Object { lock, key, ..Object::new(Kind::REAL, pointer.word, size) };
    pointer
        .pointing_to(words, if is_constant { object.also(words, Kind::CONSTANT) } else { object })
}

/// The same for one that holds any bytes.
pub fn declare_unset(cpu: &mut Cpu, pointer: Value, size: Word) -> Value {
    let (words, in_place) = (cpu.words, declare(cpu, pointer, size));
    let is_large = words.less(size.like(MAX_LOCAL_IN_PLACE), size);
    if is_large != Word::TRUE {
        cpu.only_if(words.not(is_large), |cpu| fill(cpu, pointer.word, size));
    }
    if is_large == Word::FALSE {
        return in_place;
    }
    let offset = words.offset(pointer.word, cpu.query.layout.stack.start.wrapping_neg());
    let moved = cpu.only_if(is_large, |cpu| in_fresh_memory(cpu, pointer.word, offset, size));
    Value::ite(words, is_large, moved, in_place)
}

/// A pointer to the present lifetime of a variable, from one to any of them.
pub fn renew(cpu: &mut Cpu, pointer: Value) -> Value {
    let Some(object) = pointer.shadow.object(cpu.words) else { return pointer };
    if cpu.query.process().is_none() {
        exposure::renew(cpu, object.lock);
        cpu.write_if_active(object.lock, Value::plain(Word::new(8, 1)));
        return pointer;
    }
    let key = locks::open(cpu, object.lock);
    pointer.pointing_to(cpu.words, Object { key, ..object })
}

pub fn end(cpu: &mut Cpu, address: Word) {
    match cpu.query.process() {
        Some(_) => locks::close(cpu, locks::of_local(cpu, address)),
        None => {
            set_flag(cpu, address, false);
            exposure::end(cpu, address);
        }
    }
}

/// A question on a function has no table of locks. It keeps a flag for each variable in the lower
/// half of the stack, and this gives its address.
fn set_flag(cpu: &mut Cpu, variable: Word, is_live: bool) -> Word {
    let stack = &cpu.query.layout.stack;
    let half = (cpu.query.layout.stack_pointer - stack.start) / 2;
    cpu.give_up_if(
        cpu.words.less(variable, cpu.word(stack.start + half + MAX_PLACEMENTS)),
        Unmodelled::StackExhausted,
    );
    let flag = cpu.words.offset(variable, half.wrapping_neg());
    cpu.write_if_active(flag, Value::plain(Word::new(8, is_live.into())));
    flag
}

/// Whether that flag says that the lifetime of `object` is over.
pub fn has_ended(cpu: &mut Cpu, object: Object) -> Word {
    let (words, is_static) = (cpu.words, cpu.words.is(object.lock, 0));
    match is_static {
        Word::TRUE => Word::FALSE,
        _ => words.unless(words.is(cpu.peek(object.lock, 1), 0), is_static),
    }
}

/// Opens a scope for arrays of variable length. The word at `guard` is its record.
pub fn open_scope(cpu: &mut Cpu, guard: Word) {
    let taken = cpu.counter(Counter::VariableRoom);
    cpu.poke(guard, taken);
    locks::open(cpu, locks::of_local(cpu, guard));
}

pub fn close_scope(cpu: &mut Cpu, guard: Word) {
    let taken = cpu.peek(guard, cpu.query.word_size());
    cpu.set_counter(Counter::VariableRoom, taken);
    end(cpu, guard);
}

/// An array that lives as long as the scope of `guard`. It counts against the stack but leaves `sp`
/// alone, so that later frames keep addresses that are known.
pub fn extend_scope(cpu: &mut Cpu, guard: Word, size: Word) -> Value {
    let (words, stack) = (cpu.words, &cpu.query.layout.stack);
    frames::overflow_if(cpu, words.less(size.like(stack.end - stack.start), size));
    let room = words.unless(words.offset(size, ALIGNMENT - 1), size.like(ALIGNMENT - 1));
    let offset = cpu.advance(Counter::VariableRoom, room);
    frames::check_variable_room(cpu, cpu.machine.register(Register::SP).word);
    in_fresh_memory(cpu, guard, offset, size)
}

/// An object at `offset` in the next stack of the ring, with the lifetime of that at `guard`.
fn in_fresh_memory(cpu: &mut Cpu, guard: Word, offset: Word, size: Word) -> Value {
    let (words, process) = (cpu.words, cpu.process());
    let (ring, serial) =
        (&process.map.large_locals, cpu.advance(Counter::LargeLocals, cpu.word(1)));
    let stacks = (ring.end - ring.start) / process.ring_stride;
    cpu.doubt_if(serial.known().is_some_and(|it| it >= stacks).into(), Unmodelled::LargeLocals);
    let stack = cpu.row(ring.start, words.slice(serial, 0, stacks.ilog2()), process.ring_stride);
    let (start, lock) = (words.add(stack, offset), locks::of_local(cpu, guard));
    let key = locks::read(cpu, lock);
    Value::plain(start)
        .pointing_to(words, Object { lock, key, ..Object::new(Kind::REAL, start, size) })
}

fn fill(cpu: &mut Cpu, start: Word, size: Word) {
    let words = cpu.words;
    let Some(size) = size.known().filter(|_| cpu.active == Word::TRUE) else {
        for at in 0..MAX_LOCAL_IN_PLACE {
            cpu.only_if(words.less(size.like(at), size), |cpu| {
                let byte = cpu.choose(Stream::Unset, 1);
                cpu.poke(words.offset(start, at), byte);
            });
        }
        return;
    };
    let mut at = 0;
    while at < size {
        let length = 1 << (size - at).min(cpu.query.word_size().into()).ilog2();
        let access =
            Access { address: words.offset(start, at), size: length, is_foreign: Word::FALSE };
        let value = Value::new(cpu.choose(Stream::Unset, length), Provenance::CALLER);
        cpu.machine.write_unset(access, value);
        at += u64::from(length);
    }
}
