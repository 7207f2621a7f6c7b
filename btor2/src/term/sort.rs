//! Sorts, and the sort that each operator gives its operands.

use crate::{ArraySort, Op, Term, Terms};

/// The widest bit-vector that a model may hold.
pub const MAX_WIDTH: u32 = 1 << 24;

/// The deepest nesting of array sorts. It bounds every recursion over sorts and values.
pub const MAX_ARRAY_NESTING: u32 = 32;

/// The sort of a term. Array sorts are interned, so `==` compares by shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sort {
    /// A bit-vector of this width.
    Bits(u32),
    /// An array; index [`Terms`] with the handle for its shape.
    Array(ArraySort),
}

impl Sort {
    /// The sort of conditions.
    pub const BOOL: Self = Self::Bits(1);

    /// Whether this is an array sort.
    pub fn is_array(self) -> bool {
        matches!(self, Self::Array(_))
    }
}

/// What an array maps from and to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArrayShape {
    /// The sort of indices.
    pub index: Sort,
    /// The sort of cells.
    pub element: Sort,
}

impl ArrayShape {
    /// The width of the indices. Panics if they are arrays; see [`Terms::has_array_indices`].
    pub fn index_width(self) -> u32 {
        match self.index {
            Sort::Bits(width) => width,
            Sort::Array(_) => panic!("an array is indexed by arrays"),
        }
    }
}

/// Why operands do not fit their operator.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SortError(pub String);

impl Terms {
    /// A sort in the words of BTOR2, for messages.
    pub fn describe(&self, sort: Sort) -> String {
        match sort {
            Sort::Bits(width) => format!("bitvec {width}"),
            Sort::Array(array) => {
                let ArrayShape { index, element } = self[array];
                format!("array ({}) ({})", self.describe(index), self.describe(element))
            }
        }
    }

    /// The sort of `op` applied to `operands`, of which there must be `op.arity()`.
    pub(crate) fn result_sort(&self, op: Op, operands: &[Term]) -> Result<Sort, SortError> {
        use Op::*;
        let sort = |position: usize| self.sort(operands[position]);
        let misfit = |position: usize, wanted: &str| {
            let (name, found) = (op.name(), self.describe(sort(position)));
            SortError(format!("operand {} of `{name}` must be {wanted}, not {found}", position + 1))
        };
        let expect = |position, wanted| {
            if sort(position) == wanted {
                Ok(())
            } else {
                Err(misfit(position, &self.describe(wanted)))
            }
        };
        let width = |position| match sort(position) {
            Sort::Bits(width) => Ok(width),
            Sort::Array(_) => Err(misfit(position, "a bit-vector")),
        };
        let shape = || match sort(0) {
            Sort::Array(array) => Ok(self[array]),
            Sort::Bits(_) => Err(misfit(0, "an array")),
        };
        let common_width = || width(0).and_then(|width| expect(1, sort(0)).map(|()| width));

        Ok(match op {
            Const(_) | Var(_) => unreachable!("leaves have constructors of their own"),
            Not | Inc | Dec | Neg => Sort::Bits(width(0)?),
            RedAnd | RedOr | RedXor => width(0).map(|_| Sort::BOOL)?,
            Slice { high, low } => {
                let width = width(0)?;
                if low > high || high >= width {
                    return Err(SortError(format!("cannot slice bits {high} to {low} of {width}")));
                }
                Sort::Bits(high - low + 1)
            }
            Uext(added) | Sext(added) => Sort::Bits(width(0)?.saturating_add(added)),
            Iff | Implies => {
                expect(0, Sort::BOOL).and(expect(1, Sort::BOOL)).map(|()| Sort::BOOL)?
            }
            Eq | Neq => expect(1, sort(0)).map(|()| Sort::BOOL)?,
            Sgt | Sgte | Slt | Slte | Ugt | Ugte | Ult | Ulte | Saddo | Uaddo | Ssubo | Usubo
            | Smulo | Umulo | Sdivo => common_width().map(|_| Sort::BOOL)?,
            And | Nand | Nor | Or | Xnor | Xor | Rol | Ror | Sll | Sra | Srl | Add | Sub | Mul
            | Sdiv | Udiv | Smod | Srem | Urem => Sort::Bits(common_width()?),
            Concat => Sort::Bits(width(0)?.saturating_add(width(1)?)),
            Ite => expect(0, Sort::BOOL).and(expect(2, sort(1))).map(|()| sort(1))?,
            Read => {
                expect(1, shape()?.index)?;
                shape()?.element
            }
            Write => {
                expect(1, shape()?.index).and(expect(2, shape()?.element)).map(|()| sort(0))?
            }
            Fill(array) => expect(0, self[array].element).map(|()| Sort::Array(array))?,
        })
    }
}
