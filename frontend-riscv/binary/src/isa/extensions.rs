//! The extensions that decide what an encoding means.
//!
//! Zfinx takes over the encodings of F, Zclsd those of `c.flw` and `c.fsw`, and Zcmp and Zcmt those
//! of `c.fsdsp`. No standard extension reuses those of the others that rotor knows.

use super::{Decoded, Instruction};
use crate::softfloat::{Format, Operation};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extensions {
    lacks_single: bool,
    lacks_double: bool,
    lacks_compressed_double: bool,
}

impl Extensions {
    /// Those of an ISA string as assemblers record it, such as `rv32i2p1_m2p0_zcmp1p0`.
    pub fn of(isa: &str) -> Self {
        let is_version = |c: char| c.is_ascii_digit();
        let has = |name: &str| {
            isa.split('_')
                .any(|it| it.strip_prefix(name).is_some_and(|it| it.starts_with(is_version)))
        };
        Self {
            lacks_single: !has("f"),
            lacks_double: !has("d"),
            lacks_compressed_double: has("zcmp") || has("zcmt"),
        }
    }

    pub fn has_floats(self) -> bool {
        !self.lacks_single
    }

    /// Whether the bits that have given `decoded` mean that here.
    pub fn allow(self, Decoded { instruction, length }: Decoded) -> bool {
        let is_double = match instruction {
            Instruction::Load { rd: register, size, .. }
            | Instruction::Store { source: register, size, .. }
                if register.is_float() =>
            {
                size == 8
            }
            Instruction::Float(float) => {
                float.format == Format::Double
                    || float.operation == Operation::FromFloat(Format::Double)
            }
            _ => return true,
        };
        let lacks_double = self.lacks_double || length == 2 && self.lacks_compressed_double;
        !(self.lacks_single || is_double && lacks_double)
    }
}
