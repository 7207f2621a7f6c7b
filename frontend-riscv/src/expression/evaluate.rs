//! Evaluates an expression on any machine.

use btor2::Op;

use super::Node;
use crate::float::Fpu;
use crate::machine::{Cpu, Origin, Value};

impl Cpu<'_> {
    pub fn evaluate(&mut self, node: &Node) -> Value {
        let words = self.words;
        match node {
            Node::Number(word) => Value::plain(*word),
            Node::Address(address) => Value::new(self.word(*address), Origin::IMAGE),
            Node::Register(register) => self.machine.register(*register),
            Node::Captured(position) => self.entry.captured[*position],
            Node::Load { address, size } => {
                let address = self.evaluate(address);
                self.load(address, *size)
            }
            Node::Not(operand) => self.evaluate(operand).map(|word| words.not(word)).blurred(words),
            Node::Binary(op, a, b) => {
                let (a, b) = (self.evaluate(a), self.evaluate(b));
                let origin = match op {
                    Op::Add => Origin::of_sum(words, a.origin, b.origin),
                    Op::Sub => Origin::of_difference(words, a.origin, b.origin),
                    _ => Origin::scrambled(words, words.or(a.origin, b.origin)),
                };
                Value { word: words.binary(*op, a.word, b.word), origin }
            }
            Node::Resize { operand, width, is_signed } => {
                let value = self.evaluate(operand);
                self.part(value.map(|word| words.extend(word, *width, *is_signed)))
            }
            Node::Slice { operand, low, width } => {
                let value = self.evaluate(operand);
                self.part(value.map(|word| words.slice(word, *low, *width)))
            }
            Node::Concat { high, low } => {
                let (high, low) = (self.evaluate(high), self.evaluate(low));
                Value::join(words, &[low, high])
            }
            Node::Float { operation, format, rounding, operands } => {
                let values: Vec<_> =
                    operands.iter().map(|operand| self.evaluate(operand)).collect();
                let operands: Vec<_> = values.iter().map(|value| value.word).collect();
                let fpu = Fpu { words, format: *format, rounding: rounding.word() };
                let origin = Origin::scrambled(words, Value::origin_of(words, &values));
                Value { word: fpu.apply(*operation, &operands).word, origin }
            }
            Node::Choice([condition, then, otherwise]) => {
                let holds = self.evaluate(condition).word;
                let then = self.only_if(holds, |cpu| cpu.evaluate(then));
                let otherwise = self.only_if(words.not(holds), |cpu| cpu.evaluate(otherwise));
                Value::ite(words, holds, then, otherwise)
            }
        }
    }
}
