//! Which bytes of an object are `volatile`.

use std::ops::Range;

use super::{DebugInfo, Shape, Type};
use crate::ranges::extent;

/// An object with more parts than this, of which some are `volatile`, counts as that all over.
const MAX_PARTS: usize = 4096;

impl DebugInfo {
    /// By their offsets in an object of the type `of`.
    pub fn volatile_parts(&self, of: &Type) -> Vec<Range<u64>> {
        let (mut parts, mut pending) = (Vec::new(), vec![(of.clone(), 0_u64)]);
        for _ in 0..MAX_PARTS {
            let Some((of, start)) = pending.pop() else { return parts };
            match &of.shape {
                _ if of.is_volatile => parts.push(extent(start, of.size)),
                Shape::Record(record) => {
                    for member in self.members(*record) {
                        let first = start.saturating_add(member.first_bit / 8);
                        let bytes = member.bits.map(|it| (member.first_bit % 8 + it).div_ceil(8));
                        let size = bytes.unwrap_or(member.of.size);
                        pending.push((Type { size, ..member.of }, first));
                    }
                }
                Shape::Array(element) if self.has_volatile_part(element) => {
                    let starts = extent(start, of.size).step_by(element.size.max(1) as usize);
                    pending.extend(starts.take(MAX_PARTS).map(|at| (Type::clone(element), at)));
                }
                _ => {}
            }
        }
        Vec::from_iter(self.has_volatile_part(of).then_some(0..of.size))
    }

    fn has_volatile_part(&self, of: &Type) -> bool {
        self.scalars(of).any(|scalar| scalar.is_volatile)
    }

    /// Whether a pointer to `of` may lead to a device: all of it is `volatile`, but for gaps.
    pub fn is_register_block(&self, of: &Type) -> bool {
        let is_gap = |name: &str| {
            ["reserved", "pad", "unused"].iter().any(|it| name.to_lowercase().contains(it))
        };
        let Shape::Record(record) = of.shape else { return of.is_volatile };
        let mut members = self.members(record);
        members.retain(|member| !member.name.as_deref().is_some_and(is_gap));
        of.is_volatile
            || !members.is_empty() && members.iter().all(|it| self.has_volatile_part(&it.of))
    }

    /// The types of the parts that are `volatile` or have no parts, one for all elements of an array.
    fn scalars(&self, of: &Type) -> impl Iterator<Item = Type> {
        let mut pending = vec![of.clone()];
        let next = move || {
            let of = pending.pop()?;
            match &of.shape {
                _ if of.is_volatile => return Some(Some(of)),
                Shape::Record(it) => pending.extend(self.members(*it).into_iter().map(|it| it.of)),
                Shape::Array(element) => pending.push(Type::clone(element)),
                _ => return Some(Some(of)),
            }
            Some(None)
        };
        std::iter::from_fn(next).take(MAX_PARTS).flatten()
    }
}
