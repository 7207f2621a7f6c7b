//! What only a question about two functions has.

use super::{Compared, Goal, Layout, PART_SIZE, Setting, Side};
use crate::abi::is_preserved;
use crate::dwarf::Shape;
use crate::isa::Register;
use crate::question::Separation;
use crate::ranges::extent;
use crate::words::mask;

impl<'a> Setting<'a> {
    pub(super) fn mark_comparison(&mut self) {
        if !self.is_comparison() {
            return;
        }
        (self.barred, self.hidden) = (self.constant.clone(), self.constant.clone());
        let program = self.sides[0].program;
        if let Some(seams) = &program.seams {
            self.barred.extend(seams.private.ranges().iter().cloned());
            self.hidden.extend(seams.removed.ranges().iter().cloned());
            self.fixed.extend(seams.removed.ranges().iter().cloned());
            let threads = program.image.thread_data.size.min(PART_SIZE);
            for side in &mut self.sides {
                side.unclear = seams.unclear.clone();
                side.unclear.insert(extent(self.layout.thread_pointer, threads));
            }
        }
        if self.sides[0].is_source {
            self.compare_all_that_callers_use();
        }
    }

    /// Compares also the extension of the result, and the registers that a call preserves.
    fn compare_all_that_callers_use(&mut self) {
        let Goal::Difference(compared) = &mut self.goal else { return };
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
        let callee = |(side, entry): (&Side<'a>, u64)| Side {
            translation: side.translation.clone(),
            unclear: side.unclear.clone(),
            is_source: side.is_source,
            ..Side::at(side.program, entry)
        };
        let sides: Vec<Side> = self.sides.iter().zip(entries).map(callee).collect();
        let signature = sides[0].signature.as_ref()?;
        let top = self.layout.stack_pointer + signature.frame_size.min(PART_SIZE / 2);
        let mut setting = Self {
            goal: Goal::Difference(Compared {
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
            barred: self.barred.clone(),
            hidden: self.hidden.clone(),
            is_rounding_free: self.is_rounding_free,
            separation: self.separation,
            usable: None,
            warnings: Vec::new(),
        };
        setting.compare_all_that_callers_use();
        Some(setting)
    }

    pub(super) fn assumptions_of_builds(&self) -> Vec<&'static str> {
        let Some(seams) = &self.sides[0].program.seams else { return Vec::new() };
        let removed = "static variables that the optimiser has removed start with zeros";
        let all = ["the caller's pointers do not lead to static variables of the file"].into_iter();
        let apart = match self.separation {
            Separation::None => None,
            Separation::ByType => Some(
                "accesses of several bytes through different pointers do not overlap if they \
                 differ in size or in their offset from the pointer",
            ),
            Separation::ByPointer => Some("accesses through different pointers do not overlap"),
        };
        all.chain((!seams.removed.is_empty()).then_some(removed)).chain(apart).collect()
    }
}
