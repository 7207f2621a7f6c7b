//! Writes a trace of STS as a value change dump. Arrays are left out.

use std::io::{self, BufWriter, Write};

use sts::{Trace, Value};
use vcd::{TimescaleUnit, VarType};

use super::TOP_SCOPE;

/// A variable that is always an integer is as wide as it needs, and any other number is a `real`.
pub(crate) fn write_numbers(trace: &Trace, out: impl Write) -> io::Result<()> {
    let mut out = vcd::Writer::new(BufWriter::new(out));
    out.timescale(1, TimescaleUnit::NS)?;
    out.add_module(TOP_SCOPE)?;
    let mut wires = Vec::new();
    for (position, name) in trace.names.iter().enumerate() {
        let mut widths = trace.steps.iter().map(|values| values[position].width());
        let width = widths.try_fold(1, |widest, width| Some(width?.max(widest)));
        let (kind, size) = match (&trace.steps[0][position], width) {
            (Value::Bool(_), _) => (VarType::Wire, 1),
            (Value::Number(_), Some(width)) => (VarType::Integer, width),
            (Value::Number(_), None) => (VarType::Real, 64),
            (Value::Array(_) | Value::Formula(_), _) => continue,
        };
        wires.push((position, out.add_var(kind, size as u32, name, None)?, width));
    }
    out.upscope()?;
    out.enddefinitions()?;
    for (time, values) in (0..).zip(&trace.steps) {
        out.timestamp(time)?;
        for &(position, code, width) in &wires {
            match (&values[position], width) {
                (&Value::Bool(truth), _) => out.change_scalar(code, truth)?,
                (Value::Number(number), None) => out.change_real(code, number.to_f64().value())?,
                (value, _) => {
                    let bits = (0..width.unwrap_or(0)).rev().map(|bit| value.bit(bit).into());
                    out.change_vector(code, bits)?
                }
            }
        }
    }
    out.timestamp(trace.steps.len() as u64)?;
    out.flush()
}
