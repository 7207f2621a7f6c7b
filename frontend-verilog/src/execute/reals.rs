//! Real numbers, which must be constant once the loops are unrolled.

use super::Executor;
use crate::Error;
use crate::index::Number;
use crate::tree::{ExpressionId, Real};
use crate::word::Word;

impl Executor<'_> {
    pub(super) fn real(
        &mut self,
        function: Real,
        operands: &[ExpressionId],
    ) -> Result<Word, Error> {
        let mut numbers = [0; 2];
        for (number, &operand) in numbers.iter_mut().zip(operands) {
            let operand = self.typed(operand)?;
            let operand = Number { term: operand.word.bits, is_signed: operand.is_signed };
            let value =
                (self.circuit.width(operand.term) <= 64).then(|| self.circuit.value_of(operand));
            *number =
                value.flatten().ok_or_else(|| self.error("a real number must be constant"))?;
        }
        let [a, b] = numbers.map(|bits| f64::from_bits(bits as u64));
        let result = match function {
            Real::FromInteger => numbers[0] as f64,
            Real::Round => a.round(),
            Real::Truncate => a.trunc(),
            Real::Negate => -a,
            Real::Add => a + b,
            Real::Subtract => a - b,
            Real::Multiply => a * b,
            Real::Divide => a / b,
            Real::Power => a.powf(b),
            Real::Sin => a.sin(),
            Real::Cos => a.cos(),
            Real::Tan => a.tan(),
            Real::Atan => a.atan(),
            Real::Tanh => a.tanh(),
            Real::Exp => a.exp(),
            Real::Ln => a.ln(),
            Real::Log10 => a.log10(),
            Real::Sqrt => a.sqrt(),
            Real::Floor => a.floor(),
            Real::Ceil => a.ceil(),
        };
        let bits = match function {
            Real::Round | Real::Truncate if result.abs() < i64::MAX as f64 => result as i64 as u64,
            Real::Round | Real::Truncate => return Err(self.error("a real number is out of range")),
            _ => result.to_bits(),
        };
        let bits = self.circuit.number(u64::BITS, bits);
        Ok(self.circuit.known(bits))
    }
}
