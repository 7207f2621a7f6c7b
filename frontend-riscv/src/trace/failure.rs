//! Says which check a run of a whole program has failed, and where.

use binary::elf::demangle;
use binary::isa::{Alu, Instruction, Operand, Register, Test};
use btor2::word::Word;
use btor2::{ArrayValue, BitVec};

use super::lifted::{Failure, StackFrame};
use super::{choices, events};
use crate::environment::{Check, Fault, FaultSite, Process};
use crate::execute::interpreter::{Interpreter, Witness};
use crate::machine::{Choice, Stop, Stream};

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
    let own = backtrace.iter().find(|place| process.runtime.own.contains(&place.address));

    let stub = pcs.iter().rev().take_while(is_patched).last();
    let called = stub.and_then(|&stub| program.image.symbols.at(stub));
    let called = called.filter(|symbol| process.runtime.summarised.contains(&&symbol.name[..]));
    let within = called.map(|symbol| format!(", in {}", demangle(&symbol.name, false)));
    let caller = Some(run.registers()[Register::RA.index()]);
    let caller = caller.filter(|_| process.runtime.library.contains(&run.pc));
    let allocation = fault.subject.filter(|_| fault.check == Check::MemoryLeak);
    let allocation =
        allocation.map(|after_call| program.place(after_call.number().wrapping_sub(1)));
    let is_chosen = |address: u64| {
        let layout = &run.context.query.layout;
        (process.map.input.start..process.map.texts.end).contains(&address)
            || layout.choices.contains(&address) && !Stream::Unset.area(layout).contains(&address)
    };
    Some(Failure {
        check: fault.check,
        cause: describe(run, process, fault) + &within.unwrap_or_default(),
        place: allocation.unwrap_or_else(|| own.unwrap_or(&backtrace[0]).clone()),
        backtrace,
        needs_uninitialised_memory: FILLERS.iter().any(|&it| !repeats(run, witness, it, is_chosen)),
        needs_environment: choices::is_wild(run),
        site: FaultSite { check: fault.check, pc: run.pc, caller },
    })
}

fn describe(run: &Interpreter, process: &Process, fault: Fault) -> String {
    let Fault { check, cause, subject, object, member, has_ended } = fault;
    let (Some(subject), object) =
        (subject.map(Word::number), object.map(|it| it.map(Word::number)))
    else {
        return cause.into();
    };
    let signed = |distance: u64| btor2::word::signed(distance, run.context.query.xlen);
    match (check, object) {
        (Check::ExitCode, _) => format!("{cause} {subject}"),
        (Check::MemoryLeak, Some([_, size])) => format!("{cause} a heap block of {size}"),
        (_, Some([start @ (1..), size])) => {
            let whole = name(run, process, start, size);
            let ending = if has_ended { ", whose lifetime is over" } else { "" };
            match member.map(|it| it.map(Word::number)) {
                Some([first, room @ (1..)]) if room < size => format!(
                    "{cause} byte {} of the array of {room} at byte {} of {whole}",
                    signed(subject.wrapping_sub(first)),
                    first - start
                ),
                _ => format!(
                    "{cause} byte {} of {whole}{ending}",
                    signed(subject.wrapping_sub(start))
                ),
            }
        }
        _ if run.context.query.layout.stack.contains(&subject) => {
            let is_dead = subject < run.registers()[Register::SP.index()];
            format!(
                "{cause} {subject:#x} on the stack{}",
                if is_dead { ", below every live frame" } else { "" }
            )
        }
        _ => format!("{cause} {subject:#x}"),
    }
}

/// What to call the object of `size` bytes at `start`.
fn name(run: &Interpreter, Process { map, .. }: &Process, start: u64, size: u64) -> String {
    let (layout, program) = (&run.context.query.layout, &run.context.side.program);
    let symbol = program.image.symbols.object_at(start).filter(|symbol| symbol.size == size);
    let kind = match symbol {
        Some(symbol) if symbol.name.starts_with(".str") => "a string literal",
        Some(symbol) => return format!("`{}`, which has {size}", symbol.readable_name()),
        None if map.heap.contains(&start) || map.placed.contains(&start) => "a heap block",
        None if layout.stack.contains(&start) || map.large_locals.contains(&start) => {
            match events::local_at(run, start, size) {
                Some(name) => return format!("`{name}`, which has {size}"),
                None => "a local variable",
            }
        }
        None if map.input.contains(&start) => "a fuzzer's input",
        None if map.texts.contains(&start) => "a string of the environment",
        None => "an object",
    };
    format!("{kind} of {size}")
}

/// Whether the failure of a `run` may go away with other values for what rotor has invented. The
/// extremes show that for a test of order, but a test for equality has to see the same operands.
pub fn rests_on_invention(run: &Interpreter, witness: &Witness) -> bool {
    let invented = Stream::Invented.area(&run.context.query.layout);
    let is_kept = |address| !invented.contains(&address);
    let tests = |filler| equality_tests(run, &refilled(run, witness, filler, is_kept));
    matches!(run.stop, Some(Stop::Failed(_)))
        && run.choices.iter().any(|(choice, _)| matches!(choice, Choice::Invented))
        && (FILLERS.iter().any(|&it| !repeats(run, witness, it, is_kept))
            || tests(0) != tests(u8::MAX))
}

/// The operands of each test for equality that the program itself makes.
fn equality_tests(run: &Interpreter, witness: &Witness) -> Vec<[u64; 2]> {
    let (image, mut again) =
        (&run.context.side.program.image, Interpreter::new(run.context, witness));
    let mut tests = Vec::new();
    while again.stop.is_none() && again.steps <= run.steps.saturating_mul(2) {
        let operands =
            match image.instruction_at(again.pc).filter(|_| !image.patches.contains_key(&again.pc))
            {
                Some(Instruction::Branch { test: Test::Eq | Test::Ne, rs1, rs2, .. }) => {
                    Some([rs1, rs2])
                }
                Some(Instruction::Compute { alu: Alu::Sltu, rs1, operand, .. }) => match operand {
                    Operand::Immediate(1) => Some([rs1; 2]),
                    Operand::Register(rs2) if rs1 == Register::ZERO => Some([rs2; 2]),
                    _ => None,
                },
                _ => None,
            };
        tests.extend(operands.map(|it| it.map(|register| again.registers()[register.index()])));
        again.step();
    }
    tests
}

/// The call of a `run`, where the free memory that is not `kept` holds `filler`.
fn refilled(
    run: &Interpreter,
    witness: &Witness,
    filler: u8,
    kept: impl Fn(u64) -> bool,
) -> Witness {
    let (xlen, byte) = (run.context.query.xlen, |byte: u8| BitVec::new(8, byte).into());
    let mut memory = ArrayValue::filled(byte(filler));
    let read = run.first_reads.keys().copied().filter(|&address| kept(address));
    memory.cells.extend(read.map(|at| (BitVec::new(xlen, at), byte(run.first_byte(at)))));
    let call = witness.call.map(|word| word.like(u64::from_le_bytes([filler; 8])));
    Witness { call, memory: memory.into() }
}

/// Whether the run fails the same way on that call.
fn repeats(run: &Interpreter, witness: &Witness, filler: u8, kept: impl Fn(u64) -> bool) -> bool {
    let other = refilled(run, witness, filler, kept);
    let mut again = Interpreter::new(run.context, &other);
    again.run(run.steps.saturating_mul(2));
    let check = |run: &Interpreter| match run.stop {
        Some(Stop::Failed(fault)) => Some(fault.check),
        _ => None,
    };
    (again.pc, check(&again)) == (run.pc, check(run))
}
