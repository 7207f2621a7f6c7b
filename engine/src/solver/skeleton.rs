//! Decides small questions about the Boolean skeleton of conditions, with diagrams.
//!
//! Each comparison is a free atom, and so is any part whose diagram grows large. What is empty here
//! is unsatisfiable, but not the other way round.

use btor2::{Op, Sort, Term, TermMap, Terms, Walk};
use bvdd::{Diagram, Forest, Var};
use runtime::{Budget, Work};

pub struct Skeleton {
    forest: Forest<Budget>,
    sets: TermMap<Diagram>,
    atoms: usize,
    /// The edges that one operation may make.
    max_edges: usize,
    budget: Budget,
}

impl Skeleton {
    pub fn new(max_edges: usize, budget: &Budget) -> Self {
        let forest = Forest::with_meter(usize::MAX, budget.clone());
        Self { forest, sets: TermMap::default(), atoms: 0, max_edges, budget: budget.clone() }
    }

    /// Whether `a` and `b` are known never to hold together.
    pub fn are_disjoint(&mut self, terms: &Terms, a: Term, b: Term) -> Work<bool> {
        if self.atoms >= 8 * Var::LIMIT {
            *self = Self::new(self.max_edges, &self.budget);
        }
        let (Some(a), Some(b)) = (self.set(terms, a)?, self.set(terms, b)?) else {
            return Ok(false);
        };
        Ok(self.forest.is_disjoint(a, b)?)
    }

    pub fn is_impossible(&mut self, terms: &Terms, condition: Term) -> Work<bool> {
        self.are_disjoint(terms, condition, Term::TRUE)
    }

    /// There is none once the diagrams have run out of variables.
    fn set(&mut self, terms: &Terms, root: Term) -> Work<Option<Diagram>> {
        let mut walk = Walk::to(root);
        let is_atom = |term: Term| !matches!(terms[term].op, Op::Not | Op::And | Op::Xor | Op::Ite);
        let is_word = |term: Term| terms.sort(term) != Sort::BOOL;
        while let Some(term) = walk.next(terms, |term| is_word(term) || self.sets.contains(term)) {
            let set = match term {
                Term::FALSE => Some(Diagram::EMPTY),
                Term::TRUE => Some(Diagram::FULL),
                _ if is_atom(term) => None,
                _ => self.apply(terms, term)?,
            };
            let set = match set {
                Some(set) => set,
                None if self.atoms >= 8 * Var::LIMIT => return Ok(None),
                None => self.new_atom()?,
            };
            self.sets.insert(term, set);
        }
        Ok(Some(self.sets[root]))
    }

    fn apply(&mut self, terms: &Terms, term: Term) -> Work<Option<Diagram>> {
        let (node, forest) = (terms[term], &mut self.forest);
        let of = |position: usize| self.sets[node.args[position]];
        forest.set_budget(forest.size() + self.max_edges);
        let result = match node.op {
            Op::Not => forest.not(of(0)),
            Op::And => forest.and(of(0), of(1)),
            Op::Xor => forest.xor(of(0), of(1)),
            _ => forest.select(of(0), of(1), of(2)),
        };
        forest.set_budget(usize::MAX);
        match result {
            Err(bvdd::Error::OverBudget) => Ok(None),
            result => Ok(Some(result?)),
        }
    }

    /// Later atoms are nearer the root, so a path condition grows by a node at a time.
    fn new_atom(&mut self) -> Work<Diagram> {
        self.atoms += 1;
        let index = 8 * Var::LIMIT - self.atoms;
        Ok(self.forest.literal(Var::new(index / 8).bit((index % 8) as u8), true)?)
    }
}
