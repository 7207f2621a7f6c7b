//! What DWARF says that a stack frame holds.

use std::ops::Range;

use super::Binary;
use crate::dwarf::{Entry, Shape, Type};
use crate::ranges::{RangeSet, extent};

/// The stack frame of a call that stands at `pc`. It lies from `sp` up to `top`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FrameExtent {
    pub pc: u64,
    pub sp: u64,
    pub top: u64,
}

impl FrameExtent {
    pub fn contains(self, address: u64) -> bool {
        (self.sp..self.top).contains(&address)
    }
}

/// A variable that lies in a stack frame.
pub struct FrameVariable {
    pub range: Range<u64>,
    pub of: Type,
    /// All that a pointer into it may be meant for. Variables of different blocks may share a
    /// place, and the start of one is also the end of the array or record before it.
    pub reach: Range<u64>,
}

fn is_aggregate(of: &Type) -> bool {
    matches!(of.shape, Shape::Array(_) | Shape::Record(_))
}

impl Binary {
    /// The arrays and records in a stack frame. Those of blocks that are not open count too, and
    /// may overlap others.
    pub fn frame_objects(&self, FrameExtent { pc, sp, top }: FrameExtent) -> Vec<Range<u64>> {
        let Some(function) = self.debug.function_at(pc) else { return Vec::new() };
        let objects = function.local_variables().into_iter().filter_map(|variable| {
            let (of, address) =
                (variable.declared_type(), variable.stack_address(&function, pc, sp, top)?);
            is_aggregate(&of).then(|| extent(address, of.size))
        });
        objects.collect()
    }

    /// The variables of a frame that are in scope.
    pub fn frame_variables(&self, FrameExtent { pc, sp, top }: FrameExtent) -> Vec<FrameVariable> {
        // LLVM puts variable arguments between the top and the base of the frame.
        let Some(function) = self.debug.function_at(pc).filter(|it| !it.is_variadic()) else {
            return Vec::new();
        };
        let placed = |variable: Entry| {
            let by_base = variable.stack_address(&function, pc, sp, top);
            let start = by_base.or_else(|| variable.address_by_sp(pc, sp))?;
            let of = variable.declared_type();
            let range = extent(start, of.size);
            (sp <= start && range.end <= top && of.size > 0).then_some((range, of))
        };
        let all = Vec::from_iter(function.local_variables().into_iter().filter_map(placed));
        let in_scope = self.debug.activations(pc).into_iter().flat_map(|it| it.variables);
        let variable = |(range, of): (Range<u64>, Type)| {
            let near = all.iter().filter(|(other, of)| {
                other.start < range.end && range.start < other.end + u64::from(is_aggregate(of))
            });
            let reach = RangeSet::from_iter(near.map(|it| it.0.clone())).span();
            FrameVariable { range, of, reach }
        };
        in_scope.filter_map(placed).map(variable).collect()
    }
}
