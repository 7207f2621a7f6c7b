//! C expressions over source names, compiled to operations on words.

mod floats;
mod names;
mod operand;
mod operators;
mod parse;
mod token;
mod types;

use std::cell::RefCell;
use std::sync::Arc;

use binary::abi::Signature;
use binary::isa::Register;
use binary::parse_number;
use binary::softfloat::{Format, Operation, Rounding};
use btor2::Op;
use btor2::word::{Word, mask};

use crate::question::{Comparison, Condition};
use crate::{Error, Program};

/// A computation on the state of the machine. It is only as deep as its text is long.
pub type Expression = Arc<Node>;

pub enum Node {
    Number(Word),
    /// The address of a global.
    Address(u64),
    Register(Register),
    /// The value that this one of the captured expressions had at entry.
    Captured(usize),
    Load {
        address: Expression,
        size: u32,
    },
    Not(Expression),
    Binary(Op, Expression, Expression),
    Resize {
        operand: Expression,
        width: u32,
        is_signed: bool,
    },
    Slice {
        operand: Expression,
        low: u32,
        width: u32,
    },
    Concat {
        high: Expression,
        low: Expression,
    },
    Float {
        operation: Operation,
        format: Format,
        rounding: Rounding,
        operands: Vec<Expression>,
    },
    /// Only the chosen branch counts as having read memory. What is captured is read in any case.
    Choice([Expression; 3]),
}

/// The cause of a fault in an expression, or what it compiles to.
type Compiled<T> = Result<T, String>;

/// Compiles the conditions of one question.
pub struct Compiler<'a> {
    program: &'a Program,
    function: u64,
    signature: Option<&'a Signature>,
    /// Whether the expression at hand is about the moment of return.
    has_result: bool,
    /// Whether it is about the moment of entry.
    is_at_entry: bool,
    /// Whether any expression so far speaks of `frm`.
    pub names_rounding: bool,
    /// What must be evaluated at entry. One may refer to those before it.
    pub captured: RefCell<Vec<Expression>>,
}

impl<'a> Compiler<'a> {
    pub fn new(program: &'a Program, function: u64, signature: Option<&'a Signature>) -> Self {
        Self {
            program,
            function,
            signature,
            has_result: false,
            is_at_entry: false,
            names_rounding: false,
            captured: RefCell::default(),
        }
    }

    /// An expression of one bit about the entry.
    pub fn assumption(&mut self, text: &str) -> Result<Expression, Error> {
        self.is_at_entry = true;
        let compiled = self.condition(&Condition::Expression(text.into()), false);
        self.is_at_entry = false;
        compiled
    }

    /// An expression of one bit. With `has_result`, it may speak of `result`.
    pub fn condition(
        &mut self,
        condition: &Condition,
        has_result: bool,
    ) -> Result<Expression, Error> {
        self.has_result = has_result;
        let compiled = match condition {
            Condition::Expression(text) => parse::condition(self, text),
            Condition::Register { register, comparison, value } => {
                self.comparison(register, *comparison, value)
            }
        };
        compiled
            .map_err(|cause| self.program.error(format!("in `{}`: {cause}", abridged(condition))))
    }

    fn comparison(
        &self,
        register: &str,
        comparison: Comparison,
        value: &str,
    ) -> Compiled<Expression> {
        let register = parse_register(register)?;
        let width = register.width(self.program.image.xlen);
        let number = match value.strip_prefix('-') {
            Some(size) => {
                parse_number(size).filter(|&size| size <= 1 << (width - 1)).map(u64::wrapping_neg)
            }
            None => parse_number(value).filter(|&number| number <= mask(width)),
        };
        let number = number.ok_or_else(|| format!("`{value}` is no number of {width} bits"))?;
        Ok(compare(
            comparison,
            Node::Register(register).into(),
            Node::Number(Word::new(width, number)).into(),
        ))
    }

    fn capture(&self, expression: Expression) -> Expression {
        let mut captured = self.captured.borrow_mut();
        captured.push(expression);
        Node::Captured(captured.len() - 1).into()
    }
}

/// The register called `a0`, `x10` or `10`.
pub fn parse_register(name: &str) -> Result<Register, String> {
    let register = Register::named(name).or_else(|| Register::numbered(name.parse().ok()?));
    register.ok_or_else(|| format!("there is no register `{name}`"))
}

pub fn negation(condition: Expression) -> Expression {
    Node::Not(condition).into()
}

fn compare(comparison: Comparison, a: Expression, b: Expression) -> Expression {
    let (op, is_swapped, is_negated) = comparison.parts();
    let plain = if is_swapped { Node::Binary(op, b, a) } else { Node::Binary(op, a, b) }.into();
    if is_negated { negation(plain) } else { plain }
}

fn abridged(condition: &Condition) -> String {
    const MAX_SHOWN: usize = 120;
    let text = condition.to_string();
    text.char_indices()
        .nth(MAX_SHOWN)
        .map_or(text.clone(), |(end, _)| format!("{}...", &text[..end]))
}
