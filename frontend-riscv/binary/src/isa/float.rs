//! The instructions of F and D, but for loads and stores.

use std::fmt;

use super::{Register, field};
use crate::softfloat::{Format, Integer, Operation, Rounding};

const MADD: u32 = 0x43;
const MSUB: u32 = 0x47;
const NMSUB: u32 = 0x4b;
const NMADD: u32 = 0x4f;
const OP_FP: u32 = 0x53;
const DYNAMIC: u32 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Float {
    pub operation: Operation,
    pub format: Format,
    pub rd: Register,
    /// As many count as the operation takes.
    sources: [Register; 3],
    /// Absent if `frm` decides. An operation that does not round has the default.
    pub rounding: Option<Rounding>,
}

impl Float {
    pub(super) fn decode(bits: u32, xlen: u32) -> Option<Self> {
        use Operation::*;
        let formats = [Format::Single, Format::Double];
        let format = *formats.get(field(bits, 26, 25) as usize)?;
        let (funct3, selector) = (field(bits, 14, 12), field(bits, 24, 20));
        let pick = |choices: &[Operation]| choices.get(funct3 as usize).copied();
        let integer = Integer { bits: 32 << (selector / 2), is_signed: selector % 2 == 0 };
        let (is_integer, fits) = (selector < 4 && integer.bits <= xlen, format.bits() <= xlen);
        let (operation, rounds) = match (bits & 0x7f, field(bits, 31, 27)) {
            (MADD, _) => (Madd, true),
            (MSUB, _) => (Msub, true),
            (NMSUB, _) => (Nmsub, true),
            (NMADD, _) => (Nmadd, true),
            (OP_FP, funct5 @ 0..4) => ([Add, Sub, Mul, Div][funct5 as usize], true),
            (OP_FP, 0x04) => (pick(&[Sgnj, Sgnjn, Sgnjx])?, false),
            (OP_FP, 0x05) => (pick(&[Min, Max])?, false),
            (OP_FP, 0x08) => {
                (FromFloat(*formats.get(selector as usize).filter(|&&from| from != format)?), true)
            }
            (OP_FP, 0x0b) if selector == 0 => (Sqrt, true),
            (OP_FP, 0x14) => (pick(&[Le, Lt, Eq])?, false),
            (OP_FP, 0x18) if is_integer => (ToInteger(integer), true),
            (OP_FP, 0x1a) if is_integer => (FromInteger(integer), true),
            (OP_FP, 0x1c) if (selector, funct3) == (0, 1) => (Class, false),
            (OP_FP, 0x1c | 0x1e) if (selector, funct3) == (0, 0) && fits => (Mv, false),
            _ => return None,
        };
        let rounding = match funct3 {
            _ if !rounds => Some(Rounding::Rne),
            DYNAMIC => None,
            mode => Some(*Rounding::ALL.get(mode as usize)?),
        };
        let is_inward = operation == Mv && field(bits, 31, 27) == 0x1e;
        let takes_integer = is_inward || matches!(operation, FromInteger(_));
        let gives_integer =
            !is_inward && matches!(operation, Eq | Lt | Le | Class | Mv | ToInteger(_));
        let register = |low, is_integer| {
            if is_integer { Register::field(bits, low) } else { Register::field(bits, low).float() }
        };
        let sources = [15, 20, 27].map(|low| register(low, takes_integer));
        Some(Self { operation, format, rd: register(7, gives_integer), sources, rounding })
    }

    /// Copies a whole register.
    pub fn copy(rd: Register, source: Register) -> Self {
        let (operation, format, rounding) = (Operation::Sgnj, Format::Double, Some(Rounding::Rne));
        Self { operation, format, rd, sources: [source; 3], rounding }
    }

    /// What Zfinx makes of it. It has no moves between the two kinds of registers.
    pub(super) fn in_integer_registers(self) -> Option<Self> {
        let (rd, sources) = (self.rd.integer(), self.sources.map(Register::integer));
        (self.operation != Operation::Mv).then_some(Self { rd, sources, ..self })
    }

    pub fn sources(&self) -> &[Register] {
        &self.sources[..self.operation.arity()]
    }

    /// Whether the result has the bits of the operand, and so may still be an address.
    pub fn is_move(self) -> bool {
        self.operation == Operation::Mv
            || self.operation == Operation::Sgnj && self.sources[0] == self.sources[1]
    }

    fn mnemonic(self) -> String {
        let letter = |format| ["s", "d"][format as usize];
        let integer = |Integer { bits, is_signed }| {
            [["wu", "w"], ["lu", "l"]][usize::from(bits == 64)][usize::from(is_signed)]
        };
        let (own, raw) = (letter(self.format), ["w", "d"][self.format as usize]);
        match self.operation {
            Operation::Mv if self.rd.is_float() => format!("fmv.{raw}.x"),
            Operation::Mv => format!("fmv.x.{raw}"),
            Operation::FromFloat(from) => format!("fcvt.{own}.{}", letter(from)),
            Operation::FromInteger(from) => format!("fcvt.{own}.{}", integer(from)),
            Operation::ToInteger(to) => format!("fcvt.{}.{own}", integer(to)),
            operation => format!("f{operation:?}.{own}").to_lowercase(),
        }
    }

    /// Whether the rounding mode can make no difference, so that assemblers take none.
    fn is_exact(self) -> bool {
        use Operation::*;
        match self.operation {
            FromFloat(_) | FromInteger(Integer { bits: 32, .. }) => self.format == Format::Double,
            operation => {
                matches!(operation, Sgnj | Sgnjn | Sgnjx | Min | Max | Eq | Lt | Le | Class | Mv)
            }
        }
    }
}

impl fmt::Display for Float {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mnemonic, [first, second, _]) = (self.mnemonic(), self.sources);
        let aliases =
            [(Operation::Sgnj, "fmv"), (Operation::Sgnjn, "fneg"), (Operation::Sgnjx, "fabs")];
        let alias =
            aliases.iter().find(|(operation, _)| *operation == self.operation && first == second);
        if let Some(((_, alias), (_, suffix))) = alias.zip(mnemonic.split_once('.')) {
            return write!(out, "{alias}.{suffix} {}, {first}", self.rd);
        }
        write!(out, "{mnemonic} {}", self.rd)?;
        self.sources().iter().try_for_each(|source| write!(out, ", {source}"))?;
        let mut shown = self.rounding.into_iter().filter(|_| !self.is_exact());
        shown.try_for_each(|mode| write!(out, ", {}", format!("{mode:?}").to_lowercase()))
    }
}
