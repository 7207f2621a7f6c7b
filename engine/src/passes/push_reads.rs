//! Turns a read of writes into a choice among the values written, and a read of what lies below.

use btor2::{Op, Term, Terms};
use rustc_hash::FxHashMap;

use super::flatten::choose;
use crate::budget::{Budget, Work};
use crate::system::System;

/// A read of more arrays than this stays as it is.
const MAX_ARRAYS: usize = 1 << 14;

pub fn push_reads(system: &mut System, budget: &Budget) -> Work<()> {
    system.rewrite(budget, |terms, _, term| match (terms[term].op, terms[term].args) {
        (Op::Read, [array, index, _]) => {
            pushed_read(terms, array, index, MAX_ARRAYS).unwrap_or(term)
        }
        _ => term,
    })
}

/// The cell at `index`, with the read pushed below every write and `ite`, if they are few enough
/// and lead to no row of a nested array.
pub fn pushed_read(terms: &mut Terms, root: Term, index: Term, limit: usize) -> Option<Term> {
    let mut cells = FxHashMap::default();
    let mut pending = vec![root];
    while let Some(array) = pending.pop() {
        if cells.insert(array, Term::FALSE).is_none() {
            let node = terms[array];
            match node.op {
                _ if cells.len() > limit => return None,
                Op::Read => return None,
                Op::Write => pending.push(node.args[0]),
                Op::Ite => pending.extend(&node.args[1..]),
                _ => {}
            }
        }
    }
    let mut arrays: Vec<Term> = cells.keys().copied().collect();
    arrays.sort_unstable();
    for array in arrays {
        let node = terms[array];
        let [a, b, c] = node.args;
        let cell = match node.op {
            Op::Write => {
                let is_hit = terms.equal(b, index);
                terms.ite(is_hit, c, cells[&a])
            }
            Op::Ite => choose(terms, a, cells[&b], cells[&c]),
            _ => terms.read(array, index),
        };
        cells.insert(array, cell);
    }
    Some(cells[&root])
}
