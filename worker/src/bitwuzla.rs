//! Bitwuzla (Niemetz and Preiner), through its C interface.
//!
//! The term manager keeps every term and sort that it hands out, and nothing is ever released, so
//! each handle stays valid until the process ends. Bitwuzla checks the sorts, and aborts on misuse.
#![allow(unsafe_code)]

use std::collections::{BTreeMap, HashSet};
use std::ffi::{CStr, CString};

use bitwuzla_sys::*;
use btor2::{ArrayValue, BitVec, Op, Sort, Terms, Value};

use crate::encode::Vocabulary;
use crate::session::{Declined, Demands, Library};

pub struct Bitwuzla {
    manager: *mut BitwuzlaTermManager,
    solver: *mut bitwuzla_sys::Bitwuzla,
    /// For cores, Bitwuzla makes an assumption of every fact, and skips some of its preprocessing.
    has_cores: bool,
}

/// A handle that the term manager has given.
#[derive(Clone, Copy)]
pub struct Expression(BitwuzlaTerm);

impl Bitwuzla {
    pub fn new(seed: u32, has_cores: bool) -> Self {
        // SAFETY: each pointer comes from its constructor just before.
        unsafe {
            let (manager, options) = (bitwuzla_term_manager_new(), bitwuzla_options_new());
            bitwuzla_set_option(options, BITWUZLA_OPT_PRODUCE_MODELS, 1);
            bitwuzla_set_option(options, BITWUZLA_OPT_PRODUCE_UNSAT_ASSUMPTIONS, has_cores.into());
            bitwuzla_set_option(options, BITWUZLA_OPT_SEED, seed.into());
            Self { manager, solver: bitwuzla_new(manager, options), has_cores }
        }
    }

    fn sort(&self, terms: &Terms, sort: Sort) -> BitwuzlaSort {
        match sort {
            Sort::Bits(width) => self.word_sort(width),
            Sort::Array(array) => {
                let [index, element] =
                    [terms[array].index, terms[array].element].map(|part| self.sort(terms, part));
                // SAFETY: the manager and both sorts are valid.
                unsafe { bitwuzla_mk_array_sort(self.manager, index, element) }
            }
        }
    }

    fn word_sort(&self, width: u32) -> BitwuzlaSort {
        // SAFETY: the manager is valid.
        unsafe { bitwuzla_mk_bv_sort(self.manager, width.into()) }
    }

    fn apply(&self, kind: BitwuzlaKind, operands: &[Expression], indices: &[u32]) -> Expression {
        let mut operands = handles(operands);
        let indices: Vec<u64> = indices.iter().map(|&index| index.into()).collect();
        // SAFETY: the handles are valid, and each array has the length given with it.
        Expression(unsafe {
            bitwuzla_mk_term_indexed(
                self.manager,
                kind,
                operands.len() as u32,
                operands.as_mut_ptr(),
                indices.len() as u32,
                indices.as_ptr(),
            )
        })
    }
}

impl Vocabulary for Bitwuzla {
    type Expression = Expression;

    fn constant(&self, value: &BitVec) -> Expression {
        let digits: Vec<u8> = value.bits().rev().map(|bit| b'0' + u8::from(bit)).collect();
        let digits = CString::new(digits).expect("no digit is a zero byte");
        let sort = self.word_sort(value.width());
        // SAFETY: the manager and the sort are valid, and the string outlives the call.
        Expression(unsafe { bitwuzla_mk_bv_value(self.manager, sort, digits.as_ptr(), 2) })
    }

    fn variable(&self, terms: &Terms, sort: Sort) -> Expression {
        // SAFETY: the manager and the sort are valid, and a symbol is optional.
        Expression(unsafe {
            let sort = match sort {
                Sort::BOOL => bitwuzla_mk_bool_sort(self.manager),
                _ => self.sort(terms, sort),
            };
            bitwuzla_mk_const(self.manager, sort, std::ptr::null())
        })
    }

    fn connective(&self, op: Op, operands: &[Expression]) -> Expression {
        let kind = match op {
            Op::Not => BITWUZLA_KIND_NOT,
            Op::And => BITWUZLA_KIND_AND,
            _ => BITWUZLA_KIND_XOR,
        };
        self.apply(kind, operands, &[])
    }

    fn operation(&self, terms: &Terms, op: Op, operands: &[Expression]) -> Expression {
        let kind = match op {
            Op::Slice { high, low } => {
                return self.apply(BITWUZLA_KIND_BV_EXTRACT, operands, &[high, low]);
            }
            Op::Sext(added) => return self.apply(BITWUZLA_KIND_BV_SIGN_EXTEND, operands, &[added]),
            Op::Fill(array) => {
                let sort = self.sort(terms, Sort::Array(array));
                // SAFETY: the manager, the sort and the handle are valid.
                let array = unsafe { bitwuzla_mk_const_array(self.manager, sort, operands[0].0) };
                return Expression(array);
            }
            Op::Not => BITWUZLA_KIND_BV_NOT,
            Op::And => BITWUZLA_KIND_BV_AND,
            Op::Xor => BITWUZLA_KIND_BV_XOR,
            Op::RedXor => BITWUZLA_KIND_BV_REDXOR,
            Op::Eq => BITWUZLA_KIND_EQUAL,
            Op::Ult => BITWUZLA_KIND_BV_ULT,
            Op::Add => BITWUZLA_KIND_BV_ADD,
            Op::Sub => BITWUZLA_KIND_BV_SUB,
            Op::Mul => BITWUZLA_KIND_BV_MUL,
            Op::Udiv => BITWUZLA_KIND_BV_UDIV,
            Op::Urem => BITWUZLA_KIND_BV_UREM,
            Op::Sll => BITWUZLA_KIND_BV_SHL,
            Op::Srl => BITWUZLA_KIND_BV_SHR,
            Op::Sra => BITWUZLA_KIND_BV_ASHR,
            Op::Concat => BITWUZLA_KIND_BV_CONCAT,
            Op::Ite => BITWUZLA_KIND_ITE,
            Op::Read => BITWUZLA_KIND_ARRAY_SELECT,
            Op::Write => BITWUZLA_KIND_ARRAY_STORE,
            _ => unreachable!("`{}` is no core operator", op.name()),
        };
        self.apply(kind, operands, &[])
    }
}

impl Library for Bitwuzla {
    fn prepare(&mut self, demands: Demands) -> Result<(), Declined> {
        if demands.nested_arrays {
            Err("does not fully support nested arrays".into())
        } else if demands.constant_array_equality {
            Err("does not fully support equality over constant arrays".into())
        } else {
            Ok(())
        }
    }

    fn assert(&mut self, fact: Expression) {
        // SAFETY: the solver and the handle are valid.
        unsafe { bitwuzla_assert(self.solver, fact.0) }
    }

    fn check(&mut self, assumptions: &[Expression]) -> Result<bool, Declined> {
        let mut assumed = handles(assumptions);
        let count = assumed.len() as u32;
        // SAFETY: the solver and the handles are valid, and there are `count` of them.
        match unsafe { bitwuzla_check_sat_assuming(self.solver, count, assumed.as_mut_ptr()) } {
            BITWUZLA_SAT => Ok(true),
            BITWUZLA_UNSAT => Ok(false),
            _ => Err("gave up on a query".into()),
        }
    }

    fn value(&self, variable: &Expression) -> Result<Value, Declined> {
        // SAFETY: the solver and the handle are valid.
        let mut value = Expression(unsafe { bitwuzla_get_value(self.solver, variable.0) });
        let mut cells = BTreeMap::new();
        loop {
            match (value.kind(), &value.children()[..]) {
                (BITWUZLA_KIND_ARRAY_STORE, &[below, index, cell]) => {
                    cells.entry(index.bits()?).or_insert(cell.bits()?.into());
                    value = below;
                }
                (BITWUZLA_KIND_CONST_ARRAY, &[default]) => {
                    return Ok(ArrayValue { default: default.bits()?.into(), cells }.into());
                }
                _ => return Ok(value.bits()?.into()),
            }
        }
    }

    fn core(&self, assumptions: &[Expression]) -> Vec<bool> {
        if !self.has_cores {
            return vec![true; assumptions.len()];
        }
        let mut count = 0;
        // SAFETY: the solver is valid, and gives `count` handles that last until the next call.
        let core =
            unsafe { copied(bitwuzla_get_unsat_assumptions(self.solver, &mut count), count) };
        // Equal terms have one handle.
        let core: HashSet<BitwuzlaTerm> = handles(&core).into_iter().collect();
        assumptions.iter().map(|assumption| core.contains(&assumption.0)).collect()
    }
}

impl Expression {
    fn kind(self) -> BitwuzlaKind {
        // SAFETY: the handle is valid.
        unsafe { bitwuzla_term_get_kind(self.0) }
    }

    fn children(self) -> Vec<Self> {
        let mut count = 0;
        // SAFETY: the handle is valid, and gives `count` handles that last until the next call.
        unsafe { copied(bitwuzla_term_get_children(self.0, &mut count), count) }
    }

    fn bits(self) -> Result<BitVec, Declined> {
        let unreadable = || Declined::from("gave a value that is no constant");
        if self.kind() != BITWUZLA_KIND_VALUE {
            return Err(unreadable());
        }
        // SAFETY: the handle is that of a value, whose text lasts until the next call.
        match unsafe { CStr::from_ptr(bitwuzla_term_value_get_str(self.0)) }.to_str() {
            Ok("true") => Ok(true.into()),
            Ok("false") => Ok(false.into()),
            digits => digits.ok().and_then(BitVec::from_binary).ok_or_else(unreadable),
        }
    }
}

fn handles(expressions: &[Expression]) -> Vec<BitwuzlaTerm> {
    expressions.iter().map(|expression| expression.0).collect()
}

/// # Safety
///
/// `first` must point to `count` valid handles. It may be null if there are none.
unsafe fn copied(first: *const BitwuzlaTerm, count: usize) -> Vec<Expression> {
    // SAFETY: the caller promises each of these positions.
    (0..count).map(|position| Expression(unsafe { *first.add(position) })).collect()
}
