//! The bits that a valid value of a type can have set.

use super::types::MAX_NESTING;
use super::{DebugInfo, Shape, Type};

impl DebugInfo {
    /// A mask for each of `size` bytes that hold elements of the type `of`. Only a `bool` outside of
    /// unions lacks bits.
    pub fn value_masks(&self, of: &Type, size: u64) -> Vec<u8> {
        let mut masks = vec![u8::MAX; size as usize];
        self.mask_elements(of, &mut masks, MAX_NESTING);
        masks
    }

    fn mask_elements(&self, of: &Type, masks: &mut [u8], depth: u32) {
        let size = masks.len().min(of.size as usize);
        if size == 0 || depth == 0 {
            return;
        }
        match &of.shape {
            Shape::Boolean if of.size == 1 => masks[0] = 1,
            Shape::Array(element) => self.mask_elements(element, &mut masks[..size], depth - 1),
            Shape::Record(record) if !self.is_union(*record) => {
                for member in self.members(*record).iter().filter(|it| it.bits.is_none()) {
                    let start = size.min((member.first_bit / 8) as usize);
                    let end = size.min(start.saturating_add(member.of.size as usize));
                    self.mask_elements(&member.of, &mut masks[start..end], depth - 1);
                }
            }
            _ => {}
        }
        (size..masks.len()).for_each(|at| masks[at] = masks[at - size]);
    }
}
