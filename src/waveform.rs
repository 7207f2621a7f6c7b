//! Writes a trace as a value change dump (VCD).
//!
//! The format has no arrays, so each cell that the trace sets is a wire `name<index>`, and
//! `name<*>` stands for the other cells.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, BufWriter, Write};

use btor2::{BitVec, Model, Signal, Simulator, Sort, Term, Terms, Trace, Value};
use vcd::{IdCode, TimescaleUnit};

/// How many cells of one array get a wire. Viewers crawl on whole memories.
const MAX_CELLS: usize = 1024;

/// One index for each level of arrays, where `None` is every cell that is not listed.
type Cell = Vec<Option<BitVec>>;

struct Wire {
    code: IdCode,
    term: Term,
    cell: Cell,
    shown: Option<BitVec>,
}

pub(crate) fn write(model: &Model, trace: &Trace, out: impl Write) -> io::Result<()> {
    let mut out = vcd::Writer::new(BufWriter::new(out));
    let mut wires = declare(model, trace, &mut out)?;
    let mut simulator = Simulator::new(model, trace);
    for step in 0..trace.steps.len() {
        out.timestamp(step as u64)?;
        for wire in &mut wires {
            wire.show(simulator.value(wire.term), &mut out)?;
        }
        simulator.advance();
    }
    // Viewers give the last step no width unless time goes on.
    out.timestamp(trace.steps.len() as u64)?;
    out.flush()
}

fn declare(
    model: &Model,
    trace: &Trace,
    out: &mut vcd::Writer<impl Write>,
) -> io::Result<Vec<Wire>> {
    out.timescale(1, TimescaleUnit::NS)?;
    out.add_module("top")?;
    let signals = named_signals(model);
    let mut wires = Vec::new();
    for ((name, term), cells) in signals.iter().zip(cells_to_show(model, trace, &signals)) {
        let width = cell_width(&model.terms, model.terms.sort(*term));
        for cell in cells {
            let code = out.add_wire(width, &cell_name(name, &cell))?;
            wires.push(Wire { code, term: *term, cell, shown: None });
        }
    }
    out.upscope()?;
    out.enddefinitions().map(|()| wires)
}

impl Wire {
    fn show(&mut self, value: &Value, out: &mut vcd::Writer<impl Write>) -> io::Result<()> {
        let cell = self.cell.iter().fold(value, |array, index| match index {
            Some(index) => array.array().read(index),
            None => &array.array().default,
        });
        let bits = cell.bits();
        if self.shown.as_ref() == Some(bits) {
            return Ok(());
        }
        self.shown = Some(bits.clone());
        match bits.width() {
            1 => out.change_scalar(self.code, bits.bit(0)),
            _ => out.change_vector(self.code, bits.bits().rev().map(vcd::Value::from)),
        }
    }
}

/// Every signal under a name of its own. One without a symbol is named by kind and position.
fn named_signals(model: &Model) -> Vec<(String, Term)> {
    let kinds: [(&str, Vec<&Signal>); 6] = [
        ("input", model.inputs.iter().collect()),
        ("state", model.states.iter().map(|state| &state.signal).collect()),
        ("output", model.outputs.iter().collect()),
        ("wire", model.wires.iter().collect()),
        ("constraint", model.constraints.iter().collect()),
        ("b", model.bads.iter().collect()),
    ];
    let mut uses = HashMap::<String, usize>::new();
    let mut named = Vec::new();
    for (kind, signals) in kinds {
        for (position, signal) in signals.into_iter().enumerate() {
            let fallback = || format!("{kind}{position}");
            let mut name = signal.name.as_deref().map_or_else(fallback, identifier);
            while let Some(count) = uses.get_mut(&name) {
                *count += 1;
                name = format!("{name}_{count}");
            }
            uses.insert(name.clone(), 1);
            named.push((name, signal.term));
        }
    }
    named
}

/// `symbol` as one word that is no keyword of the format, such as `$end`.
fn identifier(symbol: &str) -> String {
    let word = symbol.replace(|c: char| c.is_whitespace() || c.is_control(), "_");
    let word = word.replace("$end", "_end");
    if word.starts_with('$') { format!("\\{word}") } else { word }
}

/// For each signal, the cells that it lists at any step. A bit-vector is its own only cell.
fn cells_to_show(model: &Model, trace: &Trace, signals: &[(String, Term)]) -> Vec<BTreeSet<Cell>> {
    let mut cells = vec![BTreeSet::new(); signals.len()];
    let mut simulator = Simulator::new(model, trace);
    for _ in &trace.steps {
        for (&(_, term), cells) in signals.iter().zip(&mut cells) {
            if cells.is_empty() || model.terms.sort(term).is_array() {
                collect_cells(simulator.value(term), &mut Vec::new(), cells);
            }
        }
        simulator.advance();
    }
    cells
}

/// Recurses only as deep as array sorts nest.
fn collect_cells(value: &Value, place: &mut Cell, cells: &mut BTreeSet<Cell>) {
    let Value::Array(array) = value else {
        cells.insert(place.clone());
        return;
    };
    let listed = array.cells.iter().map(|(index, value)| (Some(index.clone()), value));
    for (index, value) in [(None, &array.default)].into_iter().chain(listed) {
        if cells.len() > MAX_CELLS {
            return;
        }
        place.push(index);
        collect_cells(value, place, cells);
        place.pop();
    }
}

fn cell_name(name: &str, cell: &Cell) -> String {
    cell.iter().fold(name.into(), |name, index| match index {
        Some(index) => format!("{name}<{}>", index.number()),
        None => format!("{name}<*>"),
    })
}

fn cell_width(terms: &Terms, sort: Sort) -> u32 {
    match sort {
        Sort::Bits(width) => width,
        Sort::Array(array) => cell_width(terms, terms[array].element),
    }
}
