//! Puts words in the place of others, and rewrites what stands on them.

use crate::Op;
use rustc_hash::FxHashMap;

use super::{SEAL, Word, Words, term_of, word_of};

/// What replaces each word. It also remembers results, so one serves many roots.
pub type Substitution = FxHashMap<Word, Word>;

impl Words {
    /// `root` with each word that `images` lists replaced by its image.
    pub fn substitute(&self, root: Word, images: &mut Substitution) -> Word {
        let mut pending = vec![root];
        while let Some(&word) = pending.last() {
            let Some((op, mut operands)) = self.view(word).filter(|_| !images.contains_key(&word))
            else {
                images.entry(word).or_insert(word);
                pending.pop();
                continue;
            };
            let used = &mut operands[..op.arity()];
            if let Some(&operand) = used.iter().find(|operand| !images.contains_key(operand)) {
                pending.push(operand);
                continue;
            }
            used.iter_mut().for_each(|operand| *operand = images[operand]);
            images.insert(word, self.with_operands(word, operands));
        }
        images[&root]
    }

    /// The operator of `word` on other `operands`.
    pub fn with_operands(&self, word: Word, operands: [Word; 3]) -> Word {
        match self.view(word).filter(|(_, before)| *before != operands) {
            None => word,
            Some((SEAL, _)) => self.seal(operands[0]),
            Some((op, _)) => self.build(op, operands),
        }
    }

    /// An equation between sums, as a choice among equations on each side of the choices in its
    /// terms. Each of those may cancel where the whole does not. It recurses `depth` deep.
    pub fn split_equation(&self, equation: Word, depth: u32) -> Word {
        let condition = |atom: Word| match self.view(atom)? {
            (Op::Ite, [condition, ..]) => Some(condition),
            _ => (atom.width() == 1).then_some(atom),
        };
        let atoms = match self.view(equation) {
            Some((Op::Eq, [a, b, _])) if depth > 0 && a.is_machine_sized() => self.atoms(a, b),
            _ => Vec::new(),
        };
        let Some(condition) = atoms.into_iter().find_map(condition) else {
            return equation;
        };
        let [then, otherwise] = [Word::TRUE, Word::FALSE].map(|value| {
            let case =
                self.substitute(equation, &mut Substitution::from_iter([(condition, value)]));
            self.split_equation(case, depth - 1)
        });
        self.ite(condition, then, otherwise)
    }

    /// The atoms of the linear form of `a - b`.
    fn atoms(&self, a: Word, b: Word) -> Vec<Word> {
        let terms = &mut *self.terms.borrow_mut();
        let operands = [a, b].map(|word| term_of(terms, word));
        let form = terms.linear_of(Op::Sub, a.width(), &operands);
        form.iter().flat_map(|form| &form.atoms).map(|&(atom, _)| word_of(terms, atom)).collect()
    }
}
