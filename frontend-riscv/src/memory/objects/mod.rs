//! The memory model of a whole program: an access has to stay in the live object of its pointer.
//!
//! A pointer without an object gets the weaker check that its address is valid at all.

pub mod alignment;
pub mod arguments;
pub mod frames;
pub mod heap;
mod initial;
pub mod leaks;
pub mod locals;
pub mod locks;
pub mod placement;

use binary::isa::Register;
use btor2::word::{Interval, Word, mask};

pub use initial::static_object;

use super::devices::is_device;
use super::{MemoryModel, unset};
use crate::environment::{Check, Counter, Fault};
use crate::machine::{Access, Cpu, Kind, Object, Provenance, Unmodelled, Value};

/// The most objects that a pointer is looked at one by one for.
const MAX_OBJECTS: usize = 64;

pub struct LiveObjects;

impl MemoryModel for LiveObjects {
    fn load(&self, cpu: &mut Cpu, pointer: Value, size: u32) -> Value {
        let (words, is_device) = (cpu.words, is_device(cpu, pointer, size));
        if is_device == Word::TRUE {
            return Value::plain(Word::new(8 * size, 0));
        }
        let address = cpu.only_if(words.not(is_device), |cpu| {
            if size != cpu.query.word_size() || !cpu.process().runtime.word_wise.contains(cpu.pc) {
                return check_access(cpu, pointer, size, false);
            }
            let is_aligned = words.is(words.slice(pointer.word, 0, size.ilog2()), 0);
            cpu.only_if(words.not(is_aligned), |cpu| check_access(cpu, pointer, size, false));
            check_access(cpu, pointer, 1, false)
        });
        let stored = match unset::is_tracked(cpu) {
            true => unset::read(cpu, address, size),
            false => cpu.machine.read(Access { address, size, is_foreign: Word::FALSE }),
        };
        let provenance = words.unless(stored.provenance, Provenance::CALLER.word());
        let value = initial::with_object(cpu, address, Value { provenance, ..stored });
        arguments::read(cpu, pointer, value)
    }

    fn store(&self, cpu: &mut Cpu, pointer: Value, value: Value) {
        let size = value.word.width() / 8;
        let is_device = is_device(cpu, pointer, size);
        if is_device != Word::FALSE {
            let cause = "a value is written to a device that was never set";
            cpu.only_if(is_device, |cpu| unset::check_use(cpu, value, cause));
        }
        let is_memory = cpu.words.not(is_device);
        if is_memory == Word::FALSE {
            return;
        }
        cpu.only_if(is_memory, |cpu| {
            let address = check_access(cpu, pointer, size, true);
            let value = arguments::written(cpu, pointer, value);
            match unset::is_tracked(cpu) {
                true => unset::write(cpu, address, value),
                false => cpu.poke_value(address, value),
            }
        });
    }

    fn move_stack(&self, cpu: &mut Cpu, sp: Value) -> Value {
        frames::move_stack(cpu, sp)
    }

    fn check_jump(&self, cpu: &mut Cpu, target: Value) {
        unset::check_use(cpu, target, "a jump goes through a pointer that was never set");
        frames::check_target(cpu, target.word);
    }
}

/// Fails the checks that an access would, and says where its bytes are kept.
pub fn check_access(cpu: &mut Cpu, pointer: Value, size: u32, is_write: bool) -> Word {
    let words = cpu.words;
    unset::check_use(cpu, pointer, "an address depends on a value that was never set");
    let mut object = pointer.shadow.object(words).unwrap_or(Object::none(cpu.query.xlen));
    if !cpu.process().scenario.checks.contains(&Check::OutOfBounds) {
        // What an overrun does inside its struct is known, so the run can go on.
        (object.member, object.member_size) = (object.start, object.size);
    }
    let has_object = cpu.settled(object.is(words, Kind::REAL));
    let fault = |check| Fault::access(check, is_write, pointer.word).of(object.start, object.size);
    let mut address = pointer.word;
    if has_object != Word::TRUE {
        let is_mixed = object.is(words, Kind::MIXED);
        address = cpu.only_if(words.not(has_object), |cpu| {
            check_address(cpu, pointer, is_mixed, size, is_write)
        });
    }
    if has_object != Word::FALSE {
        let within = cpu.only_if(has_object, |cpu| {
            let (is_heap, state) = (object.is(words, Kind::HEAP), locks::read(cpu, object.lock));
            let has_failed = words.and(is_heap, words.is(state, heap::FAILED));
            cpu.fail_if(has_failed, Fault::access(Check::NullPointer, is_write, pointer.word));
            check_unsure_member(cpu, object, pointer.word, size);
            let is_outside = is_outside(cpu, object, pointer.word, size);
            cpu.fail_if(
                is_outside,
                fault(Check::OutOfBounds).in_member(object.member, object.member_size),
            );
            let has_ended = words.differ(state, object.key);
            cpu.fail_if(words.and(has_ended, is_heap), fault(Check::UseAfterFree));
            cpu.fail_if(has_ended, fault(Check::OutOfBounds).ended());
            heap::storage(cpu, object, pointer.word)
        });
        address = words.ite(has_object, within, address);
    }
    confine(cpu, object, address, size);
    if is_write {
        let is_protected = cpu.touches(address, size, &cpu.query.protected);
        let starts_inside = cpu.touches(address, 1, &cpu.query.protected);
        let is_constant = cpu.settled(object.is(words, Kind::CONSTANT));
        if cpu.process().runtime.runs_data {
            let is_in_ram = cpu.touches(address, 1, &cpu.side.program.image.writable);
            cpu.give_up_if(words.and(starts_inside, is_in_ram), Unmodelled::PatchedCode);
        }
        cpu.fail_if(words.or(starts_inside, is_constant), fault(Check::WriteToConstant));
        cpu.fail_if(is_protected, fault(Check::OutOfBounds));
    }
    address
}

fn check_unsure_member(cpu: &mut Cpu, object: Object, address: Word, size: u32) {
    if !cpu.side.program.image.references.unsure_members.is_empty() {
        let (words, whole) =
            (cpu.words, Object { member: object.start, member_size: object.size, ..object });
        let [leaves_member, leaves_whole] =
            [object, whole].map(|it| is_outside(cpu, it, address, size));
        let is_unsure = words.and(object.is(words, Kind::UNSURE), leaves_member);
        cpu.give_up_if(words.unless(is_unsure, leaves_whole), Unmodelled::FoldedAddress);
    }
}

/// Whether one of the `size` bytes at `address` lies outside what its pointer may touch.
pub fn is_outside(cpu: &Cpu, object: Object, address: Word, size: u32) -> Word {
    let (words, width, size) = (cpu.words, address.width(), u64::from(size));
    let offset = words.subtract(address, object.member);
    words.not(match (object.member.known(), object.member_size.known()) {
        (_, Some(room)) if room < size => Word::FALSE,
        (Some(start), Some(room)) => words
            .is_within(address, Interval::between(width, start, start.wrapping_add(room - size))),
        (None, Some(room)) => words.is_within(offset, Interval::between(width, 0, room - size)),
        (_, None) => words
            .all([0, size - 1].map(|at| words.less(words.offset(offset, at), object.member_size))),
    })
}

fn check_address(cpu: &mut Cpu, pointer: Value, is_mixed: Word, size: u32, is_write: bool) -> Word {
    let (words, process, address) = (cpu.words, cpu.process(), pointer.word);
    let fault = |check| Fault::access(check, is_write, address);
    cpu.fail_if(cpu.touches(address, 1, &process.null_page), fault(Check::NullPointer));
    let is_elsewhere = cpu.touches(address, size, &process.runtime.elsewhere);
    cpu.give_up_if(is_elsewhere, Unmodelled::Elsewhere);
    cpu.give_up_if(cpu.touches(address, size, &process.command_line), Unmodelled::CommandLine);
    let (is_in_block, block) = heap::holding(cpu, address, size);
    let mut storage = address;
    if is_in_block != Word::FALSE {
        let is_freed = words.differ(locks::read(cpu, block.lock), block.key);
        let fault = fault(Check::UseAfterFree).of(block.start, block.size);
        cpu.fail_if(words.and(is_in_block, is_freed), fault);
        storage = words.ite(is_in_block, heap::storage(cpu, block, address), address);
    }
    let is_library = process.runtime.library.contains(&cpu.pc);
    let valid = [
        is_in_block,
        cpu.lies_in(address, size, &process.statics),
        is_live_stack(cpu, address, size),
        is_handed_out(cpu, address, size),
        words.and(
            (is_library && !is_write).into(),
            cpu.lies_in(address, size, &process.map.inputs()),
        ),
        cpu.lies_in(address, size, &process.map.large_locals),
    ];
    let is_text = words.unless(cpu.touches(address, size, &process.map.texts), is_library.into());
    let is_vector = cpu.touches(address, size, &process.map.vectors);
    cpu.give_up_if(words.or(is_text, is_vector), Unmodelled::CommandLine);
    cpu.fail_if(words.not(words.any(valid)), fault(Check::OutOfBounds));
    if cpu.side.program.image.annotated.contains(&cpu.pc) {
        let is_own = words.unless(Provenance::OWN.is_in(words, pointer.provenance), is_mixed);
        let is_known = words.or(is_own, is_handed_out(cpu, address, size));
        cpu.give_up_if(words.not(is_known), Unmodelled::LostPointer);
    }
    storage
}

fn is_live_stack(cpu: &Cpu, address: Word, size: u32) -> Word {
    match cpu.lies_in(address, size, &cpu.query.layout.stack) {
        Word::FALSE => Word::FALSE,
        is_stack => {
            let is_dead = cpu.words.less(address, cpu.machine.register(Register::SP).word);
            cpu.words.unless(is_stack, is_dead)
        }
    }
}

/// Whether `brk` has given the program these bytes.
fn is_handed_out(cpu: &mut Cpu, address: Word, size: u32) -> Word {
    let (words, data) = (cpu.words, &cpu.process().map.data);
    match cpu.lies_in(address, size, data) {
        Word::FALSE => Word::FALSE,
        is_data => {
            let end = words.offset(address, u64::from(size).wrapping_sub(data.start));
            words.unless(is_data, words.less(cpu.counter(Counter::DataSize), end))
        }
    }
}

/// Tells the machine where an address that has passed its checks lies, so that it need not put
/// all of memory in doubt.
fn confine(cpu: &mut Cpu, object: Object, address: Word, size: u32) {
    if address.known().is_some() || cpu.active != Word::TRUE || cpu.is_entering {
        return;
    } else if object.kind.is_zero() {
        return cpu.machine.confine(Value::plain(address), size);
    }
    let (start, room) = match object.member.known() {
        Some(_) => (object.member, object.member_size),
        None => (object.start, object.size),
    };
    let start = heap::storage(cpu, object, start);
    let (first, last) = match cpu.machine.values(start, MAX_OBJECTS).as_deref() {
        Some([0, only] | [only]) => (*only, *only),
        Some([0, first, .., last] | [first, .., last]) => (*first, *last),
        _ => cpu.machine.bounds(start).unsigned(),
    };
    let room = cpu.machine.bounds(room).unsigned().1.min(cpu.process().map.largest_object());
    let last = room.checked_sub(size.into()).and_then(|rest| last.checked_add(rest));
    if let Some(last) = last.filter(|&last| last <= mask(address.width())) {
        cpu.machine.confine_to(address, Interval::between(address.width(), first, last));
    }
}
