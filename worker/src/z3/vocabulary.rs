//! Core operators in Z3's words.

use btor2::{BitVec, Op, Sort, Terms};
use z3::ast::{Array, BV, Bool, Dynamic};

use super::{Z3, condition};
use crate::encode::Vocabulary;

impl Vocabulary for Z3 {
    type Expression = Dynamic;

    fn constant(&self, value: &BitVec) -> Dynamic {
        let word = BV::from_str(value.width(), &value.number().to_string());
        word.expect("a number is a numeral").into()
    }

    fn variable(&self, terms: &Terms, sort: Sort) -> Dynamic {
        let sort = if sort == Sort::BOOL { z3::Sort::bool() } else { z3_sort(terms, sort) };
        Dynamic::fresh_const("v", &sort)
    }

    fn connective(&self, op: Op, operands: &[Dynamic]) -> Dynamic {
        let operand = |position: usize| condition(&operands[position]);
        match op {
            Op::Not => operand(0).not().into(),
            Op::And => Bool::and(&[operand(0), operand(1)]).into(),
            _ => operand(0).xor(operand(1)).into(),
        }
    }

    fn operation(&self, terms: &Terms, op: Op, operands: &[Dynamic]) -> Dynamic {
        let word = |position: usize| operands[position].as_bv().expect("the operand is a word");
        let array = || operands[0].as_array().expect("the operand is an array");
        let word = match op {
            Op::Eq => return operands[0].eq(&operands[1]).into(),
            Op::Ult => return word(0).bvult(word(1)).into(),
            Op::Ite => return condition(&operands[0]).ite(&operands[1], &operands[2]),
            Op::Read => return array().select(&operands[1]),
            Op::Write => return array().store(&operands[1], &operands[2]).into(),
            Op::Fill(sort) => {
                return Array::const_array(&z3_sort(terms, terms[sort].index), &operands[0]).into();
            }
            Op::Not => word(0).bvnot(),
            Op::And => word(0).bvand(word(1)),
            Op::Xor => word(0).bvxor(word(1)),
            Op::RedXor => parity(word(0)),
            Op::Add => word(0).bvadd(word(1)),
            Op::Sub => word(0).bvsub(word(1)),
            Op::Mul => word(0).bvmul(word(1)),
            Op::Udiv => word(0).bvudiv(word(1)),
            Op::Urem => word(0).bvurem(word(1)),
            Op::Sll => word(0).bvshl(word(1)),
            Op::Srl => word(0).bvlshr(word(1)),
            Op::Sra => word(0).bvashr(word(1)),
            Op::Concat => word(0).concat(word(1)),
            Op::Slice { high, low } => word(0).extract(high, low),
            Op::Sext(added) => word(0).sign_ext(added),
            _ => unreachable!("`{}` is no core operator", op.name()),
        };
        word.into()
    }
}

fn z3_sort(terms: &Terms, sort: Sort) -> z3::Sort {
    match sort {
        Sort::Bits(width) => z3::Sort::bitvector(width),
        Sort::Array(array) => z3::Sort::array(
            &z3_sort(terms, terms[array].index),
            &z3_sort(terms, terms[array].element),
        ),
    }
}

/// Folds the word in halves, since Z3 has no `redxor`.
fn parity(mut word: BV) -> BV {
    while let width @ 2.. = word.get_size() {
        let (half, even) = (width.div_ceil(2), word.zero_ext(width % 2));
        word = even.extract(2 * half - 1, half).bvxor(even.extract(half - 1, 0));
    }
    word
}
