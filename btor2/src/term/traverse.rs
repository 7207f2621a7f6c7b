//! Walks over terms. None recurses, because chains of a million terms exist.

use std::ops::Index;

use crate::{Term, Terms};

/// A table from the terms of one arena, dense in their indices.
#[derive(Clone, Debug)]
pub struct TermMap<T>(Vec<Option<T>>);

impl<T> Default for TermMap<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> TermMap<T> {
    /// The entry for `term`.
    pub fn get(&self, term: Term) -> Option<&T> {
        self.0.get(term.index())?.as_ref()
    }

    /// Whether `term` has an entry.
    pub fn contains(&self, term: Term) -> bool {
        self.get(term).is_some()
    }

    /// Sets the entry for `term`, and gives back the one it had.
    pub fn insert(&mut self, term: Term, value: T) -> Option<T> {
        if term.index() >= self.0.len() {
            self.0.resize_with(term.index() + 1, || None);
        }
        self.0[term.index()].replace(value)
    }

    /// Takes out the entry for `term`.
    pub fn remove(&mut self, term: Term) -> Option<T> {
        self.0.get_mut(term.index())?.take()
    }
}

impl<T> Index<Term> for TermMap<T> {
    type Output = T;

    fn index(&self, term: Term) -> &T {
        self.get(term).expect("the term was given an entry before it is read")
    }
}

impl<T> FromIterator<(Term, T)> for TermMap<T> {
    fn from_iter<I: IntoIterator<Item = (Term, T)>>(entries: I) -> Self {
        let mut map = Self::default();
        for (term, value) in entries {
            map.insert(term, value);
        }
        map
    }
}

/// A walk, operands first, over the terms below a root that are not done yet.
///
/// It borrows nothing between steps, so the caller may grow the arena as it goes. The caller must
/// make each term that it is given done.
#[derive(Debug, Default)]
pub struct Walk(Vec<Term>);

impl Walk {
    /// A walk that ends at `root`.
    pub fn to(root: Term) -> Self {
        Self(vec![root])
    }

    /// Has `term` walked before whatever is waiting.
    pub fn detour(&mut self, term: Term) {
        self.0.push(term);
    }

    /// The next term that is not done, though all its operands are.
    pub fn next(&mut self, terms: &Terms, is_done: impl Fn(Term) -> bool) -> Option<Term> {
        while let Some(&term) = self.0.last() {
            if is_done(term) {
                self.0.pop();
            } else if let Some(&operand) = terms[term].operands().iter().find(|&&o| !is_done(o)) {
                self.0.push(operand);
            } else {
                return Some(term);
            }
        }
        None
    }
}

impl Terms {
    /// The terms at or below `roots`, operands first.
    pub fn cone(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        self.cone_through(roots, |_| [])
    }

    /// As [`Terms::cone`], where each variable reached brings in `beyond(variable)` too.
    pub fn cone_through<I: IntoIterator<Item = Term>>(
        &self,
        roots: impl IntoIterator<Item = Term>,
        mut beyond: impl FnMut(Term) -> I,
    ) -> Vec<Term> {
        let mut reached = vec![false; self.count()];
        let mut pending: Vec<Term> = roots.into_iter().collect();
        while let Some(term) = pending.pop() {
            if !std::mem::replace(&mut reached[term.index()], true) {
                pending.extend(self[term].operands());
                if self.is_variable(term) {
                    pending.extend(beyond(term));
                }
            }
        }
        self.iter().filter(|term| reached[term.index()]).collect()
    }
}
