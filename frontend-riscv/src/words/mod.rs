//! Operations on [`Word`]s. On numbers they compute; on terms they build, and rewrite as they go.
//!
//! The rules aim at one term for one value, however the compiler spelt it: then dead branches
//! fold, loads find their stores, and two builds of a function come out the same.

mod arithmetic;
mod arrays;
mod describe;
mod export;
mod facts;
mod interval;
mod knowledge;
mod linear;
mod logic;
mod substitute;
#[cfg(test)]
mod tests;
mod value_sets;
mod wiring;
mod word;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use btor2::{Op, Sort, Term, TermMap, Terms};
use rustc_hash::{FxHashMap, FxHashSet};

pub use export::Export;
pub use facts::Facts;
pub use interval::Interval;
pub use knowledge::Knowledge;
use linear::Linear;
pub use linear::inverse;
pub use substitute::Substitution;
pub use value_sets::ValueSets;
pub use word::{Word, fold, little_endian, mask, signed};

/// How many rules may be at work inside each other. Deeper terms stay as they are.
const MAX_REWRITE_DEPTH: u32 = 96;

/// An operator that changes nothing, and that a model drops.
const SEAL: Op = Op::Uext(0);

/// The maker of words. Operations take `&self` so that calls can nest.
#[derive(Default)]
pub struct Words {
    /// Without it, terms stay as written and nothing is known of them.
    rewrites: bool,
    arena: RefCell<Arena>,
    depth: Cell<u32>,
}

#[derive(Default)]
struct Arena {
    terms: Terms,
    notes: TermMap<Note>,
    names: FxHashMap<Term, String>,
    /// The first word that was made for each linear form, but for its constant.
    sums: FxHashMap<Linear, Word>,
    /// The first word that was made to say that a form is zero.
    equations: FxHashMap<Linear, Word>,
    range_checks: FxHashSet<Term>,
    low_halves: FxHashMap<Word, Word>,
    reads: FxHashMap<[Word; 2], Word>,
}

#[derive(Clone)]
struct Note {
    knowledge: Knowledge,
    linear: Option<Rc<Linear>>,
    lifetime: Lifetime,
}

/// How long a word keeps its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lifetime {
    /// It depends only on how the function was called.
    Run,
    /// It depends on a state that changes.
    Step,
}

impl Words {
    /// A maker that simplifies terms. The default one only computes on numbers.
    pub fn rewriting() -> Self {
        Self { rewrites: true, ..Self::default() }
    }

    pub fn variable(&self, name: String, width: u32, lifetime: Lifetime) -> Word {
        self.variable_of(name, Sort::Bits(width), lifetime)
    }

    /// A new variable of the sort of `word`, which changes from step to step.
    pub fn state_like(&self, name: String, word: Word) -> Word {
        let sort = word.term().map(|term| self.arena.borrow().terms.sort(term));
        self.variable_of(name, sort.unwrap_or(Sort::Bits(word.width())), Lifetime::Step)
    }

    fn variable_of(&self, name: String, sort: Sort, lifetime: Lifetime) -> Word {
        let mut arena = self.arena.borrow_mut();
        let term = arena.terms.variable(sort);
        let word = arena.word(term);
        let knowledge = Knowledge::none(word.width());
        arena.notes.insert(term, Note { knowledge, linear: None, lifetime });
        arena.names.insert(term, name);
        word
    }

    /// How many terms have been made.
    pub fn count(&self) -> usize {
        self.arena.borrow().terms.count()
    }

    pub fn knowledge(&self, word: Word) -> Knowledge {
        match word {
            Word::Known { value, width } => Knowledge::exactly(width, value),
            Word::Term { term, .. } => self.arena.borrow().notes[term].knowledge,
        }
    }

    pub fn lifetime(&self, word: Word) -> Lifetime {
        word.term().map_or(Lifetime::Run, |term| self.arena.borrow().notes[term].lifetime)
    }

    /// The operator and the operands of a term, padded with [`Word::FALSE`].
    pub fn view(&self, word: Word) -> Option<(Op, [Word; 3])> {
        let arena = self.arena.borrow();
        let node = arena.terms[word.term()?];
        Some((node.op, node.args.map(|operand| arena.word(operand))))
    }

    /// A binary operator of BTOR2 on two words of one width.
    pub fn binary(&self, op: Op, a: Word, b: Word) -> Word {
        debug_assert_eq!(a.width(), b.width(), "operands of `{}`", op.name());
        if let (Some(x), Some(y)) = (a.known(), b.known()) {
            return word::fold(op, a.width(), x, y);
        }
        let commutes = matches!(op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Eq);
        let (a, b) = if commutes && b < a { (b, a) } else { (a, b) };
        self.rewritten(op, &[a, b], || match op {
            Op::Add | Op::Sub | Op::Mul => self.rewrite_linear(op, a, b),
            Op::And | Op::Or | Op::Xor => self.rewrite_bitwise(op, a, b),
            Op::Sll | Op::Srl | Op::Sra => self.rewrite_shift(op, a, b),
            Op::Eq => self.rewrite_equality(a, b),
            Op::Ult | Op::Slt => self.rewrite_order(op, a, b),
            _ => self.rewrite_division(op, a, b),
        })
    }

    /// What `rule` makes of `op` on `operands`; if nothing, the term as written.
    fn rewritten(&self, op: Op, operands: &[Word], rule: impl FnOnce() -> Option<Word>) -> Word {
        let depth = self.depth.replace(self.depth.get() + 1);
        let better = if self.rewrites && depth < MAX_REWRITE_DEPTH { rule() } else { None };
        self.depth.set(depth);
        better.unwrap_or_else(|| self.node(op, operands))
    }

    /// The term as written, or the number that it surely is.
    fn node(&self, op: Op, operands: &[Word]) -> Word {
        let word = self.intern(op, operands);
        let value = self.knowledge(word).single().filter(|_| word.is_machine_sized());
        value.map_or(word, |value| word.like(value))
    }

    /// The term exactly as written.
    fn intern(&self, op: Op, operands: &[Word]) -> Word {
        let mut arena = self.arena.borrow_mut();
        let mut terms = [Term::FALSE; 3];
        for (term, &operand) in terms.iter_mut().zip(operands) {
            *term = arena.term(operand);
        }
        let term = arena.terms.apply(op, &terms[..operands.len()]).expect("words are well sorted");
        let (word, is_new) = (arena.word(term), !arena.notes.contains(term));
        drop(arena);
        if is_new {
            let note = self.note(op, word, operands);
            self.arena.borrow_mut().notes.insert(term, note);
        }
        word
    }

    fn note(&self, op: Op, word: Word, operands: &[Word]) -> Note {
        let lifetimes = operands.iter().map(|&operand| self.lifetime(operand));
        let lifetime = lifetimes.max().unwrap_or(Lifetime::Run);
        if !self.rewrites || !operands.iter().chain([&word]).all(|word| word.is_machine_sized()) {
            return Note {
                knowledge: Knowledge::none(word.width().min(64)),
                linear: None,
                lifetime,
            };
        }
        let known: Vec<_> = operands.iter().map(|&operand| self.knowledge(operand)).collect();
        let linear = self.linear_of(op, word.width(), operands).map(Rc::new);
        Note { knowledge: Knowledge::of(op, word.width(), &known), linear, lifetime }
    }

    /// A word with the same value, into which no rule looks.
    pub fn seal(&self, word: Word) -> Word {
        if word.known().is_some() { word } else { self.intern(SEAL, &[word]) }
    }

    fn is_sealed(&self, word: Word) -> bool {
        matches!(self.view(word), Some((SEAL, _)))
    }

    /// Adds to what is known of `word`. It must hold whatever the variables are.
    fn sharpen(&self, word: Word, sharper: impl FnOnce(Knowledge) -> Knowledge) -> Word {
        let Some(term) = word.term().filter(|_| self.rewrites) else { return word };
        let note = self.arena.borrow().notes[term].clone();
        let knowledge = sharper(note.knowledge);
        self.arena.borrow_mut().notes.insert(term, Note { knowledge, ..note });
        knowledge.single().map_or(word, |value| word.like(value))
    }

    /// The words at or below `roots`, operands first.
    pub fn cone(&self, roots: &[Word]) -> Vec<Word> {
        self.cone_through(roots, |_| Vec::new())
    }

    /// The same, where a variable brings in `beyond(variable)`.
    pub fn cone_through(&self, roots: &[Word], beyond: impl Fn(Word) -> Vec<Word>) -> Vec<Word> {
        let arena = self.arena.borrow();
        let roots = roots.iter().filter_map(|root| root.term());
        let beyond = |variable| beyond(arena.word(variable)).into_iter().filter_map(Word::term);
        arena.terms.cone_through(roots, beyond).into_iter().map(|term| arena.word(term)).collect()
    }

    /// The variables that `roots` depend on, in the order of their cone.
    pub fn variables(&self, roots: &[Word]) -> Vec<Word> {
        self.cone(roots).into_iter().filter(|&word| self.is_variable(word)).collect()
    }

    pub fn is_variable(&self, word: Word) -> bool {
        matches!(self.view(word), Some((Op::Var(_), _)))
    }
}

impl Word {
    /// False for arrays, and for the double-width product inside a high multiplication.
    pub fn is_machine_sized(self) -> bool {
        (1..=64).contains(&self.width())
    }
}

impl Arena {
    fn word(&self, term: Term) -> Word {
        let Sort::Bits(width) = self.terms.sort(term) else { return Word::Term { term, width: 0 } };
        let value = self.terms.as_constant(term).and_then(|constant| constant.to_u64());
        value.map_or(Word::Term { term, width }, |value| Word::Known { value, width })
    }

    fn term(&mut self, word: Word) -> Term {
        match word {
            Word::Term { term, .. } => term,
            Word::Known { value, width } => self.terms.number(width, value),
        }
    }
}
