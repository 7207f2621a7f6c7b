//! SAT sweeping on arrays: two computations that start from one array, and write equal values to equal
//! indices under equal conditions, become one term, a write at a time.

use btor2::Op;
use btor2::word::{Word, Words};
use rustc_hash::{FxHashMap, FxHashSet};

use super::stores::split;

/// How many writes in a row are taken together.
const MAX_ROW: usize = 8;

/// Words that may be equal, each pair with the newer one first.
pub type Merge = Vec<[Word; 2]>;

/// The oldest merge that would make two arrays below the `roots` one, and that is not among those `tried`.
pub fn next_merge(words: &Words, roots: &[Word], tried: &FxHashSet<[Word; 2]>) -> Option<Merge> {
    let cone = words.cone(roots);
    let nodes = || {
        cone.iter()
            .filter(|it| !it.is_machine_sized())
            .filter_map(|&it| Some((it, words.view(it)?)))
    };
    let mut writes = FxHashMap::<Word, Vec<(Word, Word, Word)>>::default();
    for (word, (op, [array, index, value])) in nodes() {
        if op == Op::Write {
            writes.entry(array).or_default().push((word, index, value));
        }
    }
    let ordered = |[a, b]: [Word; 2]| {
        if b.known().is_some() || a.known().is_none() && a > b { [a, b] } else { [b, a] }
    };
    let is_open =
        |pair: &[Word; 2]| !tried.contains(pair) && words.equal(pair[0], pair[1]).known().is_none();
    let mut choices = FxHashMap::<[Word; 2], Word>::default();
    nodes().find_map(|(word, (op, [a, b, c]))| match op {
        Op::Ite => {
            let twins = [
                choices.get(&[b, c]).map(|&it| [a, it]),
                choices.get(&[c, b]).map(|&it| [a, words.not(it)]),
            ];
            choices.insert([b, c], a);
            twins.into_iter().flatten().map(ordered).find(is_open).map(|it| vec![it])
        }
        Op::Write => {
            writes[&a].iter().filter(|it| it.0 < word).find_map(|&(other, index, value)| {
                if index != b {
                    let [(own, offset), (theirs, other_offset)] =
                        [b, index].map(|it| split(words, it));
                    let bases = if offset == other_offset { [own, theirs] } else { [b, index] };
                    return Some(ordered(bases)).filter(is_open).map(|it| vec![it]);
                }
                let first = Some(ordered([c, value])).filter(is_open)?;
                let next = |&(arrays, _): &([Word; 2], _)| {
                    let [own, theirs] = arrays.map(|it| writes.get(&it).map(|it| it[0]));
                    let (own, theirs) = own.zip(theirs)?;
                    let is_in_row = own.1 == theirs.1 && split(words, own.1).0 == split(words, b).0;
                    let is_of_row =
                        |it: Word| !words.cone(&[it]).iter().any(|it| [word, other].contains(it));
                    (is_in_row && is_of_row(own.2) && is_of_row(theirs.2))
                        .then(|| ([own.0, theirs.0], ordered([own.2, theirs.2])))
                };
                let row = std::iter::successors(Some(([word, other], first)), next).take(MAX_ROW);
                Some(row.map(|it| it.1).filter(is_open).collect())
            })
        }
        _ => None,
    })
}
