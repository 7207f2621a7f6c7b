//! Copies words into the arena of a model, with arithmetic only as wide as its values.

use crate::{Op, Term, TermMap, Terms, Walk};

use super::{Word, Words, word_of};

/// A plain arena that is being filled.
pub struct Export<'a> {
    words: &'a Words,
    /// The copies, which are core terms.
    pub terms: Terms,
    copies: TermMap<Term>,
}

impl<'a> Export<'a> {
    /// An empty arena for copies of these words.
    pub fn new(words: &'a Words) -> Self {
        Self { words, terms: Terms::default(), copies: TermMap::default() }
    }

    /// The copy of `word`.
    pub fn term(&mut self, word: Word) -> Term {
        let Some(root) = word.term() else { return self.terms.number(word.width(), word.number()) };
        let from = &*self.words.terms.borrow();
        let mut walk = Walk::to(root);
        while let Some(term) = walk.next(from, |term| self.copies.contains(term)) {
            match self.narrowed(word_of(from, term)) {
                Some(copy) => drop(self.copies.insert(term, copy)),
                None => drop(self.terms.import(from, term, &mut self.copies)),
            }
        }
        self.copies[root]
    }

    /// Intervals know that upper bits are zero where gates would not find out.
    fn narrowed(&mut self, word: Word) -> Option<Term> {
        let (op, [a, b, _]) = self.words.view(word).filter(|_| word.is_machine_sized())?;
        let bits = |word| self.words.known_bits(word).significant_bits();
        let is_nonzero = |word| !self.words.range(word).contains(0);
        let width = match op {
            Op::Add | Op::Sub | Op::Mul => bits(word),
            Op::Urem => bits(a).max(bits(b)),
            Op::Udiv if is_nonzero(b) => bits(a).max(bits(b)),
            _ => return None,
        };
        (1..word.width()).contains(&width).then(|| {
            let operands = [a, b].map(|operand| {
                let whole = self.term(operand);
                self.terms.slice(whole, width - 1, 0)
            });
            let narrow = self.terms.build(op, &operands);
            self.terms.zero_extend(narrow, word.width() - width)
        })
    }
}
