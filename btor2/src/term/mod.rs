//! The arena of interned terms.
//!
//! Equal structure means an equal [`Term`], and operands always come before the terms that use
//! them, so index order is a topological order. A handle means something only in the arena that
//! made it, and in clones of that arena made afterwards.

mod analysis;
mod evaluate;
mod op;
mod pool;
mod sort;
mod traverse;

use std::hash::BuildHasher;
use std::ops::Index;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::BitVec;
pub use analysis::KnownBits;
pub(crate) use analysis::{Analysis, Linear};
pub(crate) use evaluate::{binary, unary};
pub use op::Op;
use pool::Pool;
pub use sort::{ArrayShape, MAX_ARRAY_NESTING, MAX_WIDTH, Sort, SortError};
pub use traverse::{TermMap, Walk};

/// The handle of a term in a [`Terms`] arena.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

impl Term {
    /// The constant 0 of one bit, in every arena.
    pub const FALSE: Self = Self(0);
    /// The constant 1 of one bit, in every arena.
    pub const TRUE: Self = Self(1);

    /// The position in the arena.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<bool> for Term {
    fn from(bit: bool) -> Self {
        Self(bit.into())
    }
}

/// The handle of an interned constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConstId(u32);

/// The handle of an interned [`ArrayShape`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ArraySort(u32);

/// An operator with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    /// What is computed.
    pub op: Op,
    /// The sort of the result.
    pub sort: Sort,
    /// The operands, padded with [`Term::FALSE`].
    pub args: [Term; 3],
}

impl Node {
    /// The operands.
    pub fn operands(&self) -> &[Term] {
        &self.args[..self.op.arity()]
    }
}

/// An arena of terms. [`Terms::apply`] keeps a term as written; [`Terms::build`] simplifies it.
#[derive(Clone, Debug)]
pub struct Terms {
    nodes: Pool<Node>,
    constants: Pool<BitVec>,
    shapes: IndexSet<ArrayShape, FxBuildHasher>,
    pub(crate) analysis: Option<Box<Analysis>>,
}

impl Default for Terms {
    fn default() -> Self {
        let mut terms = Self {
            nodes: Pool::default(),
            constants: Pool::default(),
            shapes: IndexSet::default(),
            analysis: None,
        };
        terms.constant(false.into());
        terms.constant(true.into());
        terms
    }
}

impl Terms {
    /// The number of terms.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// Lets later clones share the memory of the terms that are there now.
    pub fn share(&mut self) {
        self.nodes.share();
        self.constants.share();
    }

    /// Every term, operands first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Term> + use<> {
        self.since(0)
    }

    /// Every term but the oldest `count`.
    pub fn since(&self, count: usize) -> impl DoubleEndedIterator<Item = Term> + use<> {
        (count as u32..self.nodes.len() as u32).map(Term)
    }

    /// The sort of arrays from `index` to `element`.
    pub fn array_sort(&mut self, index: Sort, element: Sort) -> Sort {
        Sort::Array(ArraySort(self.shapes.insert_full(ArrayShape { index, element }).0 as u32))
    }

    /// A variable that differs from every other.
    pub fn variable(&mut self, sort: Sort) -> Term {
        let term = Term(self.nodes.len() as u32);
        self.nodes.push(Node { op: Op::Var(term.0), sort, args: [Term::FALSE; 3] });
        self.analyse(term);
        term
    }

    /// The term for a constant.
    pub fn constant(&mut self, value: BitVec) -> Term {
        let sort = Sort::Bits(value.width());
        let hash = FxBuildHasher.hash_one(&value) as u32;
        let id = ConstId(self.constants.intern(value, hash));
        self.intern(Op::Const(id), sort, &[])
    }

    /// `op` applied to `operands`, exactly as written.
    pub fn apply(&mut self, op: Op, operands: &[Term]) -> Result<Term, SortError> {
        assert_eq!(operands.len(), op.arity(), "operands of `{}`", op.name());
        let sort = self.result_sort(op, operands)?;
        Ok(self.intern(op, sort, operands))
    }

    /// The sort of `term`.
    pub fn sort(&self, term: Term) -> Sort {
        self[term].sort
    }

    /// The width of `term`. Panics on an array.
    pub fn width(&self, term: Term) -> u32 {
        match self.sort(term) {
            Sort::Bits(width) => width,
            Sort::Array(_) => panic!("an array has no width"),
        }
    }

    /// The shape of `term`, if it is an array.
    pub fn shape(&self, term: Term) -> Option<ArrayShape> {
        match self.sort(term) {
            Sort::Array(array) => Some(self[array]),
            Sort::Bits(_) => None,
        }
    }

    /// The value of `term`, if it is a constant.
    pub fn as_constant(&self, term: Term) -> Option<&BitVec> {
        match self[term].op {
            Op::Const(id) => Some(&self[id]),
            _ => None,
        }
    }

    /// Whether `term` is a variable.
    pub fn is_variable(&self, term: Term) -> bool {
        matches!(self[term].op, Op::Var(_))
    }

    /// Whether any sort is an array indexed by arrays, which has no [`Value`](crate::Value).
    pub fn has_array_indices(&self) -> bool {
        self.shapes.iter().any(|shape| shape.index.is_array())
    }

    fn intern(&mut self, op: Op, sort: Sort, operands: &[Term]) -> Term {
        let mut args = [Term::FALSE; 3];
        args[..operands.len()].copy_from_slice(operands);
        let hash = FxBuildHasher.hash_one((op, args)) as u32;
        let term = Term(self.nodes.intern(Node { op, sort, args }, hash));
        if self.analysis.is_some() {
            self.analyse(term);
        }
        term
    }
}

impl Index<Term> for Terms {
    type Output = Node;

    fn index(&self, term: Term) -> &Node {
        &self.nodes[term.0]
    }
}

impl Index<ConstId> for Terms {
    type Output = BitVec;

    fn index(&self, id: ConstId) -> &BitVec {
        &self.constants[id.0]
    }
}

impl Index<ArraySort> for Terms {
    type Output = ArrayShape;

    fn index(&self, sort: ArraySort) -> &ArrayShape {
        &self.shapes[sort.0 as usize]
    }
}
