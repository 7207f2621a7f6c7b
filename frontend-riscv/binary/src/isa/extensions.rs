//! The extensions that decide what an encoding means.
//!
//! Zfinx takes over the encodings of F, Zclsd those of `c.flw` and `c.fsw`, and Zcmp and Zcmt those
//! of `c.fsdsp`. No standard extension reuses those of the others that rotor knows.

use super::{Compound, Decoded, Instruction, decode};
use crate::softfloat::{Format, Operation};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extensions {
    lacks_single: bool,
    lacks_double: bool,
    has_zcmp: bool,
    has_zcmt: bool,
    has_zfinx: bool,
    has_zdinx: bool,
}

impl Extensions {
    /// Those of an ISA string, such as `rv32imafc_zcmp` or `rv32i2p1_m2p0_zcmp1p0`.
    pub fn of(isa: &str) -> Self {
        let names = || isa.trim_start_matches(|it: char| "rv3264".contains(it)).split('_');
        let has_letter = |letter| {
            names().any(|it| {
                it.split(['z', 's', 'x']).next().is_some_and(|it| it.contains([letter, 'g']))
            })
        };
        let has =
            |name| names().any(|it| it.split(|it: char| it.is_ascii_digit()).next() == Some(name));
        Self {
            lacks_single: !has_letter('f'),
            lacks_double: !has_letter('d'),
            has_zcmp: has("zcmp") || has("zce"),
            has_zcmt: has("zcmt"),
            has_zfinx: has("zfinx") || has("zdinx"),
            has_zdinx: has("zdinx"),
        }
    }

    pub fn has_floats(self) -> bool {
        !self.lacks_single || self.has_zfinx
    }

    /// What the low end of `bits` means here.
    pub fn decode(self, bits: u32, xlen: u32) -> Option<Decoded> {
        if self.has_zcmp
            && let Some(compound) = Compound::decode(bits, xlen)
        {
            return Some(Decoded { instruction: Instruction::Compound(compound), length: 2 });
        }
        let decoded @ Decoded { instruction, length } = decode(bits, xlen)?;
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
            _ => return Some(decoded),
        };
        if let (Instruction::Float(float), true) = (instruction, self.has_zfinx) {
            // On RV32 a double takes a pair of registers, which is not modelled.
            let float = float
                .in_integer_registers()
                .filter(|_| !is_double || self.has_zdinx && xlen == 64)?;
            return Some(Decoded { instruction: Instruction::Float(float), length });
        }
        let lacks_double = self.lacks_double || length == 2 && (self.has_zcmp || self.has_zcmt);
        (!(self.lacks_single || is_double && lacks_double)).then_some(decoded)
    }
}
