//! The parsers by themselves, for the fuzz targets.

use crate::abi::Signature;
use crate::expression::Compiler;
use crate::{Condition, Error, Program, isa};

/// The text and the length of the instruction that starts in the low end of `bits`.
pub fn decode(bits: u32, xlen: u32) -> Option<(String, u64)> {
    let decoded = isa::decode(bits, xlen)?;
    Some((decoded.instruction.text(|offset| offset.to_string()), decoded.length))
}

/// Compiles `text` as a condition on the return of `function`.
pub fn compile_condition(program: &Program, function: u64, text: &str) -> Result<(), Error> {
    let signature = Signature::of(program, function);
    let mut compiler = Compiler::new(program, function, signature.as_ref());
    compiler.condition(&Condition::Expression(text.into()), true).map(drop)
}
