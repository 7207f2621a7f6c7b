//! An assembler for the few forms that `library/` uses. Every instruction takes four bytes.

use binary::isa::{Alu, Instruction, Operand, Register, Test, Width};
use binary::softfloat::Format;
use rustc_hash::FxHashMap;

use super::{Allocation, Check, Family, Intrinsic};

pub const LENGTH: u64 = 4;
/// The words of a `jmp_buf` that come before its floating-point registers.
const SAVED_WORDS: u32 = 13;

/// A line of code, and the labels before it.
pub struct Line {
    pub labels: Vec<&'static str>,
    /// The last `.when` before it.
    pub condition: &'static str,
    text: &'static str,
}

pub fn lines(source: &'static str) -> Vec<Line> {
    let (mut lines, mut labels, mut condition) = (Vec::new(), Vec::new(), "");
    for line in source.lines().map(str::trim) {
        if let Some(name) = line.strip_prefix(".when ") {
            condition = name;
        } else if let Some(names) = line.strip_suffix(':').filter(|_| !line.starts_with('#')) {
            labels.extend(names.split_whitespace());
        } else if !line.is_empty() && !line.starts_with('#') {
            lines.push(Line { labels: std::mem::take(&mut labels), condition, text: line });
        }
    }
    lines
}

impl Line {
    /// Whether it is needed only where calls have to preserve floating-point registers.
    pub fn keeps_float(&self) -> bool {
        ["fsave ", "frestore "].iter().any(|name| self.text.starts_with(name))
    }
}

/// One instruction for each line. Panics on a line that is wrong, which any test would show.
pub fn assemble(
    lines: &[Line],
    word_size: u32,
    float_size: u32,
    intrinsics: &mut Vec<Intrinsic>,
) -> Vec<Instruction> {
    let positions = lines.iter().zip(0..);
    let labels = positions.clone().flat_map(|(line, at)| line.labels.iter().map(move |&l| (l, at)));
    let labels: FxHashMap<&str, i64> = labels.collect();
    let assembled = |(line, here): (&Line, i64)| {
        let (text, cause) = line.text.split_once('"').unwrap_or((line.text, ""));
        let parts: Vec<_> =
            text.split([' ', ',', '(', ')']).filter(|part| !part.is_empty()).collect();
        let distance = |label: &str| Some((labels.get(label)? - here) * LENGTH as i64);
        let intrinsic = || intrinsic(&parts, cause.trim_end_matches('"'), word_size);
        let found = instruction(&parts, word_size, distance)
            .or_else(|| kept_float(&parts, word_size, float_size))
            .or_else(|| Some(intrinsic()?.register(intrinsics)));
        found.unwrap_or_else(|| panic!("the library has a bad line: {}", line.text))
    };
    positions.map(assembled).collect()
}

/// `lx` and `sx` move a whole register, and count their offset in words. The number `word` is the
/// size of one, and `frame` that of eight.
fn instruction(
    parts: &[&str],
    word_size: u32,
    distance: impl Fn(&str) -> Option<i64>,
) -> Option<Instruction> {
    const ZERO: Register = Register::ZERO;
    let register = |position: usize| Register::named(parts.get(position)?);
    let number = |position: usize| match parts.get(position)?.as_bytes() {
        &[b'\'', character, b'\''] => Some(i64::from(character)),
        b"word" => Some(word_size.into()),
        b"frame" => Some(i64::from(8 * word_size)),
        b"-frame" => Some(-i64::from(8 * word_size)),
        _ => parts[position].parse().ok(),
    };
    let compute = |alu| {
        let operand = register(3).map(Operand::Register).or(number(3).map(Operand::Immediate))?;
        let (rd, rs1) = (register(1)?, register(2)?);
        Some(Instruction::Compute { alu, width: Width::Full, rd, rs1, operand })
    };
    let branch = |test| {
        let (rs1, rs2) = (register(1)?, register(2).unwrap_or(ZERO));
        Some(Instruction::Branch { test, rs1, rs2, offset: distance(parts.last()?)? })
    };
    let size = match parts[0] {
        "lx" | "sx" => word_size,
        "lw" => 4,
        _ => 1,
    };
    let place = || Some((register(1)?, register(3)?, number(2)? * i64::from(size)));
    match parts[0] {
        "li" => Some(Instruction::add(register(1)?, ZERO, number(2)?)),
        "mv" => Some(Instruction::add(register(1)?, register(2)?, 0)),
        "add" => compute(Alu::Add),
        "sub" => compute(Alu::Sub),
        "and" => compute(Alu::And),
        "or" => compute(Alu::Or),
        "sll" => compute(Alu::Sll),
        "srl" => compute(Alu::Srl),
        "mul" => compute(Alu::Mul),
        "mulhu" => compute(Alu::Mulhu),
        "beq" | "beqz" => branch(Test::Eq),
        "bne" | "bnez" => branch(Test::Ne),
        "bgez" => branch(Test::Ge),
        "bltu" => branch(Test::Ltu),
        "bgeu" => branch(Test::Geu),
        "lbu" | "lw" | "lx" => place().map(|(rd, base, offset)| Instruction::Load {
            rd,
            base,
            offset,
            size,
            is_signed: parts[0] == "lw",
        }),
        "sb" | "sx" => {
            place().map(|(source, base, offset)| Instruction::Store { source, base, offset, size })
        }
        "j" => Some(Instruction::Jal { rd: ZERO, offset: distance(parts[1])? }),
        "ret" => Some(Instruction::Jalr { rd: ZERO, base: Register::RA, offset: 0 }),
        "ecall" => Some(Instruction::Ecall),
        _ => None,
    }
}

/// `fsave` and `frestore` take a register, and its position among those in the `jmp_buf` at `a0`.
fn kept_float(parts: &[&str], word_size: u32, size: u32) -> Option<Instruction> {
    let &[name, register, position] = parts else { return None };
    let offset = (SAVED_WORDS * word_size + position.parse::<u32>().ok()? * size).into();
    let (register, base) = (Register::named(register)?, Register::A0);
    match name {
        "fsave" => Some(Instruction::Store { source: register, base, offset, size }),
        "frestore" => Some(Instruction::Load { rd: register, base, offset, size, is_signed: true }),
        _ => None,
    }
}

fn intrinsic(parts: &[&str], cause: &'static str, word_size: u32) -> Option<Intrinsic> {
    let check = |name| Check::ALL.iter().copied().find(|check| check.name() == name);
    Some(match *parts {
        ["fail", name] => Intrinsic::Fail(check(name)?, cause),
        ["report", name] => Intrinsic::Report(check(name)?, cause),
        ["discard"] => Intrinsic::Discard,
        ["finish"] => Intrinsic::Finish,
        ["probe"] => Intrinsic::Probe,
        ["print"] => Intrinsic::Print,
        ["draw"] => Intrinsic::Draw,
        ["nondet", sign, bits] => Intrinsic::Nondet {
            bits: if bits == "xlen" { 8 * word_size } else { bits.parse().ok()? },
            is_signed: sign == "signed",
        },
        ["nondet", "float"] => Intrinsic::NondetFloat(Format::Single),
        ["nondet", "double"] => Intrinsic::NondetFloat(Format::Double),
        ["choose"] => Intrinsic::Choose(cause),
        ["random"] => Intrinsic::Random,
        ["seed"] => Intrinsic::Seed,
        ["variable"] => Intrinsic::Variable,
        ["allocate", name] => {
            Intrinsic::Allocate(Allocation { family: family(name)?, is_zeroed: name == "calloc" })
        }
        ["expect", "size"] => Intrinsic::ExpectSize,
        ["falter"] => Intrinsic::Falter,
        ["same", "object"] => Intrinsic::SameObject,
        ["describe"] => Intrinsic::Describe,
        ["measure"] => Intrinsic::Measure,
        ["release", name] => Intrinsic::Release(family(name)?),
        ["mark"] => Intrinsic::Mark,
        ["recall"] => Intrinsic::Recall,
        ["unwind"] => Intrinsic::Unwind,
        ["errno"] => Intrinsic::Errno,
        ["errno", "address"] => Intrinsic::ErrnoAddress,
        ["digits"] => Intrinsic::Digits,
        ["invent"] => Intrinsic::Invent,
        ["unmodelled", "format"] => Intrinsic::UnmodelledFormat,
        ["unmodelled", "environment"] => Intrinsic::UnmodelledEnvironment,
        _ => return None,
    })
}

fn family(name: &str) -> Option<Family> {
    match name {
        "malloc" | "calloc" => Some(Family::Malloc),
        "new" => Some(Family::New),
        "new[]" => Some(Family::NewArray),
        _ => None,
    }
}
