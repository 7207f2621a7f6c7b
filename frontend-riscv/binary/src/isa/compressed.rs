//! Expands C and Zcb. Hints expand like any other encoding, and so do nothing.

use super::{Alu, Instruction, Layout, Operand, Register, Test, Width, field};

const SMALL: Layout = Layout(&[(12, 12, 5), (6, 2, 0)]);
const STACK_ADDRESS: Layout = Layout(&[(12, 11, 4), (10, 7, 6), (6, 6, 2), (5, 5, 3)]);
const STACK_STEP: Layout = Layout(&[(12, 12, 9), (6, 6, 4), (5, 5, 6), (4, 3, 7), (2, 2, 5)]);
const BYTE: Layout = Layout(&[(6, 6, 0), (5, 5, 1)]);
const HALF: Layout = Layout(&[(5, 5, 1)]);
const WORD: Layout = Layout(&[(12, 10, 3), (6, 6, 2), (5, 5, 6)]);
const DOUBLE: Layout = Layout(&[(12, 10, 3), (6, 5, 6)]);
const POP_WORD: Layout = Layout(&[(12, 12, 5), (6, 4, 2), (3, 2, 6)]);
const POP_DOUBLE: Layout = Layout(&[(12, 12, 5), (6, 5, 3), (4, 2, 6)]);
const PUSH_WORD: Layout = Layout(&[(12, 9, 2), (8, 7, 6)]);
const PUSH_DOUBLE: Layout = Layout(&[(12, 10, 3), (9, 7, 6)]);

/// The instruction that the low 16 of `bits` stand for.
pub fn expand(bits: u32, xlen: u32) -> Option<Instruction> {
    use Instruction::*;
    const ZERO: Register = Register::ZERO;
    const SP: Register = Register::SP;
    let [rd, rs2] = [7, 2].map(|low| Register::field(bits, low));
    let [high, low] = [7, 2].map(|low| Register::field(8 + field(bits, low + 2, low), 0));
    let (small, is_rv64, flag) = (SMALL.signed(bits), xlen == 64, field(bits, 12, 12) == 1);

    let compute = |alu, width, rd, rs1, operand| Compute { alu, width, rd, rs1, operand };
    let immediate =
        |alu, rd, rs1, value| compute(alu, Width::Full, rd, rs1, Operand::Immediate(value));
    let add = |rs1| compute(Alu::Add, Width::Full, rd, rs1, Operand::Register(rs2));
    let distance = Some(SMALL.unsigned(bits)).filter(|&distance| distance < xlen.into());
    let nonzero = |value: i64| (value != 0).then_some(value);
    let load = |rd, base, at: Layout, size| Load {
        rd,
        base,
        offset: at.unsigned(bits),
        size,
        is_signed: true,
    };
    let store =
        |source, base, at: Layout, size| Store { source, base, offset: at.unsigned(bits), size };
    let branch = |test| Branch { test, rs1: high, rs2: ZERO, offset: Layout::CB.signed(bits) };

    Some(match (bits & 3, field(bits, 15, 13)) {
        (0, 0) => immediate(Alu::Add, low, SP, nonzero(STACK_ADDRESS.unsigned(bits))?),
        (0, 1) => load(low.float(), high, DOUBLE, 8),
        (0, 2) => load(low, high, WORD, 4),
        (0, 3) if is_rv64 => load(low, high, DOUBLE, 8),
        (0, 3) => load(low.float(), high, WORD, 4),
        (0, 4) => match (field(bits, 12, 10), field(bits, 6, 6) == 1) {
            (0, _) => {
                Load { rd: low, base: high, offset: BYTE.unsigned(bits), size: 1, is_signed: false }
            }
            (1, is_signed) => {
                Load { rd: low, base: high, offset: HALF.unsigned(bits), size: 2, is_signed }
            }
            (2, _) => store(low, high, BYTE, 1),
            (3, false) => store(low, high, HALF, 2),
            _ => return None,
        },
        (0, 5) => store(low.float(), high, DOUBLE, 8),
        (0, 6) => store(low, high, WORD, 4),
        (0, 7) if is_rv64 => store(low, high, DOUBLE, 8),
        (0, 7) => store(low.float(), high, WORD, 4),
        (1, 0) => immediate(Alu::Add, rd, rd, small),
        (1, 1) if !is_rv64 => Jal { rd: Register::RA, offset: Layout::CJ.signed(bits) },
        (1, 1) if rd != ZERO => compute(Alu::Add, Width::Word, rd, rd, Operand::Immediate(small)),
        (1, 2) => immediate(Alu::Add, rd, ZERO, small),
        (1, 3) if rd == SP => immediate(Alu::Add, SP, SP, nonzero(STACK_STEP.signed(bits))?),
        (1, 3) => Lui { rd, value: nonzero(small)? << 12 },
        (1, 4) => match field(bits, 11, 10) {
            0 => immediate(Alu::Srl, high, high, distance?),
            1 => immediate(Alu::Sra, high, high, distance?),
            2 => immediate(Alu::And, high, high, small),
            _ if flag && field(bits, 6, 5) == 2 => {
                compute(Alu::Mul, Width::Full, high, high, Operand::Register(low))
            }
            _ if flag && field(bits, 6, 5) == 3 => {
                let unary = |alu| compute(alu, Width::Full, high, high, Operand::None);
                match field(bits, 4, 2) {
                    0 => immediate(Alu::And, high, high, 0xff),
                    1 => unary(Alu::SextB),
                    2 => unary(Alu::ZextH),
                    3 => unary(Alu::SextH),
                    4 if is_rv64 => {
                        compute(Alu::Add, Width::UnsignedWord, high, high, Operand::Register(ZERO))
                    }
                    5 => immediate(Alu::Xor, high, high, -1),
                    _ => return None,
                }
            }
            _ => {
                let (choices, width): (&[Alu], _) = match flag {
                    false => (&[Alu::Sub, Alu::Xor, Alu::Or, Alu::And], Width::Full),
                    true if is_rv64 => (&[Alu::Sub, Alu::Add], Width::Word),
                    true => return None,
                };
                let alu = *choices.get(field(bits, 6, 5) as usize)?;
                compute(alu, width, high, high, Operand::Register(low))
            }
        },
        (1, 5) => Jal { rd: ZERO, offset: Layout::CJ.signed(bits) },
        (1, 6) => branch(Test::Eq),
        (1, 7) => branch(Test::Ne),
        (2, 0) => immediate(Alu::Sll, rd, rd, distance?),
        (2, 1) => load(rd.float(), SP, POP_DOUBLE, 8),
        (2, 2) if rd != ZERO => load(rd, SP, POP_WORD, 4),
        (2, 3) if rd != ZERO && is_rv64 => load(rd, SP, POP_DOUBLE, 8),
        (2, 3) if !is_rv64 => load(rd.float(), SP, POP_WORD, 4),
        (2, 4) if rs2 != ZERO => add(if flag { rd } else { ZERO }),
        (2, 4) if rd != ZERO => {
            Jalr { rd: if flag { Register::RA } else { ZERO }, base: rd, offset: 0 }
        }
        (2, 4) if flag => Ebreak,
        (2, 5) => store(rs2.float(), SP, PUSH_DOUBLE, 8),
        (2, 6) => store(rs2, SP, PUSH_WORD, 4),
        (2, 7) if is_rv64 => store(rs2, SP, PUSH_DOUBLE, 8),
        (2, 7) => store(rs2.float(), SP, PUSH_WORD, 4),
        _ => return None,
    })
}
