//! Zicsr: the instructions on control and status registers.

use std::fmt;

use super::{Operand, Register, field};
use crate::softfloat::Flagged;

/// Reads a control register, and changes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Control {
    pub change: Change,
    pub csr: Csr,
    pub rd: Register,
    pub operand: Operand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Write,
    Set,
    Clear,
}

/// A control register, by its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Csr(u16);

/// What a control register is to rotor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CsrKind {
    /// The fields of `fcsr` that it has, the lowest first, each with the bit at which it starts.
    Float(&'static [(Register, u32)]),
    Status,
    /// It keeps what is written.
    Plain(Register),
    HartId,
    /// The platform decides what it reads as.
    Free,
    /// It switches on something that is not modelled, unless it is zero.
    Unused,
    /// No value of it changes what a program does in the modes that are modelled.
    Inert,
    PmpAddress {
        is_first: bool,
    },
    PmpConfiguration {
        is_first: bool,
    },
}

#[rustfmt::skip]
const NAMED: [(u16, &str, CsrKind); 33] = {
    use CsrKind::*;
    [
        (0x001, "fflags", Float(&[(Register::FFLAGS, 0)])),
        (0x002, "frm", Float(&[(Register::FRM, 0)])),
        (0x003, "fcsr", Float(&[(Register::FFLAGS, 0), (Register::FRM, Flagged::FLAGS)])),
        (0x180, "satp", Unused),
        (0x300, "mstatus", Status),
        (0x301, "misa", Free),
        (0x302, "medeleg", Unused),
        (0x303, "mideleg", Unused),
        (0x304, "mie", Plain(Register::MIE)),
        (0x305, "mtvec", Plain(Register::MTVEC)),
        (0x306, "mcounteren", Inert),
        (0x310, "mstatush", Unused),
        (0x320, "mcountinhibit", Free),
        (0x340, "mscratch", Plain(Register::MSCRATCH)),
        (0x341, "mepc", Plain(Register::MEPC)),
        (0x342, "mcause", Plain(Register::MCAUSE)),
        (0x343, "mtval", Plain(Register::MTVAL)),
        (0x344, "mip", Free),
        (0x744, "mnstatus", Inert),
        (0xb00, "mcycle", Free), (0xb02, "minstret", Free),
        (0xb80, "mcycleh", Free), (0xb82, "minstreth", Free),
        (0xc00, "cycle", Free), (0xc01, "time", Free), (0xc02, "instret", Free),
        (0xc80, "cycleh", Free), (0xc81, "timeh", Free), (0xc82, "instreth", Free),
        (0xf11, "mvendorid", Free), (0xf12, "marchid", Free), (0xf13, "mimpid", Free),
        (0xf14, "mhartid", HartId),
    ]
};
const PMPCFG0: u16 = 0x3a0;
const PMPADDR0: u16 = 0x3b0;

impl Control {
    /// `None` for a write to a register that is only read, which is illegal.
    pub(super) fn decode(bits: u32) -> Option<Self> {
        let position = (field(bits, 13, 12) as usize).checked_sub(1)?;
        let change = [Change::Write, Change::Set, Change::Clear][position];
        let operand = match field(bits, 14, 14) {
            0 => Operand::Register(Register::field(bits, 15)),
            _ => Operand::Immediate(field(bits, 19, 15).into()),
        };
        let (csr, is_read_only) = (Csr(field(bits, 31, 20) as u16), field(bits, 31, 30) == 3);
        Some(Self { change, csr, rd: Register::field(bits, 7), operand })
            .filter(|it| !(is_read_only && it.writes()))
    }

    pub fn writes(self) -> bool {
        self.change == Change::Write
            || !matches!(self.operand, Operand::Register(Register::ZERO) | Operand::Immediate(0))
    }
}

impl Csr {
    /// `None` if it is not modelled.
    pub fn kind(self) -> Option<CsrKind> {
        match self.0 {
            PMPCFG0..PMPADDR0 => Some(CsrKind::PmpConfiguration { is_first: self.0 == PMPCFG0 }),
            PMPADDR0..0x3f0 => Some(CsrKind::PmpAddress { is_first: self.0 == PMPADDR0 }),
            // The event counters, and what selects their events.
            0x323..0x340 | 0xb03..0xb20 | 0xb83..0xba0 | 0xc03..0xc20 | 0xc83..0xca0 => {
                Some(CsrKind::Free)
            }
            number => NAMED.iter().find(|it| it.0 == number).map(|it| it.2),
        }
    }

    /// The registers that hold it.
    pub fn registers(self) -> Vec<Register> {
        match self.kind() {
            Some(CsrKind::Float(fields)) => fields.iter().map(|it| it.0).collect(),
            Some(CsrKind::Plain(register)) => vec![register],
            _ => Vec::new(),
        }
    }

    /// Whether user mode may not access it.
    pub fn is_privileged(self) -> bool {
        field(self.0.into(), 9, 8) != 0
    }
}

impl fmt::Display for Csr {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (NAMED.iter().find(|it| it.0 == self.0), self.kind()) {
            (Some((_, name, _)), _) => out.write_str(name),
            (_, Some(CsrKind::PmpAddress { .. })) => write!(out, "pmpaddr{}", self.0 - PMPADDR0),
            (_, Some(CsrKind::PmpConfiguration { .. })) => {
                write!(out, "pmpcfg{}", self.0 - PMPCFG0)
            }
            _ => write!(out, "{:#x}", self.0),
        }
    }
}

impl fmt::Display for Control {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { rd, csr, .. }, letter) = (self, ['w', 's', 'c'][self.change as usize]);
        match self.operand {
            Operand::Immediate(value) => write!(out, "csrr{letter}i {rd}, {csr}, {value}"),
            Operand::Register(source) if (self.change, source) != (Change::Set, Register::ZERO) => {
                write!(out, "csrr{letter} {rd}, {csr}, {source}")
            }
            _ => write!(out, "csrr {rd}, {csr}"),
        }
    }
}
