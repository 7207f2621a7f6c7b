//! Models and witnesses as text.

mod file;
mod graphviz;
mod lines;
mod meter;
mod parse;
mod print;
mod tokens;
mod witness;

pub use file::{MAX_FILE_BYTES, decode, read_file};
pub use graphviz::write_graphviz;
pub use lines::{lines, split_line};
pub use meter::Meter;
pub use parse::{MAX_NODES, cyclic_state, parse, parse_within};
pub use print::{PrintStyle, print, prints_exactly};
pub use tokens::{ParseError, is_blank, is_btor2, number, quote};
pub use witness::{Witness, WitnessError, is_witness, read_witnesses, write_witness};
