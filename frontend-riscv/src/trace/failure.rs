//! Says which check a run of a whole program has failed, and where.

use binary::elf::{SymbolKind, demangle};
use binary::isa::Register;
use btor2::word::{Word, little_endian};
use btor2::{ArrayValue, BitVec};

use super::lifted::{Failure, StackFrame};
use crate::environment::{Check, Fault, FaultSite, Process};
use crate::execute::interpreter::{Interpreter, Witness};
use crate::machine::Stop;

/// How far past the end of a global an address still counts as meant for it.
const GLOBAL_REACH: u64 = 1 << 16;
/// Two bytes that differ in every bit, for memory that the program has not set.
const FILLERS: [u8; 2] = [0, 0xff];

/// `pcs` are the instructions of the run, and `stack` its frames outside the library.
pub fn failure(
    run: &Interpreter,
    witness: &Witness,
    pcs: &[u64],
    stack: &[StackFrame],
) -> Option<Failure> {
    let (process, program) = (run.context.query.process()?, &run.context.side.program);
    let Some(Stop::Failed(fault)) = run.stop else { return None };
    let is_patched = |pc: &&u64| program.image.patches.contains_key(pc);
    // After `main` has returned there is no frame, and its last instruction stands in.
    let last = pcs.iter().rfind(|pc| !is_patched(pc)).map_or(run.pc, |&pc| pc);
    let mut backtrace: Vec<_> = stack.iter().map(|frame| frame.place.clone()).collect();
    backtrace.extend(backtrace.is_empty().then(|| program.place(last)));
    let own = backtrace.iter().find(|place| process.runtime.instrumented.contains(&place.address));

    let stub = pcs.iter().rev().take_while(is_patched).last();
    let called = stub.and_then(|&stub| program.image.symbols.at(stub));
    let called = called.filter(|symbol| process.runtime.summarised.contains(&&symbol.name[..]));
    let within = called.map(|symbol| format!(", in {}", demangle(&symbol.name, false)));
    let caller = Some(run.registers()[Register::RA.index()]);
    let caller = caller.filter(|_| process.runtime.library.contains(&run.pc));
    Some(Failure {
        check: fault.check,
        cause: describe(run, process, fault) + &within.unwrap_or_default(),
        place: own.unwrap_or(&backtrace[0]).clone(),
        backtrace,
        needs_uninitialised_memory: FILLERS
            .iter()
            .any(|&byte| !repeats(run, process, witness, byte)),
        site: FaultSite { check: fault.check, pc: run.pc, caller },
    })
}

fn describe(
    run: &Interpreter,
    process: &Process,
    Fault { check, cause, subject }: Fault,
) -> String {
    match subject.map(Word::number) {
        None => cause.into(),
        Some(status) if check == Check::ExitCode => format!("{cause} {status}"),
        Some(address) => format!("{cause} {}", locate(run, process, address)),
    }
}

/// An address, by the object that it was most likely meant for.
fn locate(run: &Interpreter, Process { map, .. }: &Process, address: u64) -> String {
    let (query, symbols) = (run.context.query, &run.context.side.program.image.symbols);
    if map.heap.contains(&address) {
        let (slot, size) =
            ((address - map.heap.start) / map.slot_size, u64::from(query.word_size()));
        let row = map.block_table() + 2 * size * slot;
        let length = little_endian((row..row + size).map(|at| run.byte(at)));
        let offset = address.wrapping_sub(map.heap.start + slot * map.slot_size + map.capacity());
        return format!("byte {} of a heap block of {length}", offset as i64);
    } else if query.layout.stack.contains(&address) {
        let is_dead = address < run.registers()[Register::SP.index()];
        return format!(
            "{address:#x} on the stack{}",
            if is_dead { ", below every live frame" } else { "" }
        );
    }
    let mut below = symbols
        .iter()
        .rev()
        .filter(|symbol| symbol.kind == SymbolKind::Object && symbol.address <= address);
    match below
        .next()
        .filter(|symbol| address - symbol.address < symbol.size.saturating_add(GLOBAL_REACH))
    {
        Some(symbol)
            if symbol.range().contains(&address)
                || !run.context.side.program.image.mapped.contains(address)
                || symbol.range().end == address =>
        {
            format!(
                "byte {} of `{}`, which has {}",
                address - symbol.address,
                symbol.readable_name(),
                symbol.size
            )
        }
        _ => format!("{address:#x}"),
    }
}

/// Whether the same input fails the same way when all else that is free holds `filler`.
fn repeats(
    run: &Interpreter,
    Process { map, .. }: &Process,
    witness: &Witness,
    filler: u8,
) -> bool {
    let (xlen, byte) = (run.context.query.xlen, |byte: u8| BitVec::new(8, byte).into());
    let mut memory = ArrayValue::filled(byte(filler));
    let drawn = run.first_reads.range(map.input.start..map.heap.start);
    memory.cells.extend(drawn.map(|(&at, _)| (BitVec::new(xlen, at), byte(run.first_byte(at)))));
    let call = witness.call.map(|word| word.like(u64::from_le_bytes([filler; 8])));
    let other = Witness { call, memory: memory.into() };
    let mut again = Interpreter::new(run.context, &other);
    again.run(run.steps);
    let check = |run: &Interpreter| match run.stop {
        Some(Stop::Failed(fault)) => Some(fault.check),
        _ => None,
    };
    (again.pc, check(&again)) == (run.pc, check(run))
}
