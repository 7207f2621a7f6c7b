//! A view of an arena in which a word is a number or a term.
//!
//! Code that is written over words both runs on numbers, where it never touches the arena, and
//! builds models. No rule is here: what is no number goes to the rewriter.

mod bytes;
mod describe;
mod export;
mod number;
mod operators;
mod quotients;
mod substitute;
mod tuple;
mod valuation;

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

pub use crate::{Interval, KnownBits, inverse, little_endian, mask, signed};
use crate::{Op, Sort, Term, Terms};
pub use export::Export;
pub use number::{Word, fold};
pub use substitute::Substitution;
pub use tuple::Tuple;
pub use valuation::{Cells, Datum, Environment, Valuation};

/// An operator that changes nothing, and that a model drops.
pub const SEAL: Op = Op::Uext(0);

/// The maker of words. Operations take `&self` so that calls can nest.
#[derive(Default)]
pub struct Words {
    terms: RefCell<Terms>,
    /// For the oldest terms. It is brought up to date when it is read.
    lifetimes: RefCell<Vec<Lifetime>>,
    names: RefCell<FxHashMap<Word, String>>,
    range_checks: RefCell<FxHashSet<Word>>,
    tuples: RefCell<tuple::Tuples>,
}

/// How long a word keeps its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lifetime {
    /// It depends only on variables that never change.
    Run,
    /// It depends on a state that changes.
    Step,
}

impl Words {
    /// A maker that rewrites at the word level. The default one has only the local rules.
    pub fn rewriting() -> Self {
        Self { terms: Terms::word_level().into(), ..Self::default() }
    }

    /// A new variable.
    pub fn variable(&self, name: String, width: u32, lifetime: Lifetime) -> Word {
        self.variable_of(name, Sort::Bits(width), lifetime)
    }

    /// A new variable of the sort of `word`, which changes from step to step.
    pub fn state_like(&self, name: String, word: Word) -> Word {
        let sort = word.term().map(|term| self.terms.borrow().sort(term));
        self.variable_of(name, sort.unwrap_or(Sort::Bits(word.width())), Lifetime::Step)
    }

    fn variable_of(&self, name: String, sort: Sort, lifetime: Lifetime) -> Word {
        let variable = self.with_terms([], |terms, []| terms.variable(sort));
        self.lifetime(variable);
        self.lifetimes.borrow_mut()[self.count() - 1] = lifetime;
        self.names.borrow_mut().insert(variable, name);
        variable
    }

    /// What `make` builds in the arena from the terms of `operands`.
    pub fn with_terms<const N: usize>(
        &self,
        operands: [Word; N],
        make: impl FnOnce(&mut Terms, [Term; N]) -> Term,
    ) -> Word {
        let terms = &mut *self.terms.borrow_mut();
        let operands = operands.map(|operand| term_of(terms, operand));
        let result = make(terms, operands);
        word_of(terms, result)
    }

    /// How many terms have been made.
    pub fn count(&self) -> usize {
        self.terms.borrow().count()
    }

    /// A superset of the values of `word`.
    pub fn known_bits(&self, word: Word) -> KnownBits {
        match word {
            Word::Known { value, width } => KnownBits::exactly(width, value),
            Word::Term { term, .. } => self.terms.borrow().known_bits(term),
        }
    }

    /// An interval that holds every value of `word`.
    pub fn range(&self, word: Word) -> Interval {
        self.known_bits(word).interval
    }

    /// The constant among the terms that `word` is the sum of.
    pub fn constant_part(&self, word: Word) -> u64 {
        match word {
            Word::Known { value, .. } => value,
            Word::Term { width: 0, .. } => 0,
            Word::Term { term, .. } => self.terms.borrow().linear(term).constant,
        }
    }

    /// The terms of `word` as a sum, each with its factor.
    pub fn summands(&self, word: Word) -> Vec<(Word, u64)> {
        let (Some(term), terms) = (word.term(), self.terms.borrow()) else { return Vec::new() };
        terms
            .linear(term)
            .atoms
            .iter()
            .map(|&(atom, factor)| (word_of(&terms, atom), factor))
            .collect()
    }

    /// The shortest lifetime among the variables of `word`.
    pub fn lifetime(&self, word: Word) -> Lifetime {
        let Some(term) = word.term() else { return Lifetime::Run };
        let (terms, mut lifetimes) = (self.terms.borrow(), self.lifetimes.borrow_mut());
        for newer in terms.since(lifetimes.len()) {
            let operands = terms[newer].operands().iter().map(|operand| lifetimes[operand.index()]);
            let lifetime = operands.max().unwrap_or(Lifetime::Run);
            lifetimes.push(lifetime);
        }
        lifetimes[term.index()]
    }

    /// The operator and the operands of a term, padded with [`Word::FALSE`].
    pub fn view(&self, word: Word) -> Option<(Op, [Word; 3])> {
        let (term, terms) = (word.term()?, self.terms.borrow());
        Some((terms[term].op, terms[term].args.map(|operand| word_of(&terms, operand))))
    }

    /// A word with the same value, into which no rule looks.
    pub fn seal(&self, word: Word) -> Word {
        if word.known().is_some() { word } else { self.as_written(SEAL, word) }
    }

    /// Whether `word` comes from [`Words::seal`].
    pub fn is_sealed(&self, word: Word) -> bool {
        matches!(self.view(word), Some((SEAL, _)))
    }

    fn as_written(&self, op: Op, word: Word) -> Word {
        self.with_terms([word], |terms, term| terms.apply(op, &term).expect("it is well sorted"))
    }

    /// The words at or below `roots`, operands first.
    pub fn cone(&self, roots: &[Word]) -> Vec<Word> {
        self.cone_through(roots, |_| Vec::new())
    }

    /// The same, where a variable brings in `beyond(variable)`.
    pub fn cone_through(&self, roots: &[Word], beyond: impl Fn(Word) -> Vec<Word>) -> Vec<Word> {
        let terms = &*self.terms.borrow();
        let roots = roots.iter().filter_map(|root| root.term());
        let beyond = |variable| beyond(word_of(terms, variable)).into_iter().filter_map(Word::term);
        terms.cone_through(roots, beyond).into_iter().map(|term| word_of(terms, term)).collect()
    }

    /// The variables that `roots` depend on, in the order of their cone.
    pub fn variables(&self, roots: &[Word]) -> Vec<Word> {
        self.cone(roots).into_iter().filter(|&word| self.is_variable(word)).collect()
    }

    /// Whether `word` is a variable.
    pub fn is_variable(&self, word: Word) -> bool {
        word.term().is_some_and(|term| self.terms.borrow().is_variable(term))
    }
}

fn word_of(terms: &Terms, term: Term) -> Word {
    let Sort::Bits(width) = terms.sort(term) else { return Word::Term { term, width: 0 } };
    terms.as_number(term).map_or(Word::Term { term, width }, |value| Word::Known { value, width })
}

fn term_of(terms: &mut Terms, word: Word) -> Term {
    match word {
        Word::Term { term, .. } => term,
        Word::Known { value, width } => terms.number(width, value),
    }
}
