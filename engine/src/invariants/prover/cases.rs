//! Splits a condition on arrays by the choices in it, until the rewriter decides it.
//!
//! Two builds of one function branch in other shapes and store in other orders, but on one path
//! they mostly compute the same terms. A SAT solver would have to find that out bit by bit, through
//! an adder for each two addresses.

use std::collections::BTreeSet;

use btor2::Op;
use btor2::word::{Substitution, Word, Words};
use rustc_hash::FxHashSet;

use super::accesses::Access;
use super::stores::{Stores, split};

/// Each round makes use of what the last has found.
const MAX_ROUNDS: usize = 6;

/// A conjunction, with what is known of the accesses in it.
#[derive(Clone)]
pub struct Case {
    /// Each atom with its value.
    literals: BTreeSet<(Word, bool)>,
    pub accesses: Vec<Access>,
    undecided: FxHashSet<Word>,
}

/// Rewrites words for the states in which a case holds.
struct Simplifier<'a> {
    words: &'a Words,
    /// Atoms with their values, and words with older ones that they equal.
    known: Substitution,
    images: Substitution,
    stores: Stores<'a>,
}

impl Case {
    /// `None` if the rewriter shows that `condition` cannot hold.
    pub fn new(words: &Words, condition: Word, accesses: &[Access]) -> Option<Self> {
        let cone = FxHashSet::from_iter(words.cone(&[condition]));
        let is_used = |it: &&Access| {
            Some(split(words, it.start).0)
                .is_some_and(|base| base.known().is_some() || cone.contains(&base))
        };
        let accesses = accesses.iter().filter(is_used).copied().collect();
        Self { literals: BTreeSet::new(), accesses, undecided: FxHashSet::default() }
            .with(words, condition, true)
    }

    /// The same where `condition` has a `value`.
    pub fn with(mut self, words: &Words, condition: Word, value: bool) -> Option<Self> {
        self.assume(words, condition, value)?;
        for _ in 0..MAX_ROUNDS {
            let simpler = self.simplified(words)?;
            let is_stable = simpler.literals == self.literals && simpler.accesses == self.accesses;
            self = simpler;
            if is_stable {
                break;
            }
        }
        Some(self)
    }

    pub fn condition(&self, words: &Words) -> Word {
        words.all(
            self.literals.iter().map(|&(atom, value)| if value { atom } else { words.not(atom) }),
        )
    }

    fn assume(&mut self, words: &Words, condition: Word, value: bool) -> Option<()> {
        let mut pending = vec![(condition, value)];
        while let Some((word, value)) = pending.pop() {
            match (words.view(word), value) {
                (None, _) => (word.is_zero() != value).then_some(())?,
                (Some((Op::Not, [inner, ..])), _) => pending.push((inner, !value)),
                (Some((Op::And, [a, b, _])), true) | (Some((Op::Or, [a, b, _])), false) => {
                    pending.extend([(a, value), (b, value)]);
                }
                _ if self.literals.contains(&(word, !value)) => return None,
                _ => drop(self.literals.insert((word, value))),
            }
        }
        Some(())
    }

    fn simplified(&self, words: &Words) -> Option<Self> {
        let known = self.literals.iter().map(|&(atom, value)| (atom, value.into())).collect();
        let mut simplifier = Simplifier {
            words,
            known,
            images: Substitution::default(),
            stores: Stores::new(words),
        };
        let mut equations = Vec::new();
        for &(atom, value) in &self.literals {
            if let (Some((Op::Eq, [a, b, _])), true) = (words.view(atom), value)
                && a.is_machine_sized()
                && let (newer, older) =
                    if b.known().is_some() { (a, b) } else { (a.max(b), a.min(b)) }
                && !simplifier.known.contains_key(&newer)
            {
                simplifier.known.insert(newer, older);
                equations.push((atom, newer, older));
            }
        }
        self.accesses
            .iter()
            .filter(|it| it.happens == Word::TRUE)
            .for_each(|&it| simplifier.stores.note(it));
        let mut accesses = Vec::new();
        for access in &self.accesses {
            let access = access.map(|it| simplifier.image(it));
            if access.happens == Word::TRUE {
                simplifier.stores.note(access);
            }
            accesses.extend((access.happens != Word::FALSE).then_some(access));
        }
        let mut case =
            Self { literals: BTreeSet::new(), accesses, undecided: FxHashSet::default() };
        for &(atom, value) in &self.literals {
            let image = match equations.iter().find(|it| it.0 == atom) {
                Some(&(_, newer, older)) => {
                    words.equal(simplifier.rebuilt(newer), simplifier.image(older))
                }
                None => simplifier.rebuilt(atom),
            };
            case.assume(words, image, value)?;
        }
        Some(Self { undecided: simplifier.stores.undecided, ..case })
    }

    /// What to split on, while reads lie over writes: a choice of an array or of an index, else
    /// whether an access happens, else a choice of a value that is written.
    pub fn next_choice(&self, words: &Words) -> Option<Word> {
        let atoms = Vec::from_iter(self.literals.iter().map(|it| it.0));
        let (mut places, mut values) = (Vec::new(), Vec::new());
        for word in words.cone(&atoms) {
            match words.view(word) {
                Some((Op::Read, [_, index, _])) => places.push(index),
                Some((Op::Write, [array, index, value])) => {
                    places.extend(
                        [index]
                            .into_iter()
                            .chain(words.view(array).filter(|it| it.0 == Op::Ite).map(|_| array)),
                    );
                    values.push(value);
                }
                _ => {}
            }
        }
        let is_open = |it: &Word| {
            it.known().is_none()
                && [true, false].iter().all(|&value| !self.literals.contains(&(*it, value)))
        };
        let outermost = |roots: &[Word]| choices(words, roots).into_iter().rev().find(is_open);
        let would_help = |access: &&Access| {
            is_open(&access.happens)
                && self.undecided.contains(&split(words, access.start).0)
                && self.accesses.iter().any(|it| it.class.excludes(access.class))
        };
        let is_stored = !values.is_empty();
        is_stored.then(|| {
            outermost(&places)
                .or_else(|| Some(self.accesses.iter().find(would_help)?.happens))
                .or_else(|| outermost(&values))
        })?
    }
}

/// The conditions by which the `roots` choose, oldest first. It looks at no condition and no array
/// that they read.
fn choices(words: &Words, roots: &[Word]) -> Vec<Word> {
    let (mut pending, mut seen, mut found) =
        (roots.to_vec(), FxHashSet::default(), BTreeSet::new());
    while let Some(word) = pending.pop() {
        match words.view(word).filter(|_| word.width() != 1 && seen.insert(word)) {
            Some((Op::Ite, [condition, ..])) => drop(found.insert((word, condition))),
            Some((Op::Read, _)) | None => {}
            Some((op, operands)) => pending.extend(&operands[..op.arity()]),
        }
    }
    found.into_iter().map(|it| it.1).collect()
}

impl Simplifier<'_> {
    fn image(&mut self, root: Word) -> Word {
        let mut pending = vec![root];
        while let Some(&word) = pending.last() {
            let needed = match (self.known.get(&word), self.words.view(word)) {
                _ if self.images.contains_key(&word) => None,
                (Some(&other), _) => Some(other).filter(|it| !self.images.contains_key(it)),
                (None, Some((Op::Ite, [condition, a, b])))
                    if self.images.get(&condition).is_some_and(|it| it.known().is_some()) =>
                {
                    Some(if self.images[&condition].is_zero() { b } else { a })
                        .filter(|it| !self.images.contains_key(it))
                }
                (None, Some((op, operands))) => {
                    operands[..op.arity()].iter().copied().find(|it| !self.images.contains_key(it))
                }
                (None, None) => None,
            };
            match needed {
                Some(operand) => pending.push(operand),
                None if self.images.contains_key(&word) => drop(pending.pop()),
                None => {
                    let image = self
                        .known
                        .get(&word)
                        .map(|it| self.images[it])
                        .unwrap_or_else(|| self.rebuilt(word));
                    self.images.insert(word, image);
                }
            }
        }
        self.images[&root]
    }

    /// `word` on the images of its operands.
    fn rebuilt(&mut self, word: Word) -> Word {
        let Some((op, mut operands)) = self.words.view(word) else { return word };
        if op == Op::Ite
            && let Some(condition) = self.image(operands[0]).known()
        {
            return self.image(operands[if condition == 1 { 1 } else { 2 }]);
        }
        for operand in &mut operands[..op.arity()] {
            *operand = self.images.get(operand).copied().unwrap_or_else(|| self.image(*operand));
        }
        match op {
            Op::Read => self.stores.read(operands[0], operands[1]),
            _ => self.words.with_operands(word, operands),
        }
    }
}
