//! Where DWARF says that a pointer to a device is kept. A *handle* is a pointer that leads to one.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{DebugInfo, EntryId, Shape, Type};
use crate::elf::Home;

/// How many parts of one type are looked at.
const MAX_PARTS: usize = 1024;
/// How many pointers may lie between a handle and its device.
const MAX_DEPTH: usize = 32;

/// What a pointer leads to.
#[derive(Clone, Copy)]
pub enum Lead {
    Device,
    /// The target with this index.
    Handle(usize),
}

/// What a handle points to.
#[derive(Clone)]
pub struct Target {
    pub size: u64,
    /// By their offsets.
    pub pointers: BTreeMap<u64, Lead>,
}

#[derive(Clone, Default)]
pub struct Handles {
    /// By their addresses.
    pub in_statics: BTreeMap<u64, Lead>,
    pub targets: Vec<Target>,
    records: FxHashMap<EntryId, Option<Lead>>,
}

impl Handles {
    pub fn of_statics(debug: &DebugInfo) -> Self {
        let mut found = Self::default();
        for (home, variable) in debug.statics() {
            if let Home::Address(address) = home {
                let pointers = found.pointers(debug, variable.declared_type(), address, 0);
                found.in_statics.extend(pointers);
            }
        }
        found
    }

    /// What a value of the type `of` leads to.
    pub fn admit(&mut self, debug: &DebugInfo, of: &Type) -> Option<Lead> {
        self.lead(debug, of, 0)
    }

    fn lead(&mut self, debug: &DebugInfo, of: &Type, depth: usize) -> Option<Lead> {
        let Shape::Pointer(target) = &of.shape else { return None };
        let record = if let Shape::Record(record) = target.shape { Some(record) } else { None };
        if let Some(&known) = record.and_then(|it| self.records.get(&it)) {
            return known;
        } else if debug.is_register_block(target) {
            return Some(Lead::Device);
        }
        self.records.extend(record.map(|it| (it, None)));
        let find = |this: &mut Self| this.pointers(debug, Type::clone(target), 0, depth + 1);
        let pointers = (depth < MAX_DEPTH).then(|| find(self)).filter(|it| !it.is_empty())?;
        let index = self.targets.len();
        self.targets.push(Target { size: target.size.max(1), pointers });
        if let Some(record) = record {
            // Only now does a pointer to the same record count.
            self.records.insert(record, Some(Lead::Handle(index)));
            self.targets[index].pointers = find(self);
        }
        Some(Lead::Handle(index))
    }

    fn pointers(
        &mut self,
        debug: &DebugInfo,
        of: Type,
        start: u64,
        depth: usize,
    ) -> BTreeMap<u64, Lead> {
        let (mut pointers, mut pending) = (BTreeMap::new(), vec![(of, start)]);
        for _ in 0..MAX_PARTS {
            let Some((of, at)) = pending.pop() else { break };
            match &of.shape {
                Shape::Record(record) => {
                    let members = debug.members(*record).into_iter();
                    pending.extend(members.map(|it| (it.of, at.wrapping_add(it.first_bit / 8))));
                }
                Shape::Array(element)
                    if matches!(
                        element.shape,
                        Shape::Pointer(_) | Shape::Record(_) | Shape::Array(_)
                    ) =>
                {
                    let offsets =
                        (0..of.size).step_by(element.size.max(1) as usize).take(MAX_PARTS);
                    pending.extend(
                        offsets.map(|offset| (Type::clone(element), at.wrapping_add(offset))),
                    );
                }
                _ => pointers.extend(self.lead(debug, &of, depth).map(|lead| (at, lead))),
            }
        }
        pointers
    }
}
