//! What an [`Exposure`] means for the accesses of a function.

use std::ops::Range;

use binary::isa::Register;
use binary::ranges::RangeSet;
use btor2::word::Word;

use super::frames;
use crate::machine::{Channel, Cpu, Exposure, Local, Placement, Provenance, Unmodelled, Value};

/// The address of the flag that says whether the placement with this index is in use. It lies
/// below the flags of all other locals.
fn flag(cpu: &Cpu, index: usize) -> Word {
    cpu.word(cpu.query.layout.stack.start + index as u64)
}

fn set_flag(cpu: &mut Cpu, index: usize, is_live: bool) {
    cpu.write_if_active(flag(cpu, index), Value::plain(Word::new(8, is_live.into())));
}

fn is_live(cpu: &mut Cpu, index: usize) -> Word {
    cpu.words.bit(cpu.peek(flag(cpu, index), 1), 0)
}

/// Those that this side follows. Only annotated code says when a lifetime ends.
fn placements<'a>(
    cpu: &Cpu,
    exposure: &'a Exposure,
) -> impl Iterator<Item = (usize, &'a Placement)> + use<'a> {
    let is_annotated = cpu.side.program.image.annotated.contains(&cpu.side.entry);
    let count = if is_annotated { exposure.placements.len() } else { 0 };
    exposure.placements[..count].iter().enumerate()
}

pub fn start(cpu: &mut Cpu, exposure: &Exposure) {
    placements(cpu, exposure).for_each(|(index, _)| set_flag(cpu, index, false));
}

/// A pointer to the placement of the variable at `address`, and its flag. That is set at its first use.
///
/// A target's variable holds a placement if it lets a callee do all that the source's does.
pub fn declare(
    cpu: &mut Cpu,
    address: Word,
    size: Word,
    is_constant: bool,
) -> Option<(Value, Word)> {
    let (exposure, address) = (cpu.machine.exposure()?, address.known()?);
    if !cpu.side.is_source {
        let end = address + size.known()?;
        let held = placements(cpu, &exposure).filter(|(_, it)| {
            it.range.start == address && it.range.end <= end && (it.is_constant || !is_constant)
        });
        held.for_each(|(index, _)| set_flag(cpu, index, true));
        return None;
    }
    let home = address + exposure.depths[0];
    let local = Local { call_sites: cpu.machine.call_sites(), home };
    let (index, Placement { range, .. }) =
        placements(cpu, &exposure).find(|(_, it)| it.local == local)?;
    set_flag(cpu, index, false);
    Some((Value::new(cpu.word(range.start), Provenance::CALLER), flag(cpu, index)))
}

/// The variable with the flag at `lock` is used.
pub fn renew(cpu: &mut Cpu, lock: Word) {
    let Some(exposure) = cpu.machine.exposure() else { return };
    for (index, _) in placements(cpu, &exposure) {
        let is_meant = cpu.words.equal(lock, flag(cpu, index));
        if is_meant != Word::FALSE {
            cpu.only_if(is_meant, |cpu| claim(cpu, &exposure, index));
        }
    }
}

/// No two variables that live at once may share a byte.
fn claim(cpu: &mut Cpu, exposure: &Exposure, index: usize) {
    let range = &exposure.placements[index].range;
    for (other, it) in placements(cpu, exposure) {
        if other != index && it.range.start < range.end && range.start < it.range.end {
            let is_taken = is_live(cpu, other);
            cpu.give_up_if(is_taken, Unmodelled::SharedSlot);
        }
    }
    set_flag(cpu, index, true);
}

pub fn end(cpu: &mut Cpu, address: Word) {
    let Some(exposure) = cpu.machine.exposure() else { return };
    let is_source = cpu.side.is_source;
    let start = |it: &Placement| {
        if is_source { it.local.home - exposure.depths[0] } else { it.range.start }
    };
    for (index, _) in
        placements(cpu, &exposure).filter(|(_, it)| Some(start(it)) == address.known())
    {
        set_flag(cpu, index, false);
    }
}

/// Each shared part of the stack, with whether it now holds a variable.
pub fn live_ranges(cpu: &mut Cpu, exposure: &Exposure) -> Vec<(Range<u64>, Word)> {
    let placed = placements(cpu, exposure).map(|(_, it)| it.range.clone());
    let sp = cpu.machine.register(Register::SP).word.known().filter(|_| !cpu.is_target());
    let lasting = exposure.ranges.clone().without(placed.chain(sp.map(|it| 0..it)));
    let placed =
        placements(cpu, exposure).map(|(index, it)| (it.range.clone(), is_live(cpu, index)));
    placed.chain(lasting.ranges().map(|it| (it, Word::TRUE))).collect()
}

/// Whether a pointer of the caller's or of a callee's may well lead to these bytes of the stack.
pub fn is_in_reach(cpu: &mut Cpu, address: Word, size: u32) -> Word {
    let (words, Some(exposure)) = (cpu.words, cpu.machine.exposure()) else { return Word::FALSE };
    // A parameter is older than any local.
    if exposure.ranges.is_empty() || !cpu.is_target() && cpu.entry.is_by_parameter(words, address) {
        return Word::FALSE;
    }
    let mut ranges = live_ranges(cpu, &exposure);
    ranges.retain(|(_, is_live)| *is_live != Word::FALSE);
    words.any(
        ranges
            .iter()
            .map(|(range, is_live)| words.and(*is_live, cpu.lies_in(address, size, range))),
    )
}

/// Whether this may be an access through a pointer to a shared local that has come back to code
/// that is no source. If that misses the variable, the code is at fault and not the caller.
pub fn may_overrun(cpu: &Cpu, address: Word) -> bool {
    let is_shared = cpu.machine.exposure().is_some_and(|it| !it.ranges.is_empty());
    is_shared && !cpu.side.is_source && !cpu.entry.is_by_parameter(cpu.words, address)
}

/// Whether an access that no pointer of the caller's makes stays in the stack that is not shared.
pub fn is_private(cpu: &Cpu, address: Word) -> Word {
    let is_shared = |it: std::sync::Arc<Exposure>| cpu.touches(address, 1, &it.ranges);
    cpu.words.unless(
        cpu.touches_stack(address, 1),
        cpu.machine.exposure().map_or(Word::FALSE, is_shared),
    )
}

/// Hears that `value` leaves by a `channel` where `condition` holds. The address of a local that is
/// not shared would come back as a pointer of the caller's, and the runs that use it would be lost.
pub fn let_out(cpu: &mut Cpu, condition: Word, channel: Channel, value: Value) {
    let (words, Some(exposure)) = (cpu.words, cpu.machine.exposure()) else { return };
    cpu.machine.note_leak(channel, value);
    let may_be_local = words.and(condition, Provenance::STACK.is_in(words, value.provenance));
    if may_be_local == Word::FALSE {
        return;
    }
    let lies_in = |ranges: &RangeSet| match value.word.width() == cpu.query.xlen {
        true => cpu.touches(value.word, 1, ranges),
        false => Word::FALSE,
    };
    // What a target lets out is compared with what its source does, which has been looked at.
    let is_address = match channel {
        _ if !cpu.is_target() => Word::TRUE,
        Channel::Argument(..) => Word::FALSE,
        Channel::Store(_) => words.unless(
            lies_in(&RangeSet::from_iter([cpu.query.layout.stack.clone()])),
            Provenance::INEXACT_STACK.is_in(words, value.provenance),
        ),
    };
    let shared = match cpu.query.sides[0].is_source {
        true => exposure.closure(),
        false => frames::shared_pointers(cpu, &exposure),
    };
    let is_harmless = words.or(words.is(value.word, 0), lies_in(&shared));
    let is_lost = words.unless(words.and(may_be_local, is_address), is_harmless);
    cpu.doubt_if(is_lost, Unmodelled::LocalAddress);
}
