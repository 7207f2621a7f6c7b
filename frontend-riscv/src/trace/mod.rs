//! Tells a counterexample in the terms of the source.

mod choices;
mod difference;
mod events;
mod failure;
mod folding;
mod inputs;
mod lifted;
mod stream;
mod values;

use std::collections::BTreeSet;

use binary::abi::{Piece, Slot};
use binary::elf::Linking;
use binary::isa::Register;
use binary::ranges::extent;

use crate::execute::interpreter::{Interpreter, Witness};
use crate::machine::{Need, Stop};
use crate::query::Property;
pub use choices::doubted_access;
pub use difference::{first_difference, seen};
pub use failure::rests_on_invention;
pub use inputs::is_padding;
pub use lifted::{Event, Failure, Input, InputStream, LiftedTrace, Run, Setup, StackFrame};
pub use values::show;

/// `runs` have come to the goal from `witness`.
pub fn lift(runs: &[Interpreter], witness: &Witness) -> LiftedTrace {
    let query = runs[0].context.query;
    let paths: Vec<Vec<u64>> = runs.iter().map(|run| path(run, witness)).collect();
    let is_probe = |run: &Interpreter, address, pc| {
        runs.len() > 1 && address == witness.call.probe.number() && pc == run.pc
    };
    let read: BTreeSet<u64> = (runs.iter())
        .flat_map(|run| {
            run.first_reads.iter().filter(move |&(&address, &pc)| !is_probe(run, address, pc))
        })
        .map(|(&address, _)| address)
        .filter(|&at| !query.constant.contains(at) && !query.layout.choices.contains(&at))
        .collect();
    // A function with callees reads its locals before it sets them, to tell later which it has set.
    let is_local = |address| {
        !runs[0].context.side.outside.is_empty()
            && (query.layout.stack.start..query.layout.stack_pointer).contains(&address)
    };
    let chosen =
        read.iter().copied().filter(|&it| !query.fixed.contains(it) && !is_local(it)).collect();
    let told = runs.iter().zip(&paths).map(|(run, path)| Run {
        function: run.context.side.name(),
        file: run.context.side.program.file().into(),
        events: events::events(run.context, witness, path),
        stack: events::stack(run),
        result: result(run),
    });
    let told: Vec<Run> = told.collect();
    let (stream, mut inputs) = match query.process() {
        Some(process) => stream::stream(&runs[0], process),
        None => (InputStream::default(), inputs::inputs(&runs[0], witness, chosen, &paths[0])),
    };
    // Both sides of a comparison meet the same choices, but one may stop sooner.
    inputs.extend(
        runs.iter().max_by_key(|run| run.choices.len()).into_iter().flat_map(choices::inputs),
    );
    let need = if let Some(Stop::Needs(need)) = runs[0].stop { Some(need) } else { None };
    LiftedTrace {
        doubted_access: runs.iter().find_map(choices::doubted_access),
        need,
        code: if need == Some(Need::Code) { stored_code(&runs[0]) } else { Vec::new() },
        step: runs.iter().map(|run| run.steps).max().unwrap_or(0),
        inputs,
        failure: failure::failure(&runs[0], witness, &paths[0], &told[0].stack),
        stream,
        difference: match &query.property {
            Property::Difference(compared) => difference::describe(runs, &told, compared, witness),
            _ => None,
        },
        difference_kind: first_difference(runs).map(|(_, kind)| kind),
        setup: setup(&runs[0], witness, &read, &paths[0]),
        runs: told,
        witness: witness.clone(),
    }
}

/// The instruction at which `run` stands, and what the program has written right after it.
fn stored_code(run: &Interpreter) -> Vec<(u64, u8)> {
    let end = run.pc + binary::isa::length(run.byte(run.pc).into());
    let addresses = (run.pc..).take_while(|&at| at < end || run.written_at(at).is_some());
    addresses.map(|at| (at, run.byte(at))).collect()
}

/// The instruction at each step.
fn path(run: &Interpreter, witness: &Witness) -> Vec<u64> {
    let mut again = Interpreter::new(run.context, witness);
    let step = |_| {
        let pc = again.pc;
        again.step();
        pc
    };
    (0..=run.steps).map(step).collect()
}

fn result(run: &Interpreter) -> Option<String> {
    let (side, query) = (run.context.side, run.context.query);
    let has_returned = match (&query.property, &run.stop) {
        (Property::AtReturn(_), _) => true,
        (_, Some(Stop::Ended(seen))) => !seen.first()?.is_zero(),
        _ => false,
    };
    let registers = run.registers();
    let Some(signature) = &side.signature else {
        return has_returned.then(|| format!("{:#x}", registers[Register::A0.index()]));
    };
    let bytes: Vec<_> = if signature.returns_in_memory {
        let start = run.frames[0].registers_at_call[Register::A0.index()];
        (0..signature.result.size.min(values::MAX_BYTES))
            .map(|at| Some(run.byte(start.wrapping_add(at))))
            .collect()
    } else {
        Piece::gather(&signature.result_pieces, |slot| match slot {
            Slot::Register(register) => registers[register.index()],
            Slot::Stack(_) => unreachable!("there are registers for the first argument"),
        })
    };
    (has_returned && (signature.returns_in_memory || !signature.result_mask.is_empty()))
        .then(|| values::show(&side.program.debug, &signature.result, &bytes))
}

fn setup(run: &Interpreter, witness: &Witness, read: &BTreeSet<u64>, path: &[u64]) -> Setup {
    let (side, query) = (run.context.side, run.context.query);
    let (image, layout) = (&side.program.image, &query.layout);
    let start = Interpreter::new(run.context, witness);
    let mut memory: Vec<(u64, Vec<u8>)> = Vec::new();
    let arguments = extent(
        layout.stack_pointer,
        witness.call.stack.len() as u64 * u64::from(query.word_size()),
    );
    for address in read.iter().copied().chain(arguments).collect::<BTreeSet<_>>() {
        match memory.last_mut().filter(|(first, bytes)| address - first == bytes.len() as u64) {
            Some((_, bytes)) => bytes.push(start.byte(address)),
            None => memory.push((address, vec![start.byte(address)])),
        }
    }
    let anchor =
        image.symbols.functions().find(|symbol| !symbol.is_local && symbol.address == side.entry);
    let anchor = anchor.or_else(|| image.symbols.functions().find(|symbol| !symbol.is_local));
    let integers = (1..32).filter_map(Register::numbered);
    let pieces = side
        .signature
        .iter()
        .flat_map(|signature| &signature.parameters)
        .flat_map(|parameter| &parameter.pieces);
    let (passed, read): (Vec<_>, _) =
        (pieces.map(|piece| piece.slot).collect(), inputs::first_read(image, path));
    let matters = |register: &Register| {
        read.contains(register) || passed.contains(&Slot::Register(*register))
    };
    let float_unit = Register::all().into_iter().skip(Register::INTEGERS).filter(matters);
    let (floats, controls): (Vec<_>, Vec<_>) = float_unit.partition(|register| register.is_float());
    let first_value =
        |register: Register| (register.to_string(), start.registers()[register.index()]);
    Setup {
        xlen: query.xlen,
        entry: side.entry,
        anchor: anchor
            .filter(|_| image.linking == Linking::PositionIndependent)
            .map(|symbol| (symbol.name.clone(), symbol.address)),
        image: image.mapped.ranges().collect(),
        scratch: layout.block.clone(),
        registers: integers.chain(controls).map(first_value).collect(),
        floats: floats.into_iter().map(first_value).collect(),
        memory,
        stop: run.pc,
        visits: path.iter().skip(1).filter(|&&pc| pc == run.pc).count(),
    }
}
