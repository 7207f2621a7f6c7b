//! A device, and a `volatile` object with static storage, reads as any value each time. To a
//! comparison, each access to one is an event.

use binary::dwarf::{Handles, Lead};
use binary::origins::{FarSum, Volatility, far_sums};
use btor2::Op;
use btor2::word::{Interval, Word, Words};

use crate::environment::{DEVICE_ALIGNMENT, FIRST_DEVICE};
use crate::machine::{Choice, Cpu, Kind, Object, Provenance, Stream, Unmodelled, Value};
use crate::program::Suspects;
use crate::query::Query;

/// A constant this near to 0 may as well be an offset into an object.
const MAX_OFFSET: u64 = (32 << 20) - 1;

/// Whether a constant outside the file could be the address of a block of registers.
pub fn looks_like_device(cpu: &Cpu, constant: Word) -> Word {
    let words = cpu.words;
    let is_aligned = words.is(words.slice(constant, 0, DEVICE_ALIGNMENT.ilog2()), 0);
    let is_low =
        words.is_within(constant, Interval::between(constant.width(), 0, FIRST_DEVICE - 1));
    words.unless(is_aligned, is_low)
}

/// Whether DWARF shows that the code adds larger constants to integers, and to no pointer. The
/// answer is one for both sides, or they could differ in what they take for a device.
fn indexes_devices(query: &Query) -> bool {
    *query.indexes_devices.get_or_init(|| {
        let sums = query.sides.iter().flat_map(|side| {
            side.functions().flat_map(|it| far_sums(&side.program, it, MAX_OFFSET))
        });
        sums.max() == Some(FarSum::Integer)
    })
}

/// `sum`, which may be a device with an index of the caller's, or else a pointer of the caller's
/// with an offset that only looks like a device.
pub fn doubt_offset(cpu: &mut Cpu, sum: Value, operands: [Value; 2]) -> Value {
    let (words, query, device) = (cpu.words, cpu.query, Provenance::DEVICE.word());
    if query.process().is_some() || words.and(sum.provenance, device).is_zero() {
        return sum;
    }
    let is_foreign = sum.is_foreign(words);
    if is_foreign == Word::FALSE {
        return sum;
    }
    let is_plain = query.is_about_plain_source();
    let is_any = is_plain || !indexes_devices(query);
    let offsets = Interval::between(query.xlen, cpu.word(!MAX_OFFSET).number(), MAX_OFFSET);
    let is_offset = |it: Value| {
        let is_constant = words.equal(it.provenance, device);
        if is_any { is_constant } else { words.and(is_constant, words.is_within(it.word, offsets)) }
    };
    let is_doubted = words.and(is_foreign, words.any(operands.map(is_offset)));
    if is_plain || query.sides[0].program.suspects == Suspects::None {
        Value {
            provenance: words.ite(is_doubted, Provenance::CALLER.word(), sum.provenance),
            ..sum
        }
    } else {
        cpu.note_if(is_doubted, Choice::Doubted(cpu.pc), sum.word);
        sum
    }
}

pub fn is_device(cpu: &Cpu, address: Value, size: u32) -> Word {
    let (words, Value { word, provenance, shadow }) = (cpu.words, address);
    let is_marked = Provenance::DEVICE.is_in(words, provenance);
    let is_own = Provenance::OWN.is_in(words, provenance);
    let Some(process) = cpu.query.process() else {
        let is_constant = words.is(words.unless(provenance, Provenance::DEVICE.word()), 0);
        let is_given = words.and(is_marked, address.is_foreign(words));
        return match is_constant {
            Word::FALSE => is_given,
            _ => words.or(is_given, words.unless(is_constant, cpu.is_mapped(word))),
        };
    };
    let has_object = shadow.object(words).map_or(Word::FALSE, |it| it.is(words, Kind::REAL));
    // An image may lie at 0, where the offsets of registers look like its own addresses.
    let is_own = words.unless(is_own, process.runtime.board.is_some().into());
    let is_number = words.unless(is_marked, words.or(is_own, has_object));
    let at_constant = match is_number {
        Word::FALSE => is_number,
        _ => words.unless(is_number, cpu.touches(word, 1, &process.deviceless)),
    };
    let is_named = cpu.lies_in(word, size, &process.runtime.named_devices);
    let at_constant = words.or(at_constant, words.unless(is_named, has_object));
    // A linker script may place a device, as a variable that no file defines.
    match cpu.touches(word, size, &process.runtime.elsewhere) {
        _ if has_object == Word::TRUE => Word::FALSE,
        Word::FALSE => at_constant,
        is_elsewhere => {
            let is_placed =
                words.unless(words.and(is_elsewhere, is_volatile(cpu, address, 0)), has_object);
            words.or(at_constant, is_placed)
        }
    }
}

/// Whether the byte at `offset` from `address` is part of a `volatile` variable.
fn is_volatile(cpu: &Cpu, address: Value, offset: u64) -> Word {
    let (words, query) = (cpu.words, cpu.query);
    // C lets only a `volatile` access reach one, which that through any pointer of the caller's is not.
    let is_foreign = address.is_foreign(words);
    if is_foreign == Word::TRUE || query.volatile.is_empty() && query.volatile_by_access.is_empty()
    {
        return Word::FALSE;
    }
    let byte = words.offset(cpu.shared(address.word), offset);
    let by_access = match Provenance::DEVICE.is_in(words, address.provenance) {
        Word::FALSE => Word::FALSE,
        is_marked => words.and(is_marked, cpu.touches(byte, 1, &query.volatile_by_access)),
    };
    words.unless(words.or(cpu.touches(byte, 1, &query.volatile), by_access), is_foreign)
}

/// Whether the code of a function shows that this access may be `volatile`, and whether that is in
/// doubt.
fn inferred(cpu: &Cpu, address: Value) -> (Word, bool) {
    let (words, query, program) = (cpu.words, cpu.query, &cpu.side.program);
    let is_stack = Provenance::STACK.is_in(words, address.provenance);
    if query.process().is_some() || is_stack == Word::TRUE {
        return (Word::FALSE, false);
    }
    let (suspects, is_foreign) = (query.sides[0].program.suspects, address.is_foreign(words));
    let is_variable = || {
        let is_constant = cpu.touches(address.word, 1, &program.image.constant);
        words.or(is_foreign, words.not(words.or(is_stack, is_constant)))
    };
    let takes_hints = match suspects {
        Suspects::All => return (is_variable(), true),
        Suspects::Hinted => !program.image.annotated.contains(&cpu.pc),
        Suspects::Likely | Suspects::None => program.image.annotated.is_empty(),
    };
    let Some(volatility) = takes_hints.then(|| cpu.side.volatility(cpu.pc)).flatten() else {
        return (Word::FALSE, false);
    };
    // Two builds need not show the same, and that must not count as a difference.
    let is_doubted = volatility != Volatility::Device || query.is_comparison();
    let is_such = match volatility {
        _ if is_doubted && suspects == Suspects::None => Word::FALSE,
        Volatility::Device | Volatility::Untyped => is_foreign,
        Volatility::Undescribed | Volatility::Repeated => is_variable(),
    };
    (is_such, is_doubted)
}

/// `address`, for an access that the source makes `volatile`.
pub fn marked(cpu: &mut Cpu, address: Value) -> Value {
    let (words, program) = (cpu.words, &cpu.side.program);
    cpu.machine.note_mark(address.word);
    // The optimised build of a source has no marks, so one that adds to DWARF is in doubt.
    if program.unshared.is_some() {
        if program.suspects == Suspects::None {
            return address;
        }
        let is_stack = Provenance::STACK.is_in(words, address.provenance);
        let is_known = words.or(is_stack, changes_by_itself(cpu, address));
        cpu.note_if(words.not(is_known), Choice::Doubted(cpu.pc), address.word);
    }
    leading(words, address, Lead::Device)
}

fn is_tame(cpu: &Cpu) -> bool {
    cpu.query.process().is_some_and(|process| process.scenario.is_tame)
}

/// Whether `address` is that of a device, or of what a `volatile` parameter points to.
fn is_external(cpu: &Cpu, address: Value, size: u32) -> Word {
    let words = cpu.words;
    let is_argument =
        address.shadow.object(words).map_or(Word::FALSE, |it| it.is(words, Kind::ARGUMENT));
    let is_marked = Provenance::DEVICE.is_in(words, address.provenance);
    let is_given = words.all([is_argument, is_marked, (!is_tame(cpu)).into()]);
    words.or(is_device(cpu, address, size), is_given)
}

fn is_changing_variable(cpu: &Cpu, address: Value, offset: u64) -> Word {
    let is_memory = cpu.query.process().is_some_and(|it| it.scenario.volatile_is_memory);
    if is_memory || is_tame(cpu) { Word::FALSE } else { is_volatile(cpu, address, offset) }
}

/// Whether the byte at `address` reads as any value, in code that rotor has compiled.
pub fn changes_by_itself(cpu: &Cpu, address: Value) -> Word {
    cpu.words.or(is_external(cpu, address, 1), is_changing_variable(cpu, address, 0))
}

/// What an instruction reads at `address`, where memory holds `stored`.
pub fn read(cpu: &mut Cpu, address: Value, stored: Value) -> Value {
    let (words, size) = (cpu.words, stored.word.width() / 8);
    let (is_inferred, is_doubted) = inferred(cpu, address);
    let is_sure = words.unless(is_inferred, is_doubted.into());
    let is_sure = words.or(is_sure, is_external(cpu, address, size));
    let surely_changes = |offset| words.or(is_sure, is_changing_variable(cpu, address, offset));
    let is_guess = match is_doubted {
        true => words.unless(is_inferred, surely_changes(0)),
        false => Word::FALSE,
    };
    let changes = |offset| words.or(surely_changes(offset), is_guess);
    let changes: Vec<Word> = (0..size.into()).map(changes).collect();
    let any = words.any(changes.iter().copied());
    if any == Word::FALSE {
        return stored;
    }
    cpu.record_if(any, address, size, None);
    let chosen = cpu.only_if(any, |cpu| cpu.choose(Stream::Environment, size));
    let chosen = within_types(cpu, address, chosen);
    let word = match changes.iter().all(|&it| it == any) {
        true => chosen,
        false => {
            let bytes = words.split_bytes(chosen).zip(words.split_bytes(stored.word));
            words.join(bytes.zip(changes).map(|((new, old), changes)| words.ite(changes, new, old)))
        }
    };
    cpu.note_if(words.unless(any, is_guess), Choice::Volatile(address.word), word);
    cpu.note_if(is_guess, Choice::Doubted(cpu.pc), word);
    let origin = if cpu.query.process().is_some() { Provenance::NONE } else { Provenance::CALLER };
    // A pointer that has stayed the same still leads to its object.
    let has_changed = words.and(any, words.differ(word, stored.word));
    let origin = Value::ite(words, has_changed, Value::new(stored.word, origin), stored);
    Value { word: words.ite(any, word, stored.word), ..origin }
}

/// `chosen`, with 0 or 1 in each byte that is a `volatile bool`.
fn within_types(cpu: &Cpu, address: Value, chosen: Word) -> Word {
    let (words, flags) = (cpu.words, &cpu.query.volatile_flags);
    let is_foreign = address.is_foreign(words);
    if flags.is_empty() || is_foreign == Word::TRUE {
        return chosen;
    }
    let start = cpu.shared(address.word);
    words.join((0..).zip(words.split_bytes(chosen)).map(|(at, byte)| {
        let is_flag = words.unless(cpu.touches(words.offset(start, at), 1, flags), is_foreign);
        words.ite(is_flag, words.and(byte, byte.like(1)), byte)
    }))
}

/// Records the write of an instruction, if it is an event.
pub fn note_write(cpu: &mut Cpu, address: Value, Value { word: value, provenance, .. }: Value) {
    if !cpu.query.compares_events() {
        return;
    }
    let (words, size) = (cpu.words, value.width() / 8);
    let in_variable = words.any((0..size.into()).map(|at| is_volatile(cpu, address, at)));
    let is_sure = words.or(is_device(cpu, address, size), in_variable);
    let (is_inferred, _) = inferred(cpu, address);
    cpu.note_if(words.unless(is_inferred, is_sure), Choice::Doubted(cpu.pc), value);
    // DMA or a handler may use that local, and no proof compares what it finds there.
    let is_likely = words.and(is_inferred, (cpu.side.program.suspects != Suspects::All).into());
    let is_local = Provenance::STACK.is_in(words, provenance);
    let is_handed_over = words.and(is_local, words.or(is_sure, is_likely));
    if is_handed_over != Word::FALSE {
        cpu.doubt_if(is_handed_over, Unmodelled::LocalToDevice);
    }
    cpu.record_if(words.or(is_sure, is_inferred), address, size, Some(value));
}

/// `pointer`, marked with what it leads to.
pub fn leading(words: &Words, pointer: Value, lead: Lead) -> Value {
    match lead {
        Lead::Device => {
            Value { provenance: words.or(pointer.provenance, Provenance::DEVICE.word()), ..pointer }
        }
        Lead::Handle(index) => pointer.pointing_to(
            words,
            Object::new(Kind::HANDLE, pointer.word, pointer.word.like(index as u64)),
        ),
    }
}

/// `value`, which was read at `address`, marked if DWARF says that it leads to a device.
pub fn loaded_pointer(cpu: &Cpu, address: Value, value: Value) -> Value {
    let (words, Handles { in_statics, targets, .. }) = (cpu.words, &cpu.query.handles);
    if value.word.width() != cpu.query.xlen || in_statics.is_empty() && targets.is_empty() {
        return value;
    }
    let (mut cases, is_foreign) = (Vec::new(), address.is_foreign(words));
    if is_foreign != Word::TRUE {
        let cell = cpu.shared(address.word);
        let (first, last) = cpu.machine.bounds(cell).unsigned();
        let statics = in_statics.range(first..=last);
        cases.extend(
            statics.map(|(&at, &lead)| (words.unless(words.is(cell, at), is_foreign), lead)),
        );
    }
    if let Some(handle) = address.shadow.object(words) {
        for (target, index) in targets.iter().zip(0..) {
            let is_target = words.and(handle.is(words, Kind::HANDLE), words.is(handle.size, index));
            if is_target != Word::FALSE {
                let offset = words.binary(
                    Op::Urem,
                    words.subtract(address.word, handle.start),
                    cpu.word(target.size),
                );
                cases.extend(
                    target
                        .pointers
                        .iter()
                        .map(|(&at, &lead)| (words.and(is_target, words.is(offset, at)), lead)),
                );
            }
        }
    }
    cases.into_iter().fold(value, |other, (is_such, lead)| {
        Value::ite(words, is_such, leading(words, value, lead), other)
    })
}
