//! Gives an address that the code makes itself its object: by a relocation, or else by what
//! [`binary::origins`] finds. Annotated code names its local variables itself.

use binary::elf::Home;
use binary::isa::Register;
use binary::origins::{Base, Extent, Origins, Role, Top};
use btor2::word::Word;

use super::objects::{locks, static_object};
use crate::machine::{Cpu, Kind, Object, Shadow, Value};

/// `value`, which the present instruction completes, with the object that a relocation names.
pub fn relocated(cpu: &Cpu, value: Value) -> Value {
    let image = &cpu.side.program.image;
    if cpu.query.process().is_none() && !image.annotated.contains(&cpu.pc) {
        return value;
    }
    // An image sets `tp` itself.
    let has_board = cpu.query.is_about_image();
    let referent = image.references.in_code.get(&cpu.pc);
    let referent = referent.filter(|it| !has_board || matches!(it.home, Home::Address(_)));
    referent.map_or(value, |&it| value.pointing_to(cpu.words, static_object(cpu, it)))
}

/// `value` with the object that it has in this `role` at the present instruction.
pub fn in_role(cpu: &mut Cpu, role: Role, value: Value) -> Value {
    let origins = of_function(cpu).map_or(&[][..], |origins| origins.at(cpu.pc));
    match origins.iter().find(|origin| origin.role == role) {
        Some(origin) => with_extent(cpu, value, origin.object.as_ref()),
        None => value,
    }
}

/// Comes before a jump. It may pass pointers to another function, or end the objects of a frame.
pub fn before_jump(cpu: &mut Cpu) {
    let Some(origins) = of_function(cpu) else { return };
    for origin in origins.at(cpu.pc) {
        if let Role::Passed(register) = origin.role {
            let value = with_extent(cpu, cpu.machine.register(register), origin.object.as_ref());
            cpu.machine.set_register(register, value);
        }
    }
    if let Some(&top) = origins.exits.get(&cpu.pc) {
        locks::close(cpu, frame_lock(cpu, top));
    }
}

fn of_function<'a>(cpu: &Cpu<'a>) -> Option<&'a Origins> {
    cpu.query.process()?.runtime.origins(&cpu.side.program, cpu.pc)
}

fn with_extent(cpu: &mut Cpu, value: Value, extent: Option<&Extent>) -> Value {
    let (words, xlen) = (cpu.words, cpu.query.xlen);
    let shadow = extent.map_or(Shadow::NONE, |&Extent { base, top, start, size, pointer }| {
        let base = match (top, base) {
            (Some(top), _) => frame_top(cpu, top),
            (None, Base::Thread) => cpu.machine.register(Register::TP).word,
            (None, _) => cpu.word(0),
        };
        let mut object = Object::new(Kind::REAL, words.offset(base, start as u64), cpu.word(size));
        if let Some(top) = top {
            object.lock = frame_lock(cpu, top);
            object.key = locks::open(cpu, object.lock);
        }
        // A jump through a table may have come here with another value.
        let is_expected = |at: i64| words.equal(value.word, words.offset(base, at as u64));
        let is_expected = pointer.map_or(Word::TRUE, is_expected);
        Shadow::ite(words, is_expected, Shadow::of(words, object), Shadow::NONE)
    });
    Value { shadow: shadow.with_unset(words, xlen, value.shadow.unset(words)), ..value }
}

fn frame_top(cpu: &Cpu, Top(register, distance): Top) -> Word {
    cpu.words.offset(cpu.machine.register(register).word, distance as u64)
}

/// All objects of a frame share the lock of its last byte, at which none starts.
fn frame_lock(cpu: &Cpu, top: Top) -> Word {
    locks::of_local(cpu, cpu.words.offset(frame_top(cpu, top), u64::MAX))
}
