//! Evaluates an expression on any machine.

use binary::softfloat::Fpu;
use btor2::Op;

use crate::expression::Node;
use crate::machine::{Cpu, Provenance, Shadow, Value};

impl Cpu<'_> {
    pub fn evaluate(&mut self, node: &Node) -> Value {
        let words = self.words;
        match node {
            Node::Number(word) => Value::plain(*word),
            Node::Address(address) => Value::new(self.word(*address), Provenance::IMAGE),
            Node::Register(register) => self.machine.register(*register),
            Node::Captured(position) => self.entry.captured[*position],
            Node::Load { address, size } => {
                let address = self.evaluate(address);
                self.load(address, *size)
            }
            Node::Not(operand) => self.evaluate(operand).map(|word| words.not(word)).inexact(words),
            Node::Binary(op, a, b) => {
                let (a, b) = (self.evaluate(a), self.evaluate(b));
                let provenance = match op {
                    Op::Add => Provenance::of_sum(words, a.provenance, b.provenance),
                    Op::Sub => Provenance::of_difference(words, a.provenance, b.provenance),
                    _ => Provenance::inexact_only(words, words.or(a.provenance, b.provenance)),
                };
                // Only a pointer plus a number has to keep its object.
                let shadow = match op {
                    Op::Add if a.shadow == Shadow::NONE => b.shadow,
                    Op::Add => a.shadow,
                    _ => Shadow::NONE,
                };
                Value { word: words.binary(*op, a.word, b.word), provenance, shadow }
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
                let provenance =
                    Provenance::inexact_only(words, Value::provenance_of(words, &values));
                Value::flagged(fpu.apply(*operation, &operands).word, provenance)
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
