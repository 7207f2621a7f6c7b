//! Read over write: `a[i := v][j]` is `v` if `i == j`, and `a[j]` otherwise (McCarthy).
//!
//! [`Terms::read`] applies the axiom where the indices decide it, which never makes a term larger.
//! [`Terms::expand_read`] applies it everywhere.

use rustc_hash::FxHashMap;

use crate::{Op, Term, Terms};

/// How many writes to other cells a read looks past. Many reads of one long chain would
/// otherwise take quadratic time.
const READ_REACH: usize = 4096;

impl Terms {
    /// The cell of `array` at `index`.
    pub fn read(&mut self, array: Term, index: Term) -> Term {
        match self.analysis {
            Some(_) => self.memoised((Op::Read, [array, index]), |it| it.forward(array, index)),
            None => self.forward(array, index),
        }
    }

    fn forward(&mut self, mut array: Term, index: Term) -> Term {
        for _ in 0..READ_REACH {
            let node = self[array];
            match node.op {
                // match: fill(v)[j]   result: v
                Op::Fill(_) => return node.args[0],
                // match: a[i := v][j]   result: v if i is j, a[j] if it cannot be
                Op::Write => match self.known_equality(node.args[1], index) {
                    Some(true) => return node.args[2],
                    Some(false) => array = node.args[0],
                    None => break,
                },
                _ => break,
            }
        }
        self.rewritten(Op::Read, &[array, index], self.sort(index), |terms| {
            // match: (p ? a : b)[j]   result: p ? a[j] : b[j]
            let [condition, a, b] = terms.matching(Op::Ite, array)?;
            let (then, otherwise) = (terms.read(a, index), terms.read(b, index));
            Some(terms.ite(condition, then, otherwise))
        })
    }

    /// The cell of `root` at `index`, as a choice among the values written and reads of arrays that
    /// never were. None if that takes more than `limit` arrays, or leads to a row of a nested one.
    pub fn expand_read(&mut self, root: Term, index: Term, limit: usize) -> Option<Term> {
        let mut cells = FxHashMap::default();
        let mut pending = vec![root];
        while let Some(array) = pending.pop() {
            if cells.insert(array, Term::FALSE).is_none() {
                let node = self[array];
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
            let [a, b, c] = self[array].args;
            let cell = match self[array].op {
                // match: a[i := v][j]   result: i == j ? v : a[j]
                Op::Write => {
                    let is_hit = self.equal(b, index);
                    self.ite(is_hit, c, cells[&a])
                }
                Op::Ite => self.ite_joined(a, cells[&b], cells[&c]),
                _ => self.read(array, index),
            };
            cells.insert(array, cell);
        }
        Some(cells[&root])
    }

    /// `array` with `value` at `index`.
    pub fn write(&mut self, mut array: Term, index: Term, value: Term) -> Term {
        // match: a[i := u][i := v]   result: a[i := v]
        if let Some([earlier, overwritten, _]) = self.matching(Op::Write, array)
            && overwritten == index
        {
            array = earlier;
        }
        // match: fill(v)[i := v], a[i := a[i]]   result: the array
        let is_unchanged = match self[array].op {
            Op::Fill(_) => self[array].args[0] == value,
            _ => self.matching(Op::Read, value).is_some_and(|read| read[..2] == [array, index]),
        };
        if is_unchanged { array } else { self.folded(Op::Write, &[array, index, value]) }
    }
}
