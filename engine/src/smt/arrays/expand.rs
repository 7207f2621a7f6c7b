//! Defines a troublesome read once and for all, as a choice among the values written below it.
//!
//! A lemma covers one way through the writes, and a read may need one for each write. The choice
//! covers all ways in the size of the longest.

use btor2::{Op, Term, Terms};
use rustc_hash::FxHashMap;

use super::Round;

/// A read is expanded once it has had a lemma for every so many arrays below it.
const ARRAYS_PER_VIOLATION: usize = 200;

impl Round<'_> {
    /// Counts a violation of `read`. True if it is expanded now, and so needs no other lemma.
    pub(super) fn expand(&mut self, read: Term) -> bool {
        if self.arrays.expanded.contains(&read) {
            return true;
        }
        let violations = self.arrays.violations.entry(read).or_default();
        *violations += 1;
        let limit = *violations * crate::knob_or(3, ARRAYS_PER_VIOLATION);
        let [array, index, _] = self.terms[read].args;
        let Some(expansion) =
            choice(self.terms, array, index, limit).filter(|&choice| choice != read)
        else {
            return false;
        };
        self.arrays.expanded.insert(read);
        self.lemmas.push(vec![self.terms.equal(read, expansion)]);
        true
    }
}

/// The cell at `index`, with the read pushed below every write and `ite`, if they are few enough
/// and lead to no row of a nested array.
fn choice(terms: &mut Terms, root: Term, index: Term, limit: usize) -> Option<Term> {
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
            Op::Ite => crate::passes::choose(terms, a, cells[&b], cells[&c]),
            _ => terms.read(array, index),
        };
        cells.insert(array, cell);
    }
    Some(cells[&root])
}
