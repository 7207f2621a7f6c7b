//! Words as text, for the names of variables and for invariants.

use crate::Op;

use super::{Word, Words, signed};

/// How many operators deep a word is spelt out.
const DEPTH: u32 = 4;

impl Words {
    /// `word` in the manner of C, with `...` for what lies too deep.
    pub fn describe(&self, word: Word) -> String {
        self.spell(word, DEPTH)
    }

    fn spell(&self, word: Word, depth: u32) -> String {
        let Some((op, [a, b, c])) = self.view(word) else {
            return match signed(word.number(), word.width().clamp(8, 64)) {
                small @ -4096..4096 => small.to_string(),
                _ => format!("{:#x}", word.number()),
            };
        };
        let inner = |operand| self.spell(operand, depth - 1);
        let infix = |symbol| format!("({} {symbol} {})", inner(a), inner(b));
        match op {
            Op::Var(_) => self.names.borrow().get(&word).cloned().unwrap_or_default(),
            _ if depth == 0 => "...".into(),
            Op::Sext(_) | Op::Uext(_) | Op::Fill(_) => inner(a),
            Op::Concat if a.is_zero() => inner(b),
            Op::Concat if b.is_zero() => format!("({} << {})", inner(a), b.width()),
            Op::Not => format!("~{}", inner(a)),
            Op::Slice { high, low } => format!("{}[{high}:{low}]", inner(a)),
            Op::Read => format!("{}[{}]", inner(a), inner(b)),
            Op::Ite => format!("({} ? {} : {})", inner(a), inner(b), inner(c)),
            Op::Add => infix("+"),
            Op::Sub => infix("-"),
            Op::Mul => infix("*"),
            Op::And => infix("&"),
            Op::Or => infix("|"),
            Op::Xor => infix("^"),
            Op::Eq => infix("=="),
            Op::Ult => infix("<u"),
            Op::Slt => infix("<s"),
            _ => format!("{}({}, {})", op.name(), inner(a), inner(b)),
        }
    }
}
