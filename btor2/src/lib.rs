//! BTOR2 models: sorts, interned terms, values, reading, printing, simulation and witnesses.
//!
//! This crate is internal to rotor, and its interface may change in any release.

mod bitvec;
mod evaluate;
mod file;
mod graphviz;
mod lasso;
mod model;
mod op;
mod parse;
mod pool;
mod print;
mod replay;
mod rewrite;
mod shrink;
mod simulate;
mod sort;
mod terms;
mod trace;
mod traverse;
mod value;
mod witness;
mod words;

pub use bitvec::BitVec;
pub use file::{MAX_FILE_BYTES, read_file};
pub use graphviz::write_graphviz;
pub use lasso::{close_lasso, replay_lasso};
pub use model::{Justice, Model, Property, Signal, State};
pub use op::Op;
pub use parse::{MAX_NODES, cyclic_state, parse};
pub use print::{PrintStyle, print, prints_exactly};
pub use replay::{ReplayError, replay, replay_from};
pub use shrink::drop_high_cells;
pub use simulate::Simulator;
pub use sort::{ArrayShape, ArraySort, MAX_ARRAY_NESTING, MAX_WIDTH, Sort, SortError};
pub use terms::{ConstId, Node, Term, Terms};
pub use trace::Trace;
pub use traverse::{TermMap, Walk};
pub use value::{ArrayValue, Value};
pub use witness::{Witness, WitnessError, is_witness, read_witnesses, write_witness};
pub use words::{ParseError, is_blank, is_btor2, number, quote};
