//! What a function's code shows of its floating-point arguments and result.
//!
//! A bit-field without a name can hide in the padding of `struct { double d; char c; }`. DWARF
//! leaves it out, but it sends the struct to integer registers. So a struct with padding counts as
//! passed in floating-point registers only if the function is seen to use those.

use crate::cfg::{instructions, symbol_at};
use crate::elf::Image;
use crate::isa::Register;

#[derive(Clone, Copy, Default)]
pub struct Evidence {
    /// One more than the number of the last `fa` register that is read before it is written.
    pub floats_read: u64,
    /// Whether the last instruction to name `fa0` sets it. `None` if there is none.
    pub leaves_fa0: Option<bool>,
}

impl Evidence {
    pub fn of(image: &Image, function: u64) -> Self {
        let (mut evidence, mut written) = (Self::default(), Vec::new());
        let code = symbol_at(image, function).into_iter().flat_map(|it| instructions(image, it));
        for (target, sources) in code.map(|(_, instruction)| instruction.registers()) {
            for number in 0..super::FLOAT_REGISTERS {
                let register = Register::argument(number).float();
                if sources.contains(&register) && !written.contains(&register) {
                    evidence.floats_read = evidence.floats_read.max(number + 1);
                }
            }
            written.extend(Some(target).filter(|it| it.is_float() && !written.contains(it)));
            if target == Register::FA0 || sources.contains(&Register::FA0) {
                evidence.leaves_fa0 = Some(target == Register::FA0);
            }
        }
        evidence
    }
}
