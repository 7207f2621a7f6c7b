//! Combinational circuits of AND, XOR and ITE gates, hashed and simplified as they are built.
//!
//! A gate's variable is above those of its fan-in, so index order is a topological order.

mod arithmetic;
mod blast;
mod lanes;
mod lit;
mod simplify;
mod to_terms;

use std::ops::Index;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub use blast::Blaster;
pub use lanes::{Lanes, all_lanes, lanes_of};
pub use lit::{Lit, Var};

/// What defines a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    /// Nothing: an input, a latch or the constant.
    Leaf,
    And([Lit; 2]),
    Xor([Lit; 2]),
    Ite([Lit; 3]),
}

/// A clause, inline while it is short.
pub type Clause = SmallVec<[Lit; 6]>;

impl Gate {
    pub fn fanin(&self) -> &[Lit] {
        match self {
            Self::Leaf => &[],
            Self::And(fanin) | Self::Xor(fanin) => fanin,
            Self::Ite(fanin) => fanin,
        }
    }

    /// The same gate over the images of its fan-in.
    pub fn map(self, image: impl FnMut(Lit) -> Lit) -> Self {
        match self {
            Self::Leaf => Self::Leaf,
            Self::And(fanin) => Self::And(fanin.map(image)),
            Self::Xor(fanin) => Self::Xor(fanin.map(image)),
            Self::Ite(fanin) => Self::Ite(fanin.map(image)),
        }
    }

    /// The output, or the error for the first input that is needed and missing. A leaf is false.
    pub fn evaluate<E>(self, value: impl Fn(Lit) -> Result<bool, E>) -> Result<bool, E> {
        Ok(match self {
            Self::Leaf => false,
            Self::And([a, b]) => value(a)? && value(b)?,
            Self::Xor([a, b]) => value(a)? != value(b)?,
            Self::Ite([select, a, b]) => value(if value(select)? { a } else { b })?,
        })
    }

    /// The Tseitin clauses that make `out` this gate's output.
    pub fn clauses(self, out: Lit) -> SmallVec<[Clause; 4]> {
        let choice = |select: Lit, then: Lit, otherwise: Lit| {
            smallvec![
                smallvec![!out, !select, then],
                smallvec![!out, select, otherwise],
                smallvec![out, !select, !then],
                smallvec![out, select, !otherwise],
            ]
        };
        match self {
            Self::Leaf => smallvec![],
            Self::And([a, b]) => {
                smallvec![smallvec![!out, a], smallvec![!out, b], smallvec![out, !a, !b]]
            }
            Self::Xor([a, b]) => choice(a, !b, b),
            Self::Ite([select, then, otherwise]) => choice(select, then, otherwise),
        }
    }
}

/// A growing set of gates.
#[derive(Clone, Debug)]
pub struct Circuit {
    gates: Vec<Gate>,
    known: FxHashMap<Gate, Var>,
}

impl Default for Circuit {
    fn default() -> Self {
        Self { gates: vec![Gate::Leaf], known: FxHashMap::default() }
    }
}

impl Circuit {
    /// The number of variables.
    pub fn size(&self) -> usize {
        self.gates.len()
    }

    /// Every variable with its gate, fan-in first.
    pub fn gates(&self) -> impl DoubleEndedIterator<Item = (Var, Gate)> {
        self.gates.iter().enumerate().map(|(index, &gate)| (Var::new(index), gate))
    }

    /// A new free variable.
    pub fn leaf(&mut self) -> Lit {
        self.gates.push(Gate::Leaf);
        Var::new(self.gates.len() - 1).lit()
    }

    /// The output of `gate`, or of something simpler that equals it.
    pub fn add(&mut self, gate: Gate) -> Lit {
        match gate {
            Gate::Leaf => self.leaf(),
            Gate::And([a, b]) => self.and(a, b),
            Gate::Xor([a, b]) => self.xor(a, b),
            Gate::Ite([select, then, otherwise]) => self.ite(select, then, otherwise),
        }
    }

    /// Marks the variables at or below `roots`; a leaf brings in `beyond(leaf)` too.
    pub fn cone(
        &self,
        roots: impl IntoIterator<Item = Lit>,
        beyond: impl Fn(Var) -> Option<Lit>,
    ) -> Vec<bool> {
        let mut reached = vec![false; self.size()];
        let mut pending: Vec<Lit> = roots.into_iter().collect();
        while let Some(lit) = pending.pop() {
            if !std::mem::replace(&mut reached[lit.var().index()], true) {
                match &self[lit.var()] {
                    Gate::Leaf => pending.extend(beyond(lit.var())),
                    gate => pending.extend(gate.fanin()),
                }
            }
        }
        reached
    }

    /// The literals, none of them an AND gate, whose conjunction is that of `roots`.
    pub fn factors(&self, roots: impl IntoIterator<Item = Lit>) -> Vec<Lit> {
        let (mut pending, mut found): (Vec<Lit>, _) = (roots.into_iter().collect(), Vec::new());
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(lit) = pending.pop() {
            match self.conjuncts(lit) {
                _ if !seen.insert(lit) => {}
                Some(fanin) => pending.extend(fanin),
                None => found.push(lit),
            }
        }
        found
    }

    fn intern(&mut self, gate: Gate) -> Lit {
        let var = self.known.entry(gate).or_insert_with(|| {
            self.gates.push(gate);
            Var::new(self.gates.len() - 1)
        });
        var.lit()
    }
}

impl Index<Var> for Circuit {
    type Output = Gate;

    fn index(&self, var: Var) -> &Gate {
        &self.gates[var.index()]
    }
}

#[cfg(test)]
mod tests;
