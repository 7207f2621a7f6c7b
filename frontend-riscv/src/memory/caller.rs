//! The memory model of a question about a function: any address is valid, but a pointer that the
//! caller has chosen stays off this call's stack and does not write to constants.

use btor2::word::Word;

use super::MemoryModel;
use super::devices::looks_like_device;
use super::imports::check_import_room;
use super::{exposure, frames};
use crate::machine::{Access, Channel, Cpu, Provenance, Stop, Unmodelled, Value};

pub struct CallerPointers;

impl MemoryModel for CallerPointers {
    fn load(&self, cpu: &mut Cpu, address: Value, size: u32) -> Value {
        let (words, query) = (cpu.words, cpu.query);

        let access = access(cpu, address, size);
        let value = cpu.machine.read(access);
        let is_callers = value.is_foreign(words);
        let value = cpu.part(value);
        if size < 4 || access.is_foreign == Word::TRUE {
            return value;
        }
        // Memory comes from the caller, but not an address that the file itself has put there.
        let is_fixed =
            words.unless(cpu.touches(access.address, 1, &query.fixed), access.is_foreign);
        if is_fixed == Word::FALSE {
            return value;
        }
        let is_address = match value.word.width() {
            width if width < query.xlen => cpu.is_mapped(words.zero_extend(value.word, query.xlen)),
            _ => words.any(whole_words(cpu, value).map(|part| cpu.is_mapped(part.word))),
        };
        let is_own = words.and(words.and(is_fixed, is_address), is_callers);
        // Nor that of a device in a table of constants.
        let is_constant = words.and(is_fixed, cpu.touches(access.address, 1, &query.constant));
        let is_device =
            words.and(words.and(is_constant, is_callers), looks_like_device(cpu, value.word));
        let others = words.ite(is_device, Provenance::DEVICE.word(), value.provenance);
        Value { provenance: words.ite(is_own, Provenance::IMAGE.word(), others), ..value }
    }

    fn store(&self, cpu: &mut Cpu, address: Value, value: Value) {
        let words = cpu.words;

        let access = access(cpu, address, value.word.width() / 8);
        let is_protected = cpu.touches(access.address, access.size, &cpu.query.protected);
        exclude(cpu, access.is_foreign, is_protected, Unmodelled::WriteToConstant);
        cpu.give_up_if(words.unless(is_protected, access.is_foreign), Unmodelled::WriteToConstant);

        let is_private = words.unless(exposure::is_private(cpu, access.address), access.is_foreign);
        if value.word.width() >= cpu.query.xlen {
            let moved = |part| words.differ(cpu.shared_pointer(part), part.word);
            let moves = words.any(whole_words(cpu, value).map(moved));
            cpu.give_up_if(words.unless(moves, is_private), Unmodelled::AddressInComparison);
        }
        let mut value = cpu.part(value);
        if is_private != Word::TRUE && cpu.machine.exposure().is_some() {
            value = published(cpu, words.not(is_private), access, value);
        }
        // Whether two pointers alias must not decide whose pointer a later load gives.
        let public = words.or(value.provenance, Provenance::CALLER.word());
        cpu.machine.write(
            access,
            Value { provenance: words.ite(is_private, value.provenance, public), ..value },
        );
    }

    fn prepare_access(&self, cpu: &mut Cpu, address: Value, size: u32) {
        cpu.machine.confine(address, size);
    }

    fn move_stack(&self, cpu: &mut Cpu, sp: Value) -> Value {
        // Start-up code may move to a stack of its own, which is memory like any other.
        let words = cpu.words;
        let is_outside = match cpu.side.is_optimised_build() {
            // One that gives back too much is wrong, and its return shows that.
            true => words.less(sp.word, cpu.word(cpu.query.layout.stack.start + 1)),
            false => words.not(cpu.touches_stack(words.offset(sp.word, u64::MAX), 1)),
        };
        let is_exhausted = words.and(Provenance::STACK.is_in(words, sp.provenance), is_outside);
        cpu.give_up_if(is_exhausted, Unmodelled::StackExhausted);
        sp
    }

    fn check_jump(&self, cpu: &mut Cpu, target: Value) {
        // A proof has forgotten where an address comes from that it has read back.
        if target.word.known().is_none() || !lets_addresses_out(cpu) {
            cpu.give_up_if(target.is_foreign(cpu.words), Unmodelled::IndirectJump);
        }
    }
}

/// Whether any address in the file may be stored or passed, and come back as the caller's. It takes
/// that both sides have one file, and a proof that makes no use of what such a pointer reads.
fn lets_addresses_out(cpu: &Cpu) -> bool {
    cpu.query.sides[0].is_source && cpu.machine.exposure().is_some()
}

/// `value`, as memory holds it that others can see where `is_public` holds.
fn published(cpu: &mut Cpu, is_public: Word, access: Access, value: Value) -> Value {
    let words = cpu.words;
    exposure::let_out(cpu, is_public, Channel::Store(words.constant_part(access.address)), value);
    frames::show(cpu, words.unless(is_public, cpu.touches_stack(access.address, 1)), value);
    let kept = if lets_addresses_out(cpu) {
        Provenance::DEVICE
    } else {
        Provenance::DEVICE.or(Provenance::ANY_IMAGE)
    };
    Value::ite(
        words,
        is_public,
        Value::flagged(value.word, kept.among(words, value.provenance)),
        value,
    )
}

/// The parts of `value` that could be addresses. On RV32, a double has room for two.
fn whole_words(cpu: &Cpu, value: Value) -> impl Iterator<Item = Value> {
    let xlen = cpu.query.xlen;
    (0..value.word.width() / xlen)
        .map(move |at| value.map(|word| cpu.words.slice(word, at * xlen, xlen)))
}

/// Ends the runs in which a pointer of the caller's leads where none may.
fn access(cpu: &mut Cpu, address: Value, size: u32) -> Access {
    let (words, query) = (cpu.words, cpu.query);
    let is_foreign = address.is_foreign(words);
    let is_ambiguous = address.is_ambiguous(words);
    if words.or(is_foreign, is_ambiguous) != Word::FALSE {
        // Not by the bounds of this path: `memmove` compares a caller's pointer with a local.
        let in_stack = match cpu.touches_stack(address.word, size) {
            Word::TRUE => {
                let stack = &query.layout.stack;
                cpu.touches_given(words.range(address.word), address.word, size, stack)
            }
            in_stack => in_stack,
        };
        let in_stack = words.unless(in_stack, exposure::is_in_reach(cpu, address.word, size));
        if exposure::may_overrun(cpu, address.word) {
            let is_stray = words.and(is_foreign, in_stack);
            match cpu.is_target() {
                true => cpu.give_up_if(is_stray, Unmodelled::StrayLocal),
                false => cpu.end_astray_if(is_stray),
            }
        }
        let barred = if lets_addresses_out(cpu) { &query.unaddressed } else { &query.barred };
        let in_constants = cpu.touches(address.word, size, barred);
        for is_barred in [in_stack, in_constants] {
            exclude(cpu, is_foreign, is_barred, Unmodelled::UnclearPointer);
        }
        if is_ambiguous != Word::FALSE {
            let is_stray =
                words.unless(words.or(in_stack, in_constants), cpu.is_mapped(address.word));
            cpu.give_up_if(words.and(is_ambiguous, is_stray), Unmodelled::UnclearPointer);
        }
        if let Some(usable) = &query.usable {
            let ends = [0, size - 1]
                .map(|at| cpu.touches(words.offset(address.word, at.into()), 1, usable));
            cpu.stop_if(words.unless(is_foreign, words.and(ends[0], ends[1])), Stop::Excluded);
        }
    }
    if is_foreign != Word::TRUE {
        check_import_room(cpu, address, size);
        let is_unclear = cpu.touches(address.word, size, &cpu.side.unclear);
        let cause = match cpu.side.program.unshared {
            Some(_) => Unmodelled::UnsharedVariable,
            None => Unmodelled::UnclearVariable,
        };
        cpu.give_up_if(words.unless(is_unclear, is_foreign), cause);
    }
    let is_never_local = Provenance::STACK.is_in(words, address.provenance) == Word::FALSE;
    let address = if is_foreign == Word::TRUE {
        address.word
    } else {
        words.ite(is_foreign, address.word, cpu.shared(address.word))
    };
    if is_foreign.known().is_none() && is_never_local && lets_addresses_out(cpu) {
        // In C, only a pointer that is made from the address of a local leads to one.
        let is_stray = words
            .unless(cpu.touches_stack(address, size), exposure::is_in_reach(cpu, address, size));
        let overruns = exposure::may_overrun(cpu, address);
        cpu.stop_if(
            is_stray,
            if overruns { Stop::Unmodelled(Unmodelled::StrayLocal) } else { Stop::Excluded },
        );
        return Access { address, size, is_foreign: Word::TRUE };
    }
    Access { address, size, is_foreign }
}

/// Ends the runs in which a pointer of the caller's is barred. One that can lead nowhere else
/// is no free choice of the caller's, so to drop its runs could prove anything. On numbers
/// that is every barred pointer, which lets a replay name the `cause`.
pub fn exclude(cpu: &mut Cpu, is_foreign: Word, is_barred: Word, cause: Unmodelled) {
    if is_barred == Word::TRUE && !cpu.is_entering {
        cpu.give_up_if(is_foreign, cause);
    } else {
        cpu.stop_if(cpu.words.and(is_foreign, is_barred), Stop::Excluded);
    }
}
