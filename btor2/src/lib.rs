//! BTOR2 models: values, interned terms, the rewriter, simulation and the file formats.
//!
//! ```text
//! format -> sim -> model -> rewrite -> term -> value
//!                  word ----^
//! ```
//!
//! This crate is internal to rotor, and its interface may change in any release.

mod format;
mod model;
mod rewrite;
mod sim;
mod term;
mod value;
pub mod word;

pub use format::{
    MAX_FILE_BYTES, MAX_NODES, Meter, ParseError, PrintStyle, Witness, WitnessError, cyclic_state,
    decode, is_blank, is_btor2, is_witness, lines, number, parse, parse_within, print,
    prints_exactly, quote, read_file, read_witnesses, split_line, write_graphviz, write_witness,
};
pub use model::{Justice, Model, Property, Signal, State};
pub use sim::{
    ReplayError, Simulator, Trace, close_loop, drop_high_cells, replay, replay_from, replay_lasso,
};
pub use term::{
    ArrayShape, ArraySort, ConstId, KnownBits, MAX_ARRAY_NESTING, MAX_WIDTH, Node, Op, Sort,
    SortError, Term, TermMap, Terms, Walk,
};
pub use value::{ArrayValue, BitVec, Interval, Value, inverse, little_endian, mask, signed};
