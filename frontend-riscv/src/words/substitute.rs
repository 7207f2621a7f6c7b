//! Puts words in the place of others, and rewrites what stands on them.

use btor2::Op;
use rustc_hash::FxHashMap;

use super::{SEAL, Word, Words};

/// What replaces each word. It also remembers results, so one serves many roots.
pub type Substitution = FxHashMap<Word, Word>;

impl Words {
    pub fn substitute(&self, root: Word, images: &mut Substitution) -> Word {
        let mut pending = vec![root];
        while let Some(&word) = pending.last() {
            let Some((op, operands)) = self.view(word).filter(|_| !images.contains_key(&word))
            else {
                images.entry(word).or_insert(word);
                pending.pop();
                continue;
            };
            let operands = &operands[..op.arity()];
            match operands.iter().find(|operand| !images.contains_key(operand)) {
                Some(&operand) => pending.push(operand),
                None => {
                    let changed: Vec<Word> =
                        operands.iter().map(|operand| images[operand]).collect();
                    images.insert(
                        word,
                        if changed == operands { word } else { self.rebuild(op, word, &changed) },
                    );
                }
            }
        }
        images[&root]
    }

    /// `word`, whose operator is `op`, on other operands.
    fn rebuild(&self, op: Op, word: Word, operands: &[Word]) -> Word {
        match (op, operands) {
            _ if word.width().max(operands[0].width()) > 64 => self.intern(op, operands),
            (SEAL, &[a]) => self.seal(a),
            (Op::Not, &[a]) => self.not(a),
            (Op::Slice { low, .. }, &[a]) => self.slice(a, low, word.width()),
            (Op::Sext(_), &[a]) => self.sign_extend(a, word.width()),
            (Op::Concat, &[high, low]) => self.concat(high, low),
            (Op::Read, &[array, index]) => self.read(array, index),
            (Op::Write, &[array, index, cell]) => self.write(array, index, cell),
            (Op::Ite, &[condition, a, b]) => self.ite(condition, a, b),
            (_, &[a, b]) => self.binary(op, a, b),
            _ => self.intern(op, operands),
        }
    }

    /// An equation between sums, as a choice among equations on each side of the choices in its
    /// terms. Each of those may cancel where the whole does not. It recurses `depth` deep.
    pub fn split_equation(&self, equation: Word, depth: u32) -> Word {
        let condition = |&(atom, _): &(Word, u64)| match self.view(atom)? {
            (Op::Ite, [condition, ..]) => Some(condition),
            _ => (atom.width() == 1).then_some(atom),
        };
        let chosen = match self.view(equation) {
            Some((Op::Eq, [a, b, _])) if depth > 0 => self.linear_of(Op::Sub, a.width(), &[a, b]),
            _ => None,
        };
        let Some(condition) = chosen.and_then(|form| form.atoms.iter().find_map(condition)) else {
            return equation;
        };
        let [then, otherwise] = [Word::TRUE, Word::FALSE].map(|value| {
            let case =
                self.substitute(equation, &mut Substitution::from_iter([(condition, value)]));
            self.split_equation(case, depth - 1)
        });
        self.ite(condition, then, otherwise)
    }
}
