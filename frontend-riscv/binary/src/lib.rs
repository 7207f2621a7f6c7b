//! Loads and decodes RISC-V binaries. It knows nothing of model checking.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`isa`] | Decodes and prints instructions, and says what each computation gives. |
//! | [`softfloat`] | IEEE 754 arithmetic, on numbers and terms alike. |
//! | [`elf`], [`dwarf`] | The image in memory, and what the compiler says about it. |
//! | [`svd`] | The devices of a chip, from its vendor's description. |
//! | [`abi`] | The calling convention. |
//! | [`cfg`](mod@cfg) | Control-flow graphs and calls. |
//! | [`origins`] | Which objects the addresses in a function are meant for, which loads may be `volatile`, and the types of indirect calls. |
//!
//! This crate is internal to rotor, and its interface may change in any release.
#![allow(missing_docs, reason = "most public fields are named as in the ISA, ELF or DWARF")]

pub mod abi;
pub mod cfg;
pub mod dwarf;
pub mod elf;
mod error;
mod file;
pub mod isa;
pub mod origins;
pub mod ranges;
pub mod softfloat;
pub mod svd;

pub use error::{InputError, suggestion};
pub use file::{
    Binary, FrameExtent, FrameVariable, Function, ListedInstruction, Place, Summary, parse_number,
};
