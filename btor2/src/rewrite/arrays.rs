//! Rules for reading and writing arrays.

use crate::{Op, Term, Terms};

/// How many writes to other cells a read looks past. Many reads of one long chain would
/// otherwise take quadratic time.
const READ_REACH: usize = 4096;

impl Terms {
    /// The cell of `array` at `index`.
    pub fn read(&mut self, mut array: Term, index: Term) -> Term {
        for _ in 0..READ_REACH {
            let node = self[array];
            match node.op {
                Op::Fill(_) => return node.args[0],
                Op::Write => match self.known_equality(node.args[1], index) {
                    Some(true) => return node.args[2],
                    Some(false) => array = node.args[0],
                    None => break,
                },
                _ => break,
            }
        }
        self.folded(Op::Read, &[array, index])
    }

    /// `array` with `value` at `index`.
    pub fn write(&mut self, mut array: Term, index: Term, value: Term) -> Term {
        if let Some([earlier, overwritten, _]) = self.matching(Op::Write, array)
            && overwritten == index
        {
            array = earlier;
        }
        let is_unchanged = match self[array].op {
            Op::Fill(_) => self[array].args[0] == value,
            _ => self.matching(Op::Read, value).is_some_and(|read| read[..2] == [array, index]),
        };
        if is_unchanged { array } else { self.folded(Op::Write, &[array, index, value]) }
    }
}
