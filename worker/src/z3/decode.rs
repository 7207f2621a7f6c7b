//! Z3's expressions as terms.

use std::collections::HashMap;

use btor2::{BitVec, Op, Sort, Term, Terms};
use z3::DeclKind;
use z3::ast::{Ast, Dynamic};

use crate::session::Declined;

/// The value of a numeral or of a truth value.
pub fn constant(expression: &Dynamic) -> Option<BitVec> {
    if let Some(condition) = expression.as_bool() {
        return condition.as_bool().map(BitVec::from);
    }
    let word = expression.as_bv()?;
    if let Some(number) = word.as_u64() {
        return Some(BitVec::new(word.get_size(), number));
    }
    match word.to_string().split_at_checked(2)? {
        ("#b", digits) => BitVec::from_binary(digits),
        ("#x", digits) => {
            let nibbles = digits.chars().map(|digit| Some(format!("{:04b}", digit.to_digit(16)?)));
            BitVec::from_binary(&nibbles.collect::<Option<String>>()?)
        }
        _ => None,
    }
}

/// The term for `root`, given those for its variables.
pub fn term(
    terms: &mut Terms,
    root: Dynamic,
    mut known: HashMap<Dynamic, Term>,
) -> Result<Term, Declined> {
    let mut pending = vec![root.clone()];
    while let Some(expression) = pending.pop() {
        if known.contains_key(&expression) {
            continue;
        }
        let function = expression.safe_decl().map_err(|_| "gave an invariant with quantifiers")?;
        let children = expression.children();
        let Some(operands) =
            children.iter().map(|c| known.get(c).copied()).collect::<Option<Vec<_>>>()
        else {
            pending.push(expression);
            pending.extend(children);
            continue;
        };
        let term = application(terms, &expression, &operands).ok_or_else(|| {
            format!("gave an invariant with `{}`, which BTOR2 lacks", function.name())
        })?;
        known.insert(expression, term);
    }
    Ok(known[&root])
}

fn application(terms: &mut Terms, expression: &Dynamic, operands: &[Term]) -> Option<Term> {
    use DeclKind as Z;
    let parameter = |position| parameter(expression, position);
    let op = match expression.decl().kind() {
        Z::True | Z::False | Z::Bnum => return Some(terms.constant(constant(expression)?)),
        Z::Mkbv => {
            let bits = operands.iter().copied();
            return bits.reduce(|low, bit| terms.concat(bit, low));
        }
        Z::ConstArray => {
            let index = Sort::Bits(super::index_width(expression)?);
            let Sort::Array(sort) = terms.array_sort(index, terms.sort(operands[0])) else {
                return None;
            };
            Op::Fill(sort)
        }
        Z::Extract => Op::Slice { high: parameter(0), low: parameter(1) },
        Z::Bit2bool => Op::Slice { high: parameter(0), low: parameter(0) },
        Z::SignExt => Op::Sext(parameter(0)),
        Z::ZeroExt => Op::Uext(parameter(0)),
        Z::Not | Z::Bnot => Op::Not,
        Z::And | Z::Band => Op::And,
        Z::Or | Z::Bor => Op::Or,
        Z::Xor | Z::Bxor => Op::Xor,
        Z::Implies => Op::Implies,
        Z::Eq | Z::Iff | Z::Bcomp if operands.len() == 2 => Op::Eq,
        Z::Distinct if operands.len() == 2 => Op::Neq,
        Z::Ite => Op::Ite,
        Z::Select => Op::Read,
        Z::Store => Op::Write,
        Z::Concat => Op::Concat,
        Z::Bneg => Op::Neg,
        Z::Badd => Op::Add,
        Z::Bsub => Op::Sub,
        Z::Bmul => Op::Mul,
        Z::Budiv | Z::BudivI => Op::Udiv,
        Z::Burem | Z::BuremI => Op::Urem,
        Z::Bshl => Op::Sll,
        Z::Blshr => Op::Srl,
        Z::Bashr => Op::Sra,
        Z::Uleq => Op::Ulte,
        Z::Ugeq => Op::Ugte,
        Z::Ult => Op::Ult,
        Z::Ugt => Op::Ugt,
        Z::Sleq => Op::Slte,
        Z::Sgeq => Op::Sgte,
        Z::Slt => Op::Slt,
        Z::Sgt => Op::Sgt,
        _ => return None,
    };
    match op.arity() {
        // Z3 gives an associative operator any number of operands.
        2 => operands.iter().copied().reduce(|left, right| terms.build(op, &[left, right])),
        arity => (arity == operands.len()).then(|| terms.build(op, operands)),
    }
}

/// A number in the name of an operator, such as the 7 in `(_ extract 7 0)`.
#[allow(unsafe_code)]
fn parameter(application: &Dynamic, position: u32) -> u32 {
    let context = application.get_ctx().get_z3_context();
    // SAFETY: `application` keeps itself and its context alive, and Z3 checks the position.
    let number = unsafe {
        z3_sys::Z3_to_app(context, application.get_z3_ast())
            .and_then(|application| z3_sys::Z3_get_app_decl(context, application))
            .map(|function| z3_sys::Z3_get_decl_int_parameter(context, function, position))
    };
    number.expect("the expression is an application") as u32
}
