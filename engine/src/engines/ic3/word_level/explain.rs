//! Why some conditions hold in a model: the branches taken, and the comparisons that decided them.

use btor2::{Op, Sort, Term, Terms, Value, Walk};
use rustc_hash::FxHashMap;

/// A model, with the values of the terms that have been asked for.
pub struct Valuation(FxHashMap<Term, Value>);

impl Valuation {
    pub fn new(values: &[Value], variables: &[Term]) -> Self {
        Self(variables.iter().copied().zip(values.iter().cloned()).collect())
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn holds(&mut self, terms: &Terms, condition: Term) -> bool {
        self.value(terms, condition).is_true()
    }

    pub fn value(&mut self, terms: &Terms, root: Term) -> &Value {
        let mut walk = Walk::to(root);
        while let Some(term) = walk.next(terms, |term| self.0.contains_key(&term)) {
            let value = terms.evaluate_node(term, |operand| &self.0[&operand]);
            self.0.insert(term, value);
        }
        &self.0[&root]
    }
}

/// The terms that matter to a goal in one model.
pub struct Explanation {
    /// Each with the simpler term that it equals as long as the conditions keep their values.
    visited: FxHashMap<Term, Option<Term>>,
    /// The one-bit terms that logic and choices end at.
    conditions: Vec<Term>,
}

impl Explanation {
    pub fn new(terms: &mut Terms, model: &mut Valuation, goal: Vec<Term>) -> Self {
        let (mut visited, mut conditions) = (FxHashMap::default(), Vec::new());
        let mut pending = goal;
        while let Some(term) = pending.pop() {
            if visited.contains_key(&term) {
                continue;
            }
            let shortcut = shortcut(terms, model, term);
            visited.insert(term, shortcut.map(|(simpler, _)| simpler));
            match shortcut {
                Some((simpler, condition)) => pending.extend([simpler, condition]),
                None => {
                    pending.extend(terms[term].operands());
                    if terms.sort(term) == Sort::BOOL && !is_connective(terms, term) {
                        conditions.push(term);
                    }
                }
            }
        }
        Self { visited, conditions }
    }

    pub fn has(&self, term: Term) -> bool {
        self.visited.contains_key(&term)
    }

    /// The conditions with every choice made. Where they keep their values, the goal holds.
    pub fn preimage(&self, terms: &mut Terms, model: &mut Valuation) -> Vec<Term> {
        let mut images = FxHashMap::<Term, Term>::default();
        let mut pending: Vec<Term> =
            self.conditions.iter().flat_map(|&term| terms[term].operands()).copied().collect();
        while let Some(&term) = pending.last() {
            let is_condition = terms.sort(term) == Sort::BOOL;
            let parts = match &self.visited[&term] {
                _ if is_condition => &[],
                Some(simpler) => std::slice::from_ref(simpler),
                None => terms[term].operands(),
            };
            if let Some(&part) = parts.iter().find(|part| !images.contains_key(part)) {
                pending.push(part);
                continue;
            }
            let image = match self.visited[&term] {
                _ if is_condition => model.holds(terms, term).into(),
                Some(simpler) => images[&simpler],
                None => terms.rebuild(term, |operand| images[&operand]),
            };
            images.insert(term, image);
            pending.pop();
        }
        self.conditions.iter().map(|&term| terms.rebuild(term, |part| images[&part])).collect()
    }
}

pub fn is_connective(terms: &Terms, condition: Term) -> bool {
    matches!(terms[condition].op, Op::Const(_) | Op::Not | Op::And | Op::Xor | Op::Ite)
}

/// A simpler term that `term` equals in the model, with the condition whose value makes it so.
fn shortcut(terms: &mut Terms, model: &mut Valuation, term: Term) -> Option<(Term, Term)> {
    let node = terms[term];
    let [a, b, c] = node.args;
    match node.op {
        Op::Ite => Some((if model.holds(terms, a) { b } else { c }, a)),
        Op::And if node.sort == Sort::BOOL => {
            let culprit = [a, b].into_iter().find(|&operand| !model.holds(terms, operand))?;
            Some((Term::FALSE, culprit))
        }
        Op::Read => match (terms[a].op, terms[a].args) {
            (Op::Ite, [condition, then, otherwise]) => {
                let array = if model.holds(terms, condition) { then } else { otherwise };
                Some((terms.read(array, b), condition))
            }
            (Op::Write, [array, index, value]) => {
                let is_hit = terms.equal(index, b);
                let cell = if model.holds(terms, is_hit) { value } else { terms.read(array, b) };
                Some((cell, is_hit))
            }
            _ => None,
        },
        _ => None,
    }
}
