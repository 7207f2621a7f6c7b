//! Turns a read of writes into a choice among the values written, and a read of what lies below.

use btor2::Op;
use runtime::{Budget, Work};

use crate::system::System;

/// A read of more arrays than this stays as it is.
const MAX_ARRAYS: usize = 1 << 14;

pub fn push_reads(system: &mut System, budget: &Budget) -> Work<()> {
    system.rewrite(budget, |terms, _, term| match (terms[term].op, terms[term].args) {
        (Op::Read, [array, index, _]) => {
            terms.expand_read(array, index, MAX_ARRAYS).unwrap_or(term)
        }
        _ => term,
    })
}
