//! Images under a relation that is kept as an intersection of parts.
//!
//! The parts are met one at a time, and a bit is projected away after the last part that mentions
//! it (Burch, Clarke and Long).

use rustc_hash::FxHashMap;

use crate::{Bit, Bits, Diagram, Forest, Meter, Renaming, Result};

/// A transition relation between the current and the next values of some bits.
#[derive(Clone, Debug)]
pub struct Relation {
    forward: Schedule,
    backward: Schedule,
    swap: Renaming,
}

/// Parts in the order in which to meet them, each with the bits to project away then.
type Schedule = Vec<(Diagram, Bits)>;

impl Relation {
    /// The intersection of `parts`. `pairs` lists each bit of state with its next value; any other
    /// bit is an input, which may take any value.
    ///
    /// The two of a pair must be in one variable, or in two that have all their pairs in common
    /// and no input. Panics if a variable is paired with two.
    pub fn new<M: Meter>(forest: &Forest<M>, parts: &[Diagram], pairs: &[(Bit, Bit)]) -> Self {
        let supports: Vec<(Diagram, Vec<Bit>)> =
            parts.iter().map(|&part| (part, forest.support(part).iter().collect())).collect();
        let (current, next): (Vec<Bit>, Vec<Bit>) = pairs.iter().copied().unzip();
        Self {
            forward: schedule(supports.clone(), &current, &next.iter().copied().collect()),
            backward: schedule(supports, &next, &current.iter().copied().collect()),
            swap: Renaming::new(pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)])),
        }
    }

    /// The parts, which a collection must keep.
    pub fn parts(&self) -> impl Iterator<Item = Diagram> {
        self.forward.iter().map(|&(part, _)| part)
    }
}

impl<M: Meter> Forest<M> {
    /// The states that one step leads to from `states`. Both sets are over the current bits.
    pub fn image(&mut self, relation: &Relation, states: Diagram) -> Result<Diagram> {
        let successors = self.product(&relation.forward, states)?;
        self.rename(successors, &relation.swap)
    }

    /// The states from which one step can lead into `states`.
    pub fn preimage(&mut self, relation: &Relation, states: Diagram) -> Result<Diagram> {
        let successors = self.rename(states, &relation.swap)?;
        self.product(&relation.backward, successors)
    }

    fn product(&mut self, schedule: &Schedule, start: Diagram) -> Result<Diagram> {
        schedule
            .iter()
            .try_fold(start, |product, (part, bits)| self.and_exists(product, *part, bits))
    }
}

/// Greedily takes the part that ends the most bits and brings in the fewest. The product starts
/// over the bits `given`, and ends over those `kept`.
fn schedule(mut parts: Vec<(Diagram, Vec<Bit>)>, given: &[Bit], kept: &Bits) -> Schedule {
    let mut uses: FxHashMap<Bit, usize> = given.iter().map(|&bit| (bit, 0)).collect();
    parts.iter().flat_map(|(_, bits)| bits).for_each(|&bit| *uses.entry(bit).or_default() += 1);
    let unused = given.iter().copied().filter(|bit| uses[bit] == 0);
    let mut schedule = vec![(Diagram::FULL, unused.collect())];
    let mut present: Bits = given.iter().copied().collect();
    loop {
        let ends = |bit: &Bit| uses[bit] == 1 && !kept.contains(*bit);
        let growth = |bit: &Bit| isize::from(!present.contains(*bit)) - isize::from(ends(bit));
        let best =
            (0..parts.len()).min_by_key(|&part| parts[part].1.iter().map(growth).sum::<isize>());
        let Some((part, bits)) = best.map(|best| parts.remove(best)) else { return schedule };
        schedule.push((part, bits.iter().copied().filter(ends).collect()));
        for bit in bits {
            present.add(bit.var(), 1 << bit.position());
            uses.entry(bit).and_modify(|count| *count -= 1);
        }
    }
}
