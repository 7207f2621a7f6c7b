//! The instructions that a sequence may be made of: those that compute in integer registers.

use std::mem::discriminant;
use std::ops::RangeInclusive;

use binary::isa::{Alu, COMPUTING_OPCODES, Instruction, Operand, Width, decode, mnemonic};
use binary::suggestion;
use btor2::Op;
use btor2::word::{Word, Words};

const BASE: &str = "i";
/// The width of the immediate of `lui`, and of the others.
pub const UPPER_BITS: u32 = 20;
pub const LOWER_BITS: u32 = 12;

/// An instruction without its operands.
pub struct Form {
    pub name: String,
    pub kind: Kind,
    /// Present if it takes an immediate.
    pub immediates: Option<RangeInclusive<i64>>,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Lui,
    /// Only the kind of the operand counts.
    Compute(Alu, Width, Operand),
}

/// The instructions and the extensions with these `names`. Without any, the base instructions.
pub fn named(names: &[String], xlen: u32) -> Result<Vec<Form>, String> {
    let mut forms = all(xlen);
    let known = || forms.iter().flat_map(|form| [&form.name[..], form.extension()]);
    if let Some(name) = names.iter().find(|name| known().all(|other| other != *name)) {
        let hint = suggestion(name, known().map(String::from));
        return Err(format!(
            "`{name}` is no extension or instruction of RV{xlen} that only computes{hint}"
        ));
    }
    let is_named =
        |other: &str| names.iter().any(|name| name == other) || names.is_empty() && other == BASE;
    forms.retain(|form| is_named(&form.name) || is_named(form.extension()));
    Ok(forms)
}

/// The decoder is asked about every encoding, so that no second table can disagree with it.
fn all(xlen: u32) -> Vec<Form> {
    let upper = -1 << (UPPER_BITS - 1);
    let mut forms =
        vec![Form { name: "lui".into(), kind: Kind::Lui, immediates: Some(upper..=!upper) }];
    let encodings = COMPUTING_OPCODES.into_iter().flat_map(|opcode| {
        (0..8)
            .flat_map(move |funct3| (0..1 << 12).map(move |top| top << 20 | funct3 << 12 | opcode))
    });
    for decoded in encodings.filter_map(|bits| decode(bits, xlen)) {
        let Instruction::Compute { alu, width, operand, .. } = decoded.instruction else {
            continue;
        };
        let immediate = if let Operand::Immediate(value) = operand { Some(value) } else { None };
        let key = (alu, width, discriminant(&operand));
        let is_same = |form: &&mut Form| match form.kind {
            Kind::Compute(alu, width, operand) => (alu, width, discriminant(&operand)) == key,
            Kind::Lui => false,
        };
        match forms.iter_mut().rfind(is_same) {
            Some(Form { immediates, .. }) => {
                let widened = |(range, value): (RangeInclusive<i64>, i64)| {
                    value.min(*range.start())..=value.max(*range.end())
                };
                *immediates = immediates.take().zip(immediate).map(widened);
            }
            None => forms.push(Form {
                name: mnemonic(alu, width, operand),
                kind: Kind::Compute(alu, width, operand),
                immediates: immediate.map(|value| value..=value),
            }),
        }
    }
    forms.sort_by(|a, b| a.name.cmp(&b.name));
    forms
}

impl Form {
    fn extension(&self) -> &'static str {
        use Alu::*;
        let Kind::Compute(alu, width, _) = self.kind else { return BASE };
        match alu {
            _ if width == Width::UnsignedWord => "zba",
            Add | Sub | Sll | Slt | Sltu | Xor | Srl | Sra | Or | And => BASE,
            Mul | Mulh | Mulhsu | Mulhu | Div | Divu | Rem | Remu => "m",
            Sh1add | Sh2add | Sh3add => "zba",
            Andn | Orn | Xnor | Clz | Ctz | Cpop | Max | Maxu | Min | Minu => "zbb",
            SextB | SextH | ZextH | Rol | Ror | OrcB | Rev8 => "zbb",
            Clmul | Clmulh | Clmulr => "zbc",
            Bclr | Bext | Binv | Bset => "zbs",
            CzeroEqz | CzeroNez => "zicond",
        }
    }

    /// `b` is the second register, or the immediate with its sign.
    pub fn apply(&self, words: &Words, a: Word, b: Word) -> Word {
        match self.kind {
            Kind::Lui => words.binary(Op::Sll, b, b.like(LOWER_BITS.into())),
            Kind::Compute(alu, width, _) => alu.apply(words, width, a, b),
        }
    }

    /// How many registers it reads.
    pub fn sources(&self) -> usize {
        match self.kind {
            Kind::Lui => 0,
            Kind::Compute(_, _, Operand::Register(_)) => 2,
            Kind::Compute(..) => 1,
        }
    }

    pub fn commutes(&self) -> bool {
        use Alu::*;
        self.sources() == 2
            && matches!(
                self.kind,
                Kind::Compute(
                    Add | Xor | Or | And | Mul | Xnor | Max | Maxu | Min | Minu,
                    Width::Full | Width::Word,
                    _
                )
            )
    }
}
