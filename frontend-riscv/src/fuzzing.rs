//! The parser of expressions by itself, for its fuzz target.

use binary::abi::Signature;

use crate::expression::Compiler;
use crate::{Condition, Error, Program};

/// Compiles `text` as a condition on the return of `function`.
pub fn compile_condition(program: &Program, function: u64, text: &str) -> Result<(), Error> {
    let signature = Signature::of(program, function);
    let mut compiler = Compiler::new(program, function, signature.as_ref());
    compiler.condition(&Condition::Expression(text.into()), true).map(drop)
}
