//! Zcmp: compressed instructions that each stand for several others.

use std::fmt;

use super::{Decoded, Instruction, Register, field};

const SP: Register = Register::SP;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compound {
    Push(Frame),
    Pop(Frame),
    /// Pops and returns, maybe with a result of zero.
    PopReturn {
        frame: Frame,
        gives_zero: bool,
    },
    /// Moves `a0` and `a1` to these registers, or from them.
    SaveArguments([Register; 2]),
    LoadArguments([Register; 2]),
}

/// A frame that has `ra` and some of `s0` to `s11` at its top.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    saved: u32,
    size: u32,
    word_size: u32,
}

impl Compound {
    pub(super) fn decode(bits: u32, xlen: u32) -> Option<Self> {
        if (bits & 3, field(bits, 15, 13)) != (2, 5) {
            return None;
        }
        let pair = [7, 2].map(|low| Register::saved(field(bits, low + 2, low)));
        let frame = || Frame::decode(bits, xlen / 8);
        Some(match (field(bits, 12, 8), field(bits, 6, 5)) {
            (0x18, _) => Self::Push(frame()?),
            (0x1a, _) => Self::Pop(frame()?),
            (kind @ (0x1c | 0x1e), _) => {
                Self::PopReturn { frame: frame()?, gives_zero: kind == 0x1c }
            }
            (0x0c..0x10, 1) if pair[0] != pair[1] => Self::SaveArguments(pair),
            (0x0c..0x10, 3) => Self::LoadArguments(pair),
            _ => return None,
        })
    }

    /// What it does, in that order.
    pub fn parts(self) -> Vec<Instruction> {
        let (arguments, add) = ([Register::A0, Register::A1], Instruction::add);
        match self {
            Self::Push(frame @ Frame { word_size: size, .. }) => {
                let store =
                    |(source, offset)| Instruction::Store { source, base: SP, offset, size };
                [add(SP, SP, -i64::from(frame.size))]
                    .into_iter()
                    .chain(frame.slots().map(store))
                    .collect()
            }
            Self::Pop(frame @ Frame { word_size: size, .. }) => {
                let load = |(rd, offset)| Instruction::Load {
                    rd,
                    base: SP,
                    offset,
                    size,
                    is_signed: true,
                };
                frame.slots().map(load).chain([add(SP, SP, frame.size.into())]).collect()
            }
            Self::PopReturn { frame, gives_zero } => {
                let zero = gives_zero.then(|| add(Register::A0, Register::ZERO, 0));
                let rest = zero.into_iter().chain([Decoded::RETURN.instruction]);
                Self::Pop(frame).parts().into_iter().chain(rest).collect()
            }
            Self::SaveArguments(pair) => [0, 1].map(|at| add(pair[at], arguments[at], 0)).into(),
            Self::LoadArguments(pair) => [0, 1].map(|at| add(arguments[at], pair[at], 0)).into(),
        }
    }
}

impl Frame {
    fn decode(bits: u32, word_size: u32) -> Option<Self> {
        // There is no list that ends at `s10`.
        let saved = field(bits, 7, 4).checked_sub(4).map(|it| if it == 11 { 12 } else { it })?;
        let size = ((saved + 1) * word_size).next_multiple_of(16) + 16 * field(bits, 3, 2);
        Some(Self { saved, size, word_size })
    }

    /// Each register with its offset from the bottom. The last `s` lies at the top, and `ra` lowest.
    fn slots(self) -> impl Iterator<Item = (Register, i64)> {
        let registers = (0..self.saved).rev().map(Register::saved).chain([Register::RA]);
        registers.zip((1..).map(move |count| i64::from(self.size - count * self.word_size)))
    }

    fn list(self) -> String {
        match self.saved {
            0 => "{ra}".into(),
            1 => "{ra, s0}".into(),
            count => format!("{{ra, s0-s{}}}", count - 1),
        }
    }
}

impl fmt::Display for Compound {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Push(frame) => write!(out, "cm.push {}, -{}", frame.list(), frame.size),
            Self::Pop(frame) => write!(out, "cm.pop {}, {}", frame.list(), frame.size),
            Self::PopReturn { frame, gives_zero } => {
                let zero = if gives_zero { "z" } else { "" };
                write!(out, "cm.popret{zero} {}, {}", frame.list(), frame.size)
            }
            Self::SaveArguments([first, second]) => write!(out, "cm.mvsa01 {first}, {second}"),
            Self::LoadArguments([first, second]) => write!(out, "cm.mva01s {first}, {second}"),
        }
    }
}
