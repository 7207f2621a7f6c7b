//! What only a question about two functions has.

use std::sync::OnceLock;

use binary::abi::is_preserved;
use binary::dwarf::Shape;
use binary::isa::Register;
use binary::ranges::{RangeSet, extent};
use btor2::word::mask;

use super::{Compared, Layout, PART_SIZE, Property, Query, Side};
use crate::question::Separation;

impl Query {
    pub(super) fn mark_comparison(&mut self) {
        if !self.is_comparison() {
            return;
        }
        (self.barred, self.hidden) = (self.constant.clone(), self.constant.clone());
        let program = self.sides[0].program.clone();
        if let Some(unshared) = &program.unshared {
            self.barred.extend(unshared.private.ranges());
            self.hidden.extend(unshared.removed.ranges());
            self.unaddressed.extend(
                [&unshared.unaddressed, &unshared.removed, &unshared.unclear]
                    .into_iter()
                    .flat_map(RangeSet::ranges),
            );
            let threads = program.image.thread_data.size.min(PART_SIZE);
            for side in &mut self.sides {
                side.unclear = unshared.unclear.clone();
                side.unclear.insert(extent(self.layout.thread_pointer, threads));
            }
        }
        if self.sides[0].is_source {
            self.compare_all_that_callers_use();
        }
        if self.compares_events() {
            self.mark_outside();
        }
    }

    /// Compares also the extension of the result, and the registers that a call preserves.
    fn compare_all_that_callers_use(&mut self) {
        let Property::Difference(compared) = &mut self.property else { return };
        let is_extended = |side: &Side| {
            side.signature.as_ref().is_some_and(|signature| {
                matches!(signature.result.shape, Shape::Integer { .. } | Shape::Boolean)
            })
        };
        if self.sides.iter().all(is_extended) {
            compared.registers.iter_mut().for_each(|(_, bits)| *bits = mask(self.xlen));
        }
        let image = &self.sides[0].program.image;
        let preserved = Register::all().into_iter().filter(|&it| is_preserved(image, it));
        compared
            .registers
            .extend(preserved.map(|register| (register, mask(register.width(self.xlen)))));
    }

    /// The question whether a call of either of these functions may stand for one of the other.
    pub fn of_callees(&self, entries: [u64; 2]) -> Option<Self> {
        let callee = |(side, entry): (&Side, u64)| Side {
            translation: side.translation.clone(),
            unclear: side.unclear.clone(),
            is_source: side.is_source,
            ..Side::at(&side.program, entry)
        };
        let sides: Vec<Side> = self.sides.iter().zip(entries).map(callee).collect();
        let signature = sides[0].signature.as_ref()?;
        let top = self.layout.stack_pointer + signature.frame_size.min(PART_SIZE / 2);
        let mut query = Self {
            is_plain_source: self.is_plain_source.clone(),
            indexes_devices: OnceLock::new(),
            pointer_prototypes: Vec::new(),
            property: Property::Difference(Compared {
                is_premise: true,
                ..Compared::new(&sides, None).ok()?
            }),
            sides,
            xlen: self.xlen,
            assumptions: Vec::new(),
            captured: Vec::new(),
            layout: Layout { stack: self.layout.stack.start..top, ..self.layout.clone() },
            constant: self.constant.clone(),
            // A variable may have changed by the time of the call.
            fixed: self.constant.clone(),
            protected: self.protected.clone(),
            handles: Default::default(),
            leading_parameters: Vec::new(),
            volatile: self.volatile.clone(),
            volatile_by_access: self.volatile_by_access.clone(),
            volatile_flags: self.volatile_flags.clone(),
            barred: self.barred.clone(),
            hidden: self.hidden.clone(),
            unaddressed: self.unaddressed.clone(),
            out_of_reach: RangeSet::default(),
            is_rounding_free: self.is_rounding_free,
            separation: self.separation,
            usable: None,
            warnings: Vec::new(),
        };
        query.mark_handles();
        query.compare_all_that_callers_use();
        query.mark_outside();
        Some(query)
    }

    pub(super) fn assumptions_of_builds(&self) -> Vec<&'static str> {
        if self.sides[0].program.unshared.is_none() {
            return Vec::new();
        }
        let all = [
            "the caller's pointers do not lead to static variables of the file",
            "a static variable that the optimiser has made constant has its first value",
        ];
        let apart = match self.separation {
            Separation::None => None,
            Separation::ByType => Some(
                "accesses of several bytes through different pointers do not overlap if they \
                 differ in size or in their offset from the pointer",
            ),
            Separation::ByPointer => Some("accesses through different pointers do not overlap"),
        };
        let typed = (!self.sides[0].program.types.0.is_empty()).then_some(match self.separation {
            Separation::ByType => {
                "a write and an access by a type that C does not let it alias are apart"
            }
            _ => {
                "memory is only read by a type that may alias the one that it was written by, and \
 two structs of one type do not overlap in part"
            }
        });
        all.into_iter().chain(typed).chain(apart).collect()
    }
}
