//! Instructions as assembly text, with the usual aliases.

use super::{Alu, Atomic, Instruction, Operand, Register, Width};

const ZERO: Register = Register::ZERO;

impl Instruction {
    /// `label` names the address at an offset from this instruction.
    pub fn text(self, label: impl Fn(i64) -> String) -> String {
        let upper = |value: i64| value >> 12 & 0xf_ffff;
        match self {
            Self::Lui { rd, value } => format!("lui {rd}, {:#x}", upper(value)),
            Self::Auipc { rd, offset } => format!("auipc {rd}, {:#x}", upper(offset)),
            Self::Jal { rd: ZERO, offset } => format!("j {}", label(offset)),
            Self::Jal { rd, offset } => format!("jal {rd}, {}", label(offset)),
            Self::Jalr { rd: ZERO, base: Register::RA, offset: 0 } => "ret".into(),
            Self::Jalr { rd: ZERO, base, offset: 0 } => format!("jr {base}"),
            Self::Jalr { rd, base, offset } => format!("jalr {rd}, {offset}({base})"),
            Self::Branch { test, rs1, rs2, offset } => {
                format!("b{} {rs1}, {rs2}, {}", lowercase(test), label(offset))
            }
            Self::Load { rd, base, offset, size, is_signed } => {
                let sign = if is_signed { "" } else { "u" };
                format!("{}l{}{sign} {rd}, {offset}({base})", kind(rd), letter(size))
            }
            Self::Store { source, base, offset, size } => {
                format!("{}s{} {source}, {offset}({base})", kind(source), letter(size))
            }
            Self::Compute { alu, width, rd, rs1, operand } => {
                computation(alu, width, rd, rs1, operand)
            }
            Self::Atomic { kind, rd, base, source, size } => {
                let name = match kind {
                    Atomic::LoadReserved => return format!("lr.{} {rd}, ({base})", letter(size)),
                    Atomic::StoreConditional => "sc".into(),
                    Atomic::Swap => "amoswap".into(),
                    Atomic::Update(alu) => format!("amo{}", lowercase(alu)),
                };
                format!("{name}.{} {rd}, {source}, ({base})", letter(size))
            }
            Self::Float(float) => float.to_string(),
            Self::Control(control) => control.to_string(),
            Self::Custom(number) => format!("custom {number}"),
            Self::Annotation { number, rd, rs1, rs2 } => {
                format!("annotation.{number} {rd}, {rs1}, {rs2}")
            }
            Self::Compound(compound) => compound.to_string(),
            Self::FenceInstructions => "fence.i".into(),
            Self::Fence | Self::Ecall | Self::Ebreak | Self::Mret | Self::Wfi => lowercase(self),
        }
    }
}

/// The name of a computation, and not that of an alias.
pub fn mnemonic(alu: Alu, width: Width, operand: Operand) -> String {
    let suffix = match width {
        Width::Full => "",
        Width::Word => "w",
        Width::UnsignedWord => ".uw",
    };
    let name = match alu {
        Alu::SextB => "sext.b".into(),
        Alu::SextH => "sext.h".into(),
        Alu::ZextH => "zext.h".into(),
        Alu::OrcB => "orc.b".into(),
        Alu::CzeroEqz => "czero.eqz".into(),
        Alu::CzeroNez => "czero.nez".into(),
        _ => lowercase(alu),
    };
    match operand {
        Operand::Immediate(_) if alu == Alu::Sltu => "sltiu".into(),
        Operand::Immediate(_) => format!("{name}i{suffix}"),
        _ => format!("{name}{suffix}"),
    }
}

fn computation(alu: Alu, width: Width, rd: Register, rs1: Register, operand: Operand) -> String {
    let name = mnemonic(alu, width, operand);
    let is_plain_sum = (alu, width) == (Alu::Add, Width::Full);
    match operand {
        Operand::Immediate(0) if is_plain_sum && [rd, rs1] == [ZERO; 2] => "nop".into(),
        Operand::Immediate(value) if is_plain_sum && rs1 == ZERO => format!("li {rd}, {value}"),
        Operand::Immediate(0) if is_plain_sum => format!("mv {rd}, {rs1}"),
        Operand::Register(rs2) if is_plain_sum && rs1 == ZERO => format!("mv {rd}, {rs2}"),
        Operand::Immediate(0) if alu == Alu::Add => format!("sext.w {rd}, {rs1}"),
        Operand::Immediate(value) => format!("{name} {rd}, {rs1}, {value}"),
        Operand::Register(rs2) => format!("{name} {rd}, {rs1}, {rs2}"),
        Operand::None => format!("{name} {rd}, {rs1}"),
    }
}

fn lowercase(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

fn kind(register: Register) -> &'static str {
    if register.is_float() { "f" } else { "" }
}

fn letter(size: u32) -> char {
    ['b', 'h', 'w', 'd'][size.ilog2() as usize]
}
