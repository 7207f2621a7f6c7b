//! Tells whether a step may be a clock cycle.
//!
//! In the model that Yosys writes, every register takes its next value at every step, whatever its
//! clock does. That is true to the design only if all have one edge of one input for their clock,
//! nothing else reads that input, and no latch or global clock keeps a time of its own.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;

pub const SEVERAL: &str =
    "the design does not keep to one edge of one clock, so a step is any change of its inputs";

/// Those of a register, and those of a memory.
const CLOCK_PORTS: [&str; 3] = ["CLK", "RD_CLK", "WR_CLK"];

/// The input that every register has for its clock.
#[derive(Clone, Debug)]
pub struct Clock {
    /// The name of the input.
    pub name: String,
    /// Whether the registers take their values as it rises.
    pub is_rising: bool,
}

pub enum Clocking {
    /// It has no name if there is none, or if it is one bit of a wider input.
    Single(Option<Clock>),
    Several,
}

/// The parts of `write_json` that matter here.
#[derive(Deserialize)]
struct Netlist {
    modules: BTreeMap<String, Module>,
}

#[derive(Deserialize)]
struct Module {
    attributes: BTreeMap<String, Value>,
    ports: BTreeMap<String, Port>,
    cells: BTreeMap<String, Cell>,
}

#[derive(Deserialize)]
struct Port {
    direction: String,
    bits: Vec<Value>,
}

#[derive(Deserialize)]
struct Cell {
    r#type: String,
    parameters: BTreeMap<String, Value>,
    connections: BTreeMap<String, Vec<Value>>,
}

/// The number of a wire, which a constant lacks, and whether the edge is the rising one.
type Edge = (Option<u64>, bool);

/// The name of the top module, and how it is clocked.
pub fn survey(json: &str) -> Result<(String, Clocking), String> {
    let netlist: Netlist = serde_json::from_str(json)
        .map_err(|error| format!("cannot read what Yosys has written: {error}"))?;
    let mut modules = netlist.modules.into_iter();
    let (name, top) = (modules.find(|(_, module)| module.attributes.contains_key("top")))
        .ok_or("there is no module to check")?;
    let edges: BTreeSet<Edge> = top.cells.values().flat_map(Cell::edges).collect();
    let clocking = match Vec::from_iter(edges)[..] {
        [] => Clocking::Single(None),
        [(Some(wire), is_rising)] if !top.cells.values().any(|cell| cell.sees_within(wire)) => {
            let mut inputs = top.ports.into_iter().filter(|(_, port)| port.direction == "input");
            match inputs.find(|(_, port)| port.bits.contains(&wire.into())) {
                Some((name, port)) => {
                    Clocking::Single((port.bits.len() == 1).then_some(Clock { name, is_rising }))
                }
                None => Clocking::Several,
            }
        }
        _ => Clocking::Several,
    };
    Ok((name, clocking))
}

impl Cell {
    /// Whether it can tell apart the moments within a cycle of this clock.
    fn sees_within(&self, clock: u64) -> bool {
        let mut data =
            self.connections.iter().filter(|(port, _)| !CLOCK_PORTS.contains(&&port[..]));
        self.r#type == "$ff" || data.any(|(_, wires)| wires.contains(&clock.into()))
    }

    fn edges(&self) -> Vec<Edge> {
        let flag = |name: String, position: usize| {
            let digits = self.parameters.get(&name)?.as_str()?;
            Some(digits.bytes().nth_back(position) == Some(b'1'))
        };
        let mut edges = Vec::new();
        for port in CLOCK_PORTS {
            for (position, wire) in self.connections.get(port).into_iter().flatten().enumerate() {
                if flag(format!("{port}_ENABLE"), position) != Some(false) {
                    let is_rising = flag(format!("{port}_POLARITY"), position) != Some(false);
                    edges.push((wire.as_u64(), is_rising));
                }
            }
        }
        edges
    }
}
