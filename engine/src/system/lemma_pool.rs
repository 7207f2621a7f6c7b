//! What the engines on one netlist have proved about it, for each other's use.

use std::sync::{Arc, Mutex};

use btor2::{Term, Terms};
use runtime::lock;

use crate::solver::aig::Lit;

/// Cubes of states that are never reached. Their variables count the latches from 1.
///
/// Clones share one list, which only grows. At any time its lemmas are inductive together, so a
/// proof that uses some can be checked with all that it has read.
#[derive(Clone, Debug, Default)]
pub struct LemmaPool(Arc<Mutex<Vec<Vec<Lit>>>>);

impl LemmaPool {
    /// The lemmas of `cubes` must be inductive together with those that are here.
    pub fn publish(&self, cubes: impl IntoIterator<Item = Vec<Lit>>) {
        lock(&self.0).extend(cubes);
    }

    /// The cubes after the first `read`, which then counts them too.
    pub fn news(&self, read: &mut usize) -> Vec<Vec<Lit>> {
        let list = lock(&self.0);
        list[std::mem::replace(read, list.len())..].to_vec()
    }
}

/// The condition that the state is outside `cube`. `atom` gives the term of each of its variables
/// by position, from 0.
pub fn outside(terms: &mut Terms, cube: &[Lit], atom: impl Fn(usize) -> Term) -> Term {
    let escape = |lit: &Lit| terms.equal(atom(lit.var().index() - 1), lit.is_negated().into());
    let escapes: Vec<Term> = cube.iter().map(escape).collect();
    terms.any(escapes)
}
