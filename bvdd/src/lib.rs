//! Bit-vector decision diagrams.
//!
//! A node tests one byte, and each of its edges carries the set of values that take it. Edges to
//! one child are merged and nodes are interned, so equal functions are equal [`Diagram`]s. Leaves
//! are numbers: a diagram with the leaves 0 and 1 is a set, and any other is a word.
//!
//! ```
//! use bvdd::{Bits, ByteSet, Forest, Operator, Var};
//!
//! let mut forest = Forest::new(100_000);
//! let (x, y) = (Var::new(0), Var::new(1));
//! let (a, b) = (forest.byte(x)?, forest.byte(y)?);
//! let sum = forest.word(Operator::Add, 8, a, b)?;
//! let is_ten = forest.map(sum, |sum| u64::from(sum == 10))?;
//! let is_small = forest.test(x, (0..3).collect())?;
//! let both = forest.and(is_ten, is_small)?;
//! assert_eq!(forest.count(both, 16), 3.0);
//!
//! let partners = forest.exists(both, &Bits::from_iter([x]))?;
//! assert_eq!(partners, forest.test(y, ByteSet::from_iter(8..=10))?);
//! # Ok::<(), bvdd::Error>(())
//! ```
//!
//! An operation on sets may panic if it is given a word.
//!
//! Two bytes that are related value by value cost 256 edges. Bits that are related, such as a bit
//! of state and its next value, are far cheaper in one byte; so projection and renaming work on
//! [`Bit`]s.

mod apply;
mod bits;
mod byte_set;
mod cache;
mod collect;
mod diagram;
mod forest;
mod graphviz;
mod inspect;
mod limits;
mod operator;
mod project;
mod relation;
mod rename;
mod words;

pub use bits::{Bit, Bits, Var};
pub use byte_set::ByteSet;
pub use diagram::Diagram;
pub use forest::Forest;
pub use limits::{Error, Meter, Result, Unmetered};
pub use operator::Operator;
pub use relation::Relation;
pub use rename::Renaming;
