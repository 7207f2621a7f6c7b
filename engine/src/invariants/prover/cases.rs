//! Splits a condition on arrays by the choices in it, until the rewriter decides it.
//!
//! Two builds of one function branch in other shapes and store in other orders, but on one path
//! they mostly compute the same terms. A SAT solver would have to find that out bit by bit, through
//! an adder for each two addresses.

use std::collections::BTreeSet;

use btor2::Op;
use btor2::word::{Substitution, Word, Words, signed};
use rustc_hash::FxHashSet;

use super::accesses::Access;
use super::simplifier::Simplifier;
use super::stores::split;
use super::sweeping::{Merge, next_merge};

/// Each round makes use of what the last has found.
const MAX_ROUNDS: usize = 6;
const MAX_ALIAS_SPLITS: usize = 4;
/// A word that is compared from so far off is an address.
const FAR: u64 = 1 << 24;

/// A conjunction, with what is known of the accesses in it.
#[derive(Clone, Default)]
pub struct Case {
    /// Each atom with its value.
    literals: BTreeSet<(Word, bool)>,
    pub accesses: Vec<Access>,
    undecided: FxHashSet<Word>,
    /// Equations between the index of a read and that of the last write that it may see.
    aliases: Vec<Word>,
    /// How many of those it has been split on.
    alias_splits: usize,
    /// The pairs of words that have been merged, or could not be.
    pub swept: FxHashSet<[Word; 2]>,
    /// How many words it has taken to simplify.
    pub work: usize,
    /// How many splits have led to it.
    pub depth: usize,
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
        Self { accesses, ..Self::default() }.with(words, condition, true)
    }

    /// The part of it in which `choice` has a `value`.
    pub fn split(&self, words: &Words, choice: Word, value: bool) -> Option<Self> {
        let alias_splits = self.alias_splits + usize::from(self.aliases.contains(&choice));
        Self { alias_splits, depth: self.depth + 1, ..self.clone() }.with(words, choice, value)
    }

    fn with(mut self, words: &Words, condition: Word, value: bool) -> Option<Self> {
        self.work = 0;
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

    pub fn next_merge(&self, words: &Words) -> Option<Merge> {
        next_merge(words, &Vec::from_iter(self.literals.iter().map(|it| it.0)), &self.swept)
    }

    /// The same with one word for each pair, which it implies to be equal.
    pub fn merged(mut self, words: &Words, merge: &Merge) -> Option<Self> {
        let mut images =
            Substitution::from_iter(merge.iter().map(|&[newer, older]| (newer, older)));
        for (atom, value) in std::mem::take(&mut self.literals) {
            self.assume(words, words.substitute(atom, &mut images), value)?;
        }
        for access in &mut self.accesses {
            *access = access.map(|it| words.substitute(it, &mut images));
        }
        self.with(words, words.all(merge.iter().map(|&[a, b]| words.equal(a, b))), true)
    }

    /// The conjunction but for its tests whether an address lies in a range, and each of those. They
    /// are many, and seldom matter.
    pub fn conditions(&self, words: &Words) -> (Word, Vec<Word>) {
        let is_range_test = |&(atom, _): &(Word, bool)| matches!(words.view(atom), Some((Op::Ult, [a, b, _])) if b.known().is_some() && signed(words.constant_part(a), a.width()).unsigned_abs() >= FAR);
        let condition = |(atom, value)| if value { atom } else { words.not(atom) };
        let (tests, rest): (Vec<_>, Vec<_>) =
            self.literals.iter().copied().partition(is_range_test);
        (words.all(rest.into_iter().map(condition)), tests.into_iter().map(condition).collect())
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
        let mut known: Substitution =
            self.literals.iter().map(|&(atom, value)| (atom, value.into())).collect();

        let mut equations = Vec::new();
        for &(atom, value) in &self.literals {
            if let (Some((Op::Eq, [a, b, _])), true) = (words.view(atom), value)
                && a.is_machine_sized()
                && let (newer, older) =
                    if b.known().is_some() { (a, b) } else { (a.max(b), a.min(b)) }
                && !known.contains_key(&newer)
            {
                known.insert(newer, older);
                equations.push((atom, newer, older));
            }
        }
        let mut simplifier = Simplifier::new(words, &known);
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
        let mut case = Self { accesses, alias_splits: self.alias_splits, ..Self::default() };
        for &(atom, value) in &self.literals {
            let image = match equations.iter().find(|it| it.0 == atom) {
                Some(&(_, newer, older)) => {
                    words.equal(simplifier.rebuilt(newer), simplifier.image(older))
                }
                None => simplifier.rebuilt(atom),
            };
            case.assume(words, image, value)?;
        }
        let (aliases, work) = (simplifier.stores.aliases(), self.work + simplifier.images.len());
        Some(Self {
            undecided: simplifier.stores.undecided,
            aliases,
            work,
            swept: self.swept.clone(),
            depth: self.depth,
            ..case
        })
    }

    /// What to split on, while reads lie over writes: a choice of an array, an index or a read, else
    /// whether an access happens, a choice of a value that is written, or whether a read sees a write.
    pub fn next_choice(&self, words: &Words) -> Option<Word> {
        let atoms = Vec::from_iter(self.literals.iter().map(|it| it.0));
        let (mut places, mut values, mut stored) = (Vec::new(), Vec::new(), FxHashSet::default());
        for word in words.cone(&atoms) {
            let Some((op, operands @ [_, b, c])) = words.view(word) else { continue };
            match op {
                Op::Read => places.push(b),
                Op::Write => {
                    places.push(b);
                    values.push(c);
                }
                Op::Ite if word.width() != 1 && (stored.contains(&b) || stored.contains(&c)) => {
                    places.push(word)
                }
                _ => {}
            }
            let is_stored =
                op == Op::Write || operands[..op.arity()].iter().any(|it| stored.contains(it));
            stored.extend(is_stored.then_some(word));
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
                .or_else(|| {
                    self.aliases
                        .iter()
                        .copied()
                        .find(is_open)
                        .filter(|_| self.alias_splits < MAX_ALIAS_SPLITS)
                })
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
