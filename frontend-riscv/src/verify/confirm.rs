//! Tells whether a counterexample is one of the source, and not just of the model.

use binary::abi::{Slot, is_preserved};
use binary::isa::Register;
use btor2::BitVec;
use btor2::word::{Words, little_endian, mask};

use super::builtins::called_by_unlike_builds;
use crate::execute::interpreter::{Interpreter, Witness};
use crate::execute::replay::Replay;
use crate::machine::EventKind;
use crate::query::{Property, Query};
use crate::question::Difference;
use crate::trace::{doubted_access, first_difference, is_padding, rests_on_invention, seen};

/// What uninitialised memory is changed by, to see whether it matters.
const FLIPS: [u8; 3] = [0xff, 0x01, 0x5a];
/// How far the stack is moved for the same end. It keeps its alignment.
const DEPTHS: [u64; 3] = [0x10, 0x1130, 0x2_3c80];
/// For `float` and `double`: the size, infinity, and the canonical NaN.
const NANS: [(u64, u64, u64); 2] = [(4, 0x7f80_0000, 0x7fc0_0000), (8, 0x7ff0 << 48, 0x7ff8 << 48)];

/// Why a counterexample may show no more than what C or DWARF leaves open.
pub fn objection(query: &Query, witness: &Witness, step: usize) -> Option<String> {
    let words = Words::default();
    let runs = Replay::new(&words, query, witness, step).runs;
    if rests_on_invention(&runs[0], witness) {
        return Some("a run fails for some length of printf's output, which rotor does not compute for `%f` or `%p`".into());
    }
    let (position, kind) = first_difference(&runs)?;
    if let Property::Difference(compared) = &query.property
        && let Some(&(register, _)) = compared.registers.get(position.wrapping_sub(1))
        && compared.unsure == Some(register)
    {
        return Some(format!(
            "the functions differ in {register}, and DWARF does not say whether the result is there"
        ));
    } else if !query.sides[0].is_source {
        let built_in = called_by_unlike_builds(&runs).map(|name| {
            format!("the functions differ in a run that calls `{name}`, which each compiler may treat in its own way")
        });
        return built_in.or_else(|| blames_callee(&runs, witness, position).map(String::from));
    }
    if runs[0].breaks_aliasing_rules {
        return Some("the functions differ on a call that breaks C's rules on aliasing".into());
    } else if runs[0].is_unspecified {
        return Some("the functions differ after a copy of a volatile struct or `__builtin_object_size`, which each compiler may treat in its own way".into());
    } else if differ_in_plain_events(&runs) {
        return Some(
            "the functions differ if a plain access to a constant address is that of a device"
                .into(),
        );
    } else if let Some(name) = changed_removed_variable(&runs[0]) {
        return Some(format!(
            "the functions differ if `{name}` has changed, which the source writes and the optimiser has removed"
        ));
    }
    let probe = witness.call.probe.number();
    let values = [0, 1].map(|side| match kind {
        Difference::Memory => word_around(&runs[side], probe),
        _ => seen(&runs[side])[position].number(),
    });
    let is_placed_freely = |&address: &u64| {
        query.layout.stack.contains(&address)
            || query.sides[0].program.unshared.is_some() && query.constant.contains(address)
    };
    let cause = if matches!(kind, Difference::Memory | Difference::Call)
        && is_padding(&runs[0], witness, probe)
    {
        "the padding of a record"
    } else if values.iter().all(is_placed_freely) && !lead_to_other_constants(query, values) {
        "the address of a local variable or of a constant"
    } else if query.sides[0].program.unshared.is_some()
        && kind != Difference::VolatileAccess
        && are_both_nan(&runs, position, probe)
    {
        "the sign or payload of a NaN"
    } else if is_indeterminate(&runs[0], witness, position) {
        "a value that the source leaves uninitialised"
    } else if depends_on_placement(&runs, witness, position) {
        "a value that is made from the address of a local variable"
    } else {
        return None;
    };
    Some(format!("the functions differ in {cause}"))
}

/// Why two ELF files may differ only because a callee has done less with a local than a real one.
fn blames_callee(runs: &[Interpreter], witness: &Witness, position: usize) -> Option<&'static str> {
    if !runs.iter().flat_map(|run| &run.events).any(|(it, _)| it.is_call()) {
        None
    } else if runs.iter().any(|run| is_indeterminate(run, witness, position)) {
        Some("the functions differ in a value that is unset, unless a callee has set it")
    } else {
        depends_on_placement(runs, witness, position).then_some(
            "the functions differ in a value that is made from the address of a local variable",
        )
    }
}

/// Whether a source takes for memory what counts as a device, and the other accesses that otherwise.
fn differ_in_plain_events(runs: &[Interpreter]) -> bool {
    let places = |run: &Interpreter| {
        Vec::from_iter(run.events.iter().filter_map(|(it, _)| match it.kind {
            EventKind::Access { address, size, .. } => Some((address, size)),
            EventKind::Call { .. } => None,
        }))
    };
    let mut sources = runs.iter().filter(|it| !it.context.side.is_optimised_build());
    // A difference that rests on a doubted access is looked for again without that.
    sources.any(|it| it.has_plain_event && doubted_access(it).is_none())
        && places(&runs[0]) != places(&runs[1])
}

/// One in which the `run` has found what no earlier call may ever leave there.
fn changed_removed_variable<'a>(run: &Interpreter<'a>) -> Option<&'a str> {
    let program = &run.context.side.program;
    let removed = &program.unshared.as_ref()?.removed;
    let is_changed =
        |&it: &u64| removed.contains(it) && run.first_byte(it) != program.image.byte(it);
    let address = run.first_reads.keys().copied().filter(is_changed).min()?;
    program.image.symbols.object_at(address).map(|it| &it.name[..])
}

/// Whether two `addresses` are those of literals or tables that start differently.
fn lead_to_other_constants(query: &Query, addresses: [u64; 2]) -> bool {
    let program = &query.sides[0].program;
    let is_shared =
        |it: &u64| query.constant.contains(*it) && !program.image.annotated.contains(it);
    addresses.iter().all(is_shared)
        && query.fixed_byte(addresses[0]) != query.fixed_byte(addresses[1])
}

fn word_around(run: &Interpreter, address: u64) -> u64 {
    let size = u64::from(run.context.query.word_size());
    bytes_at(run, address - address % size, size)
}

fn bytes_at(run: &Interpreter, start: u64, size: u64) -> u64 {
    let byte = |at: u64| run.byte(start.wrapping_add(at) & mask(run.context.query.xlen));
    little_endian((0..size).map(byte))
}

/// Whether the difference at `position` lies between the NaN that arithmetic gives and another,
/// as it does when an optimiser drops an operation such as `x * 1`.
fn are_both_nan(runs: &[Interpreter], position: usize, probe: u64) -> bool {
    let query = runs[0].context.query;
    let Property::Difference(compared) = &query.property else { return false };
    let Some(index) = position.checked_sub(1) else { return false };
    let address = index.checked_sub(compared.registers.len()).map(|index| {
        let byte = compared.result_bytes.get(index);
        byte.map_or(probe, |(distance, _)| query.layout.stack_pointer + distance)
    });
    NANS.into_iter().any(|(size, infinity, canonical)| {
        let fits = |values: [u64; 2]| {
            let magnitudes = values.map(|value| value & mask(8 * size as u32 - 1));
            magnitudes.contains(&canonical) && magnitudes.iter().all(|&bits| bits > infinity)
        };
        match address {
            Some(address) => (0..size).any(|before| {
                fits([0, 1].map(|side| bytes_at(&runs[side], address.wrapping_sub(before), size)))
            }),
            None => fits([0, 1].map(|side| seen(&runs[side])[position].number())),
        }
    })
}

/// Whether what the caller sees at `position` changes with what the stack and the registers
/// happen to hold.
fn is_indeterminate(run: &Interpreter, witness: &Witness, position: usize) -> bool {
    let (query, signature) = (run.context.query, run.context.side.signature.as_ref());
    let frames = query.layout.stack.start..query.layout.stack_pointer;
    let is_junk = |register: Register| {
        let slot = Slot::Register(register);
        signature.is_some_and(|it| it.copy(slot).is_none() && it.parameter_in(slot).is_none())
            && register != Register::COUNTDOWN
            && !is_preserved(&run.context.side.program.image, register)
    };
    FLIPS.into_iter().any(|flip| {
        let (mut call, mut memory) = (witness.call.clone(), witness.memory.array().clone());
        for &address in run.first_reads.keys().filter(|address| frames.contains(address)) {
            let byte = BitVec::new(8, run.first_byte(address) ^ flip);
            memory.cells.insert(BitVec::new(query.xlen, address), byte.into());
        }
        for register in Register::all().into_iter().filter(|&register| is_junk(register)) {
            let word = &mut call.registers[register.index()];
            *word = word.like(word.number() ^ (u64::from(flip) * (mask(64) / 0xff)));
        }
        let other = Witness { call, memory: memory.into() };
        let mut again = Interpreter::new(run.context, &other);
        again.run(run.steps.saturating_mul(2));
        seen(&again).get(position) != seen(run).get(position)
    })
}

/// Whether the difference at `position` comes from where each compiler has put the locals.
fn depends_on_placement(runs: &[Interpreter], witness: &Witness, position: usize) -> bool {
    let Property::Difference(compared) = &runs[0].context.query.property else { return false };
    let register = compared.registers.get(position.wrapping_sub(1)).map(|it| it.0);
    let moved = |run: &Interpreter, depth| {
        let mut again = Interpreter::deeper(run.context, witness, depth);
        again.run(run.steps.saturating_mul(2));
        seen(&again).get(position).copied()
    };
    let expected = seen(&runs[0])[position];
    register != Some(Register::SP)
        && DEPTHS.into_iter().any(|depth| {
            moved(&runs[0], depth).is_some_and(|it| it != expected)
                || moved(&runs[1], depth) == Some(expected)
        })
}
