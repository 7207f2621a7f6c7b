//! Witnesses in the format of AIGER 1.9.
//!
//! A witness is `1`, the properties that it claims, a line with the first value of each latch, a
//! line of inputs for each step, and `.`. An `x` leaves a value open; as in aigsim, it is zero.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use btor2::{Meter, Model, Property, Simulator, Term, Trace, Value, Witness};

use crate::cursor::{Cursor, Line, ParseError, Place};

/// Writes `trace` as a witness for `property`.
pub fn write_witness(
    model: &Model,
    property: Property,
    trace: &Trace,
    out: impl Write,
) -> io::Result<()> {
    let digit = |bit| if bit { '1' } else { '0' };
    let mut out = BufWriter::new(out);
    let mut simulator = Simulator::new(model, trace);
    let latches = model.states.iter().map(|state| simulator.value(state.signal.term).is_true());
    writeln!(out, "1\n{property}\n{}", latches.map(digit).collect::<String>())?;
    for values in &trace.steps {
        let inputs = model.inputs.iter().map(|input| values.get(&input.term));
        let inputs = inputs.map(|value| digit(value.is_some_and(Value::is_true)));
        writeln!(out, "{}", inputs.collect::<String>())?;
    }
    writeln!(out, ".")?;
    out.flush()
}

/// Whether `text` starts as a witness does, or as the report of a checker that has none.
pub fn is_witness(text: &[u8]) -> bool {
    let status = next_line(&mut Cursor::new(text), false);
    status.is_ok_and(|line| matches!(line.rest, b"0" | b"1" | b"2"))
}

/// Every witness in `text`. Reports of a proof or of no answer are skipped.
pub fn read_witnesses(
    model: &Model,
    text: &[u8],
    meter: &Meter,
) -> Result<Vec<Witness>, ParseError> {
    let (mut cursor, mut witnesses) = (Cursor::new(text), Vec::new());
    while let Ok(status) = next_line(&mut cursor, false) {
        match status.rest {
            b"1" => witnesses.push(read_witness(model, &mut cursor, meter)?),
            b"0" | b"2" => while next_line(&mut cursor, false)?.rest != b"." {},
            _ => return Err(status.place.fault("expected a status: `0`, `1` or `2`")),
        }
    }
    Ok(witnesses)
}

/// The next line that is no comment, trimmed. A model without inputs has empty lines of values.
fn next_line<'t>(cursor: &mut Cursor<'t>, may_be_empty: bool) -> Result<Line<'t>, ParseError> {
    loop {
        let mut line = cursor.line("the final `.`")?;
        line.rest = line.rest.trim_ascii();
        if !line.rest.starts_with(b"c") && (may_be_empty || !line.rest.is_empty()) {
            return Ok(line);
        }
    }
}

fn read_witness(model: &Model, cursor: &mut Cursor, meter: &Meter) -> Result<Witness, ParseError> {
    let mut witness = claims(model, &next_line(cursor, false)?)?;
    let line = next_line(cursor, model.states.is_empty())?;
    let Place::Line(number) = line.place else { unreachable!("a witness is text") };
    line.place.charge(meter, 1 + model.states.len())?;
    let mut values = BTreeMap::<Term, Value>::new();
    for (state, bit) in model.states.iter().zip(bits(&line, model.states.len(), "latches")?) {
        match (state.init, bit) {
            (_, None) => {}
            (None, Some(bit)) => drop(values.insert(state.signal.term, bit.into())),
            (Some(_), Some(bit)) => witness.restate_initial(number, state.signal.term, bit.into()),
        }
    }
    loop {
        let line = next_line(cursor, model.inputs.is_empty())?;
        if line.rest == b"." {
            return Ok(witness);
        }
        line.place.charge(meter, 1 + model.inputs.len())?;
        let inputs = model.inputs.iter().zip(bits(&line, model.inputs.len(), "inputs")?);
        values.extend(inputs.filter_map(|(input, bit)| Some((input.term, bit?.into()))));
        witness.trace.steps.push(std::mem::take(&mut values));
    }
}

/// A witness without steps for a line such as `b0j1`.
fn claims(model: &Model, line: &Line) -> Result<Witness, ParseError> {
    let text = String::from_utf8_lossy(line.rest).replace('b', " b").replace('j', " j");
    let mut witness = Witness::default();
    for word in text.split_whitespace() {
        let position = |kind, count| word.strip_prefix(kind)?.parse().ok().filter(|&at| at < count);
        match (position('b', model.bads.len()), position('j', model.justice.len())) {
            (Some(bad), _) => witness.bads.push(bad),
            (_, Some(justice)) => witness.justice.push(justice),
            _ => {
                let word = btor2::quote(word.as_bytes());
                return Err(line.place.fault(format!("the model has no property {word}")));
            }
        }
    }
    Ok(witness)
}

fn bits(line: &Line, count: usize, kind: &str) -> Result<Vec<Option<bool>>, ParseError> {
    if line.rest.len() != count {
        let cause = format!("the line has {} values for {count} {kind}", line.rest.len());
        return Err(line.place.fault(cause));
    }
    let bit = |digit: &u8| match digit {
        b'0' | b'1' => Ok(Some(*digit == b'1')),
        b'x' | b'X' => Ok(None),
        _ => Err(line.place.fault(format!("{} is not 0, 1 or x", btor2::quote(&[*digit])))),
    };
    line.rest.iter().map(bit).collect()
}
