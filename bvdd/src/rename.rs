//! Renaming of bits.

use rustc_hash::FxHashMap;

use crate::cache::Tag;
use crate::forest::Edge;
use crate::{Bit, ByteSet, Diagram, Forest, Meter, Result, Var};

/// Bits to put in the place of others, all at once.
#[derive(Clone, Debug, Default)]
pub struct Renaming(FxHashMap<Var, Move>);

/// Where the bits of one variable go.
#[derive(Clone, Copy, Debug)]
struct Move {
    to: Var,
    positions: [u8; 8],
}

impl Renaming {
    /// Has the second bit of each pair stand where the first did.
    ///
    /// A variable moves as a whole: its bits that are not listed follow those that are, and keep
    /// their positions. Panics if the pairs send the bits of one variable to two.
    pub fn new(pairs: impl IntoIterator<Item = (Bit, Bit)>) -> Self {
        let mut moves = FxHashMap::default();
        for (from, to) in pairs {
            let positions = [0, 1, 2, 3, 4, 5, 6, 7];
            let entry = moves.entry(from.var()).or_insert(Move { to: to.var(), positions });
            assert_eq!(entry.to, to.var(), "the bits of one variable go to one variable");
            entry.positions[usize::from(from.position())] = to.position();
        }
        Self(moves)
    }
}

impl Move {
    /// The values of the new variable that stand for `values` of the old.
    fn values(self, values: ByteSet) -> ByteSet {
        let old = |new: u8| {
            (0..).zip(self.positions).map(|(from, to): (u8, _)| (new >> to & 1) << from).sum()
        };
        (0..=u8::MAX).filter(|&new| values.contains(old(new))).collect()
    }
}

struct Renamer<'a> {
    renaming: &'a Renaming,
    tag: Tag,
    /// Few sets occur, and each many times.
    sets: FxHashMap<([u8; 8], ByteSet), ByteSet>,
}

impl<M: Meter> Forest<M> {
    /// `diagram` over other bits. It is fastest if the variables keep their order.
    pub fn rename(&mut self, diagram: Diagram, renaming: &Renaming) -> Result<Diagram> {
        let mut renamer =
            Renamer { renaming, tag: self.cache.fresh_tag(), sets: FxHashMap::default() };
        self.renamed(diagram, &mut renamer)
    }

    fn renamed(&mut self, diagram: Diagram, renamer: &mut Renamer) -> Result<Diagram> {
        let node = self.node(diagram);
        if node.var == Var::NONE {
            return Ok(diagram);
        }
        self.cached((renamer.tag, [diagram; 3]), |forest| {
            let step = renamer.renaming.0.get(&node.var).copied();
            let (var, start) = (step.map_or(node.var, |step| step.to), forest.drafts.len());
            for position in node.edges() {
                let Edge { mut values, child } = forest.edges[position];
                if let Some(step) = step {
                    let known = renamer.sets.entry((step.positions, values));
                    values = *known.or_insert_with(|| step.values(values));
                }
                let child = forest.renamed(child, renamer)?;
                forest.draft(values, child);
            }
            if forest.drafts[start..].iter().all(|edge| var < forest.node(edge.child).var) {
                return forest.finish(var, start);
            }
            let edges = forest.drafts.split_off(start);
            edges.into_iter().try_fold(Diagram::EMPTY, |rest, Edge { values, child }| {
                let is_taken = forest.test(var, values)?;
                forest.select(is_taken, child, rest)
            })
        })
    }
}
