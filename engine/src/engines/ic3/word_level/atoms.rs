//! The predicates over the state of which cubes are made.

use btor2::{Op, Sort, Term, TermMap, Terms};
use runtime::{Budget, Work};
use rustc_hash::{FxHashMap, FxHashSet};

use super::explain::{Explanation, Valuation, is_connective};
use crate::engines::ic3::cube::Cube;
use crate::solver::aig::{Lit, Var};
use crate::system::System;

/// A state this narrow is control, and is described bit by bit from the start.
const MAX_CONTROL_WIDTH: u32 = 4;
/// A predicate of more terms is seldom worth its place in every query.
const MAX_TERMS: usize = 40;
/// More predicates than this over the same states are counting, which bits do better.
const PREDICATES_PER_SUPPORT: usize = 8;

pub struct Atoms {
    /// By literal: its condition in this state, and in the next.
    now: Vec<Term>,
    next: Vec<Term>,
    /// By atom: the variables that it mentions.
    supports: Vec<Vec<Term>>,
    known: FxHashSet<Term>,
    /// How many predicates have been offered over each set of variables.
    offered: FxHashMap<Vec<Term>, usize>,
    /// The states, and the inputs to which an `init` ties them.
    describable: FxHashSet<Term>,
    /// Terms one step later.
    later: TermMap<Term>,
    variables: Vec<Term>,
}

impl Atoms {
    pub fn new() -> Self {
        let (offered, describable, later, variables) = Default::default();
        let (now, next) = (vec![Term::FALSE, Term::TRUE], vec![Term::FALSE, Term::TRUE]);
        let (supports, known) = (vec![Vec::new()], now.iter().copied().collect());
        Self { now, next, supports, known, offered, describable, later, variables }
    }

    /// Adds the control bits, the initial values and the comparisons that the system itself makes.
    /// A later call must be for a system that has all states of the earlier one.
    pub fn cover(&mut self, system: &mut System, budget: &Budget) -> Work<()> {
        let (cone, states) = (system.cone(), system.states_by_var());
        let terms = &mut system.terms;
        let ends = system.states.iter().flat_map(|state| [Some(state.var), state.init]);
        let mut describable = terms.cone(ends.flatten());
        describable.retain(|&term| terms.is_variable(term));
        self.variables = cone.iter().copied().filter(|&term| terms.is_variable(term)).collect();
        self.later = TermMap::default();
        for &variable in &describable {
            let next = states.get(variable).and_then(|state| state.next).unwrap_or_else(|| {
                self.variables.push(terms.variable(terms.sort(variable)));
                self.variables[self.variables.len() - 1]
            });
            self.later.insert(variable, next);
        }
        self.describable = describable.into_iter().collect();
        self.next = self.now.iter().map(|&now| terms.substitute(now, &mut self.later)).collect();

        for state in &system.states {
            match (terms.sort(state.var), state.init) {
                (Sort::Bits(..=MAX_CONTROL_WIDTH), _) => self.add_bits(terms, state.var),
                (Sort::Bits(_), Some(init)) => {
                    let is_initial = terms.equal(state.var, init);
                    self.offer(terms, is_initial);
                }
                _ => {}
            }
        }
        for term in cone {
            if terms.sort(term) == Sort::BOOL && !is_connective(terms, term) {
                budget.spend(MAX_TERMS)?;
                self.offer(terms, term);
                self.offered.clear();
            }
        }
        Ok(())
    }

    pub fn limit(&self) -> usize {
        self.supports.len()
    }

    pub fn now(&self, lit: Lit) -> Term {
        self.now[lit.index()]
    }

    pub fn next(&self, lit: Lit) -> Term {
        self.next[lit.index()]
    }

    /// Every variable of a step.
    pub fn variables(&self) -> &[Term] {
        &self.variables
    }

    pub fn can_describe(&self, variable: Term) -> bool {
        self.describable.contains(&variable)
    }

    /// The values in `model` of the atoms that bear on the explanation.
    pub fn describe(
        &self,
        terms: &Terms,
        explanation: &Explanation,
        model: &mut Valuation,
    ) -> Cube {
        let is_relevant = |atom: &Var| {
            explanation.has(self.now(atom.lit()))
                || self.supports[atom.index()].iter().all(|&variable| explanation.has(variable))
        };
        let relevant = (1..self.limit()).map(Var::new).filter(is_relevant);
        Cube::new(relevant.map(|atom| atom.is(model.holds(terms, self.now(atom.lit())))).collect())
    }

    /// Adds a predicate if it is small, about the state alone, and not one of too many alike.
    pub fn offer(&mut self, terms: &mut Terms, predicate: Term) {
        let predicate = without_not(terms, predicate);
        if !self.known.contains(&predicate)
            && let Some(support) = support(terms, predicate, MAX_TERMS)
            && support.iter().all(|&variable| self.can_describe(variable))
        {
            let count = self.offered.entry(support).or_default();
            *count += 1;
            if *count <= PREDICATES_PER_SUPPORT {
                self.add(terms, predicate);
            }
        }
    }

    pub fn add_bits(&mut self, terms: &mut Terms, state: Term) {
        for position in 0..terms.width(state) {
            let bit = terms.bit(state, position);
            self.add(terms, bit);
        }
    }

    /// `predicate` must mention only variables that atoms can describe.
    pub fn add(&mut self, terms: &mut Terms, predicate: Term) {
        let now = without_not(terms, predicate);
        if self.known.insert(now) {
            let next = terms.substitute(now, &mut self.later);
            self.now.extend([now, terms.not(now)]);
            self.next.extend([next, terms.not(next)]);
            self.supports.push(support(terms, now, usize::MAX).unwrap_or_default());
        }
    }
}

fn without_not(terms: &Terms, condition: Term) -> Term {
    if terms[condition].op == Op::Not { terms[condition].args[0] } else { condition }
}

/// The variables below `root`, in order, unless it has more than `limit` terms.
fn support(terms: &Terms, root: Term, limit: usize) -> Option<Vec<Term>> {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![root]);
    while let Some(term) = pending.pop() {
        if seen.len() > limit {
            return None;
        } else if seen.insert(term) {
            pending.extend(terms[term].operands());
        }
    }
    let mut variables: Vec<Term> = seen.into_iter().filter(|&t| terms.is_variable(t)).collect();
    variables.sort_unstable();
    Some(variables)
}
