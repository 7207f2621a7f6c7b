//! Projection: what is left of a set when some bits may take any value.

use std::ops::ControlFlow::{Break, Continue};

use crate::cache::{Family, Tag};
use crate::forest::Edge;
use crate::{Bits, ByteSet, Diagram, Forest, Meter, Result, Var};

impl<M: Meter> Forest<M> {
    /// The set of what differs from a member of `set` only in `bits`.
    pub fn exists(&mut self, set: Diagram, bits: &Bits) -> Result<Diagram> {
        self.and_exists(set, Diagram::FULL, bits)
    }

    /// The projection of the intersection of two sets, without building that intersection.
    pub fn and_exists(&mut self, a: Diagram, b: Diagram, bits: &Bits) -> Result<Diagram> {
        let tag = self.cache.tag(Family::Project(bits.clone()));
        self.project(tag, bits, a, b)
    }

    fn project(&mut self, tag: Tag, bits: &Bits, a: Diagram, b: Diagram) -> Result<Diagram> {
        let (a, b) = (a.min(b), a.max(b));
        if a == Diagram::EMPTY || b == Diagram::FULL {
            return Ok(a);
        }
        let var = self.top(a, b);
        if bits.ends_before(var) {
            return self.and(a, b);
        }
        self.cached((tag, [a, b, Diagram::EMPTY]), |forest| {
            let (mask, start) = (bits.mask(var), forest.drafts.len());
            forest.visit_pairs(var, ByteSet::FULL, [a, b], |forest, values, a, b| {
                let child = forest.project(tag, bits, a, b)?;
                if child.is_empty() && mask != 0 {
                    return Ok(Continue(()));
                }
                let values = values.spread(mask);
                forest.drafts.push(Edge { values, child });
                let is_settled = child == Diagram::FULL && values == ByteSet::FULL;
                Ok(if is_settled { Break(()) } else { Continue(()) })
            })?;
            if mask == 0 { forest.finish(var, start) } else { forest.finish_union(var, start) }
        })
    }

    /// As `finish`, for drafts that may overlap or leave gaps: a value leads to the union of the
    /// children whose drafts have it.
    fn finish_union(&mut self, var: Var, start: usize) -> Result<Diagram> {
        self.merge_drafts(start);
        let end = self.drafts.len();
        self.draft(ByteSet::FULL, Diagram::EMPTY);
        for position in start..end {
            let Edge { values, child } = self.drafts[position];
            for class in end..self.drafts.len() {
                let Edge { values: members, child: so_far } = self.drafts[class];
                if !(members & values).is_empty() {
                    let child = self.or(so_far, child)?;
                    self.drafts[class] = Edge { values: members & values, child };
                    self.draft(members - values, so_far);
                }
            }
        }
        let node = self.finish(var, end);
        self.drafts.truncate(start);
        node
    }
}
