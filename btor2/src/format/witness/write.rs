//! Writes a trace as a witness that lists every free variable.

use std::io::{self, BufWriter, Write};

use crate::format::print::as_symbol;
use crate::{Model, Property, Signal, Trace, Value};

/// Writes `trace` as a witness for `property`.
pub fn write_witness(
    model: &Model,
    property: Property,
    trace: &Trace,
    out: impl Write,
) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    writeln!(out, "sat\n{property}")?;
    for (step, values) in trace.steps.iter().enumerate() {
        let value = |signal: &Signal| {
            let zero = || Value::zero(&model.terms, model.terms.sort(signal.term));
            values.get(&signal.term).cloned().unwrap_or_else(zero)
        };
        let states = model.states.iter().enumerate();
        let mut free = states.filter(|(_, state)| super::is_free(state, step)).peekable();
        if free.peek().is_some() {
            writeln!(out, "#{step}")?;
        }
        for (position, state) in free {
            let symbol = symbol(&state.signal, '#', step);
            write_value(&mut out, &position.to_string(), &value(&state.signal), &symbol)?;
        }
        writeln!(out, "@{step}")?;
        for (position, input) in model.inputs.iter().enumerate() {
            // btorsim cannot read a line about an array input, but takes one without any as zero.
            if !model.terms.sort(input.term).is_array() || values.contains_key(&input.term) {
                let symbol = symbol(input, '@', step);
                write_value(&mut out, &position.to_string(), &value(input), &symbol)?;
            }
        }
    }
    writeln!(out, ".")?;
    out.flush()
}

/// The end of a line about `signal`, as btormc writes it.
fn symbol(signal: &Signal, marker: char, step: usize) -> String {
    let with_step = |name| format!(" {}{marker}{step}", as_symbol(name));
    signal.name.as_deref().map(with_step).unwrap_or_default()
}

/// Writes the lines for `value`, each starting with `place`.
fn write_value(out: &mut impl Write, place: &str, value: &Value, symbol: &str) -> io::Result<()> {
    match value {
        Value::Bits(bits) => writeln!(out, "{place} {bits}{symbol}"),
        Value::Array(array) => {
            // Even a default of zero is written: btorsim tells it from an array that has none.
            write_value(out, &format!("{place} [*]"), &array.default, symbol)?;
            for (index, cell) in &array.cells {
                write_value(out, &format!("{place} [{index}]"), cell, symbol)?;
            }
            Ok(())
        }
    }
}
