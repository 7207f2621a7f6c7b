//! Transition systems on words and on gates, their unrollings, and the evidence about them.

mod evidence;
mod lemma_pool;
mod locations;
mod netlist;
mod packed_state;
mod signals;
mod thresholds;
mod traps;
mod unroll;
mod words;

pub use evidence::{Finding, Invariant, Ranking, Recurrence, Uncertified, Universals};
pub use lemma_pool::{LemmaPool, outside};
pub use locations::{Edge, Location, ProgramCounter, locations};
pub use netlist::{Input, Latch, Netlist};
pub use packed_state::PackedState;
pub use signals::{Signal, Signals};
pub use thresholds::Thresholds;
pub use traps::Traps;
pub use unroll::{Start, Unrolling};
pub use words::{State, System, by_cases, conjuncts};
