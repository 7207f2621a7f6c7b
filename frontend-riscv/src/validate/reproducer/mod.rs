//! A C program that makes the call of a mismatch, and prints what the two builds differ in.
//!
//! It calls the function as the ABI has it, with words, so it needs none of the source's types.

mod calls;
mod places;

use std::collections::BTreeSet;

use binary::abi::Slot;
use binary::elf::SymbolKind;
use binary::isa::Register;
use btor2::word::{Words, little_endian};

use crate::execute::interpreter::Interpreter;
use crate::execute::replay::Replay;

use crate::query::{Property, Query};
use crate::question::Difference;
use crate::toolchain::Recipe;
use crate::trace::{LiftedTrace, first_difference};
use calls::ARGUMENT_REGISTERS;
use places::Places;

#[derive(Default)]
struct Text(String);

impl Text {
    fn line(&mut self, line: impl AsRef<str>) {
        self.0.extend([line.as_ref(), "\n"]);
    }
}

/// The program for the function with this `symbol`, or why there is none.
pub fn write(
    query: &Query,
    symbol: &str,
    trace: &LiftedTrace,
    recipe: &Recipe,
) -> Result<String, &'static str> {
    let words = Words::default();
    let mut runs = Replay::new(&words, query, &trace.witness, trace.step).runs;
    // A callee touches the probe, which lies anywhere unless the difference needs it.
    let mut tidy = trace.witness.clone();
    tidy.call.probe = tidy.call.probe.like(query.layout.heap.start);
    if Places::of(&runs).is_err() {
        let other = Replay::new(&words, query, &tidy, trace.step);
        if other.goal().is_some() && first_difference(&other.runs) == first_difference(&runs) {
            runs = other.runs;
        }
    }
    if runs.iter().flat_map(|it| &it.events).any(|(it, _)| !it.is_call()) {
        return Err("QEMU would have to be the device that it accesses");
    }
    let (places, calls) = (Places::of(&runs)?, [calls::made(&runs[0])?, calls::made(&runs[1])?]);
    let names =
        Vec::from_iter(BTreeSet::from_iter(calls.iter().flatten().map(|it| &it.callee.name)));

    let mut text = Text::default();
    text.line(format!("// The builds of {symbol:?} differ. With this file as reproducer.c, these commands show it:"));
    let is_static = query.sides[1]
        .program
        .image
        .symbols
        .starting_at(query.sides[1].entry)
        .all(|it| it.is_local);
    let statics = places.variables.iter().filter(|it| it.is_local).map(|it| &it.name[..]);
    for command in recipe.commands(&Vec::from_iter(statics.chain(is_static.then_some(symbol)))) {
        text.line(format!("//$ {}", command.replace(char::is_control, "?")));
    }
    text.line(include_str!("prelude.c"));
    calls::write_stubs(&mut text, &runs, &calls, &names);
    let pointers = BTreeSet::from_iter(calls.iter().flatten().filter_map(calls::Made::pointer));
    write_places(&mut text, &places, pointers);
    text.line(format!("\nextern char function[] __asm__({symbol:?});\n\nvoid _start(void) {{"));
    write_inputs(&mut text, &runs[0], &places.inputs);
    write_call(&mut text, &runs);
    text.line("  finish();\n}");
    Ok(text.0)
}

/// The stub for `pointers` to functions is the first.
fn write_places(
    text: &mut Text,
    Places { areas, variables, .. }: &Places,
    pointers: BTreeSet<u64>,
) {
    let mut rows = Vec::from_iter(pointers.into_iter().map(|it| (it, "(void *)stub0".into(), 1)));
    for (index, variable) in variables.iter().enumerate() {
        let storage = if variable.kind == SymbolKind::Import { "_Alignas(16)" } else { "extern" };
        text.line(format!(
            "{storage} char variable{index}[{}] __asm__({:?});",
            variable.size, variable.name
        ));
        rows.push((variable.address, format!("variable{index}"), variable.size));
    }
    for (index, area) in areas.iter().enumerate() {
        text.line(format!("static _Alignas(4096) char area{index}[{}];", area.end - area.start));
        rows.push((area.start, format!("area{index}"), area.end - area.start));
    }
    text.line("const struct place places[] = {");
    rows.iter().for_each(|(from, to, size)| text.line(format!("  {{{from:#x}, {to}, {size}}},")));
    text.line("  {0},\n};");
}

fn write_inputs(text: &mut Text, run: &Interpreter, inputs: &BTreeSet<u64>) {
    let size = u64::from(run.context.query.word_size());
    for &address in inputs {
        let start = address - address % size;
        if !(start..start + size).all(|it| inputs.contains(&it)) {
            text.line(format!("  BYTE(moved({address:#x})) = {};", run.first_byte(address)));
        } else if address == start {
            let value = little_endian((start..start + size).map(|it| run.first_byte(it)));
            text.line(format!("  WORD(moved({address:#x})) = moved({value:#x});"));
        }
    }
}

fn write_call(text: &mut Text, runs: &[Interpreter]) {
    let (query, side, call) = (runs[0].context.query, runs[0].context.side, &runs[0].inputs.call);
    let float = if side.program.image.float_argument_size == 4 { "float" } else { "double" };
    let pieces = side.signature.iter().flat_map(|it| &it.parameters).flat_map(|it| &it.pieces);
    let floats = pieces.filter(|it| matches!(it.slot, Slot::Register(it) if it.is_float()));
    let floats = floats.map(|it| {
        (
            float,
            format!(
                "(union {{ unsigned long long bits; {float} value; }}){{{:#x}}}.value",
                call.slot(it.slot).number()
            ),
        )
    });
    let registers =
        (0..ARGUMENT_REGISTERS).map(|it| call.slot(Slot::Register(Register::argument(it))));
    let integers = registers
        .chain(call.stack.iter().copied())
        .map(|it| ("word", format!("moved({:#x})", it.number())));
    let (types, arguments): (Vec<_>, Vec<_>) = integers.chain(floats).unzip();
    let call = |result: &str| {
        format!("(({result} (*)({}))function)(\n      {})", types.join(", "), arguments.join(", "))
    };

    let (Property::Difference(compared), Some((position, kind))) =
        (&query.property, first_difference(runs))
    else {
        return;
    };
    let register =
        compared.registers.get(position.wrapping_sub(1)).filter(|_| kind == Difference::Result);
    match register {
        Some(&(register, bits)) if register.is_float() => {
            text.line(format!(
                "  union {{ {float} values[2]; unsigned long long bits; }} result = {{0}};"
            ));
            let member = if register == Register::FA0 { "low" } else { "high" };
            text.line(format!(
                "  struct floats {{ {float} low, high; }} both = {};",
                call("struct floats")
            ));
            text.line(format!("  result.values[0] = both.{member};\n  show(\"{register}\", result.bits & {bits:#x});"));
        }
        Some(&(register, bits)) => {
            let member = if register == Register::A0 { "low" } else { "high" };
            text.line(format!("  struct pair result = {};", call("struct pair")));
            text.line(format!("  show(\"{register}\", unmoved(result.{member}) & {bits:#x});"));
        }
        None => {
            text.line(format!("  {};\n  say(\"returns\\n\");", call("void")));
            let in_result =
                compared.result_bytes.get(position.wrapping_sub(1 + compared.registers.len()));
            let probe = (kind == Difference::Memory).then(|| runs[0].inputs.call.probe.number());
            let address =
                probe.or(in_result.map(|(distance, _)| query.layout.stack_pointer + distance));
            address.into_iter().for_each(|it| text.line(format!("  {}", shown_byte(&runs[0], it))));
        }
    }
}

/// A statement that shows the byte at `address`, which may be a part of a pointer.
fn shown_byte(run: &Interpreter, address: u64) -> String {
    let offset = address % u64::from(run.context.query.word_size());
    let word = format!("unmoved(WORD(moved({address:#x}) - {offset}))");
    format!("show(\"the byte at {address:#x}\", {word} >> {} & 255);", 8 * offset)
}
