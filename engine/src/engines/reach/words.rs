//! Operators on diagrams whose leaves are numbers.
//!
//! An array is such a diagram too. It tests the bytes of its index before any other.

use btor2::{BitVec, Op, Term, Terms, Value};
use bvdd::{ByteSet, Diagram, Var};
use runtime::Work;

use super::Forest;

/// The variables that are kept for indices, most significant first.
pub const INDEX_BYTES: usize = 8;

/// The diagram of `term`, which is no variable, from those of its operands.
pub fn apply(forest: &mut Forest, terms: &Terms, term: Term, of: [Diagram; 3]) -> Work<Diagram> {
    let (node, [a, b, c]) = (terms[term], of);
    let number = |first: u64, second: u64| {
        let value = |position: usize, number| match node.operands().get(position) {
            Some(&operand) => BitVec::new(terms.width(operand), number).into(),
            None => Value::from(false),
        };
        let values = [value(0, first), value(1, second)];
        let result = terms.evaluate_node(term, |of| &values[usize::from(of != node.args[0])]);
        result.bits().to_u64().expect("no word is wider than a leaf")
    };
    Ok(match node.op {
        Op::Ite => forest.select(a, b, c)?,
        Op::Fill(_) => a,
        Op::Read => by_cases(forest, b, Diagram::EMPTY, |forest, rest, index, case| {
            Ok(forest.select(case, cell(forest, a, index), rest)?)
        })?,
        Op::Write => by_cases(forest, b, a, |forest, array, index, case| {
            let hit = at_index(forest, index, case)?;
            Ok(forest.select(hit, c, array)?)
        })?,
        _ => forest.zip(a, b, number)?,
    })
}

/// Folds over each value that `word` takes, with the set in which it does.
fn by_cases(
    forest: &mut Forest,
    word: Diagram,
    start: Diagram,
    fold: impl Fn(&mut Forest, Diagram, u64, Diagram) -> Work<Diagram>,
) -> Work<Diagram> {
    forest.descendants(word).into_iter().try_fold(start, |folded, node| {
        let Some(value) = forest.as_constant(node) else { return Ok(folded) };
        let case = forest.map(word, |other| (other == value).into())?;
        fold(forest, folded, value, case)
    })
}

fn cell(forest: &Forest, mut array: Diagram, index: u64) -> Diagram {
    let bytes = index.to_be_bytes();
    while let Some(&byte) = forest.var(array).and_then(|var| bytes.get(var.index())) {
        let taken = forest.edges(array).find(|(values, _)| values.contains(byte));
        array = taken.expect("the edges cover the byte").1;
    }
    array
}

/// The part of `set` that is about the cell at `index`.
fn at_index(forest: &mut Forest, index: u64, set: Diagram) -> Work<Diagram> {
    index.to_be_bytes().into_iter().enumerate().try_rfold(set, |rest, (position, byte)| {
        let test = forest.test(Var::new(position), ByteSet::single(byte))?;
        Ok(forest.and(test, rest)?)
    })
}
