//! A set as a union of wide cubes, which is how a SAT solver can be told of it.

use bvdd::{Bit, Diagram};
use runtime::Work;

use super::Forest;
use super::translate::value;

/// Bits with their values.
pub type Cube = Vec<(Bit, bool)>;

/// The set in which these bits have these values.
pub fn cube(forest: &mut Forest, values: impl IntoIterator<Item = (Bit, bool)>) -> Work<Diagram> {
    let mut values: Vec<(Bit, bool)> = values.into_iter().collect();
    values.sort_unstable();
    values.into_iter().try_rfold(Diagram::FULL, |rest, (bit, value)| {
        let literal = forest.literal(bit, value)?;
        Ok(forest.and(literal, rest)?)
    })
}

/// Prime cubes whose union is the complement of `set`, unless that takes more than `limit`.
pub fn cubes_outside(forest: &mut Forest, set: Diagram, limit: usize) -> Work<Option<Vec<Cube>>> {
    let support = forest.support(set);
    let (mut cubes, mut uncovered) = (Vec::new(), forest.not(set)?);
    while let Some(member) = forest.pick(uncovered) {
        if cubes.len() == limit {
            return Ok(None);
        }
        let mut values: Vec<_> = support.iter().map(|bit| (bit, value(&member, bit))).collect();
        for position in (0..values.len()).rev() {
            let dropped = values.remove(position);
            let wider = cube(forest, values.iter().copied())?;
            if !forest.is_disjoint(wider, set)? {
                values.insert(position, dropped);
            }
        }
        let covered = cube(forest, values.iter().copied())?;
        uncovered = forest.minus(uncovered, covered)?;
        cubes.push(values);
    }
    Ok(Some(cubes))
}
