//! Decodes instructions of 32 bits. A reserved encoding is no instruction.

use super::{
    Alu, Atomic, Control, Decoded, Float, Instruction, Layout, Operand, Register, Test, Width,
    compressed, field, length,
};

const LOAD: u32 = 0x03;
const LOAD_FP: u32 = 0x07;
pub const CUSTOM_0: u32 = 0x0b;
const MISC_MEM: u32 = 0x0f;
const OP_IMM: u32 = 0x13;
const AUIPC: u32 = 0x17;
const OP_IMM_32: u32 = 0x1b;
const STORE: u32 = 0x23;
const STORE_FP: u32 = 0x27;
const AMO: u32 = 0x2f;
const OP: u32 = 0x33;
const LUI: u32 = 0x37;
const OP_32: u32 = 0x3b;
const BRANCH: u32 = 0x63;
const JALR: u32 = 0x67;
const JAL: u32 = 0x6f;
const SYSTEM: u32 = 0x73;
const ECALL: u32 = 0x0000_0073;
const EBREAK: u32 = 0x0010_0073;
const MRET: u32 = 0x3020_0073;
const WFI: u32 = 0x1050_0073;

/// Those of all instructions that are [`Instruction::Compute`].
pub const COMPUTING_OPCODES: [u32; 4] = [OP, OP_32, OP_IMM, OP_IMM_32];

/// The instruction at the low end of `bits`, on a machine with registers of `xlen` bits.
pub fn decode(bits: u32, xlen: u32) -> Option<Decoded> {
    let length = length(bits);
    let instruction = if length == 2 { compressed::expand(bits, xlen) } else { full(bits, xlen) };
    Some(Decoded { instruction: instruction?, length })
}

/// The [`Instruction::Annotation`] in `bits`. Any other file may mean something else by them.
pub fn annotation(bits: u32) -> Option<Decoded> {
    let [rd, rs1, rs2] = [7, 15, 20].map(|low| Register::field(bits, low));
    let instruction = Instruction::Annotation { number: field(bits, 31, 25) as u8, rd, rs1, rs2 };
    (bits & 0x7f == CUSTOM_0).then_some(Decoded { instruction, length: 4 })
}

fn full(bits: u32, xlen: u32) -> Option<Instruction> {
    use Instruction::*;
    let [rd, rs1, rs2] = [7, 15, 20].map(|low| Register::field(bits, low));
    let (funct3, offset) = (field(bits, 14, 12), Layout::I.signed(bits));
    let size = 1 << (funct3 & 3);
    let compute = |(alu, width, operand)| Compute { alu, width, rd, rs1, operand };
    Some(match bits & 0x7f {
        LUI => Lui { rd, value: Layout::U.signed(bits) },
        AUIPC => Auipc { rd, offset: Layout::U.signed(bits) },
        JAL => Jal { rd, offset: Layout::J.signed(bits) },
        JALR if funct3 == 0 => Jalr { rd, base: rs1, offset },
        BRANCH => Branch { test: test(funct3)?, rs1, rs2, offset: Layout::B.signed(bits) },
        LOAD if 8 * size < xlen || 8 * size == xlen && funct3 < 4 => {
            Load { rd, base: rs1, offset, size, is_signed: funct3 < 4 }
        }
        STORE if funct3 < 4 && 8 * size <= xlen => {
            Store { source: rs2, base: rs1, offset: Layout::S.signed(bits), size }
        }
        LOAD_FP if (2..4).contains(&funct3) => {
            Load { rd: rd.float(), base: rs1, offset, size, is_signed: true }
        }
        STORE_FP if (2..4).contains(&funct3) => {
            Store { source: rs2.float(), base: rs1, offset: Layout::S.signed(bits), size }
        }
        AMO if (2..4).contains(&funct3) && 8 * size <= xlen => {
            Atomic { kind: atomic(field(bits, 31, 27), rs2)?, rd, base: rs1, source: rs2, size }
        }
        OP_IMM => compute(with_immediate(bits, xlen)?),
        OP_IMM_32 if xlen == 64 => compute(word_with_immediate(bits)?),
        opcode @ (OP | OP_32) if is_zero_extension(bits) && (opcode == OP) == (xlen == 32) => {
            compute((Alu::ZextH, Width::Full, Operand::None))
        }
        OP => compute((register_operation(bits)?, Width::Full, Operand::Register(rs2))),
        OP_32 if xlen == 64 => {
            let (alu, width) = word_operation(bits)?;
            compute((alu, width, Operand::Register(rs2)))
        }
        MISC_MEM if funct3 == 0 => Fence,
        MISC_MEM if funct3 == 1 => FenceInstructions,
        _ if bits == ECALL => Ecall,
        _ if bits == EBREAK => Ebreak,
        _ if bits == MRET => Mret,
        _ if bits == WFI => Wfi,
        SYSTEM => Control(self::Control::decode(bits)?),
        _ => Float(self::Float::decode(bits, xlen)?),
    })
}

fn test(funct3: u32) -> Option<Test> {
    use Test::*;
    [Some(Eq), Some(Ne), None, None, Some(Lt), Some(Ge), Some(Ltu), Some(Geu)][funct3 as usize]
}

fn atomic(funct5: u32, source: Register) -> Option<Atomic> {
    use Alu::*;
    Some(match funct5 {
        1 => Atomic::Swap,
        2 if source == Register::ZERO => Atomic::LoadReserved,
        3 => Atomic::StoreConditional,
        _ if funct5.is_multiple_of(4) => {
            Atomic::Update([Add, Xor, Or, And, Min, Max, Minu, Maxu][funct5 as usize / 4])
        }
        _ => return None,
    })
}

fn is_zero_extension(bits: u32) -> bool {
    (field(bits, 31, 20), field(bits, 14, 12)) == (0x080, 4)
}

fn register_operation(bits: u32) -> Option<Alu> {
    use Alu::*;
    let funct3 = field(bits, 14, 12) as usize;
    Some(match (field(bits, 31, 25), funct3) {
        (0x00, _) => [Add, Sll, Slt, Sltu, Xor, Srl, Or, And][funct3],
        (0x01, _) => [Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu][funct3],
        (0x05, 1..) => [Clmul, Clmulr, Clmulh, Min, Minu, Max, Maxu][funct3 - 1],
        (0x07, 5) => CzeroEqz,
        (0x07, 7) => CzeroNez,
        (0x10, 2) => Sh1add,
        (0x10, 4) => Sh2add,
        (0x10, 6) => Sh3add,
        (0x14, 1) => Bset,
        (0x20, 0) => Sub,
        (0x20, 4..) => [Xnor, Sra, Orn, Andn][funct3 - 4],
        (0x24, 1) => Bclr,
        (0x24, 5) => Bext,
        (0x30, 1) => Rol,
        (0x30, 5) => Ror,
        (0x34, 1) => Binv,
        _ => return None,
    })
}

fn word_operation(bits: u32) -> Option<(Alu, Width)> {
    use Alu::*;
    if (field(bits, 31, 25), field(bits, 14, 12)) == (0x04, 0) {
        return Some((Add, Width::UnsignedWord));
    }
    match register_operation(bits)? {
        alu @ (Sh1add | Sh2add | Sh3add) => Some((alu, Width::UnsignedWord)),
        alu @ (Add | Sub | Sll | Srl | Sra | Rol | Ror) => Some((alu, Width::Word)),
        alu @ (Mul | Div | Divu | Rem | Remu) => Some((alu, Width::Word)),
        _ => None,
    }
}

fn with_immediate(bits: u32, xlen: u32) -> Option<(Alu, Width, Operand)> {
    use Alu::*;
    let unary = |alu| Some((alu, Width::Full, Operand::None));
    let (alu, immediate) = match (field(bits, 14, 12), field(bits, 31, 20)) {
        (1, 0x600) => return unary(Clz),
        (1, 0x601) => return unary(Ctz),
        (1, 0x602) => return unary(Cpop),
        (1, 0x604) => return unary(SextB),
        (1, 0x605) => return unary(SextH),
        (5, 0x287) => return unary(OrcB),
        (5, 0x698) if xlen == 32 => return unary(Rev8),
        (5, 0x6b8) if xlen == 64 => return unary(Rev8),
        (1 | 5, _) => {
            // The distance takes the place of a register, and of one more bit on RV64.
            let distance = field(bits, 25, 20);
            let alu = register_operation(bits & !(1 << 25)).filter(|_| distance < xlen)?;
            let is_shift = matches!(alu, Sll | Srl | Sra | Ror | Bclr | Bext | Binv | Bset);
            (is_shift.then_some(alu)?, distance.into())
        }
        _ => (register_operation(field(bits, 14, 0))?, Layout::I.signed(bits)),
    };
    Some((alu, Width::Full, Operand::Immediate(immediate)))
}

fn word_with_immediate(bits: u32) -> Option<(Alu, Width, Operand)> {
    use Alu::*;
    if (field(bits, 31, 26), field(bits, 14, 12)) == (0x02, 1) {
        return Some((Sll, Width::UnsignedWord, Operand::Immediate(field(bits, 25, 20).into())));
    }
    let (alu, _, operand) = with_immediate(bits, 32)?;
    matches!(alu, Add | Sll | Srl | Sra | Ror | Clz | Ctz | Cpop).then_some((
        alu,
        Width::Word,
        operand,
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn reserved_and_foreign_encodings_are_no_instructions() {
        let (unimp, c_lui_0, write_to_cycle, slli_32, ld) =
            (0, 0x6501, 0xc005_1073, 0x0205_1513, 0x53503);
        let (flq, fadd_mode_5, fadd_h, fcvt_l_s, fmv_x_d) =
            (0x54507, 0x5053, 0x0400_0053, 0xc020_0553, 0xe200_0553);
        for bits in [
            unimp,
            c_lui_0,
            write_to_cycle,
            slli_32,
            ld,
            flq,
            fadd_mode_5,
            fadd_h,
            fcvt_l_s,
            fmv_x_d,
        ] {
            assert!(super::decode(bits, 32).is_none(), "{bits:#x}");
        }
    }
}
