//! What the instructions of F and D do to registers.

use binary::isa::{Change, Control, Float, Register};
use binary::softfloat::{Format, Fpu, Operation, Rounding, boxed};
use btor2::word::Word;

use crate::machine::{Cpu, Provenance, Shadow, Unmodelled, Value, WATCHED};
use crate::memory::unset;

impl Cpu<'_> {
    pub(super) fn compute_float(&mut self, instruction: Float) {
        let (words, Float { operation, format, rd, .. }) = (self.words, instruction);
        let rounding = instruction.rounding.map_or_else(|| self.dynamic_rounding(), Rounding::word);
        let (mut operands, mut provenance) = ([Word::FALSE; 3], Provenance::NONE.word());
        let (mut shadow, mut is_unset) = (Shadow::NONE, Word::FALSE);
        for (operand, &source) in operands.iter_mut().zip(instruction.sources()) {
            let value = self.get(source);
            (shadow, is_unset) = (value.shadow, words.or(is_unset, unset::is_any(self, value)));
            provenance = words.or(provenance, value.provenance);
            // Zfinx ignores the bits above a value.
            let unboxed = |format: Format| match source.is_float() {
                true => format.unboxed(words, value.word),
                false => words.slice(value.word, 0, format.bits()),
            };
            *operand = match operation {
                Operation::Mv => words.slice(value.word, 0, format.bits()),
                Operation::FromInteger(integer) => words.slice(value.word, 0, integer.bits),
                Operation::FromFloat(from) => unboxed(from),
                _ => unboxed(format),
            };
        }
        let result = Fpu { words, format, rounding }.apply(operation, &operands);
        let is_verdict =
            matches!(operation, Operation::Eq | Operation::Lt | Operation::Le | Operation::Class);
        let value = match is_verdict {
            true => unset::marked(self, Value::plain(result.word), is_unset),
            false if instruction.is_move() => {
                self.part(Value { word: result.word, provenance, shadow })
            }
            false => {
                let value =
                    Value::flagged(result.word, Provenance::inexact_only(words, provenance));
                unset::marked(self, value, words.sign_extend(is_unset, result.word.width()))
            }
        };
        self.fill_register(rd, value, !is_verdict);
        let flags = words.or(self.get(Register::FFLAGS).word, result.flags);
        self.set(Register::FFLAGS, Value::plain(flags));
    }

    /// Sets a register of either kind to a value that may be narrower.
    pub(super) fn fill_register(&mut self, register: Register, value: Value, is_signed: bool) {
        let (words, xlen) = (self.words, self.query.xlen);
        let widened = |word| match register.is_float() {
            true => boxed(words, word),
            false => words.extend(word, xlen, is_signed),
        };
        let unset = words.extend(unset::mask(self, value), 64, is_signed && !register.is_float());
        self.set(register, unset::marked(self, value.map(widened), unset));
    }

    /// An instruction that asks `frm` is illegal while that holds no rounding mode.
    fn dynamic_rounding(&mut self) -> Word {
        let mode = self.get(Register::FRM).word;
        let is_reserved = self.words.less(Rounding::Rmm.word(), mode);
        self.check_legality(is_reserved);
        self.give_up_if(is_reserved, Unmodelled::ReservedRounding);
        mode
    }

    /// Gives up on a return that leaves the caller something which a comparison does not look at.
    pub(super) fn check_unseen_floats(&mut self) {
        let sides = &self.query.sides;
        let is_undescribed = self.side.program.image.float_argument_size > 0
            && sides.iter().all(|side| side.signature.is_none());
        for (register, first) in WATCHED.into_iter().zip(self.entry.watched) {
            let cause = match register {
                Register::FRM => Unmodelled::RoundingChange,
                _ if is_undescribed => Unmodelled::UndescribedResult,
                _ => continue,
            };
            let now = self.get(register).word;
            if now != first {
                self.give_up_if(self.words.differ(now, first), cause);
            }
        }
    }

    pub(super) fn control_floats(
        &mut self,
        Control { change, rd, operand, .. }: Control,
        fields: &[(Register, u32)],
    ) {
        let (words, operand) = (self.words, self.operand(operand).word);
        let exchange = |&(register, first): &(Register, u32)| {
            let old = self.get(register).word;
            let bits = words.slice(operand, first, old.width());
            let new = match change {
                Change::Write => bits,
                _ if bits.is_zero() => old,
                Change::Set => words.or(old, bits),
                Change::Clear => words.unless(old, bits),
            };
            self.set(register, Value::plain(new));
            old
        };
        let old = words.join(fields.iter().map(exchange));
        self.fill_register(rd, Value::plain(old), false);
    }
}
