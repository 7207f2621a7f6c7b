//! Rewrites a condition so that it reads only arrays that were never written.
//!
//! The solver would compare the addresses of every two bytes. Here all comparisons between two
//! pointers come out as tests of their one distance, and most are decided on the way.

use std::collections::BTreeSet;

use btor2::Op;

use crate::words::{Substitution, Word, Words};

/// The terms grow with the square of the writes.
const MAX_WRITES: usize = 160;

/// A condition that can hold just if `condition` can. The `cells` are variables that stand for any
/// one address.
pub fn without_writes(words: &Words, condition: Word, cells: &[Word]) -> Word {
    let cone = words.cone(&[condition]);
    let writes =
        cone.iter().filter_map(|&word| words.view(word)).filter(|(op, _)| *op == Op::Write);
    let addresses: Vec<Word> = writes.map(|(_, [_, address, _])| address).collect();
    if addresses.is_empty() || addresses.len() > MAX_WRITES {
        return condition;
    }
    let addresses = BTreeSet::from_iter(addresses);
    let cases = cells.iter().find(|cell| cone.contains(cell)).map_or(condition, |&cell| {
        let at = |&address: &Word| {
            words.substitute(condition, &mut Substitution::from_iter([(cell, address)]))
        };
        let is_elsewhere = words.all(addresses.iter().map(|&address| words.differ(cell, address)));
        words.any(addresses.iter().map(at).chain([words.and(condition, is_elsewhere)]))
    });
    let mut images = Substitution::default();
    for word in words.cone(&[cases]) {
        if let Some((Op::Read, operands)) = words.view(word) {
            let [array, address] = [0, 1].map(|at| words.substitute(operands[at], &mut images));
            images.insert(word, read(words, array, address));
        }
    }
    words.substitute(cases, &mut images)
}

fn read(words: &Words, array: Word, address: Word) -> Word {
    let mut bytes = Substitution::default();
    let mut pending = vec![array];
    while let Some(&top) = pending.last() {
        let byte = match words.view(top) {
            Some((Op::Write, [older, written, byte])) => {
                let older = bytes.get(&older).ok_or(older);
                older.map(|&older| words.ite(words.equal(written, address), byte, older))
            }
            Some((Op::Ite, [condition, a, b])) => {
                let [a, b] = [a, b].map(|branch| bytes.get(&branch).copied().ok_or(branch));
                a.and_then(|a| Ok(words.ite(condition, a, b?)))
            }
            _ => Ok(words.read(top, address)),
        };
        match byte {
            Ok(byte) => bytes.extend(pending.pop().map(|array| (array, byte))),
            Err(below) => pending.push(below),
        }
    }
    bytes[&array]
}
